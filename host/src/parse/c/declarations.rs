//! Variables, parameters, prototypes and aliases.

use std::sync::Arc;

use accomp_grammar::Span;
use tree_sitter::Node;

use super::expressions::{assignment, name_expression};
use super::fields::Fields;
use super::reader::Reader;
use super::types::{Declared, named_type};
use crate::parse::syntax_tree::{children, fields, named_children};
use crate::tree::symbols::{
    Class, Dimension, Intent, Rare, ScopeKind, Signature, Storage, Symbol, Type, TypeDefinition,
};
use crate::tree::{Expr, ExprKind, Unary};

const NAMED_CASTS: [&str; 4] = ["static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"];

impl Reader<'_> {
    /// Declares each name, and gives what the declaration evaluates.
    pub fn declaration(&mut self, node: Node, span: Span) -> Option<Vec<Expr>> {
        let specifiers = self.specifiers(node, None);
        let declarators = fields(node, "declarator");
        if declarators.is_empty() {
            self.adopt_anonymous_members(node, &specifiers.ty);
        }
        let mut member_values = fields(node, "default_value").into_iter().peekable();
        let mut evaluated = Vec::new();
        for (position, &declarator) in declarators.iter().enumerate() {
            let mut declared = self.declarator(&specifiers, Some(declarator))?;
            let next = declarators.get(position + 1).map_or(usize::MAX, Node::start_byte);
            let value = (declarator.field("value").or_else(|| node.field("value")))
                .or_else(|| member_values.next_if(|value| value.start_byte() < next))
                .or_else(|| declared.parameters.take_if(|list| self.is_argument_list(*list, &declared.ty)));
            if declared.parameters.is_some() {
                let symbol = self.symbol(declared, span);
                self.declare(symbol);
            } else if declarator.kind() != "gnu_asm_expression" {
                evaluated.extend(run_time_bounds(&declared.ty));
                evaluated.extend(self.variables(declared, value, span));
            }
        }
        Some(evaluated)
    }

    /// The members of a structure or union that has neither a tag nor a name belong to the one around it.
    fn adopt_anonymous_members(&mut self, declaration: Node, ty: &Type) {
        let has_tag = declaration.field("type").and_then(|it| it.field("name")).is_some();
        if let (Type::Named(key), false) = (ty, has_tag)
            && let Some(TypeDefinition::Record { members, .. }) = self.current().types.get(key)
        {
            members.clone().into_iter().for_each(|member| self.declare(member));
        }
    }

    /// In a function, the grammar takes the arguments in `T v(n)` and `T v(n * m)` for parameters.
    fn is_argument_list(&self, list: Node, ty: &Type) -> bool {
        let is_argument = |parameter: &Node| {
            let first = parameter.child(0).filter(|it| matches!(it.kind(), "type_identifier" | "qualified_identifier"));
            first.is_some_and(|first| match parameter.field("declarator").map(|it| it.kind()) {
                Some("identifier" | "abstract_pointer_declarator" | "abstract_reference_declarator") => false,
                Some("pointer_declarator" | "reference_declarator") if !matches!(ty, Type::Named(_)) => {
                    self.enclosing().any(|scope| self.program.scopes[scope].symbols.contains_key(self.text(first)))
                }
                _ => true,
            })
        };
        let parameters = named_children(list);
        self.storage() == Storage::Local && !parameters.is_empty() && parameters.iter().all(is_argument)
    }

    /// One variable, or each name of a structured binding.
    pub fn variables(&mut self, mut declared: Declared, value: Option<Node>, span: Span) -> Vec<Expr> {
        if !declared.name.text.starts_with('[') {
            return self.variable(declared, value, span).into_iter().collect();
        }
        declared.attributes.rare.push(Rare::Binding);
        for name in self.names_in(declared.name.span) {
            self.variable(Declared { name, ..declared.clone() }, None, span);
        }
        value.map(|value| self.initialiser(&declared, value)).into_iter().collect()
    }

    /// Declares a variable, and gives its initialisation if that runs each time.
    pub fn variable(&mut self, mut declared: Declared, value: Option<Node>, span: Span) -> Option<Expr> {
        if declared.type_text == "auto"
            && let Some((ty, type_text)) = value.and_then(|value| self.deduce(value))
        {
            (declared.ty, declared.type_text) = (ty, type_text);
        }
        let value = value.map(|value| self.initialiser(&declared, value));
        if declared.attributes.constant && !declared.attributes.reference && !matches!(declared.ty, Type::Array { .. })
        {
            declared.attributes.value = value.clone().map(Box::new);
        }
        if declared.type_text == "auto" {
            declared.attributes.deduced_from = value.clone().map(Box::new);
        }
        let symbol = self.symbol(declared, span);
        let target = name_expression(symbol.name.clone());
        let runs = symbol.storage == Storage::Local;
        self.declare(symbol);
        value.filter(|_| runs).map(|value| assignment(target, value))
    }

    fn initialiser(&mut self, declared: &Declared, node: Node) -> Expr {
        let span = self.span(node);
        let is_scalar = !matches!(declared.ty, Type::Array { .. });
        let value = match (node.kind(), named_children(node).as_slice()) {
            ("parameter_list", _) => {
                let mut names: Vec<_> = self.names_in(span).into_iter().map(name_expression).collect();
                let only =
                    names.pop_if(|name| name.span.of(self.view.source) == self.text(node).trim_matches(['(', ')']));
                only.unwrap_or(Expr { span, kind: ExprKind::Other(names) })
            }
            ("argument_list" | "initializer_list", &[only]) if is_scalar => self.expression_or_unknown(only),
            _ => self.expression_or_unknown(node),
        };
        // What a reference is bound to may change through it.
        if declared.attributes.reference && !declared.attributes.constant {
            return Expr { span, kind: ExprKind::Unary { operator: Unary::AddressOf, operand: Box::new(value) } };
        }
        value
    }

    /// The type of `auto`, with its spelling, where the initialiser shows it.
    fn deduce(&mut self, value: Node) -> Option<(Type, String)> {
        let builtin = |name: &str| Some((named_type(name), name.to_owned()));
        let descriptor = match value.kind() {
            "number_literal" => return Some(literal_type(self.text(value))),
            "true" | "false" => return builtin("bool"),
            "char_literal" => return builtin("char"),
            "sizeof_expression" => return builtin("size_t"),
            "new_expression" => {
                let is_nested = value.field("declarator").is_some_and(|it| it.named_child_count() > 1);
                let element = self.specifiers(value, None);
                return (!is_nested).then(|| (Type::Pointer(Box::new(element.ty)), element.type_text));
            }
            "cast_expression" => value.field("type")?,
            "call_expression" => self.named_cast(value.field("function")?)?,
            _ => return None,
        };
        let specifiers = self.specifiers(descriptor, None);
        self.declarator(&specifiers, descriptor.field("declarator")).map(|it| (it.ty, it.type_text))
    }

    /// The type in `static_cast<T>`.
    pub fn named_cast<'t>(&self, callee: Node<'t>) -> Option<Node<'t>> {
        callee.field("name").filter(|name| NAMED_CASTS.contains(&self.text(*name)))?;
        callee.field("arguments")?.named_child(0)
    }

    fn storage(&self) -> Storage {
        match self.program.scopes[self.scope].kind {
            ScopeKind::Procedure { .. } | ScopeKind::Block => Storage::Local,
            ScopeKind::Class(_) => Storage::Member,
            _ => Storage::Static,
        }
    }

    pub fn symbol(&mut self, declared: Declared, declaration: Span) -> Arc<Symbol> {
        let storage = if declared.is_static { Storage::Static } else { self.storage() };
        let class = match declared.parameters {
            Some(list) => Class::Procedure(self.signature(list)),
            None => Class::Variable,
        };
        let Declared { name, ty, type_text, attributes, .. } = declared;
        Arc::new(Symbol { name, declaration, class, ty, type_text, storage, attributes })
    }

    fn signature(&mut self, list: Node) -> Signature {
        let is_whole = |it: &Node| matches!(it.kind(), "function_definition" | "declaration" | "field_declaration");
        let in_class = matches!(self.program.scopes[self.scope].kind, ScopeKind::Class(_));
        // Each step up a syntax tree is a search from its root, so only members take them.
        let declarator = in_class.then(|| list.parent()).flatten();
        let whole = std::iter::successors(declarator, Node::parent).find(is_whole);
        let parts = declarator.into_iter().chain(whole).flat_map(children);
        let after = Vec::from_iter(parts.map(|it| (it.start_byte() >= list.end_byte(), self.text(it))));
        Signature {
            defaults: named_children(list).iter().filter(|it| it.kind() == "optional_parameter_declaration").count(),
            is_const: after.contains(&(true, "const")),
            is_virtual: after.iter().any(|(_, word)| matches!(*word, "virtual" | "override" | "final")),
            is_friend: whole.and_then(|it| it.parent()).is_some_and(|it| it.kind() == "friend_declaration"),
            parameters: Some(self.parameters(list)),
            ..Signature::default()
        }
    }

    fn parameters(&mut self, list: Node) -> Vec<Arc<Symbol>> {
        if self.text(list).trim_matches(['(', ')', ' ']) == "void" {
            return Vec::new();
        }
        let nodes = named_children(list).into_iter().filter(|node| node.kind() != "variadic_parameter");
        nodes.filter_map(|node| self.parameter(node)).map(Arc::new).collect()
    }

    pub fn declare_parameters(&mut self, list: Option<Node>) {
        for parameter in list.map(|list| self.parameters(list)).unwrap_or_default() {
            self.declare(parameter);
        }
    }

    pub fn parameter(&mut self, node: Node) -> Option<Symbol> {
        let declared = if node.kind() == "identifier" {
            Declared { ty: Type::Integer, type_text: "int".to_owned(), ..Declared::unknown(self.name(node)) }
        } else {
            let specifiers = self.specifiers(node, None);
            self.declarator(&specifiers, node.field("declarator"))?
        };
        Some(self.parameter_symbol(declared, node))
    }

    /// A declaration between a function's parameter names and its body gives those names their types.
    pub fn old_style_parameters(&mut self, declaration: Node) {
        let specifiers = self.specifiers(declaration, None);
        for declarator in fields(declaration, "declarator") {
            let Some(declared) = self.declarator(&specifiers, Some(declarator)) else { continue };
            let symbol = self.parameter_symbol(declared, declaration);
            self.current().symbols.insert(symbol.name.text.clone(), vec![Arc::new(symbol)]);
        }
    }

    fn parameter_symbol(&self, mut declared: Declared, node: Node) -> Symbol {
        if let Type::Named(key) = &declared.ty
            && let Some(array @ Type::Array { .. }) = self.aliased(key)
        {
            (declared.ty, declared.type_text) = (array.clone(), String::new());
        }
        declared.decay();
        let Declared { name, ty, type_text, attributes, .. } = declared;
        let storage = Storage::Parameter(match (attributes.reference, attributes.constant) {
            (false, _) => Intent::Value,
            (true, true) => Intent::In,
            (true, false) => Intent::InOut,
        });
        Symbol { name, declaration: self.span(node), class: Class::Variable, ty, type_text, storage, attributes }
    }

    /// `typedef` and `using`.
    pub fn alias(&mut self, node: Node) -> Option<()> {
        if let Some(name) = node.field("name") {
            let descriptor = node.field("type")?;
            let specifiers = self.specifiers(descriptor, Some(self.text(name)));
            let declared = self.declarator(&specifiers, descriptor.field("declarator"))?;
            self.define_alias(Declared { name: self.name(name), ..declared });
            return Some(());
        }
        let plain = fields(node, "declarator").into_iter().find(|it| it.kind() == "type_identifier");
        let specifiers = self.specifiers(node, plain.map(|name| self.text(name)));
        for declarator in fields(node, "declarator") {
            let declared = self.declarator(&specifiers, Some(declarator))?;
            self.define_alias(declared);
        }
        Some(())
    }

    fn define_alias(&mut self, declared: Declared) {
        if !matches!(&declared.ty, Type::Named(key) if *key == declared.name.text) {
            let ty = if declared.parameters.is_some() { Type::Unknown } else { declared.ty };
            self.current().constant_types.extend(declared.attributes.constant.then(|| declared.name.text.clone()));
            self.current().types.insert(declared.name.text, TypeDefinition::Alias(ty));
        }
    }
}

/// The lengths of a variable-length array are read where it is declared.
fn run_time_bounds(mut ty: &Type) -> Vec<Expr> {
    let mut bounds = Vec::new();
    loop {
        match ty {
            Type::Pointer(target) => ty = target,
            Type::Array { element, dimensions } => {
                if let [Dimension::Explicit { last, .. }] = dimensions.as_slice()
                    && !matches!(last.value.kind, ExprKind::Integer(_))
                {
                    bounds.push(last.value.clone());
                }
                ty = element;
            }
            _ => return bounds,
        }
    }
}

fn literal_type(literal: &str) -> (Type, String) {
    let literal = literal.to_ascii_lowercase();
    let longs = "long ".repeat(literal.matches('l').count());
    let sign = if literal.contains('u') { "unsigned " } else { "" };
    match literal.contains(['.', if literal.contains("0x") { 'p' } else { 'e' }]) {
        true if literal.ends_with('f') => (Type::Real, "float".to_owned()),
        true => (Type::Real, format!("{longs}double")),
        false => (Type::Integer, format!("{sign}{longs}int")),
    }
}
