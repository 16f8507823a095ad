//! The calls that no parentheses show: overloaded operators, and the constructors of temporary objects.

use std::sync::Arc;

use accomp_grammar::{Language, is_in_word};

use super::Mode;
use super::collect::Collector;
use super::overloads::is_member;
use super::typing::{Operation, Typer};
use crate::tree::symbols::{Intent, Storage, Symbol, Type};
use crate::tree::{Binary, Expr, ExprKind, Stmt};

impl<'e> Collector<'_, 'e> {
    pub(super) fn operators(&mut self, statement: &'e Stmt) {
        if self.facts.language == Language::C {
            return;
        }
        let mut typer = Typer::new(self.facts);
        statement.own_expressions().into_iter().for_each(|expr| drop(typer.type_of(expr)));
        for Operation { call, operands } in typer.operations {
            // An assignment's target is written already, and a subscript leads to an element.
            let is_plain = |position| position == 0 && call.name.text.ends_with(['=', ']', ')']);
            for (position, operand) in operands.into_iter().enumerate().filter(|(position, _)| !is_plain(*position)) {
                if !self.is_fortran() && call.candidates.iter().any(|it| self.may_change_operand(it, position)) {
                    let mut inner = Collector::new(self.facts);
                    inner.store(operand, Mode::MayWrite);
                    self.references.extend(inner.references.pop().filter(|it| it.access.mode == Mode::MayWrite));
                }
            }
            self.calls.push(call);
        }
    }

    fn may_change_operand(&self, operator: &Arc<Symbol>, position: usize) -> bool {
        match position.checked_sub(is_member(operator).into()) {
            Some(position) => {
                let parameter = operator.parameters().and_then(|all| all.get(position));
                parameter.is_some_and(|it| it.storage == Storage::Parameter(Intent::InOut))
            }
            None => !self.keeps_object(operator),
        }
    }

    /// The tree has one kind for casts, `T{...}`, `new T(...)` and Fortran's own operators, so the source tells.
    pub(super) fn note_unspelt(&mut self, expr: &Expr) {
        let ExprKind::Other(_) = &expr.kind else {
            return self.operands += usize::from(matches!(expr.kind, ExprKind::Binary { operator: Binary::Other, .. }));
        };
        let text = expr.span.of(self.facts.source);
        let name = text.strip_prefix("new ").unwrap_or(text).split(|it| !is_in_word(it) && it != ':').next();
        let name = name.filter(|it| self.facts.language == Language::Cpp && !it.is_empty());
        let ty = name.and_then(|name| self.facts.type_named(name, expr.span.start));
        self.operands += usize::from(text.starts_with('.') || ty.is_some());
        self.objects.extend(ty.map(|ty| (ty, None, expr.span)));
    }

    /// Whether `<<` or `>>` after this operand is one that no file in sight defines, on an object and not a number.
    pub(super) fn is_stream(&self, expr: &Expr) -> bool {
        let facts = self.facts;
        match &expr.kind {
            _ if facts.language != Language::Cpp => false,
            ExprKind::Binary { operator: Binary::ShiftLeft | Binary::ShiftRight, left, .. } => self.is_stream(left),
            ExprKind::Name(name) if facts.variable(name, expr.span.start).symbol.is_none() => {
                matches!(name.trim_start_matches("std::"), "cin" | "cout" | "cerr" | "clog")
            }
            _ => match Typer::new(facts).type_of(expr) {
                Some(ty) if facts.is_record(&ty) => {
                    ["operator<<", "operator>>"].into_iter().all(|it| facts.procedures_named(it).is_empty())
                }
                ty => matches!(ty, Some(Type::Named(_))),
            },
        }
    }
}
