//! The clauses that name device addresses. OpenACC takes fewer kinds of variable in them.

use accomp_grammar::syntax::ClauseKind;
use accomp_host::facts::Shape;
use accomp_host::tree::symbols::{Intent, Storage, Type};
use accomp_mappings::{Code, Motion};

use super::{Hold, Raised, Raiser, offset};
use crate::base::diagnostic::Diagnostic;
use crate::infer::holdings::{How, presence};
use crate::input::regions::Construct;
use crate::ir::{Attribute, Compute, Item, Mapping, Sharing};
use crate::raise::items::{items, without_section};

impl<'a> Raiser<'_, 'a> {
    pub(super) fn addresses(&self, construct: &Construct<'a>, kinds: [ClauseKind; 2]) -> Vec<Item> {
        let listed = construct.syntax().clauses.iter().filter(|clause| kinds.contains(&clause.kind));
        let listed = listed.flat_map(|clause| items(self.facts, clause, offset(construct)));
        listed.map(|item| without_section(self.facts.language, item)).collect()
    }

    /// `use_device` takes arrays and the pointers that lead to them.
    pub(super) fn check_views(&self, items: &[Item], construct: &Construct<'a>) -> Raised<()> {
        let is_unfit = |item: &&Item| {
            self.facts.last_symbol(&item.designator, offset(construct)).is_some_and(|it| {
                !it.attributes.pointer && matches!(self.facts.shape_of(&it), Shape::Scalar | Shape::Aggregate)
            })
        };
        let Some(item) = items.iter().find(is_unfit) else { return Ok(()) };
        let message = format!("OpenACC has no device address for `{}`, which is no array or pointer", item.text());
        Err(Diagnostic::new(Code::NoCounterpart, item.designator.text.span, message)
            .with_help("name the array itself, or a pointer to the data"))
    }

    /// `deviceptr` takes C's pointers, and Fortran's dummy arguments that have no descriptor of their own.
    pub(super) fn settle_addresses(&self, compute: &mut Compute<'a>, target: &Construct<'a>) -> Raised<()> {
        for item in std::mem::take(&mut compute.device_addresses) {
            let Some(symbol) = self.facts.last_symbol(&item.designator, offset(target)) else {
                compute.device_addresses.push(item);
                continue;
            };
            let stated_by = target.syntax().clauses.iter().find(|it| Some(it.span) == item.clause).map(|it| it.kind);
            let is_c_ptr = matches!(&symbol.ty, Type::Named(key) if key.starts_with("c_ptr"));
            let is_fit = match self.facts.language.is_fortran() {
                true => {
                    matches!(symbol.storage, Storage::Parameter(intent) if intent != Intent::Value)
                        && !(symbol.attributes.pointer || symbol.attributes.allocatable)
                }
                false => matches!(self.facts.shape_of(&symbol), Shape::Pointer | Shape::Unknown),
            };
            let is_mapped = || {
                let found = presence(self.facts, &item.designator, offset(target));
                self.hold_of(&item.variable) != Some(Hold::DeviceAddress)
                    && found.is_found()
                    && !found.may_be(How::DeviceAddress)
            };
            if is_c_ptr && stated_by == Some(ClauseKind::IsDevicePtr) {
                compute.sharing.push(Attribute { item, sharing: Sharing::Firstprivate });
            } else if is_fit {
                compute.device_addresses.push(item);
            } else if is_mapped() {
                compute.mappings.push(Mapping::new(item, Motion::Present));
            } else {
                let message = format!("OpenACC cannot take `{}` as data that is at a device address", item.text());
                let help = match self.facts.language.is_fortran() {
                    true => "move the region into a procedure that gets the data as an array argument",
                    false => "reach the data through a pointer, and name that in `is_device_ptr`",
                };
                return Err(Diagnostic::new(Code::NoCounterpart, target.directive.focus(), message).with_help(help));
            }
        }
        Ok(())
    }
}
