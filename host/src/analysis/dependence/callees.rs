//! What a call may touch besides its arguments.

use std::sync::Arc;

use foldhash::HashMap;

use crate::analysis::effects::{Call, Collector, Mode, Reference, Step};
use crate::facts::{Definition, Facts, Identity, Mark};
use crate::tree::symbols::{Storage, Symbol};
use crate::tree::{Jump, Procedure, ProcedureKind, Stmt, StmtKind};

/// The most bodies that are read for one call.
const MAX_BODIES: usize = 32;

/// What a callee that writes only its own variables and its arguments may read.
#[derive(Default)]
pub struct Reads<'e> {
    pub references: Vec<Reference<'e>>,
    /// A pure procedure whose body is not at hand may read whatever it can see.
    pub is_open: bool,
}

/// What a procedure does besides using its own variables, its arguments and constants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outside {
    Nothing,
    Reads,
    Anything,
}

/// That of each procedure of another file that device code can call.
#[derive(Default)]
struct Outsides(HashMap<Identity, Outside>);

impl Outsides {
    fn read(&mut self, facts: &Facts) {
        for procedure in facts.program.procedures.iter().filter(|it| it.kind == ProcedureKind::Function) {
            let Some(symbol) = facts.defined_symbol(procedure) else { continue };
            if facts.language.is_fortran() && facts.mark(&symbol) == Mark::None {
                continue;
            }
            let is_constant = |it: &Reference| {
                !it.is_indirect() && it.access.variable.symbol.as_ref().is_some_and(|it| it.attributes.constant)
            };
            // Files that wait for each other's answers could wait for ever, so this reads no third one.
            let outside = match follow(facts, vec![symbol.clone()], false) {
                Some(reads) if !reads.is_open && reads.references.iter().all(is_constant) => Outside::Nothing,
                Some(_) => Outside::Reads,
                None => Outside::Anything,
            };
            let known = self.0.entry(facts.identity(&symbol)).or_insert(outside);
            *known = outside.max(*known);
        }
    }
}

/// `None` if the call may have other effects.
pub fn outside_reads<'e>(facts: &'e Facts<'e>, call: &Call) -> Option<Reads<'e>> {
    call.candidates.first()?;
    follow(facts, call.candidates.clone(), true)
}

fn follow<'e>(facts: &'e Facts<'e>, mut pending: Vec<Arc<Symbol>>, reads_other_files: bool) -> Option<Reads<'e>> {
    let (mut reads, mut seen) = (Reads::default(), Vec::new());
    while let Some(candidate) = pending.pop() {
        let signature = candidate.signature().filter(|it| !it.is_virtual)?;
        let unseen = if signature.is_pure { Outside::Reads } else { Outside::Anything };
        let is_fixed = !candidate.attributes.pointer && !matches!(candidate.storage, Storage::Parameter(_));
        let outside = match is_fixed.then(|| facts.definitions(&candidate).pop()).flatten() {
            Some(Definition::Here(start)) if seen.contains(&start) => continue,
            Some(Definition::Here(start))
                if let Some(procedure) = facts.procedure_at(start).filter(|it| !facts.has_conditional_code(it)) =>
            {
                seen.push(start);
                for call in read_body(facts, procedure, &mut reads).filter(|_| seen.len() <= MAX_BODIES)? {
                    call.candidates.first()?;
                    pending.extend(call.candidates);
                }
                continue;
            }
            Some(Definition::Elsewhere(it)) if reads_other_files && (it.is_marked || it.is_included) => {
                let all = facts.digest_of(&it.path, it.language, Outsides::read);
                all.0.get(&it.identity).map_or(unseen, |&found| found.min(unseen))
            }
            _ => unseen,
        };
        reads.is_open |= Some(outside).filter(|&it| it != Outside::Anything)? == Outside::Reads;
    }
    Some(reads)
}

/// Gives the calls in it.
fn read_body<'e>(facts: &'e Facts<'e>, procedure: &'e Procedure, reads: &mut Reads<'e>) -> Option<Vec<Call>> {
    let statements = &procedure.body.statements;
    let found = Collector::over(facts, statements);
    if !found.opaque.is_empty() || !found.nameless.is_empty() || first_stop(statements).is_some() {
        return None;
    }
    let is_reassigned = |pointer: &Reference| {
        let is_change = |it: &Reference| it.access.mode != Mode::Read && it.steps.is_empty();
        found.references.iter().any(|it| is_change(it) && it.access.variable == pointer.access.variable)
    };
    for reference in &found.references {
        let variable = &reference.access.variable;
        let storage = variable.symbol.as_ref().filter(|_| variable.is_declared_in(procedure.span)).map(|it| it.storage);
        let is_deep = reference.steps.iter().skip(1).any(|step| matches!(step, Step::Follow(_)));
        let is_own = match storage {
            Some(Storage::Local) => !reference.is_indirect(),
            Some(Storage::Parameter(_)) => !(is_deep || reference.is_indirect() && is_reassigned(reference)),
            _ => false,
        };
        if !is_own {
            reads.references.push(Some(reference.clone()).filter(|it| it.access.mode == Mode::Read)?);
        }
    }
    Some(found.calls)
}

pub fn first_stop(statements: &[Stmt]) -> Option<&Stmt> {
    let mut stop = None;
    for statement in statements {
        statement.walk(&mut |it| stop = stop.or(matches!(it.kind, StmtKind::Jump(Jump::Stop(_))).then_some(it)));
    }
    stop
}
