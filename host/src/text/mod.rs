//! What the bytes and lines of a file show, before it is parsed.

pub mod comments;
pub mod includes;
pub mod language;
pub mod source;
pub mod stretches;
pub mod wrappers;
