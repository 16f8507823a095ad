//! Text that a compiler may take for a directive of the source model, and that forms no region here.

use accomp_grammar::preprocess::Lexer;
use accomp_grammar::scan::physical_lines;
use accomp_grammar::{Language, LogicalText, Model, Span, words};
use accomp_host::text::language::may_be_free_form;
use accomp_mappings::Code;
use foldhash::HashSet;

use crate::base::diagnostic::Diagnostic;
use crate::base::verdict::{Outcome, Verdict};
use crate::input::file::File;
use crate::input::macros::{self, Definitions};
use crate::input::pragmas::attributes;
use crate::runtime::tokens::Tokens;

/// What the words of a device directive start with, after a macro's parenthesis.
const OPENINGS: [&str; 14] = [
    "parallel loop",
    "parallel present",
    "parallel default",
    "kernels loop",
    "kernels present",
    "kernels copy",
    "enter data",
    "exit data",
    "data copy",
    "data present",
    "update self",
    "update host",
    "update device",
    "routine seq",
];
const TARGET_OPENINGS: [&str; 8] = [
    "teams distribute",
    "target teams",
    "target data",
    "target enter",
    "target exit",
    "target update",
    "target map",
    "target parallel",
];

fn openings(from: Model) -> &'static [&'static str] {
    if from == Model::Acc { &OPENINGS } else { &TARGET_OPENINGS }
}

/// Whether the bytes may hold a directive's words after a macro: in its parentheses, or after a name in capitals.
pub fn may_wrap_directive(bytes: &[u8], from: Model) -> bool {
    let opens = |at: usize| openings(from).iter().any(|it| bytes[at..].trim_ascii_start().starts_with(it.as_bytes()));
    let follows_macro = |at: usize| bytes[at] == b'(' || bytes[..at].last().is_some_and(u8::is_ascii_uppercase);
    memchr::memchr2_iter(b'(', b' ', bytes).any(|at| follows_macro(at) && opens(at + 1))
}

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
    for (span, is_known) in known.chain(behind_unknown_macros(file).into_iter().map(|span| (span, false))) {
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

/// The uses of macros without a definition whose words read as a directive.
fn behind_unknown_macros(file: &File) -> Vec<Span> {
    let own = Span::new(0, file.own_end).of(file.source);
    let may_have_sentinel =
        file.language.is_fortran() && (file.is_preprocessed() || file.scan.includes().next().is_some());
    if !may_have_sentinel && !may_wrap_directive(own.as_bytes(), file.from) {
        return Vec::new();
    }
    let is_directive = |name: &str, words: &str| {
        let words = words.replace(['\r', '\n', '&'], " ").trim().to_ascii_lowercase();
        // The name may stand for the first word too.
        let is_target = name.to_ascii_lowercase().ends_with("target");
        let words = if is_target && file.from == Model::Omp { format!("target {words}") } else { words };
        let is_for_device = file.from == Model::Acc || words.starts_with("target");
        let parse = || accomp_grammar::parse(&LogicalText::unspelt(&words), file.from, file.language);
        is_for_device && parse().is_ok_and(|it| it.leaves.iter().all(|leaf| !leaf.is_opaque()))
    };
    let tokens = Tokens::of_file(file);
    let is_name = |index: usize| tokens.list.get(index).is_some_and(|it| it.is_name);
    let calls = tokens.list.iter().enumerate().filter_map(|(index, name)| {
        let starts_statement = name.is_first || matches!(tokens.before(index), ";" | "{" | "}");
        let has_words = tokens.text(index + 1) == "(" && is_name(index + 2) && is_name(index + 3);
        let rest = (name.is_name && starts_statement && has_words).then(|| Span::new(name.span.end, file.own_end))?;
        let list = Lexer::within(file.source, rest).parentheses()?;
        is_directive(name.text, Span::new(list.start + 1, list.end - 1).of(file.source)).then(|| name.span.to(list))
    });
    let lines = physical_lines(own).filter(|_| may_have_sentinel).filter(|line| {
        let (opening, rest) = macros::split_line(line.of(own), file.language);
        let (name, words) = rest.split_once([' ', '\t']).unwrap_or_default();
        // Neither a statement nor a remark starts so.
        let looks_like_macro = name.chars().all(|it| it.is_ascii_uppercase() || it == '_')
            && (name.contains('_') || opening.trim().is_empty() && matches!(name, "ACC" | "OMP" | "GPU"));
        let has_opening =
            || openings(file.from).iter().any(|it| words.trim_start().to_ascii_lowercase().starts_with(it));
        looks_like_macro && (opening.trim().is_empty() || has_unread_include(file)) && has_opening()
    });
    let mut found = Vec::from_iter(calls.chain(lines));
    if !found.is_empty() {
        let definitions = Definitions::of(file);
        found.retain(|it| definitions.named(macros::name_in(it.of(own), file.language)).next().is_none());
    }
    found
}

fn has_unread_include(file: &File) -> bool {
    file.scan.includes().any(|(name, _)| file.index.find_include(file.path, &name.text).is_none())
}
