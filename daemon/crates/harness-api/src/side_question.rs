//! A question about a conversation that stays out of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SessionId;

/// Asks the session's model about the conversation so far, also while a turn runs. No tool is run, and neither the
/// question nor the answer joins the session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AskSideQuestion {
    pub session: SessionId,
    pub question: String,
    /// For a follow-up, the side questions before it, oldest first.
    #[serde(default)]
    pub earlier: Vec<SideExchange>,
    /// A name of the caller's choosing, of up to 100 bytes and never used before, by which it can be followed and cancelled.
    pub id: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SideExchange {
    pub question: String,
    pub answer: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SideAnswer {
    /// Markdown. It is null if the question was cancelled.
    pub text: Option<String>,
    /// Whether the model's output limit cut it short.
    pub truncated: bool,
}

/// Gives what the model has written so far for the `session.ask` with this `id`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PeekSideAnswer {
    pub session: SessionId,
    pub id: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PartialSideAnswer {
    /// It begins anew if the request is repeated, and is empty once the question has its answer.
    pub text: String,
}

/// Ends a side question's request. It is no error if that has ended already, or has yet to arrive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CancelSideQuestion {
    pub session: SessionId,
    pub id: String,
}
