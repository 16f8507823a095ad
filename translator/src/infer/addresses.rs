//! Which procedures take an argument, or a global pointer, to be an address on the device.

use std::sync::Arc;

use accomp_grammar::Span;
use accomp_grammar::syntax::ClauseKind;
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::symbols::Class;

use super::calls::{self, Call};
use crate::input::landmarks::Landmarks;

/// How many calls an argument is followed through.
const MAX_DEPTH: usize = 4;

/// The parameters of one file's procedures.
#[derive(Default)]
struct Parameters(Vec<Parameter>);

struct Parameter {
    procedure: String,
    position: usize,
    key: String,
    /// A clause says that it is one.
    is_address: bool,
    /// The calls that get it from host code: the key of each, and the position and the keyword of the argument.
    passed: Vec<(String, usize, Option<String>)>,
}

impl Parameters {
    fn read(&mut self, facts: &Facts) {
        let (landmarks, all) = (Landmarks::of(facts), calls::all(facts));
        for procedure in &facts.program.procedures {
            let Some(Class::Procedure(signature)) = facts.symbol_of(procedure).map(|it| &it.class) else { continue };
            let clauses = landmarks.within(procedure.inside).iter().flat_map(|it| &it.syntax.clauses);
            let addresses = clauses.filter(|it| {
                matches!(it.kind, ClauseKind::Deviceptr | ClauseKind::IsDevicePtr | ClauseKind::HasDeviceAddr)
            });
            let addresses =
                Vec::from_iter(addresses.flat_map(|it| it.variables()).map(|it| facts.language.key(&it.base.text)));
            let from = |offset: usize| all.partition_point(|it| it.span.start < offset);
            let Span { start, end } = procedure.inside;
            let on_host = || all[from(start)..from(end)].iter().filter(|it| !landmarks.is_device_code(it.span.start));
            for (position, symbol) in signature.parameters.iter().flatten().enumerate() {
                let key = facts.language.key(&symbol.name.text);
                let passed = on_host().flat_map(|call| {
                    let places = places_of(facts, call, &key).into_iter();
                    places.map(|at| (call.key.clone(), at, call.arguments[at].keyword.clone()))
                });
                self.0.push(Parameter {
                    procedure: facts.language.key(&procedure.name.text).into_owned(),
                    position,
                    is_address: addresses.contains(&key),
                    passed: passed.collect(),
                    key: key.into_owned(),
                });
            }
        }
    }
}

/// The positions of the arguments that are a variable or a part of it.
pub fn places_of(facts: &Facts, call: &Call, key: &str) -> Vec<usize> {
    let is_it =
        |&at: &usize| call.arguments[at].object.as_ref().is_some_and(|it| facts.language.key(&it.base.text) == key);
    (0..call.arguments.len()).filter(is_it).collect()
}

/// Whether the callee, or one that it passes the argument on to, names it in `deviceptr`.
pub fn takes_address(facts: &Facts, call: &Call, position: usize) -> bool {
    follow(facts, &call.key, position, call.arguments.get(position).and_then(|it| it.keyword.as_ref()), MAX_DEPTH)
}

fn own_parameters(facts: &Facts) -> Arc<Parameters> {
    let read = || {
        let mut parameters = Parameters::default();
        parameters.read(facts);
        Arc::new(parameters)
    };
    Arc::clone(&facts.summary(&[], read))
}

fn follow(facts: &Facts, callee: &str, position: usize, keyword: Option<&String>, depth: usize) -> bool {
    let (index, home) = facts.index();
    let own = own_parameters(facts);
    let others = index.files_that_define(facts.language.is_fortran(), callee, home).into_iter();
    let others = others.filter(|_| own.0.iter().all(|it| it.procedure != callee));
    let mut files =
        others.map(|(path, language)| facts.digest_of(path, language, Parameters::read)).chain([own.clone()]);
    let is_it =
        |it: &&Parameter| it.procedure == callee && keyword.map_or(it.position == position, |key| *key == it.key);
    let goes_on = |(key, at, keyword): &(String, usize, Option<String>)| {
        depth > 0 && follow(facts, key, *at, keyword.as_ref(), depth - 1)
    };
    files.any(|file| file.0.iter().filter(is_it).any(|it| it.is_address || it.passed.iter().any(goes_on)))
}

/// The keys of the procedures that name a parameter in `deviceptr`.
pub fn takers(facts: &Facts) -> Vec<String> {
    let (index, home) = facts.index();
    let files = index.files_that_mention(facts.language.is_fortran(), "deviceptr", home).into_iter();
    let digests: Vec<_> = files
        .map(|(path, language)| facts.digest_of(path, language, Parameters::read))
        .chain([own_parameters(facts)])
        .collect();
    digests.iter().flat_map(|it| &it.0).filter(|it| it.is_address).map(|it| it.procedure.clone()).collect()
}

/// Whether a procedure on the device may follow a global pointer that `declare deviceptr` names.
pub fn is_followed_in_routine(facts: &Facts, pointer: &Variable) -> bool {
    let (index, home) = facts.index();
    let with = |name: &str| index.files_that_mention(facts.language.is_fortran(), name, home);
    let mut users = facts.program.procedures.iter().filter(|it| facts.usage_in(it, &pointer.key).is_data);
    users.any(|it| facts.callee(&it.name.text, it.inside.start).routine.is_some())
        || with(&pointer.key).iter().any(|file| with("routine").contains(file))
}
