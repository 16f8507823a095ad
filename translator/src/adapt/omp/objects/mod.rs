//! Chooses how each item reaches the device, where a plain `map` would not do what the source means.
//!
//! OpenACC moves only the bytes that an item names. OpenMP also maps a Fortran item's allocatable components, its
//! descriptor and the part of its parent that holds that descriptor.

mod declared;
mod kernels;
mod kinds;
mod missing;
mod optionals;
mod parents;
mod paths;
mod routes;

use accomp_host::analysis::jumps_out;
use accomp_mappings::profile::Quirk;
use accomp_mappings::{Code, Motion};

use crate::adapt::{Adapter, dispatch_of, mappings_of};
use crate::base::options::Memory;
use crate::infer::storage::{self, Change};
use crate::ir::{self, Elementwise, Item, Mapping, Node, Site};

impl<'a> Adapter<'_, 'a> {
    /// `held` is what the data regions around the nodes map.
    pub(super) fn route_objects(&mut self, nodes: &mut [Node<'a>], held: &mut Vec<Item>) {
        let has_descriptors = self.facts.language.is_fortran() && self.options.memory == Memory::Separate;
        for node in nodes {
            if let Node::Compute(compute) = node
                && self.has_quirk(Quirk::AbsentOptional)
            {
                self.pass_optionals(compute);
            }
            if has_descriptors && let Some((site, _)) = dispatch_of(node) {
                let is_update = matches!(node, Node::Update(_));
                let is_construct = !is_update && !matches!(node, Node::Enter(_) | Node::Exit(_));
                if let Some(mappings) = mappings_of(node).filter(|_| !is_update) {
                    self.widen_siblings(&site, mappings, false);
                    self.spare_declared(&site, mappings, is_construct);
                }
            }
            match node {
                Node::Data(region) => {
                    let outside = held.len();
                    if has_descriptors && self.has_quirk(Quirk::MemberHoldsParent) {
                        self.join_members(region);
                    }
                    if !self.facts.language.is_fortran()
                        && self.options.memory == Memory::Separate
                        && self.has_quirk(Quirk::MemberOfElement)
                    {
                        let (facts, site) = (self.facts, region.site);
                        self.map_inner_structures(&site, &mut region.mappings, |it| {
                            !parents::is_left_to_kernels(facts, &site, it)
                        });
                    }
                    let items = Vec::from_iter(region.mappings.iter().map(|it| it.item.clone()));
                    self.guard_missing(&region.site, &region.dispatch, &mut region.mappings, true);
                    if has_descriptors {
                        self.route_region(&region.site, &mut region.mappings, held);
                    }
                    self.check_separate_exits(&region.site, &region.mappings);
                    held.extend(items);
                    self.route_objects(&mut region.body, held);
                    held.truncate(outside);
                    if !self.facts.language.is_fortran() && self.options.memory == Memory::Separate {
                        self.hold_parents(region, held);
                        self.leave_members_to_parents(&region.site, &mut region.mappings);
                    }
                }
                Node::DeviceView(view) => self.route_objects(&mut view.body, held),
                Node::Compute(compute) | Node::Elementwise(Elementwise { compute, .. }) => {
                    self.guard_missing(&compute.site, &compute.dispatch, &mut compute.mappings, true);
                    if self.options.memory == Memory::Separate {
                        if self.has_quirk(Quirk::MemberOfElement) && !self.facts.language.is_fortran() {
                            self.map_structures(compute, Quirk::MemberOfElement, Item::is_in_element);
                            self.map_inner_structures(&compute.site, &mut compute.mappings, |_| false);
                        }
                        self.map_used_members(compute, held);
                        if has_descriptors {
                            self.widen_siblings(&compute.site, &mut compute.mappings, true);
                        }
                        self.leave_members_to_parents(&compute.site, &mut compute.mappings);
                        self.keep_copies_from_attachments(compute);
                    }
                    self.name_declared(compute);
                }
                Node::Enter(entry) => {
                    self.guard_missing(&entry.site, &entry.dispatch, &mut entry.mappings, true);
                    if has_descriptors {
                        self.route_entry(&entry.site, &mut entry.mappings);
                    }
                }
                Node::Exit(exit) => {
                    self.guard_missing(&exit.site, &exit.dispatch, &mut exit.mappings, false);
                    if has_descriptors {
                        self.route_apart(&exit.site, &mut exit.mappings);
                    }
                }
                Node::Update(update) => {
                    self.guard_missing(&update.site, &update.dispatch, &mut update.mappings, false);
                    if has_descriptors {
                        self.route_update(&update.site, &mut update.mappings);
                    }
                }
                Node::ScopedData(data) if has_descriptors => self.route_apart(&data.site, &mut data.mappings),
                _ => {}
            }
        }
    }

    /// A C member that leaves in a directive of its own is found through its pointer, which has to be the same by then.
    fn check_separate_exits(&mut self, site: &Site<'a>, mappings: &[Mapping]) {
        if self.facts.language.is_fortran() {
            return;
        }
        let has_jumps = !jumps_out(site.statements).is_empty();
        let leaves_apart = |it: &&Mapping| {
            !matches!(it.motion, Motion::Present | Motion::IfPresent)
                && ir::has_member(&it.item.designator)
                && !it.item.text().ends_with(accomp_grammar::is_in_word)
                && (has_jumps || !it.stays_on_construct(mappings))
        };
        for Mapping { item, .. } in mappings.iter().filter(leaves_apart) {
            let events = storage::events(self.facts, item, site.extent.start);
            if let Some(event) = events.iter().find(|it| it.change != Change::Freed && site.extent.contains(it.span)) {
                let message =
                    format!("the pointer in `{}` changes here, before that data leaves the device", item.text());
                self.report(Code::RepointedData, event.span, message);
            }
        }
    }
}
