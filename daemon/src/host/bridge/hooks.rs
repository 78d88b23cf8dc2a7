//! Lists the hooks that a session in a folder would have.

use std::sync::Arc;

use base::policy::Project;
use harness_api::{Failure, Hooks, ListHooks};

use super::Caller;
use super::sessions::folder;
use crate::engine::hooks;
use crate::io::secrets::Vault;

pub async fn list(caller: &Caller, params: ListHooks) -> Result<Hooks, Failure> {
    let services = &caller.services;
    let home = &services.locations.home;
    let cwd = params.cwd.as_deref().map(folder).transpose()?;
    let root = cwd.as_deref().map_or(home.clone(), |cwd| Project::find(cwd).root);
    let masker = services.masker(&Arc::new(Vault::new(home)), &root, cwd.as_deref().unwrap_or(home), &caller.env)?;
    Ok(caller.wording.apply(hooks::list(services, cwd.as_deref(), &caller.env, &masker)?))
}
