//! Gathers the rules that hold in a project, from the config, from what the person has saved, and from the project's
//! own files once they are trusted.

mod boundary;
mod saved;
mod trust;

use std::path::Path;
use std::sync::Arc;

use base::config::Config;
use base::policy::{Paths, Project, Rule, Rules, expand_home, resolve};
use harness_api::{ErrorCode, Failure, Locations, RuleSource};
use session_store::record::Mode;

pub use self::boundary::{Boundary, Verdict};
use self::saved::Saved;
pub use self::trust::OwnFiles;
use crate::environment::Environment;
use crate::failure::invalid;
use crate::process::writable;
use crate::sandbox::Sandbox;

pub struct Permissions {
    locations: Locations,
    saved: Saved,
    sandbox: Arc<Sandbox>,
}

/// Who acts, and where.
pub struct Scope<'a> {
    pub cwd: &'a Path,
    pub mode: Mode,
    pub config: &'a Config,
    /// Allow rules for this turn alone.
    pub allow: &'a [String],
    pub env: &'a Environment,
    pub spool: &'a Path,
}

impl Permissions {
    pub fn new(locations: &Locations) -> Self {
        let sandbox = Arc::new(Sandbox::new(&locations.home));
        Self { saved: Saved::new(&locations.home), sandbox, locations: locations.clone() }
    }

    pub fn boundary(&self, scope: &Scope<'_>) -> Result<Arc<Boundary>, Failure> {
        let project = Project::find(scope.cwd);
        let mut rules = Rules { allow: check_rules(scope.allow)?, deny: Vec::new() };
        self.rules(&project, scope.config)?.into_iter().for_each(|(_, more)| rules.extend(more));
        let Locations { home, api_socket, daemon_socket, debug_socket, .. } = &self.locations;
        let runtime = scope.env.get("XDG_RUNTIME_DIR").map(Path::new);
        let private: Vec<&Path> =
            [home, api_socket, daemon_socket, debug_socket].map(AsRef::as_ref).into_iter().chain(runtime).collect();
        let paths = Paths::new(project, scope.env.user_home(), &private, &[scope.spool, &home.join("skills")]);
        let granted =
            rules.allow.iter().filter_map(|rule| if let Rule::Write(path) = rule { Some(path) } else { None });
        for path in granted.chain(&scope.config.sandbox.write) {
            writable::add(&resolve(&paths.project.root, &expand_home(path, paths.user.as_deref())), scope.env);
        }
        writable::add(&paths.project.root, scope.env);
        Ok(Arc::new(Boundary::new(scope, paths, rules, self.sandbox.clone())))
    }

    pub fn rules(&self, project: &Project, config: &Config) -> Result<[(RuleSource, Rules); 3], Failure> {
        let saved = self.saved.of(&project.main)?;
        let own = match self.trusted_files(project)? {
            Some(files) => files.config()?.permissions,
            None => Rules { allow: Vec::new(), deny: saved.trusted_deny },
        };
        Ok([
            (RuleSource::Saved, saved.rules),
            (RuleSource::Config, config.permissions.clone()),
            (RuleSource::Project, own),
        ])
    }

    /// Adds rules to those of a folder's project.
    pub fn save(&self, cwd: &Path, rules: &[String], deny: bool) -> Result<(), Failure> {
        let rules = check_rules(rules)?;
        self.saved.change(&Project::find(cwd).main, |entry| {
            let list = if deny { &mut entry.rules.deny } else { &mut entry.rules.allow };
            list.retain(|old| !rules.contains(old));
            list.extend(rules);
            Ok(())
        })
    }

    pub fn unsave(&self, cwd: &Path, rule: &str, deny: bool) -> Result<(), Failure> {
        let rule = check_rule(rule)?;
        self.saved.change(&Project::find(cwd).main, |entry| {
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

fn check_rule(rule: &str) -> Result<Rule, Failure> {
    rule.parse().map_err(|cause| invalid(format!("A rule cannot be used: {cause}.")))
}
