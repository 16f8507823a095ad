//! What OpenMP's implicit maps make of data that is on the device in part, or not at all.

use accomp_grammar::Span;
use accomp_host::analysis::reads_earlier_value;
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::symbols::Type;
use accomp_mappings::{Code, Motion};

use crate::base::diagnostic::Diagnostic;
use crate::infer::extents::{means_the_same, touched};
use crate::infer::holdings::{How, Presence, Relation, presence};
use crate::infer::unmapped::{give_ranges, inside, is_assumed_size, map};
use crate::ir::uses::uses;
use crate::ir::{self, Compute, Item, Mapping, Node};

/// Gives the regions among some nodes the ranges that OpenACC needs.
pub fn settle(facts: &Facts, nodes: &mut [Node], diagnostics: &mut Vec<Diagnostic>) {
    for node in nodes {
        match node {
            Node::Data(region) => settle(facts, &mut region.body, diagnostics),
            Node::DeviceView(view) => settle(facts, &mut view.body, diagnostics),
            Node::Compute(compute) => settle_region(facts, compute, diagnostics),
            _ => {}
        }
    }
}

fn settle_region(facts: &Facts, compute: &mut Compute, diagnostics: &mut Vec<Diagnostic>) {
    let mut absent = Vec::new();
    for used in uses(facts, compute.site.statements, &compute.body) {
        let (variable, item) = (&used.variable, Item::implied(&used.variable));
        let is_stated = compute.mappings.iter().any(|it| it.item.variable == *variable && it.item.clause.is_some())
            || compute.device_addresses.iter().any(|it| it.variable == *variable)
            || ir::attribute(&compute.sharing, variable).is_some();
        let shape = facts.shape(variable);
        let is_followed = shape == Shape::Pointer
            && used.is_dereferenced
            && !variable.is_this()
            && reads_earlier_value(facts, compute.site.statements, variable, &[]);
        if is_stated || !(is_followed || shape == Shape::Array) {
            continue;
        }
        let found =
            presence(facts, &item.designator, if is_followed { inside(compute) } else { compute.site.extent.start });
        if is_followed && found.is_found() && found.holds.iter().all(|it| it.how == How::DeviceAddress) {
            // A pointer to nothing that is mapped keeps its value.
            compute.mappings.retain(|it| it.item.variable != *variable);
            compute.device_addresses.push(item);
        } else if let Some(section) = is_followed.then(|| range_for_all_builds(facts, compute, variable)).flatten() {
            map(facts, compute, section);
        } else if is_followed || is_assumed_size(variable) {
            absent.extend(found.is_absent_on_some_path.then(|| variable.clone()));
        } else if is_held_in_part(variable, &found) && !use_held_part(facts, compute, variable, &found) {
            let message =
                format!("only a part of `{}` may be on the device, and OpenACC has to be told which", variable.name);
            let error = Diagnostic::new(Code::MissingRange, compute.site.focus(), message);
            diagnostics.push(error.with_help("name the section that this region uses in a `map` clause"));
        }
    }
    give_ranges(facts, compute, &absent, diagnostics);
}

/// If another build requires shared memory, it names the range, and the same clause serves this one.
fn range_for_all_builds(facts: &Facts, compute: &Compute, pointer: &Variable) -> Option<Item> {
    struct IsShared(bool);
    let is_shared = facts.summary(&[], || {
        let lines = facts.scan().directive_spans();
        IsShared(lines.into_iter().any(|(_, span)| span.of(facts.source).contains("unified_shared_memory")))
    });
    is_shared.0.then(|| touched(facts, compute.site.statements, pointer)).flatten()
}

/// A row behind a table of pointers is no part of that table.
fn is_held_in_part(array: &Variable, found: &Presence) -> bool {
    let holds_pointers = |ty: &Type| matches!(ty, Type::Array { element, .. } if matches!(**element, Type::Pointer(_)));
    let is_table = array.symbol.as_ref().is_some_and(|it| holds_pointers(&it.ty));
    found.sections().any(|it| !is_table || it.designator.selectors.len() == 1)
}

/// OpenMP is content with the part of an array that is present, where OpenACC would ask for all of it.
fn use_held_part(facts: &Facts, compute: &mut Compute, array: &Variable, found: &Presence) -> bool {
    let offset = compute.site.extent.start;
    let holds = Vec::from_iter(found.holds.iter().filter(|it| it.relation == Relation::Same));
    let is_alone = holds.len() == 1 && found.is_on_every_path;
    let repeatable = holds.iter().filter(|it| it.is_direct).find_map(|hold| {
        let section = hold.section.as_ref().filter(|it| !ir::has_member(&it.designator))?;
        let bounds = section.designator.text.text.get(section.designator.base.text.len()..)?;
        let is_repeatable = match hold.here.filter(|&at| at < offset && (is_alone || hold.how == How::Region)) {
            Some(at) => means_the_same(facts, bounds, Span::new(at, offset)),
            None => is_alone && section.is_literal,
        };
        is_repeatable.then_some(section)
    });
    let mut item = Item::implied(array);
    if let Some(section) = repeatable {
        item.designator.selectors.clone_from(&section.designator.selectors);
        item.truncate(facts.language, usize::MAX);
        map(facts, compute, item);
    } else if let Some(section) = touched(facts, compute.site.statements, array) {
        map(facts, compute, section);
    } else if found.is_on_every_path
        && found.sections().all(|it| !it.starts_later)
        && holds.iter().all(|it| !it.is_conditional)
    {
        // Any element finds the part, and the first is absent only if the part is empty.
        select_first_element(facts, &mut item);
        compute.mappings.retain(|it| it.item.variable != *array);
        compute.mappings.push(Mapping::new(item, Motion::IfPresent));
    } else {
        return false;
    }
    true
}

fn select_first_element(facts: &Facts, item: &mut Item) {
    let rank = match item.variable.symbol.as_ref().map(|symbol| &symbol.ty) {
        Some(Type::Array { dimensions, .. }) if facts.language.is_fortran() => dimensions.len(),
        _ => return item.select(facts.language, &[("0", "1")]),
    };
    let bounds = Vec::from_iter((1..=rank).map(|dimension| format!("lbound({},{dimension})", item.variable.name)));
    item.select(facts.language, &Vec::from_iter(bounds.iter().map(|it| (it.as_str(), it.as_str()))));
}
