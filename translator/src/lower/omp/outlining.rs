//! Moves Fortran statements into internal procedures of their own, which flang does not compile for the device.

use accomp_grammar::syntax::Leaf;
use accomp_grammar::{Model, Span, words};
use accomp_host::facts::Facts;
use accomp_host::tree::{Procedure, Stmt, StmtKind};

use super::Lowerer;
use crate::infer::scalarize::Names;
use crate::input::landmarks::Landmarks;
use crate::input::regions::Place;
use crate::syntax::beside::one_line;
use crate::syntax::lines::code;

/// The simple statement at a place, if all its names mean the same in an internal procedure.
pub fn movable<'a>(facts: &Facts<'a>, procedure: &Procedure, place: Span) -> Option<&'a Stmt> {
    let (landmarks, scan) = (Landmarks::of(facts), facts.scan());
    let around = Place::statements_around(facts, Span::new(place.start + 1, place.end));
    let (&statement, outer) = around.split_last()?;
    let gives_names = |it: &&Stmt| {
        let head = it.span.of(facts.source).lines().next().unwrap_or_default().to_ascii_lowercase();
        let mut head = words(head.split('(').next().unwrap_or_default());
        head.any(|it| ["associate", "block", "type", "selecttype", "rank", "concurrent", "forall"].contains(&it))
    };
    let has_threads = landmarks
        .within(procedure.inside)
        .iter()
        .any(|it| it.raw.model == Model::Omp && matches!(it.syntax.leaves.first(), Some(Leaf::Parallel | Leaf::Task)));
    let is_movable = matches!(statement.kind, StmtKind::Expression(_))
        && statement.label.is_none()
        && !outer.iter().any(gives_names)
        && !has_threads
        && !landmarks.is_device_code(place.start)
        && scan.sentinel_line_at(place.start).is_none()
        && scan.arm_at(place.start) == scan.arm_at(procedure.span.start)
        && facts.procedures_around(place.start).count() == 1;
    is_movable.then_some(statement)
}

impl Lowerer<'_, '_> {
    pub(super) fn outline(&mut self, procedure: &Procedure, statements: &[&Stmt]) {
        let (facts, case) = (self.facts, self.case);
        let last_line = procedure.span.of(facts.source).lines().next_back().unwrap_or_default().trim_start();
        let end = Span::new(procedure.span.end - last_line.len(), procedure.span.end);
        let has_others = facts.procedures_inside(procedure).any(|it| it.span.start >= procedure.inside.end);
        let mut lines = Vec::from_iter((!has_others).then(|| code(0, case.apply("contains"))));
        let mut names = Names::new(facts, procedure.inside.end.saturating_sub(1));
        for statement in statements {
            let name = case.spell(&names.fresh("accomp_call"));
            self.changes.needs.words.insert(statement.span, format!("{} {name}()", case.apply("call")));
            lines.push(code(1, format!("{} {name}()", case.apply("subroutine"))));
            lines.extend([code(2, one_line(facts, statement.span)), code(1, case.apply("end subroutine"))]);
        }
        if !statements.is_empty() {
            self.changes.needs.before.insert(end, lines);
        }
    }
}
