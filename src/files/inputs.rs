//! The files that a run works on.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use accomp_translator::Language;

use super::paths::{self, Identity};

/// One file, however many names it has.
#[derive(Debug)]
pub struct Input {
    pub name: Name,
    /// The links to it that were found.
    pub aliases: Vec<Name>,
    /// The path that decides its project, its settings and its includes, whichever name it was reached by.
    pub home: PathBuf,
    /// Its hard links in the project, also those that the run was not given.
    pub hard_links: Vec<PathBuf>,
    /// It stands on the command line, and was not just found in a folder.
    pub is_named: bool,
    /// That of a source which includes it, where its own name tells none.
    pub language: Option<Language>,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub path: PathBuf,
    /// Where it goes under `--out-dir`.
    pub relative: PathBuf,
}

#[derive(Debug, Default)]
pub struct Inputs {
    pub files: Vec<Input>,
    positions: HashMap<Identity, usize>,
}

impl Input {
    pub fn new(name: Name, home: PathBuf, is_named: bool) -> Self {
        Self { name, aliases: Vec::new(), home, hard_links: Vec::new(), is_named, language: None }
    }

    pub fn path(&self) -> &Path {
        &self.name.path
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        std::iter::once(&self.name).chain(&self.aliases)
    }

    /// Each path at which a compiler may find the file, once.
    pub fn places(&self) -> Vec<PathBuf> {
        let mut places: Vec<PathBuf> = self.names().map(|name| name.path.clone()).collect();
        let mut known: Vec<PathBuf> = places.iter().map(|path| paths::place(path)).collect();
        for other in [&self.home].into_iter().chain(&self.hard_links) {
            if !known.contains(other) {
                known.push(other.clone());
                places.push(paths::shown(other));
            }
        }
        places
    }

    fn add_name(&mut self, mut name: Name) {
        let place = paths::place(&name.path);
        if self.names().all(|known| paths::place(&known.path) != place) {
            if self.path().is_symlink() && !name.path.is_symlink() {
                std::mem::swap(&mut self.name, &mut name);
            }
            self.aliases.push(name);
        }
    }
}

impl Name {
    pub fn of_file(path: &Path) -> Self {
        Self { path: paths::tidy(path), relative: path.file_name().unwrap_or_default().into() }
    }

    pub fn join(&self, entry: impl AsRef<Path>) -> Self {
        Self { path: self.path.join(&entry), relative: self.relative.join(&entry) }
    }
}

impl Inputs {
    /// A file whose contents come from standard input or an editor, and which need not exist.
    pub fn unsaved(path: &Path) -> Self {
        Self { files: vec![Input::new(Name::of_file(path), paths::real(path), true)], positions: HashMap::new() }
    }

    /// Whether the path is a name of any input.
    pub fn contains(&self, path: &Path) -> bool {
        self.named(&paths::real(path)).is_some()
    }

    /// The input that has this name, among others.
    pub fn named(&self, path: &Path) -> Option<&Input> {
        self.files.get(self.position(path)?)
    }

    pub fn position(&self, path: &Path) -> Option<usize> {
        let unsaved = || self.files.first().filter(|only| only.home == path).map(|_| 0);
        Identity::of(path).ok().and_then(|identity| self.positions.get(&identity).copied()).or_else(unsaved)
    }

    /// A file that is known already gains a name.
    pub fn add(&mut self, input: Input) -> io::Result<()> {
        let position = *self.positions.entry(Identity::of(input.path())?).or_insert(self.files.len());
        match self.files.get_mut(position) {
            Some(known) => {
                known.is_named |= input.is_named;
                known.home = known.home.clone().min(input.home);
                known.add_name(input.name);
            }
            None => self.files.push(input),
        }
        Ok(())
    }
}
