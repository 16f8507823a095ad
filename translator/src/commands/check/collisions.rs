//! Elements that two threads or two gangs touch with nothing to order them.

use accomp_grammar::syntax::Leaf;
use accomp_host::analysis::{Constants, Effects, Element, Footprint, Mode};
use accomp_mappings::Code;

use super::{Checker, finding};
use crate::base::diagnostic::Diagnostic;
use crate::ir::uses::Use;
use crate::ir::{self, Compute, Gangs, Loop};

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

    /// No gang waits for the others at the end of a loop.
    pub(super) fn reads_of_other_gangs(&self, kernel: &Compute<'a>) -> Vec<Diagnostic> {
        let has_gangs = matches!(&kernel.gangs, Gangs::Many(count) if count.as_ref().is_none_or(|it| it.text != "1"));
        let is_one_launch = kernel.site.directive.is_some_and(|it| !it.syntax.has(Leaf::Kernels));
        let loops = Vec::from_iter(ir::outer_parallel_loops(&kernel.body).into_iter().filter(|it| it.levels.gang));
        if !has_gangs || !is_one_launch || loops.len() < 2 {
            return Vec::new();
        }
        let footprint = Footprint::of(self.facts, kernel.site.statements, kernel.site.statements, Constants::Folded);
        // How far an element lies from the iteration that touches it, where one loop is all that picks it.
        let placed = |element: &Element| {
            let number =
                loops.iter().position(|it| it.nest.len() == 1 && it.site.extent.contains(element.access.span))?;
            let index = ir::indices(self.facts, &loops[number].nest).pop()?;
            let is_own = [&kernel.sharing, &loops[number].sharing]
                .iter()
                .any(|it| ir::attribute(it, &element.access.variable).is_some());
            let is_shared = !is_own && !element.access.variable.is_declared_in(kernel.site.extent);
            Some((number, footprint.at_first_iteration(element, &index).filter(|_| is_shared)?))
        };
        let all = Vec::from_iter(footprint.elements.iter().filter(is_plain).filter_map(|it| Some((it, placed(it)?))));
        let mut findings = Vec::new();
        for (read, (number, start)) in all.iter().filter(|(it, _)| it.access.mode == Mode::Read) {
            let mut writes = all.iter().filter(|(it, (earlier, _))| {
                it.access.mode == Mode::Write && it.access.variable == read.access.variable && earlier < number
            });
            let is_near = |other: &[_]| {
                let gaps = Vec::from_iter(start.iter().zip(other).map(|(one, other)| one.minus(other)?.constant()));
                gaps.iter().all(|gap| gap.is_some_and(|it| it.abs() <= super::loops::REACH)) && start != other
            };
            if let Some((write, _)) = writes.find(|(_, (_, other))| is_near(other)) {
                let (read_text, write_text) = (self.text(read.access.span), self.text(write.access.span));
                let message =
                    format!("`{read_text}` reads what another gang writes as `{write_text}` in an earlier loop");
                let help = "give each loop a compute construct of its own";
                findings.push(finding(Code::Recurrence, read.access.span, message, None).with_help(help));
            }
        }
        findings
    }
}
