//! Shows the index each file as it was before its own translation.

use std::path::Path;

use accomp_grammar::{Language, Model};
use accomp_host::index::{Index, Original, Sources, Traces};
use accomp_host::text::source::text_of;

use crate::base::edit;
use crate::base::translation::Input;
use crate::input::document::Document;
use crate::input::guards::HOST_MACRO;
use crate::input::macros;
use crate::merge::{guards, keep};
use crate::runtime::support::is_support_file;

/// What other files declare. `defines` are the names and values of macros from the command line.
pub fn index(sources: &dyn Sources, defines: Vec<(String, String)>) -> Index<'_> {
    Index::new(sources, Traces { undo, spell_out, is_support_file }, defines)
}

/// Takes out the lines that `--keep` generated, and puts the source model's guard back where it was replaced.
fn undo(index: &Index, path: &Path, language: Language, from: Model, bytes: Vec<u8>) -> Original {
    let bytes = keep::without_generated_lines(path, bytes);
    let input = Input { path, language, bytes: &bytes };
    let mut document = Document::new(input, text_of(&bytes));
    let text = &document.text;
    let is_translated = match from {
        Model::Acc => text.contains(HOST_MACRO) || guards::sentinels::has_notes(text),
        Model::Omp => text.contains(Model::Acc.guard()),
    };
    if is_translated
        && !text.contains(from.guard())
        && let Ok(restored) = edit::apply(text, guards::between_models(&document.file(from.other(), index)))
    {
        document = Document::new(input, restored);
    }
    Original { fenced: document.fences.spans().to_vec(), source: document.text, scan: document.scan }
}

/// Writes out the directives that macros put together.
fn spell_out(index: &Index, path: &Path, language: Language, from: Model, original: Original) -> Original {
    if original.scan.preprocessor.is_empty() && index.defines().is_empty() {
        return original;
    }
    let input = Input { path, language, bytes: &[] };
    let document = Document::scanned(input, original.source, original.scan);
    let has_uses = macros::may_be_written_out(&document.file(from, index));
    let respelling = has_uses.then(|| macros::written_out(&document, (from, index), "", &[]).0);
    let document = respelling.filter(|it| !it.changes.is_empty()).map_or(document, |it| Document::new(input, it.text));
    Original { fenced: document.fences.spans().to_vec(), source: document.text, scan: document.scan }
}
