//! Takes away the `#if` arms that have lost all their lines to twins.

use accomp_grammar::Span;
use accomp_grammar::scan::{Arm, Conditional, Test};

use super::arms::Arms;
use crate::base::edit::{self, Edit};
use crate::input::file::File;
use crate::input::macros::is_about_models;

pub fn remove(file: &File, arms: &Arms, edits: &mut Vec<Edit>) {
    let whole_line = |span: Span| {
        let start = Span::new(0, span.start).of(file.source).trim_end_matches([' ', '\t']).len();
        Span::new(start, file.source[span.end..].find('\n').map_or(file.source.len(), |at| span.end + at + 1))
    };
    edits.sort_by_key(|it| it.span);
    // Inner ones come first, since they may be all that an outer arm holds.
    for (index, conditional) in file.scan.conditionals.iter().enumerate().rev() {
        let Some(last) = conditional.arms.last().filter(|it| it.body.end < conditional.span.end) else { continue };
        let is_emptied = |arm: &Arm| {
            let later = &edits[edits.partition_point(|it| it.span.start < arm.body.start)..];
            let own = Vec::from_iter(
                later
                    .iter()
                    .take_while(|it| it.span.start <= arm.body.end)
                    .filter(|it| it.span.end <= arm.body.end)
                    .cloned(),
            );
            !own.is_empty() && edit::apply_within(file.source, arm.body, own).is_ok_and(|it| it.trim().is_empty())
        };
        let is_empty = Vec::from_iter(conditional.arms.iter().map(is_emptied));
        let (lines, keyword) = needless(conditional, &is_empty, |arm| arms.is_dead(index, arm));
        let end = Span::new(last.body.end, conditional.span.end);
        let lines =
            Vec::from_iter(lines.into_iter().map(|it| whole_line(conditional.arms.get(it).map_or(end, |it| it.line))));
        if lines.is_empty() || lines.iter().any(|&it| file.fences.touch(it) || file.is_borrowed(it)) {
            continue;
        }
        edits.retain(|edit| lines.iter().all(|it| !it.overlaps(edit.span)));
        edits.extend(lines.into_iter().map(|span| Edit { span, text: String::new() }));
        let start = keyword.and_then(|arm| Some(arm.line.start + arm.line.of(file.source).find("el")?));
        edits.extend(start.map(|at| Edit { span: Span::new(at, at + "el".len()), text: String::new() }));
        edits.sort_by_key(|it| it.span);
    }
}

/// The positions of the lines that can go, with the `#endif` after the arms, and the `#elif` that then comes first.
fn needless<'c>(
    conditional: &'c Conditional,
    is_empty: &[bool],
    is_dead: impl Fn(usize) -> bool,
) -> (Vec<usize>, Option<&'c Arm>) {
    let count = conditional.arms.len();
    let goes = |&arm: &usize| is_empty[arm] && is_dead(arm) || is_empty[arm..].iter().all(|&it| it);
    let lines = Vec::from_iter((0..count).filter(goes));
    match (0..count).find(|it| !lines.contains(it)).map(|it| (it, &conditional.arms[it])) {
        None => ((0..=count).collect(), None),
        Some((0, _)) => (lines, None),
        Some((_, Arm { test: Test::Else, .. })) if is_about_models(conditional) => ((0..=count).collect(), None),
        Some((_, Arm { test: Test::Else, .. })) => (Vec::new(), None),
        Some((_, first)) => (lines, Some(first)),
    }
}
