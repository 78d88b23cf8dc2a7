//! Writes history entries as chat messages in one endpoint's dialect. Roles alternate, each call has one result right
//! after it, ids are unique, arguments are JSON objects, and nothing private to one endpoint reaches another.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};
use session_store::Blobs;
use session_store::record::{Call, Image, Sources};
use sha2::{Digest, Sha256};

use super::dialect::{Dialect, Quirk};
use super::history::{Entry, Kind, Step};

const NO_RESULT: &str = "The call was interrupted. It may or may not have taken effect.";
const GO_ON: &str = "Continue.";
/// What Gemini documents for calls that it did not make itself.
const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    System,
    User,
    Assistant,
    Tool,
}

enum Part {
    Text(String),
    ImageUrl(String),
}

pub struct Writer<'a> {
    dialect: &'a Dialect,
    blobs: Option<&'a Blobs>,
    images_from: u64,
    /// The role of the latest message.
    pub last: Role,
    pub messages: Vec<Value>,
    /// Of all that was written, with repeats.
    pub sources: Sources,
    /// The user message that is being gathered.
    parts: Vec<Part>,
}

impl<'a> Writer<'a> {
    pub fn new(dialect: &'a Dialect, blobs: Option<&'a Blobs>, images_from: u64, last: Role) -> Self {
        Self { dialect, blobs, images_from, last, messages: Vec::new(), sources: Sources::default(), parts: Vec::new() }
    }

    pub fn system(&mut self, text: &str, sources: &Sources) {
        self.sources.extend(sources);
        if self.dialect.has(&Quirk::NoSystemRole) {
            self.text(text);
        } else if !text.trim().is_empty() {
            self.push(Role::System, json!({"role": "system", "content": text}));
            self.mark_cache();
        }
    }

    pub fn entry(&mut self, entry: &Entry) {
        match &entry.kind {
            Kind::Message(message) => {
                self.text(&message.text);
                if self.images(entry.seq, &message.images) || !message.text.is_empty() {
                    self.sources.extend(&message.sources);
                }
            }
            Kind::Step(step) => {
                self.prompt();
                self.step(entry.seq, step);
            }
        }
    }

    /// Leaves the messages so that the model speaks next.
    pub fn prompt(&mut self) {
        if self.parts.is_empty() && matches!(self.last, Role::System | Role::Assistant) {
            self.text(GO_ON);
        }
        self.flush();
    }

    /// Ends the user message, if one is being gathered.
    pub fn flush(&mut self) {
        let content = match &mut self.parts[..] {
            [] => return,
            [Part::Text(text)] => Value::String(std::mem::take(text)),
            parts => parts.iter().map(Part::block).collect(),
        };
        self.parts.clear();
        if self.last == Role::Tool && self.dialect.has(&Quirk::AssistantAfterResults) {
            self.push(Role::Assistant, json!({"role": "assistant", "content": "I have the results."}));
        }
        self.push(Role::User, json!({"role": "user", "content": content}));
    }

    /// Asks the endpoint, if it needs asking, to cache everything up to here.
    pub fn mark_cache(&mut self) {
        let Some(message) = self.messages.last_mut().filter(|_| self.dialect.marks_cache()) else { return };
        if let Value::String(text) = &message["content"] {
            message["content"] = json!([{"type": "text", "text": text}]);
        }
        if let Some(block) = message["content"].as_array_mut().and_then(|blocks| blocks.last_mut()) {
            block["cache_control"] = json!({"type": "ephemeral"});
        }
    }

    fn step(&mut self, seq: u64, Step { reply, results }: &Step) {
        let own = reply.origin == self.dialect.origin;
        let echo = own && !self.dialect.has(&Quirk::NoEcho);
        let mut message = if echo { reply.extra.clone() } else { Map::new() };
        message.insert("role".into(), "assistant".into());
        let content = match reply.text.trim() {
            "" if self.dialect.has(&Quirk::ContentRequired) => "".into(),
            "" => Value::Null,
            _ => reply.text.as_str().into(),
        };
        message.insert("content".into(), content);
        if let Some(field) = reply.reasoning_field.as_ref().filter(|_| echo) {
            message.insert(field.clone(), reply.reasoning.as_str().into());
        }
        if self.dialect.has(&Quirk::ReasoningRequired) {
            message.entry("reasoning_content").or_insert(" ".into());
        }
        let ids: Vec<String> = reply.calls.iter().enumerate().map(|(at, call)| self.id(call, own, seq, at)).collect();
        if !ids.is_empty() {
            let calls = reply.calls.iter().zip(&ids).map(|(call, id)| self.call(call, id, echo)).collect();
            message.insert("tool_calls".into(), calls);
        }
        self.push(Role::Assistant, message.into());

        for (id, result) in ids.iter().zip(results) {
            let text = result.as_ref().map_or(NO_RESULT, |outcome| &outcome.text);
            let text = if text.trim().is_empty() { "(no output)" } else { text };
            self.push(Role::Tool, json!({"role": "tool", "tool_call_id": id, "content": text}));
            let Some(outcome) = result else { continue };
            if !outcome.images.is_empty() {
                self.text(&format!("The image from call {id}:"));
            }
            if self.images(outcome.seq, &outcome.images) || outcome.images.is_empty() {
                self.sources.extend(&outcome.sources);
            }
        }
    }

    /// The endpoint's own id where it has one, else nine hex digits, which is a shape that all endpoints take.
    fn id(&self, call: &Call, own: bool, seq: u64, position: usize) -> String {
        match &call.wire_id {
            Some(id) if own && !self.dialect.has(&Quirk::ShortIds) => id.clone(),
            _ => hex::encode(Sha256::digest(format!("{seq} {position} {}", call.id)))[..9].to_owned(),
        }
    }

    fn call(&self, call: &Call, id: &str, echo: bool) -> Value {
        let allowed =
            |character: char| if character.is_ascii_alphanumeric() || character == '-' { character } else { '_' };
        let name: String = call.name.chars().map(allowed).take(64).collect();
        let name = if name.is_empty() { "unknown" } else { &name };
        let is_object = serde_json::from_str::<Map<String, Value>>(&call.arguments).is_ok();
        let arguments = if is_object { &call.arguments } else { "{}" };
        let mut written = if echo { call.extra.clone() } else { Map::new() };
        written.insert("id".into(), id.into());
        written.insert("type".into(), "function".into());
        written.insert("function".into(), json!({"name": name, "arguments": arguments}));
        if self.dialect.has(&Quirk::SignatureRequired) {
            written.entry("extra_content").or_insert(json!({"google": {"thought_signature": FOREIGN_SIGNATURE}}));
        }
        written.into()
    }

    /// Whether any of them goes out as an image.
    fn images(&mut self, seq: u64, images: &[Image]) -> bool {
        let mut sent = false;
        for image in images {
            if seq < self.images_from || self.dialect.has(&Quirk::NoImages) {
                self.text("[An image was left out here, because the endpoint refused it.]");
            } else if let Some(bytes) = self.blobs.and_then(|blobs| blobs.get(&image.blob).ok()) {
                let mut url = format!("data:{};base64,", image.media_type);
                BASE64_STANDARD.encode_string(bytes, &mut url);
                self.parts.push(Part::ImageUrl(url));
                sent = true;
            } else {
                self.text("[An image was left out here, because its file is gone.]");
            }
        }
        sent
    }

    fn text(&mut self, text: &str) {
        match self.parts.last_mut() {
            _ if text.trim().is_empty() => {}
            Some(Part::Text(before)) => before.extend(["\n\n", text]),
            _ => self.parts.push(Part::Text(text.to_owned())),
        }
    }

    fn push(&mut self, role: Role, message: Value) {
        self.last = role;
        self.messages.push(message);
    }
}

impl Part {
    fn block(&self) -> Value {
        match self {
            Self::Text(text) => json!({"type": "text", "text": text}),
            Self::ImageUrl(url) => json!({"type": "image_url", "image_url": {"url": url}}),
        }
    }
}
