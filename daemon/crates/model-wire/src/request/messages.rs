//! Writes messages in the Messages format, where all content is blocks and a result is part of the user's message.

use serde_json::{Value, json};

use super::{Exchange, Item, Part, Step, function, image_address, text_block};

pub fn tool(tool: &Value) -> Value {
    function(tool, "input_schema")
}

pub fn user(parts: Vec<Part>) -> Value {
    let blocks = parts.into_iter().map(|part| match part {
        Part::Text(text) => text_block(&text),
        Part::Image { media_type, base64 } => {
            json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": base64}})
        }
        Part::Block(block) => block,
    });
    message("user", blocks)
}

pub fn attachment(part: &Value) -> Option<Value> {
    let (kind, address) = match part["type"].as_str()? {
        "image_url" => ("image", image_address(part)?),
        "file" => ("document", part["file"]["file_data"].as_str().filter(|data| data.starts_with("data:"))?),
        _ => return None,
    };
    let source = match address.strip_prefix("data:") {
        Some(rest) => {
            let (about, base64) = rest.split_once(";base64,")?;
            json!({"type": "base64", "media_type": about.split(';').next(), "data": base64})
        }
        None => json!({"type": "url", "url": address}),
    };
    Some(json!({"type": kind, "source": source}))
}

pub fn assistant(step: &Step<'_>) -> Value {
    let blocks = step.items().into_iter().map(|item| match item {
        Item::Text(text, _) => text_block(text),
        Item::Call(call, _) => {
            json!({"type": "tool_use", "id": call.id, "name": call.name(), "input": call.input().unwrap_or_default()})
        }
        Item::Opaque(block) => block.clone(),
    });
    message("assistant", blocks)
}

pub fn result(exchange: &Exchange<'_>) -> Value {
    let mut block = json!({"type": "tool_result", "tool_use_id": exchange.id, "content": exchange.result()});
    if exchange.failed {
        block["is_error"] = true.into();
    }
    block
}

fn message(role: &str, blocks: impl Iterator<Item = Value>) -> Value {
    Value::from_iter([("role", role.into()), ("content", blocks.collect::<Value>())])
}
