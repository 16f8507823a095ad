//! The programs that are generated, in no language's spelling.

use accomp_translator::Model;

use super::helpers::Helper;
use super::totals::Total;
use super::uses::Uses;
use super::variables::{TOTAL, Variable, Variables};
use crate::programs::compilers::Frontend;

pub type Name = &'static str;

/// Loops stay within `1..=n`, and every dimension of an array holds `0..=n + 1`.
pub const N: Expr = Expr::Scalar("n");
/// By depth.
pub const INDICES: [Name; 4] = ["i", "j", "k", "l"];
pub const TIME_STEP: Name = "step";

/// The language and the model of a source.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub frontend: Frontend,
    pub model: Model,
}

pub struct Case {
    pub dialect: Dialect,
    pub n: i32,
    pub variables: Variables,
    pub helper: &'static Helper,
    pub total: &'static Total,
    /// A callee comes before its caller.
    pub procedures: Vec<Vec<Stmt>>,
    pub main: Vec<Stmt>,
    pub has_queues: bool,
    pub style: Style,
}

#[derive(Clone, Copy)]
pub struct Style {
    /// No braces around one statement, one-line `if`, and no directives that may be left out.
    pub is_terse: bool,
    /// `for (int i = ...`
    pub declares_indices_in_loops: bool,
    /// `const` and `intent(in)`.
    pub states_intents: bool,
    pub has_several_files: bool,
}

#[derive(Clone, PartialEq)]
pub enum Expr {
    Number(i32),
    Scalar(Name),
    /// The slowest dimension comes first. Without subscripts, the whole array.
    Part(Variable, Vec<Expr>),
    /// A subscript: first, last and stride.
    Range(Box<Expr>, Box<Expr>, i32),
    /// A subscript: all of the dimension.
    All,
    Binary(Box<Expr>, Operator, Box<Expr>),
    /// Fortran's `sum`, `maxval` or `minval`.
    Intrinsic(Name, Box<Expr>),
    /// A call of the case's helper.
    Helper(Box<Expr>),
    /// Whether an array is there to be used.
    Exists(Variable),
    /// In C, a section that is all of an array, or empty if the pointer is null.
    IfExists(Variable),
    Object,
    /// What the object points to, if it is linked.
    Link,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Remainder,
    Max,
    Min,
    Or,
    Xor,
    Greater,
}

pub enum Stmt {
    Assign(Expr, Expr),
    /// `x = x op value`, as `x op= value` where there is such a form.
    Update(Expr, Operator, Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// Fortran's `where` and `elsewhere`.
    Where(Expr, Vec<Stmt>, Vec<Stmt>),
    Loop(Header, Vec<Stmt>),
    /// A directive that governs the one statement after it.
    Marked(Directive, Box<Stmt>),
    Region(Directive, Vec<Stmt>),
    Standalone(Directive),
    /// Adds a value to the case's total.
    Contribute(Expr),
    /// Code that knows a variable by another name.
    Aliased(Variable, Alias, Vec<Stmt>),
    /// Of the case's procedure with this number, which uses these variables of its caller.
    Call(usize, Uses),
    /// Adds a value to the checksum.
    Observe(Expr),
    /// A comment where another thread should get a turn.
    Pause,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Alias {
    Pointer,
    /// A C++ reference, or Fortran's `associate`.
    Reference,
    /// Two pointers change places, and change back afterwards.
    Swap(Variable),
}

pub struct Header {
    pub index: Name,
    pub first: Expr,
    pub last: Expr,
    pub stride: i32,
}

pub struct Directive {
    pub name: String,
    pub clauses: Vec<Clause>,
}

#[derive(Clone, PartialEq)]
pub enum Clause {
    Text(String),
    /// Its kind has OpenACC's name in either model.
    List(Name, Vec<Expr>),
    Reduction(Operator, Name),
    /// The reduction into the case's total.
    Total,
}

impl Case {
    pub fn has_total(&self) -> bool {
        self.procedures.iter().chain([&self.main]).any(|body| Uses::of(body).has(TOTAL))
    }
}

impl Dialect {
    pub fn is_fortran(self) -> bool {
        self.frontend == Frontend::Fortran
    }

    pub fn is_omp(self) -> bool {
        self.model == Model::Omp
    }

    pub fn by_model<T>(self, acc: T, omp: T) -> T {
        if self.is_omp() { omp } else { acc }
    }
}

impl Expr {
    pub fn with(self, operator: Operator, right: Self) -> Self {
        Self::Binary(Box::new(self), operator, Box::new(right))
    }

    pub fn modulo(self, modulus: i32) -> Self {
        self.with(Operator::Remainder, Self::Number(modulus))
    }

    pub fn plus(self, offset: i32) -> Self {
        match self {
            Self::Number(value) => Self::Number(value + offset),
            Self::Range(first, last, stride) => first.plus(offset).by(last.plus(offset), stride),
            Self::Binary(left, Operator::Add, right) if let Self::Number(value) = *right => left.plus(offset + value),
            Self::Binary(left, Operator::Subtract, right) if let Self::Number(value) = *right => {
                left.plus(offset - value)
            }
            _ if offset == 0 || self == Self::All => self,
            _ => self.with(if offset > 0 { Operator::Add } else { Operator::Subtract }, Self::Number(offset.abs())),
        }
    }

    pub fn to(self, last: Self) -> Self {
        self.by(last, 1)
    }

    pub fn by(self, last: Self, stride: i32) -> Self {
        Self::Range(Box::new(self), Box::new(last), stride)
    }
}

impl Header {
    pub fn new(index: Name, first: Expr, last: Expr) -> Self {
        Self { index, first, last, stride: 1 }
    }
}

impl Directive {
    pub fn new(name: &str, clauses: Vec<Clause>) -> Self {
        Self { name: name.to_owned(), clauses }
    }

    pub fn on(self, statement: Stmt) -> Stmt {
        Stmt::Marked(self, Box::new(statement))
    }
}

impl Clause {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }
}
