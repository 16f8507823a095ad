//! Random compute constructs, as yet without data clauses.

use super::dice::Dice;
use super::loops::Iterations;
use super::model::{Clause, Dialect, Directive, Expr, INDICES, Name, Stmt};
use super::scope::{Access, Accumulation, Place, Scope, View};
use super::uses::Uses;
use super::variables::{SCALARS, TOTAL, Variable};

pub struct Region {
    /// `parallel`, `serial` or `kernels`. In OpenMP, the first has `teams` and the second has none.
    pub name: Name,
    /// The sizes, private arrays and reductions.
    pub sharing: Vec<Clause>,
    pub body: Vec<Stmt>,
    /// The scalars whose results return without a data clause.
    pub reduced: Vec<Name>,
    /// In OpenMP, `target` is a directive of its own.
    pub is_split: bool,
}

/// Where code may read a few of the arrays and scalars, and write some of those.
pub fn scope<'d>(dice: &'d Dice, place: Place, dialect: Dialect, arrays: &[Variable]) -> Scope<'d> {
    let mut scope = Scope::new(dice, place, dialect);
    let written = dice.any(arrays.iter().filter(|array| array.rank > 0 && array.exists.is_none())).unwrap();
    for array in arrays {
        let seen = dice.maybe(if array.rank == 0 || array.exists.is_some() { 90 } else { 55 }, || dice.chance(45));
        if array == written || seen.is_some() {
            let access = if array == written || seen == Some(true) { Access::Write } else { Access::Read };
            scope.views.push(View::new(*array, access));
        }
    }
    let scalars = SCALARS.map(|scalar| (scalar, dice.maybe(60, || dice.chance(70))));
    scope.readable = scalars.iter().filter(|(_, seen)| seen.is_some()).map(|(scalar, _)| *scalar).collect();
    if place != Place::AllGangs {
        scope.writable.extend(scalars.iter().filter(|(_, seen)| *seen == Some(true)).map(|(scalar, _)| scalar));
    }
    scope
}

impl Region {
    pub fn random(dice: &Dice, dialect: Dialect, arrays: &[Variable]) -> Self {
        let (name, place, size) = dice.part(|| Self::kind(dice, dialect));
        let mut scope = dice.part(|| scope(dice, place, dialect, arrays));
        if dialect.is_omp() && place == Place::OneGang {
            scope.levels_taken = 1;
        }
        if place == Place::AllGangs {
            dice.part(|| dice.some(45, scope.readable.clone()).into_iter().for_each(|it| scope.accumulate(it, true)));
        }
        if dice.chance(20) && matches!(place, Place::AllGangs | Place::Kernels) {
            scope.accumulators.push((TOTAL, Accumulation::Total));
        }
        let mut sharing: Vec<Clause> = size.map(Clause::text).into_iter().collect();
        let is_one_nest = !dice.chance(50) || place == Place::Unasserted;
        let body = dice.part(|| match place {
            _ if is_one_nest => vec![scope.nest()],
            Place::AllGangs => scope.gang_code(&mut sharing),
            _ => scope.sequence(),
        });
        let is_split = dice.chance(25) && dialect.is_omp();
        if place == Place::AllGangs && (dialect.is_omp() || !is_one_nest || dice.chance(25)) {
            sharing.extend(scope.stated(60, scope.reductions(&Uses::of(&body))));
        }
        let returns = |how| !is_split && matches!(how, Accumulation::Reduction(_) | Accumulation::Total);
        let reduced = scope.accumulators.iter().filter(|(_, how)| returns(*how)).map(|(scalar, _)| *scalar).collect();
        Self { name, sharing, body, reduced, is_split }
    }

    fn kind(dice: &Dice, dialect: Dialect) -> (Name, Place, Option<Name>) {
        let sizes = dialect.by_model(
            ["num_gangs(2)", "num_gangs(n)", "num_workers(2)", "vector_length(32)"],
            ["num_teams(2)", "num_teams(n)", "thread_limit(2)", "thread_limit(32)"],
        );
        match dice.roll(0..=19) {
            0..=4 if dialect.is_omp() => ("serial", Place::OneGang, None),
            0..=11 if dialect.is_omp() => ("parallel", Place::AllGangs, None),
            0..=6 => ("kernels", Place::Kernels, None),
            7 | 8 => ("serial", Place::OneGang, None),
            9 => ("parallel", Place::OneGang, Some("num_gangs(1)")),
            10 => ("parallel", Place::Unasserted, None),
            _ => ("parallel", Place::AllGangs, dice.maybe(25, || dice.pick(sizes))),
        }
    }

    /// The construct in OpenACC, with these other clauses.
    pub fn into_openacc(mut self, dice: &Dice, clauses: Vec<Clause>) -> Stmt {
        let has_copies = self.sharing.iter().any(|clause| !matches!(clause, Clause::Text(_)));
        let clauses = self.sharing.into_iter().chain(clauses);
        if matches!(&self.body[..], [Stmt::Marked(directive, _)] if directive.name == "loop")
            && !has_copies
            && !dice.chance(25)
            && let Some(Stmt::Marked(inner, nest)) = self.body.pop()
        {
            let clauses = inner.clauses.into_iter().chain(clauses).collect();
            return Directive::new(&format!("{} loop", self.name), clauses).on(*nest);
        }
        Stmt::Region(Directive::new(self.name, clauses.collect()), self.body)
    }
}

impl Scope<'_> {
    /// Nests and statements, each of which sees the results of those before it.
    fn sequence(&mut self) -> Vec<Stmt> {
        let dice = self.dice;
        [100, 45, 10].into_iter().filter_map(|percent| dice.maybe(percent, || self.step())).flatten().collect()
    }

    fn step(&mut self) -> Vec<Stmt> {
        match self.dice.roll(0..=9) {
            0 | 1 if self.depth == 0 => {
                let (header, mut inside) = (self.header(INDICES[0]), self.clone());
                inside.enter(std::slice::from_ref(&header), Iterations::Arbitrary, false);
                vec![Stmt::Loop(header, inside.sequence())]
            }
            2 if self.dice.chance(60) => vec![Stmt::If(self.condition(), self.clone().sequence(), vec![])],
            3 | 4 => self.statement(),
            5..=7 if self.has_array_syntax && self.place == Place::Kernels => Vec::from_iter(self.array_statement()),
            _ => vec![self.nest()],
        }
    }

    /// Gang loops with nothing to order them, among statements that each gang runs on its own copies.
    fn gang_code(&mut self, clauses: &mut Vec<Clause>) -> Vec<Stmt> {
        let written: Vec<View> = self.views.extract_if(.., |view| view.access == Access::Write).collect();
        let (dice, mut body) = (self.dice, vec![]);
        if let Some(array) = self.take_work_array() {
            clauses.push(Clause::List("private", vec![array.whole()]));
            body.extend(dice.part(|| self.fill(array)));
            self.views.iter_mut().for_each(|view| view.access = Access::Read);
        }
        for own in written.chunks(dice.pick([3, 3, 1])) {
            for _ in 0..2 {
                body.extend(dice.maybe(30, || self.assign_scalar()).into_iter().flatten());
            }
            let mut inside = self.clone();
            inside.views.extend_from_slice(own);
            body.extend(dice.maybe(100, || inside.gang_loop(self.condition(), clauses)));
        }
        body
    }

    /// Every gang tests the `condition`, so it reads nothing that the loop writes.
    fn gang_loop(&mut self, condition: Expr, clauses: &mut Vec<Clause>) -> Stmt {
        match self.dice.pick([0, 0, 0, 0, 0, 1, 2, 3]) {
            1 => Stmt::If(condition, vec![self.nest()], vec![]),
            2 => {
                let (header, directive) = (self.header(INDICES[0]), self.keep_order());
                self.enter(std::slice::from_ref(&header), Iterations::Unstated, false);
                let outer = Stmt::Loop(header, vec![self.nest()]);
                if let Some(directive) = directive { directive.on(outer) } else { outer }
            }
            3 => self.gang_loop_with_scratch(clauses),
            _ => self.nest(),
        }
    }

    /// A gang loop whose work array is private to the construct, not to the loop.
    fn gang_loop_with_scratch(&mut self, clauses: &mut Vec<Clause>) -> Stmt {
        let (header, array) = (self.header(INDICES[0]), self.spare_arrays.remove(0));
        self.enter(std::slice::from_ref(&header), Iterations::Asserted, false);
        self.levels_taken = 1;
        let mut body = self.fill(array);
        body.extend(self.block());
        let private = Clause::List("private", vec![array.whole()]);
        if !clauses.contains(&private) {
            clauses.push(private);
        }
        let mut directive = self.on_levels(&[0]);
        directive.clauses.extend(self.loop_reductions(&directive, &Uses::of(&body)));
        directive.on(Stmt::Loop(header, body))
    }
}
