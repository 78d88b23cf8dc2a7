//! Reads the schema of a server's form as fields, holds an answer to it, and masks that for the log.

use harness_api::{FieldKind, FormChoice, FormField};
use jsonschema::error::ValidationErrorKind;
use serde_json::{Map, Value};

use crate::io::secrets::{Masker, is_secret_name};

pub type Values = Map<String, Value>;

/// In the server's order. Properties that are no plain field are left out.
pub fn fields(schema: &Value) -> Vec<FormField> {
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.filter_map(|(name, property)| field(name, property, required(schema).any(|it| it == name))).collect()
}

/// A property that must be given, and that no field can give.
pub fn unfillable(schema: &Value) -> Option<&str> {
    let fields = fields(schema);
    required(schema).find(|name| fields.iter().all(|field| field.name != *name))
}

/// Adds the defaults of the fields that `given` leaves out. A null leaves a field empty. The error is for the person.
pub fn fill(schema: &Value, mut given: Values) -> Result<Values, String> {
    let fields = fields(schema);
    let mut values = Values::new();
    let mut complaints = Vec::new();
    for field in &fields {
        let title = field.title.as_ref().unwrap_or(&field.name);
        match given.remove(&field.name).or_else(|| field.default.clone()).filter(|value| !value.is_null()) {
            None if field.required => complaints.push(format!("{title}: this must be filled in.")),
            None => {}
            Some(value) => match complaint(field, &schema["properties"][&field.name], &value) {
                Some(complaint) => complaints.push(format!("{title}: {complaint}.")),
                None => drop(values.insert(field.name.clone(), value)),
            },
        }
    }
    complaints.extend(given.keys().take(5).map(|name| format!("The form has no field {name:.100}.")));
    if complaints.is_empty() { Ok(values) } else { Err(complaints.join("\n")) }
}

/// The values as they may be stored. A text whose field is named as a secret is left out however plain it is, and the masker
/// learns it, as the server may repeat it.
pub fn masked(schema: &Value, values: &Values, masker: &Masker) -> Values {
    let mut stored = values.clone();
    for field in fields(schema).into_iter().filter(|field| field.kind == FieldKind::Text) {
        let Some(Value::String(text)) = stored.get_mut(&field.name) else { continue };
        let names = [Some(field.name), field.title.map(|title| title.replace(|c: char| !c.is_alphanumeric(), "_"))];
        *text = match names.iter().flatten().find(|name| is_secret_name(name)) {
            Some(name) => {
                masker.learn_named(name, text);
                "[redacted]".into()
            }
            None => masker.mask(text).text,
        };
    }
    stored
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn field(name: &str, property: &Value, required: bool) -> Option<FormField> {
    let shape = without_null(property);
    let choices = choices(shape.get("items").unwrap_or(shape));
    let types = shape["type"].as_array().map_or(std::slice::from_ref(&shape["type"]), Vec::as_slice);
    let (kind, [least, most]) = match types.iter().filter_map(Value::as_str).find(|name| *name != "null") {
        Some("string") | None if !choices.is_empty() => (FieldKind::Choice, ["", ""]),
        Some("array") if !choices.is_empty() => (FieldKind::Choices, ["minItems", "maxItems"]),
        Some("string") => (FieldKind::Text, ["minLength", "maxLength"]),
        Some("number") => (FieldKind::Number, ["minimum", "maximum"]),
        Some("integer") => (FieldKind::Integer, ["minimum", "maximum"]),
        Some("boolean") => (FieldKind::Boolean, ["", ""]),
        _ => return None,
    };
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(String::from);
    Some(FormField {
        name: name.into(),
        title: text(&property["title"]),
        description: text(&property["description"]),
        kind,
        required,
        default: property.get("default").filter(|value| !value.is_null()).cloned(),
        choices,
        format: text(&shape["format"]),
        minimum: shape[least].as_f64(),
        maximum: shape[most].as_f64(),
    })
}

/// Python's servers write an optional field as any of its type and null.
fn without_null(property: &Value) -> &Value {
    match property["anyOf"].as_array().map(Vec::as_slice) {
        Some([shape, null] | [null, shape]) if null["type"] == "null" => shape,
        _ => property,
    }
}

fn choices(shape: &Value) -> Vec<FormChoice> {
    let choice = |value: &Value, label: &Value| {
        let value = value.as_str()?;
        Some(FormChoice { value: value.into(), label: label.as_str().unwrap_or(value).into() })
    };
    let listed = |key: &str| shape[key].as_array().into_iter().flatten();
    let plain = listed("enum").enumerate().filter_map(|(at, value)| choice(value, &shape["enumNames"][at]));
    let titled = listed("oneOf").chain(listed("anyOf")).filter_map(|it| choice(&it["const"], &it["title"]));
    plain.chain(titled).collect()
}

fn complaint(field: &FormField, property: &Value, value: &Value) -> Option<String> {
    // A server may break its own rules, as with an empty default for an address.
    if field.default.as_ref() == Some(value) {
        return None;
    }
    let is_choice = |value: &Value| field.choices.iter().any(|choice| *value == choice.value);
    let offered = || base::text::some_of(field.choices.iter().map(|choice| &choice.value), 20);
    let wanted = match field.kind {
        FieldKind::Text if !value.is_string() => "a text".into(),
        FieldKind::Number if !value.is_number() => "a number".into(),
        FieldKind::Integer if value.as_f64().is_none_or(|number| number.fract() != 0.0) => "a whole number".into(),
        FieldKind::Boolean if !value.is_boolean() => "true or false".into(),
        FieldKind::Choice if !is_choice(value) => format!("one of {}", offered()),
        FieldKind::Choices if !value.as_array().is_some_and(|list| list.iter().all(is_choice)) => {
            format!("a list of any of {}", offered())
        }
        _ => return broken_limit(without_null(property), value),
    };
    Some(format!("this must be {wanted}"))
}

/// What the library cannot read, such as a pattern in another dialect, is left to the server.
fn broken_limit(shape: &Value, value: &Value) -> Option<String> {
    let validator = jsonschema::options().should_validate_formats(true).build(shape).ok()?;
    let error = validator.iter_errors(value).next()?;
    let wanted = match (error.kind(), shape["format"].as_str()) {
        (ValidationErrorKind::Format { .. }, Some("email")) => "an e-mail address",
        (ValidationErrorKind::Format { .. }, Some("uri")) => "an address such as https://example.com",
        (ValidationErrorKind::Format { .. }, Some("date")) => "a date such as 2030-12-31",
        (ValidationErrorKind::Format { .. }, Some("date-time")) => "a time such as 2030-12-31T18:00:00Z",
        _ => return Some(format!("{:.300}", error.masked_with("this").to_string())),
    };
    Some(format!("this must be {wanted}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_optional_field_of_a_python_server_is_a_field_and_a_nested_one_is_not() {
        let age = json!({ "anyOf": [{ "type": "integer", "minimum": 1 }, { "type": "null" }], "default": null });
        let schema = json!({ "properties": { "age": age, "pet": { "type": "object" } }, "required": ["pet"] });
        let [field] = &fields(&schema)[..] else { panic!("one field is expected") };
        assert_eq!((field.kind, field.minimum, &field.default), (FieldKind::Integer, Some(1.0), &None));
        assert_eq!(unfillable(&schema), Some("pet"));
    }
}
