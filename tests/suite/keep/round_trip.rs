//! Fortran's `!@acc` lines on the way to OpenMP and back.

use super::after;

const FREE: &str = "subroutine f(g)\n  !@acc use openacc\n  !$ g = 2\n  !$    g = 3\n  !@acc g = 1 ! one\n  \
                    !@acc print *, 'it''s &\n  !@acc& long!'\n  !@acc call acc_wait(1)\nend\n";
const FIXED: &str = "C@ACC G = 1\r\nC$    G = 2\r\n*@ACC CALL F(A,\r\n*@ACC&  B)\r\n      END";

#[test]
fn only_the_lines_that_were_for_openacc_come_back_to_life() {
    for (name, source) in [("a.f90", FREE), ("a.f", FIXED)] {
        let there = after("translate --to omp", name, source);
        assert!(!there.contains('@'), "{there}");
        assert_eq!(after("translate --to acc", name, &there), source);
    }
}

#[test]
fn a_formatter_may_take_the_padding() {
    let there = after("translate --to omp", "a.f90", "!@acc g = 1\nend\n");
    assert_eq!(after("translate --to acc", "a.f90", &there.replace("!$    ", "!$ ")), "!@acc g = 1\nend\n");
}

#[test]
fn both_models_get_the_line() {
    let there = after("translate --to omp", "a.f90", "!@acc g = 1\nend\n");
    let kept = after("translate --to acc --keep", "a.f90", &there);
    assert_eq!(super::marks().replace(&kept, ""), there.replace("end", "!@acc g = 1\nend"));
}
