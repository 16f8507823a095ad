//! The procedures that lead to a kernel which a half-done port has not reached.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use accomp_grammar::{Language, Model};
use accomp_host::analysis::Effects;
use accomp_host::facts::{Definition, Facts};

use crate::merge::keep::role::Role;

/// The procedures that are followed from one call.
const MAX_PROCEDURES: usize = 200;

/// The procedures of one file, by key.
#[derive(Default)]
struct Procedures(BTreeMap<String, Work>);

#[derive(Default)]
struct Work {
    /// The model of each of its kernels, by position.
    kernels: BTreeMap<usize, Model>,
    calls: BTreeSet<Callee>,
}

/// A procedure's key, and the file that defines it.
type Callee = (String, PathBuf);

impl Procedures {
    fn read(&mut self, facts: &Facts) {
        for raw in facts.directives() {
            let Ok(directive) = accomp_grammar::parse(&raw.text, raw.model, facts.language) else { continue };
            let role = Role::of_parts(raw.model, &directive.leaves, directive.clauses.iter().map(|it| it.kind));
            let start = raw.position().start;
            if let Some(procedure) =
                facts.procedure_at(start).filter(|_| role == Some(Role::Compute) && !directive.is_end)
            {
                let key = facts.language.key(&procedure.name.text).into_owned();
                self.0.entry(key).or_default().kernels.insert(start, raw.model);
            }
        }
        for procedure in &facts.program.procedures {
            let work = self.0.entry(facts.language.key(&procedure.name.text).into_owned()).or_default();
            for call in &Effects::of(facts, &procedure.body.statements).calls {
                work.calls.extend(callees(facts, &call.text, call.span.start));
            }
        }
    }
}

fn callees(facts: &Facts, name: &str, offset: usize) -> Vec<Callee> {
    let key = facts.language.key(name).into_owned();
    let declared = facts.overloads(name, offset);
    let symbols = if declared.is_empty() { facts.external(&key) } else { declared };
    let defined = symbols.iter().flat_map(|it| facts.defining_symbols(it));
    let callee = |symbol| {
        let path = match facts.located(&symbol)? {
            Definition::Here(_) => facts.index().1.to_owned(),
            Definition::Elsewhere(it) => it.path.to_path_buf(),
        };
        Some((facts.identity(&symbol).key, path))
    };
    defined.filter_map(callee).collect()
}

/// Whether a call leads, in any file, to a procedure with more kernels in the model `from` than in the other.
pub fn leads_to_unported(facts: &Facts, from: Model, name: &str, offset: usize) -> bool {
    let (mut pending, mut seen) = (callees(facts, name, offset), BTreeSet::new());
    while let Some((key, path)) = pending.pop().filter(|_| seen.len() < MAX_PROCEDURES) {
        let suffix = path.extension().and_then(|it| Language::from_suffix(it.to_str()?));
        let language = suffix.filter(|it| it.is_fortran()).unwrap_or(facts.language);
        let procedures = facts.digest_of(&path, language, Procedures::read);
        let Some(work) = procedures.0.get(&key).filter(|_| seen.insert((key.clone(), path))) else { continue };
        if work.kernels.values().filter(|&&it| it == from).count() * 2 > work.kernels.len() {
            return true;
        }
        pending.extend(work.calls.iter().cloned());
    }
    false
}
