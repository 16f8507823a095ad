//! What a file declares, scope by scope.

use std::sync::Arc;

use accomp_grammar::{Span, Text};
use foldhash::HashMap;

use super::Expr;

#[derive(Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub span: Span,
    /// The index of the enclosing scope in the file's list. The first scope is the file's own and has none.
    pub parent: Option<usize>,
    /// By [`Language::key`](accomp_grammar::Language::key). Overloads and the members of a generic share a key.
    pub symbols: HashMap<String, Vec<Arc<Symbol>>>,
    /// Structures, classes, derived types and aliases, by key.
    pub types: HashMap<String, TypeDefinition>,
    pub imports: Vec<Import>,
    /// Fortran's implicit type for each first letter. `None` keeps the rule of the enclosing scope.
    pub implicit: Option<Box<[Option<Type>; 26]>>,
    pub exports: Exports,
    /// The keys of the variables that its Fortran `namelist` statements list.
    pub in_namelists: Vec<String>,
    /// The keys of the C aliases that stand for a `const` type, or for an array of one.
    pub constant_types: Vec<String>,
}

/// Which names a Fortran module shows to its users.
#[derive(Debug, Default)]
pub struct Exports {
    pub are_private: bool,
    /// Whether each name that `public` or `private` lists is private, by key.
    pub listed: HashMap<String, bool>,
}

impl Exports {
    pub fn hides(&self, key: &str) -> bool {
        self.listed.get(key).copied().unwrap_or(self.are_private)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    File,
    /// A Fortran module or submodule, by key.
    Module(String),
    Namespace(String),
    /// The inside of a C++ class, whose members are its symbols.
    Class(String),
    /// A procedure's parameters and outermost locals. `class` is `C` for a C++ definition of `C::f`.
    Procedure {
        class: Option<String>,
    },
    Block,
}

/// Names that come from another file or module.
#[derive(Clone, Debug)]
pub enum Import {
    /// `#include`, or Fortran's `include`.
    Include { name: Text },
    /// Fortran's `use`. `renames` pairs a local key with the module's key, and lists every name under `only`.
    Use { module: Text, only: bool, renames: Vec<(String, String)>, statement: Span },
}

#[derive(Clone, Debug)]
pub enum TypeDefinition {
    /// Data members and member functions; `bases` are the keys of the types that it extends.
    Record {
        members: Vec<Arc<Symbol>>,
        bases: Vec<String>,
    },
    Alias(Type),
}

#[derive(Clone, Debug)]
pub struct Symbol {
    /// As spelt, with its span in the file that declares it.
    pub name: Text,
    /// The whole declaration; for a procedure that is defined here, the whole definition.
    pub declaration: Span,
    pub class: Class,
    /// For a procedure, the type of its result.
    pub ty: Type,
    /// The scalar or element type as the declaration spells it (`real(dp)`, `unsigned long`), without attributes.
    pub type_text: String,
    pub storage: Storage,
    pub attributes: Attributes,
}

#[derive(Clone, Debug)]
pub enum Class {
    Variable,
    /// A name for a value, with no storage to map: Fortran's `parameter`, an enumerator, a template parameter.
    Constant,
    Procedure(Signature),
    /// A name that Fortran's `associate` or `select type` gives to this expression.
    Alias(Box<Expr>),
}

#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// `None` where only the name is declared, as by `external`.
    pub parameters: Option<Vec<Arc<Symbol>>>,
    pub is_pure: bool,
    pub is_elemental: bool,
    /// This declaration is the definition.
    pub has_body: bool,
    /// How many of a C++ function's parameters have a default.
    pub defaults: usize,
    /// A C++ member function that may not change its object.
    pub is_const: bool,
    pub is_virtual: bool,
    pub is_friend: bool,
    pub binding: Option<Binding>,
    /// The expression of a Fortran statement function.
    pub value: Option<Box<Expr>>,
}

/// What a name that is bound to a Fortran type stands for.
#[derive(Clone, Debug)]
pub enum Binding {
    /// Procedures, by key. A deferred binding has none.
    Specific { keys: Vec<String>, passes_object: bool },
    /// Other bindings, by key.
    Generic(Vec<String>),
}

/// The name of the binding that holds a Fortran type's final procedures.
pub const FINAL: &str = "(final)";

impl Symbol {
    pub fn signature(&self) -> Option<&Signature> {
        if let Class::Procedure(signature) = &self.class { Some(signature) } else { None }
    }

    pub fn parameters(&self) -> Option<&[Arc<Self>]> {
        self.signature()?.parameters.as_deref()
    }

    /// Whether it is one of Fortran's allocatables or pointers.
    pub fn is_dynamic(&self) -> bool {
        self.attributes.allocatable || self.attributes.pointer
    }

    /// The function that tells whether one of those has storage.
    pub fn inquiry(&self) -> &'static str {
        if self.attributes.pointer { "associated" } else { "allocated" }
    }
}

impl Type {
    /// The type without its dimensions.
    pub fn element(&self) -> &Self {
        if let Self::Array { element, .. } = self { element.element() } else { self }
    }
}

/// The key of the generic behind a Fortran operator, or behind `=`.
pub fn fortran_operator(sign: &str) -> String {
    let sign = sign.to_ascii_lowercase().replace(' ', "");
    let older = [(".eq.", "=="), (".ne.", "/="), (".lt.", "<"), (".le.", "<="), (".gt.", ">"), (".ge.", ">=")];
    match older.iter().find(|(old, _)| *old == sign).map_or(sign.as_str(), |(_, new)| new) {
        "=" => "assignment(=)".to_owned(),
        sign => format!("operator({sign})"),
    }
}

#[derive(Clone, Debug)]
pub enum Type {
    Integer,
    Real,
    Complex,
    Logical,
    Character,
    /// A structure, class, derived type, alias or template parameter, by key, without template arguments.
    Named(String),
    /// A C pointer. An array parameter of a C function is one too.
    Pointer(Box<Type>),
    /// A C array has one dimension, and its element may be an array.
    Array {
        element: Box<Type>,
        dimensions: Vec<Dimension>,
    },
    Unknown,
}

#[derive(Clone, Debug)]
pub enum Dimension {
    /// `first:last` in Fortran. In C there is no `first`, and `last` is the length.
    Explicit { first: Option<Bound>, last: Bound },
    /// `:` or `first:`, whose bounds are known at run time; also C's `[]`.
    Deferred { first: Option<Bound> },
    /// The `*` of an assumed-size array.
    AssumedSize { first: Option<Bound> },
}

/// A bound, with its text because it may come from another file.
#[derive(Clone, Debug)]
pub struct Bound {
    pub text: String,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Lasts one call of its procedure.
    Local,
    /// A procedure's parameter, or the result variable of a Fortran function.
    Parameter(Intent),
    /// At file or module scope, `static`, `save`d or in a common block.
    Static,
    /// A member of a class or a type.
    Member,
}

/// What a procedure may do to the caller's variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// It gets a copy: C's parameters, and Fortran's `value`.
    Value,
    /// `intent(in)`, or a reference to `const`.
    In,
    Out,
    /// `intent(inout)`, or any other C++ reference.
    InOut,
    Unspecified,
}

#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub allocatable: bool,
    /// Fortran's `pointer`.
    pub pointer: bool,
    /// Fortran's `target`; also set for what an `equivalence` names.
    pub target: bool,
    pub optional: bool,
    /// A Fortran component that only its own module may name.
    pub private: bool,
    /// A C++ reference, or an `associate` name that counts as a variable of its own.
    pub reference: bool,
    /// C's `restrict` on the pointer itself.
    pub restrict: bool,
    /// C's `const` or `constexpr` on the variable itself, or on an array's elements.
    pub constant: bool,
    /// A C pointer to `const`.
    pub constant_target: bool,
    /// The length of a C parameter that is declared as an array.
    pub stated_length: Option<Box<Bound>>,
    /// CUDA Fortran's `device`, `managed` or `constant`.
    pub cuda: bool,
    /// The Fortran common block that holds the variable, by key.
    pub common: Option<String>,
    /// The initialiser of a constant.
    pub value: Option<Box<Expr>>,
    /// The initialiser that gives C++'s `auto` its type.
    pub deduced_from: Option<Box<Expr>>,
    /// The objects of each `equivalence` that names it, itself among them.
    pub equivalents: Vec<Expr>,
    pub rare: Vec<Rare>,
}

/// An attribute that few variables have, and that a directive may not allow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rare {
    Equivalenced,
    Coarray,
    /// It lies wherever its Cray pointer points.
    Pointee,
    /// `thread_local`, or OpenMP's `threadprivate`.
    ThreadLocal,
    /// C's `register`, which has no address.
    Register,
    /// A name of a C++ structured binding.
    Binding,
    /// Its declaration could not be read, and may have any attribute.
    Unread,
}

/// The index of the innermost scope around `offset`.
pub fn scope_at(scopes: &[Scope], offset: usize) -> usize {
    let last = scopes.partition_point(|scope| scope.span.start <= offset).checked_sub(1);
    let mut chain = std::iter::successors(last, |&index| scopes[index].parent.filter(|&parent| parent < index));
    chain.find(|&index| scopes[index].span.holds(offset)).unwrap_or(0)
}

/// `a` of `ns::a`.
pub fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name).trim()
}

impl Type {
    /// Whether it is a Fortran array whose bounds are in a descriptor.
    pub fn has_deferred_shape(&self) -> bool {
        matches!(self, Self::Array { dimensions, .. } if matches!(dimensions.first(), Some(Dimension::Deferred { .. })))
    }
}
