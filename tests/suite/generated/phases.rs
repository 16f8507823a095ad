//! A random case: phases on the host and on the device, inside data regions, time loops, aliases and procedures.

use std::collections::BTreeMap;
use std::mem;

use super::dice::{Choice, Dice};
use super::helpers::Helper;
use super::memory::{Memory, Side, State};
use super::model::{Alias, Case, Clause, Dialect, Expr, Header, Name, Stmt, Style, TIME_STEP};
use super::totals::Total;
use super::uses::Uses;
use super::variables::{Home, OBJECT, ObjectAccess, Shape, Storage, Variable, Variables};
use crate::programs::compilers::Frontend;

pub fn case(dice: &Dice, dialect: Dialect) -> Case {
    let variables = dice.part(|| Variables::random(dice, dialect));
    let style = Style {
        is_terse: !dice.chance(50),
        declares_indices_in_loops: dice.chance(40),
        states_intents: dice.chance(50),
        has_several_files: dice.chance(35),
    };
    let (helper, total) = (dice.part(|| Helper::random(dice, dialect)), dice.part(|| Total::random(dice, dialect)));
    let n = dice.roll(5..=9);
    // Two queues could each map a part of the object.
    let may_queue = !(dialect.is_omp() && variables.all().any(|variable| variables.is_loose(variable)));
    let memory = Memory {
        dice,
        dialect,
        variables: &variables,
        states: variables.all().map(|it| (it.name, State::at_start(it, &variables, dialect))).collect(),
        asynchrony: dice.pick([0, 0, 0, 0, 0, 0, 50, 90]) * i32::from(may_queue),
        aliases: BTreeMap::new(),
        is_in_callee: false,
        code: vec![],
    };
    let regions_left = dice.any([1, 1, 1, 1, 1, 2, 2, 3]).unwrap();
    let mut writer = Writer { dice, memory, procedures: vec![], regions_left, nesting: 0, is_in_time_loop: false };
    let main = writer.main();
    let (procedures, has_queues) = (writer.procedures, writer.memory.asynchrony > 0);
    Case { dialect, n, variables, helper, total, procedures, main, has_queues, style }
}

struct Writer<'d> {
    dice: &'d Dice,
    memory: Memory<'d>,
    procedures: Vec<Vec<Stmt>>,
    /// Compute constructs are what takes time to compile.
    regions_left: u32,
    nesting: u32,
    is_in_time_loop: bool,
}

impl Writer<'_> {
    fn main(&mut self) -> Vec<Stmt> {
        let (dice, variables) = (self.dice, self.memory.variables);
        dice.part(|| {
            while self.regions_left > 0 {
                self.phase();
            }
        });
        let on_host = State { stale: Some(Side::Device), ..State::default() };
        variables.all().for_each(|variable| dice.part(|| self.memory.restore(variable.name, on_host)));
        self.memory.wait_for_all();
        let mut code = mem::take(&mut self.memory.code);
        if variables.object.is_held && Uses::of(&code).has(OBJECT) {
            let link = (variables.object.shape == Shape::Linked).then_some(Expr::Link);
            for part in link.into_iter().chain([Expr::Object]) {
                let directive = |name, kind| self.memory.directive(name, vec![Clause::List(kind, vec![part.clone()])]);
                code.insert(0, Stmt::Standalone(directive("enter data", "copyin")));
                code.push(Stmt::Standalone(directive("exit data", "delete")));
            }
        }
        code
    }

    /// A phase that is revoked still uses up its regions, or others would take its place.
    fn phase(&mut self) {
        let (dice, states) = (self.dice, self.memory.states.clone());
        let (statements, procedures) = (self.memory.code.len(), self.procedures.len());
        dice.part(|| self.any_phase());
        if !dice.chance(100) {
            self.memory.states = states;
            self.memory.code.truncate(statements);
            self.procedures.truncate(procedures);
        }
    }

    fn any_phase(&mut self) {
        let (dice, variables) = (self.dice, self.memory.variables);
        let variable = dice.any(variables.all().chain(variables.arrays.iter().copied())).unwrap();
        let (name, state) = (variable.name, self.memory.states[variable.name]);
        let (kind, contents, is_enclosed) = (dice.roll(0..=22), dice.fork(), dice.chance(100));
        let may_nest = self.nesting < 3 && self.regions_left > 0;
        let is_idle_exit = self.memory.has_two_counts(name) && state.queue.is_none() && dice.chance(15);
        match kind {
            0..=9 if may_nest && !is_enclosed => self.phases(contents),
            0..=3 if may_nest => self.data_region(contents),
            4 if may_nest && !self.is_in_time_loop => self.time_loop(contents),
            5..=7 if may_nest => self.call(contents),
            8 | 9 if may_nest => self.alias(variable, contents),
            10..=12 if self.memory.can_be_held(name) => self.memory.enter_data(name),
            13 | 14 if state.dynamic > 0 || is_idle_exit => self.memory.exit_data(name),
            15 => self.memory.host_code(),
            16 | 17 => self.memory.exchange_part(),
            18 => self.memory.idle_update(name),
            _ if self.regions_left > 0 => dice.within(contents, || self.compute()),
            _ => {}
        }
    }

    fn compute(&mut self) {
        self.regions_left -= 1;
        self.memory.compute();
    }

    /// A few phases, with a compute construct among them.
    fn phases(&mut self, stream: Choice) {
        let (dice, before) = (self.dice, self.regions_left);
        self.nesting += 1;
        dice.within(stream, || {
            let mut count = dice.roll(1..=3);
            while count > 0 || self.regions_left == before {
                self.phase();
                count -= 1;
            }
        });
        self.nesting -= 1;
    }

    fn block(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let outer = mem::take(&mut self.memory.code);
        write(self);
        mem::replace(&mut self.memory.code, outer)
    }

    fn call(&mut self, contents: Choice) {
        let (variables, callers) = (self.memory.variables, self.memory.states.clone());
        let aliases = mem::take(&mut self.memory.aliases);
        let was_in_callee = mem::replace(&mut self.memory.is_in_callee, true);
        let (own, shared): (Vec<Variable>, Vec<Variable>) = variables.all().partition(|it| it.home == Home::Own);
        own.iter().for_each(|it| *self.memory.state(it.name) = State::default());
        shared.iter().for_each(|it| self.memory.state(it.name).visible = u32::from(it.home == Home::Declared));
        let body = self.block(|writer| {
            writer.phases(contents);
            own.iter().for_each(|it| writer.memory.restore(it.name, State::default()));
            // OpenMP's tasks may not outlive the variables of the procedure that made them.
            if writer.memory.dialect.is_omp() {
                writer.memory.wait_for_all();
            }
        });
        own.iter().for_each(|it| *self.memory.state(it.name) = callers[it.name]);
        shared.iter().for_each(|it| self.memory.state(it.name).visible = callers[it.name].visible);
        (self.memory.aliases, self.memory.is_in_callee) = (aliases, was_in_callee);

        let mut uses = Uses::of(&body);
        uses.names.retain(|&name, _| name == OBJECT || shared.iter().any(|it| it.name == name));
        if variables.object.access == ObjectAccess::This && variables.all().any(|it| it.home == Home::Member) {
            uses.note(OBJECT, true);
        }
        self.memory.code.push(Stmt::Call(self.procedures.len(), uses));
        self.procedures.push(body);
    }

    fn time_loop(&mut self, contents: Choice) {
        let before = self.memory.states.clone();
        self.is_in_time_loop = true;
        let body = self.block(|writer| {
            writer.phases(contents);
            before.into_iter().for_each(|(name, state)| writer.memory.restore(name, state));
        });
        self.is_in_time_loop = false;
        self.memory.code.push(Stmt::Loop(Header::new(TIME_STEP, Expr::Number(1), Expr::Number(2)), body));
    }

    fn data_region(&mut self, contents: Choice) {
        let (dice, variables, is_omp) = (self.dice, self.memory.variables, self.memory.dialect.is_omp());
        let holds = !dice.chance(8);
        // A scalar in a clause counts as mapped for the constructs inside, whatever the condition says.
        let percent = |name| if variables.array(name).is_some() { 60 } else { 25 * i32::from(holds) };
        let choose = |&name: &Name| dice.maybe(percent(name), || (name, self.memory.data_kind(name)));
        let mut kinds: Vec<(Name, Name)> = self.memory.states.keys().filter_map(choose).collect();
        kinds.retain(|(name, _)| self.memory.can_be_held(name));
        if kinds.is_empty() {
            return self.phases(contents);
        }
        let mut clauses: Vec<Clause> = kinds.iter().map(|(name, kind)| self.memory.clause(kind, name)).collect();
        clauses.extend((!holds || dice.chance(8)).then(|| self.memory.condition(holds)));
        let held = if holds { &kinds[..] } else { &[] };
        for &(name, kind) in held {
            let is_new = !self.memory.states[name].is_present();
            self.memory.wait_for((is_new || is_omp).then_some(name).as_slice());
            let state = self.memory.state(name);
            if is_new {
                state.stale = matches!(kind, "create" | "copyout").then_some(Side::Device);
            }
            state.structured += 1;
            state.visible += 1;
        }
        let body = self.block(|writer| {
            writer.phases(contents);
            held.iter().for_each(|(name, kind)| writer.release(name, kind));
        });
        self.memory.code.push(Stmt::Region(self.memory.directive("data", clauses), body));
    }

    fn release(&mut self, name: Name, kind: Name) {
        let is_last = self.memory.states[name].references() == 1;
        if is_last {
            self.memory.prepare_removal(name, matches!(kind, "copy" | "copyout"));
        }
        self.memory.wait_for((is_last || self.memory.dialect.is_omp()).then_some(name).as_slice());
        self.memory.state(name).structured -= 1;
        self.memory.state(name).visible -= 1;
    }

    fn alias(&mut self, variable: Variable, contents: Choice) {
        let Some(alias) = self.dice.any(self.possible_aliases(variable)) else { return self.phases(contents) };
        let mut names = vec![(variable.name, alias)];
        if let Alias::Swap(other) = alias {
            names.push((other.name, Alias::Swap(variable)));
        }
        // Only OpenACC for C is sure to have read a pointer by the time that its directive returns.
        let awaited = match self.memory.dialect.is_omp() || self.memory.dialect.is_fortran() {
            true => names.iter().map(|(name, _)| *name).collect(),
            false => vec![],
        };
        self.memory.wait_for(&awaited);
        let outer = self.memory.aliases.clone();
        self.memory.aliases.extend(names);
        let visible = mem::take(&mut self.memory.state(variable.name).visible);
        let body = self.block(|writer| {
            // A member that entered the device under another name would not be attached.
            match variable.home == Home::Member {
                true => writer.dice.within(contents, || writer.compute()),
                false => writer.phases(contents),
            }
            writer.memory.wait_for(&awaited);
        });
        (self.memory.aliases, self.memory.state(variable.name).visible) = (outer, visible);
        self.memory.code.push(Stmt::Aliased(variable, alias, body));
    }

    fn possible_aliases(&self, variable: Variable) -> Vec<Alias> {
        let Memory { dialect, variables, aliases, is_in_callee, .. } = &self.memory;
        let is_free = |it: &Variable| !aliases.contains_key(it.name) && it.exists.is_none() && !variables.is_loose(*it);
        if !is_free(&variable) {
            return vec![];
        }
        let has_references = dialect.frontend != Frontend::C;
        if variable.rank == 0 {
            // OpenMP lets no associate name be private, as a scalar in `target` would be.
            let is_allowed = has_references && !(dialect.is_fortran() && dialect.is_omp());
            let is_plain = variable.name.starts_with('s') && variable.home != Home::Declared;
            return Vec::from_iter((is_allowed && is_plain).then_some(Alias::Reference));
        }
        let is_pointer = |it: &Variable| it.storage == Storage::Pointer;
        let is_swappable = |it: &Variable| is_pointer(it) && it.home == Home::Passed && is_free(it) && !is_in_callee;
        let is_twin = |it: &&Variable| {
            is_swappable(it) && is_swappable(&variable) && Variable { name: variable.name, ..**it } == variable
        };
        let twins = variables.arrays.iter().filter(is_twin).filter(|it| it.name != variable.name);
        let is_dummy = *is_in_callee && variable.home == Home::Passed;
        let has_pointers = !dialect.is_fortran() || variable.is_target || (is_pointer(&variable) && !is_dummy);
        let others = [has_pointers.then_some(Alias::Pointer), has_references.then_some(Alias::Reference)];
        twins.flat_map(|twin| [Alias::Swap(*twin); 4]).chain(others.into_iter().flatten()).collect()
    }
}
