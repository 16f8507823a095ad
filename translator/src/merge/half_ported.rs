//! Device directives of the target model that stand beside those of the source, as in a port that was begun by hand.
//! The new flag turns them on, so one that says the same takes the place of the translation.

use std::collections::BTreeSet;

use accomp_grammar::Span;
use accomp_grammar::scan::{ArmId, Placement};
use accomp_grammar::syntax::{Association, ClauseKind, Directive, Leaf};
use accomp_host::text::stretches::Stretches;
use accomp_mappings::Code;

use super::keep::role::{Role, names};
use crate::base::diagnostic::Diagnostic;
use crate::input::file::File;
use crate::input::guards::tests;
use crate::input::macros::is_about_models;
use crate::input::regions::{Construct, Located};

/// Whether a construct has such a twin among `written`, which is in source order. The error is for directives that say
/// a part of the same, or say it only in some builds. `gaps` is all that lies between statements.
pub fn has_twin(file: &File, written: &[Located], gaps: &Stretches, construct: &Construct) -> Result<bool, Diagnostic> {
    let own = construct.directive;
    let role = Role::of(own).filter(|it| !matches!(it, Role::Wait | Role::Declaration));
    let within = |span: Span| {
        let later = &written[written.partition_point(|it| it.position().start < span.start)..];
        let near = later.iter().take_while(move |it| it.position().start < span.end);
        near.filter(move |it| role.is_some() && Role::of_construct(it) == role && is_built_with(file, it, own))
    };
    let beside = |span: Span| {
        let start = gaps.around(span.start.saturating_sub(1)).map_or(span.start, |gap| gap.start);
        Span::new(start, gaps.around(span.end).map_or(span.end, |gap| gap.end))
    };
    let is_compute = role == Some(Role::Compute);
    let shares_name = |it: &&Located| is_compute || !names(&it.syntax).is_disjoint(&names(&own.syntax));
    let twins = Vec::from_iter(within(beside(own.position())).filter(|it| !it.syntax.is_end).filter(shares_name));
    let inner = within(construct.extent).filter(|it| is_compute && !it.syntax.is_end);
    let count = twins.len() + inner.filter(|it| !beside(own.position()).holds(it.position().start)).count();
    if count == 0 {
        return Ok(false);
    }

    let moved: BTreeSet<_> = twins.iter().flat_map(|it| moves(&it.syntax)).collect();
    let ends_with_it = |twin: &&Located| match twin.syntax.association() {
        Association::Block if file.language.is_fortran() => {
            within(beside(Span::at(construct.end.map_or(construct.extent.end, |it| it.position().start))))
                .any(|it| it.syntax.is_end)
        }
        Association::Standalone => true,
        _ => construct.statements.len() == 1,
    };
    let is_plain = |twin: &&Located| {
        twin.raw.placement == Placement::Code
            && [ClauseKind::Nowait, ClauseKind::Async].iter().all(|&kind| twin.syntax.clause(kind).is_none())
            && condition(&twin.syntax) == condition(&own.syntax)
    };
    let atomics = |directives: &mut dyn Iterator<Item = &Located>| {
        directives.filter(|it| it.syntax.has(Leaf::Atomic) && !it.syntax.is_end).count()
    };
    let later = &written[written.partition_point(|it| it.position().start < construct.extent.start)..];
    let has_atomics = !is_compute
        || atomics(&mut construct.directives())
            <= atomics(&mut later.iter().take_while(|it| it.position().start < construct.extent.end));
    if count == twins.len()
        && has_atomics
        && moves(&own.syntax).is_subset(&moved)
        && twins.iter().all(|it| ends_with_it(it) && is_plain(it))
    {
        return Ok(true);
    }
    let message =
        format!("this code already has a directive of {}, which does not say the same", file.from.other().name());
    Err(Diagnostic::new(Code::AlreadyOffloaded, own.focus(), message))
}

/// Whether the translated build sees `other` wherever it sees `own`.
fn is_built_with(file: &File, other: &Located, own: &Located) -> bool {
    let is_taken = |id: ArmId| {
        let conditional = &file.scan.conditionals[id.conditional];
        let (arm, offset) = (&conditional.arms[id.arm], own.position().start);
        let asks_for_it = tests(arm, file.from.other().guard()) && !arm.line.of(file.source).contains("ndef");
        arm.body.holds(offset) || !conditional.span.holds(offset) && is_about_models(conditional) && asks_for_it
    };
    file.scan.arms_around(other.position().start).all(is_taken)
}

fn condition(directive: &Directive) -> Option<String> {
    Some(directive.clause(ClauseKind::If)?.value()?.text.replace(' ', ""))
}

/// What a directive does with each piece of data, in terms of both models.
fn moves(directive: &Directive) -> BTreeSet<(String, &'static str)> {
    use ClauseKind::*;
    let mut moves = BTreeSet::new();
    for clause in &directive.clauses {
        let is = |kind: &str| clause.kind == Map && clause.has_modifier(kind);
        let actions: &[&str] = match clause.kind {
            Copyin | To | Device => &["holds", "in"],
            Copyout | From | Host | Self_ => &["holds", "out"],
            Create | Delete => &["holds"],
            UseDevice | UseDevicePtr | UseDeviceAddr => &["address"],
            Reduction => &["holds", "in", "out"],
            Map if is("to") => &["holds", "in"],
            Map if is("from") => &["holds", "out"],
            Map if is("alloc") || is("release") || is("delete") => &["holds"],
            Copy | Map => &["holds", "in", "out"],
            _ => &[],
        };
        let texts =
            clause.variables().map(|it| it.text.text.to_ascii_lowercase().replace(' ', "").replace("[0:", "[:"));
        moves.extend(texts.flat_map(|text| actions.iter().map(move |&action| (text.clone(), action))));
    }
    moves
}
