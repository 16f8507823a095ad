//! Finds the few lines of a file that hold some word. Most lines hold none, and are never looked at.

use std::ops::Range;

use accomp_grammar::scan::{Form, Joint, LineReader, fixed_width, physical_lines, physical_lines_to};
use accomp_grammar::{Language, Model, Span};
use memchr::{memchr, memmem, memrchr};

use crate::text::source::text_of;

/// A file in lower-case ASCII, byte for byte, whose conditional lines such as `!$ x = 1` are plain code.
pub struct Skimmed {
    text: String,
    form: Form,
}

#[derive(Default)]
pub struct Statement {
    /// On one line, and without comments.
    pub code: String,
    /// That of its last line.
    pub end: usize,
}

impl Skimmed {
    pub fn new(bytes: &[u8], language: Option<Language>) -> Self {
        let is_fixed = language == Some(Language::FixedFortran);
        let form = if is_fixed { Form::Fixed { width: fixed_width(&text_of(bytes)) } } else { Form::Free };
        let mut bytes: Vec<u8> =
            bytes.iter().map(|byte| if byte.is_ascii() { byte.to_ascii_lowercase() } else { b' ' }).collect();
        for at in Vec::from_iter(memchr::memchr2_iter(b'$', b'@', &bytes)).into_iter().filter(|&at| at > 0) {
            let starts_line = at == 1 || bytes[at - 2] == b'\n';
            let length = match bytes[at - 1..] {
                [mark, ..] if mark != b'!' && !(starts_line && matches!(mark, b'c' | b'*')) => 0,
                [_, b'$', b' ' | b'\t' | b'&', ..] => 2,
                [_, b'@', b'a', b'c', b'c', ..] => 5,
                _ => 0,
            };
            bytes[at - 1..at - 1 + length].fill(b' ');
        }
        Self { text: String::from_utf8(bytes).unwrap_or_default(), form }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn at(&self, range: Range<usize>) -> &str {
        self.text.get(range).unwrap_or_default()
    }

    pub fn has(&self, word: &str) -> bool {
        memmem::find(self.text.as_bytes(), word.as_bytes()).is_some()
    }

    /// In order.
    pub fn lines_with(&self, words: &[&str]) -> Vec<Range<usize>> {
        let (text, mut lines) = (self.text.as_bytes(), Vec::new());
        for word in words {
            let (finder, mut end) = (memmem::Finder::new(word), 0);
            while let Some(at) = finder.find(&text[end..]).map(|at| end + at) {
                end = memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
                lines.push(memrchr(b'\n', &text[..at]).map_or(0, |before| before + 1)..end);
            }
        }
        lines.sort_unstable_by_key(|line| line.start);
        lines.dedup();
        lines
    }

    /// Each `allocate`, `deallocate` and `move_alloc`, in order.
    pub fn allocations(&self) -> Vec<Statement> {
        self.statements_with(&["allocate", "move_alloc"])
    }

    /// Each statement with an `=`, in order.
    pub fn assignments(&self) -> Vec<Statement> {
        self.statements_with(&["="])
    }

    fn statements_with(&self, words: &[&str]) -> Vec<Statement> {
        let mut found: Vec<Statement> = Vec::new();
        for line in self.lines_with(words) {
            let done = found.last().map_or(0, |last| last.end);
            if line.start >= done {
                found.extend(self.statement_at(line.start, done));
            }
        }
        found
    }

    /// The statement that a line is a part of, unless that is a comment. It starts no earlier than `floor`.
    fn statement_at(&self, line: usize, floor: usize) -> Option<Statement> {
        let mut reader = LineReader::new(&self.text, self.form);
        let mut statement = Statement::default();
        // Each arm of an `#if` inside the statement may end it in its own way.
        let (mut open_ifs, mut is_in_arm) = (0_usize, false);
        for span in physical_lines_to(&self.text, Span::new(self.start_before(line, floor)?, self.text.len())) {
            let word = span.of(&self.text).trim_ascii_start().strip_prefix('#').map(str::trim_ascii_start);
            let starts = |keyword| usize::from(word.is_some_and(|it| it.starts_with(keyword)));
            open_ifs = (open_ifs + starts("if")).saturating_sub(starts("endif"));
            let Some(read) = reader.read(span) else { continue };
            is_in_arm = open_ifs > 0 && (is_in_arm || read.joint != Joint::NewStatement);
            match read.joint {
                Joint::NewStatement if !is_in_arm && span.start > line => break,
                Joint::NewStatement if !is_in_arm => statement.code.clear(),
                Joint::NewStatement | Joint::Blank => statement.code.push(' '),
                Joint::Tight => {}
            }
            statement.code.push_str(read.code.of(&self.text));
            statement.end = span.end;
        }
        Some(statement)
    }

    /// A line of code, no later than `line`, that surely continues no other. None if `line` holds no code.
    fn start_before(&self, line: usize, floor: usize) -> Option<usize> {
        let joint = |start: usize| {
            let span = physical_lines_to(&self.text, Span::new(start, self.text.len())).next()?;
            Some((LineReader::new(&self.text, self.form).read(span)?.joint, span.of(&self.text)))
        };
        let (mut start, mut own) = (line, joint(line)?.0);
        let ends = memchr::memrchr_iter(b'\n', &self.text.as_bytes()[..line.saturating_sub(1)]);
        for earlier in ends.map(|end| end + 1).chain([0]).take_while(|&it| floor <= it && it < line) {
            let Some((earlier_joint, text)) = joint(earlier) else { continue };
            let continues = if self.form == Form::Free { text.contains('&') } else { own == Joint::Tight };
            if !continues {
                break;
            }
            (start, own) = (earlier, earlier_joint);
        }
        Some(start)
    }

    /// Whether any line in a range holds code.
    pub fn has_code(&self, range: Range<usize>) -> bool {
        let text = self.at(range);
        let mut reader = LineReader::new(text, self.form);
        physical_lines(text).skip(1).any(|line| reader.read(line).is_some())
    }

    /// The names on both sides of each `=>`. Those of a pointer assignment do no harm.
    pub fn renames(&self) -> Vec<(String, String)> {
        let in_statement = |Statement { code, .. }: Statement| {
            let sides =
                |(at, _)| Some((names(&code[..at]).next_back()?.to_owned(), names(&code[at..]).next()?.to_owned()));
            Vec::from_iter(code.match_indices("=>").filter_map(sides))
        };
        self.statements_with(&["=>"]).into_iter().flat_map(in_statement).collect()
    }

    /// The names that stand right before an `=`, other than in a comparison.
    pub fn assigned_names(&self) -> impl Iterator<Item = &str> {
        let signs = memchr::memchr_iter(b'=', self.text.as_bytes()).filter(|&at| !self.text[at + 1..].starts_with('='));
        signs
            .map(|at| self.text[..at].trim_ascii_end())
            .map(|before| &before[before.bytes().rposition(|byte| !is_in_name(byte)).map_or(0, |last| last + 1)..])
    }

    pub fn declares(&self, model: Model) -> bool {
        let sentinel = format!("${}", model.sentinel());
        let mut directives = memmem::find_iter(self.text.as_bytes(), &sentinel);
        directives.any(|at| self.text[at + sentinel.len()..].trim_ascii_start().starts_with("declare"))
    }
}

/// Those of a part of a skimmed text.
pub fn names(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|it| !u8::try_from(it).is_ok_and(is_in_name)).filter(|name| !name.is_empty())
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

#[test]
fn a_statement_is_whole_however_it_is_continued() {
    use Language::{FixedFortran as Fixed, FreeFortran as Free};
    let numbered = format!("{:72}SEQ00030\n{:72}SEQ00040\n", "      ALLOCATE(H(N),", "     $G(N))");
    let cases = [
        (Fixed, numbered.as_str(), "allocate h n g n"),
        (Free, "x = 1\nuse m, only: g => & ! the grid\n field\n", "g field"),
        (Free, "use m, only: g & ! the grid\n! note\n => fi&\n&eld", "g field"),
        (Fixed, "      use m, only: g\nc note\n     $ =>\n     $  field\n      x = 1\n", "g field"),
        (Free, "print *, 'hi &\n&there!'; allocate(field)\nx = 1\n", "print hi there allocate field"),
        (Free, "allocate(a, &\n#ifdef X\nb)\n#else\nc)\n#endif\nx = 1\n", "allocate a b c"),
        (Free, "a = 1 ! &\n!$ allocate(field)\n! allocate(other)\n", "allocate field"),
    ];
    for (language, source, expected) in cases {
        let text = Skimmed::new(source.as_bytes(), Some(language));
        let renamed = text.renames().into_iter().map(|(local, remote)| format!("{local} {remote}"));
        let allocated = text.allocations().into_iter().map(|it| Vec::from_iter(names(&it.code)).join(" "));
        assert_eq!(Vec::from_iter(renamed.chain(allocated)), [expected], "{source}");
    }
}
