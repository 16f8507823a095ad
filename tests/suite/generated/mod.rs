//! Random correct OpenACC programs, whose translations must give the answers of the build without directives.
//!
//! A case follows from its seed. `ACCOMP_SEEDS=100..5000` runs other cases than the usual few.

mod dice;
mod loops;
mod memory;
mod model;
mod phases;
mod print;
mod regions;
mod scope;
mod source;
mod statements;

use std::ops::Range;

use crate::common::{Scratch, assert_none, run, skip};
use crate::programs::compilers::{Compiler, Family, Frontend};
use crate::programs::devices::{Device, Failure};
use model::Case;
use source::ANSWERS;

const SEEDS: Range<u64> = 0..24;
/// Starting a compiler costs more than a case does.
const CASES_IN_A_FILE: usize = 50;

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("ACCOMP_SEEDS") else { return SEEDS };
    let (first, end) = range.split_once("..").expect("ACCOMP_SEEDS should be like 100..5000");
    first.parse().unwrap()..end.parse().unwrap()
}

struct Bench {
    is_fortran: bool,
    file: &'static str,
    reference: Compiler,
    devices: Vec<(Family, &'static Device)>,
}

/// One way to translate and run cases.
#[derive(Clone, Copy)]
struct Trial<'b> {
    bench: &'b Bench,
    devices: &'b [(Family, &'static Device)],
    mode: &'static str,
    /// The lines that the build without directives wrote.
    expected: &'b str,
}

impl Bench {
    fn folder(&self, cases: &[&Case]) -> Scratch {
        Scratch::with([(self.file, source::program(cases, self.is_fortran))])
    }

    /// The checks trap a case that overflows or leaves an array's bounds.
    fn expected(&self, cases: &[&Case]) -> String {
        let folder = self.folder(cases);
        let checks = ["-fsanitize=signed-integer-overflow,bounds", "-fsanitize-undefined-trap-on-error"];
        run(folder.command(&self.reference.path).args(checks).args([self.file, "-o", "program"])).exits(0);
        run(&mut folder.command(folder.path("program"))).exits(0);
        let answers = folder.read(ANSWERS);
        assert_eq!(answers.lines().count(), cases.len());
        answers
    }

    fn failures(&self, seeds: &[u64]) -> Vec<String> {
        let cases: Vec<Case> = seeds.iter().map(|&seed| phases::case(seed, self.is_fortran)).collect();
        let all: Vec<&Case> = cases.iter().collect();
        let has_queues = |case: &&Case| source::program(&[case], self.is_fortran).contains("async");
        let queued: Vec<&Case> = cases.iter().filter(has_queues).collect();
        let expected = &self.expected(&all);
        let trial = |mode| Trial { bench: self, devices: &self.devices, mode, expected };
        [trial("sync").failures(&all), trial("queues").failures(&queued)].concat()
    }
}

impl Trial<'_> {
    fn translate(&self, cases: &[&Case]) -> (Scratch, Result<(), String>) {
        let folder = self.bench.folder(cases);
        let outcome = folder.translate(&format!("--async {} .", self.mode));
        (folder, if outcome.succeeded() { Ok(()) } else { Err(format!("not translated: {}", outcome.failure())) })
    }

    fn failures(&self, cases: &[&Case]) -> Vec<String> {
        if cases.is_empty() {
            return vec![];
        }
        let (folder, translated) = self.translate(cases);
        if let Err(refusal) = translated {
            return self.set_aside(cases, |case| self.translate(&[case]).1.err(), &refusal);
        }
        folder.write(self.bench.file, source::with_pauses(&folder.read(self.bench.file)));
        self.devices.chunks(1).flat_map(|devices| Self { devices, ..*self }.run(&folder, cases)).collect()
    }

    /// Runs a translation on the first device.
    fn run(&self, folder: &Scratch, cases: &[&Case]) -> Vec<String> {
        let folder = Scratch::with(folder.files());
        folder.write(ANSWERS, "");
        let ((family, device), file) = (&self.devices[0], self.bench.file);
        if *family == Family::Llvm {
            folder.write(file, source::without_helper_threads(&folder.read(file)));
        }
        let result = device.run(&folder);
        let answers = folder.read(ANSWERS);
        match result {
            Ok(()) => {
                assert!(answers.lines().count() >= cases.len());
                cases.iter().filter_map(|case| self.compare(case, &answers)).collect()
            }
            Err(crash @ Failure::Wrong(_)) => {
                let (first_unanswered, crash) = (cases[answers.lines().count() % cases.len()].seed, crash.to_string());
                self.set_aside(cases, |case| (case.seed == first_unanswered).then(|| crash.clone()), &crash)
            }
            Err(failure) => self.narrow(cases, &failure.to_string()),
        }
    }

    /// Reports the cases that stopped the others, and tries the others without them.
    fn set_aside(&self, cases: &[&Case], blame: impl Fn(&Case) -> Option<String>, failure: &str) -> Vec<String> {
        let (mut reports, mut others) = (vec![], vec![]);
        for &case in cases {
            match blame(case) {
                Some(fault) => reports.push(self.report(&[case], &fault)),
                None => others.push(case),
            }
        }
        if reports.is_empty() { vec![self.report(cases, failure)] } else { [reports, self.failures(&others)].concat() }
    }

    /// Finds one case that keeps the file from compiling.
    fn narrow(&self, cases: &[&Case], failure: &str) -> Vec<String> {
        if cases.len() == 1 {
            return vec![self.report(cases, failure)];
        }
        let halves = cases.chunks(cases.len().div_ceil(2));
        let found = halves.map(|half| self.failures(half)).find(|failures| !failures.is_empty());
        found.unwrap_or_else(|| vec![self.report(cases, failure)])
    }

    fn compare(&self, case: &Case, answers: &str) -> Option<String> {
        let prefix = format!("{} ", case.seed);
        let expected = self.expected.lines().find_map(|line| line.strip_prefix(&prefix)).unwrap();
        let found: Vec<_> = answers.lines().filter_map(|line| line.strip_prefix(&prefix)).collect();
        let wrong = if found.is_empty() { "missing" } else { found.into_iter().find(|&found| found != expected)? };
        Some(self.report(&[case], &format!("WRONG: the checksum is {wrong}, not {expected}")))
    }

    /// There are several cases if they fail only together.
    fn report(&self, cases: &[&Case], failure: &str) -> String {
        let Self { bench: Bench { file, is_fortran, .. }, devices, mode, .. } = self;
        let families: Vec<Family> = devices.iter().map(|(family, _)| *family).collect();
        let seeds = cases.iter().map(|case| case.seed.to_string()).collect::<Vec<_>>().join(", ");
        let (source, translation) = (source::program(cases, *is_fortran), self.translate(cases).0.read(file));
        format!(
            "seed {seeds} in {file}, --async {mode}, on {families:?}: {failure}\n\
             ---- source\n{source}---- translation\n{translation}----"
        )
    }
}

fn run_all(frontend: Frontend, file: &'static str) {
    let reference = match Family::Gnu.find(frontend) {
        Ok(compiler) => compiler,
        Err(reason) => return skip(&format!("generated {frontend:?} programs"), &reason),
    };
    let mut bench = Bench { is_fortran: frontend == Frontend::Fortran, file, reference, devices: vec![] };
    for family in [Family::Gnu, Family::Llvm] {
        let what = format!("generated {frontend:?} programs on the {family:?} device");
        match Device::set_up(family, frontend) {
            Ok(device) if device.is_dated() => skip(&what, "the compiler is old"),
            Ok(device) => bench.devices.push((family, device)),
            Err(reason) => skip(&what, &reason),
        }
    }
    let seeds: Vec<u64> = seeds().collect();
    assert_none(&seeds.chunks(CASES_IN_A_FILE).flat_map(|seeds| bench.failures(seeds)).collect::<Vec<_>>());
}

#[test]
fn c_cases_keep_their_answers() {
    run_all(Frontend::C, "cases.c");
}

#[test]
fn fortran_cases_keep_their_answers() {
    run_all(Frontend::Fortran, "cases.f90");
}
