//! The variables that clauses list.

use accomp_grammar::Language;
use accomp_grammar::syntax::{Clause, Selector};
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::Class;
use foldhash::HashMap;

use crate::ir::{Extra, Item, Mapping, names_function};

/// The variables that a clause lists. Named constants have no storage, so they are left out.
pub fn items(facts: &Facts, clause: &Clause, offset: usize) -> Vec<Item> {
    let mut items = Vec::new();
    for designator in clause.variables() {
        let base = &designator.base;
        let block = base.text.strip_prefix('/').map(|name| name.trim_end_matches('/').trim());
        let members = block.map(|name| facts.common_block(name, offset)).unwrap_or_default();
        items.extend(members.iter().map(|member| Item { clause: Some(clause.span), ..Item::implied(member) }));
        let variable = facts.variable(&base.text, offset);
        let is_constant = variable.symbol.as_ref().is_some_and(|symbol| matches!(symbol.class, Class::Constant))
            || names_function(&base.text)
            || (facts.is_macro(&base.text, offset) && facts.integer(base).is_some());
        if members.is_empty() && !is_constant {
            items.push(Item { designator: designator.clone(), variable, clause: Some(clause.span) });
        }
    }
    items
}

/// One mapping for each distinct item, which does what all of that item's do.
pub fn merged(language: Language, all: Vec<Mapping>) -> Vec<Mapping> {
    let (mut merged, mut positions) = (Vec::<Mapping>::new(), HashMap::default());
    for mapping in all {
        let spelling = language.squeezed(mapping.item.text());
        let position = *positions.entry(spelling).or_insert(merged.len());
        match merged.get_mut(position) {
            Some(earlier) => {
                earlier.motion = earlier.motion.join(mapping.motion);
                earlier.always |= mapping.always;
                earlier.is_final |= mapping.is_final;
                earlier.extra =
                    earlier.extra.or(mapping.extra).filter(|&it| it != Extra::Zero || !earlier.motion.copies_in());
            }
            None => merged.push(mapping),
        }
    }
    merged
}

/// The item without the subscripts at its end.
pub fn without_section(language: Language, mut item: Item) -> Item {
    while let Some(Selector::Subscripts(_)) = item.designator.selectors.last() {
        item.truncate(language, item.designator.selectors.len() - 1);
    }
    item
}

/// The item without its subscripts, for clauses that take only variables.
pub fn whole(mut item: Item) -> Item {
    item.designator.selectors.clear();
    item.designator.text.text.clone_from(&item.designator.base.text);
    item
}
