//! Reads the port for what its runs may not show: the defects that `check` proves, and kernels that were not ported.

use std::path::{Path, PathBuf};
use std::{fs, io};

use accomp_mappings::{Code, Severity};
use accomp_translator::{Sites, check, first_directive, text_of};

use super::subject::Subject;
use super::workshop::Workshop;
use crate::args::InputArgs;
use crate::batch::{Batch, Job, Purpose};
use crate::output::Message;

pub const RACES: [Code; 6] = [
    Code::MissingPrivate,
    Code::MissingReduction,
    Code::UnstatedPrivate,
    Code::UnstatedReduction,
    Code::RepeatedUpdate,
    Code::Recurrence,
];
/// The other defects that make a result wrong.
const FAULTS: [Code; 6] = [
    Code::MissingWait,
    Code::StaleRead,
    Code::AbsentData,
    Code::RangeTooShort,
    Code::MissingDeepCopy,
    Code::PointerWithoutRange,
];

/// A copy of the port, opened as a project.
pub struct Port {
    pub batch: Batch,
    pub folder: PathBuf,
}

#[derive(Default)]
pub struct Review {
    /// The defects that the port has, and the source has not.
    pub new_defects: Vec<Message>,
    /// Those of both, as warnings.
    pub shared_defects: Vec<Message>,
    /// The kernels that the port of `--against` has only in the source's model, as `FILE:LINE`.
    pub unported: Vec<String>,
    /// The first directive of that model in each other file that still has one.
    pub leftovers: Vec<String>,
}

impl Port {
    pub fn open(subject: &Subject, workshop: &Workshop, input: &InputArgs) -> io::Result<Self> {
        let folder = workshop.new_folder()?;
        subject.port.write(&folder, || workshop.may_go_on())?;
        // It marks the root, and the user's own may name files that the copy lacks.
        let _ = fs::remove_file(folder.join("accomp.toml"));
        fs::write(folder.join("accomp.toml"), "")?;
        let members = subject.port.members.iter().map(|member| folder.join(member)).collect();
        let batch = Batch::open(&input.for_paths(members), Purpose::default(), |settings| {
            let in_copy = |it: &PathBuf| subject.relative(it).map_or(it.clone(), |it| folder.join(it));
            settings.clone_from(subject.settings);
            settings.include_folders = subject.settings.include_folders.iter().map(in_copy).collect();
            settings.support_folder = None;
        })?;
        Ok(Self { batch, folder })
    }
}

impl Review {
    pub fn of(subject: &Subject, port: &Port) -> io::Result<Self> {
        let (from, is_users) = (subject.to.other(), subject.against.is_some());
        let (done, _) = port.batch.run(|job| {
            let path = job.input.path.strip_prefix(&port.folder).unwrap_or(job.input.path);
            let leftover = first_directive(&text_of(job.input.bytes), from).filter(|_| !job.settings.keeps_source);
            let mut unported = Vec::new();
            if let Some(old) = leftover.filter(|_| is_users).and_then(|_| Sites::of(job.input, from, job.index)) {
                let new = Sites::of(job.input, subject.to, job.index);
                let live = old.kernels_without(new.as_ref()).filter(|(_, is_conditional)| !is_conditional);
                unported.extend(live.map(|(span, _)| subject.place_in_port(path, span)));
            }
            let leftover = leftover.filter(|_| unported.is_empty()).map(|span| subject.place_in_port(path, span));
            (defects(&job, &subject.name_in_port(path)), unported, leftover)
        })?;
        let (mut review, mut of_port) = (Self::default(), Vec::new());
        for (defects, unported, leftover) in done.into_iter().filter_map(|file| file.result) {
            of_port.extend(defects);
            review.unported.extend(unported);
            review.leftovers.extend(leftover);
        }
        if of_port.is_empty() {
            return Ok(review);
        }

        let against = subject.against.as_ref().map(|(folder, _)| folder);
        let is_source = |job: &Job| against.is_none_or(|port| !job.input.path.starts_with(port));
        let (done, _) = subject.batch.run(|job| is_source(&job).then(|| defects(&job, job.name)))?;
        let mut of_source = Vec::from_iter(done.into_iter().filter_map(|file| file.result?).flatten());
        for defect in of_port {
            // The user can mend the port if it is theirs, and otherwise the source.
            match of_source.iter().position(|it| is_inherited(&defect, it)).map(|at| of_source.remove(at)) {
                Some(own) => {
                    review
                        .shared_defects
                        .push(Message { severity: Severity::Warning, ..if is_users { defect } else { own } });
                }
                None if is_users => review.new_defects.push(defect),
                None => {
                    let text = format!("in the translation, {}", defect.text);
                    review.new_defects.push(Message { text, fix: None, ..defect });
                }
            }
        }
        Ok(review)
    }
}

fn defects(job: &Job, name: &Path) -> Vec<Message> {
    let mut checked = check(job.input, job.settings.memory(), job.index);
    checked.diagnostics.retain(|it| RACES.contains(&it.code) || FAULTS.contains(&it.code));
    Message::locate(name, &checked.text, checked.diagnostics)
}

/// Lines move in a port, so the kind and the variable decide. A clause that OpenACC may leave to its compiler is no
/// excuse for one that OpenMP lacks.
fn is_inherited(of_port: &Message, of_source: &Message) -> bool {
    let variable = |it: &Message| {
        let quoted = it.text.split('`').nth(1).unwrap_or_default();
        quoted.split(['[', '(']).next().unwrap_or_default().to_lowercase()
    };
    let is_same_kind = of_port.code == of_source.code
        || matches!(
            (of_port.code, of_source.code),
            (Code::UnstatedPrivate, Code::MissingPrivate) | (Code::UnstatedReduction, Code::MissingReduction)
        );
    is_same_kind && variable(of_port) == variable(of_source)
}
