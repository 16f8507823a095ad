//! Name lookup in Fortran: hosts, modules, include files and implicit typing.

use std::sync::Arc;

use foldhash::HashSet;

use super::exports::Trail;
use super::files::{File, Place};
use super::libraries::Library;
use super::types::plain_symbol;
use super::{Facts, Memo, Origin, Table, Usage, Variable};
use crate::tree::symbols::{Class, Import, Scope, ScopeKind, Signature, Storage, Symbol, Type};
use crate::tree::{Procedure, ProcedureKind};

/// Longer chains of `use` and `include` are not followed.
pub const MAX_IMPORT_DEPTH: usize = 2000;
/// More includes of one scope are not read.
const MAX_INCLUDES: usize = 200;

#[derive(Default)]
pub struct Caches {
    searches: Memo<(Table, Place, String), Search>,
    modules: Memo<(File, String), Option<Place>>,
    undeclared: Memo<(Place, String), Option<Undeclared>>,
}

/// A symbol, and the start of the procedure that it is in.
type Undeclared = (Arc<Symbol>, usize);

/// What a scope, with its imports, says about a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Search {
    Found(Origin),
    /// It is imported by name, from something that could not be read. That hides it in the host.
    Imported(Doubt),
    Missing(Doubt),
}

/// Where else a name may come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    None,
    Library,
    UnknownFile,
}

impl Facts<'_> {
    pub(super) fn fortran_lookup(&self, table: Table, key: &str, place: Place, offset: usize) -> Option<Origin> {
        match self.search_hosts(table, key, place, offset) {
            Search::Found(origin) => Some(origin),
            _ => None,
        }
    }

    fn search_hosts(&self, table: Table, key: &str, from: Place, offset: usize) -> Search {
        let mut doubt = Doubt::None;
        let inclusions = if from.file == File::OWN { self.files.inclusions() } else { &[] };
        for place in self.files.chain(from).chain(inclusions.iter().flat_map(|it| self.files.chain(it.place))) {
            let search = || self.search(table, key, place, 0, &mut Trail::default());
            match self.fortran.searches.get((table, place, key.to_owned()), search) {
                Search::Found(origin) if table == Table::Symbols && self.is_out_of_sight(&origin, from, offset) => {}
                Search::Missing(more) => doubt = doubt.max(more),
                search => return search,
            }
        }
        Search::Missing(doubt)
    }

    /// An `associate` name does not hold in its own selector, and an external procedure hides no variable.
    fn is_out_of_sight(&self, origin: &Origin, from: Place, offset: usize) -> bool {
        let is_hidden = |symbols: &[Arc<Symbol>]| match &symbols.first()?.class {
            Class::Alias(selector) => Some(offset < selector.span.end),
            Class::Procedure(_) if origin.place == File::OWN.top() && from.file == File::OWN => {
                Some(self.usage(&origin.key, offset).is_data)
            }
            _ => None,
        };
        self.files.with_symbols(origin, is_hidden).unwrap_or(false)
    }

    pub(super) fn search(&self, table: Table, key: &str, place: Place, depth: usize, trail: &mut Trail) -> Search {
        trail.deepest = trail.deepest.max(depth);
        trail.cuts += usize::from(place.file == File::OWN);
        if let Some(origin) = self.files.declaration(place, table, key) {
            return Search::Found(origin);
        }
        if depth > MAX_IMPORT_DEPTH {
            trail.cuts += 1;
            return Search::Missing(Doubt::UnknownFile);
        }
        let here = Origin { place, key: key.to_owned() };
        if let Some(search) = trail.seen.get(&here) {
            trail.cuts += 1;
            return search.clone();
        }
        trail.seen.insert(here.clone(), Search::Missing(Doubt::None));
        let search = self.search_imports(table, key, place, depth, trail);
        trail.seen.insert(here, search.clone());
        search
    }

    fn search_imports(&self, table: Table, key: &str, place: Place, depth: usize, trail: &mut Trail) -> Search {
        let mut doubt = Doubt::None;
        for route in self.files.with_scope(place, |scope| Some(routes(&scope.imports, key))).unwrap_or_default() {
            let search = match self.destination(&route, place.file) {
                Ok(inside) if table == Table::Symbols && self.is_private(&route, place, inside) => {
                    Search::Missing(Doubt::None)
                }
                Ok(inside) => self.shared_search(table, &route.key, inside, depth + 1, trail),
                Err(Some(library)) if route.is_by_name || library.may_supply(&route.key) => {
                    Search::Missing(Doubt::Library)
                }
                Err(Some(_)) => Search::Missing(Doubt::None),
                Err(None) => Search::Missing(Doubt::UnknownFile),
            };
            match search {
                Search::Missing(Doubt::Library) if route.is_by_name => return Search::Imported(Doubt::Library),
                Search::Missing(_) if route.is_by_name => return Search::Imported(Doubt::UnknownFile),
                Search::Missing(more) => doubt = doubt.max(more),
                search => return search,
            }
        }
        Search::Missing(doubt)
    }

    /// Each declaration of a key that a scope sees. Only generics can have several.
    pub(super) fn all_declarations(&self, key: &str, from: Place) -> Vec<Origin> {
        let mut pending = Vec::from_iter(self.files.chain(from).map(|place| Origin { place, key: key.to_owned() }));
        let (mut seen, mut found) = (HashSet::default(), Vec::new());
        while let Some(next) = pending.pop() {
            let Origin { place, key } = &next;
            if seen.insert(next.clone()) {
                found.extend(self.files.declaration(*place, Table::Symbols, key));
                for route in self.files.with_scope(*place, |it| Some(routes(&it.imports, key))).unwrap_or_default() {
                    let inside =
                        self.destination(&route, place.file).ok().filter(|&it| !self.is_private(&route, *place, it));
                    pending.extend(inside.map(|place| Origin { place, key: route.key }));
                }
            }
        }
        found
    }

    /// Whether a module keeps a name from the scope that uses it. A submodule sees all of its parent.
    fn is_private(&self, route: &Route, user: Place, module: Place) -> bool {
        let extends_it = |scope: &Scope| {
            Some(
                scope
                    .imports
                    .iter()
                    .any(|it| matches!(it, Import::Use { statement, .. } if statement.start == scope.span.start)),
            )
        };
        let hides = |scope: &Scope| Some(scope.exports.hides(&route.key));
        !route.is_by_name
            && self.files.with_scope(module, hides) == Some(true)
            && self.files.with_scope(user, extends_it) != Some(true)
    }

    /// The scope that a route leads to, or else the library, if it is a well-known one.
    fn destination(&self, route: &Route, from: File) -> Result<Place, Option<Library>> {
        let place = match Library::named(&route.source) {
            Some(library) => return Err(Some(library)),
            None if route.is_include => self.files.include(from, &route.source).map(File::top),
            None => self.module(&self.language.key(&route.source), from),
        };
        place.ok_or(None)
    }

    fn module(&self, key: &str, from: File) -> Option<Place> {
        let in_file = |file| {
            let is_it = |kind: &ScopeKind| matches!(kind, ScopeKind::Module(name) if name == key);
            let scope = self.files.with_scopes(file, |scopes| scopes.iter().position(|scope| is_it(&scope.kind)))?;
            Some(Place { file, scope })
        };
        self.fortran
            .modules
            .get((from, key.to_owned()), || in_file(from).or_else(|| self.files.module(key, from).and_then(in_file)))
    }

    /// The symbol of a name that nothing declares, where that is certain.
    pub(super) fn undeclared(&self, key: &str, place: Place) -> Option<Undeclared> {
        let is_procedure = |place: &Place| matches!(self.kind(*place), Some(ScopeKind::Procedure { .. }));
        let start = |place: Place| self.files.with_scope(place, |scope| Some(scope.span.start));
        self.fortran.undeclared.get((place, key.to_owned()), || {
            let offset = start(place)?;
            let usage = self.usage(key, offset);
            let doubt = match self.search_hosts(Table::Symbols, key, place, offset) {
                Search::Imported(doubt) | Search::Missing(doubt) => doubt,
                Search::Found(_) => return None,
            };
            let function = Class::Procedure(Signature::default());
            let (class, ty) = match doubt {
                Doubt::UnknownFile => return None,
                Doubt::Library if usage.is_called => (function, Type::Unknown),
                Doubt::Library if !usage.is_assigned => (Class::Constant, Type::Unknown),
                _ if usage.is_data || !usage.is_called => (Class::Variable, self.implicit_type(key, place)?),
                _ => (function, self.implicit_type(key, place)?),
            };
            let owner = self.implicit_owner(key, offset);
            if doubt != Doubt::Library && (owner.is_none() || !self.files.chain(place).any(|it| is_procedure(&it))) {
                return None;
            }
            Some((Arc::new(plain_symbol(key, class, ty, Storage::Local)), owner.map_or(0, |it| it.span.start)))
        })
    }

    /// The outermost procedure that uses the name. Loose statements may be included where it is declared.
    fn implicit_owner(&self, key: &str, offset: usize) -> Option<&Procedure> {
        let around: Vec<_> = self.procedures_around(offset).collect();
        if around.iter().any(|procedure| procedure.kind == ProcedureKind::Fragment) {
            return None;
        }
        let user = around.iter().rev().find(|procedure| self.usage_in(procedure, key) != Usage::default());
        user.or(around.first()).copied()
    }

    /// The type that the implicit rules give to a name.
    pub(super) fn implicit_type(&self, key: &str, place: Place) -> Option<Type> {
        let letter = key.bytes().next().filter(u8::is_ascii_lowercase)?;
        for place in self.files.chain(place) {
            let (sources, is_whole) = self.with_includes(place);
            for source in is_whole.then_some(sources)? {
                if let Some(rule) = self
                    .files
                    .with_scope(source, |scope| Some(scope.implicit.as_ref()?[usize::from(letter - b'a')].clone()))
                {
                    return rule.map(|ty| self.resolve(&ty, place));
                }
            }
        }
        Some(if (b'i'..=b'n').contains(&letter) { Type::Integer } else { Type::Real })
    }

    /// A scope and the files that it includes. It is not whole if one of them is missing.
    pub(super) fn with_includes(&self, place: Place) -> (Vec<Place>, bool) {
        let (mut places, mut is_whole) = (vec![place], true);
        let mut next = 0;
        while let Some(&place) = places.get(next).filter(|_| next < MAX_INCLUDES) {
            let routes = self.files.with_scope(place, |scope| Some(routes(&scope.imports, ""))).unwrap_or_default();
            for route in routes.iter().filter(|route| route.is_include) {
                match self.destination(route, place.file) {
                    Ok(inside) if !places.contains(&inside) => places.push(inside),
                    Err(None) => is_whole = false,
                    _ => {}
                }
            }
            next += 1;
        }
        (places, is_whole)
    }

    /// The members of a Fortran common block.
    pub fn common_block(&self, name: &str, offset: usize) -> Vec<Variable> {
        let key = self.language.key(name.trim_matches(['/', ' ']));
        for place in self.files.chain(self.place_at(offset)) {
            let mut members = Vec::new();
            for source in self.with_includes(place).0 {
                self.files.with_scope(source, |scope| {
                    let symbols = scope.symbols.values().flatten();
                    members.extend(symbols.filter(|it| it.attributes.common.as_deref() == Some(&key)).cloned());
                    Some(())
                });
            }
            if !members.is_empty() {
                members.sort_by(|a, b| (a.name.span, &a.name.text).cmp(&(b.name.span, &b.name.text)));
                return members.iter().map(|member| self.variable(&member.name.text, offset)).collect();
            }
        }
        Vec::new()
    }
}

/// A way in which a name may enter a scope.
struct Route {
    /// The name of a module or of an include file.
    source: String,
    is_include: bool,
    /// The name's key there.
    key: String,
    is_by_name: bool,
}

/// Those that list the name come first, so that no other module is read for it.
fn routes(imports: &[Import], key: &str) -> Vec<Route> {
    let is_renamed_from = |source: &str| {
        imports.iter().any(|import| {
            matches!(import, Import::Use { module, renames, .. }
                if module.text.eq_ignore_ascii_case(source) && renames.iter().any(|(_, remote)| remote == key))
        })
    };
    let route = |source: &str, is_include, key: &str, is_by_name| Route {
        source: source.to_owned(),
        is_include,
        key: key.to_owned(),
        is_by_name,
    };
    let mut routes: Vec<_> = (imports.iter())
        .filter_map(|import| match import {
            Import::Include { name, .. } => Some(route(&name.text, true, key, false)),
            Import::Use { module, only, renames, .. } => match renames.iter().find(|(local, _)| local == key) {
                Some((_, remote)) => Some(route(&module.text, false, remote, true)),
                None => (!only && !is_renamed_from(&module.text)).then(|| route(&module.text, false, key, false)),
            },
        })
        .collect();
    routes.sort_by_key(|route| !route.is_by_name);
    routes
}
