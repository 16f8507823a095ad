//! `flag == .true.` in code that only an OpenACC build has seen. nvfortran takes it, and the translation hands that code
//! to compilers that do not.

use accomp_grammar::Model;
use accomp_host::facts::Facts;
use accomp_host::text::source::may_mention;
use accomp_host::tree::{Binary, Expr, ExprKind, Stmt};

use crate::input::guards::tests;
use crate::syntax::beside::one_line;
use crate::syntax::case::Case;
use crate::syntax::changes::{Anchor, Changes};
use crate::syntax::lines::code;

const LITERALS: [&str; 2] = [".true.", ".false."];

pub fn may_be_in(bytes: &[u8]) -> bool {
    let has_one = || {
        let text = String::from_utf8_lossy(bytes).to_ascii_lowercase().replace([' ', '\t'], "");
        let pairs = ["==", "/=", ".eq.", ".ne."].into_iter().flat_map(|sign| LITERALS.map(|it| [sign, it]));
        pairs.flat_map(|[sign, it]| [format!("{sign}{it}"), format!("{it}{sign}")]).any(|it| text.contains(&it))
    };
    may_mention(bytes, "openacc") && has_one()
}

/// Writes `.eqv.` and `.neqv.` in a statement under a test of `_OPENACC`.
pub fn standard<'a>(facts: &Facts<'a>, case: Case, statement: &Stmt) -> Changes<'a> {
    let (scan, mut changes) = (facts.scan(), Changes::default());
    let mut arms =
        std::iter::successors(scan.arm_at(statement.span.start), |it| scan.conditionals[it.conditional].parent);
    if !facts.language.is_fortran()
        || !arms.any(|it| scan.conditionals[it.conditional].arms.iter().any(|it| tests(it, Model::Acc.guard())))
    {
        return changes;
    }
    let is_literal = |it: &Expr| LITERALS.iter().any(|word| it.span.of(facts.source).eq_ignore_ascii_case(word));
    let mut pending = Vec::from_iter(statement.own_expressions().into_iter().map(|it| (it, false)));
    while let Some((expression, is_operand)) = pending.pop() {
        match &expression.kind {
            ExprKind::Binary { operator: operator @ (Binary::Equal | Binary::NotEqual), left, right }
                if is_literal(left) || is_literal(right) =>
            {
                let sign = case.apply(if matches!(operator, Binary::Equal) { ".eqv." } else { ".neqv." });
                let text = format!("{} {sign} {}", one_line(facts, left.span), one_line(facts, right.span));
                // These bind less tightly than any other operator.
                let text = if is_operand { format!("({text})") } else { text };
                changes.push(Anchor::Expression(expression.span), vec![code(0, text)]);
            }
            kind => {
                let is_operation = matches!(kind, ExprKind::Binary { .. } | ExprKind::Unary { .. });
                pending.extend(expression.operands().into_iter().map(|it| (it, is_operation)));
            }
        }
    }
    changes.list.sort_by_key(|it| it.anchor.span());
    changes
}
