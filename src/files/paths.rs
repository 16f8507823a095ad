//! What a path stands for.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

/// Equal for all the names of one file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] PathBuf);

impl Identity {
    #[cfg(unix)]
    pub fn of(path: &Path) -> io::Result<Self> {
        use std::os::unix::fs::MetadataExt;
        fs::metadata(path).map(|metadata| Self((metadata.dev(), metadata.ino())))
    }

    #[cfg(not(unix))]
    pub fn of(path: &Path) -> io::Result<Self> {
        fs::canonicalize(path).map(Self)
    }
}

/// The path without `./` and doubled separators.
pub fn tidy(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// The folder that holds a file. For a bare name, that is `.`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The absolute path without links or `..`, as it will be once its missing folders are made.
pub fn real(path: &Path) -> PathBuf {
    let step = |mut real: PathBuf, part: Component| {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
        fs::canonicalize(&real).unwrap_or(real)
    };
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    fs::canonicalize(path).unwrap_or_else(|_| absolute.components().fold(PathBuf::new(), step))
}

/// Like [`real`], but a file that is a link stays where it stands.
pub fn place(path: &Path) -> PathBuf {
    real(folder_of(path)).join(path.file_name().unwrap_or_default())
}

/// The part that two paths start with.
pub fn common_start(one: &Path, other: &Path) -> PathBuf {
    one.components().zip(other.components()).take_while(|(a, b)| a == b).map(|(part, _)| part).collect()
}

pub fn working_folder() -> PathBuf {
    real(Path::new("."))
}

/// The way from a real folder to a real path.
pub fn from(folder: &Path, path: &Path) -> PathBuf {
    let shared = common_start(folder, path).components().count();
    folder.components().skip(shared).map(|_| Component::ParentDir).chain(path.components().skip(shared)).collect()
}

/// A real path as the user would write it.
pub fn shown(path: &Path) -> PathBuf {
    from(&working_folder(), path)
}

/// A relative path as patterns and `#include` lines spell it on every system.
pub fn with_slashes(path: &Path) -> String {
    path.iter().map(OsStr::to_string_lossy).collect::<Vec<_>>().join("/")
}

pub fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

#[cfg(unix)]
pub fn from_bytes(bytes: &[u8]) -> PathBuf {
    <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub fn from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Whether a folder is like `/tmp`, where what lies side by side has nothing in common.
#[cfg(unix)]
pub fn is_open_to_all(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    const STICKY_AND_WRITABLE: u32 = 0o1002;
    fs::metadata(folder).is_ok_and(|it| it.mode() & STICKY_AND_WRITABLE == STICKY_AND_WRITABLE)
}

#[cfg(not(unix))]
pub fn is_open_to_all(folder: &Path) -> bool {
    folder == real(&std::env::temp_dir())
}

#[cfg(unix)]
pub fn has_hard_links(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|it| std::os::unix::fs::MetadataExt::nlink(&it) > 1)
}

#[cfg(not(unix))]
pub fn has_hard_links(_: &Path) -> bool {
    false
}
