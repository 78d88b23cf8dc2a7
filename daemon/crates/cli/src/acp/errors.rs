//! Puts Horon's errors into the form that ACP has for them.

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema as acp;
use harness_api::ErrorCode;
use serde_json::json;

/// `data.code` is the harness API's code.
pub fn error(code: ErrorCode, message: impl Into<String>) -> Error {
    let kind = match code {
        ErrorCode::NotFound => acp::ErrorCode::ResourceNotFound,
        ErrorCode::InvalidParams | ErrorCode::TooLarge => acp::ErrorCode::InvalidParams,
        ErrorCode::Auth => acp::ErrorCode::AuthRequired,
        _ => acp::ErrorCode::InternalError,
    };
    Error::new(i32::from(kind), message).data(json!({ "code": code }))
}

pub fn refusal(cause: agent_sdk::Error) -> Error {
    error(cause.code().unwrap_or(ErrorCode::Internal), cause.to_string())
}

pub fn unusable(cause: crate::output::Error) -> Error {
    error(ErrorCode::InvalidParams, cause.message)
}

/// Editors keep an agent's standard error as its log.
pub fn complain(error: &Error) {
    use std::io::Write;
    writeln!(std::io::stderr(), "horon-agent: {}", error.message).ok();
}
