//! Reads preprocessor lines, and pairs each `#if` with its other arms and its `#endif`.

use super::{Arm, ArmId, Conditional, PreprocessorKind, PreprocessorLine, Test};
use crate::preprocess::{Define, Kind, Lexer, PreprocessingToken, trimmed};
use crate::{Language, LogicalText, Span};

#[derive(Default)]
pub struct Collector {
    lines: Vec<PreprocessorLine>,
    conditionals: Vec<Conditional>,
    /// The arms that have not ended yet, outermost first.
    open: Vec<ArmId>,
}

impl Collector {
    /// Adds the line in `span`, whose `text` starts with the `#`.
    pub fn add(&mut self, span: Span, text: &LogicalText) -> &PreprocessorKind {
        let mut tokens = Lexer::new(text.as_str(), Language::C);
        let keyword = tokens.next().filter(|mark| mark.text != "##").and_then(|_| tokens.next_solid());
        // Of fypp's lines, only the conditionals mean the same.
        let is_test = |word: &PreprocessingToken| matches!(word.text, "if" | "elif" | "else" | "endif");
        let keyword = if text.as_str().starts_with("#:") { tokens.next_solid().filter(is_test) } else { keyword };
        let keyword = keyword.map_or(Span::default(), PreprocessingToken::span);
        let rest = trimmed(text.as_str(), Span::new(keyword.end, text.as_str().len()));
        let name = tokens.next_solid().filter(|token| token.kind == Kind::Name).map(PreprocessingToken::span);
        let name_text = || name.map(|name| text.slice(name.range())).unwrap_or_default();
        let kind = match keyword.of(text.as_str()) {
            "if" => self.open(span, Test::Expression(part(text, rest))),
            "ifdef" => self.open(span, Test::Defined(name_text())),
            "ifndef" => self.open(span, Test::Undefined(name_text())),
            "elif" => self.next_arm(span, Test::Expression(part(text, rest))),
            "elifdef" => self.next_arm(span, Test::Defined(name_text())),
            "elifndef" => self.next_arm(span, Test::Undefined(name_text())),
            "else" => self.next_arm(span, Test::Else),
            "endif" => self.close(span),
            "include" | "include_next" | "import" => include(text, rest).unwrap_or(PreprocessorKind::ComputedInclude),
            "define" => name.map_or(PreprocessorKind::Other, |name| PreprocessorKind::Define(define(text, name))),
            "undef" => PreprocessorKind::Undefine(name_text()),
            _ => PreprocessorKind::Other,
        };
        &self.lines.push_mut(PreprocessorLine { span, kind }).kind
    }

    pub fn finish(mut self, end: usize) -> (Vec<PreprocessorLine>, Vec<Conditional>) {
        while !self.open.is_empty() {
            self.close(Span::at(end));
        }
        (self.lines, self.conditionals)
    }

    fn open(&mut self, line: Span, test: Test) -> PreprocessorKind {
        let parent = self.open.last().copied();
        self.open.push(ArmId { conditional: self.conditionals.len(), arm: 0 });
        let arms = vec![Arm { line, test, body: Span::at(line.end) }];
        self.conditionals.push(Conditional { arms, span: line, parent });
        PreprocessorKind::Conditional
    }

    fn next_arm(&mut self, line: Span, test: Test) -> PreprocessorKind {
        if let Some(id) = self.end_arm(line) {
            self.conditionals[id.conditional].arms.push(Arm { line, test, body: Span::at(line.end) });
            self.open.push(ArmId { arm: id.arm + 1, ..id });
        }
        PreprocessorKind::Conditional
    }

    fn close(&mut self, line: Span) -> PreprocessorKind {
        self.end_arm(line);
        PreprocessorKind::Conditional
    }

    fn end_arm(&mut self, line: Span) -> Option<ArmId> {
        let id = self.open.pop()?;
        let conditional = &mut self.conditionals[id.conditional];
        conditional.arms[id.arm].body.end = line.start;
        conditional.span.end = line.end;
        Some(id)
    }
}

/// The bytes of `text` in `range`, with their origins.
pub fn part(text: &LogicalText, range: Span) -> LogicalText {
    let mut part = LogicalText::default();
    part.copy_from(text, range.range());
    part
}

fn include(text: &LogicalText, rest: Span) -> Option<PreprocessorKind> {
    let (opener, name) = rest.of(text.as_str()).split_at_checked(1)?;
    let closer = match opener {
        "<" => ">",
        "\"" | "'" => opener,
        _ => return None,
    };
    let start = rest.start + 1;
    Some(PreprocessorKind::Include { name: text.slice(start..start + name.find(closer)?), angled: opener == "<" })
}

fn define(text: &LogicalText, name: Span) -> Define {
    let rest = Span::new(name.end, text.as_str().len());
    let list = rest.of(text.as_str()).strip_prefix('(').and_then(|rest| rest.split_once(')')).map(|split| split.0);
    let mut parameters = list.map(Define::parameters_in);
    let body = Span::new(rest.start + list.map_or(0, |list| list.len() + 2), rest.end);
    let mut body = part(text, trimmed(text.as_str(), body));
    if let Some(last) = parameters.as_mut().and_then(|parameters| parameters.last_mut())
        && let Some(name) = last.strip_suffix("...").map(str::trim).filter(|name| !name.is_empty())
    {
        body = with_standard_variadic(&body, name);
        *last = "...".to_owned();
    }
    Define { name: text.slice(name.range()), parameters, body }
}

/// GNU's `args...` is the standard's `...` under another name.
fn with_standard_variadic(body: &LogicalText, name: &str) -> LogicalText {
    let mut renamed = LogicalText::default();
    for token in Lexer::new(body.as_str(), Language::C).without_line_comments() {
        if token.text == name {
            renamed.insert("__VA_ARGS__", body.origin(token.span().range()));
        } else {
            renamed.copy_from(body, token.span().range());
        }
    }
    renamed
}
