//! The file in which a project's summaries wait for the next save. Whatever is wrong with it only costs time.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use sha2::{Digest, Sha256};

use super::summaries::Stamp;

/// The file of a project that has not changed for this long is removed.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const SUFFIX: &str = "summaries";

pub struct Cache {
    path: PathBuf,
    /// The checksum covers this too, since another build of accomp may summarise in another way.
    program: Vec<u8>,
}

/// Where one kind of thing is kept between runs. None if the user wants no cache, or has no home.
pub fn cache_folder(kind: &str) -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let general =
        variable("XDG_CACHE_HOME").filter(|it| it.is_absolute()).or_else(|| Some(env::home_dir()?.join(".cache")));
    let folder = variable("ACCOMP_CACHE_DIR").or_else(|| Some(general?.join("accomp").join(kind)));
    folder.filter(|it| !it.as_os_str().is_empty())
}

impl Cache {
    /// `project` is any text that tells the project from others.
    pub fn of(project: &str) -> Option<Self> {
        let name: String = Sha256::digest(project)[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        let path = cache_folder(SUFFIX)?.join(name).with_extension(SUFFIX);
        let program = Stamp::of(&fs::metadata(env::current_exe().ok()?).ok()?)?;
        Some(Self { path, program: postcard::to_stdvec(&program).ok()? })
    }

    /// What was last written, unless it is damaged.
    pub fn read(&self) -> Option<Vec<u8>> {
        let mut bytes = crate::files::read(&self.path).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(size_of::<u32>())?);
        (checksum == self.checksum(&bytes)).then_some(bytes)
    }

    /// Only the user can read the file, and runs at the same time never see a part of it.
    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().suffix(&format!(".{SUFFIX}")).tempfile_in(folder)?;
        draft.write_all(bytes)?;
        draft.write_all(&self.checksum(bytes))?;
        draft.persist(&self.path)?;
        for (path, _) in crate::files::level(folder).filter(|(path, _)| path.extension() == Some(SUFFIX.as_ref())) {
            if fs::metadata(&path)?.modified()?.elapsed().is_ok_and(|age| age > LIFETIME) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    fn checksum(&self, bytes: &[u8]) -> [u8; 4] {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&self.program);
        hasher.update(bytes);
        hasher.finalize().to_le_bytes()
    }
}
