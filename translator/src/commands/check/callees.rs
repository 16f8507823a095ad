//! What a call does to the two copies of an argument, through all the procedures that it hands that on to.

use std::sync::Arc;

use accomp_grammar::syntax::Leaf;
use accomp_grammar::{Model, Span};
use accomp_host::analysis::Mode;
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::{Procedure, ProcedureKind, StmtKind};

use super::course::{Course, HostCode, Operation};
use super::touches::Touch;
use crate::infer::calls::{self, Call};
use crate::input::landmarks::Landmarks;
use crate::input::regions::{Place, nest};

/// A search that would visit more procedures gives up.
const MAX_VISITS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    /// The host's copy is left alone, and the device's may be too.
    Kept,
    /// Kernels write much of it, and the host's copy is left alone.
    ChangedOnDevice,
    Unknown,
}

/// The procedures of a file, once for each model and each build.
#[derive(Default)]
struct Digest(Vec<Definition>);

struct Definition {
    model: Model,
    key: String,
    parameters: Vec<Parameter>,
}

struct Parameter {
    key: String,
    /// By the procedure's own code.
    fate: Fate,
    passings: Vec<Passing>,
}

/// A variable as an argument of one call.
struct Passing {
    callee: String,
    position: usize,
    keyword: Option<String>,
    /// That of the argument.
    span: Span,
    is_under_test: bool,
}

/// Whether a call changes a variable on the device, and never touches the host's copy.
pub fn changes_on_device(facts: &Facts, model: Model, call: &Call, variable: &Variable) -> bool {
    let own = facts.summary(&[], || {
        let mut digest = Digest::default();
        digest.read(facts);
        Arc::new(digest)
    });
    let mut search = Search { facts, model, visits: 0 };
    let fates = passings(facts, call, &variable.key).into_iter().map(|it| search.fate(&own, &it));
    fates.max() == Some(Fate::ChangedOnDevice)
}

/// Only of the bare name, to a procedure that is called by its own.
fn passings(facts: &Facts, call: &Call, key: &str) -> Vec<Passing> {
    let is_direct = facts.language.key(call.span.of(facts.source)) == call.key;
    let arguments = call.arguments.iter().enumerate().filter(|(_, it)| it.is_name && is_direct);
    let passing = |(position, argument): (usize, &calls::Argument)| {
        let name = &argument.object.as_ref()?.base;
        (facts.language.key(&name.text) == key).then(|| Passing {
            callee: call.key.clone(),
            position,
            keyword: argument.keyword.clone(),
            span: name.span,
            is_under_test: is_under_test(facts, name.span),
        })
    };
    arguments.filter_map(passing).collect()
}

fn is_under_test(facts: &Facts, span: Span) -> bool {
    Place::statements_around(facts, span).iter().any(|it| matches!(it.kind, StmtKind::If(_) | StmtKind::Switch { .. }))
}

impl Digest {
    fn read(&mut self, facts: &Facts) {
        let landmarks = Landmarks::of(facts);
        for model in [Model::Acc, Model::Omp] {
            let directives = landmarks.within(Span::new(0, facts.source.len())).iter();
            let constructs = nest(facts, directives.filter(|it| it.raw.model == model));
            let course = Course::of(facts, model, &constructs);
            for procedure in facts.program.procedures.iter().filter(|it| it.kind == ProcedureKind::Function) {
                let symbols = facts.symbol_of(procedure).and_then(|it| it.parameters()).unwrap_or_default();
                let parameters = symbols.iter().map(|it| parameter(&course, procedure, &it.name.text)).collect();
                let key = facts.language.key(&procedure.name.text).into_owned();
                self.0.push(Definition { model, key, parameters });
            }
        }
    }

    fn named<'d>(&'d self, model: Model, key: &'d str) -> impl Iterator<Item = &'d Definition> {
        self.0.iter().filter(move |it| it.model == model && it.key == key)
    }
}

fn parameter(course: &Course, procedure: &Procedure, name: &str) -> Parameter {
    let (facts, inside) = (course.facts, procedure.inside);
    let (variable, all) = (facts.variable(name, inside.end.saturating_sub(1)), calls::all(facts));
    let later = &all[all.partition_point(|it| it.span.start < inside.start)..];
    let own = later.iter().take_while(|it| inside.contains(it.span));
    let mut passings: Vec<Passing> = own.flat_map(|it| passings(facts, it, &variable.key)).collect();
    passings.retain(|it| !Landmarks::of(facts).is_device_code(it.span.start));
    let fate = own_fate(course, procedure, &variable, &passings).unwrap_or(Fate::Unknown);
    Parameter { key: variable.key.clone(), fate, passings }
}

fn own_fate(course: &Course, procedure: &Procedure, variable: &Variable, passings: &[Passing]) -> Option<Fate> {
    let (facts, inside) = (course.facts, procedure.inside);
    let host = HostCode::at(facts, inside.start)?;
    let operations = course.split(inside.start).1.iter().take_while(|it| inside.contains(it.extent()));
    // The caller holds the data, so a region's own clauses move none of it.
    let is_harmless = |it: &Operation| match it.is_kernel || it.is(&[Leaf::Data, Leaf::TargetData]) {
        true => it.is_certain() && !it.construct.syntax().clauses.iter().any(|it| it.has_modifier("always")),
        false => host.is_left_alone(facts, it, variable),
    };
    let is_passed = |touch: &Touch| passings.iter().any(|it| it.span == touch.span);
    let is_known = !host.may_have_alias(variable)
        && facts.procedures_inside(procedure).next().is_none()
        && host.touches_around(variable, 0).1.iter().all(is_passed)
        && operations.clone().all(is_harmless)
        && course.is_all_in_sight(inside);
    let writes = |kernel: &Operation| {
        let is_it = |it: &Touch| it.variable == *variable && it.mode == Mode::Write && it.is_broad(facts);
        kernel.is_kernel && !is_under_test(facts, kernel.extent()) && kernel.touches.iter().any(is_it)
    };
    is_known.then(|| if operations.clone().any(writes) { Fate::ChangedOnDevice } else { Fate::Kept })
}

struct Search<'s, 'a> {
    facts: &'s Facts<'a>,
    model: Model,
    visits: usize,
}

impl Search<'_, '_> {
    /// `home` is the file of the call. All the definitions that it may reach have to agree.
    fn fate(&mut self, home: &Arc<Digest>, passing: &Passing) -> Fate {
        let (facts, model, key) = (self.facts, self.model, &passing.callee);
        self.visits += 1;
        let (index, path) = facts.index();
        let others = index.files_that_define(facts.language.is_fortran(), key, path);
        let files = match home.named(model, key).next() {
            _ if self.visits + others.len() > MAX_VISITS => return Fate::Unknown,
            Some(_) => vec![home.clone()],
            None => others.into_iter().map(|(path, language)| facts.digest_of(path, language, Digest::read)).collect(),
        };
        let definitions = files.iter().flat_map(|file| file.named(model, key).map(move |it| (file, it)));
        let fates = definitions.map(|(file, Definition { parameters, .. })| {
            let parameter = match &passing.keyword {
                Some(keyword) => parameters.iter().find(|it| it.key == *keyword),
                None => parameters.get(passing.position),
            };
            let Some(Parameter { fate, passings, .. }) = parameter else { return Fate::Unknown };
            let further = passings.iter().map(|it| match self.fate(file, it) {
                Fate::ChangedOnDevice if it.is_under_test => Fate::Kept,
                other => other,
            });
            further.fold(*fate, Fate::max)
        });
        fates.reduce(|one, other| if one == other { one } else { Fate::Unknown }).unwrap_or(Fate::Unknown)
    }
}
