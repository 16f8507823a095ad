//! Data of which the host and the device have different values, or of which the device has none.

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Model, Span, Text, words};
use accomp_host::analysis::Mode;
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::symbols::Storage;
use accomp_mappings::{Code, Motion};
use foldhash::HashSet;

use super::callees::changes_on_device;
use super::course::{Course, HostCode, Operation};
use super::library::is_library_call;
use super::mentions::{is_local, is_own};
use super::touches::Touch;
use super::{Checker, finding};
use crate::base::diagnostic::{Diagnostic, Fix};
use crate::infer::calls::{self, Argument, Call};
use crate::infer::extents::touched;
use crate::infer::holdings::presence;
use crate::infer::timeline::may_use_device;
use crate::input::landmarks::Landmarks;
use crate::ir::{Item, Site, has_member};
use crate::syntax::lines::{NewDirective, clause};

impl<'a> Checker<'_, 'a> {
    pub(super) fn stale_reads(&self, course: &Course<'_, 'a>, kernel: &Operation<'_, 'a>) -> Vec<Diagnostic> {
        let Some(host) = HostCode::at(self.facts, kernel.extent().start) else { return Vec::new() };
        let mut findings = Vec::new();
        let (mut seen, mut written) = (HashSet::default(), HashSet::default());
        for touch in kernel.touches.iter().filter(|it| course.shares(kernel, &it.variable)) {
            if seen.insert(&touch.variable) {
                findings.extend(self.stale_on_device(course, &host, kernel, touch));
            }
            if touch.mode == Mode::Write && written.insert(&touch.variable) {
                findings.extend(self.stale_on_host(course, &host, kernel, touch));
            }
        }
        findings
    }

    fn stale_on_host(&self, course: &Course, host: &HostCode, kernel: &Operation, write: &Touch) -> Option<Diagnostic> {
        let variable = &write.variable;
        let read = host.touches_around(variable, kernel.extent().end).1.first().filter(|it| it.mode == Mode::Read)?;
        let is_harmless = |it: &Operation| self.keeps_host_stale(host, it, variable);
        let is_stale = course.leads((kernel.extent(), read.span), is_harmless, |it| self.is_aside(it, variable))
            && write.meets(self.facts, read)
            && course.is_held(kernel, variable);
        is_stale.then(|| {
            let message = format!("the host reads `{}` after a kernel has changed it on the device", variable.name);
            finding(Code::StaleRead, read.span, message, self.updating(course, host, kernel, read))
        })
    }

    /// The same, where the kernel is in a procedure that is given the variable.
    pub(super) fn stale_after_calls(&self, course: &Course) -> Vec<Diagnostic> {
        let facts = self.facts;
        let report = |call: &Call, argument: &Argument| {
            let name = &argument.object.as_ref().filter(|_| argument.is_name)?.base;
            let (variable, statement) = (&facts.variable(&name.text, name.span.start), call.statement);
            // No callee may know the data by another name.
            let is_hidden = is_local(variable) || (is_own(variable) && facts.language.is_fortran());
            if !is_hidden || !matches!(facts.shape(variable), Shape::Array | Shape::Pointer) {
                return None;
            }
            let host = HostCode::at(facts, statement.start).filter(|it| !it.may_have_alias(variable))?;
            let read = host.touches_around(variable, statement.end).1.first().filter(|it| it.mode == Mode::Read)?;
            let is_harmless = |it: &Operation| self.keeps_host_stale(&host, it, variable);
            let is_harmless_call = |it: &Text| it.span == call.span || self.is_aside(it, variable);
            let is_stale = !self.has_inner_procedures(variable)
                && !Landmarks::of(facts).is_device_code(statement.start)
                && self.statement_at(call.span) == Some(statement)
                && course.leads((statement, read.span), is_harmless, is_harmless_call)
                && read.is_broad(facts)
                && course.is_held_at(statement.start, variable, true)
                && changes_on_device(facts, self.model, call, variable);
            let callee = self.text(call.span);
            let message = format!("the host reads `{}` after `{callee}` has changed it on the device", variable.name);
            is_stale.then(|| finding(Code::StaleRead, read.span, message, None))
        };
        let all = calls::all(facts);
        all.iter().flat_map(|call| call.arguments.iter().filter_map(|it| report(call, it))).collect()
    }

    fn keeps_host_stale(&self, host: &HostCode, operation: &Operation, variable: &Variable) -> bool {
        let facts = self.facts;
        if operation.is_kernel {
            return !operation.names(facts, variable) || operation.touches.iter().any(|it| it.variable == *variable);
        }
        let is_dropped = operation.move_of(facts, variable).is_some_and(|(_, motion)| motion == Motion::Release);
        is_dropped || host.is_left_alone(facts, operation, variable)
    }

    /// `first` is the kernel's first use of its variable in the text.
    fn stale_on_device(
        &self,
        course: &Course,
        host: &HostCode,
        kernel: &Operation,
        first: &Touch,
    ) -> Option<Diagnostic> {
        let variable = &first.variable;
        let write =
            host.touches_around(variable, kernel.extent().start).0.last().filter(|it| it.mode == Mode::Write)?;
        let mut own = kernel.touches.iter().filter(|it| it.variable == *variable);
        // In `s = s + x`, the write comes first only in the text.
        let statement = self.statement_at(first.span)?;
        let read = own.find(|it| it.mode == Mode::Read).filter(|it| statement.contains(it.span))?;
        let is_harmless = |it: &Operation| match it.is_kernel {
            true => !words(&self.facts.language.key(it.extent().of(self.facts.source))).any(|it| it == variable.key),
            false => host.is_left_alone(self.facts, it, variable),
        };
        // A call that is given the variable to set may do that on the device.
        let writer = Span::new(self.statement_at(write.span)?.start, write.span.start + 1);
        let is_stale = course.leads((writer, kernel.extent()), is_harmless, |it| self.is_aside(it, variable))
            && write.meets(self.facts, read)
            && course.is_held(kernel, variable);
        is_stale.then(|| {
            let message = format!("the device reads `{}` after the host has changed its own copy", variable.name);
            let update = if self.model == Model::Acc { "update device" } else { "target update to" };
            finding(Code::StaleRead, read.span, message, None)
                .with_help(format!("put an `{update}` of it before the kernel, or set it on the device"))
        })
    }

    /// Whether a call neither uses the device, through any procedure of the project, nor sees a variable unasked.
    fn is_aside(&self, call: &Text, variable: &Variable) -> bool {
        let home = self.facts.procedures_around(call.span.start).last();
        let has_no_inner = home.is_some_and(|it| self.facts.procedures_inside(it).next().is_none());
        is_library_call(call)
            || (is_own(variable)
                && has_no_inner
                && !call.text.contains(['.', '>', '%', ':'])
                && self.facts.callee(&call.text, call.span.start).is_defined
                && calls::all(self.facts)
                    .iter()
                    .any(|it| it.span.start == call.span.start && !may_use_device(self.facts, it)))
    }

    /// Copies back what a data region holds, if the host has changed nothing in that since the region began.
    fn updating(&self, course: &Course, host: &HostCode, kernel: &Operation, read: &Touch) -> Option<Fix> {
        let holder =
            course.holder(kernel.extent().start, &read.variable).filter(|it| it.extent().contains(read.span))?;
        let (item, motion) = holder.move_of(self.facts, &read.variable)?;
        let is_kept = |name: &str| {
            let variable = self.facts.variable(name, holder.extent().start);
            let later = host.touches_around(&variable, holder.extent().start).1.iter();
            variable == self.facts.variable(name, read.span.start)
                && later.take_while(|it| holder.extent().contains(it.span)).all(|it| it.mode == Mode::Read)
        };
        let is_clear = is_own(&read.variable)
            && (motion.copies_in() || motion.copies_out())
            && words(&item.text.text).all(is_kept)
            && course
                .split(holder.extent().start)
                .1
                .iter()
                .take_while(|it| holder.extent().contains(it.extent()))
                .all(|it| it.queue(self.facts).is_none());
        let (leaf, kind) = match self.model {
            Model::Acc => (Leaf::Update, ClauseKind::Self_),
            Model::Omp => (Leaf::TargetUpdate, ClauseKind::From),
        };
        let has_own_device =
            [holder, kernel].iter().any(|it| it.construct.syntax().clause(ClauseKind::Device).is_some());
        let title =
            format!("put `{} {}({})` before it", leaf.spelling(self.facts.language), kind.spelling(), item.text.text);
        let update = NewDirective::new(self.model, &[leaf], vec![clause(kind, &[], [item.text.text.clone()])]);
        self.inserting(course, title, update, (kernel.extent(), read.span)).filter(|_| is_clear && !has_own_device)
    }

    /// Whether it is an argument of one procedure of a generic, which the calls of that name may all pass by.
    fn comes_through_generic(&self, variable: &Variable) -> bool {
        let facts = self.facts;
        let home = variable.declared_at.filter(|_| !is_local(variable)).and_then(|at| facts.procedure_at(at));
        home.filter(|_| facts.language.is_fortran()).is_some_and(|home| {
            let name = &home.name.text;
            let mut names = facts.program.scopes.iter().flat_map(|scope| &scope.symbols);
            names.any(|(key, all)| {
                !key.eq_ignore_ascii_case(name) && all.iter().any(|it| it.name.text.eq_ignore_ascii_case(name))
            })
        })
    }

    /// What an operation counts on finding on the device, and nothing in the whole program puts there.
    pub(super) fn absent_data(&self, course: &Course, operation: &Operation<'_, 'a>) -> Vec<Diagnostic> {
        let (facts, offset) = (self.facts, operation.extent().start);
        if self.mentions.has_other_ways || !operation.is_certain() {
            return Vec::new();
        }
        let is_absent = |variable: &Variable, offset: usize| {
            let is_plain = variable.is_data()
                && !variable.is_this()
                && variable.symbol.as_ref().is_some_and(|it| !it.attributes.cuda && it.storage != Storage::Member);
            is_plain
                && !course.around(offset).any(|it| it.extent() != operation.extent() && it.names(facts, variable))
                && {
                    let found = presence(facts, &Item::implied(variable).designator, offset);
                    found.is_surely_absent() && found.is_absent_on_some_path && !self.comes_through_generic(variable)
                }
                && !self.may_be_held_as_another(course, variable, offset)
        };
        let report = |variable: &Variable, span: Span, fix| {
            let message = format!("nothing in the program puts `{}` on the device before this", variable.name);
            finding(Code::AbsentData, span, message, fix)
        };
        let mut findings = Vec::new();
        for (item, motion) in operation.moves().filter(|(it, _)| !has_member(it)) {
            let variable = facts.variable(&item.base.text, offset);
            let is_moved_too =
                || operation.moves().any(|(it, other)| it.base.text == item.base.text && other != motion);
            if (motion == Motion::Present || operation.is(&[Leaf::Update]))
                && !is_moved_too()
                && is_absent(&variable, offset)
            {
                findings.push(report(&variable, item.text.span, None));
            }
        }
        // OpenACC's compilers work out the range behind a pointer by themselves.
        let (site, mut seen) = (Site::of(operation.construct), HashSet::default());
        for touch in operation.touches.iter().filter(|_| operation.is_kernel && self.model == Model::Omp) {
            let variable = &touch.variable;
            let own = || operation.touches.iter().filter(|it| it.variable == *variable);
            if facts.shape(variable) == Shape::Pointer
                && seen.insert(variable)
                && operation.move_of(facts, variable).is_none()
                && own().all(|it| it.mode != Mode::MayWrite)
                && is_absent(variable, touch.span.start)
            {
                let motion = if own().all(|it| it.mode == Mode::Read) { Motion::In } else { Motion::InOut };
                let section = touched(facts, site.statements, variable);
                let fix =
                    section.and_then(|it| self.adding(&site, ClauseKind::Map, Some(motion.omp_map_type()), it.text()));
                findings.push(report(variable, touch.span, fix));
            }
        }
        findings
    }
}
