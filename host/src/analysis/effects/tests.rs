use super::*;

/// Each access as its mode, its variable, `.` for a piece or `*` for a target, and its reduction; then the calls.
fn summary(name: &str, source: &str) -> String {
    Facts::of(&[(name, source)], |facts| {
        let procedure = facts.program.procedures.iter().find(|it| it.name.text == "test").unwrap();
        let found = effects(facts, &procedure.body.statements);
        let accesses = found.accesses.iter().map(|it| {
            let mode = ["r", "w", "m"][it.mode as usize];
            let reduction = it.reduction.map(|it| format!("/{it:?}")).unwrap_or_default();
            format!("{mode}:{}{}{reduction}", it.variable.key, ["", ".", "*"][it.part as usize])
        });
        accesses.chain(found.calls.iter().map(|it| format!("{}()", it.text))).collect::<Vec<_>>().join(" ")
    })
}

fn check(name: &str, cases: &[(&str, &str)], source: impl Fn(&str) -> String) {
    let found = cases.iter().map(|(code, expected)| (code, summary(name, &source(code)), expected));
    assert_eq!(found.filter(|(_, found, expected)| found != *expected).collect::<Vec<_>>(), []);
}

#[test]
fn fortran() {
    let cases = [
        ("a(i) = sqrt(x) + two", "w:a. r:i r:x"),
        ("x = size(a) + f(y)", "w:x r:a r:f. r:y f()"),
        ("u(i) = u(1) + v(1:2)", "w:u. r:i r:u. r:v."),
        ("call known(x, y, s)", "r:x w:y m:s known()"),
        ("call known(o=a(i), i=x, b=s)", "w:a. r:i r:x m:s known()"),
        ("call old(x, y)", "r:x m:y old()"),
        ("call other(x, (y), s + 1)", "m:x r:y r:s other()"),
        ("call random_number(x)", "w:x"),
        ("do i = 1, 2; end do", "w:i"),
        ("associate (x => a(i)); x = 1; end associate", "r:i r:i w:a."),
        ("read (*, *) x", "w:x"),
        ("s = x + s - y", "w:s/Add r:x r:s/Add r:y"),
        ("s = x - s", "w:s r:x r:s"),
        ("s = s*x + y", "w:s r:s r:x r:y"),
        ("s = s + s*x", "w:s r:s r:s r:x"),
        ("s = DMAX1(x, s, y)", "w:s/Max r:x r:s/Max r:y"),
        ("if (x < s) s = x", "r:x r:s/Min w:s/Min r:x"),
        ("if (x < s) s = y", "r:x r:s w:s r:y"),
        ("a(i) = a(i)*x", "w:a./Multiply r:i r:a./Multiply r:i r:x"),
        ("a(i) = a(i+1)*x", "w:a. r:i r:a. r:i r:x"),
        ("i = ieor(i, 1)", "w:i/BitXor r:i/BitXor"),
    ];
    check("a.f90", &cases, |code| {
        format!(
            "subroutine known(i, o, b)\n real, intent(in) :: i\n real, intent(out) :: o\n real, intent(inout) :: b\n end
             subroutine old(p, q)\n q = p\n end
             subroutine test\n use elsewhere\n real a(9), x, y, s\n integer i\n real, parameter :: two = 2\n{}\nend\n",
            code.replace(';', "\n")
        )
    });
}

#[test]
fn c_and_cpp() {
    let cases = [
        ("p[i] = a[1] + M_PI;", "r:p w:p* r:i r:a."),
        ("*p = o.q[0] + r->x;", "w:p* r:p r:o. r:o* r:r r:r*"),
        ("*(p + i) = 0;", "w:p* r:p r:i"),
        ("f(x, p, a, &s);", "m:x r:p m:p* m:a. m:s f()"),
        ("known(p, x, s);", "r:p r:p* r:x m:s known()"),
        ("v[i] = v.size();", "w:v. r:i r:v."),
        ("v.push_back(x);", "m:v. r:x push_back()"),
        ("double t = std::sqrt(x);", "w:t r:x"),
        ("i++;", "r:i/Add w:i/Add"),
        ("a[i++] = 0;", "w:a. r:i w:i"),
        ("p++;", "r:p w:p"),
        ("s -= x;", "r:s/Add w:s/Add r:x"),
        ("s = std::max(s, x);", "w:s/Max r:s/Max r:x"),
        ("s = (s < x) ? x : s;", "w:s/Max r:s/Max r:x r:x r:s/Max"),
        ("if (x < s) { s = x; }", "r:x r:s/Min w:s/Min r:x"),
        ("if (x < s) { s = x; i = 1; }", "r:x r:s w:s r:x w:i"),
        ("i = i && x;", "w:i/And r:i/And r:x"),
        ("p[0] += p[1];", "r:p r:p* w:p* r:p r:p*"),
    ];
    check("a.cpp", &cases, |code| {
        format!(
            "struct S {{ double *q, x; }}; void known(const double *, const double &, double &);
             void test(double *p, S o, S *r, std::vector<double> &v) {{ double a[9], x, s; int i; {code} }}"
        )
    });
}
