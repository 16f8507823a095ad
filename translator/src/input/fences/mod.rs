//! The comments that speak to accomp: `accomp: off` and `accomp: on` fence lines off from every command, and
//! `accomp: allow(code)` silences a diagnostic, or accepts its risk.

mod lines;

use accomp_grammar::scan::Scan;
use accomp_grammar::{Language, Span};
use accomp_mappings::Code;

use crate::base::diagnostic::Diagnostic;
use lines::Lines;

const PREFIX: &str = "accomp:";

#[derive(Debug, Default)]
pub struct Fences {
    /// Whole lines, from that of an `off` to that of its `on`, without the last line break. In source order.
    fenced: Vec<Span>,
    allowed: Vec<(Code, Span)>,
    /// What is wrong with the comments themselves.
    flaws: Vec<Diagnostic>,
}

impl Fences {
    pub fn read(source: &str, language: Language, scan: &Scan) -> Self {
        let mut fences = Self::default();
        if !may_have_fences(source.as_bytes()) {
            return fences;
        }
        let lines = Lines::new(source, language, scan);
        let mut off: Option<Span> = None;
        for request in lines.comments().iter().filter_map(|&comment| request(source, comment)) {
            let text = request.of(source);
            let (word, rest) = text.split_at(text.find(|it: char| !is_in_code_name(it)).unwrap_or(text.len()));
            let line = lines.line_at(request.start);
            match word.to_ascii_lowercase().as_str() {
                "off" => off = off.or(Some(line)),
                "on" => match off.take() {
                    Some(off) => fences.fenced.push(off.to(line)),
                    None => fences.complain(request, "no `accomp: off` comes before this".to_owned()),
                },
                "allow" => fences.allow(source, Span::new(request.end - rest.len(), request.end), &lines),
                // Several words are prose, which may well start with the program's name.
                _ if rest.is_empty() || rest.starts_with('(') => {
                    fences.complain(request, format!("`{word}` is not `off`, `on` or `allow(code)`"));
                }
                _ => {}
            }
        }
        fences.fenced.extend(off.map(|off| Span::new(off.start, source.len())));
        fences
    }

    /// Reads the `(code, ...)` that `rest` starts with.
    fn allow(&mut self, source: &str, rest: Span, lines: &Lines) {
        let opened = rest.of(source).trim_start().strip_prefix('(');
        let Some((list, after)) = opened.and_then(|text| text.split_once(')')) else {
            return self.complain(Span::at(rest.start), "`allow` needs codes in parentheses".to_owned());
        };
        let mut start = rest.end - after.len() - 1 - list.len();
        let subject = lines.subject_of(rest.start);
        for item in list.split(',') {
            let name = item.trim();
            let first = start + item.len() - item.trim_start().len();
            let span = Span::new(first, first + name.len());
            match name.to_ascii_lowercase().parse() {
                Ok(code) => self.allowed.push((code, subject)),
                Err(_) if name.is_empty() => self.complain(span, "a diagnostic code is missing here".to_owned()),
                Err(_) => self.complain(span, format!("`{name}` is not a diagnostic code")),
            }
            start += item.len() + 1;
        }
    }

    fn complain(&mut self, span: Span, message: String) {
        self.flaws.push(Diagnostic::new(Code::InvalidComment, span, message));
    }

    pub fn spans(&self) -> &[Span] {
        &self.fenced
    }

    /// Whether a span has a part of a fenced line. An empty span at the start of a fence lies before it.
    pub fn touch(&self, span: Span) -> bool {
        let next = self.fenced.get(self.fenced.partition_point(|fence| fence.end <= span.start));
        next.is_some_and(|fence| fence.start < span.end)
    }

    /// Whether the character at `offset` is fenced.
    pub fn hold(&self, offset: usize) -> bool {
        self.touch(Span::new(offset, offset + 1))
    }

    /// Whether a diagnostic is about fenced lines, or allowed where it points.
    pub fn silence(&self, code: Code, span: Span) -> bool {
        // What a fence breaks has to be said, wherever it stands.
        (code != Code::PartlyFenced && self.hold(span.start)) || self.allows(code, span)
    }

    pub fn allows(&self, code: Code, span: Span) -> bool {
        self.allowed.iter().any(|&(allowed, subject)| allowed == code && subject.holds(span.start))
    }

    /// Drops the diagnostics that are silenced, adds those about the comments, and offers one for each risk.
    pub fn sift(&self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.extend(self.flaws.iter().cloned());
        diagnostics.retain(|diagnostic| !self.silence(diagnostic.code, diagnostic.span));
        for Diagnostic { code, help, .. } in diagnostics.iter_mut().filter(|it| it.code.entry().risk) {
            *help += &format!("; or take the risk with the comment `accomp: allow({code})`");
        }
    }
}

/// Few files do, and the others need no closer look.
fn may_have_fences(bytes: &[u8]) -> bool {
    let ends_prefix = |colon: usize| {
        (colon + 1)
            .checked_sub(PREFIX.len())
            .is_some_and(|at| bytes[at..=colon].eq_ignore_ascii_case(PREFIX.as_bytes()))
    };
    memchr::memchr_iter(b':', bytes).any(ends_prefix)
}

/// What follows `accomp:` on its line, where that starts a comment or follows another comment sign in it.
fn request(source: &str, comment: Span) -> Option<Span> {
    let text = comment.of(source);
    let lowered = text.to_ascii_lowercase();
    let starts_remark = |&at: &usize| {
        let before = text[..at].trim_end();
        before.len() == 1 || before.ends_with(['!', '/', '*'])
    };
    let at = lowered.match_indices(PREFIX).map(|(at, _)| at).find(starts_remark)?;
    let rest = text[at + PREFIX.len()..].trim_start_matches([' ', '\t']);
    let line = rest.lines().next()?.trim_end();
    let line = line.strip_suffix("*/").unwrap_or(line).trim_end();
    let start = comment.end - rest.len();
    (!line.is_empty()).then_some(Span::new(start, start + line.len()))
}

fn is_in_code_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_')
}
