//! Keeps a translation out of the fences, and no region half translated for it.

use accomp_grammar::Span;
use accomp_grammar::scan::Arm;
use accomp_host::text::stretches::Stretches;
use accomp_mappings::Code;

use crate::base::diagnostic::Diagnostic;
use crate::base::edit::Edit;
use crate::input::fences::Fences;
use crate::input::file::File;
use crate::input::regions::Located;
use crate::merge::rewrite::Region;
use crate::syntax::changes::Anchor;

/// Leaves out the regions and the changes of guards that are fenced off, and refuses a region of which only a part is.
pub fn hold_back(file: &File, regions: &mut Vec<Region>, guards: &mut Vec<Edit>) {
    let fences = file.fences;
    if fences.spans().is_empty() {
        return;
    }
    let held = Stretches::new(guards.extract_if(.., |edit| fences.touch(edit.span)).map(|edit| edit.span));
    let is_held = |arm: &Arm| held.overlap(arm.line);
    let guards =
        Stretches::new(file.scan.conditionals.iter().filter(|it| it.arms.iter().any(is_held)).map(|it| it.span));
    let first_open = |region: &Region| region.directives.iter().find_map(|directive| open_place(fences, directive));
    regions.retain(|region| region.directives.is_empty() || first_open(region).is_some());
    for region in regions {
        let open = first_open(region);
        let is_guarded = |directive: &&Located| guards.around(directive.position().start).is_some();
        let reason = if region.directives.iter().flat_map(|it| places(it)).any(|place| fences.touch(place)) {
            "a part of this region is fenced off, so all of it stays as it is"
        } else if region.directives.iter().any(is_guarded) {
            "the `#if` around this region is fenced off, and would hide its translation"
        } else if !changes_fenced_lines(fences, region) {
            continue;
        } else if region.directives.is_empty() {
            "this statement is fenced off, so the device copy of its declared variable will not follow it"
        } else {
            "the translation of this region has to change lines that are fenced off"
        };
        region.diagnostics.push(Diagnostic::new(Code::PartlyFenced, open.unwrap_or(region.extent), reason));
    }
}

/// The error for a file whose edits, once all are known, still reach into a fence.
pub fn trespass(fences: &Fences, edits: &[Edit]) -> Option<Diagnostic> {
    let edit = edits.iter().find(|edit| fences.touch(edit.span))?;
    let message = "the rest of the file cannot be translated without a change here, which is fenced off";
    Some(Diagnostic::new(Code::PartlyFenced, edit.span, message))
}

/// A directive's lines, and the macro call that it comes from.
fn places(directive: &Located) -> impl Iterator<Item = Span> {
    [directive.focus()].into_iter().chain(directive.raw.lines.iter().map(|line| line.span))
}

fn open_place(fences: &Fences, directive: &Located) -> Option<Span> {
    places(directive).find(|place| !fences.hold(place.start))
}

fn changes_fenced_lines(fences: &Fences, region: &Region) -> bool {
    let (first, last) = (|span: &Span| span.start, |span: &Span| span.end.saturating_sub(1));
    let changes = region.changes.list.iter().any(|change| match change.anchor {
        Anchor::Before(_) | Anchor::After(_) => fences.hold(change.anchor.offset()),
        anchor => fences.touch(anchor.span()),
    });
    let needs = &region.changes.needs;
    let integers = needs.integers.keys().chain(needs.wide_integers.keys()).map(|end| end.saturating_sub(1));
    let mut declarations = integers.chain(needs.before.keys().map(first)).chain(needs.after.keys().map(last));
    changes
        || declarations.any(|offset| fences.hold(offset))
        || region.guarded.host.iter().any(|directive| fences.touch(directive.position()))
}
