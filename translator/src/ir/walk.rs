//! The host's way to data that may not exist, or that is one of many pieces.

use accomp_grammar::syntax::{Designator, Selector, Subscript};
use accomp_grammar::{Language, Text};

use super::{Mapping, spell};
use crate::base::phrase::Phrase;

#[derive(Clone, Debug)]
pub enum Step {
    /// The way ends here unless this holds.
    If(Phrase),
    /// It goes on once for each value of `index` in a range of one of an array's dimensions, counted from one.
    Each { index: String, range: Subscript, array: String, dimension: usize },
    /// The item's text is a name that Fortran's `associate` gives to this.
    Named { name: String, object: String },
    /// The item's text uses a C local that this declares.
    Declared(String),
    /// A data region holds this while the rest happens.
    Within(Box<Mapping>),
}

impl Step {
    /// The test that one of Fortran's inquiry functions makes.
    pub fn asks(inquiry: &str, object: &str) -> Self {
        Self::If(Phrase::fill(&format!("{inquiry}({{}})"), &[&Phrase::source(object)]))
    }
}

/// Adds a loop over a range in a designator, and puts its index in the range's place. The text is not respelled.
pub fn walk_range(language: Language, designator: &mut Designator, place: (usize, usize), steps: &mut Vec<Step>) {
    let (selector, subscript) = place;
    let array = spell(language, designator, selector);
    let Some(Selector::Subscripts(list)) = designator.selectors.get_mut(selector) else { return };
    let Some(slot) = list.get_mut(subscript).filter(|it| matches!(it, Subscript::Range { .. })) else { return };
    let index = format!("accomp_i{}", steps.iter().filter(|it| matches!(it, Step::Each { .. })).count() + 1);
    let range = std::mem::replace(slot, Subscript::Index(Text { text: index.clone(), ..Text::default() }));
    steps.push(Step::Each { index, range, array, dimension: subscript + 1 });
}
