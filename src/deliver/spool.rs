//! Holds the texts of a run until they are delivered, on the disk once they would take much memory.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use tempfile::SpooledTempFile;

const MOST_IN_MEMORY: usize = 32 << 20;

pub struct Spool(Mutex<SpooledTempFile>);

/// The old and the new contents of a file, by their place in the spool.
#[derive(Clone, Copy)]
pub struct Texts {
    start: u64,
    lengths: [usize; 2],
}

impl Default for Spool {
    fn default() -> Self {
        Self(Mutex::new(SpooledTempFile::new(MOST_IN_MEMORY)))
    }
}

impl Spool {
    pub fn put(&self, old: &[u8], new: &[u8]) -> io::Result<Texts> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(old)?;
        file.write_all(new)?;
        Ok(Texts { start, lengths: [old.len(), new.len()] })
    }

    pub fn get(&self, texts: Texts) -> io::Result<[Vec<u8>; 2]> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(texts.start))?;
        let mut both = texts.lengths.map(|length| vec![0; length]);
        both.iter_mut().try_for_each(|text| file.read_exact(text))?;
        Ok(both)
    }
}
