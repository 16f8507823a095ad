//! Procedures and variables that have a device copy for their whole life.

use accomp_grammar::{Span, Text};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::symbols::{Rare, Storage, Type};
use accomp_host::tree::{Body, Procedure, ProcedureKind, Stmt};

use super::{Item, Levels, Mapping, Site};

/// Procedures that are compiled for the device, and variables with static storage there.
#[derive(Debug)]
pub struct Residence<'a> {
    pub site: Site<'a>,
    pub procedures: Vec<DeviceProcedure>,
    pub variables: Vec<Resident>,
}

#[derive(Debug)]
pub struct DeviceProcedure {
    pub name: Text,
    /// The directive spells the name. Otherwise it applies to the procedure that it stands before or in.
    pub is_named: bool,
    /// No directive can mark it in time, as none can a lambda. `declaration` is then its definition.
    pub has_no_place: bool,
    /// The declaration or definition that an unnamed directive applies to, or that has to be marked because the
    /// name cannot stand in the directive's place. An empty span is a place before the first use, where none stands.
    pub declaration: Option<Span>,
    /// The levels that its loops may use.
    pub levels: Levels,
    pub variant: Option<Variant>,
}

/// The procedure that device code calls in place of another.
#[derive(Debug)]
pub struct Variant {
    pub name: String,
    pub clause: Span,
    /// The heading of its definition, if it is not declared before the procedure that it stands in for.
    pub heading: Option<Span>,
}

#[derive(Debug)]
pub struct Resident {
    pub item: Item,
    /// It has device storage only while it is mapped.
    pub is_linked: bool,
}

/// Data that is on the device from here until its scope is left.
#[derive(Debug)]
pub struct ScopedData<'a> {
    pub site: Site<'a>,
    pub mappings: Vec<Mapping>,
    /// The scope's own variables with static storage.
    pub statics: Vec<Resident>,
    /// The statements that the directive stands among.
    pub body: &'a Body,
    pub exits: Vec<WayOut<'a>>,
    /// An exception may end the scope, so the data leaves with an object that lives as long.
    pub may_unwind: bool,
    /// The module that the directive stands in, if `body` is that of the main program.
    pub module: Option<String>,
}

pub fn is_equivalenced(variable: &Variable) -> bool {
    variable.symbol.as_ref().is_some_and(|it| it.attributes.rare.contains(&Rare::Equivalenced))
}

/// The one that enters the equivalenced arrays of its file's modules.
pub fn main_program<'a>(facts: &Facts<'a>) -> Option<&'a Procedure> {
    facts.program.procedures.iter().find(|it| it.kind == ProcedureKind::Program)
}

/// A saved array of an `equivalence` cannot be among the statics. If it is never copied, it enters and does not leave.
pub fn outlasts_its_scope(item: &Item) -> bool {
    item.variable.symbol.as_ref().is_some_and(|it| {
        let is_saved = it.storage == Storage::Static && it.attributes.common.is_none();
        is_saved && matches!(it.ty, Type::Array { .. }) && it.attributes.rare.contains(&Rare::Equivalenced)
    })
}

#[derive(Debug)]
pub struct WayOut<'a> {
    /// `None` for the end of the scope.
    pub jump: Option<&'a Stmt>,
    /// The value that is returned has to be computed before the data leaves.
    pub saves_value: bool,
    /// The local arrays that may still be allocated here.
    pub freed: Vec<Item>,
}
