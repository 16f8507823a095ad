//! C structures that a kernel needs whole, while a data region around it holds only members that lie inside them.
//!
//! A map cannot extend what is present, so the region has to hold the whole structure.

use std::collections::BTreeSet;

use accomp_host::analysis::Effects;
use accomp_host::facts::Shape;
use accomp_host::tree::symbols::Storage;
use accomp_mappings::profile::Quirk;
use accomp_mappings::{Code, Motion};

use super::kinds::Object;
use crate::adapt::Adapter;
use crate::base::diagnostic::Diagnostic;
use crate::infer::holdings::presence;
use crate::infer::layout::is_embedded;
use crate::input::landmarks::Landmarks;
use crate::ir::{self, Compute, DataRegion, Item, Mapping, Node, Sharing, Site};

impl<'a> Adapter<'_, 'a> {
    /// `held` is what the regions around this one map.
    pub(super) fn hold_parents(&mut self, region: &mut DataRegion<'a>, held: &[Item]) {
        let (facts, site) = (self.facts, region.site);
        let is_part =
            |it: &&Mapping| it.extra.is_none() && it.allocates() && is_embedded(facts, &it.item, site.extent.start);
        for part in Vec::from_iter(region.mappings.iter().filter(is_part).map(|it| it.item.clone())) {
            let is_whole = |it: &Item| it.variable == part.variable && !ir::has_member(&it.designator);
            let Some(whole) = implied(&region.body, &is_whole) else { continue };
            if held.iter().chain(region.mappings.iter().map(|it| &it.item)).any(is_whole)
                || !presence(facts, &whole.item.designator, site.extent.start).holds.is_empty()
            {
                continue;
            }
            // The whole is copied at both ends of the region, so the host must leave it alone in between.
            let (effects, landmarks) = (Effects::of(facts, site.statements), Landmarks::of(facts));
            let is_local = part.variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Local);
            let mut uses = effects.accesses_of(&part.variable).map(|it| it.span);
            let mut calls = effects.calls.iter().map(|it| it.span).filter(|_| !is_local);
            if uses.all(|it| landmarks.is_device_code(it.start)) && calls.all(|it| landmarks.is_device_code(it.start)) {
                region.mappings.push(whole.clone());
                continue;
            }
            let (name, text) = (&part.variable.name, part.text());
            let message =
                format!("this region holds `{text}` without the rest of `{name}`, which a kernel in it needs");
            let error = Diagnostic::new(Code::NoCounterpart, site.focus(), message);
            self.diagnostics.push(error.with_help(format!("name `{}` in a data clause here", whole.item.text())));
            return;
        }
    }

    /// No directive may name a C structure beside a member that lies in it.
    pub(super) fn leave_members_to_parents(&self, site: &Site<'a>, mappings: &mut Vec<Mapping>) {
        let facts = self.facts;
        let is_whole =
            |it: &Mapping| it.item.clause.is_none() && it.allocates() && !ir::has_member(&it.item.designator);
        let wholes = Vec::from_iter(mappings.iter().filter(|it| is_whole(it)).map(|it| it.item.variable.clone()));
        mappings.retain(|it| {
            let is_named_twice = wholes.contains(&it.item.variable) && it.extra.is_none() && !it.always;
            facts.language.is_fortran() || !(is_named_twice && is_embedded(facts, &it.item, site.extent.start))
        });
    }

    /// Where a structure is on the device, a whole member is there as much as a section of it.
    pub(super) fn widen_siblings(&self, site: &Site<'a>, mappings: &mut [Mapping]) {
        let (facts, at) = (self.facts, site.extent.start);
        let members = mappings.iter().map(|it| &it.item).filter(|it| ir::has_member(&it.designator));
        let roots = Vec::from_iter(members.map(|it| it.variable.clone()));
        for Mapping { item, .. } in mappings.iter_mut().filter(|it| !it.always && it.is_plain()) {
            if self.has_quirk(Quirk::MemberHoldsParent)
                && ir::has_member(&item.designator)
                && roots.iter().filter(|&it| *it == item.variable).count() > 1
                && !Object::of(facts, item, at).is_behind_descriptor()
                && presence(facts, &item.designator, at).has_parent()
            {
                item.truncate(facts.language, item.designator.member_depth());
            }
        }
    }

    /// The copies of an array or a structure start from one that is mapped, so that `target` has no clause for them.
    pub(super) fn keep_copies_from_attachments(&self, compute: &mut Compute<'a>) {
        let (facts, at) = (self.facts, compute.site.extent.start);
        let attaches = |it: &Mapping| ir::has_member(&it.item.designator) && !is_embedded(facts, &it.item, at);
        if facts.language.is_fortran()
            || !self.has_quirk(Quirk::CopyBeforeAttachment)
            || !compute.mappings.iter().any(attaches)
        {
            return;
        }
        let on_target = compute.sharing.iter().chain(compute.combined_loop().into_iter().flat_map(|it| &it.sharing));
        let copies = on_target.filter(|it| it.sharing == Sharing::Firstprivate).map(|it| &it.item);
        let large = copies.filter(|it| matches!(facts.shape(&it.variable), Shape::Array | Shape::Aggregate));
        let originals = large.filter(|it| !compute.maps(&it.variable)).map(|it| it.variable.clone());
        let originals = BTreeSet::from_iter(originals);
        compute.mappings.extend(originals.iter().map(|it| Mapping::new(Item::implied(it), Motion::In)));
    }
}

/// A kernel's mapping of a wanted item that no clause of the source names.
fn implied<'n>(nodes: &'n [Node], is_wanted: &impl Fn(&Item) -> bool) -> Option<&'n Mapping> {
    nodes.iter().find_map(|node| match node {
        Node::Compute(compute) => {
            compute.mappings.iter().find(|it| it.item.clause.is_none() && it.allocates() && is_wanted(&it.item))
        }
        Node::Data(region) => implied(&region.body, is_wanted),
        _ => None,
    })
}
