//! Turns the faults that any part can meet into the errors that clients see.

use harness_api::{ErrorCode, Failure};
use session_store::record::TurnError;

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

pub fn cannot(action: &str, path: &std::path::Path, error: std::io::Error) -> Failure {
    Failure::new(ErrorCode::Storage, format!("Cannot {action} {}: {error}.", path.display()))
}

/// The form in which a log keeps it.
pub fn stored(failure: &Failure) -> TurnError {
    let code = serde_json::json!(failure.code).as_str().unwrap_or_default().into();
    TurnError { code, message: failure.message.clone() }
}
