//! Calls such as `GPU(parallel loop)`, whose macro adds the sentinel. No one definition can serve their translations,
//! so each is written out.

use accomp_grammar::scan::{Placement, RawDirective};
use accomp_grammar::{Span, words};
use foldhash::HashSet;

use super::definitions::{Arm, Definitions};
use super::words::expanded;
use crate::base::edit::Edit;
use crate::input::file::File;
use crate::input::pragmas::Pragmas;

/// `directives` are those of one model, by position.
pub fn edits(file: &File, definitions: &Definitions, directives: &[RawDirective]) -> Vec<Edit> {
    let with_code: HashSet<Span> = file.scan.calls_with_code().map(|(_, call)| call).collect();
    let edit = |directives: &[RawDirective]| {
        let (Placement::Expansion { call }, model) = directives.first().map(|it| (it.placement, it.model))? else {
            return None;
        };
        if with_code.contains(&call) || directives.iter().all(|raw| raw.flaw.is_none()) {
            return None;
        }
        let arms = arms_of(definitions, words(call.of(file.source)).next()?, call.start)?;
        let texts = directives.iter().map(|raw| expanded(file, definitions, raw).0.as_str().trim().to_owned());
        let pragmas = Pragmas::at(file.source, call);
        let mut lines = Vec::from_iter(arms.iter().flat_map(|arm| arm.lines.clone()));
        lines.push(pragmas.spell(model, texts));
        lines.extend(arms.iter().map(|_| "#endif".to_owned()));
        (arms.is_empty() || pragmas.stand_alone).then(|| Edit { span: call, text: lines.join(&pragmas.line_break) })
    };
    directives.chunk_by(|one, other| one.position() == other.position()).filter_map(edit).collect()
}

/// The `#if`s under which a macro gives its directive, other than tests for the model. None unless it gives nothing
/// in all other builds.
fn arms_of<'d>(definitions: &'d Definitions, name: &'d str, offset: usize) -> Option<Vec<&'d Arm>> {
    let mut arms: Vec<&Arm> = Vec::new();
    for name in definitions.reached_from(name).into_iter().filter(|name| definitions.leads_to_directive(name)) {
        let solid = Vec::from_iter(definitions.named(name).filter(|it| !it.definition.define.body.as_str().is_empty()));
        if solid.len() > 1 && solid.iter().any(|it| it.arms(offset).next().is_some()) {
            return None;
        }
        for arm in solid.iter().flat_map(|it| it.arms(offset)).filter(|arm| !arm.is_about_models) {
            arms.extend(arms.iter().all(|it| it.lines != arm.lines).then_some(arm));
        }
    }
    arms.iter().all(|arm| arm.lines.len() == 1 || !arm.lines.concat().contains("_OPEN")).then_some(arms)
}
