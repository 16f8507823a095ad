//! A file in the plain form that the stages read: with the macros of its headers, with each directive spelt out, and
//! with the conditional lines that have to stay compiled.

use accomp_grammar::{Model, Span};
use accomp_host::index::Index;
use accomp_host::text::stretches::Stretches;
use accomp_mappings::Code;

use crate::base::diagnostic::Diagnostic;
use crate::base::edit::{self, Edit};
use crate::base::options::Options;
use crate::base::translation::Translation;
use crate::input::document::Document;
use crate::input::file::File;
use crate::input::macros::{self, Borrowed};
use crate::input::pragmas;
use crate::merge::guards::dormant;

pub struct Plain<'d, 'a> {
    source: &'d Document<'a>,
    /// None if the source is plain as it stands.
    changed: Option<Document<'a>>,
    /// In source order.
    changes: Vec<Change>,
    /// The line break that the source lacks at its end, and the definitions after it.
    lent: [String; 2],
}

struct Change {
    old: Span,
    new: Span,
    /// It is a part of the translation. Any other is taken back unless its directive is translated.
    stays: bool,
}

impl<'d, 'a> Plain<'d, 'a> {
    pub fn of(source: &'d Document<'a>, options: Options, index: &Index) -> Self {
        let own = source.file(options.from, index);
        let lines = Borrowed::by(index, own.path, own.source, own.reading()).lines;
        let line_break = if lines.is_empty() || source.text.ends_with('\n') { "" } else { "\n" };
        let lend = |text: &str| source.with_borrowed(format!("{text}{line_break}"), &lines);
        let extended = (!lines.is_empty()).then(|| lend(&source.text));
        let file = extended.as_ref().unwrap_or(source).file(options.from, index);

        let mut edits: Vec<(Edit, bool)> = Vec::new();
        // Under `--keep`, the source's own lines cannot change.
        if !options.keeps_source {
            let woken = if options.from == Model::Omp { dormant::conditional_lines_woken(&file) } else { Vec::new() };
            let spelt = [macros::written_out(&file), pragmas::for_attributes(&file)].concat();
            edits.extend(woken.into_iter().map(|edit| (edit, true)).chain(spelt.into_iter().map(|edit| (edit, false))));
        }
        edits.retain(|(edit, _)| !file.fences.touch(edit.span));
        edits.sort_by_key(|(edit, _)| edit.span);
        edits.dedup_by(|later, earlier| later.0.span.overlaps(earlier.0.span));

        let mut changes: Vec<Change> = Vec::new();
        for (edit, stays) in &edits {
            let start = changes.last().map_or(edit.span.start, |last| last.new.end + edit.span.start - last.old.end);
            changes.push(Change { old: edit.span, new: Span::new(start, start + edit.text.len()), stays: *stays });
        }
        let edits = Vec::from_iter(edits.into_iter().map(|(edit, _)| edit));
        let text = (!edits.is_empty()).then(|| edit::apply(&source.text, edits).ok()).flatten();
        changes.retain(|_| text.is_some());
        let changed = text.map(|text| lend(&text)).or(extended);
        Self { source, changed, changes, lent: [line_break.to_owned(), lines] }
    }

    pub fn document(&self) -> &Document<'a> {
        self.changed.as_ref().unwrap_or(self.source)
    }

    /// Under `--keep`, a line that only OpenMP's build compiles cannot be given to OpenACC's too.
    pub fn check_can_be_kept(file: &File, options: Options) -> Result<(), Diagnostic> {
        let is_asked = options.keeps_source && options.from == Model::Omp;
        let woken = if is_asked { dormant::conditional_lines_woken(file) } else { Vec::new() };
        woken.first().map_or(Ok(()), |edit| {
            let message = "the program needs this conditional line, and a build with OpenACC would skip it";
            let help = "put the line under `#ifdef _OPENMP` in a preprocessed file, or translate without `--keep`";
            Err(Diagnostic::new(Code::CannotKeep, edit.span, message).with_help(help))
        })
    }

    /// Adds the edits that give each directive that is not translated its old spelling.
    pub fn take_back(&self, edits: &mut Vec<Edit>) {
        let edited = Stretches::new(edits.iter().map(|edit| edit.span));
        let is_edited = |span: Span| {
            edited.overlap(span) || edited.around(span.start.saturating_sub(1)).is_some() && span.is_empty()
        };
        let untouched = self.changes.iter().filter(|it| !it.stays && !is_edited(it.new));
        edits.extend(untouched.map(|it| Edit { span: it.new, text: it.old.of(&self.source.text).to_owned() }));
    }

    /// A translation of the plain text, without what was lent.
    pub fn output(&self, mut text: String) -> String {
        for lent in self.lent.iter().rev() {
            text.truncate(text.strip_suffix(lent).map_or(text.len(), str::len));
        }
        text
    }

    /// Makes a translation of the plain text point into the source.
    pub fn trace(&self, translation: &mut Translation) {
        self.trace_diagnostics(&mut translation.diagnostics);
        translation.verdicts.iter_mut().for_each(|it| it.span = self.source_span(it.span));
    }

    /// A fix goes if it would edit text that the source does not have.
    pub fn trace_diagnostics(&self, diagnostics: &mut [Diagnostic]) {
        let length = self.document().text.len().saturating_sub(self.lent.concat().len());
        let is_made_up = |edit: &Edit| {
            edit.span.end > length
                || self.changes.iter().any(|it| it.new.start <= edit.span.end && edit.span.start <= it.new.end)
        };
        for diagnostic in diagnostics {
            diagnostic.fix.take_if(|fix| fix.edits.iter().any(is_made_up));
            let edits = diagnostic.fix.iter_mut().flat_map(|fix| &mut fix.edits).map(|edit| &mut edit.span);
            edits.chain([&mut diagnostic.span]).for_each(|span| *span = self.source_span(*span));
        }
    }

    pub fn source_span(&self, span: Span) -> Span {
        Span::new(self.origin(span.start, false), self.origin(span.end, !span.is_empty()))
    }

    fn origin(&self, offset: usize, is_end: bool) -> usize {
        let earlier = &self.changes[..self.changes.partition_point(|it| it.new.start + usize::from(is_end) <= offset)];
        let origin = earlier.last().map_or(offset, |last| match offset.checked_sub(last.new.end) {
            Some(beyond) => last.old.end + beyond,
            None if is_end => last.old.end,
            None => last.old.start,
        });
        origin.min(self.source.text.len())
    }
}
