//! Items of data clauses that do not spell their range: pointers, assumed-size arrays, and `a[n]` for `a[0:n]`.

use accomp_grammar::Span;
use accomp_grammar::syntax::Selector;
use accomp_host::tree::symbols::{Dimension, Symbol, Type};
use accomp_mappings::{Code, Motion};

use super::Raiser;
use crate::infer::extents::{means_the_same, touched};
use crate::infer::holdings::presence;
use crate::infer::layout;
use crate::infer::placed::Placement;
use crate::input::regions::Construct;
use crate::ir::{Item, Mapping};

impl<'a> Raiser<'_, 'a> {
    /// `symbol` is that of the item's last name.
    pub(super) fn complete_range(&mut self, mapping: &mut Mapping, symbol: &Symbol, construct: &Construct<'a>) {
        let offset = construct.directive.position().start;
        let is_bare = !matches!(mapping.item.designator.selectors.last(), Some(Selector::Subscripts(_)));
        let needs_size = !matches!(mapping.motion, Motion::Present | Motion::IfPresent);
        match &symbol.ty {
            Type::Pointer(_) if is_bare && needs_size && symbol.attributes.stated_length.is_some() => {
                self.complete_array_parameter(&mut mapping.item, symbol, offset);
            }
            Type::Pointer(_) if is_bare => self.complete_pointer(mapping, offset),
            Type::Array { dimensions, .. } if is_bare => self.complete_assumed_size(mapping, dimensions, construct),
            _ => self.read_subscript_as_length(&mut mapping.item, offset),
        }
    }

    /// Compilers move as many elements as the declaration has, although the parameter is a pointer.
    fn complete_array_parameter(&mut self, item: &mut Item, symbol: &Symbol, offset: usize) {
        let since = Span::new(symbol.name.span.start.min(offset), offset);
        match self.facts.stated_length(symbol).filter(|length| means_the_same(self.facts, length, since)) {
            Some(length) => item.select(self.facts.language, &[("0", &length)]),
            None => {
                let message = format!("the length that `{}` is declared with cannot be repeated here", item.text());
                self.report(Code::MissingRange, item.designator.text.span, message);
            }
        }
    }

    /// `present(p)` and `delete(p)` mean the data behind the pointer, unless the file maps the pointer itself. Any other
    /// clause moves the address alone, and a region that follows the pointer has to find the data by other means.
    fn complete_pointer(&self, mapping: &mut Mapping, offset: usize) {
        if mapping.item.text() == "this" && mapping.item.variable.is_this() {
            return mapping.item.select(self.facts.language, &[("", "1")]);
        }
        let placements = self.placed.of_object(&mapping.item.designator);
        let maps_pointer = placements.iter().any(|placement| placement.is_bare && creates(placement));
        if matches!(mapping.motion, Motion::Present | Motion::IfPresent)
            || mapping.motion == Motion::Release && !maps_pointer
        {
            let first = self.placed.mapped_start(self.facts, &mapping.item, offset).unwrap_or_default();
            mapping.item.select(self.facts.language, &[(&first, "0")]);
        }
    }

    /// An assumed-size array has no size to map. If it is present, its first elements find it.
    fn complete_assumed_size(&mut self, mapping: &mut Mapping, dimensions: &[Dimension], construct: &Construct<'a>) {
        let Some(start) = layout::start_of_assumed_size(dimensions) else { return };
        let (item, has_extent) = (&mut mapping.item, !construct.statements.is_empty());
        if !matches!(mapping.motion, Motion::Present | Motion::IfPresent) {
            let found = presence(self.facts, &item.designator, construct.directive.position().start);
            let section = (has_extent && !found.is_on_every_path)
                .then(|| touched(self.facts, construct.statements, &item.variable))
                .flatten();
            if let Some(section) = section {
                item.designator.selectors = section.designator.selectors;
                return item.truncate(self.facts.language, usize::MAX);
            }
            if !has_extent || !found.is_found() || found.is_absent_on_some_path {
                let message = format!("`{}` has an assumed size, so there is no telling how much to move", item.text());
                self.report(Code::MissingRange, item.designator.text.span, message);
            }
        }
        item.select(self.facts.language, &start);
    }

    fn read_subscript_as_length(&mut self, item: &mut Item, offset: usize) {
        let Some(length) = self.placed.subscript_as_length(self.facts, &item.designator, offset).cloned() else {
            return;
        };
        let (stated, span) = (item.text().to_owned(), item.designator.text.span);
        item.designator.selectors.clear();
        item.select(self.facts.language, &[("0", &length.text)]);
        let message = format!("`{stated}` is one element past the data, and is read as `{}`", item.text());
        self.report(Code::SubscriptAsLength, span, message);
    }
}

fn creates(placement: &Placement) -> bool {
    matches!(placement.motion, Some(Motion::InOut | Motion::In | Motion::Allocate))
}
