//! A text that edits have made of a source, in several rounds, and where each changed place came from.

use accomp_grammar::Span;

use crate::base::edit::{self, Edit};

/// What a change holds. One that joins several has the last of their roles.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The directives of a macro that gives the target model's build only directives of that model.
    Choice,
    /// Directives, or parts of one.
    Directive,
    /// The body of a macro with code in it.
    Code,
    /// Directives whose translations go through the code's own wrapper for the target model.
    Wrapped,
    /// A part of the translation. Any other change is taken back unless an edit touches it.
    Translation,
}

pub struct Change {
    pub old: Span,
    pub new: Span,
    pub role: Role,
}

pub struct Respelling {
    pub text: String,
    /// In source order.
    pub changes: Vec<Change>,
}

/// Edits and changes that overlap each other.
pub struct Patch {
    pub span: Span,
    pub edits: Vec<Edit>,
    /// None if it holds no change.
    pub role: Option<Role>,
}

impl Respelling {
    pub fn of(source: &str) -> Self {
        Self { text: source.to_owned(), changes: Vec::new() }
    }

    /// Where a span of the source now lies.
    pub fn moved(&self, span: Span) -> Span {
        let place = |offset: usize| match self.changes.iter().rfind(|it| it.old.end <= offset) {
            Some(last) => last.new.end + offset - last.old.end,
            None => offset,
        };
        Span::new(place(span.start), place(span.end))
    }

    /// Each edit and each change is in one of them. They are in order.
    pub fn patches(&self, edits: impl IntoIterator<Item = (Edit, Option<Role>)>) -> Vec<Patch> {
        let changes = self.changes.iter().map(|it| Patch { span: it.new, edits: Vec::new(), role: Some(it.role) });
        let edits = edits.into_iter().map(|(edit, role)| Patch { span: edit.span, edits: vec![edit], role });
        let mut patches = Vec::from_iter(changes.chain(edits));
        patches.sort_by_key(|it| it.span);
        patches.dedup_by(|later, earlier| {
            let overlaps = later.span.start < earlier.span.end;
            if overlaps {
                (earlier.span, earlier.role) = (earlier.span.to(later.span), earlier.role.max(later.role));
                earlier.edits.append(&mut later.edits);
            }
            overlaps
        });
        patches
    }

    /// Whether there was an edit to make. Those that overlap each other are left out.
    pub fn apply(&mut self, mut edits: Vec<(Edit, Role)>) -> bool {
        edits.sort_by_key(|(edit, _)| edit.span);
        edits.dedup_by(|later, earlier| later.0.span.overlaps(earlier.0.span));
        if edits.is_empty() {
            return false;
        }
        let (mut text, mut changes, mut copied) = (String::new(), Vec::<Change>::new(), 0);
        let (mut earlier, mut old_end) = (self.changes.iter().peekable(), 0);
        for Patch { span, edits, role } in self.patches(edits.into_iter().map(|(edit, role)| (edit, Some(role)))) {
            let old_start = old_end + span.start - copied;
            old_end = old_start + span.range().len();
            while let Some(change) = earlier.next_if(|it| it.new == span || it.new.start < span.end) {
                old_end = old_end + change.old.range().len() - change.new.range().len();
            }
            text += Span::new(copied, span.start).of(&self.text);
            let start = text.len();
            text += &edit::apply_within(&self.text, span, edits).unwrap_or_else(|_| span.of(&self.text).to_owned());
            let role = role.unwrap_or(Role::Directive);
            changes.push(Change { old: Span::new(old_start, old_end), new: Span::new(start, text.len()), role });
            copied = span.end;
        }
        text += &self.text[copied..];
        *self = Self { text, changes };
        true
    }

    /// The place in the source of an offset in the text.
    pub fn origin(&self, offset: usize, is_end: bool) -> usize {
        let earlier = &self.changes[..self.changes.partition_point(|it| it.new.start + usize::from(is_end) <= offset)];
        earlier.last().map_or(offset, |last| match offset.checked_sub(last.new.end) {
            Some(beyond) => last.old.end + beyond,
            None if is_end => last.old.end,
            None => last.old.start,
        })
    }
}
