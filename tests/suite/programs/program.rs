//! The self-checking programs, and the comments by which one asks to be spared a test.

use std::fs;
use std::path::{Path, PathBuf};

use accomp_translator::{Language, Model};

use super::compilers::Frontend;
use super::directives;
use crate::common::{Scratch, entries, files_under, project_path};

const FOLDERS: [(&str, Model); 3] =
    [("tests/programs/acc", Model::Acc), ("examples/jacobi", Model::Acc), ("tests/programs/omp", Model::Omp)];

/// Each folder in these holds one program of several files.
const TREES: [(&str, Model); 2] = [("tests/programs/trees/acc", Model::Acc), ("tests/programs/trees/omp", Model::Omp)];

/// A comment `WORD: REASON` in a program.
#[derive(Clone, Copy)]
pub enum Mark {
    /// `one-way`: the way back is refused.
    OneWay,
    /// `beyond-gcc`: GCC cannot run even the source, so the round trip may fail too.
    BeyondGcc,
    /// `not-kept`: `--keep` refuses it.
    NotKept,
    /// `not-linked`: GCC 12 can link no form of it for a GPU.
    NotLinked,
    /// `unguarded`: host threads use the heap while a kernel runs.
    Unguarded,
}

impl Mark {
    pub fn is_in(self, text: &str) -> bool {
        let word = match self {
            Self::OneWay => "one-way",
            Self::BeyondGcc => "beyond-gcc",
            Self::NotKept => "not-kept",
            Self::NotLinked => "not-linked",
            Self::Unguarded => "unguarded",
        };
        pattern!(r"(?m)^\s*(?://|/\*|[!Cc])\s*([a-z-]+): +\S").captures_iter(text).any(|found| &found[1] == word)
    }
}

/// A program that exits with 0 if its results are right.
pub struct Program {
    /// Its file, or its folder.
    pub path: PathBuf,
    pub name: String,
    pub language: Language,
    pub model: Model,
    /// Of all its files.
    pub text: String,
}

impl Program {
    /// Those of one file.
    pub fn all() -> Vec<Self> {
        FOLDERS.into_iter().flat_map(Self::in_folder).collect()
    }

    pub fn all_with_trees() -> Vec<Self> {
        let trees = TREES.into_iter().flat_map(|(folder, model)| {
            entries(&project_path(folder)).into_iter().map(move |path| Self::tree(path, model))
        });
        Self::all().into_iter().chain(trees).collect()
    }

    /// Those with directives of both models. They are only translated in place, and run.
    pub fn half_ported() -> Vec<Self> {
        let folders = [("tests/programs/half_ported/acc", Model::Acc), ("tests/programs/half_ported/omp", Model::Omp)];
        folders.into_iter().flat_map(Self::in_folder).collect()
    }

    pub fn in_folder((folder, model): (&str, Model)) -> Vec<Self> {
        let programs = entries(&project_path(folder)).into_iter().filter_map(|path| {
            let name = name_of(&path);
            let language = language_of(&name)?;
            Some(Self { text: fs::read_to_string(&path).unwrap(), path, name, language, model })
        });
        let programs: Vec<_> = programs.collect();
        assert!(!programs.is_empty(), "{folder} has no program");
        programs
    }

    fn tree(path: PathBuf, model: Model) -> Self {
        let files = files_under(&path);
        let language = files.keys().find_map(|name| language_of(name)).expect("a tree has no source");
        let text = files.values().map(|bytes| String::from_utf8_lossy(bytes)).collect();
        Self { name: name_of(&path), path, language, model, text }
    }

    pub fn frontend(&self) -> Frontend {
        Frontend::of(self.language)
    }

    pub fn has(&self, mark: Mark) -> bool {
        mark.is_in(&self.text)
    }

    /// Without a preprocessor, Fortran cannot give OpenACC runtime calls of its own, nor hide a named loop from OpenMP.
    pub fn can_be_kept(&self) -> bool {
        let obstacle = if self.model == Model::Omp { "omp_lib" } else { ": do concurrent" };
        !(self.has(Mark::NotKept) || self.name.ends_with(".f90") && self.text.contains(obstacle))
    }

    pub fn has_queued_work(&self) -> bool {
        let word = if self.model == Model::Acc { "async" } else { "nowait" };
        directives::find(&self.text, self.model.sentinel()).iter().any(|directive| directive.contains(word))
    }

    pub fn copy(&self) -> Scratch {
        match self.path.is_dir() {
            true => Scratch::with(files_under(&self.path)),
            false => Scratch::with([(&self.name, &self.text)]),
        }
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap().to_str().unwrap().to_owned()
}

fn language_of(source: &str) -> Option<Language> {
    Frontend::of_file(Path::new(source)).and(Language::from_suffix(source.rsplit_once('.')?.1))
}
