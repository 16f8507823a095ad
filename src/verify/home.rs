//! The full paths by which a command or a file names the user's tree. In a copy, they must name the copy.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::files::paths;

/// A larger file is data, of which each build would get a copy.
pub const LARGEST_FILE: u64 = 64 << 20;

#[derive(Clone, Default)]
pub struct Home {
    /// The real one, and the one through which the user's shell came here.
    names: Vec<PathBuf>,
}

impl Home {
    pub fn at(root: &Path) -> Self {
        let of_shell = PathBuf::from(env::var_os("PWD").unwrap_or_default());
        let alias = of_shell.ancestors().find(|it| it.is_absolute() && *it != root && paths::real(it) == root);
        Self { names: [root].into_iter().chain(alias).filter(|it| it.parent().is_some()).map(Path::to_owned).collect() }
    }

    /// None if the text has no such path. That of a file which is too large to copy stays.
    pub fn moved(&self, text: &[u8], copy: &Path) -> Option<Vec<u8>> {
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.+~@".contains(byte) || !byte.is_ascii();
        let is_in_path = |byte: &u8| is_in_name(byte) || *byte == b'/';
        let mut places = Vec::new();
        for name in self.names.iter().map(|it| it.as_os_str().as_bytes()) {
            for start in memchr::memmem::find_iter(text, name) {
                let (before, after) = (&text[..start], &text[start + name.len()..]);
                // As in `-I/path`, a flag may touch it.
                let word = before.rsplit(|byte| !is_in_path(byte)).next().unwrap_or_default();
                let starts_here = word.is_empty() && !before.ends_with(b")") && !before.ends_with(b"}")
                    || word.starts_with(b"-") && !word.contains(&b'/');
                let path = &text[start..start + name.len() + after.iter().take_while(|byte| is_in_path(byte)).count()];
                let is_data = || fs::metadata(OsStr::from_bytes(path)).is_ok_and(|it| it.len() > LARGEST_FILE);
                if starts_here && !after.first().is_some_and(is_in_name) && !is_data() {
                    places.push((start, start + name.len()));
                }
            }
        }
        places.sort_unstable();
        let (mut moved, mut done) = (Vec::new(), 0);
        for (start, end) in places {
            if let Some(kept) = text.get(done..start) {
                moved.extend([kept, copy.as_os_str().as_bytes()].concat());
                done = end;
            }
        }
        (done > 0).then(|| [&moved, &text[done..]].concat())
    }
}

#[test]
fn only_whole_paths_move() {
    let home = Home { names: vec!["/p".into()] };
    let moved = |text: &str| home.moved(text.as_bytes(), Path::new("/copy")).map(|it| String::from_utf8(it).unwrap());
    assert_eq!(moved("TOP=/p\n-I/p/inc '/p/a b'").unwrap(), "TOP=/copy\n-I/copy/inc '/copy/a b'");
    assert_eq!(moved("/p2 /q/p x/p $(TOP)/p -I/q/p/"), None);
}
