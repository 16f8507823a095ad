//! Keeps the compiler away from the descriptors of Fortran's arrays, where it would spoil or leak them.

use accomp_grammar::Span;
use accomp_grammar::syntax::{Clause, Leaf, Subscript};
use accomp_host::tree::symbols::{Storage, Type};
use accomp_host::tree::{ExprKind, ProcedureKind};
use accomp_mappings::Motion;

use super::members::each_expression;
use crate::adapt::Adapter;
use crate::base::phrase::Phrase;
use crate::input::landmarks::Landmarks;
use crate::ir::{self, Extra, Item, Mapping, Step, Transfer, Waits};

const NAME: &str = "accomp_data";

fn rename(mapping: &mut Mapping, object: String) {
    mapping.steps.push(Step::Named { name: NAME.to_owned(), object });
    NAME.clone_into(&mut mapping.item.designator.text.text);
}

impl<'a> Adapter<'_, 'a> {
    fn has_descriptor(&self, item: &Item, at: usize) -> bool {
        let symbol = self.facts.last_symbol(&item.designator, at).filter(|_| ir::has_member(&item.designator));
        symbol.is_some_and(|it| it.attributes.allocatable || it.attributes.pointer)
    }

    pub(super) fn name_component(&self, mapping: &mut Mapping, at: usize) {
        if self.has_descriptor(&mapping.item, at) {
            rename(mapping, mapping.item.text().to_owned());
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

    /// The entry of one element holds the whole of an array that a region has put on the device.
    pub(super) fn enter_without_descriptors(&self, transfer: &mut Transfer<'a>) {
        let at = transfer.site.extent.start;
        for mapping in transfer.mappings.iter_mut().filter(|it| it.steps.is_empty() && it.extra.is_none() && !it.always)
        {
            let (item, name) = (&mapping.item, mapping.item.variable.name.clone());
            let Some(symbol) = item.variable.symbol.as_ref().filter(|_| self.outlives_its_pointer(item, at)) else {
                continue;
            };
            let Type::Array { dimensions, .. } = &symbol.ty else { continue };
            let stated = item.designator.selectors.first().map_or(&[][..], ir::subscripts);
            let first = |dimension: usize| match stated.get(dimension) {
                Some(Subscript::Index(first) | Subscript::Range { first: Some(first), .. }) => first.text.clone(),
                _ => format!("lbound({name}, {})", dimension + 1),
            };
            let element = format!("{name}({})", Vec::from_iter((0..dimensions.len()).map(first)).join(", "));
            let is_filled = Step::If(Phrase::fill("size({}) > 0", &[&Phrase::source(item.text())]));
            let is_section = item.is_whole() || stated.iter().any(|it| matches!(it, Subscript::Range { .. }));
            let steps = [Step::asks("associated", &name)].into_iter().chain(is_section.then_some(is_filled));
            mapping.steps = steps.chain([Step::Within(Box::new(mapping.clone()))]).collect();
            mapping.motion = Motion::Allocate;
            rename(mapping, element);
            if transfer.dispatch.queue.take().is_some() {
                transfer.dispatch.waits = Waits::All;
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
