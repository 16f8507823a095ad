//! The `#if` tests under which a directive stands, in a form that another file can repeat.

use accomp_grammar::Model;
use accomp_grammar::scan::{ArmId, PreprocessorKind, Scan, Test};

use super::scanned::Scanned;

/// What decides whether a build sees a directive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    /// As an `#if` spells it.
    pub test: String,
    /// The files that are included before the directive, and that may define the macros of the test.
    includes: Vec<String>,
    /// The test names a macro that its own file changes, or the guard of a model, or is fypp's.
    is_local: bool,
    /// The macros that were given with `-D` meet the test.
    pub is_stated: bool,
}

impl Condition {
    /// None if every build with the source model that sees `home` sees `offset` too.
    pub(super) fn at(file: &Scanned, offset: usize, home: usize) -> Option<Self> {
        let scan = file.view().scan;
        let holds_home = |arm: &ArmId| scan.conditionals[arm.conditional].arms[arm.arm].body.holds(home);
        let has_alternative = |&ArmId { conditional, arm }: &ArmId| {
            let written = &scan.conditionals[conditional].arms;
            let count = written.len() + usize::from(!written.iter().any(|it| matches!(it.test, Test::Else)));
            (0..count).any(|other| other != arm && file.can_be_built(&[ArmId { conditional, arm: other }]))
        };
        let around = std::iter::successors(scan.arm_at(offset), |arm| scan.conditionals[arm.conditional].parent);
        let deciding: Vec<ArmId> = around.take_while(|arm| !holds_home(arm)).filter(has_alternative).collect();
        let terms: Vec<String> = deciding.iter().rev().flat_map(|&arm| terms(scan, arm)).collect();
        let test = Some(joined(&terms, " && ")).filter(|test| !test.is_empty())?;

        let is_fypp = deciding.iter().any(|arm| scan.conditionals[arm.conditional].is_fypp(file.view().source));
        let is_local = is_fypp
            || test.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').any(|name| {
                scan.changes_of_macro(name, offset).len() > 0
                    || [Model::Acc, Model::Omp].iter().any(|it| it.guard() == name)
            });
        let is_stated = !file.defines.preferred.is_empty() && file.view().configuration.is_active(offset);
        Some(Self { is_stated, test, includes: includes(scan, offset).map(str::to_owned).collect(), is_local })
    }

    /// The condition that any of several holds.
    pub fn any(conditions: &[&Self]) -> Self {
        let tests: Vec<String> = conditions.iter().map(|it| it.test.clone()).collect();
        Self {
            test: joined(&tests, " || "),
            includes: conditions.iter().flat_map(|it| it.includes.clone()).collect(),
            is_stated: conditions.iter().any(|it| it.is_stated),
            is_local: conditions.iter().any(|it| it.is_local),
        }
    }

    /// Whether the test means the same at a place in another file.
    pub fn can_be_repeated(&self, scan: &Scan, offset: usize) -> bool {
        let mut names = self.test.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        !self.is_local
            && names.all(|name| scan.changes_of_macro(name, offset).len() == 0)
            && self.includes.iter().all(|name| includes(scan, offset).any(|included| included == name))
    }
}

fn includes(scan: &Scan, before: usize) -> impl Iterator<Item = &str> {
    scan.preprocessor.iter().take_while(move |line| line.span.start < before).filter_map(|line| match &line.kind {
        PreprocessorKind::Include { name, .. } => Some(name.text.as_str()),
        _ => None,
    })
}

/// An arm is taken if the tests before it fail, and its own holds.
fn terms(scan: &Scan, ArmId { conditional, arm }: ArmId) -> impl Iterator<Item = String> {
    let arms = scan.conditionals[conditional].arms.iter().take(arm + 1).enumerate();
    arms.filter_map(move |(position, it)| match (&it.test, position == arm) {
        (Test::Defined(name), true) | (Test::Undefined(name), false) => Some(format!("defined({})", name.text)),
        (Test::Defined(name), false) | (Test::Undefined(name), true) => Some(format!("!defined({})", name.text)),
        (Test::Expression(test), true) => Some(test.as_str().trim().to_owned()),
        (Test::Expression(test), false) => Some(format!("!({})", test.as_str().trim())),
        (Test::Else, _) => None,
    })
}

fn joined(terms: &[String], operator: &str) -> String {
    let enclosed = |term: &String| match terms.len() > 1 && term.contains(['|', '&', '?']) {
        true => format!("({term})"),
        false => term.clone(),
    };
    terms.iter().map(enclosed).collect::<Vec<_>>().join(operator)
}
