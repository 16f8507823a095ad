//! Goes through a template as fypp does.

mod control;
mod lines;
mod rows;

use std::path::Path;
use std::sync::Arc;

use accomp_grammar::Span;

use super::python;
use super::syntax::{Block, Node, Template};
use super::value::Doubt::Unknown;
use super::value::{Binding, Names, Outcome, Scope, Value};
pub use rows::{Expansion, Kind, Row};

/// What starts the name of the procedure in which a macro is shown that nothing calls.
pub const SPECIMEN: &str = "accomp_specimen";

const MAX_STEPS: usize = 8_000_000;
const MAX_DEPTH: usize = 32;
/// A line is read for each answer to so many tests.
const MAX_FORKS: usize = 4;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The file that one includes by a name.
    pub include: &'a dyn Fn(&Path, &str) -> Option<Arc<Template>>,
    /// Names and values from the command line.
    pub defines: &'a [(String, String)],
    /// A `#:if` on what a `#:set` gives is decided.
    pub trusts_settings: bool,
    /// Lines of the file that have to be shown, though no build reaches them.
    pub forced: &'a [Span],
}

pub(super) struct Machine<'a> {
    pub request: Request<'a>,
    pub scope: Scope,
    /// The value at hand rests on a setting.
    pub reads_setting: bool,
    template: Arc<Template>,
    templates: Vec<Arc<Template>>,
    rows: Vec<Row>,
    /// Those of macros that are forced.
    specimens: Vec<(Arc<Block>, Scope)>,
    guards: Vec<String>,
    frame: usize,
    frames: usize,
    steps: usize,
    depth: usize,
    forks: usize,
}

pub fn expand(template: &Arc<Template>, request: Request) -> Expansion {
    let mut machine = Machine::new(template, request);
    for (name, value) in request.defines {
        let value = python::parse(value).and_then(|it| machine.value(&it).ok()).unwrap_or(Value::Unknown);
        machine.scope.innermost().insert(name.clone(), Binding { value, setting: Some(name.clone()) });
    }
    machine.nodes(&template.nodes);
    for (block, scope) in std::mem::take(&mut machine.specimens) {
        machine.scope.locals = scope.locals;
        machine.specimen(&block);
    }
    Expansion { is_too_long: machine.steps > MAX_STEPS, rows: machine.rows, templates: machine.templates }
}

impl<'a> Machine<'a> {
    fn new(template: &Arc<Template>, request: Request<'a>) -> Self {
        let (scope, reads_setting, rows, specimens, guards, frame, frames, steps, depth, forks) = Default::default();
        let (template, templates) = (template.clone(), vec![template.clone()]);
        Self {
            request,
            scope,
            reads_setting,
            template,
            templates,
            rows,
            specimens,
            guards,
            frame,
            frames,
            steps,
            depth,
            forks,
        }
    }

    pub fn step(&mut self) -> Outcome<()> {
        self.steps += 1;
        if self.steps > MAX_STEPS { Err(Unknown) } else { Ok(()) }
    }

    pub fn may_fork(&self) -> bool {
        self.forks < MAX_FORKS
    }

    pub fn assuming<T>(&mut self, test: String, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scope.assumed.push(test);
        self.forks += 1;
        let result = work(self);
        self.forks -= 1;
        self.scope.assumed.pop();
        result
    }

    pub fn called(&mut self, locals: Names, work: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if self.depth > MAX_DEPTH {
            return Err(Unknown);
        }
        let outer = self.scope.locals.replace(locals);
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        self.scope.locals = outer;
        result
    }

    pub fn body_of(&mut self, template: &Arc<Template>, block: &Block) -> Vec<Row> {
        let reads_setting = self.reads_setting;
        let rows = self.in_new_frame(template, &block.parts[0].1);
        self.reads_setting = reads_setting;
        rows
    }

    /// The first row is a mark that holds the new frame.
    fn in_new_frame(&mut self, template: &Arc<Template>, nodes: &[Node]) -> Vec<Row> {
        self.frames += 1;
        let (frame, guards) = (std::mem::replace(&mut self.frame, self.frames), std::mem::take(&mut self.guards));
        let caller = std::mem::replace(&mut self.template, template.clone());
        let rows = self.apart(|this| {
            this.add(Kind::Control, None, "");
            this.nodes(nodes);
        });
        (self.frame, self.guards, self.template) = (frame, guards, caller);
        rows
    }

    fn apart(&mut self, work: impl FnOnce(&mut Self)) -> Vec<Row> {
        let outer = std::mem::take(&mut self.rows);
        work(self);
        std::mem::replace(&mut self.rows, outer)
    }

    fn add(&mut self, kind: Kind, line: impl Into<Option<Span>>, text: impl Into<String>) -> &mut Row {
        let (template, guards, scope) = (self.template.clone(), self.guards.clone(), self.scope.clone());
        let (line, text, frame) = (line.into(), text.into(), self.frame);
        self.steps += 8 + text.len() / 32;
        self.rows.push_mut(Row {
            kind,
            template,
            line,
            text,
            insets: Vec::new(),
            frame,
            guards,
            is_unknown: false,
            scope,
        })
    }

    fn is_forced(&self, span: Span) -> bool {
        Arc::ptr_eq(&self.template, &self.templates[0]) && self.request.forced.iter().any(|&it| span.contains(it))
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            if self.step().is_err() {
                return;
            }
            match node {
                Node::Single(control) if !matches!(&*control.word, "$" | "@") => self.control(control),
                Node::Block(block) if !matches!(&*block.parts[0].0.word, "call" | "block") => self.block(block),
                _ => self.line(node),
            }
        }
    }
}
