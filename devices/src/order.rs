//! Which files of a program are compiled, and in what order.

use std::path::{Path, PathBuf};

use accomp_grammar::words;

use crate::compilers::Frontend;

struct Source<'a> {
    path: &'a Path,
    /// In lower case, like all the names here.
    text: String,
    includes: Vec<String>,
    defines: Vec<String>,
    uses: Vec<String>,
}

impl<'a> Source<'a> {
    fn new(path: &'a Path, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').to_ascii_lowercase();
        let (mut includes, mut defines, mut uses) = (Vec::new(), Vec::new(), Vec::new());
        for line in text.lines() {
            let line = line.trim_start().trim_start_matches("!$ ").trim_start_matches("!@acc");
            for statement in line.split('!').next().unwrap_or_default().split(';') {
                match Vec::from_iter(words(statement).take(4))[..] {
                    ["include", ..] => {
                        let name = statement.split(['"', '\'']).nth(1).and_then(|it| it.rsplit('/').next());
                        includes.extend(name.map(str::to_owned));
                    }
                    ["module", name] => defines.push(name.to_owned()),
                    ["use", "non_intrinsic", name, ..] | ["use", name, ..] => uses.push(name.to_owned()),
                    ["submodule", ref names @ .., name] => {
                        uses.extend(names.iter().map(ToString::to_string));
                        defines.push(name.to_owned());
                    }
                    _ => {}
                }
            }
        }
        Self { path, text, includes, defines, uses }
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
    }

    fn needs(&self, other: &Self) -> bool {
        self.path != other.path && self.uses.iter().any(|module| other.defines.contains(module))
    }
}

/// Of files with their texts, those to compile, with each Fortran module before its users.
pub fn in_order(files: &[(PathBuf, String)]) -> Vec<PathBuf> {
    let all = Vec::from_iter(files.iter().map(|(path, text)| Source::new(path, text)));
    let is_wanted = |source: &&Source| {
        let name = source.name();
        let stem = name.split('.').next().unwrap_or_default();
        let others = || all.iter().filter(|other| other.path != source.path);
        // A round trip leaves behind the support module of the other model.
        let is_support = stem.starts_with("accomp_") && !stem.ends_with("_kept");
        let is_spare = is_support && !others().any(|other| other.text.contains(stem));
        Frontend::of_file(source.path).is_some() && !is_spare && !others().any(|other| other.includes.contains(&name))
    };
    let mut waiting = Vec::from_iter(all.iter().filter(is_wanted));
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let next = waiting.iter().position(|user| !waiting.iter().any(|other| user.needs(other)));
        ordered.push(waiting.remove(next.unwrap_or(0)).path.to_owned());
    }
    ordered
}

#[test]
fn modules_come_first_and_included_or_unused_files_are_left_out() {
    let files = [
        ("a.f90", "use c\ninclude 'b.f90'\nend\n"),
        ("accomp_support.f90", "module accomp_support\nend\n"),
        ("b.f90", "integer :: i\n"),
        ("body.f90", "submodule (c) body\nend\n"),
        ("c.f90", "module c; use :: d\nend\n"),
        ("d.F90", "\u{feff}MODULE D ! first\r\nend\r\n"),
    ];
    let order = in_order(&files.map(|(name, text)| (name.into(), text.into())));
    assert_eq!(order, ["d.F90", "c.f90", "a.f90", "body.f90"].map(PathBuf::from));
}
