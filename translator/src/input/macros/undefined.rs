//! Names without a definition that are used as wrappers are.

use accomp_grammar::preprocess::{Lexer, c_rest_of_line};
use accomp_grammar::scan::{PreprocessorKind, physical_lines};
use accomp_grammar::{LogicalText, Model, Span, SyntaxErrorKind, is_in_word};
use accomp_host::text::comments::{comments, without};
use foldhash::HashSet;

use super::calls::split_line;
use super::definitions::Definitions;
use super::has_macros;
use crate::input::file::File;

/// In bytes after its first line.
const MAX_CALL: usize = 2048;

/// A line that starts with a name.
struct Use<'s> {
    span: Span,
    name: &'s str,
    /// Its argument, or in Fortran the rest of the line.
    words: &'s str,
    /// A `!` stands before the name.
    is_remark: bool,
}

/// All the uses of each such name of which some use reads as a device directive of the source model.
pub fn undefined(file: &File) -> Vec<Span> {
    let own = Span::new(0, file.own_end).of(file.source);
    let all = Vec::from_iter(physical_lines(own).filter(|_| has_macros(file)).filter_map(|line| Use::at(file, line)));
    let mut names = HashSet::from_iter(all.iter().filter(|it| it.reads_as_directive(file)).map(|it| it.name));
    if names.is_empty() {
        return Vec::new();
    }
    let definitions = Definitions::of(file);
    names.retain(|name| definitions.named(name).next().is_none());
    let code = without(file.source, comments(file.source, file.language, file.scan));
    let is_in_code = |it: &&Use| {
        let is_scanned =
            file.scan.is_in_directive(it.span.start) || file.scan.preprocessor_line_at(it.span.start).is_some();
        !is_scanned && (it.is_remark || it.span.of(&code).starts_with(it.name))
    };
    all.iter().filter(|it| names.contains(it.name)).filter(is_in_code).map(|it| it.span).collect()
}

impl<'s> Use<'s> {
    fn at(file: &File<'s>, line: Span) -> Option<Self> {
        let (text, is_fortran) = (line.of(file.source), file.language.is_fortran());
        let (opening, rest) = if is_fortran { split_line(text, file.language) } else { ("", text.trim_start()) };
        let (name, after) = rest.split_at(rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()));
        let (start, is_remark) = (line.end - rest.len(), !opening.trim().is_empty());
        let span = Span::new(if is_remark { line.end - text.trim_start().len() } else { start }, line.end);
        if name.is_empty() || opening.ends_with('$') || is_fortran && name.contains(char::is_lowercase) {
            None
        } else if after.starts_with('(') {
            let limit = if is_fortran { line.end } else { file.source.floor_char_boundary(line.end + MAX_CALL) };
            let list = Lexer::within(file.source, Span::new(line.end - after.len(), limit)).parentheses()?;
            let end = list.end + usize::from(file.source[list.end..].starts_with([';', '{']));
            let is_whole =
                c_rest_of_line(file.source, end).is_some() || file.source[end..].trim_start().starts_with(['{', '!']);
            let words = Span::new(list.start + 1, list.end - 1).of(file.source);
            is_whole.then_some(Self { span: Span::new(span.start, list.end), name, words, is_remark })
        } else {
            (is_fortran || after.trim().is_empty()).then_some(Self { span, name, words: after, is_remark })
        }
    }

    fn reads_as_directive(&self, file: &File) -> bool {
        let is_sentinel = |part: &&str| part.eq_ignore_ascii_case(file.from.sentinel());
        let is_named_so = self.name.split('_').any(|it| is_sentinel(&it) || it == "GPU");
        let has_two_words =
            self.words.trim_start().trim_start_matches(is_in_word).trim_start().starts_with(char::is_alphabetic);
        // In Fortran, `END DATA` is no macro's use.
        let is_likely = is_named_so || has_two_words && (!file.language.is_fortran() || self.name.contains('_'));
        if !is_likely || self.is_remark && !(self.name.contains('_') && has_unread_include(file)) {
            return false;
        }
        // The name may stand for the first words too.
        let first = Vec::from_iter(self.name.split('_').skip_while(|it| !is_sentinel(it)).skip(1)).join(" ");
        let has_first =
            !first.is_empty() && !first.contains(char::is_lowercase) && (has_two_words || has_unread_include(file));
        is_directive(self.words, file)
            || has_first && is_directive(&format!("{} {}", first.to_lowercase(), self.words), file)
    }
}

/// It may have macros for its clauses too.
fn is_directive(words: &str, file: &File) -> bool {
    let text = words.split('!').next().unwrap_or_default().replace(['\r', '\n', '&'], " ");
    let mut logical = LogicalText::default();
    logical.copy(&text, Span::new(0, text.len()));
    let leaves = match accomp_grammar::parse(&logical, file.from, file.language) {
        Ok(directive) => directive.leaves,
        Err(error)
            if error.kind == SyntaxErrorKind::UnknownClause && !error.span.of(&text).contains(char::is_lowercase) =>
        {
            error.head.map(|it| it.leaves).unwrap_or_default()
        }
        Err(_) => Vec::new(),
    };
    let is_for_device = file.from == Model::Acc || text.to_ascii_lowercase().contains("target");
    is_for_device && !leaves.is_empty() && leaves.iter().all(|leaf| !leaf.is_opaque())
}

fn has_unread_include(file: &File) -> bool {
    file.scan.preprocessor.iter().any(|line| match &line.kind {
        PreprocessorKind::Include { name, angled } => {
            (!angled || file.language.is_fortran()) && file.index.find_include(file.path, &name.text).is_none()
        }
        _ => false,
    })
}
