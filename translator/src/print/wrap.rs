//! Breaks a line that is too long.

use super::lines::{BLANKS, is_word, width};

pub struct Continuation {
    pub is_fortran: bool,
    /// What starts a continuation line.
    pub lead: String,
    /// What starts one in the middle of a token.
    pub tight_lead: String,
    /// What ends a continued line.
    pub mark: &'static str,
    /// The width to which a line is padded before its mark, which then lies beyond the limit.
    pub mark_column: Option<usize>,
    pub limit: usize,
}

/// What is open at a point in a directive or a statement.
#[derive(Clone, Copy, Default)]
pub struct Nesting {
    depth: usize,
    quote: Option<char>,
    in_comment: bool,
    /// In a template's `${...}$`, which cannot be broken.
    in_inset: bool,
    previous: char,
}

/// The kinds of place to break at, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    BetweenClauses,
    AfterComma,
    AfterInnerComma,
    BetweenTokens,
    WithinToken,
}

impl Nesting {
    pub fn after(self, text: &str, is_fortran: bool) -> Self {
        text.chars().fold(self, |nesting, character| nesting.step(character, is_fortran))
    }

    fn step(mut self, character: char, is_fortran: bool) -> Self {
        let previous = std::mem::replace(&mut self.previous, character);
        match (self.quote, character) {
            _ if self.in_inset => self.in_inset = (previous, character) != ('}', '$'),
            (_, '{') if previous == '$' && is_fortran => self.in_inset = true,
            _ if self.in_comment => self.in_comment = (previous, character) != ('*', '/'),
            (Some(_), _) if previous == '\\' && !is_fortran => self.previous = ' ',
            (Some(quote), _) if quote == character => self.quote = None,
            (Some(_), _) => {}
            (None, '\'') if !is_fortran && previous.is_ascii_hexdigit() => {}
            (None, '"' | '\'') => self.quote = Some(character),
            (None, '*') if previous == '/' && !is_fortran => self.in_comment = true,
            (None, '(' | '[') => self.depth += 1,
            (None, ')' | ']') => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        self
    }

    fn gap_before(self, next: char) -> Gap {
        let after_blank = BLANKS.contains(&self.previous);
        match self.previous {
            _ if self.quote.is_some() || self.in_comment => Gap::WithinToken,
            _ if after_blank && self.depth == 0 && is_word(next) => Gap::BetweenClauses,
            ',' if self.depth <= 1 => Gap::AfterComma,
            ',' => Gap::AfterInnerComma,
            '(' | '[' if is_word(next) => Gap::BetweenTokens,
            _ if after_blank || BLANKS.contains(&next) || next == '%' => Gap::BetweenTokens,
            _ => Gap::WithinToken,
        }
    }
}

impl Continuation {
    /// `lead` and `text` as lines, of which the last leaves `reserved` columns free if it can.
    pub fn wrap(&self, lead: &str, text: &str, mut nesting: Nesting, reserved: usize) -> Vec<String> {
        let mut lines = Vec::new();
        let (mut lead, mut rest) = (lead, text);
        loop {
            let room = self.limit.saturating_sub(width(lead));
            let fits = rest.chars().nth(room.saturating_sub(reserved)).is_none();
            let Some((gap, at)) = (!fits).then(|| self.best_gap(rest, nesting, room)).flatten() else { break };
            let (head, tail) = rest.split_at(at);
            nesting = nesting.after(head, self.is_fortran);
            if gap == Gap::WithinToken {
                lines.push(self.marked(format!("{lead}{head}"), ""));
                (lead, rest) = (&self.tight_lead, tail);
            } else {
                lines.push(self.marked(format!("{lead}{}", head.trim_end_matches(BLANKS)), " "));
                (lead, rest) = (&self.lead, tail.trim_start_matches(BLANKS));
            }
        }
        lines.push(format!("{lead}{rest}"));
        lines
    }

    fn marked(&self, line: String, blank: &str) -> String {
        match self.mark_column {
            Some(column) => format!("{line:column$}{}", self.mark),
            None if self.mark.is_empty() => line,
            None => format!("{line}{blank}{}", self.mark),
        }
    }

    /// The last gap of the best kind within `room`. C splits no token, and takes the first gap after that instead.
    fn best_gap(&self, text: &str, mut nesting: Nesting, room: usize) -> Option<(Gap, usize)> {
        let mark = if self.mark_column.is_some() { 0 } else { self.mark.len() };
        let mut best: Option<(Gap, usize)> = None;
        let mut solid_width = 0;
        for (column, (at, character)) in text.char_indices().enumerate() {
            let gap = nesting.gap_before(character);
            let needed = if gap == Gap::WithinToken { column + mark } else { solid_width + 2 * mark };
            if solid_width > room && best.is_some() {
                break;
            }
            let is_in_inset = nesting.in_inset || (nesting.previous, character) == ('$', '{');
            let is_usable = solid_width > 0 && !is_in_inset && (self.is_fortran || gap != Gap::WithinToken);
            if is_usable && best.is_none_or(|(kind, _)| needed <= room && gap <= kind) {
                best = Some((gap, at));
            }
            nesting = nesting.step(character, self.is_fortran);
            if !BLANKS.contains(&character) {
                solid_width = column + 1;
            }
        }
        best
    }
}
