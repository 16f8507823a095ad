//! The procedures that one name may stand for, and those among them that fit some arguments.

use std::mem::discriminant;
use std::sync::Arc;

use super::types::MAX_CHAIN;
use super::{Facts, Table};
use crate::tree::symbols::{Binding, Symbol, Type, TypeDefinition};

/// What is known of an actual argument.
#[derive(Clone)]
pub struct Argument<'e> {
    pub keyword: Option<&'e str>,
    pub ty: Option<Type>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Only a conversion that the program defines could make it fit.
    Unlikely,
    Perhaps,
    Surely,
}

impl Facts<'_> {
    /// The type that a name stands for, if it is declared as one.
    pub fn type_named(&self, name: &str, offset: usize) -> Option<Type> {
        let named = Type::Named(self.language.key(name).into_owned());
        self.is_type(name, offset).then(|| self.resolve(&named, self.place_at(offset)))
    }

    /// Whether this is a structure, class or derived type whose definition was found.
    pub fn is_record(&self, ty: &Type) -> bool {
        matches!(ty, Type::Named(key) if self.record(key).is_some())
    }

    /// The types that a type extends, directly or not.
    pub fn bases(&self, ty: &Type) -> Vec<Type> {
        let direct = |ty: &Type| {
            let record = if let Type::Named(key) = ty { self.record(key) } else { None }?;
            let names = self.files.with_scope(record.place, |scope| match scope.types.get(&record.key)? {
                TypeDefinition::Record { bases, .. } => Some(bases.clone()),
                TypeDefinition::Alias(_) => None,
            })?;
            Some(Vec::from_iter(names.into_iter().map(|name| self.resolve(&Type::Named(name), record.place))))
        };
        let (mut all, mut next) = (direct(ty).unwrap_or_default(), 0);
        while let Some(base) = all.get(next).filter(|_| next < MAX_CHAIN) {
            all.extend(direct(base).unwrap_or_default());
            next += 1;
        }
        all
    }

    /// The type of a procedure's parameter, as the procedure means it.
    pub fn parameter_type(&self, procedure: &Arc<Symbol>, parameter: &Symbol) -> Type {
        let Some(origin) = self.origin(procedure) else { return parameter.ty.clone() };
        self.resolve(&parameter.ty, self.files.place_at(origin.place.file, parameter.name.span.start))
    }

    /// How well each argument fits its parameter. `None` if they are too many or too few.
    pub fn fits(&self, procedure: &Arc<Symbol>, arguments: &[Argument]) -> Option<Vec<Fit>> {
        let Some(parameters) = procedure.parameters() else { return Some(vec![Fit::Perhaps; arguments.len()]) };
        let needed = parameters.iter().filter(|it| self.language.is_fortran() && !it.attributes.optional).count();
        let is_elemental = procedure.signature().is_some_and(|it| it.is_elemental);
        let fit = |(position, argument): (usize, &Argument)| {
            let parameter = match argument.keyword {
                Some(name) => parameters.iter().find(|it| it.name.text.eq_ignore_ascii_case(name)),
                None => parameters.get(position),
            }?;
            Some(match &argument.ty {
                Some(ty) => {
                    self.fit(&self.parameter_type(procedure, parameter), if is_elemental { ty.element() } else { ty })
                }
                None => Fit::Perhaps,
            })
        };
        (needed <= arguments.len()).then(|| arguments.iter().enumerate().map(fit).collect())?
    }

    fn fit(&self, parameter: &Type, argument: &Type) -> Fit {
        use Type::{Array, Named, Pointer, Unknown};
        let is_known = |ty: &Type| !matches!(ty, Named(key) if !key.starts_with("std::") && !self.is_record(ty));
        match (parameter, argument) {
            (Unknown, _) | (_, Unknown) => Fit::Perhaps,
            (Named(key), Named(_)) if self.is_named(argument, key) || self.extends(argument, key) => Fit::Surely,
            _ if !is_known(parameter) || !is_known(argument) => Fit::Perhaps,
            (Array { element: one, .. } | Pointer(one), Array { element: other, .. } | Pointer(other)) => {
                self.fit(one, other)
            }
            (Array { .. } | Pointer(_) | Named(_), _) | (_, Array { .. } | Pointer(_) | Named(_)) => Fit::Unlikely,
            _ if discriminant(parameter) == discriminant(argument) => Fit::Surely,
            _ if self.language.is_fortran() => Fit::Unlikely,
            _ => Fit::Perhaps,
        }
    }

    /// One type has several keys, with and without its namespace or as a `use` renames it.
    fn is_named(&self, ty: &Type, key: &str) -> bool {
        matches!(ty, Type::Named(own) if own == key || self.record(own).is_some_and(|it| Some(it) == self.record(key)))
    }

    fn extends(&self, ty: &Type, key: &str) -> bool {
        self.bases(ty).iter().any(|base| self.is_named(base, key))
    }

    /// The specifics of a Fortran generic. Several modules may each add some, which `from_all_modules` searches for.
    pub fn specifics(&self, name: &str, offset: usize, from_all_modules: bool) -> Vec<Arc<Symbol>> {
        let mut listed = self.overloads(name, offset);
        if from_all_modules {
            let origins = self.all_declarations(&self.language.key(name), self.place_at(offset));
            listed = origins.iter().flat_map(|it| self.symbols(it)).filter(|it| it.signature().is_some()).collect();
        }
        // A generic knows only the name of a specific that its module imports.
        let imported = |symbol: &Arc<Symbol>| {
            let (origin, key) = (self.origin(symbol)?, self.language.key(&symbol.name.text));
            (symbol.parameters().is_none() && origin.key != key).then(|| self.procedures_beside(symbol, &key).pop())?
        };
        listed.into_iter().map(|symbol| imported(&symbol).unwrap_or(symbol)).collect()
    }

    /// The procedures that a key means in the scope that declares a symbol.
    fn procedures_beside(&self, symbol: &Arc<Symbol>, key: &str) -> Vec<Arc<Symbol>> {
        let home = self.origin(symbol).and_then(|it| self.lookup(Table::Symbols, key, it.place, usize::MAX));
        home.iter().flat_map(|it| self.symbols(it)).filter(|it| it.signature().is_some()).collect()
    }

    /// The procedures behind a binding of a Fortran type, each with whether the object is passed to it.
    pub fn bound(&self, ty: &Type, name: &str, offset: usize) -> Vec<(Arc<Symbol>, bool)> {
        let named = self.members_named(ty, name, offset);
        let lists = named.iter().filter_map(|it| match it.signature()?.binding.as_ref()? {
            Binding::Generic(keys) => Some(keys),
            Binding::Specific { .. } => None,
        });
        let specifics = lists.flatten().filter_map(|key| self.members_named(ty, key, offset).into_iter().next());
        let mut procedures = Vec::new();
        for binding in named.first().cloned().into_iter().chain(specifics) {
            if let Some(Binding::Specific { keys, passes_object }) =
                binding.signature().and_then(|it| it.binding.as_ref())
            {
                let found = keys.iter().flat_map(|key| self.procedures_beside(&binding, key));
                procedures.extend(found.map(|it| (it, *passes_object)));
            }
        }
        procedures
    }

    /// The Fortran types that extend one, in this file or beside it.
    pub fn extensions(&self, ty: &Type) -> Vec<Type> {
        let Type::Named(key) = ty else { return Vec::new() };
        let mut all = Vec::new();
        for file in self.files_in_sight(self.record(key).map(|it| it.place.file)) {
            self.files.with_scopes(file, |scopes| {
                for (scope, types) in scopes.iter().map(|it| &it.types).enumerate() {
                    let extends =
                        |it: &TypeDefinition| matches!(it, TypeDefinition::Record { bases, .. } if !bases.is_empty());
                    let place = super::Place { file, scope };
                    all.extend(types.iter().filter(|(_, it)| extends(it)).map(|(name, _)| (name.clone(), place)));
                }
            });
        }
        all.sort_by(|one, other| one.0.cmp(&other.0));
        all.into_iter()
            .map(|(name, place)| self.resolve(&Type::Named(name), place))
            .filter(|it| self.extends(it, key))
            .collect()
    }
}
