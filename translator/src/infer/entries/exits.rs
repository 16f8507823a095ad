//! Whether an exit could drop a reference that no entry took.

use accomp_grammar::syntax::{Designator, Leaf};
use accomp_grammar::{Span, words};
use accomp_host::analysis::allocation::is_mirrored;
use accomp_host::facts::Facts;
use accomp_host::tree::{Jump, Stmt, StmtKind};

use super::transfers::{self, Action, Transfer};
use crate::infer::extents::means_the_same;
use crate::infer::holdings::{How, Relation, presence};
use crate::input::landmarks::Landmarks;
use crate::input::regions::Place;
use crate::ir::{members, path};

/// How far after an exit the statement is looked for that frees its data.
const STATEMENTS_BEFORE_FREE: usize = 8;

/// Whether a construct or a `declare` may hold the data, and the exit may drop more than was entered.
pub fn may_rob_a_region(facts: &Facts, exit: &Transfer) -> bool {
    let Some(object) = exit.object.as_ref().filter(|_| exit.action != Action::Enter) else { return false };
    if (exit.action == Action::Exit && is_matched(facts, exit, object)) || is_freed_next(facts, exit, object) {
        return false;
    }
    let is_declared = object.selectors.is_empty() && is_mirrored(facts, &facts.variable(&object.base.text, exit.start));
    let holds = &presence(facts, object, exit.start).holds;
    is_declared || holds.iter().any(|it| it.how == How::Region && it.relation == Relation::Same)
}

/// Whether an entry in its procedure surely comes before it, and no other exit takes that.
fn is_matched(facts: &Facts, exit: &Transfer, object: &Designator) -> bool {
    let Some(procedure) = facts.procedure_at(exit.start) else { return false };
    let around = Place::statements_around(facts, Span::at(exit.start));
    let first = around.iter().rfind(|it| it.as_loop().is_some()).map_or(procedure.span.start, |it| it.span.start);
    let (all, name) = (transfers::all(facts), path(facts.language, object));
    let from = |offset: usize| all.partition_point(|it| it.position.start < offset);
    let earlier = all[from(first)..from(exit.position.start).max(from(first))].iter();
    let mut balance = 0_usize;
    for other in earlier.filter(|it| it.object.as_ref().is_some_and(|it| path(facts.language, it) == name)) {
        let Some(place) = Place::of(facts, Span::at(other.start)) else { continue };
        let is_on_the_way = place.body.span.holds(exit.start) || is_under_same_test(facts, other.start, exit.start);
        let returns = |last: &Stmt| matches!(last.kind, StmtKind::Jump(Jump::Return(_) | Jump::Stop(_)));
        balance = match other.action {
            Action::Enter if is_on_the_way && (other.condition.is_none() || other.condition == exit.condition) => {
                balance + 1
            }
            Action::Enter => balance,
            _ if !is_on_the_way && place.body.unwrapped().last().is_some_and(returns) => balance,
            Action::Exit => balance.saturating_sub(1),
            Action::Finalize | Action::ShutDown => 0,
        };
    }
    balance > 0
}

/// Whether the one `if` that may skip an earlier place has the same test as one around a later place.
fn is_under_same_test(facts: &Facts, earlier: usize, later: usize) -> bool {
    let test_of = |statement: &Stmt, offset: usize| {
        let StmtKind::If(branches) = &statement.kind else { return None };
        let test = branches.first().filter(|it| it.body.span.holds(offset))?.condition.as_ref()?;
        Some(facts.language.squeezed(test.span.of(facts.source)))
    };
    let mut apart = Place::statements_around(facts, Span::at(earlier));
    apart.retain(|it| {
        !matches!(it.kind, StmtKind::Block(_)) && it.body_at(earlier).is_some_and(|it| !it.span.holds(later))
    });
    let [choice] = apart[..] else { return false };
    test_of(choice, earlier).is_some_and(|test| {
        Place::statements_around(facts, Span::at(later)).iter().any(|it| test_of(it, later).as_ref() == Some(&test))
            && means_the_same(facts, &test, Span::new(earlier, later))
    })
}

/// Whether an exit comes right after the `deallocate` of its object, which then names no data.
pub fn is_of_freed_data(facts: &Facts, exit: &Transfer) -> bool {
    let object = exit.object.as_ref().filter(|_| matches!(exit.action, Action::Exit | Action::Finalize));
    let before = Place::of(facts, Span::at(exit.start)).and_then(|it| it.body.statements.get(it.next.checked_sub(1)?));
    let (Some(object), Some(StmtKind::Deallocate(freed))) = (object, before.map(|it| &it.kind)) else { return false };
    let text = facts.language.squeezed(&object.text.text);
    facts.language.is_fortran() && freed.iter().any(|it| facts.language.squeezed(it.span.of(facts.source)) == text)
}

/// No valid program frees data that a construct still holds.
fn is_freed_next(facts: &Facts, exit: &Transfer, object: &Designator) -> bool {
    let Some(place) = Place::of(facts, Span::at(exit.start)) else { return false };
    let name = facts.language.key(members(object).last().unwrap_or(&object.base.text));
    let frees = |statement: &Stmt| {
        let text = facts.language.key(statement.span.of(facts.source));
        let after_verb = words(&text).skip_while(|it| !matches!(*it, "deallocate" | "free" | "delete"));
        text.lines().count() <= STATEMENTS_BEFORE_FREE && after_verb.skip(1).any(|it| it == name)
    };
    let ends_region = |free: &Stmt| {
        let between = Span::new(exit.start, free.span.start.max(exit.start));
        Landmarks::of(facts)
            .within(between)
            .iter()
            .any(|it| it.syntax.is_end && (it.syntax.has(Leaf::Data) || it.syntax.has(Leaf::TargetData)))
    };
    place
        .body
        .statements
        .iter()
        .skip(place.next)
        .take(STATEMENTS_BEFORE_FREE)
        .find(|it| frees(it))
        .is_some_and(|it| !ends_region(it))
}
