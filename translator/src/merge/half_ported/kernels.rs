//! Compares a kernel's twin with its translation: which loops run in parallel, and what their variables are.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use accomp_grammar::Model;
use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_host::analysis::{Effects, Mode, Part, independence};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::Stmt;

use super::claims::{self, Act, Claim, Mend};
use super::pieces::{Entry, Form, LineId, Piece, Unit};
use super::places::Places;
use super::variables::Variables;
use super::{Finding, Outcome};
use crate::ir::{Item, indices};
use crate::syntax::lines::{NewDirective, fixed};

/// The directives before one statement.
#[derive(Default)]
struct Level<'p, 'a> {
    /// Each with its position in the piece.
    entries: Vec<(usize, &'p Entry<'a>)>,
    /// The loops that it runs in parallel, outermost first.
    nest: Vec<&'a Stmt>,
}

type Levels<'p, 'a> = BTreeMap<usize, Level<'p, 'a>>;

impl Level<'_, '_> {
    fn has(&self, leaf: Leaf) -> bool {
        self.entries.iter().any(|(_, it)| it.has(leaf))
    }

    fn has_clause(&self, kind: ClauseKind) -> bool {
        self.entries.iter().flat_map(|(_, it)| &it.directive.clauses).any(|it| it.kind == kind)
    }

    /// Which of the device's threads reach the code under it.
    fn frame(&self) -> Vec<Leaf> {
        self.entries.iter().flat_map(|(_, it)| &it.directive.leaves).copied().filter(|&it| it != Leaf::Simd).collect()
    }

    fn encloses(&self, statement: &Stmt) -> bool {
        self.nest.first().is_some_and(|it| it.span.contains(statement.span))
    }
}

struct Comparison<'c, 'a> {
    facts: &'c Facts<'a>,
    places: &'c Places<'c>,
    unit: &'c Unit<'c, 'a>,
    to: Model,
    /// The loops in the source's construct, by place.
    loops: BTreeMap<usize, &'a Stmt>,
    effects: Rc<Effects>,
}

/// Why a twin cannot stay.
type Checked<T> = Result<T, Finding>;

fn disagrees<T>(what: &str) -> Checked<T> {
    Err(Finding::Disagrees(what.to_owned()))
}

pub fn compare<'a>(
    facts: &Facts<'a>,
    places: &Places,
    unit: &Unit<'_, 'a>,
    own: &Piece<'a>,
    twin: &Piece<'a>,
) -> Outcome {
    let mut loops = BTreeMap::new();
    for statement in unit.construct.statements {
        statement.walk(&mut |it| loops.extend(it.as_loop().map(|_| (places.at(it.span.start).code, it))));
    }
    let to = twin.entries.first().map_or(Model::Omp, |it| it.directive.model);
    let comparison =
        Comparison { facts, places, unit, to, loops, effects: Effects::of(facts, unit.construct.statements) };
    comparison.outcome(own, twin).unwrap_or_else(Outcome::Replaced)
}

impl<'a> Comparison<'_, 'a> {
    fn outcome(&self, own: &Piece<'a>, twin: &Piece<'a>) -> Checked<Outcome> {
        if (own.from.code, own.to.code) != (twin.from.code, twin.to.code) {
            return Err(Finding::Differs("covers other code than its source".to_owned()));
        }
        let (wanted, written) = (self.levels(own), self.levels(twin));
        let is_automatic = written.values().any(|it| it.has(Leaf::Kernels));
        if !is_automatic {
            self.check_threads(&wanted, &written)?;
        }
        let mut needs: BTreeMap<usize, Vec<Claim>> = written.keys().map(|&place| (place, Vec::new())).collect();
        let mut staying = Vec::new();
        for (place, level) in &wanted {
            let claims = self.claims(level);
            match needs.get_mut(place) {
                Some(own) if !level.has(Leaf::Atomic) || written[place].has(Leaf::Atomic) => own.extend(claims),
                _ if is_automatic && !level.has(Leaf::Atomic) => {
                    needs
                        .values_mut()
                        .take(1)
                        .for_each(|it| it.extend(claims.iter().filter(|it| self.is_private_array(it)).cloned()));
                }
                _ => match self.without_twin(level, &wanted, &written, own)? {
                    Some(lines) => staying.extend(lines),
                    None => self.hoist(level, claims, &written, &mut needs),
                },
            }
        }
        let variables = Variables::new(self.facts, self.unit, self.to, is_automatic, [own, twin]);
        if let Some(scalar) = &variables.leak {
            return disagrees(&format!("brings `{}` back to the host, which its source does not", scalar.name));
        }
        let mut mends = Vec::new();
        for (place, level) in &written {
            let mut needs = needs.remove(place).unwrap_or_default();
            let (own, has) = (wanted.get(place), self.claims(level));
            if !is_automatic || level.has_clause(ClauseKind::Independent) {
                self.check_further_loops(level, own, &has)?;
            }
            let Some(own) = own else { continue };
            needs.extend(self.private_indices(own.nest.get(level.nest.len()..).unwrap_or_default(), level));
            needs.retain(|need| !self.is_private_further_in(need, level, &written));
            let mend = variables.mend(&needs, &has, level.nest.first().copied());
            mends.extend(Self::placed(mend, own, level)?);
        }
        Ok(Outcome::Kept { mends, staying })
    }

    fn levels<'p>(&self, piece: &'p Piece<'a>) -> Levels<'p, 'a> {
        let mut levels = Levels::new();
        for (position, entry) in
            piece.entries.iter().enumerate().filter(|(_, it)| !it.directive.is_end && !it.has(Leaf::Cache))
        {
            let level = levels.entry(entry.place.code).or_default();
            level.entries.push((position, entry));
            let clause = |kind| entry.directive.clauses.iter().find(|it| it.kind == kind);
            let is_loop = [Leaf::Loop, Leaf::Distribute, Leaf::For, Leaf::Simd, Leaf::Taskloop]
                .into_iter()
                .any(|it| entry.has(it));
            if is_loop && clause(ClauseKind::Seq).is_none() {
                let count = clause(ClauseKind::Collapse).and_then(|it| it.items.first()).map(|it| {
                    let text = accomp_grammar::Text { text: it.text.clone(), span: self.unit.construct.extent };
                    self.facts.integer(&text).and_then(|it| usize::try_from(it).ok()).unwrap_or(1)
                });
                let count = count.or(clause(ClauseKind::Tile).map(|it| it.items.len())).unwrap_or(1);
                let first = self.loops.get(&entry.place.code).copied();
                let inner = |it: &&'a Stmt| {
                    let inside = self.loops.range(self.places.at(it.span.start).code + 1..).next();
                    inside.map(|(_, inner)| *inner).filter(|inner| it.span.contains(inner.span))
                };
                level.nest = std::iter::successors(first, inner).take(count).collect();
            }
        }
        levels
    }

    /// Of directives that stand one under the other, only the last keeps its threads' variables apart.
    fn claims(&self, level: &Level) -> Vec<Claim> {
        let offset = level.nest.first().map_or(self.unit.construct.extent.start, |it| it.span.start);
        let all = Vec::from_iter(level.entries.iter().map(|(_, it)| (it, claims::of(self.facts, it, offset))));
        let is_on_all_teams = |claim: &Claim| {
            let mut teams =
                all.iter().filter(|(it, _)| it.has(Leaf::Teams) || it.has(Leaf::Parallel) && self.to == Model::Omp);
            teams.all(|(_, claims)| claims.iter().any(|it| it.says_the_same_as(claim)))
        };
        let counts = |entry: &Entry, claim: &Claim| match claim.clause.kind {
            _ if entry.line.is_some() => true,
            ClauseKind::Reduction => is_on_all_teams(claim),
            ClauseKind::Private => all.last().is_some_and(|(last, _)| std::ptr::eq(**last, entry)),
            _ => true,
        };
        let mut claims: Vec<Claim> = Vec::new();
        for claim in all.iter().flat_map(|(entry, own)| own.iter().filter(|it| counts(entry, it))) {
            claims.extend(claims.iter().all(|it| !it.says_the_same_as(claim)).then(|| claim.clone()));
        }
        claims
    }

    /// The twin has to share out the loops that the source does, and to repeat no code that the source runs once.
    fn check_threads(&self, wanted: &Levels, written: &Levels) -> Checked<()> {
        let outermost = |levels: &Levels| {
            let is_inner = |first: &Stmt| levels.values().any(|it| it.encloses(first) && it.nest[0].span != first.span);
            let outer = levels.iter().filter(|(_, it)| it.nest.first().is_some_and(|first| !is_inner(first)));
            BTreeSet::from_iter(outer.map(|(&place, _)| place))
        };
        let (Some(own), Some(head)) = (wanted.values().next(), written.values().next()) else {
            return disagrees("is not needed");
        };
        let is_open = |it: &Level| it.nest.is_empty() && !it.has(Leaf::Atomic);
        let has_same_frame =
            is_open(own) && is_open(head) && (self.unit.form == Form::Refused || own.frame() == head.frame());
        if !has_same_frame && !outermost(wanted).is_subset(&outermost(written)) {
            return disagrees("runs a loop in order that its source runs in parallel");
        }
        let shares_nothing = |it: &Level| {
            self.to == Model::Omp
                && !it.has(Leaf::Loop)
                && (it.has(Leaf::Teams) && !it.has(Leaf::Distribute) || it.has(Leaf::Parallel) && !it.has(Leaf::For))
        };
        let is_foreign =
            |it: &Level| it.entries.iter().any(|(_, it)| it.directive.leaves.iter().any(|leaf| leaf.is_opaque()));
        if is_open(head) && !has_same_frame && written.len() == 1 {
            return Err(Finding::Differs("runs all its code in one thread".to_owned()));
        }
        if is_open(head) && !has_same_frame
            || written.values().skip(usize::from(has_same_frame)).any(|it| shares_nothing(it) || is_foreign(it))
        {
            return Err(Finding::Differs("gives the code to the threads in another way".to_owned()));
        }
        let is_counted = |it: &Level| it.has_clause(ClauseKind::NumTeams) || it.has_clause(ClauseKind::NumGangs);
        if has_same_frame && is_counted(own) && !is_counted(head) {
            return disagrees("does not ask for the number of gangs that its source does");
        }
        Ok(())
    }

    /// The lines of a directive inside the kernel that has no twin. None if its loop is left to run in order.
    fn without_twin(
        &self,
        level: &Level,
        wanted: &Levels,
        written: &Levels,
        own: &Piece,
    ) -> Checked<Option<Vec<(LineId, NewDirective)>>> {
        let line = |entry: &Entry| Some((entry.line?, entry.directive.clone()));
        let ends = level.entries.iter().filter_map(|&(position, entry)| {
            let next = own.entries[position + 1..].iter().find(|it| it.directive.leaves == entry.directive.leaves);
            next.filter(|it| it.directive.is_end && it.role().is_none())
        });
        let lines = Vec::from_iter(
            level.entries.iter().map(|it| it.1).filter(|it| it.role().is_none()).chain(ends).filter_map(line),
        );
        let Some(first) = level.nest.first() else {
            let is_in_loop = self.to == Model::Omp && written.values().any(|it| it.has(Leaf::Loop));
            return match level.has(Leaf::Atomic) {
                true if lines.is_empty() || is_in_loop => disagrees("lacks an `atomic` of its source"),
                true => Ok(Some(lines)),
                false if level.has_clause(ClauseKind::Seq) => Ok(None),
                false => Err(Finding::Differs("lacks a directive of the translation".to_owned())),
            };
        };
        let around = Vec::from_iter(written.iter().filter(|(_, it)| it.encloses(first)));
        let has_same_frames =
            around.iter().all(|(place, it)| wanted.get(place).is_some_and(|own| own.frame() == it.frame()))
                && wanted.iter().all(|(place, it)| {
                    !it.encloses(first) || it.nest[0].span == first.span || written.contains_key(place)
                });
        let has_lanes = around.iter().any(|(_, it)| {
            it.has(Leaf::Simd) || it.has_clause(ClauseKind::Vector) || it.has_clause(ClauseKind::Worker)
        });
        let holds_one = |levels: &Levels| {
            levels
                .values()
                .filter_map(|it| it.nest.first())
                .any(|it| first.span.contains(it.span) && it.span != first.span)
        };
        let is_taken = around.iter().any(|(_, it)| it.nest.iter().any(|it| it.span == first.span));
        let is_simple = self
            .claims(level)
            .iter()
            .all(|it| matches!(it.clause.kind, ClauseKind::Private | ClauseKind::Reduction) && it.is_whole());
        if has_lanes || is_taken || holds_one(written) || lines.is_empty() {
            return if around.is_empty() { disagrees("leaves a loop of its source to every gang") } else { Ok(None) };
        }
        if has_same_frames {
            return Ok(Some(lines));
        }
        let has_atomics = wanted.values().any(|it| it.has(Leaf::Atomic));
        let as_simd = |(line, mut directive): (LineId, NewDirective)| {
            directive.leaves = vec![Leaf::Simd];
            directive
                .clauses
                .retain(|it| matches!(it.kind, ClauseKind::Private | ClauseKind::Reduction | ClauseKind::Collapse));
            (line, directive)
        };
        let can_be_simd =
            self.to == Model::Omp && is_simple && level.entries.len() == 1 && !holds_one(wanted) && !has_atomics;
        Ok(can_be_simd.then(|| lines.into_iter().map(as_simd).collect()))
    }

    /// Each thread of the twin's loop runs all of an inner loop, and so needs that loop's private variables.
    fn hoist(&self, level: &Level, claims: Vec<Claim>, written: &Levels, needs: &mut BTreeMap<usize, Vec<Claim>>) {
        let place = level.entries.first().map_or(0, |(_, it)| it.place.code);
        let Some(statement) = self.loops.get(&place) else { return };
        let Some((place, outer)) = written.iter().rfind(|(_, it)| it.encloses(statement)) else { return };
        let is_outside = |it: &Claim| it.variable().is_some_and(|it| !it.is_declared_in(outer.nest[0].span));
        let private =
            claims.into_iter().filter(|it| matches!(it.act, Act::Private | Act::Firstprivate) && is_outside(it));
        needs.entry(*place).or_default().extend(private.chain(self.private_indices(&level.nest, outer)));
    }

    /// In C, the index of a loop that runs in order is shared unless a clause says otherwise.
    fn private_indices(&self, loops: &[&Stmt], outer: &Level) -> Vec<Claim> {
        let (own, is_implied) =
            (indices(self.facts, &outer.nest), self.facts.language.is_fortran() || self.to == Model::Acc);
        let is_shared = |it: &Variable| {
            !is_implied && !own.contains(it) && outer.nest.first().is_some_and(|first| !it.is_declared_in(first.span))
        };
        let claim = |it: Variable| Claim {
            act: Act::Private,
            text: it.key.clone(),
            path: it.key.clone(),
            clause: fixed(ClauseKind::Private, &it.name),
            item: Some(Item::implied(&it)),
            is_present: false,
        };
        indices(self.facts, loops).into_iter().filter(is_shared).map(claim).collect()
    }

    fn is_private_array(&self, claim: &Claim) -> bool {
        claim.act == Act::Private && claim.variable().is_some_and(|it| self.facts.shape(it) == Shape::Array)
    }

    /// Whether each use of a variable is in an inner loop of the twin's that has its own copy.
    fn is_private_further_in(&self, need: &Claim, level: &Level, written: &Levels) -> bool {
        let (Some(variable), Act::Private) = (need.variable(), &need.act) else { return false };
        let has_copy = |it: &&Level| {
            !std::ptr::eq(*it, level)
                && (indices(self.facts, &it.nest).contains(variable)
                    || self.claims(it).iter().any(|it| it.says_the_same_as(need)))
        };
        let inner = Vec::from_iter(written.values().filter(has_copy).filter_map(|it| it.nest.first()));
        self.effects.accesses_of(variable).all(|access| inner.iter().any(|it| it.span.contains(access.span)))
    }

    /// The loops that only the twin runs in parallel have to be independent, and to keep their scalars apart.
    fn check_further_loops(&self, level: &Level, own: Option<&Level>, has: &[Claim]) -> Checked<()> {
        let source = self.levels(&self.unit.source);
        let shared = own.map_or(0, |it| it.nest.len());
        let named = Vec::from_iter(has.iter().filter(|it| it.is_sharing()).filter_map(Claim::variable).cloned());
        for statement in level.nest.iter().skip(shared) {
            let stated = source.get(&self.places.at(statement.span.start).code);
            let is_asserted = source.values().any(|it| it.nest.iter().any(|it| it.span == statement.span))
                || self.unit.construct.syntax().has(Leaf::Kernels)
                    && stated.is_none_or(|it| !it.has_clause(ClauseKind::Seq));
            if !is_asserted && independence(self.facts, statement, &named).is_err() {
                return disagrees("runs a loop in parallel that its source runs in order");
            }
        }
        let is_checked = shared == 0 || self.unit.form == Form::Refused;
        let Some(first) = level.nest.first().filter(|_| is_checked && self.to == Model::Omp) else { return Ok(()) };
        let own = indices(self.facts, &level.nest);
        let has_atomics = source.values().any(|it| it.has(Leaf::Atomic));
        let shared = self.effects.accesses_in(first.span).find(|it| {
            let variable = &it.variable;
            let is_own = own.contains(variable) || named.contains(variable) || variable.is_declared_in(first.span);
            let is_safe = it.is_loop_index && self.facts.language.is_fortran() || has_atomics && it.reduction.is_some();
            it.mode == Mode::Write && it.part == Part::Whole && !is_own && !is_safe
        });
        shared.map_or(Ok(()), |it| disagrees(&format!("shares `{}` among its threads", it.variable.name)))
    }

    /// A mend, with the position of the twin's directive that takes it.
    fn placed(mend: Mend, own: &Level, level: &Level) -> Checked<Option<(usize, Mend)>> {
        let Some(&(first, entry)) = level.entries.first().filter(|_| !mend.is_empty()) else { return Ok(None) };
        let is_there = |it: &Claim| entry.directive.clauses.iter().any(|clause| clause.origin == it.clause.origin);
        // The translation spreads some clauses over several directives, for compilers that need it.
        let fits = |it: &Claim| {
            let fits_any_form =
                matches!(it.clause.kind, ClauseKind::Private | ClauseKind::Reduction) || own.entries.len() == 1;
            it.is_of_data()
                || it.clause.kind == ClauseKind::If
                || level.entries.len() == 1 && fits_any_form && !entry.has(Leaf::Kernels)
        };
        match mend.wrong.iter().all(is_there) && mend.lacking.iter().all(fits) && !level.has(Leaf::Atomic) {
            true => Ok(Some((first, mend))),
            false => disagrees(&mend.describe()),
        }
    }
}
