//! The rules that hold in a project, from the config, from what the person has saved, and from the project's own
//! files, and the boundary that they give a session.

mod boundary;
mod claude;
mod folders;
mod gather;
mod generated;
mod hooks;
mod inner;
mod named_programs;
mod namesakes;
mod saved;
mod trust;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::config::{Config, Edit};
use base::policy::{Paths, Project, Rule, Rules, resolve};
use harness_api::{ErrorCode, Failure, Locations, RuleSource};
use parking_lot::Mutex;
use session_store::record::{Folder, Mode};

use self::boundary::DeniedPaths;
pub use self::boundary::{Boundary, Connection, Terms, Verdict};
pub use self::claude::SeenSettings;
pub use self::hooks::ProjectHooks;
pub use self::inner::SeenRepositories;
pub use self::namesakes::NamedServer;
use self::saved::{Entry, Saved};
pub use self::trust::OwnFiles;
use crate::boundary::sandbox::{Limits, Sandbox};
use crate::io::environment::Environment;
use crate::io::failure::invalid;
use crate::io::files;
use crate::io::process::writable;

pub struct Permissions {
    locations: Locations,
    saved: Saved,
    sandbox: Arc<Sandbox>,
    /// The folders that are shared with paired devices.
    shared: Mutex<Vec<PathBuf>>,
}

/// Who acts, and where.
pub struct Scope<'a> {
    pub project: Project,
    pub cwd: &'a Path,
    /// The session's own folder for long output and temporary files.
    pub spool: &'a Path,
    pub settings: &'a SeenSettings,
    pub repositories: &'a SeenRepositories,
    /// The seq at which the root session's turn began, if one is running.
    pub turn: Option<u64>,
    pub mode: Mode,
    pub folders: &'a [Folder],
    pub config: &'a Config,
    /// Allow rules for this turn alone.
    pub allow: &'a [String],
    pub env: &'a Environment,
}

impl Permissions {
    pub fn new(locations: &Locations) -> Self {
        let sandbox = Arc::default();
        Self { saved: Saved::new(&locations.home), sandbox, locations: locations.clone(), shared: Mutex::default() }
    }

    /// A device can name any folder in a shared one as its project. So a shared folder counts as a project around all that
    /// is in it, as a repository does, and the deny rules that start there hold throughout.
    pub fn set_shared_folders(&self, folders: Vec<PathBuf>) {
        *self.shared.lock() = folders;
    }

    fn shared_around(&self, project: &Project) -> Vec<PathBuf> {
        let is_around = |folder: &&PathBuf| project.root.starts_with(folder) || project.main.starts_with(folder);
        self.shared.lock().iter().filter(is_around).cloned().collect()
    }

    pub fn boundary(&self, scope: Scope<'_>) -> Result<Arc<Boundary>, Failure> {
        let env = scope.env;
        let boundary = self.unlisted(scope)?;
        boundary.written_places().iter().for_each(|place| writable::add(place, env));
        Ok(Arc::new(boundary))
    }

    /// The boundary that a new session in this folder would have. Nothing may be run within it.
    pub fn preview(&self, cwd: &Path, config: &Config, env: &Environment) -> Result<Boundary, Failure> {
        self.unlisted(Scope {
            project: Project::find(cwd),
            cwd,
            spool: &self.locations.home.join("skills"),
            settings: &SeenSettings::default(),
            repositories: &SeenRepositories::default(),
            turn: None,
            mode: Mode::ReadOnly,
            folders: &[],
            config,
            allow: &[],
            env,
        })
    }

    /// A boundary whose writable places are not yet listed as such.
    fn unlisted(&self, scope: Scope<'_>) -> Result<Boundary, Failure> {
        let Scope { project, cwd, spool, settings, repositories, turn, mode, folders, config, allow, env } = scope;
        let mut paths = self.paths(project, spool, env);
        let user = paths.user.as_deref();
        let shared = self.shared_around(&paths.project);
        let settings = settings.with(claude::read_all(&paths.project, &shared, cwd, user)?, turn, cwd)?;
        let mut gathered = self.gather(&paths.project, cwd, folders, config, user, &settings)?;
        let trees = gather::trees(&paths.project, folders);
        gathered.denials.extend(repositories.denials(&config.permissions, &trees, turn));
        gathered.deny_copies(&paths.project, env, user);
        let mut rules = Rules { allow: check_rules(allow)?, deny: Vec::new() };
        gathered.by_source.into_iter().for_each(|(_, more)| rules.extend(more));
        let for_commands = DeniedPaths::new(&gathered.denials, user)?;
        let denied = if gathered.generated.is_empty() {
            for_commands.clone()
        } else {
            DeniedPaths::new(&[gathered.denials, gathered.generated].concat(), user)?
        };
        let DeniedPaths { unreadable, unwritable } = for_commands;
        paths.settings = settings.into_iter().map(|file| file.real).collect();
        let temporary = spool.join("tmp");
        let limits = Limits { unreadable, unwritable, ..self.limits(paths, config, folders, temporary, env) };
        Ok(Boundary::new(mode, cwd, rules, denied, limits, self.sandbox.clone(), env.clone()))
    }

    /// The sandbox for a repository's commit hooks. They must see all that is committed, and their output goes to the
    /// person alone, so no deny rule counts.
    pub fn for_hooks(&self, project: Project, config: &Config, env: &Environment) -> (Arc<Sandbox>, Limits) {
        let name = files::name_for(&project.root);
        let spool = self.locations.home.join("cache").join("spool").join(format!("hooks-{name}"));
        let limits = self.limits(self.paths(project, &spool, env), config, &[], spool.join("tmp"), env);
        limits.writable.iter().for_each(|place| writable::add(place, env));
        (self.sandbox.clone(), limits)
    }

    fn paths(&self, project: Project, spool: &Path, env: &Environment) -> Paths {
        let Locations { home, api_socket, daemon_socket, debug_socket, .. } = &self.locations;
        let runtime = env.get("XDG_RUNTIME_DIR").map(Path::new);
        let private: Vec<&Path> =
            [home, api_socket, daemon_socket, debug_socket].map(AsRef::as_ref).into_iter().chain(runtime).collect();
        Paths::new(project, env.user_home(), &private, &[spool, &home.join("skills")])
    }

    /// The rules that a new session in this folder would have.
    pub fn rules(&self, cwd: &Path, config: &Config, env: &Environment) -> Result<Vec<(RuleSource, Rules)>, Failure> {
        let project = Project::find(cwd);
        let user = env.user_home().map(|user| resolve(cwd, user));
        let settings = claude::read_all(&project, &self.shared_around(&project), cwd, user.as_deref())?;
        Ok(self.gather(&project, cwd, &[], config, user.as_deref(), &settings)?.by_source)
    }

    /// The rules that have been saved for a project.
    pub fn saved_rules(&self, project: &Project) -> Result<Rules, Failure> {
        Ok(self.saved.of(&project.main)?.rules)
    }

    /// Adds rules to those of a project.
    pub fn save(&self, project: &Project, rules: &[String], deny: bool) -> Result<(), Failure> {
        let rules = if deny { parse_rules(rules)? } else { check_rules(rules)? };
        self.saved.change(&project.main, |entry| {
            entry.servers.retain(|text, _| deny || !rules.iter().any(|rule| rule.to_string() == *text));
            let list = if deny { &mut entry.rules.deny } else { &mut entry.rules.allow };
            list.retain(|old| !rules.contains(old));
            list.extend(rules);
            Ok(())
        })
    }

    /// A deny rule may have been saved for a project around or inside this one.
    pub fn unsave(&self, project: &Project, rule: &str, deny: bool) -> Result<(), Failure> {
        let rule = Rule::stored(rule).map_err(unusable)?;
        let mut holders = self.saved.all()?;
        holders.retain(|root, entry| deny && gather::is_related(root, project) && entry.rules.deny.contains(&rule));
        let other = holders.keys().next_back().filter(|_| !holders.contains_key(&project.main));
        self.saved.change(other.unwrap_or(&project.main), |entry| {
            let list = if deny { &mut entry.rules.deny } else { &mut entry.rules.allow };
            let absent = || Failure::new(ErrorCode::NotFound, format!("This project has no saved rule {rule}."));
            list.remove(list.iter().position(|old| *old == rule).ok_or_else(absent)?);
            entry.servers.retain(|text, _| deny || *text != rule.to_string());
            Ok(())
        })
    }

    pub fn trusts(&self, project: &Project, files: &OwnFiles) -> Result<bool, Failure> {
        Ok(is_trusted(&self.saved.of(&project.main)?, project, files))
    }

    /// Trusts the content with this digest, or without one withdraws all trust in the project.
    pub fn set_trust(&self, project: &Project, digest: Option<String>) -> Result<(), Failure> {
        let mut deny = Vec::new();
        let mut guards = None;
        let mut programs = BTreeMap::new();
        if let Some(digest) = &digest {
            let files = OwnFiles::read(&project.root)?;
            if files.digest != *digest {
                return Err(Failure::new(ErrorCode::Conflict, "The project's files have changed. Look at them again."));
            }
            deny = files.config()?.permissions.deny;
            guards = hooks::with_guards(&files)?;
            programs = named_programs::fingerprints(&project.root, &files);
        }
        self.saved.change(&project.main, |entry| {
            entry.trusted_deny = deny;
            entry.trusted_guards = guards;
            if digest.is_none() {
                entry.trusted.clear();
                entry.trusted_programs.clear();
            }
            entry.trusted.extend(digest);
            for (name, fingerprint) in programs {
                entry.trusted_programs.entry(name).or_default().insert(fingerprint);
            }
            Ok(())
        })
    }

    /// The project's own files, if they are as the person trusted them. What cannot be read was never trusted.
    pub fn trusted_files(&self, project: &Project) -> Result<Option<OwnFiles>, Failure> {
        Ok(trusted_files(&self.saved.of(&project.main)?, project))
    }

    /// What the person should know before a turn in this project.
    pub fn warnings(&self, project: &Project) -> Result<Vec<String>, Failure> {
        let own = match OwnFiles::read(&project.root) {
            Ok(own) if own.files.is_empty() => return Ok(Vec::new()),
            Ok(own) => own,
            Err(failure) => return Ok(vec![failure.message]),
        };
        let entry = self.saved.of(&project.main)?;
        let untrusted = format!("This project's .horon/ and .mcp.json do nothing {}", base::advice::TRUST.text());
        if !entry.trusted.contains(&own.digest) {
            return Ok(vec![untrusted]);
        }
        Ok(match changed_program(&entry, &project.root, &own) {
            Some(name) => vec![format!("The program {name} is not as you trusted it. {untrusted}")],
            None => own.config()?.warnings,
        })
    }

    /// The command for a new worktree of the project. Its scripts come from a commit, and must be trusted as they are there.
    pub fn setup_command(&self, project: &Project, worktree: &Path) -> Option<String> {
        let files = self.trusted_files(project).ok()??;
        let changed = changed_program(&self.saved.of(&project.main).ok()?, worktree, &files);
        files.config().ok()?.worktree.setup.filter(|_| changed.is_none())
    }

    pub fn sandbox_problem(&self) -> Option<String> {
        self.sandbox.problem()
    }
}

fn trusted_files(entry: &Entry, project: &Project) -> Option<OwnFiles> {
    if entry.trusted.is_empty() {
        return None;
    }
    OwnFiles::read(&project.root).ok().filter(|files| is_trusted(entry, project, files))
}

fn is_trusted(entry: &Entry, project: &Project, files: &OwnFiles) -> bool {
    entry.trusted.contains(&files.digest) && changed_program(entry, &project.root, files).is_none()
}

/// A program that the project's own files name, and that the person has not trusted as it is now.
fn changed_program(entry: &Entry, root: &Path, files: &OwnFiles) -> Option<String> {
    let is_known = |name: &String, now: &String| entry.trusted_programs.get(name).is_some_and(|all| all.contains(now));
    let mut programs = named_programs::fingerprints(root, files).into_iter();
    programs.find(|(name, now)| !is_known(name, now)).map(|(name, _)| name)
}

/// Reads allow rules.
pub fn check_rules(rules: &[String]) -> Result<Vec<Rule>, Failure> {
    parse_rules(rules)?.into_iter().map(|rule| rule.for_allowing().map_err(unusable)).collect()
}

fn parse_rules(rules: &[String]) -> Result<Vec<Rule>, Failure> {
    rules.iter().map(|rule| rule.parse().map_err(unusable)).collect()
}

/// A config file opens with a rule that cannot be used, so one must be refused before it gets there.
pub fn check_edited_rules(edits: &[Edit]) -> Result<(), Failure> {
    for Edit { key, value } in edits {
        let document = key.iter().rev().fold(value.clone(), |inner, name| serde_json::json!({ name: inner }));
        // Whatever else is wrong with it, reading the edited config says with its place.
        let rules: Rules = serde_json::from_value(document["permissions"].clone()).unwrap_or_default();
        rules.unusable().next().map_or(Ok(()), |rule| Err(unusable(rule.to_string())))?;
    }
    Ok(())
}

fn unusable(cause: String) -> Failure {
    invalid(format!("A rule cannot be used: {cause}."))
}
