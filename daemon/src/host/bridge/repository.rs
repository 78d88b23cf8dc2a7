//! How the git methods get at the repository that a call names, and run git as the caller.

use std::path::Path;
use std::sync::Arc;

use base::policy::Project;
use harness_api::Failure;
use tokio::sync::OwnedMutexGuard;

use super::sessions::folder;
use super::{Caller, Scope};
use crate::workspace::git::own::Person;
use crate::workspace::git::{Repository, change_lock};

/// A repository that no other call changes while this lives.
#[derive(derive_more::Deref)]
pub struct Locked {
    #[deref]
    repository: Repository,
    _changing: OwnedMutexGuard<()>,
}

impl Caller {
    /// None if the folder is in no repository.
    pub async fn find_repository(&self, cwd: &str) -> Result<Option<Repository>, Failure> {
        Repository::find(&folder(cwd)?, &self.env).await
    }

    pub async fn repository(&self, cwd: &str) -> Result<Repository, Failure> {
        Repository::open(&folder(cwd)?, &self.env).await
    }

    pub async fn repository_to_change(&self, cwd: &str) -> Result<Locked, Failure> {
        let repository = self.repository(cwd).await?;
        Ok(Locked { _changing: change_lock(&repository.root).lock_owned().await, repository })
    }

    /// The caller, as one for whom their own git runs.
    pub fn person(&self) -> Result<Person, Failure> {
        let config = self.config()?;
        let env = self.env.without(&self.services.key_variables(&config));
        let services = self.services.clone();
        let for_sandbox = env.clone();
        let sandbox = move |root: &Path| services.permissions.for_hooks(Project::find(root), &config, &for_sandbox);
        let home = self.services.locations.home.clone();
        Ok(Person { env, confines_all_hooks: self.scope < Scope::Administer, sandbox: Arc::new(sandbox), home })
    }
}
