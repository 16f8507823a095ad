//! One file, read once: its text, its builds, and the constructs in each.

pub mod arms;
pub mod builds;
pub mod clause_text;
pub mod document;
pub mod fences;
pub mod file;
pub mod fragments;
pub mod guards;
pub mod landmarks;
pub mod macros;
pub mod marks;
pub mod pragmas;
pub mod regions;
pub mod respelling;
