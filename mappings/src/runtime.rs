//! The runtime libraries of both models: their names, and the calls that have a direct form in the other.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::profile::Version;

/// A directive model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Acc,
    Omp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Family {
    C,
    Fortran,
}

/// Whether a row that names `language`, or none, applies.
fn admits(language: Option<Family>, is_fortran: bool) -> bool {
    language.is_none_or(|language| (language == Family::Fortran) == is_fortran)
}

/// A set of names that a program includes or uses.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Library {
    pub model: Side,
    #[serde(default)]
    pub is_support: bool,
    pub headers: Vec<String>,
    pub modules: Vec<String>,
}

/// One call in both models. The table explains the fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    acc: Vec<String>,
    omp: String,
    to: Option<Side>,
    language: Option<Family>,
    #[serde(default)]
    pub unless: Vec<String>,
    #[serde(default)]
    pub outside_teams: bool,
    #[serde(default)]
    pub is_statement: bool,
    #[serde(default)]
    pub takes_literal: bool,
    pub since: Option<Version>,
}

/// Names that fare alike. The table explains the fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Names {
    pub model: Option<Side>,
    #[serde(default)]
    routines: String,
    #[serde(default)]
    constants: String,
    language: Option<Family>,
    pub vendor: Option<String>,
    missing: Option<String>,
}

/// One name of a runtime library.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub text: &'static str,
    pub is_routine: bool,
    pub group: &'static Names,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    library: [Library; 4],
    call: Vec<Call>,
    names: Vec<Names>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| crate::load(include_str!("../runtime.toml")));
static NAMES: LazyLock<HashMap<&str, Name>> = LazyLock::new(|| Name::all().map(|name| (name.text, name)).collect());

impl Library {
    pub fn all() -> &'static [Self] {
        &TABLE.library
    }

    pub fn of(model: Side, is_support: bool) -> &'static Self {
        let [first, ..] = &TABLE.library;
        Self::all().iter().find(|it| it.model == model && it.is_support == is_support).unwrap_or(first)
    }

    /// The header or module to write.
    pub fn name(&self, is_fortran: bool) -> &str {
        if is_fortran { &self.modules } else { &self.headers }.first().map_or("", String::as_str)
    }
}

impl Call {
    /// The rows for one direction, each with a form that it reads and the form that it writes.
    pub fn all(to: Side, is_fortran: bool) -> impl Iterator<Item = (&'static Self, &'static str, &'static str)> {
        let applies = move |call: &&Self| call.to.is_none_or(|only| only == to) && admits(call.language, is_fortran);
        TABLE.call.iter().filter(applies).flat_map(move |call| {
            let forms = call.acc.iter().take(if to == Side::Omp { usize::MAX } else { 1 });
            forms.map(move |acc| match to {
                Side::Omp => (call, acc.as_str(), call.omp.as_str()),
                Side::Acc => (call, call.omp.as_str(), acc.as_str()),
            })
        })
    }
}

impl Name {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.names.iter().flat_map(|group| {
            let named = move |is_routine| move |text| Self { text, is_routine, group };
            let routines = group.routines.split_whitespace().map(named(true));
            routines.chain(group.constants.split_whitespace().map(named(false)))
        })
    }

    pub fn find(text: &str) -> Option<Self> {
        NAMES.get(text).copied()
    }

    /// What to do, if the name has no translation.
    pub fn missing(self, is_fortran: bool) -> Option<&'static str> {
        self.group.missing.as_deref().filter(|_| admits(self.group.language, is_fortran))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_listed_twice() {
        assert_eq!(Name::all().count(), NAMES.len());
    }

    #[test]
    fn both_forms_of_a_call_have_known_names_and_the_same_arguments() {
        let holes = |form: &'static str| form.split('$').skip(1).map(|rest| rest.chars().next()).collect::<Vec<_>>();
        for (_, from, to) in Call::all(Side::Omp, false).chain(Call::all(Side::Omp, true)) {
            assert_eq!(holes(from), holes(to), "{from}");
            let words = [from, to].into_iter().flat_map(|form| form.split(['(', ')', ',', ' ', '!']));
            for word in words.filter(|word| word.contains('_')) {
                assert!(Name::find(word).is_some(), "{word}");
            }
        }
    }
}
