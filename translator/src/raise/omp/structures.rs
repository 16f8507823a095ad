//! Structures that are on the device in part, or that hold addresses which must not be copied over.

use accomp_grammar::syntax::Selector;
use accomp_host::analysis::{Collector, Mode, Reference, Step};
use accomp_host::facts::Variable;
use accomp_host::tree::Stmt;
use accomp_host::tree::symbols::{Storage, Symbol, Type};
use accomp_mappings::{Code, Motion};

use super::declared::Declared;
use super::elements::Element;
use super::{Hold, Raised, Raiser, offset};
use crate::base::diagnostic::Diagnostic;
use crate::infer::holdings::{Relation, presence};
use crate::input::landmarks::Landmarks;
use crate::input::regions::Construct;
use crate::ir::{Item, Mapping, has_member, members, path};

/// A use of a variable, with the keys of the members that lead to what it touches.
pub struct Touch {
    keys: Vec<String>,
    /// How many of them come before any subscript.
    plain: usize,
    is_write: bool,
    is_on_host: bool,
}

impl Touch {
    /// Whether it is to the item, to a part of it, or to a structure around it.
    pub fn meets(&self, raiser: &Raiser, item: &Item) -> bool {
        members(&item.designator).zip(&self.keys).all(|(name, key)| raiser.facts.language.key(name) == **key)
    }
}

impl<'a> Raiser<'_, 'a> {
    pub(super) fn touches(&self, variable: &Variable, statements: &[Stmt]) -> Vec<Touch> {
        let landmarks = Landmarks::of(self.facts);
        let touch = |it: Reference| {
            let key = |step: &Step| if let Step::Member(key) = step { Some(key.clone()) } else { None };
            let direct = it.steps.iter().skip_while(|step| matches!(step, Step::Follow(_)));
            Touch {
                keys: it.steps.iter().filter_map(key).collect(),
                plain: direct.map_while(key).count(),
                is_write: it.access.mode != Mode::Read,
                is_on_host: !landmarks.is_device_code(it.access.span.start),
            }
        };
        let all = Collector::over(self.facts, statements).references.into_iter();
        all.filter(|it| it.access.variable == *variable && !it.is_followed).map(touch).collect()
    }

    /// What an update of a part has to name, so that the pointers and descriptors in it stay as they are.
    pub(super) fn updated_members(&self, part: Mapping, at: usize) -> Raised<Vec<Mapping>> {
        let facts = self.facts;
        let Some(element) = Element::of(facts, &part, at) else { return Ok(vec![part]) };
        let (mut named, mut is_whole, mut hidden) = (Vec::new(), true, None);
        for member in facts.members(&element.ty, at).unwrap_or_default() {
            let Some(inner) = element.member(facts, &member.name.text, part.motion) else { continue };
            if member.attributes.allocatable || self.is_attached(&member, &inner.item, at) {
                is_whole = false;
                continue;
            }
            hidden = hidden.or((!facts.can_name(&member, at)).then(|| member.name.text.clone()));
            let text = inner.item.text().to_owned();
            let own = if member.attributes.pointer { Vec::new() } else { self.updated_members(inner, at)? };
            is_whole &= member.attributes.pointer || matches!(&own[..], [only] if only.item.text() == text);
            named.extend(own);
        }
        match hidden {
            _ if is_whole => Ok(vec![part]),
            None => Ok(named),
            Some(name) => {
                let message = format!("OpenACC has to update the members one by one, and `{name}` is private");
                Err(Diagnostic::new(Code::NoCounterpart, part.item.designator.text.span, message)
                    .with_help("name the members that have changed"))
            }
        }
    }

    fn is_attached(&self, member: &Symbol, item: &Item, at: usize) -> bool {
        let key = self.facts.language.key(&member.name.text);
        let declared = Declared::of(self.facts);
        let entries = declared.mappers.iter().flat_map(|it| &it.clauses).flat_map(|it| it.variables());
        (member.attributes.pointer || matches!(member.ty, Type::Pointer(_)))
            && (entries.flat_map(members).any(|name| self.facts.language.key(name) == key)
                || presence(self.facts, &item.designator, at).is_found())
    }

    /// Maps the structure too, where a construct names only data that hangs on it and the device needs more.
    pub(super) fn add_parents(&self, mappings: &mut Vec<Mapping>, construct: &Construct<'a>) {
        let (facts, at) = (self.facts, offset(construct));
        let is_indirect = |it: &Symbol| match facts.language.is_fortran() {
            true => matches!(it.storage, Storage::Parameter(_)),
            false => it.attributes.reference,
        };
        let may_need =
            |it: &&Item| self.hangs_on_member(it, at) || it.variable.symbol.as_deref().is_some_and(is_indirect);
        for item in Vec::from_iter(mappings.iter().map(|it| &it.item).filter(may_need).cloned()) {
            let variable = &item.variable;
            let own = || mappings.iter().filter(|it| it.item.variable == *variable);
            let Some(&Selector::Member { arrow, .. }) = item.designator.selectors.first() else { continue };
            if variable.is_this() || own().any(|it| !has_member(&it.item.designator)) {
                continue;
            }
            let touches = self.touches(variable, construct.statements);
            let names = |touch: &Touch, it: &Mapping| !touch.keys.is_empty() && touch.meets(self, &it.item);
            let is_behind = |touch: &Touch| own().any(|it| names(touch, it) && self.hangs_on_member(&it.item, at));
            let (is_indirect, hangs) =
                (variable.symbol.as_deref().is_some_and(is_indirect), self.hangs_on_member(&item, at));
            let is_needed = (hangs && (arrow || (facts.language.is_fortran() && (is_indirect || own().count() > 1))))
                || touches
                    .iter()
                    .filter(|it| !it.is_on_host)
                    .any(|touch| is_indirect || facts.language.is_fortran() || !own().any(|it| names(touch, it)));
            let writes = || touches.iter().filter(|it| it.is_write && !is_behind(it));
            let parent = if arrow { Item::behind(variable, "", "1") } else { Item::implied(variable) };
            if !is_needed
                || writes().any(|it| it.is_on_host)
                || !presence(facts, &parent.designator, at).holds.is_empty()
            {
                continue;
            }
            let is_returned =
                writes().any(|touch| own().filter(|it| names(touch, it)).all(|it| it.motion.copies_out()));
            // The structure would bring back a member that is to stay as it was.
            let is_kept = |touch: &Touch| own().any(|it| names(touch, it) && !it.motion.copies_out());
            if hangs || !is_returned || !writes().any(is_kept) {
                mappings.insert(0, Mapping::copy(parent, is_returned));
            }
        }
    }

    fn hangs_on_member(&self, item: &Item, at: usize) -> bool {
        let is_section = matches!(item.designator.selectors.last(), Some(Selector::Subscripts(_)));
        has_member(&item.designator)
            && self
                .facts
                .last_symbol(&item.designator, at)
                .is_some_and(|it| it.is_dynamic() || (is_section && matches!(it.ty, Type::Pointer(_))))
    }

    /// The members that a region uses of a structure of which only members are on the device.
    pub(super) fn present_members(&self, variable: &Variable, target: &Construct<'a>) -> Option<Vec<Mapping>> {
        let (facts, at, whole) = (self.facts, offset(target), Item::implied(variable));
        let touches = self.touches(variable, target.statements);
        if touches.is_empty() || touches.iter().any(|it| it.plain == 0) || self.is_held(&whole.designator) {
            return None;
        }
        let holds = &presence(facts, &whole.designator, at).holds;
        if holds.is_empty() || holds.iter().any(|it| it.relation != Relation::Member) {
            return None;
        }
        let element = Element::of(facts, &Mapping::new(whole, Motion::InOut), at)?;
        let mut mappings: Vec<Mapping> = Vec::new();
        for touch in &touches {
            let mut held = self.held.of(variable).filter(|it| it.hold == Hold::Mapped && touch.meets(self, &it.item));
            let named = touch.keys[..touch.plain].join(if facts.language.is_fortran() { "%" } else { "." });
            let mut mapping = element.member(facts, &named, Motion::InOut)?;
            mapping.steps.clear();
            if facts.last_symbol(&mapping.item.designator, at).is_some_and(|it| matches!(it.ty, Type::Pointer(_))) {
                mapping.item.select(facts.language, &[("", "0")]);
                mapping.motion = Motion::Present;
            } else if let Some(held) = held.next_back() {
                mapping = Mapping::new(Item { clause: None, ..held.item.clone() }, Motion::Present);
            }
            let key = |it: &Mapping| path(facts.language, &it.item.designator);
            if mappings.iter().all(|it| key(it) != key(&mapping)) {
                mappings.push(mapping);
            }
        }
        Some(mappings)
    }
}
