//! Finds the files of a run and their settings, and does one piece of work on each, in parallel.

mod job;
mod neighbours;
mod opening;
mod panics;
mod scopes;
mod threads;
mod turns;

use std::collections::BTreeMap;
use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use accomp_translator::{Index, Language};
use rayon::prelude::*;

use crate::files::{Input, Inputs, paths};
use crate::output::{Message, Report};
use crate::progress::Progress;
use crate::project::ProjectFiles;
use crate::settings::Settings;
pub use job::Job;
use neighbours::Neighbours;
pub use opening::Purpose;
use scopes::Scope;
use turns::Turns;

#[derive(Default)]
pub struct Batch {
    inputs: Inputs,
    /// One for each input. None if it is not to be worked on, for a reason that `messages` gives.
    scopes: Vec<Option<Scope>>,
    project_files: Vec<Arc<ProjectFiles>>,
    /// The paths as they were given.
    named: Vec<PathBuf>,
    /// The files in the named folders that are no sources, such as Makefiles.
    other_files: Vec<PathBuf>,
    out_dir: Option<PathBuf>,
    /// The contents of the only file, if they do not come from the disk.
    buffer: Option<Vec<u8>>,
    /// From `--language`, which has the last word on a named file.
    stated_language: Option<Language>,
    jobs: Option<NonZero<usize>>,
    turns: Turns,
    /// What there is to say about the settings, and about the paths that gave no file.
    messages: Vec<Message>,
}

/// A file that could be read.
pub struct Done<'a, T> {
    pub input: &'a Input,
    pub settings: &'a Settings,
    pub project: &'a ProjectFiles,
    pub language: Option<Language>,
    /// None if the work failed, or if the file holds no source code, such as a `make.inc`.
    pub result: Option<T>,
}

impl Batch {
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub fn named(&self) -> &[PathBuf] {
        &self.named
    }

    pub fn other_files(&self) -> &[PathBuf] {
        &self.other_files
    }

    /// The projects of the files, each with the real folder that it starts at.
    pub fn projects(&self) -> BTreeMap<PathBuf, &ProjectFiles> {
        let files = self.inputs.files.iter().zip(&self.scopes);
        files.filter_map(|(input, scope)| scope.as_ref().map(|it| (it.files.top(&input.home), &*it.files))).collect()
    }

    /// Those of the first file.
    pub fn settings(&self) -> Option<&Settings> {
        self.scopes.iter().flatten().next().map(|it| &*it.settings)
    }

    /// What standard input or the editor gave.
    pub fn buffer(&self) -> Option<&[u8]> {
        self.buffer.as_deref()
    }

    /// Makes sure that [`Job::translation`] has an answer for each file.
    pub fn require_target(&self) -> io::Result<()> {
        let mut files = self.inputs.files.iter().zip(&self.scopes);
        let Some((input, _)) = files.find(|(_, scope)| scope.as_ref().is_some_and(|it| it.settings.to.is_none()))
        else {
            return Ok(());
        };
        let advice = "pass `--to omp` or `--to acc`, or set `to` in accomp.toml";
        Err(io::Error::other(format!("no model to translate `{}` to: {advice}", input.path().display())))
    }

    /// The real path of the one folder for the support files of an input, if there is one. Under `--out-dir`, a folder
    /// in a named folder stands for its mirror.
    pub fn support_folder(&self, input: &Path) -> Option<PathBuf> {
        let folder =
            paths::real(self.scopes.get(self.inputs.position(input)?)?.as_ref()?.settings.support_folder.as_ref()?);
        let Some(out_dir) = self.out_dir.as_deref().map(paths::real).filter(|it| !folder.starts_with(it)) else {
            return Some(folder);
        };
        let mut named = self.named.iter().filter(|path| path.is_dir()).map(|path| paths::real(path));
        Some(named.find_map(|named| Some(out_dir.join(folder.strip_prefix(named).ok()?))).unwrap_or(folder))
    }

    /// The results in the order of the inputs, and a report of the files that were read and those that could not be.
    pub fn run<T: Send>(&self, work: impl Fn(Job) -> T + Sync) -> io::Result<(Vec<Done<'_, T>>, Report)> {
        let spare_threads = if self.inputs.files.len() == 1 { threads::most(self.jobs) - 1 } else { 0 };
        let neighbours: Vec<_> =
            self.project_files.iter().map(|files| Neighbours { batch: self, files, spare_threads }).collect();
        let indexes: Vec<Index> =
            neighbours.iter().map(|it| accomp_translator::index(it, it.files.search.defines.clone())).collect();
        let index_of =
            |scope: &Scope| indexes.get(self.project_files.iter().position(|it| Arc::ptr_eq(it, &scope.files))?);
        // Files differ widely in cost, so each is a job of its own.
        let files = self.inputs.files.par_iter().zip(&self.scopes).with_max_len(1);
        let attempts = files
            .filter_map(|(input, scope)| Some(self.attempt(input, scope.as_ref()?, index_of(scope.as_ref()?)?, &work)));
        let progress = Progress::new(self.inputs.files.len());
        let attempts: Vec<_> = self.threads()?.install(|| attempts.inspect(|_| progress.advance()).collect());
        self.project_files.iter().for_each(|files| files.keep_summaries());

        let (done, problems): (Vec<_>, Vec<_>) = attempts.into_iter().unzip();
        let done: Vec<Done<T>> = done.into_iter().flatten().collect();
        let messages = self.messages.iter().cloned().chain(problems.into_iter().flatten()).collect();
        let files = done.iter().filter(|file| file.result.is_some()).count();
        Ok((done, Report { messages, files, ..Report::default() }))
    }

    pub fn threads(&self) -> io::Result<rayon::ThreadPool> {
        threads::pool(self.jobs, self.inputs.files.len())
    }
}
