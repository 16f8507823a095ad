//! Files, namespaces, templates, functions and lambdas.

use std::cell::LazyCell;
use std::sync::Arc;

use accomp_grammar::scan::PreprocessorKind;
use accomp_grammar::{Span, Text};
use tree_sitter::Node;

use super::fields::Fields;
use super::reader::Reader;
use super::types::Declared;
use super::words::is_macro_name;
use crate::parse::syntax_tree::{child_of_kind, named_children};
use crate::tree::symbols::{Class, Import, ScopeKind, Storage, Symbol, Type, TypeDefinition};
use crate::tree::{Body, ExprKind, Procedure, ProcedureKind, Program, Stmt, StmtKind};

/// What stands before a declaration and belongs to it.
#[derive(Default)]
pub struct Heading<'t> {
    /// The outermost node of the declaration.
    whole: Option<Node<'t>>,
    template_parameters: Vec<Node<'t>>,
}

impl Reader<'_> {
    pub fn program(mut self, root: Node) -> Program {
        let view = self.view;
        let lines = view.scan.preprocessor.iter().filter(|line| view.configuration.is_active(line.span.start));
        self.current().imports.extend(lines.filter_map(|line| match &line.kind {
            PreprocessorKind::Include { name, .. } => Some(Import::Include { name: name.clone() }),
            _ => None,
        }));
        if self.is_fragment(root) {
            self.fragment(root);
        } else {
            self.items(root);
        }
        self.program.procedures.sort_by_key(|it| (it.span.start, std::cmp::Reverse(it.span.end)));
        self.program
    }

    /// Whether the file is meant to be included in a function.
    fn is_fragment(&self, root: Node) -> bool {
        let nodes = named_children(root);
        let is_statement = |node: &Node| match node.kind() {
            "expression_statement" => {
                let first = self.text(*node).split(['(', ';']).next().unwrap_or_default();
                !first.is_empty() && (first.contains('=') || !is_macro_name(first))
            }
            kind => kind.ends_with("_statement") || kind == "for_range_loop",
        };
        let defines = |node: &Node| {
            matches!(node.kind(), "function_definition" | "template_declaration" | "namespace_definition")
                || node.kind() == "linkage_specification"
        };
        nodes.iter().any(is_statement) && !nodes.iter().any(defines)
    }

    fn fragment(&mut self, root: Node) {
        let span = self.current().span;
        let statements = self.in_scope(ScopeKind::Procedure { class: None }, span, |it| it.statements(root));
        let body = Body { statements, span, single: false };
        self.add_procedure(Text { text: String::new(), span: Span::at(0) }, ProcedureKind::Fragment, span, body);
    }

    pub fn items(&mut self, list: Node) {
        for node in named_children(list) {
            self.item(node, Heading::default());
        }
    }

    pub fn item<'t>(&mut self, node: Node<'t>, mut heading: Heading<'t>) -> Option<()> {
        let span = self.declaration_span(*heading.whole.get_or_insert(node));
        self.deeper(|it| {
            match node.kind() {
                "function_definition" => it.function(node, span, &heading.template_parameters)?,
                "declaration" | "field_declaration" => drop(it.declaration(node, span)),
                "type_definition" | "alias_declaration" => it.alias(node)?,
                "struct_specifier" | "class_specifier" | "union_specifier" => {
                    it.record(node, None, &heading.template_parameters);
                }
                "enum_specifier" => drop(it.enumeration(node)),
                "template_declaration" | "friend_declaration" => {
                    heading.template_parameters.extend(node.field("parameters").into_iter().flat_map(named_children));
                    it.item(named_children(node).pop()?, heading)?;
                }
                "linkage_specification" => match node.field("body")? {
                    list if list.kind() == "declaration_list" => it.items(list),
                    single => it.item(single, heading)?,
                },
                "namespace_definition" => it.namespace(node)?,
                "ERROR" => it.items(node),
                _ => {}
            }
            Some(())
        })
    }

    fn namespace(&mut self, node: Node) -> Option<()> {
        let body = node.field("body")?;
        match node.field("name").filter(|_| child_of_kind(node, "inline").is_none()) {
            Some(name) => {
                let kind = ScopeKind::Namespace(self.text(name).replace(' ', ""));
                self.in_scope(kind, self.span(node), |it| it.items(body));
            }
            // What an unnamed or inline namespace declares is seen around it.
            None => self.items(body),
        }
        Some(())
    }

    fn function(&mut self, node: Node, span: Span, template_parameters: &[Node]) -> Option<()> {
        let specifiers = self.specifiers(node, None);
        let declared = self.declarator(&specifiers, node.field("declarator"))?;
        let parameters = declared.parameters;
        let (class, name) = match declared.name.text.rsplit_once("::") {
            Some((class, name)) => (class.rsplit("::").next().map(str::to_owned), name.to_owned()),
            None => (None, declared.name.text.clone()),
        };
        let name = Text { text: name, span: declared.name.span };
        let mut symbol = self.symbol(declared, span);
        if let Class::Procedure(signature) = &mut Arc::make_mut(&mut symbol).class {
            signature.has_body = true;
        }
        self.declare(symbol);

        let body = node.field("body").or_else(|| child_of_kind(node, "try_statement"))?;
        let body = self.in_scope(ScopeKind::Procedure { class }, span, |it| {
            it.declare_template_parameters(template_parameters);
            it.declare_parameters(parameters);
            named_children(node).into_iter().filter(|it| it.kind() == "declaration").for_each(|old_style| {
                it.old_style_parameters(old_style);
            });
            let initialisers = it.member_initialisers(node);
            let mut body = it.function_body(body);
            let span = Span::at(body.span.start);
            body.statements.splice(0..0, initialisers.map(|kind| Stmt { span, label: None, kind }));
            body
        });
        self.add_procedure(name, ProcedureKind::Function, span, body);
        Some(())
    }

    /// What a constructor evaluates before its body.
    fn member_initialisers(&mut self, constructor: Node) -> Option<StmtKind> {
        let all = named_children(child_of_kind(constructor, "field_initializer_list")?);
        let values = all.into_iter().filter_map(|it| named_children(it).pop());
        Some(StmtKind::Declaration(values.map(|it| self.expression_or_unknown(it)).collect()))
    }

    fn function_body(&mut self, node: Node) -> Body {
        match node.kind() {
            "compound_statement" => self.braces(node),
            _ => self.single(node, self.span(node).start),
        }
    }

    pub fn lambda(&mut self, node: Node) -> Option<ExprKind> {
        let (span, braces) = (self.span(node), node.field("body")?);
        let parameters = node.field("declarator").and_then(|it| it.field("parameters"));
        let templates = node.field("template_parameters").map(named_children).unwrap_or_default();
        let body = self.in_scope(ScopeKind::Procedure { class: None }, span, |it| {
            it.declare_template_parameters(&templates);
            let captures = it.initialised_captures(node);
            it.declare_parameters(parameters);
            let mut body = it.braces(braces);
            body.statements
                .splice(0..0, captures.map(|kind| Stmt { span: Span::at(body.span.start), label: None, kind }));
            body
        });
        self.add_procedure(
            Text { text: String::new(), span: Span::at(span.start) },
            ProcedureKind::Lambda,
            span,
            body.clone(),
        );
        Some(ExprKind::Lambda(body))
    }

    /// `[x = value]` declares a variable of the lambda.
    fn initialised_captures(&mut self, lambda: Node) -> Option<StmtKind> {
        let mut assignments = Vec::new();
        for capture in named_children(lambda.field("captures")?) {
            let (Some(name), Some(value)) = (capture.field("left"), capture.field("right")) else {
                continue;
            };
            let mut declared = Declared::unknown(self.name(name));
            declared.attributes.reference = child_of_kind(capture, "&").is_some();
            assignments.extend(self.variable(declared, Some(value), self.span(capture)));
        }
        (!assignments.is_empty()).then_some(StmtKind::Declaration(assignments))
    }

    pub fn declare_template_parameters(&mut self, parameters: &[Node]) {
        for &node in parameters {
            if node.kind().ends_with("type_parameter_declaration") {
                if let Some(name) = child_of_kind(node, "type_identifier").map(|name| self.text(name)) {
                    self.current().types.insert(name.to_owned(), TypeDefinition::Alias(Type::Unknown));
                }
            } else if let Some(symbol) = self.parameter(node) {
                self.declare(Arc::new(Symbol { class: Class::Constant, storage: Storage::Static, ..symbol }));
            }
        }
    }

    fn add_procedure(&mut self, name: Text, kind: ProcedureKind, span: Span, body: Body) {
        let start = body.span.start;
        self.program.procedures.push(Procedure {
            name,
            kind,
            span,
            inside: body.span,
            body: LazyCell::new(Box::new(|| body)),
            preamble_end: start,
            specification_end: start,
        });
    }
}
