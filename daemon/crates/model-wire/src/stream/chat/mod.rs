//! Reads the chunks of a chat completion.

mod calls;
#[cfg(test)]
mod tests;
mod think;

use serde_json::{Map, Value};

use self::calls::Calls;
use self::think::Think;
use super::{Draft, Format, Keep, Show, StreamError, usage};
use crate::json::{is_set, list};
use crate::{Piece, REASONING_FIELDS};

/// Fields of a message that its endpoint wants back as they came.
const PRIVATE_FIELDS: [&str; 2] = ["extra_content", "reasoning_opaque"];

#[derive(Default)]
pub struct Chat {
    think: Think,
    calls: Calls,
}

impl Format for Chat {
    fn event(&mut self, payload: &Value, draft: &mut Draft, show: &mut Show<'_>) -> Result<(), StreamError> {
        let choice = &payload["choices"][0];
        if is_set(&choice["error"]) {
            return Err(StreamError::Refused(serde_json::json!({"error": choice["error"]})));
        }
        for report in [&payload["x_groq"]["usage"], &choice["usage"], &payload["usage"]] {
            usage::note(&mut draft.reply.usage, report);
        }
        if !choice.is_object() {
            if payload.get("choices").is_none() && payload.get("usage").is_none() {
                draft.pass_over(payload);
            }
            return Ok(());
        }
        draft.has_begun = true;
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !matches!(*reason, "" | "null")) {
            draft.stop_reason = Some(reason.to_ascii_lowercase());
        }
        if is_set(&choice["delta"]) {
            self.message(&choice["delta"], false, draft, show);
        } else if choice["message"].is_object() && draft.bytes == 0 {
            self.message(&choice["message"], true, draft, show);
            draft.stop_reason.get_or_insert_default();
        }
        draft.calls = self.calls.count();
        Ok(())
    }

    fn is_ended_by_done(&self) -> bool {
        true
    }

    fn finish(mut self: Box<Self>, draft: &mut Draft, show: &mut Show<'_>) {
        self.think.finish(&mut |piece| draft.add(piece, show));
        draft.reply.calls = self.calls.finish();
    }
}

impl Chat {
    fn message(&mut self, message: &Value, is_whole: bool, draft: &mut Draft, show: &mut Show<'_>) {
        self.reasoning(message, draft, show);
        self.content(&message["content"], draft, show);
        self.content(&message["refusal"], draft, show);
        for (position, fragment) in list(&message["tool_calls"]).chain(list(&message["function_call"])).enumerate() {
            let bytes = fragment.to_string().len();
            draft.bytes += bytes;
            let mut fragment = fragment.clone();
            if let Some(arguments) = fragment.pointer_mut("/function/arguments").filter(|_| draft.keep != Keep::All) {
                arguments.take();
                draft.passed += bytes;
            }
            if is_whole {
                fragment["index"] = position.into();
            }
            if let Some(name) = self.calls.push(&fragment) {
                show(Piece::Drafting(name));
            }
        }
        for field in PRIVATE_FIELDS.into_iter().filter(|field| is_set(&message[field])) {
            draft.reply.extra.insert(field.into(), message[field].clone());
        }
    }

    /// Some servers send the same reasoning in two fields, so only one is shown.
    fn reasoning(&mut self, message: &Value, draft: &mut Draft, show: &mut Show<'_>) {
        let plain =
            REASONING_FIELDS.into_iter().find(|field| message[field].as_str().is_some_and(|text| !text.is_empty()));
        if let Some(field) = plain {
            let text = message[field].as_str().unwrap_or_default();
            draft.bytes += text.len();
            draft.reply.reasoning_field.get_or_insert_with(|| field.into());
            draft.add(Piece::Reasoning(text), show);
        }
        for detail in list(&message["reasoning_details"]).filter_map(Value::as_object) {
            draft.bytes += detail.values().filter_map(Value::as_str).map(str::len).sum::<usize>();
            let text = ["text", "summary"].into_iter().find_map(|key| detail.get(key)?.as_str());
            if let (None, Some(text)) = (plain, text) {
                draft.add(Piece::Reasoning(text), show);
            }
            if draft.keep != Keep::Outcome
                && let Value::Array(details) =
                    draft.reply.extra.entry("reasoning_details").or_insert(Value::Array(vec![]))
            {
                merge_detail(details, detail);
            }
        }
    }

    fn content(&mut self, content: &Value, draft: &mut Draft, show: &mut Show<'_>) {
        match content {
            Value::String(text) => {
                draft.bytes += text.len();
                self.think.push(text, &mut |piece| draft.add(piece, show));
            }
            Value::Number(number) => self.content(&number.to_string().into(), draft, show),
            Value::Array(parts) => parts.iter().for_each(|part| self.content(part, draft, show)),
            Value::Object(_) if content["type"] == "thinking" || content["type"] == "reasoning" => {
                let thought = ["thinking", "reasoning", "text"].into_iter().find_map(|key| content.get(key));
                if content["thinking"].is_array() {
                    draft.reply.reasoning_field.get_or_insert_with(|| "content".into());
                }
                let parts =
                    thought.into_iter().flat_map(|thought| list(thought).map(|part| &part["text"]).chain([thought]));
                for text in parts.filter_map(Value::as_str) {
                    draft.bytes += text.len();
                    draft.add(Piece::Reasoning(text), show);
                }
            }
            Value::Object(_) => self.content(&content["text"], draft, show),
            Value::Null | Value::Bool(_) => {}
        }
    }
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
