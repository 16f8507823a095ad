//! Reads the Python expressions of a template.

use std::ops::Range;

const MAX_DEPTH: usize = 64;

/// The operators of each level of binding, from the loosest. `not` and the signs bind at their own levels.
const LEVELS: [&[&str]; 5] = [
    &["or"],
    &["and"],
    &["==", "!=", "<=", ">=", "<", ">", "in", "not", "is"],
    &["+", "-"],
    &["**", "*", "//", "/", "%"],
];
const COMPARISONS: usize = 2;

#[derive(Clone, Debug)]
pub struct Expr {
    pub source: String,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    Name(String),
    Number(i64),
    /// A number with a fraction, as it is spelt.
    Fraction,
    Text(String),
    /// An f-string.
    Pattern(String),
    List {
        items: Vec<Expr>,
        is_tuple: bool,
    },
    Pairs(Vec<(Expr, Expr)>),
    Not(Box<Expr>),
    /// `*items` or `**pairs` among arguments.
    Spread(Box<Expr>),
    Keyword(String, Box<Expr>),
    Binary(Box<Expr>, &'static str, Box<Expr>),
    /// The test, then the two values.
    Choice(Box<[Expr; 3]>),
    Attribute(Box<Expr>, String),
    Call(Box<Expr>, Vec<Expr>),
    Index(Box<Expr>, Box<Expr>),
    Slice(Box<Expr>, Vec<Option<Expr>>),
    Comprehension(Box<Expr>, Vec<Generator>),
    Lambda(Vec<Expr>, Box<Expr>),
}

#[derive(Clone, Debug)]
pub struct Generator {
    pub targets: Expr,
    pub list: Expr,
    pub tests: Vec<Expr>,
}

/// A list without brackets is a tuple.
pub fn parse(text: &str) -> Option<Expr> {
    let mut parser = Parser { text, tokens: tokens(text), next: 0, depth: 0 };
    parser.sequence("", true).filter(|_| parser.peek().is_empty())
}

/// What stands between the parentheses of a call or of a macro's heading.
pub fn arguments(text: &str) -> Option<Vec<Expr>> {
    let mut parser = Parser { text, tokens: tokens(text), next: 0, depth: 0 };
    parser.items("").map(|(items, _)| items).filter(|_| parser.peek().is_empty())
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
        && text.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
}

pub fn tokens(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut all, mut at) = (text.as_bytes(), Vec::new(), 0);
    while let Some(first) = text.get(at..).and_then(|rest| rest.chars().next()) {
        let rest = &bytes[at..];
        let is_inner =
            |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || **byte == b'.' && first.is_numeric();
        let word = rest.iter().take_while(is_inner).count();
        let length = match rest.get(word) {
            Some(&quote @ (b'\'' | b'"')) if matches!(rest[..word], [] | [b'f' | b'r']) => {
                let mut end = word + 1;
                while rest.get(end).is_some_and(|&byte| byte != quote) {
                    end += if rest[end] == b'\\' { 2 } else { 1 };
                }
                rest.len().min(end + 1)
            }
            _ if word > 0 => word,
            _ if matches!(rest, [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'*', b'*', ..] | [b'/', b'/', ..]) => 2,
            _ => first.len_utf8(),
        };
        if first == '#' {
            break;
        }
        all.extend((!first.is_whitespace()).then_some(at..at + length));
        at += length;
    }
    all
}

struct Parser<'t> {
    text: &'t str,
    tokens: Vec<Range<usize>>,
    next: usize,
    depth: usize,
}

impl<'t> Parser<'t> {
    fn token(&self, place: usize) -> &'t str {
        self.tokens.get(place).and_then(|it| self.text.get(it.clone())).unwrap_or_default()
    }

    fn peek(&self) -> &'t str {
        self.token(self.next)
    }

    fn take(&mut self, token: &str) -> Option<()> {
        (self.peek() == token).then(|| self.next += usize::from(!token.is_empty()))
    }

    fn name(&mut self) -> Option<String> {
        let name = Some(self.peek()).filter(|it| is_name(it))?;
        self.take(name).map(|()| name.to_owned())
    }

    /// What reaches from the token at `first` to the last one that was taken.
    fn since(&self, first: usize, form: Form) -> Option<Expr> {
        let ends = self.tokens.get(first).zip(self.tokens[..self.next].last());
        let source = ends.and_then(|(first, last)| self.text.get(first.start..last.end)).unwrap_or_default();
        Some(Expr { source: source.to_owned(), form })
    }

    /// A chain of operators nests as deeply as it is long.
    fn descend(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth < 8 * MAX_DEPTH).then_some(())
    }

    fn sequence(&mut self, closer: &str, is_tuple: bool) -> Option<Expr> {
        let first = self.next.saturating_sub(closer.len());
        let (mut items, has_comma) = self.items(closer)?;
        let is_all = |it: &Expr| is_tuple || matches!(it.form, Form::Comprehension(..));
        match items.pop_if(|it| !has_comma && is_all(it)) {
            Some(only) if items.is_empty() => self.since(first, only.form),
            _ => self.since(first, Form::List { items, is_tuple }),
        }
    }

    /// With whether there is a comma.
    fn items(&mut self, closer: &str) -> Option<(Vec<Expr>, bool)> {
        let (mut items, mut has_comma) = (Vec::new(), false);
        while self.take(closer).is_none() {
            items.push(self.item()?);
            if self.peek() != closer {
                has_comma = self.take(",").map(|()| true)?;
            }
        }
        Some((items, has_comma))
    }

    fn item(&mut self) -> Option<Expr> {
        let first = self.next;
        if self.take("*").or_else(|| self.take("**")).is_some() {
            let inner = self.expression()?;
            return self.since(first, Form::Spread(inner.into()));
        }
        if self.token(first + 1) == "=" {
            let (name, (), value) = (self.name()?, self.take("=")?, self.expression()?);
            return self.since(first, Form::Keyword(name, value.into()));
        }
        let (element, mut generators) = (self.expression()?, Vec::new());
        while self.take("for").is_some() {
            let length = (self.next..self.tokens.len()).position(|it| self.token(it) == "in")?;
            let targets = parse(self.text.get(self.tokens[self.next].start..self.tokens[self.next + length].start)?)?;
            self.next += length + 1;
            let (list, mut tests) = (self.binary(0)?, Vec::new());
            while self.take("if").is_some() {
                tests.push(self.binary(0)?);
            }
            generators.push(Generator { targets, list, tests });
            self.descend()?;
        }
        if generators.is_empty() {
            Some(element)
        } else {
            self.since(first, Form::Comprehension(element.into(), generators))
        }
    }

    fn expression(&mut self) -> Option<Expr> {
        let (first, depth) = (self.next, self.depth);
        (0..8).try_for_each(|_| self.descend())?;
        let form = if self.take("lambda").is_some() {
            Form::Lambda(self.items(":")?.0, self.expression()?.into())
        } else {
            let value = self.binary(0)?;
            match self.take("if") {
                Some(()) => {
                    let (test, ()) = (self.binary(0)?, self.take("else")?);
                    Form::Choice([test, value, self.expression()?].into())
                }
                None => value.form,
            }
        };
        self.depth = depth;
        self.since(first, form)
    }

    fn binary(&mut self, level: usize) -> Option<Expr> {
        let first = self.next;
        if level == COMPARISONS && self.take("not").is_some() {
            let ((), operand) = (self.descend()?, self.binary(level)?);
            return self.since(first, Form::Not(operand.into()));
        }
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(&word) = operators.iter().find(|it| **it == self.peek()) {
            self.next += 1;
            let operator = match word {
                "not" => self.take("in").map(|()| "not in")?,
                "is" => self.take("not").map_or("==", |()| "!="),
                _ => word,
            };
            let ((), right) = (self.descend()?, self.binary(level + 1)?);
            // `a < b < c` is two comparisons, and a power binds more tightly than this reading has it.
            if (level == COMPARISONS || operator == "**")
                && matches!(left.form, Form::Binary(..))
                && !left.source.ends_with(')')
            {
                let is_chain = matches!(left.form, Form::Binary(_, earlier, _) if operators.contains(&earlier));
                (!is_chain).then_some(())?;
            }
            left = self.since(first, Form::Binary(left.into(), operator, right.into()))?;
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Expr> {
        let (first, token) = (self.next, self.peek());
        self.take(token).filter(|()| !token.is_empty())?;
        let form = match token {
            "-" => {
                let (zero, ()) = (self.since(self.next, Form::Number(0))?, self.descend()?);
                Form::Binary(zero.into(), "-", self.operand()?.into())
            }
            "(" => self.sequence(")", true)?.form,
            "[" => self.sequence("]", false)?.form,
            "{" => self.pairs()?,
            _ if is_name(token) => Form::Name(token.to_owned()),
            _ if token.starts_with(char::is_numeric) => token.parse().map_or(Form::Fraction, Form::Number),
            _ => {
                let mut text = string(token)?;
                while let Some(more) = string(self.peek()) {
                    (text, self.next) = (text + &more, self.next + 1);
                }
                if token.starts_with('f') { Form::Pattern(text) } else { Form::Text(text) }
            }
        };
        let mut operand = self.since(first, form)?;
        while let sign @ ("." | "(" | "[") = self.peek() {
            self.take(sign).and(self.descend())?;
            let form = match sign {
                "." => Form::Attribute(operand.into(), self.name()?),
                "(" => Form::Call(operand.into(), self.items(")")?.0),
                _ => self.subscript(operand.into())?,
            };
            operand = self.since(first, form)?;
        }
        Some(operand)
    }

    fn subscript(&mut self, base: Box<Expr>) -> Option<Form> {
        let mut parts = Vec::new();
        while parts.is_empty() || self.take(":").is_some() {
            parts.push(if matches!(self.peek(), ":" | "]") { None } else { Some(self.expression()?) });
        }
        self.take("]")?;
        Some(if parts.len() == 1 { Form::Index(base, parts.pop()??.into()) } else { Form::Slice(base, parts) })
    }

    fn pairs(&mut self) -> Option<Form> {
        let mut pairs = Vec::new();
        while self.take("}").is_none() {
            let (key, (), value) = (self.expression()?, self.take(":")?, self.expression()?);
            pairs.push((key, value));
            self.take(",");
        }
        Some(Form::Pairs(pairs))
    }
}

/// The value of a literal.
fn string(token: &str) -> Option<String> {
    let quoted = token.strip_prefix(['f', 'r']).unwrap_or(token);
    let quote = quoted.chars().next().filter(|it| matches!(it, '\'' | '"'))?;
    let (mut characters, mut text) = (quoted[1..].strip_suffix(quote)?.chars(), String::new());
    while let Some(character) = characters.next() {
        match character {
            '\\' if !token.starts_with('r') => match characters.next()? {
                'n' => text.push('\n'),
                't' => text.push('\t'),
                plain @ ('\\' | '\'' | '"') => text.push(plain),
                other => text.extend(['\\', other]),
            },
            _ => text.push(character),
        }
    }
    Some(text)
}
