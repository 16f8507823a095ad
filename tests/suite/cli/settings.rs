//! `accomp.toml`, profile files, and the advice on building.

use super::*;
use crate::common::{ACCOMP, Scratch, run};

const KERNEL: &str = r#"#include "state.h"
void f(double *first, double *second, int n) {
  int i;
#pragma acc parallel loop async(1) copyin(first[0:n]) copyout(second[0:n])
  for (i = 0; i < n; i++) second[i] = first[i];
#pragma acc parallel loop copy(second[0:n])
  ALL { second[i] = 0; }
#pragma acc wait(1)
#pragma acc parallel loop copy(first[0:n])
  EACH { first[i] = 0; }
}
"#;

/// All that a run says about a project in which every setting matters.
fn effect(settings: &str, flags: &str) -> String {
    let scratch = Scratch::with([
        ("accomp.toml", settings),
        ("src/a.c", KERNEL),
        ("named/c.c", ACC),
        ("lib/state.h", "#define ALL for (i = 0; i < n; i++)\n"),
        // Only an include folder settles which of the two is meant.
        ("old/state.h", ""),
    ]);
    let outcome = scratch.translate(&format!("--diff {flags} src named/c.c"));
    assert_ne!(outcome.status, Some(2), "{}", outcome.stderr);
    outcome.text() + &outcome.stderr
}

#[test]
fn each_key_does_what_its_flag_does_and_the_flag_wins() {
    let default = effect("", "");
    for (setting, flag, other_flag) in [
        ("profile = 'nvhpc'", "--profile nvhpc", Some("--profile gcc")),
        ("memory = 'unified'", "--memory unified", Some("--memory separate")),
        ("keep = true", "--keep", Some("--no-keep")),
        ("async = 'queues'", "--async queues", Some("--async sync")),
        ("line-length = 80", "--line-length 80", Some("--line-length 100")),
        ("max-file-size = '100B'", "--max-file-size 100B", Some("--max-file-size 1")),
        ("include = ['lib']", "-I lib", None),
        ("define = ['EACH=for(i=0;i<n;i++)']", "-DEACH=for(i=0;i<n;i++)", Some("-DEACH=for(;;)")),
        ("exclude = ['a.c']", "--exclude a.c", None),
        ("exclude = ['named/']\nforce-exclude = true", "--exclude named/ --force-exclude", None),
    ] {
        let by_key = effect(setting, "");
        assert_ne!(by_key, default, "{setting}");
        assert_eq!(by_key, effect("", flag), "{setting}");
        if let Some(flag) = other_flag {
            assert_eq!(effect(setting, flag), effect("", flag), "{flag}");
        }
    }
}

#[test]
fn fmt_reads_its_keys_and_the_flags_win() {
    let scratch = Scratch::with([("accomp.toml", "case = 'upper'\nindent = 'none'"), ("a.f90", FORTRAN_ACC)]);
    scratch.accomp("fmt --check --case lower --indent code .").exits(0);
    scratch.accomp("fmt .").exits(0);
    assert!(scratch.read("a.f90").contains("\n!$ACC UPDATE SELF(a)\n"), "{}", scratch.read("a.f90"));
}

#[test]
fn the_language_key_picks_a_form_and_leaves_other_languages_alone() {
    let scratch = Scratch::with([("accomp.toml", "language = 'fortran-free'"), ("a.c", ACC), ("b.f", FORTRAN_ACC)]);
    scratch.translate("--check --language fortran-fixed b.f").says("0 of 1 file");
    scratch.translate("a.c b.f").exits(0);
    assert_eq!(["a.c", "b.f"].map(|name| scratch.read(name)), [OMP, FORTRAN_OMP]);
}

#[test]
fn the_nearest_file_alone_counts_wherever_the_run_starts() {
    let scratch = Scratch::with([
        ("accomp.toml", "to = 'omp'\nkeep = true"),
        ("one/accomp.toml", "to = 'omp'"),
        ("one/deep/a.c", ACC),
        ("two/accomp.toml", "to = 'acc'"),
        ("two/b.c", OMP),
    ]);
    let mut command = scratch.command(ACCOMP);
    run(command.current_dir(scratch.path("one/deep")).args(["translate", "../.."])).exits(0);
    assert_eq!(scratch.read("one/deep/a.c"), OMP);
    assert!(scratch.read("two/b.c").contains("#pragma acc"));
    scratch.accomp("translate --to omp two").exits(0);
    assert!(!scratch.read("two/b.c").contains("#pragma acc"));
}

#[test]
fn standard_input_has_the_settings_of_its_name_and_is_printed_if_they_are_faulty() {
    let scratch = Scratch::with([("kept/accomp.toml", "keep = true"), ("faulty/accomp.toml", "keep = 1")]);
    assert!(scratch.filter("- --stdin-filename kept/new/a.c", ACC).exits(0).text().contains("pragma acc"));
    assert_eq!(scratch.filter("- --stdin-filename a.c", ACC).exits(0).text(), OMP);
    assert_eq!(scratch.filter("- --stdin-filename faulty/a.c", ACC).exits(2).text(), ACC);
}

#[test]
fn paths_and_patterns_start_at_the_file() {
    let scratch = Scratch::with([
        ("app/accomp.toml", "exclude = ['/old']\nprofile = 'site/here.toml'"),
        ("app/site/here.toml", "openmp-flags = '-here'"),
        ("app/old/a.c", ACC),
        ("app/new/old/a.c", ACC),
        ("old/a.c", ACC),
    ]);
    scratch.translate(".").exits(0).says("`-here`");
    assert_eq!(["app/old/a.c", "app/new/old/a.c", "old/a.c"].map(|name| scratch.read(name)), [ACC, OMP, OMP]);
}

#[test]
fn a_fault_is_shown_in_its_line_and_stops_only_the_files_below() {
    for (setting, place, advice) in [
        ("profil = 'gcc'", "2:1", "`profile`"),
        ("to = omp", "2:6", "invalid TOML"),
        ("to = 'opm'", "2:6", "`omp`"),
        ("keep = 'yes'", "2:8", "`true` or `false`"),
        ("line-length = 39", "2:15", "40 or more"),
        ("line-length = '80'", "2:15", "whole number"),
        ("max-file-size = -1", "2:17", "500KB"),
        ("include = 'lib'", "2:11", "a list"),
        ("define = ['A', '1']", "2:16", "macro's name"),
        ("exclude = ['a', '{b']", "2:17", "`exclude`"),
        ("profile = 'perlmuter'", "2:11", "`perlmutter`"),
        ("keep = true\nkeep = false", "3:1", "duplicate"),
        ("[profile]\nsmid = 'needed'", "3:1", "`simd`"),
        ("[profile]\nextends = 'nothing'", "3:11", "not a profile"),
        ("[profile.fortran]\nopenmp = 4.0", "3:10", "4.5"),
    ] {
        let settings = format!("# Ours\n{setting}\n");
        let scratch =
            Scratch::with([("bad/accomp.toml", &*settings), ("bad/a.c", ACC), ("bad/b.c", ACC), ("c.c", ACC)]);
        let outcome = scratch.translate(".").exits(2).says(&format!("bad/accomp.toml:{place}\n")).says(advice);
        assert_eq!(outcome.stderr.matches("error[invalid-settings]").count(), 1, "{}", outcome.stderr);
        assert_eq!(["bad/a.c", "c.c"].map(|name| scratch.read(name)), [ACC, OMP]);
    }
}

#[test]
fn all_faults_are_told_at_once_in_order() {
    let scratch = Scratch::with([("accomp.toml", "\u{feff}to = 1\r\nkeep = 2\r\nasync = 3\r\n"), ("a.c", ACC)]);
    let report = scratch.translate("--output-format json a.c").exits(2).json();
    let lines: Vec<_> = report["diagnostics"].as_array().unwrap().iter().map(|it| it["line"].clone()).collect();
    assert_eq!(lines, [1, 2, 3]);
}

#[test]
fn a_profile_table_sets_keys_over_a_profile() {
    let settings = "[profile]\nextends = 'nvhpc'\n[profile.fortran]\nopenmp-flags = '-ours'\n";
    let scratch = Scratch::with([("accomp.toml", settings), ("a.c", ACC), ("b.f90", FORTRAN_ACC)]);
    scratch.translate("--diff .").exits(0).says("C and C++ with `-mp=gpu").says("Fortran with `-ours`");
    scratch.translate("--diff --profile llvm b.f90").exits(0).says("Fortran with `-fopenmp");
    for flags in ["", "--profile llvm"] {
        assert!(effect("[profile]\nloop-form = 'loop'", flags).contains("teams loop"));
    }
}

#[test]
fn a_profile_file_extends_another_from_its_own_folder() {
    let scratch = Scratch::with([
        ("site/mine.toml", "extends = 'base/machine.toml'\n[c]\nopenmp-flags = '-mine'"),
        ("site/base/machine.toml", "extends = 'nvhpc'\nopenmp-flags = '-machine'"),
        ("a.c", ACC),
        ("b.f90", FORTRAN_ACC),
    ]);
    let outcome = scratch.translate("--profile site/mine.toml --memory unified .").exits(0);
    outcome.says("C and C++ with `-mine -gpu=mem:managed`").says("Fortran with `-machine -gpu=mem:managed`");
}

#[test]
fn a_fault_in_a_chain_of_profiles_names_the_file_that_has_it() {
    for (base, place, cause) in [
        ("\nextends = 'mine.toml'", ".toml:", "cycle"),
        ("\nextends = './base.toml'", "base.toml:2:11", "cycle"),
        ("\nextends = 'gone.toml'", "base.toml:2:11", "gone.toml"),
        ("\nsimd = true", "base.toml:2:8", "invalid-settings"),
    ] {
        let scratch = Scratch::with([("mine.toml", "extends = 'base.toml'"), ("base.toml", base), ("a.c", ACC)]);
        scratch.translate("--profile mine.toml a.c").exits(2).says(place).says(cause);
        scratch.write("accomp.toml", "profile = 'mine.toml'");
        scratch.translate("a.c").exits(2).says(place).says(cause);
        assert_eq!(scratch.read("a.c"), ACC);
    }
}

/// People keep these files for years. Add to this text, and never change it.
const STORED: &str = r#"
to = "omp"
memory = "separate"
keep = false
async = "sync"
line-length = 100
language = "c"
case = "lower"
indent = "code"
include = ["include"]
define = ["A", "B=2"]
exclude = ["third_party/"]
force-exclude = true
max-file-size = 16

[profile]
extends = "portable"
openmp = "5.2"
loop-form = "distribute"
simd = "optional"
num-gangs = true
num-workers = true
vector-length = true
device-type = "none"
present = false
has-device-addr = true
defaultmap = false
tile = false
workdistribute = false
taskwait-depend = true
openmp-flags = "-both"
openacc-flags = "-acc"
unified-flags = "-unified"
c.openmp-flags = "-c"
fortran.openmp = 5.1
sources.tile = "Tried here."
"#;

#[test]
fn a_stored_file_with_every_key_is_still_read() {
    let scratch =
        Scratch::with([("accomp.toml", STORED), ("a.c", ACC), ("b.f90", FORTRAN_ACC), ("third_party/c.c", ACC)]);
    scratch.accomp("translate . third_party/c.c").exits(0).says("C++ with `-c`").says("Fortran with `-both`");
    assert_eq!(["a.c", "b.f90", "third_party/c.c"].map(|name| scratch.read(name)), [OMP, FORTRAN_OMP, ACC]);
}

#[test]
fn the_flags_are_told_once_for_each_language_that_changed() {
    let scratch = Scratch::with([("a.c", OMP), ("b.c", OMP), ("c.f90", FORTRAN_OMP)]);
    let notes = |args: &str| scratch.accomp(&format!("translate --output-format json {args}")).json()["notes"].clone();
    assert_eq!(notes("--to acc --check a.c"), serde_json::json!(["`a.c` would change"]));
    let expected = ["compile and link Fortran with `-h acc`", "the profile knows no flags for OpenACC in C and C++"];
    assert_eq!(notes("--to acc --profile frontier ."), serde_json::json!(expected));
    assert_eq!(notes("--to acc ."), serde_json::json!([]));
    assert_eq!(notes("--to omp a.c"), serde_json::json!(["compile and link C and C++ with `-fopenmp`"]));
}

/// The places of the `old-flag` notes of a run.
fn old_flags(scratch: &Scratch, args: &str) -> Vec<String> {
    let report = scratch.accomp(&format!("translate --output-format json {args}")).exits(0).json();
    let notes = report["diagnostics"].as_array().unwrap().iter().filter(|it| it["code"] == "old-flag");
    notes.map(|it| format!("{}:{}:{}", it["file"].as_str().unwrap(), it["line"], it["column"])).collect()
}

#[test]
fn build_lines_with_the_old_flags_are_listed_and_never_edited() {
    let files = [
        ("Makefile", "# -acc\r\nFLAGS = -O2 -acc=gpu -ta=tesla\r\n$(APP)-acc app-acc: -accurate -tag # -acc\r\n"),
        ("cmake/gpu.cmake", "set(F $<$<COMPILE_LANGUAGE:C>:-fopenacc>)\n"),
        ("src/CMakeLists.txt", "project(a)\nfind_package(OpenACC)\nadd_subdirectory(x/OpenACC)\n"),
        ("src/make.c", "char *flag = \"-acc\";\n"),
        ("vendor/Makefile", "FLAGS = -acc\n"),
        ("README", "-acc\n"),
    ];
    let project = || Scratch::with(files.into_iter().chain([("src/a.c", ACC)]));
    let scratch = project();
    let expected = ["Makefile:2:13", "cmake/gpu.cmake:1:31", "src/CMakeLists.txt:2:14"];
    assert_eq!(old_flags(&scratch, "--to omp --exclude vendor ."), expected);
    assert!(files.iter().all(|&(name, text)| scratch.read(name) == text));
    assert_eq!(old_flags(&project(), "--to omp src/a.c"), ["src/CMakeLists.txt:2:14"]);
    assert_eq!(old_flags(&project(), "--to omp --keep ."), [""; 0]);
}

#[test]
fn a_flag_that_both_models_use_is_not_called_old() {
    let scratch = Scratch::with([("a.c", OMP), ("make.inc", "GPU = -foffload=nvptx-none\nMODEL = -mp=gpu\n")]);
    assert_eq!(old_flags(&scratch, "--to acc --profile gcc a.c"), ["make.inc:2:9"]);
}
