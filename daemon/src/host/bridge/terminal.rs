//! The person's own terminals, and those of jobs.

use harness_api::*;

use super::Caller;

pub async fn open(_: &Caller, _: OpenTerminal) -> Result<Terminal, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn list(_: &Caller, _: ListTerminals) -> Result<Terminals, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn read(_: &Caller, _: ReadTerminal) -> Result<TerminalOutput, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn write(_: &Caller, _: WriteTerminal) -> Result<Empty, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn resize(_: &Caller, _: ResizeTerminal) -> Result<Empty, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn close(_: &Caller, _: CloseTerminal) -> Result<Empty, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}
