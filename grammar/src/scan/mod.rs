//! Finds directives and preprocessor lines in a source file, without parsing its code.

mod c;
mod continuation;
mod fixed;
mod fortran;
mod join;
mod lines;
mod macros;
mod operators;
mod preprocessor;
#[cfg(test)]
mod tests;

use foldhash::HashMap;

use crate::preprocess::Define;
use crate::{Language, LogicalText, Model, Span, Text};
pub use continuation::{CodeLine, Form, Inset, Joint, LineReader};
pub use fixed::{Columns, columns as fixed_columns, is_comment as is_fixed_comment, width as fixed_width};
pub use lines::{comment_start as fortran_comment_start, physical_lines, physical_lines_to};

/// The last column of standard fixed form.
pub const STANDARD_FIXED_WIDTH: usize = 72;

/// What one pass over a file's bytes finds, in every arm of every `#if`. Each list is in source order.
#[derive(Debug, Default)]
pub struct Scan {
    pub preprocessor: Vec<PreprocessorLine>,
    pub conditionals: Vec<Conditional>,
    pub sentinel_lines: Vec<SentinelLine>,
    /// The last column that is read in fixed form: 72, or at least 132 if the file's code plainly runs past 72.
    pub fixed_width: usize,
    /// Directives that are the same in every configuration that sees them.
    pub(crate) complete: Vec<RawDirective>,
    /// `_Pragma` operators and calls of macros that may lead to one, outside of definitions.
    pub(crate) calls: Vec<macros::Call>,
    /// Whether there is a call, or a directive in a definition.
    pub(crate) has_operators: bool,
    /// The macros that turn their argument into a directive, and do nothing else.
    pub(crate) stringifying: Vec<String>,
    /// For each macro, the places in `preprocessor` of the lines that define or undefine it.
    macro_changes: HashMap<String, Vec<usize>>,
    pub(crate) fortran: join::Lines,
    pub(crate) spans: Vec<(Model, Span)>,
}

/// Scans a file. Never fails: what is neither a directive nor a preprocessor line is code.
pub fn scan(source: &str, language: Language) -> Scan {
    let mut scan = Scan { fixed_width: STANDARD_FIXED_WIDTH, ..Scan::default() };
    let mut lines = preprocessor::Collector::default();
    match language {
        Language::C | Language::Cpp => scan.complete = c::pragmas(source, &mut lines),
        Language::FreeFortran => fortran::read(source, None, &mut lines, &mut scan),
        Language::FixedFortran => {
            scan.fixed_width = fixed::width(source);
            fortran::read(source, Some(scan.fixed_width), &mut lines, &mut scan);
        }
    }
    (scan.preprocessor, scan.conditionals) = lines.finish(source.len());
    if !language.is_fortran() {
        macros::read(source, &mut scan);
    }
    scan.spans.extend(scan.complete.iter().map(|raw| (raw.model, raw.span)));
    scan.spans.sort_by_key(|&(model, span)| (span, model.sentinel()));
    scan.spans.dedup();
    scan.macro_changes = macro_changes(&scan.preprocessor);
    scan
}

fn macro_changes(lines: &[PreprocessorLine]) -> HashMap<String, Vec<usize>> {
    let mut changes: HashMap<_, Vec<_>> = HashMap::default();
    for (place, line) in lines.iter().enumerate() {
        if let PreprocessorKind::Define(Define { name, .. }) | PreprocessorKind::Undefine(name) = &line.kind {
            changes.entry(name.text.clone()).or_default().push(place);
        }
    }
    changes
}

impl Scan {
    pub fn changes_macros(&self) -> bool {
        !self.macro_changes.is_empty()
    }

    /// The lines, in all arms, that start before `offset` and define or undefine a macro.
    pub fn changes_of_macro(
        &self,
        name: &str,
        offset: usize,
    ) -> impl DoubleEndedIterator<Item = &PreprocessorLine> + ExactSizeIterator + use<'_> {
        let all = self.macro_changes.get(name).map(Vec::as_slice).unwrap_or_default();
        let earlier = &all[..all.partition_point(|&place| self.preprocessor[place].span.start < offset)];
        earlier.iter().map(|&place| &self.preprocessor[place])
    }

    pub(crate) fn directives_where(&self, source: &str, is_active: &dyn Fn(usize) -> bool) -> Vec<RawDirective> {
        let mut directives = self.fortran.join(source, is_active);
        directives.extend(self.complete.iter().filter(|raw| is_active(raw.span.start)).cloned());
        directives.extend(macros::directives(source, self, is_active));
        directives.sort_by_key(|raw| raw.position().start);
        directives
    }

    /// Every piece of a directive, in all arms and in source order: each line of a Fortran directive, a whole
    /// `#pragma`, a `_Pragma(...)`, and a macro call that expands to a directive. None of it is host code.
    ///
    /// A call that can expand to directives of either model is listed once for each.
    pub fn directive_spans(&self) -> impl Iterator<Item = (Model, Span)> {
        self.spans.iter().copied()
    }

    /// The calls that `directive_spans` leaves out because they expand to host code as well as to a directive.
    pub fn calls_with_code(&self) -> impl Iterator<Item = (Model, Span)> {
        let calls = self.calls.iter().filter(|call| call.holds_code);
        calls.flat_map(|call| call.models.iter().map(|&model| (model, call.span)))
    }

    /// Whether the macro call at `span` is at most one directive, of one model, in every configuration.
    pub fn call_is_one_directive(&self, span: Span) -> bool {
        let call = self.calls.binary_search_by_key(&span, |call| call.span).map(|index| &self.calls[index]);
        call.is_ok_and(|call| !call.holds_code && !call.holds_several && call.models.len() == 1)
    }

    /// Whether `offset` is in one of the `directive_spans`.
    pub fn is_in_directive(&self, offset: usize) -> bool {
        let after = self.spans.partition_point(|(_, span)| span.start <= offset);
        self.spans[..after].last().is_some_and(|(_, span)| span.holds(offset))
    }

    /// The preprocessor line that holds `offset`.
    pub fn preprocessor_line_at(&self, offset: usize) -> Option<&PreprocessorLine> {
        let after = self.preprocessor.partition_point(|line| line.span.start <= offset);
        self.preprocessor[..after].last().filter(|line| line.span.holds(offset))
    }

    /// The name in each `#include`, with its line.
    pub fn includes(&self) -> impl Iterator<Item = (&Text, Span)> {
        self.preprocessor.iter().filter_map(|line| match &line.kind {
            PreprocessorKind::Include { name, .. } => Some((name, line.span)),
            _ => None,
        })
    }

    /// The Fortran line at `offset`, if it has a sentinel that is not a directive's.
    pub fn sentinel_line_at(&self, offset: usize) -> Option<&SentinelLine> {
        let earlier = &self.sentinel_lines[..self.sentinel_lines.partition_point(|it| it.line.start <= offset)];
        earlier.last().filter(|it| it.line.holds(offset))
    }

    /// The lines of all `#pragma` and Fortran directives, in all arms.
    pub fn directive_lines(&self) -> impl Iterator<Item = &DirectiveLine> {
        self.complete.iter().flat_map(|raw| &raw.lines).chain(self.fortran.layouts().map(|(_, line)| line))
    }

    /// Where the lines start that continue a directive.
    pub fn continuations(&self) -> impl Iterator<Item = usize> {
        let pairs = self.directive_lines().zip(self.directive_lines().skip(1));
        let continuing = pairs.filter(|(last, line)| last.trailing_mark.or(line.leading_mark).is_some());
        continuing.map(|(_, line)| line.span.start)
    }
}

/// The model whose sentinel is `word`.
fn model_named(word: &str) -> Option<Model> {
    [Model::Acc, Model::Omp].into_iter().find(|model| model.sentinel() == word)
}

fn flaw(reason: &str, span: Span) -> Option<Text> {
    Some(Text { text: reason.to_owned(), span })
}

/// A directive whose continuation lines are joined but whose words are not yet parsed.
#[derive(Clone, Debug)]
pub struct RawDirective {
    pub model: Model,
    pub carrier: Carrier,
    pub placement: Placement,
    /// From the `#`, the `!` or the `_Pragma` to the end of the last line, or to the closing parenthesis.
    pub span: Span,
    /// What follows the sentinel. Comments are blanks.
    pub text: LogicalText,
    /// Why a compiler would reject the directive's layout, such as a continuation with nothing after it.
    pub flaw: Option<Text>,
    /// Its lines in this configuration. An operator or a macro's argument counts as one line.
    pub lines: Vec<DirectiveLine>,
}

/// The parts of one line of a directive, in order. A line break inside a C comment does not end a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DirectiveLine {
    /// From the `#`, the `!` or the `_Pragma` to the end, without the line break.
    pub span: Span,
    /// The letters `acc` or `omp`. A continuation line in C has none.
    pub sentinel: Option<Span>,
    /// The `&`, or the character in column 6, that makes this a continuation line.
    pub leading_mark: Option<Span>,
    /// The directive's words with the blanks around them, and in C the comments between them.
    pub words: Span,
    /// The `&` or backslash that continues the directive.
    pub trailing_mark: Option<Span>,
    pub comment: Option<Span>,
    /// What stands in column 73 and up, where those are not read.
    pub sequence_field: Option<Span>,
}

impl RawDirective {
    /// Where the directive takes effect.
    pub fn position(&self) -> Span {
        match self.placement {
            Placement::Expansion { call } => call,
            Placement::Code | Placement::Definition => self.span,
        }
    }
}

/// The host-language form that holds a directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    /// `#pragma acc ...`
    Pragma,
    /// `!$acc ...` in either Fortran source form.
    Comment,
    /// `_Pragma("acc ...")`
    Operator,
    /// `PRAGMA(acc ...)`, where `PRAGMA` hands its argument to `_Pragma`.
    MacroArgument,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Code,
    /// In the body of a `#define`.
    Definition,
    /// A use of such a macro. The directive's span and origins are the definition's, and its text has the
    /// call's arguments in place of the parameters.
    Expansion {
        call: Span,
    },
}

/// A Fortran line that is a comment to some compilers and code to others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SentinelLine {
    pub kind: SentinelKind,
    pub sentinel: Span,
    pub line: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SentinelKind {
    /// `!$ code` for OpenMP, `!@acc code` for OpenACC.
    Code(Model),
    /// `!@cuf code`
    CudaCode,
    /// `!$cuf kernel do`
    CudaKernel,
}

/// A line that starts with `#`, with its continuations. OpenACC and OpenMP pragmas are not among them.
#[derive(Clone, Debug)]
pub struct PreprocessorLine {
    /// From the `#` to the end of the last line, without its line break.
    pub span: Span,
    pub kind: PreprocessorKind,
}

#[derive(Clone, Debug)]
pub enum PreprocessorKind {
    /// `name` is without its quotes or angle brackets.
    Include {
        name: Text,
        angled: bool,
    },
    /// An `#include` whose name a macro gives.
    ComputedInclude,
    Define(Define),
    Undefine(Text),
    /// `#if`, `#ifdef`, `#ifndef`, `#elif`, `#else` or `#endif`.
    Conditional,
    Other,
}

/// An `#if` with its `#elif` and `#else` arms.
#[derive(Clone, Debug)]
pub struct Conditional {
    pub arms: Vec<Arm>,
    /// From the `#if` to the end of the `#endif` line, or to the end of the file if that is missing.
    pub span: Span,
    pub parent: Option<ArmId>,
}

impl Conditional {
    /// Whether it is a `#:if`, whose tests are Python.
    pub fn is_fypp(&self, source: &str) -> bool {
        self.span.of(source).starts_with("#:")
    }
}

#[derive(Clone, Debug)]
pub struct Arm {
    /// The `#if`, `#elif` or `#else` line.
    pub line: Span,
    pub test: Test,
    /// From the end of `line` to the `#` of the next arm or of the `#endif`.
    pub body: Span,
}

#[derive(Clone, Debug)]
pub enum Test {
    Expression(LogicalText),
    Defined(Text),
    Undefined(Text),
    Else,
}

/// An arm of `Scan::conditionals[conditional]`. The index one past the last arm is the missing `#else`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArmId {
    pub conditional: usize,
    pub arm: usize,
}

impl Scan {
    /// The `#if` arms around `offset`, innermost first.
    pub fn arms_around(&self, offset: usize) -> impl Iterator<Item = ArmId> {
        std::iter::successors(self.arm_at(offset), |arm| self.conditionals[arm.conditional].parent)
    }

    /// The innermost arm whose body holds `offset`.
    pub fn arm_at(&self, offset: usize) -> Option<ArmId> {
        let mut next = self.conditionals.partition_point(|it| it.span.start <= offset).checked_sub(1);
        while let Some(index) = next {
            let conditional = &self.conditionals[index];
            if let Some(arm) = conditional.arms.iter().position(|arm| arm.body.holds(offset)) {
                return Some(ArmId { conditional: index, arm });
            }
            next = conditional.parent.map(|parent| parent.conditional);
        }
        None
    }
}
