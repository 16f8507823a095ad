//! Keeps the compiler away from the descriptors of Fortran's arrays, where it would spoil or leak them.

use accomp_grammar::Span;
use accomp_grammar::syntax::{Clause, Leaf};
use accomp_host::tree::symbols::Storage;
use accomp_host::tree::{ExprKind, ProcedureKind};
use accomp_mappings::Motion;

use super::members::each_expression;
use crate::adapt::Adapter;
use crate::base::phrase::Phrase;
use crate::input::landmarks::Landmarks;
use crate::ir::{self, Extra, Item, Mapping, Step, Transfer, Waits};

const NAME: &str = "accomp_data";

impl<'a> Adapter<'_, 'a> {
    fn has_descriptor(&self, item: &Item, at: usize) -> bool {
        let symbol = self.facts.last_symbol(&item.designator, at).filter(|_| ir::has_member(&item.designator));
        symbol.is_some_and(|it| it.attributes.allocatable || it.attributes.pointer)
    }

    pub(super) fn name_component(&self, mapping: &mut Mapping, at: usize) {
        if self.has_descriptor(&mapping.item, at) {
            let object = std::mem::replace(&mut mapping.item.designator.text.text, NAME.to_owned());
            mapping.steps.push(Step::Named { name: NAME.to_owned(), object });
        }
    }

    /// The same for the update that `always` asks for.
    pub(super) fn refresh_by_name(&self, mappings: &mut Vec<Mapping>, at: usize) {
        let mut refreshes = Vec::new();
        for mapping in
            mappings.iter_mut().filter(|it| it.always && it.motion.copies_in() && self.has_descriptor(&it.item, at))
        {
            mapping.always = false;
            let ways = [Some(Extra::AlwaysIn), mapping.motion.copies_out().then_some(Extra::AlwaysOut)];
            let refresh = |way| Mapping { motion: Motion::IfPresent, extra: Some(way), ..mapping.clone() };
            refreshes.extend(ways.into_iter().flatten().map(refresh));
        }
        mappings.extend(refreshes);
        mappings.iter_mut().filter(|it| it.extra == Some(Extra::AlwaysIn)).for_each(|it| self.name_component(it, at));
    }

    /// A call takes one more reference to what a passing region has put on the device, and none to the descriptor.
    pub(super) fn enter_without_descriptors(&self, transfer: &mut Transfer<'a>) {
        let (at, dispatch) = (transfer.site.extent.start, &mut transfer.dispatch);
        let is_plain = |it: &Mapping| it.steps.is_empty() && it.extra.is_none() && !it.always;
        for mapping in transfer.mappings.iter_mut().filter(|it| is_plain(it) && self.outlives_its_pointer(&it.item, at))
        {
            let condition = dispatch.condition.iter().map(|it| Step::If(Phrase::source(&it.text)));
            let held = Step::Within(Box::new(mapping.clone()));
            mapping.steps = condition.chain([Step::asks("associated", &mapping.item.variable.name), held]).collect();
            mapping.extra = Some(Extra::Zero);
            if dispatch.queue.take().is_some() {
                dispatch.waits = Waits::All;
            }
        }
    }

    /// Whether the data behind a local pointer may stay on the device when the pointer has gone, or has moved on.
    fn outlives_its_pointer(&self, item: &Item, at: usize) -> bool {
        let (facts, variable) = (self.facts, &item.variable);
        let is_local = variable.symbol.as_ref().is_some_and(|it| it.attributes.pointer && it.storage == Storage::Local);
        let Some(procedure) = facts.procedure_at(at).filter(|_| is_local && !ir::has_member(&item.designator)) else {
            return false;
        };
        let is_it = |name: &str| facts.language.key(name) == variable.key;
        let landmarks = Landmarks::of(facts);
        let exit = landmarks.within(Span::new(at, procedure.span.end)).iter().find(|it| {
            let mut listed = it.syntax.clauses.iter().flat_map(Clause::variables);
            it.syntax.has(Leaf::TargetExitData) && listed.any(|it| is_it(&it.base.text))
        });
        let held = Span::new(at, exit.map_or(procedure.span.end, |it| it.position().start));
        let mut moves = false;
        for statement in &procedure.body.statements {
            each_expression(statement, &mut |expr| {
                moves |= held.contains(expr.span)
                    && matches!(&expr.kind, ExprKind::PointerAssign { pointer, .. } if pointer.base_name().is_some_and(is_it));
            });
        }
        moves || (exit.is_none() && procedure.kind != ProcedureKind::Program)
    }
}
