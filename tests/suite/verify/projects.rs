//! Projects with builds of their own.

use std::os::unix::fs::symlink;

use super::{SUM, has_compilers, verification, verify};
use crate::common::{Scratch, find_on_path, run, skip};

/// Its runtime call makes the translation need the support module.
const FORTRAN: &str = "program main
  use openacc
  use sizes
  integer :: i
  real :: a(n)
  open (9, file='input')
  read (9, *) a
  close (9, status='delete')
  call acc_copyin(a)
  !$acc parallel loop present(a)
  do i = 1, n
    a(i) = a(i) / 3
  end do
  call acc_copyout(a)
  open (9, file='result', status='new')
  write (9, *) a
end
";
const MAKEFILE: &str = "FFLAGS = -O1 -fopenacc\nbin/main: sizes.f90 main.f90\n\t$(FC) $(FFLAGS) $^ -o $@\n";

#[test]
fn make_builds_it_from_the_settings_and_each_run_starts_afresh() {
    if !has_compilers("verify") {
        return;
    }
    let settings =
        "to = 'omp'\nbuild = 'make'\nrun = 'bin/main'\ncompare = ['result']\ntolerance = 1e-5\ntime-limit = 60\n";
    let folder = Scratch::with([
        ("p/accomp.toml", settings),
        ("p/Makefile", MAKEFILE),
        ("p/main.f90", FORTRAN),
        ("p/sizes.f90", "module sizes\n  integer, parameter :: n = 3\nend module\n"),
        ("p/bin/main", "a stale program"),
        ("p/result", "a stale result"),
        ("outside", "1 2 3\n"),
    ]);
    symlink("../outside", folder.path("p/input")).unwrap();
    let before = folder.files();
    verify(&folder, "p").exits(0).says("compared: the exit status, 3 numbers").says("on llvm and gnu");
    assert_eq!(folder.files(), before);
    verify(&folder, "--device gnu --compare p/other p").exits(2).says("the reference writes no such file");
}

#[test]
fn cmake_builds_it_and_leaves_the_users_own_build_alone() {
    if find_on_path("cmake").is_none() {
        return skip("verify with CMake", "cmake was not found");
    } else if !has_compilers("verify") {
        return;
    }
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(sum C)\nfind_package(OpenACC REQUIRED)\n\
                 add_executable(sum a.c)\ntarget_link_libraries(sum OpenACC::OpenACC_C)\n";
    let folder = Scratch::with([("CMakeLists.txt", lists), ("a.c", SUM)]);
    run(folder.command("cmake").args(["-B", "build"])).exits(0);
    let before = folder.files();
    let build = "cmake -B build && cmake --build build";
    run(&mut verification(
        &folder,
        &["--to", "omp", "--device", "llvm", "--build", build, "--run", "build/sum", "a.c"],
    ))
    .exits(0);
    assert!(folder.files() == before);
}

#[test]
fn full_paths_lead_into_the_copy() {
    if has_compilers("verify") {
        let folder = Scratch::with([("a.c", SUM)]);
        let top = folder.path("a.c").parent().unwrap().display().to_string();
        folder.write("Makefile", format!("TOP = {top}\n$(TOP)/sum: $(TOP)/a.c\n\t$(CC) $< -o $@\n"));
        let (before, build, start) = (folder.files(), format!("make -C {top}"), format!("{top}/sum | tee {top}/log"));
        let args = ["--to", "omp", "--device", "gnu", "--build", &build, "--run", &start, "."];
        run(&mut verification(&folder, &args)).exits(0).says("1 file that the run writes: `log`");
        assert!(folder.files() == before);
    }
}

#[test]
fn a_build_that_uses_its_own_compiler_is_no_pass() {
    if has_compilers("verify") {
        let folder = Scratch::with([(
            "a.c",
            SUM.replace("took %.0f s", "%.0s").replace("(double)(clock() - start) / CLOCKS_PER_SEC", "\"\""),
        )]);
        let args = ["--to", "omp", "--device", "gnu", "--build", "cc a.c", "--run", "./a.out", "."];
        run(&mut verification(&folder, &args)).exits(1).says("does the build use $CC");
    }
}
