//! Turns the faults that any part can meet into the errors that clients see.

use harness_api::{ErrorCode, Failure};

pub fn storage(error: session_store::Error) -> Failure {
    use session_store::Error;
    let code = match error {
        Error::NotFound { .. } => ErrorCode::NotFound,
        Error::Ambiguous { .. } | Error::Invalid(_) => ErrorCode::InvalidParams,
        Error::Busy(_) => ErrorCode::Busy,
        _ => ErrorCode::Storage,
    };
    Failure::new(code, error.to_string())
}

pub fn invalid(message: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::InvalidParams, message)
}

/// Describes a caught panic.
pub fn panicked(panic: &(dyn std::any::Any + Send)) -> Failure {
    let cause = (panic.downcast_ref::<&str>().copied())
        .or_else(|| panic.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("no cause given");
    Failure::new(ErrorCode::Internal, format!("A fault in Horon: {cause}. Please report it with the daemon's log."))
}

/// Runs work that may block away from the runtime's threads. A panic in it becomes its error.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| match error.try_into_panic() {
        Ok(panic) => Err(panicked(&*panic)),
        Err(_) => Err(Failure::new(ErrorCode::Internal, "The daemon is shutting down.")),
    })
}
