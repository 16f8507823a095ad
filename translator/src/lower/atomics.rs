//! Names for the operands of a Fortran `atomic`, where a compiler takes any part of the target's variable for the target.

use accomp_grammar::Span;
use accomp_grammar::syntax::ClauseKind;
use accomp_host::facts::Facts;
use accomp_host::tree::{Expr, ExprKind, Stmt};
use accomp_mappings::profile::Quirk;

use super::{Context, unused_name};
use crate::ir::Atomic;
use crate::syntax::beside::one_line;
use crate::syntax::changes::{Anchor, Changes};
use crate::syntax::lines::{Line, code};

/// Puts the names in the statements, and returns the lines before and after the construct.
pub fn name_operands<'a>(context: Context<'_, 'a>, atomic: &Atomic<'a>, changes: &mut Changes<'a>) -> [Vec<Line>; 2] {
    let (Context { facts, case, options }, site) = (context, &atomic.site);
    if !facts.language.is_fortran()
        || !options.capabilities.has_quirk(Quirk::AtomicNamesVariable)
        || site.statements.iter().any(|it| it.label.is_some())
        || atomic.form.iter().any(|it| it.0 == ClauseKind::Read)
    {
        return Default::default();
    }
    // Of the two statements of a capture, one only reads the other's target.
    let assignments = Vec::from_iter(site.statements.iter().filter_map(assignment));
    let is_atomic = |target: &Expr| assignments.len() == 1 || assignments.iter().any(|it| is_same(facts, it.1, target));
    let Some(&(target, value)) = assignments.iter().find(|it| is_atomic(it.0)) else { return Default::default() };

    let mut associations = Vec::new();
    for (number, operand) in (1..).zip(misread(facts, value, target)) {
        let name = unused_name(facts, &case.apply(&format!("operand{number}")), site.extent);
        associations.push(format!("{name} => {}", one_line(facts, operand)));
        changes.push(Anchor::Expression(operand), vec![code(0, name)]);
    }
    if associations.is_empty() {
        return Default::default();
    }
    let start = format!("{} ({})", case.apply("associate"), associations.join(", "));
    [start, case.apply("end associate")].map(|it| vec![code(0, it)])
}

/// Its target and its value.
fn assignment(statement: &Stmt) -> Option<(&Expr, &Expr)> {
    match &statement.own_expressions().into_iter().next()?.kind {
        ExprKind::Assign { target, value, .. } => Some((target, value)),
        _ => None,
    }
}

/// The largest parts of `value` that name the target's variable, and not the target.
fn misread(facts: &Facts, value: &Expr, target: &Expr) -> Vec<Span> {
    let is_variable = |it: &Expr| matches!(&it.kind, ExprKind::Name(name) if target.base_name().is_some_and(|base| base.eq_ignore_ascii_case(name)));
    if is_same(facts, value, target) || !has(value, &is_variable) {
        Vec::new()
    } else if matches!(value.kind, ExprKind::Keyword { .. }) || has(value, &|it| is_same(facts, it, target)) {
        value.operands().into_iter().flat_map(|it| misread(facts, it, target)).collect()
    } else {
        vec![value.span]
    }
}

fn has(expression: &Expr, is_wanted: &impl Fn(&Expr) -> bool) -> bool {
    is_wanted(expression) || expression.operands().into_iter().any(|it| has(it, is_wanted))
}

fn is_same(facts: &Facts, one: &Expr, other: &Expr) -> bool {
    let squeezed = |it: &Expr| one_line(facts, it.span).to_ascii_lowercase().replace(char::is_whitespace, "");
    squeezed(one) == squeezed(other)
}
