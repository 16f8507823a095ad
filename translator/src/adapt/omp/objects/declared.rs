//! Fortran's variables in `declare target`, where the compiler forgets that they are on the device.

use accomp_grammar::syntax::ClauseKind;
use accomp_host::analysis::allocation::is_mirrored;
use accomp_host::facts::Shape;
use accomp_mappings::Motion;
use accomp_mappings::profile::Quirk;

use super::kinds::Object;
use super::routes::{is_declared, may_start_inside};
use crate::adapt::Adapter;
use crate::ir::uses::uses;
use crate::ir::{self, Compute, Item, Mapping, Route, Site};

impl<'a> Adapter<'_, 'a> {
    /// A region gets a copy of the host's value of a scalar that another file declares, unless it maps it.
    pub(super) fn name_declared(&self, compute: &mut Compute<'a>) {
        let facts = self.facts;
        if !self.has_quirk(Quirk::DeclaredElsewhere) || !facts.language.is_fortran() {
            return;
        }
        for variable in uses(facts, compute.site.statements, &compute.body).into_iter().map(|it| it.variable) {
            if facts.shape(&variable) == Shape::Scalar
                && variable.symbol.as_ref().is_some_and(|it| !facts.is_own(it))
                && !compute.maps(&variable)
                && ir::attribute(&compute.sharing, &variable).is_none()
                && facts.resident(&variable).is_some_and(|(_, clause)| clause != ClauseKind::Link)
            {
                compute.mappings.push(Mapping::new(Item::implied(&variable), Motion::IfPresent));
            }
        }
    }

    /// A construct finds a declared allocatable present, and so has nothing to copy. Nor has an entry.
    pub(super) fn spare_declared(&self, site: &Site<'a>, mappings: &mut [Mapping], is_construct: bool) {
        let (facts, at) = (self.facts, site.extent.start);
        for Mapping { item, motion, always, form, .. } in mappings {
            if *always {
                let object = Object::of(facts, item, at);
                let is_misplaced = self.has_quirk(Quirk::DeclaredSectionMisplaced) && !object.is_dynamic();
                if is_misplaced && may_start_inside(item, &object) && is_declared(facts, &item.variable, at) {
                    form.route = Route::Calls;
                }
            } else if (motion.copies_in() || (is_construct && motion.copies_out()))
                && self.has_quirk(Quirk::DeclaredCopiedBack)
                && !ir::has_member(&item.designator)
                && item.variable.symbol.as_ref().is_some_and(|it| it.attributes.allocatable)
                && is_mirrored(facts, &item.variable)
            {
                *motion = if is_construct { Motion::IfPresent } else { Motion::Allocate };
            }
        }
    }
}
