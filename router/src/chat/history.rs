//! Feeds a chat request's messages and tools to the encoder of an account's format.

use std::collections::{HashMap, HashSet};

use bytes::Bytes;
use model_wire::request::{Encoder, Exchange, Step};
use model_wire::{Api, Dialect, Quirk};
use serde_json::{Map, Value};

use super::memory::Memory;
use crate::digest;
use crate::request::Document;

/// The longest id that every endpoint takes.
const LONGEST_ID: usize = 40;

pub struct Encoded {
    /// What follows the parameters in the body.
    pub segments: Vec<Bytes>,
    pub tools: Vec<Value>,
    pub has_reasoning: bool,
}

/// The reasoning that may go back.
pub struct Reasoning<'a> {
    /// By the place of their messages.
    pub memories: &'a HashMap<usize, Memory>,
    /// The first message that may have any.
    pub from: usize,
}

struct History<'a> {
    encoder: Encoder,
    reasoning: Reasoning<'a>,
    ids: HashSet<String>,
    has_reasoning: bool,
}

/// The error says what in the request is wrong, or cannot be written in the format.
pub fn encode(document: &Document, dialect: &Dialect, reasoning: Reasoning<'_>) -> Result<Encoded, String> {
    let list = |name: &str| {
        let parsed = document.raw(name).map(|json| model_wire::parse_loosely::<Vec<Value>>(json)).transpose();
        parsed.map(Option::unwrap_or_default).map_err(|error| format!("`{name}` cannot be read: {error}"))
    };
    let messages = list("messages")?;
    let tools = list("tools")?;
    if messages.is_empty() {
        return Err("it has no `messages`".into());
    }
    if let Some(at) = tools.iter().position(|tool| !tool["function"]["name"].is_string()) {
        return Err(format!("`tools[{at}]` is no function with a name"));
    }
    let opening = messages.iter().take_while(|message| is_system(message)).count();
    let system = messages[..opening].iter().map(text).collect::<Vec<_>>().join("\n\n");
    let mut encoder = Encoder::new(dialect.clone(), &system, &tools);
    encoder.allow_prefill();
    // Responses wants the word in the input, and does not look for it in the instructions.
    let wants_json = document.get::<Value>("response_format").is_some_and(|format| format["type"] == "json_object");
    if wants_json && dialect.api == Api::Responses {
        encoder.text("Answer in JSON.");
    }
    let mut history = History { encoder, reasoning, ids: HashSet::new(), has_reasoning: false };
    let mut at = opening;
    while at < messages.len() {
        at += history.add(&messages, at).map_err(|cause| format!("`messages[{at}]` {cause}"))?;
    }
    Ok(Encoded { segments: history.encoder.render(), tools, has_reasoning: history.has_reasoning })
}

impl History<'_> {
    /// Gives the number of messages that it took.
    fn add(&mut self, messages: &[Value], at: usize) -> Result<usize, String> {
        let message = &messages[at];
        match message["role"].as_str() {
            Some("assistant") => {
                let results = messages[at + 1..].iter().take_while(|next| next["role"] == "tool").count();
                self.step(message, at, &messages[at + 1..=at + results])?;
                return Ok(1 + results);
            }
            // The other formats have instructions only at the start.
            _ if message["role"] == "user" || is_system(message) => {
                for part in parts(message) {
                    match text_of(part) {
                        Some(text) => self.encoder.text(text),
                        None => self.attach(part)?,
                    }
                }
            }
            Some("tool") => return Err("is a result that follows no call".into()),
            _ => return Err("needs the role system, developer, user, assistant or tool".into()),
        }
        Ok(1)
    }

    fn attach(&mut self, part: &Value) -> Result<(), String> {
        let kind = part["type"].as_str().unwrap_or("nameless");
        self.encoder
            .attach(part)
            .ok_or_else(|| format!("has a part of the type `{kind:.40}` that cannot be translated"))
    }

    fn step(&mut self, message: &Value, at: usize, results: &[Value]) -> Result<(), String> {
        let calls = message["tool_calls"].as_array().map_or(&[][..], Vec::as_slice);
        let mut unused = Vec::from_iter(results);
        let mut written = Vec::new();
        for call in calls {
            let id = call["id"].as_str().ok_or("has a call without an id")?;
            let result = unused.iter().position(|result| result["tool_call_id"] == id);
            let result =
                unused.remove(result.ok_or_else(|| format!("has the call {id:.64}, whose result does not follow it"))?);
            let arguments = &call["function"]["arguments"];
            written.push((
                id,
                call,
                arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned),
                text(result),
            ));
        }
        if let Some(result) = unused.first() {
            return Err(format!(
                "is followed by a result for {:.64}, which it did not call",
                result["tool_call_id"].to_string()
            ));
        }
        let dialect = self.encoder.dialect();
        let is_echoed = at >= self.reasoning.from && !dialect.has(&Quirk::NoEcho);
        let sent_back = if dialect.api == Api::Chat { Memory::in_message(message) } else { None };
        let memory = self.reasoning.memories.get(&at).or(sent_back.as_ref()).filter(|_| is_echoed);
        self.has_reasoning |= memory.is_some();
        let text = text(message);
        let nothing = Map::new();
        let items = memory.map(|memory| memory.items_for(&text)).unwrap_or_default();
        let exchanges = written.iter().map(|(id, call, arguments, result)| Exchange {
            id: self.wire_id(id),
            name: call["function"]["name"].as_str().unwrap_or_default(),
            arguments,
            extra: memory.and_then(|memory| memory.of_call(id)).unwrap_or(&nothing),
            result,
            failed: false,
        });
        let step =
            Step { text: &text, private: memory.map(|memory| memory.private(&items)), calls: exchanges.collect() };
        if !(calls.is_empty() && text.trim().is_empty()) {
            self.encoder.step(&step);
        }
        // A result's images follow it as the user's.
        results.iter().flat_map(parts).filter(|part| text_of(part).is_none()).try_for_each(|part| self.attach(part))
    }

    /// An id that came from another provider may be one that this one refuses, or may have been used before.
    fn wire_id(&mut self, id: &str) -> String {
        let dialect = self.encoder.dialect();
        let is_plain = id.len() <= LONGEST_ID && id.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
        let is_taken = dialect.api == Api::Chat || (is_plain && !id.is_empty());
        let id = if is_taken && !dialect.has(&Quirk::ShortIds) && !self.ids.contains(id) {
            id.to_owned()
        } else {
            hex::encode(digest::of_parts(&[id.as_bytes(), &self.ids.len().to_le_bytes()]))[..9].to_owned()
        };
        self.ids.insert(id.clone());
        id
    }
}

fn is_system(message: &Value) -> bool {
    message["role"] == "system" || message["role"] == "developer"
}

fn parts(message: &Value) -> &[Value] {
    match &message["content"] {
        Value::Array(parts) => parts,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn text_of(part: &Value) -> Option<&str> {
    part.as_str().or(part["text"].as_str()).or(part["refusal"].as_str())
}

fn text(message: &Value) -> String {
    parts(message).iter().filter_map(text_of).collect::<Vec<_>>().join("\n\n")
}
