//! The folders that a session has beside its project: those of the config, and those that the person has added to it.

use std::path::{Path, PathBuf};

use base::config::Config;
use base::policy::{Denied, Paths, Project, Zone, expand_home, real_path, resolve};
use harness_api::Failure;
use session_store::record::Folder;

use super::Permissions;
use crate::boundary::sandbox::{Limits, SkillPlaces};
use crate::io::environment::Environment;
use crate::io::failure::invalid;
use crate::io::files;

/// Each costs every command its mounts.
const MOST_ADDED: usize = 32;

impl Permissions {
    /// Refuses what cannot be added to a session in this project. The paths are real.
    pub fn check_folders(&self, project: Project, folders: &[Folder], env: &Environment) -> Result<(), Failure> {
        if folders.len() > MOST_ADDED {
            return Err(invalid(format!("A session can have {MOST_ADDED} added folders. Add one that holds several.")));
        }
        let paths = self.paths(project, &self.locations.home.join("skills"), env);
        let writable = folders.iter().filter(|folder| !folder.read_only).map(|folder| &folder.path);
        let writable: Vec<&PathBuf> = writable.chain([&paths.project.root]).collect();
        for Folder { path, read_only } in folders {
            let cause = match writable.iter().find(|other| path.starts_with(other)) {
                _ if path.parent().is_none() => "it is the whole disk. The full mode has that".into(),
                _ if matches!(paths.zone(path), Zone::Hidden | Zone::Lent) => {
                    "it holds keys or Horon's own files".into()
                }
                Some(other) if *read_only => {
                    format!(
                        "it would not be read-only, as {} can be written. A write(…) deny rule does that",
                        other.display()
                    )
                }
                _ => continue,
            };
            return Err(invalid(format!("{} cannot be added: {cause}.", path.display())));
        }
        Ok(())
    }

    /// What commands reach where there is no deny rule.
    pub(super) fn limits(
        &self,
        mut paths: Paths,
        config: &Config,
        added: &[Folder],
        temporary: PathBuf,
        env: &Environment,
    ) -> Limits {
        // One that has become a link since it was added leads to a place that nobody has chosen.
        let added = |read_only: bool| {
            let wanted = added.iter().filter(move |it| it.read_only == read_only && real_path(&it.path) == it.path);
            wanted.map(|folder| folder.path.clone())
        };
        let real = |path: &String| resolve(&paths.project.root, &expand_home(path, paths.user.as_deref()));
        paths.writable = config.sandbox.write.iter().map(real).chain(added(false)).collect();
        let granted = |named: &[String], read_only: bool| -> Vec<PathBuf> {
            let real = named.iter().filter_map(|path| paths.granted(&expand_home(path, paths.user.as_deref())).ok());
            // What lies in the project is open already, and a running command could still swap it for a link.
            real.chain(added(read_only)).filter(|path| !path.starts_with(&paths.project.root)).collect()
        };
        let caches = self.locations.home.join("cache").join("sandbox").join(files::name_for(&paths.project.main));
        Limits {
            readable: granted(&config.sandbox.read, true),
            skills: SkillPlaces::new(&self.locations.home, env),
            writable: granted(&config.sandbox.write, false),
            unreadable: Denied::default(),
            unwritable: Denied::default(),
            closed: Default::default(),
            caches: resolve(Path::new(""), &caches),
            temporary,
            paths,
        }
    }
}
