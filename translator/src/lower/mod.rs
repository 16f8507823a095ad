//! IR to target syntax. Only what the target model would not imply is written.

pub mod acc;
mod atomics;
mod clauses;
pub mod omp;
mod ranges;
mod stand_ins;

use accomp_grammar::Span;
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

/// A name that the code at `span` does not spell.
fn unused_name(facts: &Facts, wanted: &str, span: Span) -> String {
    let language = facts.language;
    let code = language.key(span.of(facts.source));
    let mut name = wanted.to_owned();
    while code.contains(language.key(&name).as_ref()) || facts.is_macro(&name, span.start) {
        name.push('_');
    }
    name
}
