//! The variables under `declare target` that OpenACC's `declare` would treat in another way.

use accomp_grammar::Span;
use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_host::analysis::Effects;
use accomp_host::analysis::reach::is_used_in_procedures;
use accomp_host::facts::{Facts, Variable};
use accomp_mappings::{Code, Motion};

use crate::base::diagnostic::Diagnostic;
use crate::infer::holdings::{How, presence};
use crate::input::landmarks::Landmarks;
use crate::ir::{Compute, Item, Mapping, Node, Sharing, Site};

/// Whether a declared allocatable loses its `declare`. OpenMP gives it device storage only while it is mapped, as
/// OpenACC does with any other, and only a device procedure needs more.
///
/// With users in other files it keeps its `declare`, since their maps look different once they are translated.
pub fn follows_its_maps(facts: &Facts, variable: &Variable) -> bool {
    let (index, home) = facts.index();
    let follows = |key: String| {
        index.files_that_mention(true, &key, home).is_empty()
            && index.is_mapped_by_hand(&key)
            && !is_used_in_procedures(facts, &key)
    };
    variable.declared_at.is_some()
        && is_declared_allocatable(facts, variable)
        && facts.declared_key(variable).is_some_and(follows)
}

/// Whether OpenACC will keep it on the device while it is allocated, so that only copies are left to do.
pub fn is_mirrored(facts: &Facts, variable: &Variable) -> bool {
    is_declared_allocatable(facts, variable) && !follows_its_maps(facts, variable)
}

fn is_declared_allocatable(facts: &Facts, variable: &Variable) -> bool {
    variable.symbol.as_ref().is_some_and(|symbol| symbol.attributes.allocatable)
        && facts.resident(variable).is_some_and(|(_, clause)| clause != ClauseKind::Link)
}

pub fn settle(facts: &Facts, nodes: &mut [Node], diagnostics: &mut Vec<Diagnostic>) {
    for node in nodes {
        match node {
            Node::Data(region) => {
                copy_mirrored(facts, &region.site, &mut region.mappings, diagnostics);
                settle(facts, &mut region.body, diagnostics);
            }
            Node::DeviceView(view) => settle(facts, &mut view.body, diagnostics),
            Node::Compute(compute) => {
                map_unnamed(facts, compute);
                copy_mirrored(facts, &compute.site, &mut compute.mappings, diagnostics);
            }
            _ => {}
        }
    }
}

fn map_unnamed(facts: &Facts, compute: &mut Compute) {
    let offset = compute.site.extent.start;
    let mut used =
        Vec::from_iter(Effects::of(facts, compute.site.statements).accesses.iter().map(|it| it.variable.clone()));
    used.sort();
    used.dedup();
    for variable in used {
        let is_stated = compute.sharing.iter().any(|it| it.item.variable == variable && it.item.clause.is_some());
        if is_stated || compute.maps(&variable) {
            continue;
        }
        let item = Item::implied(&variable);
        if is_saved_on_device(facts, &variable) {
            compute.sharing.retain(|it| it.item.variable != variable || it.sharing != Sharing::Firstprivate);
            compute.mappings.push(Mapping::new(item, Motion::Present));
        } else if is_mirrored(facts, &variable) && is_mapped(facts, &item, offset) == Some(false) {
            compute.mappings.push(Mapping::new(item, Motion::InOut));
        }
    }
}

/// Whether a procedure's own variable is under `declare target`.
fn is_saved_on_device(facts: &Facts, variable: &Variable) -> bool {
    let Some(procedure) = variable.declared_at.and_then(|at| facts.procedure_at(at)) else { return false };
    facts.is_marked_in_sight(&variable.key)
        && Landmarks::of(facts).within(procedure.span).iter().filter(|it| it.syntax.has(Leaf::DeclareTarget)).any(
            |it| {
                let lists =
                    it.syntax.argument.iter().chain(&it.syntax.clauses).filter(|it| it.kind != ClauseKind::Link);
                let mut named = lists.flat_map(|list| list.variables());
                named.any(|name| facts.variable(&name.base.text, it.position().start) == *variable)
            },
        )
}

/// A map copies what is not mapped yet, and OpenACC would find it present.
fn copy_mirrored(facts: &Facts, site: &Site, mappings: &mut [Mapping], diagnostics: &mut Vec<Diagnostic>) {
    let copies = |it: &&mut Mapping| matches!(it.motion, Motion::In | Motion::Out | Motion::InOut) && !it.always;
    for mapping in mappings.iter_mut().filter(copies).filter(|it| is_mirrored(facts, &it.item.variable)) {
        match is_mapped(facts, &mapping.item, site.extent.start) {
            Some(is_mapped) => mapping.always = !is_mapped,
            None => {
                let name = &mapping.item.variable.name;
                let message =
                    format!("`{name}` may or may not be mapped here, and OpenACC keeps it on the device either way");
                let help = "say `always` if this is to copy it, and `alloc` if not";
                let span = Some(mapping.item.designator.text.span).filter(|it| *it != Span::default());
                diagnostics
                    .push(Diagnostic::new(Code::ResidentData, span.unwrap_or(site.focus()), message).with_help(help));
            }
        }
    }
}

/// In a file that is already translated, only an `update` shows that the data had entered.
fn is_mapped(facts: &Facts, item: &Item, offset: usize) -> Option<bool> {
    let found = presence(facts, &item.designator, offset);
    let mut holds = found.holds.iter().filter(|it| it.how != How::Declared);
    match holds.clone().next() {
        None => (!found.is_expected).then_some(false),
        Some(_) if holds.any(|it| it.how == How::Entry || it.here.is_some()) => Some(true),
        Some(_) => (!found.is_absent_on_some_path && found.doubt.is_none()).then_some(true),
    }
}
