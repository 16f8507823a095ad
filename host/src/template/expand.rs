//! Goes through a template as fypp does.

use std::path::Path;
use std::sync::Arc;

use accomp_grammar::{Span, words};

use super::evaluate::{Arguments, Truth};
use super::python;
use super::syntax::{self, Block, Control, Node, Template, quotes_sentinel};
use super::value::Doubt::{self, Depends, Unknown};
use super::value::{Binding, Names, Outcome, Scope, Value, negated};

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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    /// A `#:if`, `#:elif`, `#:else` or `#:endif` that builds differ in.
    Test,
    /// A line of fypp's that leaves no text.
    Control,
    /// The start of a loop, a call or an include. It has the frame of what follows, which is new unless it is a loop.
    Open(usize),
    Close,
}

/// What one line of a template gives, at one of the times that it is read.
#[derive(Clone)]
pub struct Row {
    pub kind: Kind,
    pub template: Arc<Template>,
    /// With its continuation lines. None for a row that stands for no line.
    pub line: Option<Span>,
    pub text: String,
    /// Each `${...}$` and its kin, with the part of `text` that it gives.
    pub insets: Vec<(Span, Span)>,
    /// The call or include that it is read in, or 0.
    pub frame: usize,
    /// Tests that tell this time from the others in its frame: one for each loop around it.
    pub guards: Vec<String>,
    /// Its text is not known.
    pub is_unknown: bool,
    scope: Scope,
}

pub struct Expansion {
    pub rows: Vec<Row>,
    /// It was cut short.
    pub is_too_long: bool,
    /// The file, and all that it includes.
    pub templates: Vec<Arc<Template>>,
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

impl Expansion {
    /// With no trace of the rows.
    pub fn text(&self) -> String {
        let with_text = self.rows.iter().filter(|row| matches!(row.kind, Kind::Text | Kind::Test));
        with_text.flat_map(|row| [row.text.as_str(), "\n"]).collect()
    }

    /// The macros and variables that may give a directive with this sentinel, directly or through others.
    pub fn makers_of(&self, sentinel: &str) -> Vec<&str> {
        let mut others = Vec::from_iter(self.templates.iter().flat_map(|it| it.definitions()));
        let (mut makers, mut count) = (Vec::new(), None);
        while count.replace(makers.len()) != Some(makers.len()) {
            let makes = |text: &str| {
                text.to_ascii_lowercase().contains(&format!("!${sentinel}"))
                    || quotes_sentinel(text, sentinel)
                    || words(text).any(|word| makers.contains(&word))
            };
            let found = Vec::from_iter(others.extract_if(.., |(_, text)| makes(text)).map(|(name, _)| name));
            makers.extend(found);
        }
        makers
    }
}

impl Row {
    pub fn source(&self) -> &str {
        self.line.unwrap_or_default().of(&self.template.text)
    }

    /// What each inset in its line gives, with the name around it and alone, and how that is spelt.
    pub fn spellings(&self) -> Vec<(String, String)> {
        let source = self.source();
        let nodes = source.contains('{').then(|| syntax::insets(source)).flatten().unwrap_or_default();
        let insets = Vec::from_iter(nodes.iter().filter(|it| !matches!(it, Node::Text(_))).map(Node::span));
        let (mut names, is_letter) = (Vec::<Span>::new(), |it: char| it.is_ascii_alphanumeric() || it == '_');
        for inset in &insets {
            let start = source[..inset.start].trim_end_matches(is_letter).len();
            let end = source.len() - source[inset.end..].trim_start_matches(is_letter).len();
            match names.last_mut().filter(|last| last.end >= start) {
                Some(last) => last.end = end,
                None => names.push(Span::new(start, end)),
            }
        }
        let spellings = names.into_iter().chain(insets).map(|it| it.of(source));
        spellings.filter_map(|it| Some((self.would_give(it).filter(|value| value != it)?, it.to_owned()))).collect()
    }

    /// What other lines of Fortran would give in its place.
    pub fn would_give(&self, lines: &str) -> Option<String> {
        if !lines.contains('{') {
            return Some(lines.to_owned());
        }
        let request = Request { include: &|_, _| None, defines: &[], trusts_settings: false, forced: &[] };
        let mut machine = Machine { scope: self.scope.clone(), ..Machine::new(&self.template, request) };
        machine.inline(lines).ok().map(|(text, _)| text)
    }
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

    /// A line that gives text is read once for each answer to the tests that the text depends on.
    fn line(&mut self, node: &Node) {
        let Err(doubt) = self.try_line(node) else { return };
        if let (Depends(test), true) = (doubt, self.may_fork()) {
            for (test, control) in [(test.clone(), format!("#:if {test}")), (negated(&test), "#:else".to_owned())] {
                self.add(Kind::Test, None, control);
                self.guards.push(test.clone());
                self.assuming(test, |this| this.line(node));
                self.guards.pop();
            }
            self.add(Kind::Test, None, "#:endif");
        } else if let Node::Block(block) = node {
            for (head, nodes) in &block.parts {
                self.unknown(head.span);
                self.nodes(nodes);
            }
            self.unknown(block.end);
        } else {
            self.unknown(node.span());
        }
    }

    fn unknown(&mut self, line: Span) {
        let source = line.of(&self.template.text);
        // The statement may read and write all that it names.
        let text =
            if source.trim_start().starts_with('#') { source.replacen("#:", "$:", 1) } else { source.to_owned() };
        self.add(Kind::Text, line, text).is_unknown = true;
    }

    fn try_line(&mut self, node: &Node) -> Outcome<()> {
        let (value, first, last) = match node {
            Node::Text(line) => {
                let template = self.template.clone();
                let source = line.of(&template.text);
                let parts = syntax::insets(source.trim()).ok_or(Unknown)?;
                // A macro that is called on a line of its own gives lines.
                if let [before, Node::Single(only), after] = &parts[..]
                    && before.span().is_empty()
                    && after.span().is_empty()
                    && let Ok(rows @ Value::Rows(_)) = self.inset(only)
                {
                    (rows, *line, *line)
                } else {
                    let (text, insets) = self.inline(source)?;
                    let is_unknown = text.trim_start().starts_with("${");
                    let row = self.add(Kind::Text, *line, text);
                    (row.insets, row.is_unknown) = (insets, is_unknown);
                    return Ok(());
                }
            }
            Node::Single(control) => (self.inset(control)?, control.span, control.span),
            Node::Block(block) => (
                self.block_call(block, |this, nodes| Ok(Value::Rows(this.apart(|it| it.nodes(nodes)).into())))?,
                block.parts[0].0.span,
                block.end,
            ),
        };
        match value {
            Value::Rows(rows) => self.enclose(first, &rows, last),
            Value::None => drop(self.add(Kind::Text, first.to(last), "")),
            _ => drop(self.add(Kind::Text, first.to(last), value.text()?)),
        }
        Ok(())
    }

    fn enclose(&mut self, first: Span, rows: &[Row], last: Span) {
        // The lines of a block argument belong to the frame that gave them.
        let inner =
            rows.first().filter(|it| it.line.is_none() && it.kind == Kind::Control).map_or(self.frame, |it| it.frame);
        self.add(Kind::Open(inner), first, "");
        self.steps += rows.len();
        self.rows.extend_from_slice(rows);
        self.add(Kind::Close, last, "");
    }

    /// The value of an expression or of a direct call.
    fn inset(&mut self, Control { word, rest, .. }: &Control) -> Outcome {
        if word != "@" {
            return self.value(&python::parse(rest).filter(|_| word == "$").ok_or(Unknown)?);
        }
        let (name, list) = syntax::direct_call(rest).ok_or(Unknown)?;
        let (callee, mut arguments) = (self.variable(name)?, Arguments::default());
        for (name, text) in list {
            let binding = Binding { value: Value::Text(self.inline(text)?.0), setting: None };
            match name {
                Some(name) => arguments.named.push((name.to_owned(), binding)),
                None => arguments.positional.push(binding),
            }
        }
        self.apply(&callee, arguments)
    }

    fn block_call(&mut self, block: &Block, mut body: impl FnMut(&mut Self, &[Node]) -> Outcome) -> Outcome {
        let head = &block.parts[0].0.rest;
        let (name, list) = head.strip_suffix(')').and_then(|it| it.split_once('(')).unwrap_or((head, ""));
        let callee = self.variable(name.trim())?;
        let mut arguments = self.arguments(&python::arguments(list).ok_or(Unknown)?)?;
        for (place, (head, nodes)) in
            block.parts.iter().enumerate().filter(|(place, it)| *place > 0 || !it.1.is_empty())
        {
            let binding = Binding { value: body(self, nodes)?, setting: None };
            match place > 0 && !head.rest.is_empty() {
                true => arguments.named.push((head.rest.clone(), binding)),
                false => arguments.positional.push(binding),
            }
        }
        self.apply(&callee, arguments)
    }

    /// A text with the value of each inset, and the places of those before and after.
    fn inline(&mut self, source: &str) -> Outcome<(String, Vec<(Span, Span)>)> {
        let (mut text, mut insets) = (String::new(), Vec::new());
        for node in syntax::insets(source).ok_or(Unknown)? {
            let start = text.len();
            text += &self.inline_node(source, &node)?;
            insets.extend((!matches!(node, Node::Text(_))).then(|| (node.span(), Span::new(start, text.len()))));
        }
        Ok((text, insets))
    }

    fn inline_nodes(&mut self, source: &str, nodes: &[Node]) -> Outcome<String> {
        nodes.iter().map(|node| self.inline_node(source, node)).collect()
    }

    fn inline_node(&mut self, source: &str, node: &Node) -> Outcome<String> {
        self.step()?;
        match node {
            Node::Text(span) => Ok(span.of(source).to_owned()),
            Node::Single(control) if control.word == "set" => {
                self.set(&control.rest);
                Ok(String::new())
            }
            Node::Single(control) => {
                let outer = std::mem::take(&mut self.reads_setting);
                let value = self.inset(control);
                let is_setting = std::mem::replace(&mut self.reads_setting, outer);
                let is_in_name = source[..control.span.start].ends_with(accomp_grammar::is_in_word);
                match value {
                    Ok(Value::None) => Ok(String::new()),
                    Ok(value) if !is_setting || is_in_name || value.number().is_err() => value.text(),
                    Err(doubt @ Depends(_)) if self.may_fork() => Err(doubt),
                    _ if control.word == "$" => Ok(format!("${{{}}}$", self.scope.spelt_out(&control.rest))),
                    _ => Ok(control.span.of(source).to_owned()),
                }
            }
            Node::Block(block) => match &*block.parts[0].0.word {
                "if" => {
                    for (head, nodes) in &block.parts {
                        match self.test(head) {
                            Truth::Known(true) => return self.inline_nodes(source, nodes),
                            Truth::Known(false) => {}
                            Truth::Open(test) => return Err(Depends(test)),
                        }
                    }
                    Ok(String::new())
                }
                "for" => {
                    let (targets, items) = self.turns(&block.parts[0].0.rest).ok_or(Unknown)?;
                    let turn = |value| {
                        self.bind(&targets, Binding { value, setting: None });
                        self.inline_nodes(source, &block.parts[0].1)
                    };
                    items?.into_iter().map(turn).collect()
                }
                _ => self.block_call(block, |this, nodes| this.inline_nodes(source, nodes).map(Value::Text))?.text(),
            },
        }
    }

    fn control(&mut self, Control { span, word, rest }: &Control) {
        match &**word {
            "set" => self.set(rest),
            "del" => words(rest).for_each(|name| drop(self.scope.innermost().remove(name))),
            // Calls may come in any order in other builds.
            "global" => {
                for name in words(rest) {
                    let unknown = Binding { value: Value::Unknown, setting: Some(name.to_owned()) };
                    Arc::make_mut(&mut self.scope.globals).insert(name.to_owned(), unknown);
                }
            }
            "include" if self.depth <= MAX_DEPTH => {
                if let Some(template) = (self.request.include)(&self.template.path, rest.trim_matches(['\'', '"'])) {
                    self.templates
                        .extend(self.templates.iter().all(|it| it.path != template.path).then(|| template.clone()));
                    self.depth += 1;
                    let rows = self.in_new_frame(&template, &template.nodes);
                    self.depth -= 1;
                    return self.enclose(*span, &rows, *span);
                }
            }
            _ => {}
        }
        self.add(Kind::Control, *span, "");
    }

    fn set(&mut self, text: &str) {
        let (targets, value) = text.split_once('=').unwrap_or((text, "None"));
        let Some(targets) = python::parse(targets) else { return };
        let unread = || Binding { value: Value::Unknown, setting: Some(value.trim().to_owned()) };
        let binding = python::parse(value).map_or_else(unread, |it| self.binding(&it));
        let names = Vec::from_iter(words(&targets.source));
        let is_first = self.guards.is_empty() && names.iter().all(|name| self.scope.get(name).is_none());
        let is_setting =
            self.scope.locals.is_none() && (is_first || binding.setting.is_some() && self.guards.is_empty());
        let setting = if is_setting { Some(targets.source.clone()) } else { binding.setting };
        // What was assumed of the old value says nothing of the new one.
        self.scope.assumed.iter_mut().filter(|it| words(it).any(|word| names.contains(&word))).for_each(String::clear);
        self.bind(&targets, Binding { setting, ..binding });
    }

    fn test(&mut self, head: &Control) -> Truth {
        match python::parse(&head.rest) {
            _ if head.word == "else" => Truth::Known(true),
            Some(test) => self.truth(&test),
            None => Truth::Open(format!("bool({})", self.scope.spelt_out(&head.rest))),
        }
    }

    fn block(&mut self, block: &Arc<Block>) {
        let (head, body) = &block.parts[0];
        match &*head.word {
            "if" => return self.arms(block, 0),
            "for" => return self.repeat(block),
            "def" => {
                if self.is_forced(block.span()) && !self.specimens.iter().any(|(it, _)| Arc::ptr_eq(it, block)) {
                    self.specimens.push((block.clone(), self.scope.clone()));
                }
                let value = Value::Macro(self.template.clone(), block.clone(), self.scope.locals.clone());
                let name = words(&head.rest).next().unwrap_or_default().to_owned();
                self.scope.innermost().insert(name, Binding { value, setting: None });
            }
            _ => drop(self.apart(|this| this.nodes(body))),
        }
        self.add(Kind::Control, block.end, "");
    }

    /// The arms of a `#:if` from one on. Each that builds differ in gets an `#:if` of its own, around the later ones.
    fn arms(&mut self, block: &Block, place: usize) {
        let Some((head, body)) = block.parts.get(place) else { return };
        let end = (place == 0).then_some(block.end);
        let is_forced = head.word != "else" && self.is_forced(head.span.to(block.end));
        let test = match self.test(head) {
            Truth::Open(test) => test,
            Truth::Known(_) if is_forced => format!("bool({})", self.scope.spelt_out(&head.rest)),
            Truth::Known(holds) => {
                if holds {
                    self.add(Kind::Control, head.span, "");
                    self.nodes(body);
                } else {
                    self.arms(block, place + 1);
                }
                self.add(Kind::Control, end, "");
                return;
            }
        };
        let (before, start) = (self.scope.clone(), self.rows.len());
        self.scope.assumed.push(test.clone());
        self.add(Kind::Test, head.span, format!("#:if {test}"));
        self.nodes(body);
        let mut taken = std::mem::replace(&mut self.scope, before);
        if place + 1 < block.parts.len() {
            self.scope.assumed.push(negated(&test));
            self.add(Kind::Test, None, "#:else");
            self.depth += 1;
            self.steps += if self.depth > 8 * MAX_DEPTH { MAX_STEPS } else { 0 };
            let _ = self.step().map(|()| self.arms(block, place + 1));
            self.depth -= 1;
            self.scope.assumed.pop();
        }
        join(self.scope.innermost(), taken.innermost(), &test);
        self.add(Kind::Test, end, "#:endif");
        if self.rows[start..].iter().all(|row| row.kind != Kind::Text || row.text.trim().is_empty()) {
            self.rows.truncate(start);
            self.add(Kind::Control, end, "");
        }
    }

    /// A loop's names, and the longest list that a build may give it.
    fn turns(&mut self, head: &str) -> Option<(python::Expr, Outcome<Vec<Value>>)> {
        fn longest(value: &Value) -> Outcome<Vec<Value>> {
            let Value::Either(_, values) = value else { return value.clone().plain()?.items() };
            let [mut one, mut other] = [longest(&values[0])?, longest(&values[1])?];
            other.retain(|item| !one.iter().any(|it| it.equals(item).unwrap_or(false)));
            one.append(&mut other);
            Ok(one)
        }
        let word = python::tokens(head).into_iter().find(|it| head.get(it.clone()) == Some("in"))?;
        let list =
            python::parse(&head[word.end..]).ok_or(Doubt::Unknown).and_then(|it| longest(&self.binding(&it).value));
        Some((python::parse(&head[..word.start])?, list))
    }

    /// A list that is not known gives one turn, in which the loop's names stand for themselves.
    fn repeat(&mut self, block: &Block) {
        let (head, body) = &block.parts[0];
        let Some((targets, items)) = self.turns(&head.rest) else { return self.unknown(block.span()) };
        let items = items.ok().filter(|it| !it.is_empty() || !self.is_forced(block.span()));
        let names = Vec::from_iter(words(&targets.source));
        let firsts = items.iter().flatten().filter_map(|it| it.items().ok()?.first()?.literal());
        let is_first_enough = std::collections::BTreeSet::from_iter(firsts).len() == items.as_ref().map_or(0, Vec::len);
        let start = self.rows.len();
        self.add(Kind::Open(self.frame), head.span, "");
        for value in items.unwrap_or_else(|| vec![Value::Unknown]) {
            let is_known = !matches!(value, Value::Unknown);
            self.bind(&targets, Binding { value, setting: None });
            let mut tests = Vec::new();
            for &name in &names {
                let Some(binding) = self.scope.innermost().get_mut(name) else { continue };
                binding.setting = (!is_known).then(|| name.to_owned());
                tests.extend(binding.value.literal().map(|value| format!("{name} == {value}")));
            }
            tests.truncate(if is_first_enough { 1 } else { tests.len() });
            self.guards.push(tests.join(" and "));
            self.add(Kind::Control, head.span, "");
            self.nodes(body);
            self.guards.pop();
        }
        let only_computes = self.rows[start..].iter().all(|row| row.kind != Kind::Text);
        self.rows.truncate(if only_computes { start } else { self.rows.len() });
        self.add(if only_computes { Kind::Control } else { Kind::Close }, block.end, "");
    }

    /// The body of a macro that nothing calls, as a procedure whose names stand for themselves.
    fn specimen(&mut self, block: &Block) {
        let (head, body) = &block.parts[0];
        let parameters = head.rest.split_once('(').and_then(|(_, rest)| python::arguments(rest.strip_suffix(')')?));
        for name in parameters.iter().flatten().filter_map(|it| words(&it.source).next()) {
            let unknown = Binding { value: Value::Unknown, setting: Some(name.to_owned()) };
            Arc::make_mut(self.scope.locals.get_or_insert_default()).insert(name.to_owned(), unknown);
        }
        let text = block.span().of(&self.template.text).to_ascii_lowercase();
        let is_whole =
            ["end subroutine", "end function", "end module", "end program"].iter().any(|it| text.contains(it));
        let ends = [format!("subroutine {SPECIMEN}{}", head.span.start), "end subroutine".to_owned()];
        let [first, last] = ends.map(|it| if is_whole { String::new() } else { it });
        self.add(Kind::Text, None, first);
        self.add(Kind::Control, head.span, "");
        self.nodes(body);
        self.add(Kind::Control, None, "");
        self.add(Kind::Text, None, last);
    }
}

/// Gives the names after a `#:if` the values of its first arm too. One that only that arm sets has a default there.
fn join(names: &mut foldhash::HashMap<String, Binding>, taken: &foldhash::HashMap<String, Binding>, test: &str) {
    for (name, binding) in taken {
        let is_same = |other: &Value| match (&binding.value, other) {
            (Value::Macro(_, one, _), Value::Macro(_, other, _)) => Arc::ptr_eq(one, other),
            (Value::Either(_, one), Value::Either(_, other)) => Arc::ptr_eq(one, other),
            (Value::Rows(one), Value::Rows(other)) => Arc::ptr_eq(one, other),
            (Value::List(one, _), Value::List(other, _)) if Arc::ptr_eq(one, other) => true,
            (Value::Lambda(one, _), Value::Lambda(other, _)) => Arc::ptr_eq(one, other),
            (Value::Text(one), Value::Text(other)) => one == other,
            (Value::Unknown, Value::Unknown) => true,
            (one, other) => one.literal().is_some_and(|it| Some(it) == other.literal()),
        };
        match names.get_mut(name) {
            None => drop(names.insert(name.clone(), binding.clone())),
            Some(other) if is_same(&other.value) => {}
            Some(other) => {
                other.value = Value::Either(test.to_owned(), [binding.value.clone(), other.value.clone()].into());
                other.setting = Some(name.clone());
            }
        }
    }
}
