//! Finds the twins of each construct of one build, and what becomes of them.

use std::collections::{BTreeMap, BTreeSet};

use accomp_grammar::Span;
use accomp_host::facts::Facts;

use super::pieces::{Form, Piece, Unit};
use super::places::Places;
use super::transfers::{self, Step};
use super::{Finding, Outcome, kernels};
use crate::merge::keep::role::Role;

/// Pieces of the translation, each with the position of its unit, and the twins that stand for them together.
pub struct Pair<'a> {
    pub own: Vec<(usize, Piece<'a>)>,
    pub twins: Vec<Piece<'a>>,
    pub outcome: Outcome,
}

/// A piece, and its steps if it moves data.
struct Side<'p, 'a> {
    piece: &'p Piece<'a>,
    steps: Vec<Step>,
}

pub fn pairs<'a>(
    facts: &Facts<'a>,
    places: &Places,
    units: &[Unit<'_, 'a>],
    pieces: &[(usize, Piece<'a>)],
    twins: &[&Piece<'a>],
) -> Vec<Pair<'a>> {
    let own = Vec::from_iter(pieces.iter().map(|(_, piece)| Side::of(facts, piece)));
    let others = Vec::from_iter(twins.iter().map(|piece| Side::of(facts, piece)));
    let mut by_end: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (number, twin) in twins.iter().enumerate() {
        BTreeSet::from([twin.from.code, twin.to.code])
            .into_iter()
            .for_each(|it| by_end.entry(it).or_default().push(number));
    }
    let links = |(side, (unit, _)): (&Side, &(usize, Piece))| {
        let (from, to) = (side.piece.from.code, side.piece.to.code.max(side.piece.from.code));
        let near = BTreeSet::from_iter(by_end.range(from..=to).flat_map(|(_, it)| it).copied());
        let around = twins.partition_point(|it| it.from.code < from).checked_sub(1);
        let stated = Side::of(facts, &units[*unit].source);
        let is_linked =
            |&twin: &usize| side.meets(&others[twin]) || !side.piece.governs_code() && stated.meets(&others[twin]);
        BTreeSet::from_iter(near.into_iter().chain(around).filter(is_linked))
    };
    let mut links = Vec::from_iter(own.iter().zip(pieces).map(links));

    // A directive that has its exact counterpart is no part of its neighbours' pair.
    let (mut exact, mut groups) = (BTreeSet::new(), Vec::<(Vec<usize>, BTreeSet<usize>)>::new());
    for (number, side) in own.iter().enumerate().filter(|(_, it)| !it.piece.governs_code()) {
        let is_exact =
            |twin: &usize| !exact.contains(twin) && transfers::difference(&side.steps, &others[*twin].steps).is_none();
        if let Some(twin) = links[number].iter().copied().find(is_exact) {
            exact.insert(twin);
            links[number].clear();
            groups.push((vec![number], BTreeSet::from([twin])));
        }
    }
    let mut group_of = BTreeMap::new();
    for (number, linked) in links.iter().enumerate() {
        let mut group = (vec![number], BTreeSet::from_iter(linked.difference(&exact).copied()));
        for earlier in BTreeSet::<usize>::from_iter(group.1.iter().filter_map(|it| group_of.get(it).copied())) {
            let (own, twins) = std::mem::take(&mut groups[earlier]);
            group.0.extend(own);
            group.1.extend(twins);
        }
        group.0.sort();
        group_of.extend(group.1.iter().map(|&twin| (twin, groups.len())));
        groups.push(group);
    }

    let pair = |(numbers, linked): (Vec<usize>, BTreeSet<usize>)| {
        let wanted = Vec::from_iter(numbers.iter().map(|&it| (&units[pieces[it].0], &own[it])));
        Pair {
            outcome: outcome(facts, places, &wanted, &Vec::from_iter(linked.iter().map(|&it| &others[it]))),
            own: numbers.iter().map(|&it| pieces[it].clone()).collect(),
            twins: linked.iter().map(|&it| twins[it].clone()).collect(),
        }
    };
    // A wait that differs stays beside the translation, since other work may need it.
    let counts =
        |it: &Pair| matches!(it.outcome, Outcome::Kept { .. }) || it.twins.iter().all(|it| it.role != Some(Role::Wait));
    groups.into_iter().filter(|(_, twins)| !twins.is_empty()).map(pair).filter(counts).collect()
}

impl<'p, 'a> Side<'p, 'a> {
    fn of(facts: &Facts, piece: &'p Piece<'a>) -> Self {
        Self {
            piece,
            steps: if piece.governs_code() { Vec::new() } else { transfers::steps(facts, piece, piece.extent.start) },
        }
    }

    fn meets(&self, twin: &Self) -> bool {
        let (own, other) = (self.piece, twin.piece);
        let is_inside = own.from.code < other.from.code && other.to.code < own.to.code;
        match (own.role, other.role) {
            (Some(Role::Compute), Some(Role::Compute)) => own.shares_code_with(other),
            (None, None) => own.shares_code_with(other),
            // No data directive can stand in a kernel.
            (Some(Role::Compute), Some(_)) => is_inside,
            _ => self.steps.iter().any(|step| twin.steps.iter().any(|it| step.meets(it))),
        }
    }
}

fn outcome<'a>(
    facts: &Facts<'a>,
    places: &Places,
    wanted: &[(&Unit<'_, 'a>, &Side<'_, 'a>)],
    written: &[&Side<'_, 'a>],
) -> Outcome {
    let has = |form| wanted.iter().any(|(unit, _)| unit.form == form);
    let outcome = match (wanted, written) {
        ([(unit, own)], [twin]) if own.piece.governs_code() && twin.piece.governs_code() => {
            kernels::compare(facts, places, unit, own.piece, twin.piece)
        }
        _ if wanted.iter().any(|(_, it)| it.piece.governs_code()) => {
            Outcome::Replaced(Finding::Differs("cuts the code into other kernels than the translation".to_owned()))
        }
        _ => {
            let steps =
                |sides: &mut dyn Iterator<Item = &Side>| Vec::from_iter(sides.flat_map(|it| it.steps.iter().cloned()));
            match transfers::difference(&steps(&mut wanted.iter().map(|it| it.1)), &steps(&mut written.iter().copied()))
            {
                None => Outcome::Kept { mends: Vec::new(), staying: Vec::new() },
                Some(_) if says_what_the_source_does(facts, wanted, written) => {
                    Outcome::Replaced(Finding::Differs("lacks what the translation adds for the compilers".to_owned()))
                }
                Some(_) if lacks_only_parents(facts, wanted, written) => {
                    Outcome::Replaced(Finding::Differs("maps members without their structure".to_owned()))
                }
                Some(difference) => {
                    let own = Vec::from_iter(wanted.iter().map(|(_, it)| it.piece));
                    let offset = own.first().map_or(Span::default(), |it| it.extent).start;
                    transfers::compare(
                        facts,
                        &own,
                        &Vec::from_iter(written.iter().map(|it| it.piece)),
                        offset,
                        difference,
                    )
                }
            }
        }
    };
    match outcome {
        // These were compared with the source's own directives.
        Outcome::Kept { mends, .. } if has(Form::Code) || has(Form::Refused) && !mends.is_empty() => {
            let first =
                mends.iter().map(|(_, it)| it).find(|it| it.lacking.iter().chain(&it.wrong).any(|it| it.is_of_data()));
            Outcome::Replaced(
                first
                    .map_or(Finding::Differs("cannot do without the statements of the translation".to_owned()), |it| {
                        Finding::Disagrees(it.describe())
                    }),
            )
        }
        other => other,
    }
}

fn says_what_the_source_does(facts: &Facts, wanted: &[(&Unit, &Side)], written: &[&Side]) -> bool {
    let stated = Vec::from_iter(wanted.iter().flat_map(|(unit, _)| Side::of(facts, &unit.source).steps));
    transfers::difference(&stated, &Vec::from_iter(written.iter().flat_map(|it| it.steps.clone()))).is_none()
}

/// OpenACC needs a structure on the device before its members, and OpenMP does not.
fn lacks_only_parents(facts: &Facts, wanted: &[(&Unit, &Side)], written: &[&Side]) -> bool {
    let written = Vec::from_iter(written.iter().flat_map(|it| it.steps.clone()));
    let mut stated = Vec::from_iter(wanted.iter().flat_map(|(unit, _)| Side::of(facts, &unit.source).steps));
    stated.retain(|step| !written.iter().any(|it| it.is_for_member_of(step)));
    transfers::difference(&stated, &written).is_none()
}
