//! Turns the edits of a plain text into those that keep as much of the source's macros as they can.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use accomp_grammar::scan::{RawDirective, Test, scan};
use accomp_grammar::{Configuration, Language, Span, words};
use accomp_host::text::stretches::Stretches;
use accomp_mappings::Code;

use super::bodies;
use crate::base::diagnostic::Diagnostic;
use crate::base::edit::{self, Edit};
use crate::base::translation::Input;
use crate::input::document::Document;
use crate::input::file::File;
use crate::input::macros::{self, Counterpart, Definitions};
use crate::input::pragmas::Pragmas;
use crate::input::respelling::{Patch, Respelling, Role};
use crate::merge::guards;

/// Each directive that `edits` do not translate gets its old spelling, and the others get the code's own wrapper.
pub fn take_back(
    file: &File,
    source: &str,
    respelling: &Respelling,
    counterpart: Option<&Counterpart>,
    edits: Vec<Edit>,
) -> Result<Vec<Edit>, Diagnostic> {
    if respelling.changes.is_empty() {
        return Ok(edits);
    }
    let edits = bodies::moved_to_definitions(file, respelling, &edits).unwrap_or(edits);
    let edited = Stretches::new(edits.iter().map(|edit| edit.span));
    let patches = respelling.patches(edits.into_iter().map(|edit| (edit, None)));
    let touched = patches.iter().filter(|it| !it.edits.is_empty());
    let wrapped = Stretches::new(touched.filter(|it| it.role == Some(Role::Wrapped)).map(|it| it.span));
    let counterpart = counterpart.zip(wrapped.spans().next());
    let counterpart = counterpart.map(|(it, first)| check_is_on(file, it, first)).transpose()?;
    // If no directive stood bare, then none that the translation adds does.
    let wraps_all = file.own_spans().all(|span| wrapped.overlap(span) || !edited.overlap(span));

    let twins = Stretches::new(file.scan.directive_spans().filter(|it| it.0 != file.from).map(|it| it.1));
    let (definitions, mut changes) = (LazyCell::new(|| Definitions::of(file)), respelling.changes.iter().peekable());
    let (mut finished, mut uses) = (Vec::new(), BTreeMap::<&str, Vec<(usize, &str)>>::new());
    let mut kept = BTreeMap::new();
    for Patch { span, edits, role } in patches {
        let own =
            Vec::from_iter(std::iter::from_fn(|| changes.next_if(|it| it.new == span || it.new.start < span.end)));
        if edits.is_empty() {
            let is_replaced = edited.around(span.start.saturating_sub(1)).is_some() && span.is_empty();
            let undone = own.iter().filter(|it| it.role != Role::Translation && !is_replaced);
            finished.extend(undone.map(|it| Edit { span: it.new, text: it.old.of(source).to_owned() }));
            continue;
        }
        // Only the source's directives go, and the macro gives their twins as it is.
        if let [only] = own[..]
            && only.role == Role::Choice
            && edits.iter().all(|it| it.text.trim().is_empty() && !twins.overlap(it.span))
            && let name = macros::name_in(only.old.of(source).trim_start(), file.language)
            && *kept.entry(name).or_insert_with(|| keeps_its_arms(file, &definitions, name))
        {
            let (before, after) = (Span::new(span.start, only.new.start), Span::new(only.new.end, span.end));
            finished.push(Edit {
                span,
                text: [before.of(file.source), only.old.of(source), after.of(file.source)].concat(),
            });
            continue;
        }
        let Ok(mut text) = edit::apply_within(file.source, span, edits.clone()) else {
            finished.extend(edits);
            continue;
        };
        if let Some(old) = own.iter().map(|it| it.old).reduce(Span::to).map(|it| it.of(source)) {
            text = macros::restored(file, &definitions, span.start, old, text);
            if matches!(own[..], [only] if only.new == span) {
                uses.entry(old.trim()).or_default().push((finished.len(), old));
            }
        }
        if let Some(counterpart) = counterpart.filter(|_| wraps_all || role == Some(Role::Wrapped)) {
            // Both ends of a `declare target` have to be seen by the same builds.
            let is_wanted = |raw: &RawDirective| {
                (wraps_all || !raw.text.as_str().to_ascii_lowercase().contains("declare target"))
                    && (role.is_some() || !span.of(file.source).contains(raw.span.of(&text)))
            };
            text = counterpart.wrap(&text, file.reading(), is_wanted);
        }
        finished.push(match role.and_then(|_| without_needless_arms(&text, file.language)) {
            Some(text) if text.is_empty() => Edit { span: with_line_break(file.source, span), text },
            Some(text) => Edit { span, text },
            None => Edit { span, text },
        });
    }
    for (name, uses) in uses {
        let texts = Vec::from_iter(uses.iter().map(|&(place, _)| finished[place].text.trim()));
        let definition = redefinition(file, &definitions, source, name, &texts);
        if let Some(definition) = definition.filter(|it| !edited.overlap(it.span)) {
            uses.into_iter().for_each(|(place, old)| finished[place].text = old.to_owned());
            finished.push(definition);
        }
    }
    Ok(finished)
}

/// Whether the translated build takes the same definitions of a macro as one with the target model does now.
fn keeps_its_arms(file: &File, definitions: &Definitions, name: &str) -> bool {
    let tests_stay = |home: &File, offset: usize| {
        let edits = guards::edits(home, &Stretches::new(home.own_spans()));
        let mut arms = home.scan.arms_around(offset).flat_map(|it| &home.scan.conditionals[it.conditional].arms);
        arms.all(|arm| edits.iter().all(|edit| !arm.line.contains(edit.span)))
    };
    definitions.behind(name).filter(|it| it.definition.is_conditional()).all(|it| match it.place() {
        (None, offset) => tests_stay(file, offset),
        (Some(path), offset) => file.index.as_written(path, file.language, file.from).is_some_and(|header| {
            let input = Input { path, language: file.language, bytes: &[] };
            tests_stay(&Document::scanned(input, header.source, header.scan).file(file.from, file.index), offset)
        }),
    })
}

/// The new body of a macro without parameters that only this file sees, if all its uses have come to the same `texts`.
fn redefinition(file: &File, definitions: &Definitions, source: &str, name: &str, texts: &[&str]) -> Option<Edit> {
    let text = texts.first().filter(|&first| texts.iter().all(|it| it == first))?;
    let define = definitions.only_one_with_directive(name)?;
    let is_private = !file.is_header() && file.index.fragments_in(file.path).is_empty();
    if !is_private || words(source).filter(|&it| it == name).count() != texts.len() + definitions.named(name).count() {
        return None;
    }
    // The `#if` around a use is the one around the definition, unless another macro brought it.
    let is_direct = !words(define.body.as_str()).any(|word| definitions.leads_to_directive(word));
    let text = match &scan(text, file.language).conditionals[..] {
        [] => text,
        [only] if is_direct && only.arms.len() == 1 && only.span.of(text) == *text => only.arms[0].body.of(text).trim(),
        _ => return None,
    };
    let body = define.body.origin(0..define.body.as_str().len());
    let text = match &scan(text, file.language).directives(text, &Configuration::default())[..] {
        _ if text.contains('\n') || text.is_empty() => return None,
        [raw] if text.starts_with('#') => Pragmas::operator(raw.model, raw.text.as_str().trim()),
        _ => text.to_owned(),
    };
    Some(Edit { span: body, text })
}

/// A wrapper that some builds of the source do not turn on gets that from the translation of its file.
fn check_is_on<'c>(file: &File, counterpart: &'c Counterpart, place: Span) -> Result<&'c Counterpart, Diagnostic> {
    let Counterpart { name, home, source, target, .. } = counterpart;
    if source.implies(target) || home == file.path || file.index.is_translated(home) {
        return Ok(counterpart);
    }
    let message =
        format!("`{name}` gives no directive in this build until `{}` is translated", file.index.name_of(home));
    Err(Diagnostic::new(Code::MacroContext, place, message).with_help("translate that file in the same run, or first"))
}

/// What is left of a conditional that gives all builds the same lines.
fn without_needless_arms(text: &str, language: Language) -> Option<String> {
    let scan = scan(text, language);
    let conditional = scan
        .conditionals
        .first()
        .filter(|it| it.span.of(text) == text.trim_end() && text.trim_end().ends_with("#endif"))?;
    let mut bodies = Vec::from_iter(conditional.arms.iter().map(|arm| arm.body.of(text).trim_matches(['\r', '\n'])));
    bodies.extend(conditional.arms.last().filter(|arm| !matches!(arm.test, Test::Else)).map(|_| ""));
    bodies.dedup();
    let [body] = bodies[..] else { return None };
    Some(if body.is_empty() { String::new() } else { [body, &text[conditional.span.end..]].concat() })
}

fn with_line_break(source: &str, lines: Span) -> Span {
    let rest = &source[lines.end..];
    let is_open = !lines.of(source).ends_with('\n');
    let line_break = ["\r\n", "\n"].into_iter().find(|it| is_open && rest.starts_with(it)).unwrap_or_default();
    Span::new(lines.start, lines.end + line_break.len())
}
