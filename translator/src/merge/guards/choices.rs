//! The conditionals that already give the target model an arm of its own. The new flag alone selects that arm, so
//! their tests stay as they are.

use std::collections::BTreeMap;

use accomp_grammar::scan::{ArmId, Conditional, Test, scan};
use accomp_grammar::{Defines, Language, Model, Possibilities, Span, words};

use super::has_device_code;
use crate::input::file::File;
use crate::input::guards::{HOST_MACRO, condition, tests};

/// For each such conditional, the arm that a build with the target model takes.
pub fn choices(file: &File) -> BTreeMap<usize, usize> {
    let chosen = |(index, conditional): (usize, &Conditional)| {
        let offloads = |arm: usize| conditional.arms.get(arm).is_some_and(|it| has_target_code(file, it.body));
        let is_about_a_model =
            conditional.arms.iter().any(|arm| tests(arm, Model::Acc.guard()) || tests(arm, Model::Omp.guard()));
        if !is_about_a_model || !(0..conditional.arms.len()).any(offloads) {
            return None;
        }
        match open_arms(conditional, file.from.other())[..] {
            [arm] if offloads(arm) => Some((index, arm)),
            _ => None,
        }
    };
    file.scan.conditionals.iter().enumerate().filter_map(chosen).collect()
}

/// The arms that a build with one model's flag alone may take.
pub fn open_arms(conditional: &Conditional, model: Model) -> Vec<usize> {
    let mut text = format!("#if !defined({}) && !defined({HOST_MACRO})\n", model.other().guard());
    for (position, arm) in conditional.arms.iter().enumerate() {
        text += &match condition(&arm.test) {
            Some(test) => format!("#{}if {test}\n", if position == 0 { "" } else { "el" }),
            None => "#else\n".to_owned(),
        };
    }
    let (alone, defines) = (scan(&(text + "#endif\n#endif\n"), Language::C), Defines::default());
    let defines = Defines { guard: Some(model.guard()), ..defines };
    let mut possible = Possibilities::new(&alone, &defines);
    let has_else = conditional.arms.last().is_some_and(|arm| matches!(arm.test, Test::Else));
    let count = if alone.conditionals.len() == 2 { conditional.arms.len() + usize::from(!has_else) } else { 0 };
    (0..count).filter(|&arm| possible.can_coexist(&[ArmId { conditional: 1, arm }])).collect()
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
            own.any(|(_, it)| it.of(file.source).to_ascii_lowercase().contains("target")) || has_device_code(&text)
        }
        Model::Acc => own.next().is_some() || words(&text).any(|word| word.starts_with("acc_")),
    }
}
