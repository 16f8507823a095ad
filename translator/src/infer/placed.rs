//! What the data clauses of a whole file name: the evidence for what is on the device outside a region's sight.

use std::collections::BTreeMap;

use accomp_grammar::syntax::{Designator, Selector, Subscript};
use accomp_grammar::{Language, Span, Text};
use accomp_host::facts::{Facts, Variable};
use accomp_mappings::Motion;

use crate::ir::{Item, path, subscripts};

pub struct Placed {
    language: Language,
    by_path: BTreeMap<String, Vec<Placement>>,
}

pub struct Placement {
    pub holder: Holder,
    /// `None` if it only attaches a pointer.
    pub motion: Option<Motion>,
    /// The item ends in a name, not in subscripts.
    pub is_bare: bool,
    pub position: Span,
    pub extent: Span,
    pub designator: Designator,
    /// Directives with no statement between them have the same gap.
    pub gap: Option<(usize, usize)>,
}

/// What kind of construct names the data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Compute,
    DataRegion,
    Entry,
    Exit,
    /// A declaration, which holds until its scope is left.
    Scope,
}

impl Placed {
    /// The placements are in source order.
    pub fn new(language: Language, placements: Vec<Placement>) -> Self {
        let mut by_path: BTreeMap<String, Vec<Placement>> = BTreeMap::new();
        for placement in placements {
            by_path.entry(path(language, &placement.designator)).or_default().push(placement);
        }
        Self { language, by_path }
    }

    /// The clauses that name a member of this variable.
    pub fn of_members(&self, variable: &Variable) -> impl Iterator<Item = &Placement> {
        let prefix = format!("{}.", variable.key);
        self.by_path
            .range(prefix.clone()..)
            .take_while(move |(path, _)| path.starts_with(&prefix))
            .flat_map(|(_, all)| all)
    }

    /// The clauses that name this variable or a section of it, in source order.
    pub fn of_variable(&self, variable: &Variable) -> &[Placement] {
        self.of_object(&Item::implied(variable).designator)
    }

    /// Where the mapped data behind a pointer starts, if not at the pointer. OpenMP looks only there by itself.
    pub fn mapped_start(&self, facts: &Facts, pointer: &Item, offset: usize) -> Option<String> {
        let procedure = facts.procedure_at(offset)?.span;
        let is_in_force = |it: &&Placement| match it.holder {
            Holder::DataRegion | Holder::Compute => it.extent.holds(offset) && it.position.start < offset,
            Holder::Entry | Holder::Scope => procedure.contains(it.position) && it.position.start < offset,
            Holder::Exit => false,
        };
        let placement = self.of_object(&pointer.designator).iter().rfind(is_in_force).filter(|_| pointer.is_whole())?;
        let first = range_start(placement.designator.selectors.first()?)?;
        let is_length = || self.subscript_as_length(facts, &placement.designator, placement.position.start).is_some();
        (facts.integer(first) != Some(0) && !is_length()).then(|| first.text.clone())
    }

    /// The clauses that name this object or a section of it, in source order.
    pub fn of_object(&self, designator: &Designator) -> &[Placement] {
        self.by_path.get(&path(self.language, designator)).map_or(&[], Vec::as_slice)
    }
}

/// Where a C section starts, if that is stated.
pub fn range_start(selector: &Selector) -> Option<&Text> {
    match subscripts(selector).first()? {
        Subscript::Range { first, .. } => first.as_ref(),
        Subscript::Index(index) => Some(index),
    }
}
