//! Finds the storage that an expression designates.

use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use accomp_grammar::{Language, Span, Text};

use super::collect::{Collector, Reference};
use super::{Access, Mode, Part};
use crate::facts::Variable;
use crate::tree::symbols::{Class, Symbol, Type};
use crate::tree::{Binary, Expr, ExprKind, Unary};

/// Aliases of aliases are followed this far.
pub const MAX_ALIAS_DEPTH: usize = 8;

/// One step from a variable towards a part of it.
#[derive(Clone, Debug)]
pub enum Step<'e> {
    /// One subscript in C, and all of them in Fortran.
    Subscripts(&'e [Expr]),
    /// By key.
    Member(String),
    /// Through a pointer, or what may be one. It has a symbol unless it is an element of an array or unknown.
    Follow(Option<Arc<Symbol>>),
    /// To some part, or to all.
    Anywhere,
    /// To the size and the bounds, and to no element.
    Bounds,
}

#[derive(Clone)]
pub(super) struct Location<'e> {
    pub variable: Variable,
    pub span: Span,
    pub part: Part,
    pub steps: Vec<Step<'e>>,
    /// The variable or member that was named last.
    symbol: Option<Arc<Symbol>>,
    /// How many subscripts and dereferences have been applied to it.
    depth: usize,
}

impl<'e> Location<'e> {
    pub fn ty(&self) -> &Type {
        let inner = |ty| match ty {
            &Type::Array { element: ref inner, .. } | &Type::Pointer(ref inner) => &**inner,
            Type::Character => ty,
            _ => &Type::Unknown,
        };
        self.symbol.as_ref().map_or(&Type::Unknown, |symbol| (0..self.depth).fold(&symbol.ty, |ty, _| inner(ty)))
    }

    pub fn basic_type(&self) -> Option<Discriminant<Type>> {
        let mut ty = self.ty();
        while let Type::Array { element, .. } = ty {
            ty = element;
        }
        let is_byte =
            self.symbol.as_ref().is_some_and(|it| it.type_text.contains("char") || it.type_text.contains("int8"));
        (matches!(ty, Type::Real | Type::Pointer(_)) || matches!(ty, Type::Integer) && !is_byte)
            .then(|| discriminant(ty))
    }

    pub fn bounds(mut self) -> Self {
        self.steps.pop_if(|step| matches!(step, Step::Follow(Some(_))));
        self.steps.push(Step::Bounds);
        self
    }

    pub fn is_constant(&self) -> bool {
        self.symbol.as_ref().is_some_and(|it| {
            if self.part == Part::Target { it.attributes.constant_target } else { it.attributes.constant }
        })
    }

    fn then(mut self, step: Step<'e>) -> Self {
        self.steps.push(step);
        if self.part == Part::Whole {
            self.part = Part::Piece;
        }
        self
    }

    pub fn some_piece(self) -> Self {
        self.then(Step::Anywhere)
    }

    /// From an element, an address or sequence association reaches the rest of the array.
    pub fn and_beyond(mut self) -> Self {
        let subscripts = self.steps.iter().rev().take_while(|step| matches!(step, Step::Subscripts(_))).count();
        if subscripts == 0 {
            return self;
        }
        self.steps.truncate(self.steps.len() - subscripts);
        self.some_piece()
    }

    /// What the pointer here points to.
    pub fn target(self) -> Self {
        Self { part: Part::Target, ..self.followed() }
    }

    fn followed(mut self) -> Self {
        self.steps.push(Step::Follow(self.symbol.clone().filter(|_| self.depth == 0)));
        self
    }

    fn element(mut self, step: Step<'e>, span: Span) -> Self {
        (self.depth, self.span) = (self.depth + 1, span);
        self.then(step)
    }

    /// A Fortran pointer stands for its target.
    fn through_fortran_pointer(self) -> Self {
        if self.symbol.as_ref().is_some_and(|it| it.attributes.pointer) { self.followed() } else { self }
    }
}

impl<'e> Collector<'_, 'e> {
    /// The storage that `expr` designates, after its subscripts are evaluated. Any other expression is evaluated.
    pub(super) fn locate(&mut self, expr: &'e Expr) -> Option<Location<'e>> {
        match &expr.kind {
            ExprKind::Name(name) => self.locate_name(name, expr.span),
            ExprKind::Parentheses(inner) if !self.is_fortran() => self.locate(inner),
            ExprKind::Index { base, subscript } => {
                let location = self.pointee(base);
                self.value(subscript);
                Some(location?.element(Step::Subscripts(std::slice::from_ref(subscript)), expr.span))
            }
            ExprKind::Unary { operator: Unary::Dereference, operand } => {
                Some(self.pointee(operand)?.element(Step::Anywhere, expr.span))
            }
            ExprKind::Member { base, name, arrow } => {
                let base = if *arrow { self.pointee(base) } else { self.locate(base) }?;
                Some(self.member(base, name, expr.span))
            }
            ExprKind::Call { callee, arguments } if self.is_fortran() && self.is_subscripted(callee) => {
                let location = self.locate(callee);
                arguments.iter().for_each(|subscript| self.value(subscript));
                Some(location?.element(Step::Subscripts(arguments), expr.span))
            }
            ExprKind::Call { callee, arguments } => {
                self.call(callee, arguments, false).map(|object| object.followed().element(Step::Anywhere, expr.span))
            }
            _ => {
                self.value(expr);
                None
            }
        }
    }

    pub(super) fn locate_name(&mut self, name: &str, span: Span) -> Option<Location<'e>> {
        let variable = self.facts.variable(name, span.start);
        let symbol = variable.symbol.clone();
        match symbol.as_ref().map(|symbol| &symbol.class) {
            Some(Class::Constant) => None,
            Some(Class::Procedure(_)) => {
                self.named_procedures.push(Text { text: name.to_owned(), span });
                None
            }
            Some(Class::Alias(selector)) if !variable.is_reference() => {
                self.locate_alias(selector, span).map(|it| Location { symbol, depth: 0, ..it })
            }
            None if !self.is_fortran() && super::intrinsics::is_c_constant(name) => None,
            _ => Some(
                Location { variable, span, part: Part::Whole, steps: Vec::new(), symbol, depth: 0 }
                    .through_fortran_pointer(),
            ),
        }
    }

    /// The subscripts of a selector were evaluated earlier, so they say nothing here.
    fn locate_alias(&mut self, selector: &Expr, span: Span) -> Option<Location<'e>> {
        let mut inner = Collector::new(self.facts);
        inner.alias_depth = Some(self.alias_depth + 1).filter(|&depth| depth <= MAX_ALIAS_DEPTH)?;
        let location = inner.locate(selector);
        for Reference { access, steps, basic_type, is_followed, takes_address, .. } in inner.references {
            let (access, steps) = (Access { span, ..access }, without_subscripts(steps));
            self.references.push(Reference {
                access,
                steps,
                basic_type,
                is_certain: false,
                is_followed,
                takes_address,
            });
        }
        location.map(|Location { variable, part, steps, symbol, depth, .. }| Location {
            variable,
            span,
            part,
            steps: without_subscripts(steps),
            symbol,
            depth,
        })
    }

    fn member(&self, base: Location<'e>, name: &str, span: Span) -> Location<'e> {
        let symbol = self.facts.members_named(base.ty(), name, span.start).into_iter().next();
        let may_point =
            symbol.as_ref().map_or(self.is_fortran(), |it| it.attributes.pointer || it.attributes.reference);
        let step = Step::Member(self.facts.language.key(name).into_owned());
        let member = Location { symbol, depth: 0, span, ..base.then(step) };
        if may_point { member.followed() } else { member }
    }

    /// Evaluates a C expression that is subscripted or dereferenced, and gives the storage that it leads into.
    pub(super) fn pointee(&mut self, expr: &'e Expr) -> Option<Location<'e>> {
        match &expr.kind {
            ExprKind::Parentheses(inner) => self.pointee(inner),
            ExprKind::Other(parts) if let [operand] = parts.as_slice() => {
                self.pointee(operand).map(|it| Location { symbol: None, ..it.some_piece() })
            }
            ExprKind::Unary { operator: Unary::AddressOf, operand } => {
                self.locate(operand).map(|it| Location { symbol: None, ..it.and_beyond().some_piece() })
            }
            ExprKind::Binary { operator: Binary::Add | Binary::Subtract, left, right } => {
                let (pointer, offset) =
                    if self.is_address(right) && !self.is_address(left) { (right, left) } else { (left, right) };
                self.value(offset);
                self.pointee(pointer).map(Location::some_piece)
            }
            ExprKind::Assign { target, .. } => {
                self.value(expr);
                self.pointee(target).map(Location::some_piece)
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.value(condition);
                if let Some(location) = self.pointee(otherwise) {
                    self.record(location.some_piece(), Mode::MayWrite);
                }
                self.pointee(then).map(Location::some_piece)
            }
            _ => self.locate(expr).map(|location| self.inside(location)),
        }
    }

    /// The elements of an array or a container, or the target of a pointer.
    pub(super) fn inside(&mut self, location: Location<'e>) -> Location<'e> {
        // Neighbouring elements of `std::vector<bool>` share a word.
        let is_packed = location.symbol.as_ref().is_some_and(|it| it.type_text.contains("bool"));
        match location.ty() {
            Type::Array { .. } => location,
            Type::Pointer(_) => {
                self.record(location.clone(), Mode::Read).is_followed = true;
                location.target()
            }
            ty if self.facts.owns_its_elements(ty) && !is_packed => location,
            Type::Named(_) => location.followed().some_piece(),
            _ => location.followed(),
        }
    }

    /// Whether a C expression is surely a pointer or an array.
    pub(super) fn is_address(&self, expr: &Expr) -> bool {
        match &expr.kind {
            _ if self.is_fortran() => false,
            ExprKind::Unary { operator: Unary::AddressOf, .. } => true,
            ExprKind::Parentheses(inner) => self.is_address(inner),
            ExprKind::Other(parts) => matches!(parts.as_slice(), [operand] if self.is_address(operand)),
            ExprKind::Binary { operator: Binary::Add, left, right } => self.is_address(left) || self.is_address(right),
            ExprKind::Binary { operator: Binary::Subtract, left, right } => {
                self.is_address(left) && !self.is_address(right)
            }
            ExprKind::Conditional { then, otherwise, .. } => self.is_address(then) || self.is_address(otherwise),
            _ => matches!(self.type_of(expr), Some(Type::Pointer(_) | Type::Array { .. })),
        }
    }

    /// The type of a designator.
    pub fn type_of(&self, expr: &Expr) -> Option<Type> {
        let element = |base| match self.type_of(base)? {
            Type::Array { element: inner, .. } | Type::Pointer(inner) => Some(*inner),
            _ => None,
        };
        match &expr.kind {
            ExprKind::Name(_) | ExprKind::Member { .. } => self
                .named_symbols(expr)
                .first()
                .filter(|it| !matches!(it.class, Class::Procedure(_)))
                .map(|it| it.ty.clone()),
            ExprKind::Parentheses(inner) => self.type_of(inner),
            ExprKind::Index { base, .. } | ExprKind::Unary { operator: Unary::Dereference, operand: base } => {
                element(base)
            }
            ExprKind::Call { callee, .. } if self.is_fortran() => element(callee),
            _ => None,
        }
    }

    /// What a name or a member stands for.
    pub(super) fn named_symbols(&self, expr: &Expr) -> Vec<Arc<Symbol>> {
        match &expr.kind {
            ExprKind::Name(name) => self.facts.variable(name, expr.span.start).symbol.clone().into_iter().collect(),
            ExprKind::Member { base, name, .. } => {
                self.type_of(base).map(|ty| self.facts.members_named(&ty, name, expr.span.start)).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    /// Whether the parentheses after this Fortran expression hold subscripts, as far as is known.
    fn is_subscripted(&self, callee: &Expr) -> bool {
        match (self.named_symbols(callee).first(), &callee.kind) {
            (Some(symbol), _) => match symbol.class {
                Class::Procedure(_) => false,
                Class::Alias(_) | Class::Constant => true,
                Class::Variable => matches!(symbol.ty, Type::Array { .. } | Type::Character),
            },
            (None, ExprKind::Name(name)) => {
                self.facts.usage(&Language::FreeFortran.key(name), callee.span.start).is_data
            }
            (None, _) => true,
        }
    }
}

pub(super) fn without_subscripts<'e>(steps: Vec<Step>) -> Vec<Step<'e>> {
    let keep = |step| match step {
        Step::Member(key) => Step::Member(key),
        Step::Follow(symbol) => Step::Follow(symbol),
        Step::Bounds => Step::Bounds,
        Step::Subscripts(_) | Step::Anywhere => Step::Anywhere,
    };
    steps.into_iter().map(keep).collect()
}
