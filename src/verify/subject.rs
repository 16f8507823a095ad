//! What is verified: the source, and the port that a fresh translation or `--against` gives.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use accomp_devices::Frontend;
use accomp_mappings::Severity;
use accomp_translator::{Counts, Memory, Model, Span, first_directive, is_source_path, is_support_file, translate};

use super::home::Home;
use super::tree::{self, Content, Tree};
use crate::batch::Batch;
use crate::files::paths;
use crate::output::{Location, Message, Report};
use crate::project::Listing;
use crate::settings::{Settings, ShellCommand};

pub struct Subject<'b> {
    pub batch: &'b Batch,
    pub settings: &'b Settings,
    pub to: Model,
    /// The real folder that the trees start at.
    pub root: PathBuf,
    pub source: Tree,
    pub port: Tree,
    /// The real folder of `--against`, and its place in the trees.
    pub against: Option<(PathBuf, PathBuf)>,
    /// By name, the Fortran support files that the user's build does not know of yet.
    pub modules: BTreeMap<String, String>,
    /// The languages that a device's compilers must have.
    pub frontends: Vec<Frontend>,
}

impl<'b> Subject<'b> {
    /// None if the report has an error, or no file could be read.
    pub fn of(batch: &'b Batch) -> io::Result<(Option<Self>, Report)> {
        let (done, mut report) = batch.run(|job| {
            let options = job.translation().filter(|_| job.settings.verify.against.is_none());
            let mut translation = options.map(|it| translate(job.input, it, job.index)).unwrap_or_default();
            translation.diagnostics.retain(|it| it.severity() == Severity::Error);
            let errors = Message::locate(job.name, &translation.text, translation.diagnostics);
            (translation.output, translation.support_files, Counts::of(&translation.verdicts), errors)
        })?;
        for (output, _, counts, errors) in done.iter().filter_map(|file| file.result.as_ref()) {
            report.changed += usize::from(output.is_some());
            report.counts += *counts;
            report.messages.extend_from_slice(errors);
        }
        let settings = done.first().map(|file| file.settings).filter(|_| report.status() == crate::Status::Done);
        let Some((settings, to)) = settings.and_then(|it| Some((it, it.to?))) else { return Ok((None, report)) };

        let mut subject = Self::unchanged(batch, settings, to, &mut report.notes)?;
        for file in done {
            let Some((output, support_files, ..)) = file.result else { continue };
            let names = BTreeSet::from_iter([&file.input.home].into_iter().chain(&file.input.hard_links));
            for name in names {
                let path = subject.relative(name);
                subject.port.files.extend(path.zip(output.clone().map(Content::Bytes)));
            }
            let beside = || file.input.places().iter().map(|place| paths::real(paths::folder_of(place))).collect();
            let folders: Vec<PathBuf> = batch.support_folder(&file.input.home).map_or_else(beside, |it| vec![it]);
            for (folder, support) in folders.iter().flat_map(|folder| support_files.iter().map(move |it| (folder, it)))
            {
                subject.add_support(&folder.join(&support.name), &support.name, &support.text)?;
            }
        }
        if let Some(folder) = &settings.verify.against {
            subject.lay_over(folder, &mut report.notes)?;
        }
        subject.frontends = subject.needed_frontends();
        Ok((Some(subject), report))
    }

    fn unchanged(batch: &'b Batch, settings: &'b Settings, to: Model, notes: &mut Vec<String>) -> io::Result<Self> {
        let named = Vec::from_iter(batch.named().iter().map(|path| paths::real(path)));
        let against = settings.verify.against.as_deref().map(paths::real);
        if let Some(port) =
            against.as_ref().filter(|port| !port.is_dir() || named.iter().all(|it| it.starts_with(port)))
        {
            let reason = if port.is_dir() { "holds the source itself" } else { "is not a folder" };
            return Err(io::Error::other(format!("invalid value for '--against': `{}` {reason}", port.display())));
        }
        let (mut roots, mut files) = (Vec::new(), BTreeSet::new());
        for path in &named {
            if !files.contains(path) {
                let (root, listed) = tree::project_of(path);
                roots.push(root);
                files.extend(listed);
            }
        }
        let homes = Vec::from_iter(batch.inputs().files.iter().map(|input| input.home.clone()));
        let folders = roots.into_iter().chain(homes.iter().map(|home| paths::folder_of(home).to_owned()));
        let root = folders.reduce(|one, other| paths::common_start(&one, &other)).unwrap_or_default();

        // The default build and run reach only headers, and what lies near the sources or in the working folder.
        let has_commands = settings.verify.build.is_some() || settings.verify.run.is_some();
        let levels = BTreeSet::from_iter(
            homes.iter().map(|it| paths::folder_of(it).to_owned()).chain([paths::working_folder()]),
        );
        let is_near =
            |file: &Path| levels.contains(paths::folder_of(file)) || named.iter().any(|it| file.starts_with(it));
        files.retain(|file| has_commands || is_near(file) || tree::is_header(file) || file.ends_with("accomp.toml"));
        files.extend(homes.iter().cloned());
        files.extend(settings.verify.run.iter().flat_map(inputs_of).filter(|it| it.starts_with(&root)));
        let is_source = |file: &PathBuf| against.as_ref().is_none_or(|port| !file.starts_with(port));
        let mut source = Tree { home: Home::at(&root), ..Tree::default() };
        notes.extend(source.add(&root, &Vec::from_iter(files.into_iter().filter(is_source)), Path::new("")));
        source.members.extend(
            homes.iter().filter(|it| is_source(it)).filter_map(|it| Some(it.strip_prefix(&root).ok()?.to_owned())),
        );
        let (modules, frontends) = Default::default();
        Ok(Self { batch, settings, to, root, port: source.clone(), source, against: None, modules, frontends })
    }

    /// The place in the trees of one of the user's paths.
    pub fn relative(&self, path: &Path) -> Option<PathBuf> {
        paths::real(path).strip_prefix(&self.root).ok().map(Path::to_owned)
    }

    /// A file of the port, as the user knows it or its source.
    pub fn name_in_port(&self, path: &Path) -> PathBuf {
        let own = self.against.as_ref().and_then(|(folder, place)| Some(folder.join(path.strip_prefix(place).ok()?)));
        paths::shown(&own.filter(|it| it.exists()).unwrap_or_else(|| self.root.join(path)))
    }

    /// As `FILE:LINE`.
    pub fn place_in_port(&self, path: &Path, span: Span) -> String {
        let location = Location::of(&self.port.text(path).unwrap_or_default(), span);
        format!("{}:{}", self.name_in_port(path).display(), location.range.start.line)
    }

    /// The user's files that a string in a source names, and that the copies lack.
    pub fn missing_inputs(&self) -> BTreeSet<PathBuf> {
        let folder = self.settings.verify.run.as_ref().map_or(Path::new("."), |it| &it.folder);
        let texts = self.source.members_with_texts();
        let strings =
            texts.iter().flat_map(|(_, text)| text.lines()).flat_map(|it| it.split(['"', '\'']).skip(1).step_by(2));
        let is_missing = |file: &PathBuf| {
            file.is_file() && self.relative(file).is_some_and(|it| !self.source.files.contains_key(&it))
        };
        let named = BTreeSet::from_iter(strings).into_iter().map(|name| folder.join(name));
        named.filter(is_missing).map(|it| paths::shown(&paths::real(&it))).collect()
    }

    fn add_support(&mut self, path: &Path, name: &str, text: &str) -> io::Result<()> {
        let outside =
            || io::Error::other(format!("the support file `{}` would lie outside the project", path.display()));
        let path = self.relative(path).ok_or_else(outside)?;
        if self.settings.verify.build.is_some()
            && Frontend::of_file(&path).is_some()
            && !self.source.files.contains_key(&path)
        {
            self.modules.insert(name.to_owned(), text.to_owned());
        } else {
            // Each folder has a copy of a module, and a program takes one.
            if self.port.members.iter().all(|member| !member.ends_with(name)) {
                self.port.members.insert(path.clone());
            }
            self.port.files.insert(path, Content::Bytes(text.into()));
        }
        Ok(())
    }

    /// The port's folder stands for the named folder, or for whichever folder above that has more of its files.
    fn lay_over(&mut self, folder: &Path, notes: &mut Vec<String>) -> io::Result<()> {
        let folder = paths::real(folder);
        let files = Listing::of_folder(&folder).under(&folder).to_vec();
        if !files.iter().any(|file| is_source_path(file)) {
            return Err(io::Error::other(format!(
                "invalid value for '--against': `{}` holds no source",
                folder.display()
            )));
        }
        let named = Vec::from_iter(self.batch.named().iter().filter_map(|path| self.relative(path)));
        let folders =
            named.iter().map(|it| if self.root.join(it).is_dir() { it.clone() } else { it.with_file_name("") });
        let base = folders.reduce(|one, other| paths::common_start(&one, &other)).unwrap_or_default();
        let is_ported =
            |place: &Path, member: &Path| member.strip_prefix(place).is_ok_and(|it| folder.join(it).is_file());
        let misses = |place: &&Path| self.source.members.iter().filter(|member| !is_ported(place, member)).count();
        let place = base.ancestors().min_by_key(misses).unwrap_or(&base).to_owned();
        notes.extend(self.port.add(&folder, &files, &place));

        // A source that the port has under another name, or not at all, is no part of it.
        let is_replaced = |(member, text): &(PathBuf, String)| {
            !is_ported(&place, member)
                && Frontend::of_file(member).is_some()
                && first_directive(text, self.to.other()).is_some()
        };
        let replaced = Vec::from_iter(self.source.members_with_texts().into_iter().filter(is_replaced));
        for (member, _) in &replaced {
            let name = paths::shown(&self.root.join(member));
            notes.push(format!("the port has no file for `{}`, and is built without it", name.display()));
            self.port.members.remove(member);
            self.port.files.remove(member);
        }
        let is_wanted =
            |path: &Path| !replaced.is_empty() || is_support_file(path) || named.iter().any(|it| path.starts_with(it));
        let new = self.port.files.keys().filter(|path| !self.source.files.contains_key(*path) && is_source_path(path));
        self.port.members.extend(Vec::from_iter(new.filter(|path| is_wanted(path)).cloned()));
        self.against = Some((folder, place));
        Ok(())
    }

    /// A user's build may leave out the languages that have no directives.
    fn needed_frontends(&self) -> Vec<Frontend> {
        let members = self.source.members_with_texts();
        let of = |needs_directive: bool| {
            let files =
                members.iter().filter(|(_, text)| !needs_directive || first_directive(text, self.to.other()).is_some());
            Vec::from_iter(BTreeSet::from_iter(files.filter_map(|(path, _)| Frontend::of_file(path))))
        };
        Some(of(self.settings.verify.build.is_some())).filter(|it| !it.is_empty()).unwrap_or_else(|| of(false))
    }

    pub fn is_fortran(&self) -> bool {
        self.frontends.contains(&Frontend::Fortran)
    }

    /// Whether the host's heap may be locked while a kernel runs.
    pub fn can_be_guarded(&self, tree: &Tree) -> bool {
        let words = ["unified_shared_memory", "pthread_create", "<thread>", "<future>"];
        let shares_heap = |(_, text): &(PathBuf, String)| words.iter().any(|word| text.to_lowercase().contains(word));
        self.settings.memory() == Memory::Separate && !tree.members_with_texts().iter().any(shares_heap)
    }
}

/// The files that a command names, other than programs, which a build is to make. Git may well ignore them.
fn inputs_of(command: &ShellCommand) -> impl Iterator<Item = PathBuf> {
    let words = command.text.split(|it: char| it.is_whitespace() || "<|;&()'\"=".contains(it));
    let quoted = command.text.split(['"', '\'']).skip(1).step_by(2);
    let is_data = |file: &PathBuf| file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 == 0);
    let names = words.chain(quoted).map(|word| word.strip_prefix("$PWD/").unwrap_or(word));
    names.map(|name| command.folder.join(name)).filter(is_data).map(|it| paths::real(&it))
}
