//! The compilers of a machine, and the devices on which their programs run. `accomp verify` and the tests share them.
//!
//! This crate is a part of `accomp`, released in step with it, and its items are no interface for other programs.

mod compilers;
mod device;
mod order;
mod parts;
mod probe;

pub use compilers::{Compiler, Family, Frontend, Toolchain};
pub use device::{Device, Kind, Mode};
pub use order::in_order;
pub use parts::{Parts, Runner};
