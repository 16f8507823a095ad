//! The types of C and C++ locals that no declaration in sight spells out.

use accomp_grammar::Language;
use foldhash::HashMap;

use super::types::MAX_CHAIN;
use super::{Facts, Shape};
use crate::tree::symbols::{Class, Storage, Symbol, Type};
use crate::tree::{Binary, Expr, ExprKind, Stmt, Unary};

/// For each name of a procedure, what its statements show.
#[derive(Default)]
struct Evidence(HashMap<String, Levels>);

#[derive(Default)]
struct Levels {
    /// The most subscripts that follow it.
    followed: usize,
    /// The numbers of subscripts with which it is assigned.
    assigned: Vec<usize>,
}

impl Facts<'_> {
    /// The symbol with a better type, if the code shows one.
    pub(super) fn deduced(&self, symbol: &Symbol) -> Option<Symbol> {
        let is_local = matches!(symbol.storage, Storage::Local | Storage::Parameter(_));
        let is_open = is_local && matches!(symbol.class, Class::Variable) && self.shape_of(symbol) == Shape::Unknown;
        let ty = match &symbol.attributes.deduced_from {
            _ if !is_open => None,
            Some(value) => self.type_of_auto(symbol, value),
            // A C++ class may be assigned and subscripted too.
            None if self.language == Language::C => self.pointers_in(symbol),
            None => None,
        }?;
        Some(Symbol { ty, type_text: String::new(), ..symbol.clone() })
    }

    /// What is both assigned and subscripted is a pointer, since no array can be assigned.
    fn pointers_in(&self, symbol: &Symbol) -> Option<Type> {
        let statements = &self.procedure_at(symbol.name.span.start)?.body.statements;
        let evidence = self.summary(statements, || Evidence::of(statements));
        let levels = evidence.0.get(&symbol.name.text)?;
        let is_parameter = matches!(symbol.storage, Storage::Parameter(_));
        let is_pointer = |level: &usize| levels.assigned.contains(level) || (*level == 0 && is_parameter);
        let pointers = (0..levels.followed).take_while(is_pointer);
        pointers.fold(None, |target, _| Some(Type::Pointer(Box::new(target.unwrap_or(Type::Unknown)))))
    }

    fn type_of_auto(&self, symbol: &Symbol, value: &Expr) -> Option<Type> {
        let depth = Some(self.types.deductions.get()).filter(|&depth| depth < MAX_CHAIN)?;
        self.types.deductions.set(depth + 1);
        // The parser gives a reference the address of what it is bound to.
        let value = match &value.kind {
            ExprKind::Unary { operator: Unary::AddressOf, operand }
                if symbol.attributes.reference && operand.span == value.span =>
            {
                operand
            }
            _ => value,
        };
        let ty = self.type_of_value(value, symbol.name.span.start.saturating_sub(1));
        self.types.deductions.set(depth);
        match ty? {
            Type::Array { element, .. } if !symbol.attributes.reference => Some(Type::Pointer(element)),
            Type::Unknown => None,
            ty => Some(ty),
        }
    }

    /// The names are looked up at `offset`.
    fn type_of_value(&self, value: &Expr, offset: usize) -> Option<Type> {
        let of = |inner: &Expr| self.type_of_value(inner, offset);
        let member = |base: &Expr, name: &str| self.members_named(&of(base)?, name, offset).into_iter().next();
        let is_number = |ty: &Type| matches!(ty, Type::Integer | Type::Real);
        match &value.kind {
            ExprKind::Integer(_) => Some(Type::Integer),
            ExprKind::Parentheses(inner)
            | ExprKind::Unary { operator: Unary::Negate | Unary::Plus, operand: inner } => of(inner),
            ExprKind::Name(name) => data_type(self.variable(name, offset).symbol.as_ref()?),
            ExprKind::Member { base, name, .. } => data_type(&*member(base, name)?),
            ExprKind::Unary { operator: Unary::AddressOf, operand } => {
                Some(Type::Pointer(Box::new(of(operand).unwrap_or(Type::Unknown))))
            }
            ExprKind::Index { base, .. } | ExprKind::Unary { operator: Unary::Dereference, operand: base } => {
                match of(base)? {
                    Type::Pointer(element) | Type::Array { element, .. } => Some(*element),
                    _ => None,
                }
            }
            ExprKind::Binary {
                operator: Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide,
                left,
                right,
            } => match (of(left)?, of(right)?) {
                (Type::Integer, Type::Integer) => Some(Type::Integer),
                (left, right) if is_number(&left) && is_number(&right) => Some(Type::Real),
                (Type::Pointer(element) | Type::Array { element, .. }, Type::Integer) => Some(Type::Pointer(element)),
                _ => None,
            },
            ExprKind::Call { callee, .. } => match &callee.kind {
                ExprKind::Member { base, name, .. } => match (of(base)?, name.as_str()) {
                    (ty, "size") if self.owns_its_elements(&ty) => Some(Type::Integer),
                    (Type::Named(key), "data" | "get") if key.starts_with("std::") && self.record(&key).is_none() => {
                        Some(Type::Pointer(Box::new(Type::Unknown)))
                    }
                    (ty, _) => result_type(&self.members_named(&ty, name, offset)),
                },
                ExprKind::Name(name) => result_type(&self.overloads(name, offset)),
                _ => None,
            },
            _ => None,
        }
    }
}

fn data_type(symbol: &Symbol) -> Option<Type> {
    (!matches!(symbol.class, Class::Procedure(_))).then(|| symbol.ty.clone())
}

/// That of a function that is not overloaded.
fn result_type(candidates: &[std::sync::Arc<Symbol>]) -> Option<Type> {
    if let [only] = candidates
        && matches!(only.class, Class::Procedure(_))
    {
        Some(only.ty.clone())
    } else {
        None
    }
}

impl Evidence {
    fn of(statements: &[Stmt]) -> Self {
        let mut evidence = Self::default();
        for statement in statements {
            statement.walk(&mut |inner| inner.own_expressions().into_iter().for_each(|it| evidence.take_in(it)));
        }
        evidence
    }

    fn take_in(&mut self, expr: &Expr) {
        if let Some((name, depth)) = subscripted(expr).filter(|(_, depth)| *depth > 0) {
            let levels = self.0.entry(name.to_owned()).or_default();
            levels.followed = levels.followed.max(depth);
        }
        if let ExprKind::Assign { target, value, .. } = &expr.kind
            && let Some((name, depth)) = subscripted(target).filter(|_| !may_fill_array(value))
        {
            self.0.entry(name.to_owned()).or_default().assigned.push(depth);
        }
        expr.operands().into_iter().for_each(|operand| self.take_in(operand));
    }
}

/// The name, and how often it is subscripted or dereferenced.
fn subscripted(expr: &Expr) -> Option<(&str, usize)> {
    match &expr.kind {
        ExprKind::Name(name) => Some((name, 0)),
        ExprKind::Index { base, .. } | ExprKind::Unary { operator: Unary::Dereference, operand: base } => {
            subscripted(base).map(|(name, depth)| (name, depth + 1))
        }
        _ => None,
    }
}

/// An initialiser in braces has the form of a cast if it has one part.
fn may_fill_array(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Other(parts) => !matches!(parts.as_slice(), [only] if !may_fill_array(only)),
        kind => matches!(kind, ExprKind::Integer(_) | ExprKind::Literal),
    }
}
