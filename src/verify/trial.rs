//! Tries the port on one device, and tells its own faults from those of the compiler and of the source.

use std::io;
use std::time::{Duration, Instant};

use accomp_devices::{Device, Kind, Mode};
use accomp_mappings::Code;
use accomp_translator::check;

use super::program::{Bench, NotBuilt, Observation, place};
use super::reference::{Difference, Ignored, Match, Reference};
use super::toolbox::Role;
use super::workshop::End;
use crate::output::Message;

/// On several threads, a short program is run this often, since a race may miss a run.
const MOST_RUNS: usize = 8;
const TIME_FOR_RUNS: Duration = Duration::from_secs(2);

/// The defects with which a source gives the result that its author meant on some compilers, and not on others.
const UNPORTABLE: [Code; 2] = [Code::PrivateOuterIndex, Code::UnstatedReduction];

pub struct Trial {
    pub device: Device,
    pub runs: usize,
    pub launches: u64,
    pub found: Match,
    /// The run compares as the same even with the kernels left out, so it proves nothing of them.
    pub is_vacuous: bool,
    /// A line that is ignored, although the kernels compute a number in it.
    pub varying_result: Option<Ignored>,
    /// Why the result is not that of a plain comparison with the reference.
    pub remark: Option<String>,
    /// The device cannot judge this program.
    pub is_skipped: bool,
    /// What a build that failed has said.
    pub log: Option<String>,
    /// The device on which the source gave what the port was compared with.
    pub compared_with: Device,
}

pub fn may_repeat(runs: usize, start: Instant) -> bool {
    runs < MOST_RUNS && start.elapsed() < TIME_FOR_RUNS
}

impl Trial {
    pub fn on<'a>(bench: Bench<'a>, device: &Device, reference: &mut Reference<'a>) -> io::Result<Self> {
        let (device, compared_with) = (device.clone(), reference.program.device.clone());
        let mut trial = Self {
            device,
            runs: 0,
            launches: 0,
            found: Match::default(),
            is_vacuous: false,
            varying_result: None,
            remark: None,
            is_skipped: false,
            log: None,
            compared_with,
        };
        let program = match bench.build(bench.port(), &trial.device, Role::Candidate)? {
            Ok(program) => program,
            Err(failure) => return trial.not_built(bench, failure),
        };
        let has_threads = trial.device.kind.has_threads(bench.subject.is_fortran());
        let (mut stand_in, mut start) = (None, Instant::now());
        let last = loop {
            let run = program.run(&[])?;
            (trial.runs, trial.launches) = (trial.runs + 1, run.launches);
            trial.found = stand_in.as_mut().unwrap_or(&mut *reference).judge(&run)?;
            if trial.differs() && trial.runs == 1 && matches!(run.end, End::Exit(_) | End::Signal(_)) {
                let time_for_the_run = start.elapsed();
                stand_in = trial.second_opinion(bench, reference, &run)?;
                start = Instant::now().checked_sub(time_for_the_run.min(TIME_FOR_RUNS)).unwrap_or(start);
            }
            if trial.differs() || trial.is_skipped {
                return Ok(trial);
            } else if !has_threads || !may_repeat(trial.runs, start) {
                break run;
            }
        };
        if trial.launches > 0 {
            let (judge, idle) = (stand_in.as_mut().unwrap_or(reference), program.run_idle(&last)?);
            trial.is_vacuous = !judge.notices(&idle);
            if !trial.is_vacuous {
                trial.varying_result = judge.varying_result(&last, &idle)?;
            }
        }
        Ok(trial)
    }

    pub fn differs(&self) -> bool {
        !self.is_skipped && !self.found.differences.is_empty()
    }

    pub fn skip(&mut self, reason: String) {
        (self.is_skipped, self.remark, self.found) = (true, Some(reason), Match::default());
    }

    fn not_built(mut self, bench: Bench, failure: NotBuilt) -> io::Result<Self> {
        let (toolchain, complaint) = (self.device.toolchain.name(), &failure.complaint);
        // Lines and columns may have moved.
        let gist = |complaint: &str| complaint.replace(|it: char| it.is_ascii_digit(), "");
        let plain = bench.build(bench.source(), &plain_device(bench, &self.device)?, Role::Reference)?;
        if plain.is_err_and(|own| gist(&own.complaint) == gist(complaint)) {
            self.skip(format!("{toolchain} cannot build the source either: {complaint}"));
        } else if self.device.toolchain.is_dated() {
            self.skip(format!(
                "{toolchain} is too old for the port ({complaint}); it needs {}",
                self.device.kind.requirement()
            ));
        } else {
            self.found.differences.push(Difference::of_whole("build", "builds".to_owned(), complaint.clone()));
        }
        self.log = Some(failure.log);
        Ok(self)
    }

    /// Asks whether the device's compiler makes the same of the source without its directives. Gives that build if it
    /// is the better reference.
    fn second_opinion<'a>(
        &mut self,
        bench: Bench<'a>,
        reference: &mut Reference<'a>,
        run: &Observation,
    ) -> io::Result<Option<Reference<'a>>> {
        let (own, toolchain) = (reference.program.device.clone(), self.device.toolchain.name());
        let is_same_compiler = own.toolchain.c == self.device.toolchain.c;
        if is_same_compiler && reference.ignores_directives() {
            return Ok(None);
        }
        let Ok(mut plain) = Reference::on(bench, &plain_device(bench, &self.device)?)? else { return Ok(None) };
        let found = plain.judge(run)?;
        if !found.differences.is_empty() {
            return Ok(None);
        }
        let directives_matter = !reference.ignores_directives()
            && (is_same_compiler
                || match Reference::on(bench, &plain_device(bench, &own)?)? {
                    Ok(own_plain) => !reference.judge(&own_plain.first)?.differences.is_empty(),
                    Err(_) => true,
                });
        let is_sound = plain.is_steady() && run.end == End::Exit(0);
        let because = match if directives_matter && is_sound { unportable_place(bench)? } else { None } {
            Some(place) => format!(
                "the source's result depends on its compiler, by the defect that `accomp check` shows at {place}"
            ),
            None if is_sound && self.found.nans > found.nans => {
                format!("the source gives NaN {}", place(&own))
            }
            None if !directives_matter && is_sound => {
                format!("{toolchain} and {} give different output even then", own.toolchain.name())
            }
            None if !directives_matter => {
                self.skip(format!(
                    "with {toolchain}, the source fails even without its directives: it {}",
                    run.ending()
                ));
                return Ok(None);
            }
            None if own.kind.has_own_memory() && !self.device.kind.has_own_memory() => {
                self.skip("the source's result depends on separate memory, which this device lacks".to_owned());
                return Ok(None);
            }
            None => {
                let remark = "the candidate gives what the source does without its directives; \
                              if that is the right result, pass `--ignore-directives`";
                self.remark = is_sound.then(|| remark.to_owned());
                return Ok(None);
            }
        };
        self.remark =
            Some(format!("it is compared with {toolchain}'s build of the source without directives, since {because}"));
        (self.found, self.compared_with) = (found, plain.program.device.clone());
        Ok(Some(plain))
    }
}

fn plain_device(bench: Bench, device: &Device) -> io::Result<Device> {
    bench.toolbox.device_of(Kind(device.kind.0, Mode::Plain), &device.toolchain).map_err(io::Error::other)
}

fn unportable_place(bench: Bench) -> io::Result<Option<String>> {
    let (done, _) = bench.subject.batch.run(|job| {
        let checked = check(job.input, job.settings.memory(), job.index);
        Message::locate(job.name, &checked.text, checked.diagnostics)
            .into_iter()
            .find(|it| UNPORTABLE.contains(&it.code))
    })?;
    Ok(done.into_iter().find_map(|file| file.result?).map(|it| format!("{}:{}", it.path.display(), it.start().line)))
}
