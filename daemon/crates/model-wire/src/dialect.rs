//! The ways in which endpoints differ in the requests that they take, as data.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Api;
use crate::request::Abilities;

/// How to write for one model at one endpoint.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dialect {
    pub api: Api,
    pub quirks: Vec<Quirk>,
}

/// One departure from the usual request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quirk {
    /// A parameter is left out while it has this value.
    Omit {
        name: String,
        value: Value,
    },
    /// `max_tokens` is called `max_completion_tokens`.
    MaxCompletionTokens,
    /// Tools work only with `reasoning_effort: "none"`.
    ToolsWithoutReasoning,
    NoImages,
    /// Not even the endpoint's own reasoning and private fields go back.
    NoEcho,
    /// Every message with calls needs its reasoning, whatever came before it. In chat that is `reasoning_content`.
    ReasoningRequired,
    /// Every call needs a thought signature.
    SignatureRequired,
    /// Call ids are nine letters or digits.
    ShortIds,
    /// No user message may follow a tool result.
    AssistantAfterResults,
    /// The system prompt opens the first user message.
    NoSystemRole,
    /// `content` is never null.
    ContentRequired,
    /// Schemas have no references, unions or annotations.
    PlainSchemas,
    WithoutTool(String),
    /// The cache is used only up to a `cache_control` mark.
    CacheMarks,
    NoCacheMarks,
    /// A conversation's requests find their cache by a `prompt_cache_key`.
    CacheKey,
    NoCacheKey,
    /// Signed reasoning holds only while all that came before it is unchanged.
    BoundReasoning,
    /// These are the only levels of effort.
    Efforts(Vec<String>),
    /// No summary of the reasoning may be asked for.
    NoSummary,
    /// Thinking is asked for with a budget of tokens.
    ThinkingBudget,
    /// The model decides how much to think, and takes no budget.
    AdaptiveThinking,
    /// No reply may be allowed more tokens.
    OutputLimit(u64),
}

impl Dialect {
    pub fn has(&self, quirk: &Quirk) -> bool {
        self.quirks.contains(quirk)
    }

    /// Whether reasoning must be left out once anything before it has changed.
    pub fn binds_reasoning(&self) -> bool {
        self.has(&Quirk::BoundReasoning) && !self.has(&Quirk::ReasoningRequired)
    }

    /// The levels of effort that a refusal has named last, else those that are `known` otherwise.
    pub fn efforts<'a>(&'a self, known: &'a Abilities) -> Option<&'a [String]> {
        let learned = self.quirks.iter().rev().find_map(|quirk| match quirk {
            Quirk::Efforts(levels) => Some(levels.as_slice()),
            _ => None,
        });
        learned.or(known.efforts.as_deref())
    }

    pub fn marks_cache(&self) -> bool {
        // The first mark stands on the system prompt.
        let is_wanted = self.has(&Quirk::CacheMarks) && self.api != Api::Responses;
        is_wanted && !self.has(&Quirk::NoCacheMarks) && !self.has(&Quirk::NoSystemRole)
    }

    pub(crate) fn tools(&self, tools: &[Value]) -> Vec<Value> {
        let name = |tool: &Value| tool["function"]["name"].as_str().unwrap_or_default().to_owned();
        let mut tools: Vec<Value> =
            tools.iter().filter(|tool| !self.has(&Quirk::WithoutTool(name(tool)))).cloned().collect();
        if self.has(&Quirk::PlainSchemas) {
            for schema in tools.iter_mut().filter_map(|tool| tool.pointer_mut("/function/parameters")) {
                *schema = crate::schema::minimal(schema);
            }
        }
        tools
    }
}
