//! A build of the source, and what its runs show that a port has to print.

use std::io;

use accomp_devices::{Device, Mode};
use serde::Serialize;

use super::compare::{Excused, Expected, Line, Needed};
use super::program::{Bench, NotBuilt, Observation, Program};
use super::toolbox::Role;
use super::workshop::End;

pub struct Reference<'a> {
    pub program: Program<'a>,
    pub first: Observation,
    repeats: Vec<Observation>,
    roundings: Vec<Observation>,
    has_second_look: bool,
    tolerance: Option<f64>,
    absolute_tolerance: f64,
    /// Two runs whose clocks agree, once they are needed.
    with_same_clocks: Vec<Observation>,
}

/// How a run stands to the reference.
#[derive(Default, Serialize)]
pub struct Match {
    pub numbers: usize,
    pub words: usize,
    pub binary_bytes: usize,
    pub within_rounding: usize,
    /// The one of those that differs most.
    pub excused: Option<Excused>,
    /// What would accept the differences, if rounding moves the reference about as far.
    pub needed: Option<Needed>,
    pub nans: usize,
    pub ignored: Vec<Ignored>,
    pub differences: Vec<Difference>,
    #[serde(skip)]
    may_be_rounding: bool,
    #[serde(skip)]
    is_telling: bool,
}

#[derive(Clone, Serialize)]
pub struct Ignored {
    pub output: String,
    #[serde(flatten)]
    pub line: Line,
}

#[derive(Serialize)]
pub struct Difference {
    /// The name of an output, "exit status" or "build".
    pub output: String,
    pub reference: Line,
    pub candidate: Line,
}

impl Difference {
    pub fn of_whole(output: &str, reference: String, candidate: String) -> Self {
        let [reference, candidate] = [reference, candidate].map(|text| Line { line: 0, text });
        Self { output: output.to_owned(), reference, candidate }
    }
}

impl Observation {
    fn output(&self, position: usize) -> Option<&[u8]> {
        self.outputs.get(position)?.1.as_deref()
    }

    /// Such as "exits with 1: no such file".
    pub fn ending(&self) -> String {
        let is_explained = self.end != End::Exit(0) && !self.complaint.is_empty();
        if is_explained { format!("{}: {}", self.end, self.complaint) } else { self.end.to_string() }
    }
}

impl<'a> Reference<'a> {
    /// Builds the source and runs it twice, unless it fails the first time.
    pub fn on(bench: Bench<'a>, device: &Device) -> io::Result<Result<Self, NotBuilt>> {
        let program = match bench.build(bench.source(), device, Role::Reference)? {
            Ok(program) => program,
            Err(failure) => return Ok(Err(failure)),
        };
        let verify = &bench.subject.settings.verify;
        let mut reference = Self {
            first: program.run(&[])?,
            program,
            repeats: Vec::new(),
            roundings: Vec::new(),
            has_second_look: false,
            tolerance: verify.tolerance,
            absolute_tolerance: verify.absolute_tolerance.unwrap_or_default(),
            with_same_clocks: Vec::new(),
        };
        if reference.first.end == End::Exit(0) {
            // A program may take the other clocks amiss.
            let repeat = reference.run_again("clocks")?.map_or_else(|| reference.run_again(""), |it| Ok(Some(it)))?;
            reference.repeats.extend(repeat);
        }
        Ok(Ok(reference))
    }

    /// None if the run ends in another way than the first.
    fn run_again(&self, disturbance: &str) -> io::Result<Option<Observation>> {
        let run = self.program.run(&[("ACCOMP_DISTURB", disturbance.as_ref())])?;
        Ok((run.end == self.first.end).then_some(run))
    }

    /// Whether two runs succeeded.
    pub fn is_steady(&self) -> bool {
        !self.repeats.is_empty()
    }

    pub fn ignores_directives(&self) -> bool {
        self.program.device.kind.1 == Mode::Plain
    }

    /// Before an output counts as different, more runs show whether the reference's own is as uncertain.
    pub fn judge(&mut self, run: &Observation) -> io::Result<Match> {
        let is_in_doubt =
            |found: &Match| !found.differences.is_empty() && run.end == self.first.end && self.is_steady();
        let found = self.compare(run);
        if !is_in_doubt(&found) {
            return Ok(found);
        }
        if !std::mem::replace(&mut self.has_second_look, true) {
            self.repeats.extend(self.run_again("")?);
        }
        let found = self.compare(run);
        if found.differences.is_empty()
            || !found.may_be_rounding
            || !self.roundings.is_empty()
            || self.tolerance == Some(0.0)
        {
            return Ok(found);
        }
        self.roundings = [self.run_again("up")?, self.run_again("down")?].into_iter().flatten().collect();
        Ok(self.compare(run))
    }

    /// Whether the comparison would notice this run, which is known to be wrong.
    pub fn notices(&self, run: &Observation) -> bool {
        run.end != self.first.end || self.compare(run).is_telling
    }

    /// A line that is ignored although it holds a result: the kernels change it, and it varies when no clock does.
    pub fn varying_result(&mut self, usual: &Observation, idle: &Observation) -> io::Result<Option<Ignored>> {
        for position in 0..self.first.outputs.len() {
            let (Some(usual), Some(idle)) = (usual.output(position), idle.output(position)) else { continue };
            let places = self.expected(position).varying_with_kernels(usual, idle);
            if places.is_empty() {
                continue;
            } else if self.with_same_clocks.is_empty() {
                let runs = [self.run_again("steps")?, self.run_again("steps, later")?];
                self.with_same_clocks = runs.into_iter().flatten().collect();
            }
            let runs = Vec::from_iter(self.with_same_clocks.iter().filter_map(|it| it.output(position)));
            if let Some(line) = runs.try_into().ok().and_then(|it| self.expected(position).first_to_vary(&places, it)) {
                return Ok(Some(Ignored { output: self.first.outputs[position].0.clone(), line }));
            }
        }
        Ok(None)
    }

    fn expected(&self, position: usize) -> Expected<'_> {
        let [repeats, roundings] =
            [&self.repeats, &self.roundings].map(|runs| runs.iter().filter_map(|it| it.output(position)).collect());
        let Self { tolerance, absolute_tolerance, .. } = *self;
        Expected {
            first: self.first.output(position).unwrap_or_default(),
            repeats,
            roundings,
            tolerance,
            absolute_tolerance,
        }
    }

    fn compare(&self, run: &Observation) -> Match {
        let needed = (run.end == self.first.end).then(Needed::default);
        let mut found = Match { may_be_rounding: true, needed, ..Match::default() };
        if run.end != self.first.end {
            found.differences.push(Difference::of_whole("exit status", self.first.ending(), run.ending()));
        }
        for (position, ((name, wanted), (_, given))) in self.first.outputs.iter().zip(&run.outputs).enumerate() {
            let (Some(_), Some(given)) = (wanted, given) else {
                let state =
                    |bytes: &Option<_>| if bytes.is_some() { "writes it" } else { "does not write it" }.to_owned();
                found.differences.push(Difference::of_whole(name, state(wanted), state(given)));
                (found.is_telling, found.needed) = (true, None);
                continue;
            };
            let comparison = self.expected(position).compare(given);
            found.excused = Excused::larger(found.excused, comparison.excused);
            found.numbers += comparison.numbers;
            found.words += comparison.words;
            found.binary_bytes += comparison.binary_bytes;
            found.within_rounding += comparison.within_rounding;
            found.nans += comparison.nans;
            found.is_telling |= comparison.is_telling;
            found.ignored.extend(comparison.ignored.into_iter().map(|line| Ignored { output: name.clone(), line }));
            if let Some([reference, candidate]) = comparison.first_difference {
                found.needed = Needed::both(found.needed, comparison.needed);
                found.may_be_rounding &= comparison.may_be_rounding;
                found.differences.push(Difference { output: name.clone(), reference, candidate });
            }
        }
        Match { needed: found.needed.filter(|_| !found.differences.is_empty()), ..found }
    }
}
