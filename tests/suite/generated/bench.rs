//! Judges cases: each translation must give the checksum of the build without directives.

use std::collections::BTreeMap;
use std::path::PathBuf;

use accomp_translator::Model;

use super::batch::{Batch, Program, Run};
use super::model::{Case, Dialect};
use super::source::{self, Sources};
use super::uses::Uses;
use crate::common::{ACCOMP, Scratch, first_error, project_path, run};
use crate::programs::compilers::{Compiler, Family, Frontend};
use crate::programs::devices::{Device, Failure};
use crate::programs::gpu_link::{GpuLink, Link};
use crate::programs::sources;

/// Where a translation is tried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Device(Family),
    GpuLink,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Trial {
    /// The value of `--async`.
    pub setting: &'static str,
    pub place: Place,
}

#[derive(Clone, PartialEq)]
pub enum Fault {
    /// The build without directives fails, which is a fault of the generator.
    Invalid,
    /// The device's compiler gets the source wrong even without directives.
    Compiler,
    /// With this code.
    Refused(String),
    ToolError,
    NotBuilt,
    WrongResult,
}

#[derive(Clone)]
pub struct Finding {
    pub fault: Fault,
    pub trial: Trial,
    pub message: String,
    /// With the right checksum in them.
    pub sources: Sources,
}

pub struct Bench {
    pub dialect: Dialect,
    reference: Compiler,
    gpu: GpuLink,
    /// Holds the driver's object.
    parts: Scratch,
}

impl Bench {
    pub fn set_up(dialect: Dialect) -> Result<Self, String> {
        let (reference, gpu) =
            (Family::Gnu.find(dialect.frontend)?, GpuLink::set_up(dialect.model.other(), dialect.frontend)?);
        let bench = Self { dialect, reference, gpu, parts: Scratch::new() };
        for Trial { place, .. } in bench.trials() {
            if let Place::Device(family) = place
                && Device::set_up(family, dialect.frontend)?.is_dated()
            {
                return Err("a compiler is old".to_owned());
            }
        }
        let mut command = bench.parts.command(Family::Gnu.find(Frontend::C)?.path);
        run(command.args(["-c", "-fPIC"]).arg(project_path("tests/suite/generated/driver.c"))).exits(0);
        Ok(bench)
    }

    /// The cheaper ones come first.
    pub fn trials(&self) -> Vec<Trial> {
        let families =
            if self.dialect.model == Model::Acc { &[Family::Gnu, Family::Llvm][..] } else { &[Family::GnuAcc] };
        let on_devices = |setting| families.iter().map(move |&family| Trial { setting, place: Place::Device(family) });
        let link = Trial { setting: "sync", place: Place::GpuLink };
        on_devices("sync").chain([link]).chain(on_devices("queues")).collect()
    }

    /// The first fault of each case that has one, by its index.
    pub fn judge(&self, cases: &[&Case], trials: &[Trial]) -> BTreeMap<usize, Finding> {
        let mut findings = BTreeMap::new();
        let programs = self.with_checksums(cases, trials[0], &mut findings);
        for trials in trials.chunk_by(|one, other| one.setting == other.setting) {
            let mut translations = vec![];
            for (number, sources) in &programs {
                if findings.contains_key(number) || (trials[0].setting == "queues" && !cases[*number].has_queues) {
                    continue;
                }
                match self.translate(sources, trials[0].setting) {
                    Ok(translation) => translations.push((*number, translation)),
                    Err((fault, message)) => {
                        findings
                            .insert(*number, Finding { fault, trial: trials[0], message, sources: sources.clone() });
                    }
                }
            }
            for &trial in trials {
                // Only a call can reach what is not on the device.
                let is_due = |(number, _): &&Program| {
                    !findings.contains_key(number)
                        && (trial.place != Place::GpuLink || Uses::of(&cases[*number].main).has_helper)
                };
                let due: Vec<&Program> = translations.iter().filter(is_due).collect();
                for (number, run) in self.run(&due, trial.place) {
                    let (fault, message) = match run {
                        Run::Passed(_) => continue,
                        Run::Failed(output)
                            if self.fails_without_directives(number, &programs[&number], trial.place) =>
                        {
                            (Fault::Compiler, summary(&output))
                        }
                        Run::Failed(output) => (Fault::WrongResult, summary(&output)),
                        Run::NotBuilt(complaint) => (Fault::NotBuilt, first_error(&complaint).to_owned()),
                    };
                    findings.insert(number, Finding { fault, trial, message, sources: programs[&number].clone() });
                }
            }
        }
        findings
    }

    fn with_checksums(
        &self,
        cases: &[&Case],
        trial: Trial,
        findings: &mut BTreeMap<usize, Finding>,
    ) -> BTreeMap<usize, Sources> {
        let drafts: Vec<Program> =
            cases.iter().enumerate().map(|(at, case)| (at, source::files(case, at, 0))).collect();
        // The checks trap a case that overflows or leaves an array's bounds.
        let checks = ["-w", "-fsanitize=signed-integer-overflow,bounds", "-fsanitize-undefined-trap-on-error"];
        let build = |folder: &Scratch, objects: &[PathBuf]| {
            let mut command = folder.command(&self.reference.path);
            let outcome =
                run(command.args(checks).args(sources::in_order(folder)).args(objects).args(["-lm", "-o", "program"]));
            if outcome.succeeded() { Ok(Some(folder.command(folder.path("program")))) } else { Err(outcome.stderr) }
        };
        let mut programs = BTreeMap::new();
        for (number, run) in self.batch(&Vec::from_iter(&drafts), &build) {
            let (Run::Passed(output) | Run::Failed(output) | Run::NotBuilt(output)) = run;
            if let Some(checksum) = output.lines().find_map(|line| line.strip_prefix("checksum ")?.parse().ok()) {
                programs.insert(number, source::files(cases[number], number, checksum));
            } else {
                let (message, sources) = (summary(&output), drafts[number].1.clone());
                findings.insert(number, Finding { fault: Fault::Invalid, trial, message, sources });
            }
        }
        programs
    }

    /// The checksum comes from GCC, so only another compiler can disagree with it.
    fn fails_without_directives(&self, number: usize, sources: &Sources, place: Place) -> bool {
        let is_plain = |line: &&str| !line.trim_start().starts_with("!$");
        let plain = sources
            .iter()
            .map(|(name, text)| (name.clone(), Vec::from_iter(text.lines().filter(is_plain)).join("\n") + "\n"));
        self.dialect.is_fortran()
            && place == Place::Device(Family::Llvm)
            && matches!(self.run(&[&(number, plain.collect())], place).remove(&number), Some(Run::Failed(_)))
    }

    /// Each program is translated alone, so that no other adds to what is known of it.
    pub fn translate(&self, sources: &Sources, setting: &str) -> Result<Sources, (Fault, String)> {
        let (folder, to) = (Scratch::with(sources.clone()), self.dialect.model.other().sentinel());
        let mut command = folder.command(std::env::var_os("ACCOMP_PROGRAM").unwrap_or(ACCOMP.into()));
        let outcome = run(command.args(["translate", "--to", to, "--async", setting, "--output-format", "json", "."]));
        match outcome.status {
            Some(0) => Ok(folder.names().into_iter().map(|name| (name.clone(), folder.read(&name))).collect()),
            Some(1) => {
                let report = outcome.json();
                let error =
                    report["diagnostics"].as_array().unwrap().iter().find(|it| it["severity"] == "error").unwrap();
                let text = |key: &str| error[key].as_str().unwrap().to_owned();
                Err((Fault::Refused(text("code")), text("message")))
            }
            _ => Err((Fault::ToolError, outcome.failure())),
        }
    }

    fn run(&self, programs: &[&Program], place: Place) -> BTreeMap<usize, Run> {
        let Place::Device(family) = place else {
            return self
                .batch(programs, &|folder, objects| match self.gpu.link(folder, objects) {
                    Link::Whole => Ok(None),
                    Link::Incomplete(complaint) | Link::Unknown(complaint) => Err(complaint),
                })
                .into_iter()
                .filter(|(_, run)| matches!(run, Run::NotBuilt(complaint) if GpuLink::misses_something(complaint)))
                .collect();
        };
        let device = Device::set_up(family, self.dialect.frontend).unwrap();
        let paused: Vec<Program> = programs.iter().map(|program| with_pauses(program, family)).collect();
        self.batch(&Vec::from_iter(&paused), &|folder, objects| match device.build(folder, objects) {
            Ok(command) => Ok(Some(command)),
            Err(Failure::NoCompile(complaint)) => Err(complaint),
            Err(other) => Err(other.to_string()),
        })
    }

    fn batch(
        &self,
        programs: &[&Program],
        build: &impl Fn(&Scratch, &[PathBuf]) -> Result<Option<std::process::Command>, String>,
    ) -> BTreeMap<usize, Run> {
        Batch { frontend: self.dialect.frontend, driver: &self.parts.path("driver.o") }.run(programs, build)
    }
}

/// Iterations this short would hardly ever overlap. The calls go in after translation, which they would influence.
/// In Fortran, only GCC has several threads.
fn with_pauses((number, sources): &Program, family: Family) -> Program {
    let paused = |text: &str| match text.contains("// pause") {
        true => format!("#include <unistd.h>\n{}", text.replace("// pause", "usleep(1);")),
        false if family == Family::Gnu => text.replace("! pause", "call give_way()"),
        false => text.to_owned(),
    };
    (*number, sources.iter().map(|(name, text)| (name.clone(), paused(text))).collect())
}

/// The first complaint in what a program printed, and how it ended.
fn summary(output: &str) -> String {
    let (printed, end) = output.trim().rsplit_once('\n').unwrap_or(("", output));
    format!("{} ({})", first_error(printed.trim()), end.trim())
}
