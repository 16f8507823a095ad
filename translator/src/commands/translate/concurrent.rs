//! Loops that a compiler's flag may put on the device with no directive: `do concurrent`, and C++'s parallel algorithms.
//! Where directives hold their data, it matters which copy they work on, and only the build says that.

use accomp_grammar::syntax::{ClauseKind, Designator, Leaf};
use accomp_grammar::{Span, Text, word_spans};
use accomp_host::facts::{Facts, Variable};
use accomp_host::index::Role;
use accomp_host::text::source::may_mention;
use accomp_host::tree::symbols::ScopeKind;
use accomp_host::tree::{Control, Procedure, Stmt, StmtKind};
use accomp_mappings::Code;
use foldhash::HashSet;

use crate::base::diagnostic::Diagnostic;
use crate::base::options::{Memory, Options};
use crate::infer::holdings::{Relation, presence};
use crate::input::builds;
use crate::input::file::File;
use crate::input::landmarks::Landmarks;
use crate::input::regions::Located;

const POLICY: &str = "execution::par";

pub fn may_be_in(bytes: &[u8]) -> bool {
    may_mention(bytes, "concurrent") || memchr::memmem::find(bytes, POLICY.as_bytes()).is_some()
}

pub fn findings(file: &File, options: Options) -> Vec<Diagnostic> {
    if options.offloads_standard_loops == Some(false) || !may_be_in(file.source.as_bytes()) {
        return Vec::new();
    }
    let (text, word) =
        (file.source.to_ascii_lowercase(), if file.language.is_fortran() { "concurrent" } else { POLICY });
    let places = Vec::from_iter(text.match_indices(word).map(|(at, _)| at));
    let mut errors = Vec::new();
    for build in builds::seeing(file, places.iter().copied(), &[]).unwrap_or_default() {
        let facts = build.facts(file);
        let mut procedures = Vec::from_iter(places.iter().filter_map(|&at| facts.procedure_at(at)));
        procedures.dedup_by_key(|it| it.span);
        for procedure in
            procedures.into_iter().filter(|it| facts.callee(&it.name.text, it.inside.start).routine.is_none())
        {
            let mut done = 0;
            for outermost in &procedure.body.statements {
                outermost.walk(&mut |statement| {
                    if statement.span.start >= done && is_parallel(&facts, statement) {
                        done = statement.span.end;
                        errors.extend(match options.offloads_standard_loops {
                            Some(_) => Some(offloaded_by_flag(&facts, statement, options.memory)),
                            None => error(&facts, procedure, statement),
                        });
                    }
                });
            }
        }
    }
    errors
}

fn is_parallel(facts: &Facts, statement: &Stmt) -> bool {
    let is_it = match &statement.kind {
        StmtKind::Loop(it) => matches!(&it.control, Control::Concurrent(header) if !header.is_forall),
        StmtKind::Expression(_) | StmtKind::Declaration(_) | StmtKind::Jump(_) => {
            statement.span.of(facts.source).contains(POLICY)
        }
        _ => false,
    };
    is_it && !Landmarks::of(facts).is_device_code(statement.span.start)
}

fn offloaded_by_flag(facts: &Facts, statement: &Stmt, memory: Memory) -> Diagnostic {
    // On the host, the loop is only slow if that has the same memory.
    let code = if memory == Memory::Unified { Code::LessParallel } else { Code::UnreadDirective };
    let message = format!("the build's `-stdpar` puts this {} on the device, and it has no directive", noun(facts));
    Diagnostic::new(code, focus(statement), message)
        .with_help("write it as a loop under a directive, unless the new compiler offloads it too")
}

fn noun(facts: &Facts) -> &'static str {
    if facts.language.is_fortran() { "`do concurrent`" } else { "parallel algorithm" }
}

fn focus(statement: &Stmt) -> Span {
    statement.as_loop().map_or(statement.span, |it| it.header)
}

fn error(facts: &Facts, procedure: &Procedure, statement: &Stmt) -> Option<Diagnostic> {
    let (Span { start, end }, landmarks) = (statement.span, Landmarks::of(facts));
    let earlier = landmarks.within(Span::new(procedure.span.start, start));
    let later = landmarks.within(Span::new(end, procedure.span.end));
    let mut seen = HashSet::default();
    let names = word_spans(statement.span.of(facts.source)).map(|it| Span::new(start + it.start, start + it.end));
    let mut variables = names
        .map(|it| facts.variable(it.of(facts.source), it.start))
        .filter(|it| it.is_data() && seen.insert(it.clone()));
    let held = variables.find(|variable| {
        let clause_in = |directive: &Located| {
            let names_it = |it: &Designator| facts.language.key(&it.base.text) == variable.key;
            let clause = directive.syntax.clauses.iter().find(|clause| clause.variables().any(names_it))?;
            Some(
                Some(clause.kind)
                    .filter(|_| directive.syntax.has(Leaf::Update) || directive.syntax.has(Leaf::TargetUpdate)),
            )
        };
        // A program that fetches the data for the loop, or sends it afterwards, runs the loop on the host.
        let is_fetched = matches!(
            earlier.iter().rev().find_map(clause_in),
            Some(Some(ClauseKind::Self_ | ClauseKind::Host | ClauseKind::From))
        );
        let is_sent = matches!(later.iter().find_map(clause_in), Some(Some(ClauseKind::Device | ClauseKind::To)));
        let name = Text { text: variable.name.clone(), span: Span::at(start) };
        let designator = Designator { text: name.clone(), base: name, selectors: Vec::new() };
        let holds = || presence(facts, &designator, start).holds.iter().any(|it| it.relation != Relation::Parent);
        !is_fetched && !is_sent && !has_only_namesakes(facts, variable) && holds()
    })?;
    let what = noun(facts);
    let message = format!(
        "this {what} has no directive, and `{}` is on the device: a flag such as `-stdpar` decides which copy it uses",
        held.name
    );
    let help = "if it runs on the device, write it as a loop under a directive; if on the host, put an `update` of its data beside it";
    Some(Diagnostic::new(Code::UnreadDirective, focus(statement), message).with_help(help))
}

/// Whether the directives that spell a module variable's name all stand where that module is not seen. The search for
/// what holds data goes by name, and would take those for its own.
fn has_only_namesakes(facts: &Facts, variable: &Variable) -> bool {
    let scope = variable.declared_at.and_then(|at| facts.scope_around(at));
    let Some(ScopeKind::Module(module)) = scope.map(|it| &it.kind) else { return false };
    let (index, home) = facts.index();
    let users = index.files_that_mention(true, module, home);
    let mut naming = index.files_with(Role::InDirective, &variable.key).peekable();
    naming.peek().is_some() && naming.all(|file| file.0 != home && !users.contains(&file))
}
