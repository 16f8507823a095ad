//! The conditionals that already give the target model an arm of its own, which no edit of a test may switch off.

use std::collections::{BTreeMap, BTreeSet};

use accomp_grammar::scan::{Arm, ArmId, Conditional, Test, scan};
use accomp_grammar::{Defines, Language, Model, Possibilities, Span, words};

use super::has_device_code;
use crate::base::edit::{self, Edit};
use crate::input::file::File;
use crate::input::guards::{HOST_MACRO, condition, mentions, tests};

/// A conditional in which the new flag alone leads from the source's arms to the target model's.
pub struct Choice {
    pub arm: usize,
    /// The arms of the builds that take `arm` after the change of flags.
    pub origins: BTreeSet<usize>,
    /// The arms that some build with the new flag takes.
    pub open: BTreeSet<usize>,
}

/// By the positions of their conditionals.
pub fn choices(file: &File) -> BTreeMap<usize, Choice> {
    let choice = |(index, conditional): (usize, &Conditional)| {
        let arm = target_arms(file, conditional).next()?;
        let moves = moves(file.from, conditional);
        let is_source = |it: usize| {
            let arm = conditional.arms.get(it);
            arm.is_some_and(|it| has_code_of(file, it.body, file.from) || tests(it, file.from.guard()))
        };
        let has_source = moves.iter().any(|it| is_source(it.0));
        let mut own = moves.iter().filter(|it| is_source(it.0) || !has_source).peekable();
        let arm = own.peek().map_or(arm, |it| it.1);
        let origins = moves.iter().filter(|it| it.1 == arm).map(|it| it.0).collect();
        let is_certain =
            own.peek().is_some() && own.all(|it| it.1 == arm) && target_arms(file, conditional).any(|it| it == arm);
        is_certain.then(|| (index, Choice { arm, origins, open: moves.iter().map(|it| it.1).collect() }))
    };
    file.scan.conditionals.iter().enumerate().filter_map(choice).collect()
}

/// Leaves the tests of each choice as they are. Elsewhere, an edited test yields to a later arm that offloads.
pub fn protect(file: &File, edits: &mut Vec<Edit>) {
    let chosen = if edits.is_empty() { return } else { choices(file) };
    for (index, conditional) in file.scan.conditionals.iter().enumerate() {
        if chosen.contains_key(&index) || stand_in(file, &chosen, index).is_some() {
            edits.retain(|edit| conditional.arms.iter().all(|arm| !arm.line.overlaps(edit.span)));
        } else if let Some(target) =
            target_arms(file, conditional).find(|&it| !has_code_of(file, conditional.arms[it].body, file.from))
        {
            let moves = moves(file.from, conditional);
            for (position, arm) in
                conditional.arms[..target].iter().enumerate().filter(|(it, _)| moves.contains(&(*it, target)))
            {
                yield_to(file, arm, &conditional.arms[position + 1..=target], edits);
            }
        }
    }
}

/// The choice right beside a conditional that has only calls of the source's library, if it names all their data.
pub fn stand_in(file: &File, chosen: &BTreeMap<usize, Choice>, index: usize) -> Option<usize> {
    let conditionals = &file.scan.conditionals;
    let ([arm], own) = (&conditionals[index].arms[..], conditionals[index].span) else { return None };
    let text = Some(arm)
        .filter(|it| !chosen.is_empty() && tests(it, file.from.guard()))?
        .body
        .of(file.source)
        .to_ascii_lowercase();
    let data = |line: &str| {
        let mut rest = words(line).skip_while(|it| *it == "call");
        let is_call = rest.next()?.strip_prefix(file.from.sentinel())?.starts_with('_');
        rest.next().filter(|_| is_call).map(str::to_owned)
    };
    let names: Vec<String> = text.lines().filter(|it| !it.trim().is_empty()).map(data).collect::<Option<_>>()?;
    [index.wrapping_sub(1), index + 1].into_iter().find(|it| {
        chosen.get(it).is_some_and(|choice| {
            let other = &conditionals[*it];
            let gap = Span::new(own.end.min(other.span.end), own.start.max(other.span.start));
            let twins = other.arms[choice.arm].body.of(file.source).to_ascii_lowercase();
            gap.start <= gap.end
                && gap.of(file.source).trim().is_empty()
                && !has_code_of(file, other.span, file.from)
                && !names.is_empty()
                && names.iter().all(|name| words(&twins).any(|it| it == name))
        })
    })
}

/// Makes an edited test fail wherever the last of the `later` arms would be taken without it.
fn yield_to(file: &File, arm: &Arm, later: &[Arm], edits: &mut Vec<Edit>) {
    let own = Vec::from_iter(edits.iter().filter(|it| arm.line.overlaps(it.span)).cloned());
    let (Some(first), Some((last, between))) = (own.first(), later.split_last()) else { return };
    let end = match &arm.test {
        Test::Expression(it) => it.origin(0..it.as_str().trim_end().len()).end,
        Test::Defined(name) | Test::Undefined(name) => name.span.end,
        Test::Else => return,
    };
    let start = super::after_if(file.source, arm, end, String::new()).span.start.min(first.span.start);
    let Ok(test) = edit::apply_within(file.source, Span::new(start, end), own) else { return };
    let terms =
        between.iter().filter_map(|it| condition(&it.test)).map(|it| format!("!({it})")).chain(condition(&last.test));
    let terms = Vec::from_iter(terms);
    let terms = Vec::from_iter(
        terms.iter().map(|it| if terms.len() > 1 && it.contains("||") { format!("({it})") } else { it.clone() }),
    );
    let test = if test.contains("||") { format!("({})", test.trim()) } else { test.trim().to_owned() };
    edits.retain(|it| !arm.line.overlaps(it.span));
    edits.push(Edit { span: Span::new(start, end), text: format!(" {test} && !({})", terms.join(" && ")) });
}

/// The arms with device code of the target model, if the conditional asks for a model at all.
fn target_arms<'c>(file: &'c File, conditional: &'c Conditional) -> impl Iterator<Item = usize> + 'c {
    let is_about_a_model =
        conditional.arms.iter().any(|arm| tests(arm, Model::Acc.guard()) || tests(arm, Model::Omp.guard()));
    (0..conditional.arms.len()).filter(move |&it| is_about_a_model && has_target_code(file, conditional.arms[it].body))
}

/// Each pair of arms of which a build may take the first with the source model's flag, and the second with the other's.
fn moves(from: Model, conditional: &Conditional) -> Vec<(usize, usize)> {
    let (on, off) = ("ACCOMP_ON", "ACCOMP_OFF");
    let mut text = format!("#if !defined({off})\n");
    for model in [from, from.other()] {
        for (position, arm) in conditional.arms.iter().enumerate() {
            let mut line = condition(&arm.test)
                .map_or("else".to_owned(), |it| format!("{}if {it}", if position == 0 { "" } else { "el" }));
            for (name, value) in [(model.guard(), on), (model.other().guard(), off), (HOST_MACRO, off)] {
                Vec::from_iter(mentions(&line, name)).into_iter().rev().for_each(|it| line.replace_range(it, value));
            }
            text += &format!("#{line}\n");
        }
        text += "#endif\n";
    }
    let (both, defines) = (scan(&(text + "#endif\n"), Language::C), Defines { guard: Some(on), ..Defines::default() });
    let mut possible = Possibilities::new(&both, &defines);
    let has_else = conditional.arms.last().is_some_and(|arm| matches!(arm.test, Test::Else));
    let count = if both.conditionals.len() == 3 { conditional.arms.len() + usize::from(!has_else) } else { 0 };
    let pairs = (0..count).flat_map(|old| (0..count).map(move |new| (old, new)));
    pairs
        .filter(|&(old, new)| {
            possible.can_coexist(&[ArmId { conditional: 1, arm: old }, ArmId { conditional: 2, arm: new }])
        })
        .collect()
}

/// Whether some lines have a device directive or a device routine of the target model.
pub fn has_target_code(file: &File, span: Span) -> bool {
    has_code_of(file, span, file.from.other())
}

pub fn has_code_of(file: &File, span: Span, model: Model) -> bool {
    let lines = span.of(file.source).lines().map(str::trim_start).filter(|it| !it.starts_with("//"));
    let is_comment = |line: &&str| file.language.is_fortran() && line.starts_with('!') && !line.starts_with("!$");
    let text = Vec::from_iter(lines.filter(|it| !is_comment(it))).join("\n").to_ascii_lowercase();
    let mut own = file.scan.directive_spans().filter(|&(it, place)| it == model && span.contains(place));
    match model {
        Model::Omp => {
            has_device_code(&text)
                || text.contains("target")
                    && own.any(|(_, it)| it.of(file.source).to_ascii_lowercase().contains("target"))
        }
        Model::Acc => words(&text).any(|word| word.starts_with("acc_")) || text.contains("acc") && own.next().is_some(),
    }
}
