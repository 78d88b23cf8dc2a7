//! A question about a conversation that stays out of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SessionId;

/// To be described.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AskSideQuestion {
    pub session: SessionId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SideAnswer {}
