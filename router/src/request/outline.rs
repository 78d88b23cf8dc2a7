//! The little of a conversation that every request is read for: how it opens, and where the model's replies are.

use model_wire::Api;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Document;
use crate::digest::{self, Digest};

#[derive(Default)]
pub struct Outline {
    /// Stands for the first of the user's messages.
    pub opening: Digest,
    /// The number of messages.
    pub length: usize,
    pub replies: Vec<PastReply>,
}

pub struct PastReply {
    /// Its place among the messages.
    pub index: usize,
    /// In chat, the id of its first call.
    pub call_id: Option<String>,
}

#[derive(Deserialize)]
struct Message<'a> {
    role: Option<&'a str>,
    #[serde(rename = "type")]
    kind: Option<&'a str>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    tool_calls: Option<Vec<Call>>,
}

#[derive(Deserialize)]
struct Call {
    id: Option<String>,
}

impl Outline {
    /// What cannot be read has an empty outline, and is for the provider to refuse.
    pub fn of(document: &Document, api: Api) -> Self {
        let messages: Vec<Message<'_>> = document.get(history_field(api)).unwrap_or_default();
        let first = messages.iter().find(|message| message.role == Some("user")).and_then(|message| message.content);
        let opening = first.map(|content| digest::sha256(words(content).as_bytes())).unwrap_or_default();
        let length = messages.len();
        let is_reply = |message: &Message<'_>| {
            message.role == Some("assistant") || message.kind.is_some_and(|kind| kind.ends_with("_call"))
        };
        let replies =
            messages.into_iter().enumerate().filter(|(_, message)| is_reply(message)).map(|(index, message)| {
                PastReply { index, call_id: message.tool_calls.into_iter().flatten().next().and_then(|call| call.id) }
            });
        Self { opening, length, replies: replies.collect() }
    }
}

pub fn history_field(api: Api) -> &'static str {
    if api == Api::Responses { "input" } else { "messages" }
}

/// Only the text counts, since clients move their cache marks, and turn a string into a block to hold one.
fn words(content: &RawValue) -> String {
    match serde_json::from_str(content.get()) {
        Ok(Value::String(text)) => text,
        Ok(Value::Array(parts)) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ => content.get().into(),
    }
}
