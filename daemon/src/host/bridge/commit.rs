//! Commits, and merges that have conflicts.

use harness_api::*;

use super::Caller;
use super::sessions::folder;
use crate::engine::commit_message;
use crate::workspace::git::{self, Hooks, Repository};
use base::policy::Project;

pub async fn draft_message(caller: &Caller, params: DraftCommitMessage) -> Result<Text, Failure> {
    Ok(Text { text: commit_message::draft(&caller.session(&params.session)?, &caller.env).await? })
}

pub async fn commit(caller: &Caller, params: Commit) -> Result<Committed, Failure> {
    let repository = Repository::open(&folder(&params.cwd)?, &caller.env).await?;
    let is_checked = !params.skip_hooks && repository.has_commit_hooks().await?;
    let hooks = is_checked.then(|| hooks(caller, &repository)).transpose()?;
    let _changing = git::change_lock(&repository.root).lock_owned().await;
    Ok(Committed { commit: repository.commit(&params.message, params.shown.as_ref(), hooks).await? })
}

fn hooks(caller: &Caller, repository: &Repository) -> Result<Hooks, Failure> {
    let config = caller.config()?;
    let env = caller.env.without(&caller.services.key_variables(&config));
    let (sandbox, limits) = caller.services.permissions.for_hooks(Project::find(&repository.root), &config, &env);
    Ok(Hooks { sandbox, limits, env })
}

pub async fn merge(_: &Caller, _: StartMerge) -> Result<MergeOutcome, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn conflicts(_: &Caller, _: GetConflicts) -> Result<Conflicts, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn resolve(_: &Caller, _: ResolveConflict) -> Result<Empty, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn abort(_: &Caller, _: AbortMerge) -> Result<Empty, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}
