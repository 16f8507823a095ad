//! The parts of structures that some statements use.

use std::collections::BTreeMap;

use accomp_grammar::syntax::{Selector, Subscript};
use accomp_grammar::{Span, Text};
use accomp_host::analysis::{Effects, Mode};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::symbols::{Class, Type};
use accomp_host::tree::{Expr, ExprKind, Stmt, each_expression};

use crate::ir::Item;

/// One use of a structure.
pub struct Path {
    /// The longest part that ends in a name, and that is the same all through the statements. It may be the variable.
    pub item: Item,
    pub span: Span,
    pub is_written: bool,
    pub is_conditional: bool,
}

/// The uses of the variables that `is_wanted` picks, each in source order.
pub fn paths(
    facts: &Facts,
    statements: &[Stmt],
    is_wanted: impl Fn(&Variable) -> bool,
) -> BTreeMap<Variable, Vec<Path>> {
    let (effects, mut found) = (Effects::of(facts, statements), BTreeMap::<Variable, Vec<Path>>::new());
    let mut covered = Span::default();
    each_expression(statements, &mut |expression, is_conditional| {
        let Some(name) = expression.base_name() else { return };
        // The parts of a designator start where it does, and are visited after it.
        let span = expression.span;
        let is_part = span.start == covered.start && span.end < covered.end;
        let variable = facts.variable(name, span.start);
        if !is_part && is_wanted(&variable) {
            covered = span;
            let is_written = effects.accesses_in(span).any(|it| it.span.start == span.start && it.mode != Mode::Read);
            let item = fixed_part(facts, &effects, &variable, expression);
            found.entry(variable).or_default().push(Path { item, span, is_written, is_conditional });
        }
    });
    found
}

fn fixed_part(facts: &Facts, effects: &Effects, variable: &Variable, designator: &Expr) -> Item {
    let mut steps = Vec::from_iter(std::iter::successors(Some(designator), |it| match &it.kind {
        ExprKind::Index { base, .. } | ExprKind::Member { base, .. } | ExprKind::Call { callee: base, .. } => {
            Some(base)
        }
        _ => None,
    }));
    steps.pop();
    let text = |text: String| Text { text, span: Span::default() };
    let index = |subscript: &Expr| match &subscript.kind {
        ExprKind::Integer(value) => Some(Subscript::Index(text(value.to_string()))),
        ExprKind::Name(name) => {
            let index = facts.variable(name, subscript.span.start);
            let is_fixed = index.symbol.as_ref().is_some_and(|it| matches!(it.ty, Type::Integer))
                && effects.accesses_of(&index).all(|it| it.mode == Mode::Read);
            is_fixed.then(|| Subscript::Index(text(name.clone())))
        }
        _ => None,
    };
    let (mut item, mut named) = (Item::implied(variable), 0);
    let mut ty = variable.symbol.as_ref().map_or(Type::Unknown, |it| it.ty.clone());
    for step in steps.into_iter().rev() {
        match (&step.kind, &ty) {
            (ExprKind::Member { name, arrow, .. }, Type::Named(_) | Type::Pointer(_)) if !*arrow || named == 0 => {
                let member = facts.members_named(&ty, name, step.span.start).into_iter().next();
                let Some(member) = member.filter(|it| matches!(it.class, Class::Variable)) else { break };
                item.designator.selectors.push(Selector::Member { name: text(name.clone()), arrow: *arrow });
                (ty, named) = (member.ty.clone(), item.designator.selectors.len());
            }
            (ExprKind::Call { arguments, .. }, Type::Array { element, .. }) => {
                let Some(subscripts) = arguments.iter().map(index).collect() else { break };
                item.designator.selectors.push(Selector::Subscripts(subscripts));
                ty = Type::clone(element);
            }
            _ => break,
        }
    }
    item.truncate(facts.language, named);
    item
}
