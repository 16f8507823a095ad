//! Sketches C and C++ from their brackets.

use std::ops::Range;

use accomp_grammar::preprocess::{Kind, Lexer};
use accomp_grammar::{Language, words};

use super::{OPERATOR, Part, Sketch};

/// A token, or a whole line of the preprocessor.
struct Token<'t> {
    text: &'t str,
    start: usize,
    is_name: bool,
}

/// What the declaration at hand has shown so far.
#[derive(Default)]
struct Head<'t> {
    first: Option<usize>,
    /// The names before parentheses, of which one is the function's.
    functions: Vec<&'t str>,
    has_initialisers: bool,
    /// The names that stand where a declarator's does.
    variables: Vec<&'t str>,
    has_value: bool,
    is_marked: bool,
}

pub fn sketch(source: &str, language: Language) -> Sketch<'_> {
    let mut sketch = Sketch::empty(source, language);
    let tokens = tokens(source, language);
    let part = |range: Range<usize>| {
        let (first, last) = (&tokens[range.start], &tokens[range.end - 1]);
        Part { range: first.start..last.start + last.text.len(), is_fortran_code: false }
    };
    for at in (0..tokens.len()).filter(|&at| starts_region(&tokens, at)) {
        sketch.device.push(part(at..statement_end(&tokens, at + 1)));
    }

    let (mut head, mut ranges, mut at) = (Head::default(), 0_usize, 0);
    // For each open brace, whether it holds members.
    let mut classes: Vec<bool> = Vec::new();
    while let Some(token) = tokens.get(at) {
        let name = at.checked_sub(1).map(|it| &tokens[it]).filter(|it| it.is_name).map(|it| it.text);
        let mut next = at + 1;
        let first = if token.text.starts_with('#') { at } else { *head.first.get_or_insert(at) };
        match token.text {
            line if line.starts_with('#') => match words(line).take(5).collect::<Vec<_>>().as_slice() {
                ["define", name, ..] => sketch.pieces.push(((*name).to_owned(), part(at..next))),
                ["pragma", "omp", "end", "declare", "target"] => ranges = ranges.saturating_sub(1),
                ["pragma", "omp", "begin", "declare", "target"] | ["pragma", "omp", "declare", "target"] => ranges += 1,
                ["pragma", "omp", "declare", "target", _] => sketch.device.push(part(at..next)),
                ["pragma", "acc", "routine", ..] => {
                    head.is_marked = !line.replace(' ', "").contains("routine(");
                    sketch.device.push(part(at..next));
                }
                _ => {}
            },
            "operator" => head.functions.push(OPERATOR),
            "=" | "[" | "," => {
                head.variables.extend(name);
                head.has_value |= token.text == "=";
            }
            ":" => head.has_initialisers = !head.functions.is_empty(),
            "(" => {
                head.functions.extend(name.filter(|_| !head.has_initialisers));
                next = after_group(&tokens, at);
            }
            "{" if head.functions.is_empty() && head.has_value && name.is_none() => next = after_group(&tokens, at),
            "{" | "}" | ";" => {
                let is_function = token.text == "{" && !head.functions.is_empty();
                if is_function {
                    next = after_group(&tokens, at);
                    while head.has_initialisers && tokens.get(next).is_some_and(|it| matches!(it.text, "," | "{")) {
                        let brace = (next..tokens.len()).find(|&it| tokens[it].text == "{");
                        next = brace.map_or(tokens.len(), |it| after_group(&tokens, it));
                    }
                }
                let done = std::mem::take(&mut head);
                match token.text {
                    "{" if !is_function => {
                        classes.push(!tokens[first..at].iter().any(|it| matches!(it.text, "namespace" | "extern")))
                    }
                    "}" => drop(classes.pop()),
                    _ => {}
                }
                if done.is_marked || ranges > 0 {
                    sketch.device.push(part(first..next));
                } else if is_function {
                    sketch.pieces.extend(done.functions.iter().map(|it| ((*it).to_owned(), part(first..next))));
                } else if token.text == ";" && classes.iter().all(|it| !it) {
                    let names = done.variables.into_iter().chain(name);
                    let place = Part { range: token.start..token.start, is_fortran_code: false };
                    sketch.pieces.extend(names.map(|it| (it.to_owned(), place.clone())));
                }
            }
            _ => {}
        }
        at = next;
    }
    sketch
}

fn tokens(source: &str, language: Language) -> Vec<Token<'_>> {
    let (mut tokens, mut is_in_line) = (Vec::<Token>::new(), false);
    for token in Lexer::new(source, language) {
        let span = token.span();
        match tokens.last_mut().filter(|_| is_in_line) {
            _ if token.kind == Kind::LineBreak => is_in_line = false,
            _ if token.is_blank() => {}
            Some(line) => line.text = &source[line.start..span.end],
            None => {
                is_in_line = token.text == "#";
                tokens.push(Token { text: token.text, start: span.start, is_name: token.kind == Kind::Name });
            }
        }
    }
    tokens
}

/// A compute directive, a `_Pragma`, or a macro before a loop, which may stand for one.
fn starts_region(tokens: &[Token], at: usize) -> bool {
    let token = &tokens[at];
    if !token.text.starts_with('#') {
        let is_macro = token.is_name && !token.text.bytes().any(|it| it.is_ascii_lowercase());
        let after =
            || if tokens.get(at + 1).is_some_and(|it| it.text == "(") { after_group(tokens, at + 1) } else { at + 1 };
        return token.text == "_Pragma" || is_macro && tokens.get(after()).is_some_and(|it| it.text == "for");
    }
    match words(token.text).take(4).collect::<Vec<_>>().as_slice() {
        ["pragma", "acc", "parallel" | "kernels" | "serial", ..] => true,
        ["pragma", "omp", "target", "data" | "enter" | "exit" | "update"] => false,
        ["pragma", "omp", "target" | "metadirective", ..] => true,
        _ => false,
    }
}

fn after_group(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0_usize;
    let closes = |it: &Token| {
        depth = (depth + usize::from(matches!(it.text, "(" | "{"))).saturating_sub(matches!(it.text, ")" | "}").into());
        depth == 0
    };
    tokens[open..].iter().position(closes).map_or(tokens.len(), |length| open + length + 1)
}

fn statement_end(tokens: &[Token], mut at: usize) -> usize {
    while let Some(token) = tokens.get(at) {
        at = if matches!(token.text, "(" | "{") { after_group(tokens, at) } else { at + 1 };
        if matches!(token.text, "{" | ";" | "}") && tokens.get(at).is_none_or(|it| it.text != "else") {
            break;
        }
    }
    at
}
