//! What a model needs back with its calls, and chat clients have no place for or drop.

use bytes::Bytes;
use model_wire::request::{Private, is_opaque};
use model_wire::{REASONING_FIELDS, Reply};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::digest::{self, Digest};
use crate::records::CallKey;
use crate::request::Document;

const PRIVATE_FIELDS: [&str; 3] = ["reasoning_details", "extra_content", "reasoning_opaque"];
/// A shorter id may be a counter.
const SHORTEST_RANDOM_ID: usize = 16;

/// The fields of a [`Reply`] that have the same names.
#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    reasoning: String,
    reasoning_field: Option<String>,
    extra: Map<String, Value>,
    items: Vec<Value>,
    /// The `extra` of each call, by its id.
    calls: Map<String, Value>,
}

/// Whose memories are meant: one client's, with one model at one account.
#[derive(Clone, Copy)]
pub struct Scope {
    pub origin: Digest,
    pub conversation: Digest,
}

impl Scope {
    /// For the reply that has `before` others before it. Some servers give every reply's first call the same id, which
    /// then counts only at its place in its conversation.
    pub fn key(&self, before: usize, call_id: &str) -> CallKey {
        let is_random = call_id.len() >= SHORTEST_RANDOM_ID && !call_id.contains(':');
        let place =
            if is_random { Vec::new() } else { [&self.conversation[..], before.to_string().as_bytes()].concat() };
        CallKey(digest::of_parts(&[&self.origin, &place, call_id.as_bytes()]))
    }
}

impl Memory {
    /// None if the reply has nothing that must go back.
    pub fn of(reply: Reply) -> Option<Self> {
        let Reply { reasoning, reasoning_field, extra, items, calls, .. } = reply;
        let calls = calls.into_iter().filter(|call| !call.extra.is_empty());
        let calls = Map::from_iter(calls.filter_map(|call| Some((call.wire_id?, call.extra.into()))));
        let has_any =
            reasoning_field.is_some() || !extra.is_empty() || !calls.is_empty() || items.iter().any(is_opaque);
        let reasoning = if reasoning_field.is_some() { reasoning } else { String::new() };
        has_any.then_some(Self { reasoning, reasoning_field, extra, items, calls })
    }

    /// What a client has itself sent back in a message.
    pub fn in_message(message: &Value) -> Option<Self> {
        let field = REASONING_FIELDS.into_iter().find(|field| message[field].as_str().is_some_and(|it| !it.is_empty()));
        let private = |value: &Value| {
            let fields = PRIVATE_FIELDS.into_iter().filter(|field| !value[field].is_null());
            Map::from_iter(fields.map(|field| (field.to_owned(), value[field].clone())))
        };
        let call = |call: &Value| model_wire::Call {
            wire_id: call["id"].as_str().map(str::to_owned),
            extra: private(call),
            ..Default::default()
        };
        Self::of(Reply {
            reasoning: field.and_then(|field| message[field].as_str()).unwrap_or_default().into(),
            reasoning_field: field.map(str::to_owned),
            extra: private(message),
            calls: message["tool_calls"].as_array().into_iter().flatten().map(call).collect(),
            ..Reply::default()
        })
    }

    /// The noted places of the text hold only for the same text. One that the client has changed takes the first.
    pub fn items_for(&self, text: &str) -> Vec<Value> {
        let mut items = self.items.clone();
        let mut spans = Vec::from_iter(items.iter_mut().filter_map(|item| item.get_mut("span")));
        let is_boundary = |at: &Value| at.as_u64().is_some_and(|at| text.is_char_boundary(at as usize));
        let fits = spans.iter().all(|span| is_boundary(&span[0]) && is_boundary(&span[1]));
        if !fits || spans.last().is_some_and(|last| last[1] != text.len()) {
            for (position, span) in spans.iter_mut().enumerate() {
                **span = json!([0, if position == 0 { text.len() } else { 0 }]);
            }
        }
        items
    }

    pub fn private<'a>(&'a self, items: &'a [Value]) -> Private<'a> {
        let reasoning_field = self.reasoning_field.as_deref();
        Private { reasoning: &self.reasoning, reasoning_field, extra: &self.extra, items }
    }

    pub fn of_call(&self, id: &str) -> Option<&Map<String, Value>> {
        self.calls.get(id)?.as_object()
    }

    /// Whether it belongs inside the message's content, which [`Self::restore`] leaves alone.
    pub fn is_in_content(&self) -> bool {
        self.reasoning_field.as_deref() == Some("content")
    }

    /// A chat message with whatever of this it lacks.
    pub fn restore(&self, message: &Bytes) -> Option<Bytes> {
        let mut message = Document::parse(message).ok()?;
        let reasoning = self.reasoning_field.clone().map(|field| (field, Value::from(self.reasoning.as_str())));
        for (field, value) in reasoning.into_iter().chain(self.extra.clone()) {
            if message.raw(&field).is_none_or(|json| json == "\"\"" || json == "[]") {
                message.set(&field, &value);
            }
        }
        if !self.calls.is_empty() {
            let mut calls = message.items("tool_calls")?;
            for json in &mut calls {
                let mut call = Document::parse(json).ok()?;
                for (field, value) in self.of_call(&call.get::<String>("id")?).into_iter().flatten() {
                    call.set(field, value);
                }
                *json = call.to_bytes();
            }
            message.set_items("tool_calls", &calls);
        }
        Some(message.to_bytes())
    }
}
