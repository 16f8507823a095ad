//! Finds the `_Pragma` operators that a piece of C expands to.

use foldhash::{HashMap, HashSet};

use super::preprocessor::part;
use super::{Carrier, DirectiveLine, Placement, PreprocessorKind, RawDirective, Scan, flaw, model_named};
use crate::preprocess::{Define, Definitions, Expander, Kind, Lexer, Word};
use crate::{Language, LogicalText, Model, Span};

/// The work that one expansion may take, in bytes, beyond `BUDGET_PER_BYTE` for each that it starts from.
const BUDGET: usize = 1 << 15;
const BUDGET_PER_BYTE: usize = 32;
/// How many of a macro's definitions are tried to learn what a call can be in any configuration.
const VARIANTS: usize = 4;

/// The `#define`s and `#undef`s of each name, with their offsets.
pub struct Macros<'a> {
    history: HashMap<&'a str, Vec<(usize, Option<&'a Define>)>>,
    /// The most entries that a name has.
    longest: usize,
}

impl<'a> Macros<'a> {
    pub fn new(scan: &'a Scan, counts: impl Fn(usize, Option<&Define>) -> bool) -> Self {
        let mut history: HashMap<_, Vec<_>> = HashMap::default();
        for line in &scan.preprocessor {
            let (name, define) = match &line.kind {
                PreprocessorKind::Define(define) => (&define.name, Some(define)),
                PreprocessorKind::Undefine(name) => (name, None),
                _ => continue,
            };
            if counts(line.span.start, define) {
                history.entry(name.text.as_str()).or_default().push((line.span.start, define));
            }
        }
        Self { longest: history.values().map(Vec::len).max().unwrap_or(1), history }
    }

    /// What `name` means at `offset`, or `back` definitions earlier. A body may name a macro that comes later.
    pub fn get(&self, name: &str, offset: usize, back: usize) -> Option<&'a Define> {
        let history = self.history.get(name)?;
        history.get(history.partition_point(|entry| entry.0 < offset).saturating_sub(back + 1))?.1
    }
}

/// What is true of a file's macros in all configurations.
#[derive(Default)]
pub struct Names<'a> {
    defined: HashSet<&'a str>,
    leading_to_pragma: HashSet<&'a str>,
    stringifying: HashSet<&'a str>,
}

impl<'a> Names<'a> {
    /// With the macros that the scan has found to stringify.
    pub fn new(scan: &'a Scan) -> Self {
        let mut users: HashMap<&str, Vec<&str>> = HashMap::default();
        let mut names = Self::default();
        for (_, define) in definitions(scan) {
            names.defined.insert(&define.name.text);
            for word in Lexer::new(define.body.as_str(), Language::C).filter(|token| token.kind == Kind::Name) {
                users.entry(word.text).or_default().push(&define.name.text);
            }
        }
        let mut pending: Vec<&str> = users.keys().copied().filter(|name| names.may_hold_pragma(name)).collect();
        while let Some(name) = pending.pop() {
            let users = users.remove(name).unwrap_or_default();
            pending.extend(users.into_iter().filter(|user| names.leading_to_pragma.insert(user)));
        }
        names.stringifying = scan.stringifying.iter().map(String::as_str).collect();
        names
    }

    /// The macros that turn their argument into a directive. Each has to be expanded, so a scan keeps the answer.
    pub fn find_stringifying(source: &str, scan: &Scan) -> Vec<String> {
        let names = Names::new(scan);
        let macros = Macros::new(scan, |_, define| define.is_some_and(|define| !define.body.as_str().is_empty()));
        let stringifies = |name: &&str| {
            let reader = Reader { source, scan, names: &names, macros: &macros, offset: source.len(), back: 0 };
            reader.variants().any(|reader| reader.stringifies(name))
        };
        names.leading_to_pragma.iter().copied().filter(stringifies).map(str::to_owned).collect()
    }

    pub fn may_hold_pragma(&self, name: &str) -> bool {
        self.leading_to_pragma.contains(name) || self.is_foreign(name)
    }

    /// Whether `name(acc ...)` is that directive and nothing else.
    pub fn stringifies(&self, name: &str) -> bool {
        self.stringifying.contains(name) || self.is_foreign(name)
    }

    fn is_foreign(&self, name: &str) -> bool {
        name.as_bytes().windows("pragma".len()).any(|window| window.eq_ignore_ascii_case(b"pragma"))
            && !self.defined.contains(name)
    }
}

pub fn definitions(scan: &Scan) -> impl Iterator<Item = (Span, &Define)> {
    scan.preprocessor.iter().filter_map(|line| match &line.kind {
        PreprocessorKind::Define(define) => Some((line.span, define)),
        _ => None,
    })
}

#[derive(Default)]
pub struct Found {
    pub directives: Vec<RawDirective>,
    pub holds_code: bool,
}

/// Reads with the definitions at `offset`, or those `back` definitions earlier.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub source: &'a str,
    pub scan: &'a Scan,
    pub names: &'a Names<'a>,
    pub macros: &'a Macros<'a>,
    pub offset: usize,
    pub back: usize,
}

/// Every macro but the one whose body is being read.
impl<'a> Definitions<'a> for Reader<'a> {
    fn get(&self, name: &str) -> Option<&'a Define> {
        let define = self.macros.get(name, self.offset, self.back)?;
        self.definition_at(self.offset).is_none_or(|own| own.name.text != name).then_some(define)
    }
}

/// The macros that lead to a pragma, and the empty ones, which are no code.
struct Leading<'a>(Reader<'a>);

impl<'a> Definitions<'a> for Leading<'a> {
    fn get(&self, name: &str) -> Option<&'a Define> {
        let is_empty = |define: &Define| define.parameters.is_none() && define.body.as_str().is_empty();
        self.0.get(name).filter(|define| self.0.names.may_hold_pragma(name) || is_empty(define))
    }

    fn is_operator(&self, name: &str) -> bool {
        self.0.names.stringifies(name)
    }
}

impl<'a> Reader<'a> {
    pub fn variants(self) -> impl Iterator<Item = Self> {
        (0..VARIANTS.min(self.macros.longest)).map(move |back| Self { back, ..self })
    }

    pub fn read(self, text: &LogicalText) -> Found {
        let mut words = Vec::new();
        let is_whole = Expander::new(&Leading(self), Language::C, &mut budget(text)).line(text, &mut words).is_some();
        let mut found = Found { directives: Vec::new(), holds_code: !is_whole };
        for operator in words.chunk_by(|_, next| next.is_operand) {
            // Another pragma counts as code, since it would be lost if the call were replaced.
            let directive = self.directive(operator);
            found.holds_code |= directive.is_none();
            found.directives.extend(directive);
        }
        found
    }

    /// Whether the macro turns its argument into a directive, and does nothing else.
    fn stringifies(self, name: &str) -> bool {
        let found = self.read(&LogicalText::unspelt(&format!("{name}(acc wait)")));
        // The flaw shows that the words came from the probe, and not from the macro's body.
        !found.holds_code
            && matches!(&found.directives[..], [only] if only.text.as_str().trim() == "wait" && only.flaw.is_some())
    }

    fn definition_at(self, offset: usize) -> Option<&'a Define> {
        match &self.scan.preprocessor_line_at(offset)?.kind {
            PreprocessorKind::Define(define) => Some(define),
            _ => None,
        }
    }

    /// Reads `_Pragma(...)`, or the call of a macro that hands its argument to it.
    fn directive(self, operator: &[Word]) -> Option<RawDirective> {
        let [name, _, .., close] = operator else { return None };
        let span = name.origin.to(close.origin);
        let list = self.spelt(&operator[1..]);
        let argument = part(&list, inside(Span::new(0, list.as_str().len())));
        let (carrier, words) = match &*name.text {
            // It may quote a directive, whose macros are not worth expanding.
            "_Pragma" if is_message(&argument) => return None,
            "_Pragma" => string(&argument).or_else(|| string(&self.expanded(&argument)?))?,
            _ => (Carrier::MacroArgument, argument),
        };
        let words = if sentinel(&words).is_some() { words } else { self.expanded(&words)? };
        let (model, sentinel) = sentinel(&words)?;
        let end = words.origin(0..words.as_str().len()).end;
        let text = part(&words, Span::new(sentinel.end, words.as_str().len()));
        let sentinel = words.origin(sentinel.range());
        let words = Span::new(sentinel.end, end.max(sentinel.end));
        let line = DirectiveLine { span, sentinel: Some(sentinel), words, ..DirectiveLine::default() };
        let flaw = match self.is_spelled(model, carrier, &line) {
            true => None,
            false => flaw("the preprocessor puts this directive together from pieces", span),
        };
        Some(RawDirective { model, carrier, placement: Placement::Code, span, text, flaw, lines: vec![line] })
    }

    fn expanded(self, text: &LogicalText) -> Option<LogicalText> {
        let mut words = Vec::new();
        Expander::new(&self, Language::C, &mut budget(text)).line(text, &mut words)?;
        Some(self.spelt(&words))
    }

    /// The words as one text. What stands so in the source keeps its blanks, and an origin for each byte.
    fn spelt(self, words: &[Word]) -> LogicalText {
        let mut text = LogicalText::default();
        let mut end = None;
        for word in words {
            let gap = end.replace(word.origin.end).map(|end| Span::new(end, word.origin.start));
            match gap.filter(|gap| !gap.is_empty()).map(|gap| Lexer::within(self.source, gap)) {
                Some(gap) if gap.clone().next_solid().is_none() => text.append(&gap.logical()),
                _ if word.after_blank && gap.is_some() => text.insert(" ", Span::at(word.origin.start)),
                _ => {}
            }
            match Lexer::within(self.source, word.origin).logical() {
                spelling if spelling.as_str() == word.text => text.append(&spelling),
                _ => text.insert(&word.text, word.origin),
            }
        }
        text
    }

    /// Whether the directive's name and clauses stand in the source where an edit can reach them.
    fn is_spelled(self, model: Model, carrier: Carrier, line: &DirectiveLine) -> bool {
        let sentinel = line.sentinel.unwrap_or_default();
        if !line.span.contains(sentinel.to(line.words))
            || Lexer::within(self.source, sentinel).logical().as_str() != model.sentinel()
        {
            return false;
        }
        if carrier == Carrier::Operator {
            return !Span::new(line.span.start, sentinel.start).of(self.source).contains("R\"");
        }
        let Some(define) = self.definition_at(line.span.start) else { return true };
        let mut depth = 0_usize;
        !Lexer::within(self.source, line.words).any(|token| {
            depth = (depth + usize::from(token.text == "(")).saturating_sub(usize::from(token.text == ")"));
            depth == 0 && (token.text.starts_with('#') || define.parameter(&token.spelling()).is_some())
        })
    }
}

fn budget(text: &LogicalText) -> usize {
    BUDGET + BUDGET_PER_BYTE * text.as_str().len()
}

/// The words that the argument of `_Pragma` stands for: a string, or the argument of a macro that makes one.
fn string(argument: &LogicalText) -> Option<(Carrier, LogicalText)> {
    let mut tokens = Lexer::new(argument.as_str(), Language::C);
    let first = tokens.next_solid()?;
    if first.kind == Kind::Literal {
        return Some((Carrier::Operator, unquote(argument, first.span())?));
    }
    let words = part(argument, inside(tokens.parentheses()?));
    sentinel(&words).map(|_| (Carrier::MacroArgument, words))
}

/// As `STRING(message("..."))` is.
fn is_message(argument: &LogicalText) -> bool {
    let tokens = Lexer::new(argument.as_str(), Language::C).filter(|it| !it.is_blank());
    tokens.skip(1).take(2).map(|it| it.text).eq(["(", "message"])
}

fn inside(parentheses: Span) -> Span {
    Span::new(parentheses.start + 1, parentheses.end - 1)
}

fn sentinel(words: &LogicalText) -> Option<(Model, Span)> {
    let mut tokens = Lexer::new(words.as_str(), Language::C);
    let first = tokens.next_solid()?.span();
    // In `log_pragma(acc, 1)`, `acc` is a variable.
    tokens.next_solid().filter(|next| next.kind == Kind::Name)?;
    Some((model_named(first.of(words.as_str()))?, first))
}

fn unquote(text: &LogicalText, literal: Span) -> Option<LogicalText> {
    let (prefix, rest) = literal.of(text.as_str()).split_once('"')?;
    let content = rest.strip_suffix('"')?;
    let start = literal.start + prefix.len() + 1;
    if prefix.ends_with('R') {
        return Some(part(text, Span::new(start + content.find('(')? + 1, start + content.rfind(')')?)));
    }
    let mut words = LogicalText::default();
    let mut characters = content.char_indices().map(|(at, character)| (start + at, character)).peekable();
    while let Some((at, character)) = characters.next() {
        match characters.next_if(|next| character == '\\' && matches!(next.1, '"' | '\\')) {
            Some((_, escaped)) => words.insert(&escaped.to_string(), text.origin(at..at + 2)),
            None => words.copy_from(text, at..at + character.len_utf8()),
        }
    }
    Some(words)
}
