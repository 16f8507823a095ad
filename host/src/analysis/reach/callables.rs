//! What a C++ variable that is called like a function may hold.

use std::sync::Arc;

use accomp_grammar::Span;
use foldhash::HashSet;

use crate::analysis::effects::Typer;
use crate::facts::{Facts, Variable};
use crate::tree::symbols::{Storage, Symbol, unqualified};
use crate::tree::{Expr, ExprKind, Procedure, ProcedureKind};

#[derive(Default)]
pub struct Callables {
    /// The starts of lambdas in the file at hand.
    pub lambdas: Vec<usize>,
    /// Functions, and the `operator()` of classes.
    pub functions: Vec<Arc<Symbol>>,
    /// It may also hold what another file passes.
    pub is_open: bool,
    seen: HashSet<Variable>,
}

impl Callables {
    pub fn of(facts: &Facts, variable: &Variable) -> Self {
        let mut all = Self::default();
        all.add_variable(facts, variable);
        all
    }

    fn add_variable(&mut self, facts: &Facts, variable: &Variable) {
        let Some(symbol) = variable.symbol.as_ref().filter(|_| self.seen.insert(variable.clone())) else { return };
        let Some(at) = variable.declared_at else { return };
        self.functions.extend(facts.members_named(&symbol.ty, "operator()", at));
        if !matches!(symbol.storage, Storage::Parameter(_)) {
            return self.lambdas.extend(first_lambda(facts, Span::new(at, symbol.declaration.end)));
        }
        let passed = facts.procedure_at(at).map(|owner| arguments_for(facts, owner, at)).unwrap_or_default();
        self.is_open |= passed.is_empty();
        passed.into_iter().for_each(|argument| self.add_value(facts, argument));
    }

    fn add_value(&mut self, facts: &Facts, value: &Expr) {
        let offset = value.span.start;
        match &value.kind {
            ExprKind::Lambda(_) => self.lambdas.extend(first_lambda(facts, value.span)),
            ExprKind::Name(name) => {
                self.functions.extend(facts.overloads(name, offset));
                self.add_variable(facts, &facts.variable(name, offset));
            }
            ExprKind::Call { callee, arguments }
                if let [only] = arguments.as_slice()
                    && is_forwarding(callee) =>
            {
                self.add_value(facts, only);
            }
            _ => {
                let named = || facts.type_named(value.span.of(facts.source).split(['{', '<']).next()?.trim(), offset);
                match Typer::new(facts).type_of(value).or_else(named).filter(|ty| facts.is_record(ty)) {
                    Some(ty) => self.functions.extend(facts.members_named(&ty, "operator()", offset)),
                    None => self.is_open = true,
                }
            }
        }
    }
}

fn is_forwarding(callee: &Expr) -> bool {
    matches!(&callee.kind, ExprKind::Name(name) if matches!(&**name, "std::forward" | "std::move"))
}

fn first_lambda(facts: &Facts, span: Span) -> Option<usize> {
    let procedures = &facts.program.procedures;
    let next = procedures.get(procedures.partition_point(|it| it.span.start < span.start))?;
    (next.kind == ProcedureKind::Lambda && span.contains(next.span)).then_some(next.span.start)
}

/// What the calls in this file pass for the parameter that is declared at an offset.
fn arguments_for<'a>(facts: &Facts<'a>, owner: &Procedure, parameter: usize) -> Vec<&'a Expr> {
    let symbol = facts.defined_symbol(owner);
    let position =
        symbol.as_ref().and_then(|it| it.parameters()?.iter().position(|it| it.name.span.start == parameter));
    let (Some(position), mut pending, mut passed) = (position, Vec::new(), Vec::new()) else { return Vec::new() };
    for statement in facts.program.procedures.iter().flat_map(|it| &it.body.statements) {
        statement.walk(&mut |it| pending.extend(it.own_expressions()));
    }
    while let Some(expr) = pending.pop() {
        if let ExprKind::Call { callee, arguments } = &expr.kind
            && let ExprKind::Name(name) | ExprKind::Member { name, .. } = &callee.kind
            && unqualified(name) == owner.name.text
        {
            passed.extend(arguments.get(position));
        }
        pending.extend(expr.operands());
    }
    passed
}
