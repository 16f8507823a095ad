//! Statements and expressions, in one form for C, C++ and Fortran.
//!
//! Macros are already expanded, and what came from a macro has the span of its call. Names are not resolved:
//! `Facts` does that on demand. No tree is deeper than [`MAX_DEPTH`], so walks may recurse.

mod parts;
pub mod paths;
pub mod symbols;

use std::cell::LazyCell;

use accomp_grammar::{Span, Text};
use smallvec::{SmallVec, smallvec};

pub use parts::each_expression;
use symbols::Scope;

#[derive(Debug, Default)]
pub struct Program {
    /// Ordered by start, so a nested procedure follows the one around it.
    pub procedures: Vec<Procedure>,
    /// Ordered by start. The first is the file's.
    pub scopes: Vec<Scope>,
}

/// What is nested deeper than this is [`StmtKind::Opaque`].
pub const MAX_DEPTH: usize = 400;

/// A function, subroutine, main program or lambda with its body, or the loose statements of an include file.
#[derive(Debug)]
pub struct Procedure {
    /// Without qualifiers. Empty for a lambda and for loose statements.
    pub name: Text,
    pub kind: ProcedureKind,
    /// The whole definition, from `template`, attributes or `pure` to the `}` or the `end` statement.
    pub span: Span,
    /// The span of `body`. In Fortran, from the end of the heading to `contains` or `end`.
    pub inside: Span,
    /// Without Fortran's specification statements. Most hold no directive, and are parsed only if they are asked for.
    pub body: LazyCell<Body, Box<dyn FnOnce() -> Body>>,
    /// In Fortran, the end of the heading or of the last `use`, `import` or `implicit` statement.
    pub preamble_end: usize,
    /// In Fortran, the end of the last specification statement, or of the heading if there is none.
    pub specification_end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcedureKind {
    Function,
    /// A Fortran main program.
    Program,
    /// A body in a Fortran `interface` block.
    Interface,
    Lambda,
    Fragment,
}

/// A list of statements, with the stretch of source where it, and any directive among it, stands.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub statements: Vec<Stmt>,
    /// From the end of what opens the body to the start of what closes it, or to the end of a lone statement.
    pub span: Span,
    /// There is room for exactly one statement: under a C `if`, `else` or loop (that statement may be a block),
    /// and in Fortran's one-line `if`.
    pub single: bool,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    /// With the label and the construct name; without a line break or a trailing comment.
    pub span: Span,
    pub label: Option<String>,
    pub kind: StmtKind,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Empty,
    /// An assignment or a call. Fortran's `call f(x)` and `call f` are both an [`ExprKind::Call`].
    Expression(Expr),
    /// C's declaration. Each variable with an initialiser is an assignment to its name.
    Declaration(Vec<Expr>),
    /// Braces, or Fortran's `block` and `associate`.
    Block(Body),
    /// An `if` with its `else if` and `else` branches, or Fortran's `select`. At most one branch runs.
    If(Vec<Branch>),
    /// Fortran's `where`, whose conditions are masks.
    Where(Vec<Branch>),
    /// C's `switch`. Statements that a `case` marks have the label `case` or `default`.
    Switch {
        selector: Expr,
        body: Body,
    },
    Loop(Box<Loop>),
    Jump(Jump),
    /// Fortran's `allocate`: each object with its bounds as a call, then options as keywords.
    Allocate(Vec<Expr>),
    Deallocate(Vec<Expr>),
    /// Any other statement whose effects are known, such as input and output.
    Other {
        reads: Vec<Expr>,
        writes: Vec<Expr>,
    },
    /// Code that could not be read, with the names in it.
    Opaque(Vec<Text>),
}

#[derive(Clone, Debug)]
pub struct Branch {
    /// `None` for `else` and `case default`.
    pub condition: Option<Expr>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub control: Control,
    /// From the start of the statement to the end of the `for (...)` or the `do` line.
    pub header: Span,
    pub body: Body,
    /// Fortran's construct name.
    pub name: Option<String>,
    /// A `do` whose last statement also ends the loop around it, so that nothing can stand after it.
    pub shares_end: bool,
}

#[derive(Clone, Debug)]
pub enum Control {
    /// A loop in OpenMP's canonical form.
    Counted(Counter),
    /// C++'s `for (x : range)`.
    Range { variable: Text, range: Expr },
    /// Fortran's `do concurrent` and `forall`.
    Concurrent(Concurrent),
    /// Any other loop. `tests_first` is false for C's `do`.
    General { start: Vec<Expr>, condition: Option<Expr>, step: Vec<Expr>, tests_first: bool },
}

#[derive(Clone, Debug)]
pub struct Counter {
    pub index: Text,
    pub first: Expr,
    pub limit: Expr,
    /// Whether the index reaches `limit`: in Fortran, and with C's `<=` and `>=`.
    pub inclusive: bool,
    /// `None` for one. A decrement is a negated step.
    pub step: Option<Expr>,
    /// C's comparison of the index with `limit`.
    pub test: Option<Box<Expr>>,
}

#[derive(Clone, Debug)]
pub struct Concurrent {
    pub counters: Vec<Counter>,
    pub mask: Option<Expr>,
    /// `forall` evaluates each right-hand side for all indices before it stores.
    pub is_forall: bool,
    /// The type in `do concurrent (integer :: i = ...)`.
    pub index_type: Option<Span>,
    /// `local(x)` as `("local", [x])`, and `reduce(+: s)` as `("+", [s])`.
    pub locality: Vec<(String, Vec<Text>)>,
}

#[derive(Clone, Debug)]
pub enum Jump {
    /// `break` or `exit`, with Fortran's construct name.
    Break(Option<String>),
    /// `continue` or `cycle`, with Fortran's construct name.
    Continue(Option<String>),
    /// To one of these labels. Fortran's computed `go to` and arithmetic `if` have several, and a selector.
    Goto {
        labels: Vec<String>,
        selector: Option<Expr>,
    },
    Return(Option<Expr>),
    /// `stop`, `error stop` or `throw`.
    Stop(Option<Expr>),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// As spelt, with C++'s qualifiers and without template arguments. `this` is a name.
    Name(String),
    Integer(i64),
    /// Any other constant, and what is not evaluated, such as `sizeof`.
    Literal,
    Parentheses(Box<Expr>),
    /// C's `a[i]`.
    Index {
        base: Box<Expr>,
        subscript: Box<Expr>,
    },
    /// `f(x)`. In Fortran it is also an element, a section or a substring, as the declaration of `f` decides.
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
    },
    Member {
        base: Box<Expr>,
        name: String,
        arrow: bool,
    },
    /// Fortran's `first:last:stride`.
    Range {
        first: Option<Box<Expr>>,
        last: Option<Box<Expr>>,
        stride: Option<Box<Expr>>,
    },
    /// Fortran's `name=value` in an argument list.
    Keyword {
        name: String,
        value: Box<Expr>,
    },
    Unary {
        operator: Unary,
        operand: Box<Expr>,
    },
    Binary {
        operator: Binary,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `x = v`, or `x += v` with an operator. `x++` and `++x` are `x += 1`.
    Assign {
        target: Box<Expr>,
        operator: Option<Binary>,
        value: Box<Expr>,
    },
    /// Fortran's `p => target`.
    PointerAssign {
        pointer: Box<Expr>,
        target: Box<Expr>,
    },
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// A C++ lambda, which is also among the file's procedures.
    Lambda(Body),
    /// Anything else that evaluates its parts: a cast, an initialiser list, an array constructor.
    Other(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Plus,
    Negate,
    Not,
    Complement,
    Dereference,
    AddressOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Eqv,
    Neqv,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Comma,
    /// Concatenation and user-defined operators.
    Other,
}

impl Body {
    /// The statements without the braces around them all, and without the `continue` that ends a labelled `do`.
    pub fn unwrapped(&self) -> &[Stmt] {
        match self.statements.as_slice() {
            [Stmt { kind: StmtKind::Block(inner), .. }] => inner.unwrapped(),
            [statements @ .., Stmt { kind: StmtKind::Empty, label: Some(_), .. }] | statements => statements,
        }
    }
}

impl Stmt {
    pub fn as_loop(&self) -> Option<&Loop> {
        match &self.kind {
            StmtKind::Loop(found) => Some(found),
            _ => None,
        }
    }

    /// The statement lists directly inside this statement.
    pub fn bodies(&self) -> SmallVec<[&Body; 2]> {
        match &self.kind {
            StmtKind::Block(body) | StmtKind::Switch { body, .. } => smallvec![body],
            StmtKind::If(branches) | StmtKind::Where(branches) => branches.iter().map(|it| &it.body).collect(),
            StmtKind::Loop(found) => smallvec![&found.body],
            _ => SmallVec::new(),
        }
    }

    /// The first of its bodies that holds `offset`.
    pub fn body_at(&self, offset: usize) -> Option<&Body> {
        let candidate = match &self.kind {
            StmtKind::If(branches) | StmtKind::Where(branches) => {
                &branches.get(branches.partition_point(|it| it.body.span.end <= offset))?.body
            }
            _ => self.bodies().pop()?,
        };
        candidate.span.holds(offset).then_some(candidate)
    }

    /// Visits this statement and all statements inside it, in source order.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        for statement in self.bodies().into_iter().flat_map(|body| &body.statements) {
            statement.walk(visit);
        }
    }
}

impl Loop {
    pub fn counter(&self) -> Option<&Counter> {
        match &self.control {
            Control::Counted(counter) => Some(counter),
            _ => None,
        }
    }
}
