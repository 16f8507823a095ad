//! Who may read what is written: never anyone who could not read the source.

pub use platform::{Readers, copy};

#[cfg(unix)]
mod platform {
    use std::ffi::OsStr;
    use std::fs::{self, File, Permissions};
    use std::io;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    use std::path::{Path, PathBuf};

    use xattr::FileExt;

    /// The extended attributes that hold an access control list, on a local file system and on NFS.
    const ACCESS_LISTS: [&str; 2] = ["system.posix_acl_access", "system.nfs4_acl"];

    const READ: u32 = 0o4;
    const ENTER: u32 = 0o1;

    /// Who besides its owner may read a file.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Readers {
        Everyone,
        Group(u32),
        Nobody,
    }

    /// Gives a private draft the owner, the mode and the extended attributes of a file. Only the superuser may give a
    /// file away, so the owner may change. It is an error if the readers would, and the draft then stays private.
    pub fn copy(from: &Path, to: &File) -> io::Result<()> {
        let metadata = fs::metadata(from)?;
        let (owner, group) = (Some(metadata.uid()), Some(metadata.gid()));
        let is_group_special = (metadata.mode() >> 3) & 0o7 != metadata.mode() & 0o7 || has_list(from);
        let given = fchown(to, owner, group).or_else(|_| fchown(to, None, group));
        given.or_else(|error| if is_group_special { Err(error) } else { Ok(()) })?;
        remove_inherited_list(to)?;
        for name in xattr::list(from).into_iter().flatten() {
            let copied = xattr::get(from, &name).and_then(|value| to.set_xattr(&name, &value.unwrap_or_default()));
            if ACCESS_LISTS.map(OsStr::new).contains(&name.as_os_str()) {
                copied?;
            }
        }
        to.set_permissions(metadata.permissions())
    }

    impl Readers {
        /// Those who can read every source. A folder above both a source and `destination` keeps the same people out
        /// of both.
        pub fn of_all(sources: &[PathBuf], destination: &Path) -> Self {
            let of_source = |source: &PathBuf| {
                let folders = source.ancestors().skip(1).take_while(|folder| !destination.starts_with(folder));
                folders.map(|folder| Self::allowed(folder, ENTER)).fold(Self::allowed(source, READ), Self::and)
            };
            sources.iter().map(of_source).fold(Self::Everyone, Self::and)
        }

        /// Gives a private draft as much of a mode as these readers may have.
        pub fn grant(self, file: &File, usual: Permissions) -> io::Result<()> {
            let mask = match self {
                Self::Everyone => 0o777,
                Self::Group(group)
                    if remove_inherited_list(file).and_then(|()| fchown(file, None, Some(group))).is_ok() =>
                {
                    0o770
                }
                Self::Group(_) | Self::Nobody => 0o700,
            };
            file.set_permissions(Permissions::from_mode(usual.mode() & mask))
        }

        fn allowed(path: &Path, right: u32) -> Self {
            let Ok(metadata) = fs::metadata(path) else { return Self::Nobody };
            match ((metadata.mode() >> 3) & right != 0, metadata.mode() & right != 0) {
                (true, true) if !denies_anyone(path, right) => Self::Everyone,
                // With a list, the bits of the group are only an upper limit.
                (true, false) if !has_list(path) => Self::Group(metadata.gid()),
                _ => Self::Nobody,
            }
        }

        fn and(self, other: Self) -> Self {
            match (self, other) {
                (Self::Everyone, only) | (only, Self::Everyone) => only,
                _ if self == other => self,
                _ => Self::Nobody,
            }
        }
    }

    fn list_of(path: &Path) -> Option<Vec<u8>> {
        xattr::get_deref(path, ACCESS_LISTS[0]).ok()?
    }

    fn has_list(path: &Path) -> bool {
        list_of(path).is_some()
    }

    /// A list has a header of four bytes, and then eight for each entry, of which the third holds the rights.
    fn denies_anyone(path: &Path, right: u32) -> bool {
        list_of(path)
            .is_some_and(|list| list.iter().skip(4 + 2).step_by(8).any(|&rights| u32::from(rights) & right == 0))
    }

    /// A new file takes over the default list of its folder.
    fn remove_inherited_list(file: &File) -> io::Result<()> {
        match file.get_xattr(ACCESS_LISTS[0]) {
            Ok(Some(_)) => file.remove_xattr(ACCESS_LISTS[0]),
            _ => Ok(()),
        }
    }
}

/// Elsewhere, a file has the readers that its folder gives it.
#[cfg(not(unix))]
mod platform {
    use std::fs::{self, File, Permissions};
    use std::io;
    use std::path::{Path, PathBuf};

    pub struct Readers;

    pub fn copy(from: &Path, to: &File) -> io::Result<()> {
        to.set_permissions(fs::metadata(from)?.permissions())
    }

    impl Readers {
        pub fn of_all(_: &[PathBuf], _: &Path) -> Self {
            Self
        }

        pub fn grant(self, file: &File, usual: Permissions) -> io::Result<()> {
            file.set_permissions(usual)
        }
    }
}
