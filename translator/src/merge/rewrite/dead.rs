//! Builds that the user does not make. They are translated too, since another machine may make them, but only as far as
//! that costs the user's own build nothing.

use accomp_grammar::scan::ArmId;
use accomp_mappings::{Code, Severity};

use super::{Failure, Region, refused_marks};
use crate::base::diagnostic::Diagnostic;
use crate::input::arms;
use crate::input::file::File;

/// Takes out the regions of dead builds that are refused, and gives a note for each that only its arm makes fail.
pub fn drop_refused(file: &File, regions: &mut Vec<Region>) -> Vec<Diagnostic> {
    let dead = Vec::from_iter(regions.extract_if(.., |it| it.build.is_dead));
    let (refused, refused_anyway) = (refused_marks(&dead), refused_marks(regions));
    let mut notes = Vec::new();
    for mut region in dead {
        if !region.has_error() && !region.marks().any(|mark| refused.contains(&mark)) {
            region.diagnostics.clear();
            regions.push(region);
        } else if !region.marks().any(|mark| refused_anyway.contains(&mark)) {
            let error = region.diagnostics.iter().find(|it| it.severity() == Severity::Error);
            notes.extend(error.map(|error| note(file, &region, error)));
        }
    }
    notes
}

/// Takes out the regions of dead builds that may have caused the failures. None if there are no such regions.
pub fn give_way(file: &File, regions: &mut Vec<Region>, failures: &[Failure]) -> Option<Vec<Diagnostic>> {
    let cause = |region: &Region| {
        failures.iter().find(|it| region.extent.overlaps(it.place) || region.extent.contains(it.place))
    };
    let at_fault = Vec::from_iter(regions.extract_if(.., |it| it.build.is_dead && cause(it).is_some()));
    let notes = Vec::from_iter(at_fault.iter().filter_map(|it| Some(note(file, it, &cause(it)?.error))));
    (!at_fault.is_empty()).then_some(notes)
}

fn note(file: &File, region: &Region, error: &Diagnostic) -> Diagnostic {
    let taken = file.defines().dead_arms(file.scan).into_iter().filter(|&arm| region.build.configuration.takes(arm));
    let distance = |arm: &ArmId| {
        let span = file.scan.conditionals[arm.conditional].span;
        (!span.overlaps(region.extent), span.start.abs_diff(error.span.start))
    };
    let arm = taken.min_by_key(distance).map(|arm| arms::name(file.source, file.scan, arm)).unwrap_or_default();
    let message = format!("a build with {arm} cannot use the translation of this: {}", error.message);
    Diagnostic::new(Code::InactiveArm, error.span, message)
}
