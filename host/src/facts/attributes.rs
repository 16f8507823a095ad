//! What is known of a variable besides its type, and what is not known.

use super::libraries::Library;
use super::{Facts, Shape, Variable};
use crate::tree::symbols::{Class, Rare, Symbol, Type};

/// Why the kind of a variable is not known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    Undeclared,
    UnreadDeclaration,
    /// No definition of its type was found. The name is as the declaration spells it.
    Type(String),
}

impl Facts<'_> {
    pub fn classify(&self, variable: &Variable) -> Result<Shape, Gap> {
        let symbol = variable.symbol.as_ref().ok_or(Gap::Undeclared)?;
        match self.shape_of(symbol) {
            Shape::Unknown if symbol.attributes.rare.contains(&Rare::Unread) => Err(Gap::UnreadDeclaration),
            Shape::Unknown => Err(Gap::Type(symbol.type_text.clone())),
            shape => Ok(shape),
        }
    }

    /// Whether a Fortran variable, or each of its elements, is of a derived type whose components are not known.
    pub fn has_unknown_components(&self, symbol: &Symbol) -> bool {
        let ty = if let Type::Array { element, .. } = &symbol.ty { element } else { &symbol.ty };
        let is_plain =
            |key: &str| ["iso_c_binding", "mpi"].into_iter().filter_map(Library::named).any(|it| it.may_supply(key));
        matches!(ty, Type::Named(key) if self.record(key).is_none() && !is_plain(key.trim_end_matches('\'')))
            && !matches!(symbol.class, Class::Constant)
    }

    /// Those of its declaration, and those that directives give it.
    pub fn rare_attributes(&self, variable: &Variable) -> Vec<Rare> {
        let stated = variable.symbol.iter().flat_map(|symbol| symbol.attributes.rare.iter().cloned());
        stated.chain(self.is_threadprivate(variable).then_some(Rare::ThreadLocal)).collect()
    }

    fn is_threadprivate(&self, variable: &Variable) -> bool {
        let Some(symbol) = variable.symbol.as_ref().filter(|_| variable.is_data()) else { return false };
        let Some(home) = self.origin(symbol) else { return false };
        let block = symbol.attributes.common.as_ref().map(|block| format!("/{block}/"));
        self.files_in_sight(Some(home.place.file)).into_iter().any(|file| {
            // C declares one global in many files.
            let is_in_its_scope = |offset: usize| {
                let place = self.files.place_at(file, offset);
                place == home.place || (!self.language.is_fortran() && place.scope == 0 && home.place.scope == 0)
            };
            let names_it =
                |(key, at): &(String, usize)| Some(key) == block.as_ref() || (*key == home.key && is_in_its_scope(*at));
            self.with_marks(file, |marks| marks.threadprivate.iter().any(names_it))
        })
    }

    /// Whether a Fortran `namelist` that is in sight at `offset`, or beside the declaration, lists the variable.
    pub fn is_in_namelist(&self, variable: &Variable, offset: usize) -> bool {
        let lists = |place, key: &String| {
            self.files.with_scope(place, |it| it.in_namelists.contains(key).then_some(())).is_some()
        };
        let home = variable.symbol.as_ref().and_then(|symbol| self.origin(symbol));
        for place in self.files.chain(self.place_at(offset)) {
            if lists(place, &variable.key) {
                return true;
            }
            if home.as_ref().is_some_and(|home| home.place == place) {
                return false;
            }
        }
        home.is_some_and(|home| lists(home.place, &home.key))
    }
}
