use super::*;

const HEAD: &str = "#define LAST n-1
#define ALL a
module m
  real, allocatable :: global(:)
  real :: pair(2), twin(2)
  equivalence (pair(2), twin(1))
  type node
    real :: x, y(4)
    real, pointer :: to(:)
  end type
contains
  elemental real function closed(x)
    real, intent(in) :: x
    closed = x
  end function
  elemental real function peeks(x)
    real, intent(in) :: x
    peeks = x + global(1)
  end function
  pure function row(x)
    real, intent(in) :: x
    real :: row(2)
    row = x
  end function
end module
subroutine s(a, b, c, n, i, j, v, rest)
  use m
  use missing, only: stranger, other
  integer :: n, i, j, v(8)
  real :: a(8), b(0:7), c(8,8), rest(*), x, impure
  real, pointer :: p(:)
  real, target :: t(8)
  integer, target :: counts(8)
  character(4) :: names(8)
  type(node) :: nodes(8), one
#ifdef WIDE
  real :: varies(0:7)
#else
  real :: varies(8)
#endif
";

/// The kernels of the last statement, each as its loops and its lines. `j` is stale on the host.
fn expanded(statement: &str) -> Option<Result<Vec<String>, String>> {
    Facts::of(&[("a.F90", &format!("{HEAD}{statement}\nend\n"))], |facts| {
        let mut statement = facts.program.procedures.last().unwrap().body.statements.last().unwrap();
        while let StmtKind::Block(body) = &statement.kind {
            statement = body.statements.last().unwrap();
        }
        let expansion = expand(facts, statement, &[facts.variable("j", statement.span.start)])?;
        let spell = |kernel: &Kernel| {
            let loops = kernel.loops.iter().map(|(index, bounds)| Phrase::fill("{} = {}", &[index, bounds]));
            Phrase::join(loops.chain(kernel.body.iter().map(|(_, line)| line.clone())), "; ").to_string()
        };
        Some(expansion.map(|it| it.kernels.iter().map(spell).collect()))
    })
}

#[test]
fn operands_get_the_subscripts_that_pair_them() {
    for (statement, kernel) in [
        ("a = b", "i1 = 1, 8; a(i1) = b(i1-1)"),
        ("c(:,2:3) = c(:,2:3) * x", "i2 = 2, 3; i1 = 1, 8; c(i1,i2) = c(i1,i2) * x"),
        ("a(i+1:i+n) = b(i:)", "i1 = i+1, i+n; a(i1) = b(i1-1)"),
        ("a(n:1:-1) = b(::2)", "i1 = n, 1, -1; a(i1) = b(2*n-2*i1)"),
        ("a(::n) = b(n/2::i)", "i1 = 1, 8, n; a(i1) = b(((i1-1)/n)*i+n/2)"),
        ("a(:2) = b(2*LAST:)", "i1 = 1, 2; a(i1) = b(i1+(2*LAST)-1)"),
        ("a(v) = nodes%y(2) &  ! why\n  & + size(b)", "i1 = 1, 8; a(v(i1)) = nodes(i1)%y(2) + size(b)"),
        ("a = stranger(:,i)", "i1 = 1, 8; a(i1) = stranger(i1+lbound(stranger,1)-1,i)"),
        ("a = varies", "i1 = 1, 8; a(i1) = varies(i1+lbound(varies,1)-1)"),
        ("a(2:j) = 0", "i1 = 2, 8; if (i1 <= j) a(i1) = 0"),
        ("rest(:n) = 0", "i1 = 1, n; rest(i1) = 0"),
        ("where (a > 0) b = a", "i1 = 0, 7; if (a(i1+1) > 0) b(i1) = a(i1+1)"),
    ] {
        assert_eq!(expanded(statement), Some(Ok(vec![kernel.to_owned()])), "{statement}");
    }
}

#[test]
fn only_sides_that_may_overlap_take_two_kernels() {
    let apart = [
        "a = a*a",
        "c(:,i) = c(:,n)",
        "c(2:,i) = c(:7,i+1)",
        "a(:n) = a(n+1:)",
        "a(1::2) = a(2::2)",
        "a(2:) = a(1)",
        "a(v) = a(v) + 1",
        "nodes%x = nodes(8:1:-1)%y(1)",
        "p = a",
        "p = counts",
        "global = closed(global)",
        "a = peeks(a)",
        "forall (i = 1:8) a(i) = a(i) + b(i-1)",
        "where (a > 0) a = 0",
    ];
    let overlapping = [
        "a(2:) = a(:7)",
        "a = a/a(1)",
        "c(i,:) = c(:,i)",
        "c(2:,i) = c(:7,n)",
        "a(1:4) = a(1::2)",
        "a(v) = a",
        "p = t",
        "one%to = p",
        "nodes(1)%to = nodes(2)%to",
        "pair = twin",
        "t = stranger(:)",
        "global = peeks(global)",
        "associate (alias => a(2:))\nalias = a(:7)\nend associate",
        "forall (i = 2:8) a(i) = a(i-1)",
        "forall (i = 1:8, n = 1:8) c(i,n) = c(n,i)",
        "where (a(:7) > 0) a(2:) = 0",
    ];
    for (statements, kernels) in [(&apart[..], 1), (&overlapping[..], 2)] {
        for statement in statements {
            assert_eq!(expanded(statement).unwrap().map(|it| it.len()), Ok(kernels), "{statement}");
        }
    }
}

#[test]
fn a_reduction_runs_before_the_statement_that_uses_it() {
    let kernels = ["i1 = 1, 8; if (b(i1-1) > 0) total1 = total1 + a(i1)", "p(1) = t(2) - total1"];
    assert_eq!(expanded("p(1) = t(2) - sum(a, b > 0)").unwrap().unwrap(), kernels);
}

#[test]
fn scalar_statements_are_left_alone() {
    for statement in
        ["x = a(1) + size(a)", "call f(a)", "p => t", "stranger(i) = other", "one = nodes(1)", "a(i) = other"]
    {
        assert_eq!(expanded(statement), None, "{statement}");
    }
}

#[test]
fn what_cannot_be_written_out_has_a_reason() {
    for (statement, reason) in [
        ("c = transpose(c)", "element by element"),
        ("a = sum(c, 2)", "one dimension"),
        ("a = [(i, i = 1, 8)]", "constructor"),
        ("a = stranger", "rank is not known"),
        ("c(:,other) = 0", "rank is not known"),
        ("a = impure(x)", "pure function"),
        ("pair = row(x)", "may return an array"),
        ("names = 'a'", "strings"),
        ("nodes = one", "derived type"),
        ("ALL = 0", "macro"),
        ("rest(:v(1)) = 0", "only the device"),
        ("a(::v(1)) = 0", "only the device"),
        ("v(v) = 0", "depend on its elements"),
        ("stranger(:) = other(:)", "type of"),
        ("ubound = 1\np = 0", "not the intrinsic"),
        ("a = &\n#ifdef X\n1 + &\n#endif\n2", "preprocessor"),
        ("10 a = 0", "label"),
    ] {
        let found = expanded(statement).unwrap().unwrap_err();
        assert!(found.contains(reason), "{statement}: {found}");
    }
}

#[test]
fn a_long_expression_does_not_exhaust_the_stack() {
    let statement = format!("a = b{}", " + b".repeat(250));
    let thread = std::thread::Builder::new().stack_size(crate::STACK_SIZE).spawn(move || expanded(&statement));
    assert_eq!(thread.unwrap().join().unwrap().unwrap().unwrap().concat().matches("b(i1-1)").count(), 251);
}
