//! The JSON-RPC 2.0 envelope, one message a line. Batches are not part of the protocol. A connection's calls run side
//! by side: where order matters, wait for the result.

use serde::{Deserialize, Serialize};

use crate::{Change, ErrorCode, Failure};

/// The method name of notifications that carry an [`Event`](crate::Event).
pub const EVENT: &str = "event";
/// The method name of notifications that carry a [`Change`].
pub const CHANGE: &str = "change";
/// The method name of notifications that carry a [`ToolRequest`](crate::ToolRequest).
pub const TOOL_REQUEST: &str = "tool_request";

/// The daemon's last line when it is stopped, for whoever must tell a client that missed it.
#[doc(hidden)]
pub fn stopping() -> String {
    serde_json::json!({ "jsonrpc": "2.0", "method": CHANGE, "params": Change::Stopping }).to_string()
}

/// The `error` member of a response.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorObject {
    pub code: i32,
    pub message: String,
    pub data: ErrorData,
}

/// Names the error more finely than JSON-RPC's number does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorData {
    pub code: ErrorCode,
}

impl From<Failure> for ErrorObject {
    fn from(Failure { code, message }: Failure) -> Self {
        let number = match code {
            ErrorCode::ParseError => -32700,
            ErrorCode::InvalidRequest => -32600,
            ErrorCode::MethodNotFound => -32601,
            ErrorCode::InvalidParams => -32602,
            ErrorCode::Internal => -32603,
            _ => -32000,
        };
        Self { code: number, message, data: ErrorData { code } }
    }
}

impl From<ErrorObject> for Failure {
    fn from(error: ErrorObject) -> Self {
        Self::new(error.data.code, error.message)
    }
}
