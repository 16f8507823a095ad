//! Compares data directives by what they do to each item, and where. So a region equals an entry and an exit, and one
//! directive may equal two.

use std::collections::BTreeSet;

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_host::facts::Facts;

use super::claims::{self, Act, Claim, Mend};
use super::pieces::Piece;
use super::places::Place;
use super::{Finding, Outcome};
use crate::merge::keep::role::Role;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Enter,
    Exit,
    Update,
    Wait,
}

/// One thing that happens to one item.
#[derive(Clone)]
pub struct Step {
    place: Place,
    phase: Phase,
    /// It is an end of a region, so its twin may stand just inside the braces.
    is_structured: bool,
    act: Act,
    /// Its directive's condition, device and queue.
    dispatch: BTreeSet<String>,
    waits: BTreeSet<String>,
    claim: Option<Claim>,
}

impl Step {
    fn path(&self) -> &str {
        self.claim.as_ref().map_or("", |it| &it.path)
    }

    /// The first subscript of a section. Updates of two parts of an array are no twins.
    fn start(&self) -> Option<&str> {
        let (_, subscripts) = self.claim.as_ref()?.text.split_once(['[', '('])?;
        subscripts.split([':', ']', ')']).next()
    }

    fn is_optional(&self) -> bool {
        self.claim.as_ref().is_some_and(|it| it.is_present)
    }

    /// Whether the two concern the same data at the same point.
    pub fn meets(&self, other: &Self) -> bool {
        (self.phase, self.place.code, self.path()) == (other.phase, other.place.code, other.path())
            && (self.is_structured || other.is_structured || self.place == other.place)
            && (self.phase != Phase::Update || self.start().zip(other.start()).is_none_or(|(one, other)| one == other))
    }

    pub fn is_for_member_of(&self, parent: &Self) -> bool {
        self.phase == parent.phase
            && self.phase != Phase::Update
            && self.path().strip_prefix(parent.path()).is_some_and(|rest| rest.starts_with(['.', '%']))
    }

    fn equals(&self, twin: &Self) -> bool {
        let same_text = self.claim.as_ref().map(|it| &it.text) == twin.claim.as_ref().map(|it| &it.text);
        let finds_it =
            self.is_optional() && matches!(twin.act, Act::Move { always: false, is_final: false, .. } | Act::Present);
        self.meets(twin)
            && self.dispatch == twin.dispatch
            && self.waits.is_subset(&twin.waits)
            && (finds_it || same_text && self.act == twin.act)
    }
}

pub fn steps(facts: &Facts, piece: &Piece, offset: usize) -> Vec<Step> {
    let mut steps = Vec::new();
    let is_structured = matches!(piece.role, Some(Role::Data | Role::DeviceView));
    for entry in piece.openings() {
        let (items, rest): (Vec<Claim>, _) =
            claims::of(facts, entry, offset).into_iter().partition(|it| it.item.is_some());
        let texts = |of_waits: bool| {
            BTreeSet::from_iter(
                rest.iter().filter(|it| it.is_wait() == of_waits).map(|it| format!("{:?}{}", it.act, it.text)),
            )
        };
        let mut add = |place, phase, act, claim: Option<&Claim>| {
            let (dispatch, waits) = (texts(false), texts(true));
            steps.push(Step { place, phase, is_structured, act, dispatch, waits, claim: claim.cloned() });
        };
        let phase = match entry.directive.leaves.first() {
            Some(Leaf::Data | Leaf::TargetData | Leaf::HostData) => None,
            Some(Leaf::EnterData | Leaf::TargetEnterData) => Some(Phase::Enter),
            Some(Leaf::ExitData | Leaf::TargetExitData) => Some(Phase::Exit),
            Some(Leaf::Update | Leaf::TargetUpdate) => Some(Phase::Update),
            _ => {
                add(entry.place, Phase::Wait, Act::Other(ClauseKind::Wait, String::new()), None);
                continue;
            }
        };
        for claim in &items {
            let half = |opens: bool| match claim.act {
                Act::Move { is_in, is_out, always, is_final } => {
                    let (is_in, is_out) = (is_in && opens, is_out && !opens);
                    Act::Move { is_in, is_out, always: always && (is_in || is_out), is_final }
                }
                ref other => other.clone(),
            };
            match phase {
                Some(phase) => add(entry.place, phase, claim.act.clone(), Some(claim)),
                None => {
                    add(entry.place, Phase::Enter, half(true), Some(claim));
                    add(piece.to, Phase::Exit, half(false), Some(claim));
                }
            }
        }
    }
    steps
}

/// The first step of either side that the other does not have. Those of one item have to come in the same order.
pub fn difference(wanted: &[Step], written: &[Step]) -> Option<String> {
    let mut rest = Vec::from_iter(written);
    let spelling = |step: &Step| step.claim.as_ref().map_or("a wait".to_owned(), Claim::spelling);
    for step in wanted {
        match rest.iter().position(|it| step.meets(it)) {
            Some(next) if step.equals(rest[next]) => drop(rest.remove(next)),
            Some(next) if step.dispatch != rest[next].dispatch => {
                return Some("has another condition, device or queue than its source".to_owned());
            }
            Some(next) => {
                return Some(format!("has {} where its source calls for {}", spelling(rest[next]), spelling(step)));
            }
            None if step.is_optional() => {}
            None => return Some(format!("does not do all that {} does in its source", spelling(step))),
        }
    }
    rest.first().map(|it| format!("has {}, which its source does not call for", spelling(it)))
}

/// For pieces whose steps differ. One directive beside one of its kind is mended.
pub fn compare(facts: &Facts, wanted: &[&Piece], written: &[&Piece], offset: usize, difference: String) -> Outcome {
    let replaced = Outcome::Replaced(Finding::Disagrees(difference));
    let ([own], [twin]) = (wanted, written) else { return replaced };
    let (own_entries, twin_entries) = (Vec::from_iter(own.openings()), Vec::from_iter(twin.openings()));
    let ([own_entry], [twin_entry]) = (&own_entries[..], &twin_entries[..]) else { return replaced };
    if own_entry.directive.leaves != twin_entry.directive.leaves
        || (own.from.code, own.to.code) != (twin.from.code, twin.to.code)
    {
        return replaced;
    }
    let (needs, has) = (claims::of(facts, own_entry, offset), claims::of(facts, twin_entry, offset));
    let is_found = |need: &Claim, it: &Claim| {
        need.is_present && need.path == it.path && matches!(it.act, Act::Move { always: false, .. } | Act::Present)
    };
    let wrong = has
        .iter()
        .filter(|it| !it.is_wait() && !needs.iter().any(|need| need.says_the_same_as(it) || is_found(need, it)));
    let lacking = needs.iter().filter(|need| !need.is_present && !has.iter().any(|it| need.says_the_same_as(it)));
    let mend = Mend { wrong: wrong.cloned().collect(), lacking: lacking.cloned().collect() };
    let is_final =
        |piece: &Piece| piece.openings().flat_map(|it| &it.directive.clauses).any(|it| it.kind == ClauseKind::Finalize);
    let is_emptied = !mend
        .applied_to(&twin_entry.directive)
        .clauses
        .iter()
        .any(|it| it.items.len() > usize::from(it.kind == ClauseKind::If));
    if mend.is_empty() || is_emptied || is_final(own) != is_final(twin) {
        return replaced;
    }
    Outcome::Kept { mends: vec![(0, mend)], staying: Vec::new() }
}
