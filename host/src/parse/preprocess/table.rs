//! Which macros are defined at each place in a file.

use std::sync::Arc;

use accomp_grammar::preprocess::{Define, Definitions, Lexer};
use accomp_grammar::scan::{PreprocessorKind, PreprocessorLine};
use foldhash::HashMap;

use crate::parse::View;

pub type Macros = HashMap<String, Arc<Define>>;

/// A view's active `#define`s and `#undef`s, on top of the macros that come from outside the file.
#[derive(Clone, Copy)]
pub struct MacroTable<'a> {
    view: View<'a>,
    outer: &'a Macros,
    /// Those that it leaves as they are.
    is_kept: &'a dyn Fn(&Define) -> bool,
}

impl<'a> MacroTable<'a> {
    pub fn new(view: View<'a>, outer: &'a Macros) -> Self {
        Self { view, outer, is_kept: &|_| false }
    }

    pub fn without(self, is_kept: &'a dyn Fn(&Define) -> bool) -> Self {
        Self { is_kept, ..self }
    }

    fn get(&self, name: &str, offset: usize) -> Option<&'a Define> {
        let mut earlier = self.view.scan.changes_of_macro(name, offset).rev();
        let line = earlier.find(|line| line.span.end <= offset && self.view.configuration.is_active(line.span.start));
        let define = match line {
            Some(PreprocessorLine { kind: PreprocessorKind::Define(define), .. }) => Some(define),
            Some(_) => None,
            None => self.outer.get(name).map(Arc::as_ref),
        };
        define.filter(|it| !(self.is_kept)(it))
    }

    pub fn at(&self, offset: usize) -> impl Definitions<'a> {
        At(*self, offset)
    }

    pub fn is_empty(&self) -> bool {
        self.outer.is_empty() && !self.view.scan.changes_macros()
    }

    pub fn is_macro(&self, name: &str, offset: usize) -> bool {
        self.get(name, offset).is_some()
    }

    /// A short text, such as a clause's expression, with the macros that are defined at `offset` expanded.
    pub fn expand(&self, text: &str, offset: usize) -> String {
        super::expand_all(Lexer::within_line(text, self.view.language), self, |_| offset).as_str().to_owned()
    }
}

struct At<'a>(MacroTable<'a>, usize);

impl<'a> Definitions<'a> for At<'a> {
    fn get(&self, name: &str) -> Option<&'a Define> {
        self.0.get(name, self.1)
    }
}
