//! The forms that MCP servers ask the person to fill in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FormField {
    /// Its key in the answer's `values`.
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub kind: FieldKind,
    pub required: bool,
    /// It holds unless the answer has a value.
    pub default: Option<serde_json::Value>,
    /// Of `choice` and `choices`.
    pub choices: Vec<FormChoice>,
    /// Of `text`: `email`, `uri`, `date` or `date-time`.
    pub format: Option<String>,
    /// The limits on a number, on the characters of a text, or on how many are chosen.
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FieldKind {
    Text,
    Number,
    Integer,
    Boolean,
    /// One value of `choices`.
    Choice,
    /// A list of them.
    Choices,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FormChoice {
    pub value: String,
    pub label: String,
}
