//! The arms under `_OPENACC` that call one vendor's runtime, in a file that OpenMP already offloads. That build never
//! saw them and could not compile them, so they stay as they are.

use accomp_grammar::preprocess::Lexer;
use accomp_grammar::scan::Conditional;
use accomp_grammar::{Model, Span};
use accomp_host::text::stretches::Stretches;
use accomp_mappings::Code;

use super::choices::has_target_code;
use crate::base::diagnostic::Diagnostic;
use crate::base::edit::Edit;
use crate::input::file::File;
use crate::input::guards::{condition, tests};

pub fn leave_off(file: &File, diagnostics: &[Diagnostic], edits: &mut Vec<Edit>) {
    let mut calls = diagnostics
        .iter()
        .filter(|it| it.code == Code::VendorInterop && !file.fences.allows(it.code, it.span))
        .peekable();
    // No braces tell which lines of Fortran belong together.
    let is_concerned = calls.peek().is_some() && file.from == Model::Acc && !file.language.is_fortran();
    if !is_concerned || !has_target_code(file, Span::new(0, file.own_end)) {
        return;
    }
    let all = &file.scan.conditionals;
    let guard_of = |call: &Diagnostic| {
        let mut arms = file.scan.arms_around(call.span.start);
        arms.find(|it| tests(&all[it.conditional].arms[it.arm], Model::Acc.guard()))
    };
    let groups = calls.filter_map(guard_of).filter_map(|arm| with_closers(file, &all[arm.conditional..]));
    let has_directive = |group: &Vec<Span>| file.own_spans().any(|it| group.iter().any(|span| span.contains(it)));
    let left = Stretches::new(groups.filter(|it| !has_directive(it)).flatten());
    edits.retain(|edit| {
        left.around(edit.span.start).is_none_or(|it| !it.contains(edit.span) || edit.span.start == it.start)
    });
}

/// The first conditional, and those with the same test that close the braces which it opens.
fn with_closers(file: &File, conditionals: &[Conditional]) -> Option<Vec<Span>> {
    let test = |it: &Conditional| condition(&it.arms.first()?.test);
    let (mut group, mut depth) = (Vec::new(), 0);
    for conditional in conditionals.iter().filter(|it| test(it) == test(&conditionals[0])) {
        let tokens = Lexer::within(file.source, conditional.arms.first()?.body);
        depth += tokens.map(|it| i64::from(it.text == "{") - i64::from(it.text == "}")).sum::<i64>();
        group.push(conditional.span);
        if depth == 0 {
            return Some(group);
        }
    }
    None
}
