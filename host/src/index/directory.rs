//! Which files of one family of languages give a name some role, from the summaries of them all.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use accomp_grammar::Language;
use foldhash::{HashMap, HashSet};

use super::Index;
use super::mentions::Lookups;
use super::summary::{ROLES, Role, Summary};

/// A file that includes itself must not keep the search going.
const MAX_INCLUDE_DEPTH: usize = 3;

#[derive(Default)]
pub struct Directory {
    /// By the places of the files among the sources. None for one of the other family.
    pub summaries: Vec<Option<Arc<Summary>>>,
    /// For each role and key, those places. Most runs ask for few roles.
    files: [OnceLock<HashMap<String, Vec<usize>>>; ROLES],
    pub lookups: Lookups,
}

impl Index<'_> {
    pub(super) fn directory(&self, is_fortran: bool) -> &Directory {
        let is_wanted = |language: Language| language.is_fortran() == is_fortran;
        let summary = |path: &Path| {
            // The suffix may save reading the file.
            let by_suffix = path.extension().and_then(|suffix| Language::from_suffix(suffix.to_str()?));
            let summary = by_suffix.is_none_or(is_wanted).then(|| self.summary(path))??;
            summary.language.is_some_and(is_wanted).then_some(summary)
        };
        self.shared.directories[usize::from(is_fortran)].get(self.sources, summary, |summaries| Directory {
            summaries: summaries.into_iter().cloned().collect(),
            ..Directory::default()
        })
    }

    /// The Fortran files that give a key a role.
    pub fn files_with(&self, role: Role, key: &str) -> impl Iterator<Item = (&Path, Language)> {
        self.files_of_family(true, role, key)
    }

    pub(super) fn files_of_family(
        &self,
        is_fortran: bool,
        role: Role,
        key: &str,
    ) -> impl Iterator<Item = (&Path, Language)> {
        let (paths, summaries) = (self.sources.files(), &self.directory(is_fortran).summaries);
        let places = self.files_by_key(is_fortran, role).get(key).into_iter().flatten();
        places.filter_map(move |&place| Some((paths[place].as_path(), summaries[place].as_ref()?.language?)))
    }

    pub(super) fn files_by_key(&self, is_fortran: bool, role: Role) -> &HashMap<String, Vec<usize>> {
        let directory = self.directory(is_fortran);
        directory.files[role as usize].get_or_init(|| {
            let mut files: HashMap<String, Vec<usize>> = HashMap::default();
            for (place, (path, summary)) in self.sources.files().iter().zip(&directory.summaries).enumerate() {
                let Some(summary) = summary.as_ref().filter(|it| self.counts(path, it, role)) else { continue };
                let included = if role == Role::Declared { self.included_by(path, summary) } else { Vec::new() };
                for key in [summary].into_iter().chain(&included).flat_map(|it| it.keys(role)) {
                    match files.get_mut(key) {
                        Some(places) => places.extend((places.last() != Some(&place)).then_some(place)),
                        None => drop(files.insert(key.to_owned(), vec![place])),
                    }
                }
            }
            files
        })
    }

    fn counts(&self, path: &Path, summary: &Summary, role: Role) -> bool {
        let has_module = || summary.keys(Role::Module).next().is_some();
        match role {
            Role::Module | Role::Allocated | Role::InDirective | Role::Included => true,
            // Only what a module declares concerns other files.
            Role::Declared | Role::Rename if !has_module() => false,
            // A support module's routines are the library's, whether or not an earlier run has written it yet.
            _ => !(has_module() && (self.traces.is_support_file)(path)),
        }
    }

    /// The summaries of the files that a Fortran file includes, and of those that these include.
    fn included_by(&self, path: &Path, summary: &Arc<Summary>) -> Vec<Arc<Summary>> {
        let (mut level, mut seen, mut all) = (vec![(path.to_owned(), summary.clone())], HashSet::default(), Vec::new());
        let summary_of = |path: PathBuf| {
            let known = self.summary(&path).filter(|it| it.language == summary.language);
            let read = || Some(Arc::new(Summary::in_language(summary.language, &self.read(&path)?)));
            known.or_else(read).map(|it| (path, it))
        };
        for _ in 0..MAX_INCLUDE_DEPTH {
            let paths = level
                .iter()
                .flat_map(|(from, it)| it.included_names().filter_map(|name| self.find_include(from, name)));
            level = paths.filter(|path| seen.insert(path.clone())).filter_map(summary_of).collect();
            all.extend(level.iter().map(|(_, summary)| summary.clone()));
        }
        all
    }
}
