//! The other files of a project, as the translator sees them in one run.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use accomp_translator::{Language, STACK_SIZE, Sources, Summary};

use super::Batch;
use crate::files::paths;
use crate::project::ProjectFiles;

const FILES_WORTH_A_THREAD: usize = 100;

pub struct Neighbours<'a> {
    pub batch: &'a Batch,
    pub files: &'a ProjectFiles,
    /// Those that may help to read many files.
    pub spare_threads: usize,
}

impl Sources for Neighbours<'_> {
    fn files(&self) -> &[PathBuf] {
        self.files.sources_to_search()
    }

    fn find_include(&self, from: &Path, name: &str) -> Option<PathBuf> {
        self.files.find_include(from, name)
    }

    fn is_on_search_path(&self, from: &Path, name: &str) -> bool {
        self.files.on_search_path(from, name).is_some()
    }

    fn includers(&self, path: &Path) -> Vec<(PathBuf, Language)> {
        self.files.includers(path)
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        self.files.read(path)
    }

    fn summary(&self, path: &Path) -> Option<Arc<Summary>> {
        self.files.summary(path)
    }

    fn rank(&self, user: &Path, definer: &Path) -> u8 {
        self.files.rank(user, definer)
    }

    fn is_undefined(&self, name: &str) -> bool {
        self.files.search.undefined.iter().any(|it| it == name)
    }

    fn command_lacks(&self, path: &Path, name: &str) -> bool {
        self.files.search.database.as_ref().is_some_and(|it| it.lacks(path, name))
    }

    fn preprocesses(&self) -> bool {
        self.files.search.is_preprocessed
    }

    fn offload_macro(&self) -> Option<&str> {
        self.files.search.guard.as_deref()
    }

    fn name(&self, path: &Path) -> String {
        self.files.name(path)
    }

    fn share(&self, work: &(dyn Fn() + Sync)) {
        thread::scope(|scope| {
            for _ in 0..self.spare_threads.min(self.files().len() / FILES_WORTH_A_THREAD) {
                // Without a helper, the work only takes longer.
                let _ = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
            }
            work();
        });
    }

    fn max_file_size(&self) -> usize {
        self.files.search.max_file_size
    }

    fn support_folder(&self, user: &Path) -> Option<String> {
        let (folder, input) = (self.batch.support_folder(user)?, self.batch.inputs.named(user));
        let result =
            self.batch.out_dir.as_ref().zip(input).map(|(out, input)| paths::real(&out.join(&input.name.relative)));
        Some(paths::with_slashes(&paths::from(paths::folder_of(result.as_deref().unwrap_or(user)), &folder)))
    }

    fn is_translated(&self, path: &Path) -> bool {
        self.batch.inputs.contains(path)
    }
}
