//! Gathers what several statements say about a name into one symbol.

use std::rc::Rc;
use std::sync::Arc;

use accomp_grammar::{Span, Text};
use foldhash::{HashMap, HashSet};

use super::piece::Piece;
use crate::tree::Expr;
use crate::tree::symbols::{
    Attributes, Class, Dimension, Import, Intent, Scope, ScopeKind, Signature, Storage, Symbol, Type,
};

#[derive(Clone)]
pub struct TypeSpec {
    pub ty: Type,
    pub text: Rc<str>,
}

impl TypeSpec {
    /// Only an empty `text` leaves the type to the implicit rules.
    pub fn unknown(text: &str) -> Self {
        Self { ty: Type::Unknown, text: text.into() }
    }

    /// The type of `b` in `character*8 a, b*4`.
    pub fn with_length(&self, length: Piece) -> Self {
        let keyword = self.text.split(['(', '*']).next().unwrap_or_default();
        Self { ty: self.ty.clone(), text: [keyword, length.spelt()].concat().into() }
    }
}

type Implicit = Rc<[Option<TypeSpec>; 26]>;

/// What is known so far about one name.
#[derive(Default)]
pub struct Entity {
    pub name: Text,
    pub declaration: Span,
    pub spec: Option<TypeSpec>,
    /// Empty if the rank is not known.
    pub dimensions: Option<Vec<Dimension>>,
    /// Set for a dummy argument and a function's result.
    pub intent: Option<Intent>,
    pub is_saved: bool,
    pub is_constant: bool,
    pub alias: Option<Box<Expr>>,
    pub signature: Option<Signature>,
    /// The key in `procedure(key)`.
    pub interface: Option<String>,
    pub attributes: Attributes,
}

/// Entities in the order of their first mention.
#[derive(Default)]
pub struct Entities {
    list: Vec<Entity>,
    by_key: HashMap<String, usize>,
}

impl Entities {
    pub fn entity(&mut self, name: Piece, declaration: Span) -> &mut Entity {
        let index = *self.by_key.entry(name.key()).or_insert(self.list.len());
        if index == self.list.len() {
            self.list.push(Entity { name: name.text(), declaration, ..Entity::default() });
        }
        &mut self.list[index]
    }

    /// The entity of a name that the source may spell in other ways.
    pub fn named(&mut self, name: Text, declaration: Span) -> &mut Entity {
        let index = *self.by_key.entry(name.text.to_ascii_lowercase()).or_insert(self.list.len());
        if index == self.list.len() {
            self.list.push(Entity { name, declaration, ..Entity::default() });
        }
        &mut self.list[index]
    }

    fn get(&self, key: &str) -> Option<&Entity> {
        self.list.get(*self.by_key.get(key)?)
    }

    /// Makes private what the latest statement has declared.
    pub fn hide(&mut self, statement: Span) {
        let declared = self.list.iter_mut().rev().take_while(|it| it.declaration == statement);
        declared.for_each(|it| it.attributes.private = true);
    }

    pub fn into_members(self) -> Vec<Arc<Symbol>> {
        let member = |entity: Entity| Symbol { storage: Storage::Member, ..entity.into_symbol(None, false) };
        self.list.into_iter().map(member).map(Arc::new).collect()
    }
}

impl Entity {
    fn into_symbol(self, implicit: Option<&TypeSpec>, is_static: bool) -> Symbol {
        let is_variable = self.signature.is_none() && self.alias.is_none();
        let spec =
            self.spec.or_else(|| implicit.filter(|_| is_variable).cloned()).unwrap_or_else(|| TypeSpec::unknown(""));
        let ty = match self.dimensions {
            Some(dimensions) if dimensions.is_empty() => Type::Unknown,
            Some(dimensions) => Type::Array { element: Box::new(spec.ty), dimensions },
            None => spec.ty,
        };
        let storage = match self.intent {
            Some(intent) => Storage::Parameter(intent),
            None if is_static || self.is_saved || self.attributes.common.is_some() => Storage::Static,
            None => Storage::Local,
        };
        let class = self.signature.map(Class::Procedure).or(self.alias.map(Class::Alias));
        let class = class.unwrap_or(if self.is_constant { Class::Constant } else { Class::Variable });
        let (name, declaration, attributes) = (self.name, self.declaration, self.attributes);
        Symbol { name, declaration, class, ty, type_text: spec.text.to_string(), storage, attributes }
    }
}

/// A scope whose end has not been read.
pub struct OpenScope {
    index: usize,
    pub scope: Scope,
    pub entities: Entities,
    /// Each generic name with the name of one of its specifics.
    pub generics: Vec<(Text, Text)>,
    pub namelists: HashSet<String>,
    /// After a bare `save`.
    pub saves_all: bool,
    implicit: Implicit,
    /// An included file may declare any name, or change the implicit rules.
    has_includes: bool,
}

/// All scopes of a file: those that are open, innermost last, and those that are done.
pub struct Scopes {
    file: OpenScope,
    open: Vec<OpenScope>,
    closed: Vec<(usize, Scope)>,
}

impl OpenScope {
    fn new(index: usize, kind: ScopeKind, start: usize, parent: Option<usize>, implicit: Implicit) -> Self {
        let (symbols, types, imports) = Default::default();
        Self {
            index,
            saves_all: matches!(kind, ScopeKind::File | ScopeKind::Module(_)),
            scope: Scope {
                kind,
                span: Span::at(start),
                parent,
                symbols,
                types,
                imports,
                implicit: None,
                exports: Default::default(),
                in_namelists: Vec::new(),
                constant_types: Vec::new(),
            },
            entities: Entities::default(),
            generics: Vec::new(),
            namelists: HashSet::default(),
            implicit,
            has_includes: false,
        }
    }

    pub fn import(&mut self, import: Import) {
        self.has_includes |= matches!(import, Import::Include { .. });
        self.scope.imports.push(import);
    }

    /// Sets the implicit type of the letters from `first` to `last`.
    pub fn imply(&mut self, first: u8, last: u8, spec: Option<&TypeSpec>) {
        let rules = (b'a'..).zip(Rc::make_mut(&mut self.implicit));
        rules.filter(|(letter, _)| (first..=last).contains(letter)).for_each(|(_, rule)| *rule = spec.cloned());
        let types = self.implicit.each_ref().map(|rule| rule.as_ref().map(|spec| spec.ty.clone()));
        self.scope.implicit = Some(Box::new(types));
    }

    fn implicit_type(&self, key: &str) -> Option<&TypeSpec> {
        let letter = key.bytes().next()?.checked_sub(b'a')?;
        self.implicit.get(usize::from(letter))?.as_ref().filter(|_| !self.has_includes)
    }

    fn finish(mut self, end: usize, hosts: &Scopes) -> Scope {
        let entities = std::mem::take(&mut self.entities);
        let find = |key: &str| entities.get(key).or_else(|| hosts.find(key)).filter(|it| it.signature.is_some());
        let interfaces: Vec<_> = (entities.list.iter())
            .map(|entity| find(entity.interface.as_ref()?).map(|it| (it.signature.clone(), it.spec.clone())))
            .collect();
        for (mut entity, interface) in entities.list.into_iter().zip(interfaces) {
            if let Some(interface) = interface {
                (entity.signature, entity.spec) = interface;
                entity.signature.iter_mut().for_each(|it| it.has_body = false);
            }
            let key = entity.name.text.to_ascii_lowercase();
            let symbol = entity.into_symbol(self.implicit_type(&key), self.saves_all);
            self.scope.symbols.insert(key, vec![Arc::new(symbol)]);
        }
        self.resolve_generics();
        self.scope.span.end = end.max(self.scope.span.start);
        self.scope
    }

    fn resolve_generics(&mut self) {
        let mut generics: HashMap<_, Vec<_>> = HashMap::default();
        for (generic, name) in std::mem::take(&mut self.generics) {
            let known = self.scope.symbols.get(&name.text.to_ascii_lowercase()).and_then(|symbols| symbols.first());
            let specific = known.cloned().unwrap_or_else(|| {
                let signature = Some(Signature::default());
                Arc::new(
                    Entity { declaration: name.span, name, signature, ..Entity::default() }.into_symbol(None, true),
                )
            });
            generics.entry(generic.text.to_ascii_lowercase()).or_default().push(specific);
        }
        self.scope.symbols.extend(generics);
    }
}

impl Default for Scopes {
    /// Loose declarations have no implicit types: the rules are those of whatever includes them.
    fn default() -> Self {
        let file = OpenScope::new(0, ScopeKind::File, 0, None, Implicit::default());
        Self { file, open: Vec::new(), closed: Vec::new() }
    }
}

impl Scopes {
    pub fn current(&mut self) -> &mut OpenScope {
        self.open.last_mut().unwrap_or(&mut self.file)
    }

    pub fn entity(&mut self, name: Piece, declaration: Span) -> &mut Entity {
        self.current().entities.entity(name, declaration)
    }

    /// Program units and interface bodies have no host, and start from the default implicit rules.
    pub fn open(&mut self, kind: ScopeKind, start: usize, has_host: bool) {
        let index = 1 + self.open.len() + self.closed.len();
        let parent = self.current();
        let is_outermost = parent.index == 0 && parent.scope.implicit.is_none();
        let mut scope = OpenScope::new(index, kind, start, Some(parent.index), parent.implicit.clone());
        if !has_host {
            scope.imply(b'a', b'z', Some(&TypeSpec { ty: Type::Real, text: "real".into() }));
            scope.imply(b'i', b'n', Some(&TypeSpec { ty: Type::Integer, text: "integer".into() }));
            // With no rules to hide, the default is left unsaid, so that those of an included file can apply.
            scope.scope.implicit.take_if(|_| is_outermost);
        }
        self.open.push(scope);
    }

    pub fn close(&mut self, end: usize) -> Option<&Scope> {
        let scope = self.open.pop()?;
        // A scope whose end is missing still holds the scopes inside it.
        let end = self.closed.last().map_or(end, |(_, inner)| inner.span.end.max(end));
        self.closed.push((scope.index, scope.finish(end, self)));
        self.closed.last().map(|(_, scope)| scope)
    }

    pub fn finish(mut self, end: usize) -> Vec<Scope> {
        self.closed.sort_by_key(|(index, _)| *index);
        let file = self.file.finish(end, &Self::default());
        std::iter::once(file).chain(self.closed.into_iter().map(|(_, scope)| scope)).collect()
    }

    fn outwards(&self) -> impl Iterator<Item = &OpenScope> {
        self.open.iter().rev().chain([&self.file])
    }

    fn find(&self, key: &str) -> Option<&Entity> {
        self.outwards().find_map(|scope| scope.entities.get(key))
    }

    /// The implicit type of a name that surely has no declaration elsewhere.
    fn undeclared(&self, key: &str) -> Option<&TypeSpec> {
        let is_closed = self.open.iter().all(|scope| scope.scope.imports.is_empty());
        self.open.last().filter(|_| is_closed)?.implicit_type(key)
    }

    pub fn is_integer(&self, name: Piece) -> bool {
        let key = name.key();
        let spec = self.find(&key).and_then(|entity| entity.spec.as_ref()).or_else(|| self.undeclared(&key));
        name.is_name() && spec.is_some_and(|spec| matches!(spec.ty, Type::Integer))
    }

    pub fn is_namelist(&self, name: Piece) -> bool {
        self.outwards().any(|scope| scope.namelists.contains(name.plain()))
    }

    /// Whether `name(x) = ...` cannot be an assignment to an element.
    pub fn is_not_array(&self, name: Piece) -> bool {
        let key = name.key();
        match self.find(&key) {
            Some(entity) => {
                let is_read = !matches!(entity.spec, Some(TypeSpec { ty: Type::Unknown, .. }));
                is_read && entity.dimensions.is_none() && entity.intent.is_none() && entity.signature.is_none()
            }
            None => self.undeclared(&key).is_some(),
        }
    }
}
