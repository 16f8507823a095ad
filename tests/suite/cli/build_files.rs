//! `--build-files`.

use std::time::Duration;

use super::{ACC, OMP};
use crate::common::{Scratch, find_on_path, run_with, skip};

/// It needs the support module.
const USER: &str = "program user
  use openacc
  real :: a(9)
  a = 1
  !$acc enter data copyin(a)
  call acc_wait_all()
  if (acc_get_num_devices(acc_device_host) < 1) error stop
  !$ print *, 'done'
end program
";

/// What becomes of a build file beside a source. A second run must change nothing.
fn edited(source: &str, args: &str, name: &str, text: &str) -> String {
    let scratch = Scratch::with([("a.c", source), (name, text)]);
    let command = format!("translate --build-files {args} .");
    scratch.accomp(&command).exits(0);
    let files = scratch.files();
    scratch.accomp(&command).exits(0);
    assert!(scratch.files() == files, "a second run changes {name}:\n{}", scratch.read(name));
    scratch.read(name)
}

#[test]
fn each_flag_becomes_the_same_compilers_flag_for_openmp() {
    for (old, new) in [
        ("F = -O2 -fopenacc -fopenacc-dim=::128 # -fopenacc\r\n", "F = -O2 -fopenmp # -fopenacc\r\n"),
        ("F = -fopenmp -fopenacc\n", "F = -fopenmp\n"),
        ("F=-acc=gpu -gpu=cc80 -Minfo=accel,inline\n", "F=-mp=gpu -gpu=cc80 -Minfo=mp,inline\n"),
        ("F = -acc -ta=tesla:cc70,fastmath\n", "F = -mp=gpu -gpu=cc70,fastmath\n"),
        ("F = -acc -mp\nG = -fopenacc -fno-openmp\nH = -mp\n", "F = -mp=gpu\nG = -fopenmp\nH = -mp\n"),
        ("a:\n\tcc -fopenacc -c a.c && cc -fopenacc a.o\n", "a:\n\tcc -fopenmp -c a.c && cc -fopenmp a.o\n"),
        ("a:\n\tmake C=-acc L=\"-acc\"\n", "a:\n\tmake C=-mp=gpu L=\"-mp=gpu\"\n"),
        ("F = -acc \\\n  -ta=multicore\n", "F = -acc \\\n  -ta=multicore\n"),
        ("F = -h acc -h noomp\nG = -hacc\n", "F = -h omp\nG = -homp\n"),
        (
            "F = -acc=multicore -acc=$(KIND)\nrun: $(APP)-acc\n\t./app -acc\n",
            "F = -acc=multicore -acc=$(KIND)\nrun: $(APP)-acc\n\t./app -acc\n",
        ),
    ] {
        assert_eq!(edited(ACC, "--to omp", "Makefile", old), new);
    }
    assert_eq!(edited(ACC, "--to omp", "build/gnu.sh", "cmake -DF=\"-fopenacc\" ..\n"), "cmake -DF=\"-fopenmp\" ..\n");
    assert_eq!(edited(ACC, "--to omp --guard GPU", "Makefile", "F = -acc\n"), "F = -mp=gpu -DGPU\n");
}

#[test]
fn two_flags_in_the_place_of_one_reach_the_compiler() {
    for (name, old, new) in [
        ("build.sh", "make F=-acc", "make F=\"-mp=gpu -DG\""),
        ("Makefile", "\tF=-acc", "\tF=-mp=gpu -DG"),
        ("CMakeLists.txt", "add_compile_options(\"-acc\")", "add_compile_options(\"-mp=gpu;-DG\")"),
        ("CMakeLists.txt", "add_compile_options(-acc)", "add_compile_options(-mp=gpu -DG)"),
        ("CMakeLists.txt", "set(CMAKE_C_FLAGS -acc)", "set(CMAKE_C_FLAGS \"-mp=gpu -DG\")"),
        ("CMakeLists.txt", "set(F \"-O2 -acc\")", "set(F \"-O2 -mp=gpu -DG\")"),
    ] {
        assert_eq!(edited(ACC, "--to omp --guard G", name, old), new);
    }
}

#[test]
fn a_package_changes_in_every_spelling_unless_it_is_the_projects_own() {
    let old = "include(FindOpenMP)\nif(OPENMP_FOUND)\nendif()\n";
    assert_eq!(edited(OMP, "--to acc", "CMakeLists.txt", old), "include(FindOpenACC)\nif(OpenACC_FOUND)\nendif()\n");

    let choice = "find_package(OpenACC)\nif(OpenMP_C_FOUND)\nelseif(OpenACC_C_FOUND)\nendif()\n";
    assert_eq!(edited(ACC, "--to omp", "CMakeLists.txt", choice), choice);

    let (list, module) = ("find_package(OpenACC)\n", "set(OpenACC_C_FLAGS -fopenacc)\n");
    let scratch = Scratch::with([("a.c", ACC), ("CMakeLists.txt", list), ("cmake/FindOpenACC.cmake", module)]);
    scratch.accomp("translate --to omp --build-files .").exits(0);
    assert_eq!(scratch.read("CMakeLists.txt"), list);
    assert_eq!(scratch.read("cmake/FindOpenACC.cmake"), "set(OpenACC_C_FLAGS -fopenmp)\n");
}

#[test]
fn the_files_that_a_makefile_includes_are_edited_whatever_their_names() {
    let makefile = "include $(TOP)/site.cfg\n-include arch/$(ARCH).in $(DEPENDENCIES)\n";
    let names = ["site.cfg", "arch/gpu.in", "arch/notes.txt", "other.cfg"];
    let scratch = Scratch::with([("a.c", ACC), ("Makefile", makefile)]);
    names.iter().for_each(|name| scratch.write(name, "F = -acc\n"));
    scratch.accomp("translate --to omp --build-files .").exits(0);
    assert_eq!(names.map(|name| scratch.read(name).contains("-mp=gpu")), [true, true, false, false]);
}

#[test]
fn each_block_of_a_makefile_has_its_own_compiler() {
    let old = "ifdef GNU\nCC = gcc\nF = -fopenmp\nelse\nCC = clang\nF = -fopenmp\nendif\n";
    assert_eq!(edited(OMP, "--to acc", "Makefile", old), old.replacen("-fopenmp", "-fopenacc", 1));
}

#[test]
fn a_flag_that_host_threads_need_stays() {
    let threaded =
        format!("{OMP}void g(double *a) {{\n#pragma omp parallel for\nfor (int i = 0; i < 9; i++) a[i] = 0;\n}}\n");
    for (old, alone, with_threads) in [
        ("CC = gcc\nF = -fopenmp\n", "CC = gcc\nF = -fopenacc\n", "CC = gcc\nF = -fopenmp -fopenacc\n"),
        ("F = -mp=gpu\n", "F = -acc\n", "F = -mp -acc\n"),
        ("CC = clang\nF = -fopenmp\n", "CC = clang\nF = -fopenmp\n", "CC = clang\nF = -fopenmp\n"),
    ] {
        assert_eq!(edited(OMP, "--to acc", "Makefile", old), alone);
        assert_eq!(edited(&threaded, "--to acc", "Makefile", old), with_threads);
    }
    let cmake = "find_package(OpenMP 4.5 REQUIRED)\ntarget_link_libraries(a OpenMP::OpenMP_C)\n";
    let alone = "find_package(OpenACC REQUIRED)\ntarget_link_libraries(a OpenACC::OpenACC_C)\n";
    assert_eq!(edited(OMP, "--to acc", "CMakeLists.txt", cmake), alone);
    let both = "find_package(OpenMP 4.5 REQUIRED)\nfind_package(OpenACC REQUIRED)\n\
                target_link_libraries(a OpenMP::OpenMP_C OpenACC::OpenACC_C)\n";
    assert_eq!(edited(&threaded, "--to acc", "CMakeLists.txt", cmake), both);
}

#[test]
fn the_build_stays_while_any_code_needs_the_old_model() {
    let refused = Scratch::with([("a.c", ACC), ("b.c", super::MALFORMED), ("Makefile", "F = -acc\n")]);
    refused.accomp("translate --to omp --build-files .").exits(1).says("the build files stay as they are");
    assert_eq!(refused.read("Makefile"), "F = -acc\n");

    let files = [
        ("accomp.toml", ""),
        ("one/a.c", ACC),
        ("two/b.c", ACC),
        ("Makefile", "F = -acc\n"),
        ("one/Makefile", "F = -acc\n"),
    ];
    let partly = Scratch::with(files);
    partly.accomp("translate --to omp --build-files one").exits(0).says("since `two/b.c` still has directives");
    assert_eq!([partly.read("Makefile"), partly.read("one/Makefile")], ["F = -acc\n", "F = -mp=gpu\n"]);
    assert!(partly.accomp("translate --to omp --build-files --diff two").exits(0).text().contains("+F = -mp=gpu"));
    assert_eq!(partly.read("Makefile"), "F = -acc\n");
    partly.accomp("translate --to omp --build-files two").exits(0).says("1 build file changed");
    assert_eq!(partly.read("Makefile"), "F = -mp=gpu\n");
}

#[test]
fn a_support_module_that_cannot_be_placed_is_listed() {
    let makefile = "app: user.o\n\t$(FC) user.o -o app\nuser.o: user.f90\n\t$(FC) -c user.f90\n";
    let scratch = Scratch::with([("user.f90", USER), ("Makefile", makefile)]);
    scratch.accomp("translate --to omp --build-files .").exits(0).says("add this file to the build");
    assert_eq!(scratch.read("Makefile"), makefile);
}

#[test]
fn a_shared_support_module_goes_into_the_library_that_the_others_link() {
    let solver = USER.replace("program user", "subroutine solve").replace("end program", "end");
    let (app, library) =
        ("add_executable(app user.f90)\ntarget_link_libraries(app solver)\n", "add_library(solver solve.f90)\n");
    let scratch = Scratch::with([
        ("app/user.f90", USER),
        ("app/CMakeLists.txt", app),
        ("lib/solve.f90", &solver),
        ("lib/CMakeLists.txt", library),
    ]);
    scratch.accomp("translate --to omp --build-files --support-dir common .").exits(0).never_says("old-flag");
    assert_eq!(scratch.read("app/CMakeLists.txt"), app);
    assert_eq!(scratch.read("lib/CMakeLists.txt"), "add_library(solver ../common/accomp_support.f90 solve.f90)\n");
}

#[test]
fn a_project_with_a_support_module_builds_with_its_usual_commands() {
    let newest = std::env::var_os("ACCOMP_TEST_GCC").map(|prefix| std::path::Path::new(&prefix).join("bin/gfortran"));
    let Some(compiler) = newest.filter(|_| find_on_path("cmake").is_some() && find_on_path("make").is_some()) else {
        return skip("builds after `--build-files`", "they need make, CMake and the gfortran of ACCOMP_TEST_GCC");
    };
    let cmake = "cmake_minimum_required(VERSION 3.25)\nproject(app Fortran)\nfind_package(OpenACC REQUIRED)\n\
                 add_executable(app\n  ${CMAKE_CURRENT_SOURCE_DIR}/user.f90)\ntarget_link_libraries(app OpenACC::OpenACC_Fortran)\n";
    let flags_from_outside = "cmake_minimum_required(VERSION 3.25)\nproject(app Fortran)\nadd_executable(app user.f90)\n\
                              set_target_properties(app PROPERTIES COMPILE_FLAGS \"${ACC_FLAGS}\" LINK_FLAGS \"${ACC_FLAGS}\")\n";
    for (user, name, text) in [
        ("user.f90", "Makefile", "app: *.f90\n\t$(FC) -fopenacc \\\n\tuser.f90 \\\n\t-o app\n"),
        (
            "user.F90",
            "Makefile",
            "O = user.o\napp: $(O)\n\t$(FC) -fopenacc $(O) -o app\n%.o: %.F90\n\t$(FC) -fopenacc -c $<\n",
        ),
        (
            "user.f90",
            "Makefile",
            "S = $(wildcard *.f90)\napp: $(S:.f90=.o)\n\t$(FC) -fopenacc $^ -o $@\n%.o: %.f90\n\t$(FC) -fopenacc -c $<",
        ),
        ("user.f90", "CMakeLists.txt", cmake),
        ("user.f90", "CMakeLists.txt", flags_from_outside),
    ] {
        let scratch = Scratch::with([(user, USER), (name, text)]);
        scratch.accomp("translate --to omp --build-files .").exits(0).never_says("old-flag");
        scratch.accomp("translate --to omp --build-files --check .").exits(0);
        let configure = if name == "Makefile" { "" } else { "cmake '-DACC_FLAGS=-O0 -fopenacc' . &&" };
        let mut command = scratch.command("sh");
        command.env("FC", &compiler).args(["-c", &format!("{configure} make -j4 && ./app")]);
        let outcome = run_with(&mut command, b"", Duration::from_secs(120));
        assert!(outcome.text().ends_with("done\n"), "{}\n{}", scratch.read(name), outcome.failure());
    }
}
