//! `accomp verify`, run as a user would.

mod damage;
mod doubts;
mod processes;
mod projects;

use std::path::Path;
use std::process::Command;

use accomp_translator::Model;
use rayon::prelude::*;
use serde_json::Value;

use crate::common::{ACCOMP, Outcome, Scratch, assert_none, run, skip};
use crate::programs::Program;
use crate::programs::compilers::{Family, Frontend};
use crate::programs::devices::Device;

/// Prints a sum of 4950, and the time.
const SUM: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <time.h>
int main(void) {
  int n = 100;
  double *a = malloc(n * sizeof *a), sum = 0;
  clock_t start = clock();
  for (int i = 0; i < n; i++) a[i] = i;
#pragma acc parallel loop copyin(a[0:n]) reduction(+:sum)
  for (int i = 0; i < n; i++) sum += a[i];
  printf("sum %.1f\n", sum);
  printf("took %.0f s\n", (double)(clock() - start) / CLOCKS_PER_SEC);
  return 0;
}
"#;

/// Whether the compilers of all the CPU devices are here.
fn has_compilers(what: &str) -> bool {
    let all = [Family::Gnu, Family::Llvm, Family::GnuAcc].into_iter();
    let missing = all.flat_map(|family| Frontend::ALL.map(|it| family.find(it))).find_map(Result::err);
    missing.inspect(|reason| skip(what, reason)).is_none()
}

/// With the compilers of the tests, and one cache of the devices' parts.
fn verification(folder: &Scratch, args: &[&str]) -> Command {
    let prefixes = |families: &[Family]| {
        let compilers = families.iter().filter_map(|family| family.find(Frontend::C).ok());
        std::env::join_paths(compilers.map(|it| it.path.ancestors().nth(2).unwrap().to_owned())).unwrap()
    };
    let mut command = folder.command(ACCOMP);
    command.env("ACCOMP_GCC", prefixes(&[Family::Gnu, Family::GnuAcc])).env("ACCOMP_LLVM", prefixes(&[Family::Llvm]));
    command.env("ACCOMP_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("devices")).arg("verify").args(args);
    command
}

fn verify(folder: &Scratch, args: &str) -> Outcome {
    run(&mut verification(folder, &Vec::from_iter(args.split_whitespace())))
}

fn account(folder: &Scratch, to: Model, args: &str) -> Value {
    let outcome = verify(folder, &format!("--to {} --time-limit 15 --output-format json {args}", to.sentinel()));
    match outcome.status {
        Some(0 | 1) => outcome.json()["verify"].take(),
        _ => outcome.stderr.into(),
    }
}

fn has_no_reference(account: &Value) -> bool {
    account.as_str().is_some_and(|said| said.contains("there is no reference"))
}

/// The source in `src`, and its translation with one replacement in `port`.
fn with_port(source: &str, old: &str, new: &str) -> Scratch {
    let folder = Scratch::with([("src/a.c", source)]);
    folder.translate("--out-dir port src").exits(0);
    let translation = folder.read("port/a.c");
    assert!(translation.contains(old), "{translation}");
    folder.write("port/a.c", translation.replace(old, new));
    folder
}

/// In place of a sample, `ACCOMP_VERIFY` takes those whose names match it: `.` for all.
#[test]
fn passes_the_self_checking_programs() {
    if !has_compilers("verify") {
        return;
    }
    let mut programs = Program::all_with_trees();
    match std::env::var("ACCOMP_VERIFY").map(|it| regex::Regex::new(&it).unwrap()) {
        Ok(wanted) => programs.retain(|it| wanted.is_match(&it.name)),
        Err(_) => programs = programs.into_iter().step_by(50).collect(),
    }
    let failure = |program: &Program| {
        let found = account(&program.copy(), program.model.other(), ".");
        println!("{}: {}", program.name, found["verdict"]);
        // What is rightly no pass: transfers alone, a kernel that is to have no effect, and a source that cannot run.
        let source_fails =
            |family: Family| Device::set_up(family, program.frontend()).unwrap().run(&program.copy()).is_err();
        let is_right = match found["verdict"].as_str() {
            Some("same") => true,
            Some("no-kernel-ran") => damage::kernel_lines(&program.text, program.model).is_empty(),
            Some("nothing-compared") => {
                ["header_mapper", "negative_device_number_in_variable.c"].contains(&&*program.name)
            }
            _ => {
                has_no_reference(&found)
                    && source_fails(if program.model == Model::Acc { Family::GnuAcc } else { Family::Llvm })
            }
        };
        (!is_right).then(|| format!("{}: {found}", program.name))
    };
    assert_none(&programs.par_iter().with_max_len(1).filter_map(failure).collect::<Vec<_>>());
}

#[test]
fn says_what_it_compared_and_ignored_and_writes_nothing() {
    if has_compilers("verify") {
        let folder = Scratch::with([("it's $a b.c", SUM)]);
        let before = folder.files();
        let outcome = verify(&folder, "--to omp .").exits(0).says("reference: OpenACC on gnu-acc (GCC 12)");
        let outcome = outcome.says("with 1 kernel launch\n").says("compared: the exit status, 1 number, 1 word");
        outcome.says("line 2: took 0 s").says("gnu cannot see wrong maps").says("verified: the port gives");
        assert_eq!(folder.files(), before);
    }
}

#[test]
fn names_the_kernel_the_cause_and_the_fix() {
    if !has_compilers("verify") {
        return;
    }
    let folder = with_port(SUM, "map(to:a[0:n])", "map(to:a)");
    let outcome = verify(&folder, "--to omp --against port src").exits(1).says("src/a.c:9").says("launch 1");
    outcome.says("an unmapped pointer: `a`").says("error[pointer-without-range]").says("port/a.c:9");

    let found = account(&with_port(SUM, "map(to:", "map(alloc:"), Model::Omp, "--against port src");
    let kernel = &found["kernel"];
    assert_eq!((&kernel["cause"], &kernel["variable"]), (&"stale-input".into(), &"a".into()), "{found}");
    assert_eq!((&kernel["result"], &kernel["line"]), (&"sum".into(), &9.into()));
    assert_eq!(found["candidates"][0]["comparison"]["differences"][0]["reference"]["text"], "sum 4950.0");
}

#[test]
fn a_pointer_that_only_a_caller_maps_is_watched() {
    let source = "#include <stdio.h>\nvoid add(double *p) {\n#pragma omp target\n  p[1] += 1;\n}\n\
                  void twice(double *p) {\n#pragma omp target\n  p[1] *= 2;\n}\nint main(void) {\n  double a[2] = {0};\n\
                  #pragma omp target data map(a)\n  {\n    add(a);\n    twice(a);\n  }\n  printf(\"%f\", a[1]);\n}\n";
    if has_compilers("verify") {
        let port =
            source.replace("omp target data map", "acc data copy").replace("omp target", "acc serial present(p[0:2])");
        let folder = Scratch::with([("src/a.c", source), ("port/a.c", &port.replace("+= 1", "+= 3"))]);
        verify(&folder, "--to acc --against port src").exits(1).says("first kernel that differs is src/a.c:3 (`p`");
    }
}

#[test]
fn a_kernel_with_a_bit_field_is_named() {
    let source = "#include <stdio.h>\nint main(void) {\n  struct { int bits : 3; } s = {2};\n  int a[1] = {0};\n\
                  #pragma omp target\n  a[0] = s.bits + 1;\n  printf(\"%d\", a[0]);\n}\n";
    if has_compilers("verify") {
        let port = source.replace("omp target", "acc serial").replace("+ 1", "+ 2");
        let folder = Scratch::with([("src/a.c", source), ("port/a.c", &port)]);
        verify(&folder, "--to acc --against port src").exits(1).says("src/a.c:5 (`a`");
    }
}

#[test]
fn a_race_is_named_as_one() {
    let source = SUM.replace("<time.h>", "<time.h>\n#include <unistd.h>");
    let source = source.replace("sum += a[i];", "{\n    t = a[i];\n    usleep(1);\n    sum += t * i;\n  }");
    if has_compilers("verify") {
        let source = source.replace(", sum = 0", ", t, sum = 0");
        let port = source.replace("acc parallel loop copyin(a[0:n])", "omp target parallel for map(to: a[0:n])");
        let source = source.replace("reduction(", "private(t) reduction(").replace("usleep(1)", "");
        let folder = Scratch::with([("src/a.c", source), ("port/by_hand.c", port)]);
        let outcome = verify(&folder, "--to omp --device gnu --against port src").exits(1);
        outcome.says("src/a.c:10 (`sum`, launch 1)").says("likely cause: a race");
    }
}

#[test]
fn no_kernel_and_no_result_are_no_pass() {
    if has_compilers("verify") {
        let unreached = Scratch::with([("a.c", SUM.replace("#pragma", "  if (n < 0)\n#pragma"))]);
        verify(&unreached, "--to omp --device gnu .").exits(1).says("not verified: no kernel ran");
        // Each prints something steady, and none prints a steady result.
        let source = SUM.replace("  return 0;", "  printf(\"%d cells\\n\", n);\n  return a == NULL;");
        for (old, new) in [("\", sum)", "\", 0.0)"), ("a[i] = i", "a[i] = time(0)"), ("a[i] = i", "a[i] = 0.0 / 0.0")] {
            let folder = Scratch::with([("a.c", source.replace(old, new))]);
            verify(&folder, "--to omp --device gnu .").exits(1).says("not verified: nothing was compared");
        }
    }
}

#[test]
fn the_message_of_a_stop_is_compared() {
    let source =
        "real :: a(1) = 0\n!$acc serial\na = 1\n!$acc end serial\nif (a(1) /= 1) stop 'wrong'\nstop 'right'\nend\n";
    if has_compilers("verify") {
        let port = source.replace("acc serial", "omp target map(to: a)").replace("acc end serial", "omp end target");
        let folder = Scratch::with([("src/a.f90", source), ("port/a.f90", &port)]);
        verify(&folder, "--to omp --device llvm src").exits(0);
        verify(&folder, "--to omp --against port src").exits(1).says("candidate: wrong");
    }
}

#[test]
fn a_device_that_hides_wrong_maps_is_not_enough_unless_it_is_named() {
    if has_compilers("verify") {
        let folder = Scratch::with([("a.c", format!("#ifdef __clang__\n#error only GCC\n#endif\n{SUM}"))]);
        verify(&folder, "--to omp .").exits(2).says("cannot build the source either").says("`--device gnu`");
        verify(&folder, "--to omp --device gnu .").exits(0).says("gnu cannot see wrong maps");
    }
}

#[test]
fn rounding_noise_passes_and_a_small_error_does_not() {
    if has_compilers("verify") {
        let source = SUM.replace("a[i] = i;", "a[i] = 0.1 * i - 4.95;").replace("%.1f", "%e");
        let source = source.replace(", sum = 0", ", sum = 0, size = 0").replace("+:sum", "+:sum, size");
        let source = source.replace("sum += a[i]", "sum += a[i], size++").replace("\\n\", sum", " %f\\n\", sum, size");
        let folder = with_port(&source, "sum += a[i]", "sum += a[i * 7 % n]");
        let outcome = verify(&folder, "--to omp --device gnu --against port src").exits(0);
        outcome
            .says("within what rounding does")
            .says("is allowed:\n    reference: sum")
            .says("an allowance for rounding");
        let folder = with_port(SUM, "sum += a[i]", "sum += 1.0001 * a[i]");
        verify(&folder, "--to omp --device gnu --against port --tolerance 1e-3 src").exits(0);
        verify(&folder, "--to omp --device gnu --against port src").exits(1).says("candidate: sum 4950.5");
    }
}

#[test]
fn a_port_that_does_not_build_differs_and_a_source_that_does_not_is_an_error() {
    if has_compilers("verify") {
        let folder = with_port(SUM, "sum += a[i]", "sum += b[i]");
        verify(&folder, "--to omp --device llvm --against port src").exits(1).says("undeclared identifier 'b'");
        let folder = Scratch::with([("a.c", SUM.replace("main", "other"))]);
        verify(&folder, "--to omp --device gnu .").exits(2).says("there is no reference").says("main");
        // To fail in the same way is no pass.
        let folder = Scratch::with([("a.c", SUM.replace("return 0", "return 3"))]);
        verify(&folder, "--to omp --device gnu .").exits(2).says("the source exits with 3").says("echo $?");
    }
}

#[test]
fn a_refusal_a_missing_compiler_and_bad_usage_build_nothing() {
    let folder = Scratch::with([("a.c", SUM), ("bad/a.c", &SUM.replace("copyin(", "copyinn("))]);
    verify(&folder, "--to omp bad").exits(1).says("unknown-clause").says("not verified");
    let mut command = verification(&folder, &["--to", "omp", "a.c"]);
    run(command.env("PATH", "").env_remove("ACCOMP_GCC").env_remove("ACCOMP_LLVM"))
        .exits(2)
        .says("apt install clang-22");
    for (args, advice) in [
        ("--build make a.c", "needs '--run'"),
        ("--device gnu-acc a.c", "does not run OpenMP"),
        ("--device cuda a.c", "`llvm`"),
        ("--tolerance nan a.c", "1e-9"),
        ("--absolute-tolerance inf a.c", "0 or more"),
        ("--ignore-line= a.c", "some text"),
        ("--time-limit 0 a.c", "1 or more"),
        ("--against nowhere a.c", "is not a folder"),
        ("--against . a.c", "holds the source itself"),
        ("-", "standard input"),
    ] {
        verify(&folder, &format!("--to omp {args}")).exits(2).says(advice);
    }
    folder.write("accomp.toml", "tolerance = \"small\"\n");
    verify(&folder, "--to omp a.c").exits(2).says("accomp.toml:1").says("without quotes");
}
