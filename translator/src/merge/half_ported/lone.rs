//! Device directives of the target model that stand for nothing in the source. They stay, unless they get in the way
//! of the source's own transfers: in a half-done port they often fetch data for code that did not yet run on the device.

use std::collections::BTreeSet;

use accomp_grammar::Span;
use accomp_host::analysis::{Effects, Mode};
use accomp_host::facts::{Shape, Variable};
use accomp_mappings::Code;

use super::claims::{self, Act, Claim, Mend};
use super::pairing::Pair;
use super::pieces::Piece;
use super::settling::removal;
use super::variables::may_be_held;
use super::{Outcome, Reading};
use crate::base::diagnostic::Diagnostic;
use crate::ir::Item;
use crate::merge::keep::role::Role;
use crate::merge::rewrite::Region;
use crate::syntax::changes::{Anchor, Change};

/// A construct, and the data that it names or uses.
struct User<'p, 'a> {
    piece: &'p Piece<'a>,
    claims: Vec<Claim>,
    items: Vec<Item>,
    written: BTreeSet<Variable>,
}

impl User<'_, '_> {
    fn uses(&self, variable: &Variable) -> bool {
        self.items.iter().any(|it| it.variable == *variable)
    }
}

impl<'a> Reading<'_, 'a> {
    /// A region without directives of the source for each one that has to change.
    pub fn settle_lone(&self, lone: &[&Piece<'a>], pairs: &[Pair<'a>]) -> Vec<Region<'a>> {
        let lone = Vec::from_iter(lone.iter().map(|it| self.user(it)));
        if lone.is_empty() {
            return Vec::new();
        }
        let is_kept = |pair: &&Pair| matches!(&pair.outcome, Outcome::Kept { mends, .. } if mends.is_empty());
        let twinned = BTreeSet::from_iter(pairs.iter().filter(is_kept).flat_map(|it| &it.own).map(|it| it.0));
        let sources =
            self.units.iter().enumerate().map(|(number, it)| (self.user(&it.source), twinned.contains(&number)));
        let sources = Vec::from_iter(sources);

        let mut contested = BTreeSet::new();
        for pair in pairs {
            let lost = match &pair.outcome {
                Outcome::Kept { mends, .. } => mends.iter().flat_map(|it| it.1.wrong.clone()).collect(),
                Outcome::Replaced(_) => Vec::from_iter(pair.twins.iter().flat_map(|it| self.user(it).claims)),
            };
            let is_data = pair.twins.iter().all(|it| !it.governs_code());
            contested.extend(lost.iter().filter(|_| is_data).filter_map(Claim::variable).cloned());
        }
        for user in &lone {
            contested.extend(
                user.items
                    .iter()
                    .filter(|it| self.is_in_the_way(user, it, &lone, &sources))
                    .map(|it| it.variable.clone()),
            );
        }
        // A kernel that goes back to the host needs all its data there.
        loop {
            let known = contested.len();
            let kernels = lone
                .iter()
                .filter(|it| it.piece.governs_code() && it.items.iter().any(|it| contested.contains(&it.variable)));
            contested.extend(Vec::from_iter(kernels.flat_map(|it| &it.items).map(|it| it.variable.clone())));
            if contested.len() == known {
                return lone.iter().filter_map(|it| self.without(it, &contested)).collect();
            }
        }
    }

    fn user<'p>(&self, piece: &'p Piece<'a>) -> User<'p, 'a> {
        let offset = piece.extent.start;
        let claims = piece.openings().flat_map(|it| claims::of(self.facts, it, offset));
        let claims =
            Vec::from_iter(claims.filter(|it| matches!(it.act, Act::Move { .. } | Act::Present) && it.item.is_some()));
        let mut items = Vec::from_iter(claims.iter().filter_map(|it| it.item.clone()));
        let mut written = BTreeSet::new();
        if let Some(procedure) = self.facts.procedure_at(offset).filter(|_| piece.governs_code()) {
            for access in Effects::of(self.facts, &procedure.body.statements).accesses_in(piece.extent) {
                let variable = &access.variable;
                let is_data = self.facts.shape(variable) != Shape::Scalar && !variable.is_declared_in(piece.extent);
                items.extend(
                    (is_data && items.iter().all(|it| it.variable != *variable)).then(|| Item::implied(variable)),
                );
                written.extend((access.mode != Mode::Read).then(|| variable.clone()));
            }
        }
        User { piece, claims, items, written }
    }

    /// `sources` has the source's constructs, and whether each has a twin that agrees.
    fn is_in_the_way(&self, user: &User, item: &Item, lone: &[User], sources: &[(User, bool)]) -> bool {
        let (piece, variable) = (user.piece, &item.variable);
        let procedure = self.facts.procedure_at(piece.extent.start).map_or(Span::default(), |it| it.span);
        let holds = match piece.role {
            Some(Role::Data) => piece.extent,
            Some(Role::Enter) => {
                let ends_it =
                    |it: &&User| it.piece.role == Some(Role::Exit) && it.uses(variable) && it.piece.from >= piece.from;
                let exit = lone.iter().rfind(ends_it).map(|it| it.piece.extent).filter(|it| procedure.contains(*it));
                exit.map_or(Span::new(0, self.file.source.len()), |it| piece.extent.to(it))
            }
            _ => return may_be_held(self.facts, self.file.from, item, piece.extent.start),
        };
        // While it holds the data, the source's own copies are not made.
        let inside =
            Vec::from_iter(sources.iter().filter(|(it, _)| it.uses(variable) && holds.overlaps(it.piece.extent)));
        let inside = Vec::from_iter(
            inside.into_iter().filter(|(it, _)| !it.piece.extent.contains(holds) || it.piece.governs_code()),
        );
        let copies = |is_wanted: fn(&Act) -> bool| {
            lone.iter().flat_map(|it| &it.claims).any(|it| it.variable() == Some(variable) && is_wanted(&it.act))
        };
        let is_returned = copies(|it| matches!(it, Act::Move { is_out: true, .. }))
            || inside.iter().all(|(it, _)| !it.written.contains(variable));
        !inside.is_empty() && !(is_returned && inside.iter().all(|(_, is_twinned)| *is_twinned))
    }

    fn without(&self, user: &User<'_, 'a>, contested: &BTreeSet<Variable>) -> Option<Region<'a>> {
        let name = &user.items.iter().find(|it| contested.contains(&it.variable))?.variable.name;
        let (piece, head) = (user.piece, user.piece.entries.first()?);
        let (wrong, rest): (Vec<Claim>, Vec<Claim>) =
            user.claims.iter().cloned().partition(|it| it.variable().is_some_and(|it| contested.contains(it)));
        let mut region = Region::empty(self.build, piece.extent);
        let result = if piece.governs_code() || rest.is_empty() {
            region.changes.list.extend(piece.directives().map(removal));
            if piece.governs_code() { "its code runs on the host, as in the source" } else { "it is removed" }
        } else {
            let lines = vec![Mend { wrong, lacking: Vec::new() }.applied_to(&head.directive).in_place()];
            region.changes.list.push(Change { anchor: Anchor::Directive(head.located?), lines });
            "that is taken out of it"
        };
        let model = self.file.from.name();
        let message =
            format!("this has no counterpart in {model}, and would upset how that moves `{name}`, so {result}");
        region.diagnostics.push(Diagnostic::new(Code::TwinDisagrees, piece.focus(), message));
        Some(region)
    }
}
