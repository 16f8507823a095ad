//! Declared allocatables of a derived type. flang would follow their pointers and never free them, so calls move them.

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::Stmt;
use accomp_host::tree::symbols::{Storage, Type};
use accomp_mappings::profile::Quirk;

use crate::lower::Context;
use crate::syntax::changes::Changes;
use crate::syntax::lines::{Line, NewDirective, clause, code, indented, omp};

/// Takes such variables out of the entries and exits in `changes`, and writes their calls beside those.
pub fn move_by_calls(context: Context, changes: &mut Changes) {
    if !context.options.capabilities.has_quirk(Quirk::MappedTypeLeaks) {
        return;
    }
    for change in &mut changes.list {
        let offset = change.anchor.offset();
        let split = |line: Line| match line {
            Line::Directive(directive) => split(context, directive, offset),
            other => vec![other],
        };
        change.lines = std::mem::take(&mut change.lines).into_iter().flat_map(split).collect();
    }
}

fn split(context: Context, mut directive: NewDirective, offset: usize) -> Vec<Line> {
    let Context { facts, case, .. } = context;
    let is_entry = directive.leaves == [Leaf::TargetEnterData];
    let condition = directive.clauses.iter().find(|it| it.kind == ClauseKind::If).and_then(|it| it.items.first());
    let condition = condition.map(|it| it.text.clone());
    let map = directive.clauses.iter_mut().find(|it| it.kind == ClauseKind::Map);
    let Some(map) = map.filter(|_| is_entry || directive.leaves == [Leaf::TargetExitData]) else {
        return vec![directive.line()];
    };
    let routine = match is_entry {
        true if map.modifiers.iter().any(|it| it == "to") => "call acc_copyin",
        true => "call acc_create",
        false => "call acc_delete_finalize",
    };
    let mut calls = Vec::new();
    map.items.retain(|item| {
        let variable = facts.variable(&item.text, offset);
        if is_structure(&variable) {
            calls.push(code(0, format!("{}({})", case.apply(routine), item.text)));
            calls.extend(is_entry.then(|| attachment(context, &variable, offset)).into_iter().flatten());
        }
        !is_structure(&variable)
    });
    let rest = Vec::from_iter((!map.items.is_empty()).then_some(()).map(|()| directive.line()));
    if let Some(condition) = condition.filter(|_| !calls.is_empty()) {
        calls = only_if(context, &condition, calls);
    }
    // A second run looks for the directive next to the statement.
    if is_entry { [rest, calls].concat() } else { [calls, rest].concat() }
}

/// Routines find a module's variable through its descriptor on the device. A kernel that maps an empty section
/// sets that, or one that maps a member. Once a pointer is mapped, no kernel brings new bounds for it.
fn attachment(context: Context, variable: &Variable, offset: usize) -> Vec<Line> {
    let (Context { facts, case, .. }, name) = (context, &variable.name);
    let Some(symbol) = variable.symbol.as_ref().filter(|it| it.storage == Storage::Static) else { return Vec::new() };
    let kernel = |item: String| {
        let kernel = omp(&[Leaf::Target], vec![clause(ClauseKind::Map, &["alloc"], [item])]);
        vec![kernel.clone().line(), kernel.end().line()]
    };
    if let Type::Array { dimensions, .. } = &symbol.ty {
        let empty =
            (1..=dimensions.len()).map(|at| format!("{0}({name},{at}):{0}({name},{at})-1", case.apply("lbound")));
        let section = format!("{name}({})", Vec::from_iter(empty).join(","));
        return only_if(context, &format!("{}({name}) > 0", case.apply("size")), kernel(section));
    }
    let members = facts.members(&symbol.ty, offset).unwrap_or_default();
    let visible = members.iter().filter(|it| !it.attributes.private);
    let member = visible.min_by_key(|it| (it.is_dynamic(), matches!(it.ty, Type::Array { .. } | Type::Named(_))));
    member.map(|it| kernel(format!("{name}%{}", it.name.text))).unwrap_or_default()
}

fn only_if(Context { case, .. }: Context, test: &str, lines: Vec<Line>) -> Vec<Line> {
    let start = code(0, format!("{} ({test}) {}", case.apply("if"), case.apply("then")));
    [vec![start], indented(1, lines), vec![code(0, case.apply("end if"))]].concat()
}

fn is_structure(variable: &Variable) -> bool {
    variable.symbol.as_ref().is_some_and(|symbol| match &symbol.ty {
        Type::Array { element, .. } => matches!(**element, Type::Named(_)),
        ty => matches!(ty, Type::Named(_)),
    })
}

/// Whether the calls that start these statements, nearest first, move the variable already.
pub fn is_moved_by<'s>(facts: &Facts, statements: impl Iterator<Item = &'s Stmt>, variable: &Variable) -> bool {
    let texts = statements.map(|it| it.span.of(facts.source).to_ascii_lowercase());
    let mut written = texts.take_while(|text| text.contains("call acc_") || text.contains("omp target map(alloc"));
    let calls = ["acc_create", "acc_copyin", "acc_delete_finalize"].map(|it| format!("{it}({})", variable.key));
    is_structure(variable) && written.any(|text| calls.iter().any(|call| text.contains(call)))
}
