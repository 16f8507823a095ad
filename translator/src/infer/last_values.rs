//! Scalars whose values outlast a parallel loop.
//!
//! The iterations share such a scalar by OpenACC's rules, yet its compilers give each a copy of a temporary. Where the
//! code does not show which of the two it counts on, only a loop that runs in order is right.

use std::collections::BTreeSet;

use accomp_grammar::Span;
use accomp_host::analysis::{Access, Collector, Effects, Mode, always_writes, is_live_after, reads_earlier_value};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::symbols::{Intent, Storage};
use accomp_host::tree::{Procedure, Stmt};
use accomp_mappings::Code;

use super::Inference;
use super::sharing::Surroundings;
use super::variables::bring_back;
use crate::base::diagnostic::Diagnostic;
use crate::ir::uses::{InnerCopies, Use};
use crate::ir::{self, Attribute, Compute, Item, Levels, Loop, Sharing, Site};

impl<'a> Inference<'_, 'a> {
    /// Whether the host gets back what the region leaves in a variable.
    pub(super) fn is_returned(&self, found: &Use, around: &Surroundings) -> bool {
        self.policy.copies_scalars && around.innermost(&found.variable).is_none() && !found.is_only_an_index()
    }

    /// Whether code other than the loop itself may read what it leaves in a variable. Another loop that assigns the
    /// variable is taken to have it as a temporary.
    pub(super) fn is_read_later(&self, variable: &Variable, node: &Loop, region: Option<&[Stmt]>) -> bool {
        let (facts, extent) = (self.facts, node.site.extent);
        let procedure = facts.procedure_at(extent.start).map(|it| it.body.statements.as_slice());
        let Some(scope) = region.or(procedure) else { return true };
        let is_read_elsewhere = || {
            let effects = Effects::of(facts, scope);
            let is_temporary_at = |read: &Access| {
                let mut loops = self.stated.iter().filter_map(|it| it.as_loop()).map(|it| it.node.site.extent);
                loops.find(|it| it.contains(read.span) && !it.contains(extent)).is_some_and(|other| {
                    effects.accesses_in(other).any(|it| it.variable == *variable && it.mode == Mode::Write)
                })
            };
            let mut reads = effects.accesses_of(variable).filter(|it| it.mode != Mode::Write);
            reads.any(|read| !extent.contains(read.span) && !is_temporary_at(read))
        };
        is_live_after(facts, Site::implied(node.site.statements).extent, region, variable)
            && ((region.is_none() && !lasts_one_call(variable)) || is_read_elsewhere())
    }

    /// Whether only the order of the iterations gives a scalar the value that later code reads.
    pub(super) fn needs_order(&self, found: &Use, node: &Loop, around: &Surroundings, inner: &InnerCopies) -> bool {
        let (facts, variable, iteration) = (self.facts, &found.variable, node.iteration());
        let is_reduced = found.reduction().is_some() || around.innermost(variable).is_some_and(Attribute::is_reduction);
        if is_reduced || !self.is_assignable_scalar(found) || around.is_mapped(variable) || found.is_only_an_index() {
            return false;
        }
        let is_returned = self.is_returned(found, around);
        if !self.is_read_later(variable, node, (!is_returned).then_some(around.region)) {
            return false;
        }
        match always_writes(facts, iteration, variable) {
            true if node.levels.gang && !is_returned => true,
            true => reads_earlier_value(facts, iteration, variable, inner.hiding(variable)),
            // A flag, or a value that feeds only itself, is no temporary.
            false => found.is_read() && !is_in_one_statement(facts, iteration, variable),
        }
    }

    /// Leaves the loop to one thread of each gang, or of the whole device if the gangs share the scalar.
    pub(super) fn keep_order_for(&mut self, found: &Use, node: &mut Loop<'a>, around: &Surroundings) {
        let is_gangs_own = node.levels.gang && !self.is_returned(found, around);
        node.levels = Levels { gang: is_gangs_own, ..Levels::default() };
        let how = if is_gangs_own { "each team runs its part of this loop" } else { "this loop runs" };
        let message = format!("{how} in order, since later code may read what it leaves in `{}`", found.variable.name);
        let warning = Diagnostic::new(Code::LessParallel, node.site.focus(), message);
        self.diagnostics.push(warning.with_help("if it is a temporary, name it in `private`"));
    }

    /// Returns each index that code after the kernel reads. Only a directive would have made it private.
    pub(super) fn return_indices(&self, compute: &mut Compute<'a>) {
        let (mut pending, mut indices) = (Vec::from_iter(compute.site.statements), BTreeSet::new());
        while let Some(statement) = pending.pop() {
            if self.loop_on(statement).is_none() {
                indices.extend(counted_index(self.facts, statement));
                pending.extend(statement.bodies().into_iter().flat_map(|body| &body.statements));
            }
        }
        let extent = Site::implied(compute.site.statements).extent;
        for index in indices.iter().filter(|index| is_index_read_after(self.facts, index, extent)) {
            bring_back(compute, &Item::implied(index));
        }
    }

    /// The indices of a loop without a directive keep their last values, if those are read.
    pub(super) fn keep_last_indices(&self, node: &mut Loop<'a>) {
        let is_stated = !self.policy.copies_scalars || node.nest.iter().any(|it| self.loop_on(it).is_some());
        let indices = node.nest.iter().filter_map(|it| counted_index(self.facts, it));
        let extent = Site::implied(node.site.statements).extent;
        let kept = indices.filter(|it| !is_stated && is_index_read_after(self.facts, it, extent));
        node.sharing.extend(Vec::from_iter(kept.map(|it| Attribute::implied(&it, Sharing::Lastprivate))));
    }

    /// A loop's bounds are evaluated with its copies, so those have to start from the values outside.
    pub(super) fn initialise_bounds(&self, node: &mut Loop<'a>) {
        let mut bounds = Collector::new(self.facts);
        node.nest.iter().flat_map(|it| it.own_expressions()).for_each(|bound| bounds.value(bound));
        let indices = ir::indices(self.facts, &node.nest);
        for copy in node.sharing.iter_mut().filter(|it| matches!(it.sharing, Sharing::Private | Sharing::Index)) {
            let variable = &copy.item.variable;
            let is_bound = bounds.references.iter().any(|it| it.access.variable == *variable && it.steps.is_empty());
            if is_bound && !indices.contains(variable) && self.facts.shape(variable) == Shape::Scalar {
                *copy = Attribute::implied(variable, Sharing::Firstprivate);
            }
        }
    }
}

fn lasts_one_call(variable: &Variable) -> bool {
    variable.symbol.as_ref().is_some_and(|it| matches!(it.storage, Storage::Local | Storage::Parameter(Intent::Value)))
}

/// Whether one statement, without those inside it, makes all the accesses to a variable.
fn is_in_one_statement(facts: &Facts, statements: &[Stmt], variable: &Variable) -> bool {
    let all = Effects::of(facts, statements).accesses_of(variable).map(|it| it.span).reduce(Span::to);
    let mut is_found = false;
    for statement in statements {
        statement.walk(&mut |it| is_found |= it.bodies().is_empty() && all.is_some_and(|all| it.span.contains(all)));
    }
    is_found
}

fn counted_index(facts: &Facts, statement: &Stmt) -> Option<Variable> {
    let index = &statement.as_loop()?.counter()?.index;
    Some(facts.variable(&index.text, index.span.start))
}

/// Any call might read a global index, so a read outside the loops over it has to be in sight.
fn is_index_read_after(facts: &Facts, index: &Variable, extent: Span) -> bool {
    let reads_it = |procedure: &Procedure| {
        let statements = &procedure.body.statements;
        facts.summary(statements, || LooseReads::of(facts, statements)).0.contains(index)
    };
    let is_in_sight = || match index.symbol.as_ref().map(|it| it.storage) {
        Some(Storage::Static) => facts.program.procedures.iter().any(reads_it),
        Some(Storage::Parameter(Intent::Out | Intent::InOut)) => true,
        _ => facts.procedures_around(extent.start).any(reads_it),
    };
    !index.is_declared_in(extent) && is_live_after(facts, extent, None, index) && is_in_sight()
}

/// The variables that some statements read outside the loops over them.
#[derive(Default)]
struct LooseReads(BTreeSet<Variable>);

impl LooseReads {
    fn of(facts: &Facts, statements: &[Stmt]) -> Self {
        let mut reads = Self::default();
        reads.add(facts, statements, &mut Vec::new());
        reads
    }

    fn add(&mut self, facts: &Facts, statements: &[Stmt], indices: &mut Vec<Variable>) {
        for statement in statements {
            let mut own = Collector::new(facts);
            own.own(statement);
            let reads = own.references.into_iter().map(|it| it.access).filter(|it| it.mode != Mode::Write);
            self.0.extend(reads.map(|it| it.variable).filter(|it| !indices.contains(it)));
            let outer = indices.len();
            indices.extend(ir::indices(facts, &[statement]));
            statement.bodies().into_iter().for_each(|body| self.add(facts, &body.statements, indices));
            indices.truncate(outer);
        }
    }
}
