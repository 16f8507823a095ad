//! What a configuration assumes of macros.

use foldhash::HashMap;

/// What a test asks about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject<'a> {
    /// Each `#define` or `#undef` starts a new version of a macro, which may differ from the last in any way.
    Macro { name: &'a str, version: usize },
    /// An expression that is not taken apart, such as `A + B > 2`. It is known by the first spelling met.
    Opaque(&'a str),
}

#[derive(Clone, Copy, Debug)]
pub enum Claim {
    /// The macro is defined, or the opaque expression is true.
    Defined,
    AtLeast(i64),
}

/// What is assumed of one subject. An undefined macro has the value 0.
#[derive(Clone, Copy, Debug)]
pub struct Fact {
    pub defined: Option<bool>,
    least: i64,
    most: i64,
}

impl Fact {
    const UNKNOWN: Self = Self { defined: None, least: i64::MIN, most: i64::MAX };
    pub const UNDEFINED: Self = Self { defined: Some(false), ..Self::UNKNOWN };
    pub const POSITIVE: Self = Self { defined: Some(true), least: 1, ..Self::UNKNOWN };

    /// Any value but a plain number stays open: it may name other macros, and a negative one may be compared as unsigned.
    pub fn defined_as(number: Option<i64>) -> Self {
        Self { defined: Some(true), least: number.unwrap_or(i64::MIN), most: number.unwrap_or(i64::MAX) }
    }

    /// The possible value that is nearest to `value`.
    pub fn nearest(self, value: i64) -> i64 {
        value.max(self.least).min(self.most)
    }

    /// `None` if the claim contradicts the fact.
    pub fn with(self, claim: Claim, holds: bool) -> Option<Self> {
        let fact = match claim {
            Claim::Defined if self.defined == Some(!holds) => return None,
            Claim::Defined => Self { defined: Some(holds), ..self },
            Claim::AtLeast(bound) if holds => Self { least: self.least.max(bound), ..self },
            Claim::AtLeast(bound) => Self { most: self.most.min(bound.checked_sub(1)?), ..self },
        };
        (fact.least <= fact.most && (fact.defined != Some(false) || fact.nearest(0) == 0)).then_some(fact)
    }
}

#[derive(Clone, Default)]
pub struct Facts<'a> {
    facts: HashMap<Subject<'a>, Fact>,
}

impl<'a> Facts<'a> {
    pub fn about(&self, subject: Subject<'a>) -> Fact {
        self.facts.get(&subject).copied().unwrap_or(Fact::UNKNOWN)
    }

    pub fn set(&mut self, subject: Subject<'a>, fact: Fact) {
        self.facts.insert(subject, fact);
    }
}
