//! The structures that an item holds, one at a time.

use accomp_grammar::syntax::{ClauseKind, Selector, Subscript};
use accomp_grammar::{Language, LogicalText, Model, Span, Text, parse};
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::Type;
use accomp_mappings::Motion;

use crate::ir::{Item, Mapping, Step, spell, subscripts, walk_range};

pub struct Element {
    /// What leads to its members, such as `s.`, `p->` or `a(i)%`.
    pub prefix: String,
    pub ty: Type,
    steps: Vec<Step>,
    item: Item,
}

impl Element {
    /// `None` unless the part is a structure, or an array of them.
    pub fn of(facts: &Facts, part: &Mapping, at: usize) -> Option<Self> {
        let (language, mut designator, mut steps) = (facts.language, part.item.designator.clone(), part.steps.clone());
        let symbol = facts.last_symbol(&designator, at)?;
        let named = designator.member_depth();
        if steps.is_empty() && language.is_fortran() {
            let base = &part.item.variable.symbol.as_ref()?.attributes;
            let tests = [(base.optional, "present"), (base.allocatable, "allocated"), (base.pointer, "associated")];
            steps.extend(tests.iter().filter(|it| it.0).map(|it| Step::asks(it.1, &designator.base.text)));
        }
        let open = || Subscript::Range { first: None, second: None, stride: None };
        let (mut ty, mut selector, mut arrow) = (&symbol.ty, named, false);
        loop {
            let is_stated = selector < designator.selectors.len();
            (ty, arrow) = match ty {
                Type::Array { element, dimensions } => {
                    let all = || Selector::Subscripts(dimensions.iter().map(|_| open()).collect());
                    designator.selectors.extend((!is_stated).then(all));
                    (&**element, false)
                }
                Type::Pointer(target) if is_stated => (&**target, true),
                Type::Named(_) if !is_stated => break,
                _ => return None,
            };
            let Selector::Subscripts(list) = designator.selectors.get_mut(selector)? else { return None };
            match &mut list[..] {
                [Subscript::Range { second: Some(length), .. }] if !language.is_fortran() && length.text == "0" => {
                    return None;
                }
                [Subscript::Range { first, second: Some(length), .. }]
                    if !language.is_fortran() && length.text == "1" =>
                {
                    let first = first.take().unwrap_or(Text { text: "0".to_owned(), ..Text::default() });
                    list[0] = Subscript::Index(first);
                }
                _ => {}
            }
            for subscript in (0..list.len()).rev() {
                walk_range(language, &mut designator, (selector, subscript), &mut steps);
            }
            selector += 1;
        }
        let is_first =
            matches!(designator.selectors.last().map(subscripts), Some([Subscript::Index(it)]) if it.text == "0");
        let prefix = match language.is_fortran() {
            true => spell(language, &designator, selector) + "%",
            false if arrow && is_first => spell(language, &designator, selector - 1) + "->",
            false => spell(language, &designator, selector) + ".",
        };
        Some(Self { prefix, ty: ty.clone(), steps, item: part.item.clone() })
    }

    pub fn member(&self, facts: &Facts, name: &str, motion: Motion) -> Option<Mapping> {
        self.written(facts, &format!("{}{name}", self.prefix), motion)
    }

    /// The part with this text, in the clause of the item.
    pub fn written(&self, facts: &Facts, text: &str, motion: Motion) -> Option<Mapping> {
        let mut line = LogicalText::default();
        line.insert(&format!("target data map({text})"), Span::at(self.item.designator.text.span.start));
        let directive = parse(&line, Model::Omp, facts.language).ok()?;
        let designator = directive.clause(ClauseKind::Map)?.variables().next()?.clone();
        Some(Mapping { steps: self.steps.clone(), ..Mapping::new(Item { designator, ..self.item.clone() }, motion) })
    }
}

/// Whether the type of an item, or of its elements, is a template's parameter.
pub fn has_open_type(facts: &Facts, item: &Item, at: usize) -> bool {
    let Some(symbol) = facts.last_symbol(&item.designator, at) else { return false };
    let mut ty = &symbol.ty;
    while let Type::Array { element: inner, .. } | Type::Pointer(inner) = ty {
        ty = inner;
    }
    facts.language == Language::Cpp && matches!(ty, Type::Unknown) && facts.is_type(&symbol.type_text, at)
}
