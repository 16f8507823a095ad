//! Queues, and the waits that a correct program needs. In OpenMP, a queue is an element that tasks depend on.

use super::memory::Memory;
use super::model::{Clause, Directive, Name, Stmt};

pub type Queue = Name;

/// `async` alone is a queue too, which only a plain `wait` is used for.
const DEFAULT_QUEUE: Queue = "";
const QUEUES: [Queue; 5] = ["1", "1", "2", "n", DEFAULT_QUEUE];

impl Memory<'_> {
    /// Makes the host wait for the queued work on these variables.
    pub fn wait_for(&mut self, names: &[Name]) {
        for name in names {
            if let Some(queue) = self.states[name].queue {
                self.wait(if self.dice.chance(75) { queue } else { DEFAULT_QUEUE });
            }
        }
    }

    pub fn wait_for_all(&mut self) {
        if self.asynchrony > 0 {
            self.wait(DEFAULT_QUEUE);
        }
    }

    fn wait(&mut self, queue: Queue) {
        let directive = match self.dialect.is_omp() {
            true => {
                Directive::new("taskwait", Vec::from_iter((queue != DEFAULT_QUEUE).then(|| self.depend("in", queue))))
            }
            false => Directive::new(&on_queue("wait", queue), vec![]),
        };
        self.code.push(Stmt::Standalone(directive));
        for state in self.states.values_mut().filter(|state| queue == DEFAULT_QUEUE || state.queue == Some(queue)) {
            state.queue = None;
        }
    }

    /// The clauses of an operation that follows all earlier ones on these variables.
    pub fn order(&mut self, names: &[Name], may_be_queued: bool) -> Vec<Clause> {
        let (dice, is_omp) = (self.dice, self.dialect.is_omp());
        let latest = names.iter().find_map(|name| self.states[name].queue);
        let choose = || latest.filter(|_| dice.chance(50)).unwrap_or_else(|| dice.pick(QUEUES));
        let queue = dice.maybe(self.asynchrony, choose).filter(|_| may_be_queued);
        let mut awaited = vec![];
        for name in names {
            let Some(other) = self.states[name].queue.filter(|&other| Some(other) != queue) else { continue };
            match (dice.pick([0, 1, 2]), queue) {
                _ if awaited.contains(&other) => {}
                (1, _) if other != DEFAULT_QUEUE => awaited.push(other),
                (2, Some(queue)) if !is_omp => {
                    let join = Directive::new(&on_queue("wait", other), vec![Clause::text(on_queue("async", queue))]);
                    self.code.push(Stmt::Standalone(join));
                }
                _ => self.wait_for(&[name]),
            }
        }
        names.iter().for_each(|name| self.state(name).queue = queue);
        if is_omp {
            let own = queue.into_iter().flat_map(|queue| [Clause::text("nowait"), self.depend("inout", queue)]);
            return awaited.iter().map(|other| self.depend("in", other)).chain(own).collect();
        }
        let waits = (!awaited.is_empty()).then(|| on_queue("wait", &awaited.join(", ")));
        waits.into_iter().chain(queue.map(|queue| on_queue("async", queue))).map(Clause::text).collect()
    }

    fn depend(&self, kind: &str, queue: Queue) -> Clause {
        let index = if queue == DEFAULT_QUEUE { "3" } else { queue };
        match self.dialect.is_fortran() {
            true => Clause::text(format!("depend({kind}: queues({index}))")),
            false => Clause::text(format!("depend({kind}: queues_@[{index}])")),
        }
    }
}

fn on_queue(word: &str, queue: &str) -> String {
    if queue == DEFAULT_QUEUE { word.to_owned() } else { format!("{word}({queue})") }
}
