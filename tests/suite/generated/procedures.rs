//! Prints the callees and the main program of a case.

use std::mem;

use super::model::{INDICES, Stmt, TIME_STEP};
use super::print::Printer;
use super::uses::Uses;
use super::variables::{Home, OBJECT, ObjectAccess, Shape, Storage, TEMPORARIES, Variable, WORK_ARRAYS};

impl Printer<'_> {
    pub fn used(&self, uses: &Uses, is_wanted: impl Fn(Variable) -> bool) -> Vec<Variable> {
        self.case.variables.all().filter(|it| uses.has(it.name) && is_wanted(*it)).collect()
    }

    pub fn has_methods(&self) -> bool {
        let variables = &self.case.variables;
        variables.object.access == ObjectAccess::This && variables.all().any(|it| it.home == Home::Member)
    }

    fn passes_object(&self, uses: &Uses) -> bool {
        uses.has(OBJECT) && matches!(self.case.variables.object.access, ObjectAccess::Pointer | ObjectAccess::Reference)
    }

    pub fn invocation(&self, number: usize, uses: &Uses) -> String {
        let object = self.case.variables.object;
        let needs_address = !self.is_fortran
            && !self.is_in_callee
            && object.access == ObjectAccess::Pointer
            && object.shape != Shape::Element;
        let mut arguments = vec!["n".to_owned()];
        arguments.extend(self.used(uses, |it| it.home == Home::Passed).into_iter().map(|it| self.true_name(it)));
        arguments.extend(self.passes_object(uses).then(|| if needs_address { "&o" } else { "o" }.to_owned()));
        let receiver = if self.has_methods() && !self.is_in_callee { "o." } else { "" };
        format!("{receiver}part_@_{number}({})", arguments.join(", "))
    }

    /// In Fortran, each is a declaration.
    fn parameters(&mut self, uses: &Uses) -> Vec<String> {
        self.is_in_callee = true;
        let mut parameters = vec![self.either("int n", "integer, intent(in) :: n").to_owned()];
        let passed = self.used(uses, |it| it.home == Home::Passed);
        parameters.extend(passed.into_iter().map(|it| self.parameter(it, uses.writes(it.name))));
        parameters.extend(self.passes_object(uses).then(|| self.object_declaration()));
        self.is_in_callee = false;
        parameters
    }

    /// In C, without the type of the result.
    pub fn signature(&mut self, number: usize) -> String {
        format!("part_@_{number}({})", self.parameters(&Uses::of(&self.case.procedures[number])).join(", "))
    }

    pub fn callee(&mut self, number: usize) {
        let body = &self.case.procedures[number];
        let uses = Uses::of(body);
        let (signature, parameters) = (self.signature(number), self.parameters(&uses));
        self.is_in_callee = true;
        let prefix = match self.has_methods() {
            true => "void box_@::",
            false if self.case.style.has_several_files => "void ",
            false => "static void ",
        };
        self.line(
            self.either(format!("{prefix}{signature} {{"), format!("subroutine {}", self.invocation(number, &uses))),
        );
        self.indented(|printer| {
            if printer.is_fortran {
                parameters.iter().for_each(|parameter| printer.line(parameter));
            }
            printer.procedure(body, &printer.used(&uses, |it| it.home == Home::Own), |_| {});
        });
        self.line(self.either("}", "end subroutine"));
        self.is_in_callee = false;
    }

    /// Its declarations and statements.
    pub fn main(&mut self) {
        let (case, uses) = (self.case, Uses::of(&self.case.main));
        self.line(self.either("int n;", "integer :: n"));
        if uses.has(OBJECT) && case.variables.object.access != ObjectAccess::Global {
            self.line(self.object_declaration() + self.either(";", ""));
        }
        self.procedure(&case.main, &self.used(&uses, |_| true), |printer| {
            printer.line(format!("n = {}{}", case.n, printer.either(";", "")));
            if uses.has(OBJECT) && case.variables.object.shape == Shape::Linked {
                printer.create_link();
            }
            if uses.has_helper {
                printer.snippet(case.helper.start);
            }
        });
    }

    /// The procedure fills and observes the variables that it `owns`.
    fn procedure(&mut self, body: &[Stmt], owns: &[Variable], start: impl FnOnce(&mut Self)) {
        let (uses, above) = (Uses::of(body), mem::take(&mut self.text));
        start(self);
        owns.iter().zip(1..).for_each(|(variable, salt)| self.create(*variable, salt));
        body.iter().for_each(|statement| self.statement(statement));
        owns.iter().for_each(|variable| self.destroy(*variable));
        let statements = mem::replace(&mut self.text, above);

        let mut locals: Vec<Variable> =
            owns.iter().copied().filter(|it| matches!(it.home, Home::Own | Home::Passed)).collect();
        locals.extend(WORK_ARRAYS.into_iter().chain([self.case.variables.temporary]).filter(|it| uses.has(it.name)));
        locals.iter().for_each(|local| self.line(self.declaration(*local)));
        let plain = TEMPORARIES[1..].iter().chain(&INDICES).chain([&TIME_STEP]).filter(|name| uses.has(name));
        let plain = plain.copied().collect::<Vec<_>>().join(", ");
        if !plain.is_empty() {
            self.line(self.either(format!("int {plain};"), format!("integer :: {plain}")));
        }
        for array in self.case.variables.arrays.iter().filter(|it| statements.contains(&format!("p{} =>", it.name))) {
            let pointer = self.declaration(Variable { storage: Storage::Pointer, is_target: false, ..*array });
            self.line(pointer.replace(":: ", ":: p"));
        }
        locals.iter().filter(|it| it.is_in_namelist).for_each(|it| self.line(format!("namelist /group/ {}", it.name)));
        self.text += &statements;
    }

    /// Prints a text from a table, less the directives of the other model and the marks that this one does without.
    pub fn snippet(&mut self, text: &str) {
        let (style, other) = (self.case.style, self.case.dialect.model.other().sentinel());
        let mut is_skipping = false;
        for line in text.lines() {
            let is_foreign = line.contains(&format!("pragma {other}")) || line.contains(&format!("!${other}"));
            let is_needless = line.contains("declare target(f") && style.is_terse && !style.has_several_files;
            if is_foreign || is_needless || is_skipping {
                is_skipping = line.ends_with('\\');
            } else {
                self.line(line);
            }
        }
    }
}
