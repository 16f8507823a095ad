//! Where a procedure is defined, in any file, and whether a directive marks it for the device.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use accomp_grammar::Language;
use foldhash::HashMap;

use super::files::{File, Place};
use super::{Facts, Memo, Origin, Table, Variable};
use crate::index::stem;
use crate::tree::Procedure;
use crate::tree::symbols::{Import, Scope, ScopeKind, Storage, Symbol, Type, unqualified};

/// What tells a procedure or a global from the others of its file. No translation changes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identity {
    pub key: String,
    /// The innermost class, namespace or module.
    owner: String,
    /// They tell overloads apart. C has them too, since one header may be read in both languages.
    parameters: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    /// The start of a procedure of the file at hand.
    Here(usize),
    Elsewhere(Foreign),
}

/// A definition in another file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Foreign {
    pub path: PathBuf,
    pub language: Language,
    pub identity: Identity,
    /// The file at hand includes that one, so they are compiled together.
    pub is_included: bool,
    pub is_marked: bool,
    /// It stands inside its C++ class.
    pub is_in_class: bool,
}

/// The directive that puts a procedure on the device. A later kind says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    None,
    /// It is at the member's declaration inside a C++ class.
    InClass,
    InHeader,
    /// It is in the file that the symbol is in.
    Beside,
}

/// For each file, where it declares the procedures of each unqualified key.
#[derive(Default)]
struct Directory(Memo<File, Rc<HashMap<String, Vec<Origin>>>>);

impl Facts<'_> {
    fn procedures_in(&self, file: File, key: &str) -> Vec<Arc<Symbol>> {
        let list = |scopes: &[Scope]| {
            let mut by_key: HashMap<String, Vec<Origin>> = HashMap::default();
            for (scope, symbols) in scopes.iter().map(|it| &it.symbols).enumerate() {
                for (key, _) in symbols.iter().filter(|(_, all)| all.iter().any(|it| it.signature().is_some())) {
                    let origin = Origin { place: Place { file, scope }, key: key.clone() };
                    by_key.entry(unqualified(key).to_owned()).or_default().push(origin);
                }
            }
            Rc::new(by_key)
        };
        let by_key = self.summary(&[], Directory::default).0.get(file, || self.files.with_scopes(file, list));
        let mut found: Vec<_> = by_key.get(key).into_iter().flatten().flat_map(|it| self.symbols(it)).collect();
        found.retain(|it| it.signature().is_some() && self.language.key(unqualified(&it.name.text)) == key);
        found.sort_by_key(|it| it.name.span);
        found
    }

    /// All that a C or C++ file and its headers declare under a name, in any class or namespace.
    pub fn procedures_named(&self, key: &str) -> Vec<Arc<Symbol>> {
        self.unit_files().iter().flat_map(|&file| self.procedures_in(file, key)).collect()
    }

    /// The symbol of a procedure's definition.
    pub fn defined_symbol(&self, procedure: &Procedure) -> Option<Arc<Symbol>> {
        let all = self.procedures_in(File::OWN, &self.language.key(&procedure.name.text));
        all.into_iter().find(|it| it.name.span == procedure.name.span)
    }

    /// Whether the file at hand has the declaration.
    pub fn is_own(&self, symbol: &Arc<Symbol>) -> bool {
        self.origin(symbol).is_some_and(|it| it.place.file == File::OWN)
    }

    pub fn is_in_class(&self, symbol: &Arc<Symbol>) -> bool {
        matches!(self.origin(symbol).and_then(|it| self.kind(it.place)), Some(ScopeKind::Class(_)))
    }

    /// Whether two procedures are declared in one class or namespace.
    pub fn are_neighbours(&self, one: &Arc<Symbol>, other: &Arc<Symbol>) -> bool {
        self.identity(one).owner == self.identity(other).owner
    }

    pub fn identity(&self, symbol: &Arc<Symbol>) -> Identity {
        let name = self.language.key(&symbol.name.text);
        let owner = match (name.rsplit_once("::"), self.origin(symbol).and_then(|it| self.kind(it.place))) {
            (Some((qualifier, _)), _) => unqualified(qualifier).to_owned(),
            (_, Some(ScopeKind::Class(owner) | ScopeKind::Namespace(owner) | ScopeKind::Module(owner))) => {
                unqualified(&owner).to_owned()
            }
            _ => String::new(),
        };
        let spell = |parameter: &Arc<Symbol>| {
            let stars = if matches!(parameter.ty, Type::Pointer(_)) { "*" } else { "" };
            unqualified(&parameter.type_text).replace(' ', "") + stars
        };
        let parameters = symbol.parameters().filter(|_| !self.language.is_fortran()).unwrap_or_default();
        Identity { key: unqualified(&name).to_owned(), owner, parameters: parameters.iter().map(spell).collect() }
    }

    /// The prototypes and the definition of a C or C++ function, in this file and then in its headers.
    pub fn declarations_of(&self, symbol: &Arc<Symbol>) -> Vec<Arc<Symbol>> {
        self.same_as(symbol, self.procedures_named(&self.identity(symbol).key))
    }

    /// Those of some namesakes that declare the same procedure, even if they spell its types in other ways.
    fn same_as(&self, symbol: &Arc<Symbol>, namesakes: Vec<Arc<Symbol>>) -> Vec<Arc<Symbol>> {
        if self.language == Language::C {
            return namesakes;
        }
        let identity = self.identity(symbol);
        let types = |it: &Arc<Symbol>| {
            let all = it.parameters().unwrap_or_default().iter();
            Vec::from_iter(all.map(|parameter| format!("{:?}", self.parameter_type(it, parameter))))
        };
        let has_body = |it: &Arc<Symbol>| it.signature().is_some_and(|it| it.has_body);
        let is_same = |other: &Arc<Symbol>| {
            let found = self.identity(other);
            let is_friend = [symbol, other].iter().any(|it| it.signature().is_some_and(|it| it.is_friend));
            (found.owner == identity.owner || is_friend)
                && (found.parameters == identity.parameters
                    || has_body(symbol) != has_body(other)
                        && !self.has_twin(symbol, other)
                        && types(symbol) == types(other))
        };
        namesakes.iter().filter(|it| is_same(it)).cloned().collect()
    }

    /// Whether a declaration has a namesake with its very spelling that is of the same sort as `symbol`. `float` and
    /// `double` are one type here, so only the spelling tells such overloads apart.
    fn has_twin(&self, symbol: &Arc<Symbol>, declaration: &Arc<Symbol>) -> bool {
        let identity = self.identity(declaration);
        let has_body = |it: &Arc<Symbol>| it.signature().is_some_and(|it| it.has_body);
        let mut namesakes = self.procedures_named(&identity.key).into_iter();
        namesakes.any(|it| has_body(&it) == has_body(symbol) && self.identity(&it) == identity)
    }

    /// The symbols of the definitions that a declaration stands for.
    pub fn defining_symbols(&self, symbol: &Arc<Symbol>) -> Vec<Arc<Symbol>> {
        if symbol.signature().is_some_and(|it| it.has_body) {
            return vec![symbol.clone()];
        }
        let key = self.identity(symbol).key;
        match self.language {
            Language::Cpp => self.search_definitions(&key, |all| self.same_as(symbol, all)),
            _ => self.external(&key),
        }
    }

    /// The symbols of the definitions that the linker would find for a name.
    pub fn external(&self, key: &str) -> Vec<Arc<Symbol>> {
        let is_submodule = |scope: &Scope| {
            let extends =
                |it: &Import| matches!(it, Import::Use { statement, .. } if statement.start == scope.span.start);
            Some(scope.imports.iter().any(extends))
        };
        let is_global =
            |it: &Origin| it.place.scope == 0 || self.files.with_scope(it.place, is_submodule) == Some(true);
        self.search_definitions(key, |mut all| {
            all.retain(|it| self.origin(it).is_some_and(|it| is_global(&it)));
            all
        })
    }

    fn search_definitions(&self, key: &str, choose: impl Fn(Vec<Arc<Symbol>>) -> Vec<Arc<Symbol>>) -> Vec<Arc<Symbol>> {
        let in_file = |file: File| {
            let mut all = self.procedures_in(file, key);
            all.retain(|it| it.signature().is_some_and(|it| it.has_body));
            Some(choose(all)).filter(|found| !found.is_empty())
        };
        let in_sight = self.files_in_sight(None).into_iter().find_map(&in_file);
        in_sight.or_else(|| self.files.definers(stem(key), File::OWN).find_map(&in_file)).unwrap_or_default()
    }

    pub fn definitions(&self, symbol: &Arc<Symbol>) -> Vec<Definition> {
        self.defining_symbols(symbol).iter().filter_map(|it| self.located(it)).collect()
    }

    /// Where the declaration of a procedure or of a global stands.
    pub fn located(&self, symbol: &Arc<Symbol>) -> Option<Definition> {
        let file = self.origin(symbol)?.place.file;
        let Some(outline) = self.files.outline(file) else { return Some(Definition::Here(symbol.declaration.start)) };
        let is_included = match self.language.is_fortran() {
            true => self.files.places_that_include(file).iter().any(|it| it.file == File::OWN),
            false => self.unit_files().contains(&file),
        };
        Some(Definition::Elsewhere(Foreign {
            path: outline.path.clone(),
            language: outline.language,
            identity: self.identity(symbol),
            is_included,
            is_marked: self.mark(symbol) != Mark::None,
            is_in_class: self.is_in_class(symbol),
        }))
    }

    pub fn mark(&self, symbol: &Arc<Symbol>) -> Mark {
        let Some(home) = self.origin(symbol).map(|it| it.place.file) else { return Mark::None };
        let key = self.identity(symbol).key;
        let files = match home {
            _ if self.language.is_fortran() => vec![home],
            File::OWN => self.unit_files().to_vec(),
            _ => self.with_headers(home),
        };
        let in_file = |file: File| {
            let outside_class = if file == home { Mark::Beside } else { Mark::InHeader };
            if self.with_marks(file, |marks| marks.named.contains(&key)) {
                return Some(outside_class);
            }
            self.with_marks(file, |marks| marks.routines.contains_key(&key)).then_some(())?;
            let declarations = match self.language {
                Language::C => self.procedures_in(file, &key),
                Language::Cpp => self.same_as(symbol, self.procedures_in(file, &key)),
                _ => vec![symbol.clone()],
            };
            let is_marked =
                |it: &&Arc<Symbol>| self.with_marks(file, |marks| marks.marked_at.contains(&it.name.span.start));
            declarations
                .iter()
                .filter(is_marked)
                .map(|it| if self.is_in_class(it) { Mark::InClass } else { outside_class })
                .max()
        };
        let by_attribute = symbol.attributes.cuda.then_some(Mark::Beside);
        files.into_iter().filter_map(in_file).chain(by_attribute).max().unwrap_or(Mark::None)
    }

    /// Whether the file at hand or one of its headers marks a procedure of this name.
    pub fn is_marked_in_sight(&self, key: &str) -> bool {
        self.files_in_sight(None)
            .into_iter()
            .any(|file| self.with_marks(file, |marks| marks.routines.contains_key(key)))
    }

    /// Whether a directive in sight gives a variable of this name a copy on the device.
    pub fn is_declared_in_sight(&self, key: &str) -> bool {
        self.files_in_sight(None)
            .into_iter()
            .any(|file| self.with_marks(file, |marks| marks.residents.contains_key(key)))
    }

    /// The declaration of a global that the most files see. A constant is wanted where it has its value.
    pub fn widest_declaration(&self, variable: &Variable) -> Option<Arc<Symbol>> {
        let symbol = variable.symbol.clone()?;
        let is_shared =
            |it: &Origin| it.place == File::OWN.top() && !self.language.is_fortran() && !symbol.attributes.constant;
        let in_header = self.origin(&symbol).filter(is_shared).and_then(|own| {
            let mut headers = self.unit_files().iter().skip(1);
            self.symbols(&headers.find_map(|it| self.files.declaration(it.top(), Table::Symbols, &own.key))?).pop()
        });
        in_header.or(Some(symbol))
    }

    /// The global of the file at hand that another file knows by this identity.
    pub fn own_global(&self, identity: &Identity) -> Option<Variable> {
        let declared = self.program.scopes.iter().filter_map(|scope| scope.symbols.get(&identity.key)?.last());
        let mut all = declared.map(|it| self.variable(&it.name.text, it.name.span.start));
        all.find(|it| self.is_global(it) && it.symbol.as_ref().is_some_and(|it| self.identity(it) == *identity))
    }

    /// Whether a variable is declared outside all procedures and classes, or is in a common block.
    pub fn is_global(&self, variable: &Variable) -> bool {
        let Some(symbol) = variable.symbol.as_ref().filter(|it| variable.is_data() && it.storage == Storage::Static)
        else {
            return false;
        };
        let kind = self.origin(symbol).and_then(|it| self.kind(it.place));
        symbol.attributes.common.is_some()
            || matches!(kind, Some(ScopeKind::File | ScopeKind::Namespace(_) | ScopeKind::Module(_)))
    }
}
