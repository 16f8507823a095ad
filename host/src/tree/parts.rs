//! The expressions that a statement or an expression is made of.

use smallvec::{SmallVec, smallvec};

use super::{Control, Counter, Expr, ExprKind, Stmt, StmtKind};

impl Expr {
    /// The expressions directly inside this one, left to right. A lambda has none.
    pub fn operands(&self) -> SmallVec<[&Self; 4]> {
        use ExprKind::*;
        match &self.kind {
            Name(_) | Integer(_) | Literal | Lambda(_) => SmallVec::new(),
            Parentheses(inner)
            | Member { base: inner, .. }
            | Keyword { value: inner, .. }
            | Unary { operand: inner, .. } => {
                smallvec![&**inner]
            }
            Index { base: left, subscript: right }
            | Binary { left, right, .. }
            | Assign { target: left, value: right, .. }
            | PointerAssign { pointer: left, target: right } => smallvec![&**left, &**right],
            Call { callee, arguments } => std::iter::once(&**callee).chain(arguments).collect(),
            Range { first, last, stride } => [first, last, stride].into_iter().flatten().map(|it| &**it).collect(),
            Conditional { condition, then, otherwise } => smallvec![&**condition, &**then, &**otherwise],
            Other(parts) => parts.iter().collect(),
        }
    }

    /// `s` of `s%q(i)`.
    pub fn base_name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            ExprKind::Index { base, .. } | ExprKind::Member { base, .. } | ExprKind::Call { callee: base, .. } => {
                base.base_name()
            }
            _ => None,
        }
    }
}

impl Counter {
    pub fn bounds(&self) -> impl Iterator<Item = &Expr> {
        [&self.first, &self.limit].into_iter().chain(&self.step)
    }
}

impl Stmt {
    /// The statement's expressions, without those of the statements inside it.
    pub fn own_expressions(&self) -> SmallVec<[&Expr; 4]> {
        use StmtKind::*;
        match &self.kind {
            Empty | Block(_) | Opaque(_) | Jump(super::Jump::Break(_) | super::Jump::Continue(_)) => SmallVec::new(),
            Expression(expr) | Switch { selector: expr, .. } => smallvec![expr],
            Declaration(all) | Allocate(all) | Deallocate(all) => all.iter().collect(),
            If(branches) | Where(branches) => branches.iter().flat_map(|it| &it.condition).collect(),
            Jump(super::Jump::Goto { selector: value, .. } | super::Jump::Return(value) | super::Jump::Stop(value)) => {
                value.iter().collect()
            }
            Other { reads, writes } => reads.iter().chain(writes).collect(),
            Loop(found) => match &found.control {
                Control::Counted(counter) => counter.bounds().collect(),
                Control::Range { range, .. } => smallvec![range],
                Control::Concurrent(header) => {
                    header.counters.iter().flat_map(Counter::bounds).chain(&header.mask).collect()
                }
                Control::General { start, condition, step, .. } => start.iter().chain(condition).chain(step).collect(),
            },
        }
    }
}

/// Visits each expression before its operands, and says whether a condition guards it.
pub fn each_expression<'e>(statements: &'e [Stmt], visit: &mut impl FnMut(&'e Expr, bool)) {
    fn in_statements<'e>(statements: &'e [Stmt], is_conditional: bool, visit: &mut impl FnMut(&'e Expr, bool)) {
        for statement in statements {
            statement.own_expressions().into_iter().for_each(|it| in_expression(it, is_conditional, visit));
            let is_choice = matches!(statement.kind, StmtKind::If(_) | StmtKind::Switch { .. });
            statement
                .bodies()
                .into_iter()
                .for_each(|it| in_statements(&it.statements, is_conditional || is_choice, visit));
        }
    }
    fn in_expression<'e>(expression: &'e Expr, is_conditional: bool, visit: &mut impl FnMut(&'e Expr, bool)) {
        visit(expression, is_conditional);
        let is_conditional = is_conditional || matches!(expression.kind, ExprKind::Conditional { .. });
        expression.operands().into_iter().for_each(|it| in_expression(it, is_conditional, visit));
    }
    in_statements(statements, false, visit);
}
