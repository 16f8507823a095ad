//! Declares variables, parameters and the object, and gives variables their first values.

use super::print::Printer;
use super::variables::{Home, ObjectAccess, Passing, Shape, Storage, TOTAL, Variable};
use crate::programs::compilers::Frontend;

impl Printer<'_> {
    fn extents(&self, count: usize) -> String {
        format!("[{}]", self.case.n + 2).repeat(count)
    }

    pub fn c_pointer(&self, array: Variable, declarator: &str) -> String {
        match array.rank {
            0 | 1 => format!("int *{declarator}"),
            rank => format!("int (*{declarator}){}", self.extents(rank - 1)),
        }
    }

    fn restriction(&self, array: Variable) -> &'static str {
        match self.case.dialect.frontend {
            _ if array.storage == Storage::Pointer => "",
            Frontend::Cpp => "__restrict__ ",
            _ => "restrict ",
        }
    }

    fn bounds(array: Variable, dimension: &str) -> String {
        if array.rank == 0 { String::new() } else { format!("({})", vec![dimension; array.rank].join(", ")) }
    }

    fn bounds_by_n(array: Variable) -> String {
        Self::bounds(array, &format!("{}:n{:+}", array.origin, array.origin + 1))
    }

    /// As a local, a global or a member.
    pub fn declaration(&self, variable: Variable) -> String {
        let is_saved = variable.storage == Storage::Static && !variable.is_global();
        if variable.name == TOTAL {
            return self.case.total.declaration.to_owned();
        } else if !self.is_fortran {
            let name = if variable.is_global() { self.true_name(variable) } else { variable.name.to_owned() };
            return match variable.is_dynamic() {
                true => self.c_pointer(variable, &format!("{}{name}", self.restriction(variable))) + ";",
                false => format!("{}int {name}{};", if is_saved { "static " } else { "" }, self.extents(variable.rank)),
            };
        }
        let fixed = format!("{}:{}", variable.origin, variable.origin + self.case.n + 1);
        let (attribute, dimension) = match variable.storage {
            Storage::Allocated => (", allocatable", ":"),
            Storage::Pointer => (", pointer", ":"),
            _ => (if is_saved { ", save" } else { "" }, &*fixed),
        };
        let target = if variable.is_target { ", target" } else { "" };
        format!("integer{attribute}{target} :: {}{}", variable.name, Self::bounds(variable, dimension))
    }

    pub fn parameter(&self, variable: Variable, is_written: bool) -> String {
        let (name, is_reference) = (variable.name, variable.passing == Passing::Reference);
        let is_constant = self.case.style.states_intents && !is_written && !(is_reference && variable.is_dynamic());
        if !self.is_fortran {
            let restriction = self.restriction(variable);
            let parameter = match variable.passing {
                _ if variable.rank == 0 => format!("int &{name}"),
                Passing::Plain => self.c_pointer(variable, &format!("{restriction}{name}")),
                Passing::Shaped => format!("int {name}{}", self.extents(variable.rank)),
                _ if variable.is_dynamic() => self.c_pointer(variable, &format!("{restriction}&{name}")),
                _ => format!("int (&{name}){}", self.extents(variable.rank)),
            };
            return format!("{}{parameter}", if is_constant { "const " } else { "" });
        }
        let bounds = match variable.passing {
            Passing::Reference => return self.declaration(variable),
            Passing::Shaped => Self::bounds(variable, &format!("{}:", variable.origin)),
            Passing::Plain => Self::bounds_by_n(variable),
        };
        let attributes = [
            (is_constant, ", intent(in)"),
            (variable.is_target, ", target"),
            (self.is_optional(variable), ", optional"),
        ];
        let attributes: String = attributes.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word).collect();
        format!("integer{attributes} :: {name}{bounds}")
    }

    /// `prototypes` are those of the member functions.
    pub fn object_types(&mut self, members: &[Variable], prototypes: &[String]) {
        self.line(self.either("struct box_@ {", "type :: box"));
        self.indented(|printer| {
            members.iter().for_each(|member| printer.line(printer.declaration(*member)));
            prototypes.iter().for_each(|prototype| printer.line(prototype));
        });
        self.line(self.either("};", "end type"));
        let inner = match self.case.variables.object.shape {
            Shape::Nested => self.either("struct box_@ inner;", "type(box) :: inner"),
            Shape::Linked => self.either("struct box_@ *inner;", "type(box), pointer :: inner"),
            Shape::Flat | Shape::Element => return,
        };
        self.line(self.either("struct crate_@ {", "type :: crate"));
        self.indented(|printer| [printer.either("int label;", "integer :: label"), inner].map(|it| printer.line(it)));
        self.line(self.either("};", "end type"));
    }

    /// Without C's semicolon.
    pub fn object_declaration(&self) -> String {
        let (object, name) = (self.case.variables.object, self.object());
        let kind = if matches!(object.shape, Shape::Nested | Shape::Linked) { "crate" } else { "box" };
        let count = if object.shape == Shape::Element { self.either("[2]", "(2)") } else { "" };
        match object.access {
            _ if self.is_fortran => format!("type({kind}) :: {name}{count}"),
            ObjectAccess::Pointer if self.is_in_callee => format!("struct {kind}_@ *{name}"),
            ObjectAccess::Reference if self.is_in_callee => format!("{kind}_@ &{name}"),
            _ => format!("struct {kind}_@ {name}{count}"),
        }
    }

    pub fn create_link(&mut self) {
        let link = self.object() + self.either(".inner", "%inner");
        self.line(
            self.either(format!("{link} = (struct box_@ *)malloc(sizeof *{link});"), format!("allocate ({link})")),
        );
    }

    pub fn create(&mut self, variable: Variable, salt: i32) {
        let name = self.name(variable);
        if variable.is_dynamic() {
            let condition = variable.exists.map(|exists| if exists { "n > 1" } else { "n < 1" });
            let memory = format!("({})malloc({} * sizeof *{name})", self.c_pointer(variable, ""), self.case.n + 2);
            let allocate = format!("allocate ({name}{})", Self::bounds_by_n(variable));
            self.line(match condition {
                Some(it) => self.either(format!("{name} = {it} ? {memory} : NULL;"), format!("if ({it}) {allocate}")),
                None => self.either(format!("{name} = {memory};"), allocate),
            });
        }
        match variable.rank {
            _ if variable.name == TOTAL => self.line(self.case.total.start),
            0 => self.line(format!("{name} = {}{}", 97 * salt, self.either(";", ""))),
            _ => self.call_if_exists(variable, format!("fill({}, {salt})", self.elements(variable))),
        }
    }

    pub fn destroy(&mut self, variable: Variable) {
        let name = self.name(variable);
        match variable.rank {
            _ if variable.name == TOTAL => self.call(format!("observe({})", self.case.total.result)),
            0 => self.call(format!("observe({name})")),
            _ => self.call_if_exists(variable, format!("observe_all({})", self.elements(variable))),
        }
        if variable.is_dynamic() && variable.exists.is_none() && variable.home != Home::Member {
            self.line(self.either(format!("free({name});"), format!("deallocate ({name})")));
        }
    }

    fn call_if_exists(&mut self, array: Variable, call: String) {
        let guard = array.exists.map(|_| format!("if ({}) ", self.existence(array))).unwrap_or_default();
        self.line(self.either(format!("{guard}{call};"), format!("{guard}call {call}")));
    }

    /// The arguments that pass all of an array as a sequence.
    fn elements(&self, array: Variable) -> String {
        format!("{}{}, {}", self.either("(int *)", ""), self.name(array), (self.case.n + 2).pow(array.rank as u32))
    }
}
