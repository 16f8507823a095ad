//! What OpenMP maps with a structure: what its mapper lists, and its allocatable components. OpenACC has to be told.

use accomp_grammar::syntax::{Clause, Designator, Selector, Subscript};
use accomp_grammar::{Span, is_in_word};
use accomp_host::tree::symbols::{Symbol, Type};
use accomp_mappings::{Code, Motion};

use super::declared::{Declared, Mapper};
use super::elements::{Element, has_open_type};
use super::{Raised, Raiser};
use crate::base::diagnostic::Diagnostic;
use crate::base::phrase::Phrase;
use crate::ir::{Item, Mapping, Step, members, operand};

/// A type that takes more levels than this leads back to itself.
const MAX_DEPTH: usize = 12;
/// More parts than this are not written out.
const MAX_PARTS: usize = 1000;

/// The parts of one item so far. The motion of each is the most that the mappers let it move.
struct Parts<'p, 'r, 'a> {
    raiser: &'p Raiser<'r, 'a>,
    span: Span,
    list: Vec<Mapping>,
}

impl Raiser<'_, '_> {
    /// What an item stands for, each part with the most that it may move. `name` is a clause's choice of a mapper.
    pub(super) fn parts(&self, item: Item, name: Option<&str>, span: Span) -> Raised<Vec<Mapping>> {
        let mut parts = Parts { raiser: self, span, list: Vec::new() };
        parts.add(Mapping::new(item, Motion::InOut), name, false, 0)?;
        Ok(parts.list)
    }
}

pub fn mapper_named(clause: &Clause) -> Option<&str> {
    let modifier = clause.modifiers.iter().find(|it| it.name.text.eq_ignore_ascii_case("mapper"))?;
    modifier.value.as_ref().map(|name| name.text.trim())
}

impl Parts<'_, '_, '_> {
    fn refusal(&self, reason: &str) -> Diagnostic {
        Diagnostic::new(Code::NoCounterpart, self.span, format!("OpenACC makes no deep copies, and {reason}"))
            .with_help("name the members that the device needs in `map` clauses")
    }

    /// A part that `is_inside` lies in the storage of one that is listed already.
    fn add(&mut self, part: Mapping, name: Option<&str>, is_inside: bool, depth: usize) -> Raised<()> {
        let (facts, at) = (self.raiser.facts, self.span.start);
        if depth > MAX_DEPTH || self.list.len() > MAX_PARTS {
            return Err(self.refusal("this one has too many parts to be written out, or no end"));
        }
        let name = name.map(|it| facts.language.key(it).into_owned()).filter(|name| name != "default");
        let Some(element) = Element::of(facts, &part, at) else {
            if name.is_some() {
                return Err(self.refusal("the mapper is for something other than a structure"));
            }
            let has_mappers = || Declared::of(facts).mappers.iter().any(|it| it.scope.holds(at) && it.name.is_none());
            if depth == 0 && has_open_type(facts, &part.item, at) && has_mappers() {
                return Err(self.refusal(&format!("a mapper may be for the type of `{}`", part.item.text())));
            }
            self.list.extend((!is_inside).then_some(part));
            return Ok(());
        };
        let declared = Declared::of(facts);
        let in_sight = || declared.mappers.iter().filter(|it| it.scope.holds(at) && it.name == name);
        match in_sight().find(|it| self.is_for(it, &element.ty)) {
            Some(mapper) => self.apply(mapper, &part, &element, is_inside, depth),
            None if name.is_some() => Err(self.refusal("this mapper was not found")),
            None => self.add_structure(part, &element, is_inside, &[], depth),
        }
    }

    /// Two names of one type have the same members.
    fn is_for(&self, mapper: &Mapper, ty: &Type) -> bool {
        let first_member = |ty: &Type| Some(self.raiser.facts.members(ty, self.span.start)?.first()?.name.clone());
        matches!((ty, &mapper.ty), (Type::Named(key), Type::Named(own)) if key.rsplit(':').next() == Some(own))
            || first_member(ty).is_some_and(|it| Some(it) == first_member(&mapper.ty))
    }

    /// A structure as it is mapped without a mapper of its own, but for the members that are `listed`.
    fn add_structure(
        &mut self,
        part: Mapping,
        element: &Element,
        is_inside: bool,
        listed: &[&str],
        depth: usize,
    ) -> Raised<()> {
        let (facts, at, limit) = (self.raiser.facts, self.span.start, part.motion);
        self.list.extend((!is_inside).then_some(part));
        for member in facts.members(&element.ty, at).unwrap_or_default() {
            let Symbol { name, ty, attributes, type_text, .. } = &*member;
            let is_listed = listed.iter().any(|it| facts.language.key(it) == facts.language.key(&name.text));
            if is_listed || attributes.pointer || matches!(ty, Type::Pointer(_)) {
                continue;
            }
            let Some(mut inner) = element.member(facts, &name.text, limit) else { continue };
            if attributes.allocatable {
                inner.steps.push(Step::asks("allocated", inner.item.text()));
            }
            let before = self.list.len();
            self.add(inner, None, !attributes.allocatable, depth + 1)?;
            let is_dynamic = type_text.to_ascii_lowercase().starts_with("class")
                || (matches!(ty, Type::Character) && type_text.contains(':'));
            if self.list.len() > before && !facts.can_name(&member, at) {
                return Err(self.refusal(&format!("the component `{}` is private", name.text)));
            } else if attributes.allocatable && is_dynamic {
                return Err(self.refusal(&format!("the type of `{}` is settled only at run time", name.text)));
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        mapper: &Mapper,
        part: &Mapping,
        element: &Element,
        is_inside: bool,
        depth: usize,
    ) -> Raised<()> {
        let facts = self.raiser.facts;
        let entries = || mapper.clauses.iter().flat_map(Clause::variables);
        let listed: Vec<&str> = entries().filter_map(|it| members(it).next()).collect();
        let has_whole = is_inside || entries().any(|it| it.selectors.is_empty());
        for clause in &mapper.clauses {
            let map_type = |it: &_| Motion::of_omp_map_type(&facts.language.key(it));
            let (limit, name) = (clause.modifiers.iter().find_map(|it| map_type(&it.name.text)), mapper_named(clause));
            if clause.modifiers.len() > usize::from(limit.is_some()) + usize::from(name.is_some()) {
                return Err(self.refusal("this mapper has modifiers that cannot be written out"));
            }
            let motion = decayed(part.motion, limit.unwrap_or(Motion::InOut), false);
            for entry in clause.variables() {
                if entry.selectors.is_empty() {
                    self.add_structure(Mapping { motion, ..part.clone() }, element, is_inside, &listed, depth)?;
                    continue;
                }
                let text = self.substituted(entry, mapper, &element.prefix);
                let mut inner = text
                    .and_then(|text| element.written(facts, &text, motion))
                    .ok_or_else(|| self.refusal(&format!("`{}` cannot be written out", entry.text.text)))?;
                inner.steps.extend(self.test_of(&inner.item).filter(|_| has_whole));
                self.add(inner, name, false, depth + 1)?;
            }
        }
        Ok(())
    }

    /// Whether there is any data behind a member.
    fn test_of(&self, item: &Item) -> Option<Step> {
        let facts = self.raiser.facts;
        let symbol = facts.last_symbol(&item.designator, self.span.start)?;
        let whole = crate::raise::items::without_section(facts.language, item.clone());
        match item.designator.selectors.last()? {
            _ if symbol.attributes.allocatable => Some(Step::asks("allocated", whole.text())),
            _ if symbol.attributes.pointer => Some(Step::asks("associated", whole.text())),
            Selector::Subscripts(list) if matches!(symbol.ty, Type::Pointer(_)) => match &list[..] {
                [Subscript::Range { second: Some(length), .. }] if facts.integer(length).is_none() => {
                    let is_member =
                        length.text.replace("->", ".").chars().all(|it| is_in_word(it) || ".[]".contains(it));
                    let length = if is_member { length.text.clone() } else { operand(&length.text) };
                    Some(Step::If(Phrase::source(format!("{length} > 0"))))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// An entry of a mapper, with `prefix` for each selection from the mapper's variable.
    fn substituted(&self, entry: &Designator, mapper: &Mapper, prefix: &str) -> Option<String> {
        let (mut text, mut rest) = (String::new(), entry.text.text.as_str());
        while let Some(first) = rest.chars().next() {
            let length = rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()).max(first.len_utf8());
            let (word, after) = rest.split_at(length);
            let is_member = text.ends_with(['.', '%']) || text.ends_with("->");
            if !is_member && self.raiser.facts.language.key(word) == mapper.variable {
                text.push_str(prefix);
                rest = after.trim_start().strip_prefix(['.', '%'])?;
            } else {
                text.push_str(word);
                rest = after;
            }
        }
        Some(text)
    }
}

/// What is left of a clause's motion under a mapper's `limit`.
pub fn decayed(motion: Motion, limit: Motion, is_exit: bool) -> Motion {
    match (motion.copies_in() && limit.copies_in(), motion.copies_out() && limit.copies_out()) {
        _ if !motion.copies_in() && !motion.copies_out() => motion,
        (true, true) => Motion::InOut,
        (true, false) => Motion::In,
        (false, true) => Motion::Out,
        (false, false) if is_exit => Motion::Release,
        (false, false) => Motion::Allocate,
    }
}
