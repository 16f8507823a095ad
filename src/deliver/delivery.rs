//! Puts each result where it belongs.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use accomp_translator::SupportFile;
use rayon::prelude::*;

use super::Rewrite;
use super::needs::Needs;
use crate::files::write::{self, Draft};
use crate::files::{self, Input, Inputs, paths};
use crate::output::{Message, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination<'a> {
    InPlace,
    Folder(&'a Path),
    Stdout,
    /// Nothing is written: the changes are shown or only counted.
    Preview,
}

/// A file that changed or would change.
pub struct Change {
    pub path: PathBuf,
    /// None for a new file.
    pub old: Option<Vec<u8>>,
    pub new: Vec<u8>,
}

pub struct Delivery<'a> {
    destination: Destination<'a>,
    inputs: &'a Inputs,
    report: Report,
    changes: Vec<Change>,
    /// The places of the support files that have been seen to.
    support_files: HashMap<PathBuf, SupportFile>,
    /// The paths under `--out-dir` that are taken, each with its source.
    mirrored: HashMap<PathBuf, &'a Path>,
}

impl<'a> Delivery<'a> {
    pub fn new(destination: Destination<'a>, inputs: &'a Inputs, report: Report) -> Self {
        Self { destination, inputs, report, changes: vec![], support_files: HashMap::new(), mirrored: HashMap::new() }
    }

    /// The messages come in the order of the files, whatever order those are written in.
    pub fn deliver(mut self, mut files: Vec<(&'a Input, Rewrite)>) -> (Report, Vec<Change>) {
        self.remove_stale_drafts(&files);
        let mut failures: Vec<Option<Message>> = vec![None; files.len()];
        if self.destination == Destination::InPlace {
            self.replace(&mut files, &mut failures);
        } else {
            for ((input, file), failure) in files.iter_mut().zip(&mut failures) {
                *failure = self.store(input, file, None).err();
            }
        }
        for ((_, file), failure) in files.into_iter().zip(failures) {
            self.report.messages.extend(file.messages.into_iter().chain(failure));
            self.report.count(file.counts);
        }
        let added = self.changes.iter().filter(|change| change.old.is_none()).count();
        (Report { changed: self.changes.len(), added, ..self.report }, self.changes)
    }

    fn remove_stale_drafts(&self, files: &[(&Input, Rewrite)]) {
        let mut targets = Vec::new();
        for (name, file) in files.iter().flat_map(|(input, file)| input.names().map(move |name| (name, file))) {
            let target = match self.destination {
                Destination::InPlace => name.path.clone(),
                Destination::Folder(folder) => folder.join(&name.relative),
                Destination::Stdout | Destination::Preview => return,
            };
            targets.extend(file.support_files.iter().map(|support| target.with_file_name(&support.name)));
            targets.push(target);
        }
        write::remove_stale_drafts(targets.into_iter());
    }

    /// Every draft is on the disk before any source is replaced, so most failures are known by then.
    fn replace(&mut self, files: &mut [(&'a Input, Rewrite)], failures: &mut [Option<Message>]) {
        let draft = |(input, file): &(&Input, Rewrite)| {
            let draft = file.change.as_ref().map(|(old, new)| Draft::new(input.path(), old, new));
            draft.transpose().map_err(|error| Message::cannot("write", input.path(), &error))
        };
        let mut drafts: Vec<_> = files.par_iter().map(draft).collect();
        let mut needs = self.needs(files);
        (0..files.len()).filter(|&file| drafts[file].is_err()).for_each(|file| needs.hold_back_for(file));
        for position in needs.users_first() {
            let holder = needs.holder(position).map(|holder| files[holder].0);
            let (input, file) = &mut files[position];
            let stored = std::mem::replace(&mut drafts[position], Ok(None)).and_then(|draft| match holder {
                Some(holder) => Err(held_back(input, holder)),
                None => self.store(input, file, draft),
            });
            if let Err(failure) = stored {
                failures[position] = Some(failure);
                needs.hold_back_for(position);
            }
        }
    }

    /// Only the files that change have needs, or can fail to meet them.
    fn needs(&self, files: &[(&Input, Rewrite)]) -> Needs {
        let changing = files.iter().enumerate().filter(|(_, (_, file))| file.change.is_some());
        let positions: HashMap<&Path, usize> = changing.map(|(at, (input, _))| (input.path(), at)).collect();
        let position = |path: &PathBuf| positions.get(self.inputs.named(path)?.path()).copied();
        let needs_of = |file: &Rewrite| file.change.iter().flat_map(|_| &file.needs).filter_map(position).collect();
        Needs::new(files.iter().map(|(_, file)| needs_of(file)).collect())
    }

    /// Support files come first: without them, the result would not build.
    fn store(&mut self, input: &'a Input, file: &mut Rewrite, draft: Option<Draft>) -> Result<(), Message> {
        let (source, targets) = (input.path(), self.targets(input)?);
        for target in &targets {
            for support in &file.support_files {
                self.provide(support, &target.with_file_name(&support.name), source)?;
            }
        }
        match (self.destination, &file.change) {
            (Destination::InPlace, Some((old, new))) if let Some(draft) = draft => {
                draft.commit(old, new).map_err(|error| Message::cannot("write", source, &error))?;
            }
            (Destination::Folder(_), Some((_, new))) => {
                targets.iter().try_for_each(|target| self.mirror(source, target, new))?;
            }
            (Destination::Folder(_), None) => {
                let same = files::read(source).map_err(|error| Message::cannot("read", source, &error))?;
                targets.iter().try_for_each(|target| self.mirror(source, target, &same))?;
            }
            _ => {}
        }
        self.changes.extend(file.change.take().map(|(old, new)| Change {
            path: source.to_owned(),
            old: Some(old),
            new,
        }));
        Ok(())
    }

    /// The paths at which a file's result will be found.
    fn targets(&mut self, input: &'a Input) -> Result<Vec<PathBuf>, Message> {
        let targets = input.names().map(|name| match self.destination {
            Destination::Folder(folder) => self.claim(folder.join(&name.relative), input.path()),
            _ => Ok(name.path.clone()),
        });
        targets.collect()
    }

    fn claim(&mut self, target: PathBuf, source: &'a Path) -> Result<PathBuf, Message> {
        let refusal = |reason: &str| {
            Message::file_error(source, format!("cannot write the result to `{}`: {reason}", target.display()))
        };
        if self.inputs.contains(&target) {
            return Err(refusal("that is one of the sources").help("give `--out-dir` a folder that holds no sources"));
        }
        match *self.mirrored.entry(target.clone()).or_insert(source) {
            first if first == source => Ok(target),
            first => Err(refusal(&format!("the result of `{}` goes there", first.display()))
                .help("name a folder that holds both files, or translate them to different folders")),
        }
    }

    fn mirror(&self, source: &Path, target: &Path, bytes: &[u8]) -> Result<(), Message> {
        if self.support_files.get(&paths::place(target)).is_some_and(|support| !support.is_current(bytes)) {
            let text = format!("cannot write the result to `{}`: a support file has that name", target.display());
            return Err(Message::file_error(source, text).help("rename or remove this file, then run again"));
        }
        write::mirror(source, target, bytes).map_err(|error| Message::cannot("write", target, &error))
    }

    fn provide(&mut self, support: &SupportFile, path: &Path, user: &Path) -> Result<(), Message> {
        let place = paths::place(path);
        if self.support_files.contains_key(&place) {
            return Ok(());
        }
        let needs = format!("the translation needs the support file `{}`", path.display());
        let refusal = |reason: &str| Message::file_error(user, format!("not written: {needs}, {reason}"));
        match files::read(path) {
            Ok(present) if support.is_current(&present) => {}
            _ if self.destination == Destination::Stdout => self.report.messages.push(
                Message::file_warning(user, format!("{needs}, which was not written"))
                    .help("translate the file in place or with `--out-dir`, or apply its `--diff`"),
            ),
            Ok(old) if support.may_replace(&old) => {
                let new = support.text.as_bytes().to_vec();
                if self.destination != Destination::Preview {
                    Draft::new(path, &old, &new)
                        .and_then(|draft| draft.commit(&old, &new))
                        .map_err(|error| refusal(&format!("which cannot be written: {error}")))?;
                }
                self.changes.push(Change { path: path.to_owned(), old: Some(old), new });
            }
            Ok(_) => {
                return Err(refusal("but a different file has that name").help("move that file away, then run again"));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let new = support.text.as_bytes().to_vec();
                if self.destination != Destination::Preview {
                    write::create(path, &new).map_err(|error| refusal(&format!("which cannot be written: {error}")))?;
                }
                self.changes.push(Change { path: path.to_owned(), old: None, new });
            }
            Err(error) => return Err(refusal(&format!("which cannot be read: {error}"))),
        }
        self.support_files.insert(place, support.clone());
        Ok(())
    }
}

fn held_back(input: &Input, holder: &Input) -> Message {
    let holder = holder.path().display();
    Message::file_error(input.path(), format!("not written: `{holder}` is translated from this file's old text too"))
        .help(format!("make sure that `{holder}` can be written, then run again"))
}
