//! Which files spell a name, and so may call a procedure or use a global variable.

use std::path::Path;

use accomp_grammar::Language;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::skim::{Skimmed, names};
use super::{Index, Role, normalised};

/// The names in a file, without regard to case. They are kept as sorted hashes, which are small and quick to load.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mentions(Vec<u32>);

impl Mentions {
    pub fn of(text: &Skimmed) -> Self {
        let is_comment = |line: &str| line.starts_with("//") || line.starts_with("! ") || line.starts_with("!!");
        let lines = text.as_str().lines().map(str::trim_ascii_start).filter(|line| !is_comment(line));
        let mut hashes = Vec::from_iter(lines.flat_map(names).map(hash).collect::<HashSet<u32>>());
        hashes.sort_unstable();
        Self(hashes)
    }

    fn has(&self, hash: u32) -> bool {
        self.0.binary_search(&hash).is_ok()
    }
}

/// FNV-1a, which is the same in every run.
fn hash(name: &str) -> u32 {
    name.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(0x0100_0193))
}

impl Index<'_> {
    /// The other files of a family that may spell a name. A file with a main program shares nothing with another such.
    pub fn files_that_mention(&self, is_fortran: bool, name: &str, home: &Path) -> Vec<(&Path, Language)> {
        let (hash, home) = (hash(name), normalised(home));
        let programs: HashSet<&Path> = self.main_programs(is_fortran).map(|(path, _)| path).collect();
        let is_apart = |path: &Path| programs.contains(&*home) && programs.contains(path);
        let found = self.summaries(is_fortran).filter(|(_, summary)| summary.mentions.has(hash));
        let others = found
            .filter(|&(path, _)| normalised(path) != home && !is_apart(path) && !(self.traces.is_support_file)(path));
        others.filter_map(|(path, summary)| Some((path, summary.language?))).collect()
    }

    pub fn main_programs(&self, is_fortran: bool) -> impl Iterator<Item = (&Path, Language)> {
        let (role, key) = if is_fortran { (Role::Program, "") } else { (Role::Procedure, "main") };
        self.files_of_family(is_fortran, role, key)
    }

    /// The files that seem to define a procedure, the likeliest for `from` first.
    pub fn files_that_define(&self, is_fortran: bool, key: &str, from: &Path) -> Vec<(&Path, Language)> {
        self.definers(is_fortran, Role::Procedure, key, from)
    }

    /// The pairs of names around each `=>` in a Fortran module: renamed imports, and the bindings of types.
    pub fn renames(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files_by_key(true, Role::Rename).keys().filter_map(|pair| pair.split_once(' '))
    }
}
