//! Writes a translation beside its source, so that each model's compiler sees only its own.

use std::collections::{BTreeMap, BTreeSet};

use accomp_grammar::preprocess::c_comments;
use accomp_grammar::scan::{PreprocessorKind, SentinelKind, SentinelLine, fortran_comment_start, physical_lines, scan};
use accomp_grammar::{Language, Model, Span};
use accomp_host::facts::Facts;
use accomp_host::text::comments::{comments, without};
use accomp_host::text::stretches::Stretches;
use accomp_host::tree::Stmt;
use accomp_mappings::Code;

use super::hunks::{Cutter, Hunk};
use super::{SENTINEL_WIDTH, keyword_of, saved, shield};
use crate::base::diagnostic::Diagnostic;
use crate::base::edit::{self, Edit};
use crate::input::file::File;
use crate::input::guards::{only_with, only_without};
use crate::input::marks;
use crate::merge::guards::sentinels;
use crate::print::Printer;

/// A line of the translation.
struct Generated {
    text: String,
    kind: Kind,
    /// It is a directive of the source model.
    is_source: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// A directive that must stay next to the code after it.
    Opening,
    /// Any other line that only the target model reads.
    Directive,
    /// `#if` and its kin, with the change in depth.
    Conditional(isize),
    Code,
}

struct Merger<'m, 'a> {
    file: &'m File<'a>,
    printer: &'m Printer<'m>,
    cutter: Cutter<'m, 'a>,
    /// The lines that both builds read, and that so have to give way, with the edits in them.
    replaced: BTreeMap<Span, Vec<Edit>>,
    has_shields: bool,
    output: Vec<String>,
    /// The positions in `output` of the openings since the last code.
    openings: Vec<usize>,
}

/// The source, which ends in a line break, with the marked lines. `facts` are those of any build.
pub fn merge<'a>(
    file: &File<'a>,
    printer: &Printer,
    facts: Option<&Facts<'a>>,
    mut edits: Vec<Edit>,
) -> Result<String, Diagnostic> {
    let cutter = Cutter::new(file, printer, facts.filter(|_| !file.is_preprocessed()));
    let others = Stretches::new(file.scan.directive_spans().filter(|it| it.0 != file.from).map(|it| it.1));
    edits.retain(|edit| edit.span.of(file.source) != edit.text);
    edits.sort_by_key(|edit| edit.span);
    let mut replaced: BTreeMap<Span, Vec<Edit>> = BTreeMap::new();
    let gives_way = |edit: &mut Edit| {
        let line = file.scan.preprocessor_line_at(edit.span.start).filter(|it| it.span.contains(edit.span));
        let is_test = line.is_some_and(|it| matches!(it.kind, PreprocessorKind::Conditional)) && !edit.span.is_empty();
        is_test || (!edit.text.contains('\n') && others.around(edit.span.start).is_some())
    };
    for edit in edits.extract_if(.., gives_way) {
        replaced.entry(cutter.widened(Span::new(edit.span.start, edit.span.start + 1))).or_default().push(edit);
    }

    let hunks = cutter.hunks(edits);
    let has_shields = !file.language.is_fortran() && shield::suits(file.source);
    let mut merger = Merger { file, printer, cutter, replaced, has_shields, output: Vec::new(), openings: Vec::new() };
    let mut done = 0;
    for hunk in &hunks {
        merger.original(Span::new(done, hunk.span.start))?;
        merger.hunk(hunk)?;
        done = hunk.span.end;
    }
    merger.original(Span::new(done, file.source.len()))?;
    Ok(merger.output.concat())
}

impl Merger<'_, '_> {
    fn hunk(&mut self, hunk: &Hunk) -> Result<(), Diagnostic> {
        let inside = self.replaced_in(hunk.span).flat_map(|(_, edits)| edits);
        let edits: Vec<Edit> = hunk.edits.iter().chain(inside).cloned().collect();
        let text = self.edited(hunk.span, &edits)?;
        let text = sentinels::without_notes(hunk.span.of(self.file.source), self.file.language, text);
        let mut lines = classified(&text, self.file.language, self.file.from.other());
        if !hunk.has_code {
            leave_out_source(&mut lines);
        }
        if self.has_shields {
            let raised = shield::raised(&lines.iter().flat_map(|line| [&line.text, "\n"]).collect::<String>());
            lines.iter_mut().zip(raised.lines()).for_each(|(line, text)| text.clone_into(&mut line.text));
        }
        if self.file.language.is_fortran() && lines.iter().any(|line| ends_in_a_string(&line.text)) {
            let message = "a line that ends inside a string has no room for a mark";
            let error = Diagnostic::new(Code::CannotKeep, Span::at(hunk.span.start), message);
            return Err(error.with_help("close the string on each line, and join the parts with `//`"));
        }
        if self.file.is_preprocessed() {
            self.under_conditionals(hunk, &lines)
        } else {
            self.under_sentinels(hunk, &lines)
        }
    }

    fn under_conditionals(&mut self, hunk: &Hunk, lines: &[Generated]) -> Result<(), Diagnostic> {
        let (to, at) = (self.file.from.other(), hunk.span.start);
        let mut depths = lines.iter().scan(0, |depth, line| {
            let Kind::Conditional(change) = line.kind else { return Some(*depth) };
            *depth += change;
            Some(if change == 0 { *depth - 1 } else { *depth })
        });
        let changes = lines.iter().map(|line| if let Kind::Conditional(change) = line.kind { change } else { 0 });
        let is_balanced = depths.all(|depth| depth >= 0) && changes.sum::<isize>() == 0;
        // The arm that such lines close is the host's, in which the source must not stand.
        let closes_arm = lines.first().is_some_and(|it| it.kind == Kind::Conditional(0));
        let (before, after) = lines.split_at(if closes_arm { lines.len() } else { 0 });
        self.guarded(before, at);
        if !hunk.has_code {
            self.original(hunk.span)?;
        } else {
            self.generate(only_without(to), at);
            self.original(hunk.span)?;
            if is_balanced && !lines.is_empty() {
                let texts = ["#else"].into_iter().chain(lines.iter().map(|line| line.text.as_str()));
                texts.chain(["#endif"]).for_each(|text| self.generate(text, at));
                return Ok(());
            }
            self.generate("#endif", at);
        }
        self.guarded(after, at);
        Ok(())
    }

    /// Puts an `#if` around each run of lines that has code.
    fn guarded(&mut self, lines: &[Generated], at: usize) {
        let is_conditional = |line: &Generated| matches!(line.kind, Kind::Conditional(_));
        for run in lines.chunk_by(|left, right| !is_conditional(left) && !is_conditional(right)) {
            let has_code = run.iter().any(|line| line.kind == Kind::Code);
            let texts = run.iter().map(|line| line.text.as_str());
            let opening = has_code.then(|| only_with(self.file.from.other()));
            opening.into_iter().chain(texts).chain(has_code.then_some("#endif")).for_each(|it| self.generate(it, at));
        }
    }

    /// Without a preprocessor, `!$` gives OpenMP lines of its own, and an `if` on such lines takes statements away.
    fn under_sentinels(&mut self, hunk: &Hunk, lines: &[Generated]) -> Result<(), Diagnostic> {
        let at = hunk.span.start;
        let refusal =
            |reason: &str| Diagnostic::new(Code::CannotKeep, Span::at(at), format!("without a preprocessor, {reason}"));
        if self.file.from == Model::Omp && (hunk.has_code || lines.iter().any(|line| line.kind == Kind::Code)) {
            return Err(refusal("OpenACC cannot have code of its own here"));
        }
        if hunk.has_code {
            let statements = self.cutter.whole_statements(hunk.span);
            if statements.is_empty() || statements.iter().any(has_name) {
                return Err(refusal("a declaration, a label or a construct's name cannot be hidden from OpenMP"));
            }
            let openings: Vec<String> =
                self.openings.drain(..).map(|at| std::mem::take(&mut self.output[at])).collect();
            let first = statements.first().map_or(at, |statement| statement.span.start);
            let column =
                Span::new(0, first).of(self.file.source).bytes().rev().take_while(|&byte| byte != b'\n').count();
            let statement =
                |words: &str| self.conditional(&format!("{:column$}{}", "", self.printer.case().apply(words)));
            let (start, end) = (statement("if (.false.) then"), statement("end if"));
            self.generate(&start, at);
            self.original(hunk.span)?;
            self.generate(&end, at);
            self.output.extend(openings);
        } else {
            self.original(hunk.span)?;
        }
        for line in lines {
            match line.kind {
                Kind::Opening => self.openings.push(self.output.len()),
                _ => self.openings.clear(),
            }
            let text = if line.kind == Kind::Code { self.conditional(&line.text) } else { line.text.clone() };
            self.generate(&text, at);
        }
        Ok(())
    }

    /// A Fortran line that only OpenMP reads.
    fn conditional(&self, line: &str) -> String {
        let is_fixed = self.file.language == Language::FixedFortran;
        let blanks = line.bytes().take_while(|&byte| byte == b' ').count();
        match blanks.min(SENTINEL_WIDTH) {
            0 if is_fixed => format!("!${line}"),
            taken => format!("!$ {}", &line[taken..]),
        }
    }

    fn replaced_in(&self, span: Span) -> impl Iterator<Item = (&Span, &Vec<Edit>)> {
        self.replaced.range(Span::at(span.start)..).take_while(move |(line, _)| line.end <= span.end)
    }

    /// Copies whole lines of the source.
    fn original(&mut self, span: Span) -> Result<(), Diagnostic> {
        let (source, mut done) = (self.file.source, span.start);
        let replaced = self.replaced_in(span).map(|(&line, edits)| Ok((line, self.edited(line, edits)?)));
        for (line, new) in replaced.collect::<Result<Vec<_>, Diagnostic>>()? {
            self.output.push(Span::new(done, line.start).of(source).to_owned());
            let (old, line_break) = (line.of(source), self.printer.line_break(line.start));
            self.output.extend(old.lines().map(|it| saved::write(it, self.file.language.is_fortran()) + line_break));
            if old.trim_start().starts_with('#') {
                self.generate(&test_for_both(old, &new, self.file.from), line.start);
            }
            done = line.end;
        }
        self.output.push(Span::new(done, span.end).of(source).to_owned());
        if self.cutter.has_code(Span::new(done, span.end)) {
            self.openings.clear();
        }
        Ok(())
    }

    fn generate(&mut self, text: &str, at: usize) {
        let is_c_comment =
            !self.file.language.is_fortran() || text.trim_start().starts_with('#') && !text.starts_with("     #");
        self.output.push(marks::generated(text, self.file.from, is_c_comment) + self.printer.line_break(at));
    }

    /// Whole lines after their edits. An edit that adds lines after the one before them counts too.
    fn edited(&self, span: Span, edits: &[Edit]) -> Result<String, Diagnostic> {
        let inside = |edit: &Edit| match edit.span.start < span.start {
            true => Edit { span: Span::at(span.start), text: format!("{}\n", edit.text) },
            false => edit.clone(),
        };
        edit::apply_within(self.file.source, span, edits.iter().map(inside).collect())
            .map_err(|_| Diagnostic::new(Code::NoRoom, Span::at(span.start), "two changes overlap here"))
    }
}

fn ends_in_a_string(line: &str) -> bool {
    // A `!` at the start is a sentinel's, or marks a continuation.
    let code = line.trim_start().trim_start_matches('!');
    !code.starts_with('#') && fortran_comment_start(&format!("{code}!")).is_none()
}

fn has_name(statement: &Stmt) -> bool {
    let mut found = false;
    statement.walk(&mut |it| found |= it.label.is_some() || it.as_loop().is_some_and(|it| it.name.is_some()));
    found
}

/// The lines of a translation, without the comments, which the source still has.
fn classified(text: &str, language: Language, to: Model) -> Vec<Generated> {
    let remarks = comments(text, language, &scan(text, language));
    let removals = remarks.into_iter().map(|span| Edit { span, text: " ".to_owned() }).collect();
    let text = edit::apply(text, removals).unwrap_or_else(|_| text.to_owned());
    let scan = scan(&text, language);
    let directives: BTreeMap<usize, _> = scan.directive_lines().map(|line| (line.span.end, line)).collect();
    let is_own = |line: &&SentinelLine| to == Model::Omp || line.kind == SentinelKind::Code(Model::Acc);
    let own_lines: BTreeSet<usize> = scan.sentinel_lines.iter().filter(is_own).map(|it| it.line.start).collect();
    let sources = Stretches::new(scan.directive_spans().filter(|it| it.0 != to).map(|it| it.1));
    let (mut lines, mut continued) = (Vec::<Generated>::new(), None);
    for line in physical_lines(&text) {
        let words = line.of(&text).trim_start();
        // A line that had only a comment goes. If it was the last of a directive, the one before now is.
        if matches!(words.trim_end(), "" | "\\") {
            if let Some(last) = lines.last_mut().filter(|last| words.is_empty() && last.text.ends_with('\\')) {
                last.text.truncate(last.text.trim_end_matches(['\\', ' ', '\t']).len());
                continued = None;
            }
            continue;
        }
        let start = line.end - words.len();
        let preprocessor = scan.preprocessor_line_at(start);
        let is_conditional = preprocessor.is_some_and(|it| matches!(it.kind, PreprocessorKind::Conditional));
        let kind = match directives.get(&line.end).filter(|_| preprocessor.is_none() && !words.starts_with("_Pragma")) {
            Some(directive) => {
                let name = directive.words.of(&text).trim_start().to_ascii_lowercase();
                let stands_alone = ["end", "declare", "requires"].iter().any(|word| name.starts_with(word));
                let previous = directive.leading_mark.and(lines.last()).map(|line| line.kind);
                let kind = continued.or(previous).unwrap_or(if stands_alone { Kind::Directive } else { Kind::Opening });
                continued = directive.trailing_mark.map(|_| kind);
                kind
            }
            None if is_conditional => Kind::Conditional(match keyword_of(words) {
                "endif" => -1,
                keyword => keyword.starts_with("if").into(),
            }),
            None if own_lines.contains(&start) => Kind::Directive,
            None => Kind::Code,
        };
        lines.push(Generated { text: line.of(&text).trim_end().to_owned(), kind, is_source: sources.overlap(line) });
    }
    lines
}

/// A translation repeats a directive for the builds in which it is the host's. Beside the source it would count twice.
fn leave_out_source(lines: &mut Vec<Generated>) {
    if lines.extract_if(.., |line| line.is_source).count() > 0
        && let Some(empty) = lines.windows(2).position(|it| it[0].text == "#else" && it[1].text == "#endif")
    {
        lines.remove(empty);
    }
}

/// An `#if` or `#elif` line that holds in each model's build where that model's own line does.
fn test_for_both(old: &str, new: &str, from: Model) -> String {
    let condition = |line: &str| {
        let line = without(line, c_comments(line, Span::new(0, line.len()))).replace('\\', " ");
        let keyword = keyword_of(&line);
        let test =
            line.split_once(keyword).map_or("", |(_, test)| test).split_whitespace().collect::<Vec<_>>().join(" ");
        match keyword.trim_start_matches("el") {
            "ifdef" => format!("defined({test})"),
            "ifndef" => format!("!defined({test})"),
            _ => test,
        }
    };
    let (acc, omp) =
        if from == Model::Acc { (condition(old), condition(new)) } else { (condition(new), condition(old)) };
    let opening = old.split_once("if").map_or("#", |(before, _)| before);
    match acc.as_str() {
        "defined(_OPENACC)" => format!("{opening}if {acc} || ({omp})"),
        _ => format!("{opening}if defined(_OPENACC) ? ({acc}) : ({omp})"),
    }
}
