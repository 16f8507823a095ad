//! `do i = 1, this%count()` under `parallel loop`. Where the binding is no `routine`, only the host can work out the
//! bound, as compilers for OpenACC do. OpenMP may do it on the device, so the host puts it into a variable first.

use std::collections::BTreeMap;

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Model, Span, words};
use accomp_host::facts::Facts;
use accomp_host::tree::{Expr, ExprKind, Stmt};

use crate::base::edit::Edit;
use crate::base::options::Options;
use crate::infer::scalarize::Names;
use crate::input::builds;
use crate::input::file::File;
use crate::input::landmarks::Landmarks;
use crate::input::regions::Construct;
use crate::print::Printer;
use crate::syntax::beside::{end_of_part, one_line};
use crate::syntax::lines::code;

pub fn hoisted(file: &File, options: Options) -> Vec<Edit> {
    let has_call = |line: &str| {
        line.contains("()") && line.contains('%') && words(line).take(2).any(|it| it.eq_ignore_ascii_case("do"))
    };
    if file.from != Model::Acc
        || !file.language.is_fortran()
        || !file.source.lines().any(has_call)
        || file.own_spans().next().is_none()
    {
        return Vec::new();
    }
    let printer = Printer::new(file.source, file.language, file.scan, options.line_length);
    let (mut edits, mut declared) = (BTreeMap::new(), BTreeMap::<Span, Vec<String>>::new());
    for build in builds::read(file, false).unwrap_or_default().iter().take(1) {
        let facts = build.facts(file);
        for construct in build.constructs(&facts, file.from).iter().flat_map(Construct::all) {
            let (calls, start) = (calls_in_bounds(&facts, construct), start_with_twin(&facts, construct));
            let Some(procedure) = facts.procedure_at(start.start).filter(|_| !calls.is_empty()) else { continue };
            let first = procedure.body.statements.first().map_or(start.start, |it| it.span.start);
            let last = end_of_part(&facts, procedure.specification_end, first, Span::default(), |_| false);
            if calls.iter().any(|it| file.scan.arm_at(it.span.start) != file.scan.arm_at(start.start)) {
                continue;
            }
            let (known, mut names) = (declared.entry(last).or_default(), Names::new(&facts, start.start));
            let mut lines = Vec::new();
            for call in calls {
                let name = printer.case().spell(&names.fresh("bound"));
                lines.push(code(0, format!("{name} = {}", one_line(&facts, call.span))));
                known.extend((!known.contains(&name)).then(|| name.clone()));
                edits.insert(call.span, Edit { span: call.span, text: name });
            }
            edits.insert(start, printer.insert_before(start, &lines));
        }
    }
    let declare = |(last, names): (Span, Vec<String>)| {
        printer.insert_after(last, &[code(0, format!("{} :: {}", printer.case().apply("integer"), names.join(", ")))])
    };
    edits.into_values().chain(declared.into_iter().map(declare)).collect()
}

/// The calls without arguments in the bounds of a combined construct's loops, whose objects are plain names.
fn calls_in_bounds<'a>(facts: &Facts, construct: &Construct<'a>) -> Vec<&'a Expr> {
    let syntax = construct.syntax();
    let count = syntax.clause(ClauseKind::Collapse).and_then(|it| facts.integer(it.value()?)).unwrap_or(1);
    let outermost = construct.statements.first().filter(|_| syntax.has(Leaf::Loop) && syntax.leaves.len() > 1);
    let nest = std::iter::successors(outermost, |it: &&Stmt| it.as_loop()?.body.statements.first());
    let counters = nest.take(count.try_into().unwrap_or(1)).filter_map(|it| it.as_loop()?.counter());
    let (mut pending, mut calls) = (Vec::from_iter(counters.flat_map(|it| [&it.first, &it.limit])), Vec::new());
    while let Some(expression) = pending.pop() {
        if let ExprKind::Call { callee, arguments } = &expression.kind
            && let ExprKind::Member { base, name, .. } = &callee.kind
            && matches!(base.kind, ExprKind::Name(_))
            && arguments.is_empty()
        {
            calls.extend(facts.callee(name, expression.span.start).routine.is_none().then_some(expression));
        } else if !matches!(expression.kind, ExprKind::Call { .. }) {
            pending.extend(expression.operands());
        }
    }
    calls.sort_by_key(|it| it.span);
    calls
}

/// The first of the directives of both models that stand on a construct's loop.
fn start_with_twin(facts: &Facts, construct: &Construct) -> Span {
    let own = construct.directive.position();
    let gap = construct.place.and_then(|it| Some(it.body.statements.get(it.next.checked_sub(1)?)?.span.end));
    let landmarks = Landmarks::of(facts);
    let before = landmarks
        .within(Span::new(gap.or(construct.place.map(|it| it.body.span.start)).unwrap_or(own.start), own.start));
    let on_loop = before.iter().rev().take_while(|it| {
        it.raw.model == Model::Omp
            && !it.syntax.is_end
            && [Leaf::Target, Leaf::Teams, Leaf::For, Leaf::Distribute].iter().any(|&leaf| it.syntax.has(leaf))
    });
    on_loop.last().map_or(own, |it| it.position())
}
