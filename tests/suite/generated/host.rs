//! What the host does between compute constructs.

use super::memory::{Memory, Side};
use super::model::{Clause, Expr, Header, INDICES, N, Name, Operator, Stmt};
use super::regions;
use super::scope::Place;
use super::uses::Uses;
use super::variables::Variable;

impl Memory<'_> {
    pub fn host_code(&mut self) {
        let code = regions::scope(self.dice, Place::Host, self.dialect, &self.variables.arrays).block();
        self.prepare_host(&Uses::of(&code));
        self.code.extend(code);
    }

    /// Moves a box of an array to the host and perhaps back, while the rest of the host's copy may be old.
    pub fn exchange_part(&mut self) {
        let suits =
            |array: &&Variable| self.states[array.name].is_present() && array.rank > 0 && array.exists.is_none();
        let Some(&array) = self.dice.any(self.variables.arrays.iter().filter(suits)) else { return };
        let bounds = |index| {
            let (first, last) = self.dice.pick([(1, N), (2, N.plus(-1)), (3, Expr::Number(3)), (2, Expr::Number(4))]);
            Header::new(index, Expr::Number(first), last)
        };
        let headers: Vec<Header> = INDICES[..array.rank].iter().copied().map(bounds).collect();
        let part = Expr::Part(array, headers.iter().map(|it| it.first.clone().to(it.last.clone())).collect());
        let element = Expr::Part(array, headers.iter().map(|it| Expr::Scalar(it.index)).collect());
        if self.states[array.name].stale != Some(Side::Device) {
            self.update(Side::Host, array.name, part.clone());
        }
        self.wait_for(&[array.name]);
        let changes = self.dice.chance(60);
        let visit =
            if changes { Stmt::Update(element, Operator::Add, Expr::Number(7)) } else { Stmt::Observe(element) };
        self.code.push(headers.into_iter().rfold(visit, |inner, header| Stmt::Loop(header, vec![inner])));
        if changes {
            self.update(Side::Device, array.name, part);
        }
    }

    /// An `update` that would do harm if it did anything.
    pub fn idle_update(&mut self, name: Name) {
        let state = self.states[name];
        let (kind, guard) = match state.stale {
            Some(Side::Host) => ("device", Some(self.condition(false))),
            Some(Side::Device) => ("self", Some(self.condition(false))),
            None if state.is_present() || state.queue.is_some() => return,
            None => ("self", self.dialect.by_model(Some(Clause::text("if_present")), None)),
        };
        let clauses = [self.clause(kind, name)].into_iter().chain(guard).collect();
        self.code.push(Stmt::Standalone(self.directive("update", clauses)));
    }
}
