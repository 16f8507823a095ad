//! The clause that gives each iteration its own temporary, and loses no value that was set before the loop.

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Span, words};
use accomp_host::analysis::{Access, Constants, Effects, Footprint, Mode, Part};
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::symbols::Type;
use accomp_host::tree::{Stmt, StmtKind};

use super::Checker;
use crate::base::diagnostic::Fix;
use crate::input::regions::Place;
use crate::ir::Loop;

impl<'a> Checker<'_, 'a> {
    pub(super) fn privatising(&self, variable: &Variable, node: &Loop<'a>) -> Option<Fix> {
        if !self.needs_earlier_values(variable, node) {
            return self.sharing(&node.site, ClauseKind::Private, None, variable);
        }
        // No `loop` of either model takes `firstprivate`.
        let takes_it = node.site.directive?.syntax.leaves.iter().any(|it| matches!(it, Leaf::For | Leaf::Distribute));
        self.sharing(&node.site, ClauseKind::Firstprivate, None, variable).filter(|_| takes_it)
    }

    /// Whether an iteration may read a part of an array or a structure that was set before the loop.
    pub(super) fn needs_earlier_values(&self, variable: &Variable, node: &Loop<'a>) -> bool {
        matches!(self.facts.shape(variable), Shape::Array | Shape::Aggregate)
            && self.is_set_elsewhere(variable, node)
            && !self.fills_what_it_reads(variable, node)
    }

    /// A structure may have values from its type.
    fn is_set_elsewhere(&self, variable: &Variable, node: &Loop<'a>) -> bool {
        let sets_it = |it: &Access| it.mode != Mode::Read && !node.site.extent.contains(it.span);
        let home = self.facts.procedure_at(node.site.extent.start);
        variable.symbol.as_ref().is_none_or(|it| matches!(it.ty.element(), Type::Named(_)))
            || self.has_inner_procedures(variable)
            || home.is_none_or(|it| {
                !variable.is_declared_in(it.span)
                    || Effects::of(self.facts, &it.body.statements).accesses_of(variable).any(sets_it)
            })
    }

    fn fills_what_it_reads(&self, variable: &Variable, node: &Loop<'a>) -> bool {
        let (facts, iteration) = (self.facts, node.iteration());
        let (effects, footprint) =
            (Effects::of(facts, iteration), Footprint::of(facts, iteration, iteration, Constants::Folded));
        let text = |it: &Access| facts.language.squeezed(it.span.of(facts.source));
        let extents = |access: &Access| {
            let element = footprint.elements.iter().find(|it| it.access.span == access.span && !it.has_member)?;
            let all = element.subscripts.iter().map(|it| footprint.extent(it.as_ref()?));
            all.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
        };
        let spans = |write: &Access, read: &Access| {
            let (written, read) = (extents(write)?, extents(read)?);
            let mut is_inside = written.len() == read.len();
            for ((low, high), (first, last)) in written.iter().zip(&read) {
                is_inside &= first.minus(low)?.constant()? >= 0 && high.minus(last)?.constant()? >= 0;
            }
            Some(is_inside)
        };
        let covers = |write: &Access, read: &Access| {
            let mut around = Place::statements_around(facts, Span::at(write.span.start + 1));
            around.retain(|it| iteration.iter().any(|outer| outer.span.contains(it.span)));
            let holds_read = |it: &Stmt| it.body_at(write.span.start).is_some_and(|it| it.span.contains(read.span));
            let is_test = |it: &Stmt| matches!(it.kind, StmtKind::If(_) | StmtKind::Switch { .. } | StmtKind::Where(_));
            if around.last().map_or(write.span, |it| it.span).end > read.span.start
                || around.iter().any(|it| is_test(it) && !holds_read(it))
            {
                return false;
            }
            let (place, mut loops) = (text(write), around.iter().filter(|it| it.as_loop().is_some()));
            // A loop that has ended has left no gap, and one that still runs has no part in the place.
            let is_dense = |it: &&Stmt| {
                it.as_loop().and_then(|it| it.counter()).is_some_and(|counter| {
                    let uses = words(&place).filter(|word| word.eq_ignore_ascii_case(&counter.index.text)).count();
                    uses <= usize::from(!holds_read(it) && counter.step.is_none())
                })
            };
            let selectors = place.get(variable.key.len()..).unwrap_or_default();
            (write.part == Part::Whole || selectors.chars().all(|it| "(:,)".contains(it)))
                || (place == text(read) && loops.clone().all(|it| holds_read(it)))
                || (!place.contains(['*', '<']) && loops.all(is_dense) && spans(write, read) == Some(true))
        };
        let (writes, reads): (Vec<&Access>, Vec<&Access>) =
            effects.accesses_of(variable).partition(|it| it.mode == Mode::Write);
        reads.iter().all(|read| writes.iter().any(|write| covers(write, read)))
    }
}
