//! A region's clauses are evaluated as it is entered. Where its data leaves apart from it, what may change is saved.

use accomp_grammar::syntax::{Selector, Subscript};
use accomp_grammar::{Language, Text, words};
use accomp_host::analysis::{Effects, Mode, Part};
use accomp_host::tree::symbols::{Class, Storage, Type};

use super::Lowerer;
use crate::ir::{self, Mapping, Route, Site, Value};
use crate::syntax::lines::{Line, code};

/// Fortran allows 63 characters, some of which a suffix takes.
const MAX_STEM: usize = 40;

/// Mappings and a condition that mean at a region's end what they did at its start.
pub struct Saved {
    pub entering: Vec<Mapping>,
    pub leaving: Vec<Mapping>,
    pub guard: Option<Value>,
    /// The lines that open the scope of the saved values, and those that close it.
    pub scope: (Vec<Line>, Vec<Line>),
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn saved(&self, site: &Site<'a>, mut mappings: Vec<Mapping>, guard: Option<&Value>) -> Saved {
        let mut values: Vec<String> = Vec::new();
        let mut save = |text: &str, ty: &str, stem: &str| {
            let name = self.local_name(site, stem, "_at_entry");
            let value = match self.is_fortran() {
                true => format!("{name} => ({text})"),
                false => format!("{ty} {name} = {text};"),
            };
            values.extend((!values.contains(&value)).then_some(value));
            name
        };
        let guard = guard.map(|it| match self.may_change(site, &it.text) {
            true => it.rewritten(save(
                &if self.is_fortran() { it.text.clone() } else { format!("!!{}", it.operand()) },
                "const int",
                "condition",
            )),
            false => it.clone(),
        });
        let mut saved_bounds: Vec<(String, String)> = Vec::new();
        for item in mappings.iter_mut().filter(|it| it.form.route != Route::OwnRegion).map(|it| &mut it.item) {
            let mut is_changed = false;
            for bound in bounds(&mut item.designator.selectors).filter(|it| self.may_change(site, &it.text)) {
                let known = saved_bounds.iter().find(|it| it.0 == bound.text).map(|it| it.1.clone());
                let name = known.unwrap_or_else(|| {
                    let is_name = bound.text.chars().all(accomp_grammar::is_in_word);
                    let stem = if is_name { bound.text.clone() } else { format!("bound{}", saved_bounds.len() + 1) };
                    save(&bound.text, "const long", &stem)
                });
                saved_bounds.push((std::mem::replace(&mut bound.text, name.clone()), name));
                is_changed = true;
            }
            let is_pointer = item.variable.symbol.as_ref().is_some_and(|it| matches!(it.ty, Type::Pointer(_)));
            let effects = Effects::of(self.facts, site.statements);
            let is_set = effects.accesses_of(&item.variable).any(|it| it.mode != Mode::Read && it.part == Part::Whole);
            if is_pointer && is_set && !item.is_whole() {
                let ty = if self.facts.language == Language::C { "__auto_type" } else { "auto" };
                item.designator.base.text = save(&item.designator.base.text, ty, &item.variable.key);
                is_changed = true;
            }
            if is_changed {
                item.truncate(self.facts.language, usize::MAX);
            }
        }
        let mut leaving = mappings.clone();
        for (entering, leaving) in mappings.iter_mut().zip(&mut leaving).filter(|it| it.0.form.is_renamed) {
            values.push(self.rename(site, leaving, "_at_entry"));
            // A member has to enter through its parent to be attached.
            entering.form.is_renamed = false;
            if entering.form.route != Route::AttachingCalls {
                *entering = leaving.clone();
            }
        }
        let scope = match self.associate(&values) {
            None => Default::default(),
            Some((start, end)) if self.is_fortran() => (vec![start], vec![end]),
            Some(_) => {
                (std::iter::once("{".to_owned()).chain(values).map(|it| code(0, it)).collect(), vec![code(0, "}")])
            }
        };
        Saved { entering: mappings, leaving, guard, scope }
    }

    /// Whether an expression may have another value once the statements of `site` have run.
    fn may_change(&self, site: &Site<'a>, text: &str) -> bool {
        let (facts, offset) = (self.facts, site.extent.start);
        let effects = Effects::of(facts, site.statements);
        let has_calls = || effects.calls.iter().any(|it| facts.callee(&it.text, it.span.start).is_defined);
        words(text).any(|word| {
            let variable = facts.variable(word, offset);
            let Some(symbol) = &variable.symbol else { return false };
            let is_shared = matches!(symbol.storage, Storage::Static | Storage::Member)
                || symbol.attributes.reference
                || matches!(symbol.ty, Type::Pointer(_)) && text.contains("->");
            match symbol.class {
                Class::Constant => false,
                Class::Procedure(_) => facts.callee(word, offset).is_defined,
                Class::Variable | Class::Alias(_) => {
                    effects.accesses_of(&variable).any(|it| it.mode != Mode::Read)
                        || (is_shared && !symbol.attributes.constant && has_calls())
                }
            }
        })
    }

    /// Gives a Fortran item a name of its own, up to its last subscripts. Returns the association.
    pub(super) fn rename(&self, site: &Site<'a>, mapping: &mut Mapping, suffix: &str) -> String {
        let (language, designator) = (self.facts.language, &mut mapping.item.designator);
        let named = designator.member_depth();
        let selector = ir::spell(language, designator, named);
        let name = self.local_name(site, &Vec::from_iter(words(&selector)).join("_"), suffix);
        designator.base.text.clone_from(&name);
        designator.selectors.drain(..named);
        mapping.item.truncate(language, usize::MAX);
        mapping.item.clause = None;
        mapping.form.is_renamed = false;
        mapping.splits.iter_mut().for_each(|it| it.selector = it.selector.saturating_sub(named));
        format!("{name} => {selector}")
    }

    /// The first and the last line of an `associate` construct. `None` without associations.
    pub(super) fn associate(&self, associations: &[String]) -> Option<(Line, Line)> {
        let start = code(0, format!("{} ({})", self.case.apply("associate"), associations.join(", ")));
        (!associations.is_empty()).then(|| (start, code(0, self.case.apply("end associate"))))
    }

    /// A name that hides nothing at a site, not even one that a region around it has saved.
    fn local_name(&self, site: &Site<'a>, stem: &str, suffix: &str) -> String {
        let stem = stem.replace("::", "_");
        let stem = match stem.char_indices().nth_back(MAX_STEM) {
            Some((cut, _)) => format!("v{}", &stem[cut..]),
            None => stem,
        };
        let has_capitals = !stem.contains(char::is_lowercase);
        let suffix = if has_capitals && self.is_fortran() { suffix.to_uppercase() } else { suffix.to_owned() };
        let mut name = self.unused_name(&(stem + &suffix), site.extent);
        let written = || self.changes.list.iter().flat_map(|it| &it.lines).flat_map(Line::texts).flat_map(words);
        while !suffix.is_empty() && written().any(|word| word == name) {
            name.push('_');
        }
        name
    }
}

fn bounds(selectors: &mut [Selector]) -> impl Iterator<Item = &mut Text> {
    let subscripts = selectors.iter_mut().flat_map(|selector| match selector {
        Selector::Subscripts(subscripts) => subscripts.as_mut_slice(),
        Selector::Member { .. } => &mut [],
    });
    subscripts.flat_map(|subscript| match subscript {
        Subscript::Index(index) => vec![index],
        Subscript::Range { first, second, stride } => [first, second, stride].into_iter().flatten().collect(),
    })
}
