//! `declare` in a procedure: data that enters with a scope and leaves on every way out of it.

use accomp_grammar::Language;
use accomp_grammar::syntax::{ClauseKind, Subscript};
use accomp_host::analysis::allocation::{is_mirrored, may_be_allocated};
use accomp_host::analysis::reach::is_pure;
use accomp_host::analysis::{Mode, Part, effects, jumps_out};
use accomp_host::facts::Variable;
use accomp_host::tree::symbols::Storage;
use accomp_host::tree::{Expr, ExprKind, Jump, Procedure, ProcedureKind, Stmt, StmtKind};
use accomp_mappings::{Code, Motion};

use super::clauses::Clauses;
use super::equivalence::refusal;
use super::{Raised, Raiser};
use crate::base::diagnostic::Diagnostic;
use crate::infer::placed::Holder;
use crate::input::regions::{Construct, Place};
use crate::ir::is_equivalenced;
use crate::ir::{self, Item, Mapping, Resident, ScopedData, Site, WayOut, outlasts_its_scope};
use crate::raise::items::{items, whole};

impl<'a> Raiser<'_, 'a> {
    pub(super) fn scoped_data(
        &mut self,
        construct: &Construct<'a>,
        clauses: &Clauses,
        procedure: &'a Procedure,
        place: Place<'a>,
    ) -> Raised<ScopedData<'a>> {
        let facts = self.facts;
        // On the device, a procedure's variables are there already.
        let is_on_device =
            is_pure(facts, procedure) || facts.callee(&procedure.name.text, clauses.offset).routine.is_some();
        let mut statics = self.statics(clauses, procedure, is_on_device);
        statics.retain(|it| is_on_device || !outlasts_its_scope(&it.item));
        if let Some(shared) = statics.iter().find(|it| is_equivalenced(&it.item.variable)) {
            return Err(refusal(&shared.item, ""));
        }
        let mut mappings = if is_on_device { Vec::new() } else { self.stated_mappings(construct, clauses)? };
        let is_static = |variable: &Variable| {
            let block = |it: &Variable| it.symbol.as_ref().and_then(|symbol| symbol.attributes.common.clone());
            statics
                .iter()
                .map(|it| &it.item.variable)
                .any(|it| it == variable || block(it).is_some_and(|it| Some(it) == block(variable)))
        };
        mappings.retain(|it| it.motion != Motion::Present && !is_static(&it.item.variable));

        // What is allocated in the scope enters at its `allocate`.
        let storage = |it: &Mapping| it.item.variable.symbol.as_ref().map(|symbol| symbol.storage);
        let is_allocated_later = |it: &mut Mapping| {
            is_mirrored(facts, &it.item.variable)
                && it.item.variable.is_declared_in(procedure.span)
                && !matches!(storage(it), Some(Storage::Parameter(_)))
        };
        let freed: Vec<Item> = (mappings.extract_if(.., is_allocated_later))
            .filter(|it| storage(it) == Some(Storage::Local) && procedure.kind != ProcedureKind::Program)
            .map(|it| whole(Item { clause: None, ..it.item }))
            .filter(|it| it.variable.symbol.as_ref().is_some_and(|symbol| symbol.attributes.allocatable))
            .collect();

        let rest = place.body.statements.get(place.next..).unwrap_or_default();
        let may_unwind = !mappings.is_empty() && self.may_unwind(&mappings, rest, construct);
        if facts.language.is_fortran() {
            self.check_bounds_stay(&mappings, rest);
        }
        let ends_in_jump = rest.last().is_some_and(|last| {
            matches!(last.kind, StmtKind::Jump(Jump::Return(_) | Jump::Break(_) | Jump::Continue(_)))
        });
        let jumps = jumps_out(rest).into_iter().map(Some).chain((!ends_in_jump).then_some(None));
        let way_out = |jump: Option<&'a Stmt>| WayOut {
            jump,
            saves_value: jump.is_some_and(
                |it| matches!(&it.kind, StmtKind::Jump(Jump::Return(Some(value))) if self.may_see_exit(value)),
            ),
            freed: freed.iter().filter(|it| may_be_allocated(facts, procedure, &it.variable, jump)).cloned().collect(),
        };
        let is_needed = |it: &WayOut| !may_unwind && (!mappings.is_empty() || !it.freed.is_empty());
        let exits = jumps.map(way_out).filter(is_needed).collect();
        Ok(ScopedData {
            site: Site::of(construct),
            mappings,
            statics,
            body: place.body,
            exits,
            may_unwind,
            module: None,
        })
    }

    /// Whether the program may go on after an exception has left the scope.
    fn may_unwind(&mut self, mappings: &[Mapping], rest: &[Stmt], construct: &Construct<'a>) -> bool {
        let (facts, (index, home)) = (self.facts, self.facts.index());
        let has = |text: &str, word: &str| accomp_grammar::words(text).any(|it| it == word);
        let may_throw = |it: &Stmt| ["throw", "new"].iter().any(|word| has(it.span.of(facts.source), word));
        let is_caught = || has(facts.source, "catch") || !index.files_that_mention(false, "catch", home).is_empty();
        let may_end_early = || rest.iter().any(may_throw) || !effects(facts, rest).calls.is_empty();
        if facts.language != Language::Cpp || !may_end_early() || !is_caught() {
            return false;
        }
        // No jump may pass the declaration of an object.
        let is_simple = |it: &Mapping| it.is_plain() && !it.always && !ir::has_member(&it.item.designator);
        let can_guard = mappings.iter().all(is_simple) && rest.iter().all(|it| it.label.is_none());
        if !can_guard {
            let message = "an exception may end this scope, and its data would then stay on the device";
            let error = Diagnostic::new(Code::ResidentData, construct.directive.focus(), message);
            self.diagnostics.push(error.with_help("use `enter data`, and put `exit data` in a destructor"));
        }
        can_guard
    }

    /// The procedure's saved variables that are never copied, so that their device copies may outlast the call.
    fn statics(&mut self, clauses: &Clauses, procedure: &Procedure, is_on_device: bool) -> Vec<Resident> {
        let mut statics = Vec::new();
        for clause in clauses.iter() {
            let stays = match clause.kind {
                ClauseKind::Create | ClauseKind::DeviceResident | ClauseKind::Link => true,
                kind => is_on_device && kind == ClauseKind::Copyin,
            };
            let scope = self.facts.scope_around(clauses.offset);
            let is_saved_here = |item: &Item| {
                let is_own = scope.is_some_and(|scope| scope.symbols.contains_key(&item.variable.key));
                item.variable.symbol.as_ref().is_some_and(|it| match it.attributes.common {
                    Some(_) => item.designator.text.span.is_empty() || is_on_device,
                    None => is_own && it.storage == Storage::Static && procedure.kind != ProcedureKind::Program,
                })
            };
            let saved: Vec<Item> = items(self.facts, clause, clauses.offset)
                .into_iter()
                .filter(|it| stays && it.is_whole() && is_saved_here(it))
                .collect();
            if !saved.is_empty() {
                let residents = self.residents(clause, clauses.offset).into_iter();
                statics.extend(residents.filter(|it| saved.iter().any(|saved| saved.variable == it.item.variable)));
            }
        }
        statics
    }

    fn stated_mappings(&mut self, construct: &Construct<'a>, clauses: &Clauses) -> Raised<Vec<Mapping>> {
        let mut mappings = self.mappings(construct, clauses)?;
        for item in self.listed(clauses, ClauseKind::DeviceResident) {
            let mut mapping = Mapping::new(item, Motion::Allocate);
            self.refine(&mut mapping, construct);
            mappings.push(mapping);
        }
        Ok(mappings)
    }

    /// OpenACC remembers a section from the entry, and in Fortran the exit spells it again.
    fn check_bounds_stay(&mut self, mappings: &[Mapping], rest: &[Stmt]) {
        let accesses = if mappings.is_empty() { Vec::new() } else { effects(self.facts, rest).accesses };
        for item in mappings.iter().map(|mapping| &mapping.item).filter(|item| !item.is_whole()) {
            let names: Vec<&str> = bounds(item).flat_map(accomp_grammar::words).collect();
            let is_in_section = |variable: &Variable| {
                *variable != item.variable && names.iter().any(|name| self.facts.language.key(name) == variable.key)
            };
            if let Some(write) = accesses
                .iter()
                .find(|it| it.mode == Mode::Write && it.part == Part::Whole && is_in_section(&it.variable))
            {
                let message = format!("`{}` changes before `{}` leaves the device", write.variable.name, item.text());
                let error = Diagnostic::new(Code::ResidentData, item.designator.text.span, message);
                self.diagnostics.push(error.with_help("spell the section with variables that keep their values"));
            }
        }
    }

    /// Whether a value may depend on what is on the device, or on what comes back from it.
    fn may_see_exit(&self, value: &Expr) -> bool {
        match &value.kind {
            _ if self.facts.language.is_fortran() => false,
            ExprKind::Name(name) => {
                let variable = self.facts.variable(name, value.span.start);
                let placements = self.placed.of_variable(&variable);
                placements.iter().any(|it| it.holder == Holder::Scope && it.motion.is_some_and(Motion::copies_out))
            }
            ExprKind::Call { .. } => true,
            _ => value.operands().into_iter().any(|operand| self.may_see_exit(operand)),
        }
    }
}

fn bounds(item: &Item) -> impl Iterator<Item = &str> {
    let subscripts = item.designator.selectors.iter().flat_map(ir::subscripts);
    let texts = subscripts.flat_map(|subscript| match subscript {
        Subscript::Index(index) => [Some(index), None],
        Subscript::Range { first, second, .. } => [first.as_ref(), second.as_ref()],
    });
    texts.flatten().map(|text| text.text.as_str())
}
