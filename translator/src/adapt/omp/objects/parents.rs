//! Structures that a kernel needs whole, while a data region around it holds only members that lie inside them.
//!
//! A map cannot extend what is present, so the region has to hold the whole structure.

use std::collections::BTreeSet;

use accomp_host::analysis::Effects;
use accomp_host::facts::{Facts, Shape, Variable};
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
            let Some((whole, kernel)) = implied(&region.body, &is_whole) else { continue };
            if held.iter().chain(region.mappings.iter().map(|it| &it.item)).any(is_whole)
                || presence(facts, &whole.item.designator, site.extent.start).is_found()
            {
                continue;
            }
            if is_left_to_kernels(facts, &site, &part.variable) {
                // A pointer is attached only as its structure enters.
                let is_pointer =
                    |it: &&Mapping| it.item.variable == part.variable && it.item.clause.is_none() && !it.allocates();
                region.mappings.extend([whole].into_iter().chain(kernel.iter().filter(is_pointer)).cloned());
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

    /// flang finds Fortran's members only in one piece, and cannot map one with lower bounds of its own beside others. So
    /// a region with both holds their structure.
    pub(super) fn join_members(&self, DataRegion { site, mappings, .. }: &mut DataRegion<'a>) {
        let (facts, at) = (self.facts, site.extent.start);
        let is_inside =
            |it: &Mapping| it.is_plain() && it.allocates() && !it.always && is_embedded(facts, &it.item, at);
        let shifted = mappings.iter().filter(|it| is_inside(it) && Object::of(facts, &it.item, at).is_shifted);
        for variable in BTreeSet::from_iter(shifted.map(|it| it.item.variable.clone())) {
            let (whole, is_own) = (Item::implied(&variable), |it: &Mapping| it.item.variable == variable);
            let own = Vec::from_iter(mappings.iter().filter(|it| is_own(it)));
            if own.len() > 1
                && own.iter().all(|it| it.item.is_member())
                && is_left_to_kernels(facts, site, &variable)
                && own.iter().filter(|it| is_inside(it)).all(|it| {
                    let found = presence(facts, &it.item.designator, at);
                    !found.is_found() && !found.has_parent()
                })
            {
                let parts = Vec::from_iter(mappings.extract_if(.., |it| is_own(it) && is_inside(it)));
                mappings.insert(0, Mapping::copy(whole, parts.iter().any(|it| it.motion.copies_out())));
            }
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

    /// Where a structure is on the device, a whole member is there as much as a section of it. A kernel may also copy
    /// all of a member that nothing holds.
    pub(super) fn widen_siblings(&self, site: &Site<'a>, mappings: &mut [Mapping], is_kernel: bool) {
        let (facts, at) = (self.facts, site.extent.start);
        let members = mappings.iter().map(|it| &it.item).filter(|it| ir::has_member(&it.designator));
        let roots = Vec::from_iter(members.map(|it| it.variable.clone()));
        for Mapping { item, motion, .. } in mappings.iter_mut().filter(|it| !it.always && it.is_plain()) {
            if !self.has_quirk(Quirk::MemberHoldsParent)
                || !ir::has_member(&item.designator)
                || item.designator.own_subscripts().next().is_none()
                || roots.iter().filter(|&it| *it == item.variable).count() < 2
                || Object::of(facts, item, at).is_behind_descriptor()
            {
                continue;
            }
            let found = presence(facts, &item.designator, at);
            if found.has_parent() || (is_kernel && !found.is_found()) {
                item.truncate(facts.language, item.designator.member_depth());
                if is_kernel && motion.copies_out() {
                    *motion = Motion::InOut;
                }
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

/// Whether the host leaves a variable alone during a region, so that all of it may be copied at both ends.
pub fn is_left_to_kernels(facts: &Facts, site: &Site, variable: &Variable) -> bool {
    let (effects, landmarks) = (Effects::of(facts, site.statements), Landmarks::of(facts));
    let is_local = variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Local);
    let uses = effects.accesses_of(variable).map(|it| it.span);
    let calls = effects.calls.iter().map(|it| it.span).filter(|_| !is_local);
    uses.chain(calls).all(|it| landmarks.is_device_code(it.start))
}

/// A kernel's mapping of a wanted item that no clause of the source names, and all its mappings.
fn implied<'n>(nodes: &'n [Node], is_wanted: &impl Fn(&Item) -> bool) -> Option<(&'n Mapping, &'n [Mapping])> {
    nodes.iter().find_map(|node| match node {
        Node::Compute(compute) => {
            let found =
                compute.mappings.iter().find(|it| it.item.clause.is_none() && it.allocates() && is_wanted(&it.item));
            found.map(|it| (it, &compute.mappings[..]))
        }
        Node::Data(region) => implied(&region.body, is_wanted),
        _ => None,
    })
}
