//! Works around the compiler's faults with sections that are empty, or that are part of a member.

use accomp_grammar::syntax::{Selector, Subscript};
use accomp_grammar::{Span, Text};
use accomp_host::tree::symbols::Type;
use accomp_mappings::Motion;
use accomp_mappings::profile::Quirk;

use crate::adapt::Adapter;
use crate::base::phrase::Phrase;
use crate::infer::emptiness::{may_be_null, may_be_zero};
use crate::infer::holdings::presence;
use crate::ir::{self, Extra, Item, Mapping, Site, Step, path, spell};

pub const DATA: &str = "accomp_data";

impl<'a> Adapter<'_, 'a> {
    /// The test that a C section has elements, if the code shows that it may have none.
    fn test_of_length(&self, item: &Item, at: usize) -> Option<Step> {
        let facts = self.facts;
        let is_open = self.has_quirk(Quirk::NullComponent) && !facts.language.is_fortran();
        let mut lengths = item.designator.own_subscripts().filter(|_| is_open).filter_map(|it| match it {
            Subscript::Range { second, .. } => second.as_ref().filter(|it| facts.integer(it).is_none()),
            Subscript::Index(_) => None,
        });
        let mut pointer = item.clone();
        pointer.truncate(facts.language, item.designator.member_depth());
        let may_be_empty = |length: &&Text| {
            length.text.contains('?') || may_be_null(facts, &pointer, Span::at(at)) || may_be_zero(facts, length, at)
        };
        let length = lengths.find(may_be_empty)?;
        Some(Step::If(Phrase::source(format!("{} > 0", ir::operand(&length.text)))))
    }

    /// Such a section is moved only if it has. A construct needs that only for members.
    pub(super) fn guard_sections(&self, mappings: &mut [Mapping], at: usize, guards_all: bool) {
        for Mapping { item, steps, extra, .. } in mappings.iter_mut().filter(|it| it.steps.is_empty()) {
            let is_needed = match extra {
                None => guards_all || ir::has_member(&item.designator),
                Some(extra) => matches!(extra, Extra::AlwaysIn | Extra::AlwaysOut),
            };
            steps.extend(is_needed.then(|| self.test_of_length(item, at)).flatten());
        }
    }

    /// Whether `update device` of it would store a wrong address in the device's structure.
    fn is_spoilt_by_update(&self, item: &Item, at: usize) -> bool {
        let is_open = self.has_quirk(Quirk::UpdateSpoilsComponent) && item.is_member();
        let Some(symbol) = is_open.then(|| self.facts.last_symbol(&item.designator, at)).flatten() else {
            return false;
        };
        let subscripts = Vec::from_iter(item.designator.own_subscripts());
        if self.facts.language.is_fortran() {
            return symbol.is_dynamic() || !subscripts.is_empty();
        }
        let starts_later = |it: &&Subscript| start(it).is_some_and(|it| self.facts.integer(it) != Some(0));
        matches!(symbol.ty, Type::Pointer(_)) && subscripts.iter().any(starts_later)
    }

    /// Such data is updated under a name that is no member.
    pub(super) fn name_component(&self, Mapping { item, steps, .. }: &mut Mapping, at: usize) {
        if !self.is_spoilt_by_update(item, at) {
            return;
        }
        if self.facts.language.is_fortran() {
            let object = std::mem::replace(&mut item.designator.text.text, DATA.to_owned());
            return steps.push(Step::Named { name: DATA.to_owned(), object });
        }
        let depth = item.designator.member_depth();
        let (mut first, mut factors) = (spell(self.facts.language, &item.designator, depth), String::new());
        for subscript in item.designator.own_subscripts() {
            match subscript {
                Subscript::Range { second: None, .. } => break,
                Subscript::Range { second: Some(length), .. } => {
                    factors += &format!("{} * ", ir::operand(&length.text))
                }
                Subscript::Index(_) => {}
            }
            first += &format!("[{}]", start(subscript).map_or("0", |it| &it.text));
        }
        steps.push(Step::Declared(format!("const char *{DATA} = (const char *)&{first}")));
        item.designator.selectors.truncate(depth);
        item.designator.text.text = format!("{DATA}[0:{factors}sizeof {first}]");
    }

    /// The updates that `always` asks for become mappings of their own, where they need a name, a test or a section.
    pub(super) fn set_refreshes_apart(&self, mappings: &mut Vec<Mapping>, at: usize) {
        let (mut refreshes, items) = (Vec::new(), items_of(mappings));
        for mapping in mappings.iter_mut().filter(|it| it.always) {
            let (item, motion) = (&mapping.item, mapping.motion);
            if (motion.copies_in() && self.is_spoilt_by_update(item, at))
                || self.test_of_length(item, at).is_some()
                || self.is_taken_for_pointer(item, has_sibling(&items, item), at)
            {
                refreshes.extend(mapping.refreshes());
                mapping.always = false;
            }
        }
        self.guard_sections(&mut refreshes, at, true);
        refreshes.iter_mut().filter(|it| it.extra == Some(Extra::AlwaysIn)).for_each(|it| self.name_component(it, at));
        mappings.extend(refreshes);
    }

    /// Whether it is a section of an array that lies in an element, behind a pointer, or beside another member of its directive.
    fn is_taken_for_pointer(&self, item: &Item, has_sibling: bool, at: usize) -> bool {
        let facts = self.facts;
        let is_open = self.has_quirk(Quirk::MemberSectionAttached) && facts.language.is_fortran();
        let Some(depth) = Some(item.designator.member_depth())
            .filter(|&it| it > 0 && is_open && item.designator.own_subscripts().next().is_some())
        else {
            return false;
        };
        let has_descriptor = |count: usize| {
            let mut designator = item.designator.clone();
            designator.selectors.truncate(count);
            facts.last_symbol(&designator, at).is_some_and(|it| it.is_dynamic())
        };
        let is_in_element = item.designator.selectors[..depth].iter().any(|it| matches!(it, Selector::Subscripts(_)));
        !has_descriptor(depth) && (is_in_element || (1..depth).any(has_descriptor) || has_sibling)
    }

    /// The whole member takes its place, which is the same where the structure holds both.
    pub(super) fn widen_sections(&mut self, mappings: &mut [Mapping], site: &Site<'a>, is_compute: bool) {
        let (facts, at) = (self.facts, site.extent.start);
        let items = items_of(mappings);
        let paths = Vec::from_iter(items.iter().map(|it| path(facts.language, &it.designator)));
        for (Mapping { item, motion, extra, .. }, own) in mappings.iter_mut().zip(&paths) {
            if extra.is_some() || !self.is_taken_for_pointer(item, has_sibling(&items, item), at) {
                continue;
            }
            let is_open = |it: &Subscript| matches!(it, Subscript::Range { first: None, second: None, stride: None });
            let is_same = item.designator.own_subscripts().all(is_open)
                || paths.iter().any(|it| own.strip_prefix(it.as_str()).is_some_and(|rest| rest.starts_with('.')))
                || presence(facts, &item.designator, at).has_parent();
            if motion.copies_out() && !is_same {
                if !is_compute {
                    let message = format!("the compiler takes the member in `{}` for a pointer", item.text());
                    return self.refuse(Quirk::MemberSectionAttached, site, message, "map the whole member");
                }
                *motion = Motion::InOut;
            }
            item.truncate(facts.language, item.designator.member_depth());
        }
    }
}

fn start(subscript: &Subscript) -> Option<&Text> {
    match subscript {
        Subscript::Index(index) => Some(index),
        Subscript::Range { first, .. } => first.as_ref(),
    }
}

fn items_of(mappings: &[Mapping]) -> Vec<Item> {
    mappings.iter().map(|it| it.item.clone()).collect()
}

fn has_sibling(all: &[Item], member: &Item) -> bool {
    all.iter().filter(|it| it.variable == member.variable && it.is_member()).count() > 1
}
