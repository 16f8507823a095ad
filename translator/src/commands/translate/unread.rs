//! Text that a compiler may take for a directive of the source model, and that forms no region here.

use accomp_grammar::scan::physical_lines;
use accomp_grammar::{Language, Model, Span, words};
use accomp_host::text::language::may_be_free_form;
use accomp_mappings::Code;
use foldhash::HashSet;

use crate::base::diagnostic::Diagnostic;
use crate::base::verdict::{Outcome, Verdict};
use crate::input::file::File;
use crate::input::macros;
use crate::input::pragmas::attributes;

pub fn errors(file: &File) -> Vec<Diagnostic> {
    let scans = [left_in_attributes, indented_in_fixed_form];
    scans.iter().flat_map(|scan| scan(file)).collect()
}

fn left_in_attributes(file: &File) -> Vec<Diagnostic> {
    let all = if file.from == Model::Omp { attributes(file) } else { Vec::new() };
    let is_for_device =
        |span: &Span| words(span.of(file.source)).any(|it| matches!(it, "target" | "teams" | "distribute"));
    let error = |span| {
        Diagnostic::new(Code::NotSupported, span, "this directive cannot be translated as an attribute")
            .with_help("write it as a `#pragma`, and translate again")
    };
    all.into_iter().map(|it| it.span).filter(is_for_device).map(error).collect()
}

/// In fixed form these are comments, but nothing in the file shows that it is built as that.
fn indented_in_fixed_form(file: &File) -> Vec<Diagnostic> {
    let sentinel = format!("!${} ", file.from.sentinel());
    let is_directive = |line: &Span| {
        let text = line.of(file.source);
        let start = text.trim_start().get(..sentinel.len()).filter(|_| text.starts_with([' ', '\t']));
        start.is_some_and(|it| it.eq_ignore_ascii_case(&sentinel))
            && (file.from == Model::Acc || text.to_ascii_lowercase().contains("target"))
    };
    let first = (file.language == Language::FixedFortran).then(|| physical_lines(file.source).find(is_directive));
    let error = |line| {
        Diagnostic::new(
            Code::UnreadDirective,
            line,
            "this line is a directive in free form, and a comment in fixed form",
        )
        .with_help("if the file is built as free form, pass `--language fortran-free`; else start such lines with `!!`")
    };
    first.flatten().filter(|_| may_be_free_form(file.source)).map(error).into_iter().collect()
}

/// Refuses each directive behind a macro that could not be written out. The first use of each macro gets the error.
pub fn count_behind_macros(file: &File, diagnostics: &mut Vec<Diagnostic>, verdicts: &mut Vec<Verdict>) {
    let known = macros::unseen(file).into_iter().map(|span| (span, true));
    let mut names = HashSet::default();
    for (span, is_known) in known.chain(macros::undefined(file).into_iter().map(|span| (span, false))) {
        if file.fences.touch(span) || file.fences.allows(Code::UnreadDirective, span) {
            continue;
        }
        verdicts.push(Verdict {
            span,
            construct: None,
            outcome: Outcome::Refused,
            causes: vec![Code::UnreadDirective],
        });
        let name = macros::name_in(span.of(file.source), file.language);
        let error = |message: String| Diagnostic::new(Code::UnreadDirective, span, message);
        diagnostics.extend(names.insert(name).then(|| {
            match is_known {
                true => error(format!("the macro `{name}` gives a directive, and cannot be written out here"))
                    .with_help("write the directive out, and translate again"),
                false => error(format!(
                    "`{name}` seems to make a directive of these words, and its definition was not found"
                )),
            }
        }));
    }
    verdicts.sort_by_key(|it| it.span.start);
}
