//! IR to OpenMP.

mod addresses;
pub mod allocations;
mod attachments;
mod bindings;
mod blocks;
mod borrowed_indices;
mod clauses;
mod comparisons;
mod compute;
mod concurrent;
mod data;
mod declarations;
mod device;
mod device_view;
mod elementwise;
mod equivalences;
mod local_names;
mod optionals;
mod outlining;
mod pieces;
mod presence;
mod private_sections;
mod purity;
mod queues;
mod routes;
mod saved;
mod scoped;
pub mod statements;
mod strides;
mod support_calls;

use accomp_grammar::Span;
use accomp_grammar::syntax::Leaf;
use accomp_host::facts::Facts;
use accomp_mappings::Code;
use accomp_mappings::profile::{Feature, Quirk};

use self::compute::Around;
use super::{Context, stand_ins};
use crate::base::diagnostic::Diagnostic;
use crate::base::options::Options;
use crate::input::guards::offloading_guard;
use crate::ir::{Compute, Node, Site};
use crate::syntax::case::Case;
use crate::syntax::changes::{Anchor, Changes};
use crate::syntax::lines::{Line, brace, code, omp};

pub fn lower<'a>(context: Context<'_, 'a>, nodes: &[Node<'a>], diagnostics: &mut Vec<Diagnostic>) -> Changes<'a> {
    let Context { facts, case, options } = context;
    let mut lowerer = Lowerer { facts, case, options, diagnostics, changes: Changes::default() };
    if facts.language.is_fortran() {
        nodes.iter().for_each(|it| lowerer.enter_equivalenced(it));
    }
    lowerer.nodes(nodes);
    if facts.language.is_fortran() {
        lowerer.give_up_purity();
        if options.capabilities.has_quirk(Quirk::DistributeInBlock) {
            blocks::dissolve_in_teams(facts, &mut lowerer.changes.list, lowerer.diagnostics);
        }
        blocks::keep_open(facts, case, &mut lowerer.changes.list);
    }
    lowerer.changes
}

struct Lowerer<'l, 'a> {
    facts: &'l Facts<'a>,
    case: Case,
    options: Options,
    diagnostics: &'l mut Vec<Diagnostic>,
    changes: Changes<'a>,
}

impl<'a> Lowerer<'_, 'a> {
    fn nodes(&mut self, nodes: &[Node<'a>]) {
        for node in nodes {
            match node {
                Node::Data(region) => self.data_region(region),
                Node::Enter(transfer) => self.transfer(transfer, data::Direction::Enter),
                Node::Exit(transfer) => self.transfer(transfer, data::Direction::Exit),
                Node::Update(transfer) => self.transfer(transfer, data::Direction::Update),
                Node::DeviceView(view) => self.with_noted_addresses(view, |it| it.device_view(view)),
                Node::Compute(compute) => self.region(compute, |it| it.compute(compute)),
                Node::Loop(orphan) => self.device_loop(orphan, Around::default()),
                Node::Atomic(atomic) => self.atomic(atomic, false),
                Node::Elementwise(node) => self.region(&node.compute, |it| it.elementwise(node)),
                Node::Wait(wait) => self.wait(wait),
                Node::Residence(residence) => self.residence(residence),
                Node::ScopedData(data) => self.scoped_data(data),
                Node::DeviceControl(control) => self.device_control(control),
                Node::Nothing(site) => self.changes.remove(site),
            }
        }
    }

    /// Lowers a compute region with `lower`, inside the host code that it needs.
    fn region(&mut self, compute: &Compute<'a>, lower: impl FnOnce(&mut Self)) {
        self.check_dispatches(&compute.site);
        let (before, after) = stand_ins::around(self.facts, self.case, compute);
        let (asking, answered) = self.optionals(compute);
        let (naming, unnaming) = self.local_names(compute);
        self.changes.push(Anchor::Before(compute.site.extent), [asking, before, naming].concat());
        self.with_declared_addresses(&compute.site, |it| it.restoring_indices(&compute.site, lower));
        self.changes.push(Anchor::After(compute.site.extent), [unnaming, after, answered].concat());
    }

    fn is_fortran(&self) -> bool {
        self.facts.language.is_fortran()
    }

    fn has(&self, feature: Feature) -> bool {
        self.options.capabilities.has(feature)
    }

    fn has_quirk(&self, quirk: Quirk) -> bool {
        self.options.capabilities.has_quirk(quirk)
    }

    /// Refuses if the profile's version lacks a feature that has no older form.
    fn require(&mut self, feature: Feature, span: Span, what: &str) {
        if !self.has(feature) {
            let message = format!("{what} needs OpenMP {}", feature.since());
            self.diagnostics.push(Diagnostic::new(Code::NewerOpenmp, span, message));
        }
    }

    /// C calls that replace a directive, hidden from a build that ignores it. Under `--keep`, all code is hidden later.
    fn only_with_flag(&self, calls: Vec<Line>) -> Vec<Line> {
        if calls.is_empty() || self.is_fortran() || self.options.keeps_source {
            return calls;
        }
        let [opening, closing] = [offloading_guard(), "#endif".to_owned()].map(Line::Preprocessor);
        [vec![opening], calls, vec![closing]].concat()
    }

    /// Braces the lines of a directive that stands alone where only one statement fits.
    fn as_one_statement(&self, site: &Site, lines: Vec<Line>) -> Vec<Line> {
        if site.single { [vec![code(0, "{")], lines, vec![code(0, "}")]].concat() } else { lines }
    }

    /// Braces a construct and the statements that go before and after it, where only one statement fits.
    fn enclose(&self, site: &Site, before: &mut Vec<Line>, after: &mut Vec<Line>) {
        if site.single && !self.is_fortran() && !(before.is_empty() && after.is_empty()) {
            brace(before, after);
        }
    }

    /// The end directive of a construct, where the language needs one or the source has one.
    fn end(&self, site: &Site, leaves: &[Leaf], is_needed: bool) -> Option<Line> {
        (self.is_fortran() && (is_needed || site.end.is_some())).then(|| omp(leaves, Vec::new()).end().in_place())
    }
}
