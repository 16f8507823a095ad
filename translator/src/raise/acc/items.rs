//! The items of data clauses, as what they really move.

use accomp_grammar::syntax::{Clause, ClauseKind, Selector, Subscript};
use accomp_host::facts::Shape;
use accomp_host::tree::symbols::Type;
use accomp_mappings::{Code, Motion};
use foldhash::HashSet;

use super::clauses::Clauses;
use super::survey::{gap, holder};
use super::{Raised, Raiser};
use crate::base::diagnostic::Diagnostic;
use crate::infer::layout;
use crate::infer::placed::Placement;
use crate::input::regions::Construct;
use crate::ir::{Extra, Item, Mapping, has_member, path, spell, subscripts};
use crate::raise::items::{items, merged};

impl<'a> Raiser<'_, 'a> {
    /// One mapping for each distinct item in the data clauses of a directive.
    pub(super) fn mappings(&mut self, construct: &Construct<'a>, clauses: &Clauses) -> Raised<Vec<Mapping>> {
        let mut mappings: Vec<Mapping> = Vec::new();
        for clause in clauses.iter() {
            let Some(motion) = Motion::of_acc_clause(clause.kind.spelling()) else { continue };
            let (always, extra) = modifiers(clause, motion)?;
            for item in items(self.facts, clause, clauses.offset) {
                mappings.push(Mapping { always, extra, ..Mapping::new(item, motion) });
            }
        }
        let mut mappings = merged(self.facts.language, mappings);
        for mapping in &mut mappings {
            self.refine(mapping, construct);
        }
        self.join_sections(&mut mappings, construct)?;
        for mapping in &mut mappings {
            self.close_gaps(mapping, construct)?;
        }
        let attachments = self.attachments(construct, clauses, &mappings);
        mappings.extend(attachments);
        Ok(mappings)
    }

    /// `attach` and `detach`, where no clause beside them maps the pointer's target and so does it anyway.
    fn attachments(&mut self, construct: &Construct<'a>, clauses: &Clauses, mapped: &[Mapping]) -> Vec<Mapping> {
        let language = self.facts.language;
        let mut attachments = Vec::new();
        for (kind, motion) in [(ClauseKind::Attach, Motion::Allocate), (ClauseKind::Detach, Motion::Release)] {
            for item in self.listed(clauses, kind) {
                let is_target = |it: &Mapping| {
                    path(language, &it.item.designator) == path(language, &item.designator)
                        && (language.is_fortran() || it.item.text() != item.text())
                };
                if mapped.iter().any(is_target) || self.is_row_mapped_beside(&item, construct) {
                    continue;
                }
                if language.is_fortran() && self.may_hold_target(&item, construct) {
                    attachments.push(Mapping::new(item, motion));
                } else {
                    attachments.push(Mapping { extra: Some(Extra::Attachment), ..Mapping::new(item, motion) });
                }
            }
        }
        attachments
    }

    /// Whether the item is `A[i]`, and a transfer with no statement in between moves `A[i][0:n]`.
    fn is_row_mapped_beside(&self, pointer: &Item, construct: &Construct<'a>) -> bool {
        let (language, count) = (self.facts.language, pointer.designator.selectors.len());
        let is_its_row = |it: &Placement| {
            matches!(construct.syntax().leaves[..], [leaf] if holder(leaf) == it.holder)
                && it.gap == gap(construct)
                && it.designator.selectors.len() == count + 1
                && spell(language, &it.designator, count) == spell(language, &pointer.designator, count)
        };
        matches!(pointer.designator.selectors.last(), Some(Selector::Subscripts(_)))
            && self.placed.of_object(&pointer.designator).iter().any(is_its_row)
    }

    /// Makes a mapping say what it does to an item of this type.
    pub(super) fn refine(&mut self, mapping: &mut Mapping, construct: &Construct<'a>) {
        let offset = construct.directive.position().start;
        let span = mapping.item.designator.text.span;
        match layout::splits(self.facts, &mapping.item, offset) {
            Some(splits) => mapping.splits = splits,
            None => {
                let message = format!(
                    "the type of `{}` is not known: it may be one block of memory, or rows behind pointers",
                    mapping.item.text()
                );
                self.report(Code::UnknownDeclaration, span, message);
            }
        }
        let symbol = self.facts.last_symbol(&mapping.item.designator, offset);
        let Some(symbol) = symbol else { return };
        if symbol.attributes.constant && mapping.motion == Motion::InOut && !matches!(symbol.ty, Type::Pointer(_)) {
            // A constant may lie in read-only memory.
            mapping.motion = Motion::In;
        }
        self.complete_range(mapping, &symbol, construct);
    }

    /// Two sections of one array cannot be mapped by one OpenMP construct.
    pub(super) fn check_one_section_each(&self, mappings: &[Mapping]) -> Raised<()> {
        let mut seen = HashSet::default();
        let mut sections = mappings.iter().map(|mapping| &mapping.item);
        let is_array = |item: &Item| match self.facts.shape(&item.variable) {
            Shape::Array => !has_member(&item.designator) && mappings.iter().all(|it| it.splits.is_empty()),
            Shape::Pointer => {
                matches!(&item.designator.selectors[..], [only] if matches!(subscripts(only), [Subscript::Range { .. }]))
            }
            _ => false,
        };
        match sections.find(|item| is_array(item) && !seen.insert(&item.variable.key)) {
            Some(item) => {
                let message = format!("`{}` is a second section of one array in one construct", item.text());
                Err(Diagnostic::new(Code::NoCounterpart, item.designator.text.span, message)
                    .with_help("name one section that covers both"))
            }
            None => Ok(()),
        }
    }
}

/// Whether a clause always copies, and what else its modifiers ask for.
fn modifiers(clause: &Clause, motion: Motion) -> Raised<(bool, Option<Extra>)> {
    if clause.has_modifier("capture") {
        return Err(Diagnostic::new(
            Code::NoCounterpart,
            clause.span,
            "OpenMP cannot make a second device copy, as `capture` does",
        ));
    }
    let (inward, outward) = (clause.has_modifier("alwaysin"), clause.has_modifier("alwaysout"));
    let zero = (clause.has_modifier("zero") && !motion.copies_in()).then_some(Extra::Zero);
    Ok(match motion {
        Motion::InOut if inward != outward && !clause.has_modifier("always") => {
            (false, Some(if inward { Extra::AlwaysIn } else { Extra::AlwaysOut }))
        }
        _ => (inward || outward || clause.has_modifier("always"), zero),
    })
}
