//! What a verification found, for a person and for a program.

use accomp_devices::{Device, Mode};
use accomp_translator::Model;
use serde::Serialize;
use serde_json::{Value, json};

use super::compare::{Excused, Needed};
use super::locate::Culprit;
use super::reference::Difference;
use super::review::Review;
use super::trace::Cause;
use super::trial::Trial;
use super::workshop::Step;
use crate::output::{counted, error_at, sentence};

/// The text names no more of the lines that vary, and shows no more of a build's log.
const MOST_IGNORED: usize = 10;
const MOST_LOG_LINES: usize = 20;

pub const WITHOUT_MAPS: &str = "`--device gnu` verifies all but the maps";

pub struct Account {
    pub to: Model,
    pub is_fortran: bool,
    pub reference: Device,
    /// Up to the first that differs.
    pub trials: Vec<Trial>,
    /// No pass counts unless a device that shows wrong maps has its part in it.
    pub needs_own_memory: bool,
    /// The host's heap is locked while a kernel runs on `llvm`.
    pub is_guarded: bool,
    /// What the reference writes, and nothing compares.
    pub other_files: Vec<String>,
    /// How many of the reference's lines `--ignore-line` matches.
    pub lines_left_out: usize,
    pub culprit: Option<Result<Culprit, String>>,
    pub review: Review,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Same,
    Different,
    NoKernelRan,
    NothingCompared,
    /// The runs agree, and `check` finds a defect that the source does not have.
    Defective,
    /// The runs agree, and a kernel is still in the source's model.
    Unported,
    /// A result differs from one run of the reference to the next, so it cannot be compared.
    ResultVaries,
    /// Every device that could prove the port was skipped.
    NoDevice,
}

impl Account {
    fn judged(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(|trial| !trial.is_skipped)
    }

    fn excused(&self) -> Option<Excused> {
        self.judged().map(|it| it.found.excused.clone()).fold(None, Excused::larger)
    }

    pub fn verdict(&self) -> Verdict {
        let can_prove = |trial: &Trial| !self.needs_own_memory || trial.device.kind.has_own_memory();
        match () {
            () if self.judged().any(Trial::differs) => Verdict::Different,
            () if !self.judged().any(can_prove) => Verdict::NoDevice,
            () if self.judged().any(|trial| trial.launches == 0) => Verdict::NoKernelRan,
            () if self.judged().any(|trial| trial.is_vacuous) => Verdict::NothingCompared,
            () if !self.review.new_defects.is_empty() => Verdict::Defective,
            () if !self.review.unported.is_empty() => Verdict::Unported,
            () if self.judged().any(|trial| trial.varying_result.is_some()) => Verdict::ResultVaries,
            () => Verdict::Same,
        }
    }

    /// The closing line.
    pub fn summary(&self) -> String {
        let devices = |trials: Vec<&Trial>| Vec::from_iter(trials.iter().map(|it| it.device.kind.name())).join(" and ");
        match self.verdict() {
            Verdict::Same => {
                let mut summary =
                    format!("verified: the port gives the source's results on {}", devices(self.judged().collect()));
                if self.excused().is_some() {
                    summary += ", within an allowance for rounding";
                }
                if let Some(count @ 1..) = self.judged().next().map(|it| it.found.ignored.len()) {
                    summary += &format!(", apart from what varies in {}", counted(count, "line"));
                }
                summary
            }
            Verdict::Defective => format!(
                "not verified: these runs agree, but the port has {} that the source does not",
                counted(self.review.new_defects.len(), "defect")
            ),
            Verdict::Unported => format!(
                "not verified: these runs agree, but the port has {} only in {}",
                counted(self.review.unported.len(), "kernel"),
                self.to.other().name()
            ),
            Verdict::ResultVaries => "not verified: a result varies from run to run, and cannot be compared; \
                                      give the program a fixed input or seed, or pass `--ignore-line` for that line"
                .to_owned(),
            Verdict::Different => format!(
                "not verified: the port differs on {}",
                devices(self.judged().filter(|it| it.differs()).collect())
            ),
            Verdict::NoKernelRan => "not verified: no kernel ran on the device; \
                                     does the run reach one, and does the build use $CC, $CXX and $FC?"
                .to_owned(),
            Verdict::NothingCompared => "not verified: nothing was compared that the kernels change; \
                                         make the program print its results, or name its output file with `--compare`"
                .to_owned(),
            Verdict::NoDevice if self.judged().next().is_some() => {
                format!("not verified: no device with its own memory can judge the port; {WITHOUT_MAPS}")
            }
            Verdict::NoDevice => "not verified: no device here can judge the port".to_owned(),
        }
    }

    /// One sentence each, without the first kernel that differs.
    pub fn lines(&self) -> Vec<String> {
        let (model, toolchain) = (self.to.other().name(), self.reference.toolchain.name());
        let mut lines = vec![match self.reference.kind.1 {
            Mode::Plain => format!("reference: the source with its directives ignored ({toolchain})"),
            _ => format!("reference: {model} on {} ({toolchain})", self.reference.kind.name()),
        }];
        for trial in &self.trials {
            let outcome = match () {
                () if trial.is_skipped => "skipped".to_owned(),
                () if trial.differs() => "differs".to_owned(),
                () => format!("the same in {}, with {}", counted(trial.runs, "run"), launches(trial.launches)),
            };
            lines.push(format!(
                "candidate: {} on {} ({}): {outcome}",
                self.to.name(),
                trial.device.kind.name(),
                trial.device.toolchain.name()
            ));
            lines.extend(trial.remark.iter().map(|remark| format!("  {remark}")));
            lines.extend(trial.found.differences.iter().flat_map(difference));
            lines.extend(trial.found.needed.filter(|_| trial.differs()).map(grown_rounding));
            let log = trial.log.iter().filter(|_| trial.differs() || self.verdict() == Verdict::NoDevice);
            lines.extend(log.flat_map(|log| log.lines()).take(MOST_LOG_LINES).map(|line| format!("  | {line}")));
        }
        if let Some(Err(reason)) = &self.culprit {
            lines.push(format!("no kernel is named: {reason}"));
        }
        if let Some(trial) = self.judged().next().filter(|_| self.verdict() != Verdict::Different) {
            lines.extend(self.scope(trial));
        }
        let Review { shared_defects, unported, leftovers, .. } = &self.review;
        for (places, what) in [
            (unported, format!("not ported, and so run on the host: the {model} kernel at")),
            (leftovers, format!("left in the port, and ignored in these runs: directives of {model}, from")),
        ] {
            lines.extend(places.iter().take(MOST_IGNORED).map(|place| format!("{what} {place}")));
        }
        if !shared_defects.is_empty() {
            lines.push(format!("doubtful: the source and the port share {}", counted(shared_defects.len(), "defect")));
        }
        lines
    }

    /// What a pass covers, and what it does not.
    fn scope(&self, trial: &Trial) -> Vec<String> {
        let found = &trial.found;
        let counts = [(found.numbers, "number"), (found.words, "word"), (found.binary_bytes, "binary byte")];
        let counts =
            counts.iter().filter(|(count, _)| *count > 0).map(|&(count, noun)| format!(", {}", counted(count, noun)));
        let mut lines = vec![format!("compared: the exit status{}", String::from_iter(counts))];
        if let Some(count @ 1..) = self.judged().map(|it| it.found.within_rounding).max() {
            lines.push(format!(
                "accepted: {} beyond the tolerance, and within what rounding does to the reference",
                counted(count, "number")
            ));
        }
        if let Some(Excused { reference, candidate, difference, allowance, .. }) = self.excused() {
            lines.extend([
                format!("  the furthest differs by {difference:.2e}, where {allowance:.2e} is allowed:"),
                format!("    reference: {}", reference.text),
                format!("    candidate: {}", candidate.text),
                "  an error of that size would pass too; `--tolerance` sets a limit of your own".to_owned(),
            ]);
        }
        if self.lines_left_out > 0 {
            lines.push(format!("left out by `--ignore-line`: {}", counted(self.lines_left_out, "line")));
        }
        if let Some(it) = self.judged().find_map(|it| it.varying_result.as_ref()) {
            lines.push(format!(
                "a result that varies by itself: {}: {}",
                at_line(&it.output, it.line.line),
                it.line.text
            ));
        }
        if found.nans > 0 {
            lines.push(format!("doubtful: both print NaN for {}", counted(found.nans, "number")));
        }
        if !found.ignored.is_empty() {
            lines.push(format!("ignored: what varies by itself in {}", counted(found.ignored.len(), "line")));
            let shown = found.ignored.iter().take(MOST_IGNORED);
            lines.extend(shown.map(|it| format!("  {}: {}", at_line(&it.output, it.line.line), it.line.text)));
            if found.ignored.len() > MOST_IGNORED {
                lines.push("  and more, which `--output-format json` lists".to_owned());
            }
            lines.push("  a result among these is not verified".to_owned());
        }
        if !self.other_files.is_empty() {
            let names = Vec::from_iter(self.other_files.iter().take(MOST_IGNORED).map(|it| format!("`{it}`")));
            let files = counted(self.other_files.len(), "file");
            lines.push(format!("not compared without `--compare`: {files} that the run writes: {}", names.join(", ")));
        }
        lines.extend(self.judged().map(|it| format!("{} cannot see {}", it.device.kind.name(), self.blind_spots(it))));
        lines
    }

    fn blind_spots(&self, trial: &Trial) -> &'static str {
        trial.device.kind.blind_spots(self.is_fortran, self.is_guarded)
    }

    /// For a terminal.
    pub fn text(&self) -> String {
        let mut text = Vec::from_iter(self.lines().iter().map(|line| sentence(line))).join("\n");
        if let Some(Ok(culprit)) = &self.culprit {
            text += &format!(
                "\n\n{}\n",
                error_at(&culprit.title(), &culprit.file, &culprit.location, &culprit.explanation())
            );
        }
        text
    }

    pub fn to_json(&self) -> Value {
        let device = |it: &Device| json!({"device": it.kind.name(), "compiler": it.toolchain.name(), "directives": it.kind.1 != Mode::Plain});
        let candidate = |trial: &Trial| {
            json!({
                "device": trial.device.kind.name(),
                "compiler": trial.device.toolchain.name(),
                "skipped": trial.is_skipped,
                "remark": trial.remark,
                "runs": trial.runs,
                "launches": trial.launches,
                "compared_with": device(&trial.compared_with),
                "comparison": trial.found,
                "varying_result": trial.varying_result,
                "cannot_see": self.blind_spots(trial),
            })
        };
        json!({
            "verdict": self.verdict(),
            "reference": device(&self.reference),
            "candidates": Vec::from_iter(self.trials.iter().map(candidate)),
            "files_not_compared": self.other_files,
            "lines_left_out": self.lines_left_out,
            "new_defects": self.review.new_defects.len(),
            "unported": self.review.unported,
            "leftovers": self.review.leftovers,
            "kernel": self.culprit.as_ref().and_then(|it| it.as_ref().ok()),
            "why_no_kernel": self.culprit.as_ref().and_then(|it| it.as_ref().err()),
            "steps": self.steps,
        })
    }
}

/// The options have room to spare, since the next run rounds in another way.
fn grown_rounding(needed: Needed) -> String {
    let options = [("tolerance", 3.0 * needed.tolerance), ("absolute-tolerance", 10.0 * needed.absolute_tolerance)];
    let options = options.iter().filter(|(_, value)| *value > 0.0).map(|(name, value)| format!("--{name} {value:.0e}"));
    format!(
        "  rounding has grown here: it alone moves the reference's numbers about as far; \
         if that is close enough, pass `{}`",
        Vec::from_iter(options).join(" ")
    )
}

fn launches(count: u64) -> String {
    format!("{count} kernel launch{}", if count == 1 { "" } else { "es" })
}

fn at_line(output: &str, line: usize) -> String {
    if line == 0 { output.to_owned() } else { format!("{output}, line {line}") }
}

fn difference(Difference { output, reference, candidate }: &Difference) -> [String; 3] {
    let [wanted, found] = [reference, candidate].map(|it| if it.text.is_empty() { "(nothing more)" } else { &it.text });
    [
        format!("  {}:", at_line(output, reference.line)),
        format!("    reference: {wanted}"),
        format!("    candidate: {found}"),
    ]
}

impl Culprit {
    pub fn title(&self) -> String {
        let variable = self.result.as_ref().map_or(String::new(), |name| format!("`{name}`, "));
        let rank = self.rank.map_or(String::new(), |rank| format!(" of rank {rank}"));
        let what = match self.cause {
            Cause::Unwatched => "no checksum differs, and the last kernel that they do not clear",
            Cause::UnwatchedInput | Cause::Reordered => "only a suspect: the first kernel whose checksums differ",
            _ => "the first kernel that differs",
        };
        let in_port = self.port.as_ref().map_or(String::new(), |place| format!(", which is {place} in the port"));
        format!("{what} is {}:{} ({variable}launch {}{rank}){in_port}", self.file, self.line, self.launch)
    }

    /// The likely cause, and what to do.
    pub fn explanation(&self) -> [String; 2] {
        let name = self.variable.as_deref().unwrap_or_default();
        let (cause, help) = match (self.cause, &self.transfer) {
            (Cause::StaleInput, None) => (
                format!("stale input: the kernel gets other values of `{name}` than in the reference"),
                format!("look for a map that does not copy `{name}` in, or a missing update, before the kernel"),
            ),
            (Cause::StaleInput, Some(transfer)) => (
                format!(
                    "stale input: the part of `{name}` that the kernel leaves alone is wrong, and comes back at {transfer}"
                ),
                format!("look for a map that does not copy `{name}` in, or a missing update, before the kernel"),
            ),
            (Cause::UnmappedPointer, _) => (
                format!("an unmapped pointer: `{name}` leads to data that is not on the device"),
                format!("map what `{name}` points to, with its range"),
            ),
            (Cause::Race, _) => (
                format!("a race: the kernel gets the right input, and its threads make a wrong `{name}` of it"),
                "look for a missing `private`, `reduction` or `atomic`".to_owned(),
            ),
            (Cause::LostResult, None) => (
                format!("a result that never came back: the kernel leaves `{name}` as it was"),
                format!("look for a missing `reduction`, or a map that does not copy `{name}` out"),
            ),
            (Cause::LostResult, Some(transfer)) => (
                format!(
                    "a result that never came back: `{name}` is right on the device, and the host lacks it after {transfer}"
                ),
                format!("look there for a map that does not copy `{name}` out, or a missing update"),
            ),
            (Cause::Crash, _) => (
                "the candidate ends or hangs in this kernel".to_owned(),
                "look for data that is not mapped, or a range that is too short".to_owned(),
            ),
            (Cause::Unwatched, _) => (
                match self.variable {
                    Some(_) => format!(
                        "a result that never came back: `{name}` is right on the device, and is not seen to return"
                    ),
                    None => "the kernel writes data that cannot be watched, such as an array of structures".to_owned(),
                },
                "look at its clauses and at the transfers after it, and then at the host's code".to_owned(),
            ),
            (Cause::UnwatchedInput, _) => (
                format!("the kernel computes another `{name}`, perhaps from data that cannot be watched, such as an array of structures"),
                match &self.other_suspect {
                    Some(kernel) => format!("look at this kernel, and at {kernel}, which writes such data before it"),
                    None => "look at this kernel, and at how that data gets to the device".to_owned(),
                },
            ),
            (Cause::Reordered, _) => (
                format!("the kernel gives the values of `{name}` in another order, which its atomic operations leave open"),
                "look for code that depends on that order, and then at the host's code".to_owned(),
            ),
            (Cause::Unknown, _) => (
                format!("the kernel gets the same input, as far as it is watched, and computes another `{name}`"),
                "compare its code with the source's, and look for a dependence between its iterations or a copy that starts without its value".to_owned(),
            ),
        };
        [format!("likely cause: {cause}"), help]
    }
}
