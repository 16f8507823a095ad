//! Text that a compiler may take for a directive of the source model, and that forms no region here.

use accomp_grammar::preprocess::Lexer;
use accomp_grammar::scan::{Carrier, Placement, PreprocessorKind, physical_lines};
use accomp_grammar::{Language, LogicalText, Model, Span, words};
use accomp_host::index::Index;
use accomp_host::text::language::may_be_free_form;
use accomp_mappings::Code;

use crate::base::diagnostic::Diagnostic;
use crate::input::file::File;
use crate::input::macros::Definitions;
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
const TARGET_OPENINGS: [&str; 7] =
    ["target teams", "target data", "target enter", "target exit", "target update", "target map", "target parallel"];

/// Whether the bytes may hold a directive as the argument of a macro.
pub fn may_wrap_directive(bytes: &[u8], from: Model) -> bool {
    let openings: &[&str] = if from == Model::Acc { &OPENINGS } else { &TARGET_OPENINGS };
    memchr::memchr_iter(b'(', bytes).any(|at| openings.iter().any(|it| bytes[at + 1..].starts_with(it.as_bytes())))
}

pub fn errors(file: &File) -> Vec<Diagnostic> {
    let scans = [
        left_in_attributes,
        indented_in_fixed_form,
        in_templates,
        behind_given_macros,
        behind_fortran_macros,
        behind_unknown_macros,
    ];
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

/// The lines of fypp's own language that put a directive together.
fn in_templates(file: &File) -> Vec<Diagnostic> {
    if !file.language.is_fortran() || !file.source.contains("#:") {
        return Vec::new();
    }
    let quoted = ['\'', '"'].map(|quote| format!("{quote}!${}", file.from.sentinel()));
    let makes_directive = |line: &Span| {
        let text = line.of(file.source).trim_start().to_ascii_lowercase();
        let is_for_device = file.from == Model::Acc || text.contains("target");
        !text.starts_with('!') && !text.starts_with("#!") && is_for_device && quoted.iter().any(|it| text.contains(it))
    };
    let error = |line| {
        Diagnostic::new(Code::UnreadDirective, line, "the template makes a directive of this string")
            .with_help("write the directives out, or translate what the template gives")
    };
    physical_lines(file.source).filter(makes_directive).map(error).collect()
}

/// The first use of each macro from the command line that stands for a directive.
fn behind_given_macros(file: &File) -> Vec<Diagnostic> {
    let errors = given_directives(file.index, file.from).filter_map(|name| {
        let call = Tokens::of_file(file).list.into_iter().find(|it| it.text == name)?;
        let error = Diagnostic::new(Code::UnreadDirective, call.span, format!("`-D` makes a directive of `{name}`"));
        Some(error.with_help("define the macro in a header, and translate again"))
    });
    errors.collect()
}

/// The names of those macros.
pub fn given_directives<'i>(index: &'i Index, from: Model) -> impl Iterator<Item = &'i str> {
    let is_directive = move |value: &str| {
        let value = value.to_ascii_lowercase();
        let has = |wanted: &str| words(&value).any(|word| word == wanted);
        (value.contains("pragma") || value.contains('$'))
            && has(from.sentinel())
            && (from == Model::Acc || has("target"))
    };
    index.defines().iter().filter(move |(_, value)| is_directive(value)).filter_map(|(name, _)| words(name).next())
}

/// The first use of each macro of another file that expands to a Fortran directive.
fn behind_fortran_macros(file: &File) -> Vec<Diagnostic> {
    if !file.language.is_fortran() || file.own_end == file.source.len() {
        return Vec::new();
    }
    let (tokens, own) = (Tokens::of_file(file), Span::new(0, file.own_end).of(file.source));
    let definitions = Definitions::seen_by(file.index, file.path, own, file.reading());
    let directives = file.scan.directives_in_all_arms(file.source, file.index.defines(), file.from).into_iter();
    let borrowed = directives.filter(|it| {
        it.placement == Placement::Definition && it.carrier == Carrier::Comment && file.is_borrowed(it.span)
    });
    let errors = borrowed.filter_map(|raw| {
        let PreprocessorKind::Define(define) = &file.scan.preprocessor_line_at(raw.span.start)?.kind else {
            return None;
        };
        let mut code = tokens.list.iter().filter(|it| it.is_name && !file.is_borrowed(it.span));
        let call = code.find(|it| definitions.reached_from(it.text).contains(&define.name.text.as_str()))?;
        let message = format!("the macro `{}` expands to a directive", call.text);
        Some(
            Diagnostic::new(Code::UnreadDirective, call.span, message)
                .with_help("write the directives out, and translate again"),
        )
    });
    errors.collect()
}

/// The first call of each macro whose argument reads as a directive, and that no definition turns into one.
fn behind_unknown_macros(file: &File) -> Vec<Diagnostic> {
    let own = Span::new(0, file.own_end).of(file.source);
    if !may_wrap_directive(own.as_bytes(), file.from) {
        return Vec::new();
    }
    let (tokens, definitions) =
        (Tokens::of_file(file), Definitions::seen_by(file.index, file.path, own, file.reading()));
    let is_directive = |open: usize| {
        let rest = Span::new(tokens.span(open..open + 1).start, file.own_end).of(file.source);
        let list = Lexer::new(rest, Language::C).parentheses().unwrap_or_default();
        let text = LogicalText::unspelt(&Span::new(1, list.end.saturating_sub(1)).of(rest).replace(['\r', '\n'], " "));
        let parsed = accomp_grammar::parse(&text, file.from, file.language);
        parsed.is_ok_and(|it| {
            it.leaves.iter().all(|leaf| !leaf.is_opaque())
                && (file.from == Model::Acc || text.as_str().starts_with("target"))
        })
    };
    let is_name = |index: usize| tokens.list.get(index).is_some_and(|it| it.is_name);
    let mut errors: Vec<Diagnostic> = Vec::new();
    for (index, name) in
        tokens.list.iter().enumerate().filter(|&(index, it)| it.is_name && tokens.text(index + 1) == "(")
    {
        let starts_statement = name.is_first || matches!(tokens.before(index), ";" | "{" | "}");
        let is_new = || errors.iter().all(|it| it.span.of(file.source) != name.text);
        let is_unknown = || definitions.named(name.text).next().is_none();
        if starts_statement
            && is_name(index + 2)
            && is_name(index + 3)
            && is_unknown()
            && is_new()
            && is_directive(index + 1)
        {
            let message =
                format!("`{}` seems to make a directive of its argument, and its definition was not found", name.text);
            errors.push(Diagnostic::new(Code::UnreadDirective, name.span, message));
        }
    }
    errors
}
