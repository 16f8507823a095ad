//! Device directives of the target model that stand for nothing in the source. In a half-done port they often move data
//! for code that did not yet run on the device, and would spoil its results once it does. But they may also have taken
//! the place of the source's own, so they stay wherever the source cannot do without them.

use std::collections::BTreeSet;

use accomp_grammar::Span;
use accomp_grammar::syntax::ClauseKind;
use accomp_host::analysis::Mode;
use accomp_host::facts::{Shape, Variable};
use accomp_host::text::stretches::Stretches;
use accomp_mappings::Code;

use super::claims::{Act, Claim, Mend};
use super::pairing::Pair;
use super::pieces::Piece;
use super::settling::removal;
use super::users::{Host, User};
use super::variables::may_be_held;
use super::{Outcome, Reading};
use crate::base::diagnostic::Diagnostic;
use crate::ir::Item;
use crate::merge::keep::role::Role;
use crate::merge::rewrite::Region;
use crate::syntax::changes::{Anchor, Change};

struct Lone<'l, 'a> {
    reading: &'l Reading<'l, 'a>,
    lone: Vec<User<'l, 'a>>,
    /// The source's constructs, and whether each has a twin that stays.
    sources: Vec<(User<'l, 'a>, bool)>,
    host: Host<'l, 'a>,
}

/// What a lone directive does to the source's handling of a variable.
enum Harm {
    None,
    /// The updates in this span have to go, and then all is well.
    Updates(Span),
    /// All lone directives have to leave the variable alone.
    All,
}

/// A region without directives of the source for each one that has to change.
pub fn settle<'a>(reading: &Reading<'_, 'a>, lone: &[&Piece<'a>], pairs: &[Pair<'a>]) -> Vec<Region<'a>> {
    let facts = reading.facts;
    let kept = pairs.iter().filter(|it| matches!(it.outcome, Outcome::Kept { .. })).flat_map(|it| &it.own);
    let kept = BTreeSet::from_iter(kept.map(|it| it.0));
    let units = reading.units.iter().enumerate().filter(|_| !lone.is_empty());
    let sources = Vec::from_iter(units.map(|(number, it)| (User::of(facts, &it.source), kept.contains(&number))));
    let kernels = sources.iter().map(|it| it.0.piece).chain(lone.iter().copied()).filter(|it| it.governs_code());
    let launchers = sources.iter().filter(|(it, has_twin)| it.piece.role == Some(Role::Compute) && !has_twin);
    let launchers = launchers.filter_map(|(it, _)| facts.procedure_at(it.piece.extent.start));
    let launchers = launchers.map(|it| facts.language.key(&it.name.text).into_owned()).collect();
    let host = Host { facts, kernels: Stretches::new(kernels.map(|it| it.extent)), launchers, from: reading.file.from };
    Lone { reading, lone: lone.iter().map(|it| User::of(facts, it)).collect(), sources, host }.regions(pairs)
}

impl<'a> Lone<'_, 'a> {
    fn regions(&self, pairs: &[Pair<'a>]) -> Vec<Region<'a>> {
        let (mut contested, mut updated) = (BTreeSet::new(), Vec::new());
        // What a twin no longer holds, no lone directive can count on.
        for pair in pairs.iter().filter(|it| !self.lone.is_empty() && it.twins.iter().all(|it| !it.governs_code())) {
            let lost = match &pair.outcome {
                Outcome::Kept { mends, .. } => mends.iter().flat_map(|it| it.1.wrong.clone()).collect(),
                Outcome::Replaced(_) => {
                    Vec::from_iter(pair.twins.iter().flat_map(|it| User::of(self.host.facts, it).claims))
                }
            };
            let own = Vec::from_iter(pair.own.iter().map(|it| &self.sources[it.0].0));
            let is_replaced = matches!(&pair.outcome, Outcome::Replaced(super::Finding::Disagrees(_)));
            let is_lost = |it: &&Variable| is_replaced || own.iter().all(|own| !own.uses(it));
            contested.extend(lost.iter().filter_map(Claim::variable).filter(is_lost).cloned());
        }
        for (user, item) in self.lone.iter().flat_map(|user| user.items.iter().map(move |it| (user, it))) {
            updated.extend(self.bracket(user, &item.variable).map(|it| (it, item.variable.clone())));
            match self.harm(user, item) {
                Harm::None => {}
                Harm::Updates(span) => updated.push((span, item.variable.clone())),
                Harm::All => drop(contested.insert(item.variable.clone())),
            }
        }
        // A kernel that goes back to the host needs all its data there.
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, contested.len()) != contested.len() {
            let kernels = self.lone.iter().filter(|it| it.piece.governs_code());
            let tied = kernels
                .filter(|it| it.items.iter().any(|it| contested.contains(&it.variable)))
                .flat_map(|it| &it.items);
            contested.extend(Vec::from_iter(tied.map(|it| it.variable.clone())));
        }
        let mut needed = BTreeSet::from_iter(contested.iter().filter(|it| self.is_counted_on(it)).cloned());
        while std::mem::replace(&mut known, needed.len()) != needed.len() || known == usize::MAX {
            let kernels = self.lone.iter().filter(|it| it.piece.governs_code());
            let tied =
                kernels.filter(|it| it.items.iter().any(|it| needed.contains(&it.variable))).flat_map(|it| &it.items);
            needed.extend(Vec::from_iter(tied.map(|it| it.variable.clone())));
        }
        let goes = |user: &User, variable: &Variable| {
            let is_updated = |(span, it): &(Span, Variable)| it == variable && span.contains(user.piece.extent);
            contested.contains(variable) && !needed.contains(variable)
                || user.piece.role == Some(Role::Update) && updated.iter().any(is_updated)
        };
        self.lone.iter().filter_map(|user| self.without(user, |it| goes(user, it))).collect()
    }

    /// From an update that fetches a variable to one that sends it back, if only kernels without twins use it between.
    fn bracket(&self, user: &User, variable: &Variable) -> Option<Span> {
        let is_update = |it: &User, inward| it.piece.role == Some(Role::Update) && it.copies(variable, inward);
        let next = self.lone.iter().find(|it| it.piece.extent.start > user.piece.extent.start && it.uses(variable))?;
        let span = user.piece.extent.to(next.piece.extent);
        let inside =
            Vec::from_iter(self.sources.iter().filter(|(it, _)| it.uses(variable) && span.contains(it.piece.extent)));
        let is_bracket = is_update(user, false) && is_update(next, true) && self.are_together(user, next);
        let has_kernels = || !inside.is_empty() || self.host.launches(variable, span);
        let has_only_those = inside.iter().all(|(it, has_twin)| it.piece.governs_code() && !has_twin);
        (is_bracket && has_kernels() && has_only_those && !self.host.may_use(variable, span)).then_some(span)
    }

    fn harm(&self, user: &User, item: &Item) -> Harm {
        let (piece, variable) = (user.piece, &item.variable);
        let exit = self.lone.iter().rfind(|it| {
            it.piece.role == Some(Role::Exit)
                && it.uses(variable)
                && it.piece.from >= piece.from
                && self.are_together(it, user)
        });
        let (holds, last) = match (piece.role, exit) {
            (Some(Role::Data), _) => (piece.extent, Some(user)),
            (Some(Role::Enter), Some(exit)) => (piece.extent.to(exit.piece.extent), Some(exit)),
            (Some(Role::Enter), None) => (Span::new(0, self.reading.file.source.len()), None),
            _ if self.is_held(item, piece) => return Harm::All,
            _ => return Harm::None,
        };
        // While it holds the data, the source's own copies are not made.
        let is_inside =
            |it: &User| it.uses(variable) && holds.overlaps(it.piece.extent) && !it.piece.extent.contains(holds);
        let inside = Vec::from_iter(self.sources.iter().filter(|(it, _)| is_inside(it)));
        let launches = self.host.launches(variable, if last.is_some() { holds } else { self.rest_of_procedure(piece) });
        let is_written = launches || inside.iter().any(|(it, _)| it.written.contains(variable));
        let is_ported = !launches && inside.iter().all(|(_, has_twin)| *has_twin);
        if is_ported && (!is_written || self.lone.iter().any(|it| it.copies(variable, false))) {
            return Harm::None;
        }
        let is_sealed = user.copies(variable, true) && last.is_some_and(|it| it.copies(variable, false) || !is_written);
        if is_sealed && !self.host.may_use(variable, holds) { Harm::Updates(holds) } else { Harm::All }
    }

    /// Whether the source's directives, on their own, would leave a variable where some code does not find it.
    fn is_counted_on(&self, variable: &Variable) -> bool {
        let facts = self.host.facts;
        let sources = || self.sources.iter().map(|it| &it.0).filter(|it| it.uses(variable));
        let expects = |user: &User, item: &Item| {
            let own = user.claims.iter().find(|it| it.variable() == Some(variable));
            let has_default = user.piece.directives().any(|it| it.syntax.clause(ClauseKind::Default).is_some());
            let is_expected = match own {
                Some(claim) => {
                    !matches!(claim.act, Act::Move { .. }) || matches!(user.piece.role, Some(Role::Update | Role::Exit))
                }
                None => has_default || facts.shape(variable) == Shape::Pointer,
            };
            item.variable == *variable && is_expected && !self.is_held(item, user.piece)
        };
        let does_the_work = |user: &User| {
            let extent = user.piece.extent;
            let near = Vec::from_iter(sources().filter(|it| self.are_together(it, user)));
            let ends = near.iter().flat_map(|it| [it.piece.extent.start, it.piece.extent.end]);
            let procedure = facts.procedure_at(extent.start).map_or(extent, |it| it.body.span);
            let before =
                Span::new(ends.clone().filter(|&it| it <= extent.start).max().unwrap_or(procedure.start), extent.start);
            let after = Span::new(extent.end, ends.filter(|&it| it >= extent.end).min().unwrap_or(procedure.end));
            let is_moved_at = |at: usize| {
                near.iter()
                    .any(|it| !it.piece.governs_code() && [it.piece.extent.start, it.piece.extent.end].contains(&at))
            };
            let has = |span, mode| self.host.uses(variable, span).iter().any(|it| it.mode == mode);
            user.items.iter().any(|it| it.variable == *variable && self.is_held(it, user.piece))
                && match user.piece.role {
                    Some(Role::Compute) => near.iter().all(|it| it.piece.role != Some(Role::Update)),
                    Some(Role::Update) if user.copies(variable, true) => {
                        has(before, Mode::Write) && !is_moved_at(after.end)
                    }
                    Some(Role::Update) => has(after, Mode::Read) && !is_moved_at(before.start),
                    Some(Role::Exit) => sources().all(|it| !matches!(it.piece.role, Some(Role::Exit | Role::Data))),
                    _ => false,
                }
        };
        sources().any(|user| user.items.iter().any(|it| expects(user, it))) || self.lone.iter().any(does_the_work)
    }

    fn is_held(&self, item: &Item, at: &Piece) -> bool {
        may_be_held(self.host.facts, self.reading.file.from, item, at.extent.start)
    }

    fn rest_of_procedure(&self, piece: &Piece) -> Span {
        let procedure = self.host.facts.procedure_at(piece.extent.start);
        Span::new(piece.extent.start, procedure.map_or(piece.extent.end, |it| it.span.end))
    }

    fn are_together(&self, one: &User, other: &User) -> bool {
        self.rest_of_procedure(one.piece).end == self.rest_of_procedure(other.piece).end
    }

    fn without(&self, user: &User<'_, 'a>, goes: impl Fn(&Variable) -> bool) -> Option<Region<'a>> {
        let name = &user.items.iter().find(|it| goes(&it.variable))?.variable.name;
        let (piece, head) = (user.piece, user.piece.entries.first()?);
        let (wrong, rest): (Vec<Claim>, Vec<Claim>) =
            user.claims.iter().cloned().partition(|it| it.variable().is_some_and(&goes));
        let mut region = Region::empty(self.reading.build, piece.extent);
        let result = if piece.governs_code() || rest.is_empty() {
            region.changes.list.extend(piece.directives().map(removal));
            if piece.governs_code() { "its code runs on the host, as in the source" } else { "it is removed" }
        } else {
            let lines = vec![Mend { wrong, lacking: Vec::new() }.applied_to(&head.directive).in_place()];
            region.changes.list.push(Change { anchor: Anchor::Directive(head.located?), lines });
            "that is taken out of it"
        };
        let model = self.reading.file.from.name();
        let message =
            format!("this has no counterpart in {model}, and would upset how that moves `{name}`, so {result}");
        region.diagnostics.push(Diagnostic::new(Code::TwinDisagrees, piece.focus(), message));
        Some(region)
    }
}
