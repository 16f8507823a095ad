//! The `#if` arm that a place stands in, and whether the user's build can take it.

use accomp_grammar::scan::{ArmId, Conditional, PreprocessorKind, Scan, Test};
use accomp_grammar::{Span, words};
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
        let arms = scan
            .arms_around(diagnostic.span.start)
            .filter(|&arm| !is_include_guard(scan, &scan.conditionals[arm.conditional]));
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

pub fn is_include_guard(scan: &Scan, conditional: &Conditional) -> bool {
    let [arm] = &conditional.arms[..] else { return false };
    let next = scan.preprocessor.get(scan.preprocessor.partition_point(|line| line.span.start < arm.body.start));
    let Some(PreprocessorKind::Define(define)) = next.map(|line| &line.kind) else { return false };
    match &arm.test {
        Test::Undefined(name) => name.text == define.name.text,
        Test::Expression(test) => {
            test.as_str().starts_with('!') && words(test.as_str()).eq(["defined", define.name.text.as_str()])
        }
        Test::Defined(_) | Test::Else => false,
    }
}
