//! Which files may allocate or map a module variable that is declared for the device, guessed from their words.

use std::collections::BTreeSet;
use std::path::Path;

use accomp_grammar::{Language, Model};
use foldhash::HashMap;

use super::skim::{Skimmed, names};
use super::{Index, Role, normalised};
use crate::text::wrappers::with_sentinels;
use crate::tree::symbols::{Import, ScopeKind};

/// The names in the `declare` directives of modules, and the other names that modules give to those variables.
#[derive(Default)]
pub struct DeclaredNames {
    /// For each name, the declared keys that it may stand for.
    meanings: HashMap<String, BTreeSet<String>>,
    /// For each declared key, all its names.
    names: HashMap<String, Vec<String>>,
}

impl Index<'_> {
    /// Whether a Fortran text declares an allocatable of its own, or may allocate, free or assign a module's.
    pub fn may_allocate_declared(&self, bytes: &[u8], language: Language) -> bool {
        let text = Skimmed::new(&with_sentinels(bytes, true), Some(language));
        let allocates = || text.has("allocate") || text.has("move_alloc");
        let has_own = text.declares(Model::Acc) && (allocates() || text.has("allocatable"));
        if has_own || !self.premises.once_mirrored.is_empty() {
            return true;
        }
        let meanings = &self.declared_names().meanings;
        if meanings.is_empty() {
            return false;
        }
        let is_declared =
            |name: &str| meanings.get(name).is_some_and(|keys| keys.iter().any(|it| self.is_declared(it)));
        // A macro may put any name into an `allocate`.
        let has_macros = text
            .lines_with(&["#"])
            .into_iter()
            .any(|line| matches!(names(text.at(line)).next(), Some("define" | "include" | "for" | "set" | "def")));
        has_macros && allocates() && names(text.as_str()).any(is_declared)
            || text.allocations().iter().flat_map(|it| names(&it.code)).any(is_declared)
            || text.renames().iter().any(|(_, remote)| is_declared(remote))
            || text.assigned_names().any(is_declared)
    }

    /// Whether an earlier `--keep` repeated the allocations of a variable of this name in the file at hand.
    pub fn was_mirrored(&self, key: &str) -> bool {
        self.premises.once_mirrored.contains(key)
    }

    /// Whether a module has an allocatable or a pointer with this key in `declare` or `declare target`.
    fn is_declared(&self, key: &str) -> bool {
        let outlines = self.files_with(Role::Declared, key);
        outlines.filter_map(|(path, language)| self.outline(path, language, Model::Acc)).any(|outline| {
            let modules = || outline.scopes.iter().filter(|it| matches!(it.kind, ScopeKind::Module(_)));
            let has_includes = modules().flat_map(|it| &it.imports).any(|it| matches!(it, Import::Include { .. }));
            let symbols: Vec<_> = modules().filter_map(|module| module.symbols.get(key)).flatten().collect();
            let may_be_dynamic = symbols.iter().any(|it| it.is_dynamic())
                || outline.contested.contains_key(key)
                || symbols.is_empty() && has_includes;
            may_be_dynamic && (has_includes || outline.marks.residents.contains_key(key))
        })
    }

    fn declared_names(&self) -> &DeclaredNames {
        // The threads share the reading of the summaries, which they could not do while they wait for this.
        let (declared, renames) = (self.files_by_key(true, Role::Declared), self.files_by_key(true, Role::Rename));
        self.shared.declared_names.get_or_init(|| {
            let mut locals: HashMap<&str, Vec<&str>> = HashMap::default();
            for (local, remote) in renames.keys().filter_map(|pair| pair.split_once(' ')) {
                locals.entry(remote).or_default().push(local);
            }
            let mut all = DeclaredNames::default();
            for key in declared.keys() {
                let mut pending = vec![key.as_str()];
                while let Some(name) = pending.pop() {
                    if all.meanings.entry(name.to_owned()).or_default().insert(key.clone()) {
                        all.names.entry(key.clone()).or_default().push(name.to_owned());
                        pending.extend(locals.get(name).into_iter().flatten());
                    }
                }
            }
            all
        })
    }

    /// The files that give a role to a module's declared variable, under any of its names. In order.
    pub(crate) fn files_with_declared(&self, role: Role, key: &str) -> Vec<(&Path, Language)> {
        let names = self.declared_names().names.get(key).filter(|_| self.is_declared(key));
        let mut files: Vec<_> = names.into_iter().flatten().flat_map(|name| self.files_with(role, name)).collect();
        files.sort_by_key(|(path, _)| *path);
        files.dedup();
        files
    }

    /// The files other than `home` that may allocate a declared variable, and whether each is being translated.
    /// Those that already repeat the allocation on the device count as translated.
    pub fn allocators(&self, key: &str, home: &Path) -> Vec<(&Path, bool)> {
        let paths = self.files_with_declared(Role::Allocated, key).into_iter().map(|(path, _)| path);
        let others = paths.filter(|path| normalised(path) != normalised(home));
        let enters = |path: &Path| {
            let text = Skimmed::new(&self.read(path).unwrap_or_default(), None);
            let mut in_directives = text.lines_with(&["$omp"]).into_iter().flat_map(|line| names(text.at(line)));
            text.has("target enter data") && in_directives.any(|it| it == key)
        };
        others.map(|path| (path, self.sources.is_translated(path) || enters(path))).collect()
    }
}
