//! The record of what `--out-dir` has written into a folder. Only such a file may be replaced by a later run.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{paths, write};

const NAME: &str = ".accomp-results.json";

pub struct Results {
    folder: PathBuf,
    record: Record,
    has_news: bool,
}

/// Later releases have to read this.
#[derive(Default, Deserialize, Serialize)]
struct Record {
    /// The SHA-256 of each file, by its path in the folder.
    files: BTreeMap<String, String>,
}

impl Results {
    pub fn read(folder: &Path) -> io::Result<Self> {
        let record = match super::read(&Self::path_in(folder)) {
            Ok(bytes) => serde_json::from_slice(&bytes)?,
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Record::default(),
            Err(error) => return Err(error),
        };
        Ok(Self { folder: folder.to_owned(), record, has_news: false })
    }

    pub fn path_in(folder: &Path) -> PathBuf {
        folder.join(NAME)
    }

    pub fn paths(self) -> impl Iterator<Item = PathBuf> {
        self.record.files.into_keys().map(move |name| self.folder.join(name))
    }

    pub fn knows(&self, relative: &Path) -> bool {
        self.record.files.contains_key(&paths::with_slashes(relative))
    }

    /// Whether these are the bytes that were written there.
    pub fn wrote(&self, relative: &Path, bytes: &[u8]) -> bool {
        self.record.files.get(&paths::with_slashes(relative)) == Some(&checksum(bytes))
    }

    pub fn add(&mut self, relative: &Path, bytes: &[u8]) {
        let sum = checksum(bytes);
        self.has_news |= self.record.files.insert(paths::with_slashes(relative), sum.clone()) != Some(sum);
    }

    pub fn save(&self) -> io::Result<()> {
        let text = serde_json::to_string_pretty(&self.record)? + "\n";
        if self.has_news { write::derived(&Self::path_in(&self.folder), text.as_bytes(), &[], None) } else { Ok(()) }
    }
}

fn checksum(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
