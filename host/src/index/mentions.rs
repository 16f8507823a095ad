//! Which files spell a name, and so may call a procedure, use a global variable or put one on the device.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use accomp_grammar::{Language, is_in_word};
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::skim::{Skimmed, names};
use super::{Cache, Index, Role, Summary, normalised};

/// Sets of names, without regard to case. They are kept as sorted hashes, which are small and quick to load.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mentions {
    all: Vec<u32>,
    /// Those that Fortran may put on the device for more than one compute construct.
    held: Vec<u32>,
    /// The Fortran procedures that may enter one of their arguments, and those for which that may be a scalar.
    helpers: [Vec<u32>; 2],
}

/// What is looked up in all the summaries of a family.
#[derive(Default)]
pub struct Lookups {
    places: Cache<u32, Arc<[usize]>>,
    helpers: [OnceLock<Vec<u32>>; 2],
    enterers: Cache<(OsString, bool), bool>,
    /// From the right of a `=>` to the left, and back.
    renames: OnceLock<[HashMap<String, Vec<String>>; 2]>,
}

/// The first words of the directives that hold nothing for long.
const PASSING: [&str; 12] =
    ["parallel", "kernels", "serial", "loop", "end", "exit", "update", "host_data", "routine", "teams", "do", "target"];

impl Mentions {
    /// `text` has sentinels in place of the macros that seem to stand for them.
    pub fn of(as_written: &Skimmed, text: &Skimmed, language: Option<Language>) -> Self {
        let is_comment = |line: &str| line.starts_with("//") || line.starts_with("! ") || line.starts_with("!!");
        let mut all = HashSet::default();
        for line in as_written.as_str().lines().map(str::trim_ascii_start).filter(|line| !is_comment(line)) {
            let words = line.as_bytes().split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_' && byte != b'$');
            all.extend(words.filter(|word| word.first().is_some_and(|it| !it.is_ascii_digit())).map(hash));
        }
        let mut mentions = Self { all: all.into_iter().collect(), ..Self::default() };
        if language.is_some_and(Language::is_fortran) && ["$acc", "$omp target", "acc_"].iter().any(|it| text.has(it)) {
            mentions.add_held(text);
        }
        for list in mentions.helpers.iter_mut().chain([&mut mentions.all, &mut mentions.held]) {
            list.sort_unstable();
            list.dedup();
        }
        mentions
    }

    fn add_held(&mut self, text: &Skimmed) {
        // The procedure's name comes first. A line that starts no directive goes on with the one before it.
        let (mut heading, mut holds, mut enters) = (Vec::new(), false, false);
        let mut heading_end = 0;
        for range in text.lines_with(&["$acc", "$omp", "acc_", "subroutine", "function"]) {
            let line = text.at(range.clone());
            match line.split_once("$acc").or_else(|| line.split_once("$omp")) {
                Some((_, rest)) => match Vec::from_iter(names(rest).take(2))[..] {
                    ["enter", ..] | ["target", "enter"] => (holds, enters) = (true, true),
                    ["data" | "declare", ..] | ["target", "data"] => (holds, enters) = (true, false),
                    [first, ..] if PASSING.contains(&first) => holds = false,
                    _ => {}
                },
                None if line.trim_ascii_start().starts_with('!') => continue,
                None if names(line).any(|word| matches!(word, "subroutine" | "function")) => {
                    let rest = text.at(range.start..text.as_str().len());
                    let start = line.find("subroutine").or_else(|| line.find("function")).unwrap_or(0);
                    let list = rest[start..].split(')').next().filter(|_| line.contains('('));
                    heading = Vec::from_iter(names(list.unwrap_or_default()).skip(1));
                    heading_end = range.end;
                    continue;
                }
                None if line.contains("acc_") => (holds, enters) = (true, true),
                None => continue,
            }
            for name in names(line).filter(|_| holds) {
                self.held.push(hash(name.as_bytes()));
                if let [procedure, dummies @ ..] = &heading[..]
                    && enters
                    && dummies.contains(&name)
                {
                    let procedure = hash(procedure.as_bytes());
                    self.helpers[0].push(procedure);
                    self.helpers[1]
                        .extend((!is_subscripted(text.at(heading_end..range.start), name)).then_some(procedure));
                }
            }
        }
    }
}

/// Whether some Fortran code has parentheses right after a variable.
fn is_subscripted(code: &str, name: &str) -> bool {
    let ends_in_it = |before: &str| {
        before.strip_suffix(name).is_some_and(|it| !it.ends_with(|it: char| is_in_word(it) || it == '%'))
    };
    let mut lines = code.lines().filter(|it| !it.starts_with(['c', '*'])).filter_map(|it| it.split('!').next());
    lines.any(|line| line.match_indices('(').any(|(at, _)| ends_in_it(&line[..at])))
}

/// FNV-1a, which is the same in every run.
fn hash(name: &[u8]) -> u32 {
    name.iter().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(0x0100_0193))
}

fn has(list: &[u32], hash: u32) -> bool {
    list.binary_search(&hash).is_ok()
}

fn main_program(is_fortran: bool) -> (Role, &'static str) {
    if is_fortran { (Role::Program, "") } else { (Role::Procedure, "main") }
}

impl Index<'_> {
    /// The other files of a family that may spell a name. A file with a main program shares nothing with another such.
    pub fn files_that_mention(&self, is_fortran: bool, name: &str, home: &Path) -> Vec<(&Path, Language)> {
        let (directory, hash, home) = (self.directory(is_fortran), hash(name.as_bytes()), normalised(home));
        let places = directory.lookups.places.get(hash, || {
            let has_it =
                |&place: &usize| directory.summaries[place].as_ref().is_some_and(|it| has(&it.mentions.all, hash));
            (0..directory.summaries.len()).filter(has_it).collect()
        });
        let ((role, key), paths) = (main_program(is_fortran), self.sources.files());
        let programs = self.files_by_key(is_fortran, role).get(key).map_or(&[][..], Vec::as_slice);
        let is_home = |place: usize| normalised(&paths[place]).as_os_str() == home.as_os_str();
        let has_program = self.summary(&home).is_some_and(|it| it.keys(role).any(|it| it == key));
        let is_apart = |place: usize| has_program && programs.binary_search(&place).is_ok();
        let others =
            places.iter().filter(|&&it| !is_apart(it) && !is_home(it) && !(self.traces.is_support_file)(&paths[it]));
        others.filter_map(|&it| Some((paths[it].as_path(), directory.summaries[it].as_ref()?.language?))).collect()
    }

    pub fn main_programs(&self, is_fortran: bool) -> impl Iterator<Item = (&Path, Language)> {
        let (role, key) = main_program(is_fortran);
        self.files_of_family(is_fortran, role, key)
    }

    /// The files that seem to define a procedure, the likeliest for `from` first.
    pub fn files_that_define(&self, is_fortran: bool, key: &str, from: &Path) -> Vec<(&Path, Language)> {
        self.definers(is_fortran, Role::Procedure, key, from)
    }

    pub fn number_of_files(&self) -> usize {
        self.sources.files().len()
    }

    /// Whether a Fortran file may put a variable of this name on the device for more than one compute construct.
    pub fn may_hold(&self, path: &Path, name: &str) -> bool {
        self.summary(path).is_some_and(|it| has(&it.mentions.held, hash(name.as_bytes())))
    }

    /// Whether a Fortran file defines or calls a procedure that may enter one of its arguments.
    pub fn may_enter_arguments(&self, path: &Path, only_scalars: bool) -> bool {
        let (directory, kind) = (self.directory(true), usize::from(only_scalars));
        let of = |summary: &Arc<Summary>| summary.mentions.helpers[kind].clone();
        let helpers =
            directory.lookups.helpers[kind].get_or_init(|| directory.summaries.iter().flatten().flat_map(of).collect());
        directory.lookups.enterers.get((path.into(), only_scalars), || {
            self.summary(path).is_some_and(|it| helpers.iter().any(|&helper| has(&it.mentions.all, helper)))
        })
    }

    /// The names that Fortran's modules give to something, by renaming it or binding it to a type. In order.
    pub fn names_for(&self, key: &str) -> &[String] {
        self.renames()[0].get(key).map_or(&[], Vec::as_slice)
    }

    /// What Fortran's modules give this name to. In order.
    pub fn named_by(&self, key: &str) -> &[String] {
        self.renames()[1].get(key).map_or(&[], Vec::as_slice)
    }

    fn renames(&self) -> &[HashMap<String, Vec<String>>; 2] {
        let pairs = self.files_by_key(true, Role::Rename);
        self.directory(true).lookups.renames.get_or_init(|| {
            let mut pairs = Vec::from_iter(pairs.keys().filter_map(|it| it.split_once(' ')).filter(|it| it.0 != it.1));
            pairs.sort_unstable();
            let mut maps: [HashMap<String, Vec<String>>; 2] = Default::default();
            for (local, remote) in pairs {
                maps[0].entry(remote.to_owned()).or_default().push(local.to_owned());
                maps[1].entry(local.to_owned()).or_default().push(remote.to_owned());
            }
            maps
        })
    }
}
