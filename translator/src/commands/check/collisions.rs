//! Elements that every iteration of a parallel loop updates.

use accomp_host::analysis::{Constants, Effects, Element, Footprint, Mode};
use accomp_mappings::Code;

use super::{Checker, finding};
use crate::base::diagnostic::Diagnostic;
use crate::ir::Loop;
use crate::ir::uses::Use;

fn is_plain(element: &&Element) -> bool {
    element.is_certain && !element.has_member && !element.subscripts.is_empty()
}

impl<'a> Checker<'_, 'a> {
    /// Such as `y[i] += x[j]` in a parallel loop over `j`.
    pub(super) fn updates_of_one_element(&self, node: &Loop<'a>, shared: &[Use]) -> Vec<Diagnostic> {
        let footprint = Footprint::of(self.facts, node.site.statements, node.site.statements, Constants::Folded);
        let is_fixed =
            |element: &Element| element.subscripts.iter().all(|it| it.as_ref().is_some_and(|it| it.is_invariant()));
        let effects = Effects::of(self.facts, node.site.statements);
        let is_update = |element: &Element| effects.accesses_in(element.access.span).any(|it| it.reduction.is_some());
        let update = |found: &Use| {
            let mut own = footprint.elements.iter().filter(is_plain).filter(|it| it.access.variable == found.variable);
            let write = own.find(|it| it.access.mode == Mode::Write && is_update(it) && is_fixed(it))?;
            let message =
                format!("every iteration updates `{}`, and no `reduction` names it", self.text(write.access.span));
            let help = "sum into a scalar that is in a `reduction`, and store that after the loop";
            Some(finding(Code::MissingReduction, write.access.span, message, None).with_help(help))
        };
        shared.iter().filter_map(update).collect()
    }
}
