//! Why a call did not get its result.

use harness_api::{ErrorCode, Failure};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The daemon answered, and refused.
    #[error(transparent)]
    Failed(#[from] Failure),
    /// No daemon answers, and none could be started.
    #[error("{0}")]
    Unavailable(String),
    /// The connection broke. A call that is not safe to repeat may or may not have taken effect.
    #[error("The connection to the daemon broke.")]
    Disconnected,
    /// Somebody stopped the daemon on purpose. A new call starts it again.
    #[error("The daemon was stopped.")]
    Stopped,
}

impl Error {
    /// The daemon's code, if it answered.
    pub fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Failed(failure) => Some(failure.code),
            _ => None,
        }
    }

    /// Whether a new connection may do better.
    pub(crate) fn is_transient(&self) -> bool {
        *self == Self::Disconnected || self.code() == Some(ErrorCode::Reloading)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Failure::new(ErrorCode::ParseError, format!("A message does not fit the protocol: {error}.")).into()
    }
}
