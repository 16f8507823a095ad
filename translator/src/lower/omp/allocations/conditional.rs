//! Allocations behind `!$`. A build with OpenACC alone does not see them, and every translated one does.

use accomp_grammar::scan::{Form, Joint, LineReader, SentinelKind};
use accomp_grammar::syntax::Leaf;
use accomp_grammar::{Model, Span, words};
use accomp_host::analysis::allocation::is_mirrored;
use accomp_host::facts::{Facts, Variable};
use accomp_mappings::Code;

use super::{enter, gap, is_allocated, leave, moved_in};
use crate::base::diagnostic::Diagnostic;
use crate::input::regions::Place;
use crate::lower::omp::statements::Outcome;
use crate::syntax::case::Case;
use crate::syntax::changes::{Anchor, Changes};

pub fn in_conditional_lines<'a>(facts: &Facts<'a>, case: Case) -> Vec<Outcome<'a>> {
    let mut reader = LineReader::new(facts.source, Form::of(facts.language, facts.scan()));
    let mut statements: Vec<(Span, String)> = Vec::new();
    for line in facts.scan().sentinel_lines.iter().filter(|it| it.kind == SentinelKind::Code(Model::Omp)) {
        let Some(read) = reader.read_conditional(line) else { continue };
        let text = read.code.of(facts.source).to_ascii_lowercase().replace([' ', '\t'], "");
        match statements.last_mut().filter(|_| read.joint != Joint::NewStatement) {
            Some((span, code)) => (*span, *code) = (span.to(read.code), format!("{code}{text}")),
            None => statements.push((Span::new(line.sentinel.start, read.code.end), text)),
        }
    }
    statements.iter().filter_map(|(span, code)| mirror(facts, case, *span, code)).collect()
}

/// `code` is in lower case, and has no blanks.
fn mirror<'a>(facts: &Facts<'a>, case: Case, span: Span, code: &str) -> Option<Outcome<'a>> {
    let (head, list) = code.split_once("allocate(").or_else(|| code.split_once("move_alloc("))?;
    let place = Place::of(facts, Span::at(span.start))?;
    let around = gap(place.body, place.next);
    let done = match head.ends_with("de") {
        true => moved_in(facts, Span::new(around.start, span.start), Leaf::TargetExitData),
        false => moved_in(facts, Span::new(span.end, around.end.max(span.end)), Leaf::TargetEnterData),
    };
    let mut variables: Vec<Variable> = objects(list).map(|name| facts.variable(name, span.start)).collect();
    variables.retain(|it| is_mirrored(facts, it) && !done.contains(&it.key));
    let (first, mut changes) = (variables.first()?, Changes::default());
    let is_always_declared = variables.iter().all(|it| facts.declared(it).is_none_or(|it| it.condition.is_none()));
    let may_fail = |it: &Variable| list.contains("stat=").then(|| is_allocated(case, it));
    match head {
        "" if is_always_declared && !code.contains(';') => {
            let entries = variables.iter().map(|it| enter(&[it], list.contains("source="), may_fail(it)));
            changes.push(Anchor::After(span), entries.collect());
        }
        "de" if is_always_declared && !code.contains(';') => {
            changes.push(
                Anchor::Before(span),
                variables.iter().map(|it| leave(case, &[it], may_fail(it).is_some())).collect(),
            );
        }
        _ => {
            let message =
                format!("this line changes the storage of `{}`, and the device's copy cannot follow", first.name);
            let error = Diagnostic::new(Code::ResidentData, span, message);
            return Some((
                changes,
                vec![error.with_help("make it a plain `allocate` or `deallocate` on a line of its own")],
            ));
        }
    }
    Some((changes, Vec::new()))
}

/// The whole variables that start the items of a list.
fn objects(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_i32;
    let items = list.split(move |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ',' && depth == 0
    });
    let items = items.map(|item| item.rsplit("::").next().unwrap_or(item));
    items.filter_map(|item| {
        words(item).next().filter(|name| !item.get(name.len()..).is_some_and(|it| it.starts_with(['%', '='])))
    })
}
