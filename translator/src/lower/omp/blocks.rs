//! Fortran's `block` among directives.

use accomp_grammar::Span;
use accomp_grammar::syntax::{Association, Leaf};
use accomp_host::facts::Facts;
use accomp_host::tree::{Body, Stmt, StmtKind};
use accomp_mappings::Code;
use accomp_mappings::profile::Quirk;

use crate::base::diagnostic::Diagnostic;
use crate::input::regions::Place;
use crate::syntax::case::Case;
use crate::syntax::changes::{Anchor, Change};
use crate::syntax::lines::{CodeKind, Line, code};

/// A `block` directly after a directive is all that the directive governs, wherever its end directive is. So this puts
/// `continue` between the two.
pub fn keep_open(facts: &Facts, case: Case, changes: &mut [Change]) {
    let gap = |change: &Change| {
        let position = if let Anchor::After(span) = change.anchor { Span::at(span.end) } else { change.anchor.span() };
        Place::of(facts, position).map(|place| (place.body.span, place.next))
    };
    for position in 0..changes.len() {
        let change = &changes[position];
        let opens = matches!(change.lines.last(), Some(Line::Directive(last))
            if !last.is_end && last.leaves.last().is_some_and(|leaf| leaf.association() == Association::Block));
        if !opens || !matches!(change.anchor, Anchor::Directive(_) | Anchor::Before(_)) {
            continue;
        }
        let mut in_same_gap = changes[position + 1..]
            .iter()
            .filter(|next| !next.lines.is_empty() && !matches!(next.anchor, Anchor::Expression(_)))
            .take_while(|next| !matches!(next.anchor, Anchor::After(_)) && gap(next) == gap(change));
        let generated = in_same_gap.find_map(|next| next.lines.first());
        let block_follows = match generated {
            Some(line) => line.is(CodeKind::BlockStart),
            None => Place::of(facts, change.anchor.span())
                .and_then(|place| place.following(1)?.first())
                .is_some_and(|it| {
                    let goes = |change: &Change| matches!(change.anchor, Anchor::Statement(span) if span.start == it.span.start);
                    body_of_block(facts, it).is_some() && !changes[position + 1..].iter().any(goes)
                }),
        };
        // A construct that holds only the block means just that.
        let after_block = gap(change).map(|(body, next)| (body, next + 1));
        let ends_there = |later: &Change| {
            matches!((later.lines.first(), change.lines.last()), (Some(Line::Directive(end)), Some(Line::Directive(start))) if end.is_end && end.leaves == start.leaves)
                && gap(later) == after_block
        };
        if block_follows && (generated.is_some() || !changes[position + 1..].iter().any(ends_there)) {
            changes[position].lines.push(code(0, case.apply("continue")));
        }
    }
}

/// Takes away each `block` that stands between `teams` and its `distribute`.
pub fn dissolve_in_teams(facts: &Facts, changes: &mut Vec<Change>, diagnostics: &mut Vec<Diagnostic>) {
    let (mut teams, mut blocks) = (None, Vec::new());
    for change in changes.iter() {
        for line in &change.lines {
            match line {
                Line::Directive(it) if it.leaves.last() == Some(&Leaf::Teams) => {
                    teams = (!it.is_end).then(|| change.anchor.span().start);
                }
                Line::Directive(it) if it.leaves.first() == Some(&Leaf::Distribute) && !it.is_end => {
                    let around = Place::statements_around(facts, change.anchor.span()).into_iter();
                    let inside = around.filter(|it| teams.is_some_and(|start| start <= it.span.start));
                    blocks.extend(inside.filter_map(|it| Some((it, body_of_block(facts, it)?))));
                }
                _ => {}
            }
        }
    }
    blocks.sort_by_key(|(block, _)| block.span);
    blocks.dedup_by_key(|(block, _)| block.span);
    for (block, body) in blocks {
        let (first, last) = (Span::new(block.span.start, body.span.start), Span::new(body.span.end, block.span.end));
        let declares =
            facts.scope_around(body.span.start).is_some_and(|it| !it.symbols.is_empty() || !it.imports.is_empty());
        if declares || !first.of(facts.source).trim().eq_ignore_ascii_case("block") {
            let message = "this `block` has a name or declarations, and stands between the region and its gang loop";
            let error = Diagnostic::new(Code::NotSupported, first, message)
                .with_help("take the `block` away, and name its variables in the region's `private`");
            diagnostics.push(error.caused_by(Quirk::DistributeInBlock));
        }
        // What was to follow the block takes the place of its end.
        let follows = |change: &mut Change| matches!(change.anchor, Anchor::After(span) if span.end == last.end);
        let after = changes.extract_if(.., follows).flat_map(|change| change.lines).collect();
        changes.push(Change { anchor: Anchor::Statement(first), lines: Vec::new() });
        changes.push(Change { anchor: Anchor::Statement(last), lines: after });
        changes.sort_by_key(|change| change.anchor.order());
    }
}

/// None for any other statement, such as `associate`.
fn body_of_block<'s>(facts: &Facts, statement: &'s Stmt) -> Option<&'s Body> {
    let StmtKind::Block(body) = &statement.kind else { return None };
    let opening = Span::new(statement.span.start, body.span.start).of(facts.source);
    opening.rsplit(':').next().is_some_and(|it| it.trim().eq_ignore_ascii_case("block")).then_some(body)
}
