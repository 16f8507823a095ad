//! The hooks, called as pre-commit calls them: the entry, then the user's `args`, then the files.

use regex::Regex;

use crate::common::Scratch;

const HOOKS: &str = include_str!("../../.pre-commit-hooks.yaml");
const UNTIDY: &str = "void f(double *a) {\n#pragma acc  update self(a[0:9])\n}\n";

fn entry(command: &str) -> &'static str {
    HOOKS
        .lines()
        .filter_map(|line| line.trim().strip_prefix("entry: accomp "))
        .find(|it| it.starts_with(command))
        .unwrap()
}

#[test]
fn a_file_whose_name_starts_with_a_dash_is_no_option() {
    let names = ["--diff.c", "-Ifoo.c", "-DA=1.c", "--out-dir=b/a.c", "-h.c", "--.c"];
    let scratch = Scratch::with(names.map(|name| (name, UNTIDY)));
    scratch.write("--to", "");
    scratch.accomp(&format!("{} {}", entry("fmt"), names.join(" "))).exits(0);
    scratch.accomp(&format!("{} --to omp -I. {}", entry("translate"), names.join(" "))).exits(0);
    for name in names {
        assert!(scratch.read(name).contains("acc update self(a[0:9])\n#pragma omp target update"), "{name}");
        scratch.write(name, "#pragma acc nonsense\n");
        scratch.accomp(&format!("{} {name}", entry("check"))).exits(1).says(name);
    }
}

#[test]
fn included_files_are_passed_too() {
    let pattern = HOOKS.split_once("&sources |").unwrap().1.split("\n\n").next().unwrap();
    let pattern = Regex::new(pattern.trim()).unwrap();
    for name in ["a.inl", "a.tcc", "a.txx", "a.icc", "a.ixx", "a.inl.h", "a.F90"] {
        assert!(pattern.is_match(name), "{name}");
    }
    assert!(!pattern.is_match("a.inl.orig"));
}
