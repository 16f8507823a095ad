use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Configuration, Defines, Possibilities};
use crate::Language;
use crate::scan::{ArmId, Scan, scan};

/// A file whose lines are parted by `;`. Each line without a `#` is a one-word marker.
struct File {
    source: String,
    scan: Scan,
    defines: Defines,
}

impl File {
    fn new(lines: &str, preferred: &[(&str, &str)]) -> Self {
        let source = format!("\n{}\n", lines.replace("; ", "\n"));
        let preferred = preferred.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self {
            scan: scan(&source, Language::C),
            source,
            defines: Defines { preferred, guard: Some("_OPENACC"), settled: Vec::new() },
        }
    }

    fn offset(&self, marker: &str) -> usize {
        self.source.find(&format!("\n{marker}\n")).unwrap() + 1
    }

    /// The arms of `a+b`.
    fn goal(&self, markers: &str) -> Vec<ArmId> {
        markers.split('+').filter_map(|marker| self.scan.arm_at(self.offset(marker))).collect()
    }

    fn seen(&self, configuration: &Configuration) -> String {
        let markers = self.source.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        markers.filter(|marker| configuration.is_active(self.offset(marker))).collect()
    }

    fn covering(&self, goals: &str) -> String {
        let goals: Vec<_> = goals.split_whitespace().map(|goal| self.goal(goal)).collect();
        let configurations = Configuration::covering(&self.scan, &self.defines, &goals);
        configurations.iter().map(|configuration| self.seen(configuration)).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn plain_evaluates_as_a_preprocessor_does() {
    let prelude = "#define SUM 1 + 2; #define ALIAS N; #define SELF SELF + 1; #define F(x) x; #define GONE; #undef GONE; \
         #define HAS_N defined(N) && defined N; #define JOIN(a, b) a ## b";
    let true_tests = [
        "_OPENACC >= 201711 && defined _OPENACC",
        "!defined(GONE) && defined(F) && !F && !UNKNOWN",
        "ALIAS == 4 && 3 < N && N != 5 && -N <= -4",
        "SUM * 3 == 7 && SELF == 1",
        "(N << 2 | 1) % 0x10 == 01L && 'a' == 97",
        "N > 9 ? 0 : 1 || 1 / 0",
        "not defined(GONE) and true",
        ".NOT. defined(GONE) .or. 0",
    ];
    let true_calls = ["F(2) == 2", "F(F(N)) == 4", "HAS_N", "JOIN(1, 0) == 10"];
    let false_tests =
        ["0", "N - 4", "GONE", "__has_include(<a/b.h>)", "1 +", "", "defined", "N == 9223372036854775807"];
    for (tests, expected) in [(&true_tests[..], "a"), (&true_calls, "a"), (&false_tests, "b")] {
        for test in tests {
            let file = File::new(&format!("{prelude}; #if {test}; a; #else; b; #endif"), &[("N", "4")]);
            assert_eq!(file.seen(&Configuration::plain(&file.scan, &file.defines)), expected, "{test}");
        }
    }
}

#[test]
fn covering() {
    let table = [
        ("#ifdef X; a; #else; b; #endif", "", "b"),
        ("#if 0; #define X; #endif; #ifdef X; a; #endif; b", "", "b"),
        ("#ifdef X; a; #endif; #ifdef Y; b; #else; c; #endif", "a b c", "ab c"),
        ("#if X > 2; a; #endif; #ifdef X; b; #endif; #if X; c; #endif; #if !defined X; d; #endif", "a", "abc"),
        ("#if X == 1; a; #endif; #if X == 2; b; #endif; #if X >= 2; c; #endif", "a b", "a bc"),
        ("#ifdef X; a; #elif defined Y; b; #endif; #ifdef X; c; #endif", "b c", "b ac"),
        ("#if F(1) > 2; a; #endif; #if !(F( 1 )>2); b; #endif", "a b", "a b"),
        ("#if defined A || defined B; #ifndef A; a; #endif; #endif; #ifdef B; b; #endif", "a", "ab"),
        ("#if defined A || defined P; a; #endif; #ifdef A; b; #endif; #ifdef P; c; #endif", "a", "ac"),
        ("#ifndef H; #define H; a; #ifdef H; b; #endif; #endif; #ifndef H; c; #endif", "a+b", "ab"),
        ("#define X; #ifndef X; a; #endif; #ifdef X; b; #endif", "a", "a"),
        ("#ifdef X; a; #define Y; #endif; #ifdef Y; b; #endif", "a", "ab"),
        ("#if !_OPENACC; a; #endif; #ifdef X; b; #endif; #if _OPENACC; c; #endif", "a b", "bc a"),
        ("#if 0; a; #ifdef X; b; #endif; #endif; #ifdef X; c; #endif; #ifdef _OPENACC; d; #endif", "a+b", "abcd"),
        ("#if 0; a; #endif; #ifdef X; b; #endif", "a b", "b a"),
        ("#ifdef X; #ifndef X; a; #endif; #endif", "a", "a"),
        ("#ifdef X; a; #endif; #ifndef X; b; #endif", "a+b", "b"),
    ];
    for (lines, goals, expected) in table {
        assert_eq!(File::new(lines, &[("P", "1")]).covering(goals), expected, "{lines}");
    }
}

#[test]
fn coexistence() {
    let file = File::new(
        "#ifdef X; a; #else; b; #endif; #if X > 1; c; #endif; #if !_OPENACC; d; #endif; #if 0; e; #endif; \
         #undef X; #ifndef X; f; #endif; g",
        &[],
    );
    let table = [("a+c", true), ("a+f", true), ("g", true), ("a+b", false), ("b+c", false), ("d", false), ("e", false)];
    for (goal, expected) in table {
        assert_eq!(Possibilities::new(&file.scan, &file.defines).can_coexist(&file.goal(goal)), expected, "{goal}");
    }
}

#[test]
fn many_conditionals_are_quick() {
    let repeat = |after: &str| {
        (0..20_000).fold(String::new(), |mut lines, index| {
            write!(lines, "#ifdef X{index}; {after}").unwrap();
            lines
        })
    };
    let nested = repeat("") + &"#endif; ".repeat(20_000);
    for lines in [repeat("#endif; "), format!("#if 0; {nested}#endif"), nested] {
        let file = File::new(&lines, &[]);
        let goals: Vec<_> = (0..20_000).rev().map(|conditional| vec![ArmId { conditional, arm: 0 }]).collect();
        let [only] = &Configuration::covering(&file.scan, &file.defines, &goals)[..] else { panic!() };
        assert!(goals.iter().all(|goal| only.takes(goal[0])));
    }
}

#[test]
fn runaway_tests_are_false() {
    let doubling: String = (0..60).map(|index| format!("#define M{index} M{0} + M{0}; ", index + 1)).collect();
    let deep = format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000));
    let file = File::new(&format!("{doubling}#if M0; a; #elif {deep}; b; #else; c; #endif"), &[]);
    assert_eq!(file.covering(""), "c");
}

fn test_expression() -> impl Strategy<Value = String> {
    "defined [XY]|[XY]|[XY] (<|<=|==|!=|>|>=) [01]|[01] (<|>=) [XY]".prop_recursive(3, 8, 2, |inner| {
        (inner.clone(), "&&|\\|\\||&& !", inner)
            .prop_map(|(left, operator, right)| format!("({left}) {operator}({right})"))
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_search_agrees_with_trying_every_build(first in test_expression(), second in test_expression()) {
        let lines = format!("#if {first}; a; #endif; #if {second}; #else; b; #endif; #if {first}; c; #endif");
        let values = [None, Some("-1"), Some("0"), Some("1"), Some("2")];
        let is_built = values.iter().flat_map(|x| values.iter().map(move |y| [("X", x), ("Y", y)])).any(|macros| {
            let preferred: Vec<_> = macros.iter().filter_map(|&(name, &value)| Some((name, value?))).collect();
            File::new(&lines, &preferred).covering("") == "abc"
        });
        let file = File::new(&lines, &[]);
        prop_assert_eq!(Possibilities::new(&file.scan, &file.defines).can_coexist(&file.goal("a+b")), is_built);
        prop_assert!(!is_built || file.covering("a+b") == "abc");
    }
}
