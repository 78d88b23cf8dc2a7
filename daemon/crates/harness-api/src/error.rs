//! Errors as clients see them: a stable code to branch on, and a message for people.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why a call or a turn failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub code: ErrorCode,
    /// The cause and the next step.
    pub message: String,
}

impl Failure {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorCode {
    /// The line is not JSON.
    ParseError,
    /// The line is not a JSON-RPC request, or `hello` has not been called yet.
    InvalidRequest,
    /// This daemon has no such method.
    MethodNotFound,
    /// A parameter is missing or wrong.
    InvalidParams,
    /// A fault in the daemon.
    Internal,
    /// The client needs a newer protocol than this daemon speaks.
    UnsupportedProtocol,
    /// The daemon is handing over to a new binary. Connect again and repeat the call.
    Reloading,
    /// A paired device may not do this.
    Forbidden,
    /// The input is past a stated limit.
    TooLarge,
    /// No such session, approval, job, file or entry.
    NotFound,
    /// The session has a turn running, and this needs it idle.
    Busy,
    /// Somebody changed the files in the meantime.
    Conflict,
    /// The disk refused a read or a write.
    Storage,
    /// A config file cannot be used.
    Config,
    /// No profile or no model is chosen, or the session's provider is gone.
    NoModel,
    /// The key is missing or was refused.
    Auth,
    /// The system's keychain is absent or locked.
    Keychain,
    /// The endpoint did not answer.
    Unreachable,
    /// A joined computer is not connected to the relay.
    Asleep,
    /// The URL answers, but not as a chat endpoint.
    WrongPath,
    /// The endpoint does not know the model.
    UnknownModel,
    /// The model or its server does not take tools.
    NoToolSupport,
    /// The endpoint asks for a longer wait than Horon sits out. The turn can be resumed.
    RateLimited,
    /// The account's quota or credit is spent.
    Quota,
    /// The conversation does not fit the model's window, even after compaction.
    ContextOverflow,
    /// Any other refusal or failure of the endpoint.
    Provider,
    /// The turn has cost as much as it may, or has such a limit and a model without a known price.
    CostLimit,
    /// The model kept repeating a call, with the same result.
    Stuck,
    /// The model's answer did not fit the turn's `output_schema`, also after corrections.
    OutputSchema,
    /// A git command failed, or the folder is not in a repository.
    Git,
    /// A hook refused a commit or a prompt, ended a turn, or could not be run.
    Hook,
    /// The remote's branch has commits that the pushed one lacks. Fetch and merge them first.
    Behind,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}
