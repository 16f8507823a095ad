//! Reading and writing source files.

mod access;
pub mod drafts;
mod inputs;
pub mod paths;
mod results;
pub mod write;

use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use inputs::{Input, Inputs, Name};
pub use results::Results;

/// How much of a file that is too large is held at a time, and how many such parts are searched.
const PART: usize = 1 << 20;
const MOST_PARTS: usize = 256;
/// A word that one part cuts is whole in the next.
const OVERLAP: usize = 16;

/// These show directives, and are not compiled.
const DOCUMENTS: [&str; 13] =
    ["md", "txt", "rst", "adoc", "org", "tex", "html", "htm", "ipynb", "json", "sarif", "diff", "patch"];

/// Enough to tell a program or a data file from text.
const FIRST_BYTES: u64 = 1024;

/// The files and links directly in a folder.
pub fn level(folder: &Path) -> impl Iterator<Item = (PathBuf, FileType)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), entry.file_type().ok().filter(|kind| !kind.is_dir())?)))
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    Ok(read_at_most(path, usize::MAX)?.unwrap_or_default())
}

/// Reads a regular file, unless it is larger than `limit`. A pipe or a device might never end.
pub fn read_at_most(path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let Some(size) = usize::try_from(metadata.len()).ok().filter(|&size| size <= limit) else { return Ok(None) };
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size + 1)?;
    File::open(path)?.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= limit).then_some(bytes))
}

/// The start of a file that may be compiled: a regular one, which holds text and is no document.
pub fn read_text(path: &Path, limit: usize) -> Option<Vec<u8>> {
    let suffix = path.extension().unwrap_or_default();
    if DOCUMENTS.iter().any(|it| suffix.eq_ignore_ascii_case(it)) || !path.is_file() {
        return None;
    }
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.by_ref().take(FIRST_BYTES).read_to_end(&mut bytes).ok().filter(|_| !bytes.contains(&0))?;
    file.take(limit as u64).read_to_end(&mut bytes).ok().map(|_| bytes)
}

/// Whether some part of a large file meets a test. A file that is too large even for that counts as if one did.
pub fn any_part(path: &Path, test: impl Fn(&[u8]) -> bool) -> io::Result<bool> {
    let (file, mut part) = (File::open(path)?, Vec::new());
    for _ in 0..MOST_PARTS {
        part.drain(..part.len().saturating_sub(OVERLAP));
        if (&file).take(PART as u64).read_to_end(&mut part)? == 0 {
            return Ok(false);
        }
        if test(&part) {
            break;
        }
    }
    Ok(true)
}
