//! Finds the `accomp.toml` that governs a file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::file::{self, SettingsFile};
use crate::files::paths;
use crate::output::Message;

/// Reads each `accomp.toml` once.
#[derive(Debug, Default)]
pub struct Discovery(Mutex<Known>);

/// An `accomp.toml`.
#[derive(Debug)]
pub struct Found {
    /// Its folder, as a real path.
    pub folder: PathBuf,
    pub file: Result<SettingsFile, Vec<Message>>,
}

#[derive(Debug, Default)]
struct Known {
    by_spelling: HashMap<PathBuf, Option<Arc<Found>>>,
    by_real_folder: HashMap<PathBuf, Option<Arc<Found>>>,
}

impl Discovery {
    /// The nearest `accomp.toml` in the folders that hold `path`, which need not exist.
    pub fn nearest(&self, path: &Path) -> Option<Arc<Found>> {
        let (folder, mut known) = (paths::folder_of(path), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(found) = known.by_spelling.get(folder) {
            return found.clone();
        }
        let found = paths::real(folder).ancestors().find_map(|folder| {
            known.by_real_folder.entry(folder.to_owned()).or_insert_with(|| look_in(folder)).clone()
        });
        known.by_spelling.insert(folder.to_owned(), found.clone());
        found
    }
}

fn look_in(folder: &Path) -> Option<Arc<Found>> {
    let path = super::are_in(folder).then(|| folder.join(file::NAME))?;
    let shown = path.strip_prefix(paths::working_folder()).unwrap_or(&path);
    Some(Arc::new(Found { folder: folder.to_owned(), file: SettingsFile::read(shown) }))
}
