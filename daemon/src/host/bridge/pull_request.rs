//! Pushing a branch, and its pull request with its checks.

use harness_api::*;

use super::Caller;

pub async fn upstream(_: &Caller, _: GetUpstream) -> Result<Upstream, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn push(_: &Caller, _: Push) -> Result<Pushed, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn draft(_: &Caller, _: DraftPullRequest) -> Result<PullRequestText, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn create(_: &Caller, _: CreatePullRequest) -> Result<PullRequest, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn get(_: &Caller, _: GetPullRequest) -> Result<FoundPullRequest, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn log(_: &Caller, _: GetCheckLog) -> Result<CheckLog, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}
