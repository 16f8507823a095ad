//! Adds up the verdicts by folder, by construct and by cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use accomp_mappings::{Code, Severity};
use accomp_translator::{Counts, Outcome, Verdict};
use serde_json::{Map, Value, json};

use super::File;

/// The construct of a directive whose name could not be read, or whose whole file is refused.
const UNREAD: &str = "(unread)";

pub struct Tally {
    pub folders: Vec<Group>,
    pub constructs: Vec<Group>,
    /// Errors before warnings, and then by the places that a person must visit.
    pub work: Vec<Work>,
}

/// Lists of them start with the one that has the most directives.
pub struct Group {
    pub name: String,
    pub counts: Counts,
}

/// What is left for a person under one diagnostic code.
pub struct Work {
    pub code: Code,
    /// Those that it refuses or puts under an assumption. A directive may have several causes.
    pub directives: usize,
    /// Its diagnostics.
    pub places: usize,
    pub files: usize,
}

impl Tally {
    pub fn of(files: &[File]) -> Self {
        Self {
            folders: groups(files, |file, _| file.folder()),
            constructs: groups(files, |_, verdict| verdict.construct.as_deref().unwrap_or(UNREAD).to_owned()),
            work: work(files),
        }
    }

    /// The fields that `accomp report` adds to the JSON document.
    pub fn to_json(&self) -> Map<String, Value> {
        let group = |Group { name, counts }: &Group| {
            let Counts { exact, assumed, refused, .. } = counts;
            json!({"name": name, "directives": counts.total(), "exact": exact, "assumed": assumed, "refused": refused})
        };
        let work = |Work { code, directives, places, files }: &Work| {
            let (code, severity) = (code.to_string(), code.entry().severity.to_string());
            json!({"code": code, "severity": severity, "directives": directives, "places": places, "files": files})
        };
        Map::from_iter([
            ("folders".to_owned(), self.folders.iter().map(group).collect()),
            ("constructs".to_owned(), self.constructs.iter().map(group).collect()),
            ("work".to_owned(), self.work.iter().map(work).collect()),
        ])
    }
}

impl Group {
    /// One group that stands for several, so that a shortened list still adds up.
    pub fn rest(groups: &[Self]) -> Option<Self> {
        let counts = groups.iter().map(|group| group.counts).sum();
        (!groups.is_empty()).then(|| Self { name: format!("({} more)", groups.len()), counts })
    }
}

fn groups(files: &[File], name: impl Fn(&File, &Verdict) -> String) -> Vec<Group> {
    let mut counts: BTreeMap<String, Counts> = BTreeMap::new();
    for file in files {
        let active = file.verdicts.iter().filter(|it| it.outcome != Outcome::Inactive);
        active.for_each(|verdict| *counts.entry(name(file, verdict)).or_default() += verdict.count());
    }
    let mut groups: Vec<_> = counts.into_iter().map(|(name, counts)| Group { name, counts }).collect();
    groups.sort_by_key(|group| Reverse(group.counts.total()));
    groups
}

fn work(files: &[File]) -> Vec<Work> {
    let under = |code: Code| {
        let mut work = Work { code, directives: 0, places: 0, files: 0 };
        for file in files {
            let directives = file.verdicts.iter().filter(|verdict| verdict.causes.contains(&code)).count();
            let places = file.messages.iter().filter(|message| message.code == code).count();
            work.directives += directives;
            work.places += places;
            work.files += usize::from(directives + places > 0);
        }
        work
    };
    let codes = Code::all().filter(|code| code.entry().severity > Severity::Note);
    let mut work: Vec<_> = codes.map(under).filter(|work| work.files > 0).collect();
    work.sort_by_key(|work| Reverse((work.code.entry().severity, work.places, work.directives)));
    work
}
