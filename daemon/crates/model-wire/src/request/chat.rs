//! Writes messages in the chat format.

use serde_json::{Map, Value, json};

use super::{Exchange, Part, Step, data_url, text_block};
use crate::{Dialect, Quirk};

/// What Gemini documents for calls that it did not make itself.
const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";

pub fn user(parts: Vec<Part>, dialect: &Dialect) -> Value {
    let block = |part: &Part| match part {
        Part::Text(text) => text_block(text),
        Part::Image { media_type, base64 } => {
            json!({"type": "image_url", "image_url": {"url": data_url(media_type, base64)}})
        }
        Part::Block(block) => block.clone(),
    };
    let content = match &parts[..] {
        [Part::Text(text)] => content(text, dialect),
        parts => parts.iter().map(block).collect(),
    };
    json!({"role": "user", "content": content})
}

pub fn assistant(step: &Step<'_>, dialect: &Dialect) -> Value {
    let mut message = step.private.map(|private| private.extra.clone()).unwrap_or_default();
    message.insert("role".into(), "assistant".into());
    let text = Some(step.text).filter(|text| !text.trim().is_empty());
    message.insert("content".into(), text.or(dialect.has(&Quirk::ContentRequired).then_some("")).into());
    match step.private.and_then(|private| Some((private.reasoning_field?, private.reasoning))) {
        Some(("content", reasoning)) => {
            let thinking = json!({"type": "thinking", "thinking": [text_block(reasoning)]});
            message["content"] = std::iter::once(thinking).chain(text.map(text_block)).collect();
        }
        Some((field, reasoning)) => drop(message.insert(field.into(), reasoning.into())),
        None => {}
    }
    if dialect.has(&Quirk::ReasoningRequired) {
        message.entry("reasoning_content").or_insert(" ".into());
    }
    if !step.calls.is_empty() {
        let calls = step.calls.iter().map(|exchange| call(exchange, step.private.is_some(), dialect));
        message.insert("tool_calls".into(), calls.collect());
    }
    message.into()
}

pub fn result(exchange: &Exchange<'_>, dialect: &Dialect) -> Value {
    json!({"role": "tool", "tool_call_id": exchange.id, "content": content(exchange.result(), dialect)})
}

/// A cache mark needs a block to stand on.
pub fn content(text: &str, dialect: &Dialect) -> Value {
    if dialect.marks_cache() { json!([text_block(text)]) } else { text.into() }
}

fn call(exchange: &Exchange<'_>, is_own: bool, dialect: &Dialect) -> Value {
    let mut written = if is_own { exchange.extra.clone() } else { Map::new() };
    written.insert("id".into(), exchange.id.as_str().into());
    written.insert("type".into(), "function".into());
    written.insert("function".into(), json!({"name": exchange.name(), "arguments": exchange.arguments()}));
    if dialect.has(&Quirk::SignatureRequired) {
        written.entry("extra_content").or_insert(json!({"google": {"thought_signature": FOREIGN_SIGNATURE}}));
    }
    written.into()
}
