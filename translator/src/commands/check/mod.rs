//! Finds the defects that make offloaded code wrong or slow, in the IR of either model.
//!
//! A false alarm costs more than a miss, so each check stays silent wherever a fact is unknown.

mod aliases;
mod callees;
mod calls;
mod collisions;
mod copies;
mod course;
mod direction;
mod fixes;
mod launches;
mod library;
mod lone;
mod loops;
mod mentions;
pub mod proven;
mod queues;
mod ranges;
mod repair;
mod sentinels;
mod shared;
mod suggestions;
mod teams;
mod temporaries;
mod touches;
mod transfers;

use std::collections::BTreeSet;

use accomp_grammar::{Model, Span};
use accomp_host::facts::{Facts, Variable};
use accomp_host::index::Index;
use accomp_host::text::source;
use accomp_mappings::Code;
use foldhash::HashMap;

use crate::base::diagnostic::{self, Diagnostic, Fix};
use crate::base::options::Options;
use crate::base::options::{Memory, SourceOptions};
use crate::base::translation::{Input, Translation};
use crate::commands::translate::plain::Plain;
use crate::commands::translate::templates;
use crate::infer::gang_order::check_gang_order;
use crate::input::arms::name_arms;
use crate::input::builds;
use crate::input::document::{self, Document};
use crate::input::file::File;
use crate::input::regions::{Construct, Place};
use crate::ir::{Compute, Elementwise, Mapping, Node, Site};
use crate::merge::keep;
use crate::print::Printer;
use crate::raise::Evidence;
use course::Course;
use mentions::Mentions;
pub use repair::fix;
pub use suggestions::suggest;

/// What raising reports that is the source's fault, and not a matter of translation.
const FAULTS: [Code; 7] = [
    Code::SubscriptAsLength,
    Code::UnorderedGangs,
    Code::PrivateOuterIndex,
    Code::MisplacedDirective,
    Code::MalformedDirective,
    Code::UncountedLoop,
    Code::LeavesRegion,
];

/// The result has diagnostics, and no output.
pub fn check(input: Input, memory: Memory, index: &Index) -> Translation {
    examine(input, memory, None, index)
}

/// Its fixes wrap directives at `line_length`.
fn examine(input: Input, memory: Memory, line_length: Option<usize>, index: &Index) -> Translation {
    let as_it_is = |input: Input| examine_text(input, memory, line_length, index);
    if templates::concerns(input, index) { templates::examine(input, index, &as_it_is) } else { as_it_is(input) }
}

fn examine_text(input: Input, memory: Memory, line_length: Option<usize>, index: &Index) -> Translation {
    if !document::may_have_directives(input.bytes) || crate::runtime::support::is_support_file(input.path) {
        return Translation::default();
    }
    let text = match document::decode(input) {
        Ok((text, _)) => text,
        Err(refusal) => return *refusal,
    };
    // A generated line has only the defects of its source.
    let whole = Document::new(input, text);
    let stripped = keep::strip(&whole);
    let document = Document::new(input, stripped.text.clone());
    let mut diagnostics = Vec::new();
    for model in [Model::Acc, Model::Omp] {
        if model == Model::Omp && !source::may_mention(input.bytes, "target") {
            continue;
        }
        let plain = Plain::of(&document, Options::new(model.other(), input.language), index);
        let file = plain.document().file(model, index);
        if file.own_spans().next().is_some() {
            let mut found = check_model(&file, memory, line_length).unwrap_or_else(|error| vec![error]);
            plain.trace_diagnostics(&mut found);
            if stripped.from == Some(model.other()) && !found.is_empty() {
                // A tuned directive is whole only with the generated lines that go with it.
                let again =
                    check_model(&whole.file(model, index), memory, line_length).unwrap_or_else(|error| vec![error]);
                let again: BTreeSet<_> = again.iter().map(|it| (it.code, it.span)).collect();
                found.retain(|it| again.contains(&(it.code, stripped.origin(it.span))));
            }
            diagnostics.extend(found);
        }
    }
    document.fences.sift(&mut diagnostics);
    diagnostic::tidy(&mut diagnostics);
    for diagnostic in &mut diagnostics {
        let edits = diagnostic.fix.iter_mut().flat_map(|fix| &mut fix.edits).map(|edit| &mut edit.span);
        edits.chain([&mut diagnostic.span]).for_each(|span| *span = stripped.origin(*span));
    }
    name_arms(&whole.text, &whole.scan, &mut diagnostics);
    Translation {
        text: if diagnostics.is_empty() { String::new() } else { whole.text },
        diagnostics,
        ..Translation::default()
    }
}

fn check_model(file: &File, memory: Memory, line_length: Option<usize>) -> Result<Vec<Diagnostic>, Diagnostic> {
    let printer = Printer::new(file.source, file.language, file.scan, line_length);
    let mut findings = sentinels::missing_sentinels(file);
    for build in builds::read(file, false)?.iter().filter(|build| !build.is_host_only && !build.is_dead) {
        let facts = &build.facts(file);
        let constructs = build.constructs(facts, file.from);
        let evidence = Evidence::of(facts, file.from, &constructs);
        let mentions = &Mentions::of(facts, &constructs);
        let is_unified = memory == Memory::Unified || mentions.requires_unified_memory;
        let mut checker =
            Checker { facts, printer: Some(&printer), model: file.from, is_unified, mentions, constructs: Vec::new() };
        findings.extend(checker.course(&Course::of(facts, file.from, &constructs)));
        for unit in evidence.units(facts, &constructs) {
            let mut faults = Construct::faults(&unit.parts);
            if faults.is_empty() {
                let nodes = evidence.raise(facts, SourceOptions::default(), &unit, &mut faults);
                faults.retain(|it| FAULTS.contains(&it.code));
                checker.constructs = unit.parts.first().map(|it| it.all()).unwrap_or_default();
                for fault in faults.iter_mut().filter(|it| it.code == Code::SubscriptAsLength) {
                    fault.fix = checker.making_range(fault.span);
                }
                checker.nodes(&nodes, &mut Vec::new(), &mut findings);
            }
            findings.extend(faults);
        }
    }
    Ok(findings)
}

struct Checker<'c, 'a> {
    facts: &'c Facts<'a>,
    /// It lays out the fixes. Without it, only what changes a result is asked for.
    printer: Option<&'c Printer<'c>>,
    model: Model,
    /// The device reaches the host's memory, so no data is missing or stale there.
    is_unified: bool,
    mentions: &'c Mentions<'a>,
    /// The outermost construct at hand and all inside it, in source order.
    constructs: Vec<&'c Construct<'a>>,
}

/// A construct that holds data on the device while its code runs.
struct Holder<'n, 'a> {
    site: Site<'a>,
    mappings: &'n [Mapping],
    kernels: Vec<&'n Compute<'a>>,
    /// The first mapping that a clause states for each variable.
    by_variable: HashMap<&'n Variable, &'n Mapping>,
    /// A clause names a part of some variable.
    has_parts: bool,
}

impl<'n, 'a> Holder<'n, 'a> {
    fn new(site: Site<'a>, mappings: &'n [Mapping], kernels: Vec<&'n Compute<'a>>) -> Self {
        let stated = || mappings.iter().filter(|mapping| mapping.item.clause.is_some());
        let by_variable = stated().rev().map(|it| (&it.item.variable, it)).collect();
        Self { site, mappings, kernels, by_variable, has_parts: stated().any(|it| !it.item.is_whole()) }
    }

    fn stated(&self) -> impl Iterator<Item = &Mapping> {
        self.mappings.iter().filter(|mapping| mapping.item.clause.is_some())
    }
}

impl<'a> Checker<'_, 'a> {
    /// The checks of what follows what. Of the operations that race with one use, the last speaks for all.
    fn course(&self, course: &Course<'_, 'a>) -> Vec<Diagnostic> {
        let mut findings = Vec::new();
        for operation in course.operations.iter().rev() {
            findings.extend(self.missing_wait(course, operation));
            if !self.is_unified {
                findings.extend(self.absent_data(course, operation));
            }
            if !self.is_unified && operation.is_kernel {
                findings.extend(self.stale_reads(course, operation));
            }
        }
        if !self.is_unified {
            findings.extend(self.stale_after_calls(course));
        }
        let mut seen = BTreeSet::new();
        findings.retain(|it| seen.insert((it.code, it.span)));
        findings
    }

    /// `around` are the data regions around the nodes, outermost first.
    fn nodes<'n>(&self, nodes: &'n [Node<'a>], around: &mut Vec<Holder<'n, 'a>>, findings: &mut Vec<Diagnostic>) {
        for node in nodes {
            let (site, mappings) = match node {
                Node::Data(region) => (region.site, &region.mappings),
                Node::Compute(compute) | Node::Elementwise(Elementwise { compute, .. }) => {
                    (compute.site, &compute.mappings)
                }
                Node::Enter(_) | Node::Residence(_) if self.printer.is_none() => continue,
                Node::Enter(transfer) if !self.is_unified => {
                    findings.extend(self.bare_pointers(&Holder::new(transfer.site, &transfer.mappings, Vec::new())));
                    continue;
                }
                Node::Residence(residence) => {
                    findings.extend(self.calls_in_routines(residence));
                    continue;
                }
                _ => continue,
            };
            let holder = Holder::new(site, mappings, kernels(std::slice::from_ref(node)));
            if !self.is_unified {
                findings.extend(self.directions(&holder));
            }
            if !self.is_unified && self.printer.is_some() {
                findings.extend(self.bare_pointers(&holder));
                findings.extend(self.unused_transfers(&holder));
                findings.extend(self.oversized_transfers(&holder));
                findings.extend(self.repeated_transfers(&holder));
            }
            around.push(holder);
            match node {
                Node::Data(region) => self.nodes(&region.body, around, findings),
                Node::Compute(compute) => self.kernel(compute, around, findings),
                _ => {}
            }
            around.pop();
        }
    }

    fn kernel(&self, compute: &Compute<'a>, holders: &[Holder<'_, 'a>], findings: &mut Vec<Diagnostic>) {
        if !self.is_unified {
            findings.extend(self.short_ranges(compute, holders));
        }
        if self.printer.is_some() {
            findings.extend((!self.is_unified).then(|| self.shallow_copies(compute, holders)).into_iter().flatten());
            findings.extend(self.host_only_calls(compute.site.statements));
        }
        findings.extend(self.races(compute));
        findings.extend(self.unfinished_reductions(compute));
        findings.extend(self.early_reads(compute));
        // Raising has asked this of OpenACC's gangs.
        if self.model == Model::Omp && self.has_teams(compute) {
            findings.extend(check_gang_order(self.facts, compute));
        }
        let repeated = self.repeated_updates(compute);
        // Both would tell of a loop that nothing shares out.
        findings.extend(repeated.is_empty().then(|| self.lack_of_teams(compute)).flatten());
        findings.extend(repeated);
    }

    /// The innermost statement around some code.
    fn statement_at(&self, span: Span) -> Option<Span> {
        let around = Place::statements_around(self.facts, Span::at(span.start + 1));
        around.last().map(|it| {
            it.bodies().first().map_or(it.span, |body| Span::new(it.span.start, body.span.start.max(it.span.start)))
        })
    }

    /// Code on one line, for a message.
    fn text(&self, span: Span) -> String {
        span.of(self.facts.source).split_whitespace().filter(|word| *word != "&").collect::<Vec<_>>().join(" ")
    }
}

fn kernels<'n, 'a>(nodes: &'n [Node<'a>]) -> Vec<&'n Compute<'a>> {
    let inside = |node: &'n Node<'a>| match node {
        Node::Data(region) => kernels(&region.body),
        Node::Compute(compute) | Node::Elementwise(Elementwise { compute, .. }) => vec![compute],
        _ => Vec::new(),
    };
    nodes.iter().flat_map(inside).collect()
}

fn finding(code: Code, span: Span, message: String, fix: Option<Fix>) -> Diagnostic {
    Diagnostic { fix, ..Diagnostic::new(code, span, message) }
}
