//! The few changes that a request gets on its way to an account in its own format.

use std::collections::{BTreeSet, HashMap};

use bytes::Bytes;
use model_wire::request::is_opaque;
use model_wire::{Api, Dialect, Quirk};
use serde_json::{Value, json};

use crate::chat::memory::Memory;
use crate::request::{Document, Outline, history_field};

/// What a format calls the output limit, the usual name first.
pub fn limit_fields(api: Api) -> &'static [&'static str] {
    match api {
        Api::Chat => &["max_tokens", "max_completion_tokens"],
        Api::Responses => &["max_output_tokens"],
        Api::Messages => &["max_tokens"],
    }
}

pub fn set_limit(document: &mut Document, api: Api, tokens: u64) {
    let fields = limit_fields(api);
    let given = Vec::from_iter(fields.iter().copied().filter(|field| document.raw(field).is_some()));
    for field in if given.is_empty() { &fields[..1] } else { &given } {
        document.set(field, &tokens);
    }
}

/// The router needs a stream's usage whether or not the client does.
pub fn adapt_chat(document: &mut Document, dialect: &Dialect, is_streamed: bool, cache_key: impl FnOnce() -> String) {
    let is_omitted = |quirk: &Quirk| matches!(quirk, Quirk::Omit { name, .. } if name == "stream_options");
    if dialect.quirks.iter().any(is_omitted) {
        document.remove("stream_options");
    } else if is_streamed {
        let mut options = document.get::<Value>("stream_options").filter(Value::is_object).unwrap_or(json!({}));
        options["include_usage"] = true.into();
        document.set("stream_options", &options);
    }
    if dialect.has(&Quirk::MaxCompletionTokens)
        && let Some(limit) = document.remove("max_tokens")
        && document.raw("max_completion_tokens").is_none()
    {
        document.set_raw("max_completion_tokens", limit);
    }
    if dialect.has(&Quirk::NoCacheKey) {
        document.remove("prompt_cache_key");
    } else if dialect.has(&Quirk::CacheKey) && document.raw("prompt_cache_key").is_none() {
        document.set("prompt_cache_key", &cache_key());
    }
}

pub fn restore_reasoning(document: &mut Document, memories: &HashMap<usize, Memory>) {
    let Some(mut messages) = (!memories.is_empty()).then(|| document.items("messages")).flatten() else { return };
    for (index, message) in messages.iter_mut().enumerate() {
        if let Some(restored) = memories.get(&index).and_then(|memory| memory.restore(message)) {
            *message = restored;
        }
    }
    document.set_items("messages", &messages);
}

/// Marks for a chat endpoint's cache: the instructions, where the request before this one ended, and its own end.
pub fn mark_cache(document: &mut Document, outline: &Outline) {
    let Some(mut messages) = document.items("messages") else { return };
    let earlier_end = outline.replies.last().and_then(|reply| reply.index.checked_sub(1));
    for index in BTreeSet::from_iter([Some(0), earlier_end, messages.len().checked_sub(1)].into_iter().flatten()) {
        if let Some(message) = messages.get_mut(index)
            && let Some(marked) = marked(message)
        {
            *message = marked;
        }
    }
    document.set_items("messages", &messages);
}

/// None for a message that has nothing for a mark to stand on.
fn marked(json: &Bytes) -> Option<Bytes> {
    let mut message = Document::parse(json).ok()?;
    let content = message.raw("content").filter(|content| *content != "\"\"")?;
    let as_block = || vec![[br#"{"type":"text","text":"#, &content[..], b"}"].concat().into()];
    let mut blocks = if content.starts_with(b"\"") { as_block() } else { message.items("content")? };
    let last = blocks.last_mut()?;
    let mut block = Document::parse(last).ok()?;
    block.set("cache_control", &json!({"type": "ephemeral"}));
    *last = block.to_bytes();
    message.set_items("content", &blocks);
    Some(message.to_bytes())
}

/// Leaves out the signed or encrypted reasoning in the first `count` messages of a Responses or Messages request.
pub fn strip_reasoning(document: &mut Document, api: Api, count: usize) {
    let Some(mut history) = document.items(history_field(api)) else { return };
    let later = history.split_off(count.min(history.len()));
    let strip = if api == Api::Responses { strip_item } else { strip_message };
    document.set_items(history_field(api), &Vec::from_iter(history.into_iter().filter_map(strip).chain(later)));
}

/// The ids of the other items only pair them with their reasoning.
fn strip_item(json: Bytes) -> Option<Bytes> {
    let Ok(mut item) = Document::parse(&json) else { return Some(json) };
    match item.get::<&str>("type") {
        Some("reasoning") => return None,
        Some(kind) if !is_opaque(&json!({"type": kind})) || kind == "custom_tool_call" => drop(item.remove("id")),
        _ => {}
    }
    Some(item.to_bytes())
}

fn strip_message(json: Bytes) -> Option<Bytes> {
    let Ok(mut message) = Document::parse(&json) else { return Some(json) };
    let Some(mut blocks) = message.items("content") else { return Some(json) };
    let kind = |block: &Bytes| Document::parse(block).ok()?.get::<String>("type");
    blocks.retain(|block| !kind(block).is_some_and(|kind| kind.ends_with("thinking")));
    message.set_items("content", &blocks);
    (!blocks.is_empty()).then(|| message.to_bytes())
}
