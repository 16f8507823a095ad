//! Translates one file between OpenACC and OpenMP target. It reads and writes nothing itself.
//!
//! This crate is a part of `accomp`, released in step with it, and its items are no interface for other programs.

mod allocations;
mod analysis;
mod builds;
mod check;
mod comments;
mod diagnostic;
mod document;
mod edit;
mod fences;
mod file;
mod fmt;
mod fragments;
mod glance;
mod guards;
mod host;
mod host_threads;
mod ir;
mod keep;
mod landmarks;
mod language;
mod limits;
mod lower;
mod one_region;
mod pipeline;
mod plan;
mod print;
mod project;
mod prototypes;
mod raise;
mod regions;
mod rewrite;
mod runtime;
mod scalarize;
mod source;
mod stage;
mod stretches;
mod verdict;

use std::path::{Path, PathBuf};

pub use accomp_grammar::{Language, Model, Span};
use accomp_mappings::profile::Capabilities;
pub use check::check;
pub use diagnostic::{Diagnostic, Fix};
pub use document::may_have_directives;
pub use edit::Edit;
pub use fmt::{Indent, LetterCase, Style, format};
pub use glance::{first_directive, included_names, uses_support_file};
pub use host::{Index, Sources};
pub use language::{detect_language, is_source_path};
pub use one_region::{Counterpart, RegionTranslation, translate_region};
pub use project::translate;
pub use runtime::{SupportFile, is_support_file};
pub use source::wide_encoding;
pub use verdict::{Counts, Outcome, Verdict};

/// Trees are walked by recursion up to a fixed depth. A thread that translates needs this much stack.
pub const STACK_SIZE: usize = 64 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub to: Model,
    /// Without one: 72 in fixed form, 132 in free form and in C.
    pub line_length: Option<usize>,
    pub queued_work: QueuedWork,
    pub memory: Memory,
    /// Those of the compiler for the file's language.
    pub capabilities: Capabilities,
    /// The translation is written beside its source.
    pub keeps_source: bool,
}

/// Whether the device can use the host's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Memory {
    #[default]
    Separate,
    Unified,
}

impl Options {
    /// The defaults of the command line.
    pub fn new(to: Model, language: Language) -> Self {
        let capabilities = accomp_mappings::profile::Profile::default().compiler(language.is_fortran()).capabilities;
        let (queued_work, memory) = Default::default();
        Self { to, line_length: None, queued_work, memory, capabilities, keeps_source: false }
    }
}

/// What becomes of work that the source puts on a queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum QueuedWork {
    #[default]
    Synchronous,
    Kept,
}

#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub path: &'a Path,
    pub language: Language,
    pub bytes: &'a [u8],
}

#[derive(Debug, Default)]
pub struct Translation {
    /// The new file, if it differs from the old one.
    pub output: Option<Vec<u8>>,
    /// Ordered by position.
    pub diagnostics: Vec<Diagnostic>,
    /// The decoded input, which the spans of the diagnostics point into. Empty if there are none.
    pub text: String,
    /// One for each directive of the source model, end directives included. Ordered by position.
    pub verdicts: Vec<Verdict>,
    /// Files that the output needs in its own folder.
    pub support_files: Vec<SupportFile>,
    /// The other files whose text bore on it.
    pub files_read: Vec<PathBuf>,
}

impl Translation {
    pub fn counts(&self) -> Counts {
        self.verdicts.iter().map(|verdict| verdict.outcome).sum()
    }
}

/// A file's bytes as the text that spans point into.
pub fn decode(bytes: &[u8]) -> String {
    source::decode(bytes).0
}
