//! A project's files and its git state.

use std::path::Path;

use base::policy::real_path;
use harness_api::{Failure, FindFiles, GetGitDiff, GetGitStatus, GitDiff, GitStatus, Paths};

use super::sessions::folder;
use super::{Caller, page_size};
use crate::host::wire;
use crate::io::failure::invalid;
use crate::workspace::browse::kept_from_devices;
use crate::workspace::find;

const QUERY_BYTES: usize = 1000;

pub async fn find(caller: &Caller, params: FindFiles) -> Result<Paths, Failure> {
    if params.query.len() > QUERY_BYTES {
        return Err(invalid(format!("Search for at most {QUERY_BYTES} bytes.")));
    }
    let cwd = folder(&params.cwd)?;
    let preview = |_| caller.services.permissions.preview(&cwd, &*caller.config()?, &caller.env);
    let boundary = caller.device.as_ref().map(preview).transpose()?;
    let is_shown =
        |path: &Path| boundary.as_ref().is_none_or(|it| kept_from_devices(it, path, &real_path(path)).is_none());
    Ok(Paths { paths: find::find(&cwd, &caller.env, &params.query, page_size(params.limit, 20), is_shown) })
}

pub async fn status(caller: &Caller, params: GetGitStatus) -> Result<GitStatus, Failure> {
    let Some(repository) = caller.find_repository(&params.cwd).await? else {
        return Ok(GitStatus::default());
    };
    let branch = repository.branch().await?;
    Ok(GitStatus { root: Some(wire::path(&repository.root)), base: repository.base(branch.as_deref()).await?, branch })
}

pub async fn diff(caller: &Caller, params: GetGitDiff) -> Result<GitDiff, Failure> {
    let repository = caller.repository(&params.cwd).await?;
    // The state is noted first, so that it is never newer than what is shown.
    let state = if params.with_state { Some(repository.state().await?) } else { None };
    let changes = repository.changes(params.against).await?;
    Ok(GitDiff { files: changes.compare(None).into_iter().map(wire::diff).collect(), state })
}
