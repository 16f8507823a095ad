//! Loops, and the recognition of OpenMP's canonical form.

use accomp_grammar::{Span, Text};
use tree_sitter::Node;

use super::expressions::{integer_value, unary};
use super::fields::Fields;
use super::reader::Reader;
use crate::parse::syntax_tree::child_of_kind;
use crate::tree::{Binary, Control, Counter, Expr, ExprKind, Loop, Unary};

impl Reader<'_> {
    pub fn any_loop(&mut self, node: Node) -> Option<Loop> {
        let last_of_header = match node.kind() {
            "do_statement" => node.child(0),
            "while_statement" => node.field("condition"),
            _ => child_of_kind(node, ")"),
        };
        let header = Span::new(self.span(node).start, self.span(last_of_header?).end);
        let general =
            |condition, tests_first| Control::General { start: Vec::new(), condition, step: Vec::new(), tests_first };
        let control = match node.kind() {
            "for_statement" => Some(self.for_control(node)),
            "for_range_loop" => Some(self.range_control(node)?),
            "while_statement" => Some(general(Some(self.condition(node)?), true)),
            _ => None,
        };
        let body = self.single(node.field("body")?, header.end);
        let control = control.or_else(|| Some(general(Some(self.condition(node)?), false)))?;
        Some(Loop { control, header, body, name: None, shares_end: false })
    }

    fn for_control(&mut self, node: Node) -> Control {
        let mut part = |field| node.field(field).map(|it| self.evaluated(it)).unwrap_or_default();
        let (start, condition, step) = (part("initializer"), part("condition").pop(), part("update"));
        let counter = match (start.as_slice(), &condition, step.as_slice()) {
            ([start], Some(condition), [step]) => counter(start, condition, step),
            _ => None,
        };
        counter.map_or(Control::General { start, condition, step, tests_first: true }, Control::Counted)
    }

    fn range_control(&mut self, node: Node) -> Option<Control> {
        let before = node.field("initializer").map(|it| self.evaluated(it));
        let range = self.expression_or_unknown(node.field("right")?);
        let specifiers = self.specifiers(node, None);
        let declarator = node.field("declarator")?;
        let declared = self.declarator(&specifiers, Some(declarator))?;
        let variable = declared.name.clone();
        self.variables(declared, None, self.span(declarator).to(self.span(node.field("type")?)));
        Some(match before {
            Some(start) => Control::General { start, condition: Some(range), step: Vec::new(), tests_first: true },
            None => Control::Range { variable, range },
        })
    }
}

fn counter(start: &Expr, condition: &Expr, step: &Expr) -> Option<Counter> {
    let ExprKind::Assign { target, operator: None, value: first } = &bare(start).kind else { return None };
    let index = name(target)?;
    let ExprKind::Binary { operator, left, right } = &bare(condition).kind else { return None };
    let limit = if name(left) == Some(index) { right } else { name(right).filter(|it| *it == index).map(|_| left)? };
    let inclusive = match operator {
        Binary::Less | Binary::Greater | Binary::NotEqual => false,
        Binary::LessOrEqual | Binary::GreaterOrEqual => true,
        _ => return None,
    };
    let (direction, amount) = increment(index, step)?;
    if mentions(limit, index) || mentions(amount, index) {
        return None;
    }
    let step = match direction {
        Binary::Add if integer_value(amount) == Some(1) => None,
        Binary::Add => Some(amount.clone()),
        Binary::Subtract => Some(Expr { span: amount.span, kind: unary(Unary::Negate, amount.clone()) }),
        _ => return None,
    };
    let index = Text { text: index.to_owned(), span: bare(target).span };
    let test = Some(Box::new(condition.clone()));
    Some(Counter { index, first: (**first).clone(), limit: (**limit).clone(), inclusive, step, test })
}

/// The operator and the amount of `i += s`, `i = i + s` and `i = s + i`.
fn increment<'a>(index: &str, step: &'a Expr) -> Option<(Binary, &'a Expr)> {
    let ExprKind::Assign { target, operator, value } = &bare(step).kind else { return None };
    name(target).filter(|it| *it == index)?;
    match (operator, &bare(value).kind) {
        (Some(operator), _) => Some((*operator, value)),
        (None, ExprKind::Binary { operator, left, right }) if name(left) == Some(index) => Some((*operator, right)),
        (None, ExprKind::Binary { operator: Binary::Add, left, right }) if name(right) == Some(index) => {
            Some((Binary::Add, left))
        }
        _ => None,
    }
}

/// Whether an expression uses the index, in which case it changes as the loop runs.
fn mentions(expression: &Expr, index: &str) -> bool {
    let any = |parts: &[&Expr]| parts.iter().any(|part| mentions(part, index));
    match &expression.kind {
        ExprKind::Name(name) => name == index,
        ExprKind::Parentheses(part) | ExprKind::Member { base: part, .. } | ExprKind::Unary { operand: part, .. } => {
            any(&[part])
        }
        ExprKind::Index { base: left, subscript: right }
        | ExprKind::Binary { left, right, .. }
        | ExprKind::Assign { target: left, value: right, .. } => any(&[left, right]),
        ExprKind::Conditional { condition, then, otherwise } => any(&[condition, then, otherwise]),
        ExprKind::Call { callee, arguments } => any(&[callee]) || arguments.iter().any(|it| mentions(it, index)),
        ExprKind::Other(parts) => parts.iter().any(|it| mentions(it, index)),
        _ => false,
    }
}

fn bare(mut expression: &Expr) -> &Expr {
    while let ExprKind::Parentheses(inner) = &expression.kind {
        expression = inner;
    }
    expression
}

fn name(expression: &Expr) -> Option<&str> {
    match &bare(expression).kind {
        ExprKind::Name(name) => Some(name),
        _ => None,
    }
}
