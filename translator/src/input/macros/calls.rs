//! The places where a macro may give a directive, and what each gives with one choice of definitions.

use accomp_grammar::preprocess::{Kind, Lexer, PreprocessingToken, Word, spell};
use accomp_grammar::scan::{fortran_comment_start, physical_lines};
use accomp_grammar::{Language, Model, Span, is_in_word, words};

use super::definitions::{Definitions, is_sentinel};
use super::forms::Choice;
use crate::input::file::File;

const MODELS: [Model; 2] = [Model::Acc, Model::Omp];

/// What a use of a macro stands for.
#[derive(Default, PartialEq)]
pub struct Meaning {
    /// In C, the words after each sentinel. In Fortran, whole lines.
    pub directives: Vec<(Model, String)>,
    pub has_code: bool,
}

/// In C, the calls of the macros that lead to a directive. In Fortran, the lines that start with one, with their
/// continuations.
pub fn find(file: &File, definitions: &Definitions) -> Vec<Span> {
    let own = Span::new(0, file.own_end).of(file.source);
    let mut leading = definitions.reached_from(own);
    leading.retain(|name| definitions.leads_to_directive(name));
    match file.language.is_fortran() {
        _ if leading.is_empty() => Vec::new(),
        true => find_lines(file, &leading),
        false => find_calls(file, definitions, &leading),
    }
}

fn find_calls(file: &File, definitions: &Definitions, leading: &[&str]) -> Vec<Span> {
    let in_pragmas = Vec::from_iter(file.scan.directive_lines().map(|line| line.span));
    let is_in_pragma =
        |at: usize| in_pragmas[..in_pragmas.partition_point(|it| it.start <= at)].last().is_some_and(|it| it.holds(at));
    let (mut tokens, mut calls) = (Lexer::within(file.source, Span::new(0, file.own_end)), Vec::new());
    while let Some(name) = tokens.find(|it| it.kind == Kind::Name && leading.contains(&it.text)) {
        if file.scan.preprocessor_line_at(name.start).is_some() || is_in_pragma(name.start) {
            continue;
        }
        let mut rest = tokens.clone();
        let arguments = definitions.takes_arguments(name.text).then(|| rest.parentheses()).flatten();
        let text = arguments.unwrap_or_default().of(file.source);
        // The arguments of a macro with other pragmas may be code with directives of its own.
        let is_wrapper = definitions.names_sentinel(name.text)
            || words(text).next().is_some_and(|first| is_sentinel(first) || definitions.spells_sentinel(first));
        if is_wrapper && !text.lines().any(|line| line.trim_start().starts_with('#')) {
            calls.push(name.span().to(arguments.unwrap_or(name.span())));
            tokens = rest;
        }
    }
    calls
}

fn find_lines(file: &File, leading: &[&str]) -> Vec<Span> {
    let (mut found, mut is_continued) = (Vec::<Span>::new(), false);
    for line in physical_lines(Span::new(0, file.own_end).of(file.source)) {
        let text = line.of(file.source);
        if file.scan.preprocessor_line_at(line.end.saturating_sub(1)).is_some() {
            is_continued = false;
            continue;
        }
        let rest = split_line(text, file.language).1;
        let is_use = words(rest).next().is_some_and(|name| rest.starts_with(name) && leading.contains(&name));
        // In fixed form, the mark follows the sentinel.
        let is_marked = file.language == Language::FixedFortran
            && rest.trim_start_matches(is_in_word).starts_with(|it: char| !it.is_whitespace() && it != '(');
        let follows = |open: &Span| Span::new(open.end, line.start).of(file.source).trim().is_empty();
        match found.last_mut().filter(|open| is_continued || is_marked && follows(open)) {
            Some(open) if is_use || model_of_line(text, file.language).is_some() => *open = open.to(line),
            _ if is_use => found.push(line),
            _ => continue,
        }
        let words = &rest[..fortran_comment_start(rest).unwrap_or(rest.len())];
        is_continued = words.trim_end_matches([' ', '\t', ')']).ends_with('&');
    }
    found
}

/// A line's indentation with what it spells of a sentinel, and the rest.
pub fn split_line(line: &str, language: Language) -> (&str, &str) {
    let text = line.trim_start();
    let is_fixed = language == Language::FixedFortran;
    let in_margin = line.strip_prefix(['c', 'C']).filter(|it| it.starts_with('$')).or(line.strip_prefix('*'));
    let rest = text.strip_prefix('!').or(in_margin.filter(|_| is_fixed));
    let rest = rest.map_or(text, |it| it.strip_prefix('$').unwrap_or(it));
    line.split_at(line.len() - rest.len())
}

fn model_of_line(line: &str, language: Language) -> Option<Model> {
    let (opening, rest) = split_line(line, language);
    let is_placed = opening.ends_with('$') && (language != Language::FixedFortran || opening.len() == 2);
    let is_named = |model: &Model| {
        rest.split_at_checked(3).is_some_and(|(word, after)| {
            word.eq_ignore_ascii_case(model.sentinel())
                && !after.starts_with(|it: char| it.is_alphabetic() || it == '_')
        })
    };
    MODELS.into_iter().find(is_named).filter(|_| is_placed)
}

fn start_of(text: &str) -> Option<(PreprocessingToken<'_>, Lexer<'_>)> {
    let mut tokens = Lexer::new(text, Language::C);
    Some((tokens.next().filter(|it| it.kind == Kind::Name)?, tokens))
}

/// The name of the macro that a use starts with.
pub fn name_in(text: &str, language: Language) -> &str {
    let rest = if language.is_fortran() { split_line(text, language).1 } else { text };
    rest.split(|it| !is_in_word(it)).next().unwrap_or_default()
}

pub fn meaning(choice: &Choice, text: &str, language: Language) -> Meaning {
    // Without a definition, the use does not compile.
    if choice.get(name_in(text, language)).is_none() {
        return Meaning::default();
    }
    if !language.is_fortran() {
        let admits = |name: &str| choice.definitions().helps_to_make_directive(name);
        let expansion = start_of(text).and_then(|start| choice.call(start, language, &admits));
        return expansion.map_or(Meaning { has_code: true, ..Meaning::default() }, |it| pragmas_in(&it.0));
    }
    let lines = expanded(choice, text, language);
    let is_comment = |line: &str| line.trim().is_empty() || !split_line(line, language).0.trim().is_empty();
    let has_code = !lines.lines().all(is_comment);
    let model = lines.lines().find_map(|line| model_of_line(line, language));
    Meaning { directives: Vec::from_iter(model.map(|it| (it, lines))), has_code }
}

fn pragmas_in(mut words: &[Word]) -> Meaning {
    let mut meaning = Meaning::default();
    while let [first, rest @ ..] = words {
        let is_operator = first.text.to_ascii_lowercase().contains("pragma");
        let length = if is_operator { length_of_list(rest) } else { 0 };
        let text = match &rest[..length] {
            [_, string, _] => unquoted(&string.text),
            [_, inside @ .., _] => spell(inside, Language::C),
            _ => String::new(),
        };
        let (sentinel, text) = text.trim().split_once([' ', '\t']).unwrap_or_default();
        match MODELS.into_iter().find(|model| model.sentinel() == sentinel) {
            Some(model) => meaning.directives.push((model, text.trim().to_owned())),
            None => meaning.has_code = true,
        }
        words = &rest[length..];
    }
    meaning
}

/// Of the parentheses that some words start with.
fn length_of_list(words: &[Word]) -> usize {
    let mut depth = 0_isize;
    let closes = |word: &Word| {
        depth += isize::from(word.text == "(") - isize::from(word.text == ")");
        depth <= 0
    };
    words.iter().position(closes).filter(|&at| at > 0).map_or(0, |at| at + 1)
}

fn unquoted(literal: &str) -> String {
    let inside = literal.split_once('"').and_then(|it| it.1.strip_suffix('"')).unwrap_or_default();
    Vec::from_iter(inside.split("\\\\").map(|it| it.replace("\\\"", "\""))).join("\\")
}

/// A use with its macro's body in its place. In C, the macros in that body stay, and each statement or directive gets a
/// line.
pub fn expanded(choice: &Choice, text: &str, language: Language) -> String {
    let definitions = choice.definitions();
    if language.is_fortran() {
        let line = |line: &str| {
            let (opening, rest) = split_line(line, language);
            let admits = |name: &str| definitions.leads_to_directive(name) || definitions.spells_comment(name);
            let call = start_of(rest).and_then(|start| choice.call(start, Language::C, &admits));
            let Some((words, after)) = call else { return line.to_owned() };
            format!("{opening}{}{}", spell(&words, language), &rest[after.offset()..])
        };
        return text.split_inclusive('\n').map(line).collect();
    }
    let name = name_in(text, language);
    let Some((words, after)) = start_of(text).and_then(|it| choice.call(it, language, &|other| other == name)) else {
        return text.to_owned();
    };
    let goes_on = |next: Option<&Word>| next.is_some_and(|it| matches!(&*it.text, ";" | "," | "else" | "while"));
    let (mut lines, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0_isize);
    while let Some(word) = words.get(at) {
        let is_directive = depth == 0 && (word.text == "_Pragma" || definitions.leads_to_directive(&word.text));
        depth += isize::from(word.text == "(") - isize::from(word.text == ")");
        if is_directive {
            lines.push(&words[std::mem::replace(&mut start, at)..at]);
            let has_list = word.text == "_Pragma" || definitions.takes_arguments(&word.text);
            at += if has_list { length_of_list(&words[at + 1..]) } else { 0 };
        }
        at += 1;
        if is_directive || depth == 0 && matches!(&*word.text, ";" | "{" | "}") && !goes_on(words.get(at)) {
            lines.push(&words[std::mem::replace(&mut start, at)..at]);
        }
    }
    lines.push(&words[start..]);
    let mut level = 0_usize;
    let lines = lines.into_iter().filter(|it| !it.is_empty()).map(|line| {
        let count = |brace: &str| line.iter().filter(|it| it.text == brace).count();
        let own = level.saturating_sub(usize::from(line[0].text == "}"));
        level = (level + count("{")).saturating_sub(count("}"));
        "  ".repeat(own) + &spell(line, language)
    });
    Vec::from_iter(lines).join("\n") + &text[after.offset()..]
}
