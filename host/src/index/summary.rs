//! All that the search of a project wants from a file, guessed in one reading and without parsing.
//!
//! A guess may name too much, since an outline confirms it, but never too little. It depends on the file's bytes and
//! suffix alone, so it may be kept for as long as those stay the same.

use std::collections::BTreeSet;
use std::path::Path;

use accomp_grammar::preprocess::{Kind, Lexer};
use accomp_grammar::scan::scan;
use accomp_grammar::{Language, Model};
use serde::{Deserialize, Serialize};

use super::mentions::Mentions;
use super::sketch::Sketch;
use super::skim::{Skimmed, names};
use crate::template::is_template;
use crate::text::includes::included_names;
use crate::text::language::detect_language;
use crate::text::source::text_of;
use crate::text::wrappers::with_sentinels;

/// What a file does with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It defines a Fortran module or submodule.
    Module,
    /// It defines a Fortran subroutine or function, or a C or C++ function that is not `static`.
    Procedure,
    /// It defines a Fortran main program. The key is empty.
    Program,
    /// Fortran names it in `declare` or `declare target`.
    Declared,
    /// A module's own name for what it uses, then a blank, then the name that it came under.
    Rename,
    /// Fortran names it in `allocate`, `deallocate` or `move_alloc`.
    Allocated,
    /// Fortran names it in a directive.
    InDirective,
    /// Its device code may need the name from another file.
    Needed,
    /// It defines a procedure without a mark for the device, or a name that may lead to one.
    Unmarked,
    Included,
}

pub const ROLES: usize = Role::Included as usize + 1;

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub language: Option<Language>,
    /// It goes through fypp, and then this says little of it.
    pub(super) is_template: bool,
    /// For each role, its keys, each with a line break after it. So a summary is quick to store and to load.
    keys: [String; ROLES],
    pub(super) mentions: Mentions,
}

impl Summary {
    pub fn of(path: &Path, bytes: &[u8]) -> Self {
        Self::in_language(detect_language(path, bytes), bytes)
    }

    pub(super) fn in_language(language: Option<Language>, bytes: &[u8]) -> Self {
        let spelt = with_sentinels(bytes, language.is_some_and(Language::is_fortran));
        let as_written = (*spelt != *bytes).then(|| Skimmed::new(bytes, language));
        let (bytes, text) = (&*spelt, Skimmed::new(&spelt, language));
        let mentions = Mentions::of(as_written.as_ref().unwrap_or(&text), &text, language);
        let mut summary = Self { language, mentions, ..Self::default() };
        for line in text.lines_with(&["include"]) {
            included_names(&text_of(&bytes[line])).for_each(|name| summary.add(Role::Included, name));
        }
        let Some(language) = language else { return summary };
        let source = if language.is_fortran() { String::new() } else { text_of(bytes) };
        if language.is_fortran() {
            summary.is_template = is_template(bytes);
            summary.add_fortran(&text, language);
        } else {
            c_functions(&source, language).into_iter().for_each(|name| summary.add(Role::Procedure, name));
        }
        let sketch = Sketch::of(&source, &text, language);
        sketch.unmarked().into_iter().for_each(|name| summary.add(Role::Unmarked, name));
        sketch.needs_of_device_code().names.iter().for_each(|name| summary.add(Role::Needed, name));
        summary
    }

    pub fn keys(&self, role: Role) -> impl Iterator<Item = &str> {
        self.keys[role as usize].split_terminator('\n')
    }

    pub fn included_names(&self) -> impl Iterator<Item = &str> {
        self.keys(Role::Included)
    }

    fn add(&mut self, role: Role, key: &str) {
        self.keys[role as usize].extend([key, "\n"]);
    }

    fn add_fortran(&mut self, text: &Skimmed, language: Language) {
        self.add_definitions(text, language);
        let (renames, allocations) = (text.renames(), text.allocations());
        if self.keys(Role::Module).next().is_some() {
            renames.iter().for_each(|(local, remote)| self.add(Role::Rename, &format!("{local} {remote}")));
        }
        let allocated: BTreeSet<&str> = allocations.iter().flat_map(|it| names(&it.code)).collect();
        let in_directives = text.lines_with(&["$acc", "$omp"]).into_iter().flat_map(|it| names(text.at(it))).collect();
        for (role, mut keys) in [(Role::Allocated, allocated), (Role::InDirective, in_directives)] {
            let remote = renames.iter().filter(|it| keys.contains(it.0.as_str())).map(|it| it.1.as_str());
            keys.extend(Vec::from_iter(remote));
            keys.into_iter().for_each(|key| self.add(role, key));
        }
        if text.declares(Model::Acc) || text.declares(Model::Omp) {
            let scan = scan(text.as_str(), language);
            for model in [Model::Acc, Model::Omp] {
                for directive in scan.directives_in_all_arms(text.as_str(), &[], model) {
                    let list =
                        directive.text.as_str().trim_start().strip_prefix("declare").and_then(|it| it.split_once('('));
                    names(list.unwrap_or_default().1).for_each(|key| self.add(Role::Declared, key));
                }
            }
        }
    }

    fn add_definitions(&mut self, text: &Skimmed, language: Language) {
        let mut interfaces = 0_usize;
        let is_comment = |line: &&str| language == Language::FixedFortran && line.starts_with(['c', '*']);
        let lines = text.lines_with(&["module", "subroutine", "function", "interface", "program"]);
        let mut words = Vec::new();
        let lines = lines.into_iter().map(|line| text.at(line)).filter(|line| !is_comment(line));
        for statement in lines.flat_map(|line| before(line, b"!\"'").split(';')) {
            words.clear();
            words.extend(names(before(statement, b"=")));
            match words.as_slice() {
                ["end", "interface", ..] | ["endinterface", ..] => interfaces = interfaces.saturating_sub(1),
                ["interface", ..] | ["abstract", "interface"] => interfaces += 1,
                ["module", name] | ["submodule", .., name] => self.add(Role::Module, name),
                ["program", _] => self.add(Role::Program, ""),
                ["end", ..] => {}
                _ if interfaces > 0 => {}
                ["module", "procedure", name] => self.add(Role::Procedure, name),
                _ => {
                    let heading = words.windows(2).find(|pair| matches!(pair[0], "subroutine" | "function"));
                    heading.into_iter().for_each(|pair| self.add(Role::Procedure, pair[1]));
                }
            }
        }
    }
}

fn before<'t>(text: &'t str, signs: &[u8]) -> &'t str {
    &text[..text.bytes().position(|byte| signs.contains(&byte)).unwrap_or(text.len())]
}

/// Names that are followed by parentheses and then, before any semicolon, by a brace.
fn c_functions(source: &str, language: Language) -> Vec<&str> {
    let mut functions = Vec::new();
    let mut called = Vec::new();
    let (mut previous, mut depth, mut is_static) = (None, 0_usize, false);
    for token in Lexer::new(source, language).filter(|token| !token.is_blank()) {
        match token.text {
            "(" => {
                called
                    .extend(previous.filter(|name| depth == 0 && !matches!(*name, "if" | "for" | "while" | "switch")));
                depth += 1;
            }
            ")" => depth = depth.saturating_sub(1),
            "operator" => called.push(token.text),
            "static" => is_static |= depth == 0,
            "{" if !is_static => functions.append(&mut called),
            "{" | "}" | ";" => {
                called.clear();
                (depth, is_static) = (0, false);
            }
            _ => {}
        }
        previous = (token.kind == Kind::Name).then_some(token.text);
    }
    functions
}
