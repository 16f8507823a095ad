//! C loop headers that have a number of iterations, but not the form in which OpenMP takes one.

use accomp_grammar::Span;
use accomp_host::analysis::counting::{comparison, constant_step, is_real};
use accomp_host::analysis::{Access, own_effects};
use accomp_host::facts::Shape;
use accomp_host::tree::symbols::Type;
use accomp_host::tree::{Binary, Counter, Expr, ExprKind, Stmt, Unary};
use accomp_mappings::Code;
use accomp_mappings::profile::Quirk;

use super::Lowerer;
use crate::base::diagnostic::Diagnostic;
use crate::ir::operand;
use crate::syntax::beside::one_line;
use crate::syntax::changes::Anchor;
use crate::syntax::lines::{Line, code};

impl Lowerer<'_, '_> {
    /// Rewrites the header of a parallel loop where it has to. Gives a line that each iteration then starts with.
    pub(super) fn conform_header(&mut self, statement: &Stmt) -> Option<Line> {
        let (facts, found) = (self.facts, statement.as_loop()?);
        let counter = found.counter()?;
        let (test, compares, step) = (counter.test.as_ref()?, comparison(counter)?, constant_step(facts, counter));
        let skips_values = compares == Binary::NotEqual && !matches!(step, Some(1 | -1));
        let needs_number = (skips_values && step.is_none()) || self.walks_an_array(statement, counter);
        let needs_test = skips_values || is_real(facts, &counter.limit);
        let parts = [counter.index.span, counter.first.span, test.span];
        if !parts.is_sorted_by(|a, b| a.end <= b.start) || test.span == counter.limit.span {
            if needs_number || needs_test {
                let message = "OpenMP needs this loop's test in another form, and a macro spells it";
                let error = Diagnostic::new(Code::UncountedLoop, found.header, message);
                self.diagnostics.push(error.with_help("compare the index with an integer, by `<` or `>`"));
            }
            return None;
        }
        if needs_number {
            return Some(self.number_iterations(statement, found.header, counter, compares));
        }
        self.spell_start_with_equals(counter);
        if needs_test || matches!(test.kind, ExprKind::Parentheses(_)) {
            let sign = match compares {
                Binary::NotEqual if !skips_values => "!=",
                Binary::NotEqual if step > Some(0) => "<",
                Binary::Less => "<",
                Binary::LessOrEqual => "<=",
                Binary::GreaterOrEqual => ">=",
                _ => ">",
            };
            let text = format!("{} {sign} {}", counter.index.text, self.integer_limit(&counter.limit, compares));
            self.changes.push(Anchor::Expression(test.span), vec![code(0, text)]);
        }
        None
    }

    fn walks_an_array(&self, statement: &Stmt, counter: &Counter) -> bool {
        let facts = self.facts;
        let is_array = |it: &Access| facts.shape(&it.variable) == Shape::Array;
        self.has_quirk(Quirk::PointerLoopOverArray)
            && facts.shape(&facts.variable(&counter.index.text, counter.index.span.start)) == Shape::Pointer
            && own_effects(facts, statement).accesses.iter().any(is_array)
    }

    /// `int i{0}` and `int i(0)` become `int i = 0`.
    fn spell_start_with_equals(&mut self, Counter { index, first, .. }: &Counter) {
        let source = self.facts.source;
        let rest = source.get(first.span.end..).unwrap_or_default();
        if matches!(Span::new(index.span.end, first.span.start).of(source).trim(), "{" | "(")
            && let Some(closing) = rest.find(['}', ')'])
        {
            let text = format!(" = {}", one_line(self.facts, first.span));
            let span = Span::new(index.span.end, first.span.end + closing + 1);
            self.changes.push(Anchor::Expression(span), vec![code(0, text)]);
        }
    }

    /// The integer at which an index stops as it would at `limit`.
    fn integer_limit(&self, limit: &Expr, compares: Binary) -> String {
        let text = one_line(self.facts, limit.span);
        if !is_real(self.facts, limit) {
            return text;
        }
        let is_whole = self.facts.expanded(&text, limit.span.start).parse().is_ok_and(|it: f64| it.fract() == 0.0);
        let (real, cut) = (operand(&text), format!("(long){}", operand(&text)));
        match compares {
            Binary::Less | Binary::GreaterOrEqual if !is_whole => format!("{cut} + ({cut} < {real})"),
            Binary::LessOrEqual | Binary::Greater if !is_whole => format!("{cut} - ({cut} > {real})"),
            _ => cut,
        }
    }

    /// Lets the loop count its iterations from zero, and gives the declaration of its index for one of them.
    fn number_iterations(&mut self, statement: &Stmt, header: Span, counter: &Counter, compares: Binary) -> Line {
        let (facts, name) = (self.facts, &counter.index.text);
        let text = |expr: &Expr| operand(&one_line(facts, expr.span));
        let (is_down, stride) = match (constant_step(facts, counter), &counter.step) {
            (None, Some(Expr { kind: ExprKind::Unary { operator: Unary::Negate, operand }, .. })) => {
                (true, text(operand))
            }
            (None, Some(step)) => (false, text(step)),
            (step, _) => (step < Some(0), step.unwrap_or(1).unsigned_abs().to_string()),
        };
        let (first, limit) = (text(&counter.first), text(&counter.limit));
        let distance = if is_down { format!("{first} - {limit}") } else { format!("{limit} - {first}") };
        let count = match (compares, counter.inclusive, stride == "1") {
            (_, false, true) => distance,
            (_, true, true) => format!("{distance} + 1"),
            (Binary::NotEqual, ..) => format!("({distance}) / {stride}"),
            (_, false, _) => format!("({distance} + {stride} - 1) / {stride}"),
            (_, true, _) => format!("({distance} + {stride}) / {stride}"),
        };
        let number = self.unused_name(&format!("{name}_number"), statement.span);
        let counting = format!("for (long {number} = 0; {number} < (long)({count}); {number}++)");
        self.changes.push(Anchor::Expression(header), vec![code(0, counting)]);

        let index = facts.variable(name, counter.index.span.start);
        let before_name = one_line(facts, Span::new(header.start, counter.index.span.end));
        let declaration = match (&index.symbol, before_name.split_once('(')) {
            (_, Some((_, own))) if index.is_declared_in(header) => own.trim().to_owned(),
            (Some(symbol), _) if matches!(symbol.ty, Type::Integer) => format!("{} {name}", symbol.type_text),
            _ => format!("__typeof__({name}) {name}"),
        };
        let offset = if stride == "1" { number } else { format!("{number} * {stride}") };
        code(0, format!("{declaration} = {first} {} {offset};", if is_down { '-' } else { '+' }))
    }
}
