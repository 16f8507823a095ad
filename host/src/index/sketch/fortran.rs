//! Sketches Fortran from the first words of a few lines.

use std::ops::Range;

use accomp_grammar::{Language, word_spans};

use super::{OPERATOR, Part, Sketch};
use crate::index::skim::{Skimmed, names};

const WORDS: &[&str] = &["module", "subroutine", "function", "interface", "=>", "final", "define", "$acc", "$omp"];

/// The procedure whose lines are being read.
struct Open<'t> {
    name: &'t str,
    start: usize,
    is_marked: bool,
    /// It starts work on a device, so it is the host's.
    has_regions: bool,
}

pub fn sketch(text: &Skimmed, language: Language) -> Sketch<'_> {
    let mut sketch = Sketch::empty(text.as_str(), language);
    let list = |range| Part { range, is_fortran_code: false };
    let (mut module, mut open, mut interfaces) = ("", None::<Open>, Vec::<(Option<String>, usize)>::new());
    let (mut words, mut region_end) = (Vec::new(), 0);
    for range in text.lines_with(WORDS) {
        let line = text.at(range.clone());
        let directive = line.trim_start().get(1..).filter(|it| it.starts_with("$acc") || it.starts_with("$omp"));
        if directive.is_none() && language == Language::FixedFortran && line.starts_with(['c', '*']) {
            continue;
        }
        let code = directive.map_or(line, |it| &it[1..]).split(['!', '"', '\'']).next().unwrap_or_default();
        words.clear();
        words.extend(names(code));
        // The operators of a module are known by its name, which their users spell.
        let generic = |name: &str| match name {
            "operator" | "assignment" | "final" => format!("{OPERATOR} {module}"),
            _ => name.to_owned(),
        };
        match words.as_slice() {
            ["acc", "routine", rest @ ..] | ["omp", "declare", "target", rest @ ..] if directive.is_some() => {
                if let Some(open) = open.as_mut().filter(|_| interfaces.is_empty()) {
                    open.is_marked |= !code.contains('(') || rest.first() == Some(&open.name);
                }
            }
            ["omp", "target", "data" | "enter" | "exit" | "update", ..] if directive.is_some() => {}
            ["acc", "parallel" | "kernels" | "serial", rest @ ..] | ["omp", "target", rest @ ..]
                if directive.is_some() =>
            {
                open.iter_mut().for_each(|it| it.has_regions = true);
                if range.start >= region_end {
                    let is_loop = rest.iter().take(3).any(|it| matches!(*it, "loop" | "do" | "distribute"));
                    region_end = end_of_region(text.as_str(), range.end, is_loop);
                    sketch.device.push(Part { range: range.end..region_end, is_fortran_code: true });
                }
            }
            _ if directive.is_some() => {}
            ["define", name, ..] if line.starts_with('#') => sketch.pieces.push(((*name).to_owned(), list(range))),
            ["end", "interface", ..] | ["endinterface", ..] => {
                if let Some((Some(name), start)) = interfaces.pop() {
                    sketch.pieces.push((name, list(start..range.start)));
                }
            }
            ["interface", rest @ ..] => interfaces.push((rest.first().map(|it| generic(it)), range.end)),
            ["abstract", "interface"] => interfaces.push((None, range.end)),
            _ if !interfaces.is_empty() => {}
            ["module", name] => module = *name,
            ["final", ..] => sketch.pieces.push((generic("final"), list(range))),
            ["generic" | "procedure" | "use", ..] => {
                let items = code.split_once("::").map_or(code, |(_, items)| items);
                for left in items.split("=>").take(items.matches("=>").count()) {
                    let name = names(left.rsplit([',', ':']).next().unwrap_or_default()).find(|it| *it != "procedure");
                    sketch.pieces.extend(name.map(|name| (generic(name), list(range.clone()))));
                }
            }
            ["end", ..] => {}
            all => {
                let is_heading =
                    |pair: &&[&str]| matches!(pair[0], "subroutine" | "function") || *pair == ["module", "procedure"];
                if let Some(pair) = all.windows(2).find(is_heading) {
                    let name = if pair[0] == "module" { all.get(2).unwrap_or(&pair[1]) } else { &pair[1] };
                    let next = Open { name, start: range.end, is_marked: false, has_regions: false };
                    sketch.close(open.replace(next), range.start);
                }
            }
        }
    }
    sketch.close(open, text.as_str().len());
    sketch
}

impl Sketch<'_> {
    fn close(&mut self, procedure: Option<Open>, end: usize) {
        let Some(Open { name, start, is_marked, has_regions: false }) = procedure else { return };
        let part = Part { range: start..end, is_fortran_code: true };
        if is_marked { self.device.push(part) } else { self.pieces.push((name.to_owned(), part)) }
    }
}

/// The names under which the operators of the modules that a text uses are known.
pub fn operators_in_use(text: &str) -> impl Iterator<Item = String> {
    let lines = text.lines().map(str::trim_ascii_start).filter_map(|line| line.strip_prefix("use"));
    lines.filter_map(|rest| names(rest).next()).map(|module| format!("{OPERATOR} {module}"))
}

/// Where the loop after `start` ends, or else the construct or the procedure.
fn end_of_region(text: &str, start: usize, is_loop: bool) -> usize {
    let (mut end, mut depth) = (start, 0_usize);
    for line in text[start..].split_inclusive('\n') {
        end += line.len();
        let mut words = names(line).skip_while(|it| it.starts_with(|first: char| first.is_ascii_digit()));
        let is_comment = line.trim_ascii_start().starts_with('!');
        match [words.next(), words.next(), words.next()].map(Option::unwrap_or_default) {
            [sentinel, "end", "parallel" | "kernels" | "serial"] if sentinel.ends_with("$acc") => break,
            [sentinel, "end", "target"] if sentinel.ends_with("$omp") => break,
            _ if is_comment => {}
            ["end", "subroutine" | "function" | "program" | "", _] | ["contains", "", _] => break,
            ["end", "do", _] | ["enddo", ..] if is_loop && depth == 1 => break,
            ["end", "do", _] | ["enddo", ..] => depth = depth.saturating_sub(1),
            ["do", ..] | [_, "do", _] => depth += 1,
            _ => {}
        }
    }
    end
}

/// The names after `call` or `%`, and those before parentheses.
pub fn callees(line: &str) -> Vec<&str> {
    let code = line.split('!').next().unwrap_or_default();
    let is_callee = |word: &Range<usize>| {
        let before = code[..word.start].trim_ascii_end();
        code[word.end..].trim_ascii_start().starts_with('(') || before.ends_with("call") || before.ends_with('%')
    };
    word_spans(code).map(|it| it.range()).filter(is_callee).map(|word| &code[word]).collect()
}
