//! Where a region's code names a variable, and whether it then means the part that a reduction names.

use accomp_grammar::syntax::Subscript;
use accomp_grammar::{Span, Text};
use accomp_host::analysis::{Effects, Mode};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::{Expr, ExprKind, Stmt};
use accomp_mappings::Operator;
use foldhash::HashMap;

use crate::ir::{Item, subscripts};

/// A designator in the code, after each that it starts with: `s`, `s%q` and `s%q(i)`.
pub struct Mention<'a> {
    pub steps: Vec<&'a Expr>,
    pub span: Span,
    is_read: bool,
    is_written: bool,
}

/// Equal for designators that are spelt alike.
pub fn spelling(facts: &Facts, text: &str) -> String {
    let key = facts.language.squeezed(text);
    key.strip_prefix("this->").unwrap_or(&key).to_owned()
}

/// `None` if the statements also reach the variable through a macro or another name. A mention counts as read or
/// written if any with its spelling is.
pub fn mentions<'a>(facts: &Facts, statements: &'a [Stmt], variable: &Variable) -> Option<Vec<Mention<'a>>> {
    let (mut pending, mut found) = (Vec::new(), Vec::new());
    statements.iter().for_each(|it| it.walk(&mut |inner| pending.extend(inner.own_expressions())));
    while let Some(expr) = pending.pop() {
        let mut steps = Vec::from_iter(std::iter::successors(Some(expr), |it| before(facts, it)));
        steps.reverse();
        if !matches!(&steps[0].kind, ExprKind::Name(name) if facts.variable(name, expr.span.start) == *variable) {
            pending.extend(expr.operands());
            continue;
        }
        pending.extend(steps.iter().flat_map(|step| step.operands().into_iter().skip(1)));
        let is_spelt_out = spelling(facts, steps[0].span.of(facts.source)) == variable.key
            && steps.is_sorted_by(|a, b| a.span.end < b.span.end);
        found.push(is_spelt_out.then_some(Mention { steps, span: expr.span, is_read: false, is_written: false })?);
    }
    found.sort_by_key(|it| it.span);
    let mut modes: HashMap<String, (bool, bool)> = HashMap::default();
    for access in Effects::of(facts, statements).accesses_of(variable) {
        let started = found.partition_point(|it| it.span.start <= access.span.start);
        found[..started].last().filter(|it| it.span.contains(access.span))?;
        let (is_read, is_written) = modes.entry(spelling(facts, access.span.of(facts.source))).or_default();
        (*is_read, *is_written) = (*is_read || access.mode != Mode::Write, *is_written || access.mode != Mode::Read);
    }
    for mention in &mut found {
        let known = modes.get(&spelling(facts, mention.span.of(facts.source)));
        (mention.is_read, mention.is_written) = known.copied().unwrap_or((true, true));
    }
    Some(found)
}

fn before<'a>(facts: &Facts, expr: &'a Expr) -> Option<&'a Expr> {
    match &expr.kind {
        ExprKind::Index { base, .. } | ExprKind::Member { base, .. } => Some(base),
        ExprKind::Call { callee, .. } if facts.language.is_fortran() => Some(callee),
        _ => None,
    }
}

pub fn is_section(item: &Item) -> bool {
    item.designator.selectors.iter().flat_map(subscripts).any(|it| matches!(it, Subscript::Range { .. }))
}

impl Mention<'_> {
    /// The position of the step that is spelt as `text`.
    pub fn step_at(&self, facts: &Facts, text: &str) -> Option<usize> {
        let wanted = spelling(facts, text);
        self.steps.iter().position(|it| spelling(facts, it.span.of(facts.source)) == wanted)
    }

    /// Whether it means other elements than those of a reduced element or section. A private copy holds only a partial
    /// result, so what is only read lies outside, and so does what is only stored beside a sum.
    pub fn lies_outside(&self, facts: &Facts, item: &Item, operator: Operator, all: &[Self]) -> bool {
        if !is_section(item) && all.iter().any(|it| it.step_at(facts, item.text()).is_some()) {
            return self.step_at(facts, item.text()).is_none();
        }
        let is_stored = !self.is_read
            && matches!(operator, Operator::Add | Operator::Multiply)
            && all.iter().any(|it| it.is_read && it.is_written);
        self.steps.len() > 1 && (!self.is_written || is_stored || self.has_constant_outside(facts, item))
    }

    fn has_constant_outside(&self, facts: &Facts, item: &Item) -> bool {
        let own = self.steps.iter().flat_map(|step| step.operands().into_iter().skip(1));
        let value = |bound: &Option<Text>| bound.as_ref().and_then(|it| facts.integer(it));
        own.zip(item.designator.selectors.iter().flat_map(subscripts)).any(|(own, stated)| {
            let (first, last) = match stated {
                Subscript::Index(index) => (facts.integer(index), facts.integer(index)),
                Subscript::Range { first, second, .. } if facts.language.is_fortran() => (value(first), value(second)),
                Subscript::Range { first, second, .. } => {
                    let start = if first.is_some() { value(first) } else { Some(0) };
                    (
                        start,
                        start.zip(value(second)).map(|(start, length)| start.saturating_add(length).saturating_sub(1)),
                    )
                }
            };
            facts.constant(own).is_some_and(|at| first.is_some_and(|it| at < it) || last.is_some_and(|it| at > it))
        })
    }
}
