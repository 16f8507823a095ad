//! OpenACC allocates a declared allocatable on the device whenever the host does. OpenMP has to be told.

mod assignments;
mod conditional;
mod structures;

use std::slice::from_ref;

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Model, Span};
use accomp_host::analysis::allocation::{is_mirrored, moved, object, option};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::paths::path_to;
use accomp_host::tree::symbols::Storage;
use accomp_host::tree::{Body, Expr, ExprKind, Procedure, Stmt, StmtKind};
use accomp_mappings::Code;
use foldhash::HashSet;

use super::statements::Outcome;
use crate::base::diagnostic::Diagnostic;
use crate::input::builds;
use crate::input::file::is_preprocessed;
use crate::input::regions::Located;
use crate::syntax::beside::{one_line, surround};
use crate::syntax::case::Case;
use crate::syntax::changes::Changes;
use crate::syntax::lines::{Line, clause, fixed, omp};
pub use conditional::in_conditional_lines;
pub use structures::move_by_calls;

struct ModuleChoices(Vec<Span>);

pub struct Mirror<'m, 'a> {
    facts: &'m Facts<'a>,
    case: Case,
    procedure: &'a Procedure,
    statement: &'a Stmt,
    changes: Changes<'a>,
    diagnostics: Vec<Diagnostic>,
}

impl<'m, 'a> Mirror<'m, 'a> {
    /// The changes for a statement, if it allocates or frees a declared variable.
    pub fn of(facts: &'m Facts<'a>, case: Case, procedure: &'a Procedure, statement: &'a Stmt) -> Outcome<'a> {
        let mut mirror =
            Self { facts, case, procedure, statement, changes: Changes::default(), diagnostics: Vec::new() };
        mirror.statement();
        (mirror.changes, mirror.diagnostics)
    }

    fn statement(&mut self) {
        match &self.statement.kind {
            StmtKind::Allocate(objects) => {
                let variables = self.unmirrored(objects, Leaf::TargetEnterData);
                let succeeded = option(objects, "stat").map(|stat| format!("{} == 0", one_line(self.facts, stat.span)));
                let has_value = option(objects, "source").is_some();
                let entries = self.guarded(&variables, |group| vec![enter(group, has_value, succeeded.clone())]);
                self.surround("allocate", Vec::new(), entries);
            }
            StmtKind::Deallocate(objects) => {
                let variables = self.unmirrored(objects, Leaf::TargetExitData);
                // With `stat`, an object need not be allocated.
                let (may_fail, case) = (option(objects, "stat").is_some(), self.case);
                let exits = self.guarded(&variables, |group| {
                    let parts = group.chunks(if may_fail { 1 } else { group.len() });
                    parts.map(|part| leave(case, part, may_fail)).collect()
                });
                self.surround("deallocate", exits, Vec::new());
            }
            StmtKind::Expression(Expr { kind: ExprKind::Assign { target, value, .. }, .. }) => {
                self.assignment(target, value)
            }
            StmtKind::Expression(_) => {
                if let Some([from, to]) = moved(self.statement) {
                    self.move_alloc(from, to);
                }
            }
            _ => {}
        }
    }

    /// Storage that goes from one declared variable to another keeps its device copy.
    fn move_alloc(&mut self, from: &Expr, to: &Expr) {
        let is_kept = mirrored(self.facts, from).is_some() && mirrored(self.facts, to).is_some();
        let leaving = if is_kept { vec![to.clone()] } else { vec![from.clone(), to.clone()] };
        let (left, case) = (self.unmirrored(&leaving, Leaf::TargetExitData), self.case);
        let exits = self.guarded(&left, |group| group.iter().map(|it| leave(case, &[it], true)).collect());
        let entered = self.unmirrored(from_ref(to), Leaf::TargetEnterData);
        let entries = self
            .guarded(&entered, |group| vec![enter(group, !is_kept, group.first().map(|it| is_allocated(case, it)))]);
        self.surround("call", exits, entries);
    }

    /// The lines for some variables, under the `#if` of their `declare` where another file has that under one.
    fn guarded(&mut self, variables: &[Variable], lines: impl Fn(&[&Variable]) -> Vec<Line>) -> Vec<Line> {
        let mut groups: Vec<(Option<String>, Vec<&Variable>)> = Vec::new();
        for variable in variables {
            let test = self.test_for(variable);
            match groups.iter_mut().find(|(known, _)| *known == test) {
                Some((_, group)) => group.push(variable),
                None => groups.push((test, vec![variable])),
            }
        }
        let guarded = |(test, group): (Option<String>, Vec<&Variable>)| {
            let (start, end) = test.map(|test| (format!("#if {test}"), "#endif".to_owned())).unzip();
            start.map(Line::Preprocessor).into_iter().chain(lines(&group)).chain(end.map(Line::Preprocessor))
        };
        groups.into_iter().flat_map(guarded).collect()
    }

    fn test_for(&mut self, variable: &Variable) -> Option<String> {
        let (facts, span) = (self.facts, self.statement.span);
        let condition = facts.declared(variable)?.condition?;
        if is_preprocessed(facts.index(), facts.source, facts.language, facts.scan())
            && condition.can_be_repeated(facts.scan(), span.start)
        {
            return Some(condition.test);
        }
        if condition.is_stated {
            return None;
        }
        let message = format!(
            "`{}` is declared for the device only if `{}`, and that test cannot be repeated here",
            variable.name, condition.test
        );
        let help = "give its macros with `-D` if every offloading build has them, or have this file preprocessed with the same headers";
        self.diagnostics.push(Diagnostic::new(Code::ResidentData, span, message).with_help(help));
        None
    }

    /// The declared variables among the objects that no OpenMP directive beside the statement has moved yet.
    fn unmirrored(&mut self, objects: &[Expr], leaf: Leaf) -> Vec<Variable> {
        let mut variables: Vec<Variable> = objects.iter().filter_map(|it| mirrored(self.facts, it)).collect();
        if variables.is_empty() {
            return variables;
        }
        if let Some(&(body, position)) = path_to(&self.procedure.body, self.statement).last() {
            let gap = gap(body, position + usize::from(leaf == Leaf::TargetEnterData));
            let done = moved_in(self.facts, gap, leaf);
            let (before, after) =
                (body.statements.iter().take(position).rev(), body.statements.iter().skip(position + 1));
            let has_call = |variable: &Variable| match leaf {
                Leaf::TargetEnterData => structures::is_moved_by(self.facts, after.clone(), variable),
                _ => structures::is_moved_by(self.facts, before.clone(), variable),
            };
            variables.retain(|variable| !done.contains(&variable.key) && !has_call(variable));
        }
        let causes = variables.iter().filter_map(|it| self.facts.declared(it)?.offset).map(Span::at);
        // Builds may differ in the module that they use, and the directive then goes under a copy of that `#if`.
        let (facts, start) = (self.facts, self.statement.span.start);
        let choices = facts.summary(&[], || {
            let choices = builds::choices_of_module(facts.source, facts.scan()).into_iter();
            ModuleChoices(choices.map(|index| facts.scan().conditionals[index].span).collect())
        });
        let is_in_scope = |it: &Span| facts.scope_around(it.start).is_some_and(|scope| scope.span.holds(start));
        let choice = choices.0.iter().rfind(|it| it.end <= start && is_in_scope(it));
        self.changes.cause = causes.chain(choice.copied()).chain(self.changes.cause).reduce(Span::to);
        variables
    }

    fn surround(&mut self, keyword: &str, before: Vec<Line>, after: Vec<Line>) {
        if !before.is_empty() || !after.is_empty() {
            let outcome = surround(self.facts, &mut self.changes, (self.statement, keyword), before, after);
            self.diagnostics.extend(outcome.err());
        }
    }
}

/// `always` refreshes the descriptor, which a variable in `declare target` has on the device from the start.
fn enter(variables: &[&Variable], has_value: bool, condition: Option<String>) -> Line {
    let is_static = |it: &&Variable| it.symbol.as_ref().is_none_or(|it| it.storage == Storage::Static);
    let modifiers = ["always", if has_value { "to" } else { "alloc" }];
    let modifiers = &modifiers[usize::from(!variables.iter().any(is_static))..];
    transfer(Leaf::TargetEnterData, modifiers, variables, condition)
}

/// The keys of the variables that the OpenMP directives with this leaf name in `span`, under whichever `#if`.
fn moved_in(facts: &Facts, span: Span, leaf: Leaf) -> HashSet<String> {
    let all = facts.summary(&[], || {
        let all = facts.scan().directives_in_all_arms(facts.source, facts.index().0.defines(), Model::Omp);
        all.into_iter().map(|raw| Located::parse(raw, facts.language)).collect::<Vec<Located>>()
    });
    let later = &all[all.partition_point(|it| it.position().start < span.start)..];
    let inside = later.iter().take_while(|it| it.position().start < span.end).filter(|it| it.syntax.has(leaf));
    let variables = inside.flat_map(|it| &it.syntax.clauses).flat_map(|clause| clause.variables());
    variables.map(|it| it.text.text.to_ascii_lowercase()).collect()
}

/// The directive that frees the device copies of variables. If they may have no storage, the first is tested.
pub fn leave(case: Case, variables: &[&Variable], may_be_absent: bool) -> Line {
    let condition = variables.first().filter(|_| may_be_absent).map(|first| is_allocated(case, first));
    transfer(Leaf::TargetExitData, &["delete"], variables, condition)
}

fn is_allocated(case: Case, variable: &Variable) -> String {
    let is_pointer = variable.symbol.as_ref().is_some_and(|it| it.attributes.pointer);
    format!("{}({})", case.apply(if is_pointer { "associated" } else { "allocated" }), variable.name)
}

fn transfer(leaf: Leaf, modifiers: &[&str], variables: &[&Variable], condition: Option<String>) -> Line {
    let map = clause(ClauseKind::Map, modifiers, variables.iter().map(|it| it.name.clone()));
    omp(&[leaf], [map].into_iter().chain(condition.map(|it| fixed(ClauseKind::If, &it))).collect()).line()
}

/// The space before the statement at `position`.
fn gap(body: &Body, position: usize) -> Span {
    let previous = position.checked_sub(1).and_then(|it| body.statements.get(it));
    let end = body.statements.get(position).map_or(body.span.end, |it| it.span.start);
    Span::new(previous.map_or(body.span.start, |it| it.span.end).min(end), end)
}

fn mirrored(facts: &Facts, expr: &Expr) -> Option<Variable> {
    object(facts, expr).filter(|variable| is_mirrored(facts, variable))
}
