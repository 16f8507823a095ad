//! IR to target syntax. Only what the target model would not imply is written.

pub mod acc;
mod clauses;
pub mod omp;
mod ranges;
mod stand_ins;

use accomp_host::facts::Facts;

use crate::base::options::Options;
use crate::syntax::case::Case;

/// What lowering needs to know of a file.
#[derive(Clone, Copy)]
pub struct Context<'c, 'a> {
    pub facts: &'c Facts<'a>,
    /// That of the keywords in the file's Fortran code.
    pub case: Case,
    pub options: Options,
}
