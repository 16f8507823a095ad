//! The records of the files that a search comes to, and the calls between them.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use accomp_grammar::Language;
use accomp_host::facts::Facts;
use accomp_host::tree::ProcedureKind;
use foldhash::{HashMap, HashSet};

use super::Doubt;
use super::record::{Procedure, Record};

/// A name that more files spell is not followed through them all, since each would have to be parsed.
const MAX_FILES_OF_A_NAME: usize = 24;

/// The position of a file among those that were opened. The file at hand is first.
pub type File = usize;
pub const OWN: File = 0;

/// What the searches from one build of one file share.
pub struct Opened {
    records: RefCell<Vec<(PathBuf, Arc<Record>)>>,
    callers: RefCell<HashMap<(File, usize), Rc<Callers>>>,
    callees: RefCell<HashMap<(File, String), Rc<[(File, usize)]>>>,
}

#[derive(Default)]
pub struct Callers {
    /// Each with its position among the calls of its file.
    pub calls: Vec<(File, usize)>,
    pub doubt: Option<Doubt>,
}

pub struct Files<'f, 'a> {
    facts: &'f Facts<'a>,
    opened: Rc<Opened>,
}

impl<'f, 'a> Files<'f, 'a> {
    pub fn new(facts: &'f Facts<'a>) -> Self {
        let opened = facts.summary(&[], || {
            let mut own = Record::default();
            own.read(facts);
            let records = RefCell::new(vec![(facts.index().1.to_owned(), Arc::new(own))]);
            Opened { records, callers: RefCell::default(), callees: RefCell::default() }
        });
        Self { facts, opened }
    }

    pub fn record(&self, file: File) -> Arc<Record> {
        self.opened.records.borrow()[file].1.clone()
    }

    fn path(&self, file: File) -> PathBuf {
        self.opened.records.borrow()[file].0.clone()
    }

    pub fn is_fortran(&self) -> bool {
        self.facts.language.is_fortran()
    }

    fn open(&self, (path, language): (&Path, Language)) -> File {
        let known = self.opened.records.borrow().iter().position(|(it, _)| it.as_os_str() == path.as_os_str());
        known.unwrap_or_else(|| {
            let record = self.facts.digest_of(path, language, Record::read);
            let mut records = self.opened.records.borrow_mut();
            records.push((path.to_owned(), record));
            records.len() - 1
        })
    }

    /// Whether the project is a whole program, and not a library.
    pub fn has_main_program(&self) -> bool {
        self.record(OWN).procedures.iter().any(is_main)
            || self.facts.index().0.main_programs(self.is_fortran()).next().is_some()
    }

    /// The files that spell a name, with the file at hand. None if they are too many.
    pub fn that_mention(&self, name: &str) -> Option<Vec<File>> {
        let (index, home) = self.facts.index();
        let paths = Some(index.files_that_mention(self.is_fortran(), name, home));
        let paths = paths.filter(|it| it.len() <= MAX_FILES_OF_A_NAME)?;
        Some(std::iter::once(OWN).chain(paths.into_iter().map(|it| self.open(it))).collect())
    }

    /// The names that Fortran's modules give to something, by renaming it or binding it to a type. In order.
    pub fn renames_of(&self, key: &str) -> Vec<String> {
        let renames = self.is_fortran().then(|| self.facts.index().0.renames()).into_iter().flatten();
        let mut names = Vec::from_iter(renames.filter(|it| it.1 == key && it.0 != key).map(|it| it.0.to_owned()));
        names.sort();
        names
    }

    pub fn callers(&self, file: File, procedure: &Procedure) -> Rc<Callers> {
        let known = self.opened.callers.borrow().get(&(file, procedure.span.start)).cloned();
        known.unwrap_or_else(|| {
            let callers = Rc::new(self.find_callers(file, procedure));
            self.opened.callers.borrow_mut().insert((file, procedure.span.start), callers.clone());
            callers
        })
    }

    fn find_callers(&self, home: File, procedure: &Procedure) -> Callers {
        let mut found = Callers::default();
        if is_main(procedure) {
            return found;
        }
        let is_internal = |it: &Procedure| it.span != procedure.span && it.span.contains(procedure.span);
        let is_internal = self.record(home).procedures.iter().any(is_internal);
        let mut pending = Vec::from_iter((procedure.kind == ProcedureKind::Function).then(|| procedure.key.clone()));
        let mut seen: HashSet<String> = pending.iter().cloned().collect();
        while let Some(name) = pending.pop() {
            let files = if is_internal { Some(vec![home]) } else { self.that_mention(&name) };
            found.doubt = found.doubt.max(files.is_none().then_some(Doubt::TooFar));
            let mut names = self.renames_of(&name);
            for file in files.unwrap_or_else(|| vec![home]) {
                let record = self.record(file);
                // C++ has overloads and methods, so there a namesake hides nothing.
                let has_its_own = file != home
                    && self.facts.language != Language::Cpp
                    && record.procedures.iter().any(|it| it.key == name);
                if !has_its_own {
                    found.calls.extend(record.calls_of.get(&name).into_iter().flatten().map(|&call| (file, call)));
                    found.doubt = found.doubt.max(record.pointed_to.contains(&name).then_some(Doubt::Callers));
                    names.extend(record.other_names.get(&name).into_iter().flatten().cloned());
                }
            }
            pending.extend(names.into_iter().filter(|it| seen.insert(it.clone())));
        }
        if found.calls.is_empty() && found.doubt.is_none() {
            found.doubt = Some(Doubt::Callers);
        }
        found
    }

    /// The procedures that a call of this key in a file may reach, each with its position in its file.
    pub fn callees(&self, from: File, key: &str) -> Rc<[(File, usize)]> {
        let known = self.opened.callees.borrow().get(&(from, key.to_owned())).cloned();
        known.unwrap_or_else(|| {
            let index = self.facts.index().0;
            let mut found = self.definitions(from, key);
            if found.is_empty() && self.is_fortran() {
                let mut bound = Vec::from_iter(index.renames().filter(|it| it.0 == key).map(|it| it.1));
                bound.sort_unstable();
                found.extend(bound.into_iter().flat_map(|it| self.definitions(from, it)));
            }
            let found: Rc<[_]> = found.into();
            self.opened.callees.borrow_mut().insert((from, key.to_owned()), found.clone());
            found
        })
    }

    fn definitions(&self, from: File, key: &str) -> Vec<(File, usize)> {
        let in_file = |file: File| {
            let record = self.record(file);
            let positions = (0..record.procedures.len()).filter(|&it| record.procedures[it].key == key);
            Vec::from_iter(positions.map(|position| (file, position)))
        };
        let own = in_file(from);
        if !own.is_empty() {
            return own;
        }
        let mut paths = self.facts.index().0.files_that_define(self.is_fortran(), key, &self.path(from));
        if paths.is_empty() && !self.is_fortran() {
            // The index does not list what is `static`, which a header may define.
            let includes = self.facts.index().0.files_that_mention(false, key, &self.path(from));
            let is_header = |path: &Path| path.extension().is_some_and(|it| it.as_encoded_bytes().starts_with(b"h"));
            paths.extend(includes.into_iter().filter(|(path, _)| is_header(path)));
        }
        paths.into_iter().take(MAX_FILES_OF_A_NAME).flat_map(|it| in_file(self.open(it))).collect()
    }
}

pub fn is_main(procedure: &Procedure) -> bool {
    procedure.kind == ProcedureKind::Program || procedure.key == "main"
}
