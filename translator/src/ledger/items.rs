//! The entries of the items that data clauses list.

use accomp_grammar::Model;
use accomp_grammar::syntax::Selector;
use accomp_grammar::words;
use accomp_host::analysis::Effects;
use accomp_host::analysis::Part;
use accomp_host::facts::{Gap, Shape};
use accomp_host::tree::symbols::{Rare, Storage};
use accomp_mappings::Code;
use accomp_mappings::Motion;

use super::attributes::lacking;
use super::gaps::unknown;
use super::{Closing, Ledger};
use crate::base::diagnostic::Diagnostic;
use crate::infer::holdings::{How, Relation, presence};
use crate::infer::layout::is_embedded;
use crate::ir::Compute;
use crate::ir::{self, Item, Mapping, Site, StandIn};

impl Ledger<'_, '_> {
    pub(super) fn mappings(&mut self, site: &Site, mappings: &mut Vec<Mapping>, stand_ins: &[StandIn]) {
        mappings.retain(|mapping| {
            let item = &mapping.item;
            if item.clause.is_none() || stand_ins.iter().any(|it| it.variable == item.variable) {
                return true;
            }
            let is_left_out = self.may_be_present_pointer(mapping, site);
            let closing = match is_left_out {
                true => {
                    Closing::Conservative("it is left out, since both a pointer and an array are found on the device")
                }
                false => self.listed(item).and(|| self.in_union(item, site)).and(|| self.moved(mapping, site)),
            };
            self.enter(item.designator.text.span, closing);
            !is_left_out
        });
    }

    /// In C the clause for a device address depends on whether the item is a pointer or an array.
    pub(super) fn addresses(&mut self, items: &[Item]) {
        for item in items.iter().filter(|it| it.clause.is_some()) {
            let is_parameter =
                item.variable.symbol.as_ref().is_some_and(|it| matches!(it.storage, Storage::Parameter(_)));
            let closing = match self.facts.classify(&item.variable) {
                Err(gap)
                    if self.to == Model::Omp
                        && !self.is_fortran()
                        && !is_parameter
                        && !self.is_spelt_as_pointer(item) =>
                {
                    refusal(item, &gap, "a pointer takes another clause than an array")
                }
                _ => self.listed(item),
            };
            self.enter(item.designator.text.span, closing);
        }
    }

    /// Only a pointer may stand in `deviceptr`.
    fn is_spelt_as_pointer(&self, item: &Item) -> bool {
        item.clause.is_some_and(|clause| clause.of(self.facts.source).starts_with("deviceptr"))
    }

    fn listed(&self, item: &Item) -> Closing {
        let forbids = |rare: Rare| match rare {
            Rare::ThreadLocal => Some("each host thread has its own"),
            Rare::Register => Some("it has no address"),
            Rare::Coarray => Some("it is a coarray"),
            Rare::Binding => Some("it is a structured binding"),
            Rare::Equivalenced | Rare::Pointee | Rare::Unread => None,
        };
        let reason = self.facts.rare_attributes(&item.variable).into_iter().find_map(forbids);
        let reason = reason.filter(|_| self.to == Model::Omp);
        reason.map_or(Closing::Translated, |reason| lacking(&item.variable, item.designator.text.span, reason))
    }

    /// OpenMP maps no member of a union.
    fn in_union(&self, item: &Item, site: &Site) -> Closing {
        let is_union = |count: usize| {
            let mut parent = item.designator.clone();
            parent.selectors.truncate(count);
            self.facts.last_symbol(&parent, site.extent.start).is_some_and(|it| {
                let declaration =
                    self.facts.source.get(it.declaration.range()).filter(|text| text.contains(&it.name.text));
                it.type_text.starts_with("union") || declaration.is_some_and(|it| words(it).next() == Some("union"))
            })
        };
        if self.to == Model::Acc || self.is_fortran() || !(0..item.designator.member_depth()).any(is_union) {
            return Closing::Translated;
        }
        let error = Diagnostic::new(
            Code::NoCounterpart,
            item.designator.text.span,
            format!("OpenMP cannot map `{}`, which is in a union", item.text()),
        );
        Closing::Refused(error.with_help("point a local pointer at the data, and use that"))
    }

    /// Both models take the members on one construct for one piece of their structure, which cannot join what entered apart.
    pub(super) fn members_apart(&mut self, compute: &Compute) {
        let (facts, at) = (self.facts, compute.site.extent.start);
        let members =
            Vec::from_iter(compute.mappings.iter().map(|it| &it.item).filter(|it| ir::has_member(&it.designator)));
        for (position, item) in members.iter().enumerate() {
            let mut siblings = members[..position].iter().filter(|it| it.variable == item.variable);
            let entries = |it: &Item| {
                let found = presence(facts, &it.designator, at);
                let is_inside = is_embedded(facts, it, at) && !found.has_parent();
                let holds = found.holds.iter().filter(|it| it.how == How::Entry && it.relation == Relation::Same);
                Vec::from_iter(holds.filter(|_| is_inside).map(|it| (it.here, it.is_direct)))
            };
            let is_apart = |other: &&&Item| {
                let (these, those) = (entries(item), entries(other));
                !these.is_empty()
                    && !those.is_empty()
                    && these.iter().all(|it @ (here, is_direct)| !is_direct || here.is_some() && !those.contains(it))
            };
            if let Some(other) = siblings.find(is_apart) {
                let message = format!(
                    "`{}` and `{}` enter the device apart, and one construct cannot name both",
                    other.text(),
                    item.text()
                );
                let error = Diagnostic::new(Code::NoCounterpart, compute.site.focus(), message);
                return self.enter(
                    item.designator.text.span,
                    Closing::Refused(error.with_help("enter them in one directive, or enter their structure")),
                );
            }
        }
    }

    /// `present(p)` means the target of a C pointer, and OpenMP would map the pointer itself.
    fn may_be_present_pointer(&self, Mapping { item, motion, .. }: &Mapping, site: &Site) -> bool {
        let is_used_as_scalar = || {
            let effects = Effects::of(self.facts, site.statements);
            let mut accesses = effects.accesses_of(&item.variable);
            effects.calls.is_empty() && accesses.all(|it| it.part == Part::Whole)
        };
        self.to == Model::Omp
            && !self.is_fortran()
            && *motion == Motion::Present
            && item.is_whole()
            && self.facts.shape(&item.variable) == Shape::Unknown
            && !is_used_as_scalar()
    }

    fn moved(&self, Mapping { item, motion, .. }: &Mapping, site: &Site) -> Closing {
        let (variable, offset) = (&item.variable, site.extent.start);
        let last = self.facts.last_symbol(&item.designator, offset);
        let gap = || {
            self.facts.classify(variable).err().unwrap_or_else(|| {
                Gap::Type(last.iter().chain(&variable.symbol).map(|it| it.type_text.clone()).next().unwrap_or_default())
            })
        };
        let is_bare = !matches!(item.designator.selectors.last(), Some(Selector::Subscripts(_)));
        let may_be_constant = || {
            let is_only_read = matches!(motion, Motion::In | Motion::InOut | Motion::Present | Motion::IfPresent);
            let is_assigned =
                self.facts.procedures_around(offset).any(|it| self.facts.usage_in(it, &variable.key).is_assigned);
            variable.symbol.is_none() && is_only_read && !is_assigned && !ir::has_member(&item.designator)
        };
        let consequence = match self.to {
            Model::Omp if self.is_fortran() && may_be_constant() => {
                "it may be a named constant, which OpenMP cannot map"
            }
            Model::Omp
                if !self.is_fortran()
                    && last.is_none()
                    && is_bare
                    && *motion == Motion::Present
                    && !item.is_whole() =>
            {
                "a member that is a pointer takes another clause than an array"
            }
            Model::Acc if self.is_fortran() && last.as_ref().is_none_or(|it| self.facts.has_unknown_components(it)) => {
                "OpenMP would also map any allocatable components that it has"
            }
            Model::Omp | Model::Acc => return Closing::Translated,
        };
        refusal(item, &gap(), consequence)
    }
}

fn refusal(item: &Item, gap: &Gap, consequence: &str) -> Closing {
    Closing::Refused(unknown(&item.variable, gap, item.designator.text.span, consequence))
}
