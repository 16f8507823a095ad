//! The names that Fortran's `associate` and `select type` give.

use std::sync::Arc;

use super::files::Place;
use super::{Facts, Shape, Variable};
use crate::tree::symbols::{Class, Dimension, Symbol, Type};
use crate::tree::{Expr, ExprKind};

/// A variable, and the keys of the members that lead to a part of it.
pub type Selected = (Variable, Vec<String>);

impl Facts<'_> {
    /// What an `associate` name stands for in the end. `None` for any other name, and for one of a computed value.
    pub fn selected(&self, variable: &Variable) -> Option<Selected> {
        let Class::Alias(selector) = &variable.symbol.as_ref()?.class else { return None };
        self.designated(selector)
    }

    fn designated(&self, selector: &Expr) -> Option<Selected> {
        match &selector.kind {
            ExprKind::Name(name) => {
                let variable = self.variable(name, selector.span.start);
                if variable.is_data() { Some((variable, Vec::new())) } else { self.selected(&variable) }
            }
            ExprKind::Member { base, name, .. } => {
                let (variable, mut members) = self.designated(base)?;
                members.push(self.language.key(name).into_owned());
                Some((variable, members))
            }
            ExprKind::Call { callee, .. } => self.designated(callee),
            _ => None,
        }
    }

    /// A scalar's name around directives is what their rules apply to, so it counts as a variable of its own.
    pub(super) fn resolved_alias(&self, parsed: &Symbol, selector: &Expr, place: Place) -> Symbol {
        let (ty, last) = self.selected_type(selector).map_or((Type::Unknown, None), |(ty, last)| (ty, Some(last)));
        let mut symbol = Symbol { ty, ..parsed.clone() };
        let scope = self.program.scopes.get(place.scope).map(|it| it.span).unwrap_or_default();
        if let Some(((variable, _), last)) = self.designated(selector).zip(last)
            && self.shape_of(&symbol) == Shape::Scalar
            && self.scan().directive_spans().any(|(_, span)| scope.contains(span))
        {
            let is_target = |it: &Arc<Symbol>| it.attributes.target || it.attributes.pointer;
            symbol.attributes.reference = true;
            symbol.attributes.target = variable.symbol.iter().chain([&last]).any(is_target);
        }
        symbol
    }

    /// The type of a selector, and the symbol of its last name. The bounds of a section are not known.
    fn selected_type(&self, selector: &Expr) -> Option<(Type, Arc<Symbol>)> {
        let symbol = match &selector.kind {
            ExprKind::Name(name) => self.variable(name, selector.span.start).symbol.clone()?,
            ExprKind::Member { base, name, .. } => {
                let (base, _) = self.selected_type(base).filter(|(ty, _)| !matches!(ty, Type::Array { .. }))?;
                self.members_named(&base, name, selector.span.start).into_iter().next()?
            }
            ExprKind::Call { callee, arguments } => {
                let (Type::Array { element, .. }, symbol) = self.selected_type(callee)? else { return None };
                let ranges = arguments.iter().filter(|it| matches!(it.kind, ExprKind::Range { .. }));
                let dimensions: Vec<_> = ranges.map(|_| Dimension::Deferred { first: None }).collect();
                return Some((
                    if dimensions.is_empty() { *element } else { Type::Array { element, dimensions } },
                    symbol,
                ));
            }
            _ => return None,
        };
        Some((symbol.ty.clone(), symbol))
    }
}
