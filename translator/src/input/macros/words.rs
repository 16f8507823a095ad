//! Macros for the words of a directive, for its clauses, and for the variables in those. Macros in expressions stay.

use accomp_grammar::preprocess::{self, Define, Expander, Kind, Lexer, spell};
use accomp_grammar::scan::{Carrier, Placement, PreprocessorKind, RawDirective, physical_lines_to};
use accomp_grammar::{Language, LogicalText, Span, words};

use super::definitions::Definitions;
use crate::base::edit::Edit;
use crate::input::file::File;

/// Of macros that stand for each other.
const MAX_DEPTH: usize = 8;
/// The work that one expansion may take, in bytes.
const BUDGET: usize = 1 << 14;

/// For a directive that stands in the file as lines.
pub fn edits(file: &File, definitions: &Definitions, raw: &RawDirective) -> Vec<Edit> {
    let is_lines = raw.placement == Placement::Code && matches!(raw.carrier, Carrier::Pragma | Carrier::Comment);
    let (text, calls) = if is_lines { expanded(file, definitions, raw) } else { Default::default() };
    let edit = |call: Span| {
        let own = text.as_str().char_indices().filter(|&(at, _)| call.contains(text.origin(at..at + 1)));
        let text = String::from_iter(own.map(|(_, character)| character)).trim().to_owned();
        let before = Span::new(0, call.start).of(file.source);
        let start = if text.is_empty() { before.trim_end_matches(' ').len() } else { call.start };
        Edit { span: Span::new(start, call.end), text }
    };
    let edits = Vec::from_iter(calls.into_iter().map(edit));
    let fits = |line: Span| {
        let own = edits.iter().filter(|edit| line.contains(edit.span));
        let width = own.fold(line.range().len(), |width, edit| width + edit.text.len() - edit.span.range().len());
        width <= file.scan.fixed_width.max(line.range().len())
    };
    let has_room = file.language != Language::FixedFortran || physical_lines_to(file.source, raw.span).all(fits);
    if has_room && edits.iter().all(|edit| !edit.span.of(file.source).contains('\n')) { edits } else { Vec::new() }
}

/// A directive's words without such macros, and where their calls stood.
pub fn expanded(file: &File, definitions: &Definitions, raw: &RawDirective) -> (LogicalText, Vec<Span>) {
    let (mut text, mut calls) = (raw.text.clone(), Vec::<Span>::new());
    for _ in 0..MAX_DEPTH {
        let found = expansions(file, definitions, raw, &text);
        if found.is_empty() {
            break;
        }
        let (mut next, mut copied) = (LogicalText::default(), 0);
        for (call, expansion) in found {
            let origin = text.origin(call.range());
            next.copy_from(&text, copied..call.start);
            next.insert(&expansion, origin);
            copied = call.end;
            calls.retain(|&it| !origin.contains(it));
            calls.push(origin);
        }
        next.copy_from(&text, copied..text.as_str().len());
        text = next;
    }
    (text, calls)
}

/// One step of each call in `text` that is to go.
fn expansions(file: &File, definitions: &Definitions, raw: &RawDirective, text: &LogicalText) -> Vec<(Span, String)> {
    let (mut outside, mut items) = (Vec::new(), Vec::new());
    let (mut tokens, mut depth, mut previous) = (Lexer::within_line(text.as_str(), file.language), 0_usize, "");
    while let Some(token) = tokens.next_solid() {
        depth = (depth + usize::from(token.text == "(")).saturating_sub(usize::from(token.text == ")"));
        let starts_item = depth == 1 && matches!(previous, "(" | "," | ":");
        previous = token.text;
        if token.kind == Kind::Name
            && (depth == 0 || starts_item)
            && let Some(define) = settled(file, definitions, token.text, raw.position().start)
            && let Some((body, rest)) =
                Expander::new(&Only(define), file.language, &mut { BUDGET }).call(token, tokens.clone())
            && body.iter().all(|word| word.text != token.text)
        {
            tokens = rest;
            let found = (Span::new(token.start, tokens.offset()), spell(&body, file.language));
            if depth == 0 { outside.push(found) } else { items.push(found) }
        }
    }
    if !outside.is_empty() || items.is_empty() {
        return outside;
    }
    if let Ok(directive) = accomp_grammar::parse(text, raw.model, file.language) {
        let clauses = || directive.argument.iter().chain(&directive.clauses);
        let variables = || clauses().flat_map(|it| it.variables()).map(|it| it.base.text.as_str());
        let modifiers = || clauses().flat_map(|it| &it.modifiers).map(|it| it.name.text.as_str());
        let is_modifier = |name: &str, body: &str| body.parse::<u64>().is_err() && modifiers().any(|it| it == name);
        items.retain(|(call, body)| {
            let name = words(call.of(text.as_str())).next().unwrap_or_default();
            is_modifier(name, body) || variables().any(|it| words(it).next() == Some(name))
        });
    }
    items
}

/// What a macro means at `offset`, if that is the same in every build.
fn settled<'d>(file: &File, definitions: &'d Definitions, name: &str, offset: usize) -> Option<&'d Define> {
    let earlier =
        || definitions.named(name).filter(|it| it.lender.is_some() || it.definition.define.name.span.start < offset);
    let last = earlier().next_back()?;
    let last_change = file.scan.changes_of_macro(name, offset).next_back();
    let is_undefined = last_change.is_some_and(|line| matches!(line.kind, PreprocessorKind::Undefine(_)));
    let is_given = file.index.defines().iter().any(|(given, _)| given == name);
    let is_settled = !is_undefined && !is_given && earlier().all(|it| it.arms(offset).next().is_none());
    is_settled.then_some(&last.definition.define)
}

struct Only<'d>(&'d Define);

impl<'d> preprocess::Definitions<'d> for Only<'d> {
    fn get(&self, name: &str) -> Option<&'d Define> {
        (self.0.name.text == name).then_some(self.0)
    }
}
