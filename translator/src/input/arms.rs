//! The `#if` arm that a place stands in, and whether the user's build can take it.

use accomp_grammar::Span;
use accomp_grammar::scan::{ArmId, PreprocessorKind, Scan, Test};
use accomp_host::text::stretches::Stretches;

use super::file::File;
use crate::base::diagnostic::Diagnostic;

/// The lines that the user's build leaves out.
pub fn dead_lines(file: &File) -> Stretches {
    let body = |id: ArmId| Some(file.scan.conditionals[id.conditional].arms.get(id.arm)?.body);
    Stretches::new(file.defines().dead_arms(file.scan).into_iter().filter_map(body))
}

/// Tells each diagnostic under an `#if` which arm it stands in.
pub fn name_arms(source: &str, scan: &Scan, diagnostics: &mut [Diagnostic]) {
    for diagnostic in diagnostics {
        let arms = scan.arms_around(diagnostic.span.start).filter(|&arm| !is_include_guard(scan, arm));
        let names = Vec::from_iter(arms.map(|arm| name(source, scan, arm)));
        diagnostic.arm = (!names.is_empty()).then(|| names.join(", within "));
    }
}

/// Such as "`#ifdef A`", or "the `#else` of `#ifdef A`".
pub fn name(source: &str, scan: &Scan, ArmId { conditional, arm }: ArmId) -> String {
    let arms = &scan.conditionals[conditional].arms;
    let quoted = |line: Span| {
        let code = line.of(source).split("//").flat_map(|it| it.split("/*")).next().unwrap_or_default();
        format!("`{}`", Vec::from_iter(code.split_whitespace().filter(|it| *it != "\\")).join(" "))
    };
    match arms.get(arm) {
        Some(own) if !matches!(own.test, Test::Else) => quoted(own.line),
        _ => format!("the `#else` of {}", arms.first().map(|it| quoted(it.line)).unwrap_or_default()),
    }
}

fn is_include_guard(scan: &Scan, id: ArmId) -> bool {
    let ([arm], [opening, next, ..]) = (&scan.conditionals[id.conditional].arms[..], &scan.preprocessor[..]) else {
        return false;
    };
    opening.span.overlaps(arm.line)
        && matches!((&arm.test, &next.kind), (Test::Undefined(name), PreprocessorKind::Define(it)) if it.name.text == name.text)
}
