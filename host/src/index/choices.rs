//! Where other files offer more than one answer: two files define a module, two `#if` arms declare a name, or two
//! places include a fragment.
//!
//! A translation takes the likeliest answer and notes the others. Whoever asked for it can then try each of those.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use accomp_grammar::{Language, Model};

use super::{Index, Role, distance, normalised};
use crate::tree::symbols::ScopeKind;

/// An answer other than the likeliest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    /// The module comes from `path`, and not from `instead_of`.
    Module { key: String, path: PathBuf, instead_of: PathBuf },
    /// The declarations of one configuration of a file's `#if`s win over those of the others.
    Arms { path: PathBuf, configuration: usize, macros: BTreeSet<String> },
    /// The file at hand gets its names from the line with this number among those that include it.
    Includer { number: usize, path: PathBuf, instead_of: PathBuf },
}

impl Index<'_> {
    /// The choices that were passed over, each with a name that it would bear on.
    pub fn other_choices(&self) -> Vec<(Choice, String)> {
        let notes = self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        notes.other_choices.iter().map(|(choice, name)| (choice.clone(), name.clone())).collect()
    }

    /// Whether the work at hand takes another answer than the likeliest.
    pub(crate) fn has_chosen(&self) -> bool {
        self.premises.choice.is_some()
    }

    pub(crate) fn has_met_choices(&self) -> bool {
        !self.notes.lock().unwrap_or_else(PoisonError::into_inner).other_choices.is_empty()
    }

    pub(crate) fn note_choice(&self, choice: Choice, name: &str) {
        let mut notes = self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        notes.other_choices.entry(choice).or_insert_with(|| name.to_owned());
    }

    /// The configuration of a file whose declarations win.
    pub(super) fn chosen_configuration(&self, file: &Path) -> usize {
        match &self.premises.choice {
            Some(Choice::Arms { path, configuration, .. }) if path == file => *configuration,
            _ => 0,
        }
    }

    /// Which of the lines that include the file at hand gives it its names. `files` has the file of each.
    pub(crate) fn chosen_includer(&self, files: Vec<PathBuf>) -> usize {
        for (number, path) in files.iter().enumerate().skip(1) {
            self.note_choice(Choice::Includer { number, path: path.clone(), instead_of: files[0].clone() }, "");
        }
        if let Some(Choice::Includer { number, .. }) = self.premises.choice { number } else { 0 }
    }

    /// The file other than `user` that defines a Fortran module for it.
    pub(crate) fn module_file(&self, key: &str, user: &Path, model: Model) -> Option<(&Path, Language)> {
        let defines = |&(path, language): &(&Path, Language)| {
            let is_it = |kind: &ScopeKind| matches!(kind, ScopeKind::Module(name) if name == key);
            self.outline(path, language, model).is_some_and(|it| it.scopes.iter().any(|scope| is_it(&scope.kind)))
        };
        let mut files = self.definers(true, Role::Module, key, user);
        // Several programs may share a file. Its directives are for the one that has others.
        let place = |path: &Path| (self.sources.rank(user, path), distance(&normalised(user), &normalised(path)));
        if files.len() > 1 {
            let offloaded =
                Vec::from_iter(files.iter().filter(|it| self.has_directives_beside(it.0)).map(|it| place(it.0)));
            let is_in_program =
                |path: &Path| self.files_with(Role::Program, "").any(|it| it.0.parent() == path.parent());
            files.retain(|it| {
                !offloaded.contains(&place(it.0)) || self.has_directives_beside(it.0) || !is_in_program(it.0)
            });
        }
        let mut files = files.into_iter();
        let first = files.find(defines)?;
        let is_rival = |file: &(&Path, Language)| {
            self.sources.rank(user, file.0) == self.sources.rank(user, first.0)
                && !(self.traces.is_support_file)(file.0)
                && !self.serves_another(file.0, user, first.0)
                && defines(file)
        };
        let mut chosen = first;
        for rival in files.filter(is_rival) {
            if matches!(&self.premises.choice, Some(Choice::Module { key: name, path, .. }) if name == key && path == rival.0)
            {
                chosen = rival;
            }
            self.note_choice(
                Choice::Module { key: key.to_owned(), path: rival.0.into(), instead_of: first.0.into() },
                key,
            );
        }
        Some(chosen)
    }

    /// Whether a Fortran file, or another in its folder, has a directive.
    fn has_directives_beside(&self, path: &Path) -> bool {
        let mut all = self.sources.files().iter().zip(&self.directory(true).summaries);
        all.any(|(file, summary)| {
            summary.as_ref().is_some_and(|it| it.keys(Role::InDirective).next().is_some())
                && file.parent() == path.parent()
        })
    }

    /// A tree may hold several programs, or several variants of one. The branch that holds `definer` is taken for one
    /// of those if `nearest` is nearer to `user`, and the branch has a counterpart of `user` or of its main program.
    fn serves_another(&self, definer: &Path, user: &Path, nearest: &Path) -> bool {
        let [definer, user, nearest] = [definer, user, nearest].map(normalised);
        let steps_up = distance(&user, &definer).0;
        if steps_up <= distance(&user, &nearest).0 {
            return false;
        }
        let branch: PathBuf = definer.components().take(user.components().count() - steps_up + 1).collect();
        let programs = |folder: PathBuf| {
            self.files_with(Role::Program, "").map(|it| it.0).filter(move |it| it.starts_with(&folder))
        };
        let own_side: PathBuf =
            user.components().take(user.components().count() - distance(&user, &nearest).0).collect();
        let is_counterpart =
            |other: &Path| programs(own_side.clone()).any(|own| own == &*user || own.file_stem() == other.file_stem());
        self.sources.files().iter().any(|file| file.file_name() == user.file_name() && file.starts_with(&branch))
            || programs(branch).any(is_counterpart)
    }
}
