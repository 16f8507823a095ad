//! Self-checking programs are translated, compiled and run on CPU devices that expose a wrong translation.

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).unwrap());
        &*PATTERN
    }};
}

pub mod compilers {
    pub use accomp_devices::{Compiler, Family, Frontend};
}
pub mod devices;
mod directives;
pub mod gpu_link;
mod program;
pub mod sources;

use std::sync::atomic::{AtomicUsize, Ordering};

use accomp_translator::Model;
use rayon::prelude::*;

use crate::common::{Outcome, Scratch, assert_none, first_lost_line, project_path, skip};
use compilers::{Family, Frontend};
use devices::{Device, Failure};
use gpu_link::{GpuLink, Link};
use program::Mark;
pub use program::Program;

fn translate(folder: &Scratch, to: Model, options: &str) -> Outcome {
    folder.accomp(&format!("translate --to {} {options} .", to.sentinel()))
}

/// The program in the other model.
fn translated(program: &Program, options: &str) -> Result<Scratch, String> {
    let folder = program.copy();
    let outcome = translate(&folder, program.model.other(), options);
    if outcome.succeeded() { Ok(folder) } else { Err(format!("not translated: {}", outcome.failure())) }
}

#[test]
fn are_translated_whole() {
    check_each(&Program::all_with_trees(), check_translation);
}

#[test]
fn a_refused_region_stays_whole() {
    let folders = [("tests/programs/refused/acc", Model::Acc), ("tests/programs/refused/omp", Model::Omp)];
    check_each(&Vec::from_iter(folders.into_iter().flat_map(Program::in_folder)), check_refusal);
}

fn check_each(programs: &[Program], check: impl Fn(&Program) -> Result<(), String> + Sync) {
    let failure = |program: &Program| check(program).err().map(|failure| format!("{}: {failure}", program.name));
    assert_none(&programs.par_iter().with_max_len(1).filter_map(failure).collect::<Vec<_>>());
}

fn check_translation(program: &Program) -> Result<(), String> {
    let (from, to) = (program.model, program.model.other());
    let folder = translated(program, "")?;
    let output: String = program.copy().names().iter().map(|name| folder.read(name)).collect();
    if let Some(directive) = directives::left_over(&output, from).first() {
        return Err(format!("left over: {directive}"));
    }
    let (wanted, found) = (directives::loops_wanted(&program.text, from), directives::loops_shared(&output, to));
    if found < wanted { Err(format!("serialised: {found} parallel loops, {wanted} wanted")) } else { Ok(()) }
}

fn check_refusal(program: &Program) -> Result<(), String> {
    let scratch = program.copy();
    let command = format!("translate --to {} --output-format json .", program.model.other().sentinel());
    let outcome = scratch.accomp(&command);
    if outcome.status != Some(1) {
        return Err(format!("not refused: {}", outcome.failure()));
    }
    let (report, output) = (outcome.json(), scratch.read(&program.name));
    let errors = report["diagnostics"].as_array().unwrap().iter().filter(|one| one["severity"] == "error");
    let numbers: Vec<u64> = errors.map(|error| error["line"].as_u64().unwrap()).collect();
    assert!(!numbers.is_empty(), "{report}");
    let lines = program.text.lines().zip(1..).filter(|(_, number)| numbers.contains(number));
    if let Some(line) = first_lost_line(lines.map(|(line, _)| line), &output) {
        return Err(format!("a refused line changed: {line}"));
    }
    // Exactly the refused directives are left, so none of a refused region was translated or dropped.
    let again = scratch.accomp(&command).exits(1).json();
    let (refused, left) = (report["summary"]["refused"].as_u64().unwrap(), &again["summary"]["directives"]);
    if *left == refused { Ok(()) } else { Err(format!("{refused} directives were refused, and {left} are left")) }
}

/// The programs of the other model run after one translation. On GCC, those of the device's own model also run after
/// a round trip.
fn run_all(family: Family, frontend: Frontend) {
    let what = format!("{frontend:?} programs on the {family:?} device");
    let device = match Device::set_up(family, frontend) {
        Ok(device) => device,
        Err(reason) => return skip(&what, &reason),
    };
    let mut programs = Program::all_with_trees();
    programs.extend(Program::half_ported().into_iter().filter(|it| it.model != family.model()));
    programs.retain(|it| it.frontend() == frontend && (it.model != family.model() || family != Family::Llvm));
    check_each(&programs, |program| {
        let settings = ["--async sync", "--async queues"];
        settings[..1 + usize::from(program.has_queued_work())].iter().try_for_each(|setting| {
            run_one(device, family, program, setting).map_err(|failure| format!("[{setting}] {failure}"))
        })
    });
}

fn run_one(device: &Device, family: Family, program: &Program, setting: &str) -> Result<(), String> {
    let (folder, is_round_trip) = (translated(program, setting)?, program.model == family.model());
    if is_round_trip {
        let way_back = translate(&folder, program.model, setting);
        match way_back.status {
            Some(0) => {}
            Some(1) if program.has(Mark::OneWay) => return Ok(()),
            _ => return Err(format!("not translated back: {}", way_back.failure())),
        }
    }
    match device.run(&folder) {
        Err(_) if is_round_trip && program.has(Mark::BeyondGcc) && device.run(&program.copy()).is_err() => Ok(()),
        Err(failure @ Failure::NoCompile(_)) if device.is_dated() => {
            skip(&format!("{} on the {family:?} device", program.name), &format!("the compiler is old: it {failure}"));
            Ok(())
        }
        outcome => outcome.map_err(|failure| failure.to_string()),
    }
}

/// Runs each OpenACC program whose translation under some options is not the portable one.
fn run_with_options(options: &str, family: Family) {
    for frontend in Frontend::ALL {
        let device = match Device::set_up(family, frontend) {
            Ok(device) if !device.is_dated() => device,
            Ok(_) => return skip(options, "the compiler is old"),
            Err(reason) => return skip(options, &reason),
        };
        let mut programs = Program::all_with_trees();
        programs.retain(|it| it.frontend() == frontend && it.model == Model::Acc);
        programs.retain(|it| options != "--keep" || it.can_be_kept());
        let runs = AtomicUsize::new(0);
        check_each(&programs, |program| {
            let folder = translated(program, options)?;
            let is_new = folder.files() != translated(program, "")?.files();
            runs.fetch_add(usize::from(is_new), Ordering::Relaxed);
            if is_new { device.run(&folder).map_err(|failure| failure.to_string()) } else { Ok(()) }
        });
        assert!(runs.into_inner() > 0, "{options} changes no {frontend:?} program");
    }
}

fn link_all(to: Model) {
    for frontend in Frontend::ALL {
        let gpu = match GpuLink::set_up(to, frontend) {
            Ok(gpu) => gpu,
            Err(reason) => return skip("the link for a GPU", &reason),
        };
        let mut programs = Program::all_with_trees();
        programs.retain(|it| it.frontend() == frontend && it.model != to && !it.has(Mark::NotLinked));
        let linked = AtomicUsize::new(0);
        check_each(&programs, |program| {
            let link = gpu.link(&translated(program, "")?, &[]);
            linked.fetch_add(usize::from(link == Link::Whole), Ordering::Relaxed);
            if let Link::Incomplete(complaint) = link { Err(complaint) } else { Ok(()) }
        });
        assert!(2 * linked.into_inner() > programs.len(), "GCC 12 links few {frontend:?} programs");
    }
}

#[test]
fn link_for_a_gpu_as_openacc() {
    link_all(Model::Acc);
}

#[test]
fn link_for_a_gpu_as_openmp() {
    link_all(Model::Omp);
}

#[test]
fn run_with_the_loop_form() {
    run_with_options(&format!("--profile {}", project_path("tests/programs/loop_form.toml").display()), Family::Gnu);
}

#[test]
fn run_with_simd() {
    run_with_options("--profile gcc", Family::Gnu);
}

#[test]
fn run_with_two_levels_and_checks_of_presence() {
    run_with_options("--profile llvm", Family::Llvm);
}

#[test]
fn run_beside_their_source() {
    run_with_options("--keep", Family::Gnu);
}

#[test]
fn run_on_gnu_acc_c() {
    run_all(Family::GnuAcc, Frontend::C);
}

#[test]
fn run_on_gnu_acc_cpp() {
    run_all(Family::GnuAcc, Frontend::Cpp);
}

#[test]
fn run_on_gnu_acc_fortran() {
    run_all(Family::GnuAcc, Frontend::Fortran);
}

#[test]
fn run_on_gnu_c() {
    run_all(Family::Gnu, Frontend::C);
}

#[test]
fn run_on_gnu_cpp() {
    run_all(Family::Gnu, Frontend::Cpp);
}

#[test]
fn run_on_gnu_fortran() {
    run_all(Family::Gnu, Frontend::Fortran);
}

#[test]
fn run_on_llvm_c() {
    run_all(Family::Llvm, Frontend::C);
}

#[test]
fn run_on_llvm_cpp() {
    run_all(Family::Llvm, Frontend::Cpp);
}

#[test]
fn run_on_llvm_fortran() {
    run_all(Family::Llvm, Frontend::Fortran);
}
