//! A working tree's changes file by file, and staging and reverting them.

use harness_api::{
    Empty, Failure, GetGitChanges, GetGitPatch, GitChanges, GitPatch, Revert, Reverted, ShownFile, Stage, Unstage,
};

use super::{Caller, confinement};
use crate::io::failure::invalid;
use crate::workspace::git::staging::MOST_FILES;
use crate::workspace::git::{Repository, change_lock};

const MOST_PATCHES: usize = 20;

pub async fn changes(caller: &Caller, params: GetGitChanges) -> Result<GitChanges, Failure> {
    require_at_most(params.paths.as_ref().map_or(0, Vec::len), MOST_FILES)?;
    let repository = caller.repository(&params.cwd).await?;
    repository.changed_files(params.against, params.paths.as_deref()).await
}

pub async fn patch(caller: &Caller, params: GetGitPatch) -> Result<GitPatch, Failure> {
    require_at_most(params.paths.len(), MOST_PATCHES)?;
    let repository = caller.repository(&params.cwd).await?;
    Ok(GitPatch { patches: repository.patches(params.against, &params.paths).await? })
}

pub async fn stage(caller: &Caller, params: Stage) -> Result<Empty, Failure> {
    require_some(&params.files)?;
    let repository = caller.repository_to_change(&params.cwd).await?;
    repository.stage(&params.files, &caller.person()?).await.map(|()| Empty {})
}

pub async fn unstage(caller: &Caller, params: Unstage) -> Result<Empty, Failure> {
    require_some(&params.files)?;
    let repository = caller.repository_to_change(&params.cwd).await?;
    repository.unstage(&params.files).await.map(|()| Empty {})
}

pub async fn revert(caller: &Caller, params: Revert) -> Result<Reverted, Failure> {
    require_some(&params.files)?;
    let session = caller.root_session(&params.session)?;
    session.require_worktree()?;
    let repository = Repository::open(&session.created.cwd, &caller.env).await?;
    let _changing = change_lock(&repository.root).lock_owned().await;
    let reverting = repository.plan_revert(&params.files, caller.person()?).await?;
    let within = confinement::boundary(caller, &session)?;
    let reverted = session.revert(reverting, params.force, within.as_deref()).await?;
    Ok(Reverted { point: reverted.point, not_covered: reverted.not_covered })
}

fn require_some(files: &[ShownFile]) -> Result<(), Failure> {
    if files.is_empty() { Err(invalid("Name at least one file.")) } else { require_at_most(files.len(), MOST_FILES) }
}

fn require_at_most(count: usize, limit: usize) -> Result<(), Failure> {
    if count > limit { Err(invalid(format!("Name at most {limit} files in one call."))) } else { Ok(()) }
}
