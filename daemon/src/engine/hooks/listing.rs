//! Lists the hooks of a folder for the person, with those that were found and never run.

use std::path::Path;

use base::catalog::claude_folder;
use base::hooks::{Hook, PROJECT_FILE, first_line};
use base::policy::Project;
use base::policy::claude::FILES;
use harness_api::{self as api, Failure, LeftOut};

use super::names::misses_all_tools;
use super::placement::wants_sandbox;
use super::set::{self, Entry, HookSet};
use crate::boundary::permissions::ProjectHooks;
use crate::engine::services::Services;
use crate::io::environment::Environment;
use crate::io::secrets::Masker;

fn how_to_copy() -> String {
    format!("Copy the file's \"hooks\" into .horon/hooks.json, {}", base::advice::AND_TRUST.text())
}

struct Listing<'a> {
    listed: api::Hooks,
    known: Vec<Hook>,
    root: &'a Path,
    cwd: &'a Path,
    env: &'a Environment,
    masker: &'a Masker,
}

pub fn list(
    services: &Services,
    cwd: Option<&Path>,
    env: &Environment,
    masker: &Masker,
) -> Result<api::Hooks, Failure> {
    let project = cwd.map(Project::find);
    // No hook takes code from this folder, so it can stand for the lack of a project.
    let nowhere = services.locations.home.join("cache");
    let root = project.as_ref().map_or(&nowhere, |project| &project.root);
    let mut listing =
        Listing { listed: api::Hooks::default(), known: Vec::new(), root, cwd: cwd.unwrap_or(root), env, masker };
    let home = set::home_file(services);
    listing.read(&home).into_iter().for_each(|hook| listing.add(Entry::new(hook, false), &home, false));
    let personal = claude_folder(env.user_home(), env.get("CLAUDE_CONFIG_DIR"));
    let personal = personal.map(|folder| folder.join("settings.json"));
    if let Some(project) = &project {
        listing.add_project(services, project)?;
        let files = FILES.iter().map(|name| root.join(name)).filter(|path| Some(path) != personal.as_ref());
        files.for_each(|path| listing.add_unmoved(&path, &how_to_copy()));
    }
    personal.iter().for_each(|path| listing.add_unmoved(path, base::advice::IMPORT_HOOKS.text()));
    Ok(listing.listed)
}

impl Listing<'_> {
    fn add_project(&mut self, services: &Services, project: &Project) -> Result<(), Failure> {
        let path = project.root.join(PROJECT_FILE);
        let trust = services.permissions.hooks(project)?;
        let mut held = Vec::new();
        if let ProjectHooks::Lapsed(text) = &trust {
            held.extend(base::hooks::Hooks::parse(text).unwrap_or_default().hooks.into_iter().filter(Hook::is_guard));
        }
        let present = self.read(&path);
        let is_trusted = matches!(trust, ProjectHooks::Trusted(_));
        for hook in present.into_iter().filter(|hook| !held.iter().any(|other| is_same(hook, other))) {
            self.add(Entry::new(hook, true), &path, !is_trusted);
        }
        held.into_iter().for_each(|hook| self.add(Entry::new(hook, true), &path, false));
        Ok(())
    }

    fn read(&mut self, path: &Path) -> Vec<Hook> {
        let found = set::read(path).unwrap_or_else(|cause| base::hooks::Hooks {
            hooks: Vec::new(),
            left_out: vec![set::broken(path, &cause).message],
        });
        found.left_out.iter().for_each(|reason| self.leave_out(path, reason));
        found.hooks
    }

    fn add(&mut self, entry: Entry, path: &Path, untrusted: bool) {
        misses_all_tools(&entry).iter().for_each(|reason| self.leave_out(path, reason));
        self.listed.hooks.push(api::Hook {
            event: entry.event.to_string(),
            matcher: entry.matcher.text().map(String::from),
            command: self.masker.mask(&entry.command).text,
            timeout_seconds: entry.timeout.as_secs_f64().ceil() as u64,
            path: path.to_string_lossy().into(),
            of_project: entry.of_project,
            sandboxed: wants_sandbox(&entry, self.root, self.cwd, self.env),
            untrusted,
        });
        self.known.push(entry.hook);
    }

    /// The hooks of one of Claude Code's settings files, but for those that have been copied.
    fn add_unmoved(&mut self, path: &Path, next_step: &str) {
        for hook in self.read(path) {
            if !self.known.iter().any(|known| is_same(known, &hook)) {
                let name = format!("{} hook `{}`", hook.event, first_line(&self.masker.mask(&hook.command).text));
                self.leave_out(path, &format!("The {name} is Claude Code's, and does not run here. {next_step}"));
            }
        }
    }

    fn leave_out(&mut self, path: &Path, reason: &str) {
        self.listed
            .left_out
            .push(LeftOut { path: path.to_string_lossy().into(), reason: self.masker.mask(reason).text });
    }
}

/// A warning for each of the project's settings files whose guards the person may believe to hold.
pub fn unmoved_guards(root: &Path, set: &HookSet) -> Vec<String> {
    let is_unmoved = |hook: &Hook| hook.is_guard() && !set.entries.iter().any(|entry| is_same(entry, hook));
    let has_some = |name: &&str| set::read(&root.join(name)).is_ok_and(|found| found.hooks.iter().any(is_unmoved));
    let files = FILES.into_iter().filter(has_some).filter(|_| !root.join(PROJECT_FILE).exists());
    files.map(|name| format!("The hooks in {name} do not run here. {}", how_to_copy())).collect()
}

fn is_same(one: &Hook, other: &Hook) -> bool {
    one.event == other.event && one.command == other.command && one.matcher.text() == other.matcher.text()
}
