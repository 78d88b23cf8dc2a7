//! The hooks that hold in a project. They are read once for a turn and its workers, so nothing that the turn does can
//! switch one off, and a step reads no file for them.

use std::path::{Path, PathBuf};

use base::hooks::{Event, FILE, Hook, Hooks, PROJECT_FILE, first_line};
use base::policy::Project;
use harness_api::{ErrorCode, Failure};

use super::names::misses_all_tools;
use crate::boundary::permissions::ProjectHooks;
use crate::engine::services::Services;
use crate::io::files;

#[derive(Clone, derive_more::Deref)]
pub struct Entry {
    #[deref]
    pub hook: Hook,
    /// The same for the same command at the same event, so that one which is listed twice runs once.
    pub id: String,
    pub of_project: bool,
}

#[derive(Default)]
pub struct HookSet {
    /// The home's come first.
    pub entries: Vec<Entry>,
    /// These are for the person.
    pub warnings: Vec<String>,
}

impl HookSet {
    /// A file that cannot be read stops the work, as it may hold guards.
    pub fn load(services: &Services, project: &Project) -> Result<Self, Failure> {
        let mut set = Self::default();
        let path = home_file(services);
        set.add(read(&path).map_err(|cause| broken(&path, &cause))?, &path, false);
        let path = project.root.join(PROJECT_FILE);
        let parse = |text: &str| Hooks::parse(text).map_err(|cause| broken(&path, &cause));
        match services.permissions.hooks(project)? {
            ProjectHooks::None => {}
            ProjectHooks::Trusted(text) => set.add(parse(&text)?, &path, true),
            ProjectHooks::Lapsed(text) => {
                let hooks = parse(&text)?.hooks.into_iter().filter(Hook::is_guard).collect();
                set.add(Hooks { hooks, left_out: Vec::new() }, &path, true);
                set.warnings.push(format!("Of {PROJECT_FILE}, only the guards run, as you last trusted them."));
            }
            ProjectHooks::Gone => set.warnings.push(format!(
                "{PROJECT_FILE} is not here, so the guards that you trusted in it do not run. If it has gone for good, \
                 {}",
                base::advice::REVOKE_TRUST.text()
            )),
        }
        Ok(set)
    }

    fn add(&mut self, mut found: Hooks, path: &Path, of_project: bool) {
        found.left_out.extend(found.hooks.iter().filter_map(misses_all_tools));
        self.entries.extend(found.hooks.into_iter().map(|hook| Entry::new(hook, of_project)));
        self.warnings.extend(found.left_out.iter().map(|cause| format!("{}: {cause}", path.display())));
    }

    pub fn has(&self, event: Event) -> bool {
        self.of(event).next().is_some()
    }

    pub fn of(&self, event: Event) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.event == event)
    }

    /// A warning for each of the home's guards that an earlier turn had and this set lacks.
    pub fn losses_since(&self, earlier: &Self) -> Vec<String> {
        let is_kept =
            |old: &Entry| self.entries.iter().any(|new| new.id == old.id && new.matcher.text() == old.matcher.text());
        let lost = earlier.entries.iter().filter(|old| old.is_guard() && !old.of_project && !is_kept(old));
        lost.map(|old| format!("The {} hook `{}` has been changed or removed.", old.event, first_line(&old.command)))
            .collect()
    }
}

impl Entry {
    pub(super) fn new(hook: Hook, of_project: bool) -> Self {
        let digest = files::sha256(format!("{} {of_project} {}", hook.event, hook.command).as_bytes());
        Self { hook, id: digest[..16].into(), of_project }
    }
}

pub(super) fn home_file(services: &Services) -> PathBuf {
    services.locations.home.join(FILE)
}

/// A file that is not there has no hooks.
pub(super) fn read(path: &Path) -> Result<Hooks, String> {
    let text = base::text::read(path).map_err(|error| error.to_string())?;
    text.as_deref().map_or_else(|| Ok(Hooks::default()), Hooks::parse)
}

pub(super) fn broken(path: &Path, cause: &str) -> Failure {
    let message = format!("The hooks in {} cannot be read: {cause}. Mend or remove the file.", path.display());
    Failure::new(ErrorCode::Config, message)
}
