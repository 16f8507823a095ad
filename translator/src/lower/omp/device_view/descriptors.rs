//! Fortran arrays with descriptors in `use_device_addr`. flang reads their bounds from a device copy of the
//! descriptor, which only a `map` fills.

use accomp_grammar::Span;
use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_host::tree::symbols::{Dimension, Symbol, Type};
use accomp_mappings::profile::Quirk;
use accomp_mappings::{Code, Motion};

use crate::base::diagnostic::Diagnostic;
use crate::base::options::Memory;
use crate::input::landmarks::Landmarks;
use crate::ir::{self, DeviceView, Item, Mapping};
use crate::lower::omp::Lowerer;
use crate::syntax::lines::{NewClause, fixed};

impl<'a> Lowerer<'_, 'a> {
    /// Adds the map that `item` needs, if any. `name` is what the construct calls it.
    pub(super) fn map_descriptor(
        &mut self,
        clauses: &mut Vec<NewClause>,
        view: &DeviceView<'a>,
        item: &Item,
        name: &str,
    ) {
        let (facts, offset) = (self.facts, view.site.extent.start);
        let is_needed =
            self.is_fortran() && self.has_quirk(Quirk::AssumedShapeAddress) && self.options.memory == Memory::Separate;
        let Some(symbol) = facts.last_symbol(&item.designator, offset).filter(|_| is_needed) else { return };
        let Type::Array { dimensions, .. } = &symbol.ty else { return };
        if !matches!(dimensions.first(), Some(Dimension::Deferred { .. }))
            || !self.lacks_descriptor(item, &symbol, offset)
        {
            return;
        }
        // A map of the whole would fail where only a part is on the device.
        let is_dynamic = symbol.is_dynamic();
        let first = |(position, dimension): (usize, &Dimension)| match dimension {
            _ if is_dynamic => format!("{}({name},{})", self.case.apply("lbound"), position + 1),
            Dimension::Deferred { first: Some(bound) } if facts.constant(&bound.value).is_none() => {
                format!("{}({name},{})", self.case.apply("lbound"), position + 1)
            }
            Dimension::Deferred { first: Some(bound) } => bound.text.clone(),
            _ => "1".to_owned(),
        };
        let mut mapped = Item::implied(&item.variable);
        mapped.designator.text.text = name.to_owned();
        if !symbol.attributes.optional && (!is_dynamic || self.is_mapped_in_part(item)) {
            let ranges = dimensions.iter().enumerate().map(first).map(|it| format!("{it}:{it}"));
            mapped.designator.text.text = format!("{name}({})", Vec::from_iter(ranges).join(","));
        }
        self.add_map(clauses, &Mapping::new(mapped, Motion::Present));

        // The map would put an absent array on the device.
        if view.site.directive.is_some_and(|it| it.syntax.clause(ClauseKind::IfPresent).is_some()) {
            if view.items.len() == 1 && view.dispatch.condition.is_none() {
                return clauses.push(fixed(ClauseKind::If, &format!("{}({name})", self.case.apply("acc_is_present"))));
            }
            let message = format!("with `if_present`, `{}` needs a construct of its own", item.text());
            let error = Diagnostic::new(Code::NotSupported, item.designator.text.span, message)
                .with_help("nest one `host_data` for each array, with no `if`");
            self.diagnostics.push(error.caused_by(Some(Quirk::AssumedShapeAddress)));
        }
    }

    /// Whether the item has a descriptor that the device may not hold.
    fn lacks_descriptor(&self, item: &Item, symbol: &Symbol, offset: usize) -> bool {
        let facts = self.facts;
        if !item.is_whole() {
            // The name that a member gets has a descriptor only if its elements may lie apart.
            return symbol.attributes.pointer;
        }
        if facts.is_contested(&item.variable) {
            return true;
        }
        if !symbol.attributes.allocatable {
            let is_own = item.variable.declared_at.is_some();
            let is_contiguous =
                is_own && symbol.declaration.of(facts.source).to_ascii_lowercase().contains("contiguous");
            return symbol.attributes.pointer || !is_contiguous;
        }
        let (landmarks, start) = (Landmarks::of(facts), facts.procedure_at(offset).map_or(offset, |it| it.span.start));
        let regions = landmarks.within(Span::new(start, offset)).iter().filter(|it| it.syntax.has(Leaf::Data));
        let mut named = regions.flat_map(|it| &it.syntax.clauses).flat_map(|it| it.variables());
        facts.resident(&item.variable).is_none() && !named.any(|it| ir::path(facts.language, it) == item.variable.key)
    }

    /// Whether a directive of the file puts only a section of the item on the device.
    fn is_mapped_in_part(&self, item: &Item) -> bool {
        let (facts, landmarks) = (self.facts, Landmarks::of(self.facts));
        let directives = landmarks.within(Span::new(0, facts.source.len())).iter();
        let holders = directives.filter(|it| it.syntax.has(Leaf::Data) || it.syntax.has(Leaf::EnterData));
        let mut named = holders.flat_map(|it| &it.syntax.clauses).flat_map(|it| it.variables());
        let path = ir::path(facts.language, &item.designator);
        named.any(|it| it.text.text.ends_with(')') && ir::path(facts.language, it) == path)
    }
}
