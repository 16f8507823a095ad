//! A guess, from a file's bytes alone, at the directives behind its macros. It only chooses files that are worth parsing.

use std::borrow::Cow;

use accomp_grammar::{Model, is_in_word, words};

use super::source::text_of;

/// The first words of OpenACC's directives that tell something about other files.
const OPENINGS: [&str; 9] = ["parallel", "kernels", "serial", "data", "enter", "exit", "update", "routine", "declare"];

pub fn seems_to_have_wrappers(bytes: &[u8], is_fortran: bool) -> bool {
    bytes.split(|&it| it == b'\n').any(|line| line_start(line, is_fortran).and_then(guess).is_some())
}

/// The file with a sentinel in place of each macro that seems to stand for one.
pub fn with_sentinels(bytes: &[u8], is_fortran: bool) -> Cow<'_, [u8]> {
    if !seems_to_have_wrappers(bytes, is_fortran) {
        return Cow::Borrowed(bytes);
    }
    let (text, mut output) = (text_of(bytes), String::new());
    // In Fortran, the macro also starts the lines that continue or end a directive.
    let mut sentinels: Vec<(&str, Model)> = Vec::new();
    let mut open = 0;
    for line in text.lines() {
        let start = line_start(line.as_bytes(), is_fortran).filter(|_| open <= 0);
        let known = |(name, rest): (&str, &str)| Some((sentinels.iter().find(|it| it.0 == name)?.1, rest.to_owned()));
        match start.and_then(|it| guess(it).or_else(|| known(it))).zip(start) {
            Some(((model, words), (name, rest))) => {
                let (opening, words) = (if is_fortran { "!$" } else { "#pragma " }, words.trim_start_matches('('));
                output += &format!("{opening}{} {words}", model.sentinel());
                sentinels.extend((is_fortran && sentinels.iter().all(|it| it.0 != name)).then_some((name, model)));
                open = if is_fortran { 0 } else { depth(rest) };
            }
            None => {
                output += line;
                open += if open > 0 { depth(line) } else { 0 };
            }
        }
        output += if open > 0 { " \\\n" } else { "\n" };
    }
    Cow::Owned(output.into_bytes())
}

fn depth(text: &str) -> isize {
    text.bytes().map(|it| isize::from(it == b'(') - isize::from(it == b')')).sum()
}

/// The name that a line starts with, if it may be a macro's, and the rest.
fn line_start(line: &[u8], is_fortran: bool) -> Option<(&str, &str)> {
    let line = line.trim_ascii();
    let line = line.strip_prefix(b"!").filter(|_| is_fortran).unwrap_or(line);
    let (name, rest) = line.split_at(line.iter().take_while(|it| it.is_ascii_alphanumeric() || **it == b'_').count());
    let has = |part: &[u8]| name.split(|&it| it == b'_').any(|it| it.eq_ignore_ascii_case(part));
    let is_in_capitals =
        !name.iter().any(u8::is_ascii_lowercase) && (!is_fortran || name.contains(&b'_') || has(b"gpu"));
    let has_opening = |words: &[u8]| {
        let mut openings = OPENINGS.iter().chain(&["target", "teams"]);
        openings.any(|it| words.strip_prefix(it.as_bytes()).is_some_and(|after| after.starts_with(b" ")))
    };
    let is_named_so = is_in_capitals || has(b"acc") || has(b"omp") || has(b"pragma");
    let may_be_macro = !name.is_empty() && (is_named_so || rest.strip_prefix(b"(").is_some_and(has_opening));
    may_be_macro.then(|| Some((str::from_utf8(name).ok()?, str::from_utf8(rest).ok()?.trim_start())))?
}

/// The model and the words, of which the name may hold the first: `OMP_TARGET(teams)`.
fn guess((name, rest): (&str, &str)) -> Option<(Model, String)> {
    let argument = rest.strip_prefix('(').unwrap_or(rest).trim_start();
    let parts = Vec::from_iter(name.split('_').skip_while(|it| !matches!(*it, "ACC" | "OMP")).skip(1));
    let is_named = |model: Model| name.to_ascii_lowercase().contains(model.sentinel());
    let has_two_words = argument.trim_start_matches(is_in_word).trim_start().starts_with(char::is_alphabetic);
    let is_likely =
        argument.starts_with(char::is_alphabetic) && (has_two_words || is_named(Model::Acc) || is_named(Model::Omp));
    let read = |text: String| {
        let text = text.strip_prefix("acc ").or(text.strip_prefix("omp ")).unwrap_or(&text);
        let model = match Vec::from_iter(words(&text.to_ascii_lowercase()).take(3))[..] {
            ["teams", "distribute" | "loop", ..] => return Some((Model::Omp, format!("target {text}"))),
            ["target", ..] | ["declare", "target", ..] | ["end", "declare", "target"] => Model::Omp,
            [first, ..] if OPENINGS.contains(&first) && !is_named(Model::Omp) => Model::Acc,
            _ => return None,
        };
        Some((model, text.to_owned()))
    };
    let with_name = (!parts.is_empty()).then(|| read(format!("{} {argument}", parts.join(" ").to_ascii_lowercase())));
    with_name.flatten().or_else(|| is_likely.then(|| read(argument.to_owned()))?)
}

#[test]
fn wrappers_are_told_from_code() {
    let guessed = |text: &str, is_fortran| text_of(&with_sentinels(text.as_bytes(), is_fortran));
    assert_eq!(guessed(" on_gpu(routine seq\n nohost)\nf();", false), "#pragma acc routine seq \\\n nohost)\nf();\n");
    assert_eq!(guessed("OMP_TARGET( teams )", false), "#pragma omp target teams )\n");
    assert_eq!(guessed("!DEV_ACC declare &\n!DEV_ACC create(a)", true), "!$acc declare &\n!$acc create(a)\n");
    for (code, is_fortran) in [("UPDATE_HALO(data, 1);", false), ("OMP(parallel for)", false), ("BLOCK DATA B", true)] {
        assert_eq!(guessed(code, is_fortran), code);
    }
}
