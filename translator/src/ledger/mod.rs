//! The account of one outermost construct. Each of its clauses, variables and statements has an entry, and only a
//! rule that knows the case closes one. So what no rule has thought of is refused, and does not pass unseen.
//!
//! Calls lead out of the construct, so `raise::reach` keeps their account in the same way, for the whole call graph.

mod aliases;
mod attributes;
mod clauses;
mod gaps;
mod items;
mod statements;

use accomp_grammar::{Model, Span};
use accomp_host::facts::{Facts, Variable};

use crate::base::diagnostic::Diagnostic;
use crate::input::regions::Construct;
use crate::ir::uses::uses;
use crate::ir::{self, Compute, Elementwise, Node};

pub struct Entry {
    pub subject: Subject,
    pub closing: Closing,
}

pub enum Subject {
    /// A clause, an item of one, or a statement.
    Text(Span),
    Variable(Variable),
}

pub enum Closing {
    Translated,
    /// It has a form that is right whatever the unknown facts are, which this describes.
    Conservative(&'static str),
    Refused(Diagnostic),
}

impl Closing {
    /// The worse of two closings of one entry.
    fn and(self, next: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Refused(_) => self,
            Self::Translated => next(),
            Self::Conservative(_) => Some(next()).filter(|it| matches!(it, Self::Refused(_))).unwrap_or(self),
        }
    }
}

/// Closes the entries of the constructs that were raised to `nodes`, and gives the nodes the forms that this takes.
pub fn settle<'a>(
    facts: &Facts<'a>,
    to: Model,
    constructs: &[&Construct<'a>],
    nodes: &mut [Node<'a>],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Entry> {
    // The nodes lack what could not be raised.
    if diagnostics.iter().any(Diagnostic::is_fatal) {
        return Vec::new();
    }
    let mut ledger = Ledger { facts, to, entries: Vec::new() };
    ledger.clauses(constructs, nodes, diagnostics);
    if to == Model::Omp && facts.language.is_fortran() {
        aliases::drop_private_names(facts, nodes, diagnostics);
    }
    ledger.nodes(nodes);
    let refusal = |it: &Entry| if let Closing::Refused(error) = &it.closing { Some(error.clone()) } else { None };
    diagnostics.extend(ledger.entries.iter().filter_map(refusal));
    ledger.entries
}

struct Ledger<'l, 'a> {
    facts: &'l Facts<'a>,
    to: Model,
    entries: Vec<Entry>,
}

impl<'a> Ledger<'_, 'a> {
    fn nodes(&mut self, nodes: &mut [Node<'a>]) {
        for node in nodes {
            match node {
                Node::Data(region) => {
                    self.mappings(&region.site, &mut region.mappings, &[]);
                    self.bindings_in(&region.site);
                    self.nodes(&mut region.body);
                }
                Node::Enter(transfer) | Node::Exit(transfer) | Node::Update(transfer) => {
                    self.mappings(&transfer.site, &mut transfer.mappings, &[]);
                }
                Node::ScopedData(data) => self.mappings(&data.site, &mut data.mappings, &[]),
                Node::DeviceView(view) => {
                    self.addresses(&view.items);
                    self.nodes(&mut view.body);
                }
                Node::Compute(compute) | Node::Elementwise(Elementwise { compute, .. }) => self.compute(compute),
                Node::Loop(orphan) => {
                    self.statements(orphan.site.statements);
                    let loops = std::iter::once(&*orphan).chain(ir::all_loops(&orphan.body));
                    loops.filter(|it| it.is_parallel()).for_each(|it| self.copies_of_orphan(it));
                }
                Node::Atomic(atomic) => self.statements(atomic.site.statements),
                // These govern no code, and their clauses have their entries.
                Node::Wait(_) | Node::Residence(_) | Node::DeviceControl(_) | Node::Nothing(_) => {}
            }
        }
    }

    fn compute(&mut self, compute: &mut Compute<'a>) {
        self.statements(compute.site.statements);
        self.addresses(&compute.device_addresses);
        for found in uses(self.facts, compute.site.statements, &[]) {
            let kind = match self.facts.classify(&found.variable) {
                Ok(_) => Closing::Translated,
                Err(gap) => self.without_kind(&found, &gap, compute),
            };
            let closing = kind.and(|| self.attributes(&found, compute));
            self.entries.push(Entry { subject: Subject::Variable(found.variable), closing });
        }
        self.other_copies(compute);
        self.members_apart(compute);
        let Compute { site, mappings, stand_ins, .. } = compute;
        self.mappings(site, mappings, stand_ins);
    }

    fn enter(&mut self, text: Span, closing: Closing) {
        self.entries.push(Entry { subject: Subject::Text(text), closing });
    }

    fn is_fortran(&self) -> bool {
        self.facts.language.is_fortran()
    }
}
