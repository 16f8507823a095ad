//! The lines of a template, as a tree.

use std::path::PathBuf;
use std::sync::Arc;

use accomp_grammar::scan::{fortran_comment_start, physical_lines};
use accomp_grammar::{Span, words};

const MAX_NESTING: usize = 100;

pub struct Template {
    pub path: PathBuf,
    pub text: String,
    pub(super) nodes: Vec<Node>,
    /// Where its blocks do not pair.
    pub flaw: Option<Span>,
}

/// One of fypp's own directives, with its continuation lines joined.
#[derive(Clone)]
pub(super) struct Control {
    pub span: Span,
    pub word: String,
    pub rest: String,
}

pub(super) enum Node {
    /// Among lines, one statement or directive. Inside those, what stands between two insets.
    Text(Span),
    /// Its word is `$` for an expression, `@` for a direct call, or else a keyword such as `set`.
    Single(Control),
    Block(Arc<Block>),
}

/// An `if`, `for`, `def`, `call`, `block` or `mute`.
pub(super) struct Block {
    pub parts: Vec<(Control, Vec<Node>)>,
    pub end: Span,
}

impl Node {
    pub fn span(&self) -> Span {
        match self {
            Self::Text(span) | Self::Single(Control { span, .. }) => *span,
            Self::Block(block) => block.span(),
        }
    }
}

impl Block {
    pub fn span(&self) -> Span {
        self.parts.first().map_or(self.end, |(head, _)| head.span.to(self.end))
    }
}

/// Whether some Fortran has to go through fypp.
pub fn is_template(bytes: &[u8]) -> bool {
    let starts_line =
        |at: usize| bytes[..at].iter().rev().take_while(|&&it| it != b'\n').all(|it| !it.is_ascii_graphic());
    memchr::memchr3_iter(b'#', b'$', b'@', bytes).any(|at| match bytes[at..] {
        [_, b':', ..] => starts_line(at),
        [sign @ (b'$' | b'#'), b'{', ..] => {
            let line = bytes[at..].split(|&it| it == b'\n').next().unwrap_or_default();
            memchr::memmem::find(line, &[b'}', sign]).is_some()
        }
        _ => false,
    })
}

/// Whether a string of fypp's language starts like a directive with one of the sentinels.
pub fn quotes_sentinel(text: &str, sentinel: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let mut starts = text.match_indices("!$").filter(|(at, _)| text[..*at].trim_end().ends_with(['\'', '"']));
    starts.any(|(at, _)| text[at + 2..].starts_with(sentinel) || text[at + 2..].starts_with(['\'', '"', '{']))
}

/// The lines of a text, of which those that continue each other are one.
pub fn statements(text: &str) -> Vec<Span> {
    let (mut all, mut is_continued) = (Vec::<Span>::new(), false);
    for line in physical_lines(text) {
        let solid = line.of(text).trim();
        let is_in_control = all.last().is_some_and(|last| sign_of(last.of(text)).is_some());
        let continues = is_continued && (is_in_control || !solid.starts_with('#') && sign_of(solid).is_none());
        match all.last_mut().filter(|_| continues) {
            Some(last) => last.end = line.end,
            None => all.push(line),
        }
        let code = solid.strip_prefix("!$").unwrap_or(solid);
        let is_control = sign_of(solid).is_some() || continues && is_in_control;
        let code = fortran_comment_start(code).filter(|_| !is_control).map_or(code, |at| &code[..at]);
        is_continued = code.trim_end().ends_with('&');
    }
    all
}

fn sign_of(line: &str) -> Option<&str> {
    line.trim_start().get(..2).filter(|it| matches!(*it, "#:" | "$:" | "@:")).map(|it| &it[..1])
}

impl Template {
    pub fn new(path: PathBuf, text: String) -> Self {
        let read = |span: Span| {
            let line = span.of(&text).trim();
            let Some(sign) = sign_of(line) else { return (!line.starts_with("#!")).then_some(Node::Text(span)) };
            let mut lines = line[2..].lines();
            let first = lines.next().unwrap_or_default().to_owned();
            let joined = lines.fold(first, |all, next| {
                let all = all.trim_end();
                let head = all.strip_suffix('&').unwrap_or(all);
                match next.trim_start().strip_prefix('&') {
                    Some(tail) => format!("{head}{tail}"),
                    None => format!("{} {}", head.trim_end(), next.trim_start()),
                }
            });
            Some(control(span, sign, &joined))
        };
        let (nodes, flaw) = match nest(statements(&text).into_iter().filter_map(read)) {
            Ok(nodes) => (nodes, None),
            Err(flaw) => (Vec::new(), Some(flaw)),
        };
        Self { path, text, nodes, flaw }
    }

    /// Its statements and directives, in all arms and macros.
    pub fn lines(&self) -> Vec<Span> {
        let mut lines = Vec::new();
        walk(&self.nodes, &mut |node| lines.extend(matches!(node, Node::Text(_)).then(|| node.span())));
        lines
    }

    pub fn is_in_macro(&self, span: Span) -> bool {
        let mut is_inside = false;
        walk(&self.nodes, &mut |node| {
            is_inside |= matches!(node, Node::Block(it) if it.parts[0].0.word == "def" && it.span().contains(span));
        });
        is_inside
    }

    /// The names that `def` and `set` give a meaning, each with the text that does so.
    pub(super) fn definitions(&self) -> Vec<(&str, &str)> {
        let mut all = Vec::new();
        walk(&self.nodes, &mut |node| {
            let head = match node {
                Node::Single(head) => Some(head),
                Node::Block(block) => block.parts.first().map(|(head, _)| head),
                Node::Text(_) => None,
            };
            let name = head.filter(|it| matches!(&*it.word, "def" | "set")).and_then(|it| words(&it.rest).next());
            all.extend(name.map(|name| (name, node.span().of(&self.text))));
        });
        all
    }
}

fn walk<'t>(nodes: &'t [Node], visit: &mut impl FnMut(&'t Node)) {
    for node in nodes {
        visit(node);
        if let Node::Block(block) = node {
            block.parts.iter().for_each(|(_, nodes)| walk(nodes, visit));
        }
    }
}

/// The parts of a text with `${...}$`, `@{...}@` and `#{...}#` in it.
pub(super) fn insets(text: &str) -> Option<Vec<Node>> {
    let (mut nodes, mut done) = (Vec::new(), 0);
    for (brace, _) in text.match_indices('{').filter(|&(at, _)| at > 0) {
        let Some(sign @ ("$" | "@" | "#")) = text.get(brace - 1..brace).filter(|_| brace > done) else { continue };
        let line = text[brace + 1..].lines().next().unwrap_or_default();
        let Some((inner, _)) = line.split_once(&format!("}}{sign}")) else { continue };
        let span = Span::new(brace - 1, brace + inner.len() + 3);
        nodes.extend([Node::Text(Span::new(done, span.start)), control(span, sign, inner)]);
        done = span.end;
    }
    nest(nodes.into_iter().chain([Node::Text(Span::new(done, text.len()))])).ok()
}

fn control(span: Span, sign: &str, text: &str) -> Node {
    let text = text.trim();
    let (word, rest) = if sign == "#" { text.split_once([' ', '\t']).unwrap_or((text, "")) } else { (sign, text) };
    Node::Single(Control { span, word: word.to_owned(), rest: rest.trim().to_owned() })
}

fn nest(flat: impl Iterator<Item = Node>) -> Result<Vec<Node>, Span> {
    let (mut top, mut open) = (Vec::new(), Vec::<Vec<(Control, Vec<Node>)>>::new());
    for node in flat {
        let whole = match node {
            Node::Single(head) if matches!(&*head.word, "if" | "for" | "def" | "call" | "block" | "mute") => {
                let span = open.push_mut(vec![(head, Vec::new())])[0].0.span;
                if open.len() > MAX_NESTING {
                    return Err(span);
                }
                continue;
            }
            Node::Single(head) if matches!(&*head.word, "elif" | "else" | "nextarg" | "contains") => {
                open.last_mut().ok_or(head.span)?.push((head, Vec::new()));
                continue;
            }
            Node::Single(end) if end.word.starts_with("end") => {
                let parts = open.pop_if(|parts| parts[0].0.word == end.word["end".len()..]).ok_or(end.span)?;
                Node::Block(Arc::new(Block { parts, end: end.span }))
            }
            node => node,
        };
        open.last_mut().and_then(|parts| parts.last_mut()).map_or(&mut top, |(_, nodes)| nodes).push(whole);
    }
    open.last().map_or(Ok(top), |parts| Err(parts[0].0.span))
}

/// A keyword, if it has one, and its text.
type Argument<'t> = (Option<&'t str>, &'t str);

/// The name and the arguments of a direct call, without the braces that may enclose each.
pub(super) fn direct_call(text: &str) -> Option<(&str, Vec<Argument<'_>>)> {
    let (name, list) = text.strip_suffix(')')?.split_once('(')?;
    let (mut parts, mut start, mut depth, mut quote) = (Vec::new(), 0, 0_usize, None);
    for (at, byte) in list.bytes().enumerate() {
        match (quote, byte) {
            (Some(open), _) => quote = Some(open).filter(|_| open != byte),
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            (None, b',') if depth == 0 => parts.push(&list[std::mem::replace(&mut start, at + 1)..at]),
            _ => {}
        }
    }
    parts.extend(Some(&list[start..]).filter(|_| !list.trim().is_empty()));
    let arguments = parts.into_iter().map(|part| {
        let named =
            part.split_once('=').filter(|(name, rest)| super::python::is_name(name.trim()) && !rest.starts_with('='));
        let value = named.map_or(part, |(_, value)| value).trim();
        (
            named.map(|(name, _)| name.trim()),
            value.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(value),
        )
    });
    Some((name.trim(), arguments.collect()))
}
