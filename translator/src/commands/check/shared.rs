//! Which variables the iterations of a loop have one copy of between them.

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Model, Span, words};
use accomp_host::analysis::Effects;
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::Stmt;
use foldhash::HashSet;

use super::Checker;
use crate::input::regions::Construct;
use crate::ir::uses::Use;
use crate::ir::{self, Compute, Loop, Site};

pub const OWN_COPIES: [ClauseKind; 5] =
    [ClauseKind::Private, ClauseKind::Firstprivate, ClauseKind::Lastprivate, ClauseKind::Linear, ClauseKind::Reduction];

/// Such as `critical`, `ordered` and `single`. None of them bears on another team.
fn orders_threads(construct: &Construct) -> bool {
    construct.syntax().has(Leaf::OtherBlock) || construct.syntax().has(Leaf::Task)
}

impl<'c, 'a> Checker<'c, 'a> {
    /// Keeps the variables that the iterations share, and that nothing inside the loop guards.
    pub(super) fn retain_shared(&self, uses: &mut Vec<Use>, node: &Loop<'a>, kernel: &Compute<'a>) {
        let (extent, language) = (node.site.extent, self.facts.language);
        let mut around = self.constructs_around(extent);
        around.retain(|it| kernel.site.extent.contains(it.extent));
        // The copies of a thread begin at `parallel` in OpenMP, and at the loop itself in OpenACC.
        let is_threaded = node.site.directive.is_some_and(|it| it.syntax.has(Leaf::For))
            || (self.model == Model::Acc && !node.levels.gang);
        let starts_threads = |it: &&Construct| self.model == Model::Acc || it.syntax().has(Leaf::Parallel);
        let owners = &around[around.iter().rposition(starts_threads).filter(|_| is_threaded).unwrap_or(0)..];
        let inside = self.constructs_in(extent).filter(|it| it.extent != extent);
        let is_in_one_team = !(node.levels.gang && self.has_teams(kernel));
        if is_in_one_team && self.takes_lock(node.site.statements) {
            return uses.clear();
        }

        let mut guarded = HashSet::default();
        let copying = (inside.clone().map(|it| (it, &OWN_COPIES[..4])))
            .chain(owners.iter().map(|&it| (it, &OWN_COPIES[..])))
            .chain(around.iter().filter(|_| self.model == Model::Acc).map(|&it| (it, &[ClauseKind::Reduction][..])));
        for (construct, kinds) in copying {
            let Some(names) = self.named_in(construct, kinds) else { return uses.clear() };
            guarded.extend(names.into_iter().map(|name| language.key(name)));
        }
        let guards = inside.filter(|it| it.syntax().has(Leaf::Atomic) || (is_in_one_team && orders_threads(it)));
        guarded.extend(guards.flat_map(|it| words(it.extent.of(self.facts.source))).map(|word| language.key(word)));

        let all = std::iter::once(node).chain(ir::all_loops(&node.body));
        let indices: HashSet<Variable> = all.flat_map(|it| ir::indices(self.facts, &it.nest)).collect();
        let home = owners.first().map_or(kernel.site.extent, |it| it.extent);
        uses.retain(|Use { variable, .. }| {
            variable.symbol.is_some()
                && !variable.is_declared_in(home)
                && !indices.contains(variable)
                && !guarded.contains(variable.key.as_str())
        });
    }

    pub(super) fn takes_lock(&self, statements: &[Stmt]) -> bool {
        let is_lock = |name: String| name.starts_with("omp_") && name.ends_with("_lock");
        Effects::of(self.facts, statements).calls.iter().any(|it| is_lock(it.text.to_ascii_lowercase()))
    }

    /// Whether the threads of a team take turns somewhere in a construct.
    pub(super) fn has_turns(&self, site: &Site) -> bool {
        self.takes_lock(site.statements) || self.constructs_in(site.extent).any(orders_threads)
    }

    /// OpenACC gives each gang its scalars, unless a data clause names them.
    pub(super) fn has_copies_anyway(&self, variable: &Variable, extent: Span) -> bool {
        self.model == Model::Acc
            && self.facts.shape(variable) != Shape::Array
            && !self.mentions_of(variable).any(|it| it.extent.contains(extent) && !OWN_COPIES.contains(&it.clause))
    }

    /// In source order.
    pub(super) fn constructs_in(&self, span: Span) -> impl Iterator<Item = &'c Construct<'a>> + Clone {
        let later = &self.constructs[self.constructs.partition_point(|it| it.extent.start < span.start)..];
        later
            .iter()
            .copied()
            .take_while(move |it| it.extent.start <= span.end)
            .filter(move |it| span.contains(it.extent))
    }

    /// The names in a construct's clauses of some kinds. `None` if it may speak of any variable.
    pub(super) fn named_in(&self, construct: &Construct<'a>, kinds: &[ClauseKind]) -> Option<Vec<&'a str>> {
        let syntax = &construct.directive.syntax;
        let listed = syntax.clauses.iter().filter(|it| kinds.contains(&it.kind)).flat_map(|it| it.variables());
        let names: Vec<&str> = listed.map(|it| it.base.text.as_str()).collect();
        let default = syntax.clause(ClauseKind::Default).filter(|_| self.model == Model::Omp).and_then(|it| it.value());
        let is_open = names.iter().any(|name| name.starts_with('/'))
            || default.is_some_and(|it| it.text.to_ascii_lowercase().ends_with("private"));
        (!is_open).then_some(names)
    }

    /// Outermost first.
    pub(super) fn constructs_around(&self, span: Span) -> Vec<&'c Construct<'a>> {
        let holds_span = |it: &&Construct| it.extent.contains(span);
        std::iter::successors(self.constructs.first().copied().filter(holds_span), |&outer| {
            let started = outer.children.partition_point(|it| it.extent.start <= span.start);
            outer.children[..started].last().filter(holds_span)
        })
        .collect()
    }
}
