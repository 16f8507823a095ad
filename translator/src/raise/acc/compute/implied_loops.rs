//! What `parallel` implies about its loops beyond their own directives.

use accomp_grammar::syntax::ClauseKind;
use accomp_host::analysis::{Effects, Mode, Part, independence};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::{Control, Stmt};

use crate::infer::stated::{self, Claim, Remarks, Stated, StatedLoop};
use crate::ir::{Compute, Loop, Site, Value};
use crate::raise::acc::clauses::{Clauses, expressions};
use crate::raise::items::items;

/// Completes what is stated inside a `parallel` construct.
pub fn complete<'a>(facts: &Facts<'a>, compute: &mut Compute<'a>, clauses: &Clauses, stated: &mut Vec<Stated<'a>>) {
    let region = compute.site;
    let is_one = |kind| clauses.get(kind).is_some_and(|it| expressions(it).all(|size| size.text.trim() == "1"));
    let copying = clauses.all(ClauseKind::Private).chain(clauses.all(ClauseKind::Firstprivate));
    let copied: Vec<Variable> = copying.flat_map(|it| items(facts, it, clauses.offset)).map(|it| it.variable).collect();
    if is_one(ClauseKind::NumGangs) {
        let claim = stated.first().and_then(Stated::as_loop).and_then(|it| it.claim);
        order_lone_threads(facts, stated, &copied, [ClauseKind::NumWorkers, ClauseKind::VectorLength].map(is_one));
        // Where the loop is all that there is to share out, one thread orders it, and it keeps its directive.
        if let [Stated::Loop(only)] = &mut stated[..]
            && only.claim != claim
            && only.node.site.is_combined_with(&region)
            && only.inside.is_empty()
            && Effects::of(facts, region.statements).calls.is_empty()
        {
            only.claim = claim;
            let clause = compute.threads.as_ref().and_then(|it| it.clause);
            (compute.workers, compute.threads) = (None, Some(Value { text: "1".to_owned(), span: None, clause }));
        }
    }
    if facts.language.is_fortran() {
        let is_gangs_own = |it: &Variable| copied.contains(it) || it.is_declared_in(region.extent);
        add_concurrent_loops(facts, region.statements, stated, &is_gangs_own);
    }
}

/// In a region of one gang, a loop whose other levels also have one member runs in order, and programs rely on it.
fn order_lone_threads(facts: &Facts, stated: &mut [Stated], copied: &[Variable], [one_worker, one_lane]: [bool; 2]) {
    for inner in stated {
        let Stated::Loop(inner) = inner else { continue };
        let Loop { levels, nest, sharing, .. } = &inner.node;
        let may_take_lanes = levels.vector || !(levels.gang || levels.worker);
        let own: Vec<Variable> = sharing.iter().map(|it| &it.item.variable).chain(copied).cloned().collect();
        if (one_worker || !levels.worker)
            && (one_lane || !may_take_lanes)
            && nest.iter().any(|it| independence(facts, it, &own).is_err())
        {
            inner.claim = Some(Claim::InOrder);
        }
        order_lone_threads(facts, &mut inner.inside, copied, [one_worker, one_lane]);
    }
}

/// A `do concurrent` without a directive is an independent loop, so the gangs share it where each would repeat it.
fn add_concurrent_loops<'a>(
    facts: &Facts<'a>,
    statements: &'a [Stmt],
    stated: &mut Vec<Stated<'a>>,
    is_gangs_own: &dyn Fn(&Variable) -> bool,
) {
    for inner in stated.iter_mut() {
        if let Stated::Loop(inner) = inner
            && inner.claim == Some(Claim::InOrder)
            && let Some(found) = inner.node.site.statements.first().and_then(Stmt::as_loop)
        {
            add_concurrent_loops(facts, &found.body.statements, &mut inner.inside, is_gangs_own);
        }
    }
    let (mut pending, mut bare) = (Vec::from_iter(statements), Vec::new());
    while let Some(statement) = pending.pop() {
        let next = stated.get(stated.partition_point(|it| it.site().extent.end <= statement.span.start));
        match statement.as_loop().map(|found| &found.control) {
            _ if next.is_some_and(|it| it.site().extent.contains(statement.span)) => {}
            Some(Control::Concurrent(header)) if !header.is_forall => bare.push(std::slice::from_ref(statement)),
            _ => pending.extend(statement.bodies().into_iter().flat_map(|body| &body.statements)),
        }
    }
    for site in bare.into_iter().filter(|it| !fills_only_own(facts, it, is_gangs_own)).map(Site::implied) {
        let inside: Vec<Stated> = stated.extract_if(.., |it| site.extent.contains(it.site().extent)).collect();
        let surrounds_gang_loop =
            stated::all(&inside).iter().filter_map(|it| it.as_loop()).any(|it| it.node.levels.gang);
        stated.push(Stated::Loop(Box::new(StatedLoop {
            node: Loop::new(site),
            claim: Some(Claim::Independent),
            depth: 1,
            surrounds_gang_loop,
            reduced: Vec::new(),
            inside,
            on_device: Remarks(Vec::new()),
            in_parallel: Remarks(Vec::new()),
        })));
    }
    stated.sort_by_key(|it| it.site().extent.start);
}

/// A loop that only fills arrays of the gang has to run whole in every gang.
fn fills_only_own(facts: &Facts, statements: &[Stmt], is_gangs_own: &dyn Fn(&Variable) -> bool) -> bool {
    let effects = Effects::of(facts, statements);
    let mut stores = effects.accesses.iter().filter(|it| it.mode != Mode::Read && it.part != Part::Whole).peekable();
    stores.peek().is_some() && stores.all(|it| is_gangs_own(&it.variable))
}
