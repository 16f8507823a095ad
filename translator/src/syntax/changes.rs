//! What lowering wants written where, before the printer lays it out.

use std::collections::{BTreeMap, BTreeSet};

use accomp_grammar::Span;

use crate::input::regions::Located;
use crate::ir::Site;
use crate::syntax::lines::Line;

#[derive(Clone, Debug)]
pub struct Change<'a> {
    pub anchor: Anchor<'a>,
    pub lines: Vec<Line>,
}

#[derive(Clone, Copy, Debug)]
pub enum Anchor<'a> {
    /// In place of a directive.
    Directive(&'a Located),
    Before(Span),
    After(Span),
    /// In place of a statement.
    Statement(Span),
    /// In place of an expression, as one line of code.
    Expression(Span),
}

impl Anchor<'_> {
    /// The stretch of source that the change stands at or beside.
    pub fn span(self) -> Span {
        match self {
            Self::Directive(directive) => directive.position(),
            Self::Before(span) | Self::After(span) | Self::Statement(span) | Self::Expression(span) => span,
        }
    }

    /// A place in the source that is under the same `#if` and in the same scope as the change.
    pub fn offset(self) -> usize {
        if let Self::After(span) = self { span.end.saturating_sub(1) } else { self.span().start }
    }

    /// The start and end of the text that the change replaces, then a rank among changes at one place.
    pub fn order(self) -> (usize, usize, usize) {
        match self {
            Self::After(span) => (span.end, span.end, 0),
            Self::Before(span) => (span.start, span.start, 1),
            Self::Statement(span) | Self::Expression(span) => (span.start, span.end, 2),
            // One macro call may expand to several directives.
            Self::Directive(directive) => {
                (directive.position().start, directive.position().end, 3 + directive.raw.span.start)
            }
        }
    }
}

/// The changes for one outermost construct, in the order of the text that they give.
#[derive(Debug, Default)]
pub struct Changes<'a> {
    pub list: Vec<Change<'a>>,
    pub needs: Needs,
    /// A directive elsewhere in the file that the changes follow from, so that they are made only under its `#if`.
    pub cause: Option<Span>,
}

/// What changes need elsewhere in the file. Each need is met once, however many regions have it.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// Fortran integers to declare, by the end of the specification statement that their declaration follows.
    pub integers: BTreeMap<usize, BTreeSet<String>>,
    /// The same for integers of eight bytes, which reach any element of an array.
    pub wide_integers: BTreeMap<usize, BTreeSet<String>>,
    /// Lines to write before a declaration.
    pub before: BTreeMap<Span, Vec<Line>>,
    /// Lines to write after a declaration.
    pub after: BTreeMap<Span, Vec<Line>>,
    /// Words of a declaration to replace.
    pub words: BTreeMap<Span, String>,
}

impl<'a> Changes<'a> {
    pub fn push(&mut self, anchor: Anchor<'a>, lines: Vec<Line>) {
        if !lines.is_empty() || matches!(anchor, Anchor::Directive(_) | Anchor::Statement(_)) {
            self.list.push(Change { anchor, lines });
        }
    }

    /// Writes `lines` where a site begins, in place of its directive if it has one.
    pub fn open(&mut self, site: &Site<'a>, lines: Vec<Line>) {
        self.push(site.directive.map_or(Anchor::Before(site.extent), Anchor::Directive), lines);
    }

    /// Writes `lines` where a site ends, in place of its end directive if it has one.
    pub fn close(&mut self, site: &Site<'a>, lines: Vec<Line>) {
        self.push(site.end.map_or(Anchor::After(site.extent), Anchor::Directive), lines);
    }

    /// Removes the directives of a site.
    pub fn remove(&mut self, site: &Site<'a>) {
        self.open(site, Vec::new());
        self.close(site, Vec::new());
    }
}
