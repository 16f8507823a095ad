//! Packs goals into few drafts of configurations, each goal into the first draft that has room for it.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::facts::{Fact, Facts};
use super::formula::{Formulas, NodeId};
use super::search::Outcome;
use crate::Span;
use crate::scan::{ArmId, Conditional, Scan, Test};

/// The test of each arm repeats those before it, so a longer chain is taken to be alive.
const MAX_ARMS: usize = 1000;

/// The tests that an arm is taken in spite of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Waiver {
    None,
    /// Those that no macros can meet, such as `#if 0`.
    Hopeless,
    All,
}

/// The kinds of draft, from the most to the least like a real build: whether the guard is defined, and the waiver.
/// Kinds never share a draft, so that dead code cannot spoil the reading of live code. Drafts that agree with the
/// settled macros come before them all.
const KINDS: [(bool, Waiver); 5] = [
    (true, Waiver::None),
    (false, Waiver::None),
    (true, Waiver::Hopeless),
    (false, Waiver::Hopeless),
    (true, Waiver::All),
];

/// The arms that goals have asked for, with all arms around them, and the facts that this takes.
#[derive(Clone, Default)]
pub struct Draft<'a> {
    pub facts: Facts<'a>,
    arms: HashMap<usize, usize>,
    /// Arms known not to fit. They cut short the way out from the arms nested in them.
    misfits: HashSet<ArmId>,
}

pub fn pack<'a>(formulas: &mut Formulas<'a>, goals: &[Vec<ArmId>]) -> Vec<Draft<'a>> {
    let own_build = [true, false].into_iter().filter(|_| formulas.has_settled_macros());
    let own_build = own_build.map(|guarded| Shelf::new(formulas, formulas.settled_facts(), guarded, Waiver::None));
    let others = KINDS.map(|(guarded, waiver)| Shelf::new(formulas, Facts::default(), guarded, waiver));
    let mut shelves: Vec<Shelf> = own_build.chain(others).collect();
    // In source order, each goal finds the arms around it already settled.
    let mut goals: Vec<_> = goals.iter().collect();
    goals.sort_by_key(|goal| (goal.iter().max(), goal.len()));
    for goal in goals {
        let is_single = goal.iter().all(|arm| Some(arm) == goal.first());
        for shelf in shelves.iter_mut().filter(|shelf| is_single || shelf.waiver != Waiver::All) {
            if shelf.place(formulas, goal) {
                break;
            }
        }
    }
    shelves.into_iter().flat_map(|shelf| shelf.drafts).collect()
}

pub fn is_possible(formulas: &mut Formulas, goal: &[ArmId]) -> bool {
    let mut draft = Shelf::new(formulas, Facts::default(), true, Waiver::None).blank;
    draft.add(formulas, goal, Waiver::None) != Outcome::Impossible
}

pub fn dead_arms(formulas: &mut Formulas) -> Vec<ArmId> {
    let (scan, settled) = (formulas.scan, formulas.settled_facts());
    let (mut dead, mut dead_bodies) = (Vec::new(), Vec::<Span>::new());
    for (conditional, Conditional { arms, span, .. }) in scan.conditionals.iter().enumerate() {
        dead_bodies.retain(|body| span.start < body.end);
        if arms.len() > MAX_ARMS || dead_bodies.iter().any(|body| body.holds(span.start)) {
            continue;
        }
        let has_else = arms.last().is_some_and(|arm| matches!(arm.test, Test::Else));
        for arm in (0..arms.len() + usize::from(!has_else)).map(|arm| ArmId { conditional, arm }) {
            let condition = Vec::from_iter(formulas.condition(arm));
            if settled.clone().assume(formulas, &condition) == Outcome::Impossible {
                dead.push(arm);
                dead_bodies.extend(arms.get(arm.arm).map(|it| it.body));
            }
        }
    }
    dead
}

/// The drafts of one kind.
struct Shelf<'a> {
    waiver: Waiver,
    drafts: Vec<Draft<'a>>,
    /// The draft to start when no other has room.
    blank: Draft<'a>,
    initial_facts: Facts<'a>,
}

impl<'a> Shelf<'a> {
    fn new(formulas: &Formulas<'a>, mut initial_facts: Facts<'a>, guarded: bool, waiver: Waiver) -> Self {
        if let Some(guard) = formulas.guard().filter(|_| guarded) {
            initial_facts.set(guard, Fact::POSITIVE);
        }
        let blank = Draft { facts: initial_facts.clone(), ..Draft::default() };
        Self { waiver, drafts: Vec::new(), blank, initial_facts }
    }

    fn place(&mut self, formulas: &mut Formulas<'a>, goal: &[ArmId]) -> bool {
        let mut fits = |draft: &mut Draft<'a>| draft.add(formulas, goal, self.waiver) == Outcome::Met;
        if self.drafts.iter_mut().any(&mut fits) {
            return true;
        }
        let is_new = fits(&mut self.blank);
        if is_new {
            self.drafts.push(self.blank.clone());
            self.blank.facts = self.initial_facts.clone();
            self.blank.arms.clear();
        }
        is_new
    }
}

impl<'a> Draft<'a> {
    pub fn arm_of(&self, conditional: usize) -> Option<usize> {
        self.arms.get(&conditional).copied()
    }

    /// Takes all the arms of a goal, or none.
    fn add(&mut self, formulas: &mut Formulas<'a>, goal: &[ArmId], waiver: Waiver) -> Outcome {
        let missing = self.missing_arms(formulas.scan, goal);
        let conditions = missing.as_ref().and_then(|arms| conditions(formulas, arms, waiver));
        let outcome = conditions.map_or(Outcome::Impossible, |conditions| self.facts.assume(formulas, &conditions));
        match (outcome, goal) {
            (Outcome::Met, _) => self.arms.extend(missing.into_iter().flatten()),
            (_, &[arm]) => self.misfits.extend([arm]),
            _ => {}
        }
        outcome
    }

    /// The arm of each conditional that the goal needs and the draft lacks. `None` if it needs a rival arm.
    fn missing_arms(&self, scan: &Scan, goal: &[ArmId]) -> Option<BTreeMap<usize, usize>> {
        let mut missing = BTreeMap::new();
        for &innermost in goal {
            let mut next = Some(innermost);
            while let Some(id @ ArmId { conditional, arm }) = next {
                match self.arm_of(conditional).or_else(|| missing.get(&conditional).copied()) {
                    Some(taken) if taken == arm => break,
                    Some(_) => return None,
                    None if self.misfits.contains(&id) => return None,
                    None => missing.insert(conditional, arm),
                };
                next = scan.conditionals.get(conditional)?.parent;
            }
        }
        Some(missing)
    }
}

fn conditions(formulas: &mut Formulas, arms: &BTreeMap<usize, usize>, waiver: Waiver) -> Option<Vec<NodeId>> {
    let all = arms.iter().map(|(&conditional, &arm)| formulas.condition(ArmId { conditional, arm }));
    let mut conditions = all.collect::<Option<Vec<_>>>()?;
    conditions.retain(|&condition| match waiver {
        Waiver::None => true,
        Waiver::Hopeless => Facts::default().assume(formulas, &[condition]) == Outcome::Met,
        Waiver::All => false,
    });
    Some(conditions)
}
