//! Follows program units, procedures and interface blocks, and hands each statement to its reader.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;

use accomp_grammar::{Span, Text};
use foldhash::HashMap;

use super::action::{self, Actions, Assignment};
use super::declaration::Declarer;
use super::deferred::{self, Deferred, Sort};
use super::expression::Reader;
use super::heading::{self, Heading};
use super::nest::{Line, MAX_NESTING, Nest};
use super::piece::Piece;
use super::scope::Scopes;
use super::shadow::Shadow;
use super::specification::{self, Part, Specification};
use super::{bindings, construct};
use crate::parse::{Detail, syntax_tree};
use crate::tree::symbols::{Import, ScopeKind, Symbol};
use crate::tree::{Body, Procedure, ProcedureKind, Program, Stmt, StmtKind};

const PROCEDURE: ScopeKind = ScopeKind::Procedure { class: None };

type Symbols = HashMap<String, Vec<Arc<Symbol>>>;

pub enum Mark {
    Include(Import),
    /// A directive that only executable statements can follow, so that an included file holds some.
    Region,
}

pub struct Units<'a> {
    shadow: &'a Rc<Shadow>,
    reader: &'a Reader,
    detail: Detail,
    length: usize,
    /// Holds the statements outside every unit.
    file: Unit<'a>,
    open: Vec<Unit<'a>>,
    scopes: Scopes,
    procedures: Vec<Procedure>,
    /// The interfaces of separate module procedures, which their bodies need not repeat.
    separate: HashMap<String, (Heading<'a>, Symbols)>,
    /// The first statement outside every unit, since the last unit.
    loose_start: Option<usize>,
    /// Where a main program without a heading starts.
    program_start: Option<usize>,
}

#[derive(Default)]
struct Unit<'a> {
    name: Text,
    /// `None` for modules and block data.
    kind: Option<ProcedureKind>,
    first_line: Span,
    /// The procedure's own, and then those of its entries.
    headings: Vec<Heading<'a>>,
    preamble_end: usize,
    specification_end: usize,
    specification: Specification,
    interface: Option<Interface>,
    is_executing: bool,
    nest: Nest<'a>,
    /// What follows the statements in `nest`. It waits only while no construct of that is open.
    deferred: Vec<Deferred>,
    /// The start of `contains`.
    contains: Option<usize>,
}

struct Interface {
    generic: Option<Text>,
}

impl<'a> Units<'a> {
    pub fn new(
        shadow: &'a Rc<Shadow>,
        reader: &'a Reader,
        detail: Detail,
        length: usize,
        program_start: Option<usize>,
    ) -> Self {
        let (file, open, scopes, procedures, separate, loose_start) = Default::default();
        Self { shadow, reader, detail, length, file, open, scopes, procedures, separate, loose_start, program_start }
    }

    /// The start of the loose statements that an `end` followed.
    pub fn unnamed_program(&self) -> Option<usize> {
        self.program_start
    }

    fn unit(&mut self) -> &mut Unit<'a> {
        self.open.last_mut().unwrap_or(&mut self.file)
    }

    pub fn mark(&mut self, span: Span, mark: Mark) {
        match mark {
            Mark::Include(import) => self.include(span, import),
            Mark::Region => self.unit().is_executing = true,
        }
    }

    pub fn import(&mut self, import: Import) {
        self.scopes.current().import(import);
    }

    fn include(&mut self, span: Span, import: Import) {
        self.import(import);
        if self.unit().contains.is_some() {
            return;
        }
        self.catch_up();
        let unit = self.unit();
        if unit.is_executing {
            unit.nest.push(Stmt { span, label: None, kind: StmtKind::Opaque(Vec::new()) });
        } else {
            unit.specification_end = span.end;
        }
    }

    pub fn statement(&mut self, line: &Line<'a>) {
        let span = line.whole.span();
        if self.open.is_empty() && self.program_start.take_if(|start| *start == span.start).is_some() {
            let start = Span::at(span.start);
            self.begin(Text { text: String::new(), span: start }, Some(ProcedureKind::Program), start, PROCEDURE);
        }
        // A type-bound `procedure a => b` looks like an assignment where blanks do not count.
        let assignment = action::assignment(line.code).filter(|_| !self.unit().specification.is_in_type());
        if self.defer(line, assignment.is_some()) {
            return;
        }
        if assignment.is_none() && self.begin_unit(line.code, span).is_some() {
            return;
        }
        if let Some(import) = specification::include(line.code) {
            return self.include(span, import);
        }
        if self.open.is_empty() {
            self.loose_start.get_or_insert(span.start);
        }
        if self.unit().contains.is_some() {
            // No statement has a place between procedures.
            if heading::is_end(line.code) {
                self.end_unit(line);
            }
            return;
        }
        let mut rest = line.code;
        let leaves_body_alone = heading::is_end(rest) || rest.is("contains") || rest.clause("format").is_some();
        if assignment.is_some() || !leaves_body_alone || self.unit().specification.is_in_type() {
            self.catch_up();
        }
        let is_taken = match assignment {
            Some(sides) => self.statement_function(span, sides),
            None => self.structure(line) || self.specification(line),
        };
        if !is_taken {
            self.action(line);
        }
    }

    /// Takes an executable statement whose reading can wait, and no other.
    fn defer(&mut self, line: &Line, is_assignment: bool) -> bool {
        let Some(unit) = self.open.last_mut() else { return false };
        let may_be_in_body = unit.contains.is_none() && unit.interface.is_none() && !unit.specification.is_in_type();
        if !may_be_in_body || !line.is_complete || !unit.nest.is_outermost() {
            return false;
        }
        // Before the first executable statement, most others may still turn out to be declarations.
        let mut rest = line.code;
        if !unit.is_executing
            && (is_assignment || !(rest.clause("if").is_some() || rest.is_free_form() && rest.keyword("do")))
        {
            return false;
        }
        let sort = if is_assignment {
            Sort::Assignment
        } else if construct::name(&mut { line.code }).is_some() {
            return false;
        } else if deferred::is_transfer(line.code) {
            let actions = Actions { reader: self.reader, scopes: &self.scopes };
            Sort::Read(Box::new(if self.detail == Detail::Statements {
                actions.read(line.code)
            } else {
                StmtKind::Empty
            }))
        } else if deferred::can_wait(line.code) {
            Sort::Command
        } else {
            return false;
        };
        unit.deferred.push(Deferred::new(line, sort));
        unit.is_executing = true;
        true
    }

    fn catch_up(&mut self) {
        if let Some(unit) = self.open.last_mut() {
            let waiting = std::mem::take(&mut unit.deferred);
            deferred::catch_up(waiting, (self.shadow, self.reader), &mut unit.nest, &mut self.scopes);
        }
    }

    fn statement_function(&mut self, span: Span, sides: Assignment) -> bool {
        let is_one =
            !self.unit().is_executing && specification::statement_function(self.reader, &mut self.scopes, span, sides);
        if is_one {
            self.unit().reach(Part::Declarations, span.end);
        }
        is_one
    }

    /// Takes the first statement of a program unit or procedure, and no other.
    fn begin_unit(&mut self, piece: Piece<'a>, span: Span) -> Option<()> {
        let mut rest = piece;
        let is_outermost = self.open.is_empty() && self.file.interface.is_none() && self.file.contains.is_none();
        if is_outermost && self.begin_program_unit(piece, span).is_some() {
            return Some(());
        }
        if self.unit().contains.is_some() && self.open.len() < MAX_NESTING && rest.keyword("module procedure") {
            self.begin_separate(rest, span);
            return Some(());
        }
        // Elsewhere, fixed form's `realfunctions(n)` declares an array.
        let is_expected = is_outermost || self.unit().contains.is_some() || self.unit().interface.is_some();
        let heading = (is_expected || piece.is_free_form()).then(|| Heading::read(piece))??;
        if !is_expected || self.open.len() >= MAX_NESTING {
            self.end(Span::at(span.start), None);
        }
        let kind = if self.unit().interface.is_some() { ProcedureKind::Interface } else { ProcedureKind::Function };
        let has_host = self.unit().contains.is_some() && kind == ProcedureKind::Function || heading.prefix.is_separate;
        self.scopes.open(PROCEDURE, span.start, has_host);
        self.push(heading.name.text(), Some(kind), span);
        heading.declare_inside(&mut self.scopes, span);
        self.unit().headings.push(heading);
        Some(())
    }

    fn begin_separate(&mut self, name: Piece<'a>, span: Span) {
        self.begin(name.text(), Some(ProcedureKind::Function), span, PROCEDURE);
        let (interface, symbols) = self.separate.remove(&name.key()).unzip();
        match symbols {
            Some(symbols) => self.scopes.current().scope.symbols = symbols,
            // Any name may be a dummy argument that the interface declares.
            None => self.scopes.current().imply(b'a', b'z', None),
        }
        self.unit().headings.push(Heading::separate(name, interface));
    }

    fn begin_program_unit(&mut self, mut rest: Piece, span: Span) -> Option<()> {
        if rest.keyword("program") {
            self.begin(rest.name()?.text(), Some(ProcedureKind::Program), span, PROCEDURE);
        } else if rest.keyword("module") {
            rest.is_name().then(|| self.begin(rest.text(), None, span, ScopeKind::Module(rest.key())))?;
        } else if let Some(parents) = rest.clause("submodule") {
            self.begin(rest.text(), None, span, ScopeKind::Module(rest.key()));
            let module = parents.split_once(":").map_or(parents, |(_, parent)| parent).text();
            self.import(Import::Use { module, only: false, renames: Vec::new(), statement: span });
        } else {
            rest.keyword("block data").then(|| self.begin(rest.text(), None, span, PROCEDURE))?;
        }
        Some(())
    }

    fn begin(&mut self, name: Text, kind: Option<ProcedureKind>, first_line: Span, scope: ScopeKind) {
        let has_host = self.unit().contains.is_some();
        self.scopes.open(scope, first_line.start, has_host);
        self.push(name, kind, first_line);
    }

    fn push(&mut self, name: Text, kind: Option<ProcedureKind>, first_line: Span) {
        if self.file.contains.is_none() && self.file.interface.is_none() {
            self.loose_start = None;
        }
        let (preamble_end, specification_end) = (first_line.end, first_line.end);
        self.open.push(Unit { name, kind, first_line, preamble_end, specification_end, ..Unit::default() });
    }

    /// Takes a statement that opens, divides or closes something, other than a heading.
    fn structure(&mut self, line: &Line<'a>) -> bool {
        let span = line.whole.span();
        let unit = self.open.last_mut().unwrap_or(&mut self.file);
        let is_in_type = unit.specification.is_in_type();
        if !is_in_type && unit.nest.structure(line, self.reader, &mut self.scopes) {
            unit.is_executing = true;
        } else if heading::is_end(line.code) {
            self.end_unit(line);
        } else if is_in_type {
            return false;
        } else if line.code.is("contains") {
            unit.contains = Some(span.start);
        } else if let Some(entry) = unit.headings.first().and_then(|heading| heading.entry(line.code)) {
            entry.declare_inside(&mut self.scopes, span);
            unit.headings.push(entry);
        } else {
            return self.interface(line.code, span);
        }
        true
    }

    fn interface(&mut self, mut rest: Piece, span: Span) -> bool {
        let unit = self.open.last_mut().unwrap_or(&mut self.file);
        if rest.keyword("interface") || rest.keyword("abstract interface") {
            unit.interface = Some(Interface { generic: bindings::generic_name(rest) });
        } else if rest.keyword("end interface") {
            unit.interface = None;
        } else if let Some(interface) = &unit.interface
            && (rest.keyword("module procedure") || rest.keyword("procedure"))
        {
            if let Some(generic) = &interface.generic {
                self.scopes.current().generics.extend(rest.names().into_iter().map(|name| (generic.clone(), name)));
            }
        } else {
            return false;
        }
        unit.reach(Part::Declarations, span.end);
        true
    }

    fn specification(&mut self, line: &Line) -> bool {
        let span = line.whole.span();
        let unit = self.open.last_mut().unwrap_or(&mut self.file);
        let part = unit.specification.read(self.reader, self.scopes.current(), span, line.code);
        part.map(|part| unit.reach(part, span.end)).is_some()
    }

    fn action(&mut self, line: &Line<'a>) {
        let unit = self.open.last_mut().unwrap_or(&mut self.file);
        if self.detail == Detail::Declarations && unit.is_executing && !line.code.plain().contains("::") {
            return unit.nest.add(line, StmtKind::Empty, &mut self.scopes);
        }
        let actions = Actions { reader: self.reader, scopes: &self.scopes };
        let kind = if line.is_complete { actions.read(line.code) } else { StmtKind::Opaque(line.code.names()) };
        if !matches!(kind, StmtKind::Opaque(_)) || !line.is_complete || action::assignment(line.code).is_some() {
            unit.is_executing = true;
        } else if let Some(names) = specification::unknown_declaration(line.code)
            && (!unit.is_executing || line.code.split_once("::").is_some())
        {
            let statement = line.whole.span();
            Declarer { reader: self.reader, entities: &mut self.scopes.current().entities, statement }
                .unreadable(line.code, names);
            return unit.reach(Part::Declarations, statement.end);
        }
        unit.nest.add(line, kind, &mut self.scopes);
    }

    fn end_unit(&mut self, line: &Line) {
        if self.open.is_empty() {
            self.program_start = self.program_start.or(self.loose_start);
        }
        self.end(line.whole.span(), line.landing());
    }

    fn end(&mut self, last_line: Span, landing: Option<Stmt>) {
        let Some(mut unit) = self.open.pop() else { return };
        let span = unit.first_line.to(last_line);
        let statements = std::mem::take(&mut unit.nest).finish(&mut self.scopes);
        let landing = landing.filter(|_| unit.contains.is_none());
        let Some(scope) = self.scopes.close(span.end) else { return };
        let entities: Vec<_> = unit
            .headings
            .iter()
            .map(|heading| (heading.name, heading.outside(scope, span, unit.kind == Some(ProcedureKind::Function))))
            .collect();
        if let (Some(ProcedureKind::Interface), [heading]) = (unit.kind, unit.headings.as_slice())
            && heading.prefix.is_separate
        {
            self.separate.insert(heading.name.key(), (heading.clone(), scope.symbols.clone()));
        }
        for (name, mut entity) in entities {
            // The interface of a dummy procedure adds to what the heading said of it.
            let known = self.scopes.entity(name, span);
            entity.intent = known.intent;
            entity.attributes.optional = known.attributes.optional;
            *known = entity;
        }
        if let Some(generic) = self.unit().interface.as_ref().and_then(|interface| interface.generic.clone()) {
            self.scopes.current().generics.push((generic, unit.name.clone()));
        }
        self.procedures.extend(unit.into_procedure(self.shadow, span, last_line.start, statements, landing));
    }

    pub fn finish(mut self) -> Program {
        while !self.open.is_empty() {
            self.end(Span::at(self.length), None);
        }
        let statements = std::mem::take(&mut self.file.nest).finish(&mut self.scopes);
        let scopes = self.scopes.finish(self.length);
        let first_unit = scopes.iter().find(|scope| !matches!(scope.kind, ScopeKind::File | ScopeKind::Block));
        if self.file.is_executing || first_unit.is_none() {
            self.file.kind = Some(ProcedureKind::Fragment);
            let span = Span::new(0, self.length);
            self.procedures.extend(self.file.into_procedure(self.shadow, span, self.length, statements, None));
        }
        self.procedures.sort_by_key(|procedure| (procedure.span.start, Reverse(procedure.span.end)));
        Program { procedures: self.procedures, scopes }
    }
}

impl Unit<'_> {
    /// Notes the end of a specification statement, unless it is a `block`'s or stands among executable ones.
    fn reach(&mut self, part: Part, end: usize) {
        if self.nest.is_outermost() && !(part == Part::Anywhere && self.is_executing) {
            self.specification_end = end;
            if part == Part::Preamble {
                self.preamble_end = end;
            }
        }
    }

    /// `statements` are those that have been read, and `landing` comes after all the others.
    fn into_procedure(
        self,
        shadow: &Rc<Shadow>,
        span: Span,
        end: usize,
        mut statements: Vec<Stmt>,
        landing: Option<Stmt>,
    ) -> Option<Procedure> {
        let Self { name, kind, first_line, contains, preamble_end, specification_end, deferred, .. } = self;
        let (inside, shadow) = (Span::new(first_line.end, contains.unwrap_or(end).max(first_line.end)), shadow.clone());
        let read = move || {
            let reader = Reader::new(syntax_tree::deadline(inside.range().len()));
            let (mut nest, mut scopes) = (Nest::default(), Scopes::default());
            deferred::catch_up(deferred, (&shadow, &reader), &mut nest, &mut scopes);
            statements.extend(nest.finish(&mut scopes).into_iter().chain(landing));
            Body { statements, span: inside, single: false }
        };
        let body: LazyCell<_, Box<dyn FnOnce() -> Body>> = LazyCell::new(Box::new(read));
        Some(Procedure { name, kind: kind?, span, inside, body, preamble_end, specification_end })
    }
}
