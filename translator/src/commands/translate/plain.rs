//! A file in the plain form that the stages read: with the macros of its headers, with each directive spelt out, and
//! with the conditional lines that have to stay compiled.

use accomp_grammar::scan::{Placement, RawDirective, Test, scan};
use accomp_grammar::{Language, Model, Span};
use accomp_host::index::Index;
use accomp_host::text::stretches::Stretches;
use accomp_mappings::Code;

use crate::base::diagnostic::Diagnostic;
use crate::base::edit::{self, Edit};
use crate::base::options::Options;
use crate::base::translation::Translation;
use crate::input::document::Document;
use crate::input::file::File;
use crate::input::macros::{self, Borrowed, Counterpart};
use crate::input::pragmas;
use crate::input::respelling::{Patch, Respelling, Role};
use crate::merge::guards::dormant;

pub struct Plain<'d, 'a> {
    source: &'d Document<'a>,
    /// None if the source is plain as it stands.
    changed: Option<Document<'a>>,
    respelling: Respelling,
    counterpart: Option<Counterpart>,
}

impl<'d, 'a> Plain<'d, 'a> {
    pub fn of(source: &'d Document<'a>, options: Options, index: &Index) -> Self {
        Self::with_written_out(source, options, index, &[])
    }

    /// The `calls` are written out even where their macros spell whole directives.
    pub fn with_written_out(source: &'d Document<'a>, options: Options, index: &Index, calls: &[Span]) -> Self {
        let own = source.file(options.from, index);
        let lent = |text: &str| Borrowed::by(index, own.path, text, own.reading()).lines;
        let lines = lent(own.source);
        let read = |it: &Respelling| match it.changes.is_empty() {
            true => (!lines.is_empty()).then(|| source.with_borrowed(it.text.clone(), &lines)),
            false => Some(source.with_borrowed(it.text.clone(), &lent(&it.text))),
        };
        // Under `--keep`, the source's own lines cannot change.
        if options.keeps_source {
            let respelling = Respelling::of(own.source);
            return Self { source, changed: read(&respelling), respelling, counterpart: None };
        }
        let (mut respelling, counterpart) = macros::written_out(source, (options.from, index), &lines, calls);
        let changed = read(&respelling);
        let file = changed.as_ref().unwrap_or(source).file(options.from, index);
        let woken = if options.from == Model::Omp { dormant::conditional_lines_woken(&file) } else { Vec::new() };
        let attributes = pragmas::for_attributes(&file).into_iter().map(|edit| (edit, Role::Directive));
        let edits = woken.into_iter().map(|edit| (edit, Role::Translation)).chain(attributes);
        let edits = edits.filter(|(edit, _)| !file.fences.touch(edit.span)).collect();
        let changed = if respelling.apply(edits) { read(&respelling) } else { changed };
        Self { source, changed, respelling, counterpart }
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

    /// Gives each directive that `edits` do not translate its old spelling, and the others the code's own wrapper.
    pub fn take_back(&self, file: &File, edits: Vec<Edit>) -> Result<Vec<Edit>, Diagnostic> {
        if self.respelling.changes.is_empty() {
            return Ok(edits);
        }
        let edited = Stretches::new(edits.iter().map(|edit| edit.span));
        let patches = self.respelling.patches(edits.into_iter().map(|edit| (edit, None)));
        let touched = || patches.iter().filter(|it| !it.edits.is_empty());
        let wrapped = Stretches::new(touched().filter(|it| it.role == Some(Role::Wrapped)).map(|it| it.span));
        let counterpart = self.counterpart.as_ref().zip(wrapped.spans().next());
        let counterpart = counterpart.map(|(it, first)| check_is_on(file, it, first)).transpose()?;
        // If no directive stood bare, then none that the translation adds does.
        let wraps_all = file.own_spans().all(|span| wrapped.overlap(span) || !edited.overlap(span));

        let mut finished = Vec::new();
        let mut changes = self.respelling.changes.iter().peekable();
        for Patch { span, edits, role } in patches {
            let own =
                Vec::from_iter(std::iter::from_fn(|| changes.next_if(|it| it.new == span || it.new.start < span.end)));
            if edits.is_empty() {
                let is_replaced = edited.around(span.start.saturating_sub(1)).is_some() && span.is_empty();
                let undone = own.iter().filter(|it| it.role != Role::Translation && !is_replaced);
                finished.extend(undone.map(|it| Edit { span: it.new, text: it.old.of(&self.source.text).to_owned() }));
                continue;
            }
            let Ok(mut text) = edit::apply_within(file.source, span, edits.clone()) else {
                finished.extend(edits);
                continue;
            };
            if let Some(counterpart) = counterpart.filter(|_| wraps_all || role == Some(Role::Wrapped)) {
                // Both ends of a `declare target` have to be seen by the same builds.
                let is_wanted = |raw: &RawDirective| {
                    (wraps_all || !raw.text.as_str().to_ascii_lowercase().contains("declare target"))
                        && (role.is_some() || !span.of(file.source).contains(raw.span.of(&text)))
                };
                text = counterpart.wrap(&text, file.reading(), is_wanted);
            }
            finished.push(match role.and_then(|_| without_needless_arms(&text, file.language)) {
                Some(text) if text.is_empty() => Edit { span: with_line_break(file.source, span), text },
                Some(text) => Edit { span, text },
                None => Edit { span, text },
            });
        }
        Ok(finished)
    }

    /// The calls of macros that were refused, and might not be if they were written out.
    pub fn refused_calls(&self, file: &File, diagnostics: &[Diagnostic]) -> Vec<Span> {
        let lacks_room = diagnostics.iter().filter(|it| matches!(it.code, Code::NoRoom | Code::ArmsDisagree));
        let places = Stretches::new(lacks_room.map(|it| it.span));
        let all = places.spans().next().map(|_| file.directives(file.from)).unwrap_or_default();
        let is_refused = |raw: &RawDirective| places.overlap(raw.position()) || places.overlap(raw.span);
        let calls =
            all.iter().filter(|it| matches!(it.raw.placement, Placement::Expansion { .. }) && is_refused(&it.raw));
        calls.map(|it| self.source_span(it.position())).collect()
    }

    /// A translation of the plain text, without what was lent.
    pub fn output(&self, mut text: String) -> String {
        let lent = self.document().text.get(self.respelling.text.len()..).unwrap_or_default();
        text.truncate(text.strip_suffix(lent).map_or(text.len(), str::len));
        text
    }

    /// Makes a translation of the plain text point into the source.
    pub fn trace(&self, translation: &mut Translation) {
        self.trace_diagnostics(&mut translation.diagnostics);
        translation.diagnostics.dedup();
        translation.verdicts.iter_mut().for_each(|it| it.span = self.source_span(it.span));
        // The copies of a directive for several builds count once.
        translation.verdicts.dedup_by(|copy, first| {
            let is_copy = copy.span == first.span && copy.construct == first.construct;
            if is_copy {
                first.join(copy.outcome, copy.causes.drain(..));
            }
            is_copy
        });
    }

    /// A fix goes if it would edit text that the source does not have.
    pub fn trace_diagnostics(&self, diagnostics: &mut [Diagnostic]) {
        let (length, changes) = (self.respelling.text.len(), &self.respelling.changes);
        let is_made_up = |edit: &Edit| {
            edit.span.end > length
                || changes.iter().any(|it| it.new.start <= edit.span.end && edit.span.start <= it.new.end)
        };
        for diagnostic in diagnostics {
            diagnostic.fix.take_if(|fix| fix.edits.iter().any(is_made_up));
            let edits = diagnostic.fix.iter_mut().flat_map(|fix| &mut fix.edits).map(|edit| &mut edit.span);
            edits.chain([&mut diagnostic.span]).for_each(|span| *span = self.source_span(*span));
        }
    }

    pub fn source_span(&self, span: Span) -> Span {
        let origin = |offset, is_end| self.respelling.origin(offset, is_end).min(self.source.text.len());
        let (start, end) = (origin(span.start, false), origin(span.end, !span.is_empty()));
        // A change may take in the indentation.
        let (old, new) = (Span::new(start, end).of(&self.source.text), span.of(&self.document().text));
        Span::new(if old == new { start } else { end - old.trim_start().len() }, end)
    }
}

/// A wrapper that some builds of the source do not turn on gets that from the translation of its file.
fn check_is_on<'c>(file: &File, counterpart: &'c Counterpart, place: Span) -> Result<&'c Counterpart, Diagnostic> {
    let Counterpart { name, home, source, target, .. } = counterpart;
    if source.implies(target) || home == file.path || file.index.is_translated(home) {
        return Ok(counterpart);
    }
    let message =
        format!("`{name}` gives no directive in this build until `{}` is translated", file.index.name_of(home));
    Err(Diagnostic::new(Code::MacroContext, place, message).with_help("translate that file in the same run, or first"))
}

/// What is left of a conditional that gives all builds the same lines.
fn without_needless_arms(text: &str, language: Language) -> Option<String> {
    let scan = scan(text, language);
    let conditional = scan
        .conditionals
        .first()
        .filter(|it| it.span.of(text) == text.trim_end() && text.trim_end().ends_with("#endif"))?;
    let mut bodies = Vec::from_iter(conditional.arms.iter().map(|arm| arm.body.of(text).trim_matches(['\r', '\n'])));
    bodies.extend(conditional.arms.last().filter(|arm| !matches!(arm.test, Test::Else)).map(|_| ""));
    bodies.dedup();
    let [body] = bodies[..] else { return None };
    Some(if body.is_empty() { String::new() } else { [body, &text[conditional.span.end..]].concat() })
}

fn with_line_break(source: &str, lines: Span) -> Span {
    let rest = &source[lines.end..];
    let is_open = !lines.of(source).ends_with('\n');
    let line_break = ["\r\n", "\n"].into_iter().find(|it| is_open && rest.starts_with(it)).unwrap_or_default();
    Span::new(lines.start, lines.end + line_break.len())
}
