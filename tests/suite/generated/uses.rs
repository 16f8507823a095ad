//! The variables that some code names, and whether it writes them.

use std::collections::BTreeMap;

use super::model::{Alias, Clause, Directive, Expr, Name, Stmt};
use super::variables::{Home, OBJECT, TOTAL};

/// The clauses that may name a constant.
const READING_CLAUSES: [Name; 5] = ["copyin", "present", "device", "private", "firstprivate"];

#[derive(Clone, Default)]
pub struct Uses {
    pub names: BTreeMap<Name, bool>,
    pub has_atomic: bool,
    pub has_helper: bool,
}

impl Uses {
    pub fn of(statements: &[Stmt]) -> Self {
        let mut uses = Self::default();
        uses.add_all(statements);
        uses
    }

    pub fn has(&self, name: Name) -> bool {
        self.names.contains_key(name)
    }

    pub fn writes(&self, name: Name) -> bool {
        self.names.get(name) == Some(&true)
    }

    pub fn note(&mut self, name: Name, is_written: bool) {
        *self.names.entry(name).or_default() |= is_written;
    }

    fn add_all(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|statement| self.add_statement(statement));
    }

    fn add_statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Assign(target, value) | Stmt::Update(target, _, value) => {
                self.add(target, true);
                self.add(value, false);
            }
            Stmt::Contribute(value) => {
                self.note(TOTAL, true);
                self.add(value, false);
            }
            Stmt::If(condition, then, otherwise) | Stmt::Where(condition, then, otherwise) => {
                self.add(condition, false);
                self.add_all(then);
                self.add_all(otherwise);
            }
            Stmt::Loop(header, body) => {
                self.note(header.index, true);
                self.add(&header.first, false);
                self.add(&header.last, false);
                self.add_all(body);
            }
            Stmt::Marked(directive, inner) => {
                self.add_directive(directive);
                self.add_statement(inner);
            }
            Stmt::Region(directive, body) => {
                self.add_directive(directive);
                self.add_all(body);
            }
            Stmt::Aliased(variable, alias, body) => {
                self.add(&variable.whole(), true);
                if let Alias::Swap(other) = alias {
                    self.note(other.name, true);
                }
                self.add_all(body);
            }
            Stmt::Standalone(directive) => self.add_directive(directive),
            Stmt::Call(_, callee) => {
                callee.names.iter().for_each(|(name, &is_written)| self.note(name, is_written));
                self.has_helper |= callee.has_helper;
            }
            Stmt::Observe(value) => self.add(value, false),
            Stmt::Pause => {}
        }
    }

    fn add_directive(&mut self, directive: &Directive) {
        self.has_atomic |= directive.name.starts_with("atomic");
        for clause in &directive.clauses {
            if let Clause::List(kind, items) = clause {
                items.iter().for_each(|item| self.add(item, !READING_CLAUSES.contains(kind)));
            }
        }
    }

    fn add(&mut self, expr: &Expr, is_written: bool) {
        match expr {
            Expr::Scalar(name) => self.note(name, is_written),
            Expr::Part(array, subscripts) => {
                self.note(array.name, is_written);
                if array.home == Home::Member {
                    self.note(OBJECT, true);
                }
                subscripts.iter().for_each(|subscript| self.add(subscript, false));
            }
            Expr::Exists(array) | Expr::IfExists(array) => self.note(array.name, false),
            Expr::Range(left, right, _) | Expr::Binary(left, _, right) => {
                self.add(left, false);
                self.add(right, false);
            }
            Expr::Intrinsic(_, argument) => self.add(argument, false),
            Expr::Helper(argument) => {
                self.has_helper = true;
                self.add(argument, false);
            }
            Expr::Number(_) | Expr::All | Expr::Object | Expr::Link => {}
        }
    }
}
