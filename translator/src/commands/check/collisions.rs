//! Elements that several iterations of a parallel loop meet in.

use accomp_host::analysis::{Access, Constants, Effects, Element, Footprint, Mode, Part};
use accomp_host::facts::Variable;
use accomp_mappings::Code;
use foldhash::HashMap;

use super::launches::is_shorter;
use super::{Checker, finding};
use crate::base::diagnostic::Diagnostic;
use crate::infer::scratch::is_scratch;
use crate::ir::uses::Use;
use crate::ir::{self, Loop};

/// How many iterations of each loop are tried, and for how many accesses to one variable.
const TRIED_ITERATIONS: i64 = 4;
const TRIED_ACCESSES: usize = 12;

impl<'a> Checker<'_, 'a> {
    /// Whether an access always happens, at a place that only constants, sizes and the indices of loops decide.
    pub(super) fn has_known_place(&self, footprint: &Footprint, effects: &Effects, element: &Element) -> bool {
        element.is_certain
            && !element.has_member
            && !element.subscripts.is_empty()
            && element.subscripts.iter().all(|it| it.as_ref().is_some_and(|it| footprint.extent(it).is_some()))
            && !effects.accesses_of(&element.access.variable).any(is_repointed)
    }

    /// Such as `y[i] += x[j]` in a parallel loop over `j`, wherever the loop over `i` is. The `recurrent` variables have
    /// their finding already.
    pub(super) fn updates_of_one_element(
        &self,
        node: &Loop<'a>,
        shared: &[Use],
        recurrent: &[Variable],
    ) -> Vec<Diagnostic> {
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
        let meeting = |found: &Use| {
            (!recurrent.contains(&found.variable)).then(|| self.first_meeting(node, &footprint, &effects, found))?
        };
        shared.iter().filter_map(|it| update(it).or_else(|| meeting(it))).collect()
    }

    /// Runs the first iterations, to find one that reads what another writes. Triangular loops need that, since their
    /// subscripts are no shifts of each other.
    fn first_meeting(
        &self,
        node: &Loop<'a>,
        footprint: &Footprint,
        effects: &Effects,
        found: &Use,
    ) -> Option<Diagnostic> {
        let is_plain = |it: &&Element| it.is_certain && !it.has_member && !it.subscripts.is_empty();
        let own = footprint.elements.iter().filter(|it| it.access.variable == found.variable).filter(is_plain);
        let (writes, reads): (Vec<&Element>, Vec<&Element>) = own
            .filter(|it| it.access.mode != Mode::MayWrite)
            .take(TRIED_ACCESSES)
            .partition(|it| it.access.mode == Mode::Write);
        let indices = ir::indices(self.facts, &node.nest);
        let is_apart = |write: &&Element| {
            reads.iter().all(|it| it.subscripts == write.subscripts)
                && indices.iter().all(|index| footprint.shifted(write, index, 1).is_some())
        };
        if writes.iter().all(is_apart) || effects.accesses_of(&found.variable).any(is_repointed) {
            return None;
        }
        let places = |element| footprint.first_places(element, TRIED_ITERATIONS).unwrap_or_default();
        let mut written = HashMap::<_, Vec<_>>::default();
        for write in writes {
            for (iteration, place) in places(write) {
                written.entry(place).or_default().push((iteration, write));
            }
        }
        let depth = node.nest.len();
        let (read, write) = reads.into_iter().find_map(|read| {
            places(read).into_iter().find_map(|(iteration, place)| {
                let other =
                    written.get(&place)?.iter().find(|(other, _)| other.get(..depth) != iteration.get(..depth))?;
                Some((self.text(read.access.span), read.access.span)).zip(Some(self.text(other.1.access.span)))
            })
        })?;
        let message = match read.0 == write {
            true => format!("several iterations read and write `{write}`"),
            false => format!("`{}` reads what another iteration writes as `{write}`", read.0),
        };
        (!is_scratch(self.facts, found, node)).then(|| finding(Code::Recurrence, read.1, message, None))
    }
}

fn is_repointed(access: &Access) -> bool {
    access.part == Part::Whole && access.mode != Mode::Read
}
