//! Which clauses of a kernel's twin may differ from those of the translation, since the result is the same.

use std::collections::BTreeSet;
use std::rc::Rc;

use accomp_grammar::Model;
use accomp_grammar::syntax::ClauseKind;
use accomp_host::analysis::{Effects, Mode, Part, always_writes, is_live_after, reads_earlier_value};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::Stmt;

use super::claims::{self, Act, Claim, Mend};
use super::pieces::{Piece, Unit};
use crate::infer::holdings::{Hold, How, Relation, presence};
use crate::ir::{Item, indices};
use crate::syntax::lines::NewClause;

pub struct Variables<'v, 'a> {
    facts: &'v Facts<'a>,
    unit: &'v Unit<'v, 'a>,
    to: Model,
    effects: Rc<Effects>,
    /// The twin is `kernels`, whose compiler finds the private scalars and the reductions.
    is_automatic: bool,
    /// The twin maps the scalars that it does not name.
    maps_scalars: bool,
    /// A scalar that the twin so brings back, and of which the source's kernel changes only a copy.
    pub leak: Option<Variable>,
    /// The twin's `default(present)`.
    expectation: Option<&'v NewClause>,
}

/// Whether the source model may have an item on the device at an offset.
pub fn may_be_held(facts: &Facts, from: Model, item: &Item, offset: usize) -> bool {
    let counts = |it: &Hold| it.model != Some(from.other()) && it.how != How::DeviceAddress;
    presence(facts, &item.designator, offset).holds.iter().any(counts)
}

impl<'v, 'a> Variables<'v, 'a> {
    pub fn new(
        facts: &'v Facts<'a>,
        unit: &'v Unit<'v, 'a>,
        to: Model,
        is_automatic: bool,
        [own, twin]: [&'v Piece; 2],
    ) -> Self {
        let clauses = || twin.entries.iter().take(1).flat_map(|it| &it.directive.clauses);
        let says = |clause: &NewClause, word: &str| {
            clause
                .modifiers
                .iter()
                .chain(clause.items.iter().map(|it| &it.text))
                .any(|it| it.eq_ignore_ascii_case(word))
        };
        let effects = Effects::of(facts, unit.construct.statements);
        let extent = unit.construct.extent;
        let is_returned = |variable: &Variable| {
            let mut claims = own.openings().flat_map(|it| claims::of(facts, it, extent.start));
            let returns =
                |it: &Claim| it.is_of_data() || it.is_sharing() && !matches!(it.act, Act::Private | Act::Firstprivate);
            claims.any(|it| it.variable() == Some(variable) && returns(&it))
        };
        let written =
            effects.accesses.iter().filter(|it| it.mode != Mode::Read && !it.is_loop_index).map(|it| &it.variable);
        let mut scalars = BTreeSet::from_iter(written)
            .into_iter()
            .filter(|it| facts.shape(it) == Shape::Scalar && !it.is_declared_in(extent));
        let is_named = |variable: &Variable| {
            let mut claims = twin.openings().flat_map(|it| claims::of(facts, it, extent.start));
            claims.any(|it| it.variable() == Some(variable) && it.is_sharing())
        };
        let default_map = clauses().find(|it| it.kind == ClauseKind::Defaultmap && says(it, "tofrom"));
        let maps_scalars = is_automatic || default_map.is_some();
        let leak = scalars
            .find(|it| maps_scalars && is_live_after(facts, extent, None, it) && !is_returned(it) && !is_named(it))
            .cloned();
        Self {
            facts,
            unit,
            to,
            is_automatic,
            maps_scalars,
            leak,
            effects: Rc::clone(&effects),
            expectation: clauses().find(|it| it.kind == ClauseKind::Default && says(it, "present")),
        }
    }

    /// `needs` and `has` are the claims of the translation and of the twin at one place, and `nest` the loop there.
    pub fn mend(&self, needs: &[Claim], has: &[Claim], nest: Option<&Stmt>) -> Mend {
        let is_right = |it: &&Claim| {
            needs.iter().any(|need| self.serves(it, need))
                || needs.iter().all(|need| !is_rival(need, it)) && self.is_harmless(it, needs, nest)
        };
        let (right, wrong): (Vec<&Claim>, Vec<&Claim>) = has.iter().partition(is_right);
        let mut mend = Mend { wrong: wrong.into_iter().cloned().collect(), lacking: Vec::new() };
        for need in needs {
            let is_met = right.iter().any(|it| self.serves(it, need))
                || mend.wrong.iter().all(|it| !is_rival(need, it)) && self.goes_without_saying(need, &right, nest);
            if !is_met && mend.lacking.iter().all(|it| !it.says_the_same_as(need)) {
                mend.lacking.push(need.clone());
            }
        }
        mend.wrong.extend(self.false_expectation(needs));
        mend
    }

    fn serves(&self, has: &Claim, need: &Claim) -> bool {
        if has.says_the_same_as(need) {
            return true;
        }
        let Some(variable) = need.variable().filter(|_| has.path == need.path) else { return false };
        match (&has.act, &need.act) {
            (Act::Present, Act::Present) => true,
            (Act::Firstprivate, Act::Private) => has.text == need.text,
            (Act::Move { always: false, .. } | Act::Present, Act::Move { always: false, .. } | Act::Present)
                if need.is_present || self.is_held(need) =>
            {
                true
            }
            (Act::Present, Act::Move { always: false, .. }) => {
                (need.is_implied() || need.text.ends_with(":0]")) && self.may_be_held(need)
            }
            (&Act::Move { is_in, is_out, always: false, .. }, Act::Present) => {
                self.keeps_values(variable, is_in, is_out)
            }
            (&Act::Move { is_in, is_out, always: false, .. }, Act::Move { is_in: true, always: false, .. }) => {
                let adds_no_transfer = need.is_implied() || matches!(need.act, Act::Move { is_out: true, .. });
                has.text == need.text && adds_no_transfer && self.keeps_values(variable, is_in, is_out)
            }
            _ => false,
        }
    }

    /// Whether a map leaves the host with the same values as one in both directions does.
    fn keeps_values(&self, variable: &Variable, is_in: bool, is_out: bool) -> bool {
        let statements = self.unit.construct.statements;
        let is_result = || {
            self.is_scalar(variable)
                && always_writes(self.facts, statements, variable)
                && !reads_earlier_value(self.facts, statements, variable, &[])
        };
        if is_in { is_out || !self.is_written(variable) } else { is_out && is_result() }
    }

    /// For a claim of the translation that the twin does not make.
    fn goes_without_saying(&self, need: &Claim, has: &[&Claim], nest: Option<&Stmt>) -> bool {
        let Some(variable) = need.variable() else { return false };
        let is_scalar = self.is_scalar(variable);
        let is_reduced = has.iter().any(|it| {
            it.path == need.path && matches!(it.clause.kind, ClauseKind::Reduction | ClauseKind::Lastprivate)
        });
        let is_mapped_implicitly = need.is_whole()
            && need.item.as_ref().is_some_and(|it| !it.is_member())
            && self.facts.shape(variable) != Shape::Pointer;
        match need.act {
            Act::Move { always: true, .. } => false,
            Act::Move { is_in, is_out, .. } if is_scalar => {
                let is_returned = is_reduced || self.maps_scalars;
                is_out && is_returned || is_in && !self.is_written(variable) && !self.may_be_held(need)
            }
            // GCC needs to be told of a pointer.
            Act::Present => !is_scalar && (self.facts.shape(variable) != Shape::Pointer || self.expectation.is_some()),
            Act::Move { .. } if need.is_present || self.is_held(need) => self.to == Model::Omp || is_mapped_implicitly,
            Act::Move { is_in, is_out, .. } => is_mapped_implicitly && is_in && (is_out || need.is_implied()),
            Act::Private if self.to == Model::Omp => {
                let is_index = nest.is_some_and(|it| indices(self.facts, &[it]).contains(variable));
                let counts_only =
                    || self.effects.accesses_of(variable).all(|it| it.is_loop_index || it.mode == Mode::Read);
                is_index || self.facts.language.is_fortran() && is_scalar && nest.is_some() && counts_only()
            }
            Act::Private => is_scalar,
            Act::Firstprivate => {
                (is_scalar || self.facts.shape(variable) == Shape::Pointer)
                    && (self.to == Model::Acc && !self.is_automatic || !self.is_assigned(variable))
            }
            _ => self.is_automatic && is_scalar && need.clause.kind == ClauseKind::Reduction,
        }
    }

    /// For a claim of the twin about something that the translation does not name in that way.
    fn is_harmless(&self, has: &Claim, needs: &[Claim], nest: Option<&Stmt>) -> bool {
        let Some(variable) = has.variable() else { return has.is_wait() };
        let named = |test: fn(&Claim) -> bool| needs.iter().any(|it| it.path == has.path && test(it));
        let is_returned = named(|it| matches!(it.clause.kind, ClauseKind::Reduction | ClauseKind::Lastprivate));
        let code = nest.map_or(self.unit.construct.statements, std::slice::from_ref);
        match has.act {
            Act::Move { always: true, .. } => false,
            Act::Move { is_in, is_out, .. } if self.is_scalar(variable) => match self.is_written(variable) {
                true => is_returned && is_in && is_out,
                false => is_in && !self.may_be_held(has),
            },
            Act::Move { is_in, is_out, .. } => {
                let covers = has.is_whole() || self.facts.shape(variable) == Shape::Pointer || has.path.contains('.');
                !named(Claim::is_sharing) && (self.is_held(has) || covers && self.keeps_values(variable, is_in, is_out))
            }
            Act::Present => self.may_be_held(has) || self.is_held(has),
            Act::Private => {
                !named(Claim::is_of_data)
                    && self.is_scalar(variable)
                    && !reads_earlier_value(self.facts, code, variable, &[])
            }
            Act::Firstprivate => {
                !named(Claim::is_of_data)
                    && (self.is_scalar(variable)
                        || !self.is_assigned(variable) && self.facts.shape(variable) == Shape::Pointer)
            }
            Act::Other(ClauseKind::Reduction, _) => {
                named(Claim::is_of_data) && self.effects.accesses_of(variable).all(|it| it.reduction.is_some())
            }
            _ => false,
        }
    }

    /// The twin's `default(present)`, if the source may leave some of the kernel's data on the host.
    fn false_expectation(&self, needs: &[Claim]) -> Option<Claim> {
        let clause = self.expectation.filter(|_| self.unit.source.role.is_some())?;
        let offset = self.unit.construct.extent.start;
        let is_absent = |it: &Variable| {
            matches!(self.facts.shape(it), Shape::Array | Shape::Aggregate)
                && !it.is_declared_in(self.unit.construct.extent)
                && needs.iter().all(|need| need.variable() != Some(it) || need.is_implied() && need.is_of_data())
                && !may_be_held(self.facts, self.to.other(), &Item::implied(it), offset)
        };
        let act = Act::Other(ClauseKind::Default, String::new());
        let claim = Claim {
            act,
            text: String::new(),
            path: String::new(),
            item: None,
            clause: clause.clone(),
            is_present: false,
        };
        self.effects.accesses.iter().any(|it| is_absent(&it.variable)).then_some(claim)
    }

    fn is_scalar(&self, variable: &Variable) -> bool {
        self.facts.shape(variable) == Shape::Scalar
    }

    /// Whether the kernel may change it, or what it points to.
    fn is_written(&self, variable: &Variable) -> bool {
        self.effects.accesses_of(variable).any(|it| it.mode != Mode::Read)
    }

    fn is_assigned(&self, variable: &Variable) -> bool {
        self.effects.accesses_of(variable).any(|it| it.mode != Mode::Read && it.part != Part::Target)
    }

    fn may_be_held(&self, claim: &Claim) -> bool {
        claim
            .item
            .as_ref()
            .is_some_and(|it| may_be_held(self.facts, self.to.other(), it, self.unit.construct.extent.start))
    }

    /// Whether a region of the source around the kernel surely holds the item, so that no map moves it.
    fn is_held(&self, claim: &Claim) -> bool {
        let offset = self.unit.construct.extent.start;
        let is_named = |it: &String| claim.clause.items.iter().any(|own| own.text.eq_ignore_ascii_case(it));
        let is_sure = |it: &Hold| {
            (it.model, it.how, it.relation) == (Some(self.to.other()), How::Region, Relation::Same)
                && it.here.is_some()
                && it.is_direct
                && !it.is_conditional
        };
        self.unit.held.iter().any(is_named)
            || claim
                .item
                .as_ref()
                .is_some_and(|it| presence(self.facts, &it.designator, offset).holds.iter().any(is_sure))
    }
}

/// Whether two claims say the same sort of thing of one item, so that a directive can have only one.
fn is_rival(one: &Claim, other: &Claim) -> bool {
    !one.path.is_empty() && one.path == other.path && one.is_of_data() == other.is_of_data()
}
