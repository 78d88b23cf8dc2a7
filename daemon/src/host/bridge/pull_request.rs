//! Pushing a branch, and its pull request with its checks.

use harness_api::{
    CheckLog, CreatePullRequest, DraftPullRequest, Failure, FetchUpstream, FetchedUpstream, FoundPullRequest,
    GetCheckLog, GetPullRequest, GetUpstream, PullRequest, PullRequestText, Push, Pushed, SessionId, Upstream,
};

use super::Caller;
use crate::engine::drafts::pull_request;
use crate::workspace::git::publishing::Publisher;

pub async fn upstream(caller: &Caller, params: GetUpstream) -> Result<Upstream, Failure> {
    match caller.find_repository(&params.cwd).await? {
        Some(repository) => repository.upstream(params.remote.as_deref(), &caller.person()?).await,
        None => Ok(Upstream::default()),
    }
}

pub async fn push(caller: &Caller, params: Push) -> Result<Pushed, Failure> {
    publisher(caller, &params.session).await?.push(&params.plan, params.skip_hooks).await
}

pub async fn fetch(caller: &Caller, params: FetchUpstream) -> Result<FetchedUpstream, Failure> {
    publisher(caller, &params.session).await?.fetch(params.remote.as_deref()).await
}

pub async fn draft(caller: &Caller, params: DraftPullRequest) -> Result<PullRequestText, Failure> {
    let publisher = publisher(caller, &params.session).await?;
    pull_request::draft(&caller.session(&params.session)?, &caller.env, &publisher, &params.base).await
}

pub async fn create(caller: &Caller, params: CreatePullRequest) -> Result<PullRequest, Failure> {
    publisher(caller, &params.session).await?.create_pull_request(params).await
}

pub async fn get(caller: &Caller, params: GetPullRequest) -> Result<FoundPullRequest, Failure> {
    publisher(caller, &params.session).await?.find_pull_request().await
}

pub async fn log(caller: &Caller, params: GetCheckLog) -> Result<CheckLog, Failure> {
    publisher(caller, &params.session).await?.check_log(params.check).await
}

async fn publisher(caller: &Caller, session: &SessionId) -> Result<Publisher, Failure> {
    let session = caller.session(session)?;
    let repository = caller.repository(&session.created.cwd.to_string_lossy()).await?;
    Ok(Publisher {
        git: repository.own(&caller.person()?).await?,
        ledger: caller.services.egress.for_programs(&session.id),
        masker: session.masker(&caller.env)?,
        repository,
    })
}
