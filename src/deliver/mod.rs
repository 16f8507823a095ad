//! The commands that rewrite files: works on them all, then puts the results in place or shows them.

mod delivery;
mod diff;
mod mirror;
mod needs;
mod preview;
mod retirement;
mod signals;
mod spool;
mod support;
#[cfg(test)]
mod tests;

use std::io;
use std::path::{Path, PathBuf};

use accomp_translator::{Counts, Language, SupportFile, Translation};

use crate::args::RewriteArgs;
use crate::batch::{Batch, Job, Purpose};
use crate::files::{Input, Name, paths};
use crate::output::{Message, OutputArgs, Report, Stdout};
use crate::settings::Settings;
use crate::{Status, terminal};
use delivery::Delivery;
pub use diff::line_diff;
use spool::{Spool, Texts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Destination<'a> {
    InPlace,
    Folder(&'a Path),
    Stdout,
    /// Nothing is written: the changes are shown or only counted.
    Preview,
}

/// A file that changed or would change.
struct Change {
    /// Its name, and then those of its hard links.
    paths: Vec<PathBuf>,
    texts: Texts,
    is_new: bool,
}

impl RewriteArgs {
    pub fn purpose(&self) -> Purpose<'_> {
        let out_dir = self.out_dir.as_deref();
        Purpose {
            translates: false,
            rewrites: out_dir.is_none(),
            writes_in_place: !self.diff && !self.check && out_dir.is_none(),
            out_dir,
        }
    }
}

/// What is kept of the work on a file until it is delivered.
#[derive(Default)]
struct Rewrite {
    /// The old and the new contents, if they differ.
    change: Option<Texts>,
    counts: Counts,
    messages: Vec<Message>,
    support_files: Vec<SupportFile>,
    /// From `--support-dir`.
    support_folder: Option<PathBuf>,
    /// The other files that were read for it.
    needs: Vec<PathBuf>,
}

/// A run whose results are delivered, and of which nothing is told yet.
pub struct Rewritten<'b> {
    pub report: Report,
    /// The settings of each source that changed or would change, and whether it is Fortran.
    pub changed: Vec<(&'b Settings, bool)>,
    is_preview: bool,
    is_check: bool,
    stdout: Stdout,
}

/// New contents for a file that is no source.
pub struct Replacement {
    pub path: PathBuf,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// `afterwards` is asked once the sources are delivered.
pub fn rewrite<'b>(
    batch: &'b Batch,
    args: &RewriteArgs,
    work: impl Fn(Job) -> Translation + Sync,
    afterwards: impl FnOnce(&mut Report) -> Vec<Replacement>,
) -> io::Result<Rewritten<'b>> {
    // The index reads other files on demand, so none is written until the work on all is done.
    let spool = Spool::default();
    let (mut done, report) = batch.run(|job| Rewrite::of(batch, job, work(job), &spool))?;
    retirement::spare_used_modules(batch, &mut done, &spool);
    let destination = match &args.out_dir {
        Some(folder) => Destination::Folder(folder),
        None if args.diff || args.check => Destination::Preview,
        None if batch.buffer().is_some() => Destination::Stdout,
        None => Destination::InPlace,
    };
    let changed = done.iter().filter(|file| file.result.as_ref().is_some_and(|it| it.change.is_some()));
    let changed = changed.map(|file| (file.settings, file.language.is_some_and(Language::is_fortran))).collect();
    let files = done.into_iter().map(|file| (file.input, file.result.unwrap_or_default())).collect();
    let (mut report, mut changes) = deliver(batch, destination, &spool, files, report)?;

    let replacements = afterwards(&mut report);
    if !replacements.is_empty() {
        let inputs = Vec::from_iter(
            replacements.iter().map(|it| Input::new(Name::of_file(&it.path), paths::real(&it.path), false)),
        );
        let rewrites = replacements
            .iter()
            .map(|it| Ok(Rewrite { change: Some(spool.put(&it.old, &it.new)?), ..Rewrite::default() }));
        let files = inputs.iter().zip(rewrites.collect::<io::Result<Vec<_>>>()?).collect();
        let (more, replaced) = deliver(batch, destination, &spool, files, Report::default())?;
        report.messages.extend(more.messages);
        report.changed += more.changed;
        report.build_files = more.changed;
        changes.extend(replaced);
    }

    if args.check && !args.diff {
        let paths = changes.iter().filter_map(|change| change.paths.first());
        report.notes.extend(paths.map(|path| format!("`{}` would change", path.display())));
    }
    let stdout = match (destination, batch.buffer()) {
        _ if args.diff => {
            report.notes.extend(preview::print_diff(&changes, &spool)?);
            Stdout::Taken
        }
        (Destination::Stdout, Some(unchanged)) => {
            let texts = changes.first().map(|change| spool.get(change.texts)).transpose()?;
            terminal::print(texts.as_ref().map_or(unchanged, |[_, new]| new))?;
            Stdout::Taken
        }
        _ => Stdout::Free,
    };
    Ok(Rewritten { report, changed, is_preview: destination == Destination::Preview, is_check: args.check, stdout })
}

fn deliver<'a>(
    batch: &'a Batch,
    destination: Destination<'a>,
    spool: &'a Spool,
    files: Vec<(&'a Input, Rewrite)>,
    report: Report,
) -> io::Result<(Report, Vec<Change>)> {
    let delivery = Delivery::new(destination, batch.inputs(), spool)?;
    Ok(match destination {
        Destination::InPlace => batch.threads()?.install(|| signals::deferred(|| delivery.deliver(files, report))),
        Destination::Folder(_) => signals::deferred(|| delivery.deliver(files, report)),
        Destination::Stdout | Destination::Preview => delivery.deliver(files, report),
    })
}

/// Writes the support files of an editor's buffer, whose own new text the editor takes care of.
pub fn write_support_files(batch: &Batch, files: &[SupportFile]) -> Result<(), Message> {
    provide(batch, files, Destination::InPlace)
}

/// Whether anything stands in the way of [`write_support_files`].
pub fn try_support_files(batch: &Batch, files: &[SupportFile]) -> Result<(), Message> {
    provide(batch, files, Destination::Preview)
}

fn provide(batch: &Batch, files: &[SupportFile], destination: Destination) -> Result<(), Message> {
    let spool = Spool::default();
    for input in &batch.inputs().files {
        let rewrite = Rewrite {
            support_files: files.to_vec(),
            support_folder: batch.support_folder(&input.home),
            ..Rewrite::default()
        };
        let delivery = Delivery::new(destination, batch.inputs(), &spool)
            .map_err(|error| Message::cannot("write", input.path(), &error))?;
        delivery.deliver(vec![(input, rewrite)], Report::default()).0.messages.pop().map_or(Ok(()), Err)?;
    }
    Ok(())
}

impl Rewrite {
    fn of(batch: &Batch, job: Job, translation: Translation, spool: &Spool) -> Self {
        let change = match translation.output.as_ref().map(|new| spool.put(job.input.bytes, new)).transpose() {
            Ok(change) => change,
            Err(error) => {
                let text = format!("cannot hold the result in the folder for temporary files: {error}");
                let message =
                    Message::file_error(job.name, text).help("set `TMPDIR` to a folder with room, then run again");
                return Self { messages: vec![message], needs: translation.files_read, ..Self::default() };
            }
        };
        let support_folder = translation.support_files.first().and_then(|_| batch.support_folder(job.input.path));
        let mut messages = Message::locate(job.name, &translation.text, translation.diagnostics);
        if let Some(folder) = support_folder.as_ref().filter(|_| !job.input.language.is_fortran())
            && let Some(input) = batch.inputs().named(job.input.path)
        {
            messages.extend(support::lost_from_links(input, folder));
        }
        Self {
            counts: Counts::of(&translation.verdicts),
            change,
            messages,
            support_folder,
            support_files: translation.support_files,
            needs: translation.files_read,
        }
    }
}

impl Rewritten<'_> {
    /// Such as "2 of 3 files changed".
    pub fn summary(&self) -> String {
        self.report.file_summary(self.is_preview)
    }

    /// Prints the diagnostics and the closing line.
    pub fn finish(&self, args: &OutputArgs, summary: &str) -> io::Result<Status> {
        self.report.print(args, self.stdout, summary)?;
        let found_change = self.is_check && self.report.changed > 0;
        Ok(self.report.status().max(if found_change { Status::Unfinished } else { Status::Done }))
    }
}
