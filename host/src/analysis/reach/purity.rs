//! What else depends on a Fortran procedure being pure.

use accomp_grammar::words;
use foldhash::HashSet;

use super::{Invocation, calls};
use crate::facts::Facts;
use crate::tree::symbols::{Binding, Class, ScopeKind, Type, TypeDefinition};
use crate::tree::{Control, Procedure, ProcedureKind, Stmt};

/// Why a procedure has to stay pure.
pub enum Dependent {
    /// `do concurrent`, `forall`, a declaration or an interface of this file.
    Here,
    /// The name of another file, which needs it so.
    Elsewhere(String),
}

/// The keys of the procedures of other files that a file calls or declares where only pure ones may stand.
#[derive(Default)]
struct Expectations(HashSet<String>);

impl Expectations {
    fn read(&mut self, facts: &Facts) {
        for procedure in &facts.program.procedures {
            let is_pure = is_pure(facts, procedure);
            let found =
                if is_pure { calls(facts, &procedure.body.statements).to_vec() } else { in_loops(facts, procedure) };
            self.0.extend(found.iter().flat_map(Invocation::foreign_definitions).map(|it| it.identity.key.clone()));
        }
        self.0.extend(in_declarations(facts));
    }
}

pub fn is_pure(facts: &Facts, procedure: &Procedure) -> bool {
    facts.language.is_fortran() && facts.symbol_of(procedure).and_then(|it| it.signature()).is_some_and(|it| it.is_pure)
}

/// A procedure, and those of its file that cannot be pure unless it is. An error names one that has to stay so.
pub fn pure_with<'a>(
    facts: &Facts<'a>,
    procedure: &'a Procedure,
) -> Result<Vec<&'a Procedure>, (&'a Procedure, Dependent)> {
    let declared = in_declarations(facts);
    let (mut all, mut next) = (vec![procedure], 0);
    while let Some(&callee) = all.get(next) {
        next += 1;
        let key = facts.language.key(&callee.name.text);
        if declared.contains(key.as_ref()) || may_override(facts, callee) {
            return Err((callee, Dependent::Here));
        }
        let is_it = |call: &Invocation| call.own_definitions().any(|start| start == callee.span.start);
        for other in &facts.program.procedures {
            let found = calls(facts, &other.body.statements);
            let is_passed = |call: &Invocation| is_it(call) && is_argument(facts, call);
            if in_loops(facts, other).iter().any(is_it) || found.iter().any(is_passed) {
                return Err((callee, Dependent::Here));
            }
            let depends = other.span.contains(callee.span) || found.iter().any(is_it);
            if depends && is_pure(facts, other) && all.iter().all(|it| it.span != other.span) {
                all.push(other);
            }
        }
        let (index, path) = facts.index();
        let mut files =
            names_of(facts, callee).into_iter().flat_map(|name| index.files_that_mention(true, &name, path));
        if let Some((other, _)) =
            files.find(|&(path, it)| facts.digest_of(path, it, Expectations::read).0.contains(key.as_ref()))
        {
            return Err((callee, Dependent::Elsewhere(index.name_of(other))));
        }
    }
    Ok(all)
}

/// The calls in `do concurrent` and `forall`.
fn in_loops(facts: &Facts, procedure: &Procedure) -> Vec<Invocation> {
    let mut found = Vec::new();
    let mut visit = |statement: &Stmt| {
        if statement.as_loop().is_some_and(|it| matches!(it.control, Control::Concurrent(_))) {
            found.extend(calls(facts, std::slice::from_ref(statement)).iter().cloned());
        }
    };
    procedure.body.statements.iter().for_each(|it| it.walk(&mut visit));
    found
}

/// The keys of pure interfaces, and the names in the declarations of variables, whose bounds may call functions.
fn in_declarations(facts: &Facts) -> HashSet<String> {
    let interfaces =
        facts.program.procedures.iter().filter(|it| it.kind == ProcedureKind::Interface && is_pure(facts, it));
    let symbols = facts.program.scopes.iter().flat_map(|scope| scope.symbols.values().flatten());
    let bounds = symbols.filter(|it| matches!(it.class, Class::Variable)).flat_map(|symbol| {
        let is_other = |word: &&str| !word.eq_ignore_ascii_case(&symbol.name.text);
        let text = symbol.declaration.of(facts.source);
        let is_heading =
            words(text).any(|it| ["function", "subroutine"].iter().any(|word| it.eq_ignore_ascii_case(word)));
        let is_sized = matches!(symbol.ty, Type::Array { .. } | Type::Character) && !is_heading;
        Vec::from_iter(words(text).filter(is_other).filter(|_| is_sized))
    });
    interfaces.map(|it| it.name.text.as_str()).chain(bounds).map(str::to_ascii_lowercase).collect()
}

/// Whether the procedure is passed or pointed to, where an interface may ask for a pure one.
fn is_argument(facts: &Facts, call: &Invocation) -> bool {
    let (before, after) = (&facts.source[..call.name.span.start], &facts.source[call.name.span.end..]);
    let is_name = call.name.span.of(facts.source) == call.name.text;
    is_name && !after.trim_start().starts_with('(') && before.trim_end().ends_with(['(', ',', '=', '>', '&'])
}

/// Whether it is bound to a type that extends another, whose binding may be pure.
fn may_override(facts: &Facts, procedure: &Procedure) -> bool {
    bindings(facts, procedure).any(|(_, has_bases)| has_bases)
}

/// The name of each binding of the procedure, and whether its type extends another.
fn bindings<'a>(facts: &Facts<'a>, procedure: &Procedure) -> impl Iterator<Item = (String, bool)> {
    let key = procedure.name.text.to_ascii_lowercase();
    let mut found = Vec::new();
    for definition in facts.program.scopes.iter().flat_map(|scope| scope.types.values()) {
        let TypeDefinition::Record { members, bases } = definition else { continue };
        let mut names = vec![key.clone()];
        for is_generic in [false, true] {
            let own = members.iter().filter(|it| match it.signature().and_then(|it| it.binding.as_ref()) {
                Some(Binding::Specific { keys, .. }) => !is_generic && keys.contains(&key),
                Some(Binding::Generic(keys)) => is_generic && keys.iter().any(|it| names[1..].contains(it)),
                None => false,
            });
            names.extend(Vec::from_iter(own.map(|it| it.name.text.to_ascii_lowercase())));
        }
        found.extend(names.into_iter().skip(1).map(|name| (name, !bases.is_empty())));
    }
    found.into_iter()
}

/// What other files spell to call it. For an operator that is its module.
fn names_of(facts: &Facts, procedure: &Procedure) -> Vec<String> {
    let around = procedure.span.start.checked_sub(1).and_then(|outside| facts.scope_around(outside));
    let Some(scope) = around.or(facts.program.scopes.first()) else { return Vec::new() };
    let generics = scope.symbols.iter().filter(|(_, all)| all.iter().any(|it| it.name.span == procedure.name.span));
    let mut names =
        Vec::from_iter(generics.map(|(key, _)| key.clone()).chain(bindings(facts, procedure).map(|it| it.0)));
    match &scope.kind {
        ScopeKind::Module(module) => {
            names.iter_mut().filter(|it| it.contains('(')).for_each(|it| it.clone_from(module))
        }
        ScopeKind::File => {}
        _ => names.clear(),
    }
    names.sort();
    names
}
