//! Macros with directives that other macros get by name, as in `FOR_EACH_TYPE(DEFINE_KERNEL)`.

use accomp_grammar::preprocess::{Define, Kind, Lexer, spell};
use accomp_grammar::{Span, words};

use super::condition::Condition;
use super::definitions::{Definitions, spells_directive};
use super::forms::{Forms, Site, under_conditions};
use crate::base::edit::Edit;
use crate::input::file::File;
use crate::input::pragmas::Pragmas;

/// The calls in a file's code through which such a macro is reached.
pub fn calls(file: &File, definitions: &Definitions) -> Vec<Span> {
    let own = Span::new(0, file.own_end);
    let mut passed = definitions.reached_from(own.of(file.source));
    passed.retain(|it| {
        !file.language.is_fortran() && definitions.takes_arguments(it) && definitions.leads_to_directive(it)
    });
    let passes = |text: &str| {
        let tokens = Vec::from_iter(Lexer::new(text, file.language).filter(|it| !it.is_blank()));
        tokens.windows(3).any(|it| {
            matches!(it[0].text, "(" | ",") && passed.contains(&it[1].text) && matches!(it[2].text, ")" | ",")
        })
    };
    let bodies = |text| definitions.reached_from(text).into_iter().flat_map(|it| definitions.named(it));

    let (mut tokens, mut calls) = (Lexer::within(file.source, own), Vec::new());
    let starts_call = |name: &str| !passed.is_empty() && definitions.named(name).next().is_some();
    while let Some(name) = tokens.find(|it| it.kind == Kind::Name && starts_call(it.text)) {
        if file.scan.preprocessor_line_at(name.start).is_some() || file.scan.is_in_directive(name.start) {
            continue;
        }
        let mut rest = tokens.clone();
        let arguments = definitions.takes_arguments(name.text).then(|| rest.parentheses()).flatten();
        let call = name.span().to(arguments.unwrap_or(name.span()));
        let text = call.of(file.source);
        if !definitions
            .history(name.text, name.start)
            .next_back()
            .is_some_and(|it| spells_directive(&it.definition.define))
            && words(text).any(|it| definitions.leads_to_directive(it))
            && (passes(text) || bodies(text).any(|it| passes(it.definition.define.body.as_str())))
        {
            calls.push(call);
            tokens = if arguments.is_some() { rest } else { tokens };
        }
    }
    calls
}

/// A call, expanded until the macros that spell directives are called themselves.
pub fn unfolded(file: &File, definitions: &Definitions, call: Span) -> Option<Edit> {
    let passes_on = |name: &str| {
        let reached = definitions.reached_from(name).into_iter().flat_map(|it| definitions.named(it));
        definitions.leads_to_directive(name)
            || reached
                .map(|it| &it.definition.define)
                .any(|it| calls_parameter(it) || it.parameter(it.body.as_str().trim()).is_some())
    };
    let site = Site::new(definitions, call.start, None).knowing(&Condition::around(file.scan, call.start));
    let forms = site.forms(|choice| {
        let admits = |name: &str| passes_on(name) && choice.get(name).is_some_and(|it| !spells_directive(it));
        let mut tokens = Lexer::new(call.of(file.source), file.language);
        let (words, _) = choice.call((tokens.next()?, tokens), file.language, &admits)?;
        Some(spell(&words, file.language))
    })?;
    let forms: Forms<String> =
        forms.into_iter().map(|(condition, text)| Some((condition, text?))).collect::<Option<_>>()?;
    let place = Pragmas::at(file.source, call);
    Some(match &forms[..] {
        [(_, only)] => Edit { span: call, text: only.clone() },
        _ => place.on_own_lines(&under_conditions(&forms, true, place.line_end)),
    })
}

fn calls_parameter(define: &Define) -> bool {
    let before_lists = define.body.as_str().rsplit('(').skip(1).map(str::trim_end);
    before_lists
        .filter_map(|it| words(it).next_back().filter(|word| it.ends_with(word)))
        .any(|it| define.parameter(it).is_some())
}
