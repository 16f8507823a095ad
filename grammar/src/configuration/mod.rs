//! Chooses the arms of a file's `#if`s that are read together.

mod directives;
mod expression;
mod facts;
mod formula;
mod macros;
mod packing;
mod search;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::scan::{ArmId, Scan};
use crate::{Model, Span};
use formula::Formulas;
use macros::Macros;
use packing::Draft;

/// What is known about macros before a file is read.
#[derive(Clone, Debug, Default)]
pub struct Defines {
    /// Names and values from the command line. They decide the arms that no goal asks for.
    pub preferred: Vec<(String, String)>,
    /// The source model's guard macro. It is defined unless a goal cannot be met otherwise.
    pub guard: Option<&'static str>,
    /// The macros that the user's build is known to have just as `preferred` has them, or lacks them.
    pub settled: Vec<String>,
}

impl Defines {
    /// With the guard of a model, and nothing settled.
    pub fn new(preferred: &[(String, String)], model: Model) -> Self {
        Self { preferred: preferred.to_vec(), guard: Some(model.guard()), settled: Vec::new() }
    }

    /// The arms that the user's build cannot take, with the guard or without: those that settled macros rule out, and
    /// those like `#if 0`. A missing `#else` counts as an arm. The arms inside one of them are left out.
    pub fn dead_arms(&self, scan: &Scan) -> Vec<ArmId> {
        packing::dead_arms(&mut Formulas::new(scan, self))
    }
}

/// Which arms a build can take. It keeps its answers, as each region asks about the conditionals around it.
pub struct Possibilities<'a> {
    formulas: Formulas<'a>,
    known: HashMap<Vec<ArmId>, bool>,
}

impl<'a> Possibilities<'a> {
    pub fn new(scan: &'a Scan, defines: &'a Defines) -> Self {
        Self { formulas: Formulas::new(scan, defines), known: HashMap::default() }
    }

    /// Whether some build with the guard defined takes all these arms. Tests too tangled to decide count as met.
    pub fn can_coexist(&mut self, arms: &[ArmId]) -> bool {
        *self.known.entry(arms.to_vec()).or_insert_with(|| packing::is_possible(&mut self.formulas, arms))
    }
}

/// One arm, or none, of each conditional: what one build of the file sees. The default hides nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Configuration {
    /// The arm of each conditional, or `None` inside an arm that is not chosen.
    chosen: Vec<Option<usize>>,
    inactive: Vec<Span>,
}

impl Configuration {
    /// The build with `defines` and the file's own `#define`s, and no other macro.
    pub fn plain(scan: &Scan, defines: &Defines) -> Self {
        Self::complete(&Draft::default(), scan, defines, &mut Formulas::new(scan, defines))
    }

    /// Few configurations that together meet every goal. A goal is a set of arms that have to be active at once.
    ///
    /// Tests of one macro agree within a configuration. A goal of several arms that exclude each other is left
    /// out, but a single arm is always met: one that no build reaches, such as `#if 0`, is forced.
    pub fn covering(scan: &Scan, defines: &Defines, goals: &[Vec<ArmId>]) -> Vec<Self> {
        let mut formulas = Formulas::new(scan, defines);
        let mut drafts = packing::pack(&mut formulas, goals);
        if drafts.is_empty() {
            drafts.push(Draft::default());
        }
        drafts.iter().map(|draft| Self::complete(draft, scan, defines, &mut formulas)).collect()
    }

    /// Reads the file from the top as a preprocessor does, wherever the draft leaves the choice open.
    fn complete<'a>(draft: &Draft, scan: &'a Scan, defines: &'a Defines, formulas: &mut Formulas<'a>) -> Self {
        let mut configuration = Self::default();
        let mut macros = Macros::new(defines);
        let mut inactive: BTreeMap<usize, Span> = BTreeMap::new();
        let mut lines = scan.preprocessor.iter().peekable();
        for (index, conditional) in scan.conditionals.iter().enumerate() {
            while let Some(line) = lines.next_if(|line| line.span.start < conditional.span.start) {
                let start = line.span.start;
                if !inactive.range(..=start).next_back().is_some_and(|(_, span)| span.holds(start)) {
                    macros.read(&line.kind);
                }
            }
            let is_reached = conditional.parent.is_none_or(|parent| configuration.takes(parent));
            let chosen = is_reached.then(|| {
                let evaluated = formulas.evaluate(index, &draft.facts, &mut macros);
                draft.arm_of(index).unwrap_or(evaluated)
            });
            let skipped = conditional.arms.iter().enumerate().filter(|&(arm, _)| chosen.is_some_and(|it| it != arm));
            inactive.extend(skipped.map(|(_, arm)| (arm.body.start, arm.body)));
            configuration.chosen.push(chosen);
        }
        Self { inactive: inactive.into_values().collect(), ..configuration }
    }

    /// Whether this arm and all arms around it are chosen.
    pub fn takes(&self, arm: ArmId) -> bool {
        self.chosen.get(arm.conditional).is_none_or(|&chosen| chosen == Some(arm.arm))
    }

    pub fn is_active(&self, offset: usize) -> bool {
        let before = self.inactive.partition_point(|span| span.start <= offset);
        !self.inactive[..before].last().is_some_and(|span| span.holds(offset))
    }

    /// The bodies of the outermost arms that are not chosen, in source order.
    pub fn inactive(&self) -> &[Span] {
        &self.inactive
    }
}
