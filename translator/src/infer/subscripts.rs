//! Some compilers for OpenACC read `a[n]` in a data clause as `a[0:n]`.

use accomp_grammar::syntax::{Designator, Selector, Subscript};
use accomp_grammar::{Span, Text, word_spans, words};
use accomp_host::analysis::{Constants, Footprint};
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::{Dimension, Type};
use accomp_mappings::Motion;

use super::extents::length;
use super::placed::{Holder, Placed, Placement};

impl Placed {
    /// The subscript of a C designator, if its element lies just past the data, so that a length is meant.
    pub fn subscript_as_length<'d>(
        &self,
        facts: &Facts,
        designator: &'d Designator,
        offset: usize,
    ) -> Option<&'d Text> {
        let index = lone_index(designator).filter(|_| !facts.language.is_fortran())?;
        let is_alike =
            |it: &&Placement| lone_index(&it.designator).is_some_and(|it| squeezed(&it.text) == squeezed(&index.text));
        let mut alike = self.of_object(designator).iter().filter(|it| is_alike(it) && allocates(it));
        let ends_data = |it: &Placement| ends_the_loops(facts, it) || self.is_length_elsewhere(facts, it, index);
        (is_size(facts, designator, index, offset) || alike.any(ends_data)).then_some(index)
    }

    /// Whether another clause of the procedure has the subscript as the data's length, and the code that the element is
    /// mapped for has no use for that subscript.
    fn is_length_elsewhere(&self, facts: &Facts, placement: &Placement, index: &Text) -> bool {
        let Some(procedure) = facts.procedure_at(placement.position.start) else { return false };
        let has_length = |it: &Placement| {
            procedure.span.contains(it.position)
                && length_from_start(&it.designator).is_some_and(|it| squeezed(&it.text) == squeezed(&index.text))
        };
        let end = if placement.holder == Holder::Entry { procedure.span.end } else { placement.extent.end };
        let uses_subscript = || {
            let code = Span::new(placement.position.end, end.max(placement.position.end));
            let places =
                word_spans(code.of(facts.source)).map(|it| Span::new(code.start + it.start, code.start + it.end));
            let mut places = places.filter(|it| !facts.scan().is_in_directive(it.start));
            places.any(|it| words(&index.text).any(|word| word == it.of(facts.source)))
        };
        facts.integer(index).is_none()
            && self.of_object(&placement.designator).iter().any(has_length)
            && !uses_subscript()
    }
}

fn is_size(facts: &Facts, designator: &Designator, index: &Text, offset: usize) -> bool {
    let variable = facts.variable(&designator.base.text, offset);
    let size = match variable.symbol.as_ref().map(|symbol| &symbol.ty) {
        Some(Type::Array { dimensions, .. }) if let [Dimension::Explicit { last, .. }] = &dimensions[..] => {
            Some(last.text.clone())
        }
        _ => length(facts, &variable, offset),
    };
    size.is_some_and(|text| {
        let value = || facts.integer(&Text { text: text.clone(), span: index.span });
        squeezed(&text) == squeezed(&index.text) || facts.integer(index).is_some_and(|it| Some(it) == value())
    })
}

/// Whether the code that a clause maps the element for uses elements below it, and never the element itself.
fn ends_the_loops(facts: &Facts, placement: &Placement) -> bool {
    let offset = placement.position.start;
    let (Some(procedure), Some(index)) = (facts.procedure_at(offset), lone_index(&placement.designator)) else {
        return false;
    };
    let variable = facts.variable(&placement.designator.base.text, offset);
    let mut footprint = Footprint::of(facts, &procedure.body.statements, &[], Constants::Folded);
    let Some(bound) = footprint.bound(index) else { return false };
    let is_covered =
        |span: Span| placement.extent.contains(span) || placement.holder == Holder::Entry && span.start > offset;
    let elements = footprint.elements.iter().filter(|it| it.access.variable == variable && is_covered(it.access.span));
    let extents = elements.filter_map(|it| footprint.extent(it.subscripts.first()?.as_ref()?));
    let gaps =
        Vec::from_iter(extents.map(|(low, high)| (low != high, bound.minus(&high).and_then(|it| it.constant()))));
    gaps.iter().any(|&(is_loop, gap)| is_loop && gap.is_some_and(|it| it > 0)) && gaps.iter().all(|it| it.1 != Some(0))
}

fn allocates(placement: &Placement) -> bool {
    matches!(placement.motion, Some(Motion::InOut | Motion::In | Motion::Allocate))
        || placement.motion == Some(Motion::Out) && placement.holder != Holder::Exit
}

/// The `i` of `a[i]`.
fn lone_index(designator: &Designator) -> Option<&Text> {
    match &designator.selectors[..] {
        [Selector::Subscripts(list)] if let [Subscript::Index(index)] = &list[..] => Some(index),
        _ => None,
    }
}

/// The `n` of `a[:n]` or `a[0:n]`.
fn length_from_start(designator: &Designator) -> Option<&Text> {
    let [Selector::Subscripts(list)] = &designator.selectors[..] else { return None };
    let [Subscript::Range { first, second, .. }] = &list[..] else { return None };
    second.as_ref().filter(|_| first.as_ref().is_none_or(|it| it.text.trim() == "0"))
}

fn squeezed(text: &str) -> String {
    text.replace(char::is_whitespace, "")
}
