//! Translates a file as a part of its project: only if every way to read the other files gives one result.

use accomp_grammar::Span;
use accomp_mappings::Code;

use crate::host::{Choice, Premises};
use crate::{Diagnostic, Index, Input, Options, Outcome, Translation, allocations, decode, pipeline};

pub fn translate(input: Input, options: Options, index: &Index) -> Translation {
    whichever_choice(input, index, |index| pipeline::translate(input, options, index))
}

/// What `translate` gives with the likeliest declarations, or a refusal if others would change its output.
pub fn whichever_choice(input: Input, index: &Index, translate: impl Fn(&Index) -> Translation) -> Translation {
    let premises = Premises { choice: None, once_mirrored: allocations::once_mirrored(input.bytes) };
    let likeliest = index.with(premises.clone());
    let mut translation = translate(&likeliest);
    translation.files_read = likeliest.files_read();

    // With `-D`, the user has said which arms are built.
    let is_open = |choice: &Choice| !matches!(choice, Choice::Arms { .. }) || index.defines().is_empty();
    let matters = |choice: &Choice| {
        translate(&index.with(Premises { choice: Some(choice.clone()), ..premises.clone() })).output
            != translation.output
    };
    match likeliest.other_choices().into_iter().find(|(choice, _)| is_open(choice) && matters(choice)) {
        Some((choice, name)) => refusal(input, index, &choice, &name, translation),
        None => translation,
    }
}

fn refusal(input: Input, index: &Index, choice: &Choice, name: &str, mut translation: Translation) -> Translation {
    let text = decode(input.bytes);
    let span = if name.is_empty() { Span::default() } else { first_mention(&text, name) };
    let error = match choice {
        Choice::Module { path, instead_of, .. } => {
            let (one, other) = (index.name_of(instead_of), index.name_of(path));
            let message =
                format!("both `{one}` and `{other}` define the module `{name}`, and each gives another translation");
            Diagnostic::new(Code::AmbiguousDeclaration, span, message)
        }
        Choice::Includer { path, instead_of, .. } => {
            let (one, other) = (index.name_of(instead_of), index.name_of(path));
            let places =
                if one == other { format!("two places in `{one}`") } else { format!("both `{one}` and `{other}`") };
            let message = format!("{places} include this file, and their declarations give it different translations");
            Diagnostic::new(Code::AmbiguousDeclaration, span, message)
                .with_help("give each includer a copy of its own, or name the variables in the directives' clauses")
        }
        Choice::Arms { path, .. } => {
            let file = index.name_of(path);
            let message =
                format!("the `#if` arms of `{file}` declare `{name}` in ways that give different translations");
            Diagnostic::new(Code::AmbiguousDeclaration, span, message)
                .with_help("give the macros of your build with `-D`; once any is given, the others count as undefined")
        }
    };
    for verdict in &mut translation.verdicts {
        verdict.join(Outcome::Refused, [error.code].into_iter());
    }
    Translation { output: None, diagnostics: vec![error], text, support_files: Vec::new(), ..translation }
}

/// The start of the file if the name comes in only through other files.
fn first_mention(text: &str, name: &str) -> Span {
    let (text, name) = (text.to_ascii_lowercase(), name.to_ascii_lowercase());
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    let mut places = text.match_indices(&name).map(|(start, _)| Span::new(start, start + name.len()));
    let stands_alone = |it: &Span| !text[..it.start].ends_with(is_in_name) && !text[it.end..].starts_with(is_in_name);
    places.find(stands_alone).unwrap_or_default()
}
