//! The state of one walk over the syntax tree: positions, depth and scopes.

use std::sync::Arc;

use accomp_grammar::{LogicalText, Span, Text};
use foldhash::HashMap;
use tree_sitter::Node;

use super::words::{COMPLEX, Word};
use crate::parse::{View, syntax_tree};
use crate::tree::symbols::{Scope, ScopeKind, Symbol};
use crate::tree::{MAX_DEPTH, Program};

/// Room for the levels that one node of the syntax tree may add below itself.
const DEPTH_MARGIN: usize = 8;

pub struct Reader<'a> {
    pub view: View<'a>,
    shadow: &'a LogicalText,
    /// The words before any was given up.
    words: &'a [Word<'a>],
    pub program: Program,
    /// The index of the current scope.
    pub scope: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(view: View<'a>, shadow: &'a LogicalText, words: &'a [Word<'a>]) -> Self {
        let file = new_scope(ScopeKind::File, Span::new(0, view.source.len()), None);
        Self {
            view,
            shadow,
            words,
            program: Program { procedures: Vec::new(), scopes: vec![file] },
            scope: 0,
            depth: 0,
        }
    }

    pub fn text(&self, node: Node) -> &'a str {
        syntax_tree::text_of(node, self.shadow.as_str())
    }

    pub fn span(&self, node: Node) -> Span {
        self.shadow.origin(node.byte_range())
    }

    /// The span between a node's braces. Where a macro yields a brace, the body includes that macro's call.
    pub fn inside(&self, braces: Node) -> Span {
        let (open, close) = (braces.start_byte(), braces.end_byte().saturating_sub(1));
        let (first, last) = (self.shadow.origin(open..open + 1), self.shadow.origin(close..close + 1));
        let start = if first.of(self.view.source) == "{" { first.end } else { first.start };
        let end = if last.of(self.view.source) == "}" { last.start } else { last.end };
        Span::new(start, end.max(start))
    }

    /// A declaration's span, with the attributes and empty macros before it, which the shadow does not have.
    pub fn declaration_span(&self, node: Node) -> Span {
        let mut span = self.span(node);
        let gap = Span::new(self.end_before(node), span.start);
        let mut line_end = gap.end;
        for line in gap.of(self.view.source).rsplit('\n') {
            let text = line.trim_start();
            let start = line_end - text.len();
            let is_first = line_end == gap.end;
            if self.is_attribute(text, start, is_first) {
                span.start = start;
            } else if !(is_first && text.is_empty()) {
                break;
            }
            line_end = line_end.saturating_sub(line.len() + 1);
        }
        span
    }

    /// Whether a line that the shadow lacks holds attributes, rather than a comment, a directive or a definition.
    fn is_attribute(&self, line: &str, start: usize, precedes_declaration: bool) -> bool {
        let is_code = self.words.binary_search_by_key(&start, |word| word.span.start).is_ok();
        let is_likely = line.starts_with("__") || line.starts_with("[[") || (is_code && !line.contains('('));
        let is_possible = line.starts_with(char::is_alphabetic) && !line.contains(['"', '(']);
        (is_likely || (precedes_declaration && is_possible)) && !line.contains("*/")
    }

    /// Where the word before a node ends in the source.
    fn end_before(&self, node: Node) -> usize {
        let end = self.shadow.as_str().get(..node.start_byte()).unwrap_or_default().trim_end().len();
        end.checked_sub(1).map_or(0, |last| self.shadow.origin(last..end).end)
    }

    /// A node as the source spells it, or as it is after expansion if it is only a part of a macro.
    pub fn spelling(&self, node: Node) -> String {
        let (span, end) = (self.span(node), node.end_byte());
        let is_whole = self.end_before(node) <= span.start && self.shadow.origin(end..end).start >= span.end;
        match span.of(self.view.source) {
            written if is_whole && !written.contains('\n') => written.to_owned(),
            _ => self.text(node).replace(COMPLEX, " _Complex"),
        }
    }

    /// The identifiers that stand in a span of the source.
    pub fn names_in(&self, span: Span) -> Vec<Text> {
        let first = self.words.partition_point(|word| word.span.start < span.start);
        let inside = (first..self.words.len()).take_while(|&index| self.words[index].span.start < span.end);
        let is_member = |index: usize| index > 0 && self.words[index - 1].is_any(&[".", "->"]);
        let names = inside.filter(|&index| {
            self.words[index].is_identifier() && !is_member(index) && !self.words[index].text.contains(' ')
        });
        let name = |word: &Word| Text { text: word.text.trim_matches(['(', ')']).to_owned(), span: word.span };
        names.map(|index| name(&self.words[index])).collect()
    }

    /// Reads one level further down, unless that is too deep.
    pub fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth + DEPTH_MARGIN >= MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn in_scope<T>(&mut self, kind: ScopeKind, span: Span, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, self.program.scopes.len());
        self.program.scopes.push(new_scope(kind, span, Some(outer)));
        let result = read(self);
        self.scope = outer;
        result
    }

    pub fn current(&mut self) -> &mut Scope {
        &mut self.program.scopes[self.scope]
    }

    /// The indices of the current scope and of those around it, from the inside out.
    pub fn enclosing(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.scope), |&scope| self.program.scopes[scope].parent)
    }

    pub fn declare(&mut self, symbol: Arc<Symbol>) {
        if !symbol.name.text.is_empty() {
            self.current().symbols.entry(symbol.name.text.clone()).or_default().push(symbol);
        }
    }
}

fn new_scope(kind: ScopeKind, span: Span, parent: Option<usize>) -> Scope {
    Scope {
        kind,
        span,
        parent,
        symbols: HashMap::default(),
        types: HashMap::default(),
        imports: Vec::new(),
        implicit: None,
        exports: Default::default(),
        in_namelists: Vec::new(),
        constant_types: Vec::new(),
    }
}
