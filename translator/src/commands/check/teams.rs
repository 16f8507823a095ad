//! Races between teams or gangs, which never wait for each other, and reductions that stop short of them.

use std::cell::LazyCell;

use accomp_grammar::syntax::{Association, ClauseKind, Leaf};
use accomp_grammar::{Model, Span};
use accomp_host::analysis::{Access, Constants, Effects, Footprint, Mode, Operator, Part, is_live_after};
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::{Stmt, StmtKind};
use accomp_mappings::Code;
use foldhash::HashSet;

use super::mentions::is_own;
use super::shared::OWN_COPIES;
use super::{Checker, finding};
use crate::base::diagnostic::Diagnostic;
use crate::input::regions::{Construct, Place};
use crate::ir::uses::uses;
use crate::ir::{self, Compute, Gangs, Loop, Site};

impl<'c, 'a> Checker<'c, 'a> {
    /// Whether the source asks for several teams or gangs. The IR also gives some to a plain `target`.
    pub(super) fn has_teams(&self, kernel: &Compute) -> bool {
        match self.model {
            Model::Acc => matches!(&kernel.gangs, Gangs::Many(count) if count.as_ref().is_none_or(|it| it.text != "1")),
            Model::Omp => self.teams(kernel).is_some_and(|it| !self.is_one(it, ClauseKind::NumTeams)),
        }
    }

    fn teams(&self, kernel: &Compute) -> Option<&'c Construct<'a>> {
        self.constructs_in(kernel.site.extent).find(|it| it.syntax().has(Leaf::Teams))
    }

    fn is_one(&self, construct: &Construct, count: ClauseKind) -> bool {
        construct.syntax().clause(count).and_then(|it| self.facts.integer(it.value()?)) == Some(1)
    }

    /// Whether a clause of some kinds on one of the constructs may name a variable.
    pub(super) fn lists(&self, constructs: &[&Construct<'a>], kinds: &[ClauseKind], variable: &Variable) -> bool {
        let is_it = |name: &&str| self.facts.language.key(name) == variable.key;
        constructs.iter().any(|it| self.named_in(it, kinds).is_none_or(|names| names.iter().any(is_it)))
    }

    /// Updates outside the loops that are shared out, which each team or each thread repeats.
    pub(super) fn repeated_updates(&self, kernel: &Compute<'a>) -> Vec<Diagnostic> {
        let (has_teams, mut seen) = (self.has_teams(kernel), HashSet::default());
        let mut findings = Vec::new();
        for region in self.constructs_in(kernel.site.extent) {
            let is_alone =
                self.is_one(region, ClauseKind::NumThreads) || region.syntax().clause(ClauseKind::If).is_some();
            let who = match (self.model, region.syntax().leaves.last()) {
                (Model::Acc, Some(Leaf::Parallel)) if has_teams => "gang",
                (Model::Omp, Some(Leaf::Teams)) if has_teams => "team",
                (Model::Omp, Some(Leaf::Parallel)) if !is_alone => "thread",
                _ => continue,
            };
            for update in self.updates_by_all(region).into_iter().filter(|it| seen.insert(it.variable.clone())) {
                let message = format!("every {who} updates `{}`, and none waits for another", self.text(update.span));
                findings.push(finding(Code::RepeatedUpdate, update.span, message, None));
            }
        }
        findings
    }

    fn updates_by_all(&self, region: &Construct<'a>) -> Vec<Access> {
        let (facts, statements) = (self.facts, region.statements);
        let mut has_jump = false;
        statements.iter().for_each(|it| it.walk(&mut |inner| has_jump |= matches!(inner.kind, StmtKind::Jump(_))));
        if has_jump || self.takes_lock(statements) {
            return Vec::new();
        }
        // The threads of each team share out such a loop anew.
        let stays_in_team = |it: &&Construct| {
            region.syntax().has(Leaf::Teams)
                && it.syntax().leaves.iter().all(|it| matches!(it, Leaf::Parallel | Leaf::For | Leaf::Simd))
        };
        let all = region.all();
        let shared_out: Vec<Span> = all[1..].iter().filter(|it| !stays_in_team(it)).map(|it| it.extent).collect();
        let effects = Effects::of(facts, statements);
        let footprint = LazyCell::new(|| Footprint::of(facts, statements, statements, Constants::Folded));
        let is_same_for_all = |update: &Access| match update.part {
            Part::Whole => {
                let around = Place::statements_around(facts, update.span).into_iter();
                let is_test =
                    |it: &Stmt| matches!(it.kind, StmtKind::If(_) | StmtKind::Switch { .. } | StmtKind::Where(_));
                facts.shape(&update.variable) != Shape::Pointer
                    && !around.filter(|it| region.extent.contains(it.span)).any(is_test)
                    && !self.has_copies_anyway(&update.variable, region.extent)
            }
            _ => footprint
                .elements
                .iter()
                .any(|it| it.access.span == update.span && self.has_known_place(&footprint, &effects, it)),
        };
        // Taking a maximum twice does no harm.
        let adds_up = |it: &Access| matches!(it.reduction, Some(Operator::Add | Operator::Multiply | Operator::BitXor));
        let is_repeated = |it: &&Access| {
            it.mode == Mode::Write
                && adds_up(it)
                && it.variable.is_data()
                && !it.variable.is_declared_in(region.extent)
                && !shared_out.iter().any(|span| span.contains(it.span))
                && !self.lists(&[region], &OWN_COPIES, &it.variable)
                && !self.lists(&all, &OWN_COPIES[..4], &it.variable)
                && is_same_for_all(it)
        };
        effects.accesses.iter().filter(is_repeated).cloned().collect()
    }

    /// OpenMP's reductions that the `teams` or the `target` around them does not pass on.
    pub(super) fn unfinished_reductions(&self, kernel: &Compute<'a>) -> Vec<Diagnostic> {
        let facts = self.facts;
        let all: Vec<&Construct> =
            self.constructs_in(kernel.site.extent).filter(|_| self.model == Model::Omp).collect();
        let teams =
            self.teams(kernel).filter(|it| it.syntax().association() == Association::Block && self.has_teams(kernel));
        let target = all
            .first()
            .filter(|it| it.syntax().leaves == [Leaf::Target] && it.syntax().clause(ClauseKind::Defaultmap).is_none());
        let (mut findings, mut seen) = (Vec::new(), HashSet::default());
        for construct in &all {
            let clauses = construct.syntax().clauses.iter().filter(|it| it.kind == ClauseKind::Reduction);
            for (clause, item) in clauses.flat_map(|clause| clause.variables().map(move |it| (clause, it))) {
                let variable = facts.variable(&item.base.text, construct.extent.start);
                let name = &variable.name;
                if variable.is_declared_in(kernel.site.extent) || self.lists(&all, &OWN_COPIES[..4], &variable) {
                    continue;
                }
                if let Some(teams) = teams
                    .filter(|it| construct.syntax().has(Leaf::Distribute) && !self.lists(&[it], &OWN_COPIES, &variable))
                {
                    let message = format!("each team reduces into `{name}`, and no `reduction` on `teams` names it");
                    let operator = clause.modifiers.last().map(|it| it.name.text.as_str());
                    let fix = self.adding(&Site::of(teams), ClauseKind::Reduction, operator, &item.text.text);
                    findings.push(finding(Code::MissingReduction, teams.directive.focus(), message, fix));
                }
                if let Some(target) =
                    target.filter(|it| seen.insert(variable.clone()) && self.is_left_behind(it, &variable))
                {
                    let message =
                        format!("`{name}` is reduced on the device, and no clause of `target` copies it back");
                    let fix = self.adding(&Site::of(target), ClauseKind::Map, Some("tofrom"), name);
                    findings.push(finding(Code::LostResult, target.directive.focus(), message, fix));
                }
            }
        }
        findings
    }

    /// Whether a scalar is only reduced in a region that has its own copy of it, and is wanted afterwards.
    fn is_left_behind(&self, target: &Construct<'a>, variable: &Variable) -> bool {
        let facts = self.facts;
        let mut listed = target.syntax().clauses.iter().flat_map(|it| it.variables());
        facts.shape(variable) == Shape::Scalar
            && !facts.is_global(variable)
            && is_own(variable)
            && !listed.any(|it| facts.language.key(&it.base.text) == variable.key)
            && Effects::of(facts, target.statements).accesses_of(variable).all(|it| it.reduction.is_some())
            && is_live_after(facts, Site::implied(target.statements).extent, None, variable)
    }

    /// A reduction over all gangs is complete only when their region ends.
    pub(super) fn early_reads(&self, kernel: &Compute<'a>) -> Vec<Diagnostic> {
        let all: Vec<&Construct> = self.constructs_in(kernel.site.extent).collect();
        // Raising gives such a region of OpenACC one gang, so the directive has to tell.
        let is_parallel = |it: &&Construct| it.syntax().has(Leaf::Parallel) && !self.is_one(it, ClauseKind::NumGangs);
        let has_several =
            if self.model == Model::Acc { all.first().is_some_and(is_parallel) } else { self.has_teams(kernel) };
        if !has_several || all.iter().any(|it| it.syntax().has(Leaf::Atomic)) {
            return Vec::new();
        }
        let effects = Effects::of(self.facts, kernel.site.statements);
        let early_read = |node: &Loop<'a>, variable: &Variable| {
            let read = effects.accesses_of(variable).find(|it| it.span.start >= node.site.extent.end)?;
            let mut around = self.constructs_around(node.site.extent);
            around.retain(|it| it.syntax().clause(ClauseKind::Reduction).is_some());
            let message =
                format!("`{}` is read before its reduction over all gangs or teams is complete", variable.name);
            let is_early = read.mode == Mode::Read
                && read.reduction.is_none()
                && !variable.is_declared_in(kernel.site.extent)
                && self.lists(&around, &[ClauseKind::Reduction], variable)
                && !self.lists(&all, &OWN_COPIES[..4], variable);
            is_early.then(|| finding(Code::UnorderedGangs, read.span, message, None))
        };
        let loops = ir::outer_parallel_loops(&kernel.body).into_iter().filter(|it| it.levels.gang);
        let reduced =
            loops.flat_map(|node| uses(self.facts, node.iteration(), &[]).into_iter().map(move |it| (node, it)));
        reduced
            .filter(|(_, it)| it.reduction().is_some() && it.is_always_whole())
            .filter_map(|(node, it)| early_read(node, &it.variable))
            .collect()
    }
}
