//! Whether the bounds of an array statement may not fit a default integer.
//!
//! Such a bound is written with a wider kind somewhere: in this file, or in one that may have shaped the array.

use std::collections::BTreeSet;

use accomp_grammar::{word_spans, words};
use accomp_host::analysis::allocation::allocates;
use accomp_host::analysis::{Collector, Effects};
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::{Class, Dimension, Storage, Symbol, Type, TypeDefinition};
use accomp_host::tree::{Expr, ExprKind, Stmt, StmtKind};

use super::intrinsics::kind_position;

/// An array that more files than these may have shaped is taken to be wide, and they are not read.
const MAX_FILES: usize = 12;

/// The words of the types that are no wider than a default integer.
const NARROW: [&str; 9] = ["integer", "kind", "1", "2", "4", "int8", "int16", "int32", "c_int"];

/// What a file does to the bounds of arrays.
#[derive(Default)]
struct Shaping {
    has_wide_bound: bool,
    /// The keys of the procedures that take bounds from their callers.
    receivers: BTreeSet<String>,
}

pub fn is_wide(facts: &Facts, statement: &Stmt) -> bool {
    let own = facts.summary(&[], || {
        let mut own = Shaping::default();
        own.add(facts);
        own
    });
    let (index, home) = facts.index();
    let (mut pending, mut seen) = (links(facts, statement), BTreeSet::new());
    while let Some(key) = pending.pop().filter(|_| !own.has_wide_bound) {
        let mut files = index.files_that_mention(true, &key, home);
        files.retain(|(path, _)| seen.insert(*path));
        if seen.len() > MAX_FILES {
            return true;
        }
        for (path, language) in files {
            let other = facts.digest_of(path, language, Shaping::add);
            if other.has_wide_bound {
                return true;
            }
            pending.extend(other.receivers.iter().cloned());
        }
    }
    own.has_wide_bound
}

/// The names through which another file may have given bounds to the arrays of a statement.
fn links(facts: &Facts, statement: &Stmt) -> Vec<String> {
    let (offset, mut links) = (statement.span.start, Vec::new());
    let (mut pending, mut seen) = (vec![statement.span.of(facts.source)], BTreeSet::new());
    while let Some(text) = pending.pop() {
        for word in word_spans(text) {
            let variable = facts.variable(word.of(text), offset);
            if text[..word.start].trim_end().ends_with('%') {
                links.push(word.of(text).to_ascii_lowercase());
                continue;
            }
            let Some(symbol) = variable.symbol.as_ref().filter(|_| seen.insert(variable.key.clone())) else { continue };
            match (&symbol.class, &symbol.ty, symbol.storage) {
                (Class::Alias(selector), ..) => pending.push(selector.span.of(facts.source)),
                (Class::Variable, Type::Array { .. }, _) if variable.declared_at.is_none() => {
                    links.extend(facts.declared_key(&variable));
                }
                _ if !is_deferred(symbol) => {}
                (.., Storage::Parameter(_)) => {
                    links.extend(facts.procedures_around(offset).map(|it| it.name.text.to_ascii_lowercase()));
                }
                _ if facts.is_global(&variable) => links.push(variable.key.clone()),
                _ => {
                    let bodies = facts.procedures_around(offset).map(|it| &it.body.statements);
                    for body in bodies.filter(|it| !allocates(facts, it, &variable)) {
                        links.extend(Effects::of(facts, body).calls.iter().map(|it| it.text.to_ascii_lowercase()));
                    }
                }
            }
        }
    }
    links
}

fn dimensions(symbol: &Symbol) -> &[Dimension] {
    if let Type::Array { dimensions, .. } = &symbol.ty { dimensions } else { &[] }
}

fn is_deferred(symbol: &Symbol) -> bool {
    dimensions(symbol).iter().any(|it| matches!(it, Dimension::Deferred { .. }))
}

impl Shaping {
    fn add(&mut self, facts: &Facts) {
        for scope in &facts.program.scopes {
            let members = scope.types.values().flat_map(|it| match it {
                TypeDefinition::Record { members, .. } => members.as_slice(),
                TypeDefinition::Alias(_) => &[],
            });
            for symbol in scope.symbols.values().flatten().chain(members) {
                let bounds = dimensions(symbol).iter().flat_map(|it| match it {
                    Dimension::Explicit { first, last } => [first.as_ref(), Some(last)],
                    Dimension::Deferred { first } | Dimension::AssumedSize { first } => [first.as_ref(), None],
                });
                self.has_wide_bound |= bounds.flatten().any(|it| may_not_fit(facts, &it.value));
                if is_deferred(symbol) && matches!(symbol.storage, Storage::Parameter(_)) {
                    let owner = facts.procedure_at(symbol.name.span.start);
                    self.receivers.extend(owner.map(|it| it.name.text.to_ascii_lowercase()));
                }
            }
        }
        for statement in facts.program.procedures.iter().flat_map(|it| &it.body.statements) {
            statement.walk(&mut |it| self.has_wide_bound |= states_wide_bound(facts, it));
        }
    }
}

fn states_wide_bound(facts: &Facts, statement: &Stmt) -> bool {
    let has_wide_argument = |expr: &Expr| match &expr.kind {
        ExprKind::Call { arguments, .. } => arguments.iter().any(|it| may_not_fit(facts, it)),
        _ => false,
    };
    match &statement.kind {
        StmtKind::Allocate(objects) => objects.iter().any(has_wide_argument),
        StmtKind::Expression(call) if call.base_name().is_some_and(|it| it.eq_ignore_ascii_case("c_f_pointer")) => {
            has_wide_argument(call)
        }
        StmtKind::Expression(expr) => has_wide_range(facts, expr),
        _ => false,
    }
}

fn has_wide_range(facts: &Facts, expr: &Expr) -> bool {
    let test = if matches!(expr.kind, ExprKind::Range { .. }) { may_not_fit } else { has_wide_range };
    expr.operands().into_iter().any(|it| test(facts, it))
}

fn may_not_fit(facts: &Facts, expr: &Expr) -> bool {
    if let Some(value) = facts.constant(expr) {
        return i32::try_from(value).is_err();
    }
    let is_wide = |symbol: &Symbol| {
        matches!(symbol.ty.element(), Type::Integer)
            && !words(&symbol.type_text.to_ascii_lowercase()).all(|it| NARROW.contains(&it))
    };
    let offset = expr.span.start;
    let has_wide_kind = match &expr.kind {
        ExprKind::Name(name) => facts.variable(name, offset).symbol.as_deref().is_some_and(is_wide),
        ExprKind::Member { base, name, .. } => (Collector::new(facts).type_of(base))
            .is_some_and(|ty| facts.members_named(&ty, name, offset).iter().any(|it| is_wide(it))),
        ExprKind::Keyword { name, .. } => name.eq_ignore_ascii_case("kind"),
        ExprKind::Call { callee, arguments } => (callee.base_name())
            .and_then(|name| kind_position(&name.to_ascii_lowercase()))
            .is_some_and(|position| position < arguments.len()),
        // A kind on a literal, as in `n * 4_8`, widens the result.
        ExprKind::Binary { left, right, .. } => [left, right]
            .iter()
            .any(|it| matches!(it.kind, ExprKind::Integer(_)) && it.span.of(facts.source).contains('_')),
        _ => false,
    };
    has_wide_kind || expr.operands().into_iter().any(|it| may_not_fit(facts, it))
}
