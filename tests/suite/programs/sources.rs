//! Which files of a folder are compiled, and in what order.

use std::path::Path;

use regex::Regex;

use super::compilers::Frontend;
use crate::common::Scratch;

struct Source {
    name: String,
    /// In lower case.
    text: String,
}

impl Source {
    fn stem(&self) -> &str {
        Path::new(&self.name).file_stem().unwrap().to_str().unwrap()
    }

    fn includes(&self, other: &Self) -> bool {
        let name = other.name.to_lowercase();
        self.text.contains(&name) && self.names_after(pattern!(r#"include\s*["']([^"']+)"#)).contains(&&*name)
    }

    fn names_after(&self, pattern: &Regex) -> Vec<&str> {
        pattern.captures_iter(&self.text).map(|found| found.get(1).unwrap().as_str()).collect()
    }
}

/// The language of a file that is given to the compiler, which a header is not.
pub fn frontend_of(name: &str) -> Option<Frontend> {
    match name.rsplit_once('.')?.1.to_lowercase().as_str() {
        "c" => Some(Frontend::C),
        "cpp" | "cc" => Some(Frontend::Cpp),
        "f" | "f90" => Some(Frontend::Fortran),
        _ => None,
    }
}

/// The sources of a folder's program, with each Fortran module before its users.
pub fn in_order(folder: &Scratch) -> Vec<String> {
    let read = |name: String| Source { text: folder.read(&name).to_ascii_lowercase(), name };
    let all: Vec<Source> = folder.names().into_iter().map(read).collect();
    let others = |source: &Source| Vec::from_iter(all.iter().filter(|other| other.name != source.name));
    // A round trip leaves behind the support module of the other model.
    let is_spare = |source: &Source| {
        let is_support = source.stem().starts_with("accomp_") && !source.stem().ends_with("_kept");
        is_support && !others(source).iter().any(|other| other.text.contains(source.stem()))
    };
    let is_included = |source: &Source| others(source).iter().any(|other| other.includes(source));
    let mut waiting: Vec<&Source> = all.iter().filter(|source| frontend_of(&source.name).is_some()).collect();
    waiting.retain(|source| !is_spare(source) && !is_included(source));

    let defines = pattern!(r"(?m)^\s*module\s+(\w+)\s*(?:!.*)?$");
    let uses = pattern!(r"(?m)^\s*(?:!\$\s*)?(?:use\b[\s:]*|submodule\s*\(\s*)(\w+)");
    let needs = |user: &Source, other: &Source| {
        let modules = other.names_after(defines);
        user.name != other.name && user.names_after(uses).iter().any(|module| modules.contains(module))
    };
    let mut ordered = vec![];
    while !waiting.is_empty() {
        let next = waiting.iter().position(|user| !waiting.iter().any(|other| needs(user, other)));
        ordered.push(waiting.remove(next.unwrap_or(0)).name.clone());
    }
    ordered
}

#[test]
fn modules_come_first_and_included_or_unused_files_are_left_out() {
    let folder = Scratch::with([
        ("a.f90", "use c\ninclude 'b.f90'\nend\n"),
        ("accomp_support.f90", "module accomp_support\nend\n"),
        ("b.f90", "integer :: i\n"),
        ("c.f90", "module c\n  use :: d\nend\n"),
        ("d.F90", "MODULE D\nend\n"),
    ]);
    assert_eq!(in_order(&folder), ["d.F90", "c.f90", "a.f90"]);
}
