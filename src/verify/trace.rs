//! Reads the checksums that `c/trace.c` writes, and finds the first kernel at which two runs part.

use std::collections::HashMap;

use accomp_translator::{Probe, ProbeKind, Watched};
use serde::Serialize;

/// Sums of single precision are compared no closer than this.
const SINGLE_TOLERANCE: f64 = 1e-4;

/// The probes that one process passed, in order.
#[derive(Default)]
pub struct Trace {
    records: Vec<Record>,
    /// The program went on, and the trace did not.
    is_cut: bool,
}

struct Record {
    step: Step,
    probe: usize,
    looks: Vec<Look>,
    is_whole: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Before,
    After,
    Return,
}

struct Look {
    watch: usize,
    address: u64,
    bytes: u64,
    element_size: u64,
    is_exact: bool,
    is_present: bool,
    all: Checksum,
    /// Of the elements that the kernel changed. What it left may never have been set, and may differ freely.
    changed: Checksum,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Checksum {
    weighted: f64,
    magnitude: f64,
    /// The elements that are fresh memory, or no finite number.
    unset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    StaleInput,
    UnmappedPointer,
    Race,
    LostResult,
    Crash,
    /// No checksum differs, and this kernel is the last that they do not clear.
    Unwatched,
    /// Its result differs, and it reads what is not watched.
    UnwatchedInput,
    /// It has atomic operations, and gives the same values in another order.
    Reordered,
    Unknown,
}

impl Cause {
    pub fn is_certain(self) -> bool {
        !matches!(self, Self::Unwatched | Self::UnwatchedInput | Self::Reordered)
    }
}

/// The first kernel that differs.
pub struct Blame {
    pub probe: usize,
    /// Counted from one.
    pub launch: usize,
    pub cause: Cause,
    /// The variable that the cause concerns, and the one whose result differs.
    pub variable: Option<String>,
    pub result: Option<String>,
    /// The probe after whose transfer the host lacks the result.
    pub transfer: Option<usize>,
    /// The last earlier kernel that writes what is not watched, if this one reads such data.
    pub other_suspect: Option<usize>,
    /// The position in the traces at which it shows.
    pub position: usize,
}

impl Trace {
    pub fn read(text: &str) -> Self {
        let mut trace = Self::default();
        for line in text.lines() {
            let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
            let numbers = Vec::from_iter(rest.split(' ').filter_map(|it| it.parse::<u64>().ok()));
            let checksum = |w, m, unset| Checksum { weighted: f64::from_bits(w), magnitude: f64::from_bits(m), unset };
            match (word, &numbers[..], trace.records.last_mut()) {
                ("step", &[step @ 0..=2, probe], _) => {
                    let step = [Step::Before, Step::After, Step::Return][step as usize];
                    trace.records.push(Record { step, probe: probe as usize, looks: Vec::new(), is_whole: false });
                }
                ("see", &[watch, address, bytes, element_size, exact, present, a, b, c, d, e, f], Some(record)) => {
                    let (watch, all, changed) = (watch as usize, checksum(a, b, c), checksum(d, e, f));
                    let (is_exact, is_present) = (exact == 1, present == 1);
                    record.looks.push(Look { watch, address, bytes, element_size, is_exact, is_present, all, changed });
                }
                ("done", _, Some(record)) => record.is_whole = true,
                ("full", ..) => trace.is_cut = true,
                _ => {}
            }
        }
        trace
    }

    /// Whether another run of the same program came to this kernel in the same way, and got other results from it.
    pub fn varies_at(&self, other: &Self, position: usize, tolerance: f64) -> bool {
        let agree_at = |at: usize| {
            let pair = self
                .records
                .get(at)
                .zip(other.records.get(at))
                .filter(|(a, b)| (a.step, a.probe) == (b.step, b.probe))?;
            Some(pairs(pair.0, pair.1).all(|(a, b)| a.agrees(b, |it| it.all, tolerance)))
        };
        agree_at(position) == Some(false) && agree_at(position.saturating_sub(1)) == Some(true)
    }
}

impl Look {
    fn bounds(&self) -> (u64, u64) {
        (self.address, self.address.saturating_add(self.bytes))
    }

    fn overlaps(&self, (start, end): (u64, u64)) -> bool {
        self.address < end && start < self.bounds().1
    }

    fn is_near(&self, own: Checksum, other: Checksum, tolerance: f64) -> bool {
        let least = if self.element_size == 4 { SINGLE_TOLERANCE } else { 0.0 };
        let tolerance = if self.is_exact { 0.0 } else { tolerance.max(least) };
        (own.weighted - other.weighted).abs() <= tolerance * own.magnitude.max(other.magnitude)
    }

    /// In whatever order.
    fn has_same_values(&self, other: &Self, tolerance: f64) -> bool {
        self.bytes > self.element_size
            && self.agrees(other, |it| Checksum { weighted: it.all.magnitude, ..it.all }, tolerance)
    }

    fn agrees(&self, other: &Self, part: impl Fn(&Self) -> Checksum, tolerance: f64) -> bool {
        self.is_near(part(self), part(other), tolerance) && part(self).unset == part(other).unset
    }
}

/// The looks at the same objects.
fn pairs<'r>(one: &'r Record, other: &'r Record) -> impl Iterator<Item = (&'r Look, &'r Look)> {
    let twin = |look: &'r Look| Some((look, other.looks.iter().find(|it| it.watch == look.watch)?));
    one.looks.iter().filter_map(twin).filter(|(a, b)| a.bytes == b.bytes && a.bytes > 0)
}

/// The traces of one process in the two programs.
pub struct Pair<'a> {
    pub reference: &'a Trace,
    pub candidate: &'a Trace,
    pub probes: &'a [Probe],
    pub tolerance: f64,
    pub reference_has_own_memory: bool,
    /// Of the candidate's device.
    pub has_own_memory: bool,
}

impl Pair<'_> {
    /// Another order may be right, so it is to blame only if no later difference has a cause of its own.
    pub fn first_difference(&self) -> Option<Blame> {
        let mut reordered = Vec::new();
        let other = self.first_other_difference(&mut reordered);
        let Some(&(position, look)) = reordered.first() else { return other };
        other
            .filter(|it| it.cause != Cause::StaleInput)
            .or_else(|| self.blame(position, Cause::Reordered, self.watched(position, look.watch)))
    }

    /// Notes the reference's results that the candidate has in another order, with their positions.
    fn first_other_difference<'s>(&'s self, reordered: &mut Vec<(usize, &'s Look)>) -> Option<Blame> {
        // By its bounds in the reference, each object that a kernel has written, and the last record that shows it.
        let mut writers: HashMap<(u64, u64), (usize, usize)> = HashMap::new();
        for (position, wanted) in self.reference.records.iter().enumerate() {
            let Some(found) = self.candidate.records.get(position) else {
                return (wanted.step == Step::After && !self.candidate.is_cut)
                    .then(|| self.crash(position.checked_sub(1)?))?;
            };
            if (wanted.step, wanted.probe) != (found.step, found.probe) || !wanted.is_whole || !found.is_whole {
                return None;
            }
            match wanted.step {
                Step::Before => {}
                Step::After => {
                    let agree = |a: &Look, b| {
                        a.agrees(b, |it| it.all, self.tolerance) || a.agrees(b, |it| it.changed, self.tolerance)
                    };
                    let results = pairs(wanted, found).filter(|(a, b)| !self.is_out_of_sight(position, a, b));
                    let is_order_open = self.probes.get(wanted.probe)?.unwatched.order;
                    for (look, result) in results.filter(|(a, b)| !agree(a, b)) {
                        let is_inherited = reordered.iter().any(|(_, it)| look.overlaps(it.bounds()));
                        if !((is_order_open || is_inherited) && look.has_same_values(result, self.tolerance)) {
                            return self.wrong_result(position, result);
                        } else if !is_inherited {
                            reordered.push((position, look));
                        }
                    }
                    writers.extend(wanted.looks.iter().map(|it| (it.bounds(), (position, it.watch))));
                }
                Step::Return => {
                    let is_right = |a: &Look, b: &Look| {
                        let is_reordered = reordered.iter().any(|(_, it)| a.overlaps(it.bounds()));
                        a.is_near(a.all, b.all, self.tolerance) || is_reordered && a.has_same_values(b, self.tolerance)
                    };
                    for (look, _) in self.returned(wanted, found).filter(|(a, b)| !is_right(a, b)) {
                        let overlapping = writers.iter().filter(|(bounds, _)| look.overlaps(**bounds));
                        if let Some(&(writer, watch)) = overlapping.map(|(_, writer)| writer).max() {
                            return self.wrong_return(position, writer, watch);
                        }
                    }
                }
            }
        }
        None
    }

    /// Where no checksum differs: up to the place where the runs part, the last kernel that wrote something which was
    /// not watched, or which was not seen to come back.
    pub fn last_suspect(&self) -> Option<Blame> {
        let mut suspects: Vec<(usize, Option<&Look>)> = Vec::new();
        let records = self.reference.records.iter().zip(&self.candidate.records);
        let alike = records.take_while(|(a, b)| (a.step, a.probe) == (b.step, b.probe) && a.is_whole && b.is_whole);
        for (position, (wanted, found)) in alike.enumerate() {
            if wanted.step == Step::Return {
                for (back, _) in self.returned(wanted, found) {
                    suspects.retain(|(_, look)| look.is_none_or(|it| !back.overlaps(it.bounds())));
                }
            } else if wanted.step == Step::After {
                let (probe, results) = (self.probes.get(wanted.probe)?, Vec::from_iter(pairs(wanted, found)));
                let written = probe.watched.iter().filter(|it| it.is_written).count();
                if probe.unwatched.output || results.len() < written.max(1) {
                    // No transfer clears it, so it hides all that came before.
                    suspects = vec![(position, None)];
                }
                for (a, _) in results.iter().filter(|(a, b)| b.is_present || self.is_out_of_sight(position, a, b)) {
                    suspects.retain(|(_, look)| look.is_none_or(|it| it.bounds() != a.bounds()));
                    suspects.push((position, Some(a)));
                }
            }
        }
        let &(position, look) = suspects.last()?;
        self.blame(position, Cause::Unwatched, look.and_then(|it| self.watched(position, it.watch)))
    }

    /// Whether a result that need not come back is on the candidate's device, where no probe finds it.
    fn is_out_of_sight(&self, position: usize, wanted: &Look, found: &Look) -> bool {
        self.has_own_memory
            && !wanted.is_present
            && !found.is_present
            && self.watched(position, wanted.watch).is_some_and(|it| it.may_stay)
    }

    /// The looks at what the host must have after a transfer. Data leaves the device only with its last reference.
    fn returned<'r>(&self, wanted: &'r Record, found: &'r Record) -> impl Iterator<Item = (&'r Look, &'r Look)> {
        let is_exit = self.probes.get(wanted.probe).is_some_and(|it| it.kind == ProbeKind::Exit);
        let reference_knows = self.reference_has_own_memory;
        pairs(wanted, found)
            .filter(move |(a, b)| !(is_exit && if reference_knows { a.is_present } else { b.is_present }))
    }

    fn watched(&self, position: usize, watch: usize) -> Option<&Watched> {
        self.probes.get(self.reference.records[position].probe)?.watched.get(watch)
    }

    fn blame(&self, position: usize, cause: Cause, variable: Option<&Watched>) -> Option<Blame> {
        let probe = self.reference.records[position].probe;
        let launch = self.reference.records[..=position]
            .iter()
            .filter(|it| it.probe == probe && it.step == Step::Before)
            .count();
        let variable = variable.map(|it| it.name.clone());
        self.probes.get(probe).map(|_| Blame {
            probe,
            launch,
            cause,
            result: variable.clone(),
            variable,
            transfer: None,
            other_suspect: None,
            position,
        })
    }

    /// What the kernel that starts at a record follows a pointer to, although nothing has mapped it.
    fn unmapped(&self, before: usize) -> impl Iterator<Item = &Watched> {
        let absent = self.candidate.records[before]
            .looks
            .iter()
            .filter(|it| self.has_own_memory && !it.is_present && it.address != 0);
        let watched = absent.filter_map(move |look| self.watched(before, look.watch));
        watched.filter(|it| it.is_behind_pointer && it.is_copied_in_by_port.is_none())
    }

    /// The first input that the kernel which starts at a record lacks, and the cause that this suggests.
    fn wrong_input(&self, before: usize) -> Option<(Cause, &Watched)> {
        let inputs = pairs(&self.reference.records[before], &self.candidate.records[before]);
        let mut inputs =
            inputs.filter_map(|(a, b)| Some((a, b, self.watched(before, a.watch).filter(|it| it.is_read)?)));
        let (.., input) = inputs.find(|(a, b, watched)| {
            let is_left_behind = self.has_own_memory && !b.is_present && watched.is_copied_in_by_port == Some(false);
            is_left_behind || !a.is_near(a.all, b.all, self.tolerance) || b.all.unset > a.all.unset
        })?;
        let is_unmapped = self.unmapped(before).any(|it| it.name == input.name);
        Some((if is_unmapped { Cause::UnmappedPointer } else { Cause::StaleInput }, input))
    }

    fn crash(&self, before: usize) -> Option<Blame> {
        let pointer = self.candidate.records[before].is_whole.then(|| self.unmapped(before).next())?;
        match pointer.map(|it| (Cause::UnmappedPointer, it)).or_else(|| self.wrong_input(before)) {
            Some((cause, variable)) => self.blame(before, cause, Some(variable)),
            None => self.blame(before, Cause::Crash, None),
        }
    }

    fn wrong_result(&self, after: usize, result: &Look) -> Option<Blame> {
        let written = self.watched(after, result.watch);
        let unwatched = |it: &Record| self.probes.get(it.probe).map(|it| it.unwatched).unwrap_or_default();
        let (cause, variable) = match self.wrong_input(after.checked_sub(1)?) {
            Some((cause, input)) => (cause, Some(input)),
            None if !result.is_present && result.changed == Checksum::default() => (Cause::LostResult, written),
            None if unwatched(&self.reference.records[after]).input => (Cause::UnwatchedInput, written),
            None => (Cause::Unknown, written),
        };
        let mut earlier = self.reference.records[..after].iter().filter(|it| it.step == Step::After);
        let writer = earlier.rfind(|it| cause == Cause::UnwatchedInput && unwatched(it).output);
        let other_suspect = writer.map(|it| it.probe).filter(|&it| it != self.reference.records[after].probe);
        Some(Blame { result: written.map(|it| it.name.clone()), other_suspect, ..self.blame(after, cause, variable)? })
    }

    /// The host has other values than it should, although the last kernel that wrote them did its part.
    fn wrong_return(&self, transfer: usize, writer: usize, watch: usize) -> Option<Blame> {
        let mut on_device = pairs(&self.reference.records[writer], &self.candidate.records[writer]);
        let was_right = on_device.all(|(a, b)| a.watch != watch || a.is_near(a.all, b.all, self.tolerance));
        let blame = self.blame(
            writer,
            if was_right { Cause::LostResult } else { Cause::StaleInput },
            self.watched(writer, watch),
        )?;
        Some(Blame { transfer: Some(self.reference.records[transfer].probe), position: transfer, ..blame })
    }
}
