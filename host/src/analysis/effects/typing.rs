//! The types of expressions, and the operators in them that call procedures.

use std::sync::Arc;

use accomp_grammar::{Language, Span, Text, words};

use super::collect::{Call, Via};
use super::overloads::{by_member, by_name, cpp_operators, fortran_operators};
use crate::facts::{Argument, Facts};
use crate::tree::symbols::{Symbol, Type, fortran_operator};
use crate::tree::{Binary, Expr, ExprKind, Unary};

/// An operator or an assignment that calls a procedure.
pub struct Operation<'e> {
    pub call: Call,
    pub operands: Vec<&'e Expr>,
}

/// Works out the types of expressions, and meets the operations in them on the way.
pub struct Typer<'f, 'e> {
    facts: &'f Facts<'f>,
    pub operations: Vec<Operation<'e>>,
}

impl<'f, 'e> Typer<'f, 'e> {
    pub fn new(facts: &'f Facts<'f>) -> Self {
        Self { facts, operations: Vec::new() }
    }

    pub fn arguments(&mut self, arguments: &'e [Expr]) -> Vec<Argument<'e>> {
        let keyword = |it: &'e Expr| if let ExprKind::Keyword { name, .. } = &it.kind { Some(&**name) } else { None };
        arguments.iter().map(|it| Argument { keyword: keyword(it), ty: self.type_of(it) }).collect()
    }

    /// [`Type::Unknown`] may be any class, as a template's parameter may. `None` is a value of the language's own.
    pub fn type_of(&mut self, expr: &'e Expr) -> Option<Type> {
        let (facts, offset) = (self.facts, expr.span.start);
        let data = |symbol: &Arc<Symbol>| symbol.signature().is_none().then(|| symbol.ty.clone());
        match &expr.kind {
            ExprKind::Integer(_) => Some(Type::Integer),
            ExprKind::Literal => match expr.span.of(facts.source).bytes().next()? {
                b'0'..=b'9' => Some(Type::Real),
                b'"' | b'\'' if facts.language.is_fortran() => Some(Type::Character),
                _ => None,
            },
            ExprKind::Name(name) => data(facts.variable(name, offset).symbol.as_ref()?),
            ExprKind::Parentheses(inner) | ExprKind::Keyword { value: inner, .. } => self.type_of(inner),
            ExprKind::Member { base, name, arrow } => {
                let object = self.object(base, *arrow)?;
                let member = facts.members_named(&object, name, offset).first().map_or(Some(Type::Unknown), data)?;
                Some(like(&object, member))
            }
            ExprKind::Call { callee, arguments } => self.result(callee, arguments),
            ExprKind::Index { base, subscript } => {
                let types = vec![self.type_of(base), self.type_of(subscript)];
                let element = self.element(base, types[0].as_ref());
                self.operate("[]", expr, vec![&**base, &**subscript], types).or(element)
            }
            ExprKind::Unary { operator, operand } => {
                let ty = self.type_of(operand);
                let (sign, plain) = match operator {
                    Unary::AddressOf => return Some(Type::Pointer(Box::new(ty.unwrap_or(Type::Unknown)))),
                    Unary::Dereference => ("*", self.element(operand, ty.as_ref())),
                    Unary::Plus => ("+", ty.clone()),
                    Unary::Negate => ("-", ty.clone()),
                    Unary::Complement => ("~", ty.clone()),
                    Unary::Not => (if facts.language.is_fortran() { ".not." } else { "!" }, None),
                };
                self.operate(sign, expr, vec![&**operand], vec![ty]).or(plain)
            }
            ExprKind::Binary { operator, left, right } => {
                let types = vec![self.type_of(left), self.type_of(right)];
                let plain = plain_result(*operator, &types);
                let written = Span::new(left.span.end, right.span.start.max(left.span.end)).of(facts.source);
                let sign =
                    sign(facts.language, *operator).unwrap_or(written.trim_matches([' ', '\t', '\r', '\n', '&']));
                self.operate(sign, expr, vec![&**left, &**right], types).or(plain)
            }
            ExprKind::Assign { target, operator, value } => self.assignment(expr, target, *operator, value),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.type_of(condition);
                let first = self.type_of(then);
                self.type_of(otherwise).or(first)
            }
            // Fortran's `.op. x`.
            ExprKind::Other(parts) if let [operand] = parts.as_slice() => {
                let types = vec![self.type_of(operand)];
                let written = Span::new(offset, operand.span.start.max(offset)).of(facts.source).trim();
                written.starts_with('.').then(|| self.operate(written, expr, vec![operand], types))?
            }
            _ => {
                expr.operands().into_iter().for_each(|operand| drop(self.type_of(operand)));
                None
            }
        }
    }

    /// The type whose member is named.
    pub fn object(&mut self, base: &'e Expr, arrow: bool) -> Option<Type> {
        let ty = self.type_of(base);
        let element = self.element(base, ty.as_ref());
        let target = arrow.then(|| self.operate("->", base, vec![base], vec![ty.clone()])).flatten();
        if arrow { target.map(|it| it.element().clone()).or(element) } else { ty }
    }

    /// What a pointer, an array or a library's container holds. The last is known only by its declaration's text.
    fn element(&self, base: &Expr, ty: Option<&Type>) -> Option<Type> {
        let stated = || {
            let ExprKind::Name(name) = &base.kind else { return None };
            let symbol = self.facts.variable(name, base.span.start).symbol.clone()?;
            let (_, inside) = symbol.type_text.split_once('<').filter(|(_, inside)| !inside.contains('<'))?;
            let name = words(inside.split(',').next()?).next_back()?;
            Some(self.facts.type_named(name, base.span.start).unwrap_or(Type::Real))
        };
        match ty? {
            Type::Pointer(inner) | Type::Array { element: inner, .. } => Some((**inner).clone()),
            _ => stated().or(Some(Type::Unknown)),
        }
    }

    fn result(&mut self, callee: &'e Expr, list: &'e [Expr]) -> Option<Type> {
        let (facts, offset) = (self.facts, callee.span.start);
        let arguments = self.arguments(list);
        let (candidates, called) = match &callee.kind {
            ExprKind::Name(name)
                if facts.variable(name, offset).symbol.as_ref().is_none_or(|it| it.signature().is_some()) =>
            {
                let candidates = by_name(facts, name, offset, || arguments.clone());
                return facts
                    .type_named(name, offset)
                    .or_else(|| result_of(&candidates))
                    .or_else(|| intrinsic_result(name, &arguments));
            }
            ExprKind::Member { base, name, arrow } => {
                let object = self.object(base, *arrow);
                let member = object.as_ref().and_then(|it| facts.members_named(it, name, offset).into_iter().next());
                let data = member.filter(|it| it.signature().is_none()).map(|it| it.ty.clone());
                (by_member(facts, object.as_ref(), name, offset, || arguments.clone()).0, data)
            }
            _ => (Vec::new(), self.type_of(callee)),
        };
        match called {
            Some(Type::Array { element, .. }) if !list.iter().any(|it| matches!(it.kind, ExprKind::Range { .. })) => {
                Some(*element)
            }
            Some(ty) if facts.language.is_fortran() => Some(ty),
            Some(ty) => {
                let members = by_member(facts, Some(&ty), "operator()", offset, || arguments.clone()).0;
                result_of(&members).or_else(|| self.element(callee, Some(&ty)))
            }
            None => result_of(&candidates),
        }
    }

    fn assignment(
        &mut self,
        whole: &'e Expr,
        target: &'e Expr,
        operator: Option<Binary>,
        value: &'e Expr,
    ) -> Option<Type> {
        let facts = self.facts;
        let types = vec![self.type_of(target), self.type_of(value)];
        let ty = types[0].clone();
        let is_declaration = target.base_name().is_some_and(|name| {
            facts.variable(name, target.span.start).declared_at == Some(target.span.start)
                && !facts.language.is_fortran()
        });
        match value.span.of(facts.source) {
            _ if is_declaration => None,
            step @ ("++" | "--") => self.operate(step, whole, vec![target], vec![ty.clone()]),
            _ => {
                let first = operator.and_then(|it| sign(facts.language, it)).unwrap_or_default();
                self.operate(&format!("{first}="), whole, vec![target, value], types)
            }
        };
        ty
    }

    /// Notes the call that an operator stands for, if it does, and gives the type of its result.
    fn operate(&mut self, sign: &str, whole: &Expr, operands: Vec<&'e Expr>, types: Vec<Option<Type>>) -> Option<Type> {
        let (facts, offset) = (self.facts, whole.span.start);
        let is_fortran = facts.language.is_fortran();
        let may_be_object = |ty: &Type| match is_fortran {
            true => matches!(ty.element(), Type::Named(_)),
            false => matches!(ty, Type::Named(_) | Type::Unknown),
        };
        let is_defined = sign.starts_with('.') && !matches!(sign, ".not." | ".and." | ".or." | ".eqv." | ".neqv.");
        if facts.language == Language::C || !(is_defined || types.iter().flatten().any(may_be_object)) {
            return None;
        }
        let arguments = Vec::from_iter(types.into_iter().map(|ty| Argument { keyword: None, ty }));
        let name = if is_fortran { fortran_operator(sign) } else { format!("operator{sign}") };
        let candidates = match is_fortran {
            true => fortran_operators(facts, &name, offset, &arguments),
            false => cpp_operators(facts, &name, offset, &arguments),
        };
        if candidates.is_empty() && !is_defined {
            return None;
        }
        let result = result_of(&candidates).unwrap_or(Type::Unknown);
        let call = Call { name: Text { text: name, span: whole.span }, candidates, via: Via::Operator };
        self.operations.push(Operation { call, operands });
        Some(result)
    }
}

/// That of the commonest numeric functions, on scalars.
fn intrinsic_result(name: &str, arguments: &[Argument]) -> Option<Type> {
    let is_scalar = |it: &Argument| matches!(it.ty, Some(Type::Integer | Type::Real));
    let first = arguments.first().filter(|_| arguments.iter().all(is_scalar))?;
    match name.trim_start_matches("std::").to_ascii_lowercase().as_str() {
        "real" | "dble" | "float" | "sqrt" | "exp" | "log" | "sin" | "cos" | "fabs" | "pow" => Some(Type::Real),
        "int" | "nint" => Some(Type::Integer),
        "abs" | "min" | "max" | "mod" | "sign" => first.ty.clone(),
        _ => None,
    }
}

fn result_of(candidates: &[Arc<Symbol>]) -> Option<Type> {
    let ty = &candidates.first()?.ty;
    let is_alike = |other: &Type| match (ty, other) {
        (Type::Named(one), Type::Named(other)) => one == other,
        _ => std::mem::discriminant(ty) == std::mem::discriminant(other),
    };
    Some(if candidates.iter().all(|it| is_alike(&it.ty)) { ty.clone() } else { Type::Unknown })
}

/// A member of a Fortran array is an array.
fn like(object: &Type, member: Type) -> Type {
    match object {
        Type::Array { dimensions, .. } => Type::Array { element: Box::new(member), dimensions: dimensions.clone() },
        _ => member,
    }
}

/// The result of the language's own arithmetic, as far as the choice among overloads needs it.
fn plain_result(operator: Binary, types: &[Option<Type>]) -> Option<Type> {
    use Binary::{Add, Divide, Multiply, Power, Subtract};
    let rank = |ty: &&Type| match ty {
        Type::Integer => 0,
        Type::Real => 1,
        Type::Complex => 2,
        _ => 3,
    };
    let widest = types
        .iter()
        .flatten()
        .max_by_key(rank)
        .filter(|_| matches!(operator, Add | Subtract | Multiply | Divide | Power))?;
    let is_sure = types.iter().all(|it| it.as_ref().is_some_and(|ty| rank(&ty) < 3));
    (is_sure || matches!(widest, Type::Named(_) | Type::Unknown | Type::Pointer(_))).then(|| widest.clone())
}

/// `None` where only the source tells.
fn sign(language: Language, operator: Binary) -> Option<&'static str> {
    let (c, fortran) = match operator {
        Binary::Add => ("+", "+"),
        Binary::Subtract => ("-", "-"),
        Binary::Multiply => ("*", "*"),
        Binary::Divide => ("/", "/"),
        Binary::Remainder => ("%", ""),
        Binary::Power => ("", "**"),
        Binary::ShiftLeft => ("<<", ""),
        Binary::ShiftRight => (">>", ""),
        Binary::BitAnd => ("&", ""),
        Binary::BitOr => ("|", ""),
        Binary::BitXor => ("^", ""),
        Binary::And => ("&&", ".and."),
        Binary::Or => ("||", ".or."),
        Binary::Eqv => ("", ".eqv."),
        Binary::Neqv => ("", ".neqv."),
        Binary::Equal => ("==", "=="),
        Binary::NotEqual => ("!=", "/="),
        Binary::Less => ("<", "<"),
        Binary::LessOrEqual => ("<=", "<="),
        Binary::Greater => (">", ">"),
        Binary::GreaterOrEqual => (">=", ">="),
        Binary::Comma => (",", ""),
        Binary::Other => return None,
    };
    Some(if language.is_fortran() { fortran } else { c })
}
