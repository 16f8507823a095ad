//! `accomp check`, on the files in `tests/defects/`, whose comments say what it has to find.

use std::collections::BTreeSet;
use std::path::Path;

use accomp_mappings::{Code, Severity};
use accomp_translator::{Diagnostic, Input, Language, Memory};

use crate::common::{Scratch, assert_none, files_under, project_path};
use crate::programs::Program;
use crate::properties::NoOtherFiles;

fn check(name: &str, text: &str) -> Vec<Diagnostic> {
    let language = Language::from_suffix(name.rsplit('.').next().unwrap()).unwrap();
    let input = Input { path: Path::new(name), language, bytes: text.as_bytes() };
    accomp_translator::check(input, Memory::Separate, &accomp_translator::index(&NoOtherFiles, Vec::new())).diagnostics
}

#[test]
fn exactly_the_marked_defects_are_found() {
    let files = files_under(&project_path("tests/defects"));
    let mut expected = BTreeSet::new();
    for (name, bytes) in &files {
        for (line, number) in String::from_utf8_lossy(bytes).lines().zip(1..) {
            let code = line.rsplit(' ').next().and_then(|word| word.parse::<Code>().ok());
            expected.extend(code.map(|code| format!("{name}:{number} {code}")));
        }
    }
    let report = Scratch::with(files).accomp("check --output-format json .").exits(1).json();
    let place = |it: &serde_json::Value| format!("{}:{} {}", it["file"], it["line"], it["code"]).replace('"', "");
    let found: BTreeSet<String> = report["diagnostics"].as_array().unwrap().iter().map(place).collect();
    let missed = expected.difference(&found).map(|it| format!("missed: {it}"));
    assert_none(&missed.chain(found.difference(&expected).map(|it| format!("false alarm: {it}"))).collect::<Vec<_>>());
}

#[test]
fn a_fix_removes_its_defect_and_adds_none() {
    let (mut fixed_codes, mut failures) = (BTreeSet::new(), Vec::new());
    for (name, bytes) in files_under(&project_path("tests/defects")) {
        let text = String::from_utf8(bytes).unwrap();
        let before = check(&name, &text);
        for (defect, fix) in before.iter().filter_map(|it| Some((it, it.fix.as_ref()?))) {
            let mut fixed = text.clone();
            fix.edits.iter().rev().for_each(|edit| fixed.replace_range(edit.span.range(), &edit.text));
            let after = check(&name, &fixed);
            let count = |all: &[Diagnostic]| all.iter().filter(|it| it.code == defect.code).count();
            if after.len() + 1 != before.len() || count(&after) + 1 != count(&before) {
                failures.push(format!("{name}: {} gives {:?}", fix.title, fix.edits));
            }
            fixed_codes.insert(defect.code);
        }
    }
    assert_none(&failures);
    assert_eq!(fixed_codes.len(), 10, "{fixed_codes:?}");
}

#[test]
fn the_working_programs_get_no_error() {
    let programs = Program::all();
    let errors = programs.iter().flat_map(|program| {
        let errors = check(&program.name, &program.text).into_iter().filter(|it| it.severity() == Severity::Error);
        errors.map(|error| format!("{}: {}", program.name, error.message))
    });
    assert_none(&errors.collect::<Vec<_>>());
}

#[test]
fn unified_memory_needs_no_ranges_and_nothing_is_written() {
    let text = &Code::PointerWithoutRange.entry().example.text;
    let scratch = Scratch::with([("a.c", text)]);
    scratch.accomp("check .").exits(1).says("a[0:n]").says("1 defect in 1 file");
    scratch.accomp("check --memory unified .").exits(0).says("0 defects in 1 file");
    assert_eq!(scratch.read("a.c"), *text);
}
