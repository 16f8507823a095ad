//! The comments of a file, and the directive or statement that each is about.

use accomp_grammar::scan::{Form, Joint, LineReader, Scan, physical_lines};
use accomp_grammar::{Language, Span};
use accomp_host::text::comments::{comments, without};
use foldhash::HashSet;

pub struct Lines<'a> {
    language: Language,
    scan: &'a Scan,
    lines: Vec<Span>,
    comments: Vec<Span>,
    /// The source with blanks for its comments.
    code: String,
    /// Where the text starts on the Fortran lines that continue a statement or a directive.
    continuing: HashSet<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(source: &str, language: Language, scan: &'a Scan) -> Self {
        let lines: Vec<Span> = physical_lines(source).collect();
        let comments = comments(source, language, scan);
        let code = without(source, comments.iter().copied());
        let continuing = if language.is_fortran() { continuing(source, language, scan) } else { HashSet::default() };
        Self { language, scan, lines, comments, code, continuing }
    }

    pub fn comments(&self) -> &[Span] {
        &self.comments
    }

    pub fn line_at(&self, offset: usize) -> Span {
        self.lines.get(self.index_at(offset)).copied().unwrap_or_default()
    }

    fn index_at(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.start <= offset).saturating_sub(1)
    }

    /// The lines of the directive or statement on which a comment trails, or else of the next one.
    pub fn subject_of(&self, comment: usize) -> Span {
        let (before, after) = self.lines.split_at(self.index_at(comment));
        // Of a comment in fypp, the `#` may be left.
        let has_code = |line: &Span| {
            !matches!(line.of(&self.code).trim().get(..2), Some("#!"))
                && !matches!(line.of(&self.code).trim(), "" | "#")
        };
        let mut later = after.iter().copied().filter(has_code);
        let Some(line) = later.next() else { return self.line_at(comment) };
        let (mut first, mut last) = (line, line);
        for earlier in before.iter().rev().copied().filter(has_code) {
            if !self.continues(earlier, first) {
                break;
            }
            first = earlier;
        }
        for next in later {
            if !self.continues(last, next) {
                break;
            }
            last = next;
        }
        // A diagnostic may point just past the last word.
        Span::new(first.start, last.end + 1)
    }

    fn continues(&self, line: Span, next: Span) -> bool {
        let text = line.of(&self.code).trim_end();
        let start = |line: Span| line.end - line.of(&self.code).trim_start().len();
        let is_preprocessed =
            |line| self.scan.is_in_directive(start(line)) || self.scan.preprocessor_line_at(start(line)).is_some();
        match () {
            () if self.language.is_fortran() => self.continuing.contains(&start(next)),
            () if is_preprocessed(line) || is_preprocessed(next) => text.ends_with('\\'),
            () => !text.ends_with([';', '{', '}', ')']),
        }
    }
}

fn continuing(source: &str, language: Language, scan: &Scan) -> HashSet<usize> {
    let mut reader = LineReader::new(source, Form::of(language, scan));
    let mut conditional = scan.sentinel_lines.iter().peekable();
    let code = physical_lines(source).filter(|&line| {
        let read = match conditional.next_if(|it| line.contains(it.line)) {
            Some(line) => reader.read_conditional(line),
            None => reader.read(line),
        };
        read.is_some_and(|it| it.joint != Joint::NewStatement)
    });
    code.map(|line| line.end - line.of(source).trim_start().len()).chain(scan.continuations()).collect()
}
