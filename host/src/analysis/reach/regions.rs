//! The statements of a file's compute regions, in either model.

use accomp_grammar::scan::Placement;
use accomp_grammar::syntax::{Association, Leaf};
use accomp_grammar::{Model, Span};

use crate::facts::Facts;
use crate::tree::{Body, Procedure, Stmt};

/// For each compute construct, in order: the place of its directive, and of its end directive if it needs one.
struct Regions(Vec<(usize, Option<usize>)>);

impl Regions {
    fn of(facts: &Facts) -> Self {
        let mut regions: Vec<(usize, Option<usize>)> = Vec::new();
        let mut is_open = false;
        for raw in facts.directives().into_iter().filter(|raw| raw.placement != Placement::Definition) {
            let Ok(directive) = accomp_grammar::parse(&raw.text, raw.model, facts.language) else { continue };
            let leaves: &[Leaf] =
                if raw.model == Model::Acc { &[Leaf::Parallel, Leaf::Serial, Leaf::Kernels] } else { &[Leaf::Target] };
            match regions.last_mut() {
                _ if !leaves.iter().any(|&leaf| directive.has(leaf)) => {}
                Some((_, end)) if directive.is_end && std::mem::take(&mut is_open) => *end = Some(raw.position().start),
                _ if directive.is_end => {}
                _ => {
                    is_open = directive.association() == Association::Block;
                    regions.push((raw.position().start, None));
                }
            }
        }
        Self(regions)
    }
}

/// Whether a procedure starts work on a device, and so is the host's.
pub fn holds_region(facts: &Facts, procedure: &Procedure) -> bool {
    let regions = &facts.summary(&[], || Regions::of(facts)).0;
    let next = regions.get(regions.partition_point(|it| it.0 < procedure.inside.start));
    next.is_some_and(|it| procedure.inside.holds(it.0))
}

pub fn statements<'a>(facts: &Facts<'a>) -> Vec<&'a Stmt> {
    let mut found: Vec<&Stmt> = Vec::new();
    for &(start, end) in &facts.summary(&[], || Regions::of(facts)).0 {
        let later = facts.procedure_at(start).map(|it| following(&it.body, start)).unwrap_or_default();
        let count = end.map_or(1, |end| later.partition_point(|it| Span::new(start, end).holds(it.span.start)));
        found.extend(later.iter().take(count));
    }
    found
}

/// The statements after an offset, in the innermost list around it.
fn following(body: &Body, offset: usize) -> &[Stmt] {
    let later = &body.statements[body.statements.partition_point(|it| it.span.end <= offset)..];
    let around = later.first().filter(|it| it.span.start < offset).and_then(|it| it.body_at(offset));
    around.map_or(later, |inner| following(inner, offset))
}
