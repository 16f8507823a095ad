//! Macros for the words of a directive, for its clauses, and for the variables in those. Macros in expressions stay.

use accomp_grammar::preprocess::{Kind, Lexer, spell};
use accomp_grammar::scan::{Carrier, DirectiveLine, Placement, RawDirective, physical_lines_to};
use accomp_grammar::{Language, LogicalText, Span, words};

use super::condition::Condition;
use super::definitions::Definitions;
use super::forms::{Choice, Forms, Site, under_conditions};
use crate::base::edit::{self, Edit};
use crate::input::file::File;
use crate::input::pragmas::Pragmas;

/// Of macros that stand for each other.
const MAX_DEPTH: usize = 8;

/// The edits for a directive that stands in the code. Where builds differ, each gets a copy of it.
pub fn written_out(file: &File, definitions: &Definitions, raw: &RawDirective) -> Option<Vec<Edit>> {
    let has_macro = words(raw.text.as_str()).any(|word| definitions.named(word).next().is_some());
    if raw.placement != Placement::Code || !has_macro {
        return None;
    }
    let site = Site::new(definitions, raw.span.start, Some(raw.model));
    let mut forms = site.knowing(&Condition::around(file.scan, raw.span.start)).forms(|choice| {
        let (text, calls) = expanded(choice, raw, file.language);
        (edits(file, raw, &text, calls), accomp_grammar::parse(&text, raw.model, file.language).is_ok())
    })?;
    // No build leaves a macro for words without a definition.
    if forms.iter().any(|(_, (_, is_valid))| *is_valid) {
        forms.retain(|(_, (edits, is_valid))| *is_valid || !edits.is_empty());
    }
    if forms.len() < 2 {
        return forms.pop().map(|(_, (edits, _))| edits);
    }
    let place = Pragmas::at(file.source, raw.span);
    let is_line = matches!(raw.carrier, Carrier::Pragma | Carrier::Comment);
    let has_arms = raw.span.of(file.source).lines().skip(1).any(|line| line.trim_start().starts_with('#'));
    if raw.model != file.from || has_arms || !is_line && !place.stand_alone {
        return None;
    }
    let lines = Span::new(raw.span.start - place.indentation.len(), raw.span.end);
    let copy = |(condition, (edits, _))| Some((condition, edit::apply_within(file.source, lines, edits).ok()?));
    let copies: Forms<String> = forms.into_iter().map(copy).collect::<Option<_>>()?;
    Some(vec![Edit { span: lines, text: under_conditions(&copies, true, place.line_end) }])
}

/// Whether a directive needs that in some build.
pub fn has_macros(site: &Site, raw: &RawDirective, language: Language) -> bool {
    site.forms(|choice| !expanded(choice, raw, language).1.is_empty()).is_none_or(|it| it.iter().any(|it| it.1))
}

fn edits(file: &File, raw: &RawDirective, text: &LogicalText, calls: Vec<Span>) -> Vec<Edit> {
    let edit = |call: Span| {
        let own = text.as_str().char_indices().filter(|&(at, _)| call.contains(text.origin(at..at + 1)));
        let text = String::from_iter(own.map(|(_, character)| character)).trim().to_owned();
        Edit { span: if text.is_empty() { with_its_space(file.source, raw, call) } else { call }, text }
    };
    let edits = Vec::from_iter(calls.iter().copied().map(edit));
    let fits = |line: Span| {
        let own = edits.iter().filter(|edit| line.contains(edit.span));
        let width = own.fold(line.range().len(), |width, edit| width + edit.text.len() - edit.span.range().len());
        width <= file.scan.fixed_width.max(line.range().len())
    };
    let is_fixed = file.language == Language::FixedFortran;
    let has_room = !is_fixed || physical_lines_to(file.source, raw.span).all(fits);
    let is_whole = |call: &Span| call.of(file.source).lines().skip(1).all(|it| !is_fixed && !it.contains('#'));
    if has_room && calls.iter().all(is_whole) { edits } else { Vec::new() }
}

/// A call with the blanks before it. One that has a continuation line to itself comes with that line's start.
fn with_its_space(source: &str, raw: &RawDirective, call: Span) -> Span {
    let alone = raw
        .lines
        .windows(2)
        .find(|pair| pair[1].words.contains(call) && pair[1].words.of(source).trim() == call.of(source));
    let follows = |pair: &&[DirectiveLine]| {
        pair[0].comment.is_none() && Span::new(pair[0].span.end, pair[1].span.start).of(source).trim().is_empty()
    };
    let end = alone.filter(follows).map_or(call.start, |pair| pair[0].words.end);
    Span::new(Span::new(0, end).of(source).trim_end_matches([' ', '\t']).len(), call.end)
}

/// A directive's words without such macros, and where their calls stood.
fn expanded(choice: &Choice, raw: &RawDirective, language: Language) -> (LogicalText, Vec<Span>) {
    let (mut text, mut calls) = (raw.text.clone(), Vec::<Span>::new());
    for _ in 0..MAX_DEPTH {
        let found = expansions(choice, raw, language, &text);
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
fn expansions(choice: &Choice, raw: &RawDirective, language: Language, text: &LogicalText) -> Vec<(Span, String)> {
    let (mut outside, mut items) = (Vec::new(), Vec::new());
    let (mut tokens, mut depth, mut previous) = (Lexer::within_line(text.as_str(), language), 0_usize, "");
    while let Some(token) = tokens.next_solid() {
        depth = (depth + usize::from(token.text == "(")).saturating_sub(usize::from(token.text == ")"));
        let starts_item = depth == 1 && matches!(previous, "(" | "," | ":");
        previous = token.text;
        if token.kind == Kind::Name
            && (depth == 0 || starts_item)
            && let Some((body, rest)) = choice.call((token, tokens.clone()), language, &|name| name == token.text)
            && body.iter().all(|word| word.text != token.text)
        {
            tokens = rest;
            let found = (Span::new(token.start, tokens.offset()), spell(&body, language));
            if depth == 0 { outside.push(found) } else { items.push(found) }
        }
    }
    if !outside.is_empty() || items.is_empty() {
        return outside;
    }
    if let Ok(directive) = accomp_grammar::parse(text, raw.model, language) {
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
