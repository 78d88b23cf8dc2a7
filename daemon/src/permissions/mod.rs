//! The rules that hold in a project, from the config, from what the person has saved, and from the project's own
//! files, and the boundary that they give a session.

mod boundary;
mod claude;
mod gather;
mod saved;
mod trust;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::config::{Config, Edit};
use base::policy::{Denial, Denied, Paths, Project, Rule, Rules, expand_home, resolve};
use harness_api::{ErrorCode, Failure, Locations, RuleSource};
use session_store::record::Mode;

pub use self::boundary::{Boundary, Verdict};
pub use self::claude::SeenSettings;
use self::saved::Saved;
pub use self::trust::OwnFiles;
use crate::environment::Environment;
use crate::failure::invalid;
use crate::process::writable;
use crate::sandbox::{Limits, Sandbox};
use crate::session::Session;

pub struct Permissions {
    locations: Locations,
    saved: Saved,
    sandbox: Arc<Sandbox>,
}

/// Who acts, and where.
pub struct Scope<'a> {
    pub session: &'a Session,
    pub mode: Mode,
    pub config: &'a Config,
    /// Allow rules for this turn alone.
    pub allow: &'a [String],
    pub env: &'a Environment,
}

impl Permissions {
    pub fn new(locations: &Locations) -> Self {
        let sandbox = Arc::new(Sandbox::new(&locations.home));
        Self { saved: Saved::new(&locations.home), sandbox, locations: locations.clone() }
    }

    pub fn boundary(&self, scope: &Scope<'_>) -> Result<Arc<Boundary>, Failure> {
        let Scope { session, mode, config, env, .. } = *scope;
        let cwd = &session.created.cwd;
        let mut paths = self.paths(session, env);
        let user = paths.user.as_deref();
        let turn = session.root().recall(|memory| Some(memory.turn.as_ref()?.seq)).ok().flatten();
        let settings = session.workspace.settings.with(claude::read_all(&paths.project, cwd, user)?, turn, cwd)?;
        let gathered = self.gather(&paths.project, cwd, config, user, &settings)?;
        let mut rules = Rules { allow: check_rules(scope.allow)?, deny: Vec::new() };
        gathered.by_source.into_iter().for_each(|(_, more)| rules.extend(more));
        let (unreadable, unwritable): (Vec<Denial>, Vec<Denial>) =
            gathered.denials.into_iter().partition(|denial| matches!(denial.rule, Rule::Read(_)));
        let unreadable = compile(&unreadable, user)?;
        let unwritable = compile(&unwritable, user)?;
        paths.settings = settings.into_iter().map(|file| file.real).collect();
        let real = |path: &String| resolve(&paths.project.root, &expand_home(path, paths.user.as_deref()));
        paths.writable = config.sandbox.write.iter().map(real).collect();
        let granted = |named: &[String]| -> Vec<PathBuf> {
            let real = named.iter().filter_map(|path| paths.granted(&expand_home(path, paths.user.as_deref())).ok());
            // What lies in the project is open already, and a running command could still swap it for a link.
            real.filter(|path| !path.starts_with(&paths.project.root)).collect()
        };
        let limits = Limits {
            read_only: mode == Mode::ReadOnly,
            readable: granted(&config.sandbox.read),
            writable: granted(&config.sandbox.write),
            unreadable,
            unwritable,
            closed: Default::default(),
            temporary: session.workspace.spool.join("tmp"),
            paths,
        };
        let ruled = rules.written_folders(&limits.paths);
        for place in ruled.iter().chain(&limits.writable).chain([&limits.paths.project.root]) {
            writable::add(place, env);
        }
        Ok(Arc::new(Boundary::new(mode, cwd, rules, limits, self.sandbox.clone())))
    }

    /// For what a client has sent to the provider outside a turn. Only its deny rules count. Blocks.
    pub fn boundary_for_client(&self, session: &Session, env: &Environment) -> Result<Arc<Boundary>, Failure> {
        let config = session.daemon.config.get()?;
        self.boundary(&Scope { session, mode: Mode::ReadOnly, config: &config, allow: &[], env })
    }

    fn paths(&self, session: &Session, env: &Environment) -> Paths {
        let Locations { home, api_socket, daemon_socket, debug_socket, .. } = &self.locations;
        let runtime = env.get("XDG_RUNTIME_DIR").map(Path::new);
        let private: Vec<&Path> =
            [home, api_socket, daemon_socket, debug_socket].map(AsRef::as_ref).into_iter().chain(runtime).collect();
        Paths::new(session.project(), env.user_home(), &private, &[&session.workspace.spool, &home.join("skills")])
    }

    /// The rules that a new session in this folder would have.
    pub fn rules(&self, cwd: &Path, config: &Config, env: &Environment) -> Result<Vec<(RuleSource, Rules)>, Failure> {
        let project = Project::find(cwd);
        let user = env.user_home().map(|user| resolve(cwd, user));
        let settings = claude::read_all(&project, cwd, user.as_deref())?;
        Ok(self.gather(&project, cwd, config, user.as_deref(), &settings)?.by_source)
    }

    /// Adds rules to those of a project.
    pub fn save(&self, project: &Project, rules: &[String], deny: bool) -> Result<(), Failure> {
        let rules = check_rules(rules)?;
        self.saved.change(&project.main, |entry| {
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
            Ok(())
        })
    }

    pub fn trusts(&self, project: &Project, files: &OwnFiles) -> Result<bool, Failure> {
        Ok(self.saved.of(&project.main)?.trusted.contains(&files.digest))
    }

    /// Trusts the content with this digest, or without one withdraws all trust in the project.
    pub fn set_trust(&self, project: &Project, digest: Option<String>) -> Result<(), Failure> {
        let mut deny = Vec::new();
        if let Some(digest) = &digest {
            let files = OwnFiles::read(&project.root)?;
            if files.digest != *digest {
                return Err(Failure::new(ErrorCode::Conflict, "The project's files have changed. Look at them again."));
            }
            deny = files.config()?.permissions.deny;
        }
        self.saved.change(&project.main, |entry| {
            entry.trusted_deny = deny;
            match digest {
                Some(digest) => drop(entry.trusted.insert(digest)),
                None => entry.trusted.clear(),
            }
            Ok(())
        })
    }

    /// The project's own files, if they are as the person trusted them. What cannot be read was never trusted.
    pub fn trusted_files(&self, project: &Project) -> Result<Option<OwnFiles>, Failure> {
        let trusted = self.saved.of(&project.main)?.trusted;
        let files = (!trusted.is_empty()).then(|| OwnFiles::read(&project.root).ok()).flatten();
        Ok(files.filter(|files| trusted.contains(&files.digest)))
    }

    /// What the person should know before a turn in this project.
    pub fn warnings(&self, project: &Project) -> Result<Vec<String>, Failure> {
        Ok(match OwnFiles::read(&project.root) {
            Ok(own) if own.files.is_empty() => Vec::new(),
            Ok(own) if self.trusts(project, &own)? => own.config()?.warnings,
            Ok(_) => vec![
                "This project's .horon/ and .mcp.json do nothing until you trust them: `horon-agent trust`.".into(),
            ],
            Err(failure) => vec![failure.message],
        })
    }

    pub fn setup_command(&self, project: &Project) -> Option<String> {
        self.trusted_files(project).ok()??.config().ok()?.worktree.setup
    }

    /// Blocks.
    pub fn sandbox_problem(&self) -> Option<String> {
        self.sandbox.problem()
    }
}

pub fn check_rules(rules: &[String]) -> Result<Vec<Rule>, Failure> {
    rules.iter().map(|rule| check_rule(rule)).collect()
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

fn check_rule(rule: &str) -> Result<Rule, Failure> {
    rule.parse().map_err(unusable)
}

fn unusable(cause: String) -> Failure {
    invalid(format!("A rule cannot be used: {cause}."))
}

fn compile(denials: &[Denial], user: Option<&Path>) -> Result<Denied, Failure> {
    let failed = |error| Failure::new(ErrorCode::Config, format!("The deny rules' globs cannot be used: {error}."));
    Denied::new(denials, user).map_err(failed)
}
