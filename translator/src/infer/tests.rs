//! Inference on plain statements, where no directive states anything.

use super::*;
use crate::ir::dump::dump;
use crate::ir::{Compute, Dispatch, Site};

const PROVED: Policy = Policy { loops: Claim::Unproved, copies_scalars: true };
const ASSERTED: Policy = Policy { loops: Claim::Independent, ..PROVED };

/// Compares the IR for the statements of the last procedure, and then the codes of the diagnostics.
#[track_caller]
fn check(name: &str, source: &str, policy: Policy, expected: &str) {
    let actual = Facts::of(&[(name, source)], |facts| {
        let statements = &facts.program.procedures.last().unwrap().body.statements;
        let mut diagnostics = Vec::new();
        let mut inference = Inference {
            facts,
            policy,
            stated: Vec::new(),
            placed: &Placed::new(facts.language, Vec::new()),
            held: &mut Holdings::new(facts.language),
            expects_present: false,
            memory: Memory::Separate,
            diagnostics: &mut diagnostics,
        };
        let node = inference.kernels(Compute::new(Site::implied(statements), Dispatch::default())).unwrap();
        dump(source, &[node]) + &String::from_iter(diagnostics.iter().map(|it| format!("{:?}\n", it.code)))
    });
    assert!(actual == expected.trim_start(), "the result is:\n{actual}");
}

const SUM_OF_SQUARES: &str = "double sum, t;
void f(const double *a, double *b, int n) {
  for (int i = 0; i < n; i++) {
    t = a[i] * a[i];
    b[i] = t;
    sum += t;
  }
}";

#[test]
fn a_loop_gets_its_copies_its_reduction_and_its_transfers() {
    let expected = "
+compute, lines 3-7
  gangs: many
  map: inout +t, inout +sum, in +a[0:n], inout +b[0:n]
  copies: reduction(add) +sum
  +loop, lines 3-7
    levels: gang
    copies: lastprivate +t, reduction(add) +sum
UnstatedReduction
";
    check("a.c", SUM_OF_SQUARES, ASSERTED, expected);
}

#[test]
fn pointers_that_may_overlap_keep_an_unproved_loop_in_order() {
    let expected = "
+compute, lines 3-7
  gangs: one
  map: inout +t, inout +sum, in +a[0:n], inout +b[0:n]
Dependence
";
    check("a.c", SUM_OF_SQUARES, PROVED, expected);
}

const SCATTER: &str = "subroutine s(a, b, k, n)
  integer :: n, i, k(n)
  real :: a(n), b(n)
  do i = 1, n
    a(k(i)) = b(i)
  end do
end";

#[test]
fn a_scatter_is_parallel_only_if_it_is_asserted() {
    let expected = "
+compute, lines 4-6
  gangs: many
  +loop, lines 4-6
    levels: gang
";
    check("a.f90", SCATTER, ASSERTED, expected);
    let expected = "
+compute, lines 4-6
  gangs: one
  copies: private +i
Dependence
";
    check("a.f90", SCATTER, PROVED, expected);
}

#[test]
fn an_assertion_does_not_cover_a_loop_that_may_end_early() {
    let source = "void f(int n) {
  for (int i = 0; i < n; i++) if (i == 7) break;
}";
    let expected = "
+compute, line 2
  gangs: one
Dependence
";
    check("a.c", source, ASSERTED, expected);
    let expected = "
+compute, line 2
  gangs: one
  copies: firstprivate +n
Dependence
";
    check("a.c", "void f(int n) {\n  while (n > 0) n--;\n}", ASSERTED, expected);
}

#[test]
fn statements_are_cut_into_kernels_that_share_their_arrays() {
    let source = "subroutine s(a, b, n, steps, total)
  integer :: n, steps, step, i, j
  real :: a(n, n), b(n, n), t, total
  do step = 1, steps
    do j = 1, n
      do i = 1, n
        t = 2 * a(i, j)
        b(i, j) = t
        total = total + t
      end do
    end do
    a(1, 1) = b(n, n)
    b = a
  end do
end";
    let expected = "
+data, lines 4-14
  map: inout +a, inout +b
  +compute, lines 5-11
    outlives: data
    gangs: many
    map: inout +total
    copies: reduction(add) +total
    +loop, lines 5-11
      levels: gang
      nest: 2
      collapse: +2
      copies: private +t, reduction(add) +total
  +compute, line 12
    outlives: data
    gangs: one
    map: in +n
  +elementwise, line 13
    outlives: data
    gangs: many
    indices: i1, i2
    kernel
      loops: i2 = 1, ubound(b,2), i1 = 1, ubound(b,1)
      b(i1,i2) = a(i1,i2)
Dependence
";
    check("a.f90", source, PROVED, expected);
}

#[test]
fn the_policy_says_whether_the_host_gets_a_scalar_back() {
    let source = "subroutine s(a, last)
  real :: a(8), last
  last = a(8)
end";
    let expected = "
+compute, line 3
  gangs: one
  map: inout +last
";
    check("a.f90", source, PROVED, expected);
    let expected = "
+compute, line 3
  gangs: one
  copies: private +last
";
    check("a.f90", source, Policy { copies_scalars: false, ..PROVED }, expected);
}

#[test]
fn do_concurrent_brings_its_own_claim_and_copies() {
    let source = "subroutine s(a, k, n)
  integer :: n, i, j, k(n)
  real :: a(n, n), t
  do concurrent (i = 1:n, j = 1:n) local(t)
    t = i + j
    a(k(i), j) = t
  end do
end";
    let expected = "
+compute, lines 4-7
  gangs: many
  +loop, lines 4-7
    levels: gang
    collapse: +2
    copies: private +t
";
    check("a.f90", source, PROVED, expected);
}
