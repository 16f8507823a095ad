//! Names for data that mean the same in every file: a variable and members, without subscripts or dereferences.

use accomp_grammar::syntax::Designator;
use accomp_grammar::{Language, words};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::symbols::{Class, Storage, Type, unqualified};
use accomp_host::tree::{Binary, Expr, ExprKind, ProcedureKind, Unary};

use crate::ir::members;

/// Stands for any member, where an initialiser list does not say which it sets.
pub const ANY_MEMBER: &str = "*";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// A procedure's variable or parameter, by the place of its declaration and its key.
    Local(usize, String),
    /// One that keeps its storage from call to call.
    Saved(usize, String),
    /// A global variable, a common block or a member of a C++ class, by key. The second part tells
    /// namesakes apart, where that is known.
    Shared(String, Option<String>),
    /// A local variable of whatever includes the file.
    Unseen,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub root: Root,
    pub members: Vec<String>,
    /// Subscripts or arithmetic pick a part of it.
    pub is_part: bool,
}

impl Object {
    pub fn whole(root: Root) -> Self {
        Self { root, members: Vec::new(), is_part: false }
    }

    pub fn with_member(mut self, key: &str) -> Self {
        match &self.root {
            Root::Shared(root, _) if root == "this" && self.members.is_empty() => {
                self.root = Root::Shared(key.to_owned(), None)
            }
            _ => self.members.push(key.to_owned()),
        }
        self
    }

    /// In C++, a member function knows `object.member` as `member`.
    pub fn as_seen_by_methods(&self, language: Language) -> Option<Self> {
        let (first, rest) = self.members.split_first().filter(|it| language == Language::Cpp && it.0 != ANY_MEMBER)?;
        Some(Self { root: Root::Shared(first.clone(), None), members: rest.to_vec(), is_part: self.is_part })
    }
}

/// Several, where other procedures know it by other names.
pub fn of_designator(facts: &Facts, designator: &Designator, offset: usize) -> Vec<Object> {
    let base = designator.base.text.as_str();
    // The grammar keeps `(*s->p)` in one piece.
    let names: Vec<&str> = if base.starts_with(['(', '*']) { words(base).collect() } else { vec![base] };
    let Some((first, inner)) = names.split_first() else { return Vec::new() };
    if let Some(block) = first.strip_prefix('/') {
        return vec![Object::whole(block_root(&facts.language.key(block.trim_matches(['/', ' ']))))];
    }
    let mut objects = of_variable(facts, &facts.variable(first, offset));
    for name in inner.iter().copied().chain(members(designator)) {
        objects = objects.into_iter().map(|it| it.with_member(&facts.language.key(name))).collect();
    }
    with_other_names(facts, objects)
}

/// What stands for all the objects of a C++ class, if the designator names one. A member function cannot tell them apart.
pub fn any_of_its_class(facts: &Facts, designator: &Designator, offset: usize) -> Option<Object> {
    let symbol = facts.last_symbol(designator, offset).filter(|_| facts.language == Language::Cpp)?;
    let mut ty = &symbol.ty;
    while let Type::Pointer(inner) | Type::Array { element: inner, .. } = ty {
        ty = inner;
    }
    let Type::Named(key) = ty else { return None };
    Some(Object::whole(Root::Shared(unqualified(key).to_owned(), None)))
}

fn with_other_names(facts: &Facts, mut objects: Vec<Object>) -> Vec<Object> {
    objects.extend(Vec::from_iter(objects.iter().filter_map(|it| it.as_seen_by_methods(facts.language))));
    objects
}

pub fn of_variable(facts: &Facts, variable: &Variable) -> Vec<Object> {
    let shared = || {
        let key = facts.declared_key(variable).unwrap_or_else(|| variable.key.clone());
        Root::Shared(unqualified(&key).to_owned(), facts.home_of(variable))
    };
    let Some(symbol) = &variable.symbol else {
        // An undeclared C name in capitals is a macro of some library, such as `NULL`.
        let is_macro = !variable.key.contains(char::is_lowercase);
        return Vec::from_iter((!is_macro).then(|| Object::whole(shared())));
    };
    let root = match (&symbol.class, variable.declared_at) {
        (Class::Constant | Class::Procedure(_), _) => return Vec::new(),
        (Class::Alias(selector), _) => return of_expression(facts, selector),
        _ if let Some(block) = &symbol.attributes.common => {
            return vec![Object::whole(shared()), Object::whole(block_root(block))];
        }
        _ if symbol.storage == Storage::Member || variable.is_this() => shared(),
        (_, Some(at)) if let Some(owner) = facts.procedure_at(at) => {
            let is_saved = symbol.storage == Storage::Static && owner.kind != ProcedureKind::Program;
            if is_saved { Root::Saved(at, variable.key.clone()) } else { Root::Local(at, variable.key.clone()) }
        }
        _ if symbol.storage == Storage::Static => shared(),
        _ => Root::Unseen,
    };
    vec![Object::whole(root)]
}

/// The members of a block may have other names in each procedure, so they count as one object.
fn block_root(key: &str) -> Root {
    Root::Shared(if key.is_empty() { "common" } else { key }.to_owned(), None)
}

/// The data that an expression is, or may point into. A function's result is named after the place of the call.
pub fn of_expression(facts: &Facts, expr: &Expr) -> Vec<Object> {
    let parts =
        |of: &Expr| Vec::from_iter(of_expression(facts, of).into_iter().map(|it| Object { is_part: true, ..it }));
    let is_fortran = facts.language.is_fortran();
    match &expr.kind {
        ExprKind::Name(name) => of_variable(facts, &facts.variable(name, expr.span.start)),
        ExprKind::Member { base, name, .. } => {
            of_expression(facts, base).into_iter().map(|it| it.with_member(&facts.language.key(name))).collect()
        }
        ExprKind::Index { base, .. } => parts(base),
        ExprKind::Keyword { value, .. } => of_expression(facts, value),
        ExprKind::Call { callee, .. } if is_subscripted(facts, callee) => parts(callee),
        ExprKind::Call { callee, arguments } => {
            let passed_through = match &callee.kind {
                ExprKind::Name(name) if is_transparent(&facts.language.key(name)) => arguments.first(),
                // Such as `v.data()`.
                ExprKind::Member { base, .. } if !is_fortran => Some(&**base),
                _ => None,
            };
            passed_through.into_iter().flat_map(|it| of_expression(facts, it)).chain([result_of(expr)]).collect()
        }
        _ if is_fortran => Vec::new(),
        ExprKind::Parentheses(inner)
        | ExprKind::Unary { operator: Unary::AddressOf | Unary::Dereference, operand: inner }
        | ExprKind::Assign { target: inner, .. }
        | ExprKind::Binary { operator: Binary::Comma, right: inner, .. } => of_expression(facts, inner),
        ExprKind::Binary { operator: Binary::Add | Binary::Subtract, left, right } => {
            [left, right].into_iter().filter(|it| !is_number(facts, it)).flat_map(|it| parts(it)).collect()
        }
        ExprKind::Conditional { then, otherwise, .. } => {
            [then, otherwise].into_iter().flat_map(|it| of_expression(facts, it)).collect()
        }
        _ => Vec::new(),
    }
}

pub fn result_of(call: &Expr) -> Object {
    Object::whole(Root::Local(call.span.end, "()".to_owned()))
}

fn is_transparent(function: &str) -> bool {
    matches!(
        unqualified(function),
        "c_loc" | "move" | "data" | "addressof" | "assume_aligned" | "__builtin_assume_aligned"
    )
}

/// Whether the parentheses after a Fortran expression hold subscripts, and not arguments.
pub fn is_subscripted(facts: &Facts, callee: &Expr) -> bool {
    let is_data = |name| {
        let variable = facts.variable(name, callee.span.start);
        variable.symbol.as_ref().is_none_or(|it| !matches!(it.class, Class::Procedure(_)))
    };
    facts.language.is_fortran()
        && if let ExprKind::Name(name) = &callee.kind {
            !is_transparent(&facts.language.key(name)) && is_data(name)
        } else {
            true
        }
}

/// Whether a C expression is the value of a variable that is a number.
pub fn is_number(facts: &Facts, expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Name(name) if facts.shape(&facts.variable(name, expr.span.start)) == Shape::Scalar)
}
