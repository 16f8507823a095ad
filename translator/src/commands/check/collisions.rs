//! Elements that several iterations of a parallel loop update.

use accomp_host::analysis::{Access, Constants, Effects, Element, Footprint, Mode, Part};
use accomp_mappings::Code;

use super::launches::is_shorter;
use super::{Checker, finding};
use crate::base::diagnostic::Diagnostic;
use crate::ir::uses::Use;
use crate::ir::{self, Loop};

impl<'a> Checker<'_, 'a> {
    /// Whether an access always happens, at a place that only constants, sizes and the indices of loops decide.
    pub(super) fn has_known_place(&self, footprint: &Footprint, effects: &Effects, element: &Element) -> bool {
        let is_repointed = |it: &Access| it.part == Part::Whole && it.mode != Mode::Read;
        element.is_certain
            && !element.has_member
            && !element.subscripts.is_empty()
            && element.subscripts.iter().all(|it| it.as_ref().is_some_and(|it| footprint.extent(it).is_some()))
            && !effects.accesses_of(&element.access.variable).any(is_repointed)
    }

    /// Such as `y[i] += x[j]` in a parallel loop over `j`, wherever the loop over `i` is.
    pub(super) fn updates_of_one_element(&self, node: &Loop<'a>, shared: &[Use]) -> Vec<Diagnostic> {
        let footprint = Footprint::of(self.facts, node.site.statements, node.site.statements, Constants::Folded);
        let (effects, indices) = (Effects::of(self.facts, node.site.statements), ir::indices(self.facts, &node.nest));
        let is_fixed = |element: &Element| {
            let mut loops = indices.iter().zip(&node.nest).filter(|(_, it)| !is_shorter(self.facts, it, 2));
            self.has_known_place(&footprint, &effects, element)
                && loops.any(|(index, _)| footprint.shifted(element, index, 1).is_none())
        };
        let is_update = |element: &Element| effects.accesses_in(element.access.span).any(|it| it.reduction.is_some());
        let update = |found: &Use| {
            let mut own = footprint.elements.iter().filter(|it| it.access.variable == found.variable);
            let write = own.find(|it| it.access.mode == Mode::Write && is_update(it) && is_fixed(it))?;
            let message =
                format!("several iterations update `{}`, and no `reduction` names it", self.text(write.access.span));
            let help = "sum into a scalar that is in a `reduction`, and store that after the loop; or make the update `atomic`";
            Some(finding(Code::MissingReduction, write.access.span, message, None).with_help(help))
        };
        shared.iter().filter_map(update).collect()
    }
}
