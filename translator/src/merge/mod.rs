//! Makes one text from the changes of all builds.

pub mod fenced;
pub mod guards;
pub mod half_ported;
pub mod host_threads;
pub mod keep;
pub mod library;
pub mod rewrite;
