//! What a stretch of conditional code does, as far as its words show.

use std::ops::Range;

use accomp_grammar::Span;
use accomp_grammar::scan::{PreprocessorKind, PreprocessorLine};
use accomp_host::text::stretches::Stretches;
use foldhash::HashSet;

use super::dormant::is_for_host;
use crate::input::file::File;
use crate::runtime::names::Word;
use crate::runtime::tokens::Tokens;

/// What all passages that are parts of statements give and take, as one may add the argument that another declares.
const PART: &str = "";

/// A conditional, a `!$` statement, or several that open and close one block.
#[derive(Default)]
pub struct Passage {
    pub starts: Vec<usize>,
    /// The blocks that it leaves open.
    pub depth: isize,
    pub is_for_device: bool,
    /// It has more than the host's directives, and the declarations of OpenMP's library.
    pub has_code: bool,
    pub has_fallback: bool,
    pub uses_library: bool,
    pub declares_library: bool,
    /// It defines routines of the library for a build without that.
    pub has_stubs: bool,
    /// The keys of all its names, of those that it declares or sets, and of those that it needs from elsewhere.
    pub names: HashSet<String>,
    pub gives: HashSet<String>,
    pub takes: HashSet<String>,
    /// Those that it gives with no help from the library.
    pub gives_without_library: HashSet<String>,
}

impl Passage {
    /// `fallbacks` are its arms for a build without OpenMP.
    pub fn read(file: &File, tokens: &Tokens, imports: &Stretches, span: Span, fallbacks: &[Span]) -> Self {
        let mut passage = Self { starts: vec![span.start], has_fallback: !fallbacks.is_empty(), ..Self::default() };
        let is_fallback = |offset: usize| fallbacks.iter().any(|it| it.holds(offset));
        let lines = &file.scan.preprocessor[file.scan.preprocessor.partition_point(|it| it.span.start < span.start)..];
        for line in lines.iter().take_while(|it| it.span.start < span.end) {
            passage.read_preprocessor_line(file, line, imports, is_fallback(line.span.start));
        }
        let (mut start, end) = (tokens.index_at(span.start), tokens.index_at(span.end));
        let mut from_library = HashSet::default();
        while let Some(statement) = tokens.statement_at(start).filter(|_| start < end) {
            let place = tokens.span(start..start + 1);
            let whole = start..statement.end.min(end);
            start = whole.end;
            let is_in_macro = file.scan.preprocessor_line_at(place.start).is_some();
            if imports.overlap(place) {
                passage.declares_library = true;
                continue;
            } else if !is_in_macro {
                passage.depth += depth_of(file, tokens, whole.clone()) * if is_fallback(place.start) { -1 } else { 1 };
                let is_part = match file.language.is_fortran() {
                    true => !tokens.list[whole.start].is_first || statement.end > end,
                    false => start == end && !matches!(tokens.before(end), ";" | "{" | "}"),
                };
                passage.gives.extend(is_part.then(|| PART.to_owned()));
                passage.takes.extend(is_part.then(|| PART.to_owned()));
            }
            passage.read_statement(file, tokens, whole, is_fallback(place.start), &mut from_library);
        }
        passage
    }

    fn read_preprocessor_line(&mut self, file: &File, line: &PreprocessorLine, imports: &Stretches, is_fallback: bool) {
        match &line.kind {
            _ if imports.overlap(line.span) => self.declares_library = true,
            PreprocessorKind::Define(define) if is_for_host(file, &define.name.text) => {
                (self.uses_library, self.has_stubs) = (true, self.has_stubs || is_fallback);
            }
            PreprocessorKind::Define(define) => {
                let (key, body) = (file.language.key(&define.name.text), define.body.as_str().to_ascii_lowercase());
                let is_for_threads = body.contains("omp_") || body.contains("pragma");
                self.uses_library |= is_for_threads;
                self.has_code = true;
                self.gives_without_library.extend((!is_for_threads && !is_fallback).then(|| key.to_string()));
                self.gives.insert(key.into_owned());
            }
            PreprocessorKind::Include { .. } | PreprocessorKind::Undefine(_) => self.has_code = true,
            PreprocessorKind::Other | PreprocessorKind::ComputedInclude => {
                self.has_code |= line.span.of(file.source).contains("error");
            }
            PreprocessorKind::Conditional => {}
        }
    }

    /// `from_library` has the names that earlier statements have set from the library's answers.
    fn read_statement(
        &mut self,
        file: &File,
        tokens: &Tokens,
        statement: Range<usize>,
        is_fallback: bool,
        from_library: &mut HashSet<String>,
    ) {
        let key = |index: usize| file.language.key(tokens.text(index)).into_owned();
        let names = Vec::from_iter(statement.clone().filter(|&index| tokens.list[index].is_name));
        let (given, taken): (Vec<usize>, Vec<usize>) =
            names.iter().partition(|&&at| is_given(file, tokens, statement.start, at));
        let is_library = |index: &usize| is_for_host(file, tokens.text(*index));
        self.is_for_device |= names.iter().any(|&index| Word::find(tokens.text(index), file.language).is_some());
        self.has_stubs |= is_fallback && names.iter().any(is_library);
        if given.iter().any(is_library) && !is_fallback && file.language.is_fortran() {
            self.declares_library = true;
            return;
        }
        self.has_code = true;
        self.uses_library |= names.iter().any(is_library);
        self.names.extend(names.iter().copied().map(key));
        let is_from_library = names.iter().any(is_library) || taken.iter().any(|&it| from_library.contains(&key(it)));
        if is_from_library {
            from_library.extend(given.iter().copied().map(key));
        } else if !is_fallback {
            self.gives_without_library.extend(given.iter().copied().map(key));
        }
        let declared = given.iter().filter(|&&index| is_declared(file, tokens, statement.start, index));
        let own: HashSet<String> = declared.copied().map(key).collect();
        self.takes.extend(names.into_iter().map(key).filter(|it| !own.contains(it) && !self.gives.contains(it)));
        self.gives.extend(given.into_iter().filter(|it| !is_library(it)).map(key));
    }

    /// Takes in a later one.
    pub fn join(&mut self, other: Self) {
        self.starts.extend(other.starts);
        self.depth += other.depth;
        self.is_for_device |= other.is_for_device;
        self.has_code |= other.has_code;
        self.has_fallback |= other.has_fallback;
        self.uses_library |= other.uses_library;
        self.declares_library |= other.declares_library;
        self.has_stubs |= other.has_stubs;
        self.names.extend(other.names);
        self.takes.extend(other.takes.into_iter().filter(|it| !self.gives.contains(it)));
        self.gives.extend(other.gives);
    }
}

/// Whether the name at `index` is declared or assigned to, perhaps with subscripts.
fn is_given(file: &File, tokens: &Tokens, first: usize, index: usize) -> bool {
    let mut next = index + 1;
    while tokens.text(next) == if file.language.is_fortran() { "(" } else { "[" } {
        next = tokens.item_end(next + 1, tokens.list.len());
        while tokens.text(next) == "," {
            next = tokens.item_end(next + 1, tokens.list.len());
        }
        next += 1;
    }
    let is_assigned = matches!(tokens.text(next), "=" | "+=" | "-=" | "*=") && tokens.text(next + 1) != "=";
    let is_loop_index = tokens.is(first, "do") || tokens.is(first, "for") && index <= first + 3;
    !is_loop_index && (is_assigned && !tokens.is(index, "if") || is_declared(file, tokens, first, index))
}

fn is_declared(file: &File, tokens: &Tokens, first: usize, index: usize) -> bool {
    const TYPES: [&str; 7] = ["integer", "real", "double", "logical", "character", "complex", "external"];
    let follows_name = index > first && tokens.list[index - 1].is_name;
    if file.language.is_fortran() {
        let is_listed = follows_name || matches!(tokens.before(index), "," | ":" | ")");
        let attributes_end = (index..tokens.list.len()).take_while(|&at| at == index || !tokens.list[at].is_first);
        let is_attribute = attributes_end
            .into_iter()
            .any(|at| tokens.text(at) == ":" && tokens.text(at + 1) == ":" && tokens.text(at + 2) != ")");
        return index > first && is_listed && !is_attribute && TYPES.iter().any(|it| tokens.is(first, it));
    }
    let follows_type = follows_name && !matches!(tokens.before(index), "return" | "else" | "goto" | "do")
        || tokens.before(index) == "*" && index == first + 2;
    follows_type && matches!(tokens.text(index + 1), ";" | "," | "=" | "[" | "(")
}

/// The blocks that a statement opens, less those that it closes.
fn depth_of(file: &File, tokens: &Tokens, statement: Range<usize>) -> isize {
    if !file.language.is_fortran() {
        return statement.map(|at| isize::from(tokens.text(at) == "{") - isize::from(tokens.text(at) == "}")).sum();
    }
    let is_named = tokens.text(statement.start + 1) == ":";
    let first = statement.start + if is_named { 2 } else { 0 };
    let word = tokens.text(first).to_ascii_lowercase();
    match word.as_str() {
        _ if tokens.text(first + 1) == "=" => 0,
        "if" => isize::from(tokens.is(statement.end - 1, "then")),
        "do" | "select" | "block" | "associate" | "interface" | "subroutine" | "function" => 1,
        "end" | "endif" | "enddo" | "endselect" => -1,
        _ => 0,
    }
}
