//! How one level of a region uses each variable, once the loops inside it have taken their own copies.

use accomp_grammar::Span;
use accomp_host::analysis::{Access, Effects, Mode, Part};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::Stmt;
use accomp_mappings::Operator;
use foldhash::HashMap;

use crate::ir::{self, Attribute, Node, Sharing, Site};

pub struct Use {
    pub variable: Variable,
    /// Without those that go through a pointer: they read the pointer and nothing else of it.
    accesses: Vec<Access>,
    pub is_atomic: bool,
    pub is_dereferenced: bool,
}

impl Use {
    pub fn is_read(&self) -> bool {
        self.accesses.iter().any(|access| access.mode != Mode::Write)
    }

    pub fn may_be_written(&self) -> bool {
        self.accesses.iter().any(|access| access.mode != Mode::Read)
    }

    pub fn is_written(&self) -> bool {
        self.accesses.iter().any(|access| access.mode == Mode::Write)
    }

    pub fn is_always_whole(&self) -> bool {
        self.accesses.iter().all(|access| access.part == Part::Whole)
    }

    pub fn is_only_an_index(&self) -> bool {
        // No callee may change the index of a loop around its call, but one may change any other variable.
        let is_index = self.accesses.iter().any(|access| access.is_loop_index);
        self.accesses
            .iter()
            .all(|it| it.mode == Mode::Read || it.is_loop_index || is_index && it.mode == Mode::MayWrite)
    }

    /// The operator, if every access is a part of a reduction with it.
    pub fn reduction(&self) -> Option<Operator> {
        let operator = self.accesses.first()?.reduction?;
        self.accesses.iter().all(|access| access.reduction == Some(operator)).then_some(operator)
    }
}

/// The variables that `statements` use and do not declare, in the order of their first use.
pub fn uses(facts: &Facts, statements: &[Stmt], nodes: &[Node]) -> Vec<Use> {
    let span = statements.iter().map(|statement| statement.span).reduce(Span::to).unwrap_or_default();
    let mut uses: Vec<Use> = Vec::new();
    let mut positions = HashMap::default();
    let inner = Inner::of(facts, nodes);
    for access in &Effects::of(facts, statements).accesses {
        if access.variable.is_declared_in(span) {
            continue;
        }
        let Some((access, is_atomic)) = inner.seen_from_outside(access.clone()) else { continue };
        let position = *positions.entry(access.variable.clone()).or_insert(uses.len());
        if position == uses.len() {
            uses.push(Use {
                variable: access.variable.clone(),
                accesses: Vec::new(),
                is_atomic: false,
                is_dereferenced: false,
            });
        }
        let found = &mut uses[position];
        found.is_atomic |= is_atomic && access.mode != Mode::Read && access.part != Part::Target;
        found.is_dereferenced |= access.part == Part::Target;
        if access.part != Part::Target {
            found.accesses.push(access);
        }
    }
    uses
}

/// The copies and the reductions that the loops inside a level have, by variable.
#[derive(Default)]
pub struct InnerCopies<'a> {
    hiding: HashMap<Variable, Vec<Span>>,
    reductions: HashMap<Variable, (Attribute, Site<'a>)>,
}

impl<'a> InnerCopies<'a> {
    pub fn of(facts: &Facts, nodes: &[Node<'a>]) -> Self {
        let mut copies = Self::default();
        for inner in ir::all_loops(nodes) {
            let mut own = if inner.is_parallel() { ir::indices(facts, &inner.nest) } else { Vec::new() };
            for (variable, attribute) in by_variable(&inner.sharing) {
                if matches!(attribute.sharing, Sharing::Private | Sharing::Index) {
                    own.push(variable.clone());
                } else if attribute.is_reduction() {
                    copies.reductions.entry(variable.clone()).or_insert_with(|| (attribute.clone(), inner.site));
                }
            }
            for variable in own {
                copies.hiding.entry(variable).or_default().extend(inner.nest.first().map(|it| it.span));
            }
        }
        copies
    }

    /// The spans of the loops that have their own copy of `variable`.
    pub fn hiding(&self, variable: &Variable) -> &[Span] {
        self.hiding.get(variable).map_or(&[], Vec::as_slice)
    }

    /// The first loop that reduces `variable`.
    pub fn reduction(&self, variable: &Variable) -> Option<&(Attribute, Site<'a>)> {
        self.reductions.get(variable)
    }
}

/// The first attribute of each variable.
pub fn by_variable(sharing: &[Attribute]) -> HashMap<&Variable, &Attribute> {
    sharing.iter().rev().map(|attribute| (&attribute.item.variable, attribute)).collect()
}

/// The loops and atomic statements inside a level, in source order.
struct Inner<'n> {
    parts: Vec<(Span, Option<InnerLoop<'n>>)>,
}

struct InnerLoop<'n> {
    sharing: HashMap<&'n Variable, &'n Attribute>,
    indices: Vec<Variable>,
    inner: Inner<'n>,
}

impl<'n> Inner<'n> {
    fn of(facts: &Facts, nodes: &'n [Node]) -> Self {
        let part = |node: &'n Node| match node {
            Node::Loop(node) => {
                let indices = if node.is_parallel() { ir::indices(facts, &node.nest) } else { Vec::new() };
                let (sharing, inner) = (by_variable(&node.sharing), Self::of(facts, &node.body));
                Some((node.site.extent, Some(InnerLoop { sharing, indices, inner })))
            }
            Node::Atomic(atomic) => Some((atomic.site.extent, None)),
            _ => None,
        };
        Self { parts: nodes.iter().filter_map(part).collect() }
    }

    /// What is left of an access outside the loop that holds it, and whether it is atomic.
    fn seen_from_outside(&self, access: Access) -> Option<(Access, bool)> {
        let candidate = self.parts.get(self.parts.partition_point(|(span, _)| span.end <= access.span.start));
        let around = match candidate.filter(|(span, _)| span.contains(access.span)) {
            None => return Some((access, false)),
            Some((_, None)) => return Some((Access { reduction: None, ..access }, true)),
            Some((_, Some(around))) => around,
        };
        let (access, is_atomic) = around.inner.seen_from_outside(access)?;
        if around.indices.contains(&access.variable) {
            return None;
        }
        let attribute = around.sharing.get(&access.variable);
        let seen = match attribute.map(|attribute| attribute.sharing) {
            _ if attribute.is_some_and(|it| it.is_private_section()) => return None,
            Some(Sharing::Private | Sharing::Index) if access.part != Part::Target => return None,
            Some(Sharing::Firstprivate) if access.part != Part::Target => Access { mode: Mode::Read, ..access },
            Some(Sharing::Reduction(operator)) => Access { reduction: Some(operator), ..access },
            _ => access,
        };
        Some((seen, is_atomic))
    }
}
