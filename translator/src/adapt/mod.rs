//! IR to IR: fits what the source intends to what the target model has, and to the quirks of its compiler.

pub mod acc;
mod constants;
mod elements;
pub mod omp;
mod originals;

use accomp_grammar::Span;
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::Type;
use accomp_mappings::Code;
use accomp_mappings::profile::Quirk;

use crate::base::diagnostic::Diagnostic;
use crate::base::options::{Options, QueuedWork};
use crate::infer::variables::is_constant_table;
use crate::ir::{
    Compute, DataRegion, DeviceView, Dispatch, Elementwise, Mapping, Node, ScopedData, Site, Transfer, Wait, Waits,
};

struct Adapter<'d, 'a> {
    facts: &'d Facts<'a>,
    options: Options,
    diagnostics: &'d mut Vec<Diagnostic>,
}

impl<'a> Adapter<'_, 'a> {
    fn has_quirk(&self, quirk: Quirk) -> bool {
        self.options.capabilities.has_quirk(quirk)
    }

    fn report(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::new(code, span, message));
    }

    /// Both models copy a string or a constant aggregate that no clause names, unless the compiler gets that wrong.
    fn leave_copies_implicit(&self, node: &mut Node<'a>) {
        let (Node::Compute(compute) | Node::Elementwise(Elementwise { compute, .. })) = node else { return };
        compute.mappings.retain(|Mapping { item, .. }| {
            let is_string = item.variable.symbol.as_ref().is_some_and(|it| matches!(it.ty, Type::Character));
            let is_safe = match self.facts.language.is_fortran() {
                true => is_string && !self.has_quirk(Quirk::StringNotMapped),
                false => is_constant_table(self.facts, &item.variable) && !self.has_quirk(Quirk::ConstantCopiedBack),
            };
            !(is_safe && item.clause.is_none() && item.is_whole())
        });
    }

    /// Takes a node off its queue and removes its waits, unless the user keeps them. The source calls such work `word`.
    fn remove_queues(&mut self, node: &mut Node<'a>, word: &str) {
        let is_wanted = self.options.queued_work == QueuedWork::Synchronous;
        let Some((site, dispatch)) = dispatch_of(node).filter(|_| is_wanted) else { return };
        let named = match (dispatch.queue.take(), std::mem::take(&mut dispatch.waits)) {
            (Some(queue), _) => queue.clause,
            (None, Waits::All) => None,
            (None, Waits::Queues(queues)) if queues.is_empty() => return,
            (None, Waits::Queues(queues)) => queues[0].clause,
        };
        let message = format!("{word} work in this file runs synchronously, and its waits are removed");
        self.report(Code::Synchronous, named.unwrap_or(site.focus()), message);
    }
}

fn dispatch_of<'n, 'a>(node: &'n mut Node<'a>) -> Option<(Site<'a>, &'n mut Dispatch)> {
    match node {
        Node::Data(DataRegion { site, dispatch, .. })
        | Node::Enter(Transfer { site, dispatch, .. })
        | Node::Exit(Transfer { site, dispatch, .. })
        | Node::Update(Transfer { site, dispatch, .. })
        | Node::DeviceView(DeviceView { site, dispatch, .. })
        | Node::Compute(Compute { site, dispatch, .. })
        | Node::Elementwise(Elementwise { compute: Compute { site, dispatch, .. }, .. })
        | Node::Wait(Wait { site, dispatch }) => Some((*site, dispatch)),
        _ => None,
    }
}

fn mappings_of<'n>(node: &'n mut Node) -> Option<&'n mut Vec<Mapping>> {
    match node {
        Node::Enter(transfer) | Node::Exit(transfer) | Node::Update(transfer) => Some(&mut transfer.mappings),
        Node::Compute(compute) | Node::Elementwise(Elementwise { compute, .. }) => Some(&mut compute.mappings),
        Node::Data(DataRegion { mappings, .. }) | Node::ScopedData(ScopedData { mappings, .. }) => Some(mappings),
        _ => None,
    }
}
