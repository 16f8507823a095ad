//! The bounds of arrays and sections, and whether the host knows them.

use std::sync::Arc;

use accomp_grammar::{Span, words};
use accomp_host::tree::symbols::{Bound, Class, Dimension, Symbol, Type};
use accomp_host::tree::{Expr, ExprKind};

use super::code::{Code, is_seen_with};
use super::frame::Axis;
use super::linear::Linear;
use super::overlap::Read;
use super::value::Value;
use super::{Expanded, Expander};
use crate::base::phrase::Phrase;

/// What the declaration says of the bounds of one dimension.
#[derive(Clone, Default)]
pub struct Declared {
    lower: Option<Linear>,
    upper: Option<Linear>,
    is_assumed_size: bool,
}

impl Expander<'_, '_> {
    /// `None` if the rank is not known.
    pub(super) fn dimensions(&self, symbol: &Symbol, is_in_this_file: bool) -> Option<Vec<Declared>> {
        let dimensions = match (&symbol.class, &symbol.ty) {
            (Class::Procedure(_), _) | (Class::Variable, Type::Unknown) => return None,
            (_, Type::Array { dimensions, .. }) => Some(dimensions).filter(|it| !it.is_empty())?,
            _ => return Some(Vec::new()),
        };
        let has_own_bounds = symbol.is_dynamic();
        let is_sure = !is_in_this_file || is_seen_with(self.facts, symbol.declaration.start, self.offset);
        let constant = |bound: &Bound| (is_in_this_file && is_sure).then(|| self.constant_bound(bound))?;
        let lower = |first: &Option<Bound>| first.as_ref().map_or(is_sure.then(|| Linear::number(1)), constant);
        let declared = |dimension: &Dimension| match dimension {
            _ if has_own_bounds => Declared::default(),
            Dimension::Explicit { first, last } => {
                Declared { lower: lower(first), upper: constant(last), is_assumed_size: false }
            }
            Dimension::Deferred { first } => Declared { lower: lower(first), ..Declared::default() },
            // A constant takes its shape from its value.
            Dimension::AssumedSize { first } => {
                Declared { lower: lower(first), upper: None, is_assumed_size: matches!(symbol.class, Class::Variable) }
            }
        };
        Some(dimensions.iter().map(declared).collect())
    }

    /// A bound that this file declares, if it is a constant that means the same here.
    fn constant_bound(&self, bound: &Bound) -> Option<Linear> {
        let (facts, declared_at) = (self.facts, bound.value.span.start);
        // The text of a bound has its macros expanded, and another build may define them otherwise.
        let source = bound.value.span.of(facts.source);
        if Phrase::source(source).key() != Phrase::source(&bound.text).key() {
            return None;
        }
        let means_the_same = |word: &str| {
            let (there, here) =
                (facts.variable(word, declared_at).symbol.clone(), facts.variable(word, self.offset).symbol.clone());
            let is_same = there.zip(here).is_some_and(|(there, here)| Arc::ptr_eq(&there, &here));
            word.starts_with(|it: char| it.is_ascii_digit())
                || is_same && !facts.is_macro(word, self.offset) && !self.forall_indices.contains(&word.to_lowercase())
        };
        let is_constant = facts.constant(&bound.value).is_some();
        (is_constant && words(&bound.text).all(means_the_same))
            .then(|| Linear::of(facts, &Code::of(facts, bound.value.span), &bound.value))
    }

    /// All of one dimension of the array that `array` spells.
    pub(super) fn whole_axis(
        &self,
        array: Span,
        position: usize,
        declared: &Declared,
        is_late: bool,
    ) -> Expanded<Axis> {
        let inquiry = |name: &str| {
            self.names.need(&[name])?;
            let template = format!("{name}({{}},{}{})", position + 1, if self.is_wide { ",8" } else { "" });
            Ok::<_, String>(Linear::primary(Phrase::fill(&template, &[&self.code.phrase(array)])))
        };
        let first = declared.lower.clone().map_or_else(|| inquiry("lbound"), Ok)?;
        let last = declared.upper.clone().map_or_else(|| inquiry("ubound"), Ok)?;
        // `ubound` is zero for an empty dimension, wherever that starts.
        let starts_anywhere = declared.upper.is_none() && first.value().is_none_or(|lower| lower < 1);
        let start = if starts_anywhere { inquiry("lbound")? } else { first.clone() };
        let span = (!is_late && !declared.is_assumed_size).then(|| (start, last.clone()));
        Ok(Axis { first, last, stride: Linear::number(1), span, guards: [false; 2], varies: is_late })
    }

    /// The part of `whole` that `first:last:stride` selects.
    pub(super) fn triplet(&mut self, reads: &mut Vec<Read>, whole: Axis, given: [Option<&Expr>; 3]) -> Expanded<Axis> {
        let mut axis = whole.clone();
        let (mut is_late, mut varies) = ([false; 3], whole.varies);
        for ((expr, bound), is_late) in
            given.iter().zip([&mut axis.first, &mut axis.last, &mut axis.stride]).zip(&mut is_late)
        {
            let Some(expr) = expr else { continue };
            let value = self.bound(expr)?;
            (*bound, *is_late) = (Linear::of(self.facts, &self.code, expr), self.is_late(&value));
            varies |= value.reads.iter().any(Read::varies);
            reads.extend(value.into_whole_reads());
        }
        let [first, last, stride] = is_late;
        let early = |stated: Option<&Expr>, is_late: bool, own: &Linear, limit: Option<&Linear>| match stated {
            Some(_) if !is_late => Some(own.clone()),
            _ => limit.cloned(),
        };
        let (lower, upper) = whole.span.unzip();
        let lower = if given[1].is_none() || last { lower } else { Some(whole.first).filter(|_| !whole.varies) };
        let can_widen = !stride && (axis.stride.value() == Some(1) || !(first || last));
        let span =
            early(given[0], first, &axis.first, lower.as_ref()).zip(early(given[1], last, &axis.last, upper.as_ref()));
        Ok(Axis { span: span.filter(|_| can_widen), guards: [first, last], varies, ..axis })
    }

    /// A bound is a scalar, so a name in it needs no declaration.
    fn bound(&mut self, expr: &Expr) -> Expanded<Value> {
        let mut value = Value::default();
        match &expr.kind {
            ExprKind::Name(name) if self.facts.variable(name, expr.span.start).symbol.is_none() => {
                let variable = self.facts.variable(name, expr.span.start);
                value.reads.extend(self.forall_indices.contains(&variable.key).then_some(Read::ForallIndex));
                value.reads.extend(self.stale.contains(&variable).then_some(Read::Stale));
            }
            ExprKind::Parentheses(_) | ExprKind::Unary { .. } | ExprKind::Binary { .. } => {
                for operand in expr.operands() {
                    value.use_parts_of(self.bound(operand)?);
                }
            }
            _ => value = self.as_written(expr)?.read(),
        }
        if self.has_array_function(expr) {
            return Err(format!("the bound `{}` is itself computed from an array", self.code.text(expr.span)));
        }
        Ok(value)
    }

    /// Whether only the device, or only one iteration, is sure to know the value.
    pub(super) fn is_late(&self, value: &Value) -> bool {
        let is_late = |read: &Read| match read {
            Read::Place(place) => {
                self.stale.contains(&place.variable) || place.steps.iter().any(|step| !step.subscripts.is_empty())
            }
            Read::Stale | Read::ForallIndex | Read::Anything { .. } => true,
        };
        !value.reductions.is_empty() || value.reads.iter().any(is_late)
    }
}
