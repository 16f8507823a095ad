//! Macros that stand for directives, or for parts of them.

mod borrowed;
mod definitions;
mod words;
mod wrappers;

use accomp_grammar::{Model, Span};

pub use borrowed::{Borrowed, may_borrow};
pub use definitions::{Definitions, is_about_models};

use crate::base::edit::Edit;
use crate::input::file::File;

/// The edits that spell out the directives which macros put together. What is left of those is refused.
pub fn written_out(file: &File) -> Vec<Edit> {
    if !file.is_preprocessed() || file.own_spans().next().is_none() {
        return Vec::new();
    }
    let definitions =
        Definitions::seen_by(file.index, file.path, Span::new(0, file.own_end).of(file.source), file.reading());
    if definitions.is_empty() {
        return Vec::new();
    }
    let own = file.scan.directives_in_all_arms(file.source, file.index.defines(), file.from);
    let mut edits = Vec::from_iter(own.iter().flat_map(|raw| words::edits(file, &definitions, raw)));
    edits.extend(wrappers::edits(file, &definitions, &own));
    if file.from == Model::Acc && !file.language.is_fortran() {
        // The host's directives have to be seen, since the new flag turns them on.
        let mut threads = file.scan.directives_in_all_arms(file.source, file.index.defines(), Model::Omp);
        threads.retain(|raw| !raw.text.as_str().contains("target"));
        edits.extend(wrappers::edits(file, &definitions, &threads));
    }
    edits
}
