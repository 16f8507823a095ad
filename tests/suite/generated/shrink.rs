//! Makes a failing case small by revoking the choices that it fails without. Whatever is revoked, a case stays valid.

use std::collections::BTreeSet;

use super::bench::{Bench, Fault, Finding};
use super::dice::{Choice, Dice};
use super::model::Case;
use super::{phases, source};

/// How many smaller cases are tried in one batch.
const CANDIDATES: usize = 12;

struct Candidate {
    case: Case,
    revoked: BTreeSet<Choice>,
    choices: BTreeSet<Choice>,
    size: usize,
}

struct Shrinker<'b> {
    bench: &'b Bench,
    seed: u64,
    best: Candidate,
    finding: Finding,
}

pub fn shrink(bench: &Bench, seed: u64, finding: Finding) -> Finding {
    let mut shrinker = Shrinker { bench, seed, best: candidate(bench, seed, BTreeSet::new()), finding };
    // One case that does not build would stop a whole batch.
    let width = if shrinker.finding.fault == Fault::NotBuilt { 1 } else { CANDIDATES };
    let mut tried = BTreeSet::new();
    loop {
        // Each that takes away much makes others needless.
        let untried = shrinker.best.choices.difference(&tried).map(|&choice| (choice, shrinker.without(&[choice])));
        let mut smaller: Vec<_> =
            untried.filter(|(_, it)| it.size < shrinker.best.size).take(width + CANDIDATES).collect();
        smaller.sort_by_key(|(_, it)| it.size);
        let (choices, candidates): (Vec<Choice>, Vec<Candidate>) = smaller.into_iter().take(width).unzip();
        if choices.is_empty() {
            return shrinker.finding;
        }
        let failing = shrinker.still_failing(candidates);
        let needless: Vec<Choice> = failing.iter().map(|(at, ..)| choices[*at]).collect();
        tried.extend(choices.iter().filter(|choice| !needless.contains(choice)));
        // What can go one by one can mostly go together.
        let counts = (2..=needless.len()).rev().step_by(3);
        let together = shrinker.still_failing(counts.map(|count| shrinker.without(&needless[..count])).collect());
        if let Some((_, best, finding)) = failing.into_iter().chain(together).min_by_key(|(_, it, _)| it.size) {
            (shrinker.best, shrinker.finding) = (best, finding);
        }
    }
}

fn candidate(bench: &Bench, seed: u64, revoked: BTreeSet<Choice>) -> Candidate {
    let dice = Dice::new(seed, revoked.clone());
    let case = phases::case(&dice, bench.dialect);
    let size = source::files(&case, 0, 0).iter().map(|(name, text)| name.len() + text.len()).sum();
    Candidate { case, revoked, choices: dice.into_choices(), size }
}

impl Shrinker<'_> {
    fn without(&self, choices: &[Choice]) -> Candidate {
        candidate(self.bench, self.seed, self.best.revoked.iter().chain(choices).copied().collect())
    }

    /// Those with the same kind of fault in the same trial, and where each was among the candidates.
    fn still_failing(&self, candidates: Vec<Candidate>) -> Vec<(usize, Candidate, Finding)> {
        let cases: Vec<&Case> = candidates.iter().map(|it| &it.case).collect();
        let mut findings = self.bench.judge(&cases, &[self.finding.trial]);
        findings.retain(|_, finding| finding.fault == self.finding.fault);
        candidates.into_iter().enumerate().filter_map(|(at, it)| Some((at, it, findings.remove(&at)?))).collect()
    }
}
