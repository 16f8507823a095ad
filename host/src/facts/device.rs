//! What directives in any file say about a variable or a procedure.

use std::path::Path;
use std::sync::Arc;

use accomp_grammar::Model;
use accomp_grammar::scan::RawDirective;
use accomp_grammar::syntax::ClauseKind;
use foldhash::HashSet;

use super::files::{File, Place};
use super::{Callee, Facts, Origin, Table, Variable};
use crate::index::{Condition, Index, Marks};
use crate::text::source::may_mention;
use crate::tree::Procedure;
use crate::tree::symbols::{Class, Import, Scope, ScopeKind, Symbol, scope_at, unqualified};

/// What is known of the definition of a procedure in another file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Elsewhere {
    Marked,
    Unmarked,
    NotFound,
}

/// What the OpenACC `declare` in a variable's own scope says, or said before its file was translated.
pub struct Declared {
    pub clause: ClauseKind,
    /// The place of the directive, if it is in this file.
    pub offset: Option<usize>,
    /// In another file, what makes only some builds see the directive.
    pub condition: Option<Condition>,
}

impl<'a> Facts<'a> {
    pub fn index(&self) -> (&'a Index<'a>, &'a Path) {
        (self.files.index, self.files.path)
    }

    /// The directives of both models that this build sees.
    pub fn directives(&self) -> Vec<RawDirective> {
        self.view.scan.directives(self.source, self.view.configuration)
    }

    pub fn scope_around(&self, offset: usize) -> Option<&'a Scope> {
        self.program.scopes.get(scope_at(&self.program.scopes, offset))
    }

    /// The symbol that declares a procedure of this file.
    pub fn symbol_of(&self, procedure: &Procedure) -> Option<&'a Arc<Symbol>> {
        let scopes = &self.program.scopes;
        let key = self.language.key(&procedure.name.text);
        let is_it = |it: &&Arc<Symbol>| it.name.span == procedure.name.span && matches!(it.class, Class::Procedure(_));
        let mut around = self.files.chain(self.place_at(procedure.span.start));
        around.find_map(|place| scopes.get(place.scope)?.symbols.get(key.as_ref())?.iter().find(is_it))
    }

    /// Whether the `routine` at `offset` is the one that has to mark a procedure of this file: no directive stands
    /// at the procedure, and no earlier one names it.
    pub fn is_first_to_mark(&self, key: &str, offset: usize) -> bool {
        self.with_marks(File::OWN, |marks| {
            !marks.marked_in_place.contains(key) && marks.first_named.get(key).is_none_or(|&first| first == offset)
        })
    }

    /// Whether another file defines a procedure, and compiles it for the device.
    pub fn elsewhere(&self, name: &str, offset: usize) -> Elsewhere {
        let key = self.language.key(name);
        let home = self.lookup(Table::Symbols, &key, self.place_at(offset), offset);
        let is_fortran = self.language.is_fortran();
        let keys = self.marked_keys(&key, home.as_ref());
        let found = keys.iter().filter_map(|key| {
            let file = self.definer(key, home.as_ref().map(|home| home.place.file))?;
            let marks_it = |file: File| self.with_marks(file, |marks| marks.routines.contains_key(key));
            // A header of this file has the definition compiled here.
            let is_compiled_here = !is_fortran && self.unit_files().contains(&file);
            Some(
                is_compiled_here
                    || if is_fortran { marks_it(file) } else { self.with_headers(file).into_iter().any(marks_it) },
            )
        });
        match found.reduce(|all, one| all && one) {
            Some(true) => Elsewhere::Marked,
            Some(false) => Elsewhere::Unmarked,
            None => Elsewhere::NotFound,
        }
    }

    pub(super) fn with_headers(&self, file: File) -> Vec<File> {
        let (mut files, mut seen, mut next) = (vec![file], HashSet::from_iter([file]), 0);
        while let Some(&file) = files.get(next) {
            let imports = self.files.with_scope(file.top(), |scope| Some(scope.imports.clone())).unwrap_or_default();
            let headers = imports.iter().filter_map(|import| match import {
                Import::Include { name, .. } => self.files.include(file, &name.text),
                Import::Use { .. } => None,
            });
            files.extend(headers.filter(|&header| seen.insert(header)));
            next += 1;
        }
        files
    }

    pub fn declared(&self, variable: &Variable) -> Option<Declared> {
        let home = self.origin(variable.symbol.as_ref().filter(|_| variable.is_data())?)?;
        let mut all = Vec::new();
        for place in self.parts_of_scope(home.place) {
            self.with_marks(place.file, |marks| {
                let named = [&marks.residents, &marks.locals].into_iter().filter_map(|it| it.get(&home.key)).flatten();
                let here = named.filter(|it| self.files.place_at(place.file, it.offset) == place);
                all.extend(here.map(|it| (place.file == File::OWN, it.clone())));
            });
        }
        let (acc, omp): (Vec<_>, Vec<_>) = all.into_iter().partition(|(_, it)| it.model == Model::Acc);
        let was_translated = || {
            omp.iter().any(|(is_own, _)| !is_own)
                && !self.is_in_openmp()
                && !self.files.index.is_mapped_by_hand(&home.key)
        };
        let residents = if acc.is_empty() && was_translated() { omp } else { acc };
        let (is_own, first) = residents.first()?;
        let conditions: Option<Vec<_>> = residents.iter().map(|(_, it)| it.condition.as_ref()).collect();
        let condition = conditions.map(|it| Condition::any(&it));
        Some(Declared { clause: first.clause, offset: is_own.then_some(first.offset), condition })
    }

    /// The key that a variable has where it is declared, whatever a `use` calls it.
    pub fn declared_key(&self, variable: &Variable) -> Option<String> {
        Some(self.origin(variable.symbol.as_ref()?)?.key)
    }

    /// A Fortran scope with the files that it includes, and the module that includes it with its other includes.
    fn parts_of_scope(&self, place: Place) -> Vec<Place> {
        if !self.language.is_fortran() {
            return vec![place];
        }
        let is_module = |place: &Place| matches!(self.kind(*place), Some(ScopeKind::Module(_)));
        let modules = if place == place.file.top() { self.files.places_that_include(place.file) } else { Vec::new() };
        let whole = modules.into_iter().find(is_module).unwrap_or(place);
        self.with_includes(whole).0
    }

    /// Whether the file at hand has OpenMP's device directives and no OpenACC.
    fn is_in_openmp(&self) -> bool {
        *self.is_in_openmp.get_or_init(|| {
            let spans = || self.scan().directive_spans();
            spans().all(|(model, _)| model == Model::Omp)
                && spans().any(|(_, span)| span.of(self.source).to_ascii_lowercase().contains("target"))
        })
    }

    /// The C variables that a `declare deviceptr` at file scope names.
    pub fn declared_addresses(&self, offset: usize) -> Vec<Variable> {
        struct HasAny(bool);
        let has_any = || HasAny(!self.language.is_fortran() || may_mention(self.source.as_bytes(), "deviceptr"));
        let mut names = Vec::new();
        for file in self.files_in_sight(None).into_iter().filter(|_| self.summary(&[], has_any).0) {
            self.with_marks(file, |marks| names.extend(marks.device_addresses.iter().cloned()));
        }
        let is_one = |it: &Variable| self.resident(it) == Some((Model::Acc, ClauseKind::Deviceptr));
        names.iter().map(|name| self.variable(name, offset)).filter(is_one).collect()
    }

    /// Whether a `declare` or `declare target` directive at file or module scope, in any file, gives the variable a
    /// device copy. The answer is the clause that names it, with its model.
    pub fn resident(&self, variable: &Variable) -> Option<(Model, ClauseKind)> {
        let symbol = variable.symbol.as_ref().filter(|_| variable.is_data())?;
        let home = self.origin(symbol)?;
        if matches!(self.kind(home.place)?, ScopeKind::Procedure { .. } | ScopeKind::Block) {
            return None;
        }
        let common = symbol.attributes.common.as_ref().map(|block| format!("/{block}/"));
        let mut found = Vec::new();
        let parts = self.parts_of_scope(home.place).into_iter().map(|place| place.file);
        for file in self.files_in_sight(Some(home.place.file)).into_iter().chain(parts) {
            self.with_marks(file, |marks| {
                for key in [&home.key, &variable.key].into_iter().chain(&common) {
                    // C declares one variable many times, and so in many places.
                    let means_it = |offset| {
                        !self.language.is_fortran()
                            || key.starts_with('/')
                            || file != File::OWN && self.files.place_at(file, offset) == file.top()
                            || self.lookup(Table::Symbols, key, self.files.place_at(file, offset), offset).as_ref()
                                == Some(&home)
                    };
                    let residents = marks.residents.get(key).into_iter().flatten().filter(|it| means_it(it.offset));
                    found.extend(residents.map(|it| (it.model, it.clause)));
                }
            });
        }
        found.iter().find(|(model, _)| *model == self.view.model).or(found.first()).copied()
    }

    pub fn callee(&self, name: &str, offset: usize) -> Callee {
        let key = self.language.key(name);
        self.callees.get((self.place_at(offset).scope, key.to_string()), || {
            let home = self.lookup(Table::Symbols, &key, self.place_at(offset), offset);
            let mut callee = Callee::default();
            for key in &self.marked_keys(&key, home.as_ref()) {
                self.describe(key, home.as_ref().map(|home| home.place.file), &mut callee);
            }
            callee.has_gang_loops &= callee.routine.is_some();
            if let Some(clauses) = callee.routine.as_ref().filter(|clauses| clauses.contains(&ClauseKind::Seq)) {
                let is_level =
                    |it: &ClauseKind| matches!(it, ClauseKind::Gang | ClauseKind::Worker | ClauseKind::Vector);
                callee.has_parallel_loops &= clauses.iter().any(is_level);
            }
            callee
        })
    }

    /// The members of a generic, and what was renamed, are marked under their own names.
    fn marked_keys(&self, key: &str, home: Option<&Origin>) -> Vec<String> {
        let mut keys = vec![unqualified(key).to_owned()];
        if let Some(home) = home.filter(|_| self.language.is_fortran()) {
            let symbols = self.symbols(home).into_iter().filter(|it| matches!(it.class, Class::Procedure(_)));
            keys.extend(symbols.map(|symbol| self.language.key(&symbol.name.text).into_owned()));
            keys.dedup();
        }
        keys
    }

    fn definer(&self, key: &str, home: Option<File>) -> Option<File> {
        let defines = |file: &File| self.with_marks(*file, |marks| marks.defined.contains(key));
        let in_sight = self.files_in_sight(home).into_iter().find(defines);
        in_sight.or_else(|| self.files.definers(key, home.unwrap_or(File::OWN)).find(defines))
    }

    fn describe(&self, key: &str, home: Option<File>, callee: &mut Callee) {
        let mut files = self.files_in_sight(home);
        files.extend(self.definer(key, home));
        for file in files {
            self.with_marks(file, |marks| {
                callee.is_defined |= marks.defined.contains(key);
                callee.has_parallel_loops |= marks.with_parallel_loops.contains(key);
                callee.has_gang_loops |= marks.with_gang_loops.contains(key);
                if let Some(clauses) = marks.routines.get(key) {
                    let known = callee.routine.get_or_insert_default();
                    let new: Vec<_> = clauses.iter().copied().filter(|clause| !known.contains(clause)).collect();
                    known.extend(new);
                }
            });
        }
    }

    /// The files whose directives may speak of a name that is declared in `home`.
    pub(super) fn files_in_sight(&self, home: Option<File>) -> Vec<File> {
        if self.language.is_fortran() {
            std::iter::once(File::OWN).chain(home.filter(|&file| file != File::OWN)).collect()
        } else {
            self.unit_files().to_vec()
        }
    }

    pub(super) fn with_marks<T>(&self, file: File, read: impl FnOnce(&Marks) -> T) -> T {
        match self.files.outline(file) {
            Some(outline) => read(&outline.marks),
            None => read(self.marks.get_or_init(|| Marks::new(self.view, self.program))),
        }
    }
}
