//! What the data regions around a construct hold.

use accomp_grammar::Language;
use accomp_grammar::syntax::Designator;
use accomp_host::facts::Variable;
use foldhash::HashMap;

use crate::ir::{Item, path};

/// A stack of items, each with how it is held. The outermost region's come first.
pub struct Holdings<T> {
    language: Language,
    all: Vec<T>,
    by_variable: HashMap<Variable, Vec<usize>>,
    by_path: HashMap<String, Vec<usize>>,
}

impl<T: AsRef<Item>> Holdings<T> {
    pub fn new(language: Language) -> Self {
        Self { language, all: Vec::new(), by_variable: HashMap::default(), by_path: HashMap::default() }
    }

    pub fn height(&self) -> usize {
        self.all.len()
    }

    pub fn extend(&mut self, inner: impl IntoIterator<Item = T>) {
        for held in inner {
            let Item { variable, designator, .. } = held.as_ref();
            self.by_variable.entry(variable.clone()).or_default().push(self.all.len());
            self.by_path.entry(path(self.language, designator)).or_default().push(self.all.len());
            self.all.push(held);
        }
    }

    /// Goes back to an earlier height.
    pub fn truncate(&mut self, height: usize) {
        for held in self.all.drain(height..) {
            let Item { variable, designator, .. } = held.as_ref();
            self.by_variable.get_mut(variable).and_then(Vec::pop);
            self.by_path.get_mut(&path(self.language, designator)).and_then(Vec::pop);
        }
    }

    /// The variable and its parts.
    pub fn of(&self, variable: &Variable) -> impl DoubleEndedIterator<Item = &T> {
        self.by_variable.get(variable).into_iter().flatten().map(|&position| &self.all[position])
    }

    pub fn has(&self, variable: &Variable) -> bool {
        self.of(variable).next().is_some()
    }

    /// The items with a designator's names, whatever their subscripts.
    pub fn of_object(&self, designator: &Designator) -> impl Iterator<Item = &T> {
        self.by_path.get(&path(self.language, designator)).into_iter().flatten().map(|&position| &self.all[position])
    }
}
