use accomp_grammar::Language::{C, FixedFortran as Fixed, FreeFortran as Free};
use accomp_grammar::scan::scan;
use accomp_grammar::syntax::{Clause, ClauseKind, Item, Leaf};
use accomp_grammar::{Configuration, Defines, Model, parse};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::base::edit::apply;
use crate::syntax::lines::{NewClause, NewDirective, NewItem};

fn same_clause(clause: &Clause) -> NewClause {
    let text = |item: &Item| match item {
        Item::Variable(designator) => designator.text.text.clone(),
        Item::Expression { label: None, value } => value.text.clone(),
        Item::Expression { label: Some(label), value } => format!("{}: {}", label.text, value.text),
    };
    NewClause {
        kind: clause.kind,
        modifiers: clause.modifiers.iter().map(|modifier| modifier.name.text.to_lowercase()).collect(),
        items: clause.items.iter().map(|item| NewItem { text: text(item), origin: Some(item.span()) }).collect(),
        origin: Some(clause.span),
    }
}

fn same(syntax: &Directive) -> NewDirective {
    let clauses = syntax.argument.iter().chain(&syntax.clauses).map(same_clause).collect();
    let (is_end, leaves) = (syntax.is_end, syntax.leaves.clone());
    NewDirective { model: Model::Acc, is_end, leaves, clauses, depth: 0, inherits_layout: true }
}

fn fresh(leaf: Leaf, depth: usize) -> Line {
    let leaves = vec![leaf];
    Line::Directive(NewDirective {
        model: Model::Omp,
        is_end: false,
        leaves,
        clauses: vec![],
        depth,
        inherits_layout: false,
    })
}

fn code(depth: usize, text: &str) -> Line {
    crate::syntax::lines::code(depth, text)
}

/// A toy lowering that asks for each kind of change. Items named `x...` go, `k...` move to a clause of their own,
/// and `r` is renamed; `independent` adds a clause, `async` a directive, and `if_present` code.
fn toy(syntax: &Directive) -> Vec<Line> {
    let mut new = NewDirective { model: Model::Omp, clauses: Vec::new(), ..same(syntax) };
    new.leaves = match syntax.leaves[..] {
        [Leaf::Parallel, Leaf::Loop] => vec![Leaf::Target, Leaf::Teams, Leaf::Loop],
        [Leaf::Parallel] => vec![Leaf::Target, Leaf::Teams],
        [Leaf::Data] => vec![Leaf::TargetData],
        [Leaf::Update] => vec![Leaf::TargetUpdate],
        [Leaf::Routine | Leaf::Declare] => vec![Leaf::DeclareTarget],
        _ => return Vec::new(),
    };
    let mut appended = Vec::new();
    for mut clause in same(syntax).clauses {
        (clause.kind, clause.modifiers) = match clause.kind {
            ClauseKind::Copyin => (ClauseKind::Map, vec!["to".to_owned()]),
            ClauseKind::Create => (ClauseKind::Argument, vec![]),
            ClauseKind::Device => (ClauseKind::To, vec![]),
            ClauseKind::Gang if !clause.items.is_empty() => (ClauseKind::NumTeams, vec![]),
            ClauseKind::Argument | ClauseKind::Private | ClauseKind::Reduction | ClauseKind::If => {
                (clause.kind, clause.modifiers)
            }
            ClauseKind::Independent => {
                let items = ["t", "u"].map(|text| NewItem { text: text.to_owned(), origin: None }).to_vec();
                appended.push(NewClause { kind: ClauseKind::Private, modifiers: vec![], items, origin: None });
                continue;
            }
            _ => continue,
        };
        clause.items.retain(|item| !item.text.starts_with('x'));
        clause.items.iter_mut().filter(|item| item.text == "r").for_each(|item| item.text = "r[:1]".to_owned());
        clause.items.iter_mut().for_each(|item| item.text = item.text.replace("num: ", ""));
        let items = clause.items.extract_if(.., |item| item.text.starts_with('k')).collect();
        let moved = NewClause { kind: ClauseKind::Firstprivate, modifiers: vec![], items, origin: clause.origin };
        new.clauses.extend([clause, moved].into_iter().filter(|clause| !clause.items.is_empty()));
    }
    new.clauses.extend(appended);
    let mut lines = vec![Line::Directive(new)];
    if syntax.clause(ClauseKind::Async).is_some() {
        lines.insert(0, fresh(Leaf::Taskwait, 0));
    }
    if syntax.clause(ClauseKind::IfPresent).is_some() {
        lines.insert(0, code(0, "begin"));
        lines.push(code(0, "finish"));
    }
    lines
}

/// Replaces each directive in each configuration.
fn print(
    source: &str,
    language: Language,
    limit: Option<usize>,
    at_call: bool,
    lower: impl Fn(&Directive) -> Vec<Line>,
) -> Result<String, String> {
    let scan = scan(source, language);
    let printer = Printer::new(source, language, &scan, limit);
    let with = Defines { preferred: vec![("A".to_owned(), "1".to_owned())], ..Defines::default() };
    let mut edits = Vec::new();
    for defines in [Defines::default(), with] {
        let directives = scan.directives(source, &Configuration::plain(&scan, &defines));
        for raw in directives.iter().filter(|raw| raw.placement != Placement::Definition) {
            let syntax = parse(&raw.text, raw.model, language).map_err(|error| error.message)?;
            edits.extend(printer.replace(raw, &syntax, &lower(&syntax), at_call)?);
        }
    }
    edits.sort_by_key(|edit| edit.span);
    edits.dedup();
    apply(source, edits).map_err(|_| "conflict".to_owned())
}

#[track_caller]
fn check(language: Language, limit: Option<usize>, cases: &[(&str, &str)]) {
    let mut failures = String::new();
    for ((source, expected), ending) in cases.iter().flat_map(|case| [(case, "\n"), (case, "\r\n")]) {
        let (source, expected) = (source.replace('\n', ending), expected.replace('\n', ending));
        let actual = print(&source, language, limit, false, toy).unwrap_or_else(|error| error);
        if actual != expected {
            failures += &format!("  source: {source:?}\n  actual: {actual:?}\nexpected: {expected:?}\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn clauses_change_in_place() {
    let cases = [
        ("data  copyin ( a,b )  // c", "target data  map ( to: a,b )  // c"),
        ("parallel loop gang, private(a), vector, if(c), worker", "target teams loop private(a), if(c)"),
        ("parallel /* c */ loop gang /* d */ private(a)", "target teams /* c */ loop /* d */ private(a)"),
        (
            "parallel loop independent reduction(+:s) copyin(a)",
            "target teams loop reduction(+:s) map(to:a) private(t, u)",
        ),
        ("parallel loop gang(num: 8)private(x1, a, x2, x3, b, x4)", "target teams loop num_teams(8)private(a, b)"),
        ("data copyin(readonly: r, b)", "target data map(to: r[:1], b)"),
        (
            "data copyin(a, k1, k2) copyin(k3, b, c)",
            "target data map(to: a) firstprivate(k1, k2) map(to: b, c) firstprivate(k3)",
        ),
        ("routine (f) seq", "declare target (f)"),
        ("declare create(a)", "declare target(a)"),
    ];
    for (source, expected) in cases {
        check(C, None, &[(&format!("#pragma acc {source}"), &format!("#pragma omp {expected}"))]);
    }
}

#[test]
fn pragma_lines() {
    check(
        C,
        None,
        &[
            (
                "#pragma acc parallel loop \\\n  gang \\\n  private(a) \\\n  vector // c\n",
                "#pragma omp target teams loop \\\n  private(a)\n  // c\n",
            ),
            (
                "#pragma acc data         \\\n  copyin(a,              \\\n  k)\n",
                "#pragma omp target data  \\\n  map(to: a)             \\\n  firstprivate(k)\n",
            ),
            ("#pragma acc par\\\nallel lo\\\nop\n", "#pragma omp target teams \\\nlo\\\nop\n"),
            ("#pragma acc parallel loop \\\n  independent\n", "#pragma omp target teams loop \\\n  private(t, u)\n"),
            ("a;\n  #pragma acc loop /* b\n c */ \\\n seq // d\ne;\n#pragma acc loop", "a;\n  /* b\n c */\n // d\ne;"),
            (
                " #  pragma acc update device(a) async\n",
                " #  pragma omp taskwait\n #  pragma omp target update to(a)\n",
            ),
            (
                "#pragma acc update device(a) if_present\n\tf();",
                "\tbegin\n#pragma omp target update to(a)\n\tfinish\n\tf();",
            ),
        ],
    );
}

#[test]
fn operators() {
    check(
        C,
        None,
        &[
            (
                "a; _Pragma( \"acc update device(a) async\" ) b;",
                "a; _Pragma( \"omp taskwait\" ) _Pragma( \"omp target update to(a)\" ) b;",
            ),
            ("a; _Pragma(\"acc loop\") b;\n  _Pragma(\"acc loop\")\nc;", "a; b;\nc;"),
            (
                "#define D(p) \\\n MY_PRAGMA(acc data \\\n copyin(p[:n]))\nD(a) D(b)",
                "#define D(p) \\\n MY_PRAGMA(omp target data \\\n map(to: p[:n]))\nD(a) D(b)",
            ),
            (
                "#define D(...) MY_PRAGMA(acc data copyin(__VA_ARGS__))\nD(a, b)",
                "#define D(...) MY_PRAGMA(omp target data map(to: __VA_ARGS__))\nD(a, b)",
            ),
            (
                "#define D(...) MY_PRAGMA(acc data copyin(__VA_ARGS__))\nD(a, x)",
                "one argument of the macro holds several parts of the directive",
            ),
            (
                "#define U _Pragma(\"acc update device(a) if_present\")\nU",
                "its translation needs code, which the macro's definition cannot hold",
            ),
            (
                " a; _Pragma(\"acc update device(a) if_present\") b;\n",
                " a;\n begin\n _Pragma(\"omp target update to(a)\")\n finish\n b;\n",
            ),
        ],
    );
    let at_call = |body: &str| print(&format!("#define P {body}\nP"), C, None, true, toy);
    let operator = "_Pragma(\"acc parallel\")";
    assert_eq!(at_call(operator), Ok(format!("#define P {operator}\n_Pragma(\"omp target teams\")")));
    assert!(at_call(&format!("{operator} {{")).is_err() && at_call(&operator.repeat(2)).is_err());
}

#[test]
fn free_form_lines() {
    check(
        Free,
        None,
        &[
            (" !$ACC DATA COPYIN(a)\n!$Acc End Data", " !$OMP TARGET DATA MAP(TO: a)\n!$Omp End Target Data"),
            (
                "!$acc parallel & ! a\n! b\n!$acc& loop & ! c\n!$acc& gang !$ d\n",
                "!$omp target teams & ! a\n! b\n!$omp& loop ! c\n!!$ d\n",
            ),
            (
                "!$acc data copyin( &\n!$acc  x1, &\n!$acc  a, x2, &\n!$acc  b)\n",
                "!$omp target data map(to: &\n!$omp  a, &\n!$omp  b)\n",
            ),
            ("!$acc data copyin(a &\n!$acc , x &\n!$acc , b)\n", "!$omp target data map(to: a &\n!$omp , b)\n"),
            (
                "!$acc parallel loop gang(2)&\n!$acc vector&\n!$acc& if(c)\n",
                "!$omp target teams loop num_teams(2)&\n!$omp& if(c)\n",
            ),
            (
                "!$acc parallel loop &\n#ifdef A\n!$acc copyin(a) &\n#endif\n!$acc gang\n",
                "!$omp target teams loop &\n#ifdef A\n!$omp map(to: a) &\n#endif\n!$omp&\n",
            ),
            (
                "#ifdef A\n!$acc parallel &\n#else\n!$acc data &\n#endif\n!$acc copyin(a)\n",
                "#ifdef A\n!$omp target teams &\n#else\n!$omp target data &\n#endif\n!$omp map(to: a)\n",
            ),
            ("!$acc data copyin(a, &\n#ifdef A\n!$acc b, &\n#endif\n!$acc x)\n", "conflict"),
        ],
    );
}

#[test]
fn long_lines_wrap() {
    let list = "copyin(alpha, beta) copyin(gamma)";
    check(
        C,
        Some(52),
        &[(
            &format!(" #pragma acc data {list}\n"),
            " #pragma omp target data map(to: alpha, beta) \\\n     map(to: gamma)\n",
        )],
    );
    check(
        C,
        Some(40),
        &[(&format!("#pragma acc data {list}"), "#pragma omp target data map(to: alpha, beta) map(to: gamma)")],
    );
    check(
        Free,
        Some(44),
        &[(
            &format!("!$acc data {list} ! a note\n"),
            "!$omp target data map(to: alpha, beta) &\n!$omp& map(to: gamma) ! a note\n",
        )],
    );
    let numbered = |line: &str| format!("{line:72}SUB00010\n");
    let source = numbered(&format!("C$ACC DATA {list} copyin(delta, epsilon)")) + "C$ACC+IF(C)\n";
    let expected = numbered("C$OMP TARGET DATA MAP(TO: alpha, beta) MAP(TO: gamma)")
        + "C$OMP+MAP(TO: delta, epsilon)\nC$OMP+IF(C)\n";
    check(Fixed, None, &[(&source, &expected)]);
}

#[test]
fn statements() {
    let around = [fresh(Leaf::Target, 0)];
    let instead = [fresh(Leaf::Target, 0), code(0, "loop"), code(1, "body")];
    let cases = [
        (
            C,
            "  s(); // c\n",
            "  #pragma omp target\n  s(); // c\n  #pragma omp target\n",
            "  #pragma omp target\n  loop\n    body // c\n",
        ),
        (
            C,
            " if (x) s(); t();",
            " if (x)\n #pragma omp target\n s();\n #pragma omp target\n t();",
            " if (x)\n #pragma omp target\n loop\n   body\n t();",
        ),
        (
            Free,
            " a; s(); ! c",
            " a;\n !$omp target\n s(); ! c\n !$omp target",
            " a;\n !$omp target\n loop\n   body ! c",
        ),
        (
            Fixed,
            "   10 s(); b\n",
            "!$omp target\n   10 s();\n!$omp target\n      b\n",
            "   10 continue\n!$omp target\n      loop\n        body\n      b\n",
        ),
    ];
    for (language, source, surrounded, replaced) in cases {
        let scan = scan(source, language);
        let printer = Printer::new(source, language, &scan, None);
        let start = source.find("s()").unwrap();
        let span = Span::new(start, start + if language == C { 4 } else { 3 });
        let edits = vec![printer.insert_before(span, &around), printer.insert_after(span, &around)];
        assert_eq!(apply(source, edits).unwrap(), surrounded);
        assert_eq!(apply(source, vec![printer.replace_statement(span, &instead)]).unwrap(), replaced);
    }
}

#[test]
fn a_statement_keeps_its_comments_and_its_condition() {
    let source = "   IF (c) a = & ! one\n ! two\n   b ! three\n";
    let scan = scan(source, Free);
    let span = Span::new(source.find('a').unwrap(), source.find('b').unwrap() + 1);
    let edit = Printer::new(source, Free, &scan, None).replace_statement(span, &[code(0, "s")]);
    assert_eq!(apply(source, vec![edit]).unwrap(), "   IF (c) THEN\n     ! one\n ! two\n     s\n   END IF ! three\n");
}

#[test]
fn commented_directives_are_dead() {
    let source = "C$OMP DO\n!$OMP& NOWAIT\n";
    let scan = scan(source, Fixed);
    let printer = Printer::new(source, Fixed, &scan, None);
    let directives = scan.directives(source, &Configuration::default());
    let edits = directives.iter().flat_map(|raw| printer.comment_out(raw)).collect();
    assert_eq!(apply(source, edits).unwrap(), "!C$OMP DO\n!!$OMP& NOWAIT\n");
}

const CLAUSES: &[&str] = &[
    "copyin ( a , x1 , k1 , b )",
    "private ( x2 , a_rather_long_name_for_a_variable_that_has_to_be_split , k2 )",
    "copyin ( k3 , c )",
    "reduction ( + : s , x3 )",
    "private ( x4 )",
    "gang ( num : 4 )",
    "vector",
    "independent",
];

/// A directive with `clauses`, in which `gaps` choose what separates each token from the next.
fn layout(language: Language, clauses: &[&str], gaps: &[usize]) -> String {
    let (opening, breaks) = match language {
        Free => ("  !$acc ", [" &\n!$acc ", "& ! c\n! d\n  !$acc& ", "   &\n!$acc &"]),
        Fixed => ("C$ACC ", ["\nC$ACC+", " ! c\nC d\n*$acc1  ", "  \n!$acc& "]),
        _ => ("#pragma acc ", [" \\\n", " /* c */ ", "\\\n   "]),
    };
    let mut text = format!("{opening}parallel");
    for (token, &gap) in ["loop"].iter().chain(clauses).flat_map(|it| it.split(' ')).zip(gaps.iter().cycle()) {
        let is_full = text.lines().last().map_or(0, str::len) + token.len() > 66;
        let can_touch = !(text.ends_with(lines::is_word) && token.starts_with(lines::is_word));
        text += breaks.get(if is_full { 0 } else { gap }).unwrap_or(if gap % 2 == 0 && can_touch { &"" } else { &" " });
        text += token;
    }
    text + "\n"
}

/// The name, and each item with its clause, in no order.
fn meaning(directive: &NewDirective) -> (Vec<Leaf>, Vec<String>) {
    let items = directive.clauses.iter().flat_map(|clause| {
        clause.items.iter().map(|item| format!("{:?} {:?} {}", clause.kind, clause.modifiers, item.text))
    });
    let mut items: Vec<_> = items.collect();
    items.sort();
    (directive.leaves.clone(), items)
}

fn parse_only(source: &str, language: Language) -> Directive {
    let directives = scan(source, language).directives(source, &Configuration::default());
    assert!(matches!(&directives[..], [only] if only.flaw.is_none()), "{source}");
    parse(&directives[0].text, directives[0].model, language).unwrap_or_else(|error| panic!("{error:?} in\n{source}"))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(600) })]

    #[test]
    fn any_layout_survives(
        language in prop::sample::select(&[C, Free, Fixed][..]),
        clauses in prop::sample::subsequence(CLAUSES, 0..=CLAUSES.len()).prop_shuffle(),
        gaps in prop::collection::vec(0..16_usize, 1..40),
        limit in 30..=72_usize,
    ) {
        let source = layout(language, &clauses, &gaps);
        let reprinted = print(&source, language, Some(limit), false, |syntax| vec![Line::Directive(same(syntax))]);
        prop_assert_eq!(reprinted.as_ref(), Ok(&source));

        let lines = toy(&parse_only(&source, language));
        let [Line::Directive(expected)] = &lines[..] else { panic!("{lines:?}") };
        for inherits_layout in [true, false] {
            let lower = |_: &Directive| vec![Line::Directive(NewDirective { inherits_layout, ..expected.clone() })];
            let output = print(&source, language, Some(limit), false, lower).unwrap();
            prop_assert_eq!(meaning(&same(&parse_only(&output, language))), meaning(expected), "{}", output);
            let comments = |text: &str| text.matches("! c").count() + text.matches("/* c */").count();
            prop_assert_eq!(comments(&output), comments(&source), "{}", output);
            let longest = |text: &str| text.lines().filter_map(|it| it.split(" ! c").next()).map(|it| it.trim_end().len()).max();
            prop_assert!(language == C || longest(&output) <= longest(&source).max(Some(limit)), "{}", output);
        }
    }
}
