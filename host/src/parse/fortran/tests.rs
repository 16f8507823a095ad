use accomp_grammar::scan::scan;
use accomp_grammar::{Configuration, Defines, Language, Model};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::parse::View;
use crate::parse::preprocess::Macros;
use crate::tree::symbols::{Class, Dimension, Import, Symbol, Type, TypeDefinition};
use crate::tree::{Body, Control, Counter, Expr, ExprKind, Jump, MAX_DEPTH, Program, Stmt, StmtKind};

const FREE: Language = Language::FreeFortran;
const FIXED: Language = Language::FixedFortran;

fn parse(source: &str, language: Language) -> Program {
    let scan = scan(source, language);
    let configuration = Configuration::plain(&scan, &Defines::default());
    let view = View { source, language, scan: &scan, configuration: &configuration, model: Model::Acc, fenced: &[] };
    crate::parse::parse(view, &Macros::default(), crate::parse::Detail::Statements, usize::MAX).expect("there is time")
}

fn join<T>(items: impl IntoIterator<Item = T>, between: &str, show: impl Fn(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(between)
}

fn list<'a>(items: impl IntoIterator<Item = &'a Expr>) -> String {
    join(items, ",", expression)
}

fn expression(expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Name(name) => name.clone(),
        ExprKind::Integer(value) => value.to_string(),
        ExprKind::Literal => "#".to_owned(),
        ExprKind::Parentheses(inner) => format!("({})", expression(inner)),
        ExprKind::Call { callee, arguments } => format!("{}({})", expression(callee), list(arguments)),
        ExprKind::Member { base, name, .. } => format!("{}%{name}", expression(base)),
        ExprKind::Range { first, last, stride } => join([first, last, stride], ":", |it| list(it.as_deref())),
        ExprKind::Keyword { name, value } => format!("{name}:={}", expression(value)),
        ExprKind::Unary { operator, operand } => format!("{operator:?}[{}]", expression(operand)),
        ExprKind::Binary { operator, left, right } => format!("{operator:?}[{}]", list([&**left, right])),
        ExprKind::Assign { target, value, .. } => format!("{}={}", expression(target), expression(value)),
        ExprKind::PointerAssign { pointer, target } => format!("{}=>{}", expression(pointer), expression(target)),
        ExprKind::Other(parts) => format!("<{}>", list(parts)),
        kind => format!("{kind:?}"),
    }
}

fn body(body: &Body) -> String {
    join(&body.statements, "; ", statement)
}

fn counter(it: &Counter) -> String {
    format!("{}={}", it.index.text, list([&it.first, &it.limit].into_iter().chain(&it.step)))
}

fn control(control: &Control) -> String {
    match control {
        Control::Counted(it) => counter(it),
        Control::Concurrent(it) => {
            let names = |names: &[accomp_grammar::Text]| join(names, ",", |name| name.text.clone());
            let locality = join(&it.locality, "", |(kind, all)| format!(" {kind}:{}", names(all)));
            let kind = if it.is_forall { "forall" } else { "concurrent" };
            format!("{kind} {}|{}{locality}", join(&it.counters, " ", counter), list(&it.mask))
        }
        Control::General { start, condition, .. } => format!("{}?{}", list(start), list(condition)),
        Control::Range { .. } => "range".to_owned(),
    }
}

fn statement(stmt: &Stmt) -> String {
    let shown = match &stmt.kind {
        StmtKind::Empty => "-".to_owned(),
        StmtKind::Expression(expr) => expression(expr),
        StmtKind::Block(inner) => format!("{{{}}}", body(inner)),
        StmtKind::If(branches) | StmtKind::Where(branches) => {
            let keyword = if matches!(stmt.kind, StmtKind::If(_)) { "if" } else { "where" };
            keyword.to_owned() + &join(branches, "", |it| format!(" {}{{{}}}", list(&it.condition), body(&it.body)))
        }
        StmtKind::Loop(it) => {
            format!("do{} {}{{{}}}", if it.shares_end { "*" } else { "" }, control(&it.control), body(&it.body))
        }
        StmtKind::Jump(Jump::Goto { labels, selector }) => format!("goto {}|{}", labels.join(","), list(selector)),
        StmtKind::Jump(Jump::Stop(code)) => format!("stop {}", list(code)),
        StmtKind::Jump(jump) => format!("{jump:?}"),
        StmtKind::Allocate(objects) => format!("allocate {}", list(objects)),
        StmtKind::Deallocate(objects) => format!("deallocate {}", list(objects)),
        StmtKind::Other { reads, writes } => format!("reads {} writes {}", list(reads), list(writes)),
        StmtKind::Opaque(names) => format!("?{}", join(names, ",", |name| name.text.clone())),
        kind => format!("{kind:?}"),
    };
    stmt.label.as_ref().map_or(shown.clone(), |label| format!("{label}:{shown}"))
}

fn ty(shown: &Type) -> String {
    let Type::Array { element, dimensions } = shown else { return format!("{shown:?}") };
    let dimension = |dimension: &Dimension| {
        let (first, last) = match dimension {
            Dimension::Explicit { first, last } => (first, last.text.as_str()),
            Dimension::Deferred { first } => (first, "?"),
            Dimension::AssumedSize { first } => (first, "*"),
        };
        join(first, "", |first| format!("{}:", first.text)) + last
    };
    format!("{}({})", ty(element), join(dimensions, ",", dimension))
}

fn symbol(symbol: &Symbol) -> String {
    let attributes = &symbol.attributes;
    let class = match &symbol.class {
        Class::Variable => format!("{:?}", symbol.storage),
        Class::Constant => format!("={}", list(attributes.value.as_deref())),
        Class::Alias(selector) => format!("=>{}", expression(selector)),
        Class::Procedure(it) => {
            let parameters = it.parameters.as_ref().map(|all| join(all, ",", |it| it.name.text.clone()));
            format!(
                "{}{}({})",
                if it.is_pure { "pure " } else { "" },
                symbol.name.text,
                parameters.unwrap_or("?".into())
            )
        }
    };
    let flags = [
        (attributes.allocatable, " allocatable"),
        (attributes.pointer, " pointer"),
        (attributes.target, " target"),
        (attributes.optional, " optional"),
        (attributes.cuda, " cuda"),
    ];
    let flags: String = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| *word).collect();
    let common = join(&attributes.common, "", |block| format!(" /{block}/"));
    format!("{} '{}' {class}{flags}{common}", ty(&symbol.ty), symbol.type_text)
}

fn check_statements(language: Language, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(body(&parse(source, language).procedures[0].body), *expected, "{source}");
    }
}

#[test]
fn free_form_is_joined_and_split() {
    check_statements(
        FREE,
        &[
            ("a = 1; b = 2 ! c = 3", "a=1; b=2"),
            ("lo&\n ! between\n\n  &ng = 'a!;&\n &b' // & ! why\r\n c", "long=Other[#,c]"),
            ("call&\nf", "f()"),
            ("\u{feff}s = 'é''\"'; é = 1", "s=#; ?"),
            ("q_${X}$(i) = ${a + 1}$", "q_${X}$(i)=${a + 1}$"),
            ("do i = 1, n\n@:CHECK(a, 'b')\n$:x\nend do", "do i=1,n{?CHECK,a; ?x}"),
        ],
    );
}

#[test]
fn fixed_form_ignores_blanks_and_columns() {
    let numbered = format!("{:72}SEQ00010\n{:72}SEQ00020\n     &+2", "      A=1", "");
    check_statements(
        FIXED,
        &[
            ("      DO10I=1,N\nC     X\n*\n   10 A B=I", "do I=1,N{10:AB=I}"),
            ("      DO 10 I=1.5", "DO10I=#"),
            ("      GO\n     !TO 1 0\n  010 CONTINUE", "goto 10|; 10:-"),
            ("\tA=B\n\t1C\n20\tCALLF(2H'!,X)\n     0Y=1", "A=BC; 20:F(#,X); Y=1"),
            ("      IF(A)THEN\n    1 FORMAT(3H(';)\n      ELSE IF(B)THEN\n      E ND IF", "if A{} B{}"),
            ("      DOUBLE PRECISION X\n      DO 5 E1=1,2\n    5 END DO", "do E1=1,2{5:-}"),
            ("      DO 1 I=1,2\n      DO 1,J=1,3\n    1 X=0\n      Y=1", "do I=1,2{do* J=1,3{1:X=0}}; Y=1"),
            (&numbered, "A=Add[1,2]"),
        ],
    );
}

#[test]
fn expressions() {
    check_statements(
        FREE,
        &[
            ("a(i)%b(:, 2:n:3) = c%d%e(1)(2:)", "a(i)%b(::,2:n:3)=c%d%e(1)(2::)"),
            ("x = 8_int64 + 1.0_dp * (1.0, -2.0)", "x=Add[8,Multiply[#,#]]"),
            ("x = a - b - c / d ** e", "x=Subtract[Subtract[a,b],Divide[c,Power[d,e]]]"),
            ("l = .not. a .and. 1.eq.n .or. b /= c", "l=Or[And[Not[a],Equal[1,n]],NotEqual[b,c]]"),
            ("v = [real(8) :: (i * k, i = 1, n), i]", "v=<<Multiply[#,k],<1,n>>,i>"),
            ("x = -a ** 2 + 2 ** 3 ** b", "x=Add[Negate[Power[a,2]],<Power[2,3],b>]"),
            ("s = a(i)(1:2); l = .inv. a; z = z'ff' + 1e3 + 2.d0", "s=a(i)(1:2:); l=<a>; z=Add[Add[#,#],#]"),
            ("v = (/ a, b /)", "v=<a,b>"),
            ("if = then + real(end, kind=8); do(1) = integer", "if=Add[then,real(end,kind:=8)]; do(1)=integer"),
            ("p => a(1:n); nullify(p, q%r)", "p=>a(1:n:); <p=>#,q%r=>#>"),
        ],
    );
}

#[test]
fn statements() {
    check_statements(
        FREE,
        &[
            ("call f; call o%g(a, k=1); call h<<<n, m>>>(a)", "f(); o%g(a,k:=1); <n,m,h(a)>"),
            ("allocate(t :: a(0:n), stat=e); deallocate(a)", "allocate a(0:n:),stat:=e; deallocate a"),
            ("if (a) error stop 1; if (x) 1, 2, 3; go to (1, 2), k", "if a{stop 1}; goto 1,2,3|x; goto 1,2|k"),
            ("L: do; if (a) exit L; cycle; end do L", "do ?{if a{Break(Some(\"l\"))}; Continue(None)}"),
            ("do while (a); return; enddo", "do ?a{Return(None)}"),
            ("read(u, *, iostat=e) (a(i), i=1,n), b", "reads u,#,e,<1,n> writes e,a(#),i,b"),
            (
                "integer u; write(u, 1) x; write(s, *); print *, y",
                "reads u,1,x writes ; reads s,# writes s; reads #,y writes ",
            ),
            ("read(5, *, end=9) x", "if <5,#,x=#>{goto 9|}"),
            ("namelist /g/ x; read(5, g)", "?read,g"),
            (
                "if (a) where (m) b = 0; forall (i=1:n, m(i)) a(i) = 0",
                "if a{where m{b=0}}; do forall i=1,n|m(i){a(i)=0}",
            ),
            ("where (m); a = 0; elsewhere (k); else where; a = 1; end where", "where m{a=0} k{} {a=1}"),
            ("select case (k); case (1, 3:); a = 1; case default; end select", "if <k,1,3::>{a=1} {}"),
            ("select type (p => q); class default; a = 1; end select", "if q{} {a=1}"),
            ("associate (x => a(i)); block; real y; y = x; end block; end associate", "{reads a(i) writes ; {y=x}}"),
            (
                "do concurrent (integer :: i=1:n:2, j=1:m) local(a, b) reduce(+: s); end do",
                "do concurrent i=1,n,2 j=1,m| local:a,b +:s{}",
            ),
        ],
    );
}

#[test]
fn what_cannot_be_read_stays_one_statement() {
    check_statements(
        FREE,
        &[
            ("do i = 1, n; a = (b +; c = 1; end do", "do i=1,n{?a,b; c=1}"),
            ("a = b) + (c; if (a) MACRO(x)", "?a,b,c; if a{?MACRO,x}"),
            ("if (a ~ b) then; c = 1; end if", "if <a,b>{c=1}"),
            ("include 'a'; x = 1\n#include \"b\"\ncall f(a, &\n#include \"c\"\nb)", "x=1; ?; ?call,f,a,b"),
            ("real a\n!$acc kernels\ninclude 'body'\n!$acc end kernels", "?"),
            ("do i = RANGE; end do", "do i=RANGE?RANGE{}"),
            ("if (a) then; do i = 1, n; end if; end do; b = 1", "if a{?do,i,n}; ?end,do; b=1"),
        ],
    );
}

#[test]
fn spans_are_exact() {
    let source = "pure subroutine s(a) ! c\n use m\n real a\n o: do i = 1, &\n 2 ! c\n if (a) then\n a = 1\n else\n \
                  if (b) a = 2\n end if\n end do o\n do 1 j = 1, 2\n1 a = 3\ncontains\n \
                  subroutine t\n end subroutine\nend\n";
    let program = parse(source, FREE);
    let procedure = &program.procedures[0];
    assert_eq!(procedure.span.of(source), source.trim_end());
    assert!(source[..procedure.preamble_end].ends_with("use m"));
    assert!(source[..procedure.specification_end].ends_with("real a"));
    assert!(source[procedure.body.span.start..].starts_with(" ! c\n use"));
    assert!(source[procedure.body.span.end..].starts_with("contains"));
    let [named, labelled] = procedure.body.statements.as_slice() else { panic!("two loops") };
    let named_loop = named.as_loop().expect("a loop");
    assert_eq!(named_loop.header.of(source), "o: do i = 1, &\n 2");
    assert!(named.span.of(source).ends_with("end do o") && named_loop.body.span.of(source).ends_with("end if\n "));
    let branches = named_loop.body.statements[0].bodies();
    assert_eq!(join(&branches, "|", |it| it.span.of(source).into()), "\n a = 1\n |\n if (b) a = 2\n ");
    assert_eq!(branches[1].statements[0].bodies()[0].span.of(source), " a = 2");
    assert_eq!(labelled.bodies()[0].span.of(source), "\n1 a = 3");
}

#[test]
fn procedures() {
    let cases = [
        (FREE, "x = 1", "Fragment "),
        (
            FREE,
            "subroutine a; end; integer i; i = 1; contains; subroutine b; end; end",
            "Function a, Program , Function b",
        ),
        (FREE, "module subroutines; interface; real function f(); end; end interface; end", "Interface f"),
        (FREE, "submodule (m) s; contains; module procedure p; end procedure; end", "Function p"),
        (FREE, "block data; end block data; MACRO subroutine a; subroutine b; end", "Function a, Function b"),
        (
            FIXED,
            "      REAL*8FUNCTIONF(X)\n      REAL FUNCTIONS(N)\n      END\n      PROGRAMP\n      END",
            "Function F, Program P",
        ),
    ];
    for (language, source, expected) in cases {
        let found = join(parse(source, language).procedures, ", ", |it| format!("{:?} {}", it.kind, it.name.text));
        assert_eq!(found, expected, "{source}");
    }
}

#[test]
fn declarations_are_merged() {
    let cases = [
        (
            "subroutine s(x); real(dp), dimension(0:n, *), intent(in out) :: x",
            "Real(0:n,*) 'real(dp)' Parameter(InOut)",
        ),
        (
            "subroutine s(x); implicit complex*16 (w-z); dimension x(2); value x",
            "Complex(2) 'complex*16' Parameter(Value)",
        ),
        ("subroutine s(x); include 'h'", "Unknown '' Parameter(Unspecified)"),
        ("subroutine s; entry e(x); optional :: x", "Real 'real' Parameter(Unspecified) optional"),
        ("integer function f() result(x)", "Integer 'integer' Parameter(Out)"),
        ("subroutine s; character*8 w, X*(*); save", "Character 'character*(*)' Static"),
        ("subroutine s; doubleprecision :: x = 0", "Real 'double precision' Static"),
        ("subroutine s; data w /1/, (x(i), i=1,2) /2*0/; logical x(2)", "Logical(2) 'logical' Static"),
        ("subroutine s; integer w(2) /1, 2/, x", "Integer 'integer' Local"),
        ("subroutine s; common w /B/ v, x(3); equivalence (x(1), y)", "Real(3) 'real' Static target /b/"),
        (
            "program p; type(T), allocatable :: x(:); attributes(device) :: x",
            "Named(\"t\")(?) 'type(T)' Local allocatable cuda",
        ),
        ("module m; class(*), pointer :: x => null()", "Unknown 'class(*)' Static pointer"),
        ("module m; integer x; parameter (w = 1, x = w + 1)", "Integer 'integer' =Add[w,1]"),
        ("module m; enum, bind(c); enumerator :: w = 4, x; end enum", "Integer 'integer' =5"),
        ("module m; use n; public x", ""),
        ("subroutine s; KIND_T(8) w, x(3)", "Unknown 'KIND_T(8)' Local"),
        ("subroutine s; real, SHAPE :: x", "Unknown 'real' Local"),
        ("subroutine s; real, external :: x", "Real 'real' x(?)"),
        ("subroutine s; x(a, b) = a + b", "Unknown '' x(a,b)"),
        ("subroutine s; use m; x(a) = 1", ""),
        ("subroutine s; associate (x => a%b); end associate", "Unknown '' =>a%b"),
        ("module m; contains; elemental real function x(a); end function", "Real 'real' pure x(a)"),
        ("module m; procedure(f), pointer :: x; contains; subroutine f(a); end", "Unknown '' x(a) pointer"),
        (
            "module m; interface x; module procedure f, g; end interface; contains; subroutine f(a); end",
            "Unknown '' f(a) | Unknown '' g(?)",
        ),
    ];
    for (source, expected) in cases {
        let program = parse(&format!("{source}; end"), FREE);
        let symbols = program.scopes.iter().find_map(|scope| scope.symbols.get("x"));
        assert_eq!(join(symbols.into_iter().flatten(), " | ", |it| symbol(it)), expected, "{source}");
    }
}

#[test]
fn types_and_imports() {
    let source = "module m; use, intrinsic :: N, only: A, b => c, operator(+); include 'h.inc'\n\
                  type, extends(Base) :: T; real :: a(3); contains; procedure :: p => q; end type; end";
    let program = parse(source, FREE);
    let scope = &program.scopes[1];
    let [Import::Use { module, only: true, renames, .. }, Import::Include { name, .. }] = scope.imports.as_slice()
    else {
        panic!("two imports")
    };
    assert_eq!(
        format!("{} {renames:?} {}", module.text, name.text),
        r#"N [("a", "a"), ("b", "c"), ("operator(+)", "operator(+)")] h.inc"#
    );
    let Some(TypeDefinition::Record { members, bases }) = scope.types.get("t") else { panic!("a record") };
    assert_eq!(join(members, " | ", |it| symbol(it)), "Real(3) 'real' Member | Unknown '' p(?)");
    assert_eq!(bases, &["base"]);
}

#[test]
fn depth_is_bounded() {
    let loops = ["do i = 1, n\n".repeat(50_000), "end do\n".repeat(50_000)].concat();
    let program = parse(&loops, FREE);
    let nest = std::iter::successors(program.procedures[0].body.statements.first(), |it| {
        it.as_loop()?.body.statements.first()
    });
    assert!(nest.clone().count() < MAX_DEPTH && nest.last().is_some_and(|it| matches!(it.kind, StmtKind::Opaque(_))));
    for value in ["1+".repeat(100_000) + "1", ["(".repeat(5_000), "1".to_owned(), ")".repeat(5_000)].concat()] {
        assert_eq!(body(&parse(&format!("x = {value}"), FREE).procedures[0].body), "?x");
    }
}

fn is_nested(body: &Body) -> bool {
    let holds = |it: &Stmt| it.bodies().iter().all(|inner| it.span.contains(inner.span) && is_nested(inner));
    body.statements.iter().all(|it| body.span.contains(it.span) && holds(it))
}

const WORDS: &str = "\n|\n|\n|\n      |\n     &|;|&|'|!|é| |\t|(|)|,|=|::|/|1|1 |2h|x|${|}$|do |do 1 i=1,n|end|end do|\
                     if (x) then|\
                     else|end if|block|end block|select case (x)|case (1)|subroutine s|module m|\
                     contains|interface|type t|end type|real |data |call |read(1,*,err=1)|include 'h'|\
                     \n#include <h>\n|\n!$acc data\n|associate (x => y)";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_gives_nested_spans(
        words in prop::collection::vec(prop::sample::select(WORDS.split('|').collect::<Vec<_>>()), 0..80),
        language in prop::sample::select(vec![FREE, FIXED]),
    ) {
        let program = parse(&words.concat(), language);
        prop_assert!(program.procedures.iter().all(|it| it.span.contains(it.body.span) && is_nested(&it.body)));
        prop_assert!(program.scopes.is_sorted_by_key(|scope| scope.span.start));
        for scope in &program.scopes {
            prop_assert!(scope.parent.is_none_or(|parent| program.scopes[parent].span.contains(scope.span)));
        }
    }
}
