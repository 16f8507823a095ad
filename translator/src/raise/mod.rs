//! Source syntax to IR: makes every implicit rule of the source model explicit.

mod acc;
mod items;
mod nest;
mod omp;

use accomp_grammar::Model;
use accomp_host::facts::Facts;

use crate::base::diagnostic::Diagnostic;
use crate::base::options::SourceOptions;
use crate::input::regions::Construct;
use crate::ir::{Node, Site};

/// What is translated, or refused, as a whole.
pub struct Unit<'c, 'a> {
    pub site: Site<'a>,
    /// The construct at the site, and all inside it that is not the host's. None if the site has no directive.
    pub parts: Vec<&'c Construct<'a>>,
}

/// What raising needs to know of the source model's directives in the whole file.
pub enum Evidence {
    Acc(acc::Survey),
    Omp(Box<omp::Survey>),
}

impl Evidence {
    pub fn of(facts: &Facts, model: Model, constructs: &[Construct]) -> Self {
        match model {
            Model::Acc => Self::Acc(acc::Survey::of(facts.language, constructs)),
            Model::Omp => Self::Omp(Box::new(omp::Survey::of(facts, constructs))),
        }
    }

    /// The outermost code that concerns a device.
    pub fn units<'c, 'a>(&self, facts: &Facts, constructs: &'c [Construct<'a>]) -> Vec<Unit<'c, 'a>> {
        match self {
            Self::Acc(_) => constructs.iter().map(|it| Unit { site: Site::of(it), parts: it.all() }).collect(),
            Self::Omp(survey) => {
                let outermost = survey.device_constructs(facts, constructs).into_iter();
                outermost.map(|it| Unit { site: Site::of(it), parts: survey.parts(facts, it) }).collect()
            }
        }
    }

    /// The nodes are of no use for a translation if `diagnostics` gains an error.
    pub fn raise<'a>(
        &self,
        facts: &Facts<'a>,
        options: SourceOptions,
        unit: &Unit<'_, 'a>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<Node<'a>> {
        let Some(construct) = unit.parts.first() else { return Vec::new() };
        match self {
            Self::Acc(survey) => acc::raise(facts, survey, options, construct, diagnostics),
            Self::Omp(survey) => omp::raise(facts, survey, options, construct, diagnostics),
        }
    }
}
