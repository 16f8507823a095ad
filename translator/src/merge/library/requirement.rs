//! `requires unified_shared_memory`, which has to come before every device construct of its compilation unit.

use std::collections::BTreeSet;

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Model, Span};
use accomp_host::text::stretches::Stretches;
use accomp_host::tree::ProcedureKind;
use accomp_host::tree::symbols::{ScopeKind, scope_at};
use accomp_mappings::Code;
use accomp_mappings::profile::{Feature, Quirk};

use crate::base::diagnostic::Diagnostic;
use crate::base::edit::Edit;
use crate::base::options::{Memory, Options};
use crate::print::Printer;
use crate::runtime::imports::Import;
use crate::runtime::source::Source;
use crate::runtime::support::REQUIREMENT_MODULE;
use crate::syntax::lines::{Line, NewDirective, bare, omp};

/// clang takes the directive only once in a compilation unit, so headers and their users share this guard.
const ONCE: &str = "ACCOMP_UNIFIED_MEMORY";

#[derive(Default)]
pub struct Requirement {
    pub directives: Vec<Edit>,
    /// Statements that get it from the support module.
    pub imports: Vec<Edit>,
}

pub fn is_required(options: Options) -> bool {
    options.to == Model::Omp && options.memory == Memory::Unified
}

impl Requirement {
    /// `users` are the places of what is translated.
    pub fn of(source: &Source, printer: &Printer, users: impl Iterator<Item = usize>, imports: &[Import]) -> Self {
        if !is_required(source.options) {
            return Self::default();
        }
        let text = source.file.source;
        let stated = source.file.scan.directive_spans().map(|(_, span)| span);
        let stated =
            Stretches::new(stated.filter(|it| it.of(text).to_ascii_lowercase().contains("unified_shared_memory")));
        let is_stated = stated.spans().next().is_some();
        // A fragment is included in the middle of a procedure.
        let is_fragment = |offset| {
            let procedure = source.facts_at(offset).and_then(|facts| facts.procedure_at(offset));
            procedure.is_some_and(|it| it.kind == ProcedureKind::Fragment)
        };
        let mut users = users.filter(|&offset| !is_fragment(offset));
        if !source.is_fortran() {
            let directive = users.next().filter(|_| !is_stated).map(|_| at_the_top(source, printer));
            return Self { directives: directive.into_iter().collect(), imports: Vec::new() };
        }
        let units: BTreeSet<Span> = users.filter_map(|offset| unit_around(source, offset)).collect();
        let mut lacking = units.into_iter().filter(|unit| !stated.overlap(*unit));
        if !source.options.capabilities.has_quirk(Quirk::LateRequires) {
            let directives = lacking.map(|unit| after_the_preamble(source, printer, unit)).collect();
            return Self { directives, imports: Vec::new() };
        }
        // flang takes the directive only in a file's first unit, and gfortran wants the requirement in each.
        let first = if is_stated { None } else { lacking.next() };
        let gives_it = |import: &&Import| import.span.of(text).to_ascii_lowercase().contains(REQUIREMENT_MODULE);
        let imported = Stretches::new(imports.iter().filter(gives_it).map(|import| import.span));
        let directives = Vec::from_iter(first.map(|unit| after_the_preamble(source, printer, unit)));
        let lacking = lacking.filter(|unit| !imported.overlap(*unit));
        Self { directives, imports: lacking.map(|unit| import_into(source, printer, unit)).collect() }
    }

    pub fn warning(&self, source: &Source) -> Option<Diagnostic> {
        let first = self.directives.first().filter(|_| !source.options.capabilities.has(Feature::Requires))?;
        let message = format!("`--memory unified` needs OpenMP {}", Feature::Requires.since());
        Some(Diagnostic::new(Code::NewerOpenmp, first.span, message))
    }
}

fn import_into(source: &Source, printer: &Printer, unit: Span) -> Edit {
    let statement = printer.case().apply(&format!("use {REQUIREMENT_MODULE}"));
    let lines = [Line::Preprocessor(format!("!$    {statement}"))];
    match source.tokens.statement_at(source.tokens.index_at(unit.start)).filter(|_| has_heading(source, unit)) {
        Some(heading) => printer.insert_after(source.tokens.span(heading), &lines),
        None => printer.insert_before(Span::at(unit.start), &lines),
    }
}

/// A main program may have none.
fn has_heading(source: &Source, unit: Span) -> bool {
    let procedure = source.facts_at(unit.start).and_then(|facts| facts.procedure_at(unit.start));
    procedure.is_none_or(|it| it.body.span.start > unit.start)
}

fn directive(depth: usize) -> Line {
    NewDirective { depth, ..omp(&[Leaf::Requires], vec![bare(ClauseKind::UnifiedSharedMemory)]) }.line()
}

fn at_the_top(source: &Source, printer: &Printer) -> Edit {
    let file = source.file;
    let has_own_header = file.scan.includes().any(|(name, _)| file.index.find_include(file.path, &name.text).is_some());
    let plain = "#pragma omp requires unified_shared_memory".to_owned();
    let may_repeat = file.is_header() || has_own_header;
    let lines = match may_repeat && source.options.capabilities.has_quirk(Quirk::RepeatedRequires) {
        true => vec![format!("#ifndef {ONCE}"), format!("#define {ONCE}"), plain, "#endif".to_owned()],
        false => vec![plain],
    };
    let starts = [
        source.tokens.list.first().map(|token| token.span),
        file.scan.preprocessor.first().map(|line| line.span),
        file.scan.directive_spans().next().map(|(_, span)| span),
    ];
    let first = starts.into_iter().flatten().map(|span| span.start).min().unwrap_or(0);
    let text = lines.iter().flat_map(|line| [line, printer.line_break(0)]).collect();
    Edit { span: Span::at(printer.end_of_leading_comment(first)), text }
}

/// The module, the main program or the external procedure around an offset.
fn unit_around(source: &Source, offset: usize) -> Option<Span> {
    let scopes = &source.facts_at(offset)?.program.scopes;
    let around = std::iter::successors(scopes.get(scope_at(scopes, offset)), |it| scopes.get(it.parent?));
    around.take_while(|scope| scope.kind != ScopeKind::File).last().map(|scope| scope.span)
}

fn after_the_preamble(source: &Source, printer: &Printer, unit: Span) -> Edit {
    let tokens = &source.tokens;
    let is_preamble = |first: usize| {
        let is_keyword = ["use", "import", "implicit", "include"].iter().any(|word| tokens.is(first, word));
        (is_keyword && !matches!(tokens.text(first + 1), "=" | "(" | "%")) || tokens.text(first) == "#"
    };
    let first = tokens.index_at(unit.start);
    let statements = std::iter::successors(tokens.statement_at(first), |previous| tokens.statement_at(previous.end));
    let has_heading = has_heading(source, unit);
    let preamble = statements.take_while(|it| (has_heading && it.start == first) || is_preamble(it.start));
    let is_code = |span: &Span| source.file.scan.preprocessor_line_at(span.start).is_none();
    match preamble.map(|statement| tokens.span(statement)).filter(is_code).last() {
        None => printer.insert_before(Span::at(unit.start), &[directive(0)]),
        Some(last) => match source.conditional_between(last.start, Span::new(unit.end.saturating_sub(1), unit.end)) {
            Some(conditional) => printer.insert_after(conditional, &[directive(0)]),
            None => printer.insert_after(last, &[directive(usize::from(last.start == unit.start))]),
        },
    }
}
