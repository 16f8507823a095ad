//! Builds both programs again with checksums, to name the first kernel that differs.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use accomp_devices::Device;
use accomp_translator::{Model, Probe, Sites, Span, check, insert_probes, text_of};
use serde::Serialize;

use super::compare::TOLERANCE;
use super::program::{Bench, Program, Version};
use super::review::{Port, RACES};
use super::toolbox::Role;
use super::trace::{Blame, Cause, Pair, Trace};
use super::tree::{Content, Tree};
use super::trial::may_repeat;
use super::workshop::End;
use crate::batch::Batch;
use crate::files::{self, paths};
use crate::output::{Location, Message};

/// A sum hides a small error in one element, so a search that finds nothing is repeated with this part of the tolerance.
const CLOSER: f64 = 1e-5;

const THREAD_LIMITS: [&str; 3] = ["OMP_NUM_TEAMS", "OMP_NUM_THREADS", "OMP_TEAMS_THREAD_LIMIT"];

/// The first kernel that differs, as the source has it.
#[derive(Serialize)]
pub struct Culprit {
    pub file: String,
    pub line: usize,
    pub launch: usize,
    /// The rank of MPI, if the program has several.
    pub rank: Option<usize>,
    pub cause: Cause,
    pub variable: Option<String>,
    pub result: Option<String>,
    /// The source's directive after which the host lacks the result, as `FILE:LINE`.
    pub transfer: Option<String>,
    /// If not, the kernel is only a suspect.
    pub certain: bool,
    /// An earlier kernel that may have given it a wrong input, as `FILE:LINE`.
    pub other_suspect: Option<String>,
    /// Its place in the port of `--against`, as `FILE:LINE`.
    pub port: Option<String>,
    #[serde(skip)]
    pub location: Location,
    /// What `check` has to say of the kernel or the variable.
    #[serde(skip)]
    pub defects: Vec<Message>,
}

/// Both versions with their probes.
struct Traced {
    source: Tree,
    port: Tree,
    probes: Vec<Probe>,
    /// For each probe, its file in the source and in the port.
    files: Vec<[PathBuf; 2]>,
}

/// The inner error says why no kernel can be named.
pub fn locate(
    bench: Bench,
    port: &Port,
    reference: &Device,
    candidate: &Device,
) -> io::Result<Result<Culprit, String>> {
    let subject = bench.subject;
    let traced = Traced::of(bench, &port.batch, &port.folder)?;
    if traced.probes.is_empty() {
        return Ok(Err("no kernel of the source could be matched with one of the port".to_owned()));
    }
    let (blame, rank) = match traced.search(bench, reference, candidate)? {
        Ok(found) => found,
        Err(reason) => return Ok(Err(reason)),
    };

    let place = |probe: usize| {
        let (file, span) = (&traced.files[probe][0], traced.probes[probe].directive);
        let location = Location::of(&subject.source.text(file).unwrap_or_default(), span);
        (paths::shown(&subject.root.join(file)).to_string_lossy().into_owned(), location)
    };
    let (file, location) = place(blame.probe);
    let [transfer, other_suspect] = [blame.transfer, blame.other_suspect]
        .map(|probe| probe.map(place).map(|(file, location)| format!("{file}:{}", location.range.start.line)));
    // The user can mend the port if it is theirs, and otherwise the source.
    let ([source_file, port_file], probe) = (&traced.files[blame.probe], &traced.probes[blame.probe]);
    let name = subject.name_in_port(port_file);
    let of_port = defects_near(&port.batch, &port.folder.join(port_file), &name, probe.port_extent, &blame)?;
    let has_race = of_port.iter().any(|(it, is_inside)| *is_inside && RACES.contains(&it.code));
    let defects = match subject.against {
        Some(_) => of_port,
        None => defects_near(subject.batch, &subject.root.join(source_file), Path::new(&file), probe.extent, &blame)?,
    };
    let defects = defects.into_iter().map(|(it, _)| it).collect();
    let in_port =
        probe.port_directive.filter(|_| subject.against.is_some()).map(|it| subject.place_in_port(port_file, it));
    let Blame { launch, mut cause, variable, result, .. } = blame;
    if has_race && matches!(cause, Cause::Unknown | Cause::UnwatchedInput) && other_suspect.is_none() {
        cause = Cause::Race;
    }
    Ok(Ok(Culprit {
        file,
        line: location.range.start.line,
        launch,
        rank,
        cause,
        variable,
        result,
        transfer,
        certain: cause.is_certain(),
        other_suspect,
        port: in_port,
        location,
        defects,
    }))
}

/// Each with whether it lies in the kernel.
fn defects_near(
    batch: &Batch,
    file: &Path,
    name: &Path,
    kernel: Span,
    blame: &Blame,
) -> io::Result<Vec<(Message, bool)>> {
    let (done, _) = batch.run(|job| {
        let mut checked = (job.input.path == file).then(|| check(job.input, job.settings.memory(), job.index))?;
        let names_it = |text: &str| blame.variable.iter().any(|variable| text.contains(&format!("`{variable}`")));
        checked.diagnostics.retain(|it| kernel.contains(it.span) || names_it(&it.message));
        let are_inside = Vec::from_iter(checked.diagnostics.iter().map(|it| kernel.contains(it.span)));
        Some(Message::locate(name, &checked.text, checked.diagnostics).into_iter().zip(are_inside))
    })?;
    Ok(done.into_iter().filter_map(|file| file.result?).flatten().collect())
}

fn sites_in(batch: &Batch, root: &Path, model: Model) -> io::Result<BTreeMap<PathBuf, Sites>> {
    let (done, _) = batch.run(|job| Sites::of(job.input, model, job.index))?;
    Ok(done
        .into_iter()
        .filter_map(|file| Some((file.input.home.strip_prefix(root).ok()?.to_owned(), file.result??)))
        .collect())
}

impl Traced {
    fn of(bench: Bench, port: &Batch, port_root: &Path) -> io::Result<Self> {
        let subject = bench.subject;
        let mut traced =
            Self { source: subject.source.clone(), port: subject.port.clone(), probes: Vec::new(), files: Vec::new() };
        let ports = sites_in(port, port_root, subject.to)?;
        for (path, source) in sites_in(subject.batch, &subject.root, subject.to.other())? {
            let is_new =
                |other: &&PathBuf| !subject.source.files.contains_key(*other) && other.extension() == path.extension();
            let renamed =
                Vec::from_iter(ports.keys().filter(is_new).filter(|_| !subject.port.files.contains_key(&path)));
            let twin = if let [only] = renamed[..] { only } else { &path };
            let probed = ports.get(twin).and_then(|port| insert_probes(&source, port, traced.probes.len()));
            let Some(probed) = probed.filter(|_| subject.source.members.contains(&path)) else { continue };
            traced.files.extend(probed.probes.iter().map(|_| [path.clone(), twin.clone()]));
            traced.probes.extend(probed.probes);
            traced.port.files.insert(twin.clone(), Content::Bytes(probed.port));
            traced.source.files.insert(path, Content::Bytes(probed.source));
        }
        Ok(traced)
    }

    /// The blame, with its rank if there are several.
    fn search(
        &self,
        bench: Bench,
        reference: &Device,
        candidate: &Device,
    ) -> io::Result<Result<(Blame, Option<usize>), String>> {
        let mut programs = Vec::new();
        for (version, tree, device) in
            [(bench.source(), &self.source, reference), (bench.port(), &self.port, candidate)]
        {
            match bench.build(Version { tree, ..version }, device, Role::Traced)? {
                Ok(program) => programs.push(program),
                Err(failure) => return Ok(Err(format!("the build with checksums fails: {}", failure.complaint))),
            }
        }
        let tolerance = bench.subject.settings.verify.tolerance.unwrap_or(TOLERANCE);
        let (has_own_memory, has_threads) =
            (candidate.kind.has_own_memory(), candidate.kind.has_threads(bench.subject.is_fortran()));
        let (wanted, end) = traces_of(bench, &programs[0], &[])?;
        if wanted.is_empty() {
            return Ok(Err(format!("the reference with checksums passes no kernel that can be followed, and {end}")));
        }
        let earliest = |found: &BTreeMap<usize, Trace>, tolerance, ask: fn(&Pair) -> Option<Blame>| {
            let blames = wanted.iter().filter_map(|(rank, trace)| {
                let pair = Pair {
                    reference: trace,
                    reference_has_own_memory: reference.kind.has_own_memory(),
                    candidate: found.get(rank)?,
                    probes: &self.probes,
                    tolerance,
                    has_own_memory,
                };
                Some((ask(&pair)?, *rank))
            });
            blames.min_by_key(|(blame, _)| blame.position)
        };

        // A race may miss a run.
        let (start, mut runs) = (Instant::now(), 0);
        let (found, end, blame) = loop {
            let (found, end) = traces_of(bench, &programs[1], &[])?;
            let blame = earliest(&found, tolerance, |it| it.first_difference());
            runs += 1;
            if blame.is_some() || !has_threads || !may_repeat(runs / 4, start) {
                let blame = blame.or_else(|| earliest(&found, tolerance * CLOSER, |it| it.first_difference()));
                let blame = blame.or_else(|| earliest(&found, tolerance, |it| it.last_suspect()));
                break (found, end, blame);
            }
        };
        let Some((mut blame, rank)) = blame else {
            return Ok(Err(
                "every kernel that could be followed gives the reference's results; look at the host's code, \
                           or for a missing wait, since each kernel is waited for in that run"
                    .to_owned(),
            ));
        };
        let may_be_race = blame.transfer.is_none() && blame.other_suspect.is_none() && blame.cause != Cause::Reordered;
        if has_threads && may_be_race && matches!(end, End::Exit(_)) {
            let varies = |limits: &[&str]| {
                let (again, _) = traces_of(bench, &programs[1], limits)?;
                let runs = found.get(&rank).zip(again.get(&rank));
                io::Result::Ok(runs.is_some_and(|(one, other)| one.varies_at(other, blame.position, tolerance)))
            };
            let has_no_cause = matches!(blame.cause, Cause::Unknown | Cause::UnwatchedInput);
            if varies(&[])? || has_no_cause && varies(&THREAD_LIMITS)? {
                (blame.cause, blame.variable) = (Cause::Race, blame.result.clone());
            }
        }
        Ok(Ok((blame, (wanted.len() > 1).then_some(rank))))
    }
}

/// Runs a program with each of some `limits` at one, and gives the trace of each rank.
fn traces_of(bench: Bench, program: &Program, limits: &[&str]) -> io::Result<(BTreeMap<usize, Trace>, End)> {
    let folder = bench.workshop.new_folder()?;
    let variables = limits.iter().map(|&name| (name, "1".as_ref())).chain([("ACCOMP_TRACE", folder.as_os_str())]);
    let end = program.run(&Vec::from_iter(variables))?.end;
    let read = |(path, _): (PathBuf, _)| {
        Some((path.file_name()?.to_str()?.parse().ok()?, Trace::read(&text_of(&files::read(&path).ok()?))))
    };
    let traces = files::level(&folder).filter_map(read).collect();
    super::workshop::remove(&folder);
    Ok((traces, end))
}
