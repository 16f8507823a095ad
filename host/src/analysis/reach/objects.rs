//! The constructors, destructors and final procedures that run for the objects of some statements.

use std::sync::Arc;

use accomp_grammar::{Language, Span, Text};

use crate::analysis::effects::{Call, Collector, Via};
use crate::facts::Facts;
use crate::tree::symbols::{Class, FINAL, Intent, Signature, Storage, Symbol, Type, unqualified};
use crate::tree::{ExprKind, Stmt, StmtKind};

/// Members of members are followed to this many types.
const MAX_TYPES: usize = 64;

/// How an object comes to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Making {
    Copy,
    From(usize),
    Anyhow,
}

pub fn lifetimes(facts: &Facts, statements: &[Stmt], found: &Collector) -> Vec<Call> {
    if facts.language == Language::C {
        return Vec::new();
    }
    let mut made = locals(facts, statements);
    made.extend(
        found.objects.iter().map(|(ty, count, span)| (ty.clone(), count.map_or(Making::Anyhow, Making::From), *span)),
    );
    for call in found.calls.iter().filter(|_| facts.language == Language::Cpp) {
        for procedure in &call.candidates {
            let by_value = procedure
                .parameters()
                .into_iter()
                .flatten()
                .filter(|it| it.storage == Storage::Parameter(Intent::Value));
            made.extend(by_value.map(|it| (facts.parameter_type(procedure, it), Making::Copy, call.name.span)));
        }
    }
    made.into_iter().flat_map(|(ty, making, span)| calls_for(facts, &ty, making, span)).collect()
}

/// The objects that the statements declare. Those of a whole Fortran procedure stand before its statements.
fn locals(facts: &Facts, statements: &[Stmt]) -> Vec<(Type, Making, Span)> {
    let Some(mut extent) = statements.iter().map(|it| it.span).reduce(Span::to) else { return Vec::new() };
    let whole = facts.procedure_at(extent.start).filter(|it| std::ptr::eq(it.body.statements.as_slice(), statements));
    extent = whole.map_or(extent, |it| extent.to(Span::at(it.inside.start)));
    let scopes = &facts.program.scopes;
    let later = &scopes[scopes.partition_point(|it| it.span.start < extent.start)..];
    let scopes = later.iter().take_while(|it| it.span.start < extent.end).chain(facts.scope_around(extent.start));
    let is_object = |it: &&Arc<Symbol>| {
        let ty = if matches!(it.ty, Type::Pointer(_)) { &it.ty } else { it.ty.element() };
        matches!((&it.class, it.storage, ty), (Class::Variable, Storage::Local, Type::Named(_)))
            && !(it.attributes.reference || it.attributes.pointer)
            && extent.contains(it.name.span)
    };
    let mut objects: Vec<_> = scopes.flat_map(|it| it.symbols.values().flatten()).filter(is_object).collect();
    objects.sort_by_key(|it| it.name.span);
    objects.dedup_by_key(|it| it.name.span);

    let mut counts = Vec::new();
    for statement in statements.iter().filter(|_| !objects.is_empty()) {
        statement.walk(&mut |it| {
            let StmtKind::Declaration(all) = &it.kind else { return };
            for expr in all {
                if let ExprKind::Assign { target, value, .. } = &expr.kind {
                    counts.push((target.span, if let ExprKind::Other(parts) = &value.kind { parts.len() } else { 1 }));
                }
            }
        });
    }
    let made = |object: &Arc<Symbol>| {
        let span = object.name.span;
        let ty = facts.variable(&object.name.text, span.start).symbol.as_ref()?.ty.element().clone();
        Some((ty, Making::From(counts.iter().find(|it| it.0 == span).map_or(0, |it| it.1)), span))
    };
    objects.into_iter().filter_map(made).collect()
}

/// Those of the type, of its bases, and of its members.
fn calls_for(facts: &Facts, ty: &Type, making: Making, span: Span) -> Vec<Call> {
    let (mut types, mut calls, mut next) = (vec![(ty.clone(), making)], Vec::new(), 0);
    while let Some((ty, making)) = types.get(next).filter(|_| next < MAX_TYPES).cloned() {
        next += 1;
        let Type::Named(key) = &ty else { continue };
        let class = unqualified(key).trim_end_matches('\'');
        let named = |name: &str| facts.members_named(&ty, name, span.start);
        let mut own = match facts.language.is_fortran() {
            true => Vec::from_iter(facts.bound(&ty, FINAL, span.start).into_iter().map(|it| it.0)),
            false => [named(class), named(&format!("~{class}"))].concat(),
        };
        own.retain(|it| facts.language.is_fortran() || it.name.text.starts_with('~') || may_make(it, class, making));
        // Only a constructor that the program writes can give arguments to those of its parts.
        let of_parts = match making {
            _ if own.iter().any(|it| it.name.text == class) => Making::Anyhow,
            Making::From(_) => Making::From(0),
            making => making,
        };
        // A constructor that is declared only to forbid copies has no definition.
        own.retain(|it| !is_copy(it, class) || !facts.definitions(it).is_empty());
        for group in own.chunk_by(|one, other| one.name.text == other.name.text) {
            let name = Text { text: group[0].name.text.clone(), span };
            calls.push(Call { name, candidates: group.to_vec(), via: Via::Object });
        }
        let members = facts.members(&ty, span.start).unwrap_or_default();
        let held = members
            .iter()
            .filter(|it| !(it.attributes.reference || it.attributes.pointer || matches!(it.ty, Type::Pointer(_))));
        let parts = facts.bases(&ty).into_iter().chain(held.map(|it| it.ty.element().clone()));
        types.extend(parts.filter(|it| facts.is_record(it)).map(|it| (it, of_parts)));
    }
    calls
}

fn may_make(constructor: &Symbol, class: &str, making: Making) -> bool {
    let Some(Signature { parameters: Some(parameters), defaults, .. }) = constructor.signature() else { return false };
    match making {
        _ if is_copy(constructor, class) => true,
        Making::Copy => false,
        Making::From(count) => (parameters.len().saturating_sub(*defaults)..=parameters.len()).contains(&count),
        Making::Anyhow => true,
    }
}

fn is_copy(constructor: &Symbol, class: &str) -> bool {
    matches!(constructor.parameters(), Some([only]) if matches!(&only.ty, Type::Named(key) if unqualified(key) == class))
}
