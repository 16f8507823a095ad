//! A port that was begun by hand. The new flag turns on its device directives, the *twins* of the source's, so each one
//! that does what the translation would do takes the translation's place.
//!
//! ```text
//! regions → pieces → pairing (transfers, kernels) → settling → declarations → lone → emptied
//! ```

mod arms;
mod claims;
mod declarations;
mod emptied;
mod kernels;
mod launchers;
mod lone;
mod pairing;
mod pieces;
mod places;
mod rewritten;
mod settling;
mod transfers;
mod users;
mod variables;

use std::collections::{BTreeMap, BTreeSet};

use accomp_grammar::scan::{ArmId, Placement};
use accomp_grammar::syntax::{Association, ClauseKind, Leaf};
use accomp_host::facts::Facts;

use crate::base::diagnostic::Diagnostic;
use crate::base::edit::Edit;
use crate::input::builds::{self, Build};
use crate::input::file::File;
use crate::input::regions::Construct;
use crate::merge::keep::role::Role;
use crate::merge::rewrite::Region;
use crate::syntax::changes::Anchor;
use crate::syntax::lines::NewDirective;
use arms::Arms;
use claims::Mend;
use pairing::Pair;
use pieces::{LineId, Piece, Unit};
use places::{Code, Places};
use settling::Fates;

/// What becomes of the twins of a construct.
enum Outcome {
    Kept {
        /// Each with the position of its directive in the twin.
        mends: Vec<(usize, Mend)>,
        /// The lines of the translation that are still needed inside the twin.
        staying: Vec<(LineId, NewDirective)>,
    },
    Replaced(Finding),
}

/// Why a twin goes. A text is what follows "this twin" in a message.
enum Finding {
    Disagrees(String),
    /// It may be right, in a form that cannot be shown to be.
    Differs(String),
    /// Another build has the reason.
    Elsewhere,
}

pub struct HalfPort<'f> {
    file: &'f File<'f>,
    arms: Arms<'f>,
    code: Code,
    /// The builds that are read only for the twins in them.
    others: Vec<Build>,
}

/// One build, with the constructs of the source that are compared with twins.
struct Reading<'r, 'a> {
    file: &'r File<'r>,
    build: &'a Build,
    facts: &'r Facts<'a>,
    places: Places<'r>,
    units: Vec<Unit<'r, 'a>>,
}

/// The twins that one translated build sees, or those of one arm that is built in place of the source's.
struct Party<'a> {
    rival: Option<ArmId>,
    twins: Vec<Piece<'a>>,
    pairs: Vec<Pair<'a>>,
}

impl<'f> HalfPort<'f> {
    /// None unless the file has device directives of both models. Takes the builds that serve only the twins.
    pub fn find(file: &'f File<'f>, builds: &mut Vec<Build>) -> Result<Option<Self>, Diagnostic> {
        // The definition of a wrapper outlives its uses.
        let has_source = file.own_spans().any(|it| file.scan.preprocessor_line_at(it.start).is_none());
        let mut written = if has_source { file.directives(file.from.other()) } else { Vec::new() };
        written.retain(|it| it.raw.placement != Placement::Definition);
        if written.iter().all(|it| Role::of(it).is_none()) {
            return Ok(None);
        }
        let arms = Arms::of(file);
        let mut others = arms.take_foreign(builds);
        let starts = written.iter().map(|it| it.position().start);
        others.extend(builds::seeing(file, starts, &Vec::from_iter(builds.iter().chain(&others)))?);
        Ok(Some(Self { file, arms, code: Code::of(file), others }))
    }

    /// `facts` are those of `builds`.
    pub fn settle<'a>(&'a self, builds: &'a [Build], facts: &[Facts<'a>], regions: &mut Vec<Region<'a>>) {
        let file = self.file;
        let others = Vec::from_iter(self.others.iter().map(|it| it.facts(file)));
        let all = builds.iter().zip(facts).chain(self.others.iter().zip(&others));
        let written = Vec::from_iter(all.map(|(build, facts)| build.constructs(facts, file.from.other())));
        let sources = Vec::from_iter(builds.iter().zip(facts).map(|(build, facts)| build.constructs(facts, file.from)));
        let mut readings = Vec::new();
        for (number, (build, facts)) in builds.iter().zip(facts).enumerate() {
            let places = Places::new(file, &self.code, &build.configuration);
            let mut reading = Reading { file, build, facts, places, units: Vec::new() };
            let twins = self.twins(&reading, &written, number);
            self.read_units(&mut reading, &sources[number], &twins, regions);
            let parties = self.parties(&reading, twins, regions);
            readings.push((reading, parties));
        }
        let fates = Fates::agree(readings.iter_mut().flat_map(|it| &mut it.1).flat_map(|it| &mut it.pairs).collect());
        let pairs = readings.iter().flat_map(|it| &it.1).flat_map(|it| &it.pairs);
        let paired = BTreeSet::from_iter(pairs.flat_map(|it| &it.twins).map(|it| it.extent.start));
        for (reading, parties) in &readings {
            self.apply(reading, parties, &fates, regions);
            reading.spare_marked(&Vec::from_iter(&parties[0].twins), regions);
        }
        // With no twin, or after a refusal, the file may rather be one that is partly translated.
        let is_dual = !paired.is_empty()
            && !regions.iter().any(|it| it.has_error() && !it.build.is_host_only && !it.build.is_dead);
        let is_lone = |it: &&Piece| {
            it.role.is_some_and(|it| !matches!(it, Role::Wait | Role::Declaration | Role::DeviceView))
                && !paired.contains(&it.extent.start)
                && !self.arms.is_own_code(&self.code, it.extent.start)
        };
        for (reading, parties) in readings.iter().filter(|(it, _)| is_dual && !it.build.is_host_only) {
            let Party { twins, pairs, .. } = &parties[0];
            regions.extend(lone::settle(reading, &Vec::from_iter(twins.iter().filter(is_lone)), pairs));
        }
        for region in regions {
            region
                .changes
                .list
                .retain(|it| !it.lines.is_empty() || !matches!(it.anchor, Anchor::Before(_) | Anchor::After(_)));
            region.extent = region.changes.list.iter().fold(region.extent, |all, it| all.to(it.anchor.span()));
        }
    }

    pub fn remove_emptied_arms(&self, edits: &mut Vec<Edit>) {
        emptied::remove(self.file, &self.arms, edits);
    }

    /// The constructs of the target model in all arms, by position. `own` is the reading's place in `written`.
    fn twins<'a>(&self, reading: &Reading<'_, 'a>, written: &[Vec<Construct<'a>>], own: usize) -> Vec<Piece<'a>> {
        let marks = Vec::from_iter(
            written[own].iter().filter(|it| Role::of_construct(it.directive) == Some(Role::Declaration)),
        );
        let is_in_routine = |it: &Construct| {
            let procedure = reading.facts.procedure_at(it.extent.start).map_or(it.extent, |it| it.span);
            let before =
                marks.iter().rfind(|mark| mark.extent.start < it.extent.start).map(|it| (it.syntax(), it.extent));
            before.is_some_and(|(mark, place)| match self.file.language.is_fortran() {
                true => procedure.contains(place),
                false => !mark.is_end && mark.argument.is_none() && mark.clauses.is_empty(),
            })
        };
        // In a procedure that is not marked, `parallel` is the host's.
        let is_for_device = |it: &Construct| match it.syntax().association() {
            Association::Atomic => true,
            Association::Loop => it.syntax().leaves == [Leaf::Loop] || is_in_routine(it),
            _ => false,
        };
        let mut found: BTreeMap<usize, Piece> = BTreeMap::new();
        for constructs in std::iter::once(&written[own]).chain(written) {
            for construct in pieces::outer(constructs, &is_for_device) {
                let is_open = !self.file.fences.touch(construct.directive.position());
                if is_open && !found.contains_key(&construct.extent.start) {
                    found.insert(construct.extent.start, Piece::written(&reading.places, construct));
                }
            }
        }
        let is_seen = |it: &&Piece| it.role == Some(Role::Compute) && self.arms.is_seen(reading.build, it.extent.start);
        let inner = BTreeSet::from_iter(
            found.values().filter(is_seen).flat_map(|it| it.directives().skip(1)).map(|it| it.position().start),
        );
        found.into_values().filter(|it| !inner.contains(&it.extent.start)).collect()
    }

    /// Those in an arm that the target model has other code for are settled at once.
    fn read_units<'r, 'a>(
        &self,
        reading: &mut Reading<'r, 'a>,
        constructs: &'r [Construct<'a>],
        twins: &[Piece<'a>],
        regions: &mut [Region<'a>],
    ) {
        let own = regions.iter().enumerate().filter(|(_, it)| std::ptr::eq(it.build, reading.build));
        let homes = BTreeMap::from_iter(
            own.flat_map(|(number, it)| it.directives.iter().map(move |it| (it.position(), number))),
        );
        let home = |it: &Construct| homes.get(&it.directive.position()).copied();
        let mut by_region: BTreeMap<usize, Vec<&Construct>> = BTreeMap::new();
        // A loop that runs in order has no twin, and those inside it may.
        let may_have_twin = |it: &Construct| home(it).is_some() && it.syntax().clause(ClauseKind::Seq).is_none();
        for construct in pieces::outer(constructs, &may_have_twin) {
            home(construct).into_iter().for_each(|it| by_region.entry(it).or_default().push(construct));
        }
        let mut mended = BTreeSet::new();
        for (number, constructs) in by_region {
            for unit in Unit::all(&reading.places, &constructs, number, &regions[number]) {
                let is_declaration = unit.source.role == Some(Role::Declaration);
                match self.arms.instead_of(unit.source.extent.start) {
                    Some(arm) if is_declaration || !reading.places.has(arm.start) => {
                        let region = &mut regions[number];
                        if region.directives.iter().all(|it| self.arms.instead_of(it.position().start).is_some()) {
                            region.changes.needs.integers.clear();
                            region.changes.needs.wide_integers.clear();
                        }
                        reading.leave_to_arm(&unit, arm, twins, &mut mended, region);
                    }
                    _ if is_declaration => {}
                    _ => reading.units.push(unit),
                }
            }
        }
    }

    /// The first is that of the twins which the translated build sees.
    fn parties<'a>(&self, reading: &Reading<'_, 'a>, twins: Vec<Piece<'a>>, regions: &[Region<'a>]) -> Vec<Party<'a>> {
        let mut groups = BTreeMap::from([(None, Vec::new())]);
        for twin in twins.into_iter().filter(|it| reading.places.has(it.extent.start)) {
            let rival = reading.places.skipped_arm(twin.extent.start).filter(|&it| self.arms.is_alternative(it));
            match self.arms.is_seen(reading.build, twin.extent.start) {
                true => groups.entry(None).or_default().push(twin),
                false => rival.into_iter().for_each(|arm| groups.entry(Some(arm)).or_default().push(twin.clone())),
            }
        }
        let party = |(rival, twins): (Option<ArmId>, Vec<Piece<'a>>)| {
            let is_concerned = |it: &Unit| {
                rival.is_none_or(|arm| self.file.scan.conditionals[arm.conditional].span.holds(it.source.extent.start))
            };
            let units = reading.units.iter().enumerate().filter(|(_, it)| is_concerned(it));
            let pieces = units.flat_map(|(number, it)| {
                it.pieces(&reading.places, &regions[it.region]).into_iter().map(move |it| (number, it))
            });
            let others = Vec::from_iter(twins.iter().filter(|it| it.role != Some(Role::Declaration)));
            let mut pairs =
                pairing::pairs(reading.facts, &reading.places, &reading.units, &Vec::from_iter(pieces), &others);
            reading.check_order(&mut pairs);
            Party { rival, twins, pairs }
        };
        groups.into_iter().map(party).collect()
    }

    fn apply<'a>(&self, reading: &Reading<'_, 'a>, parties: &[Party<'a>], fates: &Fates, regions: &mut [Region<'a>]) {
        let mut gone = BTreeSet::new();
        // The rivals copy lines that the first party may then change.
        for Party { rival, twins, pairs } in parties.iter().rev() {
            let (yielded, twins) = (reading.yielded(pairs), Vec::from_iter(twins));
            let moves = match rival {
                None => {
                    pairs.iter().for_each(|pair| reading.leave_to_twins(pair, regions));
                    let moves = reading.moves(&yielded, &twins, |_, offset| self.arms.instead_of(offset), regions);
                    gone.extend(yielded.into_keys().chain(moves.iter().map(|it| it.0)));
                    moves
                }
                Some(id) => {
                    let arm = self.file.scan.conditionals[id.conditional].arms[id.arm].body;
                    let paired = pairs.iter().flat_map(|it| &it.own).map(|it| &reading.units[it.0]);
                    let paired =
                        BTreeSet::from_iter(paired.flat_map(|unit| unit.changes.iter().map(|&it| (unit.region, it))));
                    let is_copied = |line: LineId| paired.contains(&(line.0, line.1));
                    let mut moves = reading.moves(&yielded, &twins, |line, _| is_copied(line).then_some(arm), regions);
                    moves.retain(|it| is_copied(it.0));
                    moves
                }
            };
            settling::copy(&moves, regions);
            pairs.iter().for_each(|pair| reading.change_twins(pair, fates, regions));
        }
        settling::take_out(&gone, regions);
    }
}
