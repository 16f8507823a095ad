//! Finds the places that use `_Pragma` or a macro that leads to it, and the directives that result.

use super::operators::{Found, Macros, Names, Reader, definitions};
use super::{Placement, RawDirective, Scan};
use crate::preprocess::{Kind, Lexer};
use crate::{Language, LogicalText, Model, Span};

#[derive(Debug)]
pub struct Call {
    pub span: Span,
    text: LogicalText,
    /// The models of the directives that definitions add to it, in any configuration.
    pub models: Vec<Model>,
    pub holds_code: bool,
    pub holds_several: bool,
}

/// Fills in the calls, and the spans of the directives that are not `#pragma` lines.
pub fn read(source: &str, scan: &mut Scan) {
    scan.stringifying = Names::find_stringifying(source, scan);
    let names = Names::new(scan);
    let macros = Macros::new(scan, |_, define| define.is_some());
    let mut spans = Vec::new();
    let variants = |text: &LogicalText, place: Span| -> Vec<Found> {
        let reader = Reader { source, scan, names: &names, macros: &macros, offset: place.start, back: 0 };
        reader.variants().map(|reader| reader.read(text)).collect()
    };
    for (line, define) in definitions(scan).filter(|(_, define)| names.may_hold_pragma(&define.name.text)) {
        let found = variants(&define.body, line).into_iter().flat_map(|found| found.directives);
        spans.extend(found.filter(|raw| line.contains(raw.span)).map(|raw| (raw.model, raw.span)));
    }
    let mut calls = Vec::new();
    for span in call_spans(source, scan, &names, &macros) {
        let text = Lexer::within(source, span).logical();
        let found = variants(&text, span);
        let holds_code = found.iter().any(|found| found.holds_code);
        let mut models = Vec::new();
        for raw in found.iter().flat_map(|found| &found.directives) {
            if span.contains(raw.span) {
                spans.push((raw.model, raw.span));
            } else if !models.contains(&raw.model) {
                models.push(raw.model);
            }
        }
        spans.extend(models.iter().filter(|_| !holds_code).map(|&model| (model, span)));
        let holds_several = found.iter().any(|found| found.directives.len() > 1);
        calls.push(Call { span, text, models, holds_code, holds_several });
    }
    scan.has_operators = !(calls.is_empty() && spans.is_empty());
    scan.calls = calls;
    scan.spans = spans;
}

fn call_spans(source: &str, scan: &Scan, names: &Names, macros: &Macros) -> Vec<Span> {
    let in_pragma = |offset| {
        let after = scan.complete.partition_point(|raw| raw.span.start <= offset);
        scan.complete[..after].last().is_some_and(|raw| raw.span.holds(offset))
    };
    let mut spans = Vec::new();
    let mut tokens = Lexer::new(source, Language::C);
    while let Some(word) = tokens.find(|token| token.kind == Kind::Name) {
        let (name, at) = (word.spelling(), word.start);
        if !names.may_hold_pragma(&name) || scan.preprocessor_line_at(at).is_some() || in_pragma(at) {
            continue;
        }
        let takes_arguments =
            names.stringifies(&name) || macros.get(&name, at, 0).is_some_and(|it| it.parameters.is_some());
        if takes_arguments {
            spans.extend(tokens.parentheses().map(|arguments| word.span().to(arguments)));
        } else {
            spans.push(word.span());
        }
    }
    spans
}

/// The directives in the active definitions and calls.
pub fn directives(source: &str, scan: &Scan, is_active: &dyn Fn(usize) -> bool) -> Vec<RawDirective> {
    if !scan.has_operators {
        return Vec::new();
    }
    let names = Names::new(scan);
    let macros = Macros::new(scan, |offset, _| is_active(offset));
    let expand = |text, place: Span| {
        let reader = Reader { source, scan, names: &names, macros: &macros, offset: place.start, back: 0 };
        let found = is_active(place.start).then(|| reader.read(text));
        found.into_iter().flat_map(|found| found.directives)
    };
    let mut directives = Vec::new();
    for (line, define) in definitions(scan).filter(|(_, define)| names.may_hold_pragma(&define.name.text)) {
        let own = expand(&define.body, line).filter(|raw| line.contains(raw.span));
        directives.extend(own.map(|raw| RawDirective { placement: Placement::Definition, ..raw }));
    }
    for call in &scan.calls {
        directives.extend(expand(&call.text, call.span).map(|raw| {
            let is_spelled_here = call.span.contains(raw.span);
            let placement = if is_spelled_here { Placement::Code } else { Placement::Expansion { call: call.span } };
            RawDirective { placement, ..raw }
        }));
    }
    directives
}
