//! One version of the project, and its copies. Nothing in a copy leads back to the user's files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use accomp_devices::Frontend;
use accomp_translator::{is_source_path, text_of};

use super::home::{Home, LARGEST_FILE};
use crate::files::{self, paths};
use crate::project::{Listing, checkout_of};
use crate::settings;

/// A larger file is neither a build's script nor a source, and is copied unread.
const LARGEST_SCRIPT: u64 = 4 << 20;

/// All paths in it start at the root.
#[derive(Clone, Default)]
pub struct Tree {
    pub home: Home,
    pub files: BTreeMap<PathBuf, Content>,
    /// The sources that were named, of which the default build makes a program.
    pub members: BTreeSet<PathBuf>,
    /// A build may expect a folder that holds nothing yet.
    pub folders: BTreeSet<PathBuf>,
}

#[derive(Clone)]
pub enum Content {
    CopyOf(PathBuf),
    LinkTo(PathBuf),
    Bytes(Vec<u8>),
}

/// The folder of the project that holds a real path, and the files in it that are not ignored.
pub fn project_of(named: &Path) -> (PathBuf, Vec<PathBuf>) {
    let folder = if named.is_dir() { named } else { paths::folder_of(named) };
    let here = paths::working_folder();
    let guess = |root: &Path| {
        (folder.starts_with(root) && !paths::is_open_to_all(root)).then(|| Listing::of_small_folder(root))?
    };
    let holds_it = |(_, listing): &(&Path, Listing)| !listing.under(named).is_empty();
    let found = (checkout_of(folder).and_then(|top| Some((top, Listing::of_checkout(top)?))).filter(holds_it))
        .or_else(|| {
            folder.ancestors().find(|it| settings::are_in(it)).map(|it| (it, Listing::of_folder(it))).filter(holds_it)
        })
        .or_else(|| guess(&here).map(|listing| (&*here, listing)).filter(holds_it))
        .or_else(|| {
            if named.is_dir() { Some(Listing::of_folder(folder)) } else { guess(folder) }.map(|it| (folder, it))
        });
    match found {
        Some((root, listing)) => (root.to_owned(), listing.under(root).to_vec()),
        None => {
            (folder.to_owned(), files::level(folder).map(|(path, _)| path).filter(|it| is_source_path(it)).collect())
        }
    }
}

/// Whether a file is one that others include.
pub fn is_header(path: &Path) -> bool {
    is_source_path(path) && Frontend::of_file(path).is_none()
}

/// What CMake has generated names the user's folders, and a build with it would write there.
fn is_from_cmake(file: &Path) -> bool {
    let is_generated =
        ["Makefile", "build.ninja", "cmake_install.cmake", "CTestTestfile.cmake"].iter().any(|it| file.ends_with(it));
    file.ends_with("CMakeCache.txt")
        || file.iter().any(|part| part == "CMakeFiles")
        || is_generated && file.with_file_name("CMakeFiles").is_dir()
}

impl Tree {
    /// Adds the files that lie in `folder`, as if that stood at `place`. Gives a note on each that is left out.
    pub fn add(&mut self, folder: &Path, files: &[PathBuf], place: &Path) -> Vec<String> {
        let mut notes = Vec::new();
        for file in files.iter().filter(|file| !is_from_cmake(file)) {
            let (Ok(relative), Ok(metadata)) = (file.strip_prefix(folder), fs::metadata(file)) else { continue };
            let target = if file.is_symlink() { paths::real(file) } else { file.clone() };
            let left_out = |why| {
                format!(
                    "`{}` {why}, and is not copied; a run can read it by its full path",
                    paths::shown(file).display()
                )
            };
            let content = match target.strip_prefix(folder) {
                Ok(inner) if target != *file && (metadata.is_dir() || files.contains(&target)) => {
                    Content::LinkTo(place.join(inner))
                }
                _ if metadata.is_dir() => {
                    notes.extend(file.is_symlink().then(|| left_out("leads to a folder outside the project")));
                    continue;
                }
                _ if metadata.len() > LARGEST_FILE => {
                    notes.push(left_out("is larger than 64 MB"));
                    continue;
                }
                _ if metadata.is_file() => Content::CopyOf(target),
                _ => continue,
            };
            self.files.insert(place.join(relative), content);
        }
        let parents =
            BTreeSet::from_iter(files.iter().flat_map(|it| it.ancestors().skip(1)).filter(|it| it.starts_with(folder)));
        let inner = parents.into_iter().flat_map(fs::read_dir).flatten().flatten();
        let inner = inner.filter(|it| it.file_type().is_ok_and(|it| it.is_dir()) && !paths::is_hidden(&it.file_name()));
        self.folders.extend(inner.filter_map(|it| Some(place.join(it.path().strip_prefix(folder).ok()?))));
        notes
    }

    /// None for a link, whose target counts.
    pub fn text(&self, path: &Path) -> Option<String> {
        match self.files.get(path)? {
            Content::CopyOf(original) => files::read(original).ok().map(|bytes| text_of(&bytes)),
            Content::Bytes(bytes) => Some(text_of(bytes)),
            Content::LinkTo(_) => None,
        }
    }

    pub fn members_with_texts(&self) -> Vec<(PathBuf, String)> {
        self.members.iter().filter_map(|path| Some((path.clone(), self.text(path)?))).collect()
    }

    pub fn write(&self, root: &Path, may_go_on: impl Fn() -> io::Result<()>) -> io::Result<()> {
        let parents = BTreeSet::from_iter(self.files.keys().filter_map(|path| path.parent()));
        parents
            .into_iter()
            .chain(self.folders.iter().map(PathBuf::as_path))
            .try_for_each(|it| fs::create_dir_all(root.join(it)))?;
        self.files.keys().try_for_each(|path| may_go_on().and_then(|()| self.write_file(root, path)))
    }

    /// A source is new and all else keeps its age, so that Make compiles everything and configures nothing again.
    pub fn write_file(&self, root: &Path, path: &Path) -> io::Result<()> {
        let copy = root.join(path);
        let written = match self.files.get(path) {
            None => Ok(()),
            Some(Content::Bytes(bytes)) => fs::write(&copy, self.home.moved(bytes, root).as_ref().unwrap_or(bytes)),
            Some(Content::LinkTo(_)) if copy.is_dir() => Ok(()),
            Some(Content::LinkTo(target)) => symlink(root.join(target), &copy),
            Some(Content::CopyOf(original)) => fs::copy(original, &copy).and_then(|size| {
                let metadata = fs::metadata(original)?;
                fs::set_permissions(&copy, Permissions::from_mode(metadata.permissions().mode() & 0o777 | 0o600))?;
                let text = (size <= LARGEST_SCRIPT).then(|| fs::read(&copy)).transpose()?.filter(|it| !it.contains(&0));
                if let Some(moved) = text.and_then(|text| self.home.moved(&text, root)) {
                    fs::write(&copy, moved)?;
                }
                // An object from the future would pass for up to date.
                let age =
                    Some(metadata.modified()?).filter(|it| *it <= SystemTime::now()).unwrap_or(SystemTime::UNIX_EPOCH);
                if is_source_path(path) { Ok(()) } else { File::open(&copy)?.set_modified(age) }
            }),
        };
        written.map_err(|error| {
            io::Error::other(format!("cannot copy `{}` to the scratch folder: {error}", path.display()))
        })
    }
}
