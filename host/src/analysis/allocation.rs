//! Where Fortran gives a variable storage, and where it takes that away.

use std::slice::from_ref;

use accomp_grammar::syntax::ClauseKind;
use foldhash::HashSet;

use crate::facts::{Declared, Facts, Variable};
use crate::tree::paths::path_to;
use crate::tree::{Expr, ExprKind, Procedure, Stmt, StmtKind};

/// Whether a variable gets device storage at each `allocate`. If its module is out of sight now, the earlier answer
/// stands, so that a refresh never takes a needed line away.
pub fn is_mirrored(facts: &Facts, variable: &Variable) -> bool {
    let Some(symbol) = &variable.symbol else { return facts.index().0.was_mirrored(&variable.key) };
    let creates = |it: Declared| !matches!(it.clause, ClauseKind::Present | ClauseKind::Deviceptr | ClauseKind::Link);
    symbol.is_dynamic() && facts.declared(variable).is_some_and(creates)
}

/// The whole variable that an object of `allocate` or `deallocate` is.
pub fn object(facts: &Facts, expr: &Expr) -> Option<Variable> {
    let whole = if let ExprKind::Call { callee, .. } = &expr.kind { callee } else { expr };
    if let ExprKind::Name(name) = &whole.kind { Some(facts.variable(name, whole.span.start)) } else { None }
}

pub fn option<'e>(arguments: &'e [Expr], wanted: &str) -> Option<&'e Expr> {
    arguments.iter().find_map(|argument| match &argument.kind {
        ExprKind::Keyword { name, value } if name.eq_ignore_ascii_case(wanted) => Some(&**value),
        _ => None,
    })
}

/// The arguments of a call of the intrinsic with this name.
fn arguments_of<'e>(expr: &'e Expr, intrinsic: &str) -> Option<&'e [Expr]> {
    let ExprKind::Call { callee, arguments } = &expr.kind else { return None };
    matches!(&callee.kind, ExprKind::Name(name) if name.eq_ignore_ascii_case(intrinsic)).then_some(arguments)
}

/// The source and the destination of a `move_alloc`.
pub fn moved(statement: &Stmt) -> Option<[&Expr; 2]> {
    let StmtKind::Expression(call) = &statement.kind else { return None };
    let arguments = arguments_of(call, "move_alloc")?;
    Some([option(arguments, "from").or(arguments.first())?, option(arguments, "to").or(arguments.get(1))?])
}

fn is_among(facts: &Facts, objects: &[Expr], variable: &Variable) -> bool {
    objects.iter().any(|it| object(facts, it).as_ref() == Some(variable))
}

/// The variables that some statements give storage.
struct Allocated(HashSet<Variable>);

/// Whether any of the statements may give the variable storage.
pub fn allocates(facts: &Facts, statements: &[Stmt], variable: &Variable) -> bool {
    let allocated = facts.summary(statements, || {
        let mut allocated = HashSet::default();
        let mut add = |statement: &Stmt| match &statement.kind {
            StmtKind::Allocate(objects) => allocated.extend(objects.iter().filter_map(|it| object(facts, it))),
            StmtKind::Expression(Expr { kind: ExprKind::Assign { target, .. }, .. }) => {
                allocated.extend(object(facts, target).filter(|_| matches!(target.kind, ExprKind::Name(_))));
            }
            _ => allocated.extend(moved(statement).and_then(|[_, to]| object(facts, to))),
        };
        statements.iter().for_each(|statement| statement.walk(&mut add));
        Allocated(allocated)
    });
    allocated.0.contains(variable)
}

/// Whether a local variable may be allocated at a jump out of its procedure, or else at the procedure's end.
pub fn may_be_allocated(facts: &Facts, procedure: &Procedure, variable: &Variable, jump: Option<&Stmt>) -> bool {
    let body = &*procedure.body;
    if facts.procedures_inside(procedure).any(|inner| allocates(facts, &inner.body.statements, variable)) {
        return true;
    }
    // Back from the exit, to the last statement that settles it. Control may come to a label from anywhere.
    let path = jump.map_or_else(|| vec![(body, body.statements.len())], |jump| path_to(body, jump));
    for &(list, position) in path.iter().rev() {
        let comes_back =
            |it: &Stmt| it.label.is_some() || (it.as_loop().is_some() && allocates(facts, from_ref(it), variable));
        if list.statements.get(position).is_some_and(comes_back) {
            return true;
        }
        for earlier in list.statements.iter().take(position).rev() {
            if frees(earlier, &|objects| is_among(facts, objects, variable)) {
                return false;
            }
            if earlier.label.is_some() || allocates(facts, from_ref(earlier), variable) {
                return true;
            }
        }
    }
    false
}

/// Whether a statement is `deallocate(x)` or `if (allocated(x)) deallocate(x)`.
fn frees(statement: &Stmt, names: &impl Fn(&[Expr]) -> bool) -> bool {
    match &statement.kind {
        StmtKind::Deallocate(objects) => names(objects),
        StmtKind::If(branches) if let [only] = branches.as_slice() => {
            only.condition.as_ref().and_then(|it| arguments_of(it, "allocated")).is_some_and(names)
                && only.body.statements.last().is_some_and(|last| frees(last, names))
        }
        _ => false,
    }
}
