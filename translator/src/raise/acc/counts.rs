//! What `enter data` and `exit data` do to OpenACC's counts of references and of attachments.

use accomp_grammar::Span;
use accomp_grammar::syntax::{ClauseKind, Leaf};

use super::Raiser;
use crate::infer::entries::{self, Outcome};
use crate::infer::{calls, timeline};
use crate::input::landmarks::Landmarks;
use crate::input::regions::{Construct, Located, Place};
use crate::ir::{Extra, Item, Mapping};

impl<'a> Raiser<'_, 'a> {
    /// OpenMP has one count, so an exit may drop only the references that were entered.
    pub(super) fn count_entries(&mut self, mappings: &mut Vec<Mapping>, construct: &Construct<'a>) {
        mappings.retain_mut(|mapping| {
            if mapping.extra == Some(Extra::Attachment) {
                return true;
            }
            match entries::outcome(self.facts, construct.directive.position(), Some(&mapping.item.designator)) {
                Outcome::Plain => {}
                Outcome::NoEffect => return false,
                Outcome::Counted => mapping.extra = Some(Extra::Counted),
                Outcome::Risk(risk) => self.diagnostics.push(risk),
            }
            true
        });
    }

    /// In Fortran, a map attaches a pointer and takes a reference to its target. That does no harm on a construct, or
    /// between an `attach` and a `detach` with nothing between them that could take the target off the device.
    pub(super) fn may_hold_target(&self, pointer: &Item, construct: &Construct<'a>) -> bool {
        let (facts, here) = (self.facts, construct.directive.position());
        let Some(Place { body, .. }) = construct.place else { return false };
        let names_it = |directive: &Located, kind: ClauseKind| {
            let clauses = directive.syntax.clauses.iter().filter(|it| it.kind == kind);
            directive.syntax.clause(ClauseKind::If).is_none()
                && Place::of(facts, directive.position()).is_some_and(|it| std::ptr::eq(it.body, body))
                && clauses.flat_map(|it| it.variables()).any(|it| it.text.text.eq_ignore_ascii_case(pointer.text()))
        };
        let landmarks = Landmarks::of(facts);
        let is_transfer = |it: &&Located| it.syntax.has(Leaf::EnterData) || it.syntax.has(Leaf::ExitData);
        let (entry, exit) = match construct.syntax().leaves.first() {
            Some(Leaf::EnterData) => (
                Some(construct.directive),
                landmarks.within(Span::new(here.end, body.span.end)).iter().find(is_transfer),
            ),
            Some(Leaf::ExitData) => (
                landmarks.within(Span::new(body.span.start, here.start)).iter().rfind(is_transfer),
                Some(construct.directive),
            ),
            _ => return true,
        };
        let (Some(entry), Some(exit)) = (entry, exit) else { return false };
        let between = Span::new(entry.position().end, exit.position().start);
        let may_move = |call: &calls::Call| call.key.starts_with("acc_") || timeline::may_use_device(facts, call);
        [entry, exit].iter().all(|it| it.syntax.clauses.len() == 1)
            && names_it(entry, ClauseKind::Attach)
            && names_it(exit, ClauseKind::Detach)
            && !calls::all(facts).iter().any(|it| between.contains(it.span) && may_move(it))
    }
}
