//! Applies the clear fixes of a file, until none is left.

use accomp_grammar::Span;
use accomp_host::index::Index;
use accomp_mappings::Code;

use super::examine;
use crate::base::diagnostic::Diagnostic;
use crate::base::edit::{self, Edit};
use crate::base::options::Memory;
use crate::base::translation::{Input, Translation};
use crate::input::document::{self, Document};
use crate::input::marks::has_marks;

/// A round makes one fix in each directive, and a long list of data may need many.
const MAX_ROUNDS: usize = 256;

/// What a compiler would reject. No fix may add any.
const BREAKS_THE_BUILD: [Code; 7] = [
    Code::MalformedDirective,
    Code::UnknownDirective,
    Code::UnknownClause,
    Code::IllegalClause,
    Code::MisplacedDirective,
    Code::UnmatchedEnd,
    Code::LimitExceeded,
];

/// The result has the defects that are left, which point into the new text.
pub fn fix(input: Input, memory: Memory, line_length: Option<usize>, index: &Index) -> Translation {
    let mut current = examine(input, memory, line_length, index);
    // The lines that `--keep` generated would no longer match their source.
    if has_marks(input.bytes) {
        for defect in current.diagnostics.iter_mut().filter(|it| it.fix.is_some()) {
            defect.help += "; `--fix` leaves a file with both models alone, so make the change and refresh the file";
        }
        return current;
    }
    let Ok((_, encoding)) = document::decode(input) else { return current };
    let faults = |all: &[Diagnostic]| all.iter().filter(|it| BREAKS_THE_BUILD.contains(&it.code)).count();
    for _ in 0..MAX_ROUNDS {
        let edits = edits_of_one_round(&Document::new(input, current.text.clone()), &current.diagnostics);
        let Some(text) = edit::apply(&current.text, edits).ok().filter(|it| *it != current.text) else { break };
        let bytes = encoding.encode(&text);
        let next = examine(Input { bytes: &bytes, ..input }, memory, line_length, index);
        if faults(&next.diagnostics) > faults(&current.diagnostics) {
            break;
        }
        current = Translation { output: Some(bytes), ..next };
    }
    current
}

/// Fixes that touch each other wait for the next round, which may show that they are not needed.
fn edits_of_one_round(document: &Document, defects: &[Diagnostic]) -> Vec<Edit> {
    // A line without its sentinel has never been compiled, and may be wrong.
    let fixes = defects.iter().filter(|it| it.code != Code::MissingSentinel).filter_map(|it| it.fix.as_ref());
    let touch = |one: Span, other: Span| one.start <= other.end && other.start <= one.end;
    let mut chosen: Vec<Edit> = Vec::new();
    for fix in fixes {
        let is_free =
            |edit: &Edit| !document.fences.touch(edit.span) && !chosen.iter().any(|it| touch(it.span, edit.span));
        if fix.edits.iter().all(is_free) {
            chosen.extend(fix.edits.iter().cloned());
        }
    }
    chosen
}
