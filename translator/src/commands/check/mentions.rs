//! What the clauses of a whole file name: the evidence that data may be on the device for other reasons.

use accomp_grammar::Span;
use accomp_grammar::syntax::{ClauseKind, Designator, Leaf};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::symbols::Storage;
use foldhash::{HashMap, HashSet};

use super::Checker;
use crate::infer::holdings::presence;
use crate::input::regions::Construct;
use crate::ir;

/// With these in a file, data may reach the device without a clause.
const OTHER_WAYS: [&str; 10] = [
    "acc_attach",
    "acc_copyin",
    "acc_create",
    "acc_pc",
    "acc_map_data",
    "acc_malloc",
    "acc_deviceptr",
    "omp_target_",
    "cudamalloc",
    "mapper",
];

pub struct Mentions<'a> {
    by_key: HashMap<String, Vec<Mention<'a>>>,
    /// The keys of the members that any clause names.
    pub members: HashSet<String>,
    pub has_other_ways: bool,
    pub requires_unified_memory: bool,
}

pub struct Mention<'a> {
    pub designator: &'a Designator,
    pub clause: ClauseKind,
    pub leaf: Leaf,
    /// That of its construct.
    pub extent: Span,
}

impl<'a> Mentions<'a> {
    pub fn of(facts: &Facts, constructs: &[Construct<'a>]) -> Self {
        let (mut by_key, mut members) = (HashMap::<_, Vec<_>>::default(), HashSet::default());
        let all: Vec<&Construct> = constructs.iter().flat_map(Construct::all).collect();
        for construct in &all {
            let Some(&leaf) = construct.syntax().leaves.first() else { continue };
            for clause in construct.syntax().argument.iter().chain(&construct.syntax().clauses) {
                for designator in clause.variables() {
                    let mention = Mention { designator, clause: clause.kind, leaf, extent: construct.extent };
                    by_key.entry(facts.language.key(&designator.base.text).into_owned()).or_default().push(mention);
                    members.extend(ir::members(designator).map(|name| facts.language.key(name).into_owned()));
                }
            }
        }
        let text = facts.source.to_ascii_lowercase();
        Self {
            by_key,
            members,
            has_other_ways: OTHER_WAYS.iter().any(|word| text.contains(word)),
            requires_unified_memory: all.iter().any(|it| it.syntax().clause(ClauseKind::UnifiedSharedMemory).is_some()),
        }
    }
}

pub fn is_local(variable: &Variable) -> bool {
    variable.symbol.as_ref().is_some_and(|symbol| symbol.storage == Storage::Local)
}

/// Whether it is a local or a parameter of its procedure.
pub fn is_own(variable: &Variable) -> bool {
    variable.symbol.as_ref().is_some_and(|symbol| matches!(symbol.storage, Storage::Local | Storage::Parameter(_)))
}

impl<'a> Checker<'_, 'a> {
    /// The clauses that name a variable. An argument may be what another procedure knows by the same name.
    pub(super) fn mentions_of(&self, variable: &Variable) -> impl Iterator<Item = &Mention<'a>> {
        let home = variable.declared_at.filter(|_| is_local(variable)).and_then(|at| self.facts.procedure_at(at));
        let all = self.mentions.by_key.get(&variable.key).into_iter().flatten();
        all.filter(move |mention| home.is_none_or(|home| home.span.contains(mention.extent)))
    }

    /// Whether a variable may be on the device already when the construct in `extent` begins, so that its clause
    /// moves nothing.
    pub(super) fn may_be_present(&self, variable: &Variable, extent: Span) -> bool {
        let procedure = self.facts.procedure_at(extent.start).map(|it| it.span).unwrap_or_default();
        let shows_it = |it: &Mention| match it.leaf {
            _ if extent.contains(it.extent) => false,
            Leaf::Data | Leaf::TargetData => it.extent.contains(extent) || !procedure.contains(it.extent),
            Leaf::Parallel | Leaf::Serial | Leaf::Kernels | Leaf::Target => {
                it.clause == ClauseKind::Present && !is_local(variable)
            }
            Leaf::Loop | Leaf::Teams | Leaf::Distribute | Leaf::For | Leaf::Simd => false,
            _ => true,
        };
        let is_held_elsewhere = || {
            let found = presence(self.facts, &ir::Item::implied(variable).designator, extent.start);
            // Any file may hold what another file declares, so then the search has to have seen them all.
            !found.holds.is_empty() || (variable.declared_at.is_none() && found.doubt.is_some())
        };
        self.mentions.has_other_ways
            || variable
                .symbol
                .as_ref()
                .is_none_or(|it| it.attributes.cuda || it.attributes.pointer || it.storage == Storage::Member)
            || self.facts.resident(variable).is_some()
            || self.mentions_of(variable).any(shows_it)
            || is_held_elsewhere()
    }
}
