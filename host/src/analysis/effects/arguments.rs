//! What a call does to its arguments.

use std::sync::Arc;

use foldhash::HashSet;

use super::Mode;
use super::collect::Collector;
use crate::tree::symbols::{Intent, Storage, Symbol, Type};
use crate::tree::{Expr, ExprKind, Procedure, Unary};

/// The keys of the variables that a procedure's statements may change.
struct Changed(HashSet<String>);

impl<'e> Collector<'_, 'e> {
    /// `skipped` parameters come before those of the arguments.
    pub(super) fn arguments(&mut self, arguments: &'e [Expr], candidates: &[Arc<Symbol>], skipped: usize) {
        let first = self.references.len();
        let fits = |it: &&Arc<Symbol>| it.parameters().is_none_or(|all| all.len() >= skipped + arguments.len());
        let candidates: Vec<_> = candidates.iter().filter(fits).collect();
        for (position, argument) in arguments.iter().enumerate() {
            let (keyword, value) = keyword_and_value(argument);
            let is_it = |(index, it): &(usize, &Arc<Symbol>)| {
                keyword.map_or(*index == skipped + position, |name| it.name.text.eq_ignore_ascii_case(name))
            };
            let dummies =
                candidates.iter().map(|&it| (it, it.parameters().and_then(|all| all.iter().enumerate().find(is_it))));
            let dummies: Vec<_> = dummies.map(|(callee, dummy)| (callee, dummy.map(|it| it.1))).collect();
            if self.is_fortran() {
                self.fortran_argument(value, &dummies);
            } else {
                self.c_argument(value, &dummies.iter().filter_map(|(_, dummy)| *dummy).collect::<Vec<_>>());
            }
        }
        // The callee may read one argument before it writes another.
        self.references[first..].sort_by_key(|it| it.access.mode == Mode::Write);
    }

    fn fortran_argument(&mut self, value: &'e Expr, dummies: &[(&Arc<Symbol>, Option<&Arc<Symbol>>)]) {
        let modes = dummies.iter().map(|(callee, dummy)| dummy.and_then(|it| self.mode_of(callee, it)));
        let mode = modes.reduce(|a, b| a.filter(|_| a == b)).flatten().unwrap_or(Mode::MayWrite);
        let is_scalar = |dummy: &Arc<Symbol>| !matches!(dummy.ty, Type::Array { .. });
        let takes_scalar = !dummies.is_empty() && dummies.iter().all(|(_, dummy)| dummy.is_some_and(is_scalar));
        let is_section = matches!(&value.kind, ExprKind::Call { arguments, .. }
            if arguments.iter().any(|it| matches!(it.kind, ExprKind::Range { .. })));
        if let Some(location) = self.locate(value) {
            self.record(if takes_scalar || is_section { location } else { location.and_beyond() }, mode);
        }
    }

    pub(super) fn mode_of(&self, callee: &Arc<Symbol>, dummy: &Symbol) -> Option<Mode> {
        match dummy.storage {
            // A pointer's intent says nothing of its target.
            _ if dummy.attributes.pointer => Some(Mode::MayWrite),
            Storage::Parameter(Intent::Value | Intent::In) => Some(Mode::Read),
            Storage::Parameter(Intent::Out) => Some(Mode::Write),
            Storage::Parameter(Intent::InOut) => Some(Mode::MayWrite),
            _ => {
                let definition = self.facts.definition(callee).filter(|_| self.reads_callees)?;
                let key = self.facts.language.key(&dummy.name.text);
                let mut all = std::iter::once(definition).chain(self.facts.procedures_inside(definition));
                Some(if all.any(|procedure| self.may_change(procedure, &key)) { Mode::MayWrite } else { Mode::Read })
            }
        }
    }

    fn may_change(&self, procedure: &Procedure, key: &str) -> bool {
        let statements = &procedure.body.statements;
        let changed = self.facts.summary(statements, || {
            let mut collector = Collector::new(self.facts);
            collector.reads_callees = false;
            collector.statements(statements);
            let writes = collector.references.into_iter().filter(|it| it.access.mode != Mode::Read);
            Changed(writes.map(|it| it.access.variable.key.clone()).collect())
        });
        changed.0.contains(key) || self.facts.has_conditional_code(procedure)
    }

    pub(super) fn c_argument(&mut self, value: &'e Expr, parameters: &[&Arc<Symbol>]) {
        let is_written = |it: &&Arc<Symbol>| matches!(it.storage, Storage::Parameter(Intent::InOut | Intent::Out));
        let keeps_target = |it: &&Arc<Symbol>| {
            it.attributes.constant_target
                || it.storage == Storage::Parameter(Intent::In) && !matches!(it.ty, Type::Pointer(_) | Type::Named(_))
        };
        let target_mode =
            if !parameters.is_empty() && parameters.iter().all(keeps_target) { Mode::Read } else { Mode::MayWrite };
        let mode = if parameters.iter().any(is_written) { Mode::MayWrite } else { Mode::Read };
        match &value.kind {
            ExprKind::Unary { operator: Unary::AddressOf, operand } => {
                if let Some(location) = self.locate(operand) {
                    self.record(location.and_beyond(), target_mode).takes_address = true;
                }
            }
            _ if self.is_address(value) => {
                let first = self.references.len();
                let Some(location) = self.pointee(value) else { return };
                // The callee gets the pointer itself, and may keep it or, by reference, change it.
                for pointer in
                    self.references[first..].iter_mut().filter(|it| it.is_followed && it.access.span == value.span)
                {
                    pointer.access.mode = mode;
                }
                self.record(location.some_piece(), target_mode);
            }
            _ if mode == Mode::Read => self.value(value),
            _ => self.store(value, mode),
        }
    }
}

pub fn keyword_and_value(argument: &Expr) -> (Option<&str>, &Expr) {
    match &argument.kind {
        ExprKind::Keyword { name, value } => (Some(name), value),
        _ => (None, argument),
    }
}
