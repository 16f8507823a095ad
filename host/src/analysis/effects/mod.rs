//! The reads, writes and calls in a run of statements.

mod arguments;
mod calls;
mod collect;
mod intrinsics;
mod locate;
mod operators;
mod overloads;
mod own;
mod reduction;
#[cfg(test)]
mod tests;
mod typing;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use accomp_grammar::{Span, Text};
pub use accomp_mappings::Operator;
use foldhash::HashMap;

use crate::facts::{Facts, Variable};
use crate::tree::Stmt;
pub use collect::{Call, Collector, Reference, Via};
pub use intrinsics::is_library;
pub use locate::Step;
pub use own::own_effects;
pub use reduction::same;
pub use typing::Typer;

#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// In source order. Named constants and procedures are not among them, and an alias is what it stands for.
    pub accesses: Vec<Access>,
    /// The procedures called, also by operators, without intrinsics and the standard mathematical functions.
    pub calls: Vec<Text>,
    /// Statements that could not be read. Each name in them is a [`Mode::MayWrite`].
    pub opaque: Vec<Span>,
    /// The positions of each variable's accesses.
    by_variable: OnceCell<HashMap<Variable, Vec<usize>>>,
}

#[derive(Clone, Debug)]
pub struct Access {
    /// The base variable: `s` in `s%q(i)`.
    pub variable: Variable,
    pub span: Span,
    pub mode: Mode,
    pub part: Part,
    /// Set on every access of an update that could be a reduction: `s = s + x`, `s += x`, `m = max(m, x)`,
    /// `if (x > m) m = x`, `h(k) = h(k) + x`. The other operands do not use the variable.
    pub reduction: Option<Operator>,
    /// The write is a counted loop's own, of its index.
    pub is_loop_index: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Read,
    Write,
    /// Read, and perhaps written, by code that is not known: a callee without intents, or through an address.
    MayWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// An element, a section or a member of the variable's own storage.
    Piece,
    /// What a C pointer in the variable points to. The read of the pointer itself is an access of its own.
    Target,
}

/// For a caller that takes the effects apart, or that asks of statements which are not in the tree.
pub fn effects(facts: &Facts, statements: &[Stmt]) -> Effects {
    let mut effects = Effects::default();
    effects.take_from(&mut Collector::over(facts, statements));
    effects.sorted()
}

/// For each variable, the span of all its accesses.
struct Extents(BTreeMap<Variable, Span>);

/// Whether every access of a variable in some statements is inside the span.
pub fn is_used_only_in(facts: &Facts, statements: &[Stmt], variable: &Variable, span: Span) -> bool {
    let extents = facts.summary(statements, || {
        let mut extents = BTreeMap::new();
        for access in &Effects::of(facts, statements).accesses {
            let extent = extents.entry(access.variable.clone()).or_insert(access.span);
            *extent = extent.to(access.span);
        }
        Extents(extents)
    });
    extents.0.get(variable).is_none_or(|&extent| span.contains(extent))
}

impl Effects {
    /// Worked out once for each run of statements of the tree.
    pub fn of(facts: &Facts, statements: &[Stmt]) -> Rc<Self> {
        facts.summary(statements, || {
            let (mut effects, mut found) = (Self::default(), Collector::new(facts));
            for statement in statements {
                let Some(inner) = statement.as_loop() else {
                    found.statements(std::slice::from_ref(statement));
                    continue;
                };
                // Each level of a nest is asked about, so the levels share what they collect.
                found.own(statement);
                effects.take_from(&mut found);
                let body = Self::of(facts, &inner.body.statements);
                effects.accesses.extend_from_slice(&body.accesses);
                effects.calls.extend_from_slice(&body.calls);
                effects.opaque.extend_from_slice(&body.opaque);
            }
            effects.take_from(&mut found);
            effects.sorted()
        })
    }

    fn take_from(&mut self, found: &mut Collector) {
        self.accesses.extend(found.references.drain(..).map(|reference| reference.access));
        self.calls.extend(found.calls.drain(..).map(|call| call.name));
        self.opaque.append(&mut found.opaque);
    }

    fn sorted(mut self) -> Self {
        self.accesses.sort_by_key(|access| access.span.start);
        self.calls.sort_by_key(|name| name.span.start);
        self
    }

    pub fn accesses_of(&self, variable: &Variable) -> impl Iterator<Item = &Access> {
        let by_variable = self.by_variable.get_or_init(|| {
            let mut positions = HashMap::<_, Vec<_>>::default();
            for (position, access) in self.accesses.iter().enumerate() {
                positions.entry(access.variable.clone()).or_default().push(position);
            }
            positions
        });
        by_variable.get(variable).into_iter().flatten().filter_map(|&position| self.accesses.get(position))
    }

    pub fn accesses_in(&self, span: Span) -> impl Iterator<Item = &Access> {
        let later = &self.accesses[self.accesses.partition_point(|it| it.span.start < span.start)..];
        later.iter().take_while(move |it| it.span.start <= span.end).filter(move |it| span.contains(it.span))
    }
}
