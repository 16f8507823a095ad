//! The builds in which a definition holds, as a formula that can be compared, shortened and written after an `#if`.

use std::fmt;

use accomp_grammar::scan::Scan;
use accomp_grammar::{Model, is_in_word, words};

use crate::input::guards::{ACC_VERSION, HOST_MACRO, condition, offloading_guard};

/// A longer test is not taken apart.
const MAX_LENGTH: usize = 1000;
/// The cases that one question may look at.
const MAX_CASES: usize = 2048;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Tests with different spellings count as independent.
    Test(String),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}
use Condition::{All, Any, Not, Test};

impl Condition {
    pub const ALWAYS: Self = All(Vec::new());
    pub const NEVER: Self = Any(Vec::new());

    pub fn defined(name: &str) -> Self {
        Test(format!("defined({name})"))
    }

    /// That of the last of a conditional's first arms, given their tests. An `#else` has none.
    pub fn of_arm(tests: &[Option<String>]) -> Self {
        let mut tests = tests.iter().map(|test| test.as_deref().map_or(Self::ALWAYS, Self::parse));
        let own = tests.next_back();
        Self::all(tests.map(Self::negated).chain(own))
    }

    /// That of all the arms around a place.
    pub fn around(scan: &Scan, offset: usize) -> Self {
        Self::all(scan.arms_around(offset).map(|id| {
            let arms = &scan.conditionals[id.conditional].arms[..=id.arm];
            Self::of_arm(&Vec::from_iter(arms.iter().map(|arm| condition(&arm.test))))
        }))
    }

    fn parse(text: &str) -> Self {
        let text = text.trim();
        if text.len() > MAX_LENGTH || split(text, "?").len() > 1 || text == offloading() {
            return Test(text.to_owned());
        }
        if text == format!("!defined(_OPENMP) || defined({HOST_MACRO})") {
            return Test(offloading()).negated();
        }
        if let parts @ [_, _, ..] = &split(text, "||")[..] {
            return Self::any(parts.iter().map(|it| Self::parse(it)));
        }
        if let parts @ [_, _, ..] = &split(text, "&&")[..] {
            return Self::all(parts.iter().map(|it| Self::parse(it)));
        }
        match (text.strip_prefix('!'), Vec::from_iter(words(text)).as_slice()) {
            _ if !is_primary(text) => Test(Vec::from_iter(text.split_whitespace()).join(" ")),
            (Some(operand), _) => Self::parse(operand).negated(),
            _ if let Some(inner) = text.strip_prefix('(').and_then(|it| it.strip_suffix(')')) => Self::parse(inner),
            (_, ["defined", name]) => Self::defined(name),
            _ => text.parse::<u64>().map_or_else(|_| Test(text.to_owned()), |value| Self::constant(value != 0)),
        }
    }

    fn constant(holds: bool) -> Self {
        if holds { Self::ALWAYS } else { Self::NEVER }
    }

    pub fn negated(self) -> Self {
        match self {
            Test(_) => Not(Box::new(self)),
            Not(test) => *test,
            All(parts) => Any(parts.into_iter().map(Self::negated).collect()),
            Any(parts) => All(parts.into_iter().map(Self::negated).collect()),
        }
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for part in parts {
            match part {
                All(inner) => flat.extend(inner),
                _ if part == Self::NEVER => return part,
                _ => flat.push(part),
            }
        }
        if flat.len() == 1 { flat.remove(0) } else { All(flat) }
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::all(parts.into_iter().map(Self::negated)).negated()
    }

    pub fn and(&self, other: &Self) -> Self {
        Self::all([self.clone(), other.clone()])
    }

    /// In the builds that have only this model.
    pub fn with_model(&self, model: Model) -> Self {
        let value = |name: &str| match name {
            _ if name == model.guard() => ACC_VERSION.parse::<u64>().ok(),
            _ => [model.other().guard(), HOST_MACRO].contains(&name).then_some(0),
        };
        self.with(&|test| match Vec::from_iter(words(test))[..] {
            [_, _, _, HOST_MACRO] if test == offloading() => Some(true),
            ["defined", name] => Some(value(name)? != 0),
            [name] if name == test => Some(value(name)? != 0),
            [name, number] => {
                let operator = test.strip_prefix(name)?.strip_suffix(number)?.trim();
                let order = value(name)?.cmp(&number.trim_end_matches('L').parse().ok()?);
                let answers =
                    [(">=", order.is_ge()), (">", order.is_gt()), ("<", order.is_lt()), ("<=", order.is_le())];
                answers.into_iter().find(|it| it.0 == operator).map(|it| it.1)
            }
            _ => None,
        })
    }

    fn with(&self, answer: &dyn Fn(&str) -> Option<bool>) -> Self {
        match self {
            Test(test) => answer(test).map_or_else(|| self.clone(), Self::constant),
            Not(test) => test.with(answer).negated(),
            All(parts) => Self::all(parts.iter().map(|it| it.with(answer))),
            Any(parts) => Self::any(parts.iter().map(|it| it.with(answer))),
        }
    }

    fn first_test(&self) -> Option<&str> {
        match self {
            Test(test) => Some(test),
            Not(test) => test.first_test(),
            All(parts) | Any(parts) => parts.iter().find_map(Self::first_test),
        }
    }

    /// One that is too tangled to decide counts as possible.
    pub fn is_possible(&self) -> bool {
        let mut pending = vec![self.with(&|_| None)];
        for _ in 0..MAX_CASES {
            let Some(case) = pending.pop() else { return false };
            match case.first_test() {
                Some(test) => pending.extend([false, true].map(|holds| case.with(&|it| (it == test).then_some(holds)))),
                None if case == Self::ALWAYS => break,
                None => {}
            }
        }
        true
    }

    pub fn implies(&self, other: &Self) -> bool {
        !self.and(&other.clone().negated()).is_possible()
    }

    /// Without what goes without saying where `known` holds.
    pub fn given(&self, known: &Self) -> Self {
        match self {
            _ if known.implies(self) => Self::ALWAYS,
            _ if !known.and(self).is_possible() => Self::NEVER,
            All(parts) => {
                let mut parts = parts.clone();
                for at in (0..parts.len()).rev() {
                    let part = std::mem::replace(&mut parts[at], Self::ALWAYS);
                    parts[at] = part.given(&known.and(&Self::all(parts.clone())));
                }
                Self::all(parts)
            }
            Any(_) => self.clone().negated().given(known).negated(),
            Test(_) | Not(_) => self.clone(),
        }
    }
}

/// What a translation has put in place of a test for OpenACC. A later run still has to find the directives under it.
fn offloading() -> String {
    offloading_guard().trim_start_matches("#if ").to_owned()
}

/// The parts between the operators that no parentheses enclose.
fn split<'t>(text: &'t str, operator: &str) -> Vec<&'t str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0_isize);
    for (at, character) in text.char_indices() {
        depth += isize::from(character == '(') - isize::from(character == ')');
        if depth == 0 && at >= start && text[at..].starts_with(operator) {
            parts.push(&text[start..at]);
            start = at + operator.len();
        }
    }
    parts.push(&text[start..]);
    parts
}

/// Whether no binary operator stands outside of parentheses.
fn is_primary(text: &str) -> bool {
    let mut depth = 0_isize;
    text.trim_start_matches(['!', ' ']).chars().all(|character| {
        depth += isize::from(character == '(') - isize::from(character == ')');
        depth > 0 || character == ')' || character.is_whitespace() || is_in_word(character)
    })
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let operand = |it: &Self| match it {
            Test(test) if !is_primary(test) => format!("({it})"),
            All(_) | Any(_) => format!("({it})"),
            Test(_) | Not(_) => it.to_string(),
        };
        match self {
            Test(test) => out.write_str(test),
            Not(test) => write!(out, "!{}", operand(test)),
            All(parts) | Any(parts) if parts.is_empty() => write!(out, "{}", u8::from(*self == Self::ALWAYS)),
            All(parts) => out.write_str(&Vec::from_iter(parts.iter().map(operand)).join(" && ")),
            Any(parts) => out.write_str(&Vec::from_iter(parts.iter().map(operand)).join(" || ")),
        }
    }
}

#[test]
fn an_arm_is_reduced_to_what_the_model_leaves_open() {
    let short = |tests: &[&str], model| {
        let tests = Vec::from_iter(tests.iter().map(|it| Some(it.to_string())));
        Condition::of_arm(&tests).with_model(model).given(&Condition::ALWAYS).to_string()
    };
    let arms = ["defined(GPU) && defined OMP && defined(_OPENMP)", "defined(GPU) && !(defined(OMP)) && _OPENACC"];
    assert_eq!(short(&arms, Model::Acc), "defined(GPU) && !defined(OMP)");
    assert_eq!(short(&arms, Model::Omp), "0");
    assert_eq!(short(&["(_OPENMP >= 201307) || (V >= 16)"], Model::Omp), "1");
    assert_eq!(short(&["A && V > 1", "A"], Model::Acc), "!(V > 1) && A");
    assert_eq!(short(&["!A == B", "C ? D || E : F"], Model::Acc), "!(!A == B) && (C ? D || E : F)");
}
