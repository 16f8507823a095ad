//! A section with gaps, passed to a procedure whose kernel reads it. A map takes the argument for one block of memory,
//! so it is right only if all of the array is on the device already. The caller sees to that.

use std::path::Path;

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Model, Span, is_in_word};
use accomp_host::analysis::Effects;
use accomp_host::facts::{Definition, Facts};
use accomp_host::index::Index;
use accomp_host::text::source::may_mention;
use accomp_host::tree::symbols::{Intent, Storage, Symbol};
use accomp_host::tree::{Expr, ExprKind, Stmt, StmtKind};
use accomp_mappings::Code;
use foldhash::HashSet;

use super::statements::Outcome;
use crate::base::diagnostic::Diagnostic;
use crate::input::landmarks::Landmarks;
use crate::input::regions::Place;
use crate::syntax::beside::one_line;
use crate::syntax::changes::{Anchor, Changes};
use crate::syntax::lines::{clause, omp};

/// Whether a file may pass such a section to a procedure of a file with OpenACC.
pub fn may_be_in(bytes: &[u8], index: &Index) -> bool {
    // The word before the parenthesis that is open at an offset, and where that stands.
    let opener = |end: usize| {
        let mut depth = 0;
        let open = (end.saturating_sub(400)..end).rev().find(|&at| {
            depth += i32::from(bytes[at] == b')') - i32::from(bytes[at] == b'(');
            depth < 0
        })?;
        let word = bytes[..open].trim_ascii_end();
        let start = word.iter().rposition(|&it| !is_in_word(it.into())).map_or(0, |it| it + 1);
        Some((String::from_utf8_lossy(&word[start..]).to_ascii_lowercase(), open))
    };
    let ranges = memchr::memmem::find_iter(bytes, ",:").chain(memchr::memmem::find_iter(bytes, ", :"));
    let sections = ranges.filter_map(|at| opener(at).map(|it| it.1).filter(|&open| !bytes[open..at].contains(&b':')));
    let callees = HashSet::from_iter(sections.filter_map(|open| Some(opener(open)?.0)));
    let with_acc = if callees.is_empty() { Vec::new() } else { index.files_that_mention(true, "acc", "".as_ref()) };
    let has_generic = |path: &Path, name: &str| {
        let heading = format!("interface {name}");
        index.bytes_of(path).is_some_and(|it| may_mention(&it, &heading))
    };
    callees.iter().any(|name| {
        let mut users =
            index.files_that_mention(true, name, "".as_ref()).into_iter().filter(|it| with_acc.contains(it));
        let definers = index.files_that_define(true, name, "".as_ref());
        users.any(|it| definers.contains(&it) || definers.is_empty() && has_generic(it.0, name))
    })
}

/// The assumed-shape arguments that a file's kernels use, by their keys and places.
#[derive(Default)]
struct Arguments(HashSet<(String, Span)>);

fn identity(argument: &Symbol) -> (String, Span) {
    (argument.name.text.to_ascii_lowercase(), argument.name.span)
}

impl Arguments {
    fn read(&mut self, facts: &Facts) {
        let landmarks = Landmarks::of(facts);
        let has_acc = |span| landmarks.within(span).iter().any(|it| it.raw.model == Model::Acc);
        for procedure in facts.program.procedures.iter().filter(|it| has_acc(it.inside)) {
            let effects = Effects::of(facts, &procedure.body.statements);
            let used = effects.accesses.iter().filter(|it| landmarks.is_device_code(it.span.start));
            let may_have_gaps = |it: &&Symbol| {
                let text = it.declaration.of(facts.source).to_ascii_lowercase().replace(' ', "");
                matches!(it.storage, Storage::Parameter(_))
                    && !it.is_dynamic()
                    && text.contains("(:")
                    && !text.contains("contiguous")
            };
            self.0.extend(used.filter_map(|it| it.variable.symbol.as_deref()).filter(may_have_gaps).map(identity));
        }
    }
}

/// The array of a section in which a single subscript comes before a range.
fn array_with_gaps(argument: &Expr) -> Option<&Expr> {
    let ExprKind::Call { callee, arguments } = &argument.kind else { return None };
    let is_range = |it: &Expr| matches!(it.kind, ExprKind::Range { .. });
    arguments.iter().skip_while(|it| is_range(it)).any(is_range).then_some(&**callee)
}

/// Puts a data region around a statement that passes such sections, or else warns of them.
pub fn hold_whole<'a>(facts: &Facts<'a>, statement: &Stmt) -> Option<Outcome<'a>> {
    let (mut pending, mut found) = (statement.own_expressions().into_vec(), Vec::new());
    while let Some(expression) = pending.pop().filter(|_| facts.language.is_fortran()) {
        pending.extend(expression.operands());
        let ExprKind::Call { callee, arguments } = &expression.kind else { continue };
        let ExprKind::Name(name) = &callee.kind else { continue };
        for (position, array) in arguments.iter().enumerate().filter_map(|(at, it)| Some((at, array_with_gaps(it)?))) {
            found.extend(intent_on_device(facts, name, position, expression.span.start).map(|it| (array, it)));
        }
    }
    let &(first, _) = found.first().filter(|_| !Landmarks::of(facts).is_device_code(statement.span.start))?;
    let around = Place::statements_around(facts, Span::new(statement.span.start + 1, statement.span.end));
    let is_whole = |it: &&&Stmt| it.bodies().iter().all(|it| it.single) && it.as_loop().is_none();
    let whole = around.iter().find(is_whole).filter(|it| it.label.is_none());
    let mut has_jump = false;
    whole.iter().for_each(|it| it.walk(&mut |it| has_jump |= matches!(it.kind, StmtKind::Jump(_))));
    let mut changes = Changes::default();
    let Some(whole) = whole.filter(|_| !has_jump && found.iter().all(|it| it.1 == Intent::In)) else {
        let name = one_line(facts, first.span);
        let message =
            format!("this section of `{name}` has gaps, and a kernel of the callee takes it for one block of memory");
        let warning = Diagnostic::new(Code::SourceDefect, first.span, message);
        let help = "keep all of the array on the device during the call, or declare the argument `contiguous`";
        return Some((changes, vec![warning.with_help(help)]));
    };
    let mut arrays = Vec::from_iter(found.iter().map(|it| one_line(facts, it.0.span)));
    arrays.sort();
    arrays.dedup();
    let region = omp(&[Leaf::TargetData], vec![clause(ClauseKind::Map, &["to"], arrays)]);
    changes.push(Anchor::Before(whole.span), vec![region.clone().line()]);
    changes.push(Anchor::After(whole.span), vec![region.end().line()]);
    let before = Place::of(facts, Span::at(whole.span.start))?;
    let start = before.next.checked_sub(1).map_or(before.body.span.start, |it| before.body.statements[it].span.end);
    let is_there = Landmarks::of(facts).within(Span::new(start, whole.span.start)).last().is_some_and(|it| {
        !it.syntax.is_end
            && (it.syntax.has(Leaf::TargetData) || it.syntax.has(Leaf::Data) || it.syntax.has(Leaf::Atomic))
    });
    (!is_there).then_some((changes, Vec::new()))
}

/// That of a procedure's argument, if a kernel uses it where it lies.
fn intent_on_device(facts: &Facts, name: &str, position: usize, offset: usize) -> Option<Intent> {
    let own = facts.summary(&[], || {
        let mut own = Arguments::default();
        own.read(facts);
        own
    });
    facts.overloads(name, offset).iter().find_map(|procedure| {
        let argument = procedure.signature()?.parameters.as_ref()?.get(position)?;
        let Storage::Parameter(intent) = argument.storage else { return None };
        let has_it = |it: &Definition| match it {
            Definition::Here(_) => own.0.contains(&identity(argument)),
            Definition::Elsewhere(it) => {
                facts.digest_of(&it.path, it.language, Arguments::read).0.contains(&identity(argument))
            }
        };
        facts.definitions(procedure).iter().any(has_it).then_some(intent)
    })
}
