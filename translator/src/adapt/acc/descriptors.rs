//! Keeps the compiler away from the descriptors of Fortran's arrays, where it would spoil or leak them.

use accomp_grammar::Span;
use accomp_grammar::syntax::{Clause, Leaf};
use accomp_host::facts::Variable;
use accomp_host::tree::symbols::{Class, Storage, Type};
use accomp_host::tree::{ExprKind, ProcedureKind, Stmt, each_expression};

use crate::adapt::Adapter;
use crate::base::phrase::Phrase;
use crate::infer::holdings::{Hold, How, Relation, presence};
use crate::input::landmarks::Landmarks;
use crate::ir::{self, DataRegion, Extra, Item, Mapping, Step, Transfer, Waits};

impl<'a> Adapter<'_, 'a> {
    /// A call takes one more reference to what a passing region has put on the device, and none to the descriptor.
    pub(super) fn enter_without_descriptors(&self, transfer: &mut Transfer<'a>) {
        let (at, dispatch) = (transfer.site.extent.start, &mut transfer.dispatch);
        for mapping in transfer.mappings.iter_mut().filter(|it| {
            is_plain(it) && (self.outlives_its_pointer(&it.item, at) || self.is_entered_again(&it.item, at))
        }) {
            let condition = dispatch.condition.iter().map(|it| Step::If(Phrase::source(&it.text)));
            let held = Step::Within(Box::new(mapping.clone()));
            let (item, symbol) = (&mapping.item, mapping.item.variable.symbol.as_ref().filter(|it| it.is_dynamic()));
            let test = symbol.map(|it| Step::asks(it.inquiry(), &item.variable.name));
            mapping.steps = condition.chain(test).chain([held]).collect();
            mapping.extra = Some(Extra::Zero);
            if dispatch.queue.take().is_some() {
                dispatch.waits = Waits::All;
            }
        }
    }

    /// Whether data may stay on the device when the pointer or the argument that names it has gone, or has moved on.
    fn outlives_its_pointer(&self, item: &Item, at: usize) -> bool {
        let (facts, variable) = (self.facts, &item.variable);
        let is_local = variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Local);
        let is_argument = facts.language.is_fortran()
            && !ir::has_member(&item.designator)
            && variable.symbol.as_ref().is_some_and(|it| {
                (matches!(it.storage, Storage::Parameter(_)) || matches!(it.class, Class::Alias(_)))
                    && matches!(it.ty, Type::Array { .. })
            });
        let Some(procedure) = facts.procedure_at(at).filter(|_| is_pointer(item) || is_argument) else {
            return false;
        };
        let is_it = |name: &str| facts.language.key(name) == variable.key;
        let landmarks = Landmarks::of(facts);
        let exit = landmarks.within(Span::new(at, procedure.span.end)).iter().find(|it| {
            let mut listed = it.syntax.clauses.iter().flat_map(Clause::variables);
            it.syntax.has(Leaf::TargetExitData) && listed.any(|it| is_it(&it.base.text))
        });
        let held = Span::new(at, exit.map_or(procedure.span.end, |it| it.position().start));
        self.is_pointed_elsewhere(variable, &procedure.body.statements, held)
            || ((is_local || is_argument) && exit.is_none() && procedure.kind != ProcedureKind::Program)
    }

    /// `finalize` drops only one reference to a descriptor, so a second entry must not take one.
    fn is_entered_again(&self, item: &Item, at: usize) -> bool {
        let (facts, landmarks) = (self.facts, Landmarks::of(self.facts));
        let is_deleted = || {
            let clauses = landmarks.within(Span::new(0, facts.source.len())).iter().flat_map(|it| &it.syntax.clauses);
            let mut deleted = clauses.filter(|it| it.has_modifier("delete")).flat_map(Clause::variables);
            deleted.any(|it| facts.language.key(&it.base.text) == item.variable.key)
        };
        let has_descriptor = item.variable.symbol.as_ref().is_some_and(|it| it.ty.has_deferred_shape());
        let is_earlier =
            |it: &Hold| it.how == How::Entry && it.relation == Relation::Same && it.here.is_none_or(|here| here < at);
        has_descriptor
            && !ir::has_member(&item.designator)
            && facts.resident(&item.variable).is_none()
            && is_deleted()
            && presence(facts, &item.designator, at).holds.iter().any(is_earlier)
    }

    /// A region holds the data under another name if the pointer moves on, whose descriptor it would hold too.
    pub(super) fn rename_moving_pointers(&self, DataRegion { site, mappings, .. }: &mut DataRegion<'a>) {
        for Mapping { item, form, .. } in mappings.iter_mut().filter(|it| is_plain(it)) {
            form.is_renamed =
                is_pointer(item) && self.is_pointed_elsewhere(&item.variable, site.statements, site.extent);
        }
    }

    fn is_pointed_elsewhere(&self, variable: &Variable, statements: &[Stmt], span: Span) -> bool {
        let is_it = |name: &str| self.facts.language.key(name) == variable.key;
        let mut moves = false;
        each_expression(statements, &mut |expr, _| {
            moves |= span.contains(expr.span)
                && matches!(&expr.kind, ExprKind::PointerAssign { pointer, .. } if pointer.base_name().is_some_and(is_it));
        });
        moves
    }
}

fn is_pointer(item: &Item) -> bool {
    item.variable.symbol.as_ref().is_some_and(|it| it.attributes.pointer) && !ir::has_member(&item.designator)
}

fn is_plain(mapping: &Mapping) -> bool {
    mapping.steps.is_empty() && mapping.extra.is_none() && !mapping.always
}
