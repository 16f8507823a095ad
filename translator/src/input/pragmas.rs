//! Writes C's directives as plain pragmas, and does so for those in attribute syntax.

use accomp_grammar::preprocess::{Lexer, PreprocessingToken, c_rest_of_line};
use accomp_grammar::{Model, Span};

use crate::base::edit::Edit;
use crate::input::file::File;

/// The place of something that pragmas are to replace.
pub struct Pragmas<'s> {
    pub span: Span,
    /// Nothing but a comment shares its lines.
    pub stand_alone: bool,
    pub indentation: &'s str,
    pub line_end: &'static str,
    /// What stands before it on its first line.
    before: &'s str,
    is_last: bool,
}

impl<'s> Pragmas<'s> {
    pub fn at(source: &'s str, span: Span) -> Self {
        let before = Span::new(0, span.start).of(source).rsplit('\n').next().unwrap_or_default();
        let after = Span::new(span.end, source.len()).of(source).split('\n').next().unwrap_or_default();
        let is_last = c_rest_of_line(source, span.end).is_some();
        Self {
            span,
            stand_alone: before.trim().is_empty() && is_last,
            indentation: &before[..before.len() - before.trim_start().len()],
            line_end: if after.ends_with('\r') { "\r\n" } else { "\n" },
            before,
            is_last,
        }
    }

    /// Puts whole lines there. Code that shares a line with the place goes before and after them.
    pub fn on_own_lines(&self, lines: &str) -> Edit {
        let code = self.before.trim_end();
        let opening = if code.is_empty() { "" } else { self.line_end };
        let closing = if self.is_last { String::new() } else { [self.line_end, self.indentation].concat() };
        let span = Span::new(self.span.start - self.before.len() + code.len(), self.span.end);
        Edit { span, text: [opening, lines, &closing].concat() }
    }

    pub fn operator(model: Model, text: &str) -> String {
        format!("_Pragma(\"{} {}\")", model.sentinel(), text.replace('\\', "\\\\").replace('"', "\\\""))
    }

    pub fn spell(&self, model: Model, texts: impl Iterator<Item = String>) -> String {
        let spell = |text: String| match self.stand_alone {
            true => format!("#pragma {} {text}", model.sentinel()),
            false => Self::operator(model, &text),
        };
        let gap = if self.stand_alone { [self.line_end, self.indentation].concat() } else { " ".to_owned() };
        Vec::from_iter(texts.map(spell)).join(&gap)
    }
}

/// An attribute such as `[[omp::directive(target)]]`.
pub struct Attribute {
    pub span: Span,
    /// None if it says more than pragmas can.
    texts: Option<Vec<String>>,
}

pub fn attributes(file: &File) -> Vec<Attribute> {
    let own = Span::new(0, file.own_end);
    let mut found = Vec::new();
    if file.language.is_fortran() || !["directive", "decl"].iter().any(|it| own.of(file.source).contains(it)) {
        return found;
    }
    let tokens = Vec::from_iter(Lexer::within(file.source, own).filter(|token| !token.is_blank()));
    let mut rest = &tokens[..];
    while let Some(start) = rest.windows(2).position(|pair| pair[0].text == "[" && pair[1].text == "[") {
        let inside = &rest[start + 2..];
        let (inside, after) = inside.split_at(closing(inside));
        let is_omp =
            |pair: &[PreprocessingToken]| matches!([pair[0].text, pair[1].text], ["omp", "::"] | ["using", "omp"]);
        if let Some(last) = after.get(1).filter(|_| inside.windows(2).any(is_omp)) {
            found.push(Attribute { span: rest[start].span().to(last.span()), texts: directives(file.source, inside) });
        }
        rest = after;
    }
    found
}

/// The place of the bracket that closes the one before `tokens`.
fn closing(tokens: &[PreprocessingToken]) -> usize {
    let mut depth = 0_isize;
    let closes = |token: &PreprocessingToken| {
        depth += isize::from(matches!(token.text, "(" | "[")) - isize::from(matches!(token.text, ")" | "]"));
        depth < 0
    };
    tokens.iter().position(closes).unwrap_or(tokens.len())
}

fn directives(source: &str, mut tokens: &[PreprocessingToken]) -> Option<Vec<String>> {
    let mut texts = Vec::new();
    while let [first, rest @ ..] = tokens {
        tokens = rest;
        if first.text == "directive" {
            let inside = rest.get(1..)?;
            let (inside, after) = inside.split_at(closing(inside));
            let text = Lexer::within(source, inside.first()?.span().to(inside.last()?.span())).logical();
            texts.push(Vec::from_iter(text.as_str().split_whitespace()).join(" "));
            tokens = after;
        } else if !matches!(first.text, "using" | "omp" | "sequence" | "::" | ":" | "," | "(" | ")") {
            return None;
        }
    }
    Some(texts)
}

/// The edits that turn a file's attributes into pragmas. One in a macro's body stays.
pub fn for_attributes(file: &File) -> Vec<Edit> {
    let edit = |Attribute { span, texts }: Attribute| {
        let texts = texts.filter(|_| file.scan.preprocessor_line_at(span.start).is_none())?;
        // A directive that governs no statement is an attribute of an empty one.
        let is_empty = Span::new(span.end, file.own_end).of(file.source).starts_with(';');
        let span = Span::new(span.start, span.end + usize::from(is_empty));
        Some(Edit { span, text: Pragmas::at(file.source, span).spell(Model::Omp, texts.into_iter()) })
    };
    attributes(file).into_iter().filter_map(edit).collect()
}
