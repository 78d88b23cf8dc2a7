//! Turns an input type into the smallest JSON Schema that says the same. Local models pay for each byte, and some
//! endpoints refuse `$ref`, `$schema` and unions.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = strip(settings.into_generator().into_root_schema_for::<T>().as_value());
    schema.shift_remove("description");
    schema.into()
}

fn strip(schema: &Value) -> Map<String, Value> {
    let not_null = |value: &&Value| !value.is_null() && **value != "null" && value["type"] != "null";
    let first_of = |values: &Value| values.as_array().and_then(|values| values.iter().find(not_null)).cloned();
    let mut kept = first_of(&schema["anyOf"]).or(first_of(&schema["allOf"])).as_ref().map(strip).unwrap_or_default();
    for (key, value) in schema.as_object().into_iter().flatten() {
        let value = match (key.as_str(), value) {
            ("type", Value::Array(_)) => first_of(value).unwrap_or_default(),
            ("enum", Value::Array(values)) => values.iter().filter(not_null).cloned().collect(),
            ("items", _) => strip(value).into(),
            ("properties", Value::Object(fields)) => fields.iter().map(|(name, field)| (name, strip(field))).collect(),
            ("description", Value::String(text)) => text.replace('\n', " ").into(),
            ("type" | "required", _) => value.clone(),
            _ => continue,
        };
        kept.insert(key.clone(), value);
    }
    kept
}
