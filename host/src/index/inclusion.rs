//! Which files include one another.

use std::path::{Path, PathBuf};

use accomp_grammar::{Language, Model, words};
use foldhash::HashSet;

use super::{Index, Role, normalised};
use crate::text::language::{is_fragment_path, is_header_path};
use crate::text::source::text_of;
use crate::text::wrappers::with_sentinels;

/// A header is translated once for each includer that gives it names, and a common one has hundreds.
const MAX_INCLUDERS_OF_HEADER: usize = 8;

impl Index<'_> {
    /// Whether a file may use the names and macros of those that include it. A header of C or C++ with regions may.
    pub fn is_fragment(&self, path: &Path) -> bool {
        #[derive(Default)]
        struct HasRegions(bool);
        let is_region = |line: &str| {
            let is_pragma = words(line).any(|it| it == "pragma") && words(line).any(|it| matches!(it, "acc" | "omp"));
            is_pragma && words(line).all(|it| !matches!(it, "routine" | "declare"))
        };
        let has_region = |bytes: Vec<u8>| text_of(&with_sentinels(&bytes, false)).lines().any(is_region);
        let read = || HasRegions(self.read(path).is_some_and(has_region));
        is_fragment_path(path)
            || is_header_path(path) && self.digest((path.to_owned(), Language::C, Model::Acc), read).0
            || self.is_included_source(path)
    }

    /// Whether another file includes one whose suffix is that of a source.
    fn is_included_source(&self, path: &Path) -> bool {
        let language =
            path.extension().and_then(|it| Language::from_suffix(it.to_str()?)).filter(|_| !is_header_path(path));
        let names = language.into_iter().flat_map(|it| self.files_by_key(it.is_fortran(), Role::Included).keys());
        names.into_iter().any(|it| Path::new(it).file_name() == path.file_name())
            && !self.sources.includers(path).is_empty()
    }

    /// The files that give a fragment its names, each with its language.
    pub fn includers(&self, path: &Path) -> Vec<(PathBuf, Language)> {
        let mut includers = self.sources.includers(path);
        if is_header_path(path) {
            includers.extend(self.includers_in_c(path).into_iter().take(MAX_INCLUDERS_OF_HEADER));
        }
        includers
    }

    /// The files of C and C++ that include one, also through others.
    pub fn all_includers(&self, path: &Path) -> Vec<(PathBuf, Language)> {
        let (mut pending, mut seen, mut all) = (vec![path.to_owned()], HashSet::default(), Vec::new());
        while let Some(path) = pending.pop() {
            for includer in self.includers_in_c(&path).into_iter().filter(|it| seen.insert(it.0.clone())) {
                pending.push(includer.0.clone());
                all.push(includer);
            }
        }
        all
    }

    /// The fragments that a file includes itself.
    pub fn fragments_in(&self, path: &Path) -> Vec<PathBuf> {
        let summary = self.summary(path).unwrap_or_default();
        let included = summary.included_names().filter_map(|name| self.find_include(path, name));
        included.filter(|it| self.is_fragment(it)).collect()
    }

    pub fn defines_module(&self, key: &str) -> bool {
        self.files_with(Role::Module, key).next().is_some()
    }

    fn includers_in_c(&self, path: &Path) -> Vec<(PathBuf, Language)> {
        let names = self.files_by_key(false, Role::Included).keys();
        let mut includers = Vec::new();
        for name in names.filter(|name| Path::new(name).file_name() == path.file_name()) {
            let means_it =
                |from: &Path| self.find_include(from, name).is_some_and(|it| normalised(&it) == normalised(path));
            let files = self.files_of_family(false, Role::Included, name).filter(|(from, _)| means_it(from));
            includers.extend(files.map(|(from, language)| (from.to_owned(), language)));
        }
        includers.sort_by(|one, other| one.0.cmp(&other.0));
        includers.dedup();
        includers
    }
}
