//! The members of structures that a kernel has to name.
//!
//! OpenACC copies a structure that no clause names, and only its own bytes. OpenMP maps no more of a structure once a
//! clause names a member, and in Fortran it maps either every allocatable component or, on flang, nothing but those.

use accomp_grammar::Span;
use accomp_grammar::syntax::{Designator, Leaf, Selector};
use accomp_host::analysis::Effects;
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::symbols::{Class, Type};
use accomp_mappings::profile::Quirk;
use accomp_mappings::{Code, Motion};
use foldhash::HashMap;

use super::kinds::{Object, has_same_names, is_derived, is_inside};
use super::paths::{Path, paths};
use crate::adapt::Adapter;
use crate::input::landmarks::Landmarks;
use crate::ir::{self, Compute, Extra, Item, Mapping, Route};

impl<'a> Adapter<'_, 'a> {
    pub(super) fn map_used_members(&mut self, compute: &mut Compute<'a>, held: &[Item]) {
        let (facts, is_fortran) = (self.facts, self.facts.language.is_fortran());
        let is_structure = |variable: &Variable| match is_fortran {
            true => variable
                .symbol
                .as_ref()
                .is_some_and(|it| matches!(it.class, Class::Variable | Class::Alias(_)) && is_derived(&it.ty)),
            false => {
                compute.mappings.iter().any(|it| it.item.variable == *variable && ir::has_member(&it.item.designator))
            }
        };
        let effects = Effects::of(facts, compute.site.statements);
        let mut variables =
            compute.mappings.iter().map(|it| &it.item.variable).chain(effects.accesses.iter().map(|it| &it.variable));
        if !variables.any(is_structure) {
            return;
        }
        let mut used = paths(facts, compute.site.statements, is_structure);
        for mapping in compute.mappings.iter().filter(|it| is_structure(&it.item.variable)) {
            used.entry(mapping.item.variable.clone()).or_default();
        }
        let loops = ir::all_loops(&compute.body);
        let copies = || loops.iter().flat_map(|it| &it.sharing).chain(&compute.sharing).filter(|it| it.item.is_whole());
        used.retain(|variable, _| {
            !variable.is_declared_in(compute.site.extent)
                && !Item::implied(variable).is_of_object()
                && copies().all(|it| it.item.variable != *variable)
                && compute.device_addresses.iter().all(|it| it.variable != *variable)
                && compute.stand_ins.iter().all(|it| it.variable != *variable)
        });
        for (variable, paths) in used {
            match is_fortran {
                true => self.map_components(compute, held, &variable, paths),
                false => self.map_siblings(compute, held, &variable, paths),
            }
        }
    }

    /// For a C structure of which the kernel's clauses name members.
    fn map_siblings(&self, compute: &mut Compute<'a>, held: &[Item], variable: &Variable, paths: Vec<Path>) {
        let (facts, offset) = (self.facts, compute.site.extent.start);
        let mut all = compute.mappings.iter().map(|it| &it.item).chain(held).filter(|it| it.variable == *variable);
        if all.any(|it| !ir::has_member(&it.designator)) {
            return;
        }
        let is_pointer = |item: &Item| {
            facts
                .last_symbol(&item.designator, offset)
                .is_none_or(|it| matches!(it.ty, Type::Pointer(_)) || it.attributes.reference)
        };
        let unnamed = unnamed(facts, paths, &compute.mappings);
        if unnamed.iter().all(|it| !it.item.is_whole() && !is_pointer(&it.item)) {
            return compute.mappings.extend(unnamed.into_iter().map(|it| Mapping::copy(it.item, it.is_written)));
        }
        let mut whole = Item::implied(variable);
        let mut own = compute.mappings.iter().filter(|it| it.item.variable == *variable);
        if own.all(|it| matches!(it.item.designator.selectors.first(), Some(Selector::Member { .. }))) {
            if is_pointer(&whole) && !variable.symbol.as_ref().is_some_and(|it| it.attributes.reference) {
                whole.select(facts.language, &[("", "1")]);
            }
            let is_constant =
                variable.symbol.as_ref().is_some_and(|it| it.attributes.constant || it.attributes.constant_target);
            compute.mappings.push(Mapping::copy(whole, !is_constant));
        }
    }

    /// For a Fortran variable of a derived type.
    fn map_components(&mut self, compute: &mut Compute<'a>, held: &[Item], variable: &Variable, mut paths: Vec<Path>) {
        let (facts, site, root) = (self.facts, compute.site, Item::implied(variable));
        let object_of = |item: &Item| Object::of(facts, item, site.extent.start);
        let is_own = |it: &Mapping| it.item.variable == *variable && it.extra != Some(Extra::Attachment);
        let is_root = |it: &Mapping| is_own(it) && !ir::has_member(&it.item.designator);
        let stated = compute.mappings.iter().find(|it| is_root(it)).cloned();
        // A shifted member cannot be mapped. Alone it moves by calls, and else with the rest of its parent.
        let is_shifted = |item: &Item| self.has_quirk(Quirk::MemberHoldsParent) && object_of(item).is_shifted;
        let own = compute.mappings.iter().filter(|it| is_own(it)).map(|it| &it.item);
        let items = Vec::from_iter(own.chain(paths.iter().map(|it| &it.item)));
        let has_shifted = items.iter().any(|it| is_shifted(it));
        if has_shifted && items.windows(2).all(|pair| has_same_names(facts, &pair[0].designator, &pair[1].designator)) {
            let own = compute.mappings.iter_mut().filter(|it| is_own(it));
            return own.for_each(|it| it.form.route = object_of(&it.item).calls());
        }
        compute.mappings.retain(|it| !has_shifted || !is_own(it) || is_root(it) || object_of(&it.item).is_dynamic());
        let names_members = compute.mappings.iter().any(|it| is_own(it) && !is_root(it));
        let mut around = held.iter().filter(|it| it.variable == *variable).peekable();
        let is_present = facts.resident(variable).is_some()
            || stated.as_ref().is_some_and(|it| it.motion == Motion::Present)
            || (compute.expects_present && around.peek().is_none())
            || around.any(|it| !ir::has_member(&it.designator));

        let named = facts.summary(&[], || NamedMembers::of(facts));
        for path in paths.iter_mut().filter(|it| it.is_conditional && !named.has(facts, &it.item.designator)) {
            shorten(facts, &mut path.item, site.extent.start);
        }
        let is_optional = variable.symbol.as_ref().is_some_and(|it| it.attributes.optional);
        let is_passed = is_optional || paths.iter().any(|it| it.item.is_whole());
        let is_used_whole = is_passed || has_shifted;
        paths.retain(|it| !it.item.is_whole() && !is_optional && !is_shifted(&it.item));
        let is_deep = object_of(&root).is_deep;
        let is_target_fragile = self.has_quirk(Quirk::MemberOnTarget);
        let needs_region = |item: &Item| {
            let object = object_of(item);
            let is_in_element = item
                .designator
                .selectors
                .split_last()
                .is_some_and(|it| it.1.iter().any(|it| !ir::subscripts(it).is_empty()));
            is_target_fragile
                && (object.has_polymorphic_root()
                    || object.has_dynamic_parent()
                    || (object.is_remote() && is_in_element))
        };
        let is_awkward = paths.iter().any(|it| needs_region(&it.item) || named.has_section(facts, &it.item.designator));
        let is_left_implicit = is_present
            && !names_members
            && (!is_deep || is_awkward || is_used_whole || facts.resident(variable).is_some());
        let has_dynamic_parts = paths.iter().any(|it| object_of(&it.item).is_dynamic());
        let lists = !is_left_implicit && (names_members || has_dynamic_parts || (is_deep && stated.is_some()));

        if is_deep && is_passed && !is_present && facts.members(&type_of(variable), site.extent.start).is_some() {
            let message =
                format!("this region uses `{}` as a whole, so OpenMP also maps what that has allocated", variable.name);
            self.report(Code::DeepCopy, site.focus(), message);
        }
        if lists && !is_used_whole {
            compute.mappings.retain(|it| !is_root(it));
        } else if lists && stated.is_none() && !is_present && (names_members || has_dynamic_parts) {
            compute.mappings.push(Mapping::copy(root.clone(), true));
        }
        if lists {
            paths.retain(|it| !is_used_whole || object_of(&it.item).is_dynamic());
            let members = Vec::from_iter(compute.mappings.iter().filter(|it| !is_root(it)).cloned());
            for Path { item, is_written, .. } in unnamed(facts, paths, &members) {
                let section = held.iter().rfind(|it| has_same_names(facts, &it.designator, &item.designator));
                compute.mappings.push(match (section, stated.as_ref()) {
                    (Some(section), _) if section.text().starts_with(&format!("{}(", item.text())) => {
                        Mapping::new(Item { clause: None, ..section.clone() }, Motion::Present)
                    }
                    (_, Some(whole)) if !object_of(&item).is_dynamic() && !object_of(&item).has_dynamic_parent() => {
                        // What the kernel does not write must not come back without having been copied in.
                        let motion = if whole.motion.copies_out() && !is_written { Motion::In } else { whole.motion };
                        Mapping { always: whole.always, ..Mapping::new(item, motion) }
                    }
                    _ => Mapping::copy(item, is_written),
                });
            }
        }
        let is_apart = compute.mappings.iter().any(|it| is_own(it) && needs_region(&it.item))
            || (is_deep && compute.mappings.iter().any(|it| is_root(it) && it.allocates()))
            || (is_used_whole && is_deep);
        for mapping in compute.mappings.iter_mut().filter(|it| is_own(it)) {
            let object = object_of(&mapping.item);
            // flang would copy all of the parent back, without having copied it in.
            let spoils_parent = mapping.motion == Motion::Out && object.has_indirect_root();
            if (!object.is_member() && is_deep) || !mapping.form.tests.is_empty() || (has_shifted && object.is_shifted)
            {
                mapping.form.route = object.calls();
            } else if object.is_member() && is_apart {
                mapping.form.route = Route::OwnRegion;
            }
            if spoils_parent && !is_present && self.has_quirk(Quirk::MemberHoldsParent) {
                mapping.motion = Motion::InOut;
            }
        }
    }
}

fn type_of(variable: &Variable) -> Type {
    variable.symbol.as_ref().map_or(Type::Unknown, |it| it.ty.clone())
}

/// One path for each part that neither a mapping nor a shorter path covers.
fn unnamed(facts: &Facts, paths: Vec<Path>, mappings: &[Mapping]) -> Vec<Path> {
    let mut distinct: Vec<Path> = Vec::new();
    for path in paths {
        match distinct.iter_mut().find(|it| facts.language.key(it.item.text()) == facts.language.key(path.item.text()))
        {
            Some(earlier) => earlier.is_written |= path.is_written,
            None => distinct.push(path),
        }
    }
    let all = Vec::from_iter(distinct.iter().map(|it| (it.item.designator.clone(), it.is_written)));
    let is_in = |inner: &Designator, outer: &Designator| is_inside(facts, inner, outer);
    distinct.retain_mut(|path| {
        let designator = &path.item.designator;
        path.is_written |= all.iter().any(|(other, is_written)| *is_written && is_in(other, designator));
        let covers = |it: &Mapping| {
            has_same_names(facts, &it.item.designator, designator) || is_in(designator, &it.item.designator)
        };
        !mappings.iter().any(covers) && !all.iter().any(|(other, _)| is_in(designator, other))
    });
    distinct
}

/// Ends a path before the first subscript or descriptor that it goes through, which the host may be unable to follow.
fn shorten(facts: &Facts, item: &mut Item, offset: usize) {
    let is_last = |count: &usize| {
        let mut prefix = item.clone();
        prefix.truncate(facts.language, *count);
        matches!(item.designator.selectors.get(*count), Some(Selector::Subscripts(_)))
            || (*count > 0 && Object::of(facts, &prefix, offset).is_dynamic())
    };
    if let Some(count) = (0..item.designator.selectors.len()).find(is_last) {
        item.truncate(facts.language, count);
    }
}

/// The members that a file's directives name, each with whether one of them names a section of it.
struct NamedMembers(HashMap<String, bool>);

impl NamedMembers {
    fn of(facts: &Facts) -> Self {
        let (landmarks, mut named) = (Landmarks::of(facts), HashMap::<String, bool>::default());
        let directives = landmarks.within(Span::new(0, facts.source.len()));
        for directive in directives.iter().filter(|it| !it.syntax.has(Leaf::Update)) {
            for designator in directive.syntax.clauses.iter().flat_map(|it| it.variables()) {
                let is_section = matches!(designator.selectors.last(), Some(Selector::Subscripts(_)));
                if let Some(name) = ir::members(designator).last() {
                    *named.entry(facts.language.key(name).into_owned()).or_default() |= is_section;
                }
            }
        }
        Self(named)
    }

    fn get(&self, facts: &Facts, designator: &Designator) -> Option<bool> {
        self.0.get(facts.language.key(ir::members(designator).last()?).as_ref()).copied()
    }

    fn has(&self, facts: &Facts, designator: &Designator) -> bool {
        self.get(facts, designator).is_some()
    }

    fn has_section(&self, facts: &Facts, designator: &Designator) -> bool {
        self.get(facts, designator) == Some(true)
    }
}
