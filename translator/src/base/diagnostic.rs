//! What the translator has to say about a file.

use accomp_grammar::Span;
use accomp_mappings::profile::Quirk;
use accomp_mappings::{Code, Severity};

use crate::base::edit::Edit;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    /// In the file's decoded text.
    pub span: Span,
    pub message: String,
    /// What to do about it.
    pub help: String,
    pub fix: Option<Fix>,
    /// The `#if` arm that it stands in, as a phrase.
    pub arm: Option<String>,
}

/// A change that removes a defect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    /// Such as "add `private(t)`".
    pub title: String,
    pub edits: Vec<Edit>,
}

/// Orders diagnostics, and drops those that several builds, or several directives of one file, repeat.
pub fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.sort_by(|a, b| (a.span, a.code, &a.message).cmp(&(b.span, b.code, &b.message)));
    diagnostics.dedup_by(|a, b| (a.span, a.code, &a.message) == (b.span, b.code, &b.message));
    let mut is_noted = false;
    diagnostics.retain(|diagnostic| diagnostic.code != Code::Synchronous || !std::mem::replace(&mut is_noted, true));
}

/// Names in backquotes, for a message.
pub fn quoted<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

impl Diagnostic {
    /// A diagnostic with the catalogue's advice.
    pub(crate) fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { code, span, message: message.into(), help: code.entry().help.clone(), fix: None, arm: None }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    /// Names the quirk that causes it, if any, after the advice.
    pub(crate) fn caused_by(self, quirk: impl Into<Option<Quirk>>) -> Self {
        let Some(quirk) = quirk.into() else { return self };
        let switch = format!("if your compiler lacks this quirk, put `without-quirks = [\"{quirk}\"]` in the profile");
        Self { help: format!("{}; {switch}", self.help), ..self }
    }

    pub fn severity(&self) -> Severity {
        self.code.entry().severity
    }

    /// Whether it is an error past which no translation goes on, as one does past a risk.
    pub(crate) fn is_fatal(&self) -> bool {
        self.severity() == Severity::Error && !self.code.entry().risk
    }
}
