//! The data that a probe looks at, and how host code reaches it safely.

use std::sync::Arc;

use accomp_grammar::syntax::{Designator, Leaf, Selector, Subscript};
use accomp_grammar::{Span, Text};
use accomp_host::analysis::{Collector, Mode, Reference, Step};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::symbols::{Class, Dimension, Symbol, Type};

use super::{Unwatched, Watched, code};
use crate::input::regions::Construct;
use crate::ir::{self, Compute, Item, Mapping, Sharing};

pub(super) struct Watch {
    pub watched: Watched,
    /// The names that lead to it, to compare with those in a clause.
    pub path: String,
    /// It exists only if these hold. Each may be tested only if those before it do.
    pub tests: Vec<String>,
    pub object: Object,
}

pub(super) enum Object {
    /// A variable or a contiguous section, with the type of its elements.
    Fortran(String, Type),
    C {
        /// Without subscripts after its last member.
        base: String,
        first_element: String,
        /// None for a pointer whose reach the library has to find.
        bytes: Option<String>,
    },
}

impl Watch {
    /// None unless the designator is a block of numbers. What `is_indexed` is a pointer if its type is not known.
    pub fn of(facts: &Facts, designator: &Designator, is_indexed: bool, at: usize) -> Option<Self> {
        let (language, depth) = (facts.language, designator.member_depth());
        let mut symbol = facts.variable(&designator.base.text, at).symbol.clone()?;
        let mut tests = existence(&symbol, &designator.base.text);
        for (position, selector) in designator.selectors[..depth].iter().enumerate() {
            match selector {
                Selector::Member { name, arrow } => {
                    tests.extend(arrow.then(|| ir::spell(language, designator, position)));
                    symbol = facts.members_named(&symbol.ty, &name.text, at).into_iter().next()?;
                    tests.extend(existence(&symbol, &ir::spell(language, designator, position + 1)));
                }
                Selector::Subscripts(all) if all.iter().all(|it| matches!(it, Subscript::Index(_))) => {}
                Selector::Subscripts(_) => return None,
            }
        }
        let is_reserved = language.is_fortran() && code::INTRINSICS.contains(&&*language.key(&designator.base.text));
        // A bit-field has no address.
        let after_name = facts.source.get(symbol.name.span.end..).filter(|_| depth > 0 && facts.is_own(&symbol));
        let is_bit_field = !language.is_fortran() && after_name.is_some_and(|it| it.trim_start().starts_with(':'));
        if !matches!(symbol.class, Class::Variable) || !symbol.attributes.rare.is_empty() || is_reserved || is_bit_field
        {
            return None;
        }
        let (name, whole) = (ir::spell(language, designator, depth), ir::spell(language, designator, usize::MAX));
        let subscripts = Vec::from_iter(designator.own_subscripts());
        if !language.is_fortran() && facts.shape_of(&symbol) == Shape::Unknown && (is_indexed || !subscripts.is_empty())
        {
            symbol = Arc::new(Symbol { ty: Type::Pointer(Box::new(Type::Unknown)), ..Symbol::clone(&symbol) });
        }
        let object = match language.is_fortran() {
            true => fortran_object(&symbol, whole, &subscripts, &mut tests),
            false => c_object(facts, &symbol, &name, &subscripts),
        }?;
        let is_behind_pointer = matches!(symbol.ty, Type::Pointer(_)) || depth > 0 && symbol.is_dynamic();
        let watched = Watched {
            name,
            is_read: false,
            is_written: false,
            may_stay: false,
            is_behind_pointer,
            is_copied_in_by_port: None,
        };
        Some(Self { watched, path: ir::path(language, designator), tests, object })
    }
}

fn existence(symbol: &Symbol, text: &str) -> Vec<String> {
    let it = &symbol.attributes;
    let inquiries = [(it.optional, "present"), (it.allocatable, "allocated"), (it.pointer, "associated")];
    inquiries.iter().filter(|(is_due, _)| *is_due).map(|(_, inquiry)| format!("{inquiry}({text})")).collect()
}

fn fortran_object(symbol: &Symbol, text: String, subscripts: &[&Subscript], tests: &mut Vec<String>) -> Option<Object> {
    let element = symbol.ty.element();
    let has_no_size = matches!(&symbol.ty, Type::Array { dimensions, .. }
        if matches!(dimensions.last(), Some(Dimension::AssumedSize { .. })) && subscripts.is_empty());
    if has_no_size || !matches!(element, Type::Integer | Type::Real | Type::Complex | Type::Logical) {
        return None;
    }
    let is_section = subscripts.iter().any(|it| matches!(it, Subscript::Range { .. }));
    if is_section || subscripts.is_empty() && symbol.ty.has_deferred_shape() {
        tests.push(format!("is_contiguous({text})"));
    }
    Some(Object::Fortran(text, element.clone()))
}

fn c_object(facts: &Facts, symbol: &Arc<Symbol>, base: &str, subscripts: &[&Subscript]) -> Option<Object> {
    let (rank, element, is_sized) = match &symbol.ty {
        Type::Pointer(inner) => (1 + rank_of(inner), inner.element(), false),
        Type::Array { dimensions, .. } => {
            (rank_of(&symbol.ty), symbol.ty.element(), matches!(dimensions.first(), Some(Dimension::Explicit { .. })))
        }
        scalar => (0, scalar, true),
    };
    // What a template's parameter stands for is left to the compiler.
    let is_open = facts.shape_of(&Symbol { ty: element.clone(), ..Symbol::clone(symbol) }) == Shape::Unknown;
    let is_number = match element {
        Type::Named(_) => is_open,
        other => !matches!(other, Type::Pointer(_)),
    };
    if !is_number || symbol.type_text.contains("void") || subscripts.len() > rank {
        return None;
    }
    let (first, bytes) = match subscripts.first() {
        None => ("0", is_sized.then(|| format!("sizeof({base})"))),
        Some(Subscript::Range { first, second: Some(length), .. }) => {
            (first.as_ref().map_or("0", |it| &it.text), Some(format!("({}) * sizeof({base}[0])", length.text)))
        }
        Some(_) => return None,
    };
    let indices = std::iter::once(first).chain(std::iter::repeat("0")).take(rank);
    let first_element = indices.fold(base.to_owned(), |text, index| format!("{text}[{index}]"));
    Some(Object::C { base: base.to_owned(), first_element, bytes })
}

fn rank_of(ty: &Type) -> usize {
    if let Type::Array { element, .. } = ty { 1 + rank_of(element) } else { 0 }
}

/// The code that tells the library of the ranges that some mappings give to C pointers.
pub(super) fn ranges<'m>(facts: &Facts, mappings: impl Iterator<Item = &'m Mapping>, at: usize) -> String {
    let watches = mappings.filter_map(|it| Watch::of(facts, &it.item.designator, false, at));
    watches.filter(|it| it.watched.is_behind_pointer).filter_map(|it| code::range(&it)).collect()
}

/// What a kernel reads and writes that outlasts it, and what more it does.
pub(super) fn in_kernel(
    facts: &Facts,
    kernel: &Construct,
    computes: &[&Compute],
    mappings: &[&Mapping],
) -> (Vec<Watch>, Unwatched) {
    let (extent, scan) = (kernel.extent, facts.scan());
    let of_loops = computes.iter().flat_map(|it| ir::all_loops(&it.body)).flat_map(|it| &it.sharing);
    let attributes = Vec::from_iter(computes.iter().flat_map(|it| &it.sharing).chain(of_loops));
    let conditionals = Vec::from_iter(scan.conditionals.iter().map(|it| it.span).filter(|it| extent.contains(*it)));
    let has_atomic = kernel.all().iter().any(|it| it.syntax().has(Leaf::Atomic));
    let (mut watches, mut unwatched): (Vec<Watch>, _) =
        (Vec::new(), Unwatched { order: has_atomic, ..Unwatched::default() });
    let references = Collector::over(facts, kernel.statements).references;
    let is_assigned = |variable: &Variable| {
        references.iter().any(|it| it.access.variable == *variable && it.access.mode != Mode::Read)
    };
    for reference in &references {
        let (variable, mode) = (&reference.access.variable, reference.access.mode);
        let is_returned = Item::implied(variable).is_of_object()
            || mappings.iter().any(|it| it.item.variable == *variable)
            || computes.iter().flat_map(|it| &it.sharing).any(|it| it.item.variable == *variable && it.is_reduction());
        let sharing = attributes.iter().find(|it| it.item.variable == *variable).map(|it| it.sharing);
        let is_own = !is_returned && (sharing.is_some() || facts.shape(variable) == Shape::Scalar);
        let is_input = || matches!(sharing, None | Some(Sharing::Firstprivate)) && !is_assigned(variable);
        if is_own && !is_input()
            || reference.is_followed
            || reference.steps.iter().any(|step| matches!(step, Step::Bounds))
            || facts.variable(&variable.name, extent.start) != *variable
        {
            continue;
        }
        let is_conditional = conditionals.iter().any(|span| span.contains(reference.access.span));
        let designator = designator_of(reference, facts.language.is_fortran()).filter(|_| !is_conditional);
        let path = designator.as_ref().map(|it| ir::path(facts.language, it)).unwrap_or_default();
        let mapping = mappings.iter().find(|it| ir::path(facts.language, &it.item.designator) == path);
        if let Some(designator) = designator.filter(|_| watches.iter().all(|it| it.path != path)) {
            let is_indexed = matches!(reference.steps.last(), Some(Step::Subscripts(_) | Step::Follow(_)));
            // Only its clause tells how far an assumed-size array reaches.
            let section =
                mapping.filter(|it| it.splits.is_empty() && it.steps.is_empty()).map(|it| &it.item.designator);
            let mut forms = [&designator].into_iter().chain(section);
            watches.extend(forms.find_map(|it| Watch::of(facts, it, is_indexed, extent.start)));
        }
        match watches.iter_mut().find(|it| it.path == path) {
            Some(Watch { watched, .. }) => {
                watched.is_read |= mode != Mode::Write;
                watched.is_written |= mode != Mode::Read;
                watched.may_stay = facts.declared(variable).is_some()
                    || mapping.is_some_and(|it| it.allocates() && !it.motion.copies_out());
            }
            None => {
                let holds_data = matches!(facts.shape(variable), Shape::Array | Shape::Aggregate | Shape::Pointer)
                    && variable.symbol.as_ref().is_some_and(|it| !it.attributes.constant);
                unwatched.input |= mode != Mode::Write && holds_data;
                unwatched.output |= mode != Mode::Read;
            }
        }
    }
    (watches, unwatched)
}

/// The variable or member that a reference leads into. None for a member of an array's element.
fn designator_of(reference: &Reference, is_fortran: bool) -> Option<Designator> {
    let mut designator = Item::implied(&reference.access.variable).designator;
    let members = reference.steps.iter().rposition(|step| matches!(step, Step::Member(_))).map_or(0, |last| last + 1);
    let mut arrow = false;
    for step in &reference.steps[..members] {
        match step {
            Step::Follow(_) => arrow = !is_fortran,
            Step::Member(key) => {
                let name = Text { text: key.clone(), span: Span::default() };
                designator.selectors.push(Selector::Member { name, arrow: std::mem::take(&mut arrow) });
            }
            Step::Subscripts(_) | Step::Anywhere | Step::Bounds => return None,
        }
    }
    Some(designator)
}
