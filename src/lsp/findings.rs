//! The diagnostics of a buffer: those of `check`, and those of its translation if `accomp.toml` sets `to`.

use std::collections::BTreeSet;
use std::path::Path;

use accomp_mappings::{Code, Severity};
use accomp_translator::{Diagnostic, Fix, Model, Span, Translation, check, translate};
use lsp_types::{self as lsp, DiagnosticSeverity, NumberOrString, Range};

use super::text::Text;
use crate::batch::Job;
use crate::output::{Message, with_arm};

pub struct Findings {
    pub diagnostics: Vec<(lsp::Diagnostic, Option<Fix>)>,
    /// That of the whole file, without its diagnostics.
    pub translation: Option<(Model, Translation)>,
}

impl Findings {
    pub fn new(text: &Text, path: &Path, found: Option<Examined>, problems: &[Message]) -> Self {
        let (found, translation) = found.unwrap_or_default();
        let found = found.into_iter().map(|it| {
            (
                diagnostic(
                    text.range(it.span),
                    it.code,
                    it.severity(),
                    &with_arm(&it.message, it.arm.as_deref()),
                    &it.help,
                ),
                it.fix,
            )
        });
        let first_line = Span::new(0, text.as_str().lines().next().map_or(0, str::len));
        let problems = problems
            .iter()
            .map(|it| (diagnostic(text.range(first_line), it.code, it.severity, &placed(it, path), &it.help), None));
        Self { diagnostics: problems.chain(found).collect(), translation }
    }
}

type Examined = (Vec<Diagnostic>, Option<(Model, Translation)>);

pub fn examine(job: Job) -> Examined {
    let mut found = check(job.input, job.settings.memory(), job.index).diagnostics;
    let translation = job.translation().map(|options| {
        let mut translation = translate(job.input, options, job.index);
        let known: BTreeSet<_> = found.iter().map(|it| (it.span, it.code)).collect();
        let is_news = |it: &Diagnostic| {
            it.severity() != Severity::Note && it.code != Code::SourceDefect && !known.contains(&(it.span, it.code))
        };
        found.extend(translation.diagnostics.drain(..).filter(is_news));
        (options.to, translation)
    });
    found.sort_by_key(|it| it.span);
    (found, translation)
}

/// A message's text, after its place if that lies in another file than `here`, such as `accomp.toml`.
pub fn placed(message: &Message, here: &Path) -> String {
    let start = message.location.as_ref().map(|it| &it.range.start);
    let line = start.map(|it| format!(":{}:{}", it.line, it.column)).unwrap_or_default();
    match message.path == here {
        true => message.text.clone(),
        false => format!("{}{line}: {}", message.path.display(), message.text),
    }
}

fn diagnostic(range: Range, code: Code, severity: Severity, text: &str, help: &str) -> lsp::Diagnostic {
    let severity = match severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Note => DiagnosticSeverity::INFORMATION,
    };
    lsp::Diagnostic {
        range,
        severity: Some(severity),
        code: Some(NumberOrString::String(code.to_string())),
        source: Some("accomp".into()),
        message: format!("{text}\nhelp: {help}"),
        ..lsp::Diagnostic::default()
    }
}
