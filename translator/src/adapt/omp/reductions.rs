//! OpenACC reduces structures and any part of a variable. OpenMP reduces numbers, whole arrays and, in C, contiguous
//! sections and the types that a program declares a reduction for.

use accomp_grammar::Span;
use accomp_grammar::syntax::{Selector, Subscript};
use accomp_host::analysis::{Effects, Mode, Part};
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::symbols::{Storage, Type};
use accomp_mappings::profile::Quirk;
use accomp_mappings::{Code, Motion, Operator};

use super::accumulators::accumulators;
use super::mentions::{Mention, is_section, mentions};
use crate::adapt::Adapter;
use crate::base::diagnostic::Diagnostic;
use crate::infer::holdings::presence;
use crate::infer::layout::{splits, start_of_assumed_size, type_after};
use crate::infer::reduced_types::{covers_its_array, numbers_in, reduced_class};
use crate::infer::scalarize::Names;
use crate::ir::{
    self, Accumulator, Attribute, Compute, Gangs, Item, Levels, Loop, Mapping, Node, Sharing, Site, Waits,
};

/// What is reduced of one variable in a region.
struct Reduced<'a> {
    variable: Variable,
    parts: Vec<(Item, Operator)>,
    /// The constructs that state it.
    scopes: Vec<Span>,
    /// `None` if they are not all known.
    mentions: Option<Vec<Mention<'a>>>,
}

impl<'a> Adapter<'_, 'a> {
    pub(super) fn fit_reductions(&mut self, compute: &mut Compute<'a>) {
        let site = compute.site;
        let mut names = Names::new(self.facts, site.extent.start);
        for reduced in self.unusual_reductions(site, &compute.sharing, &compute.body) {
            let plain = self.plain_item(&reduced);
            let found = (plain.is_none() || self.prefers_accumulators(&reduced, compute))
                .then(|| self.accumulators_for(&reduced, compute, &mut names))
                .flatten();
            if let Some(found) = found {
                accumulate(compute, &reduced, found);
                continue;
            }
            let has_teams = matches!(compute.gangs, Gangs::Many(_));
            self.settle(&reduced, plain.as_ref(), &mut compute.sharing, has_teams);
            ir::loops_mut(&mut compute.body).for_each(|it| self.settle_loop(&reduced, plain.as_ref(), it));
            for mapping in compute.mappings.iter_mut().filter(|it| is_implied_by(it, &reduced)) {
                mapping.item =
                    Item { clause: None, ..plain.clone().unwrap_or_else(|| Item::implied(&reduced.variable)) };
            }
        }
    }

    pub(super) fn fit_orphans_reductions(&mut self, node: &mut Loop<'a>) {
        for reduced in self.unusual_reductions(node.site, &node.sharing, &node.body) {
            self.settle_loop(&reduced, self.plain_item(&reduced).as_ref(), node);
        }
    }

    fn unusual_reductions(&self, site: Site<'a>, own: &[Attribute], body: &[Node<'a>]) -> Vec<Reduced<'a>> {
        let loops = ir::all_loops(body).into_iter().map(|it| (it.site.extent, it.sharing.as_slice()));
        let mut all: Vec<Reduced> = Vec::new();
        for (extent, sharing) in std::iter::once((site.extent, own)).chain(loops) {
            for Attribute { item, sharing } in sharing {
                let Sharing::Reduction(operator) = *sharing else { continue };
                if item.is_whole()
                    && !self.is_data_member(item)
                    && reduced_class(self.facts, item, extent.start).is_none()
                {
                    continue;
                }
                let variable = item.variable.clone();
                let position = all.iter().position(|it| it.variable == variable).unwrap_or_else(|| {
                    let mentions = mentions(self.facts, site.statements, &variable);
                    all.push(Reduced { variable, parts: Vec::new(), scopes: Vec::new(), mentions });
                    all.len() - 1
                });
                let reduced = &mut all[position];
                reduced.scopes.extend(item.clause.map(|_| extent));
                if reduced.parts.iter().all(|(part, _)| !is_same_part(part, item)) {
                    reduced.parts.push((item.clone(), operator));
                }
            }
        }
        all
    }

    fn is_data_member(&self, item: &Item) -> bool {
        self.has_quirk(Quirk::ReductionOnDataMember)
            && item.variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Member)
    }

    /// The item in a form that a clause can take, if that leaves the code's meaning as it is.
    fn plain_item(&self, reduced: &Reduced) -> Option<Item> {
        let (facts, [(item, operator)]) = (self.facts, &reduced.parts[..]) else { return None };
        let (place, all) = (&item.designator.text, reduced.mentions.as_deref().unwrap_or_default());
        let offset = reduced.scopes.first().map_or(place.span.start, |it| it.start);
        let is_other_data = |mention: &Mention| {
            reduced.scopes.iter().any(|it| it.contains(mention.span))
                && mention.lies_outside(facts, item, *operator, all)
        };
        let is_a_part = !item.is_whole() && !covers_its_array(facts, item);
        if ir::has_member(&item.designator) || (is_a_part && all.iter().any(is_other_data)) {
            return None;
        }
        let class = reduced_class(facts, item, offset);
        if facts.language.is_fortran() {
            let has_size = !item.variable.symbol.as_ref().is_some_and(
                |it| matches!(&it.ty, Type::Array { dimensions, .. } if start_of_assumed_size(dimensions).is_some()),
            );
            let mut whole = item.clone();
            whole.truncate(facts.language, 0);
            return (class.is_none() && has_size).then_some(whole);
        }
        let is_spelt = item.variable.symbol.as_ref().is_some_and(|it| !it.type_text.is_empty() || item.is_whole());
        class.is_none_or(|ty| is_spelt && numbers_in(facts, &ty, place).is_some()).then_some(())?;
        self.with_whole_rows(item, offset)
    }

    /// A C section as one block of memory. The other elements of its rows are combined with the operator's identity.
    fn with_whole_rows(&self, item: &Item, offset: usize) -> Option<Item> {
        let (facts, mut item) = (self.facts, item.clone());
        let is_range = |it: &Selector| matches!(ir::subscripts(it), [Subscript::Range { .. }]);
        let Some(first) = item.designator.selectors.iter().position(is_range) else { return Some(item) };
        let has_gaps = splits(facts, &item, offset).is_some_and(|it| !it.is_empty());
        let stated = item.designator.selectors.len();
        if has_gaps {
            item.truncate(facts.language, first + 1);
        }
        while matches!(
            type_after(facts, &item.designator, item.designator.selectors.len(), offset),
            Some(Type::Array { .. })
        ) {
            item.select(facts.language, &[("", "")]);
        }
        (item.designator.selectors.len() >= stated).then_some(item)
    }

    /// Not every compiler has declared reductions on a device, and the device may hold only a part of an array.
    fn prefers_accumulators(&self, reduced: &Reduced, compute: &Compute) -> bool {
        let (facts, offset) = (self.facts, compute.site.extent.start);
        reduced.parts.iter().any(|(item, _)| {
            let may_be_partly_present = || {
                let is_part = |it: &&Mapping| it.item.variable == item.variable && it.item.clause.is_some();
                let held = presence(facts, &item.designator, offset);
                compute.mappings.iter().filter(is_part).any(|it| !it.item.is_whole())
                    || held.doubt.is_some()
                    || held.holds.iter().any(|it| it.is_section)
            };
            match facts.language.is_fortran() {
                true => !is_section(item) || may_be_partly_present(),
                false => self.is_data_member(item) || reduced_class(facts, item, offset).is_some(),
            }
        })
    }

    /// One accumulator serves the whole region, so its part has to be the same throughout.
    fn accumulators_for(&self, reduced: &Reduced, compute: &Compute, names: &mut Names) -> Option<Vec<Accumulator>> {
        let (facts, site, variable) = (self.facts, compute.site, &reduced.variable);
        let mut copies = ir::all_loops(&compute.body).into_iter().flat_map(|it| &it.sharing).chain(&compute.sharing);
        let effects = Effects::of(facts, site.statements);
        let moves = effects.accesses.iter().filter(|it| it.mode != Mode::Read && it.part == Part::Whole).any(|it| {
            (it.variable != *variable || facts.shape(variable) == Shape::Pointer)
                && reduced.parts.iter().any(|(part, _)| ir::mentions(facts.language, part.text(), &it.variable))
        });
        let mentions = reduced.mentions.as_ref()?;
        let is_in_scope = |mention: &Mention| reduced.scopes.iter().any(|it| it.contains(mention.span));
        let is_clear = reduced.parts.iter().all(|(part, _)| !is_section(part)) || mentions.iter().all(is_in_scope);
        let is_own = variable.is_declared_in(site.extent)
            || compute.device_addresses.iter().any(|it| it.variable == *variable)
            || copies.any(|it| it.item.variable == *variable && !it.is_reduction());
        (is_clear && !moves && !is_own && names.need(&["kind", "lbound", "ubound"]).is_ok()).then_some(())?;
        accumulators(facts, names, &reduced.parts, mentions, site.extent.start)
    }

    fn settle_loop(&mut self, reduced: &Reduced, plain: Option<&Item>, node: &mut Loop<'a>) {
        if self.settle(reduced, plain, &mut node.sharing, node.levels.gang) && node.is_parallel() {
            node.levels = Levels::default();
            let message = format!("this loop runs in order, since OpenMP cannot reduce `{}` here", reduced.text());
            let warning = Diagnostic::new(Code::LessParallel, node.site.focus(), message);
            self.diagnostics.push(warning.with_help(HELP));
        }
        ir::loops_mut(&mut node.body).for_each(|inner| self.settle_loop(reduced, plain, inner));
    }

    /// Gives a level the plain item, or else takes the reduction away. True if the level then has to run in order.
    fn settle(
        &mut self,
        reduced: &Reduced,
        plain: Option<&Item>,
        sharing: &mut Vec<Attribute>,
        has_gangs: bool,
    ) -> bool {
        if let Some(plain) = plain {
            for Attribute { item, .. } in sharing.iter_mut().filter(|it| reduced.is(it)) {
                item.designator.selectors.clone_from(&plain.designator.selectors);
                item.designator.text.text = plain.text().to_owned();
            }
            return false;
        }
        let is_removed = sharing.extract_if(.., |it| reduced.is(it)).count() > 0;
        if let Some((item, _)) = reduced.parts.first().filter(|_| is_removed && has_gangs) {
            let message = format!("OpenMP cannot reduce `{}` as this region uses it", reduced.text());
            let error = Diagnostic::new(Code::NoCounterpart, item.designator.text.span, message);
            self.diagnostics.push(error.with_help(HELP));
        }
        is_removed
    }
}

const HELP: &str = "reduce into a local number or a whole array of numbers, and store that after the loop";

impl Reduced<'_> {
    fn is(&self, attribute: &Attribute) -> bool {
        attribute.is_reduction() && attribute.item.variable == self.variable
    }

    fn text(&self) -> String {
        Vec::from_iter(self.parts.iter().map(|(item, _)| item.text())).join("`, `")
    }
}

fn is_same_part(one: &Item, other: &Item) -> bool {
    one.text().split_whitespace().collect::<String>() == other.text().split_whitespace().collect::<String>()
}

/// Whether a mapping is there only to return the result.
fn is_implied_by(mapping: &Mapping, reduced: &Reduced) -> bool {
    mapping.item.clause.is_none() && reduced.parts.iter().any(|(part, _)| is_same_part(part, &mapping.item))
}

/// Moves the reductions of every level to the accumulators that its code uses.
fn accumulate(compute: &mut Compute, reduced: &Reduced, found: Vec<Accumulator>) {
    fn on_level(extent: Span, sharing: &mut Vec<Attribute>, body: &mut [Node], reduced: &Reduced, all: &[Accumulator]) {
        if sharing.extract_if(.., |it| reduced.is(it)).count() > 0 {
            let used = all.iter().filter(|it| it.mentions.iter().any(|&span| extent.contains(span)));
            sharing.extend(used.map(|it| Attribute::implied(&it.local, Sharing::Reduction(it.operator))));
        }
        ir::loops_mut(body).for_each(|it| on_level(it.site.extent, &mut it.sharing, &mut it.body, reduced, all));
    }
    on_level(compute.site.extent, &mut compute.sharing, &mut compute.body, reduced, &found);
    compute.mappings.retain(|it| !is_implied_by(it, reduced));
    compute.mappings.extend(found.iter().map(|it| Mapping::new(Item::implied(&it.local), Motion::InOut)));
    compute.accumulators.extend(found);
    // The code around the region reads and stores the results at once.
    let dispatch = &mut compute.dispatch;
    if dispatch.queue.take().is_some() || !matches!(&dispatch.waits, Waits::Queues(queues) if queues.is_empty()) {
        dispatch.waits = Waits::All;
    }
}
