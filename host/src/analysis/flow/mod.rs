//! Where the value of a variable flows. Each answer errs on the side that keeps a program right.

mod graph;
mod liveness;
#[cfg(test)]
mod tests;

use accomp_grammar::Span;
use foldhash::HashSet;

use super::effects::Collector;
use crate::facts::{Facts, Variable};
use crate::tree::symbols::{Intent, Storage};
use crate::tree::{Expr, ExprKind, Jump, Procedure, ProcedureKind, Stmt, StmtKind};
use graph::{ENTRY, EXIT, Graph, Node, OUTSIDE};
use liveness::Liveness;

/// Whether one run of `statements` may read the value that `variable` had before it.
///
/// Loops whose span is in `hidden` have a copy of their own, so what their bodies do to it does not count.
pub fn reads_earlier_value(facts: &Facts, statements: &[Stmt], variable: &Variable, hidden: &[Span]) -> bool {
    let Some(first) = statements.first() else { return false };
    let graph = Graph::of(facts, statements);
    let exposure = Exposure::of(facts, variable, first.span.start);
    let search = Search { graph: &graph, variable, exposure, hidden, origin: None };
    search.reaching(search.reads())[ENTRY]
}

/// Whether every path through `statements` assigns the whole of `variable`.
pub fn always_writes(facts: &Facts, statements: &[Stmt], variable: &Variable) -> bool {
    let graph = Graph::of(facts, statements);
    let search = Search { graph: &graph, variable, exposure: Exposure::default(), hidden: &[], origin: None };
    !search.reaching(graph.ways_out(search.number()))[ENTRY]
}

/// Whether the value that `variable` has after the statements in `after` may be read.
///
/// With `within`, only reads before one run of those statements ends count. Without it, all reads do: those of
/// the rest of the procedure, of its callers, and of other procedures that can see the variable.
pub fn is_live_after(facts: &Facts, after: Span, within: Option<&[Stmt]>, variable: &Variable) -> bool {
    let Some(procedure) = facts.procedure_at(after.start) else { return true };
    // What a reference is bound to may be read under its own name.
    if within.is_none() && variable.is_reference() && !variable.is_declared_in(after) && is_local(variable) {
        return true;
    }
    let statements = within.unwrap_or(&procedure.body.statements);
    let graph = Graph::of(facts, statements);
    let exposure = Exposure::of(facts, variable, after.start);
    let outlives = !is_main(facts, procedure) && (exposure.to_pointers || outlives(facts, procedure, variable));
    let readers: &[usize] = match within {
        Some(_) => &[],
        None if outlives => &[OUTSIDE, EXIT],
        None => &[OUTSIDE],
    };
    let search = Search { graph: &graph, variable, exposure, hidden: &[], origin: Some(after) };
    facts.summary(statements, || Liveness::of(&graph)).after(after, &search, readers)
}

/// Whether a procedure that is called at `offset` may reach the variable other than through its arguments.
pub(super) fn is_exposed_to_calls(facts: &Facts, variable: &Variable, offset: usize) -> bool {
    Exposure::of(facts, variable, offset).to_calls
}

/// The statements that leave `statements` other than at their end or by stopping the program.
pub fn jumps_out(statements: &[Stmt]) -> Vec<&Stmt> {
    let mut labels = HashSet::default();
    statements.iter().for_each(|it| it.walk(&mut |statement| labels.extend(statement.label.as_deref())));
    let mut found = Vec::new();
    add_jumps_out(statements, &labels, &mut Vec::new(), &mut found);
    found
}

/// Whether the variable's address is kept anywhere in the procedure around `offset`.
pub(super) fn is_address_taken(facts: &Facts, variable: &Variable, offset: usize) -> bool {
    let is_taken_in = |procedure: &Procedure| {
        let statements = &procedure.body.statements;
        facts.summary(statements, || Addressed::of(facts, statements)).0.contains(variable)
    };
    facts.procedures_around(offset).any(is_taken_in)
}

/// The variables whose address some statements keep.
struct Addressed(HashSet<Variable>);

impl Addressed {
    fn of(facts: &Facts, statements: &[Stmt]) -> Self {
        let may_keep_address = |statement: &Stmt| {
            !facts.language.is_fortran()
                || matches!(statement.kind, StmtKind::Expression(Expr { kind: ExprKind::PointerAssign { .. }, .. }))
                || matches!(statement.kind, StmtKind::Other { .. } if statement.span.is_empty())
        };
        let mut found = Collector::new(facts);
        for statement in statements {
            statement.walk(&mut |inner| {
                if may_keep_address(inner) {
                    found.own(inner);
                }
            });
        }
        let addresses = found.references.into_iter().filter(|it| it.takes_address && !it.is_indirect());
        Self(addresses.map(|it| it.access.variable).collect())
    }
}

fn add_jumps_out<'a>(
    statements: &'a [Stmt],
    labels: &HashSet<&str>,
    around: &mut Vec<&'a Stmt>,
    found: &mut Vec<&'a Stmt>,
) {
    for statement in statements {
        let in_loop = |wanted: &Option<String>| {
            let is_named = |name: &Option<String>| {
                wanted.as_ref().is_none_or(|wanted| name.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(wanted)))
            };
            around.iter().filter_map(|it| it.as_loop()).any(|it| is_named(&it.name))
        };
        let leaves = match &statement.kind {
            StmtKind::Jump(Jump::Break(name)) => {
                !in_loop(name) && !around.iter().any(|it| matches!(it.kind, StmtKind::Switch { .. }))
            }
            StmtKind::Jump(Jump::Continue(name)) => !in_loop(name),
            StmtKind::Jump(Jump::Goto { labels: targets, .. }) => {
                targets.is_empty() || targets.iter().any(|it| !labels.contains(it.as_str()))
            }
            StmtKind::Jump(Jump::Return(_)) => true,
            _ => false,
        };
        found.extend(leaves.then_some(statement));
        around.push(statement);
        statement.bodies().into_iter().for_each(|body| add_jumps_out(&body.statements, labels, around, found));
        around.pop();
    }
}

fn is_local(variable: &Variable) -> bool {
    variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Local)
}

fn is_main(facts: &Facts, procedure: &Procedure) -> bool {
    procedure.kind == ProcedureKind::Program || !facts.language.is_fortran() && procedure.name.text == "main"
}

/// Whether the variable is still there when the procedure has returned.
fn outlives(facts: &Facts, procedure: &Procedure, variable: &Variable) -> bool {
    let is_own = variable.is_declared_in(procedure.span) && procedure.kind != ProcedureKind::Fragment;
    let is_result = facts.language.is_fortran() && procedure.name.text.eq_ignore_ascii_case(&variable.key);
    let lasts_one_call = variable
        .symbol
        .as_ref()
        .is_some_and(|it| matches!(it.storage, Storage::Local | Storage::Parameter(Intent::Value)));
    !is_own || is_result || !lasts_one_call
}

/// The ways in which code may read a variable without naming it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Exposure {
    to_calls: bool,
    to_pointers: bool,
}

impl Exposure {
    fn of(facts: &Facts, variable: &Variable, offset: usize) -> Self {
        let Some(symbol) = &variable.symbol else { return Self { to_calls: true, to_pointers: false } };
        let attributes = &symbol.attributes;
        let is_bound = attributes.reference && symbol.storage == Storage::Local;
        let to_pointers =
            attributes.target || attributes.pointer || is_bound || is_address_taken(facts, variable, offset);
        let is_shared = match facts.procedures_around(offset).find(|it| variable.is_declared_in(it.span)) {
            Some(owner) => {
                let is_user = |it: &Procedure| {
                    !it.span.holds(offset) && Graph::of(facts, &it.body.statements).variables.contains_key(variable)
                };
                attributes.common.is_some() || facts.procedures_inside(owner).any(is_user)
            }
            None => matches!(symbol.storage, Storage::Static | Storage::Member),
        };
        Self { to_calls: to_pointers || is_shared, to_pointers }
    }
}

/// Follows the value of one variable backwards, which visits only the nodes where that value matters.
struct Search<'a> {
    graph: &'a Graph,
    variable: &'a Variable,
    exposure: Exposure,
    hidden: &'a [Span],
    /// Where the value comes from, if that is among the statements.
    origin: Option<Span>,
}

impl Search<'_> {
    /// For each node, whether the value that comes to it may get to one of `pending` without being overwritten.
    fn reaching(&self, mut pending: Vec<usize>) -> Vec<bool> {
        let (nodes, number) = (&self.graph.nodes, self.number());
        let kills = |node: &Node| number.is_some_and(|it| node.kills.contains(&it)) && !self.is_hidden(node);
        let mut reaches = vec![false; nodes.len()];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut reaches[index], true) {
                pending.extend(nodes[index].previous.iter().filter(|&&it| !kills(&nodes[it])));
            }
        }
        reaches
    }

    /// The nodes that may read the value that comes to them.
    fn reads(&self) -> Vec<usize> {
        let (nodes, Exposure { to_calls, to_pointers }) = (&self.graph.nodes, self.exposure);
        let mut reads = self.number().map(|number| self.graph.readers[number].clone()).unwrap_or_default();
        if to_calls || to_pointers {
            let is_exposed = |node: &Node| to_calls && node.has_call || to_pointers && node.reads_indirectly;
            reads.extend((0..nodes.len()).filter(|&index| is_exposed(&nodes[index])));
        }
        reads.retain(|&index| !self.is_hidden(&nodes[index]));
        reads
    }

    fn number(&self) -> Option<usize> {
        self.graph.variables.get(self.variable).copied()
    }

    fn is_hidden(&self, node: &Node) -> bool {
        let loops = &self.graph.loops;
        std::iter::successors(node.in_loop, |&index| loops[index].outer).map(|index| &loops[index]).any(|scope| {
            let holds_origin = self.origin.is_some_and(|it| scope.span.contains(it) && scope.span != it);
            self.hidden.contains(&scope.span) || scope.own.contains(self.variable) && !holds_origin
        })
    }
}
