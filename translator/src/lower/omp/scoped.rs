//! Data that lasts as long as a scope: one entry, and an exit on each way out.

use accomp_grammar::syntax::Leaf;
use accomp_grammar::{Language, Span};
use accomp_host::tree::symbols::Type;
use accomp_host::tree::{Body, Expr, Jump, Stmt, StmtKind};
use accomp_mappings::Motion;

use super::Lowerer;
use super::data::Direction;
use crate::base::diagnostic::Diagnostic;
use crate::input::landmarks::Landmarks;
use crate::ir::{Mapping, ScopedData, Site, outlasts_its_scope};
use crate::lower::omp::allocations::leave;
use crate::syntax::beside::{end_of_part, one_line, own_text, surround};
use crate::syntax::changes::Anchor;
use crate::syntax::lines::{Line, block, braced, code, elsewhere, first_in_place, indented};

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn scoped_data(&mut self, node: &ScopedData<'a>) {
        let mut here = self.residents(&node.site, &node.statics);
        let mappings = self.with_saved_bounds(node, &mut here);
        let entry = self.half(&node.site, &mappings, Direction::Enter, None);
        let position = if node.module.is_some() { Span::at(node.body.span.start) } else { node.site.extent };
        match (self.last_specification(node.body, position), &node.module) {
            (Some(last), Some(module)) => {
                let names = Vec::from_iter(node.mappings.iter().map(|it| it.item.text())).join(", ");
                let import =
                    code(0, format!("{} {module}, {} {names}", self.case.apply("use"), self.case.apply("only:")));
                let (start, end) = block(self.case);
                let inside = indented(1, [vec![import], elsewhere(entry)].concat());
                self.changes.push(Anchor::After(last), [vec![start], inside, vec![end]].concat());
            }
            (Some(last), None) if last.start >= position.end => {
                self.changes.push(Anchor::After(last), elsewhere(entry))
            }
            _ => here.extend(entry),
        }
        if node.may_unwind {
            let guard = |it: &Mapping| {
                let (name, run) = (&it.item.variable.name, self.address_and_size(&it.item));
                code(0, format!("accomp_scope accomp_scope_of_{name}({run}, {});", it.motion.copies_out()))
            };
            here.extend(self.only_with_flag(node.mappings.iter().map(guard).collect()));
        }
        self.changes.open(&node.site, first_in_place(here));
        let mut leaving = mappings;
        leaving.retain(|it| it.motion != Motion::Allocate || !outlasts_its_scope(&it.item));
        let exit = elsewhere(self.half(&node.site, &leaving, Direction::Exit, None));
        for way in &node.exits {
            let frees = way.freed.iter().map(|item| leave(self.case, &[&item.variable], true));
            let lines = exit.iter().cloned().chain(frees).collect();
            match way.jump {
                Some(jump) => self.before_jump(jump, way.saves_value, lines),
                None => self.at_end(node, lines),
            }
        }
    }

    /// OpenACC remembers a section from the entry. In C, what may change by the exit is saved in `declarations`.
    fn with_saved_bounds(&self, node: &ScopedData<'a>, declarations: &mut Vec<Line>) -> Vec<Mapping> {
        if self.is_fortran() || node.may_unwind {
            return node.mappings.clone();
        }
        let next = node.body.statements.partition_point(|it| it.span.start < node.site.extent.end);
        let extent = Span::new(node.site.extent.start, node.body.span.end);
        let rest = Site { statements: &node.body.statements[next..], extent, ..node.site };
        let saved = self.saved(&rest, node.mappings.clone(), None);
        // The directive's own scope takes the place of the braces around them.
        declarations.extend(saved.scope.0.into_iter().skip(1));
        saved.leaving
    }

    /// The last line of the Fortran specification part around `position`.
    fn last_specification(&self, body: &Body, position: Span) -> Option<Span> {
        let facts = self.facts;
        let procedure = facts.procedure_at(position.start).filter(|_| self.is_fortran())?;
        let declared = if std::ptr::eq(&*procedure.body, body) {
            procedure.specification_end
        } else {
            let symbols = facts.scope_around(position.start)?.symbols.values().flatten();
            symbols.map(|it| it.declaration.end).filter(|&end| body.span.holds(end)).max().unwrap_or_default()
        };
        let mut end = declared.max(position.end);
        let mut starts = body.statements.iter().map(|it| it.span.start);
        let mut limit = starts.find(|&start| start >= end).unwrap_or(body.span.end);
        for later in Landmarks::of(facts).within(Span::new(end, limit)) {
            let is_declarative =
                [Leaf::Declare, Leaf::Routine, Leaf::DeclareTarget].iter().any(|&it| later.syntax.has(it));
            if !is_declarative && later.name() != "threadprivate" {
                limit = later.position().start;
                break;
            }
            end = later.position().end;
        }
        let declares = |line: &str| line.contains("::") || line.contains("acc declare") || line.contains("acc routine");
        Some(end_of_part(facts, end, limit, position, declares))
    }

    fn at_end(&mut self, node: &ScopedData<'a>, lines: Vec<Line>) {
        let end = node.body.span.end;
        let is_labelled = node.body.statements.last().is_some_and(|it| it.span.is_empty() && it.label.is_some());
        if !is_labelled {
            return self.changes.push(Anchor::Before(Span::at(end)), indented(1, lines));
        }
        if !self.is_fortran() {
            return self.changes.push(Anchor::Before(Span::at(end)), braced(lines));
        }
        let rest = self.facts.source.get(end..).unwrap_or_default();
        let keyword = self.facts.source.len()
            - rest.trim_start_matches(|it: char| it.is_ascii_digit() || it.is_whitespace()).len();
        self.changes.push(Anchor::Statement(Span::at(keyword)), lines);
    }

    pub(super) fn before_jump(&mut self, jump: &Stmt, saves_value: bool, lines: Vec<Line>) {
        let keyword = match (&jump.kind, self.is_fortran()) {
            (StmtKind::Jump(Jump::Return(Some(value))), _) if saves_value => {
                let outcome = self.after_value(jump, value, lines);
                return self.diagnostics.extend(outcome.err());
            }
            (StmtKind::Jump(Jump::Return(_)), _) => "return",
            (StmtKind::Jump(Jump::Break(_)), true) => "exit",
            (StmtKind::Jump(Jump::Break(_)), false) => "break",
            (StmtKind::Jump(Jump::Continue(_)), true) => "cycle",
            (StmtKind::Jump(Jump::Continue(_)), false) => "continue",
            _ => "go",
        };
        self.diagnostics.extend(surround(self.facts, &mut self.changes, (jump, keyword), lines, Vec::new()).err());
    }

    /// Computes the value of a `return`, then runs `lines`, then returns.
    fn after_value(&mut self, jump: &Stmt, value: &Expr, lines: Vec<Line>) -> Result<(), Diagnostic> {
        let facts = self.facts;
        let span = own_text(facts, jump, "return")?;
        let text = one_line(facts, Span::new(span.start + "return".len(), span.end));
        let text = text.trim();
        let is_free = |name: &String| {
            !text.contains(name.as_str())
                && facts.variable(name, span.start).symbol.is_none()
                && !facts.is_macro(name, value.span.start)
        };
        let plain = ["result", "returned"].map(str::to_owned).into_iter();
        let mut names = plain.chain((2..).map(|number| format!("result{number}")));
        let name = names.find(is_free).unwrap_or_default();
        let result = facts.procedure_at(span.start).and_then(|procedure| facts.symbol_of(procedure));
        let ty = match result {
            Some(it) if it.type_text == "void" && !matches!(it.ty, Type::Pointer(_)) => None,
            Some(it) if it.attributes.reference => Some("auto &&"),
            Some(it) if !it.type_text.is_empty() && !matches!(it.ty, Type::Pointer(_)) => Some(it.type_text.as_str()),
            _ if facts.language == Language::C => Some("__auto_type"),
            _ => Some("auto"),
        };
        let (first, last) = match ty {
            Some(ty) => (format!("{ty} {name} = {text}"), format!("return {name};")),
            None => (text.to_owned(), "return;".to_owned()),
        };
        self.changes.push(Anchor::Statement(span), braced([vec![code(0, first)], lines, vec![code(0, last)]].concat()));
        Ok(())
    }
}
