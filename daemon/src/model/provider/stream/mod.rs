//! Reads a chat completion from the bytes of its body, without IO. It parses loosely: any field may be missing, null or
//! of a neighbouring type. It finishes strictly: a reply that the server did not end is a fault, never an answer.

mod calls;
mod frames;
#[cfg(test)]
mod tests;
mod think;

use serde_json::{Map, Value};
use session_store::record::{Reply, Usage};

use self::calls::Calls;
use self::frames::{Frame, Frames};
use self::think::Think;
use super::Progress;

/// Of text, reasoning and calls together.
pub const MAX_REPLY_BYTES: usize = 8 << 20;
pub const MAX_CALLS: usize = 256;
const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "reasoning", "reasoning_text"];
/// Fields of a message that its endpoint wants back as they came.
const PRIVATE_FIELDS: [&str; 2] = ["extra_content", "reasoning_opaque"];

#[derive(Debug, PartialEq)]
pub enum StreamError {
    /// An error in the body, with its envelope.
    Refused(Value),
    /// The reply is incomplete, for this reason.
    Broken(String),
    /// The body is something else, which starts so.
    NotChat(String),
    TooLarge,
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    /// Without an origin or ids of Horon's own, and with zeros for usage that was not reported.
    pub reply: Reply,
    /// Whether a content filter ended it.
    pub filtered: bool,
}

#[derive(Default)]
pub struct Reader {
    frames: Frames,
    draft: Draft,
}

#[derive(Default)]
struct Draft {
    reply: Reply,
    think: Think,
    calls: Calls,
    finish_reason: Option<String>,
    bytes: usize,
    saw_choice: bool,
    /// The start of a payload that was no completion.
    stray: Option<String>,
    done: bool,
}

impl Reader {
    pub fn push(&mut self, bytes: &[u8], show: &mut dyn FnMut(Progress<'_>)) -> Result<(), StreamError> {
        let read = self.frames.push(bytes, &mut |frame| self.draft.frame(frame, show));
        if self.draft.done { Ok(()) } else { read }
    }

    /// How much the model has written. Keep-alives do not move it.
    pub fn written(&self) -> usize {
        self.draft.bytes
    }

    /// Whether the model has stopped. Usage may still follow.
    pub fn has_stopped(&self) -> bool {
        self.draft.finish_reason.is_some()
    }

    pub fn is_done(&self) -> bool {
        self.draft.done
    }

    /// Call it once the body has ended, cleanly or not.
    pub fn finish(mut self, show: &mut dyn FnMut(Progress<'_>)) -> Result<Answer, StreamError> {
        if !self.draft.done {
            self.frames.finish(&mut |frame| self.draft.frame(frame, show))?;
        }
        let Draft { mut reply, mut think, calls, finish_reason, saw_choice, stray, done, .. } = self.draft;
        if !saw_choice {
            return Err(stray.map_or(StreamError::Broken("it was empty".into()), StreamError::NotChat));
        }
        let reason = finish_reason.or(done.then(String::new)).ok_or(StreamError::Broken("it ended early".into()))?;
        if ["error", "abort", "insufficient", "malformed"].iter().any(|word| reason.contains(word)) {
            return Err(StreamError::Broken(format!("the server ended it with \"{}\"", reason.replace('_', " "))));
        }
        think.finish(&mut |piece| add(&mut reply, piece, show));
        reply.calls = calls.finish();
        reply.cut = reason.contains("length") || reason == "max_tokens";
        Ok(Answer { reply, filtered: matches!(reason.as_str(), "content_filter" | "safety" | "refusal") })
    }

    /// The text so far, for a caller that has heard enough.
    pub fn text(&self) -> &str {
        &self.draft.reply.text
    }
}

impl Draft {
    fn frame(&mut self, frame: Frame, show: &mut dyn FnMut(Progress<'_>)) -> Result<(), StreamError> {
        let payload = match frame {
            Frame::Payload(payload) if !self.done => payload,
            _ => {
                self.done = true;
                return Ok(());
            }
        };
        let choice = &payload["choices"][0];
        if is_set(&choice["error"]) {
            return Err(StreamError::Refused(serde_json::json!({"error": choice["error"]})));
        }
        if is_set(&payload["error"]) || payload["object"] == "error" || payload["type"] == "error" {
            return Err(StreamError::Refused(payload));
        }
        for usage in [&payload["x_groq"]["usage"], &choice["usage"], &payload["usage"]] {
            note_usage(&mut self.reply.usage, usage);
        }
        if !choice.is_object() {
            if payload.get("choices").is_none() && payload.get("usage").is_none() && self.stray.is_none() {
                self.stray = Some(payload.to_string());
            }
            return Ok(());
        }
        self.saw_choice = true;
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !matches!(*reason, "" | "null")) {
            self.finish_reason = Some(reason.to_ascii_lowercase());
        }
        if is_set(&choice["delta"]) {
            self.message(&choice["delta"], false, show);
        } else if choice["message"].is_object() && self.bytes == 0 {
            self.message(&choice["message"], true, show);
            self.finish_reason.get_or_insert_default();
        }
        if self.bytes > MAX_REPLY_BYTES || self.calls.count() > MAX_CALLS { Err(StreamError::TooLarge) } else { Ok(()) }
    }

    fn message(&mut self, message: &Value, is_whole: bool, show: &mut dyn FnMut(Progress<'_>)) {
        self.reasoning(message, show);
        self.content(&message["content"], show);
        self.content(&message["refusal"], show);
        for (position, fragment) in list(&message["tool_calls"]).chain(list(&message["function_call"])).enumerate() {
            self.bytes += fragment.to_string().len();
            let mut fragment = fragment.clone();
            if is_whole {
                fragment["index"] = position.into();
            }
            if let Some(name) = self.calls.push(&fragment) {
                show(Progress::Drafting(name));
            }
        }
        for field in PRIVATE_FIELDS.into_iter().filter(|field| is_set(&message[field])) {
            self.reply.extra.insert(field.into(), message[field].clone());
        }
    }

    /// Some servers send the same reasoning in two fields, so only one is shown.
    fn reasoning(&mut self, message: &Value, show: &mut dyn FnMut(Progress<'_>)) {
        let plain =
            REASONING_FIELDS.into_iter().find(|field| message[field].as_str().is_some_and(|text| !text.is_empty()));
        if let Some(field) = plain {
            let text = message[field].as_str().unwrap_or_default();
            self.bytes += text.len();
            self.reply.reasoning_field.get_or_insert_with(|| field.into());
            add(&mut self.reply, Progress::Reasoning(text), show);
        }
        for detail in list(&message["reasoning_details"]).filter_map(Value::as_object) {
            self.bytes += detail.values().filter_map(Value::as_str).map(str::len).sum::<usize>();
            let text = ["text", "summary"].into_iter().find_map(|key| detail.get(key)?.as_str());
            if let (None, Some(text)) = (plain, text) {
                add(&mut self.reply, Progress::Reasoning(text), show);
            }
            if let Value::Array(details) = self.reply.extra.entry("reasoning_details").or_insert(Value::Array(vec![])) {
                merge_detail(details, detail);
            }
        }
    }

    fn content(&mut self, content: &Value, show: &mut dyn FnMut(Progress<'_>)) {
        match content {
            Value::String(text) => {
                self.bytes += text.len();
                self.think.push(text, &mut |piece| add(&mut self.reply, piece, show));
            }
            Value::Number(number) => self.content(&number.to_string().into(), show),
            Value::Array(parts) => parts.iter().for_each(|part| self.content(part, show)),
            Value::Object(_) if content["type"] == "thinking" || content["type"] == "reasoning" => {
                let thought = ["thinking", "reasoning", "text"].into_iter().find_map(|key| content.get(key));
                let parts =
                    thought.into_iter().flat_map(|thought| list(thought).map(|part| &part["text"]).chain([thought]));
                for text in parts.filter_map(Value::as_str) {
                    self.bytes += text.len();
                    add(&mut self.reply, Progress::Reasoning(text), show);
                }
            }
            Value::Object(_) => self.content(&content["text"], show),
            Value::Null | Value::Bool(_) => {}
        }
    }
}

fn add(reply: &mut Reply, piece: Progress<'_>, show: &mut dyn FnMut(Progress<'_>)) {
    match piece {
        Progress::Text(text) if !text.is_empty() => reply.text += text,
        Progress::Reasoning(text) if !text.is_empty() => reply.reasoning += text,
        _ => return,
    }
    show(piece);
}

/// Text arrives in fragments and its signature last. An endpoint takes them back only as one block.
fn merge_detail(details: &mut Vec<Value>, fragment: &Map<String, Value>) {
    let continues = |block: &&mut Map<String, Value>| {
        ["type", "index"].iter().all(|key| block.get(*key) == fragment.get(*key))
            && !["data", "signature"].iter().any(|key| block.get(*key).is_some_and(is_set))
    };
    let Some(block) = details.last_mut().and_then(Value::as_object_mut).filter(continues) else {
        return details.push(fragment.clone().into());
    };
    for (key, value) in fragment.iter().filter(|(_, value)| is_set(value)) {
        match (key.as_str(), block.get_mut(key), value) {
            ("text" | "summary", Some(Value::String(text)), Value::String(more)) => *text += more,
            _ => drop(block.insert(key.clone(), value.clone())),
        }
    }
}

/// Repeated reports are running totals, and a zero says nothing.
fn note_usage(usage: &mut Usage, report: &Value) {
    let cached = [
        "/prompt_tokens_details/cached_tokens",
        "/prompt_cache_hit_tokens",
        "/cache_read_input_tokens",
        "/cached_tokens",
    ];
    let counts: [(&mut u64, &[&str]); 3] = [
        (&mut usage.input_tokens, &["/prompt_tokens", "/input_tokens"]),
        (&mut usage.output_tokens, &["/completion_tokens", "/output_tokens"]),
        (&mut usage.cached_tokens, &cached),
    ];
    for (count, places) in counts.into_iter().filter(|_| report.is_object()) {
        let mut reported = places.iter().filter_map(|place| number(report.pointer(place)?));
        *count = reported.find(|tokens| (1..1 << 32).contains(tokens)).unwrap_or(*count);
    }
}

/// The objects in a list, or the one object that stands in its place.
fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(|item| item.is_object())
}

pub fn number(value: &Value) -> Option<u64> {
    value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())
        .filter(|number| *number >= 0.0)
        .map(|number| number as u64)
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => fields.values().any(is_set),
        _ => true,
    }
}
