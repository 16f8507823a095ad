//! How each directive of the source model fared.

use std::iter::Sum;
use std::ops::AddAssign;

use accomp_grammar::Span;
use accomp_mappings::Code;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// The whole directive, in the file's decoded text.
    pub span: Span,
    /// Such as `parallel loop`, for its end directive too. None if the name could not be read.
    pub construct: Option<String>,
    pub outcome: Outcome,
    /// The codes of the errors that refuse it, or else of the warnings that state its assumptions. Ordered.
    pub causes: Vec<Code>,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// It stands in an arm that the user's build leaves out.
    Inactive,
    Exact,
    Assumed,
    Refused,
}

/// Numbers of directives, end directives included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub exact: usize,
    pub assumed: usize,
    pub refused: usize,
    /// These are not in the total.
    pub inactive: usize,
}

impl Verdict {
    pub fn count(&self) -> Counts {
        let [exact, assumed, refused, inactive] =
            [Outcome::Exact, Outcome::Assumed, Outcome::Refused, Outcome::Inactive]
                .map(|it| (it == self.outcome).into());
        Counts { exact, assumed, refused, inactive }
    }

    /// Takes in what one more build found. The worst outcome counts.
    pub(crate) fn join(&mut self, outcome: Outcome, causes: impl Iterator<Item = Code>) {
        if outcome > self.outcome {
            self.outcome = outcome;
            self.causes.clear();
        }
        if outcome == self.outcome {
            self.causes.extend(causes);
            self.causes.sort();
            self.causes.dedup();
        }
    }
}

impl Counts {
    pub fn of(verdicts: &[Verdict]) -> Self {
        verdicts.iter().map(Verdict::count).sum()
    }

    pub fn total(self) -> usize {
        self.exact + self.assumed + self.refused
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.exact += other.exact;
        self.assumed += other.assumed;
        self.refused += other.refused;
        self.inactive += other.inactive;
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}
