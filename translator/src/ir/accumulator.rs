//! A local that a region reduces into, in place of a part of a variable.

use accomp_grammar::Span;
use accomp_host::facts::Variable;
use accomp_host::tree::symbols::Type;
use accomp_mappings::Operator;

use super::Item;

#[derive(Debug)]
pub struct Accumulator {
    pub local: Variable,
    pub operator: Operator,
    /// The number or the array whose place it takes in the code, and its type.
    pub name: String,
    pub ty: Type,
    /// The same, or the section of that array which is reduced. Only a section has selectors.
    pub part: Item,
    pub mentions: Vec<Span>,
    pub may_be_on_device: bool,
}
