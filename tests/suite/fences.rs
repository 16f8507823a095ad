//! `accomp: off`, `accomp: on` and `accomp: allow(code)` under `translate`.

use crate::common::Scratch;

struct Run {
    text: String,
    /// Each as `line:code`.
    diagnostics: Vec<String>,
    /// Exact, assumed and refused.
    counts: [u64; 3],
    status: Option<i32>,
}

fn translate(name: &str, text: &str) -> Run {
    translate_beside(name, text, &[])
}

fn translate_beside(name: &str, text: &str, others: &[(&str, &str)]) -> Run {
    let scratch = Scratch::with(others.iter().copied().chain([(name, text)]));
    let to = if text.contains("omp target") { "acc" } else { "omp" };
    let outcome = scratch.accomp(&format!("translate --to {to} --output-format json ."));
    let report = outcome.json();
    let found = report["diagnostics"].as_array().unwrap().iter().filter(|it| it["code"] != "support-file");
    Run {
        text: scratch.read(name),
        diagnostics: found.map(|it| format!("{}:{}", it["line"], it["code"].as_str().unwrap())).collect(),
        counts: ["exact", "assumed", "refused"].map(|key| report["summary"][key].as_u64().unwrap()),
        status: outcome.status,
    }
}

fn function(body: &str) -> String {
    format!("void f(double *a, int n) {{\n{body}}}\n")
}

const UPDATE: &str = "#pragma acc update self(a[0:n])\n";
const TRANSLATED: &str = "#pragma omp target update from(a[0:n])\n";

#[test]
fn fenced_directives_stay_unsaid_and_uncounted() {
    for (off, on) in [("// accomp: off\n", "// accomp: on\n"), ("/* accomp:off - by hand */\n", "/* ACCOMP: ON */\n")] {
        let fenced = format!("{off}{UPDATE}#pragma acc updte\n{on}");
        let run = translate("a.c", &function(&format!("{UPDATE}{fenced}{UPDATE}")));
        assert_eq!(run.text, function(&format!("{TRANSLATED}{fenced}{TRANSLATED}")));
        assert_eq!((run.counts, run.diagnostics.len(), run.status), ([2, 0, 0], 0, Some(0)));
    }
}

#[test]
fn each_source_form_has_its_comments_and_an_open_fence_runs_to_the_end() {
    for (name, comment) in [("a.f90", "  !"), ("a.f", "C"), ("a.f", "*"), ("a.f", "      x = 1 !")] {
        let text = format!("      subroutine f(x)\n{comment} accomp: off\n!$acc update self(x)\n      end\n");
        let run = translate(name, &text);
        assert_eq!((run.text, run.counts), (text, [0, 0, 0]));
    }
}

#[test]
fn strings_and_prose_fence_nothing() {
    let run = translate("a.c", &function(&format!("puts(\"// accomp: off\");\n// see accomp: off\n{UPDATE}")));
    assert_eq!((run.counts, run.diagnostics.len()), ([1, 0, 0], 0));
    let run = translate("a.f90", "subroutine f(x)\nprint *, '! accomp: off'\n!$acc update self(x)\nend\n");
    assert_eq!(run.counts, [1, 0, 0]);
}

#[test]
fn a_partly_fenced_region_stays_whole() {
    let text = "subroutine f(x)\n!$acc data copy(x)\nx = 1\n! accomp: off\n!$acc end data\n! accomp: on\nend\n";
    let run = translate("a.f90", text);
    assert_eq!((run.text.as_str(), run.counts, run.status), (text, [0, 0, 2], Some(1)));
    assert_eq!(run.diagnostics, ["2:partly-fenced"]);
}

#[test]
fn a_region_that_needs_a_fenced_line_changed_stays() {
    let (off, on) = ("// accomp: off\n", "// accomp: on\n");
    let nest = "#pragma acc parallel loop copy(a[0:n])\nfor (int i = 0; i < n; i++) a[i] = 0;\n";
    let host_threads = function(&format!("{off}#pragma omp parallel for\n{on}{nest}"));
    let guard = function(&format!("{off}#ifdef _OPENACC\n{on}{UPDATE}#endif\n"));
    let call = format!("#define GET _Pragma(\"acc update self(a[0:n])\")\n{}", function(&format!("{off}GET\n{on}")));
    for (text, line) in [(host_threads, 5), (guard, 5), (call, 1)] {
        let run = translate("a.c", &text);
        assert_eq!((run.text, run.diagnostics), (text, vec![format!("{line}:partly-fenced")]));
    }
}

#[test]
fn a_fence_around_code_that_needs_no_change_is_no_obstacle() {
    let body = "#pragma acc data copy(a[0:n])\n{\n// accomp: off\na[0] = 1;\n// accomp: on\n}\n";
    assert_eq!(translate("a.c", &function(body)).counts, [1, 0, 0]);
}

#[test]
fn fenced_calls_and_guards_stay() {
    let fenced =
        "// accomp: off\n#ifdef _OPENACC\nn = acc_get_num_devices(acc_device_not_host);\n#endif\n// accomp: on\n";
    let run = translate("a.c", &format!("#include <openacc.h>\n{}", function(&format!("{fenced}{UPDATE}"))));
    assert_eq!(run.text, format!("#include \"accomp_support.h\"\n{}", function(&format!("{fenced}{TRANSLATED}"))));

    let all = format!("// accomp: off\n#include <openacc.h>\n{}", function("acc_wait_all();\nn = _OPENACC;\n"));
    let run = translate("a.c", &all);
    assert_eq!((run.text, run.diagnostics.len()), (all, 0));

    let fenced = "// accomp: off\nn = omp_get_num_devices();\n// accomp: on\n";
    let run = translate("a.c", &format!("#include <omp.h>\n{}", function(&format!("{fenced}{TRANSLATED}"))));
    assert!(run.text.starts_with("#include <omp.h>\n") && run.text.contains(fenced), "{}", run.text);
    assert_eq!(run.counts, [1, 0, 0]);
}

#[test]
fn a_declaration_and_its_allocations_are_fenced_together() {
    let module = |fence| format!("module m\nreal, allocatable :: a(:)\n{fence}!$acc declare create(a)\nend module\n");
    let user = |fence| format!("subroutine f\nuse m\n{fence}allocate(a(9))\nend\n");
    let off = "! accomp: off\n";
    assert_eq!(translate_beside("f.f90", &user(""), &[("m.f90", &module(off))]).text, user(""));
    let run = translate_beside("f.f90", &user(off), &[("m.f90", &module(""))]);
    assert_eq!((run.text, run.diagnostics), (user(off), vec!["4:partly-fenced".to_owned()]));
}

#[test]
fn allow_silences_its_codes_on_one_directive_and_changes_no_verdict() {
    let bad = "#pragma acc update self(a[0:n]) \\\n  slef(a)";
    let above = format!("// accomp: allow(no-room, unknown-clause) for now\n\n{bad}\n");
    let trailing = format!("{bad} // accomp: allow(unknown-clause)\n");
    let other_code = format!("// accomp: allow(no-room)\n{bad}\n");
    let text = function(&format!("{above}{bad}\n{trailing}{other_code}"));
    let run = translate("a.c", &text);
    assert_eq!(run.diagnostics, ["7:unknown-clause", "12:unknown-clause"]);
    assert_eq!((run.text, run.counts), (text, [0, 0, 4]));

    let text = "subroutine f(x)\n!$acc update & ! why ! accomp: allow(unknown-clause)\n!$acc slef(x)\nend\n";
    let run = translate("a.f90", text);
    assert_eq!((run.text.as_str(), run.counts, run.diagnostics.len(), run.status), (text, [0, 0, 1], 0, Some(1)));
}

#[test]
fn comments_without_effect_are_reported() {
    let comments =
        "// accomp: on\n// accomp: of\n// accomp: allow\n// accomp: allow(no-room, nope)\n// accomp: is fun\n";
    let run = translate("a.c", &function(&format!("{comments}{UPDATE}")));
    assert_eq!(run.diagnostics, [2, 3, 4, 5].map(|line| format!("{line}:invalid-comment")));
    assert_eq!((run.counts, run.status), ([1, 0, 0], Some(0)));
}

#[test]
fn allow_on_a_construct_accepts_the_risks_inside_it() {
    let nest = "#pragma acc parallel loop\nfor (int i = 0; i < n; i++) { SWAP(a[i]) }\n";
    let region = |comment| function(&format!("{comment}#pragma acc data copy(a[0:n])\n{{\n{nest}}}\n"));
    let refused = translate("a.c", &region(""));
    assert_eq!((refused.text, refused.counts, refused.status), (region(""), [0, 0, 2], Some(1)));
    assert_eq!(refused.diagnostics, ["5:unread-code"]);

    let taken = translate("a.c", &region("// accomp: allow(unread-code)\n"));
    assert_eq!((taken.counts, taken.diagnostics.len(), taken.status), ([1, 1, 0], 0, Some(0)));
    assert!(!taken.text.contains("pragma acc"), "{}", taken.text);
}

#[test]
fn a_routine_that_no_build_can_have_is_only_warned_of() {
    let routine = "int n;\n#pragma acc routine seq\nint f(void) { return n; }\n";
    let run = translate("a.h", &format!("#ifdef OLD\n{routine}#endif\n"));
    assert_eq!((run.diagnostics, run.status), (vec!["4:host-only-call".to_owned()], Some(0)));
    assert_eq!(translate("a.h", routine).diagnostics, ["3:device-procedure"]);
}
