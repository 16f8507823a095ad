//! Whether the device's copy of a variable may have other values than the host's.

use accomp_grammar::Span;
use accomp_host::analysis::{Access, Effects, Mode, Part};
use accomp_host::facts::{Facts, Shape};
use accomp_host::tree::symbols::Storage;

use super::{How, Relation, presence};
use crate::ir::{Compute, Item, Sharing};

/// The arrays, structures and sections in `firstprivate` that may have other values on the device.
pub fn stale_originals(facts: &Facts, compute: &Compute) -> Vec<Item> {
    let offset = compute.site.extent.start;
    let copied = compute.sharing.iter().filter(|it| it.sharing == Sharing::Firstprivate).map(|it| &it.item);
    let is_data = |it: &&Item| !it.is_whole() || matches!(facts.shape(&it.variable), Shape::Array | Shape::Aggregate);
    let may_be_stale =
        |it: &&Item| may_differ(facts, it, offset) || presence(facts, &it.designator, offset).doubt.is_some();
    copied.filter(is_data).filter(may_be_stale).cloned().collect()
}

/// Whether the device is seen to have a copy of an item, which may have other values than the host's.
pub fn may_differ(facts: &Facts, item: &Item, offset: usize) -> bool {
    let is_local =
        item.variable.symbol.as_ref().is_some_and(|it| it.storage != Storage::Static && !it.attributes.target);
    let is_left_alone = |extent: Span| {
        facts.procedure_at(offset).is_some_and(|procedure| {
            let effects = Effects::of(facts, &procedure.body.statements);
            // Another name may lead to the data behind a pointer.
            let is_earlier_store =
                |it: &Access| it.mode != Mode::Read && it.part != Part::Whole && it.span.start < offset;
            (item.is_whole() || !effects.accesses_in(extent).any(is_earlier_store))
                && effects.accesses_of(&item.variable).all(|it| it.mode == Mode::Read || !extent.contains(it.span))
                && (is_local || effects.calls.iter().all(|it| !extent.contains(it.span)))
        })
    };
    let found = presence(facts, &item.designator, offset);
    let mut holds =
        found.holds.iter().filter(|hold| hold.how != How::DeviceAddress && hold.relation != Relation::Member);
    holds.any(|hold| !(hold.is_direct && hold.copied_for.is_some_and(is_left_alone)))
}
