//! Writes requests. A body is its [`parameters`], then the tools and the system prompt, and last the messages, so that
//! each differs from the one before only at its end.

mod chat;
mod encoder;
mod messages;
mod parameters;
mod responses;

use bytes::Bytes;
use serde_json::{Map, Value, json};

pub use self::encoder::Encoder;
pub use self::parameters::{Abilities, OUTPUT_FIELDS, Options, Parameters, USUAL_OUTPUT, parameters};
use crate::Api;

/// The version of the Messages format that is written.
const MESSAGES_VERSION: &str = "2023-06-01";

/// A reply as it goes back to the model, with the results of its calls.
#[derive(Default)]
pub struct Step<'a> {
    pub text: &'a str,
    /// Only the endpoint and model that made the reply, in the same format, get this.
    pub private: Option<Private<'a>>,
    pub calls: Vec<Exchange<'a>>,
}

/// These are the fields of a [`crate::Reply`] that have the same names.
#[derive(Clone, Copy)]
pub struct Private<'a> {
    pub reasoning: &'a str,
    pub reasoning_field: Option<&'a str>,
    pub extra: &'a Map<String, Value>,
    pub items: &'a [Value],
}

/// A call and its result.
pub struct Exchange<'a> {
    /// Unique in the conversation.
    pub id: String,
    pub name: &'a str,
    pub arguments: &'a str,
    /// It goes back together with the reply's private parts.
    pub extra: &'a Map<String, Value>,
    pub result: &'a str,
    pub failed: bool,
}

/// A part of a message in the user's role.
enum Part {
    Text(String),
    Image {
        media_type: String,
        base64: String,
    },
    /// One that is written already: an attachment, or in the Messages format a result.
    Block(Value),
}

/// What a format needs in every request's headers, besides the key.
pub fn headers(api: Api) -> &'static [(&'static str, &'static str)] {
    if api == Api::Messages { &[("anthropic-version", MESSAGES_VERSION)] } else { &[] }
}

/// Joins the parameters with what an [`Encoder`] has rendered.
pub fn body(parameters: &Parameters, rendered: Vec<Bytes>) -> Vec<Bytes> {
    let fields = parameters.fields.iter().map(|(name, value)| format!("{}:{value},", Value::from(name.as_str())));
    std::iter::once(format!("{{{}", fields.collect::<String>()).into()).chain(rendered).collect()
}

/// Whether one of a reply's items is reasoning, or of another kind that only its endpoint understands.
pub fn is_opaque(item: &Value) -> bool {
    !matches!(item["type"].as_str(), Some("text" | "message" | "tool_use" | "function_call"))
}

impl Exchange<'_> {
    /// A model can call a name that no endpoint takes back.
    fn name(&self) -> String {
        let allowed =
            |character: char| if character.is_ascii_alphanumeric() || character == '-' { character } else { '_' };
        if self.name.is_empty() { "unknown".into() } else { self.name.chars().map(allowed).take(64).collect() }
    }

    fn input(&self) -> Option<Map<String, Value>> {
        serde_json::from_str(self.arguments).ok()
    }

    fn arguments(&self) -> &str {
        if self.input().is_some() { self.arguments } else { "{}" }
    }

    fn result(&self) -> &str {
        if self.result.trim().is_empty() { "(no output)" } else { self.result }
    }
}

/// One part of a reply, in the formats that keep them in order.
enum Item<'a> {
    /// With what was noted of its place.
    Text(&'a str, &'a Value),
    Call(&'a Exchange<'a>, &'a Value),
    /// Reasoning, or a kind that only the endpoint understands.
    Opaque(&'a Value),
}

impl<'a> Step<'a> {
    /// Every call and all of the text come exactly once, whatever the noted places say.
    fn items(&'a self) -> Vec<Item<'a>> {
        static NOWHERE: Value = Value::Null;
        let mut calls = self.calls.iter();
        let mut items = Vec::new();
        for place in self.private.map_or(&[][..], |private| private.items) {
            let bound = |at: usize| usize::try_from(place["span"][at].as_u64()?).ok();
            items.extend(match place["type"].as_str() {
                Some("text" | "message") => {
                    let span = bound(0).zip(bound(1));
                    span.and_then(|(start, end)| self.text.get(start..end)).map(|text| Item::Text(text, place))
                }
                Some("tool_use" | "function_call") => calls.next().map(|call| Item::Call(call, place)),
                _ => Some(Item::Opaque(place)),
            });
        }
        if !items.iter().any(|item| matches!(item, Item::Text(..))) {
            let before_calls = items.iter().position(|item| matches!(item, Item::Call(..))).unwrap_or(items.len());
            items.insert(before_calls, Item::Text(self.text, &NOWHERE));
        }
        items.extend(calls.map(|call| Item::Call(call, &NOWHERE)));
        items.retain(|item| !matches!(item, Item::Text(text, _) if text.trim().is_empty()));
        items
    }
}

/// A tool's name, description and schema. Tools are given in chat's form.
fn function(tool: &Value, schema_field: &str) -> Value {
    let function = &tool["function"];
    let mut written = json!({"name": function["name"]});
    if function["description"].is_string() {
        written["description"] = function["description"].clone();
    }
    if function["strict"] == true {
        written["strict"] = true.into();
    }
    let mut schema = function["parameters"].as_object().cloned().unwrap_or_default();
    if schema.is_empty() {
        schema.insert("properties".into(), json!({}));
    }
    schema.entry("type").or_insert("object".into());
    written[schema_field] = schema.into();
    written
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn data_url(media_type: &str, base64: &str) -> String {
    format!("data:{media_type};base64,{base64}")
}

/// Some clients give it in place of the table that should hold it.
fn image_address(part: &Value) -> Option<&str> {
    part["image_url"]["url"].as_str().or(part["image_url"].as_str())
}
