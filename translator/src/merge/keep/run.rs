//! One run on a file that keeps both models: a refresh, the end of the migration, or the way back.

use std::collections::BTreeSet;

use accomp_grammar::{Model, Span};
use accomp_mappings::{Code, Severity};

use super::refresh::Refresh;
use super::sheet::Sheet;
use super::slots::{Purpose, Written};
use super::stripped::Stripped;
use super::{Stages, Translated, finish, losses, weave};
use crate::base::diagnostic::{self, Diagnostic};
use crate::base::translation::Translation;
use crate::input::document::Document;
use crate::input::marks::has_marks;

/// None if the file neither keeps both models nor is to.
pub fn translate(stages: &Stages, document: &Document) -> Option<Translated> {
    let has = |model| document.scan.directive_spans().any(|it| it.0 == model);
    let is_kept = stages.options.keeps_source || has_marks(document.text.as_bytes());
    if !(is_kept || has(Model::Acc) && has(Model::Omp)) {
        return None;
    }
    // Lines can be added only after a line that has ended.
    let lent = match document.text.contains("\r\n") {
        _ if document.text.ends_with('\n') => "",
        true => "\r\n",
        false => "\n",
    };
    let ended = (!lent.is_empty()).then(|| Document::new(stages.input, format!("{}{lent}", document.text)));
    let sheet = Sheet::read(ended.as_ref().unwrap_or(document));
    let run = Run::new(stages, &sheet, sheet.from.map_or(stages.options.to, Model::other));
    if !is_kept && !run.has_unmarked_statements() {
        return None;
    }

    let refusal = |diagnostics| (None, Translation { diagnostics, ..Translation::default() });
    let (output, mut translation) = run.translate().unwrap_or_else(refusal);
    let end = document.text.len();
    let spans = translation.diagnostics.iter_mut().map(|it| &mut it.span);
    spans.for_each(|span| *span = Span::new(span.start.min(end), span.end.min(end)));
    diagnostic::tidy(&mut translation.diagnostics);
    Some((output.map(|text| text.strip_suffix(lent).unwrap_or(&text).to_owned()), translation))
}

struct Run<'r, 'a> {
    stages: &'r Stages<'a>,
    sheet: &'r Sheet<'r>,
    written: Written<'r>,
    /// The model that is generated, whichever way this run goes.
    to: Model,
    /// The rows that may be tuned.
    candidates: BTreeSet<usize>,
}

/// The errors leave the file as it is.
type Result<T> = std::result::Result<T, Vec<Diagnostic>>;

impl<'r, 'a> Run<'r, 'a> {
    fn new(stages: &'r Stages<'a>, sheet: &'r Sheet<'r>, to: Model) -> Self {
        let written = Written::read(sheet, to, stages.index);
        let rows: BTreeSet<usize> = (0..sheet.rows.len()).filter(|&at| written.may_be_tuned(&sheet.rows[at])).collect();
        // In a file without marks, a device directive has to show that any line may be tuned.
        let shows_it = |&row: &usize| written.purpose(&sheet.rows[row]).is_for_a_device();
        let candidates = if sheet.from.is_some() || rows.iter().any(shows_it) { rows } else { BTreeSet::new() };
        Self { stages, sheet, written, to, candidates }
    }

    /// A file that has lost all its marks is a half-done port, unless it still has every statement that was generated.
    fn has_unmarked_statements(&self) -> bool {
        let is_code = |&row: &usize| self.written.purpose(&self.sheet.rows[row]) == Purpose::Code;
        self.candidates.iter().any(is_code) && {
            let refresh = self.translate_anew();
            let paired: BTreeSet<usize> = refresh.tuned().map(|(_, new)| new.row).collect();
            refresh.tuned().any(|(old, _)| old.purpose == Purpose::Code)
                && paired.len() == refresh.new.len()
                && !has_error(&refresh.translation.diagnostics)
        }
    }

    fn translate(&self) -> Result<Translated> {
        let options = self.stages.options;
        if options.keeps_source && options.to != self.to {
            let message = format!("this file's {} is generated from its {}", self.to.name(), options.to.name());
            let help = format!("refresh it with `--to {} --keep`", self.to.sentinel());
            return Err(vec![Diagnostic::new(Code::CannotKeep, Span::at(0), message).with_help(help)]);
        }
        only_warnings(losses::of_conditionals(self.sheet))?;
        if options.keeps_source { self.refresh() } else { self.end() }
    }

    fn refresh(&self) -> Result<Translated> {
        let mut refresh = self.translate_anew();
        let Some(merged) = &refresh.merged else { return Ok((None, refresh.translation)) };
        let warnings = self.losses(&refresh, false)?;
        let output = weave::weave(self.sheet, &Sheet::read(merged), &refresh, self.stages.options.line_length);
        refresh.translation.diagnostics.extend(warnings);
        Ok((Some(output), refresh.translation))
    }

    /// Leaves one model, which may be the one that the file started with.
    fn end(&self) -> Result<Translated> {
        let sheet = self.sheet;
        if self.candidates.is_empty() && sheet.rows.iter().all(|row| !row.is_generated || losses::is_intact(sheet, row))
        {
            return Ok(self.translate_plainly(&Stripped::new(sheet, |row| sheet.rows[row].is_generated)));
        }
        let refresh = self.translate_anew();
        let warnings = self.losses(&refresh, true)?;
        if self.stages.options.to != self.to {
            only_warnings(losses::of_tuned_lines(sheet, &refresh))?;
        }
        let (mut output, mut translation) = self.translate_plainly(&refresh.stripped);
        if let Some(merged) = refresh.merged.as_ref().filter(|_| refresh.tuned().next().is_some())
            && let Some(plain) = output.take().map(|text| Document::new(self.stages.input, text))
        {
            let tuned = finish::with_tuned_lines(sheet, &Sheet::read(merged), &Sheet::read(&plain), &refresh);
            output = Some(tuned.map_err(|error| vec![error])?);
        }
        translation.diagnostics.extend(warnings.into_iter().filter(|_| output.is_some()));
        Ok((output, translation))
    }

    fn translate_anew(&self) -> Refresh<'a> {
        Refresh::new(self.stages, self.sheet, &self.written, self.to, &self.candidates)
    }

    fn translate_plainly(&self, stripped: &Stripped) -> Translated {
        let source = Document::new(self.stages.input, stripped.text.clone());
        let (output, mut translation) = (self.stages.translate)(&source, self.stages.options);
        stripped.trace(&mut translation);
        (output, translation)
    }

    fn losses(&self, refresh: &Refresh, is_last: bool) -> Result<Vec<Diagnostic>> {
        let mut findings = losses::of_generated_lines(self.sheet, refresh, is_last);
        findings.extend(losses::of_other_lines(self.sheet, refresh, &self.candidates));
        only_warnings(findings).map_err(|errors| {
            let others = refresh.translation.diagnostics.iter().filter(|it| it.severity() == Severity::Error);
            errors.into_iter().chain(others.cloned()).collect()
        })
    }
}

fn has_error(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|it| it.severity() == Severity::Error)
}

fn only_warnings(mut diagnostics: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
    if !has_error(&diagnostics) {
        return Ok(diagnostics);
    }
    diagnostics.retain(|it| it.severity() == Severity::Error);
    Err(diagnostics)
}
