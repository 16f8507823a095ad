//! Twins in other arms of an `#if` than their sources.

use std::collections::{BTreeMap, BTreeSet};

use accomp_grammar::scan::{ArmId, Placement};
use accomp_grammar::{Span, words};
use accomp_mappings::Code;

use super::Reading;
use super::claims::{self, Act, Claim};
use super::pieces::{Piece, Unit};
use super::places::Code as Statements;
use super::settling::removal;
use crate::base::diagnostic::Diagnostic;
use crate::input::builds::Build;
use crate::input::file::File;
use crate::merge::guards::choices::{Choice, choices, has_code_of, has_target_code, stand_in};
use crate::merge::rewrite::Region;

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

impl<'a> Reading<'_, 'a> {
    /// The target model's arm has other statements than the one around a unit, so its directives can only be compared
    /// by what they move.
    pub fn leave_to_arm(&self, unit: &Unit<'_, 'a>, arm: Span, twins: &[Piece<'a>], regions: &mut [Region<'a>]) {
        let offset = unit.source.extent.start;
        let claims = |piece: &Piece| Vec::from_iter(piece.openings().flat_map(|it| claims::of(self.facts, it, offset)));
        let twins = Vec::from_iter(twins.iter().filter(|it| arm.contains(it.extent)));
        let written = Vec::from_iter(twins.iter().flat_map(|it| claims(it)));
        let mentioned = BTreeSet::from_iter(words(arm.of(self.file.source)).map(|it| self.file.language.key(it)));
        let is_lacking = |need: &&Claim| {
            let (Some(variable), &Act::Move { is_in, is_out, .. }) = (need.variable(), &need.act) else { return false };
            let own = Vec::from_iter(written.iter().filter(|it| it.variable() == Some(variable) && it.is_of_data()));
            let moves = |wants_in: bool| {
                own.iter().any(
                    |it| matches!(it.act, Act::Move { is_in, is_out, .. } if if wants_in { is_in } else { is_out }),
                )
            };
            match own.is_empty() {
                // A kernel or a routine may move what it uses.
                true => !unit.source.governs_code() && !mentioned.contains(variable.key.as_str()),
                false => is_in && !moves(true) || is_out && !moves(false),
            }
        };
        let region = &mut regions[unit.region];
        if let Some(lacking) = claims(&unit.source).iter().find(is_lacking) {
            let message = format!(
                "the target model has an arm of its own, with other code and nothing for {}",
                lacking.spelling()
            );
            return region.diagnostics.push(Diagnostic::new(Code::AlreadyOffloaded, unit.source.focus(), message));
        }
        let is_own = |span: Span| match unit.source.governs_code() {
            true => unit.source.extent.contains(span),
            false => unit.source.directives().any(|it| it.position().contains(span)),
        };
        region.diagnostics.retain(|it| !is_own(it.span));
        let own = unit.source.directives().filter(|it| it.raw.placement != Placement::Definition);
        region.changes.list.extend(own.map(removal));
    }
}
