//! The globals that device procedures use. No clause of a region can bring them there.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use accomp_grammar::scan::RawDirective;
use accomp_grammar::syntax::{Clause, ClauseKind};
use accomp_grammar::{Language, Model, Span, Text, words};
use accomp_host::analysis::reach::globals;
use accomp_host::analysis::{Effects, Mode, Part};
use accomp_host::facts::{Definition, Facts, Mark, Shape, Variable};
use accomp_host::tree::Procedure;
use accomp_host::tree::symbols::Symbol;
use accomp_mappings::Code;

use super::{Reach, mark};
use crate::base::diagnostic::Diagnostic;
use crate::input::landmarks::Landmarks;
use crate::ir::{Item, Resident};

impl<'a> Reach<'_, 'a> {
    pub(super) fn globals(&mut self, procedure: &Procedure) {
        let facts = self.facts;
        for variable in globals(facts, procedure) {
            let Some(symbol) = variable.symbol.as_ref().filter(|it| !self.needs_nothing(&variable, it)) else {
                continue;
            };
            let effects = Effects::of(facts, &procedure.body.statements);
            let span = effects.accesses_of(&variable).next().map_or(procedure.name.span, |it| it.span);
            let is_own = has_own_definition(facts, &variable, symbol);
            let home = facts.widest_declaration(&variable).and_then(|it| facts.located(&it));
            let is_linked = || self.to == Model::Omp && can_be_linked(facts, &variable);
            match home {
                _ if is_own && (symbol.attributes.constant || keeps_first_value(facts, &variable, symbol)) => {
                    self.declare(&variable, symbol, false);
                }
                Some(Definition::Elsewhere(home)) if symbol.attributes.constant || is_linked() => {
                    self.rely_on(&home, &Text { text: variable.name.clone(), span });
                }
                Some(Definition::Here(_)) if is_linked() => self.declare(&variable, symbol, true),
                _ => {
                    let directive = if self.to == Model::Omp { "declare create" } else { "declare target" };
                    let (name, user) = (&variable.name, &procedure.name.text);
                    let message =
                        format!("`{user}` runs on the device and uses the global `{name}`, which has no `{directive}`");
                    let help =
                        format!("pass `{name}` as an argument, or name it in `{directive}` and set it with `update`");
                    // The source's own compiler rejects this, so no build of the program can have that arm.
                    let is_dead = facts.scan().arm_at(procedure.name.span.start).is_some()
                        && mark(facts, procedure) != Mark::None
                        && names(facts, &variable.key).next().is_none()
                        && is_own;
                    let code = if is_dead { Code::HostOnlyCall } else { Code::DeviceProcedure };
                    self.diagnostics.push(Diagnostic::new(code, span, message).with_help(help));
                }
            }
        }
    }

    /// Any other is refused where it is used.
    pub(super) fn global_for_others(&mut self, variable: &Variable) {
        let Some(symbol) = variable.symbol.as_ref().filter(|it| !self.needs_nothing(variable, it)) else { return };
        if symbol.attributes.constant && has_own_definition(self.facts, variable, symbol) {
            self.declare(variable, symbol, false);
        } else if self.to == Model::Omp && can_be_linked(self.facts, variable) {
            self.declare(variable, symbol, true);
        }
    }

    fn needs_nothing(&self, variable: &Variable, symbol: &Symbol) -> bool {
        let facts = self.facts;
        let is_folded = facts.language == Language::Cpp
            && symbol.attributes.value.is_some()
            && facts.shape(variable) == Shape::Scalar;
        is_folded
            || self.is_unified && !symbol.attributes.constant
            || symbol.attributes.cuda
            || facts.resident(variable).is_some()
            || facts.declared(variable).is_some()
            || symbol
                .attributes
                .common
                .as_ref()
                .is_some_and(|block| names(facts, &format!("/{block}/")).next().is_some())
    }

    fn declare(&mut self, variable: &Variable, symbol: &Symbol, is_linked: bool) {
        if self.variables.iter().all(|it| it.item.variable != *variable)
            && !(is_linked && is_declared_in_an_arm(self.facts, variable))
        {
            // The directive stands beside the declaration, where the name needs no qualifier.
            let mut item = Item::implied(variable);
            item.designator.text = Text { text: symbol.name.text.clone(), span: symbol.declaration };
            self.variables.push(Resident { item, is_linked });
        }
    }
}

/// The builds of other files that need it on the device are those that take that arm.
fn is_declared_in_an_arm(facts: &Facts, variable: &Variable) -> bool {
    let declares = |raw: &RawDirective| {
        let list = raw.text.as_str().trim_start().to_ascii_lowercase();
        list.starts_with("declare") && words(raw.text.as_str()).any(|it| facts.language.key(it) == variable.key)
    };
    let all = || facts.scan().directives_in_all_arms(facts.source, facts.index().0.defines(), Model::Acc);
    !facts.scan().conditionals.is_empty() && all().iter().any(declares)
}

fn has_own_definition(facts: &Facts, variable: &Variable, symbol: &Symbol) -> bool {
    let is_extern = || symbol.declaration.of(facts.source).starts_with("extern") && !has_first_value(facts, symbol);
    variable.symbol.as_ref().is_some_and(|it| facts.is_own(it))
        && symbol.attributes.common.is_none()
        && !symbol.name.text.contains("::")
        && !is_extern()
}

fn has_first_value(facts: &Facts, symbol: &Symbol) -> bool {
    let rest = Span::new(symbol.name.span.end, symbol.declaration.end.max(symbol.name.span.end)).of(facts.source);
    let mut depth = 0_usize;
    let signs = rest.chars().filter(|sign| {
        depth = (depth + usize::from(matches!(sign, '(' | '['))).saturating_sub(matches!(sign, ')' | ']').into());
        depth == 0
    });
    signs.take_while(|&it| it != ',').any(|it| matches!(it, '=' | '{'))
}

/// Whether it has an initial value that nothing changes, on the host or the device.
fn keeps_first_value(facts: &Facts, variable: &Variable, symbol: &Symbol) -> bool {
    let writes = |procedure: &Procedure| {
        Effects::of(facts, &procedure.body.statements)
            .accesses_of(variable)
            .any(|it| it.mode != Mode::Read || it.part == Part::Target)
    };
    has_first_value(facts, symbol)
        && !symbol.attributes.pointer
        && facts.shape(variable) != Shape::Pointer
        && !facts.program.procedures.iter().any(writes)
        && is_only_here(facts, variable)
}

fn is_only_here(facts: &Facts, variable: &Variable) -> bool {
    let (index, path) = facts.index();
    let is_static = variable
        .symbol
        .as_ref()
        .is_some_and(|it| facts.is_own(it) && it.declaration.of(facts.source).starts_with("static"));
    is_static && !super::is_header(facts)
        || index.files_that_mention(facts.language.is_fortran(), &variable.key, path).is_empty()
}

/// For each global that a file's directives give device storage, the files whose declarations of it they see.
#[derive(Default)]
struct Mapped(BTreeMap<String, BTreeSet<PathBuf>>);

impl Mapped {
    fn read(&mut self, facts: &Facts) {
        use ClauseKind::{Copy, Copyin, Copyout, Create, Map};
        for directive in Landmarks::of(facts).within(Span::new(0, facts.source.len())) {
            let clauses =
                directive.syntax.clauses.iter().filter(|it| matches!(it.kind, Copy | Copyin | Copyout | Create | Map));
            let named =
                clauses.flat_map(Clause::variables).map(|it| facts.variable(&it.base.text, directive.position().start));
            for variable in named.filter(|it| facts.is_global(it)) {
                self.0.entry(variable.key.clone()).or_default().extend(home_of(facts, &variable));
            }
        }
    }
}

fn home_of(facts: &Facts, variable: &Variable) -> Option<PathBuf> {
    match facts.located(&facts.widest_declaration(variable)?)? {
        Definition::Here(_) => Some(facts.index().1.to_owned()),
        Definition::Elsewhere(home) => Some(home.path),
    }
}

/// `link` leaves it to the program's directives when the device has a copy. Some have to map it, and all of those have
/// to see the declaration that gets the `link`. Neither flang nor gfortran handles it.
fn can_be_linked(facts: &Facts, variable: &Variable) -> bool {
    let is_constant = variable.symbol.as_ref().is_none_or(|it| it.attributes.constant);
    if facts.language.is_fortran() || is_constant || facts.shape(variable) == Shape::Pointer {
        return false;
    }
    let (index, path) = facts.index();
    let mut files =
        if is_only_here(facts, variable) { Vec::new() } else { index.files_that_mention(false, &variable.key, path) };
    files.push((path, facts.language));
    let seen = |(path, language)| facts.digest_of(path, language, Mapped::read).0.get(&variable.key).cloned();
    let homes = BTreeSet::from_iter(files.into_iter().filter_map(seen).flatten());
    homes.len() == 1 && homes.first() == home_of(facts, variable).as_ref()
}

/// The clauses of this file that name a variable.
fn names(facts: &Facts, key: &str) -> impl Iterator<Item = ClauseKind> {
    let mut found = Vec::new();
    for directive in Landmarks::of(facts).within(Span::new(0, facts.source.len())).iter().map(|it| &it.syntax) {
        for clause in directive.argument.iter().chain(&directive.clauses) {
            if clause.variables().any(|it| facts.language.key(&it.base.text).replace(' ', "") == key) {
                found.push(clause.kind);
            }
        }
    }
    found.into_iter()
}
