//! A firstprivate copy starts from the host's value, also where the device holds another.

use accomp_grammar::Language;
use accomp_host::facts::{Facts, Shape};
use accomp_host::tree::symbols::Type;
use accomp_mappings::Code;
use accomp_mappings::profile::Quirk;

use super::Adapter;
use crate::base::diagnostic::Diagnostic;
use crate::infer::holdings::{may_differ, presence};
use crate::infer::reduced_types::is_number;
use crate::ir::{Compute, Item, Outlives, Sharing, StandIn};

impl<'a> Adapter<'_, 'a> {
    /// On a separate `teams`, `firstprivate` copies what the device holds. So do the copies of a C section.
    pub(super) fn start_from_host_in_omp(&mut self, compute: &mut Compute<'a>) {
        let mut copies = compute.sharing.iter().chain(compute.combined_loop().into_iter().flat_map(|it| &it.sharing));
        let is_apart_anyway = (compute.dispatch.queue.is_some() && self.has_quirk(Quirk::CombinedDependDropped))
            || copies.any(|copy| !copy.is_reduction() && compute.listed().any(|it| it.variable == copy.item.variable));
        let quirk = Some(Quirk::NoFirstprivateOnTarget).filter(|&it| self.has_quirk(it));
        let is_fortran = self.facts.language.is_fortran();
        for item in std::mem::take(&mut compute.stale_originals) {
            let is_copied_from_device = match self.facts.shape(&item.variable) {
                Shape::Array | Shape::Aggregate if is_fortran => is_apart_anyway || quirk.is_some(),
                _ => !is_fortran && (!item.is_whole() || compute.maps(&item.variable)),
            };
            if !is_copied_from_device {
                continue;
            }
            if can_be_copied(self.facts, &item) {
                stand_in(compute, &item);
            } else if may_differ(self.facts, &item, compute.site.extent.start) {
                let message = format!("the copies of `{}` would start from the device's data", item.text());
                let error = Diagnostic::new(Code::DeviceOriginal, item.designator.text.span, message);
                self.diagnostics.push(error.caused_by(quirk.filter(|_| is_fortran)));
            }
        }
    }

    pub(super) fn start_from_host_in_acc(&self, compute: &mut Compute<'a>) {
        let copied = compute.sharing.iter().filter(|it| it.sharing == Sharing::Firstprivate).map(|it| &it.item);
        let (facts, at) = (self.facts, compute.site.extent.start);
        let is_stale = |item: &&Item| {
            let is_held_in_part = || presence(facts, &item.designator, at).sections().next().is_some();
            let may_leave_first =
                || compute.dispatch.queue.is_some() && presence(facts, &item.designator, at).is_found();
            // The copies of what the region also maps are meant to start from the device's value.
            self.has_quirk(Quirk::FirstprivateFromDevice)
                && !compute.maps(&item.variable)
                && (facts.shape(&item.variable) == Shape::Scalar || can_be_copied(facts, item))
                && (may_differ(facts, item, at) || is_held_in_part() || may_leave_first())
        };
        for item in Vec::from_iter(copied.filter(is_stale).cloned()) {
            stand_in(compute, &item);
        }
    }
}

/// Whether another such array or structure can be declared, and given its value.
fn can_be_copied(facts: &Facts, item: &Item) -> bool {
    let Some(symbol) = &item.variable.symbol else { return false };
    let mut element = &symbol.ty;
    while let Type::Array { element: inner, .. } = element {
        element = inner;
    }
    match facts.language.is_fortran() {
        true => is_number(element),
        false => {
            item.is_whole()
                && !symbol.type_text.is_empty()
                && !matches!(element, Type::Pointer(_) | Type::Unknown)
                && (is_number(element) || facts.language == Language::C || facts.shape_of(symbol) == Shape::Aggregate)
        }
    }
}

/// Nothing holds a new variable.
pub(super) fn stand_in(compute: &mut Compute, item: &Item) {
    if compute.stand_ins.iter().all(|it| it.variable != item.variable) {
        compute.stand_ins.push(StandIn {
            variable: item.variable.clone(),
            starts_set: true,
            is_returned: false,
            may_be_held: false,
        });
        compute.dispatch.outlives = Some(Outlives::Data);
    }
}
