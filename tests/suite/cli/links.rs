//! A link neither leads a write out of the project, nor gets past `--exclude`.

use std::fs;
use std::os::unix::fs::symlink;

use super::*;
use crate::common::Scratch;

fn with_links(files: &[&str], links: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::with(files.iter().map(|name| (name, ACC)));
    links.iter().for_each(|(link, target)| symlink(target, scratch.path(link)).unwrap());
    scratch
}

#[test]
fn what_lies_outside_the_project_is_named_and_not_written() {
    for has_root in [false, true] {
        let links = [("p/link.c", "../away/a.c"), ("p/linked", "../away/more")];
        let scratch = with_links(&["p/own.c", "away/a.c", "away/more/b.c"], &links);
        if has_root {
            scratch.write("p/accomp.toml", "");
            scratch.translate("p/linked").exits(2).says("leads out of the project");
        }
        scratch.translate("p").exits(0).says("p/link.c").says("p/linked/b.c");
        scratch.translate("p/link.c").exits(2).says("leads out of the project");
        assert_eq!(["p/own.c", "away/a.c", "away/more/b.c"].map(|name| scratch.read(name)), [OMP, ACC, ACC]);
        scratch.translate("--out-dir out p").exits(0);
        assert_eq!(scratch.read("out/link.c"), OMP);
    }
}

#[test]
fn an_excluded_file_is_safe_under_all_its_names() {
    let scratch =
        with_links(&["src/a.c", "vendor/v.c", "vendor/w.c"], &[("src/v.c", "../vendor/v.c"), ("other", "vendor")]);
    fs::hard_link(scratch.path("vendor/w.c"), scratch.path("src/w.c")).unwrap();
    scratch.git("init -q");
    for pattern in ["vendor", "other"] {
        for paths in [".", "src", "--force-exclude src/v.c src/w.c other/v.c vendor/v.c"] {
            scratch.translate(&format!("--exclude {pattern} {paths}")).exits(0);
            assert_eq!(["vendor/v.c", "vendor/w.c"].map(|name| scratch.read(name)), [ACC, ACC], "{pattern}: {paths}");
        }
    }
    assert_eq!(scratch.read("src/a.c"), OMP);
}

#[test]
fn a_link_in_the_folder_of_results_is_not_followed() {
    let scratch = with_links(
        &["src/a.c", "src/sub/b.c", "out/x", "away/c.c"],
        &[("out/sub", "../away"), ("out/a.c", "../away/c.c")],
    );
    scratch.translate("--out-dir out src").exits(2).says("out/a.c").says("out/sub/b.c");
    assert_eq!((scratch.read("away/c.c").as_str(), scratch.path("away/b.c").exists()), (ACC, false));
}

#[test]
fn a_support_header_lies_beside_each_name_of_its_user() {
    let scratch = with_links(&["build/b.c"], &[("build/a.c", "../src/a.c")]);
    scratch.write("src/a.c", "#include <openacc.h>\nvoid f(double *a) {\n  acc_copyin(a, 8);\n}\n");
    scratch.write("accomp.toml", "");
    scratch.translate("build").exits(0);
    assert!(scratch.read("src/a.c").contains("accomp_support.h"));
    assert_eq!(scratch.read("src/accomp_support.h"), scratch.read("build/accomp_support.h"));
}

#[test]
fn declarations_are_read_behind_a_linked_folder() {
    let scratch = with_links(&["p/a.c"], &[("p/common", "../common")]);
    scratch.write("p/accomp.toml", "");
    scratch.write("common/m.f90", "module m\n  real, allocatable :: t(:)\n  !$omp declare target(t)\nend module\n");
    scratch.write("p/s.f90", "subroutine s\n  use m\n  allocate(t(9))\nend\n");
    scratch.translate("p").exits(0);
    assert!(scratch.read("p/s.f90").contains("target enter data"));
}

#[test]
fn a_support_folder_is_not_reached_through_a_link_out_and_a_link_that_misses_it_is_named() {
    let scratch =
        with_links(&["away/x.c", "p/deep/er/b.c"], &[("p/out", "../away"), ("p/deep/er/a.c", "../../src/a.c")]);
    scratch.write("p/src/a.c", "#include <openacc.h>\nvoid f(double *a) {\n  acc_copyin(a, 8);\n}\n");
    scratch.write("p/accomp.toml", "");
    scratch.translate("--support-dir p/out p").exits(2).says("leads out of the project");
    assert!(!scratch.path("away/accomp_support.h").exists());
    scratch.translate("--support-dir p/lib p").exits(0).says("p/deep/er/a.c").says("-I p/src");
    scratch.accomp("check p/out/x.c").exits(0);
}
