//! What is no defect, and may be worth a change: loops that could be offloaded, and marks that only some compilers add.

use accomp_grammar::syntax::{Association, Leaf};
use accomp_grammar::{Language, Model, Span, Text};
use accomp_host::analysis::{Access, Effects, Mode, Part, independence};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::index::Index;
use accomp_host::tree::{Body, Stmt};
use accomp_mappings::Code;

use super::launches::{FEW_ITERATIONS, is_shorter};
use crate::base::diagnostic::{self, Diagnostic, quoted};
use crate::base::translation::{Input, Translation};
use crate::input::builds;
use crate::input::document::{self, Document};
use crate::input::landmarks::Landmarks;
use crate::input::regions::Construct;
use crate::ir::uses::uses;

/// The result has notes, and no output. A file that cannot be read gets none: that is for `check` to say.
pub fn suggest(input: Input, index: &Index) -> Translation {
    let Some((text, _)) =
        document::decode(input).ok().filter(|_| !crate::runtime::support::is_support_file(input.path))
    else {
        return Translation::default();
    };
    let document = Document::new(input, text);
    let has_openacc = document.file(Model::Acc, index).own_spans().next().is_some();
    let file = document.file(if has_openacc { Model::Acc } else { Model::Omp }, index);
    let mut diagnostics = Vec::new();
    for build in builds::read(&file, false).unwrap_or_default().iter().filter(|it| !it.is_host_only) {
        let facts = &build.facts(&file);
        for procedure in &facts.program.procedures {
            let is_pure = facts
                .symbol_of(procedure)
                .and_then(|it| it.signature())
                .is_some_and(|it| it.is_pure || it.is_elemental);
            if !is_pure && facts.callee(&procedure.name.text, procedure.inside.start).routine.is_none() {
                add_host_loops(facts, &procedure.body, &mut diagnostics);
            }
        }
        let constructs = build.constructs(facts, Model::Omp);
        let regions = constructs.iter().flat_map(Construct::all).filter(|it| it.syntax().has(Leaf::Target));
        diagnostics.extend(regions.flat_map(|it| unmarked_callees(facts, it)));
    }
    diagnostics.retain(|it| !document.fences.silence(it.code, it.span));
    diagnostic::tidy(&mut diagnostics);
    Translation { diagnostics, text: document.text, ..Translation::default() }
}

/// The outermost loops that no directive speaks of, and that could run in parallel.
fn add_host_loops(facts: &Facts, body: &Body, notes: &mut Vec<Diagnostic>) {
    let (landmarks, mut gap_start) = (Landmarks::of(facts), body.span.start);
    for statement in &body.statements {
        let before = landmarks.within(Span::new(gap_start.min(statement.span.start), statement.span.start)).last();
        gap_start = statement.span.end;
        let has_directive = before.is_some_and(|it| !it.syntax.is_end && it.syntax.association() == Association::Loop);
        if has_directive || landmarks.is_device_code(statement.span.start) {
            continue;
        }
        match landmarks.within(statement.span).is_empty().then(|| offloadable(facts, statement)).flatten() {
            Some(note) => notes.push(note),
            None => statement.bodies().into_iter().for_each(|inner| add_host_loops(facts, inner, notes)),
        }
    }
}

fn offloadable(facts: &Facts, statement: &Stmt) -> Option<Diagnostic> {
    let found = statement.as_loop().filter(|_| !is_shorter(facts, statement, FEW_ITERATIONS))?;
    let (effects, used) = (Effects::of(facts, &found.body.statements), uses(facts, &found.body.statements, &[]));
    let elements =
        |variable: &Variable| Vec::from_iter(effects.accesses_of(variable).filter(|it| it.part != Part::Whole));
    let is_indirect = |it: &&Access| {
        effects.accesses_in(it.span).any(|inner| inner.part != Part::Whole && inner.variable != it.variable)
    };
    let is_scattered =
        |it: &Variable| elements(it).iter().any(is_indirect) && elements(it).iter().all(|it| it.reduction.is_some());
    let scattered: Vec<Variable> = used.iter().map(|it| it.variable.clone()).filter(is_scattered).collect();
    let reduced = used.iter().filter(|it| it.reduction().is_some() && it.is_always_whole() && !it.is_dereferenced);
    let reduced: Vec<&str> = reduced.map(|it| it.variable.name.as_str()).collect();

    // With the other pointers set aside, the proof holds if none of them overlap.
    let pointers = used.iter().filter(|it| facts.shape(&it.variable) == Shape::Pointer && !it.may_be_written());
    let holds_for = |written: &Variable| {
        let others = pointers.clone().map(|it| it.variable.clone()).filter(|it| it != written);
        independence(facts, statement, &Vec::from_iter(others.chain(scattered.iter().cloned()))).is_ok()
    };
    let mut written =
        used.iter().map(|it| &it.variable).filter(|it| elements(it).iter().any(|it| it.mode != Mode::Read)).peekable();
    if effects.accesses.iter().all(|it| it.part == Part::Whole) {
        return None;
    }
    let is_proved = independence(facts, statement, &scattered).is_ok();
    if !(is_proved || (written.peek().is_some() && written.all(holds_for))) {
        return None;
    }
    let mut message = "this loop could run on the device".to_owned();
    if !reduced.is_empty() {
        message += &format!(", with a `reduction` of {}", quoted(reduced));
    }
    if !scattered.is_empty() {
        message += &format!(", with `atomic` updates of {}", quoted(scattered.iter().map(|it| it.name.as_str())));
    }
    if !is_proved {
        message += ", if its pointers do not overlap";
    }
    Some(Diagnostic::new(Code::OffloadableLoop, found.header, message))
}

/// C++ is left out, since its templates and members seldom have the mark.
fn unmarked_callees(facts: &Facts, region: &Construct) -> Vec<Diagnostic> {
    let effects = Effects::of(facts, region.statements);
    let unmarked = effects.calls.iter().filter(|call| {
        let callee = facts.callee(&call.text, call.span.start);
        let is_here = facts
            .program
            .procedures
            .iter()
            .any(|it| facts.language.key(&it.name.text) == facts.language.key(&call.text));
        facts.language != Language::Cpp && callee.is_defined && callee.routine.is_none() && is_here
    });
    let note = |call: &Text| {
        let message =
            format!("`{}` has no `declare target`, so it is on the device only by OpenMP 5.0's rule", call.text);
        Diagnostic::new(Code::ImpliedMark, call.span, message)
    };
    unmarked.map(note).collect()
}
