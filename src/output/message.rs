//! One thing that a run has to say.

use std::io;
use std::path::{Path, PathBuf};

use accomp_mappings::{Code, Severity};
use accomp_translator::{Diagnostic, Span};
use serde::Serialize;

use super::locate::{Location, Locator, Position, Range};

/// A diagnostic that no longer needs its file's text.
#[derive(Clone, Debug)]
pub struct Message {
    pub code: Code,
    pub severity: Severity,
    pub path: PathBuf,
    /// None if the message concerns the whole file.
    pub location: Option<Box<Location>>,
    pub text: String,
    pub help: String,
    pub fix: Option<Box<Fix>>,
    /// The `#if` arm that it stands in, as a phrase.
    pub arm: Option<Box<str>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fix {
    pub title: String,
    /// In order. Their positions are those of the file before any of them is made.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Edit {
    #[serde(flatten)]
    pub range: Range,
    pub text: String,
}

impl Fix {
    fn locate(mut fix: accomp_translator::Fix, locator: &mut Locator) -> Self {
        fix.edits.sort_by_key(|edit| edit.span);
        let edits = fix.edits.into_iter().map(|edit| Edit { range: locator.range(edit.span), text: edit.text });
        Self { title: fix.title, edits: edits.collect() }
    }
}

impl Message {
    /// The diagnostics of one file, which point into `text`.
    pub fn locate(path: &Path, text: &str, diagnostics: Vec<Diagnostic>) -> Vec<Self> {
        let mut locator = Locator::new(text);
        let located = diagnostics.into_iter().map(|diagnostic| Self {
            code: diagnostic.code,
            severity: diagnostic.severity(),
            path: path.to_owned(),
            location: Some(Box::new(locator.locate(diagnostic.span))),
            text: diagnostic.message,
            help: diagnostic.help,
            fix: diagnostic.fix.map(|fix| Box::new(Fix::locate(fix, &mut locator))),
            arm: diagnostic.arm.map(String::into_boxed_str),
        });
        located.collect()
    }

    /// A message about a whole file, with the catalogue's severity and advice.
    pub fn new(code: Code, path: &Path, text: impl Into<String>) -> Self {
        let (severity, help) = (code.entry().severity, code.entry().help.clone());
        Self { code, severity, path: path.to_owned(), location: None, text: text.into(), help, fix: None, arm: None }
    }

    pub fn file_error(path: &Path, text: impl Into<String>) -> Self {
        Self::new(Code::FileError, path, text)
    }

    /// A remark about a file that leaves the exit status alone.
    pub fn file_warning(path: &Path, text: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::file_error(path, text) }
    }

    pub fn cannot(verb: &str, path: &Path, error: &io::Error) -> Self {
        Self::file_error(path, format!("cannot {verb} the file: {error}"))
    }

    /// With its arm.
    pub fn full_text(&self) -> String {
        with_arm(&self.text, self.arm.as_deref())
    }

    /// A message about a whole file stands at its start.
    pub fn start(&self) -> Position {
        self.location.as_ref().map_or(Position::FIRST, |location| location.range.start)
    }

    pub fn at(self, text: &str, span: Span) -> Self {
        Self { location: Some(Box::new(Location::of(text, span))), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }
}

pub fn with_arm(text: &str, arm: Option<&str>) -> String {
    arm.map_or_else(|| text.to_owned(), |arm| format!("{text} (under {arm})"))
}
