//! What lies on the way from a Fortran variable to one of its parts.

use std::collections::HashSet;
use std::sync::Arc;

use accomp_grammar::syntax::Designator;
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::{Class, Symbol, Type};

use crate::infer::layout::has_shifted_member;
use crate::ir::{self, Item, Route};

/// Types that are nested deeper are taken to have allocatable components.
const MAX_NESTING: usize = 12;

pub struct Object {
    root: Option<Arc<Symbol>>,
    /// `None` for one that is not known, as in an extension that `select type` picks.
    members: Vec<Option<Arc<Symbol>>>,
    /// OpenMP would map more than its own bytes.
    pub is_deep: bool,
    /// It lies in a member with lower bounds of its own, which flang gives a descriptor that is no part of the parent.
    pub is_shifted: bool,
}

impl Object {
    pub fn of(facts: &Facts, item: &Item, offset: usize) -> Self {
        let root = item.variable.symbol.clone();
        let (mut last, mut members) = (root.clone(), Vec::new());
        for name in ir::members(&item.designator) {
            last = last.and_then(|parent| facts.members_named(&parent.ty, name, offset).into_iter().next());
            members.push(last.clone());
        }
        let is_deep = last.is_some_and(|it| {
            is_polymorphic(&it)
                || may_have_allocatables(facts, &it.ty, offset, 0)
                || leads_to_allocatables(facts, &it.ty, offset, &mut HashSet::new())
        });
        Self { root, members, is_deep, is_shifted: has_shifted_member(facts, item, offset) }
    }

    pub fn is_member(&self) -> bool {
        !self.members.is_empty()
    }

    pub fn last(&self) -> Option<&Symbol> {
        self.members.last().unwrap_or(&self.root).as_deref()
    }

    /// It is allocatable or a pointer, or may be.
    pub fn is_dynamic(&self) -> bool {
        self.last().map_or(self.is_member(), Symbol::is_dynamic)
    }

    pub fn is_pointer(&self) -> bool {
        self.last().is_some_and(|it| it.attributes.pointer)
    }

    /// It is a whole allocatable or pointer of a derived type.
    pub fn is_dynamic_structure(&self) -> bool {
        !self.is_member() && self.root.as_ref().is_some_and(|it| it.is_dynamic() && is_derived(&it.ty))
    }

    pub fn has_polymorphic_root(&self) -> bool {
        self.root.as_deref().is_some_and(is_polymorphic)
    }

    /// It is a member, and the variable itself has a descriptor.
    pub fn has_indirect_root(&self) -> bool {
        let is_indirect = |it: &Symbol| it.is_dynamic() || is_polymorphic(it) || it.ty.has_deferred_shape();
        self.is_member() && self.root.as_deref().is_some_and(is_indirect)
    }

    /// One of the members before the last has a descriptor.
    pub fn has_dynamic_parent(&self) -> bool {
        self.members
            .split_last()
            .is_some_and(|(_, parents)| parents.iter().any(|it| it.as_deref().is_none_or(Symbol::is_dynamic)))
    }

    /// It is a member that OpenMP reaches through more than its own descriptor.
    pub fn is_remote(&self) -> bool {
        self.has_indirect_root() || self.has_dynamic_parent() || self.is_shifted
    }

    /// The route by which calls move it.
    pub fn calls(&self) -> Route {
        if self.is_member() && self.is_dynamic() { Route::AttachingCalls } else { Route::Calls }
    }

    /// It is a member whose map takes a descriptor along.
    pub fn is_behind_descriptor(&self) -> bool {
        self.is_member() && (self.is_dynamic() || self.is_remote())
    }
}

/// The types of `iso_c_binding` hold only an address.
pub fn is_derived(ty: &Type) -> bool {
    match ty {
        Type::Array { element, .. } => is_derived(element),
        Type::Named(key) => !matches!(key.as_str(), "c_ptr" | "c_funptr" | "c_devptr"),
        _ => false,
    }
}

/// An `associate` name may be that of a polymorphic object.
fn is_polymorphic(symbol: &Symbol) -> bool {
    symbol.type_text.get(.."class".len()).is_some_and(|it| it.eq_ignore_ascii_case("class"))
        || (matches!(symbol.class, Class::Alias(_)) && is_derived(&symbol.ty))
}

fn may_have_allocatables(facts: &Facts, ty: &Type, offset: usize, depth: usize) -> bool {
    let has = |it: &Arc<Symbol>| {
        it.attributes.allocatable || (!it.attributes.pointer && may_have_allocatables(facts, &it.ty, offset, depth + 1))
    };
    is_derived(ty) && (depth > MAX_NESTING || facts.members(ty, offset).is_none_or(|members| members.iter().any(has)))
}

/// flang also follows pointer components to the allocatables behind them. `seen` has the keys of the types so far.
fn leads_to_allocatables(facts: &Facts, ty: &Type, offset: usize, seen: &mut HashSet<String>) -> bool {
    match ty {
        Type::Array { element, .. } => leads_to_allocatables(facts, element, offset, seen),
        Type::Named(key) if seen.insert(key.clone()) => {
            let members = facts.members(ty, offset).unwrap_or_default();
            members.iter().any(|it| it.attributes.allocatable || leads_to_allocatables(facts, &it.ty, offset, seen))
        }
        _ => false,
    }
}

/// Whether the names in `inner` start with all those in `outer`, and go on.
pub fn is_inside(facts: &Facts, inner: &Designator, outer: &Designator) -> bool {
    let [inner, outer] = [inner, outer].map(|it| ir::path(facts.language, it));
    inner.strip_prefix(&outer).is_some_and(|rest| rest.starts_with('.'))
}

pub fn has_same_names(facts: &Facts, one: &Designator, other: &Designator) -> bool {
    ir::path(facts.language, one) == ir::path(facts.language, other)
}
