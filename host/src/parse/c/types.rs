//! Type specifiers and declarators.

use std::sync::Arc;

use accomp_grammar::{Span, Text};
use tree_sitter::Node;

use super::fields::Fields;
use super::reader::Reader;
use super::words::{COMPLEX, OPAQUE};
use crate::parse::syntax_tree::{child_of_kind, children, named_children};
use crate::tree::symbols::{
    Attributes, Bound, Class, Dimension, Rare, ScopeKind, Storage, Symbol, Type, TypeDefinition,
};

/// A declarator with more pointers and dimensions than this is not read.
const MAX_DERIVATIONS: usize = 64;

/// What a declaration says about one name. Before a declarator is applied, it holds the specifiers alone.
#[derive(Clone)]
pub struct Declared<'t> {
    /// Empty in an abstract declarator.
    pub name: Text,
    pub ty: Type,
    pub type_text: String,
    pub attributes: Attributes,
    pub is_static: bool,
    /// The parameter list, if this is a function.
    pub parameters: Option<Node<'t>>,
}

impl Declared<'_> {
    pub fn unknown(name: Text) -> Self {
        let attributes = Attributes::default();
        Self { name, ty: Type::Unknown, type_text: String::new(), attributes, is_static: false, parameters: None }
    }

    fn wrap(&mut self, derive: impl FnOnce(Box<Type>) -> Type) {
        let inner = std::mem::replace(&mut self.ty, Type::Unknown);
        self.ty = derive(Box::new(if self.parameters.take().is_some() { Type::Unknown } else { inner }));
    }

    fn make_pointer(&mut self) {
        self.wrap(Type::Pointer);
        self.attributes.constant_target = std::mem::take(&mut self.attributes.constant);
        self.attributes.restrict = false;
    }

    /// An array or a function that is a parameter is a pointer.
    pub fn decay(&mut self) {
        let restrict = self.attributes.restrict;
        match &self.ty {
            _ if self.parameters.is_some() => {}
            Type::Array { element, dimensions } if !self.attributes.reference => {
                if let [Dimension::Explicit { last, .. }] = &dimensions[..] {
                    self.attributes.stated_length = Some(Box::new(last.clone()));
                }
                self.ty = (**element).clone();
            }
            _ => return,
        }
        self.make_pointer();
        self.attributes.restrict = restrict;
    }
}

impl Reader<'_> {
    /// The specifiers of a declaration. A structure without a tag takes the name `alias`.
    pub fn specifiers<'t>(&mut self, declaration: Node, alias: Option<&str>) -> Declared<'t> {
        let mut declared =
            Declared::unknown(Text { text: String::new(), span: Span::at(self.span(declaration).start) });
        self.qualify(&mut declared, declaration);
        if let Some(node) = declaration.field("type") {
            self.qualify(&mut declared, node);
            declared.ty = self.deeper(|it| Some(it.type_specifier(node, alias))).unwrap_or(Type::Unknown);
            declared.type_text = match (node.field("body"), node.field("name"), node.child(0)) {
                (Some(_), Some(tag), Some(keyword)) => format!("{} {}", self.text(keyword), self.text(tag)),
                (Some(_), ..) => String::new(),
                _ if self.text(node) == OPAQUE => String::new(),
                _ => self.spelling(node),
            };
        }
        declared
    }

    fn qualify(&self, declared: &mut Declared, node: Node) {
        let is_qualifier = |it: &Node| matches!(it.kind(), "type_qualifier" | "storage_class_specifier");
        for qualifier in children(node).into_iter().filter(is_qualifier) {
            match self.text(qualifier) {
                "const" | "constexpr" => declared.attributes.constant = true,
                "restrict" => declared.attributes.restrict = true,
                "register" => declared.attributes.rare.push(Rare::Register),
                "static" | "extern" => declared.is_static = true,
                "thread_local" | "__thread" => {
                    declared.is_static = true;
                    declared.attributes.rare.push(Rare::ThreadLocal);
                }
                _ => {}
            }
        }
    }

    fn type_specifier(&mut self, node: Node, alias: Option<&str>) -> Type {
        match node.kind() {
            "struct_specifier" | "class_specifier" | "union_specifier" => self.record(node, alias, &[]),
            "enum_specifier" => self.enumeration(node),
            "sized_type_specifier" => match node.field("type").map(|it| named_type(self.text(it))) {
                Some(ty @ (Type::Real | Type::Complex)) => ty,
                _ => Type::Integer,
            },
            "primitive_type" | "type_identifier" | "qualified_identifier" | "template_type" => {
                named_type(&self.name(node).text)
            }
            _ => Type::Unknown,
        }
    }

    /// Applies a declarator, from the outside in, to the specifiers.
    pub fn declarator<'t>(&mut self, specifiers: &Declared<'t>, mut next: Option<Node<'t>>) -> Option<Declared<'t>> {
        let mut declared = specifiers.clone();
        for _ in 0..MAX_DERIVATIONS {
            let Some(node) = next else { return Some(declared) };
            next = node.field("declarator");
            match node.kind().trim_start_matches("abstract_") {
                "init_declarator" => {}
                "pointer_declarator" => {
                    declared.make_pointer();
                    self.qualify(&mut declared, node);
                }
                "array_declarator" => {
                    let dimensions = vec![self.dimension(node)];
                    declared.wrap(|element| Type::Array { element, dimensions });
                    declared.attributes.restrict |= self.text(node).contains("[restrict");
                }
                "function_declarator" => declared.parameters = node.field("parameters"),
                "reference_declarator" => {
                    declared.attributes.reference = true;
                    next = node.named_child(0);
                }
                "parenthesized_declarator" | "variadic_declarator" => next = named_children(node).pop(),
                "attributed_declarator" => next = node.named_child(0),
                "operator_cast" => {
                    declared.parameters = next.and_then(|it| it.field("parameters"));
                    return Some(Declared {
                        name: Text { text: "operator".to_owned(), span: self.span(node) },
                        ..declared
                    });
                }
                _ => return Some(Declared { name: self.name(node), ..declared }),
            }
        }
        None
    }

    fn dimension(&mut self, array: Node) -> Dimension {
        match array.field("size").filter(Node::is_named) {
            Some(size) => {
                let last = Bound { text: self.spelling(size), value: self.expression_or_unknown(size) };
                Dimension::Explicit { first: None, last }
            }
            None => Dimension::Deferred { first: None },
        }
    }

    /// A name with its qualifiers and without template arguments.
    pub fn name(&self, node: Node) -> Text {
        let mut text = String::new();
        let mut next = Some(node);
        while let Some(part) = next {
            next = match part.kind() {
                "dependent_name" => part.named_child(0),
                "qualified_identifier" | "template_type" | "template_function" | "template_method" => {
                    if let Some(scope) = part.field("scope") {
                        text.push_str(self.text(scope.field("name").unwrap_or(scope)));
                        text.push_str("::");
                    }
                    part.field("name")
                }
                _ => {
                    text.extend(self.text(part).split(' '));
                    None
                }
            };
        }
        Text { text, span: self.span(node) }
    }

    /// What an alias that is in sight stands for.
    pub fn aliased(&self, key: &str) -> Option<&Type> {
        match self.enclosing().find_map(|scope| self.program.scopes[scope].types.get(key))? {
            TypeDefinition::Alias(ty) => Some(ty),
            TypeDefinition::Record { .. } => None,
        }
    }

    pub fn record(&mut self, node: Node, alias: Option<&str>, template_parameters: &[Node]) -> Type {
        let span = self.span(node);
        let tag = node.field("name");
        let key = match (tag, alias) {
            (Some(tag), _) => self.name(tag).text,
            (None, Some(alias)) => alias.to_owned(),
            (None, None) => format!("struct at {}..{}", span.start, span.end),
        };
        let Some(body) = node.field("body") else { return Type::Named(key) };
        let mut members = self.in_scope(ScopeKind::Class(key.clone()), span, |it| {
            it.declare_template_parameters(template_parameters);
            it.items(body);
            it.current().symbols.values().flatten().cloned().collect::<Vec<_>>()
        });
        members.retain(|member| !matches!(member.class, Class::Constant));
        members.sort_by(|a, b| (a.name.span, &a.name.text).cmp(&(b.name.span, &b.name.text)));
        let bases = child_of_kind(node, "base_class_clause").map(named_children).unwrap_or_default();
        let bases =
            bases.into_iter().filter(|it| it.kind() != "access_specifier").map(|it| self.name(it).text).collect();
        let is_specialisation = tag.is_some_and(|tag| tag.kind() == "template_type");
        if !(is_specialisation && self.current().types.contains_key(&key)) {
            self.define_tag(&key, TypeDefinition::Record { members, bases });
        }
        Type::Named(key)
    }

    pub fn enumeration(&mut self, node: Node) -> Type {
        let Some(body) = node.field("body") else { return Type::Integer };
        let tag = node.field("name").map(|tag| self.name(tag).text);
        let is_scoped = child_of_kind(node, "class").or_else(|| child_of_kind(node, "struct")).is_some();
        let prefix = tag.as_ref().filter(|_| is_scoped).map(|tag| format!("{tag}::")).unwrap_or_default();
        if let Some(tag) = &tag {
            self.define_tag(tag, TypeDefinition::Alias(Type::Integer));
        }
        let mut implied = Some(0);
        for enumerator in named_children(body) {
            let Some(name) = enumerator.field("name").map(|name| self.name(name)) else { continue };
            let value = match enumerator.field("value") {
                Some(value) => self.expression(value),
                None => implied.map(|value| super::expressions::integer(value, name.span)),
            };
            implied = value.as_ref().and_then(super::expressions::integer_value).and_then(|it| it.checked_add(1));
            self.declare(Arc::new(Symbol {
                name: Text { text: format!("{prefix}{}", name.text), span: name.span },
                declaration: self.span(node),
                class: Class::Constant,
                ty: Type::Integer,
                type_text: "int".to_owned(),
                storage: Storage::Static,
                attributes: Attributes { constant: true, value: value.map(Box::new), ..Attributes::default() },
            }));
        }
        Type::Integer
    }

    /// A type that is defined in a class is also needed outside it, wherever a member of that type is used.
    fn define_tag(&mut self, key: &str, definition: TypeDefinition) {
        let outside = self.enclosing().find(|&it| !matches!(self.program.scopes[it].kind, ScopeKind::Class(_)));
        if let Some(outside) = outside.filter(|&outside| outside != self.scope) {
            self.program.scopes[outside].types.entry(key.to_owned()).or_insert_with(|| definition.clone());
        }
        self.current().types.insert(key.to_owned(), definition);
    }
}

/// The type that a name stands for, as far as the language and its library tell.
pub fn named_type(name: &str) -> Type {
    let plain = name.strip_prefix("std::").unwrap_or(name);
    let width = plain.trim_start_matches('u').strip_prefix("int").and_then(|rest| rest.strip_suffix("_t"));
    let is_sized_integer = width.is_some_and(|width| {
        matches!(
            width.trim_start_matches("_least").trim_start_matches("_fast"),
            "8" | "16" | "32" | "64" | "ptr" | "max"
        )
    });
    match plain {
        "int" | "char" | "short" | "long" | "unsigned" | "signed" | "size_t" | "ssize_t" | "ptrdiff_t" | "off_t"
        | "wchar_t" | "char8_t" | "char16_t" | "char32_t" | "time_t" | "clock_t" | "__int128" => Type::Integer,
        "float" | "double" | "float_t" | "double_t" | "_Float16" | "__fp16" | "__float128" => Type::Real,
        "bool" | "_Bool" => Type::Logical,
        "void" | OPAQUE => Type::Unknown,
        _ if is_sized_integer => Type::Integer,
        _ if name.ends_with(COMPLEX) => Type::Complex,
        _ => Type::Named(name.to_owned()),
    }
}
