//! Queued work that cannot be a deferred task. The host waits for its queue and then runs it.

use accomp_host::analysis::Effects;
use accomp_host::facts::Shape;
use accomp_host::tree::ProcedureKind;
use accomp_host::tree::symbols::Storage;
use accomp_mappings::Code;
use accomp_mappings::profile::Quirk;
use foldhash::HashSet;

use crate::adapt::{Adapter, dispatch_of};
use crate::base::diagnostic::Diagnostic;
use crate::infer::entries::may_mix_languages;
use crate::infer::timeline;
use crate::ir::{Compute, Elementwise, Mapping, Node, Outlives, Site, Transfer, Waits, path};

const LATE_MAP: &str = "a deferred task maps its data late, and no wait comes before that data leaves the device";

impl<'a> Adapter<'_, 'a> {
    pub(super) fn keep_synchronous(&mut self, node: &mut Node<'a>) {
        self.leave_shared_queues(node);
        let is_queued = dispatch_of(node).is_some_and(|(_, dispatch)| dispatch.queue.is_some());
        let Some((reason, quirk)) = is_queued.then(|| self.obstacle(node)).flatten() else { return };
        let Some((site, dispatch)) = dispatch_of(node) else { return };
        let queue = dispatch.queue.take();
        let span = queue.as_ref().and_then(|queue| queue.clause).unwrap_or(site.focus());
        let note = Diagnostic::new(Code::StaysSynchronous, span, format!("this runs synchronously: {reason}"));
        self.diagnostics.push(note.caused_by(quirk));
        if let Waits::Queues(queues) = &mut dispatch.waits {
            queues.splice(..0, queue);
        }
    }

    /// Dependences order only the tasks of one thread, and the two languages have tokens of their own.
    fn leave_shared_queues(&mut self, node: &mut Node<'a>) {
        let Some((site, dispatch)) = dispatch_of(node) else { return };
        if dispatch.queue.is_none() && matches!(&dispatch.waits, Waits::Queues(queues) if queues.is_empty()) {
            return;
        }
        let (facts, (index, home)) = (self.facts, self.facts.index());
        let in_other_language = |name: &str| index.files_that_mention(!facts.language.is_fortran(), name, home);
        let has_queues = |sentinel: &str| {
            let users = in_other_language(sentinel);
            ["async", "wait"].into_iter().flat_map(in_other_language).any(|it| users.contains(&it))
        };
        let reason = if timeline::is_device_shared_by_threads(facts, site.extent.start) {
            "the host's threads use the device, and tasks of different threads have no order"
        } else if may_mix_languages(facts)
            && (["acc", "$acc"].into_iter().any(has_queues) || !in_other_language("accomp_queue").is_empty())
        {
            "C and Fortran both use queues, and cannot share them"
        } else {
            return;
        };
        dispatch.waits = Waits::All;
        if let Some(queue) = dispatch.queue.take() {
            self.report(
                Code::StaysSynchronous,
                queue.clause.unwrap_or(site.focus()),
                format!("this runs synchronously: {reason}"),
            );
        }
    }

    /// Why a node cannot run after the host has gone on, and the quirk behind that.
    fn obstacle(&self, node: &Node<'a>) -> Option<(&'static str, Option<Quirk>)> {
        let reason = match node {
            _ if self.facts.program.procedures.iter().any(|it| it.kind == ProcedureKind::Fragment) => {
                "what the including file has queued, and what it waits for, is not known"
            }
            Node::Data(_) => "`target data` cannot be deferred",
            Node::Enter(_) | Node::Exit(_) => "other work must see at once what is on the device",
            Node::Update(_) if self.has_quirk(Quirk::NoDependOnUpdate) => {
                return Some(("flang has no `depend` on `target update`", Some(Quirk::NoDependOnUpdate)));
            }
            Node::Update(update) if !self.fits_one_directive(&update.mappings) => "it takes several transfers",
            Node::Compute(Compute { mappings, .. })
            | Node::Elementwise(Elementwise { compute: Compute { mappings, .. }, .. })
                if mappings.iter().any(|it| it.allocates() && !it.stays_on_construct(mappings)) =>
            {
                "its data takes several transfers"
            }
            // The temporaries end with their block, so no kernel may still be queued then.
            Node::Elementwise(node) if !node.expansion.locals.is_empty() => LATE_MAP,
            Node::Update(Transfer { site, dispatch, mappings, .. })
            | Node::Compute(Compute { site, dispatch, mappings, .. })
            | Node::Elementwise(Elementwise { compute: Compute { site, dispatch, mappings, .. }, .. }) => {
                match dispatch.outlives? {
                    Outlives::Data => LATE_MAP,
                    Outlives::Value => "it reads a scalar that earlier queued work may not have returned yet",
                    Outlives::Procedure => {
                        let reason = "with gfortran and flang, a deferred task loses the arrays of a procedure that returns before a wait";
                        let is_lost = self.has_quirk(Quirk::TaskLosesArrays) && self.uses_frame(site, mappings);
                        return is_lost.then_some((reason, Some(Quirk::TaskLosesArrays)));
                    }
                }
            }
            _ => return None,
        };
        Some((reason, None))
    }

    /// One directive may name an array only once.
    fn fits_one_directive(&self, mappings: &[Mapping]) -> bool {
        let mut seen = HashSet::default();
        !mappings.is_empty()
            && mappings.iter().all(|it| it.is_plain() && seen.insert(path(self.facts.language, &it.item.designator)))
    }

    /// Whether the work at `site` uses data by an address that its procedure finds through the stack.
    fn uses_frame(&self, site: &Site<'a>, mappings: &[Mapping]) -> bool {
        let effects = Effects::of(self.facts, site.statements);
        let used = effects.accesses.iter().map(|it| &it.variable).filter(|it| self.facts.shape(it) != Shape::Scalar);
        let mut by_address = used.chain(mappings.iter().map(|it| &it.item.variable));
        self.facts.procedure_at(site.extent.start).is_none_or(|it| it.kind != ProcedureKind::Program)
            && by_address.any(|it| it.symbol.as_ref().is_none_or(|it| it.storage != Storage::Static))
    }
}
