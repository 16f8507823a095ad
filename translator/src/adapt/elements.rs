//! Members of a C structure that a pointer leads to. Some compilers lose that pointer unless the structure is mapped.

use accomp_grammar::syntax::{Selector, Subscript};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::symbols::Type;
use accomp_mappings::profile::Quirk;
use accomp_mappings::{Code, Motion};

use super::Adapter;
use crate::base::diagnostic::Diagnostic;
use crate::infer::holdings::presence;
use crate::infer::layout::{is_embedded, type_after};
use crate::ir::{self, Compute, Item, Mapping, Site};

impl<'a> Adapter<'_, 'a> {
    /// Maps the structure of each member that `is_lost`, in place of those that lie in its own bytes.
    pub(super) fn map_structures(&mut self, compute: &mut Compute<'a>, quirk: Quirk, is_lost: impl Fn(&Item) -> bool) {
        let (facts, at) = (self.facts, compute.site.extent.start);
        let mut mappings: Vec<Mapping> = Vec::new();
        for mapping in std::mem::take(&mut compute.mappings) {
            let is_plain = mapping.extra.is_none() && mapping.splits.is_empty() && is_lost(&mapping.item);
            let Some((structure, holds_it)) = is_plain.then(|| structure_of(facts, &mapping.item, at)).flatten() else {
                merge(facts, &mut mappings, mapping);
                continue;
            };
            if !holds_it {
                merge(facts, &mut mappings, Mapping::new(Item { clause: None, ..structure }, Motion::In));
                mappings.push(mapping);
                continue;
            }
            let found = presence(facts, &mapping.item.designator, at);
            if found.is_found() && !found.has_parent() {
                let message =
                    format!("the compiler cannot reach `{}` without the rest of its structure", mapping.item.text());
                let help = format!("put `{}` on the device in place of its members", structure.text());
                let error = Diagnostic::new(Code::NotSupported, compute.site.focus(), message).with_help(help);
                self.diagnostics.push(error.caused_by(quirk));
            }
            let motion = if mapping.motion.copies_out() {
                Motion::InOut
            } else if mapping.allocates() {
                Motion::In
            } else {
                mapping.motion
            };
            merge(facts, &mut mappings, Mapping::new(structure, motion));
            mappings.extend(mapping.refreshes());
        }
        compute.mappings = mappings;
    }

    /// Maps a structure that lies in another in place of several of its members, unless one of those is on the device.
    /// That is refused for a variable that the host `may_use` meanwhile.
    pub(super) fn map_inner_structures(
        &mut self,
        site: &Site<'a>,
        mappings: &mut Vec<Mapping>,
        may_use: impl Fn(&Variable) -> bool,
    ) {
        let (facts, at) = (self.facts, site.extent.start);
        let inner_structure = |it: &Mapping| {
            let is_inner = ir::members(&it.item.designator).count() > 1 && is_embedded(facts, &it.item, at);
            let is_new = || presence(facts, &it.item.designator, at).holds.is_empty();
            let mut structure = it.item.clone();
            structure.truncate(facts.language, 1);
            (is_inner && it.is_plain() && it.allocates() && is_new()).then_some(structure)
        };
        let structures = Vec::from_iter(mappings.iter().map(inner_structure));
        let is_shared = |one: &&Item| structures.iter().flatten().filter(|it| it.text() == one.text()).count() > 1;
        if let Some(structure) = structures.iter().flatten().filter(is_shared).find(|it| may_use(&it.variable)) {
            let message = format!("the compiler cannot map several members of `{}` without the rest", structure.text());
            let help = format!("put `{}` on the device in place of its members", structure.text());
            let error = Diagnostic::new(Code::NotSupported, site.focus(), message).with_help(help);
            return self.diagnostics.push(error.caused_by(Quirk::MemberOfElement));
        }
        for (mapping, structure) in std::mem::take(mappings).into_iter().zip(&structures) {
            match structure.as_ref().filter(is_shared) {
                Some(it) => merge(facts, mappings, Mapping::copy(it.clone(), mapping.motion.copies_out())),
                None => mappings.push(mapping),
            }
        }
    }
}

/// Two mappings of one structure become one that does the copies of both.
fn merge(facts: &Facts, mappings: &mut Vec<Mapping>, new: Mapping) {
    let text = |it: &Mapping| facts.language.squeezed(it.item.text()).replace("[0:", "[:");
    let Some(known) = mappings.iter_mut().find(|it| text(it) == text(&new) && it.extra == new.extra) else {
        return mappings.push(new);
    };
    if new.motion.copies_out() || known.motion.copies_out() && new.motion.copies_in() {
        known.motion = Motion::InOut;
    } else if new.motion.copies_in() {
        known.motion = Motion::In;
    }
}

/// The structure around an item that is reached through a pointer variable, and whether the item lies in its bytes.
fn structure_of(facts: &Facts, item: &Item, at: usize) -> Option<(Item, bool)> {
    let designator = &item.designator;
    if facts.shape(&item.variable) != Shape::Pointer || item.variable.is_this() || !ir::has_member(designator) {
        return None;
    }
    let is_followed = |count: &usize| matches!(type_after(facts, designator, *count, at), Some(Type::Pointer(_)));
    let count = (0..designator.member_depth()).rfind(is_followed)?;
    let index = match &designator.selectors[count] {
        Selector::Member { .. } => "",
        Selector::Subscripts(subscripts) if let [Subscript::Index(index)] = &subscripts[..] => &index.text,
        Selector::Subscripts(_) => return None,
    };
    let mut structure = item.clone();
    structure.truncate(facts.language, count);
    structure.select(facts.language, &[(index, "1")]);
    Some((structure, !(count + 1..designator.selectors.len()).any(|it| is_followed(&it))))
}
