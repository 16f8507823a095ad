//! `declare`: variables that are on the device for the program's life, and what constructs under one inherit.

use accomp_grammar::Span;
use accomp_grammar::scan::Placement;
use accomp_grammar::syntax::{Clause, ClauseKind, Directive};
use accomp_host::analysis::allocation::{allocates, is_mirrored};
use accomp_host::facts::Shape;
use accomp_host::tree::ProcedureKind;
use accomp_host::tree::symbols::{Import, ScopeKind, Storage};
use accomp_mappings::Code;

use super::clauses::Clauses;
use super::{Raised, Raiser};
use crate::base::diagnostic::Diagnostic;
use crate::infer::Held;
use crate::infer::addresses::{self, is_followed_in_routine};
use crate::infer::calls::{self, Call};
use crate::input::fragments::held_by_includers;
use crate::input::landmarks::Landmarks;
use crate::input::regions::{Construct, Place};
use crate::ir::{Item, Node, Residence, Resident, Site};
use crate::raise::items::{items, whole};

impl<'a> Raiser<'_, 'a> {
    pub(super) fn declare(&mut self, construct: &Construct<'a>) -> Raised<Node<'a>> {
        let clauses = self.clauses(construct);
        let position = construct.directive.position();
        if construct.directive.raw.placement == Placement::Definition {
            let message = "what `declare` becomes depends on where it stands, so it cannot be translated in a macro";
            return Err(Diagnostic::new(Code::NoRoom, construct.directive.focus(), message));
        }
        let procedure = self.facts.procedure_at(position.start);
        let node = match (procedure, construct.place) {
            (Some(procedure), _) if procedure.kind == ProcedureKind::Interface => Node::Nothing(Site::of(construct)),
            (Some(procedure), Some(place)) if procedure.kind != ProcedureKind::Fragment => {
                let scoped = self.scoped_data(construct, &clauses, procedure, place)?;
                // Later constructs of the same outermost one are under this directive too.
                let held = self.held_by(position, construct.syntax());
                self.held.extend(held);
                Node::ScopedData(scoped)
            }
            _ => {
                let residence = self.global_data(construct, &clauses)?;
                self.without_equivalences(residence, &clauses)?
            }
        };
        for clause in clauses.all(ClauseKind::DeviceResident) {
            self.check_callees_are_known(clause, position);
        }
        Ok(node)
    }

    fn global_data(&mut self, construct: &Construct<'a>, clauses: &Clauses) -> Raised<Residence<'a>> {
        let mut variables = Vec::new();
        for clause in clauses.iter() {
            match clause.kind {
                ClauseKind::Present => {}
                // Constructs get such a pointer from a clause, and a routine needs a copy of it on the device.
                ClauseKind::Deviceptr => {
                    let pointers = self.residents(clause, clauses.offset).into_iter();
                    variables.extend(pointers.filter(|it| is_followed_in_routine(self.facts, &it.item.variable)));
                }
                _ => variables.extend(self.residents(clause, clauses.offset)),
            }
        }
        for Resident { item, .. } in &variables {
            self.check_can_reside(item, clauses.offset)?;
            if is_mirrored(self.facts, &item.variable) {
                self.check_allocators(item)?;
            }
        }
        Ok(Residence { site: Site::of(construct), procedures: Vec::new(), variables })
    }

    /// The whole variables and common blocks that a clause names.
    pub(super) fn residents(&mut self, clause: &Clause, offset: usize) -> Vec<Resident> {
        let mut wholes: Vec<Item> = Vec::new();
        for item in items(self.facts, clause, offset) {
            let span = item.designator.text.span;
            let block = item.variable.symbol.as_ref().and_then(|symbol| symbol.attributes.common.clone());
            let is_section = !item.is_whole();
            let mut item = whole(item);
            if let Some(block) = block {
                let is_it =
                    |text: &str| text.trim_matches(['/', ' ']).eq_ignore_ascii_case(&block) && text.starts_with('/');
                match clause.variables().find(|it| is_it(&it.base.text)) {
                    Some(stated) => item.designator = stated.clone(),
                    None => {
                        self.check_whole_block(&block, span, offset);
                        item.designator.text.text = format!("/{block}/");
                    }
                }
            } else if is_section && self.facts.shape(&item.variable) != Shape::Array {
                let message =
                    format!("OpenMP would keep only `{}` itself on the device, not what it points to", item.text());
                let error = Diagnostic::new(Code::ResidentData, span, message);
                self.diagnostics.push(
                    error.with_help("declare the pointer alone, and put its data on the device with `enter data`"),
                );
            }
            if wholes.iter().all(|earlier| earlier.text() != item.text()) {
                wholes.push(item);
            }
        }
        wholes.into_iter().map(|item| Resident { item, is_linked: clause.kind == ClauseKind::Link }).collect()
    }

    /// OpenMP declares a common block as a whole, after which no map would copy its other members.
    fn check_whole_block(&mut self, block: &str, span: Span, offset: usize) {
        let members = self.facts.common_block(block, offset);
        if let Some(other) = members.iter().find(|it| self.facts.declared(it).is_none()) {
            let message = format!("OpenMP would keep all of `/{block}/` on the device, and so `{}` too", other.name);
            let error = Diagnostic::new(Code::ResidentData, span, message);
            self.diagnostics
                .push(error.with_help("declare the whole block, or move the variable to a block of its own"));
        }
    }

    fn check_can_reside(&self, item: &Item, offset: usize) -> Raised<()> {
        let Some(symbol) = &item.variable.symbol else { return Ok(()) };
        let scope = self.facts.scope_around(offset);
        let is_imported = self.facts.language.is_fortran()
            && scope.is_some_and(|scope| {
                !scope.symbols.contains_key(&item.variable.key)
                    && scope.imports.iter().all(|it| matches!(it, Import::Use { .. }))
            });
        let is_loose =
            self.facts.language.is_fortran() && scope.is_some_and(|it| !matches!(it.kind, ScopeKind::Module(_)));
        let reason = match symbol.storage {
            _ if is_imported && !is_loose => "belongs to another module; name it there",
            Storage::Static => return Ok(()),
            _ if is_loose => "is declared in an include file, whose scope is not known",
            _ => "has no static storage",
        };
        Err(Diagnostic::new(Code::NoCounterpart, item.designator.text.span, format!("`{}` {reason}", item.text())))
    }

    /// Each `allocate` of a module's variable needs a directive, in whatever file it is.
    fn check_allocators(&mut self, item: &Item) -> Raised<()> {
        let (index, path) = self.facts.index();
        let (variable, name, span) = (&item.variable, item.text(), item.designator.text.span);
        let others = index.allocators(&variable.key, path);
        let is_allocated_here =
            || self.facts.program.procedures.iter().any(|it| allocates(self.facts, &it.body.statements, variable));
        let is_assigned = || {
            self.facts.program.procedures.iter().any(|it| self.facts.usage_in(it, &variable.key).is_assigned)
                || !index.files_that_mention(true, &variable.key, path).is_empty()
        };
        let (message, help) = if let Some((other, _)) = others.iter().find(|(_, is_translated)| !is_translated) {
            let message = format!("{} may allocate `{name}`, and is not translated in this run", index.name_of(other));
            if !self.options.keeps_source && index.is_mapped_by_hand(&variable.key) {
                let help = format!(
                    "translate both files in one run: other directives map `{name}` too, so a later run could not tell \
                     that OpenACC declared it"
                );
                return Err(Diagnostic::new(Code::AmbiguousDeclaration, span, message).with_help(help));
            }
            (message, "translate that file too")
        } else if others.is_empty() && !is_allocated_here() && !is_assigned() {
            let message = format!("no allocation of `{name}` was found; each needs a `target enter data` after it");
            (message, "put an `accomp.toml` in the folder that holds the module and all its users")
        } else {
            return Ok(());
        };
        self.diagnostics.push(Diagnostic::new(Code::LeftOut, span, message).with_help(help));
        Ok(())
    }

    /// A host call gets the device's storage of a `device_resident` variable from OpenACC, and the host's from OpenMP.
    /// The calls in this file of the procedures that say which they want are translated with the other statements.
    fn check_callees_are_known(&mut self, clause: &Clause, position: Span) {
        let (facts, (index, home)) = (self.facts, self.facts.index());
        let (Some(scope), landmarks) = (facts.scope_around(position.start), Landmarks::of(facts)) else { return };
        let is_on_host = |offset: usize| {
            !landmarks.is_device_code(offset)
                && facts.procedure_at(offset).is_some_and(|it| facts.callee(&it.name.text, offset).routine.is_none())
        };
        let with = |name: &str| index.files_that_mention(facts.language.is_fortran(), name, home);
        let all = calls::all(facts);
        for item in items(facts, clause, position.start) {
            let is_unknown = |call: &&Call| {
                let start = call.span.start;
                scope.span.holds(start)
                    && !addresses::places_of(facts, call, &item.variable.key).is_empty()
                    && facts.variable(&item.variable.name, start) == item.variable
                    && !call.key.starts_with("acc_")
                    && !matches!(call.key.as_str(), "malloc" | "free" | "move_alloc" | "c_loc")
                    && is_on_host(start)
                    && !facts.callee(&call.key, start).is_defined
            };
            let passed_elsewhere = || {
                let users = with(&item.variable.key);
                let takers = addresses::takers(facts);
                takers.into_iter().find(|taker| with(taker).iter().any(|file| users.contains(file)))
            };
            let is_global = facts.procedure_at(position.start).is_none();
            let callee = all.iter().find(is_unknown).map(|it| it.key.clone());
            if let Some(callee) = callee.or_else(|| is_global.then(passed_elsewhere).flatten()) {
                let message =
                    format!("`{callee}` may need the device's address of `{}`, and would get the host's", item.text());
                let error = Diagnostic::new(Code::ResidentData, item.designator.text.span, message);
                self.diagnostics.push(error.with_help("call it under `host_data` if it does, and write `create` here"));
            }
        }
    }

    /// What the `declare` directives of the scopes around a construct hold, and in a fragment, its includers.
    pub(super) fn declared_around(&self, construct: &Construct<'a>) -> Vec<Held> {
        let offset = construct.directive.position().start;
        let addresses = self.facts.declared_addresses(offset);
        let mut held: Vec<Held> =
            addresses.iter().map(|it| Held { item: Item::implied(it), is_device_address: true }).collect();
        let included = held_by_includers(self.facts).into_iter();
        held.extend(included.map(|(it, is_device_address)| Held { item: Item::implied(&it), is_device_address }));
        let Some(outermost) = self.facts.procedures_around(offset).last() else { return held };
        let declares = &self.survey.declares;
        let from = |offset: usize| declares.partition_point(|(position, _)| position.start < offset);
        for (position, directive) in declares.get(from(outermost.span.start)..from(offset)).unwrap_or_default() {
            let scope = match self.facts.language.is_fortran() {
                true => self.facts.scope_around(position.start).map(|scope| scope.span),
                false => Place::of(self.facts, *position).map(|place| place.body.span),
            };
            if scope.is_some_and(|scope| scope.holds(offset)) {
                held.extend(self.held_by(*position, directive));
            }
        }
        held
    }

    fn held_by(&self, position: Span, directive: &Directive) -> Vec<Held> {
        let of_clause = |clause: &Clause| {
            let is_device_address = clause.kind == ClauseKind::Deviceptr;
            let named = items(self.facts, clause, position.start)
                .into_iter()
                .filter(|it| !is_mirrored(self.facts, &it.variable));
            named.map(move |item| Held { item, is_device_address })
        };
        directive.clauses.iter().flat_map(of_clause).collect()
    }
}
