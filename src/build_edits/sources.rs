//! What the sources of a project are like once a run is done.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use accomp_translator::{
    Language, Model, detect_language, first_directive, is_support_file, text_of, uses_support_file,
};

use super::Module;
use crate::files::paths;

pub struct Source {
    /// A real path.
    pub path: PathBuf,
    /// As CMake names it.
    pub language: &'static str,
    pub has_directives: bool,
    /// It has directives of the old model, and the run did not have it.
    pub is_unfinished: bool,
    pub has_threads: bool,
    /// The Fortran support files that it uses.
    modules: Vec<PathBuf>,
}

impl Source {
    /// `modules` are the support files that lie, or will lie, where its compiler looks for them.
    pub fn new(path: &Path, bytes: &[u8], to: Model, is_in_run: bool, mut modules: Vec<PathBuf>) -> Self {
        let text = if is_support_file(path) { String::new() } else { text_of(bytes) };
        let language = match detect_language(path, bytes) {
            Some(Language::C) => "C",
            Some(Language::Cpp) => "CXX",
            _ => "Fortran",
        };
        modules.retain(|it| {
            language == "Fortran"
                && it.extension().is_some_and(|it| it != "h")
                && uses_support_file(it, text.as_bytes())
        });
        let is_unfinished = !is_in_run && first_directive(&text, to.other()).is_some();
        let lower = text.to_ascii_lowercase();
        let has_threads = ["pragma omp", "$omp", "\"omp ", "(omp ", "omp_get_", "omp_set_", "omp_in_", "omp_lib"]
            .iter()
            .any(|it| lower.contains(it));
        let has_directives = is_unfinished || first_directive(&text, to).is_some() || !modules.is_empty();
        Self { path: path.to_owned(), language, has_directives, is_unfinished, has_threads, modules }
    }
}

/// Those under the nearest folder, at or above a build file, that has any with directives.
pub fn served_by<'s>(script: &Path, sources: &'s [Source]) -> Vec<&'s Source> {
    let folder = paths::real(paths::folder_of(script));
    let under = |folder: &Path| Vec::from_iter(sources.iter().filter(|it| it.path.starts_with(folder)));
    folder.ancestors().map(under).find(|served| served.iter().any(|it| it.has_directives)).unwrap_or_default()
}

pub fn modules(sources: &[Source]) -> Vec<Module<'_>> {
    let mut users: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for source in sources {
        source.modules.iter().for_each(|module| users.entry(module).or_default().push(&source.path));
    }
    users.into_iter().map(|(path, users)| Module { path, users }).collect()
}
