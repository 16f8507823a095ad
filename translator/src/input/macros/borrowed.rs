//! The directives in the macros of other files. Their definitions are put after the text that uses them, where they are
//! read like the file's own.

use std::path::{Path, PathBuf};

use accomp_grammar::preprocess::Define;
use accomp_host::index::Index;
use accomp_host::text::includes::included_names;

use super::definitions::{Definitions, Reading, headers_of, spells_directive};

#[derive(Default)]
pub struct Borrowed {
    /// The `#define`s, each under the `#if`s that choose it.
    pub lines: String,
    /// Each macro's file and name.
    pub macros: Vec<(PathBuf, String)>,
}

/// The command line may lend them too. Few headers have such macros, and the files that include only others need no closer look.
pub fn may_borrow(index: &Index, path: &Path, source: &str, reading: Reading) -> bool {
    let included = included_names(source).filter_map(|name| Some((index.find_include(path, name)?, Vec::new())));
    index.defines().iter().any(|(name, value)| spells_directive(&Define::given(name, value)))
        || headers_of(index, (path, source), included.collect(), reading)
            .iter()
            .any(|it| it.header.may_define_directive)
}

impl Borrowed {
    pub fn by(index: &Index, path: &Path, source: &str, reading: Reading) -> Self {
        let mut borrowed = Self::default();
        // Each use in Fortran is written out.
        if reading.0.is_fortran() || !may_borrow(index, path, source, reading) {
            return borrowed;
        }
        let definitions = Definitions::seen_by(index, path, source, reading);
        let mut leading = definitions.reached_from(source);
        leading.retain(|name| definitions.leads_to_directive(name));
        // Those that turn words into a string lead to no directive themselves.
        let names = leading.join(" ");
        for name in definitions.reached_from(&names) {
            for known in definitions.named(name) {
                let Some(lender) = known.lender else { continue };
                let opening = known.arms(0).flat_map(|arm| &arm.lines).map(String::as_str);
                let lines = opening.chain([known.definition.line.as_str()]).chain(known.arms(0).map(|_| "#endif"));
                borrowed.lines.extend(lines.flat_map(|line| [line, "\n"]));
                borrowed.macros.extend(leading.contains(&name).then(|| (lender.path.clone(), name.to_owned())));
            }
        }
        borrowed
    }
}
