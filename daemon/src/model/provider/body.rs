//! Writes the body of a chat request. The messages come last, so that each body differs from the one before only at
//! its end.

use bytes::Bytes;
use provider_core::Choice;
use serde_json::{Map, Value, json};

use crate::model::context::{Dialect, Quirk, Rendered};

/// Everything but the tools and the messages. Nothing optional is sent unasked, except the spec for usage.
pub fn parameters(choice: &Choice, effort: Option<&str>, dialect: &Dialect, has_tools: bool) -> Map<String, Value> {
    let mut all = Map::new();
    all.insert("model".into(), choice.model.as_str().into());
    all.insert("stream".into(), true.into());
    all.insert("stream_options".into(), json!({"include_usage": true}));
    all.extend(choice.profile.extra_body.clone());
    let forced = (has_tools && dialect.has(&Quirk::ToolsWithoutReasoning)).then_some("none");
    if let Some(effort) = forced.or(effort) {
        all.insert("reasoning_effort".into(), effort.into());
    }
    if dialect.has(&Quirk::MaxCompletionTokens)
        && let Some(limit) = all.shift_remove("max_tokens")
    {
        all.entry("max_completion_tokens").or_insert(limit);
    }
    all.retain(|name, value| match name.as_str() {
        "messages" | "tools" => false,
        "tool_choice" | "parallel_tool_calls" if !has_tools => false,
        _ => !dialect.has(&Quirk::Omit { name: name.clone(), value: value.clone() }),
    });
    if all.get("stream") != Some(&Value::Bool(true)) {
        all.shift_remove("stream_options");
    }
    all
}

pub fn parts(parameters: &Map<String, Value>, rendered: &Rendered) -> Vec<Bytes> {
    let fields = parameters.iter().map(|(name, value)| format!("{}:{value},", Value::from(name.as_str())));
    let mut parts = vec![Bytes::from(format!("{{{}", fields.collect::<String>()))];
    if let Some(tools) = &rendered.tools {
        parts.extend([Bytes::from(r#""tools":"#), tools.clone(), Bytes::from(",")]);
    }
    parts.push(Bytes::from(r#""messages":["#));
    parts.extend(rendered.messages.iter().filter(|segment| !segment.is_empty()).cloned());
    parts.push(Bytes::from("]}"));
    parts
}
