//! Allocatable components that a program moves by directives of their own, although OpenMP moves them with their structure.

use accomp_grammar::Span;
use accomp_grammar::syntax::{Clause, Leaf};
use accomp_host::facts::Facts;

use crate::input::landmarks::Landmarks;
use crate::input::regions::Located;
use crate::ir::{self, Item, path};

/// Whether the component enters right after each entry of its structure, and leaves right before each exit. Its second
/// reference then changes nothing. Both are given by their paths.
pub fn is_moved_by_hand(facts: &Facts, parent: &str, component: &str) -> bool {
    let landmarks = Landmarks::of(facts);
    let all = landmarks.within(Span::new(0, facts.source.len()));
    let is_by_hand = |position: usize| {
        let (leaf, beside): (_, Vec<_>) = match all[position].syntax.leaves[..] {
            [leaf @ Leaf::TargetEnterData] => (leaf, all[position..].iter().collect()),
            [leaf @ Leaf::TargetExitData] => (leaf, all[..=position].iter().rev().collect()),
            _ => return true,
        };
        // An update after its exit counts on the reference that the structure gives it.
        let mut naming = run(facts, beside, leaf).filter(|it| clause_naming(facts, it, component).is_some());
        naming.next().is_some_and(|it| {
            it.syntax.has(leaf) || leaf == Leaf::TargetEnterData && naming.any(|it| it.syntax.has(leaf))
        })
    };
    let mut own = (0..all.len()).filter(|&it| clause_naming(facts, &all[it], parent).is_some());
    facts.language.is_fortran() && own.all(is_by_hand)
}

/// Whether an allocatable component enters at `offset`, right after a structure that has copied it in.
pub fn is_copied_with_parent(facts: &Facts, item: &Item, offset: usize) -> bool {
    let is_allocatable = facts.last_symbol(&item.designator, offset).is_some_and(|it| it.attributes.allocatable);
    let (landmarks, own) = (Landmarks::of(facts), path(facts.language, &item.designator));
    let copies_parent = |directive: &Located| {
        let mut parents = own.match_indices('.').map(|(end, _)| &own[..end]);
        directive.syntax.has(Leaf::TargetEnterData)
            && parents.any(|it| clause_naming(facts, directive, it).is_some_and(|it| !it.has_modifier("alloc")))
    };
    let earlier = landmarks.within(Span::new(0, offset + 1)).iter().rev().collect();
    is_allocatable && ir::has_member(&item.designator) && run(facts, earlier, Leaf::TargetEnterData).any(copies_parent)
}

/// The first directives in one procedure that are of one kind, or are updates or waits.
fn run<'l>(facts: &Facts, directives: Vec<&'l Located>, leaf: Leaf) -> impl Iterator<Item = &'l Located> {
    let procedure = |it: &Located| facts.procedure_at(it.position().start).map(|it| it.span);
    let own = directives.first().and_then(|it| procedure(it));
    let goes_on = move |it: &&Located| {
        procedure(it) == own && [leaf, Leaf::TargetUpdate, Leaf::Taskwait].iter().any(|&leaf| it.syntax.has(leaf))
    };
    directives.into_iter().take_while(goes_on)
}

fn clause_naming<'l>(facts: &Facts, directive: &'l Located, wanted: &str) -> Option<&'l Clause> {
    directive.syntax.clauses.iter().find(|it| it.variables().any(|it| path(facts.language, it) == wanted))
}
