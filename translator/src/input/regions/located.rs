//! A parsed directive, with its place in the file.

use accomp_grammar::scan::{Placement, RawDirective};
use accomp_grammar::syntax::Directive;
use accomp_grammar::{Language, Span, SyntaxErrorKind, word_spans};
use accomp_mappings::Code;

use crate::base::diagnostic::Diagnostic;

#[derive(Debug)]
pub struct Located {
    pub raw: RawDirective,
    /// Only the name, or nothing, if the directive is malformed.
    pub syntax: Directive,
    pub error: Option<Diagnostic>,
}

impl Located {
    pub fn parse(raw: RawDirective, language: Language) -> Self {
        let flaw = raw.flaw.as_ref().map(|flaw| Diagnostic::new(Code::MalformedDirective, flaw.span, &flaw.text));
        match accomp_grammar::parse(&raw.text, raw.model, language) {
            Ok(syntax) => Self { raw, syntax, error: flaw },
            Err(error) => {
                let code = match error.kind {
                    SyntaxErrorKind::Malformed => Code::MalformedDirective,
                    SyntaxErrorKind::UnknownDirective => Code::UnknownDirective,
                    SyntaxErrorKind::UnknownClause => Code::UnknownClause,
                    SyntaxErrorKind::IllegalClause => Code::IllegalClause,
                    SyntaxErrorKind::OmpSs => Code::Ompss,
                };
                let span = if raw.text.as_str().trim().is_empty() { raw.span } else { error.span };
                let mut diagnostic = Diagnostic::new(code, span, error.message);
                diagnostic.help = error.help.or_else(|| help_with_macro(&raw, code, span)).unwrap_or(diagnostic.help);
                Self { raw, syntax: error.head.map(|head| *head).unwrap_or_default(), error: flaw.or(Some(diagnostic)) }
            }
        }
    }

    pub fn position(&self) -> Span {
        self.raw.position()
    }

    /// Where a diagnostic about the whole directive points.
    pub fn focus(&self) -> Span {
        match self.raw.placement {
            Placement::Expansion { call } => call,
            Placement::Code | Placement::Definition if self.syntax.words.is_empty() => self.raw.span,
            Placement::Code | Placement::Definition => self.syntax.name_span(),
        }
    }

    /// The name in lower case, for messages.
    pub fn name(&self) -> String {
        let words: Vec<&str> = self.syntax.words.iter().map(|word| word.text.as_str()).collect();
        words.join(" ").to_lowercase()
    }

    /// The usual spelling of the name, without `end`.
    pub fn construct(&self, language: Language) -> Option<String> {
        let leaves = &self.syntax.leaves;
        let name = match leaves.iter().any(|leaf| leaf.is_opaque()) {
            true => self.name().trim_start_matches("end").trim_start().to_owned(),
            false => leaves.iter().map(|leaf| leaf.spelling(language)).collect::<Vec<_>>().join(" "),
        };
        (!name.is_empty()).then_some(name)
    }
}

/// An unknown word in capitals among others that are not is likely to be a macro.
fn help_with_macro(raw: &RawDirective, code: Code, span: Span) -> Option<String> {
    let text = raw.text.as_str();
    let word = word_spans(text).find(|it| raw.text.origin(it.range()).start == span.start)?.of(text);
    let stands_out = !word.contains(char::is_lowercase) && (text.contains(char::is_lowercase) || word.contains('_'));
    (stands_out && matches!(code, Code::UnknownClause | Code::UnknownDirective)).then(|| {
        format!("if `{word}` is a macro, pass its definition with `-D`, or the folder of its header with `-I`")
    })
}
