//! Twins in other arms of an `#if` than their sources.

use std::collections::BTreeMap;

use accomp_grammar::Span;
use accomp_grammar::scan::ArmId;

use super::places::Code as Statements;
use crate::input::builds::Build;
use crate::input::file::File;
use crate::merge::guards::choices::{Choice, choices, has_code_of, has_target_code, stand_in};

pub struct Arms<'f> {
    file: &'f File<'f>,
    chosen: BTreeMap<usize, Choice>,
}

impl<'f> Arms<'f> {
    pub fn of(file: &'f File<'f>) -> Self {
        Self { file, chosen: choices(file) }
    }

    /// Whether the translated form of a build sees an offset.
    pub fn is_seen(&self, build: &Build, offset: usize) -> bool {
        let is_taken = |id: ArmId| match self.chosen.get(&id.conditional) {
            Some(Choice { arm, origins, open }) if *arm == id.arm => {
                open.len() == 1
                    || origins.iter().chain([arm]).any(|&arm| build.configuration.takes(ArmId { arm, ..id }))
            }
            _ => build.configuration.takes(id) && !self.is_dead(id.conditional, id.arm),
        };
        self.file.scan.arms_around(offset).all(is_taken)
    }

    /// Whether no build with the target model takes an arm.
    pub fn is_dead(&self, conditional: usize, arm: usize) -> bool {
        self.chosen.get(&conditional).is_some_and(|it| !it.open.contains(&arm))
    }

    /// The arm that the target model takes in place of the one around an offset.
    pub fn instead_of(&self, offset: usize) -> Option<Span> {
        let other = |it: ArmId| {
            let arm = self.chosen.get(&it.conditional).filter(|_| self.is_dead(it.conditional, it.arm))?.arm;
            Some(self.file.scan.conditionals[it.conditional].arms[arm].body)
        };
        self.file.scan.arms_around(offset).filter_map(other).last()
    }

    /// Whether an arm has the target model's code alone, and another of its conditional has the source model's.
    pub fn is_alternative(&self, id: ArmId) -> bool {
        let (file, arms) = (self.file, &self.file.scan.conditionals[id.conditional].arms);
        let has_source = |arm: usize| has_code_of(file, arms[arm].body, file.from);
        has_target_code(file, arms[id.arm].body) && !has_source(id.arm) && (0..arms.len()).any(has_source)
    }

    /// Whether what stands at an offset belongs to code that only the target model's build has.
    pub fn is_own_code(&self, code: &Statements, offset: usize) -> bool {
        self.file.scan.arms_around(offset).any(|it| {
            let body = self.file.scan.conditionals[it.conditional].arms[it.arm].body;
            let stands_in = |other| {
                other < self.file.scan.conditionals.len()
                    && stand_in(self.file, &self.chosen, other) == Some(it.conditional)
            };
            self.is_alternative(it)
                || [it.conditional.wrapping_sub(1), it.conditional + 1].into_iter().any(stands_in)
                || self.chosen.contains_key(&it.conditional)
                    && code.is_in(body)
                    && !has_code_of(self.file, body, self.file.from)
        })
    }

    /// Sets apart the builds that take the target model's arm, where the source's constructs lack their parts.
    pub fn take_foreign(&self, builds: &mut Vec<Build>) -> Vec<Build> {
        let scan = self.file.scan;
        let arms = self.chosen.iter().map(|(&conditional, it)| ArmId { conditional, arm: it.arm });
        let arms = Vec::from_iter(arms.filter(|&it| self.is_alternative(it)));
        let is_foreign = |build: &Build| arms.iter().any(|&it| build.configuration.takes(it));
        let is_unseen = |at: &usize| {
            scan.arms_around(*at).all(|it| !arms.contains(&it))
                && !builds.iter().any(|it| !is_foreign(it) && it.configuration.is_active(*at))
        };
        let unseen = Vec::from_iter(scan.directive_spans().map(|it| it.1.start).filter(is_unseen));
        builds.extract_if(.., |it| is_foreign(it) && unseen.iter().all(|&at| !it.configuration.is_active(at))).collect()
    }
}
