//! Macros that stand for directives, or for parts of them.

mod abbreviations;
mod borrowed;
mod by_name;
mod calls;
mod condition;
mod counterpart;
mod definitions;
mod forms;
mod undefined;
mod words;
mod wrappers;

use accomp_grammar::scan::PreprocessorKind;
use accomp_grammar::{Model, Span};
use accomp_host::index::Index;
use accomp_host::text::stretches::Stretches;

pub use abbreviations::restored;
pub use borrowed::{Borrowed, may_borrow};
pub use calls::name_in;
pub use counterpart::Counterpart;
pub use definitions::{Definitions, is_about_models};
pub use undefined::undefined;

use crate::base::edit::Edit;
use crate::input::document::Document;
use crate::input::file::File;
use crate::input::respelling::{Respelling, Role};
use definitions::spells_directive;
use wrappers::Uses;

/// Of macros with code that hold each other.
const MAX_ROUNDS: usize = 6;

/// Whether a file defines a macro that may lead to a directive.
fn defines_directive(file: &File) -> bool {
    let mut lines = file.scan.preprocessor.iter().filter(|line| !file.is_borrowed(line.span));
    lines.any(|line| matches!(&line.kind, PreprocessorKind::Define(define) if spells_directive(define)))
}

fn has_macros(file: &File) -> bool {
    file.is_preprocessed() || file.scan.changes_macros() || file.scan.includes().next().is_some()
}

fn may_use_wrappers(file: &File) -> bool {
    has_macros(file) && (defines_directive(file) || may_borrow(file.index, file.path, file.source, file.reading()))
}

/// Whether a file has directives or uses of macros for them, as against only definitions.
pub fn may_be_written_out(file: &File) -> bool {
    let has_uses = || {
        let definitions = Definitions::of(file);
        !calls::find(file, &definitions).is_empty() || !by_name::calls(file, &definitions).is_empty()
    };
    file.scan.directive_lines().next().is_some() || may_use_wrappers(file) && has_uses()
}

/// Spells out the directives of both models that macros put together, and the uses in `wanted`. `lent` has the
/// definitions that the scan gets to see, besides those of the file.
pub fn written_out(
    source: &Document,
    (from, index): (Model, &Index),
    lent: &str,
    wanted: &[Span],
) -> (Respelling, Option<Counterpart>) {
    let (own, mut respelling) = (source.file(from, index), Respelling::of(&source.text));
    let read = |it: &Respelling, lent: &str| {
        (!it.changes.is_empty() || !lent.is_empty()).then(|| source.with_borrowed(it.text.clone(), lent))
    };
    let unfenced = |file: &File, edits: Vec<(Edit, Role)>| {
        Vec::from_iter(edits.into_iter().filter(|(edit, _)| !file.fences.touch(edit.span)))
    };
    if may_use_wrappers(&own) {
        let definitions = Definitions::of(&own);
        let unfolded =
            by_name::calls(&own, &definitions).into_iter().filter_map(|it| by_name::unfolded(&own, &definitions, it));
        respelling.apply(unfenced(&own, unfolded.map(|edit| (edit, Role::Code)).collect()));
    }
    let (mut counterpart, mut wanted) = (None, Stretches::new(wanted.iter().map(|&it| respelling.moved(it))));
    for round in 0..if may_use_wrappers(&own) { MAX_ROUNDS } else { 0 } {
        let document = read(&respelling, lent);
        let file = document.as_ref().unwrap_or(source).file(from, index);
        let definitions = Definitions::of(&file);
        if round == 0 {
            counterpart = Counterpart::of(&file, &definitions);
        }
        let edits = unfenced(&file, Uses::of(&file, &definitions, counterpart.as_ref()).written_out(&wanted));
        let has_code = edits.iter().any(|it| it.1 == Role::Code);
        if !respelling.apply(edits) || !has_code {
            break;
        }
        wanted = Stretches::new(respelling.changes.iter().map(|it| it.new));
    }

    let document = read(&respelling, "");
    let file = document.as_ref().unwrap_or(source).file(from, index);
    let definitions = (has_macros(&file) && file.own_spans().next().is_some()).then(|| Definitions::of(&file));
    let are_in_directives = |all: &Definitions| {
        let mut names = file.scan.directive_spans().flat_map(|(_, span)| accomp_grammar::words(span.of(file.source)));
        names.any(|name| all.named(name).next().is_some())
    };
    if let Some(definitions) = definitions.filter(are_in_directives) {
        let all = [from, from.other()].map(|it| file.scan.directives_in_all_arms(file.source, index.defines(), it));
        let edits = all.iter().flatten().filter_map(|raw| words::written_out(&file, &definitions, raw)).flatten();
        respelling.apply(unfenced(&file, edits.map(|edit| (edit, Role::Directive)).collect()));
    }
    (respelling, counterpart)
}

/// The uses of macros that may give a directive of the source model, and in which the scan finds none.
pub fn unseen(file: &File) -> Vec<Span> {
    let Some(definitions) = may_use_wrappers(file).then(|| Definitions::of(file)) else { return Vec::new() };
    let mut unseen =
        Vec::from_iter(Uses::of(file, &definitions, None).unseen().chain(by_name::calls(file, &definitions)));
    unseen.sort();
    unseen.dedup();
    unseen
}
