//! C structures of which only the data behind a pointer member is mapped.
//!
//! OpenACC copies such a structure in for each compute construct, and points the copy at the data. OpenMP has to be
//! told both, or the device would follow the host's pointer.

use accomp_grammar::syntax::{Designator, Selector};
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::symbols::Type;
use accomp_mappings::Motion;

use super::Inference;
use super::layout::type_after;
use super::placed::{Holder, Placement, range_start};
use crate::ir::{Compute, Item, Mapping, path};

impl<'a> Inference<'_, 'a> {
    pub(super) fn map_parents(&self, variable: &Variable, compute: &mut Compute<'a>) {
        let (language, offset) = (self.facts.language, compute.site.extent.start);
        let is_in_force =
            |it: &&Placement| it.extent.holds(offset) || matches!(it.holder, Holder::Entry | Holder::Scope);
        let is_placed = |object: &Designator, compute: &Compute| {
            self.placed.of_object(object).iter().any(|it| is_in_force(&it))
                || compute.mappings.iter().any(|it| path(language, &it.item.designator) == path(language, object))
        };
        let implied = |designator: &Designator, count: usize, range: Option<(&str, &str)>| {
            let mut item = Item { designator: designator.clone(), ..Item::implied(variable) };
            item.truncate(language, count);
            range.into_iter().for_each(|range| item.select(language, &[range]));
            item
        };
        for placement in self.placed.of_members(variable).filter(is_in_force) {
            // Another function may have the structure itself under this name, or a pointer to it.
            let mut designator = placement.designator.clone();
            if let Some(Selector::Member { arrow, .. }) = designator.selectors.first_mut() {
                match self.facts.shape(variable) {
                    Shape::Pointer => *arrow = true,
                    Shape::Aggregate => *arrow = false,
                    _ => {}
                }
            }
            let designator = &designator;
            let names = designator.selectors.iter().take_while(|it| matches!(it, Selector::Member { .. })).count();
            let is_pointer = matches!(type_after(self.facts, designator, names, offset), Some(Type::Pointer(_)));
            if !is_pointer || names == designator.selectors.len() {
                continue;
            }
            let mut is_detached =
                compute.mappings.iter().any(|it| it.item.clause.is_none() && it.item.variable == *variable);
            for (count, selector) in designator.selectors[..names].iter().enumerate() {
                let is_arrow = matches!(selector, Selector::Member { arrow: true, .. });
                let parent = implied(designator, count, is_arrow.then_some(("", "1")));
                let is_in_object = !is_arrow && parent.is_of_object();
                if (is_arrow || count == 0) && !is_in_object && !is_placed(&parent.designator, compute) {
                    let is_constant = variable
                        .symbol
                        .as_ref()
                        .is_some_and(|it| it.attributes.constant || it.attributes.constant_target);
                    compute.mappings.push(Mapping::copy(parent, !is_constant));
                    is_detached = true;
                }
            }
            let is_named =
                compute.mappings.iter().any(|it| path(language, &it.item.designator) == path(language, designator));
            if is_detached && !is_named {
                let first = range_start(&designator.selectors[names]).map_or("", |first| &first.text);
                compute.mappings.push(Mapping::new(implied(designator, names, Some((first, "0"))), Motion::Present));
            }
        }
    }
}
