//! What directives intend, in terms of neither model.
//!
//! Raising has made the source model's implicit rules explicit. Each part remembers the directive or the clause
//! that stated it, if any, so that lowering can write its counterpart in the same place.

mod accumulator;
mod combiner;
mod compute;
mod data;
mod declarations;
mod device;
mod dispatch;
pub mod dump;
pub mod expansion;
pub mod uses;
mod walk;

use accomp_grammar::syntax::{Clause, Designator, Selector, Subscript};
use accomp_grammar::{Language, Span, Text, is_in_word, words};
use accomp_host::facts::Variable;
use accomp_host::tree::Stmt;
use accomp_host::tree::symbols::Storage;

use crate::input::regions::{Construct, Located};
pub use accumulator::*;
pub use combiner::*;
pub use compute::*;
pub use data::*;
pub use declarations::*;
pub use device::*;
pub use dispatch::*;
pub use walk::*;

#[derive(Debug)]
pub enum Node<'a> {
    Data(DataRegion<'a>),
    Enter(Transfer<'a>),
    Exit(Transfer<'a>),
    Update(Transfer<'a>),
    DeviceView(DeviceView<'a>),
    Compute(Compute<'a>),
    Loop(Loop<'a>),
    Elementwise(Elementwise<'a>),
    Atomic(Atomic<'a>),
    Wait(Wait<'a>),
    Residence(Residence<'a>),
    ScopedData(ScopedData<'a>),
    DeviceControl(DeviceControl<'a>),
    /// A directive that has no effect in the translation.
    Nothing(Site<'a>),
}

/// Where a node stands in the source.
#[derive(Clone, Copy, Debug, Default)]
pub struct Site<'a> {
    /// `None` for a construct that the source only implies. A combined directive is the site of two nodes.
    pub directive: Option<&'a Located>,
    pub end: Option<&'a Located>,
    pub statements: &'a [Stmt],
    /// The directives and the statements.
    pub extent: Span,
    /// Only one statement fits here, as under a C `if` without braces.
    pub single: bool,
}

impl<'a> Site<'a> {
    pub fn of(construct: &Construct<'a>) -> Self {
        Self {
            directive: Some(construct.directive),
            end: construct.end,
            statements: construct.statements,
            extent: construct.extent,
            single: construct.is_unbraced_body || construct.place.is_some_and(|place| place.body.single),
        }
    }

    /// The site of a construct that no directive states.
    pub fn implied(statements: &'a [Stmt]) -> Self {
        let extent = statements.iter().map(|statement| statement.span).reduce(Span::to).unwrap_or_default();
        Self { statements, extent, ..Self::default() }
    }

    /// Where a diagnostic about the node points.
    pub fn focus(&self) -> Span {
        let first = self.statements.first().map(|first| first.as_loop().map_or(first.span, |found| found.header));
        self.directive.map(Located::focus).or(first).unwrap_or(self.extent)
    }

    /// Whether two nodes are the parts of one combined construct.
    pub fn is_combined_with(&self, other: &Self) -> bool {
        self.extent == other.extent && self.directive.is_some() == other.directive.is_some()
    }
}

/// A variable, or a part of one, in a list.
#[derive(Clone, Debug)]
pub struct Item {
    pub designator: Designator,
    pub variable: Variable,
    /// The clause that names it. `None` if a rule implies it.
    pub clause: Option<Span>,
}

impl Item {
    pub fn implied(variable: &Variable) -> Self {
        let name = Text { text: variable.name.clone(), span: Span::default() };
        let designator = Designator { text: name.clone(), base: name, selectors: Vec::new() };
        Self { designator, variable: variable.clone(), clause: None }
    }

    pub fn text(&self) -> &str {
        &self.designator.text.text
    }

    pub fn is_whole(&self) -> bool {
        self.designator.selectors.is_empty()
    }

    /// Whether it is the object of a C++ member function, or one of its members.
    pub fn is_of_object(&self) -> bool {
        self.variable.is_this() || self.variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Member)
    }

    /// Whether it is a member of a structure, also of a C++ object that it does not name.
    pub fn is_member(&self) -> bool {
        has_member(&self.designator) || (self.is_of_object() && !self.variable.is_this())
    }

    /// Whether a subscript comes before any member.
    pub fn is_in_element(&self) -> bool {
        matches!(self.designator.selectors.first(), Some(Selector::Subscripts(_))) && has_member(&self.designator)
    }

    /// Selects a range in each dimension. A bound that is left open is empty.
    pub fn select(&mut self, language: Language, ranges: &[(&str, &str)]) {
        let bound = |text: &str| (!text.is_empty()).then(|| Text { text: text.to_owned(), span: Span::default() });
        let range = |&(first, second): &(&str, &str)| Subscript::Range {
            first: bound(first),
            second: bound(second),
            stride: None,
        };
        self.designator.selectors.push(Selector::Subscripts(ranges.iter().map(range).collect()));
        self.truncate(language, usize::MAX);
    }

    /// Keeps the first `count` selectors, and spells it from them.
    pub fn truncate(&mut self, language: Language, count: usize) {
        self.designator.selectors.truncate(count);
        self.designator.text.text = spell(language, &self.designator, count);
    }

    /// `p[first:length]`, which no clause names.
    pub fn behind(pointer: &Variable, first: &str, length: &str) -> Self {
        let mut item = Self::implied(pointer);
        item.select(Language::C, &[(first, length)]);
        item
    }
}

/// The text of a designator's base and its first `count` selectors.
pub fn spell(language: Language, designator: &Designator, count: usize) -> String {
    let is_fortran = language.is_fortran();
    let bound = |bound: &Option<Text>| bound.as_ref().map(|bound| bound.text.clone());
    let subscript = |subscript: &Subscript| match subscript {
        Subscript::Index(index) => index.text.clone(),
        Subscript::Range { first, second, stride } => {
            let stride = bound(stride).map(|stride| format!(":{stride}")).unwrap_or_default();
            format!("{}:{}{stride}", bound(first).unwrap_or_default(), bound(second).unwrap_or_default())
        }
    };
    let selector = |selector: &Selector| match selector {
        Selector::Member { name, .. } if is_fortran => format!("%{}", name.text),
        Selector::Member { name, arrow } => format!("{}{}", if *arrow { "->" } else { "." }, name.text),
        Selector::Subscripts(subscripts) => {
            let list = subscripts.iter().map(subscript).collect::<Vec<_>>().join(",");
            if is_fortran { format!("({list})") } else { format!("[{list}]") }
        }
    };
    designator.base.text.clone() + &designator.selectors.iter().take(count).map(selector).collect::<String>()
}

/// An expression, and the clause that states it.
#[derive(Clone, Debug)]
pub struct Value {
    pub text: String,
    /// The expression's own span, if the clause has it as it is.
    pub span: Option<Span>,
    pub clause: Option<Span>,
}

impl Value {
    pub fn of(clause: &Clause) -> Option<Self> {
        clause.value().map(|value| Self { text: value.text.clone(), span: Some(value.span), clause: Some(clause.span) })
    }

    /// Another expression in the same place.
    pub fn rewritten(&self, text: String) -> Self {
        Self { text, span: None, clause: self.clause }
    }

    /// The text as an operand of any operator.
    pub fn operand(&self) -> String {
        operand(&self.text)
    }
}

/// Whether an expression has the name of a variable in it.
pub fn mentions(language: Language, text: &str, variable: &Variable) -> bool {
    words(text).any(|word| language.key(word) == variable.key)
}

/// Whether it is one of the arrays that hold the name of a C function.
pub fn names_function(name: &str) -> bool {
    matches!(name, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__")
}

/// An expression as an operand of any operator.
pub fn operand(text: &str) -> String {
    if text.chars().all(is_in_word) { text.to_owned() } else { format!("({text})") }
}

/// A designator's names without its subscripts: `s.q` for `s(i)%q(1:n)`.
pub fn path(language: Language, designator: &Designator) -> String {
    let names: Vec<&str> = std::iter::once(designator.base.text.as_str()).chain(members(designator)).collect();
    language.key(&names.join(".")).into_owned()
}

pub fn members(designator: &Designator) -> impl Iterator<Item = &str> {
    designator.selectors.iter().filter_map(|selector| match selector {
        Selector::Member { name, .. } => Some(name.text.as_str()),
        Selector::Subscripts(_) => None,
    })
}

pub fn has_member(designator: &Designator) -> bool {
    members(designator).next().is_some()
}

/// None for a member.
pub fn subscripts(selector: &Selector) -> &[Subscript] {
    if let Selector::Subscripts(subscripts) = selector { subscripts } else { &[] }
}
