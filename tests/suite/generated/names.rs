//! How the code at hand names a variable, and how it comes by another name for one.

use super::model::{Alias, Stmt};
use super::print::Printer;
use super::variables::{Home, ObjectAccess, Passing, Shape, Variable};

impl Printer<'_> {
    pub fn name(&self, variable: Variable) -> String {
        match self.aliases.get(variable.name) {
            Some(Alias::Pointer) => format!("p{}", variable.name),
            Some(Alias::Reference) => format!("r{}", variable.name),
            _ => self.true_name(variable),
        }
    }

    /// The name that has the variable's attributes.
    pub fn true_name(&self, variable: Variable) -> String {
        let name = variable.name;
        match self.aliases.get(name) {
            Some(Alias::Swap(other)) => other.name.to_owned(),
            _ if variable.home == Home::Member => self.way_to_members() + name,
            _ if variable.is_global() && !self.is_fortran => format!("{name}_@"),
            _ => name.to_owned(),
        }
    }

    pub fn object(&self) -> String {
        let is_global = self.case.variables.object.access == ObjectAccess::Global;
        if is_global && !self.is_fortran { "o_@" } else { "o" }.to_owned()
    }

    fn way_to_members(&self) -> String {
        let (object, name) = (self.case.variables.object, self.object());
        let dot = if self.is_in_callee && object.access == ObjectAccess::Pointer { "->" } else { "." };
        match object.shape {
            _ if self.is_in_callee && object.access == ObjectAccess::This => {
                if self.case.style.is_terse { "" } else { "this->" }.to_owned()
            }
            Shape::Flat => name + self.either(dot, "%"),
            Shape::Element => name + self.either("[1].", "(2)%"),
            Shape::Nested | Shape::Linked if self.is_fortran => name + "%inner%",
            Shape::Nested => format!("{name}{dot}inner."),
            Shape::Linked => format!("{name}{dot}inner->"),
        }
    }

    pub fn is_optional(&self, array: Variable) -> bool {
        array.exists.is_some() && self.is_in_callee && array.home == Home::Passed && array.passing != Passing::Reference
    }

    pub fn existence(&self, array: Variable) -> String {
        let inquiry = if self.is_optional(array) { "present" } else { "allocated" };
        self.either(self.name(array), format!("{inquiry}({})", self.name(array)))
    }

    pub fn aliased(&mut self, variable: Variable, alias: Alias, body: &[Stmt]) {
        let (original, outer) = (self.name(variable), self.aliases.clone());
        let pointer = self.c_pointer(variable, &format!("p{}", variable.name));
        self.aliases.insert(variable.name, alias);
        let name = self.name(variable);
        let (open, close) = match (alias, self.is_fortran) {
            (Alias::Swap(other), _) => {
                self.aliases.insert(other.name, Alias::Swap(variable));
                let c = format!("{{ {pointer} = {original}; {original} = {name}; {name} = p{original}; }}");
                let swap =
                    self.either(c, format!("p{original} => {original}; {original} => {name}; {name} => p{original}"));
                self.either((format!("{{ {swap}"), format!("{swap} }}")), (swap.clone(), swap))
            }
            (Alias::Pointer, true) => (format!("{name} => {original}"), format!("nullify ({name})")),
            (Alias::Reference, true) => (format!("associate ({name} => {original})"), "end associate".to_owned()),
            (Alias::Pointer, false) => (format!("{{ {pointer} = {original};"), "}".to_owned()),
            (Alias::Reference, false) => {
                let kind = if variable.rank == 0 && !self.case.style.is_terse { "int" } else { "auto" };
                (format!("{{ {kind} &{name} = {original};"), "}".to_owned())
            }
        };
        self.line(open);
        self.body(body);
        self.line(close);
        self.aliases = outer;
    }
}
