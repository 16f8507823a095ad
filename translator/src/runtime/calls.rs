//! Rewrites a call where it stands. Its arguments keep their bytes.

use std::ops::Range;

use accomp_grammar::{Language, Model, Span};
use accomp_mappings::runtime::Call;

use super::names::Word;
use super::source::Source;
use super::tokens::{CodeToken, Tokens};
use crate::base::edit::Edit;
use crate::base::options::Options;

/// A call with more tokens than this is left to the support library.
const LONGEST_CALL: usize = 2000;

/// One way to write a call, cut at its arguments.
struct Form {
    pieces: Vec<(&'static str, Tokens<'static>)>,
}

impl Form {
    fn new(text: &'static str, language: Language) -> Self {
        let pieces = text.split('$').map(|piece| piece.trim_start_matches(|it: char| it.is_ascii_digit()));
        Self { pieces: pieces.map(|piece| (piece, Tokens::of_line(piece, language))).collect() }
    }

    /// The library's names, each with the number of tokens before it in its piece.
    fn words(&self, language: Language) -> impl Iterator<Item = (usize, Word)> {
        let tokens = self.pieces.iter().flat_map(|(_, tokens)| tokens.list.iter().enumerate());
        tokens.filter_map(move |(index, token)| Some((index, Word::find(token.text, language)?)))
    }
}

pub struct Rule {
    pub row: &'static Call,
    from: Form,
    to: Form,
}

/// A call that a rule fits.
pub struct Rewritten {
    pub tokens: Range<usize>,
    /// The tokens around the arguments, which are replaced.
    pub pieces: Vec<Range<usize>>,
    pub edits: Vec<Edit>,
    /// The names that the new form has.
    pub words: Vec<Word>,
}

impl Rule {
    pub fn all(source: &Source) -> Vec<Self> {
        let language = source.file.language;
        let rule = |(row, from, to)| Self { row, from: Form::new(from, language), to: Form::new(to, language) };
        // Where the source stays, so do its calls: the support file has them all.
        let Options { to, keeps_source, capabilities, .. } = source.options;
        let has =
            |row: &Call| to == Model::Acc || (!keeps_source && row.since.is_none_or(|it| it <= capabilities.version));
        Call::all(source.to(), source.is_fortran()).filter(|(row, ..)| has(row)).map(rule).collect()
    }

    /// Rewrites the call whose routine is named by the token at `index`.
    pub fn apply(&self, source: &Source, index: usize) -> Option<Rewritten> {
        let (lead, _) = self.from.words(source.file.language).next()?;
        let pieces = self.find_pieces(source, index.checked_sub(lead)?)?;
        let tokens = pieces.first()?.start..pieces.last()?.end;
        let (span, scan) = (source.tokens.span(tokens.clone()), source.file.scan);
        let is_in_one_place = scan.arm_at(span.start) == scan.arm_at(span.end - 1)
            && scan.preprocessor_line_at(span.start).map(|it| it.span)
                == scan.preprocessor_line_at(span.end - 1).map(|it| it.span);
        // The program may have a variable with the name of an intrinsic in the new form.
        let is_hidden = |token: &CodeToken| {
            let is_intrinsic = token.is_name && !token.text.contains('_');
            is_intrinsic && source.facts_at(span.start).is_some_and(|it| it.hides_intrinsic(token.text, span.start))
        };
        let hides_a_name = self.to.pieces.iter().flat_map(|(_, piece)| &piece.list).any(is_hidden);
        if !is_in_one_place || hides_a_name || (self.row.is_statement && !is_statement(&source.tokens, &tokens)) {
            return None;
        }
        let is_upper = source.tokens.text(index).starts_with(char::is_uppercase);
        let mut edits = Vec::new();
        for (position, (old, new)) in pieces.iter().zip(&self.to.pieces).enumerate() {
            let mut edit = difference(source, old.clone(), new, position == 0)?;
            if is_upper {
                edit.text.make_ascii_uppercase();
            }
            edits.extend((!edit.span.is_empty() || !edit.text.is_empty()).then_some(edit));
        }
        let words = self.to.words(source.file.language).map(|(_, word)| word).collect();
        Some(Rewritten { tokens, pieces, edits, words })
    }

    fn find_pieces(&self, source: &Source, start: usize) -> Option<Vec<Range<usize>>> {
        let tokens = &source.tokens;
        let limit = tokens.list.len().min(start + LONGEST_CALL);
        let (mut pieces, mut next) = (Vec::new(), start);
        for (_, piece) in &self.from.pieces {
            if !pieces.is_empty() {
                let is_keyword_argument = source.is_fortran() && tokens.text(next + 1) == "=";
                let end = tokens.item_end(next, limit);
                let is_literal = end == next + 1 && tokens.text(next).bytes().all(|it| it.is_ascii_digit());
                if is_keyword_argument || end <= next || (self.row.takes_literal && !is_literal) {
                    return None;
                }
                next = end;
            }
            if !piece.list.iter().zip(next..).all(|(token, index)| tokens.is(index, token.text)) {
                return None;
            }
            pieces.push(next..next + piece.list.len());
            next += piece.list.len();
        }
        Some(pieces)
    }
}

/// Whether a C call's value is not used. In a macro's body, that is known only if a semicolon follows.
fn is_statement(tokens: &Tokens, call: &Range<usize>) -> bool {
    matches!(tokens.before(call.start), ";" | "{" | "}" | ")" | "else" | "do")
        && tokens.text(call.end) == ";"
        && !(tokens.before(call.start) == ")" && is_cast(tokens, call.start))
}

/// Whether the parenthesis before `index` closes something like `(int)`, and not the condition of a statement.
fn is_cast(tokens: &Tokens, index: usize) -> bool {
    let inside = (0..index - 1).rev().take_while(|&at| tokens.list[at].is_name).count();
    let open = index.wrapping_sub(inside + 2);
    tokens.text(open) == "("
        && !tokens.list.get(open.wrapping_sub(1)).is_some_and(|it| it.is_name && it.text != "return")
}

/// The smallest edit that turns some tokens into a piece of a form. `None` if a comment or a continuation is in its way.
fn difference(source: &Source, old: Range<usize>, (text, new): &(&str, Tokens), is_first: bool) -> Option<Edit> {
    let tokens = &source.tokens;
    let same_start = old.clone().zip(&new.list).take_while(|(index, token)| tokens.is(*index, token.text)).count();
    let (old, rest) = (old.start + same_start..old.end, new.list.get(same_start..)?);
    let same_end = old.clone().rev().zip(rest.iter().rev()).take_while(|(index, token)| tokens.is(*index, token.text));
    let same_end = same_end.count();
    let (old, new_end) = (old.start..old.end - same_end, new.list.len() - same_end);

    // After an argument or a token that stays, the blanks before the change belong to it.
    let first = if is_first && same_start == 0 { old.start } else { old.start - 1 };
    let start = if first == old.start { tokens.span(old.clone()).start } else { tokens.span(first..old.start).end };
    let covered = tokens.list.get(first..old.end)?;
    let is_blank = |gap: Span| gap.of(source.file.source).trim().is_empty();
    let text_start = new.span(0..same_start).end;
    let edit = Edit {
        span: Span::new(start, covered.last()?.span.end),
        text: Span::new(text_start, new.span(0..new_end).end).of(text).to_owned(),
    };
    covered.windows(2).all(|pair| is_blank(Span::new(pair[0].span.end, pair[1].span.start))).then_some(edit)
}
