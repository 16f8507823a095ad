//! From a span to a line, a column and the text around it.

use accomp_translator::Span;
use serde::Serialize;

/// The most characters of a line that are kept on each side of a span's start.
const REACH: usize = 140;
const CUT: &str = "...";

/// Both count from 1, and the column in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// `end` is the position after the last character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub range: Range,
    /// The span's first line: before it, in it and after it.
    pub excerpt: [String; 3],
}

/// Goes on from the span before, so spans that are nearly in order cost one pass over the text.
pub struct Locator<'a> {
    text: &'a str,
    offset: usize,
    position: Position,
}

impl Position {
    pub const FIRST: Self = Self { line: 1, column: 1 };

    fn after(self, text: &str) -> Self {
        text.chars().fold(self, |Self { line, column }, character| match character {
            '\n' => Self { line: line + 1, column: 1 },
            _ => Self { line, column: column + 1 },
        })
    }
}

impl Location {
    pub fn of(text: &str, span: Span) -> Self {
        Locator::new(text).locate(span)
    }
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, position: Position::FIRST }
    }

    pub fn locate(&mut self, span: Span) -> Location {
        let range = self.range(span);
        let (before, rest) = self.text.split_at_checked(self.offset).unwrap_or_default();
        let rest = line_head(rest);
        let marked = rest.floor_char_boundary(span.end.saturating_sub(self.offset));
        let (marked, after) = rest.split_at_checked(marked).unwrap_or_default();
        Location { range, excerpt: [line_tail(before), marked.into(), after.into()] }
    }

    pub fn range(&mut self, span: Span) -> Range {
        let [start, end] = [span.start, span.end.max(span.start)].map(|at| self.text.floor_char_boundary(at));
        if start < self.offset {
            let line_start = self.text[..start].rfind('\n').map_or(0, |at| at + 1);
            let lines = self.text[line_start..self.offset].matches('\n').count();
            (self.offset, self.position) = (line_start, Position { line: self.position.line - lines, column: 1 });
        }
        (self.offset, self.position) = (start, self.position.after(&self.text[self.offset..start]));
        Range { start: self.position, end: self.position.after(&self.text[start..end]) }
    }
}

/// The start of the text's first line.
fn line_head(text: &str) -> String {
    let mut line = text.chars().take_while(|&character| character != '\n');
    let kept: String = line.by_ref().take(REACH).collect();
    if kept.chars().count() == REACH && line.next().is_some() { kept + CUT } else { kept.trim_end_matches('\r').into() }
}

/// The end of the text's last line.
fn line_tail(text: &str) -> String {
    let backwards: Vec<char> = text.chars().rev().take_while(|&character| character != '\n').take(REACH + 1).collect();
    let cut = if backwards.len() > REACH { CUT } else { "" };
    cut.chars().chain(backwards.into_iter().take(REACH).rev()).collect()
}
