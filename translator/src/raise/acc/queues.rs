//! `async` and `wait`, and how long queued work may still be running.

use std::collections::BTreeSet;

use accomp_grammar::Span;
use accomp_grammar::syntax::{Clause, ClauseKind};
use accomp_host::analysis::{Access, Effects, Mode, reads_earlier_value};
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::{Jump, Stmt, StmtKind};

use super::Raiser;
use super::clauses::{Clauses, expressions};
use super::inquiries::with_standard_inquiries;
use crate::ir::{Dispatch, Outlives, Queue, Waits};

/// The variables that the queued constructs of a procedure assign.
struct QueuedResults(BTreeSet<Variable>);

/// The `return` and `goto` statements of a procedure, in source order.
struct Departures(Vec<Span>);

impl Raiser<'_, '_> {
    pub(super) fn dispatch(&self, clauses: &Clauses) -> Dispatch {
        let default = |clause: &Clause| Queue { number: None, clause: Some(clause.span) };
        let queue =
            clauses.get(ClauseKind::Async).map(|clause| queues(clause).next().unwrap_or_else(|| default(clause)));
        let lists = || clauses.iter().filter(|clause| matches!(clause.kind, ClauseKind::Wait | ClauseKind::Argument));
        let waits_for_all =
            lists().any(|clause| clause.items.is_empty()) || (clauses.is_wait && lists().next().is_none());
        let waits = if waits_for_all { Waits::All } else { Waits::Queues(lists().flat_map(queues).collect()) };
        let outlives = queue.as_ref().and_then(|queue| self.outlives(queue, clauses.offset));
        let is_queue =
            |queue: &Queue| !queue.number.as_ref().is_some_and(|it| it.eq_ignore_ascii_case("acc_async_sync"));
        Dispatch {
            condition: clauses.value(ClauseKind::If).map(|it| with_standard_inquiries(self.facts, it, clauses.offset)),
            queue: queue.filter(is_queue),
            waits,
            outlives,
            ..Dispatch::default()
        }
    }

    /// Whether code reads a scalar that some queued construct of its procedure assigns. `kernels` fetches its scalars
    /// when its turn comes, and a deferred task when it is created.
    pub(super) fn reads_queued_result(&self, statements: &[Stmt]) -> bool {
        let Some(procedure) = statements.first().and_then(|first| self.facts.procedure_at(first.span.start)) else {
            return false;
        };
        let returned = self.facts.summary(&procedure.body.statements, || {
            let effects = Effects::of(self.facts, &procedure.body.statements);
            let queued = self.survey.queued.iter().flat_map(|&extent| effects.accesses_in(extent));
            let is_returned = |access: &&Access| access.mode != Mode::Read && !access.is_loop_index;
            QueuedResults(queued.filter(is_returned).map(|it| it.variable.clone()).collect())
        });
        Effects::of(self.facts, statements).accesses.iter().any(|access| {
            self.facts.shape(&access.variable) == Shape::Scalar
                && returned.0.contains(&access.variable)
                && reads_earlier_value(self.facts, statements, &access.variable, &[])
        })
    }

    /// What may end before the host has waited for work that is queued at `offset`.
    fn outlives(&self, queue: &Queue, offset: usize) -> Option<Outlives> {
        let waits = &self.survey.host_waits;
        let later = &waits[waits.partition_point(|(position, _)| *position <= offset)..];
        if self.region_end.is_some_and(|end| later.first().is_none_or(|(position, _)| *position >= end)) {
            return Some(Outlives::Data);
        }
        let covers = |numbers: &Vec<String>| {
            numbers.is_empty() || queue.number.as_ref().is_some_and(|own| numbers.contains(own))
        };
        let procedure = self.facts.procedure_at(offset)?;
        let mut inside = later.iter().take_while(|(position, _)| procedure.span.holds(*position));
        let Some(&(wait, _)) = inside.find(|(_, numbers)| covers(numbers)) else { return Some(Outlives::Procedure) };
        let statements = &procedure.body.statements;
        let Departures(departures) = &*self.facts.summary(statements, || Departures::of(statements));
        let next = departures.get(departures.partition_point(|it| it.start < offset));
        next.is_some_and(|it| it.end <= wait).then_some(Outlives::Procedure)
    }
}

impl Departures {
    fn of(statements: &[Stmt]) -> Self {
        let mut spans = Vec::new();
        let departs = |it: &Stmt| matches!(it.kind, StmtKind::Jump(Jump::Return(_) | Jump::Goto { .. }));
        statements.iter().for_each(|outer| outer.walk(&mut |it| spans.extend(departs(it).then_some(it.span))));
        spans.sort();
        Self(spans)
    }
}

/// The queues that a clause lists.
pub fn queues(clause: &Clause) -> impl Iterator<Item = Queue> {
    expressions(clause).map(|it| Queue { number: Some(it.text), clause: it.clause })
}
