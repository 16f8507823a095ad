//! The settings and the project of each file of a run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use accomp_mappings::{Code, Severity};

use crate::builds::{Compilation, Database, Reliance};
use crate::files::paths;
use crate::output::Message;
use crate::project::{ProjectFiles, Projects, Search};
use crate::settings::{Discovery, Excludes, Settings};

#[derive(Clone)]
pub struct Scope {
    pub settings: Arc<Settings>,
    pub files: Arc<ProjectFiles>,
}

pub struct Scopes<'a> {
    discovery: &'a Discovery,
    projects: &'a Arc<Projects>,
    excludes: &'a Arc<Excludes>,
    /// Puts the command's flags over the settings of an `accomp.toml`.
    flags: &'a (dyn Fn(&mut Settings) + Sync),
    by_folder: HashMap<PathBuf, Option<Scope>>,
    /// By the folder, for files with compile commands.
    by_compilation: HashMap<(PathBuf, Compilation), Scope>,
    /// By their paths. None if one is faulty.
    databases: HashMap<PathBuf, Option<Arc<Database>>>,
    /// What the build files in each folder say.
    reliances: HashMap<PathBuf, Option<Reliance>>,
    /// By the folder of the `accomp.toml`. None if that file is faulty.
    settings: HashMap<Option<PathBuf>, Option<Arc<Settings>>>,
    pub project_files: Vec<Arc<ProjectFiles>>,
    pub problems: Vec<Message>,
}

impl<'a> Scopes<'a> {
    pub fn new(
        discovery: &'a Discovery,
        projects: &'a Arc<Projects>,
        excludes: &'a Arc<Excludes>,
        flags: &'a (dyn Fn(&mut Settings) + Sync),
    ) -> Self {
        let (by_folder, by_compilation, databases, reliances, settings, project_files, problems) = Default::default();
        Self {
            discovery,
            projects,
            excludes,
            flags,
            by_folder,
            by_compilation,
            databases,
            reliances,
            settings,
            project_files,
            problems,
        }
    }

    /// `file` is a real path. None if its `accomp.toml` is faulty, or the compile commands that the user names.
    pub fn of(&mut self, file: &Path) -> Option<Scope> {
        let folder = paths::folder_of(file);
        if !self.by_folder.contains_key(folder) {
            let scope = self.of_folder(file);
            self.by_folder.insert(folder.to_owned(), scope);
        }
        let shared = self.by_folder.get(folder)?.clone()?;
        let Some(database) = &shared.files.search.database else { return Some(shared) };
        let key = (folder.to_owned(), database.compilation(file));
        if !self.by_compilation.contains_key(&key) {
            let mut settings = Settings::clone(&shared.settings);
            settings.add(key.1.clone());
            let files = self.files_of(file, &settings, Some(database.clone()));
            self.by_compilation.insert(key.clone(), Scope { settings: Arc::new(settings), files });
        }
        self.by_compilation.get(&key).cloned()
    }

    fn of_folder(&mut self, file: &Path) -> Option<Scope> {
        let (mut settings, top) = (self.settings_of(file)?, self.projects.top(file));
        let database = match &settings.compile_commands {
            Some(path) => Some(self.database(path, Severity::Error)?),
            None => Database::find(&top).and_then(|path| self.database(&paths::shown(&path), Severity::Warning)),
        };
        // A configuration for the host does not tell what the offload build relies on.
        let known = database.as_ref().map(|it| it.reliance.clone()).filter(|it| it.offloads_standard_loops.is_some());
        let mut folders = paths::folder_of(file).ancestors().take_while(|it| it.starts_with(&top));
        let mut of_folder =
            |it: &Path| self.reliances.entry(it.to_owned()).or_insert_with(|| Reliance::of_folder(it)).clone();
        if let Some(reliance) = known.or_else(|| folders.find_map(&mut of_folder)).filter(|it| *it != settings.reliance)
        {
            Arc::make_mut(&mut settings).reliance = reliance;
        }
        Some(Scope { files: self.files_of(file, &settings, database), settings })
    }

    /// One that the user did not ask for may be left over from another machine, and is then no reason to stop.
    fn database(&mut self, path: &Path, severity: Severity) -> Option<Arc<Database>> {
        let mut read =
            || Database::read(path).map_err(|problem| self.problems.push(Message { severity, ..*problem })).ok();
        self.databases.entry(path.to_owned()).or_insert_with(|| read().map(Arc::new)).clone()
    }

    fn settings_of(&mut self, file: &Path) -> Option<Arc<Settings>> {
        let found = self.discovery.nearest(file);
        let entry = self.settings.entry(found.as_ref().map(|found| found.folder.clone()));
        let settings = entry.or_insert_with(|| {
            let mut settings = match found.as_ref().map(|found| &found.file) {
                None => Settings::default(),
                Some(Ok(file)) => file.settings.clone(),
                Some(Err(problems)) => {
                    self.problems.extend_from_slice(problems);
                    return None;
                }
            };
            (self.flags)(&mut settings);
            for folder in settings.include_folders.iter().filter(|folder| !folder.is_dir()) {
                if self.problems.iter().all(|known| known.path != *folder) {
                    self.problems.push(missing(folder));
                }
            }
            if settings.guard.is_some() && settings.keeps_source {
                let text =
                    "`--guard` cannot be used with `--keep`, under which each model's own macro chooses its lines";
                self.problems
                    .push(Message::new(Code::InvalidSettings, &paths::shown(file), text).help("leave one of them out"));
                return None;
            }
            if let Some(link) = settings.support_folder.as_deref().and_then(|folder| self.projects.link_out(folder)) {
                let help = "give the folder for support files by its real path";
                self.problems.push(Message::file_error(&link, "this link leads out of the project").help(help));
                return None;
            }
            Some(Arc::new(settings))
        });
        settings.clone()
    }

    fn files_of(&mut self, file: &Path, settings: &Settings, database: Option<Arc<Database>>) -> Arc<ProjectFiles> {
        let search = Search {
            include_folders: settings.include_folders.iter().map(|folder| paths::real(folder)).collect(),
            defines: settings.defines.clone(),
            undefined: settings.undefined.clone(),
            database,
            is_preprocessed: settings.is_preprocessed,
            guard: settings.guard.clone(),
            max_file_size: settings.max_file_size(),
        };
        let known = self
            .project_files
            .iter()
            .find(|known| known.search == search && *known.tree() == self.projects.tree_of(file))
            .cloned();
        known.unwrap_or_else(|| {
            let files = ProjectFiles::new(file, search, self.projects.clone(), self.excludes.clone());
            self.project_files.push_mut(Arc::new(files)).clone()
        })
    }
}

/// It is no error, since the build may have yet to make the folder.
fn missing(folder: &Path) -> Message {
    let reason = if folder.exists() { "is no folder" } else { "does not exist" };
    Message::file_warning(folder, format!("the include folder `{}` {reason}", folder.display()))
        .help("correct the path after `-I`, or under `include` in accomp.toml")
}
