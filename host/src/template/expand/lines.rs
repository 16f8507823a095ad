//! The lines of a template that give text, with their insets and calls.

use accomp_grammar::Span;

use super::{Kind, Machine, Row};
use crate::template::evaluate::{Arguments, Truth};
use crate::template::python;
use crate::template::syntax::{self, Block, Control, Node};
use crate::template::value::Doubt::{Depends, Unknown};
use crate::template::value::{Binding, Outcome, Value, negated};

impl Machine<'_> {
    /// A line that gives text is read once for each answer to the tests that the text depends on.
    pub(super) fn line(&mut self, node: &Node) {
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

    pub(super) fn unknown(&mut self, line: Span) {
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

    pub(super) fn enclose(&mut self, first: Span, rows: &[Row], last: Span) {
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
    pub(super) fn inline(&mut self, source: &str) -> Outcome<(String, Vec<(Span, Span)>)> {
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
}
