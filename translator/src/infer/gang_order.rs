//! Gang loops of one region that count on each other. No gang waits for another, so a loop can rely only on what the
//! same gang wrote, which takes the same iterations and the same subscripts.

use accomp_grammar::{Span, is_in_word, words};
use accomp_host::analysis::{Constants, Element, Footprint, Mode};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::{Branch, Expr, Stmt, StmtKind};
use accomp_mappings::Code;
use foldhash::HashMap;

use crate::base::diagnostic::Diagnostic;
use crate::input::regions::Place;
use crate::ir::{self, Compute, Gangs, Loop};

/// How many of the latest accesses to a variable each later one is compared with.
const COMPARED_ACCESSES: usize = 8;

/// Warns where a gang loop surely reads what other gangs write in an earlier one, or else writes what they read there.
pub fn check_gang_order(facts: &Facts, compute: &Compute) -> Option<Diagnostic> {
    let mut loops = ir::outer_parallel_loops(&compute.body);
    loops.retain(|it| it.levels.gang);
    let has_several = matches!(&compute.gangs, Gangs::Many(count) if count.as_ref().is_none_or(|it| it.text != "1"));
    if !has_several || (loops.len() < 2 && !loops.iter().any(|it| is_repeated(facts, compute, it))) {
        return None;
    }
    let statements = compute.site.statements;
    let footprint = Footprint::of(facts, statements, statements, Constants::Folded);
    let mut earlier: HashMap<(&Variable, bool), Vec<(&Loop, &Element)>> = HashMap::default();
    let mut overwrite = None;
    let is_sure = |it: &&Element| it.is_certain || is_written_in_every_branch(facts, compute, &footprint, it);
    for element in footprint.elements.iter().filter(|it| !it.has_member && it.is_flat).filter(is_sure) {
        let (variable, span, is_write) =
            (&element.access.variable, element.access.span, element.access.mode == Mode::Write);
        let later = &loops[loops.partition_point(|it| it.site.extent.end <= span.start)..];
        let Some(&node) = later.first().filter(|it| it.site.extent.contains(span)) else { continue };
        let others = earlier.get(&(variable, !is_write)).into_iter().flatten().rev().take(COMPARED_ACCESSES);
        // A read sees only the last write, and a write has to follow every read.
        let count = if is_write { usize::MAX } else { 1 };
        let mut others = others.filter(|(_, other)| overlap(facts, &footprint, other, element)).take(count);
        let is_unordered = |&(first, other): &(&Loop, &Element)| {
            !std::ptr::eq(first, node) && !is_same_gang(facts, (first, other), (node, element))
        };
        if others.any(is_unordered) && !has_copies(compute, variable) {
            let (does, do_) = if is_write { ("writes", "read") } else { ("reads", "write") };
            let message =
                format!("this {does} elements of `{}` that other gangs {do_} in an earlier loop", variable.name);
            let warning = Diagnostic::new(Code::UnorderedGangs, span, message);
            if !is_write {
                return Some(warning);
            }
            overwrite.get_or_insert(warning);
        }
        earlier.entry((variable, is_write)).or_default().push((node, element));
    }
    overwrite.or_else(|| loops.iter().find_map(|it| check_passes(facts, compute, &footprint, it)))
}

/// Whether a loop of the region runs a gang loop several times.
fn is_repeated(facts: &Facts, compute: &Compute, node: &Loop) -> bool {
    let around = node.nest.first().map(|it| Place::statements_around(facts, it.span)).unwrap_or_default();
    around.iter().any(|it| it.as_loop().is_some() && compute.site.extent.contains(it.span))
}

/// Finds a read that all gangs make of what one of them wrote in the loop's last pass, such as a pivot row.
fn check_passes(facts: &Facts, compute: &Compute, footprint: &Footprint, node: &Loop) -> Option<Diagnostic> {
    let is_own =
        |it: &&Element| it.is_certain && !it.has_member && it.is_flat && node.site.extent.contains(it.access.span);
    let (writes, reads): (Vec<&Element>, Vec<&Element>) =
        footprint.elements.iter().filter(is_own).partition(|it| it.access.mode == Mode::Write);
    let indices = ir::indices(facts, &node.nest);
    let moves = |element: &Element| indices.iter().any(|it| footprint.shifted(element, it, 1).is_some());
    let read = reads.into_iter().filter(|it| it.access.mode == Mode::Read && !moves(it)).find(|read| {
        let mut own = writes.iter().filter(|it| it.access.variable == read.access.variable).take(COMPARED_ACCESSES);
        own.any(|it| moves(it) && overlap(facts, footprint, it, read)) && !has_copies(compute, &read.access.variable)
    })?;
    let message =
        format!("this reads elements of `{}` that other gangs write in an earlier pass", read.access.variable.name);
    let help = "move the loop around this one out of the region";
    is_repeated(facts, compute, node)
        .then(|| Diagnostic::new(Code::UnorderedGangs, read.access.span, message).with_help(help))
}

/// Whether it is a write under one `if` of the region, all of whose branches make it.
fn is_written_in_every_branch(facts: &Facts, compute: &Compute, footprint: &Footprint, write: &Element) -> bool {
    let choices = |element: &Element| {
        let mut around = Place::statements_around(facts, Span::at(element.access.span.start + 1));
        around.retain(|it| {
            compute.site.extent.contains(it.span)
                && !matches!(it.kind, StmtKind::Expression(_) | StmtKind::Block(_))
                && it.as_loop().and_then(|it| it.counter()).is_none()
        });
        around
    };
    let all = if write.access.mode == Mode::Write { choices(write) } else { Vec::new() };
    let [Stmt { kind: StmtKind::If(branches), .. }] = all[..] else { return false };
    let has_it = |branch: &Branch| {
        footprint.elements.iter().any(|it| {
            branch.body.span.contains(it.access.span)
                && it.access.mode == Mode::Write
                && (&it.access.variable, &it.subscripts) == (&write.access.variable, &write.subscripts)
                && choices(it).len() == 1
        })
    };
    branches.last().is_some_and(|it| it.condition.is_none()) && branches.iter().all(has_it)
}

fn has_copies(compute: &Compute, variable: &Variable) -> bool {
    let loops = ir::all_loops(&compute.body).into_iter().map(|it| &it.sharing);
    variable.is_declared_in(compute.site.extent)
        || loops.chain([&compute.sharing]).any(|sharing| ir::attribute(sharing, variable).is_some())
}

/// Whether two accesses meet in some element, given that sizes are not tiny.
fn overlap(facts: &Facts, footprint: &Footprint, a: &Element, b: &Element) -> bool {
    let may_interleave = [a, b].iter().any(|it| it.access.span.of(facts.source).contains('*'));
    let mut pairs = a.subscripts.iter().zip(&b.subscripts).map(|(a, b)| {
        let ((low, high), (other_low, other_high)) = (footprint.extent(a.as_ref()?)?, footprint.extent(b.as_ref()?)?);
        let gaps = [other_low.minus(&high)?.constant(), low.minus(&other_high)?.constant()];
        let shift = low.minus(&other_low)?.constant()?;
        Some(gaps.iter().all(|gap| gap.is_none_or(|gap| gap <= 0)) && (shift == 0 || !may_interleave))
    });
    !a.subscripts.is_empty() && a.subscripts.len() == b.subscripts.len() && pairs.all(|meet| meet == Some(true))
}

fn is_same_gang(facts: &Facts, (one, a): (&Loop, &Element), (other, b): (&Loop, &Element)) -> bool {
    // Chunks go to the gangs in turn, however many there are.
    let has_chunks = one.chunk.is_some() && other.chunk.is_some() && one.nest.len() == 1;
    let bounds = |node: &Loop| -> Vec<String> {
        let all = node.nest.iter().flat_map(|it| it.own_expressions()).take(if has_chunks { 1 } else { usize::MAX });
        let text = |it: &Expr| facts.language.key(it.span.of(facts.source)).split_whitespace().collect();
        all.map(|it| facts.constant(it).map_or_else(|| text(it), |value| value.to_string())).collect()
    };
    let (places, other_places) = (gang_subscripts(facts, one, a), gang_subscripts(facts, other, b));
    // A subscript that is computed earlier may be anything.
    let is_hidden = places.is_empty() || other_places.is_empty();
    one.nest.len() == other.nest.len() && bounds(one) == bounds(other) && (is_hidden || places == other_places)
}

/// Each subscript that is a sum of one of the loop's indices and numbers: its position, and its text with the depth
/// of that index for its name.
fn gang_subscripts(facts: &Facts, node: &Loop, element: &Element) -> Vec<(usize, String)> {
    let indices = ir::indices(facts, &node.nest);
    let text: String = facts.language.key(element.access.span.of(facts.source)).split_whitespace().collect();
    let subscripts = text.split(['(', ')', '[', ']', ',']).filter(|it| !it.is_empty()).enumerate();
    let placed = subscripts.filter_map(|(position, subscript)| {
        let depth = indices.iter().position(|index| words(subscript).any(|word| word == index.key))?;
        let rest = subscript.replacen(&indices[depth].key, &format!("#{depth}"), 1);
        rest.chars().all(|it| it.is_ascii_digit() || !is_in_word(it)).then_some((position, rest))
    });
    placed.collect()
}
