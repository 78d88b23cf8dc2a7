//! Commits, and merges and rebases that have conflicts.

use std::path::Path;
use std::sync::Arc;

use base::policy::Project;
use harness_api::*;
use session_store::record;

use super::sessions::folder;
use super::{Caller, Scope};
use crate::engine::commit_message;
use crate::host::wire;
use crate::workspace::git::own::Person;
use crate::workspace::git::{self, Repository};

/// The caller, as one for whom their own git runs.
pub fn person(caller: &Caller) -> Result<Person, Failure> {
    let config = caller.config()?;
    let env = caller.env.without(&caller.services.key_variables(&config));
    let (services, for_sandbox) = (caller.services.clone(), env.clone());
    let sandbox = move |root: &Path| services.permissions.for_hooks(Project::find(root), &config, &for_sandbox);
    let home = caller.services.locations.home.clone();
    Ok(Person { env, confines_all_hooks: caller.scope < Scope::Administer, sandbox: Arc::new(sandbox), home })
}

pub async fn draft_message(caller: &Caller, params: DraftCommitMessage) -> Result<Text, Failure> {
    Ok(Text { text: commit_message::draft(&caller.session(&params.session)?, &caller.env, params.scope).await? })
}

pub async fn preview(caller: &Caller, params: PreviewCommit) -> Result<CommitPreview, Failure> {
    let repository = open(caller, &params.cwd).await?;
    let own = repository.own(&person(caller)?).await?;
    // While a change is under way, the index is its alone.
    if let Ok(_changing) = git::change_lock(&repository.root).try_lock() {
        own.refresh_filtered().await?;
    }
    let operation = repository.operation().await?;
    let content = |state, diffs: Vec<record::FileDiff>| CommitContent {
        state,
        files: diffs.into_iter().map(|diff| FileDiff { patch: None, ..wire::diff(diff) }).collect(),
    };
    // Each state is noted before its files, so that it is never newer than what is shown.
    let staged = content(repository.staged_state().await?, repository.staged_diffs(None).await?);
    let all = match operation {
        Some(_) => None,
        None => match (repository.state().await?, repository.changes(DiffBase::Head).await) {
            (_, Err(failure)) if failure.code == ErrorCode::TooLarge && !staged.files.is_empty() => None,
            (state, changes) => Some(content(state, changes?.compare(None))),
        },
    };
    let message = if operation == Some(GitOperation::Merge) { Some(repository.merge_message().await?) } else { None };
    let helpers = repository.commit_helpers(&own).await?;
    Ok(CommitPreview { all, staged, operation, message, hooks: helpers.hooks, signed: helpers.signs })
}

pub async fn commit(caller: &Caller, mut params: Commit) -> Result<Committed, Failure> {
    if params.scope == CommitScope::Merge {
        caller.require(Scope::Administer, "finish a merge")?;
    }
    let repository = open(caller, &params.cwd).await?;
    let _changing = git::change_lock(&repository.root).lock_owned().await;
    // A hook that restages a file would also take in what a turn has written there meanwhile.
    params.accept_hook_edits &= require_idle(caller, &repository).is_ok();
    repository.commit(&person(caller)?, &params).await
}

pub async fn merge(caller: &Caller, params: StartMerge) -> Result<MergeOutcome, Failure> {
    let repository = open(caller, &params.cwd).await?;
    let _changing = git::change_lock(&repository.root).lock_owned().await;
    require_idle(caller, &repository)?;
    repository.merge_in(&person(caller)?, &params.branch).await
}

pub async fn conflicts(caller: &Caller, params: GetConflicts) -> Result<Conflicts, Failure> {
    let Some(repository) = Repository::find(&folder(&params.cwd)?, &caller.env).await? else {
        return Ok(Conflicts::default());
    };
    let mut conflicts = repository.conflicts().await?;
    if let Some(operation) = conflicts.operation.filter(|operation| *operation != GitOperation::Merge) {
        conflicts.needs_terminal = repository.why_terminal(&repository.own(&person(caller)?).await?, operation).await?;
    }
    Ok(conflicts)
}

pub async fn resolve(caller: &Caller, params: ResolveConflict) -> Result<Empty, Failure> {
    let repository = open(caller, &params.cwd).await?;
    let _changing = git::change_lock(&repository.root).lock_owned().await;
    repository.resolve(&person(caller)?, &params).await.map(|()| Empty {})
}

pub async fn abort(caller: &Caller, params: AbortMerge) -> Result<Empty, Failure> {
    let repository = open(caller, &params.cwd).await?;
    let _changing = git::change_lock(&repository.root).lock_owned().await;
    require_idle(caller, &repository)?;
    repository.abort(&person(caller)?, params.shown.as_deref()).await.map(|()| Empty {})
}

pub async fn go_on(caller: &Caller, params: ContinueOperation) -> Result<Continued, Failure> {
    let repository = open(caller, &params.cwd).await?;
    let _changing = git::change_lock(&repository.root).lock_owned().await;
    require_idle(caller, &repository)?;
    repository.go_on(&person(caller)?, params.shown.as_ref()).await
}

async fn open(caller: &Caller, cwd: &str) -> Result<Repository, Failure> {
    Repository::open(&folder(cwd)?, &caller.env).await
}

/// A merge changes many files at once, which must not happen under a turn that is working on them.
fn require_idle(caller: &Caller, repository: &Repository) -> Result<(), Failure> {
    if caller.sessions.is_running_in(&repository.root) {
        return Err(Failure::new(ErrorCode::Busy, "A turn is running in this folder. Stop it or let it end."));
    }
    Ok(())
}
