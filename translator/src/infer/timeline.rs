//! When a program uses the device: after which places, in which procedures, and on which of the host's threads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use accomp_grammar::syntax::{ClauseKind, Directive, Leaf};
use accomp_grammar::{Language, Model, Span};
use accomp_host::facts::Facts;
use accomp_host::tree::{Jump, ProcedureKind, Stmt, StmtKind};
use accomp_mappings::Code;
use foldhash::HashSet;

use super::calls;
use crate::base::diagnostic::Diagnostic;
use crate::input::landmarks::Landmarks;
use crate::input::regions::{Construct, nest};

/// A search that would visit more procedures gives up.
const MAX_VISITS: usize = 200;

/// What one file does, by offsets.
#[derive(Default)]
struct Timeline {
    procedures: Vec<Procedure>,
    /// The key that each spells, and its place.
    calls: Vec<(String, usize)>,
    /// Directives and routines whose effect depends on the current device or on its data.
    work: Vec<usize>,
    /// Those that make a device the current one.
    choices: Vec<usize>,
    /// The host's parallel regions.
    teams: Vec<Span>,
    /// Code that may run again.
    loops: Vec<Span>,
}

#[derive(Clone)]
struct Procedure {
    key: String,
    span: Span,
    is_main: bool,
}

impl Timeline {
    fn read(&mut self, facts: &Facts) {
        for procedure in facts.program.procedures.iter().filter(|it| it.kind != ProcedureKind::Interface) {
            let (key, span) = (facts.language.key(&procedure.name.text).into_owned(), procedure.inside);
            if procedure.kind != ProcedureKind::Lambda {
                let is_main = procedure.kind == ProcedureKind::Program || key == "main";
                self.procedures.push(Procedure { key, span, is_main });
            }
            let mut look = |statement: &Stmt| match statement.kind {
                StmtKind::Loop(_) => self.loops.push(statement.span),
                StmtKind::Jump(Jump::Goto { .. }) => self.loops.push(Span::new(span.start, statement.span.end)),
                _ => {}
            };
            procedure.body.statements.iter().for_each(|statement| statement.walk(&mut look));
        }
        for call in calls::all(facts).iter() {
            let starts = |stems: &[&str]| stems.iter().any(|stem| call.key.starts_with(stem));
            if starts(&["acc_set_device_", "acc_init", "omp_set_default_device"]) {
                self.choices.push(call.span.start);
            } else if starts(&["acc_shutdown", "acc_wait", "acc_get_num_devices", "acc_get_device_type"]) {
                continue;
            } else if starts(&["acc_", "accomp_", "omp_target_", "omp_get_default_device"]) {
                self.work.push(call.span.start);
            } else {
                self.calls.extend(keys_of(facts, call).into_iter().map(|key| (key, call.span.start)));
            }
        }
        let landmarks = Landmarks::of(facts);
        for model in [Model::Acc, Model::Omp] {
            let directives = landmarks.within(Span::new(0, facts.source.len())).iter();
            for outermost in nest(facts, directives.filter(|it| it.raw.model == model)) {
                self.construct(model, &outermost);
            }
        }
    }

    fn construct(&mut self, model: Model, construct: &Construct) {
        let (syntax, offset) = (construct.syntax(), construct.extent.start);
        let has = |leaves: &[Leaf]| leaves.iter().any(|&leaf| syntax.has(leaf));
        match model {
            Model::Acc if chooses_device(syntax) => self.choices.push(offset),
            Model::Acc if has(&[Leaf::Set, Leaf::Init, Leaf::Shutdown, Leaf::Routine]) => {}
            Model::Acc => self.work.push(offset),
            Model::Omp if construct.directive.name().starts_with("target") => self.work.push(offset),
            Model::Omp if syntax.has(Leaf::Parallel) => self.teams.push(construct.extent),
            Model::Omp => {}
        }
        let is_on_host = model == Model::Acc || !syntax.has(Leaf::Target);
        construct.children.iter().filter(|_| is_on_host).for_each(|child| self.construct(model, child));
    }

    fn procedure_at(&self, offset: usize) -> Option<&Procedure> {
        self.procedures.iter().filter(|it| it.span.holds(offset)).max_by_key(|it| it.span.start)
    }

    fn team_at(&self, offset: usize) -> Option<Span> {
        self.teams.iter().copied().filter(|it| it.holds(offset)).min()
    }
}

/// The procedures that a call may reach: in Fortran also those behind a generic, a binding or a new name.
fn keys_of(facts: &Facts, call: &calls::Call) -> BTreeSet<String> {
    let mut keys = BTreeSet::from([call.key.clone()]);
    if facts.language.is_fortran() {
        keys.extend(facts.overloads(&call.key, call.span.start).iter().map(|it| it.name.text.to_ascii_lowercase()));
        keys.extend(facts.index().0.named_by(&call.key).iter().cloned());
    }
    keys
}

fn chooses_device(syntax: &Directive) -> bool {
    (syntax.has(Leaf::Set) || syntax.has(Leaf::Init))
        && syntax.clauses.iter().any(|it| matches!(it.kind, ClauseKind::DeviceNum | ClauseKind::DeviceType))
}

#[derive(Clone)]
struct File {
    path: PathBuf,
    timeline: Arc<Timeline>,
}

struct Search<'s, 'a> {
    facts: &'s Facts<'a>,
    own: File,
    /// The places of the procedures whose bodies, and whose callers, have been looked at.
    bodies: HashSet<(PathBuf, usize)>,
    callers: HashSet<(PathBuf, usize)>,
    /// A procedure that chooses the device. With one, only the work counts that an earlier choice still holds for.
    chooser: Option<String>,
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(facts: &'s Facts<'a>) -> Self {
        let own = facts.summary(&[], || {
            let mut timeline = Timeline::default();
            timeline.read(facts);
            File { path: facts.index().1.to_owned(), timeline: Arc::new(timeline) }
        });
        Self { facts, own: (*own).clone(), bodies: HashSet::default(), callers: HashSet::default(), chooser: None }
    }

    fn is_exhausted(&self) -> bool {
        self.bodies.len() + self.callers.len() > MAX_VISITS
    }

    fn open(&self, (path, language): (&Path, Language)) -> File {
        File { path: path.to_owned(), timeline: self.facts.digest_of(path, language, Timeline::read) }
    }

    /// The places that call the procedure around `offset`, unless they were given before. None if they are not known.
    fn callers(&mut self, file: &File, offset: usize) -> Option<Vec<(File, usize)>> {
        let procedure = file.timeline.procedure_at(offset)?;
        if procedure.is_main || !self.callers.insert((file.path.clone(), procedure.span.start)) {
            return Some(Vec::new());
        }
        let (index, home) = self.facts.index();
        let others = index.files_that_mention(self.facts.language.is_fortran(), &procedure.key, home);
        if self.is_exhausted() || others.len() > MAX_VISITS {
            return None;
        }
        let mut found = Vec::new();
        for other in others.into_iter().map(|it| self.open(it)).chain([self.own.clone()]) {
            let has_its_own =
                other.path != file.path && other.timeline.procedures.iter().any(|it| it.key == procedure.key);
            let calls = other.timeline.calls.iter().filter(|(key, _)| *key == procedure.key && !has_its_own);
            found.extend(calls.map(|&(_, offset)| (other.clone(), offset)));
        }
        Some(found).filter(|it| !it.is_empty())
    }

    fn call_may_work(&mut self, from: &File, key: &str) -> bool {
        let (index, home) = self.facts.index();
        let files = match from.timeline.procedures.iter().any(|it| it.key == key) {
            true => vec![from.clone()],
            false => {
                let others = index.files_that_define(self.facts.language.is_fortran(), key, home).into_iter();
                others.map(|it| self.open(it)).chain([self.own.clone()]).collect()
            }
        };
        files.iter().any(|file| {
            file.timeline.procedures.iter().filter(|it| it.key == key).any(|it| {
                self.bodies.insert((file.path.clone(), it.span.start))
                    && (self.is_exhausted() || self.may_work(file, it.span))
            })
        })
    }

    fn may_work(&mut self, file: &File, span: Span) -> bool {
        let (timeline, chooser) = (&*file.timeline, self.chooser.clone());
        let by_call = timeline.calls.iter().filter(|(key, _)| Some(key) == chooser.as_ref()).map(|it| it.1);
        let choices = timeline.choices.iter().copied().chain(by_call).filter(|&it| span.holds(it) && chooser.is_some());
        let choices: Vec<usize> = choices.collect();
        let counts = |at: usize| {
            let is_chosen = |&choice: &usize| choice <= at && timeline.team_at(choice) == timeline.team_at(at);
            span.holds(at) && !choices.iter().any(is_chosen)
        };
        timeline.work.iter().any(|&at| counts(at))
            || timeline.calls.iter().any(|(key, at)| counts(*at) && self.call_may_work(file, key))
    }

    fn may_work_after(&mut self, file: &File, offset: usize) -> bool {
        let Some(procedure) = file.timeline.procedure_at(offset) else { return true };
        let again = file.timeline.loops.iter().filter(|it| it.holds(offset)).map(|it| it.start).min();
        self.may_work(file, Span::new(again.unwrap_or(offset), procedure.span.end))
            || self.callers(file, offset).is_none_or(|all| all.iter().any(|(it, at)| self.may_work_after(it, at + 1)))
    }

    /// The host's parallel regions that are seen to run the code at `offset`.
    fn teams(&mut self, file: &File, offset: usize) -> Vec<(File, Span)> {
        if let Some(team) = file.timeline.team_at(offset) {
            return vec![(file.clone(), team)];
        }
        self.callers(file, offset).unwrap_or_default().iter().flat_map(|(it, at)| self.teams(it, *at)).collect()
    }
}

/// Whether a procedure of the program that the call reaches may use the device.
pub fn may_use_device(facts: &Facts, call: &calls::Call) -> bool {
    let mut search = Search::new(facts);
    let own = search.own.clone();
    keys_of(facts, call).iter().any(|key| search.call_may_work(&own, key))
}

/// Whether the program may use the device once it has passed `offset`.
pub fn is_device_used_after(facts: &Facts, offset: usize) -> bool {
    let mut search = Search::new(facts);
    search.may_work_after(&search.own.clone(), offset)
}

/// OpenACC's current device belongs to a thread, and OpenMP's ends with the host's parallel region that chose it.
pub fn check_choice(facts: &Facts, place: Span) -> Option<Diagnostic> {
    let mut search = Search::new(facts);
    let own = search.own.clone();
    let chooser = own.timeline.procedure_at(place.start).map(|it| it.key.clone()).unwrap_or_default();
    let is_needed_later = search.teams(&own, place.start).iter().any(|(file, team)| {
        Search { chooser: Some(chooser.clone()), ..Search::new(facts) }.may_work_after(file, team.end)
    });
    let message = "OpenMP forgets this choice when the host's parallel region ends, and the device is used after that";
    let help = "choose the device again after the region, and at the start of each later one";
    is_needed_later.then(|| Diagnostic::new(Code::RuntimeAssumption, place, message).with_help(help))
}

/// Whether a parallel region of the host may run the code at `offset`, or other device work of its file.
pub fn is_device_shared_by_threads(facts: &Facts, offset: usize) -> bool {
    struct InFile(bool);
    let in_file = facts.summary(&[], || {
        let mut search = Search::new(facts);
        let own = search.own.clone();
        InFile(own.timeline.teams.iter().any(|&team| search.may_work(&own, team)))
    });
    let mut search = Search::new(facts);
    in_file.0 || !search.teams(&search.own.clone(), offset).is_empty()
}
