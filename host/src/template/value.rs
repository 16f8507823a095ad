//! What a template's names stand for.

use std::sync::Arc;

use foldhash::HashMap;

use super::expand::{Kind, Row};
use super::python::{self, Expr};
use super::syntax::{Block, Template};

/// No string or list grows beyond this.
pub const MAX_LENGTH: usize = 1 << 16;

#[derive(Clone)]
pub enum Value {
    None,
    Bool(bool),
    Number(i64),
    Text(String),
    /// With whether it is a tuple.
    List(Arc<[Value]>, bool),
    Pairs(Arc<[(Value, Value)]>),
    /// Text that still knows the lines that it came from.
    Rows(Arc<[Row]>),
    /// With the local names around its definition.
    Macro(Arc<Template>, Arc<Block>, Option<Names>),
    Lambda(Arc<(Vec<Expr>, Expr)>, Option<Names>),
    /// The first where the test holds, else the second.
    Either(String, Arc<[Value; 2]>),
    Unknown,
}

/// Why an expression has no value.
pub enum Doubt {
    Unknown,
    /// It has one if this test is taken to hold, or to fail.
    Depends(String),
}

pub type Outcome<T = Value> = Result<T, Doubt>;

#[derive(Clone)]
pub struct Binding {
    pub value: Value,
    /// For what another build may set otherwise, and for what is not known: its spelling outside all macros.
    pub setting: Option<String>,
}

pub type Names = Arc<HashMap<String, Binding>>;

#[derive(Clone, Default)]
pub struct Scope {
    pub globals: Names,
    pub locals: Option<Names>,
    /// The tests that hold here.
    pub assumed: Vec<String>,
}

impl Scope {
    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.locals.as_ref().and_then(|it| it.get(name)).or_else(|| self.globals.get(name))
    }

    pub fn innermost(&mut self) -> &mut HashMap<String, Binding> {
        Arc::make_mut(self.locals.as_mut().unwrap_or(&mut self.globals))
    }

    pub fn decides(&self, test: &str) -> Option<bool> {
        let has = |test: &str| self.assumed.iter().any(|it| it == test);
        has(test).then_some(true).or_else(|| has(&negated(test)).then_some(false))
    }

    /// An expression in a form that means the same outside all macros and loops.
    pub fn spelt_out(&self, source: &str) -> String {
        let (tokens, mut text, mut done) = (python::tokens(source), String::new(), 0);
        let at = |place: usize| tokens.get(place).and_then(|it| source.get(it.clone())).unwrap_or_default();
        for (place, token) in tokens.iter().enumerate() {
            let is_variable = at(place.wrapping_sub(1)) != "." && at(place + 1) != "=";
            let Some(binding) = self.get(at(place)).filter(|_| is_variable) else { continue };
            let spelling = match &binding.setting {
                Some(setting) if python::is_name(setting) || tokens.len() == 1 => Some(setting.clone()),
                Some(setting) => Some(format!("({setting})")),
                None => binding.value.literal(),
            };
            text += &[&source[done..token.start], spelling.as_deref().unwrap_or(at(place))].concat();
            done = token.end;
        }
        text + &source[done..]
    }
}

/// A test is an operand, `not` before one, or operands that `and` and `or` join.
pub fn negated(test: &str) -> String {
    let enclosed = test.strip_prefix("not ").and_then(python::parse).filter(|_| test.ends_with(')'));
    match python::parse(test).map(|it| it.form) {
        Some(python::Form::Not(inner)) if enclosed.is_some() && inner.source.starts_with('(') => {
            inner.source[1..inner.source.len() - 1].to_owned()
        }
        Some(python::Form::Not(inner)) => inner.source,
        Some(python::Form::Name(_) | python::Form::Call(..)) => format!("not {test}"),
        _ => format!("not ({test})"),
    }
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect(), false)
    }

    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect(), true)
    }

    pub fn count(number: usize) -> Self {
        i64::try_from(number).map_or(Self::Unknown, Self::Number)
    }

    /// As `repr` gives it.
    pub fn literal(&self) -> Option<String> {
        let all = |items: &mut dyn Iterator<Item = Option<String>>| Some(items.collect::<Option<Vec<_>>>()?.join(", "));
        Some(match self {
            Self::None => "None".to_owned(),
            Self::Bool(truth) => if *truth { "True" } else { "False" }.to_owned(),
            Self::Number(number) => number.to_string(),
            Self::Text(text) if !is_open(text) => {
                format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n"))
            }
            Self::List(items, is_tuple) => match (all(&mut items.iter().map(Self::literal))?, is_tuple) {
                (only, true) if items.len() == 1 => format!("({only},)"),
                (items, true) => format!("({items})"),
                (items, false) => format!("[{items}]"),
            },
            Self::Pairs(pairs) => {
                let pair = |(key, value): &(Self, Self)| Some(format!("{}: {}", key.literal()?, value.literal()?));
                format!("{{{}}}", all(&mut pairs.iter().map(pair))?)
            }
            _ => return None,
        })
    }

    /// As `str` gives it.
    pub fn text(&self) -> Outcome<String> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::Rows(rows) => {
                let lines = rows.iter().filter_map(|row| match &row.kind {
                    Kind::Text if row.is_unknown && !row.text.contains("${") => Some(Err(Doubt::Unknown)),
                    Kind::Text => Some(Ok(row.text.as_str())),
                    Kind::Test => Some(Err(Doubt::Depends(row.text.trim_start_matches("#:if ").to_owned()))),
                    _ => None,
                });
                Ok(lines.collect::<Outcome<Vec<_>>>()?.join("\n"))
            }
            _ => self.literal().ok_or(Doubt::Unknown),
        }
    }

    /// Text is a string again once Python looks at it.
    pub fn plain(self) -> Outcome {
        match self {
            Self::Rows(_) => self.text().map(Self::Text),
            Self::Unknown | Self::Either(..) => Err(Doubt::Unknown),
            _ => Ok(self),
        }
    }

    pub fn number(&self) -> Outcome<i64> {
        match *self {
            Self::Number(number) => Ok(number),
            Self::Bool(truth) => Ok(truth.into()),
            _ => Err(Doubt::Unknown),
        }
    }

    pub fn is_true(&self) -> Outcome<bool> {
        match self {
            Self::None => Ok(false),
            Self::Text(text) => Ok(!text.is_empty()),
            Self::List(items, _) => Ok(!items.is_empty()),
            Self::Pairs(pairs) => Ok(!pairs.is_empty()),
            Self::Rows(rows) => Ok(rows.iter().any(|it| !it.text.is_empty())),
            Self::Macro(..) | Self::Lambda(..) => Ok(true),
            _ => Ok(self.number()? != 0),
        }
    }

    pub fn items(&self) -> Outcome<Vec<Self>> {
        match self {
            Self::List(items, _) => Ok(items.to_vec()),
            Self::Pairs(pairs) => Ok(pairs.iter().map(|(key, _)| key.clone()).collect()),
            Self::Text(text) if !is_open(text) => Ok(text.chars().map(|it| Self::Text(it.into())).collect()),
            _ => Err(Doubt::Unknown),
        }
    }

    pub fn equals(&self, other: &Self) -> Outcome<bool> {
        match (self, other) {
            (Self::Text(_) | Self::Rows(_) | Self::List(..) | Self::Macro(..), Self::None) => Ok(false),
            (Self::Text(text), Self::Text(empty)) if empty.is_empty() => Ok(text.is_empty()),
            _ if let (Ok(one), Ok(other)) = (self.number(), other.number()) => Ok(one == other),
            _ => self.literal().zip(other.literal()).map(|(one, other)| one == other).ok_or(Doubt::Unknown),
        }
    }
}

/// Whether a part of a string is not known.
pub fn is_open(text: &str) -> bool {
    text.contains("${")
}
