//! The effects of a statement without those of the statements inside it.

use super::{Effects, Part, effects};
use crate::facts::{Facts, Shape};
use crate::tree::{ExprKind, Stmt, StmtKind};

/// The values that a statement itself reads and writes, without its body. Asking for an array's shape reads none.
pub fn own_effects(facts: &Facts, statement: &Stmt) -> Effects {
    let mut inquiries = Vec::new();
    let mut pending = statement.own_expressions();
    let reads = pending.iter().copied().cloned().collect();
    while let Some(expression) = pending.pop() {
        let is_inquiry = |name: &str| {
            let at = expression.span.start;
            ["size", "lbound", "ubound", "present"].contains(&facts.language.key(name).as_ref())
                && !facts.variable(name, at).is_data()
                && facts.overloads(name, at).is_empty()
        };
        match &expression.kind {
            ExprKind::Call { callee, .. }
                if facts.language.is_fortran() && callee.base_name().is_some_and(is_inquiry) =>
            {
                inquiries.push(expression.span)
            }
            _ => pending.extend(expression.operands()),
        }
    }
    let mut found = effects(
        facts,
        &[Stmt { span: statement.span, label: None, kind: StmtKind::Other { reads, writes: Vec::new() } }],
    );
    found.accesses.retain(|access| {
        access.part != Part::Whole
            || facts.shape(&access.variable) == Shape::Scalar
            || !inquiries.iter().any(|it| it.contains(access.span))
    });
    found
}
