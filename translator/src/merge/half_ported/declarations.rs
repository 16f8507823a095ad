//! `routine` and `declare` beside `declare target`: what a twin already marks is not marked again.

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Span, words};
use accomp_mappings::Code;

use super::Reading;
use super::pieces::Piece;
use super::settling::removal;
use crate::base::diagnostic::Diagnostic;
use crate::input::regions::Located;
use crate::merge::keep::role::Role;
use crate::merge::rewrite::Region;
use crate::syntax::lines::{Line, NewDirective};

/// A twin, and what it puts on the device.
struct Mark<'a> {
    twin: &'a Located,
    names: Vec<String>,
    /// The places of the declarations that it stands before or around.
    range: std::ops::Range<usize>,
    /// The procedure whose own names it lists, or that it marks.
    scope: Option<Span>,
}

fn level(kinds: impl Iterator<Item = ClauseKind>) -> Option<ClauseKind> {
    kinds.into_iter().find(|it| matches!(it, ClauseKind::Gang | ClauseKind::Worker | ClauseKind::Vector))
}

impl<'a> Reading<'_, 'a> {
    pub fn spare_marked(&self, twins: &[&Piece<'a>], regions: &mut [Region<'a>]) {
        let marks = self.marks(twins);
        for region in regions.iter_mut().filter(|it| !marks.is_empty() && std::ptr::eq(it.build, self.build)) {
            let (changes, mut weak) = (&mut region.changes, Vec::new());
            let listed = changes.list.iter_mut().map(|it| (it.anchor.span(), &mut it.lines));
            let needed =
                changes.needs.before.iter_mut().chain(&mut changes.needs.after).map(|(span, lines)| (*span, lines));
            for (span, lines) in listed.chain(needed) {
                lines.retain_mut(|line| match line {
                    Line::Directive(directive) => self.is_needed(directive, span, &marks, &mut weak),
                    _ => true,
                });
            }
            for twin in weak {
                let message = "this twin allows fewer levels of parallelism than its procedure's loops use, so the translation takes its place";
                region.diagnostics.push(Diagnostic::new(Code::TwinDisagrees, twin.focus(), message));
                region.changes.list.push(removal(twin));
            }
        }
    }

    /// Takes the marked names out of a line. `weak` gains the twins that cannot stand in for it.
    fn is_needed(
        &self,
        directive: &mut NewDirective,
        span: Span,
        marks: &[Mark<'a>],
        weak: &mut Vec<&'a Located>,
    ) -> bool {
        if Role::of_parts(directive.model, &directive.leaves, std::iter::empty()) != Some(Role::Declaration) {
            return true;
        }
        let (scope, place) = (self.scope_at(span), self.places.at(span.start).code);
        let wanted = level(directive.clauses.iter().map(|it| it.kind));
        let mut is_marked = |name: &str| {
            let key = self.file.language.key(name);
            let has_it = |it: &&Mark| {
                it.range.contains(&place)
                    || it.names.iter().any(|it| *it == key) && it.scope.is_none_or(|it| Some(it) == scope)
            };
            let Some(Mark { twin, .. }) = marks.iter().find(has_it) else { return false };
            let suffices = wanted.is_none() || wanted == level(twin.syntax.clauses.iter().map(|it| it.kind));
            weak.extend((!suffices).then_some(*twin));
            suffices
        };
        if directive.clauses.iter().all(|it| it.items.is_empty()) {
            return !is_marked(&self.procedure_marked_at(span).unwrap_or_default());
        }
        let mut is_needed = false;
        directive.clauses.retain_mut(|clause| {
            let was_empty = clause.items.is_empty();
            clause.items.retain(|it| !is_marked(&it.text));
            is_needed |= !clause.items.is_empty();
            was_empty || !clause.items.is_empty()
        });
        is_needed
    }

    fn marks(&self, twins: &[&Piece<'a>]) -> Vec<Mark<'a>> {
        let (mut marks, mut open) = (Vec::<Mark>::new(), Vec::new());
        for piece in twins.iter().filter(|it| it.role == Some(Role::Declaration)) {
            let Some(twin) = piece.directives().next() else { continue };
            let (syntax, place) = (&twin.syntax, piece.from.code);
            if syntax.is_end {
                open.pop().into_iter().for_each(|it: usize| marks[it].range.end = place);
                continue;
            }
            let lists = syntax.argument.iter().chain(&syntax.clauses).flat_map(|it| it.variables());
            let mut names = Vec::from_iter(lists.map(|it| self.file.language.key(&it.base.text).into_owned()));
            let is_before = names.is_empty() && !self.file.language.is_fortran();
            if is_before && !syntax.has(Leaf::Routine) {
                open.push(marks.len());
            } else if names.is_empty() {
                names.extend(self.procedure_marked_at(twin.position()));
            }
            let range = place..place + usize::from(is_before);
            marks.push(Mark { twin, names, range, scope: self.scope_at(twin.position()) });
        }
        marks
    }

    fn scope_at(&self, span: Span) -> Option<Span> {
        self.facts.procedure_at(span.start).filter(|_| self.file.language.is_fortran()).map(|it| it.span)
    }

    /// The key of the procedure that a mark without a name is for, given where it stands or what it stands at.
    fn procedure_marked_at(&self, span: Span) -> Option<String> {
        let name = match self.file.language.is_fortran() {
            true => &self.facts.procedure_at(span.start)?.name.text,
            false => {
                let start = if self.file.scan.is_in_directive(span.start) {
                    self.places.next_code(span.start)?
                } else {
                    span.start
                };
                words(self.file.source.get(start..)?.split(['(', ';']).next()?).next_back()?
            }
        };
        Some(self.file.language.key(name).into_owned())
    }
}
