//! Builds OpenMP's own clauses from parts of the IR.

use accomp_grammar::Span;
use accomp_grammar::syntax::{ClauseKind, Designator, Selector, Subscript};
use accomp_host::facts::Shape;
use accomp_host::tree::symbols::{Dimension, Type};
use accomp_mappings::profile::Quirk;

use super::Lowerer;
use crate::ir::{Item, Mapping, spell};
use crate::lower::clauses::add_item;
use crate::syntax::lines::NewClause;

impl Lowerer<'_, '_> {
    pub(super) fn add_map(&self, clauses: &mut Vec<NewClause>, mapping: &Mapping) {
        let map_type = if mapping.is_final { "delete" } else { mapping.motion.omp_map_type() };
        let copies = !mapping.is_final && (mapping.motion.copies_in() || mapping.motion.copies_out());
        let modifiers: &[&str] = if mapping.always && copies { &["always", map_type] } else { &[map_type] };
        self.add_data(clauses, ClauseKind::Map, modifiers, &mapping.item);
    }

    /// The maps of a construct, each in the place of its clause unless a compiler needs it before another.
    pub(super) fn in_safe_order<'m>(&self, mappings: impl Iterator<Item = &'m Mapping>) -> Vec<Mapping> {
        let mut ordered: Vec<Mapping> = Vec::new();
        for mut mapping in mappings.cloned() {
            let place = ordered.iter().position(|earlier| self.must_precede(&mapping, earlier));
            if let Some(place) = place {
                mapping.item.clause = ordered[place].item.clause;
                mapping.item.designator.text.span = Span::default();
            }
            ordered.insert(place.unwrap_or(ordered.len()), mapping);
        }
        ordered
    }

    fn must_precede(&self, one: &Mapping, other: &Mapping) -> bool {
        // GCC and flang crash where a structure comes after what hangs on one of its elements or inner structures.
        let is_deep_parent =
            one.item.is_whole() && other.item.variable == one.item.variable && other.item.designator.member_depth() > 1;
        // Of two pointers to one target, flang copies back only the first.
        let pointer_type = |it: &Mapping| {
            it.item
                .variable
                .symbol
                .as_ref()
                .filter(|symbol| symbol.attributes.pointer && !it.item.is_member())
                .map(|it| it.type_text.to_ascii_lowercase())
        };
        let may_be_lost = one.motion.copies_out()
            && other.allocates()
            && !other.motion.copies_out()
            && pointer_type(one).is_some_and(|it| Some(it) == pointer_type(other));
        is_deep_parent || (may_be_lost && self.has_quirk(Quirk::DescriptorStays))
    }

    /// Adds an item that is mapped or updated.
    pub(super) fn add_data(&self, clauses: &mut Vec<NewClause>, kind: ClauseKind, modifiers: &[&str], item: &Item) {
        let mut item = item.clone();
        if let Some(text) = self.without_inner_index(&item.designator) {
            item.designator.text.text = text;
        }
        add_item(clauses, kind, modifiers, &item);
    }

    /// A Fortran section with `j:j` for each `j` but the last, where flang would find the wrong offset for
    /// `d(2:3,j,k)`. With a descriptor, it does so for the element `d(i,j)` too.
    pub(super) fn without_inner_index(&self, designator: &Designator) -> Option<String> {
        self.with_ranges(designator, usize::MAX)
    }

    /// The section to give a name before an update, where gfortran would move too much of it without its inner indices.
    pub(super) fn section_to_name(&self, designator: &Designator) -> Option<String> {
        let section = self.with_ranges(designator, 1).filter(|_| self.has_quirk(Quirk::SectionTooLong))?;
        (Some(&section) != self.without_inner_index(designator).as_ref()).then_some(section)
    }

    /// A section that has an inner index, with ranges for those among its first `count` subscripts.
    fn with_ranges(&self, designator: &Designator, count: usize) -> Option<String> {
        let mut section = designator.clone();
        let Some(Selector::Subscripts(subscripts)) = section.selectors.last_mut() else { return None };
        let is_index = |subscript: &Subscript| matches!(subscript, Subscript::Index(_));
        let has_fixed_shape = || {
            self.facts.last_symbol(designator, designator.text.span.start).is_some_and(|it| {
                matches!(&it.ty, Type::Array { dimensions, .. } if matches!(dimensions.first(), Some(Dimension::Explicit { .. })))
            })
        };
        if !self.has_quirk(Quirk::IndexInsideSection)
            || !subscripts.split_last()?.1.iter().any(is_index)
            || (subscripts.iter().all(is_index) && has_fixed_shape())
        {
            return None;
        }
        for subscript in subscripts.split_last_mut()?.1.iter_mut().take(count) {
            if let Subscript::Index(index) = subscript {
                *subscript = Subscript::Range { first: Some(index.clone()), second: Some(index.clone()), stride: None };
            }
        }
        Some(spell(self.facts.language, &section, usize::MAX))
    }

    /// The second of two clauses is for the storage itself, and not for a C pointer. Before OpenMP had it, the first
    /// took both.
    pub(super) fn address_clause(&self, pointer: ClauseKind, storage: Option<ClauseKind>, item: &Item) -> ClauseKind {
        let is_pointer =
            !self.is_fortran() && matches!(self.facts.shape(&item.variable), Shape::Pointer | Shape::Unknown);
        storage.filter(|_| !is_pointer).unwrap_or(pointer)
    }
}
