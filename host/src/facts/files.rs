//! The scopes of the file at hand and of the files that it draws on, addressed alike.

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::sync::Arc;

use accomp_grammar::{Language, Model};

use super::includers::Inclusion;
use super::{Memo, Origin, Table};
use crate::index::{Choice, IMPORTS, Index, Outline, Role, normalised};
use crate::parse::View;
use crate::tree::symbols::scope_at;
use crate::tree::symbols::{Scope, ScopeKind, Symbol};
use crate::tree::{Procedure, ProcedureKind, Program};

/// The file at hand, or one that was opened for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct File(Option<usize>);

impl File {
    pub const OWN: Self = Self(None);

    pub fn top(self) -> Place {
        Place { file: self, scope: 0 }
    }
}

/// A scope of some file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: File,
    pub scope: usize,
}

pub struct Files<'a> {
    pub path: &'a Path,
    pub index: &'a Index<'a>,
    pub language: Language,
    /// The file at hand has statements outside of any procedure, so it must be included somewhere.
    pub has_loose_statements: bool,
    pub inclusions: OnceCell<Vec<Inclusion>>,
    pub including: Memo<File, Vec<Inclusion>>,
    may_share_searches: OnceCell<bool>,
    model: Model,
    scopes: &'a [Scope],
    outlines: RefCell<Vec<Arc<Outline>>>,
    opened: Memo<std::path::PathBuf, Option<File>>,
    included: Memo<(File, String), Option<File>>,
}

impl<'a> Files<'a> {
    pub fn new(path: &'a Path, view: View, program: &'a Program, index: &'a Index<'a>) -> Self {
        let (inclusions, including, outlines, opened, included) = Default::default();
        let is_loose = |it: &Procedure| it.kind == ProcedureKind::Fragment && !it.body.statements.is_empty();
        let (scopes, has_loose_statements) = (&program.scopes, program.procedures.iter().any(is_loose));
        Self {
            path,
            index,
            has_loose_statements,
            language: view.language,
            inclusions,
            including,
            may_share_searches: OnceCell::new(),
            model: view.model,
            scopes,
            outlines,
            opened,
            included,
        }
    }

    /// A search that another file made knows the file at hand only as it is on the disk, and so must not come back to
    /// it. That takes a module, and another unit that uses it through a second file.
    pub fn may_share_searches(&self) -> bool {
        *self.may_share_searches.get_or_init(|| {
            let units = || self.scopes.iter().filter(|scope| scope.parent == Some(0));
            let has_module_among_others =
                units().nth(1).is_some() && units().any(|it| matches!(it.kind, ScopeKind::Module(_)));
            let is_included =
                units().next().is_none() || self.has_loose_statements || self.index.is_fragment(self.path);
            !has_module_among_others && !is_included && !self.index.has_chosen()
        })
    }

    /// `None` for the file at hand.
    pub fn outline(&self, file: File) -> Option<Arc<Outline>> {
        self.outlines.borrow().get(file.0?).cloned()
    }

    pub fn open(&self, path: &Path, language: Language) -> Option<File> {
        let key = normalised(path);
        if key == normalised(self.path) {
            return Some(File::OWN);
        }
        self.opened.get(key.into_owned(), || {
            let outline = self.index.outline(path, language, self.model)?;
            self.index.note_read([path.to_owned()]);
            let mut outlines = self.outlines.borrow_mut();
            outlines.push(outline);
            Some(File(Some(outlines.len() - 1)))
        })
    }

    /// An included file is read in the language of the one that includes it.
    pub fn include(&self, from: File, name: &str) -> Option<File> {
        self.included.get((from, name.to_owned()), || {
            let outline = self.outline(from);
            let (path, language) = outline.as_ref().map_or((self.path, self.language), |it| (&it.path, it.language));
            self.open(&self.index.find_include(path, name)?, language)
        })
    }

    /// The file other than `from` that defines a Fortran module.
    pub fn module(&self, key: &str, from: File) -> Option<File> {
        let outline = self.outline(from);
        let (path, language) =
            self.index.module_file(key, outline.as_ref().map_or(self.path, |it| &it.path), self.model)?;
        self.open(path, language)
    }

    /// The files that may define a procedure, opened one by one, the likeliest for `from` first.
    pub fn definers(&self, key: &str, from: File) -> impl Iterator<Item = File> {
        let outline = self.outline(from);
        let paths = self.index.definers(
            self.language.is_fortran(),
            Role::Procedure,
            key,
            outline.as_ref().map_or(self.path, |it| &it.path),
        );
        paths.into_iter().filter_map(|(path, language)| self.open(path, language))
    }

    pub fn with_scopes<T>(&self, file: File, read: impl FnOnce(&[Scope]) -> T) -> T {
        match self.outline(file) {
            Some(outline) => read(&outline.scopes),
            None => read(self.scopes),
        }
    }

    pub fn with_scope<T>(&self, place: Place, read: impl FnOnce(&Scope) -> Option<T>) -> Option<T> {
        self.with_scopes(place.file, |scopes| read(scopes.get(place.scope)?))
    }

    pub fn with_symbols<T>(&self, origin: &Origin, read: impl FnOnce(&[Arc<Symbol>]) -> Option<T>) -> Option<T> {
        self.with_scope(origin.place, |scope| read(scope.symbols.get(&origin.key)?))
    }

    pub fn place_at(&self, file: File, offset: usize) -> Place {
        Place { file, scope: self.with_scopes(file, |scopes| scope_at(scopes, offset)) }
    }

    /// A scope and those around it, innermost first.
    pub fn chain(&self, place: Place) -> impl Iterator<Item = Place> {
        std::iter::successors(Some(place), |&place| {
            let parent = self.with_scope(place, |scope| scope.parent.filter(|&parent| parent < place.scope))?;
            Some(Place { file: place.file, scope: parent })
        })
    }

    pub fn declaration(&self, place: Place, table: Table, key: &str) -> Option<Origin> {
        if let Some(outline) = self.outline(place.file).filter(|it| !it.contested.is_empty()) {
            for name in [key, IMPORTS] {
                for (&configuration, macros) in outline.contested.get(name).into_iter().flatten() {
                    let choice = Choice::Arms { path: outline.path.clone(), configuration, macros: macros.clone() };
                    self.index.note_choice(choice, name);
                }
            }
        }
        self.with_scope(place, |scope| {
            let is_declared = match table {
                Table::Symbols => scope.symbols.contains_key(key),
                Table::Types => scope.types.contains_key(key),
            };
            is_declared.then(|| Origin { place, key: key.to_owned() })
        })
    }
}
