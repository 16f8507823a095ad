//! Work that `async` or `nowait` defers, and whose data is used before anything waits for it.

use accomp_grammar::syntax::{Clause, ClauseKind, Item, Leaf};
use accomp_grammar::{Model, Span};
use accomp_host::analysis::Mode;
use accomp_host::facts::Facts;
use accomp_mappings::Code;

use super::course::{Course, HostCode, MAX_BETWEEN, Operation};
use super::library::is_library_call;
use super::touches::Touch;
use super::{Checker, finding};
use crate::base::diagnostic::Diagnostic;
use crate::infer::holdings::presence;
use crate::ir;
use crate::syntax::lines::NewDirective;

/// How many pairs of uses are compared for one deferred operation.
const MAX_PAIRS: usize = 16;

/// Where deferred work waits for its turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    Numbered(i64),
    /// Its number is not known, or it is a task of OpenMP.
    Other,
}

impl<'a> Operation<'_, 'a> {
    /// `None` if the host waits for it.
    pub fn queue(&self, facts: &Facts) -> Option<Queue> {
        let directives = std::iter::once(self.construct.directive).chain(self.construct.end);
        let mut clauses = directives.flat_map(|it| &it.syntax.clauses);
        let clause = clauses.find(|it| matches!(it.kind, ClauseKind::Async | ClauseKind::Nowait))?;
        Some(clause.value().and_then(|it| facts.integer(it)).map_or(Queue::Other, Queue::Numbered))
    }

    fn clauses(&self, kind: ClauseKind) -> impl Iterator<Item = &'a Clause> {
        let syntax = self.construct.syntax();
        syntax.argument.iter().chain(&syntax.clauses).filter(move |it| it.kind == kind)
    }

    /// Whether it may wait for an earlier operation on `queue`, or make other work do so.
    fn may_wait_for(&self, facts: &Facts, earlier: &Operation, queue: Queue) -> bool {
        use Leaf::*;
        let is_another = |it: &Item| match (it, queue) {
            (Item::Expression { value, .. }, Queue::Numbered(own)) => facts.integer(value).is_some_and(|it| it != own),
            _ => false,
        };
        let may_name_it = |it: &Clause| it.items.is_empty() || !it.items.iter().all(is_another);
        let depends = |own: &Clause| earlier.clauses(ClauseKind::Depend).any(|it| may_order(facts, it, own));
        match self.construct.syntax().leaves.first() {
            Some(Wait) => self.clauses(ClauseKind::Argument).next().is_none_or(may_name_it),
            _ if self.is_kernel
                || self.is(&[EnterData, ExitData, Update, TargetEnterData, TargetExitData, TargetUpdate]) =>
            {
                self.clauses(ClauseKind::Wait).any(may_name_it) || self.clauses(ClauseKind::Depend).any(depends)
            }
            _ => true,
        }
    }
}

/// Whether two `depend` clauses may order their tasks.
fn may_order(facts: &Facts, one: &Clause, other: &Clause) -> bool {
    let keys =
        |clause: &Clause| Vec::from_iter(clause.variables().map(|it| facts.language.key(&it.base.text).into_owned()));
    let is_opaque = |it: &Clause| {
        it.has_modifier("depobj") || keys(it).iter().any(|it| it == "omp_all_memory" || it.contains(['(', '*']))
    };
    let both_read = one.has_modifier("in") && other.has_modifier("in");
    is_opaque(one) || is_opaque(other) || (!both_read && keys(one).iter().any(|it| keys(other).contains(it)))
}

impl<'a> Checker<'_, 'a> {
    /// The first use that races with a deferred operation.
    pub(super) fn missing_wait(&self, course: &Course<'_, 'a>, deferred: &Operation<'_, 'a>) -> Option<Diagnostic> {
        let (facts, extent) = (self.facts, deferred.extent());
        let queue = deferred.queue(facts).filter(|it| !matches!(it, Queue::Numbered(..0)))?;
        if deferred
            .clauses(ClauseKind::Async)
            .any(|it| it.value().is_some_and(|it| it.text.to_lowercase().contains("_sync")))
        {
            return None;
        }
        let host = HostCode::at(facts, extent.start)?;
        let is_harmless = |it: &Operation| !it.may_wait_for(facts, deferred, queue);
        let is_apart = |later: &&Operation| match (self.model, queue, later.queue(facts)) {
            (Model::Omp, ..) | (_, _, None) => true,
            (_, Queue::Numbered(own), Some(Queue::Numbered(other))) => own != other,
            _ => false,
        };
        let unordered = course.split(extent.end).1.iter().take(MAX_BETWEEN).take_while(|it| is_harmless(it));
        // An entry moves nothing that the deferred work has put on the device.
        let unordered = unordered.filter(|it| !it.is(&[Leaf::EnterData, Leaf::TargetEnterData]));
        let unordered: Vec<&Operation> = unordered.filter(is_apart).collect();

        // Each pair has the deferred use, the later one, and the operation that makes that unless the host does.
        let mut pairs: Vec<(&Touch, &Touch, Option<&Operation>)> = Vec::new();
        for own in deferred.touches.iter().filter(|it| !deferred.is_kernel || course.shares(deferred, &it.variable)) {
            if pairs.len() >= MAX_PAIRS {
                break;
            }
            // A transfer does to the host's copy the opposite of what it does to the device's.
            let changes_host = (own.mode == Mode::Write) == deferred.is_kernel;
            let next = host.touches_around(&own.variable, extent.end).1.first();
            let next = next.filter(|it| {
                own.mode != Mode::MayWrite && it.mode == if changes_host { Mode::Read } else { Mode::Write }
            });
            pairs.extend(next.map(|it| (own, it, None)));
            let clashes = |it: &&Touch| {
                it.variable == own.variable
                    && matches!(
                        (own.mode, it.mode),
                        (Mode::Write, Mode::Read | Mode::Write) | (Mode::Read, Mode::Write)
                    )
            };
            let on_device =
                unordered.iter().find_map(|&later| Some((own, later.touches.iter().find(clashes)?, Some(later))));
            pairs.extend(
                on_device
                    .filter(|(.., later)| later.is_some_and(|it| !it.is_kernel || course.shares(it, &own.variable))),
            );
        }
        pairs.sort_by_key(|(_, later, _)| later.span);
        let place = |later: &Touch, operation: Option<&Operation>| operation.map_or(later.span, Operation::extent);
        let (_, later, operation) = pairs.into_iter().find(|&(own, later, operation)| {
            course.leads((extent, place(later, operation)), is_harmless, is_library_call)
                && own.meets(facts, later)
                && (operation.is_some() || self.reaches_host(course, deferred, own))
        })?;
        Some(self.unordered(course, deferred.extent(), later, place(later, operation), operation.is_some()))
    }

    /// Whether what a deferred operation does to a variable bears on the host's copy.
    fn reaches_host(&self, course: &Course, deferred: &Operation, own: &Touch) -> bool {
        let motion = deferred.move_of(self.facts, &own.variable).map(|(_, motion)| motion);
        let is_absent = || {
            presence(self.facts, &ir::Item::implied(&own.variable).designator, deferred.extent().start)
                .is_surely_absent()
        };
        match own.mode {
            _ if !deferred.is_kernel || self.is_unified => true,
            // What stays on the device is stale whether the host waits or not.
            Mode::Write => motion.is_none_or(|it| it.copies_out()) && !course.is_held(deferred, &own.variable),
            _ => motion.is_some_and(|it| it.copies_in()) && is_absent(),
        }
    }

    fn unordered(&self, course: &Course, deferred: Span, later: &Touch, place: Span, is_on_device: bool) -> Diagnostic {
        let (clause, wait) = if self.model == Model::Acc { ("async", Leaf::Wait) } else { ("nowait", Leaf::Taskwait) };
        let who = if is_on_device { "this" } else { "the host" };
        let message =
            format!("{who} uses `{}`, and nothing has waited for the `{clause}` work on it", later.variable.name);
        let title = format!("put `{}` before it", wait.spelling(self.facts.language));
        let fix = self.inserting(course, title, NewDirective::new(self.model, &[wait], Vec::new()), (deferred, place));
        finding(Code::MissingWait, later.span, message, fix)
    }
}
