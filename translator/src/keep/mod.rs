//! Both models in one source. A run takes out the lines that the last one generated, translates what is left, and
//! merges the translation back in beside it.
//!
//! ```text
//! lines → sheet → stripped → translation → merge → slots → pairing → losses → weave, or finish
//! ```

mod finish;
mod hunks;
mod lines;
mod losses;
mod marks;
mod merge;
mod pairing;
mod refresh;
mod role;
mod run;
mod saved;
mod sheet;
mod shield;
mod sites;
mod slots;
mod stripped;
mod twins;
mod weave;
mod wording;

use accomp_grammar::Model;

use crate::document::Document;
use crate::{Index, Input, Options, Translation};
pub use marks::has_marks;
pub use merge::merge;
pub use run::translate;
pub use stripped::{strip, without_generated_lines};
pub use twins::Twins;

/// The new text, unless the whole file is refused.
pub type Translated = (Option<String>, Translation);

/// A file, and the means to translate a text of it that has no generated lines.
pub struct Stages<'a> {
    pub input: Input<'a>,
    pub options: Options,
    pub index: &'a Index<'a>,
    pub translate: &'a dyn Fn(&Document, Options) -> Translated,
}

/// What `!$ ` adds to a line of free-form Fortran.
pub const SENTINEL_WIDTH: usize = 3;

/// The line that opens what only a build for the target model sees. A build for neither model sees the source.
pub fn only_with(to: Model) -> &'static str {
    match to {
        Model::Omp => "#if defined(_OPENMP) && !defined(_OPENACC)",
        Model::Acc => "#ifdef _OPENACC",
    }
}

fn only_without(to: Model) -> &'static str {
    match to {
        Model::Omp => "#if defined(_OPENACC) || !defined(_OPENMP)",
        Model::Acc => "#ifndef _OPENACC",
    }
}

/// The letters that start a preprocessor line.
fn keyword_of(line: &str) -> &str {
    let rest = line.trim_start_matches(['#', ' ', '\t']);
    rest.split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or(rest)
}
