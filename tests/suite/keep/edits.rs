//! A person's edit to a marked line is never lost.

use super::{after, function, keep, marks, tuned};
use crate::common::Scratch;

pub const ROWS: &str = "void f(double **r, int n) {\n#pragma acc enter data copyin(r[0:n][0:n])\n}\n";

/// Each run refuses `text` at a line, and leaves it as it is.
#[track_caller]
fn is_refused(name: &str, to: &str, text: &str, line: usize) {
    for command in [&format!("--to {to} --keep"), "--to omp", "--to acc"] {
        let scratch = Scratch::with([(name, text)]);
        scratch.accomp(&format!("translate {command} .")).exits(1).says("edited-line").says(&format!("{name}:{line}:"));
        assert_eq!(scratch.read(name), text);
    }
}

#[test]
fn an_edited_directive_is_refused_in_each_language_and_direction() {
    let cases = [
        ("a.c", "omp", function("#pragma acc update self(a[0:n])\n"), "from(a[0:n])", "from(a[1:n])"),
        ("a.cpp", "acc", function("#pragma omp target update from(a[0:n])\n"), "self(a[0:n])", "self(b[0:n])"),
        ("a.f90", "omp", "real a(9)\r\n!$acc update self(a)\r\nend".to_owned(), "from(a)", "from(a) ! mine"),
        ("a.f", "acc", "      REAL A(9)\nC$OMP TARGET UPDATE TO(A)\n      END\n".to_owned(), "DEVICE(A)", "SELF(A)"),
    ];
    for (name, to, source, old, new) in cases {
        let kept = after(&format!("translate --to {to} --keep"), name, &source);
        is_refused(name, to, &kept.replace(old, new), 3);
    }
}

#[test]
fn an_edit_is_refused_even_if_the_source_has_changed_or_gone() {
    let edited = keep(&function("#pragma acc update self(a[0:n])\n")).replace("from(a", "if(n) from(a");
    is_refused("a.c", "omp", &edited.replace("self(a", "self(b"), 3);
    is_refused("a.c", "omp", &edited.replace("#pragma acc update self(a[0:n])\n", ""), 2);
}

#[test]
fn generated_code_is_guarded_too() {
    let kept = keep(ROWS);
    is_refused("a.c", "omp", &kept.replace("row = 0", "row = 1"), 5);
    is_refused("a.c", "omp", &kept.replace("for (", "n = 1;\nfor ("), 5);
    is_refused("a.c", "omp", &kept.replace("!defined(_OPENACC)", "!defined(MINE)"), 3);
    is_refused("a.c", "omp", &tuned(&kept, "#if", ""), 3);
    is_refused("a.c", "omp", &tuned(&kept, "#endif", ""), 8);
}

#[test]
fn blanks_count_inside_a_string() {
    let kept = after("translate --to omp --keep", "a.f90", "!@acc print *, 'a b'\nend\n");
    is_refused("a.f90", "omp", &kept.replace("'a b' !", "'a  b' !"), 2);
}

#[test]
fn deleting_a_generated_line_brings_it_back() {
    let kept = keep(ROWS);
    for line in kept.split_inclusive('\n').filter(|line| marks().is_match(line)) {
        assert_eq!(keep(&kept.replace(line, "")), kept);
    }
}

#[test]
fn a_rename_in_both_models_loses_nothing() {
    let source = function("#pragma acc update self(a[0:n])\n");
    assert_eq!(keep(&keep(&source).replace("(a[", "(b[")), keep(&source.replace("(a[", "(b[")));
}

#[test]
fn a_generated_line_that_is_commented_out_is_a_comment() {
    let c = keep(&function("#pragma acc update self(a[0:n])\n")).replace("#pragma", "// #pragma");
    assert_eq!(keep(&c), c);
    let fortran =
        after("translate --to omp --keep", "a.f90", "real a(9)\n!$acc update self(a)\nend\n").replace("!$", "!!$");
    assert_eq!(after("translate --to omp --keep", "a.f90", &fortran), fortran);
}
