//! Resolves each name once for each stretch of a file in which it cannot change its meaning.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use accomp_grammar::Span;
use foldhash::HashMap;

use super::files::File;
use super::{Facts, Origin, Table};
use crate::tree::symbols::{Class, Scope, Symbol};

/// A name, resolved, and cheap to copy. Two are equal if they are the same variable; the order is that of their keys.
#[derive(Clone, Debug)]
pub struct Variable(Rc<Meaning>);

#[derive(Debug)]
pub struct Meaning {
    /// As spelt where it was looked up.
    pub name: String,
    pub key: String,
    /// With aliases in its type resolved. `None` if no declaration was found and no implicit rule surely applies.
    pub symbol: Option<Arc<Symbol>>,
    /// The place of the declaration, if it is in this file.
    pub declared_at: Option<usize>,
    origin: Option<Origin>,
}

impl Variable {
    /// Whether it is C++'s `this`, which nothing declares. In C and Fortran that is a name like any other.
    pub fn is_this(&self) -> bool {
        self.key == "this" && self.symbol.as_ref().is_none_or(|it| it.name.span.is_empty())
    }

    /// One that only generated Fortran has.
    pub fn generated(name: String) -> Self {
        Self(Rc::new(Meaning { key: name.to_ascii_lowercase(), name, symbol: None, declared_at: None, origin: None }))
    }

    pub fn is_declared_in(&self, span: Span) -> bool {
        self.declared_at.is_some_and(|at| span.holds(at))
    }

    pub fn is_reference(&self) -> bool {
        self.symbol.as_ref().is_some_and(|symbol| symbol.attributes.reference)
    }

    /// Whether it is declared, and as neither a constant, a procedure nor an alias.
    pub fn is_data(&self) -> bool {
        self.symbol.as_ref().is_some_and(|symbol| matches!(symbol.class, Class::Variable))
    }
}

impl Deref for Variable {
    type Target = Meaning;

    fn deref(&self) -> &Meaning {
        &self.0
    }
}

impl PartialEq for Variable {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || self.declared_at == other.declared_at && self.key == other.key
    }
}

impl Eq for Variable {}

impl std::hash::Hash for Variable {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.key, self.declared_at).hash(state);
    }
}

impl PartialOrd for Variable {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Variable {
    fn cmp(&self, other: &Self) -> Ordering {
        // Keys are short, and a call of the library's comparison costs more than this.
        self.key.bytes().cmp(other.key.bytes()).then(self.declared_at.cmp(&other.declared_at))
    }
}

pub struct Names {
    /// Where a scope starts or ends, or a declaration takes effect. In order.
    turns: Vec<usize>,
    /// By the number of turns up to the place, and by spelling.
    known: RefCell<HashMap<usize, HashMap<String, Variable>>>,
}

impl Names {
    fn new(scopes: &[Scope]) -> Self {
        let mut turns = Vec::new();
        for scope in scopes {
            turns.extend([scope.span.start, scope.span.end]);
            for symbol in scope.symbols.values().flatten() {
                turns.push(symbol.name.span.start);
                if let Class::Alias(selector) = &symbol.class {
                    turns.push(selector.span.end);
                }
            }
        }
        turns.sort_unstable();
        Self { turns, known: RefCell::default() }
    }
}

impl Facts<'_> {
    /// What `name` means at `offset`.
    pub fn variable(&self, name: &str, offset: usize) -> Variable {
        let names = self.names.get_or_init(|| Names::new(&self.program.scopes));
        let stretch = names.turns.partition_point(|&turn| turn <= offset);
        if let Some(variable) = names.known.borrow().get(&stretch).and_then(|known| known.get(name)) {
            return variable.clone();
        }
        let variable = Variable(Rc::new(self.meaning(name, offset)));
        names.known.borrow_mut().entry(stretch).or_default().insert(name.to_owned(), variable.clone());
        variable
    }

    fn meaning(&self, name: &str, offset: usize) -> Meaning {
        let (mut key, place) = (self.language.key(name).into_owned(), self.place_at(offset));
        let origin = self.lookup(Table::Symbols, &key, place, offset);
        let (symbol, declared_at) = match &origin {
            Some(origin) if origin.place.file == File::OWN => {
                if !self.language.is_fortran() {
                    key.clone_from(&origin.key);
                }
                let first = self.files.with_symbols(origin, |all| all.first().map(|it| it.name.span.start));
                (self.symbol(origin, offset), first)
            }
            Some(origin) => (self.symbol(origin, offset), None),
            None if self.language.is_fortran() => match self.undeclared(&key, place) {
                Some((symbol, start)) => {
                    let is_data = matches!(symbol.class, Class::Variable);
                    (Some(symbol), is_data.then_some(start))
                }
                None => (None, None),
            },
            None => ((name == "this").then(|| self.this(place)).flatten(), None),
        };
        Meaning { name: name.to_owned(), key, symbol, declared_at, origin }
    }

    /// Every procedure that a call of `name` may reach: overloads, and the members of a generic.
    pub fn overloads(&self, name: &str, offset: usize) -> Vec<Arc<Symbol>> {
        let mut symbols = self.variable(name, offset).origin.as_ref().map(|it| self.symbols(it)).unwrap_or_default();
        symbols.retain(|symbol| matches!(symbol.class, Class::Procedure(_)));
        symbols
    }

    /// Whether the arms of another file's `#if` declare the variable in different ways.
    pub fn is_contested(&self, variable: &Variable) -> bool {
        let is_in = |origin: &Origin| {
            self.files.outline(origin.place.file).is_some_and(|it| it.contested.contains_key(&origin.key))
        };
        variable.origin.as_ref().is_some_and(is_in)
    }

    /// Whether `name` is that of a type.
    pub fn is_type(&self, name: &str, offset: usize) -> bool {
        self.lookup(Table::Types, &self.language.key(name), self.place_at(offset), offset).is_some()
    }
}
