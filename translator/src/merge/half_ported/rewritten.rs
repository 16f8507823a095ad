//! An arm of the target model that has other statements than the source's. It stays in place of that, and its directives
//! can only be compared by the variables that they name.

use std::collections::BTreeSet;

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Model, Span, word_spans, words};
use accomp_mappings::Code;

use super::Reading;
use super::claims::{self, Act, Claim, Mend};
use super::pieces::{Piece, Unit};
use super::settling::{nothing, removal};
use super::users::User;
use super::variables::may_be_held;
use crate::base::diagnostic::Diagnostic;
use crate::ir::Item;
use crate::merge::keep::role::Role;
use crate::merge::rewrite::Region;
use crate::syntax::changes::{Anchor, Change};

impl<'a> Reading<'_, 'a> {
    /// `mended` has the twins that other units of this build have mended.
    pub fn leave_to_arm(
        &self,
        unit: &Unit<'_, 'a>,
        arm: Span,
        twins: &[Piece<'a>],
        mended: &mut BTreeSet<usize>,
        region: &mut Region<'a>,
    ) {
        let twins = Vec::from_iter(twins.iter().filter(|it| arm.contains(it.extent)));
        let pieces = unit.pieces(&self.places, region);
        let needs = Vec::from_iter(pieces.iter().flat_map(|it| self.claims(it, unit)).filter(Claim::is_sharing));
        let is_own = |span: Span| match unit.source.governs_code() {
            true => unit.source.extent.contains(span),
            false => unit.source.directives().any(|it| it.position().contains(span)),
        };
        region.diagnostics.retain(|it| !is_own(it.span));
        let is_declaration = unit.source.role == Some(Role::Declaration);
        let changes =
            region.changes.list.iter_mut().enumerate().filter(|(it, _)| is_declaration || unit.changes.contains(it));
        changes.for_each(|(_, it)| *it = nothing(it.anchor));
        region.changes.list.extend(unit.source.directives().map(removal));

        let mut lacks = self.lacking_transfer(unit, arm, &twins);
        for twin in twins.iter().filter(|it| it.role == Some(Role::Compute)) {
            let mend = Mend {
                wrong: Vec::new(),
                lacking: Vec::from_iter(needs.iter().filter(|it| self.is_shared(it, twin, unit)).cloned()),
            };
            match Vec::from_iter(twin.openings())[..] {
                _ if mend.is_empty() => {}
                [only]
                    if let Some(located) = only.located
                        && mended.insert(twin.extent.start) =>
                {
                    let message = format!(
                        "this twin of an {} directive {}, so it is mended",
                        self.file.from.name(),
                        mend.describe()
                    );
                    region.diagnostics.push(Diagnostic::new(Code::TwinDisagrees, located.focus(), message));
                    let lines = vec![mend.applied_to(&only.directive).in_place()];
                    region.changes.list.push(Change { anchor: Anchor::Directive(located), lines });
                }
                [_] if self.is_mended_alike(&mend, twin, region) => {}
                _ => lacks = lacks.or(Some(mend.describe())),
            }
        }
        if let Some(lacks) = lacks {
            let message = format!("the target model has an arm of its own, which has other code and {lacks}");
            region.diagnostics.push(Diagnostic::new(Code::AlreadyOffloaded, unit.source.focus(), message));
        }
    }

    fn claims(&self, piece: &Piece, unit: &Unit) -> Vec<Claim> {
        piece.openings().flat_map(|it| claims::of(self.facts, it, unit.source.extent.start)).collect()
    }

    fn lacking_transfer(&self, unit: &Unit<'_, 'a>, arm: Span, twins: &[&Piece<'a>]) -> Option<String> {
        let source = User::of(self.facts, &unit.source);
        let written = Vec::from_iter(twins.iter().flat_map(|it| self.claims(it, unit)).filter(Claim::is_of_data));
        let is_lacking = |item: &&Item| {
            let (variable, is_stated) =
                (&item.variable, source.claims.iter().any(|it| it.variable() == Some(&item.variable)));
            let own = Vec::from_iter(written.iter().filter(|it| it.variable() == Some(variable)));
            let moves = |inward: bool| {
                own.iter()
                    .any(|it| matches!(it.act, Act::Move { is_in, is_out, .. } if if inward { is_in } else { is_out }))
            };
            let is_held = || may_be_held(self.facts, self.file.from, item, unit.source.extent.start);
            match (own.is_empty(), is_stated) {
                // A kernel or a routine may move what it uses.
                (true, _) => {
                    !unit.source.governs_code()
                        && words(arm.of(self.file.source)).all(|it| self.file.language.key(it) != variable.key)
                }
                (false, true) => {
                    [true, false].into_iter().any(|inward| source.copies(variable, inward) && !moves(inward))
                }
                (false, false) => source.written.contains(variable) && moves(true) && !moves(false) && !is_held(),
            }
        };
        source.items.iter().find(is_lacking).map(|it| format!("does not move `{}` as this does", it.text()))
    }

    /// Whether the threads of a twin's loop all assign to a variable of which each thread of the source has its own.
    fn is_shared(&self, need: &Claim, twin: &Piece, unit: &Unit) -> bool {
        let Some(variable) = need.variable() else { return false };
        let is_reduction = need.clause.kind == ClauseKind::Reduction;
        let is_in_both = self
            .file
            .scan
            .arm_at(unit.source.extent.start)
            .is_none_or(|it| !variable.is_declared_in(self.file.scan.conditionals[it.conditional].span));
        let is_safe = self.claims(twin, unit).iter().any(|it| it.variable() == Some(variable) && it.is_sharing())
            || twin.openings().any(|it| it.has(Leaf::Kernels) || it.has(Leaf::Atomic) && is_reduction)
            || !twin
                .openings()
                .any(|it| [Leaf::Loop, Leaf::Distribute, Leaf::For].into_iter().any(|leaf| it.has(leaf)))
            || self.file.from == Model::Omp && !is_reduction;
        let text = twin.extent.of(self.file.source);
        let assigns = |word: Span| {
            let (before, rest) = (words(&text[..word.start]).next_back(), text[word.end..].trim_start());
            let rest = rest.strip_prefix(['+', '-', '*']).unwrap_or(rest);
            let is_own = before.is_some_and(|it| it.eq_ignore_ascii_case("do"))
                || text[..word.start].trim_end().ends_with(accomp_grammar::is_in_word)
                    && !text[..word.start].trim_end_matches([' ', '\t']).ends_with('\n');
            self.file.language.key(word.of(text)) == variable.key
                && rest.starts_with('=')
                && !rest.starts_with("==")
                && !is_own
        };
        is_in_both && !is_safe && word_spans(text).any(assigns)
    }

    /// Whether an earlier mend of a twin has all that another would add.
    fn is_mended_alike(&self, mend: &Mend, twin: &Piece, region: &Region) -> bool {
        let earlier = region.changes.list.iter().filter(|it| it.anchor.span().start == twin.extent.start);
        let texts = Vec::from_iter(earlier.flat_map(|it| &it.lines).flat_map(|it| it.texts()));
        mend.lacking.iter().flat_map(|it| &it.clause.items).all(|it| texts.contains(&it.text.as_str()))
    }
}
