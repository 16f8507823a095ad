//! Runs that agree and prove too little, and differences whose cause is not certain.

use accomp_translator::Model;

use super::{SUM, account, has_compilers, verification, verify, with_port};
use crate::common::{Scratch, run};

const AGAINST: &str = "--to omp --device gnu --against port src";

/// A program with these declarations and statements, which then prints `b[5]`.
fn program(body: &str) -> String {
    format!("#include <stdio.h>\nint main(void) {{\n  static double b[100];\n{body}\n  printf(\"%f\\n\", b[5]);\n}}\n")
}

fn kernel(clauses: &str, statement: &str) -> String {
    format!("#pragma acc parallel loop {clauses}\n  for (int i = 0; i < 100; i++) {statement}\n")
}

#[test]
fn a_defect_that_only_the_port_has_withholds_the_pass() {
    if !has_compilers("verify") {
        return;
    }
    // No run can lose a race in a kernel that it never reaches.
    let unreached = format!("if (b[0] < 0) {{\n{}}}\n", kernel("reduction(+:s)", "s += b[i];"));
    let source = program(&format!("double s = 0;\n{unreached}{}", kernel("", "b[i] = i;")));
    let outcome = verify(&with_port(&source, "reduction(+:s)", "map(s)"), AGAINST).exits(1);
    outcome.says("error[missing-reduction]").says("port/a.c:6").says("1 defect that the source does not");

    let source = source.replace("reduction(+:s)", "").replace("s += b[i]", "b[i + 1] = b[i]").replace("100;", "99;");
    let outcome = verify(&Scratch::with([("a.c", source)]), "--to omp --device gnu .").exits(0);
    outcome.says("warning[recurrence]").says("share 1 defect");
}

#[test]
fn a_kernel_that_is_not_ported_withholds_the_pass() {
    if !has_compilers("verify") {
        return;
    }
    let source = program(&(kernel("", "b[i] = i;") + &kernel("", "b[i] *= 2;")));
    let (old, new) = ("#pragma acc parallel loop", "#pragma omp target teams loop");
    let folder = Scratch::with([("src/a.c", &source), ("port/a.c", &source.replacen(old, new, 1))]);
    let found = account(&folder, Model::Omp, "--device gnu --against port src");
    assert_eq!((&found["verdict"], &found["unported"][0]), (&"unported".into(), &"port/a.c:6".into()), "{found}");
    folder.write("port/a.c", source.replace(old, &format!("#ifdef _OPENACC\n{old}\n#else\n{new}\n#endif")));
    verify(&folder, AGAINST).exits(0).says("ignored in these runs: directives of OpenACC");
}

#[test]
fn a_result_that_varies_withholds_the_pass_until_its_line_is_left_out() {
    if has_compilers("verify") {
        let sum = kernel("reduction(+:s)", "s += seed, b[i] = i;");
        let source = program(&format!("double s = 0, seed = time(0) % 1000 + 1;\n{sum}printf(\"sum %f\\n\", s);"));
        let folder = Scratch::with([("a.c", format!("#include <time.h>\n{source}"))]);
        verify(&folder, "--to omp --device gnu .").exits(1).says("a result that varies by itself: standard output");
        verify(&folder, "--to omp --device gnu --ignore-line sum .").exits(0).says("`--ignore-line`: 1 line");
    }
}

#[test]
fn a_rate_that_the_kernels_change_is_no_result() {
    if has_compilers("verify") {
        let rate = "printf(\"%g a tick\\n\", sum / (1 + clock() - start));\n  return 0;";
        let folder = Scratch::with([("a.c", SUM.replace("return 0;", rate))]);
        verify(&folder, "--to omp --device gnu .").exits(0).says("apart from what varies in 2 lines");
    }
}

#[test]
fn rounding_that_has_grown_names_the_option_that_accepts_it() {
    if has_compilers("verify") {
        let sum = kernel("reduction(+:s)", "s += 0.1f;").replace("100", "2000000");
        let folder = Scratch::with([("a.c", program(&format!("float s = 0;\n{sum}printf(\"%g\\n\", s);")))]);
        let outcome = verify(&folder, "--to omp --device gnu .").exits(1).says("rounding has grown");
        let outcome = outcome.never_says("a race");
        let option = outcome.stderr.split('`').find(|it| it.starts_with("--tolerance")).unwrap();
        verify(&folder, &format!("--to omp --device gnu {option} .")).exits(0);
    }
}

#[test]
fn a_kernel_is_blamed_no_more_than_the_checksums_show() {
    if !has_compilers("verify") {
        return;
    }
    let blamed = |first: &str, second: &str| {
        let folder = with_port(&program(&format!("{first}{}", kernel("", second))), "2 * i", "3 * i");
        account(&folder, Model::Omp, "--device gnu --against port src")["kernel"].take()
    };
    let append = "{\n#pragma acc atomic capture\nk = n++;\nlist[k] = i;\n}";
    let found = blamed(&format!("int list[100], k, n = 0;\n{}", kernel("copy(n) private(k)", append)), "b[i] = 2 * i;");
    assert_eq!((&found["line"], &found["cause"]), (&11.into(), &"unknown".into()), "{found}");
    assert_eq!((&found["certain"], &found["port"]), (&true.into(), &"port/a.c:11".into()));

    let found = blamed(&format!("struct {{ int x; }} p[100];\n{}", kernel("", "p[i].x = 2 * i;")), "b[i] = p[i].x;");
    assert_eq!((&found["certain"], &found["other_suspect"]), (&false.into(), &"src/a.c:5".into()), "{found}");
}

#[test]
fn a_build_stamp_is_no_difference_and_an_ignored_input_is_found_or_named() {
    if !has_compilers("verify") {
        return;
    }
    let start = "int k;\nif (fscanf(fopen(\"in.dat\", \"r\") ?: stdin, \"%d\", &k) != 1) return 1;\nputs(__TIME__);\n";
    let source = program(&format!("{start}{}", kernel("", "b[i] = k * i;")));
    let folder = Scratch::with([("a.c", &*source), (".gitignore", "*.dat\n"), ("in.dat", "3\n")]);
    run(folder.command("git").args(["init", "-q"])).exits(0);
    verify(&folder, "--to omp --device gnu .").exits(2).says("names `in.dat`, which is not copied");
    let args = ["--to", "omp", "--device", "gnu", "--build", "sleep 1; $CC a.c", "--run", "./a.out <in.dat", "."];
    run(&mut verification(&folder, &args)).exits(0);
}

#[test]
fn a_makefile_with_its_own_compiler_is_told_to_take_ours() {
    if has_compilers("verify") {
        let folder = Scratch::with([("a.c", SUM), ("Makefile", "CC = absent-cc\na.out:\n\t$(CC) a.c\n")]);
        verify(&folder, "--to omp --build make --run ./a.out .").exits(2).says("absent-cc").says("CXX=$CXX");
    }
}
