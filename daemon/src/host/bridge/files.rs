//! A session's files, for clients that do not read the disk.

use harness_api::*;

use super::Caller;

pub async fn list(_: &Caller, _: ListFiles) -> Result<FileEntries, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn read(_: &Caller, _: ReadFile) -> Result<FileContent, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}
