//! Assignments that give their left side a new shape, which loops over its elements do not.

use accomp_host::analysis::Collector;
use accomp_host::tree::{Expr, ExprKind, Stmt, StmtKind};

use super::Expander;

impl Expander<'_, '_> {
    pub(super) fn may_allocate(&mut self, statement: &Stmt) -> bool {
        let StmtKind::Expression(Expr { kind: ExprKind::Assign { target, value, .. }, .. }) = &statement.kind else {
            return false;
        };
        let symbol = match &target.kind {
            ExprKind::Name(name) => self.facts.variable(name, self.offset).symbol.clone(),
            ExprKind::Member { base, name, .. } => (Collector::new(self.facts).type_of(base))
                .and_then(|ty| self.facts.members_named(&ty, name, self.offset).into_iter().next()),
            _ => None,
        };
        symbol.is_some_and(|it| it.attributes.allocatable)
            && !self.is_operand(target, value)
            && self.as_written(value).is_ok_and(|it| !it.axes.is_empty())
    }

    /// A value has the shape of each array among its operands.
    fn is_operand(&self, array: &Expr, value: &Expr) -> bool {
        match &value.kind {
            ExprKind::Parentheses(_) | ExprKind::Unary { .. } | ExprKind::Binary { .. } => {
                value.operands().into_iter().any(|it| self.is_operand(array, it))
            }
            _ => self.code.phrase(value.span).key() == self.code.phrase(array.span).key(),
        }
    }
}
