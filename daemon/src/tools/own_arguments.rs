//! The arguments of Horon's own tools. Each one is honoured or refused, unless it changes nothing.

use serde_json::{Map, Value};

use super::arguments::{self, plain};

/// The names under which a call says what it is for.
const REASONS: &[&str] = &["reason", "justification", "description", "explanation"];
/// Other agents' fields that are only for show or ask for what is done anyway, each with a field of ours that it goes beside.
const DECORATIONS: &[(&str, &str)] = &[
    ("activeform", "status"),
    ("priority", "status"),
    ("id", "status"),
    ("header", "question"),
    ("id", "question"),
    ("n", "ignore_case"),
];

/// A call's own word on what it is for.
pub fn reason(arguments: &str) -> Option<String> {
    let fields: Value = serde_json::from_str(arguments).ok()?;
    REASONS.iter().filter_map(|name| fields[name].as_str()).find(|text| !text.trim().is_empty()).map(String::from)
}

/// Fits them to the schema, and refuses an argument that the schema lacks, as a call must not do something other than it says.
pub fn parse(arguments: &str, schema: &Value) -> Result<Value, String> {
    let mut value = arguments::parse(arguments, schema)?;
    if let Some(fields) = value.as_object_mut() {
        convert_foreign(fields, &schema["properties"]);
    }
    refuse_unknown(&value, schema, "").map(|()| value)
}

/// Honours other agents' arguments that are ours in another unit, or a part of ours.
fn convert_foreign(fields: &mut Map<String, Value>, known: &Value) {
    if known["timeout"].is_object()
        && !fields.contains_key("timeout")
        && let Some(milliseconds) = fields.get("timeout_ms").and_then(Value::as_u64)
    {
        fields.remove("timeout_ms");
        fields.insert("timeout".into(), milliseconds.div_ceil(1000).into());
    }
    for side in ["-A", "-B"].into_iter().filter(|_| known["context"].is_object()) {
        let Some(lines) = fields.get(side).and_then(Value::as_u64) else { continue };
        fields.remove(side);
        let around = fields.get("context").and_then(Value::as_u64).unwrap_or_default();
        fields.insert("context".into(), lines.max(around).into());
    }
}

fn refuse_unknown(value: &Value, schema: &Value, place: &str) -> Result<(), String> {
    if let Value::Array(items) = value {
        let each = |(index, item)| refuse_unknown(item, &schema["items"], &format!("{place}[{index}]."));
        return items.iter().enumerate().try_for_each(each);
    }
    let (Some(given), Some(known)) = (value.as_object(), schema["properties"].as_object()) else { return Ok(()) };
    for (name, value) in given {
        let is_blank = value.is_null() || value == "";
        let decorates = |(theirs, ours): &(&str, &str)| plain(name) == *theirs && known.contains_key(*ours);
        let is_for_show = REASONS.contains(&name.as_str()) || DECORATIONS.iter().any(decorates);
        match known.get(name) {
            Some(field) => refuse_unknown(value, field, &format!("{place}{name}"))?,
            None if is_blank || is_for_show => {}
            None => {
                let names: Vec<&str> = known.keys().map(String::as_str).collect();
                let names = names.join(", ");
                return Err(format!("there is no `{place}{name:.80}`, so nothing was done (the fields are {names})"));
            }
        }
    }
    Ok(())
}
