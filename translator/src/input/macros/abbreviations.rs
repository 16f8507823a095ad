//! Puts a macro for clauses or variables back where a translation has kept its text.

use accomp_grammar::preprocess::{Kind, Lexer, spell};
use accomp_grammar::scan::{RawDirective, scan};
use accomp_grammar::{Configuration, Language, Span, is_in_word, words};

use super::condition::Condition;
use super::definitions::Definitions;
use super::forms::Site;
use crate::base::edit::{self, Edit};
use crate::input::file::File;

/// `text` is the translation of the lines at `offset`, in which the source spells `old`.
pub fn restored(file: &File, definitions: &Definitions, offset: usize, old: &str, text: String) -> String {
    let calls = calls_in(old, definitions);
    if calls.is_empty() {
        return text;
    }
    let lines = scan(&text, file.language);
    let mut edits = Vec::<Edit>::new();
    for raw in lines.directives(&text, &Configuration::default()).iter().filter(|raw| raw.model != file.from) {
        let builds = Condition::around(file.scan, offset).and(&Condition::around(&lines, raw.span.start));
        for call in calls.iter().filter(|&call| !raw.text.as_str().contains(call)) {
            let [before, after] = [file.from, raw.model]
                .map(|model| expansion(&Site::new(definitions, offset, Some(model)).knowing(&builds), call));
            let body = before.filter(|body| after.as_ref() == Some(body)).unwrap_or_default();
            let place = place_of(&body, raw, &text, file.language);
            let place = place.filter(|&span| edits.iter().all(|it| !it.span.overlaps(span)));
            edits.extend(place.map(|span| Edit { span, text: (*call).to_owned() }));
        }
    }
    edit::apply(&text, edits).unwrap_or(text)
}

fn calls_in<'t>(text: &'t str, definitions: &Definitions) -> Vec<&'t str> {
    let is_macro = |name: &str| definitions.named(name).next().is_some() && !definitions.leads_to_directive(name);
    let (mut tokens, mut calls) = (Lexer::new(text, Language::C), Vec::new());
    while let Some(name) = tokens.find(|it| it.kind == Kind::Name && is_macro(it.text)) {
        let list = definitions.takes_arguments(name.text).then(|| tokens.parentheses()).flatten();
        calls.push(name.span().to(list.unwrap_or(name.span())).of(text));
    }
    calls.retain(|call| !call.contains('\n'));
    calls
}

/// None unless it is the same in all builds.
fn expansion(site: &Site, call: &str) -> Option<String> {
    let mut forms = site.forms(|choice| {
        let mut tokens = Lexer::new(call, Language::C);
        let name = tokens.next()?;
        choice.get(name.text)?;
        Some(spell(&choice.call((name, tokens), Language::C, &|it| it == name.text)?.0, Language::C))
    })?;
    forms.retain(|it| it.1.is_some());
    forms.pop().filter(|_| forms.is_empty())?.1
}

/// Where some whole clauses or items of a directive are spelt so, on one line.
fn place_of(body: &str, raw: &RawDirective, text: &str, language: Language) -> Option<Span> {
    words(body).next().filter(|it| it.starts_with(char::is_alphabetic))?;
    let after_name = accomp_grammar::parse(&raw.text, raw.model, language).ok()?.name_span().end;
    let all = raw.text.as_str();
    let is_whole = |&at: &usize| {
        let (before, after) = (&all[..at], all[at + body.len()..].trim_start());
        before.ends_with([' ', '\t', '(', ',', ':'])
            && !all[at + body.len()..].starts_with(is_in_word)
            && (after.is_empty() || after.starts_with([',', ')']) || after.starts_with(is_in_word))
    };
    let places = all.match_indices(body).map(|it| it.0).filter(is_whole);
    places.map(|at| raw.text.origin(at..at + body.len())).find(|it| it.start > after_name && it.of(text) == body)
}
