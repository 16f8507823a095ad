//! C pointers and assumed-size arrays that no clause gives a range.
//!
//! Such data has to be on the device already. A compiler for OpenACC may also guess the range, or rely on memory that
//! host and device share, and one for OpenMP does neither.

use accomp_host::analysis::{Effects, Mode, Part};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::symbols::Type;
use accomp_mappings::{Code, Motion};

use super::Inference;
use super::extents::{length, touched};
use super::holdings::{How, Presence, presence};
use super::layout::start_of_assumed_size;
use super::placed::range_start;
use crate::base::diagnostic::{Diagnostic, quoted};
use crate::ir::uses::Use;
use crate::ir::{self, Attribute, Compute, Item, Loop, Mapping, Sharing};

impl Inference<'_, '_> {
    pub(super) fn lacks_range(&self, found: &Use, compute: &Compute) -> bool {
        let variable = &found.variable;
        let is_pointer = found.is_dereferenced && self.facts.shape(variable) == Shape::Pointer;
        // A pointer without a range moves only the address in it.
        let gives_range = |item: &Item| item.variable == *variable && !(is_pointer && item.is_whole());
        (is_pointer || is_assumed_size(variable))
            && !variable.is_this()
            && !compute.mappings.iter().any(|it| gives_range(&it.item))
            && ir::all_loops(&compute.body).iter().all(|inner| !reduces_section_of(inner, variable))
            && compute.device_addresses.iter().all(|it| it.variable != *variable)
            && !self.held.of(variable).any(|held| held.is_device_address || gives_range(&held.item))
            && ir::attribute(&compute.sharing, variable)
                .is_none_or(|it| is_pointer && it.item.is_whole() && it.sharing == Sharing::Firstprivate)
    }
}

pub fn is_assumed_size(variable: &Variable) -> bool {
    let ty = variable.symbol.as_ref().map(|symbol| &symbol.ty);
    matches!(ty, Some(Type::Array { dimensions, .. }) if start_of_assumed_size(dimensions).is_some())
}

/// Such a reduction implies `copy`.
fn reduces_section_of(node: &Loop, pointer: &Variable) -> bool {
    node.levels.gang && ir::attribute(&node.sharing, pointer).is_some_and(Attribute::is_reduced_section)
}

/// Maps the range of each variable that is not surely on the device, which copies nothing if it is there after all.
/// Refuses one that has no known range, unless the program shows that it is there.
pub fn give_ranges(facts: &Facts, compute: &mut Compute, variables: &[Variable], diagnostics: &mut Vec<Diagnostic>) {
    let offset = inside(compute);
    let all = Vec::from_iter(variables.iter().map(|it| (it, presence(facts, &Item::implied(it).designator, offset))));
    // Whoever asks for some data to be present does not rely on shared memory for the rest.
    let is_managed_by_hand = all.iter().any(|(_, it)| it.is_expected)
        || compute.mappings.iter().any(|it| it.motion == Motion::Present && it.item.clause.is_some());
    let mut lacking = Vec::new();
    for (variable, found) in &all {
        let later_start = found.sections().find(|it| it.starts_later).filter(|_| !facts.language.is_fortran());
        // OpenMP looks for data only at the pointer, unless this procedure's own clause has told where it starts.
        let is_found_at_start = later_start.is_none() || found.holds.iter().all(|it| it.here.is_some());
        let is_taken_on_trust = compute.expects_present && !found.is_absent_on_some_path;
        if is_taken_on_trust || found.may_be(How::DeviceAddress) || found.is_on_every_path && is_found_at_start {
            continue;
        }
        if let Some(item) = range(facts, compute, variable, found) {
            map(facts, compute, item);
        } else if let Some(section) = later_start.filter(|_| !is_found_at_start) {
            match section.designator.selectors.last().and_then(range_start).filter(|it| it.text.parse::<i64>().is_ok())
            {
                Some(first) => {
                    compute.mappings.push(Mapping::new(Item::behind(variable, &first.text, "0"), Motion::Present))
                }
                None => lacking.push(variable.name.as_str()),
            }
        } else {
            let is_shown = match found.is_absent_on_some_path {
                // The condition may keep the region on the host there.
                true => found.is_found() && compute.dispatch.condition.is_some(),
                false => found.is_found() || found.doubt.is_none() || is_managed_by_hand,
            };
            lacking.extend((!is_shown).then_some(variable.name.as_str()));
        }
    }
    if !lacking.is_empty() {
        let message =
            format!("no clause gives the range of {}, and nothing shows it to be on the device", quoted(lacking));
        diagnostics.push(Diagnostic::new(Code::MissingRange, compute.site.focus(), message));
    }
}

/// A place where a region's own clauses hold, since they may name the same data in another way.
pub fn inside(compute: &Compute) -> usize {
    compute.site.statements.first().map_or(compute.site.extent.start, |first| first.span.start)
}

/// All of an allocation is more than a clause elsewhere may have put on the device.
fn range(facts: &Facts, compute: &Compute, variable: &Variable, found: &Presence) -> Option<Item> {
    touched(facts, compute.site.statements, variable).or_else(|| {
        let length = (!found.is_found()).then(|| length(facts, variable, compute.site.extent.start))??;
        Some(Item::behind(variable, "0", &length))
    })
}

/// Copies a section, in place of what was implied for its variable.
pub fn map(facts: &Facts, compute: &mut Compute, item: Item) {
    let effects = Effects::of(facts, compute.site.statements);
    let is_pointer = facts.shape(&item.variable) == Shape::Pointer;
    let is_written =
        effects.accesses_of(&item.variable).any(|it| it.mode != Mode::Read && !(is_pointer && it.part == Part::Whole));
    compute.mappings.retain(|it| it.item.variable != item.variable || it.item.clause.is_some());
    compute.sharing.retain(|it| !is_pointer || it.item.variable != item.variable);
    compute.mappings.push(Mapping::copy(item, is_written));
}
