//! How the items of Fortran's data directives enter the device, leave it, and are updated.
//!
//! A call moves an item's own bytes and nothing else. It leaves no descriptor behind, so the item may leave under any
//! name, and a kernel always sees the host's current pointer.

use accomp_grammar::syntax::{Leaf, Subscript};
use accomp_grammar::{Model, Span, word_spans, words};
use accomp_host::analysis::{Effects, jumps_out};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::ProcedureKind;
use accomp_host::tree::symbols::{Class, Dimension, Storage, Symbol, Type};
use accomp_mappings::Motion;
use accomp_mappings::profile::Quirk;

use super::kinds::{Object, has_same_names, is_inside};
use super::paths::paths;
use crate::adapt::Adapter;
use crate::infer::storage::{self, Change, is_in_move_alloc};
use crate::input::landmarks::Landmarks;
use crate::input::regions::Place;
use crate::ir::{self, Extra, Item, Mapping, Route, Site};

impl<'a> Adapter<'_, 'a> {
    /// For items that enter and leave in directives of their own. An item's type alone decides, so that all
    /// procedures agree.
    pub(super) fn route_apart(&self, site: &Site<'a>, mappings: &mut [Mapping]) {
        for mapping in mappings.iter_mut().filter(|it| it.extra != Some(Extra::Attachment)) {
            let object = Object::of(self.facts, &mapping.item, site.extent.start);
            if self.maps_too_much(&object)
                || (object.is_behind_descriptor() && self.has_quirk(Quirk::MemberHoldsParent))
            {
                mapping.form.route = object.calls();
            }
        }
        self.follow_siblings(site, mappings, true);
    }

    pub(super) fn route_entry(&self, site: &Site<'a>, mappings: &mut [Mapping]) {
        for mapping in mappings.iter_mut().filter(|it| it.extra.is_none() && !ir::has_member(&it.item.designator)) {
            if self.has_quirk(Quirk::DescriptorStays) && self.outlasts_its_descriptor(site, &mapping.item) {
                // A module's descriptor may be on the device for routines to read.
                let is_static = mapping.item.variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Static);
                mapping.form.route = if is_static { Route::AttachingCalls } else { Route::Calls };
            }
        }
        self.route_apart(site, mappings);
        for mapping in mappings.iter_mut().filter(|it| it.form.route == Route::AttachingCalls) {
            mapping.form.renews_bounds = self.may_have_stale_bounds(site, &mapping.item);
        }
    }

    pub(super) fn route_update(&self, site: &Site<'a>, mappings: &mut [Mapping]) {
        for mapping in mappings {
            let object = Object::of(self.facts, &mapping.item, site.extent.start);
            // The device's descriptor would come back too, and so would the whole of a parent that has one.
            let takes_more = object.is_remote() || (object.is_behind_descriptor() && mapping.motion.copies_out());
            let is_misplaced = || {
                self.has_quirk(Quirk::DeclaredSectionMisplaced)
                    && !object.is_dynamic()
                    && !object.is_behind_descriptor()
                    && may_start_inside(&mapping.item, &object)
                    && is_declared(self.facts, &mapping.item.variable, site.extent.start)
            };
            if object.is_deep || is_misplaced() {
                mapping.form.route = Route::Calls;
            } else if takes_more && self.has_quirk(Quirk::MemberHoldsParent) {
                let selectors = &mapping.item.designator.selectors;
                let mut parents = selectors.split_last().into_iter().flat_map(|it| it.1).flat_map(ir::subscripts);
                match parents.any(|it| matches!(it, Subscript::Range { .. })) {
                    true => mapping.form.route = Route::Calls,
                    false => mapping.form.is_renamed = true,
                }
            }
        }
    }

    pub(super) fn route_region(&self, site: &Site<'a>, mappings: &mut [Mapping], held: &[Item]) {
        let own = Vec::from_iter(mappings.iter().map(|it| it.item.clone()));
        for mapping in mappings.iter_mut().filter(|it| it.extra != Some(Extra::Attachment)) {
            let (item, form) = (&mapping.item, &mut mapping.form);
            let object = Object::of(self.facts, item, site.extent.start);
            let moves = object.is_dynamic() && self.moves_within(site, item, &object);
            let has_parent = || {
                let is_root = |it: &Item| it.is_whole() && it.variable == item.variable && !object.has_dynamic_parent();
                let is_parent = |it: &Item| {
                    is_inside(self.facts, &item.designator, &it.designator)
                        && ir::members(&it.designator).count() + 1 == ir::members(&item.designator).count()
                };
                held.iter().chain(&own).any(|it| is_root(it) || is_parent(it))
            };
            let hurts_parent = || match has_parent() {
                _ if object.is_shifted || self.facts.resident(&item.variable).is_some() => true,
                true => self.may_have_stale_bounds(site, item),
                false => object.has_indirect_root() || self.is_parent_wanted(site, item, &own),
            };
            if self.maps_too_much(&object)
                || (object.is_behind_descriptor()
                    && self.has_quirk(Quirk::MemberHoldsParent)
                    && (moves || hurts_parent()))
            {
                form.route = object.calls();
                form.renews_bounds = self.may_have_stale_bounds(site, item);
            } else if moves && self.has_quirk(Quirk::DescriptorStays) && self.facts.resident(&item.variable).is_none() {
                // Calls skip what is only said to be present.
                form.route = if matches!(mapping.motion, Motion::Present) { Route::Calls } else { Route::OwnRegion };
            }
            form.is_renamed = moves && (form.route != Route::Clause || !jumps_out(site.statements).is_empty());
        }
        self.follow_siblings(site, mappings, !jumps_out(site.statements).is_empty());
    }

    pub(super) fn maps_too_much(&self, object: &Object) -> bool {
        object.is_deep || (object.is_dynamic_structure() && self.has_quirk(Quirk::MappedTypeLeaks))
    }

    /// Calls come after the plain transfers of their directive, so no member may be among those if its parent or a
    /// sibling is not. On a construct, a member can follow a parent that `is_apart` does not.
    pub(super) fn follow_siblings(&self, site: &Site<'a>, mappings: &mut [Mapping], is_apart: bool) {
        let leads = |it: &&Mapping| it.form.route.is_by_calls() && (is_apart || ir::has_member(&it.item.designator));
        let leaders = Vec::from_iter(mappings.iter().filter(leads).map(|it| it.item.variable.clone()));
        for mapping in mappings.iter_mut().filter(|it| it.extra != Some(Extra::Attachment)) {
            if ir::has_member(&mapping.item.designator) && leaders.contains(&mapping.item.variable) {
                let object = Object::of(self.facts, &mapping.item, site.extent.start);
                // Without the quirk, such a member enters and leaves by directives everywhere.
                if !object.is_behind_descriptor() || self.has_quirk(Quirk::MemberHoldsParent) {
                    mapping.form.route = object.calls();
                }
            }
        }
    }

    /// Whether data that enters here may get another descriptor, or leave under another name.
    fn outlasts_its_descriptor(&self, site: &Site<'a>, item: &Item) -> bool {
        let (facts, here) = (self.facts, site.extent);
        let Some(symbol) = item.variable.symbol.as_ref().filter(|_| facts.resident(&item.variable).is_none()) else {
            return false;
        };
        let is_alias = matches!(symbol.class, Class::Alias(_));
        if !(is_alias || symbol.is_dynamic()) {
            return false;
        }
        let from = outermost_loop(facts, here).start;
        let Some(procedure) = facts.procedure_at(here.start) else { return false };
        let is_later = |span: Span| span.start >= from || !procedure.inside.contains(span);
        let events = storage::events(facts, item, here.start);
        let is_own = item.variable.is_declared_in(procedure.span);
        events.iter().any(|it| it.change == Change::Moved && is_later(it.span))
            || match symbol.storage {
                _ if is_own && procedure.kind == ProcedureKind::Program && !is_alias => false,
                Storage::Static if !is_own => can_move(facts, item, symbol),
                Storage::Static => false,
                _ => !is_named_in(facts, Span::new(here.end, procedure.inside.end), Leaf::ExitData, item),
            }
    }

    /// Whether a pointer or an allocatable may get other storage while a region holds it.
    fn moves_within(&self, site: &Site<'a>, item: &Item, object: &Object) -> bool {
        let (facts, effects) = (self.facts, Effects::of(self.facts, site.statements));
        let own = facts.procedure_at(site.extent.start).map(|it| it.inside).unwrap_or_default();
        let has_calls = !effects.calls.is_empty();
        let runs = |span: Span| site.extent.contains(span) || (has_calls && !own.contains(span));
        let events = storage::events(facts, item, site.extent.start);
        let is_shared = || {
            let is_static = item.variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Static);
            (is_static && !item.variable.is_declared_in(own)) || (object.is_member() && self.passes_parent(site, item))
        };
        let can_move = || object.last().is_some_and(|it| can_move(facts, item, it));
        events.iter().any(|it| it.change == Change::Moved && runs(it.span)) || (has_calls && is_shared() && can_move())
    }

    /// Whether a region uses a structure around the item as a whole.
    fn passes_parent(&self, site: &Site<'a>, item: &Item) -> bool {
        let mut uses = paths(self.facts, site.statements, |it| *it == item.variable).into_values().flatten();
        uses.any(|it| {
            let is_whole =
                it.span.of(self.facts.source).matches('%').count() <= ir::members(&it.item.designator).count() + 1;
            is_whole && is_inside(self.facts, &item.designator, &it.item.designator)
        })
    }

    /// Whether device code may want more of the item's variable than the `mapped` parts.
    fn is_parent_wanted(&self, site: &Site<'a>, item: &Item, mapped: &[Item]) -> bool {
        let (facts, landmarks) = (self.facts, Landmarks::of(self.facts));
        let mut uses = paths(facts, site.statements, |it| *it == item.variable).into_values().flatten();
        let is_mapped = |part: &Item| mapped.iter().any(|it| has_same_names(facts, &it.designator, &part.designator));
        let is_static = item.variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Static);
        let is_used_elsewhere = || {
            let (index, home) = facts.index();
            let mut files = index.files_that_mention(true, &item.variable.key, home).into_iter();
            let has_it = |names: &DeviceNames| names.0.contains(&item.variable.key);
            has_it(&facts.summary(&[], || DeviceNames::of(facts)))
                || files.any(|(path, language)| has_it(&facts.digest_of(path, language, DeviceNames::add)))
        };
        uses.any(|it| landmarks.is_device_code(it.span.start) && !is_mapped(&it.item))
            || self.passes_parent(site, item)
            || (is_static && !Effects::of(facts, site.statements).calls.is_empty() && is_used_elsewhere())
    }

    /// Whether a member may enter with other bounds than it had before, under the same copy of its parent.
    fn may_have_stale_bounds(&self, site: &Site<'a>, item: &Item) -> bool {
        let (facts, here) = (self.facts, site.extent);
        let Some(procedure) = facts.procedure_at(here.start) else { return false };
        let last = item.designator.member_depth().checked_sub(1);
        let Some(last) = last.filter(|_| self.has_quirk(Quirk::MemberHoldsParent)) else { return false };
        // A kernel attaches the members of a declared variable. It brings the bounds of a pointer only, and not of one
        // that was mapped to attach its parent.
        let object = Object::of(facts, item, here.start);
        let root = item.variable.symbol.as_ref();
        let was_mapped = root.is_some_and(|it| it.is_dynamic() && !matches!(it.ty, Type::Array { .. }));
        if facts.resident(&item.variable).is_some() && object.is_dynamic() && (was_mapped || !object.is_pointer()) {
            return true;
        }
        let earlier = Span::new(procedure.inside.start, outermost_loop(facts, here).end);
        let events = storage::events(facts, item, here.start);
        let has = |change: Change| events.iter().any(|it| it.change == change && earlier.contains(it.span));
        let mut parent = item.clone();
        parent.truncate(facts.language, last);
        let is_parent_new =
            [Leaf::EnterData, Leaf::Data].into_iter().any(|it| is_named_in(facts, earlier, it, &parent));
        let leaves_somewhere = || {
            let name = ir::members(&item.designator).last().unwrap_or_default();
            facts.summary(&[], || WordsOfExits::of(facts)).0.contains(&name.to_ascii_lowercase())
        };
        let is_renewed = has(Change::Moved) || has(Change::Given);
        is_renewed
            && (has(Change::Freed)
                || is_named_in(facts, earlier, Leaf::ExitData, item)
                || (!is_parent_new && leaves_somewhere()))
    }
}

/// Whether the item is a section or an element that may not start where its array does.
pub fn may_start_inside(item: &Item, object: &Object) -> bool {
    let starts_at_one = |at: usize| match object.last().map(|it| &it.ty) {
        Some(Type::Array { dimensions, .. }) => {
            matches!(dimensions.get(at), Some(Dimension::Explicit { first: None, .. }))
        }
        _ => false,
    };
    let mut subscripts = item.designator.selectors.last().into_iter().flat_map(ir::subscripts).enumerate();
    subscripts.any(|(at, subscript)| match subscript {
        Subscript::Range { first: None, .. } => false,
        Subscript::Range { first: Some(first), .. } | Subscript::Index(first) => {
            first.text != "1" || !starts_at_one(at)
        }
    })
}

/// Whether the variable is declared for the device, or is an `associate` name for one that is.
pub fn is_declared(facts: &Facts, variable: &Variable, offset: usize) -> bool {
    match variable.symbol.as_ref().map(|it| &it.class) {
        Some(Class::Alias(selector)) if selector.span.start < offset => selector
            .base_name()
            .is_some_and(|name| is_declared(facts, &facts.variable(name, selector.span.start), selector.span.start)),
        _ => facts.resident(variable).is_some(),
    }
}

/// Whether other procedures may give the item other storage. A pointer that is allocatable in some builds stays put.
fn can_move(facts: &Facts, item: &Item, symbol: &Symbol) -> bool {
    let is_allocatable_too = !ir::has_member(&item.designator) && facts.is_contested(&item.variable);
    (symbol.attributes.pointer && !is_allocatable_too) || is_in_move_alloc(facts, &symbol.name.text)
}

/// The words of a file's `exit data` directives. Those of all `#if` arms count, so that its builds agree.
struct WordsOfExits(std::collections::HashSet<String>);

impl WordsOfExits {
    fn of(facts: &Facts) -> Self {
        let all = facts.scan().directives_in_all_arms(facts.source, facts.index().0.defines(), Model::Acc);
        let texts = Vec::from_iter(all.into_iter().map(|it| it.text.as_str().to_ascii_lowercase()));
        let exits = texts.iter().filter(|it| it.trim_start().starts_with("exit"));
        Self(exits.flat_map(|it| words(it)).map(str::to_owned).collect())
    }
}

/// The words in a file's device code.
#[derive(Default)]
struct DeviceNames(std::collections::HashSet<String>);

impl DeviceNames {
    fn of(facts: &Facts) -> Self {
        let mut names = Self::default();
        names.add(facts);
        names
    }

    fn add(&mut self, facts: &Facts) {
        let landmarks = Landmarks::of(facts);
        let words = word_spans(facts.source).filter(|it| landmarks.is_device_code(it.start));
        self.0.extend(words.map(|it| it.of(facts.source).to_ascii_lowercase()));
    }
}

/// The span of the outermost loop around a place, or else the place.
fn outermost_loop(facts: &Facts, place: Span) -> Span {
    Place::statements_around(facts, place).into_iter().find(|it| it.as_loop().is_some()).map_or(place, |it| it.span)
}

/// Whether a directive of one kind in `span` names the item, whatever its subscripts.
fn is_named_in(facts: &Facts, span: Span, leaf: Leaf, item: &Item) -> bool {
    let landmarks = Landmarks::of(facts);
    let clauses = landmarks.within(span).iter().filter(|it| it.syntax.has(leaf)).flat_map(|it| &it.syntax.clauses);
    clauses.flat_map(|it| it.variables()).any(|it| has_same_names(facts, it, &item.designator))
}
