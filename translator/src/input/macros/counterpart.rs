//! The wrapper that a code has for the target model, such as `OMP(words)` beside `ACC(words)`.

use std::path::{Path, PathBuf};

use accomp_grammar::scan::{Carrier, RawDirective, physical_lines_to, scan};
use accomp_grammar::{Configuration, Language, Model, Span, words};
use accomp_host::index::Index;
use accomp_host::text::source::text_of;

use super::calls;
use super::condition::Condition;
use super::definitions::{Definitions, Reading};
use super::forms::Site;
use crate::base::edit::{self, Edit};
use crate::input::file::File;

/// Stands for a directive's words in a trial call.
const PROBE: &str = "accomp_words";

#[derive(Clone)]
pub struct Counterpart {
    pub name: String,
    /// The file that defines it, and the wrappers of the source model too.
    pub home: PathBuf,
    /// The builds with the source model in which those give their directives.
    pub source: Condition,
    /// The builds with the target model in which it gives its own.
    pub target: Condition,
    /// It serves the device already.
    offloads: bool,
    wrapper: Wrapper,
}

/// A macro that makes a directive of the words that it is given.
#[derive(Clone)]
struct Wrapper {
    name: String,
    /// What a use has before the words.
    opener: String,
    /// The words that it adds to them.
    added: String,
    takes_commas: bool,
    builds: Condition,
    /// The name and the line of each conditional definition that it needs to give its directive.
    definitions: Vec<(String, String)>,
}

impl Wrapper {
    fn read(definitions: &Definitions, name: &str, language: Language, model: Model) -> Option<Self> {
        let call = if definitions.takes_arguments(name) { format!("{name}(") } else { format!("{name} ") };
        let openings: &[&str] = if language.is_fortran() { &["", "!", "!$"] } else { &[""] };
        let site = Site::new(definitions, usize::MAX, Some(model));
        openings.iter().find_map(|opening| {
            let probe = format!("{opening}{call}{PROBE}{}", if call.ends_with('(') { ")" } else { "" });
            let mut forms = site.forms(|choice| {
                let meaning = calls::meaning(choice, &probe, language);
                let [(given, text)] = &meaning.directives[..] else { return None };
                let words = Vec::from_iter(words(text).skip(usize::from(language.is_fortran())));
                let (&last, added) = words.split_last()?;
                let taken = choice.taken().into_iter().filter(|it| it.is_conditional());
                let mut lines = Vec::from_iter(taken.map(|it| (it.define.name.text.clone(), it.line.clone())));
                lines.dedup();
                (*given == model && last == PROBE && !meaning.has_code).then(|| (added.join(" "), lines))
            })?;
            forms.retain(|it| it.1.is_some());
            let builds = Condition::any(forms.iter().map(|it| it.0.clone())).given(&Condition::ALWAYS);
            let (added, lines) = forms.into_iter().next()?.1?;
            let lists = || definitions.named(name).map(|it| it.definition.define.parameters.as_deref());
            let takes_commas = lists().all(|list| list.is_none_or(|it| it == ["..."]));
            let opener = format!("{opening}{}", call.trim_end());
            Some(Self { name: name.to_owned(), opener, added, takes_commas, builds, definitions: lines })
        })
    }

    /// OpenMP's may be meant for the threads of the host. Only its uses can tell.
    fn is_for_device(&self, index: &Index, home: &Path, source: &str, (language, model): Reading) -> bool {
        let offloads = |text: &str| {
            let mut uses = text.match_indices(&self.name).map(|(at, _)| &text[at..]);
            uses.any(|rest| {
                let words = Vec::from_iter(words(rest).take(3).map(str::to_ascii_lowercase)).join(" ");
                let after = words.strip_prefix(&self.name.to_ascii_lowercase()).unwrap_or_default();
                after.starts_with(" target") || after == " declare target"
            })
        };
        let users = || index.files_that_mention(language.is_fortran(), &language.key(&self.name), home);
        model == Model::Acc
            || self.added.to_ascii_lowercase().starts_with("target")
            || offloads(source)
            || users().iter().any(|(path, _)| index.bytes_of(path).is_some_and(|it| offloads(&text_of(&it))))
    }
}

impl Counterpart {
    /// The one for the macros that a file uses.
    pub fn of(file: &File, definitions: &Definitions) -> Option<Self> {
        let (index, (language, from)) = (file.index, file.reading());
        let own = Span::new(0, file.own_end).of(file.source);
        let names = definitions.reached_from(own).into_iter().filter(|name| definitions.leads_to_directive(name));
        let mut homes = Vec::from_iter(names.flat_map(|name| definitions.named(name)).map(|it| it.lender));
        homes.dedup_by_key(|it| it.map(|it| &it.path));
        homes.into_iter().find_map(|lender| {
            let Some(path) = lender.map(|it| &it.path) else { return Self::defined_in(file) };
            let read = || {
                let (index, reading) = (index.with(Default::default()), (language, from));
                let source = index.as_written(path, language, from)?.source;
                Self::among(&index, path, &source, &Definitions::seen_by(&index, path, &source, reading), reading)
            };
            Option::clone(&index.digest((path.clone(), language, from), read))
        })
    }

    pub fn defined_in(file: &File) -> Option<Self> {
        super::defines_directive(file).then_some(())?;
        let own = Span::new(0, file.own_end).of(file.source);
        Self::among(file.index, file.path, own, &Definitions::of(file), file.reading())
    }

    fn among(index: &Index, home: &Path, text: &str, definitions: &Definitions, reading: Reading) -> Option<Self> {
        let (language, from) = (language_of(definitions, reading.0), reading.1);
        let names = Vec::from_iter(definitions.own_names().into_iter().filter(|it| definitions.names_sentinel(it)));
        let wrappers = |model| names.iter().filter_map(move |name| Wrapper::read(definitions, name, language, model));
        let is_for_device = |it: &Wrapper, model| it.is_for_device(index, home, text, (language, model));
        let candidates = Vec::from_iter(wrappers(from.other()).filter(|it| it.added.is_empty()));
        candidates.first()?;
        let sources = wrappers(from).filter(|it| is_for_device(it, from)).map(|it| it.builds);
        let source = sources.reduce(|widest, it| if it.implies(&widest) || !widest.implies(&it) { widest } else { it });
        let source = source.unwrap_or(Condition::NEVER);
        // One for the host serves too, if the builds that turn it on are those that turned on the device's.
        let is_on_alike = |it: &&Wrapper| it.builds.implies(&source) && source.implies(&it.builds);
        let for_device = candidates.iter().find(|it| is_for_device(it, from.other()));
        let wrapper = for_device.or_else(|| candidates.iter().find(is_on_alike))?.clone();
        let (name, target) = (wrapper.name.clone(), wrapper.builds.clone());
        Some(Self { name, home: home.to_owned(), source, target, offloads: for_device.is_some(), wrapper })
    }

    /// Whether some lines of its file turn it on for the device.
    pub fn offloads_in(&self, file: &File, lines: Span) -> bool {
        let mut changes = file.scan.changes_of_macro(&self.name, lines.end).filter(|it| lines.contains(it.span));
        self.offloads
            && changes.any(|it| self.wrapper.definitions.iter().any(|(_, line)| line == it.span.of(file.source)))
    }

    /// `output` is the translation of its file. There it has to give its directive wherever either wrapper gave one.
    pub fn switched_on(&self, file: &File, output: &str) -> Option<String> {
        let to = file.from.other();
        let definitions = Definitions::seen_by(file.index, file.path, output, file.reading());
        let on = Wrapper::read(&definitions, &self.name, language_of(&definitions, file.language), to)
            .map_or(Condition::NEVER, |it| it.builds);
        let missing = Condition::any([&self.source, &self.target].into_iter().filter(|it| !it.implies(&on)).cloned());
        let test = Some(missing.and(&Condition::defined(to.guard()))).filter(Condition::is_possible)?;

        let own = || definitions.named(&self.name).filter(|it| it.lender.is_none());
        let (first, last) = (own().next()?.definition.define.name.span, own().next_back()?);
        let line_end = || physical_lines_to(output, Span::new(first.start, output.len())).map(|it| it.end);
        let after_line = |&end: &usize| end >= last.definition.define.name.span.end && !output[..end].ends_with('\\');
        let outermost = last.arms(0).find(|arm| !arm.holds_all(own())).or(last.arms(0).last());
        let place = outermost.map(|arm| arm.end).or_else(|| line_end().find(after_line))?;
        let mut lines = vec![String::new(), format!("#if {}", test.given(&Condition::ALWAYS))];
        lines.extend(self.wrapper.definitions.iter().flat_map(|(name, line)| [format!("#undef {name}"), line.clone()]));
        lines.push("#endif".to_owned());
        let text = lines.join(if output.contains("\r\n") { "\r\n" } else { "\n" });
        edit::apply(output, vec![Edit { span: Span::at(place), text }]).ok()
    }

    /// Some lines, with the wrapper in place of the sentinel of each of the target model's directives that `is_wanted`.
    pub fn wrap(&self, text: &str, (language, from): Reading, is_wanted: impl Fn(&RawDirective) -> bool) -> String {
        let mut directives = scan(text, language).directives(text, &Configuration::default());
        directives.retain(|raw| raw.model != from && is_wanted(raw));
        let edits =
            directives.iter().flat_map(|raw| self.edits(text, raw, language).unwrap_or_else(|| self.guards(text, raw)));
        edit::apply(text, edits.collect()).unwrap_or_else(|_| text.to_owned())
    }

    /// None if the words do not make one argument.
    fn edits(&self, text: &str, raw: &RawDirective, language: Language) -> Option<Vec<Edit>> {
        let Wrapper { opener, takes_commas, .. } = &self.wrapper;
        let is_one_argument = |words: &str| {
            let mut depth = 0_isize;
            let fits = words.chars().all(|it| {
                depth += isize::from(it == '(') - isize::from(it == ')');
                depth > 0 || depth == 0 && (it != ',' || *takes_commas)
            });
            fits && depth == 0
        };
        let edit = |start, end, text: &str| Edit { span: Span::new(start, end), text: text.to_owned() };
        let end_of = |words: Span| words.start + words.of(text).trim_end().len();
        let start_of = |words: Span| words.end - words.of(text).trim_start().len();
        let (first, last) = (raw.lines.first()?, raw.lines.last()?);
        let mut edits = Vec::new();
        match raw.carrier {
            Carrier::Comment => {
                for line in &raw.lines {
                    let rest =
                        Span::new(line.sentinel?.end, line.trailing_mark.map_or(end_of(line.words), |it| it.end));
                    if !opener.ends_with('(') {
                        edits.push(edit(line.span.start, rest.start, opener));
                    } else if is_one_argument(rest.of(text))
                        && (raw.lines.len() == 1 || language == Language::FreeFortran)
                    {
                        edits.extend([edit(line.span.start, start_of(rest), opener), edit(rest.end, rest.end, ")")]);
                    } else {
                        return None;
                    }
                }
            }
            _ if !is_one_argument(raw.text.as_str()) => return None,
            Carrier::Pragma => {
                edits.push(edit(raw.span.start, start_of(first.words), opener));
                let marks = raw.lines.iter().filter_map(|line| Some((end_of(line.words), line.trailing_mark?.end)));
                edits.extend(marks.map(|(start, end)| edit(start.max(start_of(first.words)), end, "")));
                edits.push(edit(end_of(last.words), end_of(last.words), ")"));
            }
            Carrier::Operator | Carrier::MacroArgument => {
                edits.push(edit(raw.span.start, raw.span.end, &format!("{opener}{})", raw.text.as_str().trim())));
            }
        }
        Some(edits)
    }

    /// The edits that give a directive to the same builds without the wrapper.
    fn guards(&self, text: &str, raw: &RawDirective) -> Vec<Edit> {
        let builds = Condition::any([self.source.clone(), self.target.clone()]).given(&Condition::ALWAYS);
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let start = text[..raw.span.start].trim_end_matches([' ', '\t']).len();
        let edits = [(start, format!("#if {builds}{line_end}")), (raw.span.end, format!("{line_end}#endif"))];
        let is_needed = builds != Condition::ALWAYS && matches!(raw.carrier, Carrier::Pragma | Carrier::Comment);
        edits.into_iter().filter(|_| is_needed).map(|(at, text)| Edit { span: Span::at(at), text }).collect()
    }
}

/// A header with nothing but definitions may be taken for C, and serve Fortran.
fn language_of(definitions: &Definitions, language: Language) -> Language {
    let mut own = definitions.own_names().into_iter().flat_map(|name| definitions.named(name));
    let has_sentinel = |body: String| body.contains("$acc") || body.contains("$omp");
    let serves_fortran = own.any(|it| has_sentinel(it.definition.define.body.as_str().to_ascii_lowercase()));
    if serves_fortran && !language.is_fortran() { Language::FreeFortran } else { language }
}
