//! A working tree's changes file by file, and staging and reverting them.

use harness_api::*;

use super::Caller;

pub async fn changes(_: &Caller, _: GetGitChanges) -> Result<GitChanges, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn patch(_: &Caller, _: GetGitPatch) -> Result<GitPatch, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn stage(_: &Caller, _: Stage) -> Result<Empty, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn unstage(_: &Caller, _: Unstage) -> Result<Empty, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn revert(_: &Caller, _: Revert) -> Result<Reverted, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}
