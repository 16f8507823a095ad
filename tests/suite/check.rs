//! `accomp check`, on the files in `tests/defects/`, whose comments say what it has to find.

use std::collections::BTreeSet;
use std::path::Path;

use accomp_mappings::{Code, Severity};
use accomp_translator::{Diagnostic, Input, Language, Memory};

use crate::common::{Scratch, assert_none, files_under, project_path, skip};
use crate::programs::Program;
use crate::programs::compilers::{Family, Frontend};
use crate::programs::devices::Device;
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
    assert_eq!(fixed_codes.len(), 14, "{fixed_codes:?}");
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

#[test]
fn a_fixed_program_builds_and_gives_the_right_results() {
    let repairs = Scratch::with(files_under(&project_path("tests/repairs")));
    for (name, family, frontend) in
        [("omp.c", Family::Llvm, Frontend::C), ("acc.f90", Family::GnuAcc, Frontend::Fortran)]
    {
        let [broken, fixed] = [(); 2].map(|()| Scratch::with([(name, repairs.read(name))]));
        fixed.accomp("check --fix .").exits(0).says("1 of 1 file changed, 0 defects left");
        match Device::set_up(family, frontend) {
            Ok(device) => {
                assert!(device.run(&broken).is_err(), "{name} runs as it is");
                device.run(&fixed).unwrap_or_else(|failure| panic!("{name}: {failure}"));
            }
            Err(reason) => skip(name, &reason),
        }
    }
}

#[test]
fn a_second_run_fixes_nothing_and_a_diff_writes_nothing() {
    let files = files_under(&project_path("tests/defects"));
    let scratch = Scratch::with(files.clone());
    assert!(scratch.accomp("check --diff .").exits(1).says("would change").text().starts_with("--- a/acc.c\n"));
    assert_eq!(scratch.files(), files);

    let left = scratch.accomp("check --fix --output-format json .").exits(1).json()["diagnostics"].clone();
    assert_eq!(left, scratch.accomp("check --output-format json .").exits(1).json()["diagnostics"]);
    let with_fix = left.as_array().unwrap().iter().filter(|it| !it["fix"].is_null());
    assert_eq!(Vec::from_iter(with_fix.map(|it| it["code"].as_str().unwrap())), ["missing-sentinel"]);
    let fixed = scratch.files();
    scratch.accomp("check --fix .").exits(1).says("0 of ");
    assert_eq!(scratch.files(), fixed);
}

#[test]
fn a_fix_keeps_the_encoding_the_line_ends_and_the_case() {
    let text = |wait: &str| {
        let start = "      SUBROUTINE S(A, N)\n      REAL A(N)\nC$ACC UPDATE SELF(A) ASYNC\n";
        [
            b"C     Caf\xe9\r\n",
            format!("{start}{wait}      PRINT *, A(1)\n      END\n").replace('\n', "\r\n").as_bytes(),
        ]
        .concat()
    };
    let scratch = Scratch::with([("s.f", text(""))]);
    scratch.accomp("check --fix s.f").exits(0);
    assert_eq!(scratch.files()["s.f"], text("C$ACC WAIT\n"));
}

#[test]
fn a_fix_that_could_break_a_build_is_left_out() {
    let region = "#pragma omp target teams distribute parallel for";
    let each = "for (int i = 0; i < n; i++)";
    let bodies = [
        // `t` is not declared in every build, or may not be in both clauses.
        format!("#ifdef T\ndouble t;\n#endif\n{region} map(a[0:n])\n{each} {{ t = a[i]; a[i] = t * t; }}"),
        format!("double t;\n{region} map(a[0:n], t)\n{each} {{ t = a[i]; a[i] = t * t; }}"),
        // Another build needs another range, and `m` is not in sight of the directive.
        format!("{region} map(a)\n{each} {{\n#ifdef WIDE\na[2 * i] += 1;\n#else\na[i] += 1;\n#endif\n}}"),
        "#pragma omp target map(a)\n{ const int m = 9; for (int i = 0; i < m; i++) a[i] += 1; }".to_owned(),
        // The new clause would lose `always`, and the limit would be one for each team.
        format!("{region} map(always, to: a[0:n])\n{each} a[i] = 2;"),
        format!("#pragma omp target parallel for thread_limit(8) map(a[0:n])\n{each} a[i] = 2;"),
        // No directive may stand between `unroll` and its loop.
        format!("double s = 0;\n#pragma omp target update from(a[0:n]) nowait\n#pragma unroll\n{each} s += a[i];"),
    ];
    for body in bodies {
        let text = format!("void f(double *a, int n) {{\n{body}\n}}\n");
        assert_reported_and_left("a.c", &text);
    }
    // No reduction takes an enumeration or a static member.
    for (declared, update) in [("E e;", "e = e | a[i]"), ("", "count += a[i]")] {
        let start = "enum E { X }; E operator|(E, E); struct S { static int count; void f(E *, int); };";
        let body = format!("{declared}\n{region} map(a[0:n])\n{each} {update};");
        assert_reported_and_left("a.cpp", &format!("{start}\nvoid S::f(E *a, int n) {{\n{body}\n}}\n"));
    }
    // Nothing may be private that a statement function names, and a callee would not see the copy.
    for (before, after) in [("f(x) = x * t", ""), ("", "contains\nfunction f(x)\nf = x * t\nend function")] {
        let region = "!$omp target teams loop map(a)\ndo i = 1, 99\nt = a(i)\na(i) = f(t)\nend do";
        assert_reported_and_left("a.f90", &format!("real a(99), t\n{before}\n{region}\n{after}\nend\n"));
    }
}

#[test]
fn a_private_array_keeps_the_values_that_the_loop_does_not_set() {
    let fix = |directive: &str, body: &str| {
        let start = "void f(double *a, int n) {\ndouble t[3] = {0, 0, 5};";
        let text = format!("{start}\n#pragma {directive}(a[0:n])\nfor (int i = 0; i < n; i++) {{ {body} }}\n}}\n");
        check("a.c", &text).remove(0).fix.map(|it| it.title)
    };
    let (omp, acc) = ("omp target teams distribute parallel for map", "acc parallel loop copy");
    for body in [
        "t[0] = a[i]; a[i] = t[0] + t[2];",
        "t[0] = a[i]; if (a[i] > 0) t[2] = 1; a[i] = t[2];",
        "for (int k = 0; k < 2; k++) t[k] = a[i]; a[i] = t[2];",
        "for (int k = 0; k < 2; k++) t[2 * k] = a[i]; a[i] = t[1];",
        "for (int k = 0; k < 3; k++) { t[k] = a[i]; a[i] += t[2 - k]; }",
    ] {
        assert_eq!((fix(omp, body).as_deref(), fix(acc, body)), (Some("add `firstprivate(t)`"), None), "{body}");
    }
    for body in ["t[0] = a[i]; a[i] = t[0] * t[0];", "for (int k = 0; k < 3; k++) t[k] = a[i]; a[i] = t[0] + t[2];"] {
        assert_eq!(fix(acc, body).as_deref(), Some("add `private(t)`"), "{body}");
    }
}

#[test]
fn a_result_that_the_host_never_uses_is_not_copied_back() {
    let region = "!$acc parallel loop create(a)\ndo i = 1, 99\na(i) = i\nend do";
    assert_reported_and_left(
        "a.f90",
        &format!("real, allocatable :: a(:)\nallocate(a(99))\n{region}\ndeallocate(a)\nend\n"),
    );
}

#[test]
fn a_file_with_both_models_is_left_alone_and_says_so() {
    let scratch = Scratch::with([("a.c", &Code::UnusedTransfer.entry().example.text)]);
    scratch.accomp("translate --to omp --keep a.c").exits(0);
    let kept = scratch.read("a.c");
    scratch.accomp("check --fix a.c").exits(1).says("both models");
    assert_eq!(scratch.read("a.c"), kept);
}

fn assert_reported_and_left(name: &str, text: &str) {
    assert!(!check(name, text).is_empty(), "no defect in\n{text}");
    let scratch = Scratch::with([(name, text)]);
    scratch.accomp("check --fix .").exits(1);
    assert_eq!(scratch.read(name), text);
}

#[test]
fn suggestions_come_on_request_and_are_no_defects() {
    let text = "double f(double *a, const double *b, const int *bin, int n) {
  double top = 0;
  for (int i = 0; i < n; i++) a[i] = b[i];
  for (int i = 0; i < n; i++) top = b[i] > top ? b[i] : top;
  for (int i = 0; i < n; i++) a[bin[i]] += 1;
  for (int i = 1; i < n; i++) a[i] += a[i - 1];
  for (int i = 0; i < 3; i++) a[i] = 0;
#pragma acc parallel loop copy(a[0:n])
  for (int i = 0; i < n; i++) a[i] *= 2;
  return top;
}
";
    let scratch = Scratch::with([("a.c", text)]);
    scratch.accomp("check a.c").exits(0).never_says("offloadable-loop");
    let report = scratch.accomp("check --suggest --output-format json a.c").exits(0).json();
    let notes = report["diagnostics"].as_array().unwrap().iter().map(|it| format!("{} {}", it["line"], it["message"]));
    let expected = [
        r#"3 "this loop could run on the device, if its pointers do not overlap""#,
        r#"4 "this loop could run on the device, with a `reduction` of `top`""#,
        r#"5 "this loop could run on the device, with `atomic` updates of `a`""#,
    ];
    assert_eq!(Vec::from_iter(notes), expected);
}
