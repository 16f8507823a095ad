//! Who uses a variable in a half-done port: a construct of either model, or the host's own code.

use std::collections::BTreeSet;

use accomp_grammar::{Model, Span};
use accomp_host::analysis::{Access, Effects, Mode};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::text::stretches::Stretches;

use super::claims::{self, Act, Claim};
use super::launchers;
use super::pieces::Piece;
use crate::input::regions::Place;
use crate::ir::Item;

/// A construct, and the data that it names or uses.
pub struct User<'p, 'a> {
    pub piece: &'p Piece<'a>,
    pub claims: Vec<Claim>,
    pub items: Vec<Item>,
    pub written: BTreeSet<Variable>,
}

impl<'p, 'a> User<'p, 'a> {
    pub fn of(facts: &Facts, piece: &'p Piece<'a>) -> Self {
        let claims = piece.openings().flat_map(|it| claims::of(facts, it, piece.extent.start));
        let claims = Vec::from_iter(claims.filter(|it| it.is_of_data() && it.item.is_some()));
        let mut items = Vec::from_iter(claims.iter().filter_map(|it| it.item.clone()));
        let mut written = BTreeSet::new();
        for Access { variable, mode, .. } in accesses(facts, piece.extent).iter().filter(|_| piece.governs_code()) {
            let is_data = facts.shape(variable) != Shape::Scalar && !variable.is_declared_in(piece.extent);
            items.extend((is_data && items.iter().all(|it| it.variable != *variable)).then(|| Item::implied(variable)));
            written.extend((*mode != Mode::Read).then(|| variable.clone()));
        }
        Self { piece, claims, items, written }
    }

    pub fn uses(&self, variable: &Variable) -> bool {
        self.items.iter().any(|it| it.variable == *variable)
    }

    /// Whether it copies a variable to the device, or else back.
    pub fn copies(&self, variable: &Variable, inward: bool) -> bool {
        let copies =
            |it: &Claim| matches!(it.act, Act::Move { is_in, is_out, .. } if if inward { is_in } else { is_out });
        self.claims.iter().any(|it| it.variable() == Some(variable) && copies(it))
    }
}

/// Those in a span that lies in one procedure.
fn accesses(facts: &Facts, span: Span) -> Vec<Access> {
    let effects = facts.procedure_at(span.start).map(|it| Effects::of(facts, &it.body.statements));
    effects.iter().flat_map(|it| it.accesses_in(span)).cloned().collect()
}

/// The statements outside of the kernels of both models.
pub struct Host<'h, 'a> {
    pub facts: &'h Facts<'a>,
    pub kernels: Stretches,
    /// The keys of the procedures with a kernel that has no twin.
    pub launchers: BTreeSet<String>,
    pub from: Model,
}

impl Host<'_, '_> {
    /// Its uses of a variable in a span of one procedure, without the calls of launchers.
    pub fn uses(&self, variable: &Variable, span: Span) -> Vec<Access> {
        let is_own =
            |it: &Access| it.variable == *variable && !self.kernels.overlap(it.span) && !self.is_launch(it.span);
        accesses(self.facts, span).into_iter().filter(is_own).collect()
    }

    /// Whether a launcher is called in a span, and can see a variable.
    pub fn launches(&self, variable: &Variable, span: Span) -> bool {
        let is_passed = accesses(self.facts, span).iter().any(|it| it.variable == *variable && self.is_launch(it.span));
        is_passed || self.facts.is_global(variable) && self.launch_by_call(span).contains(&true)
    }

    /// Whether a span may use a variable in any way.
    pub fn may_use(&self, variable: &Variable, span: Span) -> bool {
        !self.uses(variable, span).is_empty()
            || self.facts.is_global(variable) && self.launch_by_call(span).contains(&false)
    }

    fn is_launch(&self, place: Span) -> bool {
        let around = Place::statements_around(self.facts, Span::new(place.start + 1, place.end.max(place.start + 1)));
        let statement = around.last();
        statement.is_some_and(|it| it.bodies().is_empty() && self.launch_by_call(it.span).contains(&true))
    }

    /// For each call in a span, whether it leads to a kernel that has no twin.
    fn launch_by_call(&self, span: Span) -> Vec<bool> {
        let effects = self.facts.procedure_at(span.start).map(|it| Effects::of(self.facts, &it.body.statements));
        let calls = effects
            .iter()
            .flat_map(|it| &it.calls)
            .filter(|it| span.contains(it.span) && !self.kernels.overlap(it.span));
        calls
            .map(|it| {
                self.launchers.contains(&*self.facts.language.key(&it.text))
                    || launchers::leads_to_unported(self.facts, self.from, &it.text, it.span.start)
            })
            .collect()
    }
}
