//! Joins the lines of Fortran directives, as one configuration sees them.

use strum::IntoEnumIterator;

use super::{Carrier, DirectiveLine, Placement, RawDirective, flaw};
use crate::preprocess::{is_word_byte, trimmed};
use crate::syntax::{ClauseKind, Leaf};
use crate::{Language, LogicalText, Model, Span};

#[derive(Clone, Copy, Debug)]
pub enum Line {
    /// Unless it `stands_alone`, it is a comment where it continues nothing.
    Directive {
        model: Model,
        layout: DirectiveLine,
        stands_alone: bool,
    },
    Code(usize),
}

/// The lines of a file that start, continue or end a directive.
#[derive(Debug, Default)]
pub struct Lines {
    fixed_width: Option<usize>,
    lines: Vec<Line>,
}

impl Lines {
    pub fn new(fixed_width: Option<usize>) -> Self {
        Self { fixed_width, lines: Vec::new() }
    }

    pub fn push(&mut self, line: Line) {
        self.lines.push(line);
    }

    /// The directive lines of all configurations.
    pub fn layouts(&self) -> impl Iterator<Item = (Model, &DirectiveLine)> {
        let mut previous = None;
        self.lines.iter().filter_map(move |line| match line {
            Line::Directive { model, layout, stands_alone } => {
                let counts = *stands_alone || previous.is_some_and(|previous| self.continues(previous, layout));
                counts.then(|| (*model, *previous.insert(layout)))
            }
            Line::Code(_) => {
                previous = None;
                None
            }
        })
    }

    pub fn join(&self, source: &str, is_active: &dyn Fn(usize) -> bool) -> Vec<RawDirective> {
        let mut directives: Vec<RawDirective> = Vec::new();
        // For each model, the directive that its next line may continue.
        let mut open: [Option<usize>; 2] = [None; 2];
        for line in &self.lines {
            match *line {
                Line::Code(offset) if is_active(offset) => open = [None; 2],
                Line::Directive { model, layout, stands_alone } if is_active(layout.span.start) => {
                    let open = &mut open[usize::from(model == Model::Omp)];
                    let is_latest = open.is_some_and(|index| index + 1 == directives.len());
                    let raw = open.and_then(|index| directives.get_mut(index));
                    let raw = raw.filter(|raw| !ends_with_empty_line(source, raw, &layout));
                    if let Some(raw) = raw.filter(|raw| raw.lines.last().is_some_and(|it| self.continues(it, &layout)))
                    {
                        raw.lines.push(layout);
                        if !is_latest {
                            raw.flaw = flaw("a directive of the other model stands between its lines", layout.span);
                        }
                    } else if stands_alone {
                        *open = Some(directives.len());
                        directives.push(begin(model, layout));
                    }
                }
                _ => {}
            }
        }
        directives.iter_mut().for_each(|raw| self.finish(source, raw));
        directives
    }

    fn continues(&self, previous: &DirectiveLine, line: &DirectiveLine) -> bool {
        if self.fixed_width.is_some() { line.leading_mark.is_some() } else { previous.trailing_mark.is_some() }
    }

    fn finish(&self, source: &str, raw: &mut RawDirective) {
        if self.fixed_width.is_some() {
            raw.text = fixed_text(source, &raw.lines);
        } else {
            if let [_, .., last] = &mut raw.lines[..]
                && last.leading_mark.is_none()
                && trimmed(source, last.words).is_empty()
            {
                // A lone `&` that nothing follows opens an empty last line.
                last.leading_mark = last.trailing_mark.take();
                last.words = Span::at(last.leading_mark.unwrap_or(last.words).end);
            }
            if let Some(mark) = raw.lines.last().and_then(|last| last.trailing_mark) {
                raw.flaw = flaw("no continuation line follows this `&`", mark);
            }
            raw.text = free_text(source, &raw.lines);
        }
        raw.span = raw.lines.iter().fold(raw.span, |span, line| span.to(line.span));
    }
}

/// A lone `&` may lead its line or trail it. It leads an empty last line where the `next` one stands apart, and has no `&`.
fn ends_with_empty_line(source: &str, raw: &RawDirective, next: &DirectiveLine) -> bool {
    let [_, .., last] = &raw.lines[..] else { return false };
    last.leading_mark.or(next.leading_mark).is_none()
        && trimmed(source, last.words).is_empty()
        && Span::new(last.span.end, next.span.start).of(source).matches('\n').count() > 1
}

fn begin(model: Model, line: DirectiveLine) -> RawDirective {
    RawDirective {
        model,
        carrier: Carrier::Comment,
        placement: Placement::Code,
        span: line.span,
        text: LogicalText::default(),
        flaw: line.leading_mark.and_then(|mark| flaw("this continuation line continues no directive", mark)),
        lines: vec![line],
    }
}

fn free_text(source: &str, lines: &[DirectiveLine]) -> LogicalText {
    let mut text = LogicalText::default();
    for line in lines {
        if line.leading_mark.is_none() && !line.words.of(source).starts_with([' ', '\t']) {
            text.insert(" ", Span::at(line.words.start));
        }
        text.copy(source, line.words);
    }
    text
}

/// Blanks mean nothing in fixed form, so only the words can tell whether a line break splits one of them.
fn fixed_text(source: &str, lines: &[DirectiveLine]) -> LogicalText {
    let mut text = LogicalText::default();
    let mut depth = 0_isize;
    for line in lines {
        let solid = trimmed(source, line.words);
        let words = solid.of(source);
        if words.is_empty() {
            continue;
        }
        let separates = match depth {
            0 => !splits_keyword(text.as_str(), words),
            _ => text.as_str().ends_with(',') && solid.start > line.words.start,
        };
        if separates {
            text.insert(" ", Span::at(solid.start));
        }
        text.copy(source, solid);
        depth += words.bytes().map(|byte| isize::from(byte == b'(') - isize::from(byte == b')')).sum::<isize>();
    }
    text
}

fn splits_keyword(before: &str, after: &str) -> bool {
    let is_separator = |character: char| !u8::try_from(character).is_ok_and(is_word_byte);
    let left = before.rsplit(is_separator).next().unwrap_or_default().to_ascii_lowercase();
    let right = after.split(is_separator).next().unwrap_or_default().to_ascii_lowercase();
    let word = format!("{left}{right}");
    let old_clause = word.strip_prefix("present_or_").or(word.strip_prefix('p')).unwrap_or_default();
    let mut keywords = Leaf::iter()
        .flat_map(|leaf| leaf.spelling(Language::FixedFortran).split(' '))
        .chain(ClauseKind::iter().map(ClauseKind::spelling))
        .chain(["end"])
        .filter(|keyword| !keyword.is_empty());
    !left.is_empty() && !right.is_empty() && keywords.any(|keyword| keyword == word || keyword == old_clause)
}
