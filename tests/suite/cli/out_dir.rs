use super::*;
use crate::common::Scratch;

#[test]
fn mirrors_every_source_and_leaves_the_originals() {
    let scratch =
        Scratch::with([("src/a.c", ACC), ("src/sub/b.h", PLAIN), ("src/notes.txt", ""), ("x/c.c", MALFORMED)]);
    scratch.translate("--out-dir out/new src x/c.c").exits(1).says("1 of 3 files changed");
    let names = ["out/new/a.c", "out/new/c.c", "out/new/sub/b.h", "src/a.c", "src/notes.txt", "src/sub/b.h", "x/c.c"];
    assert_eq!(scratch.names(), [&[format!("out/new/{RECORD}")], &names.map(String::from)[..]].concat());
    assert_eq!(names.map(|name| scratch.read(name)), [OMP, MALFORMED, PLAIN, ACC, "", PLAIN, MALFORMED]);
}

#[test]
fn inside_an_input_it_is_not_walked_and_a_second_run_refreshes_it() {
    let scratch = Scratch::with([("a.c", PLAIN)]);
    scratch.translate("--out-dir out .").exits(0);
    scratch.write("a.c", OMP);
    scratch.translate("--out-dir ./out/ .").exits(0).says("of 1 file ");
    assert_eq!(scratch.names(), ["a.c", &format!("out/{RECORD}"), "out/a.c"]);
    assert_eq!(scratch.read("out/a.c"), OMP);
}

#[test]
fn colliding_names_are_an_error() {
    let scratch = Scratch::with([("x/a.c", PLAIN), ("y/a.c", OMP), ("y/b.c", PLAIN)]);
    scratch.translate("--out-dir out x y").exits(2).says("x/a.c").says("y/a.c");
    assert_eq!(["out/a.c", "out/b.c"].map(|name| scratch.read(name)), [PLAIN, PLAIN]);
}

#[test]
fn never_overwrites_a_source() {
    for args in ["--out-dir src src", "--out-dir src src/a.c", "--out-dir . src", "--out-dir src/new/.. src"] {
        let scratch = Scratch::with([("src/a.c", ACC), ("src/src/a.c", PLAIN)]);
        scratch.translate(args).exits(2).says("one of the sources");
        assert_eq!(scratch.read("src/a.c"), ACC, "{args}");
    }
}

#[test]
fn a_folder_that_cannot_be_made_is_an_error() {
    Scratch::with([("a.c", PLAIN), ("out", "")]).translate("--out-dir out a.c").exits(2).says("cannot write");
}

#[test]
fn never_replaces_a_file_that_it_did_not_write() {
    let scratch = Scratch::with([("src/gpu/solver.c", ACC), ("src/gpu/other.c", ACC), ("src/solver.c", PLAIN)]);
    for _ in 0..2 {
        scratch.translate("--out-dir src src/gpu").exits(2).says("did not write the file that is there");
        assert_eq!(["src/solver.c", "src/other.c"].map(|name| scratch.read(name)), [PLAIN, OMP]);
    }
}

#[test]
fn never_replaces_a_result_that_was_edited() {
    let scratch = Scratch::with([("src/a.c", ACC)]);
    scratch.translate("--out-dir out src").exits(0);
    scratch.write("out/a.c", PLAIN);
    scratch.translate("--out-dir out src").exits(2).says("edited after accomp wrote it");
    assert_eq!(scratch.read("out/a.c"), PLAIN);
}

#[test]
fn a_result_without_a_record_is_taken_over_while_it_is_current() {
    let scratch = Scratch::with([("src/a.c", ACC), ("out/a.c", OMP)]);
    scratch.translate("--out-dir out src").exits(0);
    scratch.write("src/a.c", PLAIN);
    scratch.translate("--out-dir out src").exits(0);
    assert_eq!(scratch.read("out/a.c"), PLAIN);
}

#[test]
fn a_damaged_record_is_named_and_nothing_is_written() {
    let scratch = Scratch::with([("src/a.c", ACC), (&format!("out/{RECORD}"), "{")]);
    scratch.translate("--out-dir out src").exits(2).says(RECORD);
    assert!(!scratch.path("out/a.c").exists());
}
