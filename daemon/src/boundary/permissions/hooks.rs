//! The trust in a project's own hooks. Its guards are like deny rules: they hold on when the trust lapses, as the model
//! can make it lapse.

use std::path::Path;

use base::hooks::{Hook, Hooks, PROJECT_FILE};
use base::policy::Project;
use harness_api::{ErrorCode, Failure};

use super::{OwnFiles, Permissions, named_programs};
use crate::io::process::programs::words;

pub enum ProjectHooks {
    None,
    /// The file's text.
    Trusted(String),
    /// The text that was trusted last, which has guards.
    Lapsed(String),
    /// That had guards, and the file is not there.
    Gone,
}

impl Permissions {
    pub fn hooks(&self, project: &Project) -> Result<ProjectHooks, Failure> {
        let is_there = project.root.join(PROJECT_FILE).symlink_metadata().is_ok();
        if is_there && let Some(text) = self.trusted_files(project)?.and_then(|mut own| own.files.remove(PROJECT_FILE))
        {
            return Ok(ProjectHooks::Trusted(text));
        }
        Ok(match self.saved.of(&project.main)?.trusted_guards {
            Some(text) if is_there => ProjectHooks::Lapsed(text),
            Some(_) => ProjectHooks::Gone,
            None => ProjectHooks::None,
        })
    }

    /// Whether the person has trusted guards of the project with this main folder.
    pub fn has_guards(&self, main: &Path) -> Result<bool, Failure> {
        Ok(self.saved.of(main)?.trusted_guards.is_some())
    }

    /// A script that a project's guard names, and that the person has not trusted as it is now.
    pub fn changed_guard(&self, project: &Project, hook: &Hook) -> Result<Option<String>, Failure> {
        if !named_programs::must_stay(hook) {
            return Ok(None);
        }
        let trusted = self.saved.of(&project.main)?.trusted_programs;
        let scripts = named_programs::in_lines(&project.root, &[("", &hook.command)]);
        let is_new = |name: &&String| trusted.get(*name).is_none_or(|all| !all.contains(&scripts[*name]));
        // A line such as `[ ! -f check.sh ] || sh check.sh` passes everything once its script is gone.
        let is_named =
            |name: &str| words(&hook.command).any(|word| word == name || word.ends_with(&format!("/{name}")));
        let is_gone = |name: &&String| !scripts.contains_key(*name) && is_named(name);
        Ok(scripts.keys().find(is_new).or_else(|| trusted.keys().find(is_gone)).cloned())
    }
}

/// The text of the project's hooks, if there are guards among them.
pub(super) fn with_guards(own: &OwnFiles) -> Result<Option<String>, Failure> {
    let Some(text) = own.files.get(PROJECT_FILE) else { return Ok(None) };
    let unusable = |cause| Failure::new(ErrorCode::Config, format!("{PROJECT_FILE} cannot be used: {cause}."));
    Ok(Hooks::parse(text).map_err(unusable)?.hooks.iter().any(Hook::is_guard).then(|| text.clone()))
}
