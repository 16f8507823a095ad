//! The functions that device code calls. In their texts, `@` stands for the number of the case.

use super::dice::Dice;
use super::model::Dialect;
use crate::programs::compilers::Frontend;

/// Its texts hold the directives of both models. OpenMP needs no mark on `f` in a program of one file.
pub struct Helper {
    /// For a header, or for the specification part of a module.
    pub interface: &'static str,
    pub definition: &'static str,
    /// What the main program does first.
    pub start: &'static str,
    /// `$` stands for the argument.
    pub call: &'static str,
}

const C_FUNCTION: Helper = Helper {
    interface: "#pragma acc routine seq\nint f_@(int x);\n#pragma omp declare target(f_@)",
    definition: "int f_@(int x) { return (3 * x + 1) % 101; }",
    start: "",
    call: "f_@($)",
};

const C: [Helper; 5] = [
    C_FUNCTION,
    Helper {
        definition: "#pragma acc routine seq\nstatic void twice_@(int *x) { *x *= 2; }\n\
                     int f_@(int x) {\n  twice_@(&x);\n  return x % 101;\n}",
        ..C_FUNCTION
    },
    Helper {
        interface: "#pragma acc routine seq\nstatic inline int f_@(int x) { return (x + 7) % 101; }",
        definition: "",
        ..C_FUNCTION
    },
    Helper {
        definition: "static const int table_@[3] = {5, 1, 8};\n#pragma acc declare copyin(table_@)\n\
                     #pragma omp declare target(table_@)\n\
                     int f_@(int x) { return table_@[x % 3]; }",
        ..C_FUNCTION
    },
    Helper {
        interface: "extern int shift_@;\n#pragma acc declare create(shift_@)\n#pragma omp declare target(shift_@)\n\
                    #pragma acc routine seq\nint f_@(int x);\n#pragma omp declare target(f_@)",
        definition: "int shift_@;\nint f_@(int x) { return (x + shift_@) % 101; }",
        start: "shift_@ = n;\n#pragma acc update device(shift_@)\n#pragma omp target update to(shift_@)",
        ..C_FUNCTION
    },
];

const CPP: [Helper; 4] = [
    Helper {
        interface: "#pragma acc routine seq\ntemplate <class T> T f_@(const T &x) { return (x + 9) % 101; }",
        definition: "",
        ..C_FUNCTION
    },
    Helper {
        interface: "struct Shift_@ {\n  int by;\n#pragma acc routine seq\n  Shift_@(int by) : by(by) {}\n\
                    #pragma acc routine seq\n  int operator()(int x) const { return (x + by) % 101; }\n};",
        definition: "",
        start: "",
        call: "Shift_@(3)($)",
    },
    Helper {
        interface: "struct Digit_@ {\n  int value;\n};\n#pragma acc routine seq\n\
                    inline int operator*(Digit_@ d, int x) { return d.value * x % 101; }",
        definition: "",
        start: "",
        call: "(Digit_@{3} * ($))",
    },
    Helper { interface: "", definition: "", start: "", call: "([](int x) { return (x + 5) % 101; }($))" },
];

const FORTRAN_FUNCTION: Helper = Helper {
    interface: "",
    definition: "pure integer function f(x)\n  integer, intent(in) :: x\n  !$acc routine seq\n  \
                 !$omp declare target(f)\n  f = mod(3 * x + 1, 101)\nend function",
    start: "",
    call: "f($)",
};

/// None reads a module's constant array, on which flang 22 crashes in any region.
const FORTRAN: [Helper; 6] = [
    FORTRAN_FUNCTION,
    Helper {
        interface: "interface generic\n  module procedure f\nend interface",
        call: "generic($)",
        ..FORTRAN_FUNCTION
    },
    Helper {
        interface: "interface operator(.of.)\n  module procedure f\nend interface",
        call: "(.of. ($))",
        ..FORTRAN_FUNCTION
    },
    Helper {
        definition: "elemental integer function f(x)\n  integer, intent(in) :: x\n  !$acc routine seq\n  \
                     !$omp declare target(f)\n  f = mod(x + 7, 101)\nend function",
        ..FORTRAN_FUNCTION
    },
    Helper {
        definition: "subroutine twice(x)\n  integer :: x\n  !$acc routine seq\n  x = mod(2 * x, 101)\nend subroutine\n\
                     integer function f(x)\n  integer, value :: x\n  !$acc routine seq\n  \
                     !$omp declare target(f)\n  call twice(x)\n  f = x\nend function",
        ..FORTRAN_FUNCTION
    },
    Helper {
        interface: "integer :: shift\n!$acc declare create(shift)\n!$omp declare target(shift)",
        definition: "pure integer function f(x)\n  integer, intent(in) :: x\n  !$acc routine seq\n  \
                     !$omp declare target(f)\n  f = mod(x + shift, 101)\nend function",
        start: "shift = n\n!$acc update device(shift)\n!$omp target update to(shift)",
        ..FORTRAN_FUNCTION
    },
];

impl Helper {
    pub fn random(dice: &Dice, dialect: Dialect) -> &'static Self {
        let all: &[Self] = match dialect.frontend {
            Frontend::Fortran => &FORTRAN,
            Frontend::Cpp if dice.chance(65) => &CPP,
            _ => &C,
        };
        dice.any(all).unwrap()
    }
}
