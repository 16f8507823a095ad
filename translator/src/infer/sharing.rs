//! Which variables each iteration of a parallel loop has a copy of.
//!
//! Programs count on their compiler to privatise temporaries and to find reductions on every level. The IR shares
//! what it does not name, so each is named here.

use std::collections::BTreeSet;
use std::rc::Rc;

use accomp_host::analysis::{Effects, Mode, always_writes, is_live_after, jumps_out, reads_earlier_value};
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::symbols::{Intent, Storage};
use accomp_host::tree::{ExprKind, Stmt, StmtKind};
use accomp_mappings::Code;

use super::Inference;
use super::reduced_types::is_complex_class;
use super::scratch::is_scratch;
use super::stated::Claim;
use crate::input::regions::Place;
use crate::ir::uses::{InnerCopies, Use, by_variable, uses};
use crate::ir::{self, Attribute, Loop, Node, Sharing};

/// What the constructs around a loop say about variables.
#[derive(Clone)]
pub struct Surroundings<'a> {
    /// The statements of the compute construct.
    pub(super) region: &'a [Stmt],
    /// The variables that a data clause or rule gives one copy on the device.
    pub mapped: Rc<BTreeSet<Variable>>,
    /// The private copies and reductions that are stated further out, outermost first.
    pub stated: Vec<Attribute>,
    indices: Vec<Variable>,
}

impl<'a> Surroundings<'a> {
    pub fn new(region: &'a [Stmt]) -> Self {
        Self { region, mapped: Rc::default(), stated: Vec::new(), indices: Vec::new() }
    }

    pub fn innermost(&self, variable: &Variable) -> Option<&Attribute> {
        self.stated.iter().rfind(|attribute| attribute.item.variable == *variable)
    }

    pub fn is_mapped(&self, variable: &Variable) -> bool {
        self.mapped.contains(variable) && self.innermost(variable).is_none()
    }
}

impl<'a> Inference<'_, 'a> {
    /// Completes the sharing of the parallel loops in `nodes`, innermost first.
    pub(super) fn infer_loops(&mut self, nodes: &mut [Node<'a>], around: &Surroundings<'a>) {
        for inner in ir::loops_mut(nodes) {
            self.infer_loop(inner, around);
        }
    }

    pub fn infer_loop(&mut self, node: &mut Loop<'a>, around: &Surroundings<'a>) {
        self.keep_outer_indices(node);
        self.serialise_moving_reduction(node, around.region, &around.stated);
        let indices = ir::indices(self.facts, &node.nest);
        let mut inside = around.clone();
        inside.stated.extend(node.sharing.iter().cloned());
        inside.indices.extend(indices.iter().cloned());
        self.infer_loops(&mut node.body, &inside);
        if !node.is_parallel() {
            return;
        }
        let iteration = node.iteration();
        self.adopt_privates(iteration, &mut node.sharing, &mut node.body, around);
        let (stated, inner) = (by_variable(&node.sharing), InnerCopies::of(self.facts, &node.body));
        let mut open = uses(self.facts, iteration, &node.body);
        open.retain(|found| {
            let is_settled = inside.indices.contains(&found.variable)
                || found.variable.is_declared_in(node.site.extent)
                || stated.contains_key(&found.variable);
            !is_settled && !found.is_atomic
        });
        let ordered: Vec<Use> = open.extract_if(.., |found| self.needs_order(found, node, around, &inner)).collect();
        if let Some(found) = ordered.first() {
            self.keep_order_for(found, node, around);
            if !node.is_parallel() {
                return;
            }
        }
        let mut inferred = Vec::new();
        for found in open {
            inferred.extend(
                self.infer_reduction(&found, node, around, &inner)
                    .or_else(|| self.infer_copy(&found, node, around, &inner))
                    .or_else(|| self.infer_scratch(&found, node, around)),
            );
        }
        node.sharing.extend(inferred);
        self.initialise_bounds(node);
        self.keep_last_indices(node);
    }

    /// A private copy of an outer loop's index would have no value.
    pub(super) fn keep_outer_indices(&mut self, node: &mut Loop<'a>) {
        let outer = ir::indices(self.facts, &Place::statements_around(self.facts, node.site.extent));
        let is_assigned = |variable: &Variable| {
            Effects::of(self.facts, node.site.statements)
                .accesses
                .iter()
                .any(|it| it.variable == *variable && it.mode == Mode::Write)
        };
        let is_outer_index = |it: &mut Attribute| {
            it.sharing == Sharing::Private && outer.contains(&it.item.variable) && !is_assigned(&it.item.variable)
        };
        let unset: Vec<Attribute> = node.sharing.extract_if(.., is_outer_index).collect();
        for index in unset {
            let message = format!(
                "`{}` is the index of an outer loop, so it keeps its value and is not made private",
                index.item.text()
            );
            self.report(Code::PrivateOuterIndex, index.item.designator.text.span, message);
        }
    }

    /// A loop that runs in order loses its directive, so the level that runs it takes over its private variables.
    /// One stays with the loop only if it hides a value that the level needs.
    pub(super) fn adopt_privates(
        &self,
        statements: &[Stmt],
        sharing: &mut Vec<Attribute>,
        nodes: &mut [Node<'a>],
        around: &Surroundings,
    ) {
        let mut owners = sequential_loops(nodes);
        owners.retain(|inner| inner.sharing.iter().any(|it| it.sharing == Sharing::Private));
        if owners.is_empty() {
            return;
        }
        let outside: BTreeSet<_> = uses(self.facts, statements, nodes).into_iter().map(|it| it.variable).collect();
        let copies = InnerCopies::of(self.facts, nodes);
        let mut adopted = BTreeSet::new();
        for inner in owners {
            let Some(statement) = inner.nest.first() else { continue };
            for Attribute { item, .. } in
                inner.sharing.iter().filter(|it| it.sharing == Sharing::Private && it.item.is_whole())
            {
                let variable = &item.variable;
                let is_local = statements.iter().any(|statement| variable.is_declared_in(statement.span));
                let is_owned =
                    is_local || ir::attribute(sharing, variable).is_some_and(|it| it.sharing == Sharing::Private);
                let is_used_outside = is_local || outside.contains(variable);
                let needs_outer_value = || {
                    around.is_mapped(variable)
                        || reads_earlier_value(self.facts, statements, variable, copies.hiding(variable))
                };
                let hides_value = is_used_outside
                    && (is_live_after(self.facts, statement.span, Some(statements), variable)
                        || (!is_owned && needs_outer_value()));
                if !hides_value {
                    adopted.insert((statement.span, variable.clone()));
                }
                if !hides_value && !is_local && ir::attribute(sharing, variable).is_none() {
                    sharing.push(Attribute::implied(variable, Sharing::Private));
                }
            }
        }
        release_privates(nodes, &adopted);
    }

    fn infer_reduction(
        &mut self,
        found: &Use,
        node: &Loop<'a>,
        around: &Surroundings,
        inner: &InnerCopies,
    ) -> Option<Attribute> {
        let variable = &found.variable;
        let is_reduction = |attribute: &&Attribute| attribute.is_reduction();
        let is_updated =
            |stated: &&Attribute| found.may_be_written() || (found.is_dereferenced && !stated.item.is_whole());
        if let Some(stated) = around.innermost(variable).filter(is_reduction).filter(is_updated) {
            return Some(stated.unstated());
        }
        let operator = found.reduction()?;
        let inside = inner.reduction(variable).map(|(attribute, _)| attribute);
        let is_complex = variable.symbol.as_ref().is_some_and(|it| is_complex_class(self.facts, &it.ty));
        let is_scalar = (is_complex || matches!(self.facts.shape(variable), Shape::Scalar | Shape::Unknown))
            && found.is_always_whole();
        let is_gangs_own = !node.levels.within_gang() && around.innermost(variable).is_some();
        let attribute = match inside {
            Some(stated) if self.moves_in(&stated.item.designator, node.site.statements) => return None,
            Some(stated) => stated.unstated(),
            None if is_scalar => Attribute::implied(variable, Sharing::Reduction(operator)),
            None => return None,
        };
        // A reduction that was added further in has had its warning.
        let is_expected = self.policy.loops == Claim::Unproved || is_gangs_own;
        if !is_expected && inside.is_none_or(|stated| stated.item.clause.is_some()) {
            let clause = format!(
                "reduction({}: {})",
                operator.spelling(self.facts.language.is_fortran()),
                attribute.item.text()
            );
            let message = format!("every iteration updates `{}`, so `{clause}` is added", variable.name);
            self.report(Code::UnstatedReduction, node.site.focus(), message);
        }
        Some(attribute)
    }

    fn infer_copy(
        &mut self,
        found: &Use,
        node: &Loop<'a>,
        around: &Surroundings,
        inner: &InnerCopies,
    ) -> Option<Attribute> {
        let variable = &found.variable;
        if !self.is_assignable_scalar(found) {
            return None;
        }
        let (statement, iteration) = (node.nest.first()?.span, node.iteration());
        let is_mapped = around.is_mapped(variable);
        let scope = (!is_mapped && !self.is_returned(found, around)).then_some(around.region);
        let is_needed_after = || match scope {
            Some(_) if node.levels.gang => !found.is_only_an_index() && self.is_read_later(variable, node, scope),
            _ => is_live_after(self.facts, statement, scope, variable),
        };
        let is_read_later = || is_needed_after() && (is_mapped || self.is_read_later(variable, node, scope));
        let sharing = if reads_earlier_value(self.facts, iteration, variable, inner.hiding(variable)) {
            // In an independent loop, at most one iteration changes it.
            if is_mapped || is_read_later() {
                return None;
            }
            self.warn_if_carried(found, node);
            Sharing::Firstprivate
        } else if always_writes(self.facts, iteration, variable) && is_needed_after() {
            if !found.is_read() && self.is_set_to_one_value(variable, iteration) {
                return None;
            }
            Sharing::Lastprivate
        } else if !found.is_read() && is_needed_after() {
            // A flag that some iterations set.
            return None;
        } else if (is_mapped || !found.is_only_an_index()) && is_read_later() {
            return None;
        } else if found.is_only_an_index() {
            Sharing::Index
        } else {
            Sharing::Private
        };
        Some(Attribute::implied(variable, sharing))
    }

    /// An iteration that reads the earlier value of a scalar depends on the others if they all assign it, or count in it.
    fn warn_if_carried(&mut self, found: &Use, node: &Loop<'a>) {
        let (variable, effects) = (&found.variable, Effects::of(self.facts, node.iteration()));
        let mut writes = effects.accesses_of(variable).filter(|it| it.mode == Mode::Write);
        let is_counter = found.is_written() && writes.all(|it| it.reduction.is_some());
        if is_counter || always_writes(self.facts, node.iteration(), variable) {
            let message =
                format!("`{}` may carry a value between iterations; each thread gets its own copy", variable.name);
            self.report(Code::CarriedScalar, node.site.focus(), message);
        }
    }

    /// OpenACC shares an array that every iteration fills anew, but its compilers see what is meant.
    fn infer_scratch(&mut self, found: &Use, node: &Loop<'a>, around: &Surroundings) -> Option<Attribute> {
        let variable = &found.variable;
        let is_placed = !self.placed.of_variable(variable).is_empty() || around.innermost(variable).is_some();
        if is_placed || !is_scratch(self.facts, found, node) {
            return None;
        }
        // The iterations that do not skip it may be just one, which leaves a result.
        if !jumps_out(node.iteration()).is_empty() && self.is_read_later(variable, node, None) {
            return None;
        }
        let message = format!("every iteration fills `{}` anew, so it is made private", variable.name);
        self.report(Code::UnstatedPrivate, node.site.focus(), message);
        Some(Attribute::implied(variable, Sharing::Firstprivate))
    }

    /// Whether the code may assign a variable that each gang has a copy of.
    pub(super) fn is_assignable_scalar(&self, found: &Use) -> bool {
        let symbol = found.variable.symbol.as_ref();
        let is_read_only =
            symbol.is_some_and(|it| it.attributes.constant || it.storage == Storage::Parameter(Intent::In));
        let is_member = symbol.is_some_and(|it| it.storage == Storage::Member) || found.variable.is_this();
        match self.facts.shape(&found.variable) {
            _ if is_read_only || is_member => false,
            Shape::Scalar | Shape::Pointer => found.may_be_written(),
            Shape::Unknown => found.is_written() && found.is_always_whole(),
            Shape::Array | Shape::Aggregate | Shape::NoStorage => false,
        }
    }

    /// Whether every assignment to `variable` in `statements` stores a constant, so that their order cannot matter.
    fn is_set_to_one_value(&self, variable: &Variable, statements: &[Stmt]) -> bool {
        let mut values = Vec::new();
        for statement in statements {
            statement.walk(&mut |statement| {
                if let StmtKind::Expression(expression) = &statement.kind
                    && let ExprKind::Assign { target, value, .. } = &expression.kind
                    && matches!(&target.kind, ExprKind::Name(name) if self.facts.language.key(name) == variable.key)
                {
                    values.push(matches!(value.kind, ExprKind::Integer(_) | ExprKind::Literal));
                }
            });
        }
        values == [true]
    }
}

/// The loops that run in order and that no parallel loop in `nodes` encloses.
fn sequential_loops<'n, 'a>(nodes: &'n [Node<'a>]) -> Vec<&'n Loop<'a>> {
    let outer = ir::loops(nodes).filter(|inner| !inner.is_parallel());
    outer.flat_map(|inner| std::iter::once(inner).chain(sequential_loops(&inner.body))).collect()
}

fn release_privates(nodes: &mut [Node], adopted: &BTreeSet<(accomp_grammar::Span, Variable)>) {
    for inner in ir::loops_mut(nodes).filter(|inner| !inner.is_parallel()) {
        let span = inner.nest.first().map(|statement| statement.span).unwrap_or_default();
        inner.sharing.retain(|it| !adopted.contains(&(span, it.item.variable.clone())));
        release_privates(&mut inner.body, adopted);
    }
}
