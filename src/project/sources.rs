//! The files that declarations are looked up in.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;

use accomp_translator::{Language, STACK_SIZE, Summary, is_source_path};
use foldhash::{HashMap, HashSet};
use ignore::{DirEntry, WalkBuilder};

use super::cache::Cache;
use super::{Listing, Projects, Tree};
use crate::builds::{Database, Script};
use crate::files::{self, Results, paths};
use crate::settings::Excludes;

/// Fewer files are read faster than their cache.
const FILES_WORTH_A_CACHE: usize = 100;

type Includers = Vec<(PathBuf, Language)>;

/// What an index depends on, beside its tree. Files that agree in both share one.
#[derive(PartialEq)]
pub struct Search {
    pub include_folders: Vec<PathBuf>,
    pub defines: Vec<(String, String)>,
    pub undefined: Vec<String>,
    pub database: Option<Arc<Database>>,
    pub is_preprocessed: bool,
    pub guard: Option<String>,
    pub max_file_size: usize,
}

pub struct ProjectFiles {
    pub search: Search,
    /// The first file that asked for it. A command that reads no other file never needs the tree.
    member: PathBuf,
    tree: OnceLock<Tree>,
    cache: OnceLock<Option<Cache>>,
    summaries: Mutex<HashMap<PathBuf, Option<Arc<Summary>>>>,
    projects: Arc<Projects>,
    excludes: Arc<Excludes>,
    contents: OnceLock<Contents>,
    fragments: Mutex<HashMap<PathBuf, Vec<PathBuf>>>,
    /// The build files of each folder.
    scripts: Mutex<HashMap<PathBuf, Arc<[Script]>>>,
    included: OnceLock<BTreeMap<PathBuf, Vec<(PathBuf, Language)>>>,
}

struct Contents {
    sources: Vec<PathBuf>,
    listed: Vec<PathBuf>,
    /// The listed and the ignored files, since any file may be included, whatever its suffix.
    by_name: OnceLock<HashMap<OsString, Vec<PathBuf>>>,
    ignored: HashSet<PathBuf>,
    /// What `--out-dir` wrote.
    results: HashSet<PathBuf>,
}

impl ProjectFiles {
    pub fn new(member: &Path, search: Search, projects: Arc<Projects>, excludes: Arc<Excludes>) -> Self {
        let (tree, cache, summaries, contents, fragments, scripts, included) = Default::default();
        Self {
            search,
            member: member.to_owned(),
            tree,
            cache,
            summaries,
            projects,
            excludes,
            contents,
            fragments,
            scripts,
            included,
        }
    }

    pub fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| self.projects.tree_of(&self.member))
    }

    /// See [`Projects::top`].
    pub fn top(&self, file: &Path) -> PathBuf {
        self.projects.top(file)
    }

    /// The same for the whole of a run.
    pub fn summary(&self, path: &Path) -> Option<Arc<Summary>> {
        let known = self.summaries.lock().unwrap_or_else(PoisonError::into_inner).get(path).cloned();
        known.unwrap_or_else(|| {
            let summary = self.projects.summaries.of(path, self.search.max_file_size);
            self.summaries.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned(), summary.clone());
            summary
        })
    }

    /// The sources, for a caller that goes on to ask for the summaries of them all.
    pub fn sources_to_search(&self) -> &[PathBuf] {
        self.cache.get_or_init(|| {
            let cache = self.projects.uses_cache.then(|| Cache::of(&self.projects.name_of(&self.member)))??;
            let confirm = |stored: Vec<u8>| {
                self.projects.summaries.load(&stored).iter().for_each(|path| drop(self.summary(path)));
            };
            // Listing a checkout takes as long, and mostly waits for git. Without a thread, the files are read anew.
            let count = thread::scope(|scope| {
                let _ = cache.read().map(|stored| {
                    thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, move || confirm(stored))
                });
                self.sources().len()
            });
            (count >= FILES_WORTH_A_CACHE).then_some(cache)
        });
        self.sources()
    }

    pub fn keep_summaries(&self) {
        if let Some(Some(cache)) = self.cache.get()
            && let Some(bytes) = self.projects.summaries.news(self.sources())
        {
            // The next run then only takes longer.
            let _ = cache.write(&bytes);
        }
    }

    /// What is excluded or ignored may still declare names, so it is among them.
    pub fn sources(&self) -> &[PathBuf] {
        &self.contents().sources
    }

    pub fn read(&self, path: &Path) -> Option<Vec<u8>> {
        files::read_at_most(path, self.search.max_file_size).ok()?
    }

    /// From the strongest sign that a build uses `definer` to the weakest.
    pub fn rank(&self, user: &Path, definer: &Path) -> u8 {
        let Contents { ignored, results, .. } = self.contents();
        let doubts = [
            !self.search.include_folders.iter().any(|folder| definer.parent() == Some(folder)),
            self.excludes.covers(definer) && !self.excludes.covers(user),
            results.contains(definer) != results.contains(user),
            !self.projects.are_together(user, definer),
            self.tree().ignored.as_ref().is_some_and(|folder| !definer.starts_with(folder)),
            ignored.contains(definer) != ignored.contains(user),
            !self.is_built_with(user, definer),
        ];
        doubts.into_iter().fold(0, |rank, doubt| rank * 2 + u8::from(doubt))
    }

    /// Whether the compile commands, or else the build files beside `user`, have both files.
    fn is_built_with(&self, user: &Path, other: &Path) -> bool {
        if let Some(database) = self.search.database.as_ref().filter(|it| it.compiles(user)) {
            return database.compiles(other);
        }
        let folder = paths::folder_of(user);
        let mut known = self.scripts.lock().unwrap_or_else(PoisonError::into_inner);
        let scripts = known.entry(folder.to_owned()).or_insert_with(|| Script::all_in(folder).into()).clone();
        drop(known);
        scripts.iter().any(|script| script.names(other) && script.names(user))
    }

    /// The path from the folder that holds the whole project.
    pub fn name(&self, path: &Path) -> String {
        let Tree { whole, levels, guesses, .. } = self.tree();
        let folders = whole.iter().chain(levels).chain(guesses).cloned();
        let top = folders.reduce(|one, other| paths::common_start(&one, &other)).unwrap_or_default();
        paths::from(&top, path).display().to_string()
    }

    pub fn find_include(&self, from: &Path, name: &str) -> Option<PathBuf> {
        self.on_search_path(from, name).or_else(|| self.nearest(from, Path::new(name)))
    }

    pub fn on_search_path(&self, from: &Path, name: &str) -> Option<PathBuf> {
        let folders = self.search.include_folders.iter().map(PathBuf::as_path);
        let mut on_path = [paths::folder_of(from)].into_iter().chain(folders).map(|folder| folder.join(name));
        on_path.find(|file| file.is_file()).map(|file| paths::real(&file))
    }

    /// The files that a file includes, other than the headers of C and C++: they are parts of it.
    pub fn fragments_of(&self, path: &Path) -> Vec<PathBuf> {
        let known = self.fragments.lock().unwrap_or_else(PoisonError::into_inner).get(path).cloned();
        known.unwrap_or_else(|| {
            let is_fortran =
                path.extension().and_then(|it| Language::from_suffix(it.to_str()?)).is_some_and(Language::is_fortran);
            let is_header = |name: &&str| {
                let suffix = Path::new(name).extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
                is_source_path(Path::new(name)) && (suffix.starts_with('h') || suffix == "cuh")
            };
            let summary = self.summary(path).unwrap_or_default();
            let names = summary.included_names().filter(|name| is_fortran || !is_header(name));
            let found: Vec<PathBuf> = names.filter_map(|name| self.find_include(path, name)).collect();
            self.fragments.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned(), found.clone());
            found
        })
    }

    /// The files that include a fragment, each with its language. Those that are excluded count only if all are.
    pub fn includers(&self, fragment: &Path) -> Vec<(PathBuf, Language)> {
        let (excluded, others) = self.includers_by_exclusion(fragment);
        if others.is_empty() { excluded } else { others }
    }

    fn includers_by_exclusion(&self, fragment: &Path) -> (Includers, Includers) {
        let all = self.included().get(fragment).into_iter().flatten();
        let alike = all.filter(|(file, _)| self.is_result(file) == self.is_result(fragment)).cloned();
        alike.partition(|(file, _)| self.excludes.covers(file) && !self.excludes.covers(fragment))
    }

    /// The language of the first source that includes a file.
    pub fn language_by_includer(&self, file: &Path) -> Option<Language> {
        self.includers_by_exclusion(file).1.first().map(|&(_, language)| language)
    }

    /// With those that are ignored, hidden or of an unknown kind, which takes a walk of its own.
    pub fn all_files(&self) -> BTreeSet<PathBuf> {
        let walk = |folder: &PathBuf| {
            WalkBuilder::new(folder).standard_filters(false).filter_entry(|it| it.file_name() != ".git").build()
        };
        let walked = self.tree().whole.iter().flat_map(walk).flatten().map(DirEntry::into_path);
        let listed = self.contents().by_name().values().flatten().chain(self.sources()).cloned();
        walked.chain(listed).collect()
    }

    /// The includers of each fragment.
    fn included(&self) -> &BTreeMap<PathBuf, Vec<(PathBuf, Language)>> {
        self.included.get_or_init(|| {
            let language_of = |source: &PathBuf| {
                self.fragments_of(source).first()?;
                Some((source.clone(), self.summary(source)?.language?))
            };
            let mut pending: VecDeque<(PathBuf, Language)> =
                self.sources_to_search().iter().filter_map(language_of).collect();
            let mut included: BTreeMap<PathBuf, Vec<(PathBuf, Language)>> = BTreeMap::new();
            while let Some((includer, language)) = pending.pop_front() {
                for fragment in self.fragments_of(&includer) {
                    if !is_source_path(&fragment) && !included.contains_key(&fragment) {
                        pending.push_back((fragment.clone(), language));
                    }
                    included.entry(fragment).or_default().push((includer.clone(), language));
                }
            }
            included.values_mut().for_each(Vec::dedup);
            included
        })
    }

    /// Whether `--out-dir` wrote the file.
    pub fn is_result(&self, file: &Path) -> bool {
        self.contents().results.contains(file)
    }

    pub fn is_ignored(&self, file: &Path) -> bool {
        let namesakes = file.file_name().and_then(|name| self.contents().by_name().get(name));
        self.contents().ignored.contains(file) || !namesakes.into_iter().flatten().any(|it| it == file)
    }

    fn contents(&self) -> &Contents {
        self.contents.get_or_init(|| {
            let Tree { whole, levels, guesses, .. } = self.tree();
            let mut listed = self.projects.files_in(self.tree());
            let in_whole_folders = listed.len();
            let if_small = |folder: &Path| {
                Listing::of_small_folder(folder).map(|it| it.under(folder).to_vec()).unwrap_or_default()
            };
            listed.extend(guesses.iter().flat_map(|folder| if_small(folder)));
            listed.extend(
                levels.iter().chain(&self.search.include_folders).flat_map(|it| files::level(it)).map(|it| it.0),
            );
            let mut links = self.projects.links_in(self.tree());
            links.extend(listed[in_whole_folders..].iter().filter(|file| file.is_symlink()).cloned());
            let links = links.iter().filter(|link| !is_source_path(link) && link.is_dir());
            let is_new = |target: &PathBuf| whole.iter().all(|it| !it.starts_with(target) && !target.starts_with(it));
            let linked: BTreeSet<PathBuf> = links.map(|link| paths::real(link)).filter(is_new).collect();
            listed.extend(linked.iter().flat_map(|folder| if_small(folder)));
            Contents::of(listed)
        })
    }

    /// The likeliest file whose path ends in `name`, and among those the nearest to `from`. A tie has no answer.
    fn nearest(&self, from: &Path, name: &Path) -> Option<PathBuf> {
        let tail: PathBuf =
            name.components().skip_while(|part| matches!(part, Component::CurDir | Component::ParentDir)).collect();
        let namesakes = self.contents().by_name().get(tail.file_name()?)?.iter().filter(|file| file.ends_with(&tail));
        // A name such as `vector` or `random` is more likely the compiler's header than a script of the project.
        let namesakes = namesakes.filter(|file| file.extension().is_some() && file.is_file());
        let mut ranked: Vec<_> =
            namesakes.map(|it| ((self.rank(from, it), distance(from, it)), paths::real(it))).collect();
        ranked.sort();
        ranked.dedup();
        match ranked.as_slice() {
            [(first, _), (second, _), ..] if first == second => None,
            _ => ranked.into_iter().next().map(|(_, file)| file),
        }
    }
}

impl Contents {
    /// Sources that the build generates are often ignored, so each folder with a listed source is read whole.
    fn of(listed: Vec<PathBuf>) -> Self {
        // Paths compare and hash part by part, and their bytes far faster.
        let is_listed: HashSet<&OsStr> =
            listed.iter().filter(|it| is_source_path(it)).map(|it| it.as_os_str()).collect();
        let folders: HashSet<&OsStr> = is_listed.iter().map(|it| paths::folder_of(Path::new(it)).as_os_str()).collect();
        let folders: BTreeSet<&Path> = folders.into_iter().map(Path::new).collect();
        let (mut sources, mut ignored) = (Vec::new(), HashSet::default());
        for (file, kind) in folders.iter().flat_map(|folder| files::level(folder)).filter(|it| is_source_path(&it.0)) {
            if !is_listed.contains(file.as_os_str()) {
                ignored.insert(file.clone());
            }
            sources.push(if kind.is_symlink() { paths::real(&file) } else { file });
        }
        sources.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        sources.dedup_by(|one, other| one.as_os_str() == other.as_os_str());
        let around: BTreeSet<&Path> = folders.iter().flat_map(|folder| folder.ancestors()).collect();
        let results =
            around.into_iter().filter_map(|folder| Results::read(folder).ok()).flat_map(|it| it.paths()).collect();
        Self { sources, listed, by_name: OnceLock::new(), ignored, results }
    }

    fn by_name(&self) -> &HashMap<OsString, Vec<PathBuf>> {
        self.by_name.get_or_init(|| {
            let mut by_name: HashMap<OsString, Vec<PathBuf>> = HashMap::default();
            for file in self.listed.iter().chain(&self.ignored) {
                by_name.entry(file.file_name().unwrap_or_default().to_owned()).or_default().push(file.clone());
            }
            by_name
        })
    }
}

/// The steps up from one file, then the steps down to the other.
fn distance(from: &Path, to: &Path) -> (usize, usize) {
    let shared = paths::common_start(from, to).iter().count();
    (from.iter().skip(shared).count(), to.iter().skip(shared).count())
}
