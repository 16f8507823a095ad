//! Loops outside any compute construct, which run on the levels that their procedure's callers leave.

use std::rc::Rc;

use accomp_grammar::syntax::ClauseKind;
use accomp_host::analysis::reach::is_pure;
use accomp_host::analysis::{Effects, Mode, Part, effects, is_live_after};
use accomp_host::facts::Variable;
use accomp_host::tree::symbols::{Intent, Storage};
use accomp_host::tree::{Procedure, ProcedureKind};
use accomp_mappings::Code;

use super::compute::PARALLEL;
use super::{Raised, Raiser, not_supported};
use crate::base::diagnostic::Diagnostic;
use crate::infer::loops::FreeLevels;
use crate::infer::sharing::Surroundings;
use crate::infer::stated::Stated;
use crate::input::regions::Construct;
use crate::ir::{self, Loop, Sharing};

impl<'a> Raiser<'_, 'a> {
    pub(super) fn orphaned_loop(&mut self, construct: &Construct<'a>) -> Raised<Loop<'a>> {
        let clauses = self.clauses(construct);
        let is_gang = clauses.has(ClauseKind::Gang);
        let Some(procedure) = construct.place.and_then(|_| self.facts.procedure_at(clauses.offset)) else {
            let free = if is_gang { FreeLevels::Gangs } else { FreeLevels::WithinGang };
            return self.inferred_loop(construct, free, &Surroundings::new(construct.statements));
        };
        if procedure.kind == ProcedureKind::Fragment {
            return Err(not_supported(
                construct.directive.focus(),
                "a loop whose compute construct is in another file",
            ));
        }
        let free = self.free_levels_in(procedure, construct);
        let reported = self.diagnostics.len();
        let mut raised = self.orphan_in(procedure, construct, free)?;
        if let Some(variable) = self.needs_every_iteration(&raised, is_gang) {
            let name = variable.name.clone();
            if is_gang && !self.writes_only_its_own(&raised) {
                let message = format!("OpenMP cannot reduce `{name}` across teams from inside a procedure");
                return Err(Diagnostic::new(Code::NoCounterpart, construct.directive.focus(), message)
                    .with_help("move the loop into the compute construct, or update the variable with `atomic`"));
            }
            self.diagnostics.truncate(reported);
            raised = self.orphan_in(procedure, construct, FreeLevels::WithinGang)?;
            if is_gang {
                let message = format!("each team runs all of this loop, to have the whole of `{name}`");
                self.report(Code::LessParallel, construct.directive.focus(), message);
            }
        }
        Ok(raised)
    }

    fn free_levels_in(&mut self, procedure: &Procedure, construct: &Construct<'a>) -> FreeLevels {
        let routine = self.facts.callee(&procedure.name.text, procedure.body.span.start).routine;
        let allows = |level| match &routine {
            Some(clauses) if !clauses.is_empty() => clauses.contains(&level),
            _ => construct.all().iter().any(|inner| inner.syntax().clause(level).is_some()),
        };
        let free = match () {
            () if allows(ClauseKind::Gang) => FreeLevels::Gangs,
            () if allows(ClauseKind::Worker) || allows(ClauseKind::Vector) => FreeLevels::WithinGang,
            () => return FreeLevels::None,
        };
        if !is_pure(self.facts, procedure) {
            return free;
        }
        if construct.all().iter().any(|it| it.syntax().clause(ClauseKind::Seq).is_none()) {
            let message = "this loop runs in order, since a pure procedure can hold no parallel loop in OpenMP";
            self.report(Code::LessParallel, construct.directive.focus(), message);
        }
        FreeLevels::None
    }

    fn orphan_in(&mut self, procedure: &'a Procedure, construct: &Construct<'a>, free: FreeLevels) -> Raised<Loop<'a>> {
        let mut around = Surroundings::new(&procedure.body.statements);
        let used = effects(self.facts, construct.statements).accesses.into_iter().map(|it| it.variable);
        around.mapped = Rc::new(used.filter(|variable| !is_callees_own(variable)).collect());
        let mut raised = self.inferred_loop(construct, free, &around)?;
        self.drop_privates(&mut raised, procedure);
        Ok(raised)
    }

    fn inferred_loop(
        &mut self,
        construct: &Construct<'a>,
        free: FreeLevels,
        around: &Surroundings<'a>,
    ) -> Raised<Loop<'a>> {
        let (clauses, stated) = (self.clauses(construct), self.stated_loop(construct));
        let mut raised = self.inference(PARALLEL, &clauses, &stated.inside).stated_loop(&stated, free)?;
        self.inference(PARALLEL, &clauses, &[Stated::Loop(stated)]).infer_loop(&mut raised, around);
        Ok(raised)
    }

    /// Each call has its own locals, so a loop that runs in order needs no copies of those that it alone uses.
    fn drop_privates(&mut self, node: &mut Loop<'a>, procedure: &Procedure) {
        let Some(statement) = node.nest.first().filter(|_| !node.is_parallel()) else { return };
        let (facts, body) = (self.facts, procedure.body.statements.as_slice());
        let holds_value = |variable: &Variable| {
            let before =
                body.get(..body.partition_point(|it| it.span.start < statement.span.start)).unwrap_or_default();
            let is_parameter = variable.symbol.as_ref().is_some_and(|it| it.storage != Storage::Local);
            is_live_after(facts, statement.span, Some(body), variable)
                && (is_parameter
                    || Effects::of(facts, before).accesses.iter().any(|it| {
                        it.variable == *variable && it.mode != Mode::Read && !statement.span.contains(it.span)
                    }))
        };
        node.sharing.retain(|it| {
            it.sharing == Sharing::Private && (!is_callees_own(&it.item.variable) || holds_value(&it.item.variable))
        });
        for inner in ir::loops_mut(&mut node.body) {
            self.drop_privates(inner, procedure);
        }
    }

    /// A variable that would be left with only one gang's share of a gang loop.
    fn needs_every_iteration(&self, node: &Loop<'a>, is_gang: bool) -> Option<Variable> {
        let all = std::iter::once(node).chain(ir::all_loops(&node.body));
        all.filter(|inner| inner.levels.gang).find_map(|inner| {
            let reduced =
                inner.sharing.iter().find(|it| matches!(it.sharing, Sharing::Reduction(_) | Sharing::Lastprivate));
            let filled = effects(self.facts, inner.iteration()).accesses.into_iter().find(|it| {
                !is_gang
                    && it.mode != Mode::Read
                    && it.part == Part::Piece
                    && is_callees_own(&it.variable)
                    && !is_copied(inner, &it.variable)
            });
            reduced.map(|it| it.item.variable.clone()).or(filled.map(|it| it.variable))
        })
    }

    fn writes_only_its_own(&self, node: &Loop<'a>) -> bool {
        let found = Effects::of(self.facts, node.site.statements);
        let mut writes = found.accesses.iter().filter(|it| it.mode != Mode::Read);
        writes.all(|it| it.part != Part::Target && is_callees_own(&it.variable))
    }
}

fn is_callees_own(variable: &Variable) -> bool {
    variable.symbol.as_ref().is_some_and(|it| matches!(it.storage, Storage::Local | Storage::Parameter(Intent::Value)))
}

fn is_copied(node: &Loop, variable: &Variable) -> bool {
    let mut all = std::iter::once(node).chain(ir::all_loops(&node.body));
    variable.is_declared_in(node.site.extent) || all.any(|it| ir::attribute(&it.sharing, variable).is_some())
}
