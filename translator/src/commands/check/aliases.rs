//! Data that a clause knows by one name, and the code by another.

use std::collections::BTreeSet;

use accomp_host::analysis::{Collector, Step};
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::symbols::Rare;
use accomp_mappings::Motion;

use super::course::{Course, HostCode};
use super::mentions::is_local;
use super::{Checker, Holder};

/// What the code of a construct uses, and the construct does not map itself.
#[derive(Default)]
pub struct OtherNames {
    /// Pointers, references, and structures through whose members the code follows one.
    pointers: BTreeSet<Variable>,
    /// The arrays that a pointer may lead to.
    targets: BTreeSet<Variable>,
    /// Some variable has no storage of its own, and may lie on any other.
    has_pointee: bool,
    has_equivalence: bool,
}

fn is(variable: &Variable, rare: &Rare) -> bool {
    variable.symbol.as_ref().is_some_and(|it| it.attributes.rare.contains(rare))
}

impl<'a> Checker<'_, 'a> {
    fn is_indirect(&self, variable: &Variable) -> bool {
        self.facts.shape(variable) == Shape::Pointer
            || variable.symbol.as_ref().is_none_or(|it| it.attributes.pointer || it.attributes.reference)
    }

    pub(super) fn other_names(&self, holder: &Holder<'_, 'a>) -> OtherNames {
        let mapped: BTreeSet<&Variable> =
            holder.stated().filter(|it| it.motion != Motion::Present).map(|it| &it.item.variable).collect();
        let (host, mut names) = (HostCode::at(self.facts, holder.site.extent.start), OtherNames::default());
        let is_pointer =
            |step: &Step| matches!(step, Step::Follow(it) if it.as_ref().is_none_or(|it| !it.attributes.allocatable));
        for reference in Collector::over(self.facts, holder.site.statements).references {
            let variable = &reference.access.variable;
            names.has_pointee |= is(variable, &Rare::Pointee);
            names.has_equivalence |= is(variable, &Rare::Equivalenced);
            if mapped.contains(variable) {
                continue;
            } else if self.is_indirect(variable) || reference.steps.iter().any(is_pointer) {
                names.pointers.insert(variable.clone());
            } else if matches!(self.facts.shape(variable), Shape::Array | Shape::Aggregate)
                && (!is_local(variable) || host.as_ref().is_none_or(|it| it.may_have_alias(variable)))
            {
                names.targets.insert(variable.clone());
            }
        }
        names
    }

    /// Whether one of the other names could stand for a variable's data.
    pub(super) fn has_alias(&self, names: &OtherNames, variable: &Variable) -> bool {
        let is_target =
            variable.symbol.as_ref().is_some_and(|it| it.attributes.target) || !self.facts.language.is_fortran();
        names.has_pointee
            || is(variable, &Rare::Pointee)
            || (names.has_equivalence && is(variable, &Rare::Equivalenced))
            || (is_target && names.pointers.iter().any(|other| other != variable))
            || (self.is_indirect(variable) && !names.targets.is_empty())
    }

    /// Whether a clause may hold a variable's data under a name that the search for it does not follow.
    pub(super) fn may_be_held_as_another(&self, course: &Course, variable: &Variable, offset: usize) -> bool {
        let facts = self.facts;
        let mut moved = course
            .operations
            .iter()
            .flat_map(|operation| operation.moves().map(|(it, _)| facts.variable(&it.base.text, it.base.span.start)));
        let may_be_bound = HostCode::at(facts, offset).is_none_or(|it| it.may_have_alias(variable));
        [Rare::Equivalenced, Rare::Pointee, Rare::Binding].iter().any(|it| is(variable, it))
            || moved.any(|it| it != *variable && (is(&it, &Rare::Pointee) || (may_be_bound && it.is_reference())))
    }
}
