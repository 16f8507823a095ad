//! The project that a file belongs to, and the files that it holds. All paths here are absolute and free of links.

mod cache;
mod listing;
mod sources;
mod summaries;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use crate::files::paths;
use crate::settings;
pub use cache::cache_folder;
pub use listing::Listing;
pub use sources::{ProjectFiles, Search};
pub use summaries::Summaries;

/// Looks at each folder once.
pub struct Projects {
    /// The named folders, and those of the named files, that have no root. Together they are one project.
    rootless: Tree,
    named: Vec<PathBuf>,
    roots: Mutex<HashMap<PathBuf, Option<Root>>>,
    listings: Mutex<HashMap<PathBuf, Arc<Listing>>>,
    summaries: Arc<Summaries>,
    /// The run is of single files, as a save is, and would spend most of its time on the summaries of the others.
    uses_cache: bool,
}

#[derive(Clone)]
struct Root {
    /// The folder of the nearest `accomp.toml`, or else the checkout.
    folder: PathBuf,
    /// The project around that one, as for a subfolder with settings of its own. It supplies what the inner one lacks.
    outermost: PathBuf,
}

/// The folders that declarations are read from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tree {
    whole: Vec<PathBuf>,
    /// The ignored folder that holds the file at hand, such as a scratch copy of the sources.
    ignored: Option<PathBuf>,
    /// Without their subfolders.
    levels: Vec<PathBuf>,
    /// Folders that may be the root of a project that marks none. They are read unless they are very large.
    guesses: Vec<PathBuf>,
}

impl Projects {
    /// `kept` are the summaries of a program that lives on between runs.
    pub fn new(named: &[PathBuf], kept: Option<Arc<Summaries>>) -> Self {
        let named: Vec<PathBuf> = named.iter().map(|path| as_named(path)).collect();
        let uses_cache = kept.is_none() && !named.iter().any(|path| path.is_dir());
        let ((rootless, roots, listings), summaries) = (Default::default(), kept.unwrap_or_default());
        let mut projects = Self { rootless, named, roots, listings, summaries, uses_cache };
        let (mut tree, here) = (Tree::default(), paths::working_folder());
        for path in &projects.named {
            let (folder, list) = if path.is_dir() {
                (path.as_path(), &mut tree.whole)
            } else {
                (paths::folder_of(path), &mut tree.levels)
            };
            if projects.root(folder).is_none() {
                list.push(folder.to_owned());
                tree.guesses.push(if folder.starts_with(&here) { here.clone() } else { folder.to_owned() });
            }
        }
        for list in [&mut tree.whole, &mut tree.levels, &mut tree.guesses] {
            list.sort();
            list.dedup();
        }
        tree.guesses.retain(|folder| !tree.whole.contains(folder) && !paths::is_open_to_all(folder));
        projects.rootless = tree;
        projects
    }

    /// The folder that a file's project starts at. Without a root, that is the named folder that holds it, or its own.
    pub fn top(&self, file: &Path) -> PathBuf {
        let folder = paths::folder_of(file);
        let named = || {
            self.rootless.whole.iter().chain(&self.rootless.guesses).filter(|it| file.starts_with(it)).min().cloned()
        };
        self.root(folder).map(|it| it.folder).or_else(named).unwrap_or_else(|| folder.to_owned())
    }

    /// Whether `other` lies in the project of `file`.
    pub fn are_together(&self, file: &Path, other: &Path) -> bool {
        match self.root(paths::folder_of(file)) {
            Some(root) => other.starts_with(root.folder),
            None => self.rootless.whole.iter().chain(&self.rootless.levels).any(|folder| other.starts_with(folder)),
        }
    }

    /// Whether a run may follow a link, or an include, from `from` to `to` and write there.
    pub fn may_follow(&self, from: &Path, to: &Path) -> bool {
        self.are_together(from, to) || self.named.iter().any(|path| to.starts_with(path) && !from.starts_with(path))
    }

    /// The link among the parts of a named path that leads out of a project with a root.
    pub fn link_out(&self, path: &Path) -> Option<PathBuf> {
        let real = paths::real(path);
        let path = paths::tidy(path);
        let leads_out = |link: &&Path| {
            link.is_symlink()
                && self.root(&paths::real(paths::folder_of(link))).is_some_and(|it| !real.starts_with(it.outermost))
        };
        path.ancestors().find(leads_out).map(Path::to_owned)
    }

    /// A text that tells the project of a file from others.
    fn name_of(&self, file: &Path) -> String {
        match self.root(paths::folder_of(file)) {
            Some(root) => root.outermost.display().to_string(),
            None => format!("{:?}", self.rootless),
        }
    }

    pub fn tree_of(&self, file: &Path) -> Tree {
        let folder = paths::folder_of(file);
        let Some(Root { folder: root, outermost }) = self.root(folder) else { return self.rootless.clone() };
        let listing = self.listing(&outermost);
        let inside = folder.ancestors().take_while(|folder| *folder != outermost);
        let ignored = inside.take_while(|folder| listing.under(folder).is_empty()).last().map(Path::to_owned);
        match ignored.as_ref().is_some_and(|ignored| root.starts_with(ignored)) {
            // The project around it wants nothing to do with it.
            true => Tree { whole: vec![root], ..Tree::default() },
            false => Tree { whole: vec![outermost], ignored, ..Tree::default() },
        }
    }

    /// A listing that has the files of a folder, and perhaps more. A folder that is ignored as a whole is listed anyway.
    pub fn listing(&self, folder: &Path) -> Arc<Listing> {
        let known = self.listings.lock().unwrap_or_else(PoisonError::into_inner).get(folder).cloned();
        known.unwrap_or_else(|| {
            let listing = match checkout_of(folder) {
                Some(checkout) if checkout == folder => Listing::of_checkout(folder).map(Arc::new),
                Some(checkout) => Some(self.listing(checkout)).filter(|it| !it.under(folder).is_empty()),
                None => None,
            };
            let listing = listing.unwrap_or_else(|| Arc::new(Listing::of_folder(folder)));
            self.listings.lock().unwrap_or_else(PoisonError::into_inner).insert(folder.to_owned(), listing.clone());
            listing
        })
    }

    /// The files in the folders that count whole.
    pub fn files_in(&self, tree: &Tree) -> Vec<PathBuf> {
        tree.whole.iter().chain(&tree.ignored).flat_map(|folder| self.listing(folder).under(folder).to_vec()).collect()
    }

    /// Those of them that are links.
    fn links_in(&self, tree: &Tree) -> Vec<PathBuf> {
        tree.whole.iter().chain(&tree.ignored).flat_map(|folder| self.listing(folder).links_under(folder)).collect()
    }

    fn root(&self, folder: &Path) -> Option<Root> {
        let mut roots = self.roots.lock().unwrap_or_else(PoisonError::into_inner);
        roots.entry(folder.to_owned()).or_insert_with(|| find_root(folder)).clone()
    }
}

/// A named link to a folder stands for that folder. A named link to a file is a file of the folder that holds it.
fn as_named(path: &Path) -> PathBuf {
    if path.is_dir() { paths::real(path) } else { paths::place(path) }
}

pub fn checkout_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_checkout(folder))
}

fn is_checkout(folder: &Path) -> bool {
    folder.join(".git").exists()
}

fn find_root(start: &Path) -> Option<Root> {
    let mut checkouts = start.ancestors().filter(|folder| is_checkout(folder));
    let nearest = checkouts.next();
    // A submodule belongs to the checkout around it. Any other checkout in a checkout stands by itself.
    let checkout = checkouts.take_while(|outer| outer.join(".gitmodules").exists()).last().or(nearest);
    let mut with_settings = start.ancestors().filter(|folder| settings::are_in(folder));
    let folder = with_settings.next().or(nearest)?;
    let outermost = match checkout {
        Some(checkout) if folder.starts_with(checkout) => checkout,
        Some(_) => folder,
        None => with_settings.last().unwrap_or(folder),
    };
    Some(Root { folder: folder.to_owned(), outermost: outermost.to_owned() })
}
