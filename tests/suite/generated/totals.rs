//! Reductions into `r`, whose type is not `int`. In their texts, `@` stands for the number of the case.
//!
//! Every result is exact in any order.

use super::dice::Dice;
use super::model::Dialect;
use crate::programs::compilers::Frontend;

pub struct Total {
    /// What comes before the procedures.
    pub preamble: &'static str,
    pub declaration: &'static str,
    pub start: &'static str,
    /// `$` stands for a value below 97.
    pub contribution: &'static str,
    /// What the clause holds, in OpenACC and in OpenMP.
    pub clause: [&'static str; 2],
    /// An integer.
    pub result: &'static str,
}

const fn total([declaration, start, contribution, clause, result]: [&'static str; 5]) -> Total {
    Total { preamble: "", declaration, start, contribution, clause: [clause; 2], result }
}

const C_AND_CPP: [Total; 10] = [
    total(["double r;", "r = 0.5;", "r += 0.25 * ($);", "+:r", "(int)(4 * r)"]),
    total(["float r;", "r = 50;", "r = MIN(r, $ + 0.5f);", "min:r", "(int)(2 * r)"]),
    total(["unsigned r;", "r = 3;", "r *= 2 * ($) + 1;", "*:r", "r % 1009"]),
    total(["unsigned char r;", "r = 247;", "r &= ~(1 << $ % 7);", "&:r", "r"]),
    total(["char r;", "r = 1;", "r = r && $ > 1;", "&&:r", "r"]),
    total(["long long r;", "r = 1LL << 40;", "r += $;", "+:r", "r % 100003"]),
    total(["int r[3];", "r[0] = r[1] = r[2] = 4;", "r[$ % 3] += 1;", "+:r", "r[0] + 7 * r[1] + 49 * r[2]"]),
    total(["int r[3];", "r[0] = r[1] = r[2] = 4;", "r[$ % 2 + 1] += 1;", "+:r[1:2]", "r[0] + 7 * r[1] + 49 * r[2]"]),
    Total {
        preamble: "struct pair_@ {\n  int x, y;\n};\n#pragma omp declare reduction(both : struct pair_@ : \\\n\
                   omp_out.x += omp_in.x, omp_out.y += omp_in.y) initializer(omp_priv = {0, 0})",
        clause: ["+:r", "both:r"],
        ..total(["struct pair_@ r;", "r.x = r.y = 4;", "r.x += $, r.y += 1;", "", "r.x + 7 * r.y"])
    },
    Total {
        preamble: "#pragma omp declare reduction(best_@ : long : \\\n\
                   omp_out = omp_in > omp_out ? omp_in : omp_out) initializer(omp_priv = 0)",
        clause: ["max:r", "best_@:r"],
        ..total(["long r;", "r = 4;", "r = MAX(r, $);", "", "r"])
    },
];

const C_COMPLEX: Total = Total {
    preamble: "#include <complex.h>",
    ..total(["double complex r;", "r = 1;", "r += $ + 2 * I;", "+:r", "(int)(creal(r) + 7 * cimag(r))"])
};

const CPP_COMPLEX: Total = Total {
    preamble: "#include <complex>\n#pragma omp declare reduction(sum_@ : std::complex<double> : omp_out += omp_in)",
    clause: ["+:r", "sum_@:r"],
    ..total(["std::complex<double> r;", "r = 1;", "r += std::complex<double>($, 2);", "", "r.real() + 7 * r.imag()"])
};

const FORTRAN: [Total; 10] = [
    total(["real(8) :: r", "r = 0.5", "r = r + 0.25 * $", "+:r", "int(4 * r)"]),
    total(["real :: r", "r = 50", "r = min(r, $ + 0.5)", "min:r", "int(2 * r)"]),
    total(["integer(8) :: r", "r = 2_8**40", "r = r + $", "+:r", "int(mod(r, 100003_8))"]),
    total(["integer(2) :: r", "r = 247", "r = iand(r, not(ishft(1_2, mod($, 7))))", "iand:r", "int(r)"]),
    total(["logical :: r", "r = .true.", "r = r .and. $ > 1", ".and.:r", "merge(1, 0, r)"]),
    total(["logical :: r", "r = .true.", "r = r .neqv. $ > 40", ".neqv.:r", "merge(1, 0, r)"]),
    total(["complex(8) :: r", "r = 1", "r = r + cmplx($, 2, 8)", "+:r", "int(real(r) + 7 * aimag(r))"]),
    total(["integer :: r(3)", "r = 4", "r(2) = r(2) + $", "+:r", "r(1) + 7 * r(2) + 49 * r(3)"]),
    Total {
        preamble: "type :: pair\n  integer :: x, y\nend type\n!$omp declare reduction(both : pair : &\n\
                   !$omp& omp_out = pair(omp_out%x + omp_in%x, omp_out%y + omp_in%y)) initializer(omp_priv = pair(0, 0))",
        clause: ["+:r", "both:r"],
        ..total(["type(pair) :: r", "r = pair(4, 4)", "r%x = r%x + $", "", "r%x + 7 * r%y"])
    },
    Total {
        preamble: "!$omp declare reduction(best : integer : omp_out = max(omp_out, omp_in)) initializer(omp_priv = 0)",
        clause: ["max:r", "best:r"],
        ..total(["integer :: r", "r = 4", "r = max(r, $)", "", "r"])
    },
];

impl Total {
    pub fn random(dice: &Dice, dialect: Dialect) -> &'static Self {
        match dialect.frontend {
            Frontend::C => dice.any(C_AND_CPP.iter().chain([&C_COMPLEX])),
            Frontend::Cpp => dice.any(C_AND_CPP.iter().chain([&CPP_COMPLEX])),
            Frontend::Fortran => dice.any(&FORTRAN),
        }
        .unwrap()
    }
}
