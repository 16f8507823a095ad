//! A fragment, such as an `.inc` or `.inl` file, gets its names from the place that includes it.

use std::path::Path;

use super::Facts;
use super::files::{File, Files, Place};
use crate::index::normalised;
use crate::parse::Detail;
use crate::text::language::is_header_path;
use crate::tree::symbols::Import;

/// Of fragments that include each other, and of places that include one.
const MAX_DEPTH: usize = 8;
const MAX_PLACES: usize = 32;

/// An `include` line.
#[derive(Clone, Copy)]
pub struct Inclusion {
    pub place: Place,
    pub offset: usize,
}

impl Facts<'_> {
    /// What `read` makes of each file that includes the one at hand, given the place of its `include` line.
    pub fn read_includers<T>(&self, read: impl Fn(&Facts, usize) -> T) -> Vec<T> {
        let of = |line: &Inclusion| {
            let includer = self.files.outline(line.place.file)?;
            let reading = (includer.path.as_path(), includer.language, self.view.model);
            self.files.index.with_facts(reading, Detail::Statements, |facts| read(facts, line.offset))
        };
        self.files.inclusions().iter().filter_map(of).collect()
    }
}

impl Files<'_> {
    /// The line that includes the file at hand, then the one that includes that line's file, and so on.
    pub fn inclusions(&self) -> &[Inclusion] {
        self.inclusions.get_or_init(|| {
            let is_fragment = self.has_loose_statements || self.index.is_fragment(self.path);
            let mut candidates = if is_fragment { self.lines_that_include(self.path) } else { Vec::new() };
            candidates.retain(|it| it.place.file != File::OWN);
            let paths = candidates.iter().filter_map(|it| Some(self.outline(it.place.file)?.path.clone()));
            let first = candidates.get(self.index.chosen_includer(paths.collect())).copied();
            let outer = |inner: &Inclusion| {
                let includer = self
                    .outline(inner.place.file)
                    .filter(|it| self.index.is_fragment(&it.path) && !is_header_path(&it.path))?;
                self.lines_that_include(&includer.path).into_iter().find(|it| it.place.file != File::OWN)
            };
            std::iter::successors(first, outer).take(MAX_DEPTH).collect()
        })
    }

    pub fn places_that_include(&self, file: File) -> Vec<Place> {
        let outline = self.outline(file);
        let lines =
            self.including.get(file, || self.lines_that_include(outline.as_ref().map_or(self.path, |it| &it.path)));
        lines.iter().map(|line| line.place).collect()
    }

    fn lines_that_include(&self, path: &Path) -> Vec<Inclusion> {
        let includers = self.index.includers(path);
        let in_file = |(includer, file): (&Path, File)| {
            let imports: Vec<Import> =
                self.with_scopes(file, |all| all.iter().flat_map(|it| it.imports.clone()).collect());
            let is_it = |name: &str| {
                self.index.find_include(includer, name).is_some_and(|it| normalised(&it) == normalised(path))
            };
            let offsets = imports.into_iter().filter_map(|import| match import {
                Import::Include { name } if is_it(&name.text) => Some(name.span.start),
                _ => None,
            });
            Vec::from_iter(offsets.map(|offset| Inclusion { place: self.place_at(file, offset), offset }))
        };
        let of_this_family =
            includers.iter().filter(|(_, language)| language.is_fortran() == self.language.is_fortran());
        let files = of_this_family.filter_map(|(path, language)| Some((path.as_path(), self.open(path, *language)?)));
        files.flat_map(in_file).take(MAX_PLACES).collect()
    }
}
