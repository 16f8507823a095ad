//! `declare target`, the procedures that OpenMP puts on the device unasked, and `requires`.

use accomp_grammar::syntax::{Clause, ClauseKind, Leaf};
use accomp_grammar::{Language, Span, Text};
use accomp_host::analysis::effects;
use accomp_host::facts::Facts;
use accomp_host::facts::prototypes::{Declaration, Declarations, is_one_function};
use accomp_host::tree::symbols::{Class, Scope, ScopeKind, unqualified};
use accomp_host::tree::{Procedure, ProcedureKind};
use accomp_mappings::Code;
use foldhash::HashSet;

use super::procedures::Level;
use super::{Raised, Raiser, clauses, no_counterpart, offset};
use crate::base::diagnostic::Diagnostic;
use crate::input::regions::Construct;
use crate::ir::{DeviceProcedure, Item, Node, Residence, Resident, Site};
use crate::raise::items::items;

fn lists<'a>(construct: &Construct<'a>) -> impl Iterator<Item = &'a Clause> + use<'a> {
    use ClauseKind::{Argument, Enter, Link, To};
    let syntax = construct.syntax();
    syntax.argument.iter().chain(&syntax.clauses).filter(|it| matches!(it.kind, Argument | Enter | Link | To))
}

pub fn is_range_start(facts: &Facts, construct: &Construct) -> bool {
    let syntax = construct.syntax();
    let declares = syntax.has(Leaf::DeclareTarget) || syntax.has(Leaf::BeginDeclareTarget);
    declares && !syntax.is_end && !facts.language.is_fortran() && lists(construct).next().is_none()
}

impl<'a> Raiser<'_, 'a> {
    pub(super) fn declare_target(&mut self, construct: &Construct<'a>) -> Raised<Node<'a>> {
        self.check_clauses(construct)?;
        let mut residence = Residence { site: self.site(construct), procedures: Vec::new(), variables: Vec::new() };
        if clauses::all(construct, ClauseKind::DeviceType).any(|clause| clauses::keyword(clause) == "host") {
            return Ok(Node::Nothing(residence.site));
        }
        let defined = if lists(construct).next().is_some() {
            lists(construct).flat_map(|list| self.declare_list(list, construct, &mut residence)).collect()
        } else if self.facts.language.is_fortran() {
            self.declare_own_procedure(construct, &mut residence)?
        } else {
            self.declare_range(construct, &mut residence)?
        };
        residence.procedures.extend(self.reached_unmarked(defined, construct)?);
        // The two ends of a range are checked alike, so that neither changes without the other.
        Ok(if construct.syntax().is_end { Node::Nothing(residence.site) } else { Node::Residence(residence) })
    }

    /// Each of the `declare_` functions returns the definitions in this file that it puts on the device.
    fn declare_range(&mut self, construct: &Construct<'a>, residence: &mut Residence<'a>) -> Raised<Vec<usize>> {
        let Some(&range) = self.survey.ranges.get(&offset(construct)) else {
            let message = "the two ends of this `declare target` range do not pair up";
            return Err(Diagnostic::new(Code::UnmatchedEnd, construct.directive.focus(), message));
        };
        let (globals, mut seen) = (&self.survey.globals, HashSet::default());
        let later = &globals[globals.partition_point(|it| it.name.span.start < range.start)..];
        for symbol in later.iter().take_while(|it| it.name.span.start < range.end) {
            // What names the variable here is its declaration.
            let mut item = Item::implied(&self.facts.variable(&symbol.name.text, symbol.declaration.end));
            item.designator.text.span = symbol.declaration;
            residence
                .variables
                .extend(seen.insert(item.variable.key.clone()).then_some(Resident { item, is_linked: false }));
        }
        let declarations = Declarations::of(self.facts);
        let later = std::iter::successors(declarations.after(range.start), |it| declarations.after(it.span.start + 1));
        for declaration in later.take_while(|it| it.span.start < range.end).filter(|it| self.takes_mark(it)) {
            if seen.insert(declaration.key.clone()) || self.facts.language == Language::Cpp {
                residence.procedures.push(self.marked(&declaration.name, Some(declaration.span)));
            }
        }
        let procedures = &self.facts.program.procedures;
        let later = &procedures[procedures.partition_point(|it| it.span.start < range.start)..];
        Ok(later.iter().map(|it| it.span.start).take_while(|&start| start < range.end).collect())
    }

    fn declare_own_procedure(
        &mut self,
        construct: &Construct<'a>,
        residence: &mut Residence<'a>,
    ) -> Raised<Vec<usize>> {
        let Some(procedure) = self.facts.procedure_at(offset(construct)) else {
            let message = "`declare target` has no list, and is not inside a procedure";
            return Err(Diagnostic::new(Code::MisplacedDirective, construct.directive.focus(), message));
        };
        residence.procedures.push(self.marked(&procedure.name, None));
        Ok(vec![procedure.span.start])
    }

    fn declare_list(&mut self, list: &Clause, construct: &Construct<'a>, residence: &mut Residence<'a>) -> Vec<usize> {
        let (facts, at) = (self.facts, offset(construct));
        let mut defined = Vec::new();
        for item in items(facts, list, at) {
            let name = Text { span: construct.directive.position(), ..item.designator.base.clone() };
            let definitions = self.survey.procedures.definitions(facts, &name);
            let is_procedure = match &item.variable.symbol {
                Some(symbol) if matches!(symbol.class, Class::Procedure(_)) => true,
                // A function's result has its name, and implicit typing makes a variable of any name.
                Some(_) => facts.language.is_fortran() && !definitions.is_empty(),
                None => !definitions.is_empty() || facts.callee(&name.text, at).is_defined,
            };
            if is_procedure {
                residence.procedures.extend(self.named_procedure(&item.designator.base, &definitions, at));
                defined.extend(definitions);
            } else {
                self.check_resident(&item, at);
                residence.variables.push(Resident { item, is_linked: list.kind == ClauseKind::Link });
            }
        }
        defined
    }

    /// `routine(f)` has to come before the definition of `f` in C, and cannot name a module's procedure in Fortran.
    fn named_procedure(&self, name: &Text, definitions: &[usize], at: usize) -> Vec<DeviceProcedure> {
        let defined = || definitions.iter().filter_map(|&start| self.facts.procedure_at(start));
        let stays = match self.facts.language.is_fortran() {
            true => defined().all(|procedure| procedure.span.holds(at)),
            false => definitions.iter().all(|&start| at < start) && !self.is_overloaded(name, at),
        };
        match stays {
            true => vec![DeviceProcedure { is_named: true, ..self.marked(name, None) }],
            false if self.facts.language.is_fortran() => defined().flat_map(|it| self.marks_for(it)).collect(),
            false => self.marks_before(&name.text),
        }
    }

    fn is_overloaded(&self, name: &Text, at: usize) -> bool {
        let overloads = self.facts.overloads(&name.text, at);
        overloads.len() > 1 && !is_one_function(&overloads)
    }

    fn check_resident(&mut self, item: &Item, at: usize) {
        let (name, span) = (item.text(), item.designator.text.span);
        match &item.variable.symbol {
            None => {
                let message = format!("no declaration was found for `{name}`; it is taken to be a variable");
                self.report(Code::UnknownDeclaration, span, message);
            }
            Some(symbol) if symbol.attributes.allocatable => {
                let message = format!(
                    "OpenACC allocates `{name}` on the device with the host, so only `enter data`, `exit data` and \
                     `update` move its values"
                );
                self.report(Code::ResidentData, span, message);
            }
            Some(_) if self.facts.procedure_at(at).is_some() => {
                let message = format!("the device copy of `{name}` is taken to be set in each call before it is read");
                self.report(Code::ResidentData, span, message);
            }
            Some(_) => {}
        }
    }

    /// The procedures that a region calls and that no directive marks.
    pub(super) fn called_from(&mut self, region: &Construct<'a>) -> Raised<Node<'a>> {
        self.check_calls(&effects(self.facts, region.statements).calls, region)?;
        let called = self.survey.procedures.called_by(self.facts, region.statements);
        let procedures = self.reached_unmarked(called, region)?;
        Ok(Node::Residence(Residence { site: Site::implied(region.statements), procedures, variables: Vec::new() }))
    }

    fn reached_unmarked(&mut self, roots: Vec<usize>, cause: &Construct<'a>) -> Raised<Vec<DeviceProcedure>> {
        let mut marks = Vec::new();
        for procedure in self.survey.procedures.reached(self.facts, roots) {
            self.check_calls(self.survey.procedures.foreign_calls(procedure), cause)?;
            if self.facts.callee(&procedure.name.text, procedure.span.start).routine.is_none() {
                marks.extend(self.marks_for(procedure));
            }
        }
        Ok(marks)
    }

    fn marks_for(&self, procedure: &Procedure) -> Vec<DeviceProcedure> {
        if self.facts.language.is_fortran() {
            let is_function = procedure.kind == ProcedureKind::Function;
            return Vec::from_iter(is_function.then(|| self.marked(&procedure.name, Some(procedure.span))));
        }
        self.marks_before(&procedure.name.text)
    }

    /// The first declaration of a C function needs a mark, and so do all of those that C++ may overload.
    fn marks_before(&self, name: &str) -> Vec<DeviceProcedure> {
        let declarations = Declarations::of(self.facts);
        let marked = declarations.named(unqualified(name)).filter(|it| self.takes_mark(it));
        let count = if self.facts.language == Language::C { 1 } else { usize::MAX };
        marked.take(count).map(|it| self.marked(&it.name, Some(it.span))).collect()
    }

    /// A lambda or a function in a class takes no directive, and its callers make it a routine. A function with
    /// `target` constructs is for the host, even in a range.
    fn takes_mark(&self, declaration: &Declaration) -> bool {
        let around = declaration.span.start.checked_sub(1).and_then(|outside| self.facts.scope_around(outside));
        let is_global = |it: &Scope| matches!(it.kind, ScopeKind::File | ScopeKind::Namespace(_));
        !declaration.key.is_empty()
            && !self.survey.procedures.is_offloading(declaration.span.start)
            && around.is_none_or(is_global)
    }

    fn marked(&self, name: &Text, declaration: Option<Span>) -> DeviceProcedure {
        let procedures = &self.survey.procedures;
        let own = self
            .facts
            .procedure_at(name.span.start)
            .filter(|it| it.name == *name && it.kind == ProcedureKind::Function);
        let level =
            own.map(|it| procedures.level(it.span.start)).or_else(|| procedures.level_of_name(self.facts, name));
        let level = level.unwrap_or_else(|| match self.facts.callee(&name.text, name.span.start) {
            callee if callee.has_gang_loops => Level::Gang,
            callee if callee.has_parallel_loops => Level::Vector,
            _ => Level::Seq,
        });
        DeviceProcedure { name: name.clone(), is_named: false, declaration, variant: None, levels: level.levels() }
    }

    fn check_calls(&mut self, calls: &[Text], cause: &Construct<'a>) -> Raised<()> {
        for call in calls {
            let (name, key) = (&call.text, self.facts.language.key(&call.text));
            if key.starts_with("omp_") && key != "omp_is_initial_device" {
                let message = format!("device code calls `{name}`, which has no counterpart in OpenACC");
                let span = if cause.extent.contains(call.span) { call.span } else { cause.directive.focus() };
                return Err(Diagnostic::new(Code::NoCounterpart, span, message)
                    .with_help("OpenACC hides its gangs and threads; divide the work with a loop over an index"));
            }
            let callee = self.facts.callee(name, call.span.start);
            let is_foreign = callee.is_defined && self.survey.procedures.definitions(self.facts, call).is_empty();
            if is_foreign && callee.routine.is_none() {
                let message = format!("`{name}` is defined in another file, and no directive puts it on the device");
                self.report(Code::DeviceProcedure, cause.directive.focus(), message);
            }
        }
        Ok(())
    }

    pub(super) fn requires(&mut self, construct: &Construct<'a>) -> Raised<Node<'a>> {
        for clause in &construct.syntax().clauses {
            let name = clause.kind.spelling();
            match clause.kind {
                // It bears on the other directives.
                ClauseKind::UnifiedSharedMemory => {}
                ClauseKind::UnifiedAddress | ClauseKind::DynamicAllocators => {
                    self.report(Code::DroppedHint, clause.span, format!("`{name}` is left out"));
                }
                _ => return Err(no_counterpart(clause.span, name).with_help("remove it, with the code that needs it")),
            }
        }
        Ok(Node::Nothing(self.site(construct)))
    }
}
