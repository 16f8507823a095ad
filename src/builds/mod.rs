//! What the user's build says of the sources.

mod database;
mod flags;
mod reliance;
mod script;

pub use database::Database;
pub use flags::Compilation;
pub use reliance::Reliance;
pub use script::{Kind, Script};
