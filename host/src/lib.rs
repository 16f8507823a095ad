//! The code that directives stand in: its statements, what its names mean, and what it does to its variables.
//!
//! Each module imports only those that come before it in `docs/architecture.md`. This crate is a part of `accomp`,
//! released in step with it, and its items are no interface for other programs.

pub mod analysis;
pub mod facts;
pub mod index;
pub mod parse;
pub mod template;
pub mod text;
pub mod tree;

/// Trees are walked by recursion up to a fixed depth. A thread that translates needs this much stack.
pub const STACK_SIZE: usize = 64 << 20;
