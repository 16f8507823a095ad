//! Puts a case into files, as a whole program that exits with 0 if its checksum is the expected one.

use std::mem;

use super::model::Case;
use super::print::Printer;
use super::uses::Uses;
use super::variables::{Home, OBJECT, ObjectAccess};

/// The names and texts of the files.
pub type Sources = Vec<(String, String)>;

pub const C_PROTOTYPES: &str = "#include <stdio.h>
#include <stdlib.h>
#define MAX(x, y) ((x) > (y) ? (x) : (y))
#define MIN(x, y) ((x) < (y) ? (x) : (y))
void fill(int *values, int count, int salt);
void observe(int value);
void observe_all(const int *values, int count);
void expect(int wanted);
";

pub const C_CHECKS: &str = r#"static int checksum;
void fill(int *values, int count, int salt) {
  for (int i = 0; i < count; i++) values[i] = (i * i + 37 * i + 101 * salt) % 1009;
}
void observe(int value) { checksum = (checksum * 31LL + value) % 1000000007; }
void observe_all(const int *values, int count) {
  for (int i = 0; i < count; i++) observe(values[i]);
}
void expect(int wanted) {
  printf("checksum %d\n", checksum);
  if (checksum != wanted) exit(1);
}
"#;

pub const FORTRAN_CHECKS: &str = "module checks
implicit none
integer :: checksum = 0
contains
subroutine fill(values, count, salt)
  integer, intent(in) :: count, salt
  integer :: values(count), i
  values = [(mod(i * i + 37 * i + 101 * salt, 1009), i = 1, count)]
end subroutine
subroutine observe(value)
  integer, intent(in) :: value
  checksum = int(modulo(checksum * 31_8 + value, 1000000007_8))
end subroutine
subroutine observe_all(values, count)
  integer, intent(in) :: count, values(count)
  integer :: i
  do i = 1, count
    call observe(values(i))
  end do
end subroutine
subroutine expect(wanted)
  integer, intent(in) :: wanted
  print '(a, i0)', 'checksum ', checksum
  if (checksum /= wanted) stop 1
end subroutine
end module
";

pub fn files(case: &Case, number: usize, checksum: i32) -> Sources {
    let (mut printer, suffix) = (Printer::new(case, number), case.dialect.frontend.suffix());
    let [shared, callees, main] = match case.dialect.is_fortran() {
        true => printer.fortran(checksum),
        false => printer.c(checksum),
    };
    let name = |part| format!("case_{number}_{part}.{suffix}");
    if !case.style.has_several_files {
        return vec![(name("main"), shared + &callees + &main)];
    } else if case.dialect.is_fortran() {
        let files = [(name("data"), shared), (name("parts"), callees), (name("main"), main)];
        return files.into_iter().filter(|(_, text)| !text.is_empty()).collect();
    }
    let header = format!("case_{number}_shared.h");
    let include = format!("#include \"{header}\"\n");
    vec![(header, shared), (name("parts"), include.clone() + &callees), (name("main"), include + &main)]
}

impl Printer<'_> {
    fn c(&mut self, checksum: i32) -> [String; 3] {
        let (case, uses) = (self.case, Uses::of(&self.case.main));
        let signatures = (0..case.procedures.len()).map(|number| format!("void {};", self.signature(number)));
        let (prototypes, is_split): (Vec<String>, _) = (signatures.collect(), case.style.has_several_files);
        self.text += C_PROTOTYPES;
        self.types(&uses, if self.has_methods() { &prototypes } else { &[] });
        self.globals(&uses, if is_split { "extern " } else { "" });
        self.marks(&uses);
        if is_split && !self.has_methods() {
            prototypes.iter().for_each(|prototype| self.line(prototype));
        }
        let shared = mem::take(&mut self.text);

        if is_split {
            self.globals(&uses, "");
        }
        if uses.has_helper {
            self.snippet(case.helper.definition);
        }
        (0..case.procedures.len()).for_each(|number| self.callee(number));
        let callees = mem::take(&mut self.text);

        self.line("int main(void) {");
        self.indented(|printer| {
            printer.main();
            printer.call(format!("expect({checksum})"));
            printer.line("return 0;");
        });
        [shared, callees, mem::take(&mut self.text) + "}\n" + C_CHECKS]
    }

    fn fortran(&mut self, checksum: i32) -> [String; 3] {
        let (case, uses) = (self.case, Uses::of(&self.case.main));
        self.text += FORTRAN_CHECKS;
        self.snippet("module data_@\nuse checks\nimplicit none");
        self.types(&uses, &[]);
        self.globals(&uses, "");
        self.marks(&uses);
        if uses.has_helper {
            self.line("contains");
            self.snippet(case.helper.definition);
        }
        self.line("end module");
        let shared = mem::take(&mut self.text);

        if !case.procedures.is_empty() {
            self.snippet("module parts_@\nuse data_@\nimplicit none\ncontains");
            (0..case.procedures.len()).for_each(|number| self.callee(number));
            self.line("end module");
        }
        let callees = mem::take(&mut self.text);

        self.line("program main");
        self.indented(|printer| {
            printer.snippet(if callees.is_empty() {
                "use data_@\nimplicit none"
            } else {
                "use parts_@\nimplicit none"
            });
            printer.main();
            printer.call(format!("expect({checksum})"));
        });
        [shared, callees, mem::take(&mut self.text) + "end program\n"]
    }

    fn types(&mut self, uses: &Uses, methods: &[String]) {
        if self.case.has_total() {
            self.snippet(self.case.total.preamble);
        }
        if uses.has(OBJECT) {
            self.object_types(&self.used(uses, |it| it.home == Home::Member), methods);
        }
    }

    fn globals(&mut self, uses: &Uses, prefix: &str) {
        for global in self.used(uses, |it| it.is_global()) {
            self.line(format!("{prefix}{}", self.declaration(global)));
        }
        if uses.has(OBJECT) && self.case.variables.object.access == ObjectAccess::Global {
            self.line(format!("{prefix}{}{}", self.object_declaration(), self.either(";", "")));
        }
        if self.case.dialect.is_omp() && self.case.has_queues {
            self.line(self.either(format!("{prefix}int queues_@[10];"), "integer :: queues(9)".to_owned()));
        }
    }

    /// What puts globals and the helper on the device.
    fn marks(&mut self, uses: &Uses) {
        for global in self.used(uses, |it| it.home == Home::Declared) {
            let clause = self.case.dialect.by_model("create", "target");
            self.line(format!("{} declare {clause}({})", self.sentinel(), self.name(global)));
        }
        if uses.has_helper {
            self.snippet(self.case.helper.interface);
        }
    }
}
