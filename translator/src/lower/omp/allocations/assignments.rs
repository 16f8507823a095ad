//! An assignment allocates a variable that has no storage, or that has another shape than the value.

use std::slice::from_ref;

use accomp_grammar::syntax::Leaf;
use accomp_host::analysis::allocation::object;
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::paths::path_to;
use accomp_host::tree::symbols::{Class, Type};
use accomp_host::tree::{Expr, ExprKind, StmtKind};
use accomp_mappings::Code;

use super::{Mirror, enter, is_allocated, mirrored, transfer};
use crate::base::diagnostic::Diagnostic;
use crate::infer::calls;
use crate::input::landmarks::Landmarks;
use crate::ir::mentions;
use crate::syntax::beside::{one_line, own_text};
use crate::syntax::changes::Anchor;
use crate::syntax::lines::{Line, code, indented};

/// The name for a value that must be computed only once.
const VALUE: &str = "accomp_value";

/// The intrinsics that give a scalar, unless they get a `dim`.
const SCALAR_RESULTS: [&str; 9] = ["size", "sum", "product", "maxval", "minval", "count", "any", "all", "dot_product"];

/// Those that make an array of scalars.
const ARRAY_RESULTS: [&str; 3] = ["spread", "transfer", "shape"];

const TRANSFORMS: [&str; 4] = ["pack", "reshape", "transpose", "matmul"];

impl Mirror<'_, '_> {
    /// Where the storage stays, so does the device's copy with its values.
    pub(super) fn assignment(&mut self, target: &Expr, value: &Expr) {
        let (facts, case) = (self.facts, self.case);
        let is_allocatable = |it: &Variable| it.symbol.as_ref().is_some_and(|it| it.attributes.allocatable);
        let whole = mirrored(facts, target).filter(|_| matches!(target.kind, ExprKind::Name(_)));
        let Some(variable) = whole.filter(is_allocatable) else { return };
        let (text, is_array) = (one_line(facts, value.span), facts.shape(&variable) == Shape::Array);
        let may_allocate =
            if is_array { may_reshape(facts, value, &variable) } else { !mentions(facts.language, &text, &variable) };
        if !may_allocate || !self.is_plain_host_code() {
            return;
        }
        let variables = self.unmirrored(from_ref(target), Leaf::TargetEnterData);
        let entries = self.guarded(&variables, |group| vec![enter(group, false, None)]);
        if !is_array || entries.is_empty() {
            return self.surround("", Vec::new(), entries);
        }
        let is_hidden = |name: &&str| facts.hides_intrinsic(name, target.span.start);
        if let Some(name) = ["shape", "any"].into_iter().find(is_hidden) {
            let message =
                format!("this may allocate `{}`, and the test for that needs the intrinsic `{name}`", variable.name);
            let error = Diagnostic::new(Code::NoRoom, target.span, message);
            return self.diagnostics.push(error.with_help(format!("rename the program's own `{name}`")));
        }
        let has_calls = !calls::of_statement(facts, self.statement).is_empty();
        let (name, is_sure) = (case.apply(VALUE), is_surely_array(facts, value));
        let [old, new] =
            [&variable.name, if has_calls { &name } else { &text }].map(|it| format!("{}({it})", case.apply("shape")));
        // The second form also holds for a scalar, whose shape has no elements.
        let differs = if is_sure { format!("{old} /= {new}") } else { format!("[{old}, {new}] /= [{new}, {old}]") };
        let exits = self.guarded(&variables, |group| {
            let test =
                code(0, format!("{} ({}) {}", case.apply("if"), is_allocated(case, &variable), case.apply("then")));
            let exit =
                transfer(Leaf::TargetExitData, &["delete"], group, Some(format!("{}({differs})", case.apply("any"))));
            [vec![test], indented(1, vec![exit]), vec![code(0, case.apply("end if"))]].concat()
        });
        if !has_calls {
            return self.surround("", exits, entries);
        }
        let inside: Vec<Line> = [exits, vec![code(0, format!("{} = {name}", variable.name))], entries].concat();
        let start = code(0, format!("{} ({name} => {text})", case.apply("associate")));
        let lines = [vec![start], indented(1, inside), vec![code(0, case.apply("end associate"))]].concat();
        match own_text(facts, self.statement, &variable.name) {
            Ok(span) => self.changes.push(Anchor::Statement(span), lines),
            Err(error) => self.diagnostics.push(error),
        }
    }

    /// Neither device code nor a masked assignment allocates anything.
    fn is_plain_host_code(&self) -> bool {
        let start = self.statement.span.start;
        let mut around = path_to(&self.procedure.body, self.statement).into_iter();
        !Landmarks::of(self.facts).is_device_code(start)
            && self.facts.callee(&self.procedure.name.text, start).routine.is_none()
            && !around.any(|(body, at)| body.statements.get(at).is_some_and(|it| matches!(it.kind, StmtKind::Where(_))))
    }
}

fn is_array(facts: &Facts, expr: &Expr) -> Option<Variable> {
    object(facts, expr).filter(|it| it.symbol.as_ref().is_some_and(|it| matches!(it.ty, Type::Array { .. })))
}

fn is_surely_array(facts: &Facts, value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Name(_) => is_array(facts, value).is_some(),
        ExprKind::Call { arguments, .. } => {
            is_array(facts, value).is_some() && arguments.iter().any(|it| matches!(it.kind, ExprKind::Range { .. }))
        }
        ExprKind::Other(_) => ["[", "(/"].iter().any(|start| value.span.of(facts.source).starts_with(start)),
        ExprKind::Parentheses(_) | ExprKind::Unary { .. } => {
            value.operands().into_iter().any(|it| is_surely_array(facts, it))
        }
        _ => false,
    }
}

/// Whether a value may be an array of another shape than `target`.
fn may_reshape(facts: &Facts, value: &Expr, target: &Variable) -> bool {
    let is_target = |it: &Expr| matches!(it.kind, ExprKind::Name(_)) && is_array(facts, it).as_ref() == Some(target);
    match &value.kind {
        ExprKind::Name(name) => {
            !is_target(value)
                && (is_array(facts, value).is_some() || facts.variable(name, value.span.start).symbol.is_none())
        }
        ExprKind::Binary { left, right, .. } if is_target(left) || is_target(right) => false,
        ExprKind::Other(parts) if !is_surely_array(facts, value) => {
            parts.iter().any(|it| may_reshape(facts, it, target))
        }
        ExprKind::Range { .. } | ExprKind::Other(_) | ExprKind::Member { .. } => true,
        ExprKind::Call { callee, arguments } => {
            let ExprKind::Name(name) = &callee.kind else { return true };
            let (key, symbol) = (facts.language.key(name), facts.variable(name, callee.span.start).symbol.clone());
            let is_function = symbol.is_some_and(|it| {
                matches!(it.class, Class::Procedure(_)) && matches!(it.ty, Type::Array { .. } | Type::Unknown)
            });
            let is_scalar = SCALAR_RESULTS.contains(&&*key) && (arguments.len() == 1 || key == "size");
            // Such an intrinsic gives even the target itself another shape.
            let is_transformed = |it: &Expr| is_target(it) && TRANSFORMS.contains(&&*key);
            is_function
                || ARRAY_RESULTS.contains(&&*key)
                || (!is_scalar && arguments.iter().any(|it| is_transformed(it) || may_reshape(facts, it, target)))
        }
        _ => value.operands().into_iter().any(|it| may_reshape(facts, it, target)),
    }
}
