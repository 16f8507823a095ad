//! fypp's templates: what one gives, line by line, and where each line comes from.
//!
//! An expansion stands for all the builds of a template. So a `#:if` on a setting stays in it, and so does a
//! `${...}$` whose value is a setting's number or is not known.

mod builtins;
mod evaluate;
mod expand;
mod patterns;
mod python;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

pub use expand::{Expansion, Kind, Request, Row, SPECIMEN, expand};
pub use syntax::{Template, is_template, quotes_sentinel, statements};
