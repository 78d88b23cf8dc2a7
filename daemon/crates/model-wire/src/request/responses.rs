//! Writes items in the Responses format. The endpoint stores nothing, so each item carries all of itself.

use serde_json::{Value, json};

use super::{Exchange, Item, Part, Step, data_url, function, image_address};
use crate::json::is_set;

pub fn tool(tool: &Value) -> Value {
    let mut written = function(tool, "parameters");
    written["type"] = "function".into();
    // Left out, the endpoint would make every optional argument a required one.
    written["strict"] = (written["strict"] == true).into();
    written
}

pub fn user(parts: Vec<Part>) -> Value {
    let parts = parts.into_iter().map(|part| match part {
        Part::Text(text) => json!({"type": "input_text", "text": text}),
        Part::Image { media_type, base64 } => {
            json!({"type": "input_image", "image_url": data_url(&media_type, &base64), "detail": "auto"})
        }
        Part::Block(part) => part,
    });
    Value::from_iter([("type", "message".into()), ("role", "user".into()), ("content", parts.collect::<Value>())])
}

pub fn attachment(part: &Value) -> Option<Value> {
    if part["type"] == "image_url" {
        let detail = part["image_url"]["detail"].as_str().unwrap_or("auto");
        return Some(json!({"type": "input_image", "image_url": image_address(part)?, "detail": detail}));
    }
    let mut file = part["file"].as_object().filter(|_| part["type"] == "file")?.clone();
    file.insert("type".into(), "input_file".into());
    Some(file.into())
}

pub fn assistant(step: &Step<'_>) -> Vec<Value> {
    let items = step.items();
    // An id without content would be looked up among stored items. The other ids only pair items with their reasoning.
    let has_content = |reasoning: &Value| is_set(&reasoning["encrypted_content"]) || is_set(&reasoning["content"]);
    let is_paired = items.iter().any(|item| matches!(item, Item::Opaque(reasoning) if has_content(reasoning)));
    let id = |place: &Value| place.get("id").filter(|_| is_paired).cloned();
    let written = items.into_iter().filter_map(|item| match item {
        Item::Text(text, place) => Some(message(text, id(place), place.get("phase"))),
        Item::Call(call, place) => {
            let name = call.name();
            let arguments = call.arguments();
            let mut written =
                json!({"type": "function_call", "call_id": call.id, "name": name, "arguments": arguments});
            if let Some(id) = id(place) {
                written["id"] = id;
            }
            Some(written)
        }
        Item::Opaque(reasoning) => has_content(reasoning).then(|| {
            let fields = reasoning.as_object().into_iter().flatten();
            let kept = fields.filter(|(field, value)| is_set(value) && *field != "status");
            let mut written = Value::from_iter(kept.map(|(field, value)| (field, value.clone())));
            if written["summary"].is_null() {
                written["summary"] = json!([]);
            }
            written
        }),
    });
    written.collect()
}

pub fn result(exchange: &Exchange<'_>) -> Value {
    json!({"type": "function_call_output", "call_id": exchange.id, "output": exchange.result()})
}

fn message(text: &str, id: Option<Value>, phase: Option<&Value>) -> Value {
    let mut message = match id {
        Some(id) => {
            let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
            json!({"type": "message", "role": "assistant", "id": id, "status": "completed", "content": content})
        }
        None => json!({"type": "message", "role": "assistant", "content": text}),
    };
    if let Some(phase) = phase {
        message["phase"] = phase.clone();
    }
    message
}
