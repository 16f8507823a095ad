//! OpenMP's mappers, reductions and variants, in the file at hand and in those that it draws on.

use accomp_grammar::Span;
use foldhash::HashSet;

use super::Facts;
use super::files::File;
use crate::index::Declaration;
use crate::tree::symbols::Import;

impl Facts<'_> {
    /// Each with the stretch of this file where it is in sight. Those of this file come first.
    pub fn declarations(&self) -> Vec<(Declaration, Span)> {
        let files = if self.language.is_fortran() { self.imported_files() } else { self.unit_files().to_vec() };
        let everywhere = Span::new(0, self.source.len());
        let scope = |file: File, it: &Declaration| match self.procedure_at(it.offset) {
            _ if file != File::OWN || it.procedure.is_some() => everywhere,
            around => Span::new(it.offset, around.map_or(everywhere.end, |procedure| procedure.span.end)),
        };
        let mut all = Vec::new();
        for file in files {
            let own = self.with_marks(file, |marks| marks.declarations.clone());
            let in_sight = own.into_iter().filter(|it| file == File::OWN || !it.is_local);
            all.extend(in_sight.map(|it| (it.clone(), scope(file, &it))));
        }
        all
    }

    /// This file, and those that its `use` and `include` lines lead to, directly or not.
    fn imported_files(&self) -> Vec<File> {
        let (mut files, mut seen, mut next) = (vec![File::OWN], HashSet::from_iter([File::OWN]), 0);
        while let Some(&file) = files.get(next) {
            let imports: Vec<Import> =
                self.files.with_scopes(file, |scopes| scopes.iter().flat_map(|it| it.imports.clone()).collect());
            let reached = imports.iter().filter_map(|import| match import {
                Import::Include { name } => self.files.include(file, &name.text),
                Import::Use { module, .. } => self.files.module(&self.language.key(&module.text), file),
            });
            files.extend(reached.filter(|&it| seen.insert(it)));
            next += 1;
        }
        files
    }
}
