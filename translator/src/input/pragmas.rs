//! Writes C's directives as plain pragmas, and does so for those in attribute syntax.

use accomp_grammar::preprocess::{Lexer, PreprocessingToken};
use accomp_grammar::{Model, Span};

use crate::base::edit::Edit;
use crate::input::file::File;

/// The place of something that pragmas are to replace.
pub struct Pragmas {
    /// Nothing but a comment shares its lines.
    pub stand_alone: bool,
    /// With the indentation.
    pub line_break: String,
}

impl Pragmas {
    pub fn at(source: &str, span: Span) -> Self {
        let before = Span::new(0, span.start).of(source).rsplit('\n').next().unwrap_or_default();
        let after = Span::new(span.end, source.len()).of(source).split('\n').next().unwrap_or_default();
        let line_break = format!("{}\n{before}", if after.ends_with('\r') { "\r" } else { "" });
        let is_last = after.trim().is_empty() || after.trim_start().starts_with("//");
        Self { stand_alone: before.trim().is_empty() && is_last, line_break }
    }

    pub fn spell(&self, model: Model, texts: impl Iterator<Item = String>) -> String {
        let spell = |text: String| match self.stand_alone {
            true => format!("#pragma {} {text}", model.sentinel()),
            false => format!("_Pragma(\"{} {}\")", model.sentinel(), text.replace('\\', "\\\\").replace('"', "\\\"")),
        };
        Vec::from_iter(texts.map(spell)).join(if self.stand_alone { &self.line_break } else { " " })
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
