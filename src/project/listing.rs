//! The files under a folder that are not ignored.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use accomp_translator::is_source_path;
use ignore::WalkBuilder;

use super::{checkout_of, is_checkout};
use crate::files::paths;

/// A folder with more entries than this is more likely someone's home than a project that marks no root.
const LARGEST_GUESS: usize = 10_000;

/// Sorted. A link counts as a file, and so does a folder that could not be read.
pub struct Listing(Vec<PathBuf>);

impl Listing {
    /// What git tracks, and what else it does not ignore, unless that is hidden. None if git gives no answer.
    pub fn of_checkout(top: &Path) -> Option<Self> {
        let mut git = Command::new("git");
        // A hook's variables speak of one checkout, and a file system monitor is a program that the checkout names.
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        git.env("GIT_CEILING_DIRECTORIES", top.parent().unwrap_or(top)).args(["-c", "core.fsmonitor="]);
        git.args(["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"]);
        let output = git.current_dir(top).stderr(Stdio::null()).output().ok().filter(|it| it.status.success())?;

        let mut files = Vec::new();
        for (tag, name) in output.stdout.split(|&byte| byte == 0).filter_map(|entry| entry.split_at_checked(2)) {
            let name = paths::from_bytes(name);
            if tag != b"? " || !name.iter().any(paths::is_hidden) {
                files.push(paths::tidy(&top.join(name)));
            }
        }
        // git lists a checkout inside this one as a single entry.
        let is_inner = |path: &mut PathBuf| !is_source_path(path) && is_checkout(path) && !path.is_symlink();
        let inner: Vec<PathBuf> = files.extract_if(.., is_inner).collect();
        for checkout in inner {
            files.extend(Self::of_checkout(&checkout).unwrap_or_else(|| Self::of_folder(&checkout)).0);
        }
        Some(Self::sorted(files))
    }

    /// Outside a checkout, `.gitignore` files count too.
    pub fn of_folder(folder: &Path) -> Self {
        Self::sorted(walk(folder).flatten().collect())
    }

    pub fn of_small_folder(folder: &Path) -> Option<Self> {
        let entries: Vec<_> = walk(folder).take(LARGEST_GUESS + 1).collect();
        (entries.len() <= LARGEST_GUESS).then(|| Self::sorted(entries.into_iter().flatten().collect()))
    }

    fn sorted(mut files: Vec<PathBuf>) -> Self {
        files.sort();
        files.dedup();
        Self(files)
    }

    /// The file itself, or the files in and below the folder.
    pub fn under(&self, path: &Path) -> &[PathBuf] {
        let later = &self.0[self.0.partition_point(|file| file.as_path() < path)..];
        &later[..later.partition_point(|file| file.starts_with(path))]
    }
}

/// The files of each entry. A checkout that is met on the way is git's to list.
fn walk(root: &Path) -> impl Iterator<Item = Vec<PathBuf>> {
    let (sender, checkouts) = std::sync::mpsc::channel();
    let entries = WalkBuilder::new(root)
        .ignore(false)
        // Inside a checkout, this is a folder that the rules above it ignore, and that is wanted all the same.
        .parents(checkout_of(root).is_none())
        .require_git(false)
        .filter_entry(move |entry| {
            let is_inner =
                entry.depth() > 0 && entry.file_type().is_some_and(|it| it.is_dir()) && is_checkout(entry.path());
            let listing = is_inner.then(|| Listing::of_checkout(entry.path())).flatten();
            listing.is_none_or(|listing| sender.send(listing.0).is_err())
        })
        .build();
    let own = entries.map(|entry| match entry {
        Ok(entry) if entry.file_type().is_some_and(|it| !it.is_dir()) => vec![entry.into_path()],
        // A bad pattern in a `.gitignore` is no error, as it is none to git.
        Err(ignore::Error::WithPath { path, err }) if err.io_error().is_some() => vec![path],
        _ => Vec::new(),
    });
    own.chain(std::iter::from_fn(move || checkouts.try_recv().ok()))
}
