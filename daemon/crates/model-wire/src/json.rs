//! Reads JSON loosely, since endpoints send null, or a neighbouring type, for almost any field.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Takes half of a surrogate pair as U+FFFD. JSON allows one, and JavaScript writes one when it cuts a string short.
pub fn parse_loosely<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").expect("a fixed pattern"));
    serde_json::from_slice(json).or_else(|error| {
        if !error.is_syntax() {
            return Err(error);
        }
        let mend = |found: &Captures<'_>| if found.get(1).is_some() { b"\\ufffd".to_vec() } else { found[0].to_vec() };
        serde_json::from_slice(&ESCAPE.replace_all(json, mend))
    })
}

/// The objects in a list, or the one object that stands in its place.
pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(|item| item.is_object())
}

pub fn number(value: &Value) -> Option<u64> {
    value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())
        .filter(|number| *number >= 0.0)
        .map(|number| number as u64)
}

pub fn is_set(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => fields.values().any(is_set),
        _ => true,
    }
}

/// Empty unless the value is a string.
pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_half_of_a_pair_is_replaced() {
        let parsed: String = super::parse_loosely(br#""\ud83d\ude00 \\ud83d \uD83D""#).unwrap();
        assert_eq!(parsed, "\u{1f600} \\ud83d \u{fffd}");
    }
}
