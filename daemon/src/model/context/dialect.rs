//! The ways in which endpoints differ in the requests that they take, as data.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// How to write for one model at one endpoint.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dialect {
    /// Replies with this origin get their reasoning, ids and private fields back.
    pub origin: String,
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
    /// Every message with calls needs `reasoning_content`.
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
}

impl Dialect {
    pub fn has(&self, quirk: &Quirk) -> bool {
        self.quirks.contains(quirk)
    }

    pub(super) fn marks_cache(&self) -> bool {
        // The first mark stands on the system message.
        self.has(&Quirk::CacheMarks) && !self.has(&Quirk::NoCacheMarks) && !self.has(&Quirk::NoSystemRole)
    }

    pub(super) fn tools(&self, tools: &[Value]) -> Vec<Value> {
        let name = |tool: &Value| tool["function"]["name"].as_str().unwrap_or_default().to_owned();
        let mut tools: Vec<Value> =
            tools.iter().filter(|tool| !self.has(&Quirk::WithoutTool(name(tool)))).cloned().collect();
        if self.has(&Quirk::PlainSchemas) {
            for schema in tools.iter_mut().filter_map(|tool| tool.pointer_mut("/function/parameters")) {
                *schema = Value::Object(plain(schema, schema, 0));
            }
        }
        tools
    }
}

/// Bounds a schema that refers to itself.
const MAX_REFERENCES: usize = 3;

/// The part of a JSON Schema that every endpoint understands. Of a union the first real alternative stays.
fn plain(schema: &Value, root: &Value, references: usize) -> Map<String, Value> {
    let target = schema["$ref"].as_str().and_then(|path| root.pointer(path.strip_prefix('#')?));
    let mut alternatives = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    let mut kept = match (target, alternatives.find(|alternative| alternative["type"] != "null")) {
        (Some(_), _) if references == MAX_REFERENCES => Map::from_iter([("type".into(), "object".into())]),
        (Some(target), _) => plain(target, root, references + 1),
        (None, Some(alternative)) => plain(alternative, root, references),
        (None, None) => Map::new(),
    };
    let inner = |schema: &Value| Value::Object(plain(schema, root, references));
    for (key, value) in schema.as_object().into_iter().flatten() {
        let value = match (key.as_str(), value) {
            ("type", Value::Array(kinds)) => kinds.iter().find(|kind| *kind != "null").cloned().unwrap_or_default(),
            ("properties", Value::Object(all)) => all.iter().map(|(name, one)| (name.clone(), inner(one))).collect(),
            ("items", _) => inner(value),
            ("type" | "description" | "enum" | "required", _) => value.clone(),
            _ => continue,
        };
        kept.insert(key.clone(), value);
    }
    kept
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_plain_schema_has_no_references_or_unions() {
        let schema = json!({
            "$schema": "draft", "type": "object", "required": ["step"],
            "$defs": {"Step": {"type": "string", "enum": ["a"]}},
            "properties": {
                "step": {"$ref": "#/$defs/Step", "description": "d"},
                "format": {"anyOf": [{"type": "null"}, {"type": "integer", "format": "u8"}]},
                "list": {"type": ["array", "null"], "items": {"$ref": "#/$defs/Step"}},
            },
        });
        let expected = json!({"type": "object", "required": ["step"], "properties": {
            "step": {"type": "string", "enum": ["a"], "description": "d"},
            "format": {"type": "integer"},
            "list": {"type": "array", "items": {"type": "string", "enum": ["a"]}},
        }});
        assert_eq!(Value::Object(plain(&schema, &schema, 0)), expected);
    }

    #[test]
    fn a_schema_that_contains_itself_ends() {
        let schema = json!({"type": "object", "properties": {"child": {"$ref": "#"}}});
        assert!(!Value::Object(plain(&schema, &schema, 0)).to_string().contains("$ref"));
    }
}
