//! The items of `map`, `to` and `from` clauses.

use accomp_grammar::is_in_word;
use accomp_grammar::syntax::{Clause, ClauseKind, Designator, Leaf, Selector, Subscript};
use accomp_host::facts::{Shape, Variable};
use accomp_mappings::{Code, Motion};
use foldhash::HashSet;

use super::by_hand::{is_copied_with_parent, is_moved_by_hand};
use super::mappers::{decayed, mapper_named};
use super::{Held, Hold, Raised, Raiser, clauses, offset};
use crate::base::diagnostic::Diagnostic;
use crate::infer::placed::range_start;
use crate::infer::variables::is_constant_table;
use crate::input::regions::Construct;
use crate::ir::{Extra, Item, Mapping, Step, path};
use crate::raise::items::{items, merged};

impl<'a> Raiser<'_, 'a> {
    /// One mapping for each distinct item in the `map` clauses. `default` is for a clause without a map type.
    pub(super) fn mappings(&mut self, construct: &Construct<'a>, default: Motion) -> Raised<Vec<Mapping>> {
        let mut mappings: Vec<Mapping> = Vec::new();
        for clause in clauses::all(construct, ClauseKind::Map) {
            let named =
                clause.modifiers.iter().find_map(|it| Motion::of_omp_map_type(&it.name.text.to_ascii_lowercase()));
            let (always, is_final) = (clause.has_modifier("always"), clause.has_modifier("delete"));
            let motion = match named {
                _ if is_final => Motion::Release,
                Some(Motion::InOut) | None => default,
                Some(motion) => motion,
            };
            let is_checked = default == Motion::InOut && clause.has_modifier("present") && !always;
            let motion = if is_checked { Motion::Present } else { motion };
            for parts in self.moved_items(clause, construct)? {
                for part in parts {
                    let motion = decayed(motion, part.motion, default == Motion::Out);
                    let is_constant = part.item.is_whole() && is_constant_table(self.facts, &part.item.variable);
                    let motion = if is_constant { decayed(motion, Motion::In, default == Motion::Out) } else { motion };
                    mappings.push(Mapping { motion, always, is_final, ..part });
                }
            }
        }
        let mut mappings = merged(self.facts.language, mappings);
        if default == Motion::InOut {
            self.leave_out_attached_pointers(&mut mappings);
            for mapping in &mut mappings {
                if self.is_empty(&mapping.item)
                    || (mapping.motion == Motion::Allocate && self.is_surely_held(&mapping.item))
                {
                    *mapping = Mapping::new(mapping.item.clone(), Motion::Present);
                }
            }
            self.add_parents(&mut mappings, construct);
        }
        if default == Motion::Out {
            // A section of no length finds its data in OpenMP, and nothing in OpenACC.
            for Mapping { item, motion, .. } in
                mappings.iter_mut().filter(|it| self.is_empty(&it.item) && !it.item.is_member())
            {
                let first = item.designator.selectors.pop().as_ref().and_then(range_start).map(|it| it.text.clone());
                item.select(self.facts.language, &[(&first.unwrap_or_default(), "1")]);
                *motion = Motion::Release;
            }
        }
        if construct.syntax().has(Leaf::TargetEnterData) {
            for mapping in mappings.iter_mut().filter(|it| it.motion == Motion::Allocate) {
                if is_copied_with_parent(self.facts, &mapping.item, offset(construct)) {
                    mapping.motion = Motion::In;
                }
            }
        }
        self.refresh_by_members(&mut mappings, offset(construct))?;
        Ok(mappings)
    }

    /// The [`parts`](Self::parts) of each item of a clause that moves data, but for those that have a rule of their own.
    pub(super) fn moved_items(&mut self, clause: &Clause, construct: &Construct<'a>) -> Raised<Vec<Vec<Mapping>>> {
        let (language, at) = (self.facts.language, offset(construct));
        let listed = construct.syntax().clauses.iter().filter(|it| it.kind == clause.kind).flat_map(Clause::variables);
        let listed: HashSet<String> = listed.map(|it| path(language, it)).collect();
        let is_transfer = [Leaf::TargetEnterData, Leaf::TargetExitData].iter().any(|&it| construct.syntax().has(it));
        let parts = |mut item: Item| {
            self.resolve_base(&mut item, at)?;
            let own = path(language, &item.designator);
            let mut parts = self.parts(item, mapper_named(clause), clause.span)?;
            parts.retain(|part| {
                let key = path(language, &part.item.designator);
                let is_one_of_many = part.steps.iter().any(|it| matches!(it, Step::Each { .. }));
                key == own
                    || !((listed.contains(&key) && !is_one_of_many)
                        || (is_transfer
                            && is_moved_by_hand(self.facts, &own, &key)
                            && !self.survey.returned.contains(&own)))
            });
            parts.iter_mut().try_for_each(|part| self.resolve_base(&mut part.item, at))?;
            Ok(parts)
        };
        items(self.facts, clause, at).into_iter().map(parts).collect()
    }

    /// A construct finds the target of a C pointer without the pointer's own copy, and OpenACC takes only one of them.
    fn leave_out_attached_pointers(&self, mappings: &mut Vec<Mapping>) {
        let sections =
            mappings.iter().filter(|it| matches!(it.item.designator.selectors[..], [Selector::Subscripts(_), ..]));
        let pointers: HashSet<Variable> = sections.map(|it| it.item.variable.clone()).collect();
        mappings.retain(|Mapping { item, .. }| {
            !(item.is_whole()
                && self.facts.shape(&item.variable) == Shape::Pointer
                && pointers.contains(&item.variable))
        });
    }

    /// `always` spares the addresses in a structure, as an update does.
    fn refresh_by_members(&self, mappings: &mut Vec<Mapping>, at: usize) -> Raised<()> {
        let mut refreshes = Vec::new();
        for mapping in mappings.iter_mut().filter(|it| it.always) {
            let members = self.updated_members(mapping.clone(), at)?;
            if matches!(&members[..], [only] if only.item.text() == mapping.item.text()) {
                continue;
            }
            mapping.always = false;
            let ways = [(mapping.motion.copies_in(), Extra::AlwaysIn), (mapping.motion.copies_out(), Extra::AlwaysOut)];
            for (_, way) in ways.into_iter().filter(|it| it.0) {
                let refresh = |it: &Mapping| Mapping { motion: Motion::IfPresent, extra: Some(way), ..it.clone() };
                refreshes.extend(members.iter().map(refresh));
            }
        }
        mappings.extend(refreshes);
        Ok(())
    }

    /// OpenMP takes any expression as an item, and only `*p` says what variable it belongs to.
    fn resolve_base(&self, item: &mut Item, offset: usize) -> Raised<()> {
        let Designator { text, base, selectors } = &item.designator;
        let is_name = |text: &str| text.chars().all(|it| is_in_word(it) || ":$/".contains(it));
        if let Some(pointer) =
            base.text.strip_prefix('*').map(str::trim).filter(|it| is_name(it) && selectors.is_empty())
        {
            let mut target = Item::behind(&self.facts.variable(pointer, offset), "", "1");
            target.designator.text.span = text.span;
            *item = Item { clause: item.clause, ..target };
        } else if !is_name(&base.text) {
            let message = format!("`{}` is an expression, which OpenACC cannot move", text.text);
            let help = "point a local pointer at the data, and map a section of that";
            return Err(Diagnostic::new(Code::NoCounterpart, text.span, message).with_help(help));
        }
        Ok(())
    }

    /// Whether an item is a C section of no length, which only finds data that is present.
    pub(super) fn is_empty(&self, item: &Item) -> bool {
        let Some(Selector::Subscripts(last)) = item.designator.selectors.last() else { return false };
        !self.facts.language.is_fortran()
            && matches!(&last[..], [Subscript::Range { second: Some(length), .. }] if length.text == "0")
    }

    fn is_surely_held(&self, item: &Item) -> bool {
        let covers = |held: &Held| held.hold == Hold::Mapped && held.item.text() == item.text();
        item.is_whole() && self.held.of(&item.variable).any(covers)
    }

    pub(super) fn is_held(&self, designator: &Designator) -> bool {
        self.held.of_object(designator).any(|it| matches!(it.hold, Hold::Mapped | Hold::PerhapsMapped))
    }
}
