//! Where support files lie, and when they are emptied.

use crate::common::{Scratch, run};

const C_USER: &str = "#include <openacc.h>\nvoid f(double *a) {\n  acc_copyin(a, 8);\n}\n";
const FORTRAN_USER: &str = "subroutine f(x)\n  use openacc\n  real :: x(9)\n  call acc_copyin(x)\nend subroutine\n";

fn support_files(scratch: &Scratch) -> Vec<String> {
    scratch.names().into_iter().filter(|name| name.contains("accomp_")).collect()
}

fn users() -> Scratch {
    Scratch::with([
        ("p/x/a.c", C_USER),
        ("p/y/z/b.c", C_USER),
        ("p/x/c.f90", FORTRAN_USER),
        ("p/y/d.f90", FORTRAN_USER),
    ])
}

#[test]
fn a_support_folder_holds_the_only_copy_and_each_user_finds_it() {
    for (args, top) in [("--support-dir p/lib p", "p"), ("p", "p"), ("--support-dir p/lib --out-dir out p", "out")] {
        let scratch = users();
        scratch.write("p/accomp.toml", if args == "p" { "support-dir = \"lib\"" } else { "" });
        scratch.translate(args).exits(0);
        assert_eq!(support_files(&scratch), ["f90", "h"].map(|suffix| format!("{top}/lib/accomp_support.{suffix}")));
        run(scratch.command("cc").current_dir(scratch.path(top)).args(["-fsyntax-only", "x/a.c", "y/z/b.c"])).exits(0);
        let before = scratch.files();
        scratch.translate(args).exits(0);
        assert_eq!(scratch.files(), before);
    }
}

#[test]
fn the_way_back_takes_out_an_include_from_a_support_folder() {
    let scratch = users();
    scratch.translate("--support-dir p/lib p").exits(0);
    scratch.accomp("translate --to acc p").exits(0);
    assert_eq!(scratch.read("p/y/z/b.c"), C_USER);
}

#[test]
fn a_support_file_that_cannot_be_written_is_an_error() {
    let scratch = Scratch::with([("a.c", C_USER), ("lib", "")]);
    scratch.translate("--support-dir lib a.c").exits(2).says("accomp_support.h");
    assert_eq!(scratch.read("a.c"), C_USER);

    let printed = scratch.filter("- --stdin-filename a.c", C_USER).exits(2).says("a filter writes no files").text();
    scratch.translate("a.c").exits(0);
    assert_eq!(printed, scratch.read("a.c"));
    assert_eq!(scratch.filter("- --stdin-filename a.c", C_USER).exits(0).text(), printed);
}

#[test]
fn a_module_is_emptied_only_after_its_last_user() {
    for (first, second, module) in
        [("", "--to acc", "accomp_support.f90"), ("--keep", "--to omp", "accomp_support_kept.F90")]
    {
        let scratch = Scratch::with([("accomp.toml", ""), ("x/a.f90", FORTRAN_USER), ("y/b.f90", FORTRAN_USER)]);
        scratch.translate(&format!("{first} --support-dir x .")).exits(0);
        let (module, args) = (format!("x/{module}"), format!("translate {second} --support-dir x"));
        let whole = scratch.read(&module);
        for paths in ["x", ". --exclude y"] {
            scratch.accomp(&format!("{args} {paths}")).exits(0).says("`y/b.f90` still uses it");
            assert_eq!(scratch.read(&module), whole);
        }
        scratch.accomp(&format!("{args} .")).exits(0);
        assert!(scratch.read(&module).starts_with("! Emptied"));
    }
}

#[test]
fn the_choice_of_a_device_is_still_made_after_a_round_trip() {
    let free = "program p\n  integer :: n = 1\n  !$acc set device_num(n) default_async(2) if(n > 0)\nend\n";
    let fixed = "      program p\n      n = 1\nc$acc set device_num(n)\nc$acc& if(n .gt. 1000000000 .and. n .lt. 2000000000)\n      end\n";
    for (name, text) in [("a.f90", free), ("a.f", fixed)] {
        let scratch = Scratch::with([(name, text)]);
        scratch.translate(name).exits(0);
        assert!(scratch.read(name).contains("!$ "));
        scratch.accomp(&format!("translate --to acc {name}")).exits(0).never_says("depends on OpenMP");
        let back = scratch.read(name);
        assert!(back.contains("accomp_set_default_device") && !back.contains("!$ "), "{back}");
        assert!(!back.contains("use openacc"), "the build without a flag has no such module: {back}");
    }
}

#[test]
fn a_user_that_no_walk_finds_keeps_a_module_too() {
    for user in ["b.F90.in", "made/b.f90"] {
        let scratch = Scratch::with([(".gitignore", "made\n"), ("a.f90", FORTRAN_USER), (user, FORTRAN_USER)]);
        scratch.translate(&format!("--support-dir . --language free a.f90 {user}")).exits(0);
        scratch.accomp("translate --to acc .").exits(0).says(&format!("`{user}` still uses it"));
    }
}

#[test]
fn an_includer_brings_the_header_that_its_fragment_needs() {
    let includer = C_USER.replace("  acc_copyin(a, 8);", "#include \"k.inl\"");
    for runs in [[".", "."], ["k.inl", "a.c"]] {
        let scratch = Scratch::with([("a.c", includer.as_str()), ("k.inl", "acc_copyin(a, 8);\n")]);
        runs.iter().for_each(|paths| drop(scratch.translate(paths).exits(0)));
        assert_eq!(scratch.read("a.c"), includer.replace("<openacc.h>", "\"accomp_support.h\""));
        run(scratch.command("cc").args(["-fsyntax-only", "-fopenmp", "a.c"])).exits(0);
    }
}

#[test]
fn a_module_that_results_elsewhere_share_is_not_emptied() {
    let scratch = Scratch::with([("accomp.toml", ""), ("src/a.f90", FORTRAN_USER)]);
    scratch.translate("--support-dir lib --out-dir out src").exits(0);
    scratch.accomp("translate --to acc lib").exits(0).says("`out/a.f90` still uses it");
}
