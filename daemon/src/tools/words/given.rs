//! Reads a call's arguments as leniently as its tool does. They are as the model wrote them, so any shape is expected.

use std::borrow::Cow;

use serde_json::Value;

use crate::tools::arguments::means;

/// Only so many fields, and names so long, are compared with the tools' own. Each comparison copies the name.
const MOST_FIELDS: usize = 100;
const NAME_BYTES: usize = 100;

pub struct Given<'a>(Cow<'a, Value>);

impl<'a> Given<'a> {
    pub fn new(arguments: &'a Value) -> Self {
        // Text in the place of an object or a list is often that thing, encoded once too often.
        let encoded = arguments.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
        let decoded = encoded.and_then(|text| serde_json::from_str(text).ok());
        Self(decoded.map_or(Cow::Borrowed(arguments), Cow::Owned))
    }

    pub fn whole(&self) -> &Value {
        &self.0
    }

    /// The field of this name, or else of a name that the tools take for it.
    pub fn field(&self, name: &str) -> &Value {
        let alias = || {
            self.0.as_object()?.iter().take(MOST_FIELDS).find(|(key, value)| !value.is_null() && is_name_for(key, name))
        };
        self.0.get(name).or_else(|| Some(alias()?.1)).unwrap_or(&Value::Null)
    }

    /// Empty if there is no such field, or if it is a list or an object.
    pub fn text(&self, name: &str) -> Cow<'_, str> {
        match self.field(name) {
            Value::String(text) => text.into(),
            plain @ (Value::Number(_) | Value::Bool(_)) => plain.to_string().into(),
            _ => "".into(),
        }
    }

    pub fn is_true(&self, name: &str) -> bool {
        let text = self.text(name);
        text.trim().eq_ignore_ascii_case("true") || text.trim() == "1"
    }

    pub fn is_positive(&self, name: &str) -> bool {
        self.text(name).trim().parse::<f64>().is_ok_and(|number| number > 0.0)
    }

    pub fn is_choice(&self, name: &str, choice: &str) -> bool {
        is_name_for(&self.text(name), choice)
    }

    /// What best says what a call of an unknown tool is about.
    pub fn first_text(&self) -> &str {
        match self.whole() {
            Value::Object(fields) => fields.values().find_map(Value::as_str),
            Value::Array(items) => items.iter().find_map(Value::as_str),
            other => other.as_str(),
        }
        .unwrap_or_default()
    }
}

fn is_name_for(given: &str, ours: &str) -> bool {
    given.len() <= NAME_BYTES && means(given, ours)
}
