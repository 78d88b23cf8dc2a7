//! A session's background commands.

use harness_api::{Empty, ErrorCode, Failure, Jobs, ListJobs, OpenPort, OpenedPort, StopJob};

use super::Caller;

pub async fn list(caller: &Caller, params: ListJobs) -> Result<Jobs, Failure> {
    Ok(Jobs { jobs: caller.session(&params.session)?.workspace.jobs.list() })
}

pub async fn open(_: &Caller, params: OpenPort) -> Result<OpenedPort, Failure> {
    Err(Failure::new(ErrorCode::NotFound, format!("No job listens on port {}.", params.port)))
}

pub async fn stop(caller: &Caller, params: StopJob) -> Result<Empty, Failure> {
    let found = caller.session(&params.session)?.workspace.jobs.stop(params.job).await;
    found
        .then_some(Empty {})
        .ok_or_else(|| Failure::new(ErrorCode::NotFound, format!("There is no job {}.", params.job)))
}
