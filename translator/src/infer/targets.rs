//! What a region reaches through the pointers inside its variables. Only shared memory serves if no clause maps that.

use accomp_grammar::syntax::Selector;
use accomp_grammar::{Span, Text};
use accomp_host::analysis::{Collector, Constants, Footprint, Reference, Step};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::symbols::Type;
use accomp_mappings::Code;

use super::Inference;
use super::holdings::presence;
use super::unmapped::inside;
use crate::base::diagnostic::{Diagnostic, quoted};
use crate::ir::{self, Compute, Item};

impl Inference<'_, '_> {
    /// `unranged` are the variables that have no range in the source.
    pub(super) fn refuse_unmapped_targets(&mut self, compute: &Compute, unranged: &[Variable]) {
        let (facts, statements) = (self.facts, compute.site.statements);
        let mut lacking: Vec<String> = Vec::new();
        for reference in Collector::over(facts, statements).references {
            let variable = &reference.access.variable;
            let Some(pointer) = inner_pointer(facts, &reference) else { continue };
            let is_own = variable.is_declared_in(compute.site.extent)
                || compute.device_addresses.iter().any(|it| it.variable == *variable)
                || ir::all_loops(&compute.body).iter().any(|it| ir::attribute(&it.sharing, variable).is_some());
            // That has been refused already.
            let is_refused = unranged.contains(variable) && !compute.maps(variable);
            if is_own
                || is_refused
                || !self.placed.of_object(&pointer.designator).is_empty()
                || lacking.iter().any(|it| it == pointer.text())
            {
                continue;
            }
            let found = presence(facts, &pointer.designator, inside(compute));
            // Whoever maps a structure may leave out a member that only some branch uses.
            let is_certain = || {
                let elements = Footprint::of(facts, statements, statements, Constants::Folded).elements;
                elements.iter().any(|it| it.access.span == reference.access.span && it.is_certain)
            };
            if found.is_absent_on_some_path
                && !found.is_found()
                && found.doubt.is_none()
                && (found.holds.is_empty() || is_certain())
            {
                lacking.push(pointer.text().to_owned());
            }
        }
        if !lacking.is_empty() {
            let message =
                format!("nothing puts the data behind {} on the device", quoted(lacking.iter().map(String::as_str)));
            self.diagnostics.push(Diagnostic::new(Code::MissingRange, compute.site.focus(), message));
        }
    }
}

/// The member, the table of rows or the vector that a reference leaves its variable's storage through.
pub fn inner_pointer(facts: &Facts, reference: &Reference) -> Option<Item> {
    let mut item = Item::implied(&reference.access.variable);
    let is_vector = matches!(&item.variable.symbol.as_ref()?.ty, Type::Named(key) if key.ends_with("vector"));
    let steps = match &reference.steps[..] {
        [Step::Follow(_) | Step::Subscripts(_), ..] if is_vector => return Some(item),
        [Step::Follow(_), rest @ ..] => rest,
        all => all,
    };
    for step in steps {
        match step {
            Step::Member(key) => {
                let name = Text { text: key.clone(), span: Span::default() };
                item.designator.selectors.push(Selector::Member { name, arrow: false });
            }
            Step::Follow(symbol) if symbol.is_some() || item.is_whole() && is_table(&item) => {
                item.truncate(facts.language, usize::MAX);
                return Some(item);
            }
            Step::Subscripts(_) => {}
            _ => return None,
        }
    }
    None
}

fn is_table(item: &Item) -> bool {
    let ty = item.variable.symbol.as_ref().map(|symbol| &symbol.ty);
    matches!(ty, Some(Type::Pointer(row) | Type::Array { element: row, .. }) if matches!(**row, Type::Pointer(_)))
}
