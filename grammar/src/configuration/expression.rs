//! The expression of an `#if`: its tokens, its postfix form and its value.

use std::ops::Range;

use logos::{Lexer, Logos};

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::unwrap_used)]
    grammar,
    "/configuration/grammar.rs"
);

/// A test with more tokens than this, once its macros are expanded, is not read.
const TOKEN_LIMIT: usize = 4096;

/// Besides C's spellings there are C++'s words and those of Fortran's preprocessors.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0B\x0C]+")]
pub enum ConditionToken<'a> {
    #[regex(r"[a-zA-Z_$][a-zA-Z0-9_$]*")]
    Name(&'a str),
    #[regex(r"[0-9][0-9a-zA-Z']*", |lexer| number(lexer.slice()))]
    #[regex(r"'[ -&(-\[\]-~]'", |lexer| lexer.slice().as_bytes().get(1).copied().map(i64::from))]
    #[regex(r"true|(?i:\.true\.)", |_| 1)]
    #[regex(r"false|(?i:\.false\.)", |_| 0)]
    Number(i64),
    #[regex(r"\|\||or|(?i:\.or\.)")]
    Or,
    #[regex(r"&&|and|(?i:\.and\.)")]
    And,
    #[token("!")]
    #[regex(r"not|(?i:\.not\.)")]
    Not,
    #[token("|")]
    BitOr,
    #[token("^")]
    BitXor,
    #[token("&")]
    BitAnd,
    #[token("~")]
    Complement,
    #[token("==")]
    Equal,
    #[token("!=")]
    Unequal,
    #[token("<")]
    Less,
    #[token("<=")]
    AtMost,
    #[token(">")]
    Greater,
    #[token(">=")]
    AtLeast,
    #[token("<<")]
    ShiftLeft,
    #[token(">>")]
    ShiftRight,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Times,
    #[token("/")]
    Divide,
    #[token("%")]
    Remainder,
    #[token("?")]
    Question,
    #[token(":")]
    Colon,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    /// `defined NAME` or `defined(NAME)`
    Defined(&'a str),
    /// A function-like macro with its arguments.
    Call,
}

pub fn number(spelling: &str) -> Option<i64> {
    let spelling = spelling.to_ascii_lowercase().replace('\'', "");
    let (digits, radix) = match spelling.trim_end_matches(['u', 'l', 'z']) {
        digits if let Some(digits) = digits.strip_prefix("0x") => (digits, 16),
        digits if let Some(digits) = digits.strip_prefix("0b") => (digits, 2),
        digits => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| i64::try_from(value).unwrap_or(i64::MAX))
}

/// A token between its offsets.
pub type Lexeme<'a> = (usize, ConditionToken<'a>, usize);

pub fn lex(text: &str) -> Option<Vec<Lexeme<'_>>> {
    let mut lexer = ConditionToken::lexer(text);
    let mut lexemes = Vec::new();
    while let Some(token) = lexer.next() {
        let start = lexer.span().start;
        let token = match token.ok().filter(|_| lexemes.len() < TOKEN_LIMIT)? {
            ConditionToken::Name("defined") => ConditionToken::Defined(operand_of_defined(&mut lexer)?),
            ConditionToken::Name(_) if lexer.remainder().trim_start().starts_with('(') => {
                lexer.bump(length_of_arguments(lexer.remainder())?);
                ConditionToken::Call
            }
            token => token,
        };
        lexemes.push((start, token, lexer.span().end));
    }
    Some(lexemes)
}

fn operand_of_defined<'a>(lexer: &mut Lexer<'a, ConditionToken<'a>>) -> Option<&'a str> {
    let mut next = || lexer.next()?.ok();
    match next()? {
        ConditionToken::Name(name) => Some(name),
        ConditionToken::Open => match (next()?, next()?) {
            (ConditionToken::Name(name), ConditionToken::Close) => Some(name),
            _ => None,
        },
        _ => None,
    }
}

/// The arguments are not cut into tokens: those of `__has_include` are none of an expression.
fn length_of_arguments(text: &str) -> Option<usize> {
    let mut depth = 0;
    let last = text.bytes().position(|byte| {
        depth += isize::from(byte == b'(') - isize::from(byte == b')');
        byte == b')' && depth == 0
    });
    last.map(|last| last + 1)
}

/// A step of an expression in postfix order, which needs no recursion to read.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    Operand(ConditionToken<'a>),
    Unary(ConditionToken<'a>),
    Binary(ConditionToken<'a>),
    /// `?:`
    Choice,
}

/// Each step comes with the bytes of the subexpression that it completes.
pub type Postfix<'a> = Vec<(Step<'a>, Range<usize>)>;

pub fn postfix(lexemes: Vec<Lexeme<'_>>) -> Option<Postfix<'_>> {
    let mut steps = Vec::new();
    grammar::TestParser::new().parse(&mut steps, lexemes).ok()?;
    Some(steps)
}

/// Names and calls count as 0, as they do once macros are expanded.
pub fn value(steps: &Postfix) -> Option<i64> {
    let mut stack = Vec::new();
    for &(step, _) in steps {
        let value = match step {
            Step::Operand(ConditionToken::Number(number)) => number,
            Step::Operand(_) => 0,
            Step::Unary(operator) => unary(operator, stack.pop()?),
            Step::Binary(operator) => {
                let (right, left) = (stack.pop()?, stack.pop()?);
                binary(left, operator, right)
            }
            Step::Choice => {
                let (otherwise, then, condition) = (stack.pop()?, stack.pop()?, stack.pop()?);
                if condition != 0 { then } else { otherwise }
            }
        };
        stack.push(value);
    }
    stack.pop()
}

pub fn unary(operator: ConditionToken, operand: i64) -> i64 {
    use ConditionToken::*;
    match operator {
        Not => i64::from(operand == 0),
        Minus => operand.wrapping_neg(),
        Complement => !operand,
        _ => operand,
    }
}

/// A division by zero gives 0: in a file that compiles, it stands on the side of `&&` or `||` that does not count.
pub fn binary(left: i64, operator: ConditionToken, right: i64) -> i64 {
    use ConditionToken::*;
    let shift = |shift: fn(i64, u32) -> Option<i64>| u32::try_from(right).ok().and_then(|bits| shift(left, bits));
    match operator {
        Or => i64::from(left != 0 || right != 0),
        And => i64::from(left != 0 && right != 0),
        BitOr => left | right,
        BitXor => left ^ right,
        BitAnd => left & right,
        Equal => i64::from(left == right),
        Unequal => i64::from(left != right),
        Less => i64::from(left < right),
        AtMost => i64::from(left <= right),
        Greater => i64::from(left > right),
        AtLeast => i64::from(left >= right),
        ShiftLeft => shift(i64::checked_shl).unwrap_or(0),
        ShiftRight => shift(i64::checked_shr).unwrap_or(0),
        Plus => left.wrapping_add(right),
        Minus => left.wrapping_sub(right),
        Times => left.wrapping_mul(right),
        Divide => left.checked_div(right).unwrap_or(0),
        Remainder => left.checked_rem(right).unwrap_or(0),
        _ => 0,
    }
}
