//! Random loops, with the directives that their bodies allow.

use super::model::{Clause, Directive, Expr, Header, INDICES, N, Name, Stmt};
use super::scope::{Access, Accumulation, Place, Scope, View, within_bounds};
use super::uses::Uses;
use super::variables::{SCALARS, Variable};

const GANG: usize = 0;
const LEVELS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Iterations {
    /// The directive says that they are independent.
    Asserted,
    /// They are independent but for the last values of scalars, and nothing says so.
    Unstated,
    Arbitrary,
}

impl Scope<'_> {
    pub fn nest(&mut self) -> Stmt {
        use Iterations::{Arbitrary, Asserted, Unstated};
        let iterations = match self.place {
            Place::Host => Arbitrary,
            Place::AllGangs => Asserted,
            _ if !self.has_free_level() => Arbitrary,
            Place::Unasserted => self.dice.pick([Unstated, Arbitrary]),
            Place::Kernels => self.dice.pick([Asserted, Unstated, Unstated, Arbitrary]),
            Place::OneGang => self.dice.pick([Asserted, Asserted, Asserted, Unstated, Arbitrary]),
        };
        let (dice, mut inside) = (self.dice, self.clone());
        let mut directive =
            dice.part(|| if iterations == Asserted { Some(inside.take_levels()) } else { self.keep_order() });
        let count = if iterations == Asserted { self.dice.pick([1, 1, 1, 1, 2, 2, 3]) } else { 1 };
        let indices = &INDICES[self.depth..INDICES.len().min(self.depth + count)];
        let headers: Vec<Header> = dice.part(|| indices.iter().map(|index| self.header(index)).collect());
        dice.part(|| inside.enter(&headers, iterations, self.has_reduction_results(directive.as_ref())));

        let work = dice.part(|| directive.as_ref().and_then(|_| inside.take_work_array()));
        let mut body = dice.part(|| work.map_or(vec![], |array| inside.fill(array)));
        if dice.chance(30) && body.is_empty() && inside.depth < 3 {
            body.push(dice.part(|| inside.nest()));
        } else {
            body.extend(dice.part(|| inside.block()));
        }

        let mut private = vec![];
        if let Some(directive) = &mut directive {
            private = dice.part(|| self.state_sharing(&inside, &Uses::of(&body), work, directive));
            directive.clauses.extend(self.join(headers.len()).filter(|_| iterations == Asserted));
        }
        if iterations != Asserted && headers.iter().all(always_runs) {
            inside.readable.iter().filter(|scalar| !private.contains(scalar)).for_each(|scalar| self.define(scalar));
        }
        let nest = headers.into_iter().rfold(body, |body, header| vec![Stmt::Loop(header, body)]).remove(0);
        match directive {
            Some(directive) => directive.on(nest),
            None => nest,
        }
    }

    /// An OpenMP loop has to name its level.
    fn has_free_level(&self) -> bool {
        !self.dialect.is_omp() || self.levels_taken < LEVELS
    }

    /// The directive of an independent loop, for the scope of its body.
    fn take_levels(&mut self) -> Directive {
        let percent = self.dice.pick([0, 45, 45, 70]);
        let mut levels = self.dice.some(percent, self.levels_taken..LEVELS);
        if self.levels_taken == GANG && self.dice.chance(25) {
            levels = vec![GANG];
        }
        if self.dialect.is_omp() && levels.is_empty() {
            levels.push(self.levels_taken.max(1));
        }
        if self.dialect.is_omp() && self.levels_taken == GANG && levels[0] != GANG {
            levels.insert(0, GANG);
        }
        // The outermost independent loop is a gang loop whatever it says.
        self.levels_taken = levels.last().map_or(self.levels_taken.max(1), |last| last + 1);
        self.on_levels(&levels)
    }

    pub fn on_levels(&self, levels: &[usize]) -> Directive {
        let threads = if self.dialect.is_fortran() { "parallel do" } else { "parallel for" };
        let names = self.dialect.by_model(["gang", "worker", "vector"], ["distribute", threads, "simd"]);
        let words = levels.iter().map(|&level| names[level]);
        if self.dialect.is_omp() {
            return Directive::new(&Vec::from_iter(words).join(" "), vec![]);
        }
        let independent = (self.place == Place::Kernels || self.dice.chance(10)).then_some("independent");
        Directive::new("loop", words.chain(independent).map(Clause::text).collect())
    }

    /// The directive, if there is one, of a loop that may have dependences.
    pub fn keep_order(&self) -> Option<Directive> {
        let clauses = match self.dice.pick([0, 0, 0, 1, 2, 3]) {
            _ if self.place == Place::Host || self.dialect.is_omp() => return None,
            1 => vec![Clause::text("seq")],
            // Gangs that shared an inner loop would all run the code around it.
            2 if self.place != Place::AllGangs && (self.place != Place::Unasserted || self.depth == 0) => {
                vec![Clause::text("auto")]
            }
            3 if self.place == Place::Kernels => vec![],
            _ => return None,
        };
        Some(Directive::new("loop", clauses))
    }

    /// Outside `kernels`, a reduction across gangs is complete only when the region ends.
    fn has_reduction_results(&self, directive: Option<&Directive>) -> bool {
        let is_gang = directive.is_some_and(|it| it.clauses.contains(&Clause::text("gang")));
        self.place == Place::Kernels || (self.place != Place::AllGangs && !is_gang)
    }

    pub fn header(&self, index: Name) -> Header {
        let (one, outer) = (Expr::Number(1), self.dice.any(&INDICES[..self.depth]).map(|index| Expr::Scalar(index)));
        match (if self.dice.chance(45) { self.dice.roll(0..=6) } else { 7 }, outer, self.dice.any(&self.readable)) {
            (0, Some(outer), _) => Header::new(index, one, outer.plus(-1)),
            (1, Some(outer), _) => Header::new(index, outer, N),
            (2, _, Some(scalar)) => Header::new(index, one, within_bounds(Expr::Scalar(scalar))),
            (3, ..) => Header { index, first: N, last: one, stride: self.dice.pick([-1, -1, -2]) },
            (4, ..) => Header { index, first: one, last: N, stride: self.dice.roll(2..=3) },
            (5, ..) => Header::new(index, Expr::Number(2), N.plus(-1)),
            (6, ..) => Header::new(index, one, Expr::Number(3)),
            _ => Header::new(index, one, N),
        }
    }

    /// Narrows the scope to that of one iteration.
    pub fn enter(&mut self, headers: &[Header], iterations: Iterations, may_accumulate: bool) {
        self.depth += headers.len();
        // C evaluates a bound again and again.
        let bounds = Uses::of(&headers.iter().map(|it| Stmt::Observe(it.last.clone())).collect::<Vec<_>>());
        self.writable.retain(|scalar| !bounds.has(scalar));
        if iterations == Iterations::Arbitrary {
            return;
        }
        let is_asserted = iterations == Iterations::Asserted;
        headers.iter().for_each(|header| self.separate(header.index, is_asserted));
        let live: Vec<Name> = self.writable.iter().copied().filter(|scalar| !self.is_dead(scalar)).collect();
        for scalar in live {
            if may_accumulate && self.dice.chance(45) {
                self.accumulate(scalar, is_asserted);
            } else if !is_asserted && SCALARS.contains(&scalar) && self.dice.chance(30) {
                // It serves as a temporary whose last value is needed.
                self.readable.retain(|&other| other != scalar);
            } else {
                self.writable.retain(|&other| other != scalar);
            }
        }
        if is_asserted && self.place == Place::AllGangs {
            self.place = Place::OneGang;
        }
    }

    pub fn take_work_array(&mut self) -> Option<Variable> {
        if self.depth < INDICES.len() && self.dice.chance(18) { self.spare_arrays.pop() } else { None }
    }

    /// Gives a private array its values.
    pub fn fill(&mut self, array: Variable) -> Vec<Stmt> {
        let (index, mut inside) = (INDICES[self.depth], self.clone());
        inside.depth += 1;
        let store = Stmt::Assign(Expr::Part(array, vec![Expr::Scalar(index)]), inside.value());
        let mut filling = Stmt::Loop(Header::new(index, Expr::Number(1), N), vec![store]);
        if matches!(self.place, Place::OneGang | Place::Kernels) && self.has_free_level() && self.dice.chance(60) {
            filling = inside.take_levels().on(filling);
        }
        self.views.push(View::new(array, Access::Write));
        [filling].into_iter().chain(self.pause()).collect()
    }

    /// States some of what OpenACC's compilers infer, or all of it for OpenMP. Returns the private scalars.
    fn state_sharing(
        &self,
        inside: &Self,
        uses: &Uses,
        work: Option<Variable>,
        directive: &mut Directive,
    ) -> Vec<Name> {
        let percent = self.dice.pick([0, 50, 100]);
        let temporaries = self.writable.iter().filter(|scalar| self.is_dead(scalar));
        let private = self.stated(percent, temporaries.copied().filter(|scalar| uses.writes(scalar)));
        let indices = self.stated(percent / 2, INDICES[inside.depth..].iter().filter(|index| uses.writes(index)));
        let scalars = private.iter().chain(indices).map(|scalar| Expr::Scalar(scalar));
        let items: Vec<Expr> = scalars.chain(work.map(Variable::whole)).collect();
        directive.clauses.extend((!items.is_empty()).then_some(Clause::List("private", items)));
        directive.clauses.extend(inside.loop_reductions(directive, uses));
        private
    }

    pub fn stated<T>(&self, percent: i32, facts: impl IntoIterator<Item = T>) -> Vec<T> {
        if self.dialect.is_omp() { facts.into_iter().collect() } else { self.dice.some(percent, facts) }
    }

    /// No compiler infers the reduction of a total. `distribute` leaves all of them to its `teams`.
    pub fn loop_reductions(&self, directive: &Directive, uses: &Uses) -> Vec<Clause> {
        let all = if directive.name == "distribute" { vec![] } else { self.reductions(uses) };
        let (totals, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|clause| *clause == Clause::Total);
        [self.stated(70, others), totals].concat()
    }

    pub fn reductions(&self, uses: &Uses) -> Vec<Clause> {
        let clause = |&(scalar, how): &(Name, Accumulation)| match how {
            Accumulation::Reduction(operator) if uses.writes(scalar) => Some(Clause::Reduction(operator, scalar)),
            Accumulation::Total if uses.writes(scalar) => Some(Clause::Total),
            _ => None,
        };
        self.accumulators.iter().filter_map(clause).collect()
    }

    fn join(&self, loops: usize) -> Option<Clause> {
        if !self.dialect.is_omp() && self.dice.chance(if loops > 1 { 25 } else { 4 }) {
            let sizes: Vec<_> = (0..loops).map(|_| self.dice.pick(["2", "4", "*"])).collect();
            return Some(Clause::text(format!("tile({})", sizes.join(", "))));
        }
        (loops > 1).then(|| Clause::text(format!("collapse({loops})")))
    }
}

/// Only a triangular loop ends below where it starts.
fn always_runs(header: &Header) -> bool {
    !INDICES.iter().any(|index| header.last == Expr::Scalar(index).plus(-1))
}
