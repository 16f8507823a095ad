//! Whether a section in a clause leaves a part of its array out.

use accomp_grammar::Text;
use accomp_grammar::syntax::{Designator, Subscript};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::symbols::{Dimension, Type};
use accomp_host::tree::{Expr, ExprKind, Stmt, StmtKind};
use foldhash::HashMap;

use crate::ir::members;

/// A section that is not known to be all of its array.
#[derive(Debug, PartialEq, Eq)]
pub struct Section {
    pub designator: Designator,
    /// It may leave the first element out.
    pub starts_later: bool,
    /// Its bounds are numbers, and so mean the same anywhere.
    pub is_literal: bool,
}

/// The first and the last bound of one dimension, where they are known. In C the last is the length.
type Bounds = [Option<String>; 2];

impl Section {
    pub fn of(facts: &Facts, designator: &Designator, offset: usize) -> Option<Self> {
        let stated = Vec::from_iter(designator.own_subscripts());
        if stated.is_empty() {
            return None;
        }
        let squeezed = |text: &str| facts.language.squeezed(text);
        let base = squeezed(&designator.base.text);
        let is_at = |stated: &Option<Text>, bound: Option<&String>, inquiries: &[&str]| {
            stated.as_ref().is_none_or(|stated| {
                let text = squeezed(&stated.text);
                let is_equal = |bound: &String| {
                    let value = || facts.integer(&Text { text: bound.clone(), span: stated.span });
                    text == squeezed(bound) || facts.integer(stated).is_some_and(|it| Some(it) == value())
                };
                bound.is_some_and(is_equal) || inquiries.iter().any(|it| text.starts_with(&format!("{it}({base}")))
            })
        };
        let declared = bounds(facts, designator, offset);
        let origin = if facts.language.is_fortran() { "1" } else { "0" }.to_owned();
        let (mut starts_later, mut ends_earlier, mut is_literal) = (false, false, true);
        for (position, subscript) in stated.into_iter().enumerate() {
            let [low, high] = declared.get(position).cloned().unwrap_or_default();
            let (first, second) = match subscript {
                Subscript::Range { first, second, .. } => (first.clone(), second.clone()),
                Subscript::Index(index) => {
                    ends_earlier = true;
                    (Some(index.clone()), None)
                }
            };
            starts_later |= !is_at(&first, Some(low.as_ref().unwrap_or(&origin)), &["lbound"]);
            ends_earlier |= !is_at(&second, high.as_ref(), &["ubound", "size"]);
            is_literal &= first.iter().chain(&second).all(|it| it.text.trim().parse::<i64>().is_ok());
        }
        (starts_later || ends_earlier).then(|| Self { designator: designator.clone(), starts_later, is_literal })
    }
}

/// Those of an array's declaration, or of its allocations in this file if they agree.
fn bounds(facts: &Facts, designator: &Designator, offset: usize) -> Vec<Bounds> {
    let Some(symbol) = facts.last_symbol(designator, offset) else { return Vec::new() };
    if symbol.is_dynamic() {
        let all = facts.summary(&[], || Allocations::of(facts));
        let component = members(designator).last().map(str::to_ascii_lowercase);
        return all.0.get(&(facts.variable(&designator.base.text, offset), component)).cloned().unwrap_or_default();
    }
    let (mut ty, mut all) = (&symbol.ty, Vec::new());
    while let Type::Array { element, dimensions } = ty {
        all.extend(dimensions.iter().map(|dimension| match dimension {
            Dimension::Explicit { first, last } => [first.as_ref(), Some(last)].map(|it| it.map(|it| it.text.clone())),
            Dimension::Deferred { first } | Dimension::AssumedSize { first } => {
                [first.as_ref().map(|it| it.text.clone()), None]
            }
        }));
        ty = element;
    }
    all
}

/// By the variable, and the last of the components that lead to the array.
struct Allocations(HashMap<(Variable, Option<String>), Vec<Bounds>>);

impl Allocations {
    fn of(facts: &Facts) -> Self {
        let text = |expr: &Expr| expr.span.of(facts.source).to_owned();
        let bounds = |argument: &Expr| match &argument.kind {
            ExprKind::Range { first, last, .. } => [first, last].map(|it| it.as_deref().map(text)),
            _ => [None, Some(text(argument))],
        };
        let mut all = HashMap::<_, Vec<Bounds>>::default();
        let mut add = |statement: &Stmt| {
            let StmtKind::Allocate(objects) = &statement.kind else { return };
            for (name, expr) in objects.iter().filter_map(|it| Some((it.base_name()?, it))) {
                let (array, stated) = match &expr.kind {
                    ExprKind::Call { callee, arguments } => (&**callee, &arguments[..]),
                    _ => (expr, &[][..]),
                };
                let component = if let ExprKind::Member { name, .. } = &array.kind {
                    Some(name.to_ascii_lowercase())
                } else {
                    None
                };
                let stated = Vec::from_iter(stated.iter().map(bounds));
                let known =
                    all.entry((facts.variable(name, expr.span.start), component)).or_insert_with(|| stated.clone());
                if *known != stated {
                    known.clear();
                }
            }
        };
        facts.program.procedures.iter().flat_map(|it| &it.body.statements).for_each(|it| it.walk(&mut add));
        Self(all)
    }
}
