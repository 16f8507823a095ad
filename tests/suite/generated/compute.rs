//! Gives a compute construct its data clauses, and brings each variable to where the construct looks for it.

use super::memory::{Memory, Side};
use super::model::{Alias, Clause, Name};
use super::regions::Region;
use super::uses::Uses;
use super::variables::{Home, Storage, TOTAL, Variable};

impl Memory<'_> {
    pub fn compute(&mut self) {
        let (dice, is_omp) = (self.dice, self.dialect.is_omp());
        let region = dice.part(|| Region::random(dice, self.dialect, &self.variables.arrays));
        let uses = Uses::of(&region.body);
        // Deferred regions would race to copy `n` back.
        let maps_scalars = dice.chance(10) && is_omp && self.asynchrony == 0;
        let mut clauses = Vec::from_iter(maps_scalars.then(|| Clause::text("defaultmap(tofrom: scalar)")));
        let (mut on_device, mut by_value, mut always, mut expects_present) = (vec![], vec![], vec![], !is_omp);
        for variable in self.variables.all() {
            let (name, stream) = (variable.name, dice.fork());
            if !uses.has(name) {
                continue;
            }
            let is_mapped = maps_scalars || self.is_mapped_unasked(&region, variable);
            let kind = dice.within(stream, || {
                let kind = self.compute_kind(&region, variable, uses.writes(name), is_mapped);
                clauses.extend(kind.map(|kind| match kind {
                    // OpenMP copies no sections.
                    "firstprivate" if is_omp && self.variables.array(name).is_some() => {
                        Clause::List(kind, vec![variable.whole()])
                    }
                    _ => self.clause(kind, name),
                }));
                kind
            });
            match kind {
                Some("firstprivate") => by_value.push(name),
                None if !is_mapped && !uses.writes(name) => by_value.push(name),
                _ => on_device.push(name),
            }
            always.extend((kind == Some("always")).then_some(name));
            let is_plain_scalar = self.variables.array(name).is_none() && name != TOTAL;
            expects_present &= kind.is_some() || self.states[name].is_present() || is_plain_scalar;
            expects_present &= !self.variables.is_loose(variable);
        }
        if dice.chance(30) && expects_present {
            clauses.push(Clause::text("default(present)"));
        }
        if dice.chance(8) {
            clauses.push(self.condition(false));
            dice.part(|| self.prepare_host(&uses));
        } else {
            clauses.extend(dice.chance(8).then(|| self.condition(true)));
            dice.part(|| self.bring_to_host(&by_value));
            always.iter().for_each(|name| self.state(name).stale = None);
            dice.part(|| on_device.iter().for_each(|name| self.refresh(Side::Device, name)));
            clauses.extend(dice.part(|| self.order(&on_device, true)));
            on_device.retain(|name| uses.writes(name) && !always.contains(name));
            on_device.iter().for_each(|name| self.note_write(Side::Device, name));
        }
        let statement = match is_omp {
            true => region.into_openmp(dice, clauses, self.asynchrony > 0),
            false => region.into_openacc(dice, clauses),
        };
        self.code.push(statement);
    }

    pub fn prepare_host(&mut self, uses: &Uses) {
        let names: Vec<Name> = self.states.keys().copied().filter(|name| uses.has(name)).collect();
        self.bring_to_host(&names);
        names.into_iter().filter(|name| uses.writes(name)).for_each(|name| self.note_write(Side::Host, name));
    }

    /// Without a clause, the construct works on the device's copy and not on one of its own.
    fn is_mapped_unasked(&self, region: &Region, variable: Variable) -> bool {
        match self.dialect.is_omp() {
            _ if self.variables.array(variable.name).is_some() => true,
            true => variable.is_target || variable.home == Home::Declared,
            false => region.name == "kernels" || self.states[variable.name].visible > 0,
        }
    }

    /// The clause that a compute construct has for a variable.
    fn compute_kind(&self, region: &Region, variable: Variable, is_written: bool, is_mapped: bool) -> Option<Name> {
        let (name, state) = (variable.name, self.states[variable.name]);
        let (is_array, alias) = (self.variables.array(name).is_some(), self.aliases.get(name));
        let may_be_implied = match is_array {
            false => !is_written || is_mapped || region.reduced.contains(&name),
            true if self.variables.is_loose(variable) => false,
            // OpenMP lets an implied map find the part that is present.
            true if variable.is_sectioned => {
                self.dialect.is_omp() && self.has_known_size(variable) && state.is_present()
            }
            true if variable.home == Home::Member || matches!(alias, Some(Alias::Swap(_))) => state.is_present(),
            true => self.has_known_size(variable) || state.is_present(),
        };
        let is_local_array =
            variable.storage == Storage::Automatic && variable.home == Home::Passed && !self.is_in_callee;
        let may_be_copied = (!is_array || is_local_array) && variable.home != Home::Declared && alias.is_none();
        let (copies, implies, always) = (self.dice.chance(15), !self.dice.chance(35), self.dice.chance(20));
        if copies && !is_written && region.name != "kernels" && may_be_copied {
            Some("firstprivate")
        } else if implies && may_be_implied {
            None
        } else if always && self.dialect.is_omp() && state.is_present() && state.stale != Some(Side::Host) {
            Some("always")
        } else if state.is_present() {
            Some(self.data_kind(name))
        } else {
            Some(if is_written || self.dice.chance(25) { "copy" } else { "copyin" })
        }
    }

    /// The clause of a construct that needs no particular transfer.
    pub fn data_kind(&self, name: Name) -> Name {
        let may_be_missing = self.dialect.is_omp() && self.variables.array(name).is_some_and(|it| it.exists.is_some());
        match self.dice.chance(40) && self.states[name].is_present() && !may_be_missing {
            true => "present",
            false => self.dice.pick(["copy", "copy", "copyin", "copyout", "create"]),
        }
    }
}
