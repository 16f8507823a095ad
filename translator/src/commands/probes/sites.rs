//! The places of one file where a probe can stand.

use accomp_grammar::syntax::{Association, Leaf};
use accomp_grammar::{Language, Model, Span};
use accomp_host::facts::{Facts, Shape};
use accomp_host::index::Index;
use accomp_host::text::source::Encoding;
use accomp_host::tree::StmtKind;
use accomp_mappings::Motion;

use super::watch::{self, Watch};
use super::{ProbeKind, Unwatched};
use crate::base::options::{Options, SourceOptions};
use crate::base::translation::Input;
use crate::commands::translate::plain::Plain;
use crate::input::builds;
use crate::input::document::{self, Document};
use crate::input::regions::Construct;
use crate::ir::{self, Compute, Elementwise, Item, Mapping, Node, Site};
use crate::raise::Evidence;

/// A file with its directives spelt out. Offsets are in that text, unless they are said to be in the file.
pub struct Sites {
    pub(super) text: String,
    pub(super) encoding: Encoding,
    pub(super) language: Language,
    pub(super) kernels: Vec<Kernel>,
    pub(super) returns: Vec<Return>,
    /// The code that tells the library how far some C pointers reach, after the directive that says so.
    pub(super) ranges: Vec<(usize, String)>,
    /// All directives of both models, in order.
    pub(super) directives: Vec<Span>,
    /// Those that govern the statement after them.
    pub(super) openers: Vec<Span>,
    /// Those of the procedures that have kernels, each before the ones inside it.
    pub(super) statements: Vec<Statement>,
}

#[derive(PartialEq)]
pub(super) struct Statement {
    pub span: Span,
    /// In C, they may be those of a data region.
    pub is_braces: bool,
}

pub(super) struct Kernel {
    /// In the file.
    pub directive: Span,
    pub extent: Span,
    /// From its first statement to its last.
    pub body: Span,
    /// From where a probe fits before it to where one fits after it.
    pub place: Span,
    pub watches: Vec<Watch>,
    pub unwatched: Unwatched,
    /// An `#if` may leave its directive out.
    pub is_conditional: bool,
    pub ranges: String,
    /// What its own clauses map, by path.
    pub maps: Vec<(String, Motion)>,
}

/// A directive that brings data back to the host.
pub(super) struct Return {
    pub kind: ProbeKind,
    /// In the file.
    pub directive: Span,
    pub offset: usize,
    pub watches: Vec<Watch>,
}

impl Sites {
    /// None if the file has no directive of the model, or cannot be read.
    pub fn of(input: Input, model: Model, index: &Index) -> Option<Self> {
        let (text, encoding) = document::may_have_directives(input.bytes).then(|| document::decode(input).ok())??;
        let document = Document::new(input, text);
        let plain = Plain::of(&document, Options::new(model.other(), input.language), index);
        let file = plain.document().file(model, index);
        file.own_spans().next()?;
        let all = [Model::Acc, Model::Omp].into_iter().flat_map(|model| file.directives(model));
        let openers = all.filter(|it| !it.syntax.is_end && it.syntax.association() != Association::Standalone);
        let mut sites = Self {
            text: plain.output(file.source.to_owned()),
            encoding,
            language: input.language,
            kernels: Vec::new(),
            returns: Vec::new(),
            ranges: Vec::new(),
            statements: Vec::new(),
            directives: file.scan.directive_spans().map(|(_, span)| span).collect(),
            openers: openers.map(|it| it.position()).collect(),
        };
        for build in builds::read(&file, false).ok()?.iter().filter(|build| !build.is_host_only) {
            let facts = &build.facts(&file);
            let constructs = build.constructs(facts, model);
            let evidence = Evidence::of(facts, model, &constructs);
            for unit in evidence.units(facts, &constructs).iter().filter(|it| Construct::faults(&it.parts).is_empty()) {
                let nodes = evidence.raise(facts, SourceOptions::default(), unit, &mut Vec::new());
                let nodes = all_nodes(&nodes);
                let launches = unit.parts.iter().filter(|it| launches(it, model));
                sites.kernels.extend(launches.filter_map(|it| Kernel::of(facts, it, &nodes)));
                nodes.iter().for_each(|node| sites.add_transfer(facts, node));
            }
            let mut procedures =
                Vec::from_iter(sites.kernels.iter().filter_map(|it| facts.procedure_at(it.extent.start)));
            procedures.dedup_by_key(|it| it.span);
            for outermost in procedures.iter().flat_map(|it| it.body.statements.iter()) {
                outermost.walk(&mut |it| {
                    sites.statements.push(Statement {
                        span: it.span,
                        is_braces: matches!(it.kind, StmtKind::Block(_)) && !input.language.is_fortran(),
                    });
                });
            }
        }
        // Several builds see the same statements, perhaps under different directives.
        sites.kernels.sort_by_key(|kernel| kernel.place);
        sites.kernels.dedup_by(|later, earlier| {
            let is_same = later.place.start < earlier.place.end;
            earlier.place = if is_same { earlier.place.to(later.place) } else { earlier.place };
            is_same
        });
        sites.statements.sort_by_key(|it| (it.span.start, std::cmp::Reverse(it.span.end)));
        sites.statements.dedup();
        sites.returns.sort_by_key(|it| it.directive);
        sites.returns.dedup_by_key(|it| it.directive);
        sites.ranges.sort();
        sites.ranges.dedup();
        let in_file = sites.kernels.iter_mut().flat_map(|it| [&mut it.directive, &mut it.extent]);
        in_file.chain(sites.returns.iter_mut().map(|it| &mut it.directive)).for_each(|it| *it = plain.source_span(*it));
        Some(sites)
    }

    /// The directives of the kernels whose code the same file does not offload in the other model, each with whether
    /// an `#if` may leave it out.
    pub fn kernels_without<'s>(&'s self, other: Option<&'s Self>) -> impl Iterator<Item = (Span, bool)> + 's {
        let has_twin =
            move |own: &Kernel| other.iter().flat_map(|it| &it.kernels).any(|it| it.extent.overlaps(own.extent));
        self.kernels.iter().filter(move |it| !has_twin(it)).map(|it| (it.directive, it.is_conditional))
    }

    fn add_transfer(&mut self, facts: &Facts, node: &Node) {
        let (site, mappings, kind) = match node {
            Node::Data(region) => (region.site, &region.mappings, ProbeKind::Exit),
            Node::Enter(transfer) | Node::Exit(transfer) => (transfer.site, &transfer.mappings, ProbeKind::Exit),
            Node::Update(transfer) => (transfer.site, &transfer.mappings, ProbeKind::Update),
            // The port may have put a data region around the kernel and its probes.
            Node::Compute(compute) => (compute.site, &compute.mappings, ProbeKind::Exit),
            _ => return,
        };
        let Some(directive) = site.directive else { return };
        let is_kernel = directive.syntax.has(Leaf::Kernels) || directive.syntax.has(Leaf::Target);
        let (position, at) = (directive.position(), site.extent.start);
        if !is_open_to_probes(facts, &site) {
            return;
        }
        let ranges = watch::ranges(facts, mappings.iter().filter(|it| it.allocates()), at);
        if !ranges.is_empty() && !is_kernel && matches!(node, Node::Data(_) | Node::Enter(_)) {
            self.ranges.push((position.end, ranges));
        }
        let back = mappings.iter().filter(|it| it.motion.copies_out() && it.splits.is_empty());
        let watches = Vec::from_iter(back.filter_map(|it| Watch::of(facts, &it.item.designator, false, at)));
        if !watches.is_empty() && !matches!(node, Node::Enter(_)) {
            self.returns.push(Return { kind, directive: directive.focus(), offset: site.extent.end, watches });
        }
    }
}

impl Kernel {
    fn of(facts: &Facts, construct: &Construct, nodes: &[&Node]) -> Option<Self> {
        let (extent, last) = (construct.extent, construct.statements.last()?);
        if !is_open_to_probes(facts, &Site::of(construct)) || last.as_loop().is_some_and(|it| it.shares_end) {
            return None;
        }
        let (mut computes, mut mappings): (Vec<&Compute>, Vec<&Mapping>) = Default::default();
        for node in nodes {
            match node {
                Node::Data(region) if extent.contains(region.site.extent) => mappings.extend(&region.mappings),
                Node::Compute(compute) | Node::Elementwise(Elementwise { compute, .. })
                    if extent.contains(compute.site.extent) =>
                {
                    mappings.extend(&compute.mappings);
                    computes.push(compute);
                }
                _ => {}
            }
        }
        // A C pointer without a range maps only an address.
        let is_address = |item: &Item| item.is_whole() && facts.shape(&item.variable) == Shape::Pointer;
        let stated = mappings.iter().filter(|it| it.item.clause.is_some() && it.allocates() && !is_address(&it.item));
        let (watches, unwatched) = watch::in_kernel(facts, construct, &computes, &mappings);
        Some(Self {
            directive: construct.directive.focus(),
            extent,
            body: construct.statements.first()?.span.to(last.span),
            place: place_around(facts, extent),
            watches,
            unwatched,
            is_conditional: facts.scan().arm_at(construct.directive.position().start).is_some(),
            ranges: watch::ranges(facts, mappings.iter().copied(), extent.start),
            maps: stated.map(|it| (ir::path(facts.language, &it.item.designator), it.motion)).collect(),
        })
    }
}

fn launches(construct: &Construct, model: Model) -> bool {
    match (model, construct.syntax().leaves.first()) {
        (Model::Acc, Some(Leaf::Parallel | Leaf::Serial | Leaf::Kernels)) | (Model::Omp, Some(Leaf::Target)) => {
            !construct.syntax().is_end
        }
        _ => false,
    }
}

fn all_nodes<'n, 'a>(nodes: &'n [Node<'a>]) -> Vec<&'n Node<'a>> {
    let with_inner = |node: &'n Node<'a>| match node {
        Node::Data(region) => [vec![node], all_nodes(&region.body)].concat(),
        Node::DeviceView(view) => all_nodes(&view.body),
        _ => vec![node],
    };
    nodes.iter().flat_map(with_inner).collect()
}

/// A pure procedure of Fortran may not call the library.
fn is_open_to_probes(facts: &Facts, site: &Site) -> bool {
    let Some(procedure) = facts.procedure_at(site.extent.start) else { return false };
    let heading = facts.source.get(procedure.span.start..procedure.name.span.start).unwrap_or_default();
    let is_pure = |word: &str| ["pure", "elemental"].iter().any(|it| word.eq_ignore_ascii_case(it));
    !facts.language.is_fortran() || !accomp_grammar::words(heading).any(is_pure)
}

/// Both probes of a kernel must be in every build that has one of them, so they stand outside an `#if` that it cuts.
fn place_around(facts: &Facts, extent: Span) -> Span {
    let conditionals = facts.scan().conditionals.iter().map(|it| it.span);
    let cut = conditionals.filter(|span| span.overlaps(extent) && !span.contains(extent));
    let place = cut.fold(extent, Span::to);
    if !facts.language.is_fortran() {
        return place;
    }
    let start = facts.source[..place.start].rfind('\n').map_or(0, |at| at + 1);
    let last = facts.source.floor_char_boundary(place.end.saturating_sub(1));
    Span::new(start, facts.source[last..].find('\n').map_or(facts.source.len(), |at| last + at))
}
