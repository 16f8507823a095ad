//! Translates each use of a runtime library's name, and finds what the result needs.

use std::collections::BTreeSet;

use accomp_grammar::scan::{ArmId, SentinelKind};
use accomp_grammar::syntax::Leaf;
use accomp_grammar::{Model, Span};
use accomp_host::text::stretches::Stretches;
use accomp_mappings::Code;
use accomp_mappings::runtime::Side;
use foldhash::HashSet;

use super::line_lengths::LineLengths;
use super::risks;
use crate::base::diagnostic::Diagnostic;
use crate::base::edit::Edit;
use crate::infer::calls;
use crate::infer::entries::{self, Outcome};
use crate::input::guards::{ACC_VERSION, HOST_MACRO};
use crate::runtime::audience::Audience;
use crate::runtime::calls::Rule;
use crate::runtime::imports::{Need, asks_for_openmp_alone};
use crate::runtime::names::{Names, Word};
use crate::runtime::source::Source;
use crate::runtime::usage::{Usage, WrittenName};

#[derive(Default)]
pub struct Uses {
    pub edits: Vec<Edit>,
    pub needs: Vec<Need>,
    pub diagnostics: Vec<Diagnostic>,
    /// The places of names that the source model's library still has to provide.
    pub kept: BTreeSet<usize>,
}

pub struct Editor<'a> {
    source: &'a Source<'a>,
    names: &'a Names,
    /// What the translation of directives replaces, and the regions that it refuses.
    replaced: &'a Stretches,
    refused: &'a Stretches,
    /// Code that may come to stand directly inside `teams`.
    in_teams: Stretches,
    rules: Vec<Rule>,
    pub lengths: LineLengths<'a>,
    /// The tokens that rewritten calls have replaced.
    done: HashSet<usize>,
    /// The places of the calls that take their counted form.
    counted: HashSet<usize>,
    /// What is said once for a file.
    said: HashSet<&'static str>,
    pub uses: Uses,
}

impl<'a> Editor<'a> {
    pub fn new(usage: &'a Usage, lengths: LineLengths<'a>, replaced: &'a Stretches, refused: &'a Stretches) -> Self {
        let Usage { source, names, .. } = usage;
        let (in_teams, rules) = (in_teams(source), Rule::all(source));
        let (done, counted, said, uses) = Default::default();
        Self { source, names, replaced, refused, in_teams, rules, lengths, done, counted, said, uses }
    }

    /// Translates the words of the code, by the index of their tokens. `supported` is where an earlier run has
    /// provided the support library.
    pub fn code(&mut self, words: &[(usize, Word)], supported: &Stretches) {
        let span = |index: usize| self.source.tokens.span(index..index + 1);
        let is_open = |&&(index, _): &&(usize, Word)| !self.replaced.overlap(span(index));
        let (settled, open): (Vec<_>, Vec<_>) =
            words.iter().filter(is_open).partition(|(index, _)| supported.overlap(span(*index)));
        for &(index, word) in &settled {
            self.stays(word, span(index));
        }
        if self.source.to() == Side::Omp {
            self.check_calls(words, supported);
        } else if self.source.is_fortran() && !words.is_empty() {
            for (_, facts) in self.source.builds().filter(|(build, _)| !build.is_host_only) {
                self.uses.diagnostics.extend(calls::all(facts).iter().filter_map(|it| risks::of_object(facts, it)));
            }
        }
        // A rule with `unless` comes second, as what it fears may have been part of another call.
        for &(index, word) in &open {
            self.rewrite_call(index, word, None);
        }
        let left: HashSet<&str> =
            words.iter().filter(|(index, _)| !self.done.contains(index)).map(|(_, word)| word.name.text).collect();
        for &(index, word) in &open {
            self.rewrite_call(index, word, Some(&left));
        }
        for &(index, word) in open.iter().filter(|(index, _)| !self.done.contains(index)).collect::<Vec<_>>() {
            self.name(word, span(index));
        }
    }

    /// Reports the calls that only OpenACC's own library can answer, and finds those whose references are counted.
    fn check_calls(&mut self, words: &[(usize, Word)], supported: &Stretches) {
        let source = self.source;
        let spelt: HashSet<&str> = words.iter().map(|(_, word)| word.name.text).collect();
        let is_named = |name: &str| spelt.contains(name) || is_named_elsewhere(source, name);
        for (_, facts) in source.builds().filter(|(build, _)| !spelt.is_empty() && !build.is_host_only) {
            for call in calls::all(facts).iter().filter(|it| spelt.contains(it.key.as_str())) {
                self.uses.diagnostics.extend(risks::of(facts, call, is_named));
                match entries::outcome(facts, call.span, None) {
                    Outcome::Plain => {}
                    // An earlier run has left this call, or has written it for a construct.
                    _ if supported.overlap(call.span) => {}
                    Outcome::Risk(risk) => self.uses.diagnostics.push(risk),
                    _ => self.counted.extend(entries::has_counted_form(&call.key).then_some(call.span.start)),
                }
            }
        }
    }

    /// Without the names that are `left` in the file, only rules that do not depend on them apply.
    fn rewrite_call(&mut self, index: usize, word: Word, left: Option<&HashSet<&str>>) {
        let source = self.source;
        let span = source.tokens.span(index..index + 1);
        let may_reach_stub = self.names.has_stub(word)
            || (self.names.has_stub_header && Audience::at(source, span.start) == Audience::All);
        if self.done.contains(&index) || may_reach_stub || self.refused.overlap(span) {
            return;
        }
        let is_in_teams = self.in_teams.overlap(span);
        let applies = |rule: &&Rule| {
            let is_safe = |name: &String| left.is_some_and(|left| !left.contains(name.as_str()));
            rule.row.unless.iter().all(is_safe) && !(rule.row.outside_teams && is_in_teams)
        };
        let fits = |rule: &Rule| {
            rule.apply(source, index).filter(|_| !rule.row.unless.iter().any(|name| is_named_elsewhere(source, name)))
        };
        let Some(call) = self.rules.iter().filter(applies).find_map(fits) else { return };
        let is_free = !self.replaced.overlap(source.tokens.span(call.tokens))
            && !call.pieces.iter().cloned().flatten().any(|index| self.done.contains(&index));
        if !is_free || !self.lengths.take(&call.edits) {
            return;
        }
        self.done.extend(call.pieces.into_iter().flatten());
        self.uses.edits.extend(call.edits);
        self.uses.needs.extend(call.words.iter().map(|word| need(source, span.start, word.name.text, false)));
        self.warn_if_dead(span);
    }

    /// Whether a name is refused or stands in a refused region, so that it still needs its library.
    fn stays(&mut self, word: Word, span: Span) -> bool {
        let is_openmp = word.name.group.model == Some(Side::Omp) && !word.is_stand_in;
        let stays = self.refuse(word, span) || (is_openmp && self.refused.overlap(span));
        self.uses.kept.extend(stays.then_some(span.start));
        stays
    }

    /// Translates a name on its own.
    fn name(&mut self, word: Word, span: Span) {
        let source = self.source;
        if self.stays(word, span) {
            return;
        }
        let (old, is_counted) = (span.of(source.file.source), self.counted.contains(&span.start));
        let text = if is_counted { word.counted(old) } else { word.respelt(old, source.to()) };
        self.uses.needs.push(self.need_of(Word { is_stand_in: word.is_stand_in || is_counted, ..word }, span.start));
        if text != old {
            self.uses.edits.push(self.lengths.rename(span, text));
        }
        self.warn_if_dead(span);
    }

    /// What provides a word in the target model.
    fn need_of(&self, word: Word, offset: usize) -> Need {
        let name = match (word.name.group.model, self.source.to()) {
            (Some(Side::Acc), Side::Omp) if word.is_stand_in => word.counted(word.name.text),
            (_, to) => Word { is_stand_in: false, ..word }.respelt(word.name.text, to),
        };
        let is_support = word.name.group.model != Some(self.source.to());
        let mut need = need(self.source, offset, &name, is_support);
        // OpenACC's names stay, so the stubs go on serving the builds that they served.
        if self.names.has_stub_header && word.name.group.model == Some(Side::Acc) && is_support {
            need.audience = Audience::Offloading;
        }
        need
    }

    /// Reports a name that has no translation.
    fn refuse(&mut self, word: Word, span: Span) -> bool {
        let (name, to) = (word.name.text, self.source.file.from.other().name());
        if !word.is_refused(self.source) {
            return false;
        }
        let error = match &word.name.group.vendor {
            Some(_) if !self.said.insert(name) => return true,
            Some(help) => {
                Diagnostic::new(Code::VendorInterop, span, format!("`{name}` ties OpenACC to one vendor's runtime"))
                    .with_help(help)
            }
            None => Diagnostic::new(Code::NoCounterpart, span, format!("`{name}` has no counterpart in {to}"))
                .with_help(word.name.missing(self.source.is_fortran()).unwrap_or_default()),
        };
        self.uses.diagnostics.push(error);
        true
    }

    /// OpenACC's flag does not turn on what OpenMP's did.
    fn warn_if_dead(&mut self, span: Span) {
        let (source, guard) = (self.source, Model::Omp.guard());
        let tests_guard = |arm: ArmId| {
            let line = source.file.scan.conditionals[arm.conditional].arms[arm.arm].line;
            asks_for_openmp_alone(line.of(source.file.source)) && !self.replaced.overlap(line)
        };
        let has_sentinel = source
            .conditional_line(span.start)
            .is_some_and(|line| line.kind == SentinelKind::Code(Model::Omp) && !self.replaced.overlap(line.sentinel));
        let is_dead =
            source.to() == Side::Acc && (has_sentinel || source.file.scan.arms_around(span.start).any(tests_guard));
        if is_dead && self.said.insert(guard) {
            let message = "only a build with OpenMP compiles this call, so one with OpenACC would skip it";
            let help = "guard the code for the device with `_OPENACC`";
            self.uses.diagnostics.push(Diagnostic::new(Code::RuntimeAssumption, span, message).with_help(help));
        }
    }

    /// Gives `_OPENACC` in code the value that it has in the conditions of `#if`.
    pub fn version_macro(&mut self) {
        let source = self.source;
        let (tokens, guard) = (&source.tokens, Model::Acc.guard());
        let either = format!("defined({guard}) || (defined(_OPENMP) && !defined({HOST_MACRO}))");
        for (index, token) in tokens.list.iter().enumerate().filter(|(_, token)| token.text == guard) {
            if self.replaced.overlap(token.span) || self.refused.overlap(token.span) {
                continue;
            }
            let test = match [tokens.before(index.wrapping_sub(1)), tokens.before(index)] {
                ["defined", "("] => tokens.span(index - 2..index + 2),
                [_, "defined"] => tokens.span(index - 1..index + 1),
                _ => {
                    self.uses.edits.push(self.lengths.rename(token.span, ACC_VERSION.to_owned()));
                    continue;
                }
            };
            // A test in a macro's body comes to hold in both models, so that the way back needs no edit.
            if !source.file.source[test.start..].starts_with(&either) {
                self.uses.edits.push(Edit { span: test, text: format!("({either})") });
            }
        }
    }

    /// Provides or reports a name that the translation of a directive has written.
    pub fn written(&mut self, &WrittenName { word, place, audience }: &WrittenName) {
        if let Some(word) = word.filter(|&word| !self.refuse(word, place)) {
            let need = self.need_of(word, place.start);
            self.uses.needs.push(Need { is_written: false, audience: need.audience.min(audience), ..need });
        }
    }

    /// Puts `acc_async_sync` in place of the argument that names a queue.
    pub fn run_at_once(&mut self, queue: Span) {
        const NO_QUEUE: &str = "acc_async_sync";
        self.uses.edits.push(self.lengths.rename(queue, NO_QUEUE.to_owned()));
        self.uses.needs.push(Need { is_written: false, ..need(self.source, queue.start, NO_QUEUE, false) });
    }
}

/// Whether another file of the project has a name of a library, or its stand-in.
fn is_named_elsewhere(Source { file, .. }: &Source, name: &str) -> bool {
    let has = |name: &str| !file.index.files_that_mention(file.language.is_fortran(), name, file.path).is_empty();
    has(name) || has(&format!("acc{name}"))
}

/// A name in the source's code. Under `--keep`, the merge sees to it that a build without a flag sees no import.
fn need(source: &Source, offset: usize, name: &str, is_support: bool) -> Need {
    let audience = if source.options.keeps_source { Audience::All } else { Audience::at(source, offset) };
    Need { offset, name: Some(name.to_owned()), is_support, is_written: true, audience }
}

/// OpenACC's regions with gangs, and macros, which may be used in them.
fn in_teams(source: &Source) -> Stretches {
    if source.to() != Side::Omp {
        return Stretches::new([]);
    }
    let mut spans: Vec<Span> = source.file.scan.preprocessor.iter().map(|line| line.span).collect();
    for (build, facts) in source.builds() {
        for outermost in build.constructs(facts, Model::Acc) {
            let has_gangs = |leaf: &Leaf| matches!(leaf, Leaf::Parallel | Leaf::Kernels | Leaf::Loop);
            let regions = outermost.all().into_iter().filter(|it| it.syntax().leaves.iter().any(has_gangs));
            spans.extend(regions.map(|region| region.extent));
        }
    }
    Stretches::new(spans)
}
