//! Whether a counted loop's header tells how often it runs.

use super::Collector;
use crate::facts::Facts;
use crate::tree::symbols::Type;
use crate::tree::{Binary, Counter, Expr, ExprKind, Unary};

/// The C functions with a real result that are common in a loop's bound.
const REAL_FUNCTIONS: [&str; 12] =
    ["sqrt", "cbrt", "pow", "exp", "exp2", "log", "log2", "log10", "ceil", "floor", "round", "fabs"];

/// How C's test compares the index, taken as its left side, with the limit.
pub fn comparison(counter: &Counter) -> Option<Binary> {
    let ExprKind::Binary { operator, left, .. } = &bare(counter.test.as_ref()?).kind else { return None };
    Some(match operator {
        _ if matches!(&bare(left).kind, ExprKind::Name(name) if *name == counter.index.text) => *operator,
        Binary::Less => Binary::Greater,
        Binary::LessOrEqual => Binary::GreaterOrEqual,
        Binary::Greater => Binary::Less,
        Binary::GreaterOrEqual => Binary::LessOrEqual,
        other => *other,
    })
}

pub fn constant_step(facts: &Facts, counter: &Counter) -> Option<i64> {
    counter.step.as_ref().map_or(Some(1), |step| facts.constant(step))
}

/// Why the number of iterations does not follow from the bounds and the step.
pub fn miscount(facts: &Facts, counter: &Counter) -> Option<&'static str> {
    let index = facts.variable(&counter.index.text, counter.index.span.start);
    match (comparison(counter), constant_step(facts, counter)) {
        _ if index.symbol.as_ref().is_some_and(|it| matches!(it.ty, Type::Real)) => Some("is not an integer"),
        (Some(Binary::Less | Binary::LessOrEqual), Some(..0))
        | (Some(Binary::Greater | Binary::GreaterOrEqual), Some(1..)) => Some("moves away from its bound"),
        _ => None,
    }
}

/// Whether a C expression is known to have a floating type.
pub fn is_real(facts: &Facts, expr: &Expr) -> bool {
    let text = expr.span.of(facts.source);
    match &expr.kind {
        ExprKind::Literal => facts.expanded(text, expr.span.start).split(['(', ')', ' ']).any(is_real_number),
        ExprKind::Parentheses(inner) | ExprKind::Unary { operator: Unary::Plus | Unary::Negate, operand: inner } => {
            is_real(facts, inner)
        }
        ExprKind::Binary {
            operator: Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide,
            left,
            right,
        } => is_real(facts, left) || is_real(facts, right),
        ExprKind::Call { callee, .. } => matches!(&callee.kind, ExprKind::Name(name)
            if REAL_FUNCTIONS.contains(&name.trim_start_matches("std::").trim_end_matches('f'))
                || facts.overloads(name, callee.span.start).iter().any(|it| matches!(it.ty, Type::Real))),
        ExprKind::Other(_) => ["(double)", "(float)"].iter().any(|cast| text.starts_with(cast)),
        _ => matches!(Collector::new(facts).type_of(expr), Some(Type::Real)),
    }
}

fn is_real_number(word: &str) -> bool {
    word.starts_with(|it: char| it.is_ascii_digit() || it == '.')
        && word.contains(['.', 'e', 'E'])
        && !word.contains(['x', 'X'])
}

fn bare(expr: &Expr) -> &Expr {
    if let ExprKind::Parentheses(inner) = &expr.kind { bare(inner) } else { expr }
}
