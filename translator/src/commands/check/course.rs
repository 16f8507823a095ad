//! The course of a procedure on the host: its directives and its own code, in source order.
//!
//! The checks that use it pair two uses of a variable, and report them only if the second follows the first with
//! nothing in between that could put things right.

use std::rc::Rc;

use accomp_grammar::syntax::{ClauseKind, Designator, Leaf};
use accomp_grammar::{Model, Span, Text};
use accomp_host::analysis::{Collector, Effects, Mode, Part};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::{Control, Stmt, StmtKind};
use accomp_mappings::Motion;
use foldhash::{HashMap, HashSet};

use super::library::buffer_mode;
use super::shared::OWN_COPIES;
use super::touches::{Portion, Touch, is_probe, touches};
use crate::infer::calls;
use crate::infer::holdings::{How, presence};
use crate::input::builds::cutting;
use crate::input::landmarks::Landmarks;
use crate::input::regions::{Construct, Place};
use crate::ir::{Item, has_member};

/// Two uses with more directives or calls between them are not compared, which keeps the time linear.
pub const MAX_BETWEEN: usize = 64;

pub struct Course<'c, 'a> {
    pub facts: &'c Facts<'a>,
    pub model: Model,
    /// Of the whole file, in source order.
    pub operations: Vec<Operation<'c, 'a>>,
}

/// A directive that the host meets.
pub struct Operation<'c, 'a> {
    pub construct: &'c Construct<'a>,
    parent: Option<usize>,
    pub is_kernel: bool,
    /// What it surely does to device copies. A transfer to the device writes, and one to the host reads.
    pub touches: Vec<Touch>,
}

/// What the statements of a procedure do outside its kernels.
pub struct HostCode {
    /// In source order.
    touches: HashMap<Variable, Vec<Touch>>,
    calls: Vec<Text>,
    /// The places of the statements that jump, that could not be read, or that a compiler may offload by itself.
    breaks: Vec<usize>,
    /// The variables whose data the procedure may also know by another name.
    aliased: HashSet<Variable>,
}

impl HostCode {
    pub fn at(facts: &Facts, offset: usize) -> Option<Rc<Self>> {
        let statements = &facts.procedure_at(offset)?.body.statements;
        Some(facts.summary(statements, || Self::of(facts, statements)))
    }

    fn of(facts: &Facts, statements: &[Stmt]) -> Self {
        let landmarks = Landmarks::of(facts);
        let mut by_variable = HashMap::<_, Vec<_>>::default();
        let buffers = facts.summary(&[], || Buffers::of(facts));
        for mut touch in touches(facts, statements).into_iter().filter(|it| !landmarks.is_device_code(it.span.start)) {
            touch.mode = buffers.0.get(&touch.span).copied().unwrap_or(touch.mode);
            by_variable.entry(touch.variable.clone()).or_default().push(touch);
        }
        let mut calls = Effects::of(facts, statements).calls.clone();
        calls.retain(|call| !landmarks.is_device_code(call.span.start));
        let (mut breaks, mut aliased) = (Vec::new(), HashSet::default());
        let mut look = |statement: &Stmt| match &statement.kind {
            _ if landmarks.is_device_code(statement.span.start) => {}
            // What a `return` reads comes before its jump.
            StmtKind::Jump(_) => breaks.push(statement.span.end.saturating_sub(1)),
            StmtKind::Opaque(_) => breaks.push(statement.span.start),
            StmtKind::Loop(it) if matches!(it.control, Control::Concurrent(_)) => breaks.push(statement.span.start),
            _ => aliased.extend(aliased_by(facts, statement)),
        };
        statements.iter().for_each(|statement| statement.walk(&mut look));
        Self { touches: by_variable, calls, breaks, aliased }
    }

    /// Those before `offset`, and the others.
    pub fn touches_around(&self, variable: &Variable, offset: usize) -> (&[Touch], &[Touch]) {
        let all = self.touches.get(variable).map_or(&[][..], Vec::as_slice);
        all.split_at(all.partition_point(|it| it.span.start < offset))
    }

    /// Whether a directive that is no kernel surely moves none of a variable's data.
    pub fn is_left_alone(&self, facts: &Facts, operation: &Operation, variable: &Variable) -> bool {
        use Leaf::*;
        let moves_others = || {
            let mut others = operation.moves().map(|(it, _)| facts.variable(&it.base.text, operation.extent().start));
            !operation.names(facts, variable)
                && !self.may_have_alias(variable)
                && !others.any(|it| self.may_have_alias(&it))
        };
        let moves = [Data, EnterData, ExitData, Update, TargetData, TargetEnterData, TargetExitData, TargetUpdate];
        operation.is(&[Wait, Taskwait, For, Simd]) || (operation.is(&moves) && moves_others())
    }

    pub fn may_have_alias(&self, variable: &Variable) -> bool {
        self.aliased.contains(variable)
            || !variable.is_data()
            || variable.symbol.as_ref().is_none_or(|it| it.attributes.pointer || it.attributes.target)
    }
}

/// What library routines do to the variables that a file passes them whole, by the place of each.
struct Buffers(HashMap<Span, Mode>);

impl Buffers {
    fn of(facts: &Facts) -> Self {
        let buffer = |call: &calls::Call| {
            let first = call.arguments.first().filter(|it| it.is_name && it.keyword.is_none())?;
            Some((first.object.as_ref()?.base.span, buffer_mode(&call.key)?))
        };
        Self(calls::all(facts).iter().filter_map(buffer).collect())
    }
}

/// The variables whose address a statement stores, and the pointers that it sets to anything but new memory.
fn aliased_by(facts: &Facts, statement: &Stmt) -> Vec<Variable> {
    let mut found = Collector::new(facts);
    found.own(statement);
    let pointers = found.references.iter().filter(|it| facts.shape(&it.access.variable) == Shape::Pointer);
    let sets_pointer = pointers.clone().any(|it| it.access.part == Part::Whole && it.access.mode != Mode::Read);
    let allocates = || ["alloc", "new "].iter().any(|word| statement.span.of(facts.source).contains(word));
    if !found.references.iter().any(|it| it.access.mode == Mode::Write) || (sets_pointer && allocates()) {
        return Vec::new();
    }
    let copied = pointers.filter(|it| it.access.part == Part::Whole && !it.is_followed);
    copied.chain(found.references.iter().filter(|it| it.takes_address)).map(|it| it.access.variable.clone()).collect()
}

impl<'c, 'a> Operation<'c, 'a> {
    fn new(facts: &Facts, construct: &'c Construct<'a>, parent: Option<usize>) -> Self {
        let is_kernel = match (construct.directive.raw.model, construct.syntax().leaves.first()) {
            (Model::Acc, leaf) => matches!(leaf, Some(Leaf::Parallel | Leaf::Serial | Leaf::Kernels)),
            (Model::Omp, leaf) => leaf == Some(&Leaf::Target),
        };
        let mut operation = Self { construct, parent, is_kernel, touches: Vec::new() };
        if operation.is_certain() && !is_probe(facts, construct.statements) {
            operation.touches = if is_kernel { operation.kernel_touches(facts) } else { operation.transfers(facts) };
        }
        operation
    }

    /// Without what the kernel has copies of, and what it moves whether that is present or not.
    fn kernel_touches(&self, facts: &Facts) -> Vec<Touch> {
        use ClauseKind::{Deviceptr, HasDeviceAddr, IsDevicePtr, NoCreate};
        let clauses = self.construct.all().into_iter().flat_map(|it| &it.syntax().clauses);
        let apart = clauses.filter(|it| {
            OWN_COPIES[..4].contains(&it.kind)
                || matches!(it.kind, Deviceptr | HasDeviceAddr | IsDevicePtr | NoCreate)
                || it.modifiers.iter().any(|it| it.name.text.to_ascii_lowercase().starts_with("always"))
        });
        let apart: HashSet<_> =
            apart.flat_map(|it| it.variables()).map(|it| facts.language.key(&it.base.text)).collect();
        let mut all = touches(facts, self.construct.statements);
        all.retain(|it| !it.variable.is_declared_in(self.extent()) && !apart.contains(it.variable.key.as_str()));
        all
    }

    fn transfers(&self, facts: &Facts) -> Vec<Touch> {
        let touch = |(designator, motion): (&Designator, Motion)| {
            let mode = match motion {
                Motion::In => Mode::Write,
                Motion::Out => Mode::Read,
                _ => return None,
            };
            let variable = facts.variable(&designator.base.text, self.extent().start);
            let (span, portion) = (designator.text.span, Portion::Section(designator.clone()));
            (self.construct.statements.is_empty() && !has_member(designator)).then_some(Touch {
                variable,
                span,
                mode,
                portion,
            })
        };
        self.moves().filter_map(touch).collect()
    }

    pub fn extent(&self) -> Span {
        self.construct.extent
    }

    pub fn is(&self, leaves: &[Leaf]) -> bool {
        leaves.iter().any(|&leaf| self.construct.syntax().has(leaf))
    }

    /// Whether it is well formed, and no condition can turn it off.
    pub fn is_certain(&self) -> bool {
        let has = |kind| self.construct.syntax().clause(kind).is_some();
        Construct::faults(&[self.construct]).is_empty()
            && !self.construct.directive.is_metadirective()
            && !(has(ClauseKind::If) || has(ClauseKind::IfPresent) || (self.is_kernel && has(ClauseKind::Self_)))
    }

    /// The items of its data clauses.
    pub fn moves(&self) -> impl Iterator<Item = (&'a Designator, Motion)> {
        let clauses = self.construct.syntax().clauses.iter().filter_map(|clause| {
            let name = clause.kind.spelling();
            let map_type = clause.modifiers.iter().find_map(|it| Motion::of_omp_map_type(&it.name.text.to_lowercase()));
            let motion = match clause.kind {
                ClauseKind::Map if clause.has_modifier("delete") => Motion::Release,
                ClauseKind::Map if clause.has_modifier("present") && !clause.has_modifier("always") => Motion::Present,
                ClauseKind::Map if self.is(&[Leaf::TargetEnterData]) => map_type.unwrap_or(Motion::In),
                ClauseKind::Map if self.is(&[Leaf::TargetExitData]) => map_type.unwrap_or(Motion::Out),
                ClauseKind::Map => map_type.unwrap_or(Motion::InOut),
                _ if self.is(&[Leaf::Update]) => Motion::of_acc_update(name)?,
                _ if self.is(&[Leaf::TargetUpdate]) => Motion::of_omp_update(name)?,
                _ => Motion::of_acc_clause(name)?,
            };
            Some((clause, motion))
        });
        clauses.flat_map(|(clause, motion)| clause.variables().map(move |it| (it, motion)))
    }

    /// The first of those that is a variable or a section of it.
    pub fn move_of(&self, facts: &Facts, variable: &Variable) -> Option<(&'a Designator, Motion)> {
        self.moves().find(|(it, _)| facts.language.key(&it.base.text) == variable.key)
    }

    /// Whether any clause lists a variable, or a common block that may hold it.
    pub fn names(&self, facts: &Facts, variable: &Variable) -> bool {
        let mut listed = self.construct.syntax().clauses.iter().flat_map(|it| it.variables());
        listed.any(|it| it.base.text.contains(['/', '(', '*']) || facts.language.key(&it.base.text) == variable.key)
    }
}

impl<'c, 'a> Course<'c, 'a> {
    pub fn of(facts: &'c Facts<'a>, model: Model, constructs: &'c [Construct<'a>]) -> Self {
        let mut operations = Vec::new();
        let mut pending: Vec<_> = constructs.iter().rev().map(|it| (it, None)).collect();
        while let Some((construct, parent)) = pending.pop() {
            let operation = Operation::new(facts, construct, parent);
            let children = construct.children.iter().rev().filter(|_| !operation.is_kernel);
            pending.extend(children.map(|it| (it, Some(operations.len()))));
            operations.push(operation);
        }
        Self { facts, model, operations }
    }

    /// The operations that start before `offset`, and the others.
    pub fn split(&self, offset: usize) -> (&[Operation<'c, 'a>], &[Operation<'c, 'a>]) {
        self.operations.split_at(self.operations.partition_point(|it| it.extent().start < offset))
    }

    /// The constructs that are open at `offset`, innermost first.
    pub fn around(&self, offset: usize) -> impl Iterator<Item = &Operation<'c, 'a>> {
        std::iter::successors(self.split(offset).0.last(), |it| self.operations.get(it.parent?))
            .filter(move |it| it.extent().holds(offset))
    }

    /// Whether a kernel works on the device copy of a variable. By default, it gets a scalar's value from the host.
    pub fn shares(&self, kernel: &Operation, variable: &Variable) -> bool {
        self.facts.shape(variable) != Shape::Scalar
            || kernel.names(self.facts, variable)
            || (self.model == Model::Acc && self.holder(kernel.extent().start, variable).is_some())
    }

    /// The innermost data region around a place that puts or finds a variable's data on the device.
    pub fn holder(&self, offset: usize, variable: &Variable) -> Option<&Operation<'c, 'a>> {
        let holds = |(designator, motion): (&Designator, Motion)| {
            let is_bare = self.facts.shape(variable) == Shape::Pointer && designator.selectors.is_empty();
            motion == Motion::Present || (motion != Motion::IfPresent && !is_bare)
        };
        self.around(offset).find(|it| it.is_certain() && it.move_of(self.facts, variable).is_some_and(holds))
    }

    /// Whether a variable is on the device before a kernel and stays there, so that the kernel moves none of it.
    pub fn is_held(&self, kernel: &Operation, variable: &Variable) -> bool {
        let (facts, offset) = (self.facts, kernel.extent().start);
        let own = kernel.move_of(facts, variable).map(|(_, motion)| motion);
        let default = kernel.construct.syntax().clause(ClauseKind::Default).and_then(|it| it.value());
        let is_expected = match own {
            Some(motion) => motion == Motion::Present,
            None => {
                default.is_some_and(|it| it.text.eq_ignore_ascii_case("present"))
                    && facts.shape(variable) != Shape::Scalar
            }
        };
        is_expected || self.is_held_at(offset, variable, own.is_some())
    }

    /// With `states_copy`, the code there may be written to move the data by itself.
    pub fn is_held_at(&self, offset: usize, variable: &Variable, states_copy: bool) -> bool {
        let mut earlier = self.split(offset).0.iter().rev().take(MAX_BETWEEN);
        let last =
            earlier.find(|it| it.is(&[Leaf::Shutdown, Leaf::Set]) || (!it.is_kernel && it.names(self.facts, variable)));
        let ends = [Leaf::ExitData, Leaf::TargetExitData, Leaf::Shutdown, Leaf::Set];
        !last.is_some_and(|it| it.is(&ends) || !it.is_certain())
            && (self.holder(offset, variable).is_some() || self.is_held_by_program(variable, offset, states_copy))
    }

    fn is_held_by_program(&self, variable: &Variable, offset: usize, states_copy: bool) -> bool {
        let facts = self.facts;
        let is_routine = |call: &Text| {
            ["acc_", "omp_set_default_device"].iter().any(|it| facts.language.key(&call.text).starts_with(it))
        };
        if HostCode::at(facts, offset).is_none_or(|host| host.calls.iter().any(is_routine)) {
            return false;
        }
        // A `link`, and OpenMP's mark of an allocatable, leave the data to be mapped.
        let is_dynamic =
            facts.shape(variable) == Shape::Pointer || variable.symbol.as_ref().is_some_and(|it| it.is_dynamic());
        let is_resident = facts.resident(variable).is_some_and(|(model, kind)| {
            kind != ClauseKind::Link && (!is_dynamic || (model == Model::Acc && facts.language.is_fortran()))
        });
        // An entry in another procedure may come later, and a kernel that states a copy may be written for that.
        let found = presence(facts, &Item::implied(variable).designator, offset);
        let is_in_force = |how, here: Option<usize>| match how {
            How::Region => true,
            How::Declared => is_resident,
            How::Entry => here.map_or(!states_copy, |at| at < offset),
            How::DeviceAddress => false,
        };
        found.is_on_every_path && found.doubt.is_none() && found.holds.iter().all(|it| is_in_force(it.how, it.here))
    }

    /// Whether the host goes from `first` to `second`, and meets only directives and calls that are harmless.
    pub fn leads(
        &self,
        (first, second): (Span, Span),
        is_harmless: impl Fn(&Operation) -> bool,
        is_harmless_call: impl Fn(&Text) -> bool,
    ) -> bool {
        let facts = self.facts;
        let home = |span: Span| facts.procedure_at(span.start).map(|it| it.span);
        let Some(host) = HostCode::at(facts, first.start).filter(|_| home(first) == home(second)) else { return false };
        // The test around `first` may be what decides on `second` too.
        let mut around_first = Place::statements_around(facts, first);
        let is_passed = |it: &&Stmt| {
            matches!(it.kind, StmtKind::Block(_) | StmtKind::Loop(_))
                || it.body_at(first.start).is_none_or(|body| body.span.holds(second.start))
        };
        if first.end > second.start || !around_first.iter().all(is_passed) {
            return false;
        }
        // A loop around only one of them may be left early, or come round again.
        around_first.retain(|it| it.as_loop().is_some() && !it.span.holds(second.start));
        let start = around_first.first().map_or(first.end, |it| it.span.start);
        let mut around_second = Place::statements_around(facts, second).into_iter();
        let again = around_second.find(|it| it.as_loop().is_some() && !it.span.holds(first.start));
        let reach = Span::new(first.end, again.map_or(second.start, |it| it.span.end));

        let next_break = host.breaks.get(host.breaks.partition_point(|&it| it < start));
        let later_calls = &host.calls[host.calls.partition_point(|it| it.span.start < first.start)..];
        let calls = later_calls.iter().take_while(|it| it.span.start < second.start);
        let begun = self.split(reach.start).1.iter().take_while(|it| it.extent().start < reach.end);
        let ended = self.around(first.start).filter(|it| !it.extent().holds(second.start));
        next_break.is_none_or(|&it| it >= second.start)
            && begun
                .chain(ended)
                .enumerate()
                .all(|(count, it)| count < MAX_BETWEEN && (it.extent() == second || is_harmless(it)))
            && calls.enumerate().all(|(count, it)| count < MAX_BETWEEN && is_harmless_call(it))
            && self.is_all_in_sight(first.to(second).to(reach))
    }

    /// Whether no `#if`, no directive of the other model and no CUDA Fortran stands in a stretch.
    pub fn is_all_in_sight(&self, span: Span) -> bool {
        let text = span.of(self.facts.source).to_ascii_lowercase();
        cutting(self.facts.scan(), span).is_empty()
            && Landmarks::of(self.facts).within(span).iter().all(|it| it.raw.model == self.model)
            && !text.contains("$cuf")
            && !text.contains("!@")
    }
}
