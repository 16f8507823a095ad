use super::*;
use crate::common::{Scratch, run};

/// The files that the arguments stand for.
fn found(scratch: &Scratch, args: &str) -> Vec<String> {
    let out = Scratch::new();
    run(scratch.translation(args).arg("--out-dir").arg(out.root())).exits(0);
    out.names().into_iter().filter(|name| name != RECORD).collect()
}

fn tree(names: &[&str]) -> Scratch {
    Scratch::with(names.iter().map(|name| (name, PLAIN)))
}

#[test]
fn folders_honour_gitignore_outside_a_checkout() {
    let scratch = tree(&["src/a.c", "src/gen.c", "src/build/b.c", "src/.hidden/c.c", "src/notes.txt", "src/sub/d.F90"]);
    scratch.write(".gitignore", "build/\n");
    scratch.write("src/.gitignore", "gen.c\n");
    assert_eq!(found(&scratch, "src"), ["a.c", "sub/d.F90"]);
    assert_eq!(found(&scratch, "src/gen.c src/build"), ["b.c", "gen.c"]);
}

#[test]
fn a_gitignore_above_a_checkout_does_not_count() {
    let scratch = tree(&["project/a.c", "project/b.c"]);
    scratch.git("init -q project");
    scratch.write(".gitignore", "*\n");
    scratch.write("project/.gitignore", "b.c\n");
    assert_eq!(found(&scratch, "project"), ["a.c"]);
}

#[test]
fn exclude_takes_gitignore_patterns() {
    let scratch = tree(&["src/a.c", "src/b.f90", "src/lib/c.c", "src/lib/d.c"]);
    for (args, expected) in [
        ("src --exclude *.c", &["b.f90"][..]),
        ("src --exclude lib", &["a.c", "b.f90"]),
        ("src --exclude lib/c.c --exclude b.*", &["a.c", "lib/d.c"]),
        ("./src/ --exclude ./src/lib/", &["a.c", "b.f90"]),
        ("src --exclude *.c --exclude !d.c", &["b.f90", "lib/d.c"]),
        ("src/a.c --exclude a.c", &["a.c"]),
    ] {
        assert_eq!(found(&scratch, args), expected, "{args}");
    }
}

#[test]
fn a_folder_without_sources_gets_a_warning() {
    tree(&["docs/notes.txt"]).translate("docs").exits(0).says("warning").says("no C, C++ or Fortran files");
}

#[test]
fn a_file_named_twice_is_handled_once() {
    let scratch = tree(&["src/sub/a.c"]);
    scratch.translate("src ./src/sub/a.c src/sub/../sub/a.c src").exits(0).says("of 1 file ");
    assert_eq!(found(&scratch, "src src/sub/a.c"), ["sub/a.c"]);
}

#[test]
fn files_come_in_a_fixed_order() {
    let scratch = Scratch::with(["z.c", "src/m.c", "src/b/x.c", "src/a.c"].map(|name| (name, ACC)));
    let diff = scratch.translate("--diff z.c src").text();
    let names: Vec<_> = diff.lines().filter_map(|line| line.strip_prefix("+++ b/")).collect();
    assert_eq!(names, ["z.c", "src/a.c", "src/b/x.c", "src/m.c"]);
}

#[test]
fn a_named_file_of_unknown_language_gets_advice() {
    let scratch = Scratch::with([("kernel.txt", ACC)]);
    scratch.translate("kernel.txt").exits(2).says("kernel.txt").says("--language");
    assert_eq!(scratch.read("kernel.txt"), ACC);
}

#[test]
fn language_overrides_the_name() {
    let fixed = |text: &str| format!("      subroutine f(a)\n      real a(9)\nc${text}(a)\n      end\n");
    let (fixed_acc, fixed_omp) = (fixed("acc update self"), fixed("omp target update from"));
    for (names, acc, omp) in [
        (&["c", "c++", "cpp"][..], ACC, OMP),
        (&["fortran", "fortran-free", "free"], FORTRAN_ACC, FORTRAN_OMP),
        (&["fortran-fixed", "fixed"], &fixed_acc, &fixed_omp),
    ] {
        for name in names {
            let scratch = Scratch::with([("kernel.txt", acc)]);
            scratch.translate(&format!("--language {name} kernel.txt")).exits(0);
            assert_eq!(scratch.read("kernel.txt"), omp, "{name}");
        }
    }
}

#[test]
fn language_leaves_the_other_family_of_a_folder_alone() {
    let scratch = Scratch::with([("a.c", ACC), ("b.f", FORTRAN_ACC)]);
    scratch.translate("--language free .").exits(0);
    assert_eq!(["a.c", "b.f"].map(|name| scratch.read(name)), [OMP, FORTRAN_OMP]);
}

#[test]
fn declarations_are_found_beside_a_file_and_in_include_folders() {
    // A named constant may not be mapped, so the output shows whether the module was read.
    let module = "module sizes\n  integer, parameter :: limit = 9\nend module\n";
    let user = "subroutine f(a)\n  use sizes\n  real :: a(9)\n  !$acc enter data copyin(a, limit)\nend subroutine\n";
    for (place, args) in [("src", "src/a.f90"), ("lib", "src/a.f90 -I lib"), ("lib", ". --exclude lib")] {
        let scratch = Scratch::with([("src/a.f90", user), (&format!("{place}/m.f90"), module)]);
        scratch.translate(args).exits(0);
        assert!(!scratch.read("src/a.f90").contains("limit"), "{args}");
    }
}

#[test]
fn in_a_checkout_git_decides_what_is_ignored() {
    let scratch = tree(&["a.c", "core/k.c", "build_grid.c", ".kept/t.c", "vendor/v.c", "build_new.c", ".cache/c.c"]);
    scratch.git("init -q");
    scratch.git("add core build_grid.c .kept");
    scratch.write(".gitignore", "core\nbuild*\n*.{o,c}\n");
    scratch.write(".git/mine", "vendor/\n");
    scratch.git(&format!("config core.excludesFile {}", scratch.path(".git/mine").display()));
    assert_eq!(found(&scratch, "."), [".kept/t.c", "a.c", "build_grid.c", "core/k.c"]);
    assert_eq!(found(&scratch, "vendor"), ["v.c"]);
}

#[test]
fn a_checkout_inside_another_folder_is_asked_for_itself() {
    for outer in [None, Some("init -q")] {
        let scratch = tree(&["a.c", "lib/tracked.c", "lib/made.c"]);
        outer.into_iter().for_each(|args| scratch.git(args));
        scratch.git("init -q lib");
        scratch.git("-C lib add tracked.c");
        scratch.write("lib/.gitignore", "*.c\n");
        assert_eq!(found(&scratch, "."), ["a.c", "lib/tracked.c"]);
    }
}

#[test]
fn exclude_holds_however_the_path_is_spelt() {
    let scratch = Scratch::with([("build/log", ""), ("src/a.c", ACC), ("src/vendor/v.c", ACC)]);
    let absolute = scratch.path("src").display().to_string();
    let folders = ["../src", "../build/../src/", &absolute];
    let patterns = folders
        .iter()
        .flat_map(|folder| ["/vendor", "/vendor/", "/ven*", "/vendor/*.c"].map(|it| folder.to_string() + it));
    for pattern in patterns.chain(["vendor".to_owned(), "**/v.c".to_owned()]) {
        for paths in folders.into_iter().chain(["--force-exclude ../src/a.c ../src/vendor/v.c"]) {
            let mut command = scratch.translation(&format!("--check --exclude {pattern} {paths}"));
            run(command.current_dir(scratch.path("build"))).exits(1).says("a.c").never_says("v.c");
        }
    }
}

#[test]
fn a_file_with_directives_that_is_left_out_is_named_unless_it_is_excluded() {
    let left_out = ["gen/a.c", ".old/b.f90", "c.c.in"];
    let scratch = Scratch::with(left_out.into_iter().zip([ACC, FORTRAN_ACC, ACC]));
    for (name, text) in
        [(".gitignore", "gen\n"), ("gen/plain.c", PLAIN), ("gen/done.c", OMP), ("README.md", ACC), ("d.c", ACC)]
    {
        scratch.write(name, text);
    }
    let report = scratch.translate("--output-format json .").exits(1).json();
    let named = report["diagnostics"].as_array().unwrap().iter().filter(|it| it["code"] == "left-out");
    assert_eq!(Vec::from_iter(named.map(|it| it["file"].as_str().unwrap())), [".old/b.f90", "c.c.in", "gen/a.c"]);
    scratch.translate("--exclude *.in .").exits(0).says("left-out");
    scratch.translate("--exclude gen --exclude .old --exclude *.in .").exits(0).never_says("left-out");
}

#[test]
fn included_files_are_translated_with_their_includers() {
    let fixed = |text: &str| format!("c${text}(a)\n");
    let files = [
        ("src/a.cpp", "#include \"k.inl\"\n#include \"parts/k.body\"\n#include \"own.h\"\n".to_owned()),
        ("src/k.inl", ACC.to_owned()),
        ("src/own.h", ACC.to_owned()),
        ("src/parts/k.body", ACC.to_owned()),
        ("src/b.f", "      subroutine f(a)\n      real a(9)\n      include 'UPDATE'\n      end\n".to_owned()),
        ("src/UPDATE", fixed("acc update self")),
    ];
    for paths in [".", "src/a.cpp src/b.f", "src/k.inl src/parts/k.body src/UPDATE"] {
        let scratch = Scratch::with(files.clone());
        scratch.translate(paths).exits(0).never_says("left-out");
        assert_eq!(["src/k.inl", "src/parts/k.body"].map(|name| scratch.read(name)), [OMP, OMP], "{paths}");
        assert_eq!(scratch.read("src/UPDATE"), fixed("omp target update from"), "{paths}");
        assert_eq!(scratch.read("src/own.h") == OMP, paths == ".", "{paths}");
    }
}

#[test]
fn a_missing_include_folder_is_reported() {
    let scratch = Scratch::with([("a.c", ACC), ("accomp.toml", "include = [\"modlues\"]\n")]);
    scratch.translate("-I nowhere .").exits(0).says("`modlues` does not exist").says("`nowhere` does not exist");
}

#[test]
fn settings_in_a_wide_encoding_are_refused_with_the_cause() {
    let wide = |text: &str| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    Scratch::with([("a.c", ACC.into()), ("accomp.toml", wide("keep = true"))]).translate(".").exits(2).says("UTF-16");
    let scratch = Scratch::with([("a.c", ACC.into()), ("mine.toml", wide("openmp = 5.0"))]);
    scratch.translate("--profile mine.toml .").exits(2).says("UTF-16");
}
