//! A session's background commands.

use harness_api::{Empty, ErrorCode, Failure, Jobs, ListJobs, OpenPort, OpenedPort, StopJob};

use super::Caller;

pub async fn list(caller: &Caller, params: ListJobs) -> Result<Jobs, Failure> {
    Ok(Jobs { jobs: caller.session(&params.session)?.workspace.jobs.list() })
}

pub async fn open(caller: &Caller, OpenPort { session, port }: OpenPort) -> Result<OpenedPort, Failure> {
    let opened = caller.session(&session)?.workspace.jobs.open(port).await;
    let failed = |error| Failure::new(ErrorCode::Internal, format!("Port {port} cannot be forwarded: {error}."));
    let missing = || Failure::new(ErrorCode::NotFound, format!("No job of this session listens on port {port}."));
    opened.map_err(failed)?.ok_or_else(missing)
}

pub async fn stop(caller: &Caller, params: StopJob) -> Result<Empty, Failure> {
    let found = caller.session(&params.session)?.workspace.jobs.stop(params.job).await;
    found
        .then_some(Empty {})
        .ok_or_else(|| Failure::new(ErrorCode::NotFound, format!("There is no job {}.", params.job)))
}
