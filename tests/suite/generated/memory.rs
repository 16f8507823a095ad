//! Follows where each variable's current value is, and writes the transfers that a correct program needs.

use std::collections::BTreeMap;

use super::dice::Dice;
use super::model::{Alias, Clause, Dialect, Directive, Expr, N, Name, Stmt};
use super::queues::Queue;
use super::variables::{Home, Passing, Storage, Variable, Variables};

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Host,
    Device,
}

#[derive(Clone, Copy, Default)]
pub struct State {
    pub structured: u32,
    pub dynamic: u32,
    /// How many of the structured references the code at hand can see.
    pub visible: u32,
    /// The copy that is out of date, of a variable that is present.
    pub stale: Option<Side>,
    /// Where the last operation on it may still be running.
    pub queue: Option<Queue>,
}

impl State {
    /// When the program has filled the variable and put the object on the device.
    pub fn at_start(variable: Variable, variables: &Variables, dialect: Dialect) -> Self {
        // OpenMP maps allocatable members with their structure.
        let is_deep = dialect.is_omp() && dialect.is_fortran() && variable.storage == Storage::Allocated;
        match variable.home {
            Home::Declared => Self { structured: 1, visible: 1, stale: Some(Side::Device), ..Self::default() },
            Home::Member if variables.object.is_held && (is_deep || !variable.is_dynamic()) => {
                Self { structured: 1, ..Self::default() }
            }
            _ => Self::default(),
        }
    }

    pub fn references(self) -> u32 {
        self.structured + self.dynamic
    }

    pub fn is_present(self) -> bool {
        self.references() > 0
    }
}

pub struct Memory<'d> {
    pub dice: &'d Dice,
    pub dialect: Dialect,
    pub variables: &'d Variables,
    pub states: BTreeMap<Name, State>,
    /// The chance that an operation is queued, in percent.
    pub asynchrony: i32,
    /// The variables that the code at hand knows by another name.
    pub aliases: BTreeMap<Name, Alias>,
    pub is_in_callee: bool,
    /// The statements of the innermost open block.
    pub code: Vec<Stmt>,
}

impl Memory<'_> {
    pub fn state(&mut self, name: Name) -> &mut State {
        self.states.get_mut(name).unwrap()
    }

    /// A C pointer does not tell how much it points to.
    pub fn has_known_size(&self, array: Variable) -> bool {
        let has_decayed = self.is_in_callee && array.home == Home::Passed && array.passing != Passing::Reference;
        let is_pointer = array.is_dynamic() || has_decayed || self.aliases.get(array.name) == Some(&Alias::Pointer);
        self.dialect.is_fortran() || !is_pointer
    }

    /// Whether it may stay on the device between compute constructs. A structure that is there in part cannot grow.
    pub fn can_be_held(&self, name: Name) -> bool {
        let is_part =
            |array: Variable| self.variables.is_loose(array) && (self.dialect.is_omp() || !array.is_dynamic());
        !self.variables.array(name).is_some_and(is_part)
    }

    /// How a data clause names a variable.
    pub fn item(&self, name: Name) -> Expr {
        let Some(array) = self.variables.array(name) else { return Expr::Scalar(name) };
        match array.exists {
            // An array that is not there has no sections, and OpenMP maps no elements behind a null pointer.
            Some(_) if self.dialect.is_fortran() => return array.whole(),
            Some(_) if self.dialect.is_omp() => return Expr::IfExists(array),
            _ => {}
        }
        if array.rank == 0 || (self.has_known_size(array) && !array.is_sectioned && !self.dice.chance(35)) {
            return array.whole();
        }
        let mut subscripts = vec![Expr::All; array.rank];
        if array.is_sectioned {
            subscripts[0] = Expr::Number(1).to(N);
        } else if self.dice.chance(50) {
            subscripts[0] = Expr::Number(0).to(N.plus(1));
        }
        Expr::Part(array, subscripts)
    }

    pub fn clause(&self, kind: Name, name: Name) -> Clause {
        Clause::List(kind, vec![self.dice.part(|| self.item(name))])
    }

    /// An `if` clause whose value the translator cannot know.
    pub fn condition(&self, holds: bool) -> Clause {
        Clause::text(if holds { "if(n > 1)" } else { "if(n < 1)" })
    }

    pub fn directive(&self, name: &str, clauses: Vec<Clause>) -> Directive {
        Directive::new(&format!("{}{name}", self.dialect.by_model("", "target ")), clauses)
    }

    /// Writes a standalone directive that moves or allocates the variables `touched`.
    fn transfer(&mut self, name: &str, mut clauses: Vec<Clause>, touched: &[Name], may_be_queued: bool) {
        let dice = self.dice;
        clauses.extend(dice.chance(8).then(|| self.condition(true)));
        clauses.extend(dice.part(|| self.order(touched, may_be_queued)));
        self.code.push(Stmt::Standalone(self.directive(name, clauses)));
    }

    /// In OpenMP, a deferred directive counts late too, so none may be pending.
    fn count(&mut self, directive: &str, clauses: Vec<Clause>, name: Name, moves_data: bool) {
        let is_omp = self.dialect.is_omp();
        self.transfer(directive, clauses, (moves_data || is_omp).then_some(name).as_slice(), !is_omp);
    }

    pub fn update(&mut self, side: Side, name: Name, item: Expr) {
        let kind = if side == Side::Device { "device" } else { self.dice.pick(["self", "host"]) };
        self.transfer("update", vec![Clause::List(kind, vec![item])], &[name], true);
    }

    pub fn refresh(&mut self, side: Side, name: Name) {
        if self.states[name].stale == Some(side) {
            let dice = self.dice;
            dice.part(|| self.update(side, name, self.item(name)));
            self.state(name).stale = None;
        }
    }

    pub fn bring_to_host(&mut self, names: &[Name]) {
        names.iter().for_each(|name| self.refresh(Side::Host, name));
        self.wait_for(names);
    }

    pub fn note_write(&mut self, side: Side, name: Name) {
        let other = if side == Side::Host { Side::Device } else { Side::Host };
        let state = self.state(name);
        state.stale = state.is_present().then_some(other);
    }

    pub fn enter_data(&mut self, name: Name) {
        let (kind, is_new) = (self.dice.pick(["copyin", "copyin", "create"]), !self.states[name].is_present());
        self.count("enter data", vec![self.clause(kind, name)], name, is_new);
        self.state(name).dynamic += 1;
        if is_new && kind == "create" {
            self.state(name).stale = Some(Side::Device);
        }
    }

    /// OpenACC's exits leave alone what a data region holds. A member shares its counts with its object.
    pub fn has_two_counts(&self, name: Name) -> bool {
        let is_apart = |variable: Variable| !matches!(variable.home, Home::Member | Home::Declared);
        !self.dialect.is_omp() && self.variables.get(name).is_some_and(is_apart)
    }

    pub fn exit_data(&mut self, name: Name) {
        let state = self.states[name];
        let finalizes = self.dice.chance(25) && (state.structured == 0 || self.has_two_counts(name));
        let is_last = state.structured == 0 && state.dynamic > 0 && (finalizes || state.dynamic == 1);
        let kind = match self.dice.pick(["copyout", "delete"]) {
            _ if finalizes && self.dialect.is_omp() => "discard",
            kind => kind,
        };
        if is_last {
            self.prepare_removal(name, kind == "copyout");
        }
        let finalize = (finalizes && !self.dialect.is_omp()).then(|| Clause::text("finalize"));
        self.count("exit data", [self.clause(kind, name)].into_iter().chain(finalize).collect(), name, is_last);
        self.state(name).dynamic = if finalizes { 0 } else { state.dynamic.saturating_sub(1) };
    }

    /// Sees to it that the host is left with the current value.
    pub fn prepare_removal(&mut self, name: Name, copies_out: bool) {
        self.refresh(if copies_out { Side::Device } else { Side::Host }, name);
        self.state(name).stale = None;
    }

    /// Comes back to a state that allows all that `earlier` did.
    pub fn restore(&mut self, name: Name, earlier: State) {
        while self.states[name].dynamic > earlier.dynamic {
            self.exit_data(name);
        }
        while self.states[name].dynamic < earlier.dynamic {
            self.enter_data(name);
        }
        if let Some(side) = self.states[name].stale.filter(|&side| Some(side) != earlier.stale) {
            self.refresh(side, name);
        }
        if self.states[name].queue != earlier.queue {
            self.wait_for(&[name]);
        }
    }
}
