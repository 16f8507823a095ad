//! Where statements reach one piece of storage under two names, of which one is an `associate` name.

use accomp_grammar::{Span, words};

use super::{Access, Collector, Effects, Mode, Reference, Step};
use crate::facts::{Facts, Variable};
use crate::tree::Stmt;

/// The `associate` name from outside `span` through which an access reaches its variable.
pub fn name_behind(facts: &Facts, access: &Access, span: Span) -> Option<Variable> {
    let spelt = facts.variable(words(access.span.of(facts.source)).next()?, access.span.start);
    (spelt != access.variable && !spelt.is_declared_in(span) && facts.selected(&spelt).is_some()).then_some(spelt)
}

/// A variable under whose name the statements also reach what the scalar `alias` stands for, and one name changes it.
pub fn second_name(facts: &Facts, statements: &[Stmt], alias: &Variable) -> Option<Variable> {
    let (base, members) = facts.selected(alias)?;
    let is_written = Effects::of(facts, statements).accesses_of(alias).any(|it| it.mode != Mode::Read);
    let overlaps = |Reference { access, steps, .. }: &Reference| {
        let (other, leading) = facts.selected(&access.variable).unwrap_or((access.variable.clone(), Vec::new()));
        let further = steps.iter().filter_map(|step| if let Step::Member(key) = step { Some(key) } else { None });
        other == base && leading.iter().chain(further).zip(&members).all(|(one, other)| one == other)
    };
    let matters = |it: &Reference| it.access.variable != *alias && (is_written || it.access.mode != Mode::Read);
    let references = Collector::over(facts, statements).references;
    references.into_iter().find(|it| matters(it) && overlaps(it)).map(|it| it.access.variable)
}
