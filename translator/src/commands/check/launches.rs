//! Offloaded loops that leave most of the device idle.

use accomp_grammar::Model;
use accomp_grammar::syntax::{Clause, ClauseKind, Directive, Leaf};
use accomp_host::analysis::{effects, independence};
use accomp_host::facts::Facts;
use accomp_host::tree::{Stmt, StmtKind};
use accomp_mappings::Code;

use super::{Checker, finding};
use crate::base::diagnostic::Diagnostic;
use crate::ir::Compute;

/// A loop of fewer iterations is meant for one team.
pub const FEW_ITERATIONS: u64 = 64;

impl<'a> Checker<'_, 'a> {
    pub(super) fn lack_of_teams(&self, kernel: &Compute<'a>) -> Option<Diagnostic> {
        use Leaf::*;
        let (site, head) = (&kernel.site, kernel.site.directive?);
        let statement = self.only_long_loop(site.statements)?;
        let directives: Vec<&Directive> = self.constructs_in(site.extent).map(|it| it.syntax()).collect();
        let has = |leaf| directives.iter().any(|it| it.has(leaf));
        let is_sized = directives.iter().flat_map(|it| &it.clauses).any(|clause| {
            matches!(clause.kind, ClauseKind::NumGangs | ClauseKind::NumThreads | ClauseKind::Ordered)
                || (clause.kind == ClauseKind::NumTeams && clause.value().is_some_and(|it| it.text == "1"))
        });
        // A callee may share the work out by itself.
        if is_sized || has(Distribute) || self.has_turns(site) || !effects(self.facts, site.statements).calls.is_empty()
        {
            return None;
        }
        let is_asserted = self.constructs.iter().any(|it| {
            it.statements.first().is_some_and(|it| std::ptr::eq(it, statement))
                && [For, Loop].iter().any(|&leaf| it.syntax().has(leaf))
        });
        // With one of these, a dependence may be safe on one team and on no more.
        let allows_order = |it: &Clause| {
            matches!(it.kind, ClauseKind::If | ClauseKind::Safelen)
                || (it.kind == ClauseKind::Schedule && it.items.len() > 1)
        };
        let is_asserted = is_asserted && !directives.iter().flat_map(|it| &it.clauses).any(allows_order);
        let message = match self.model {
            Model::Acc if head.syntax.leaves != [Parallel] || has(Loop) => return None,
            Model::Omp if has(Teams) && has(Loop) => return None,
            _ if !is_asserted && independence(self.facts, statement, &[]).is_err() => return None,
            Model::Acc => "no `loop` shares this loop out, so one thread runs it",
            Model::Omp if has(Teams) => "no `distribute` shares this loop out, so every team runs all of it",
            Model::Omp => "this region has no teams, so one part of the device runs its loop",
        };
        // The others mean something else with teams, or are not allowed on `distribute`.
        let binds_to_team = |it: &Clause| {
            use ClauseKind::{Bind, Lastprivate, Linear, ThreadLimit};
            allows_order(it)
                || matches!(it.kind, Bind | Lastprivate | Linear | ThreadLimit)
                || (it.kind == ClauseKind::Reduction && it.modifiers.len() > 1)
        };
        let leaves: &[Leaf] = match head.syntax.leaves[..] {
            _ if head.syntax.clauses.iter().any(binds_to_team) || has(Other) => &[],
            [Target, Parallel, For] => &[Target, Teams, Distribute, Parallel, For],
            [Target, Parallel, For, Simd] => &[Target, Teams, Distribute, Parallel, For, Simd],
            [Target, Loop] | [Target, Parallel, Loop] => &[Target, Teams, Loop],
            _ => &[],
        };
        Some(finding(
            Code::NoTeams,
            head.focus(),
            message.to_owned(),
            self.renaming(site, leaves).filter(|_| !leaves.is_empty()),
        ))
    }

    fn only_long_loop<'s>(&self, statements: &'s [Stmt]) -> Option<&'s Stmt> {
        let [only] = statements else { return None };
        if let StmtKind::Block(body) = &only.kind {
            return self.only_long_loop(&body.statements);
        }
        only.as_loop()?.counter().filter(|_| !is_shorter(self.facts, only, FEW_ITERATIONS)).map(|_| only)
    }
}

/// Whether a loop's bounds are constants that lie less than `distance` apart.
pub fn is_shorter(facts: &Facts, statement: &Stmt, distance: u64) -> bool {
    let counter = statement.as_loop().and_then(|it| it.counter());
    let bounds = counter.and_then(|it| facts.constant(&it.limit).zip(facts.constant(&it.first)));
    bounds.is_some_and(|(limit, first)| limit.abs_diff(first) < distance)
}
