//! Builds and runs a source and its port in a scratch folder, and compares them. `docs/verify.md` has the rules.
//!
//! The `subject` is built into a `program` for each device of the `toolbox`. The source's is the `reference`, and each
//! of the port's gets a `trial`. After a difference, `locate` names a kernel. The `review` reads the port for
//! what runs may not show, and the `account` tells of it all.

mod account;
mod compare;
mod home;
mod locate;
mod program;
mod reference;
mod review;
mod scripts;
mod subject;
mod toolbox;
mod trace;
mod tree;
mod trial;
mod workshop;

use std::io;
use std::time::Duration;

use accomp_translator::Memory;
use account::{Account, Verdict, WITHOUT_MAPS};
use program::{Bench, NotBuilt};
use reference::Reference;
use review::{Port, Review};
use subject::Subject;
use toolbox::Toolbox;
use trial::Trial;
use workshop::{End, Workshop};

use crate::args::InputArgs;
use crate::batch::Batch;
use crate::output::{OutputArgs, OutputFormat, Stdout};
use crate::{Status, terminal};

/// For each build and each run.
const TIME_LIMIT: Duration = Duration::from_secs(600);

pub fn run(batch: &Batch, input: &InputArgs, output: &OutputArgs) -> io::Result<Status> {
    let (subject, mut report) = Subject::of(batch)?;
    let Some(subject) = subject else {
        let reason = if report.files == 0 { "there is no source to build" } else { "the translation is not whole" };
        report.print(output, Stdout::Free, &format!("not verified: {reason}"))?;
        return Ok(report.status().max(if report.files == 0 { Status::Failed } else { Status::Unfinished }));
    };
    check_usage(&subject)?;
    let workshop = Workshop::open(subject.settings.verify.time_limit.unwrap_or(TIME_LIMIT))?;
    let account = examine(&subject, &workshop, input, &mut report.notes);
    workshop.close();
    let may_lack_input = |it: &Account| matches!(it.verdict(), Verdict::NoKernelRan | Verdict::NothingCompared);
    if account.as_ref().map_or(true, may_lack_input) {
        report.notes.extend(subject.missing_inputs().iter().map(|file| {
            format!("the source names `{}`, which is not copied; an input that git ignores is copied only if `--run` names it", file.display())
        }));
    }
    let account = account.inspect_err(|_| {
        report.notes.iter().for_each(|it| terminal::tell(&format!("note: {}", terminal::printable(it))))
    })?;

    let culprit = account.culprit.as_ref().and_then(|it| it.as_ref().ok());
    report.messages.extend(culprit.iter().flat_map(|it| it.defects.clone()));
    for defect in account.review.new_defects.iter().chain(&account.review.shared_defects) {
        if !report.messages.iter().any(|it| {
            (it.code, &it.path, it.start().line) == (defect.code, &defect.path, defect.start().line)
                && it.text == defect.text
        }) {
            report.messages.push(defect.clone());
        }
    }
    match output.output_format {
        OutputFormat::Text => terminal::tell(&account.text()),
        OutputFormat::Json => drop(report.tables.insert("verify".to_owned(), account.to_json())),
        OutputFormat::Sarif => {
            let of_kernel = culprit.into_iter().flat_map(|it| [it.title()].into_iter().chain(it.explanation()));
            report.notes.extend(account.lines().into_iter().chain(of_kernel).chain([account.summary()]));
        }
    }
    report.print(output, Stdout::Free, &account.summary())?;
    Ok(match account.verdict() {
        Verdict::Same => Status::Done,
        Verdict::NoDevice => Status::Failed,
        _ => Status::Unfinished,
    })
}

fn check_usage(subject: &Subject) -> io::Result<()> {
    let (verify, to) = (&subject.settings.verify, subject.to);
    let fault = match verify.device {
        Some(kind) if kind.0.model() != to => format!("the `{}` device does not run {}", kind.name(), to.name()),
        _ if verify.build.is_some() && verify.run.is_none() => {
            "'--build' needs '--run', to say what it builds".to_owned()
        }
        _ if verify.build.is_none() && subject.frontends.is_empty() => {
            "no named file can be compiled; name the program's sources".to_owned()
        }
        _ => return Ok(()),
    };
    Err(io::Error::other(fault))
}

fn examine(subject: &Subject, workshop: &Workshop, input: &InputArgs, notes: &mut Vec<String>) -> io::Result<Account> {
    let toolbox = &Toolbox::new(workshop, subject.frontends.clone())?;
    let (devices, missing) = toolbox.candidates(subject.to, subject.settings.verify.device);
    if devices.is_empty() {
        return Err(io::Error::other(missing.join("; ")));
    }
    // Wrong maps are the commonest fault of a port, so only the user may settle for a device that hides them.
    let needs_own_memory = subject.settings.verify.device.is_none() && subject.settings.memory() == Memory::Separate;
    if needs_own_memory && !devices.iter().any(|it| it.kind.has_own_memory()) {
        return Err(io::Error::other(format!("{}; {WITHOUT_MAPS}", missing.join("; "))));
    }
    notes.extend(missing);
    let bench = Bench { subject, workshop, toolbox };
    let mut reference = best_reference(bench, notes)?;
    if let Some((name, _)) = reference.first.outputs.iter().find(|(_, bytes)| bytes.is_none()) {
        return Err(io::Error::other(format!(
            "cannot compare {name}: the reference writes no such file, and {}",
            reference.first.ending()
        )));
    }
    let port = Port::open(subject, workshop, input)?;
    let (mut trials, mut culprit) = (Vec::new(), None);
    for device in &devices {
        let mut trial = Trial::on(bench, device, &mut reference)?;
        // A program may choose its device by a number that means the host on `gnu`.
        if trial.launches == 0
            && !trial.differs()
            && !trial.is_skipped
            && trials.iter().any(|it: &Trial| it.launches > 0)
        {
            trial.skip("no kernel ran on it".to_owned());
        }
        let trial: &Trial = trials.push_mut(trial);
        if trial.differs() {
            culprit = match trial.found.needed {
                _ if trial.log.is_some() => None,
                Some(_) => Some(Err("rounding may explain all that differs".to_owned())),
                None => Some(locate::locate(bench, &port, &trial.compared_with, device)?),
            };
            break;
        }
    }
    Ok(Account {
        to: subject.to,
        is_fortran: subject.is_fortran(),
        reference: reference.program.device.clone(),
        trials,
        needs_own_memory,
        is_guarded: subject.can_be_guarded(&subject.port),
        other_files: reference.first.other_files.clone(),
        lines_left_out: reference.first.lines_left_out,
        culprit,
        review: Review::of(subject, &port)?,
        steps: workshop.steps(),
    })
}

/// The most faithful build of the source that succeeds. A port that fails as its source does proves nothing.
fn best_reference<'a>(bench: Bench<'a>, notes: &mut Vec<String>) -> io::Result<Reference<'a>> {
    let (subject, mut has_run, mut lacks_command) = (bench.subject, false, false);
    let kinds = Toolbox::references(subject.to.other(), subject.settings.verify.ignores_directives);
    for device in kinds.into_iter().filter_map(|kind| bench.toolbox.device(kind).ok()) {
        let fault = match Reference::on(bench, &device)? {
            Ok(reference) if reference.is_steady() => return Ok(reference),
            Ok(reference) if matches!(reference.first.end, End::OutOfTime(_) | End::TooMuchOutput) => {
                return Err(io::Error::other(format!("the reference {}; give it a smaller case", reference.first.end)));
            }
            Ok(reference) if reference.first.end == End::Exit(0) => "ends in another way in each run".to_owned(),
            Ok(reference) => {
                // From 126 on, a shell says that it cannot start a program.
                has_run |= matches!(reference.first.end, End::Exit(..126));
                reference.first.ending()
            }
            Err(NotBuilt { end: end @ End::OutOfTime(_), .. }) => {
                return Err(io::Error::other(format!("the build of the reference {end}")));
            }
            Err(failure) => {
                lacks_command |= failure.end == End::Exit(127) || failure.log.contains("Error 127");
                format!("does not build: {}", failure.complaint)
            }
        };
        notes.push(format!("{}, the source {fault}", program::place(&device)));
    }
    let advice = match subject.settings.verify.build {
        _ if has_run => "if a status other than 0 is its right result, end `--run` with `; echo $?`",
        Some(_) if lacks_command => {
            "the build runs a command that is not here; if that is a compiler, pass verify's on, \
             as in `--build 'make CC=$CC CXX=$CXX FC=$FC'`"
        }
        Some(_) => "try the commands in a fresh checkout, since ignored files are not copied",
        None => "name all the sources of one program, or say how to build it with `--build` and `--run`",
    };
    Err(io::Error::other(format!("no build of the source succeeds here, so there is no reference; {advice}")))
}
