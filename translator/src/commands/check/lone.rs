//! Stores that only one iteration of a parallel loop makes, as under `if (i == 0)`.

use accomp_grammar::Span;
use accomp_host::analysis::{Access, Effects, Mode};
use accomp_host::facts::Variable;
use accomp_host::tree::{Binary, Expr, ExprKind, StmtKind, Unary};

use super::Checker;
use crate::input::regions::Place;
use crate::ir::{self, Loop};

impl<'a> Checker<'_, 'a> {
    /// Whether tests give each index of the loop one value, which is the same at all the variable's stores.
    pub(super) fn is_set_by_one_iteration(&self, variable: &Variable, node: &Loop<'a>) -> bool {
        let (facts, effects) = (self.facts, Effects::of(self.facts, node.site.statements));
        let is_invariant = |value: &Expr| {
            let changes = |it: &Access| effects.accesses_of(&it.variable).any(|it| it.mode != Mode::Read);
            !effects.accesses_in(value.span).any(changes)
                && !effects.calls.iter().any(|it| value.span.contains(it.span))
        };
        let value_at = |store: &Access, index: &Variable| {
            let is_index =
                |it: &Expr| matches!(&it.kind, ExprKind::Name(name) if facts.language.key(name) == index.key);
            let mut tests = self.tests_around(store.span, node.site.extent).into_iter();
            tests.find_map(|test| match &test.kind {
                ExprKind::Unary { operator: Unary::Not, operand } if is_index(operand) => Some("0".to_owned()),
                ExprKind::Binary { operator: Binary::Equal, left, right } => [(left, right), (right, left)]
                    .into_iter()
                    .find(|(one, other)| is_index(one) && is_invariant(other))
                    .map(|(_, value)| self.text(value.span)),
                _ => None,
            })
        };
        let stores = Vec::from_iter(effects.accesses_of(variable).filter(|it| it.mode != Mode::Read));
        ir::indices(facts, &node.nest).iter().all(|index| {
            let first = stores.first().and_then(|it| value_at(it, index));
            first.is_some() && stores.iter().all(|it| value_at(it, index) == first)
        })
    }

    /// What the `if` statements within `extent` have found true when some code runs.
    fn tests_around(&self, code: Span, extent: Span) -> Vec<&'a Expr> {
        let (mut open, mut tests) = (Vec::new(), Vec::new());
        for statement in Place::statements_around(self.facts, code).into_iter().filter(|it| extent.contains(it.span)) {
            if let StmtKind::If(branches) = &statement.kind {
                open.extend(branches.iter().filter(|it| it.body.span.contains(code)).flat_map(|it| &it.condition));
            }
        }
        while let Some(test) = open.pop() {
            match &test.kind {
                ExprKind::Parentheses(inner) => open.push(inner),
                ExprKind::Binary { operator: Binary::And, left, right } => open.extend([&**left, right]),
                _ => tests.push(test),
            }
        }
        tests
    }
}
