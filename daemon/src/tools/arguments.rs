//! Makes a call's arguments fit their schema where only one thing can have been meant, and otherwise says exactly
//! what is wrong with them.

use serde_json::{Map, Value};

/// The names that models trained on other agents use for our fields and choices.
const ALIASES: &[(&str, &str)] = &[
    ("filepath", "path"),
    ("file", "path"),
    ("filename", "path"),
    ("oldstr", "oldstring"),
    ("oldtext", "oldstring"),
    ("newstr", "newstring"),
    ("newtext", "newstring"),
    ("contents", "content"),
    ("cmd", "command"),
    ("include", "glob"),
    ("plan", "steps"),
    ("todos", "steps"),
    ("step", "text"),
    ("content", "text"),
    ("inprogress", "active"),
    ("completed", "done"),
    ("filetext", "content"),
    ("startline", "offset"),
    ("cwd", "workdir"),
    ("dir", "workdir"),
    ("directory", "workdir"),
    ("workingdirectory", "workdir"),
    ("directory", "path"),
    ("dirpath", "path"),
    ("runinbackground", "background"),
    ("isbackground", "background"),
    ("tty", "terminal"),
    ("chars", "input"),
    ("patch", "input"),
    ("outputmode", "output"),
    ("fileswithmatches", "files"),
    ("content", "lines"),
    ("i", "ignorecase"),
    ("caseinsensitive", "ignorecase"),
    ("c", "context"),
    ("headlimit", "limit"),
    ("options", "choices"),
    ("multiselect", "multiple"),
    ("prompt", "task"),
    ("subagenttype", "agent"),
];

/// The same arguments with the raw tabs and line breaks in their strings escaped, if that makes JSON of them.
pub fn escape_raw(arguments: &str) -> Option<String> {
    let is_json = |text: &str| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    if is_json(arguments) {
        return None;
    }
    let mut escaped = String::with_capacity(arguments.len());
    let mut in_string = false;
    let mut after_backslash = false;
    for c in arguments.chars() {
        match c {
            '\0'..' ' if in_string && !after_backslash => {
                escaped += Value::from(c.to_string()).to_string().trim_matches('"')
            }
            _ => escaped.push(c),
        }
        in_string ^= c == '"' && !after_backslash;
        after_backslash = c == '\\' && !after_backslash;
    }
    Some(escaped).filter(|escaped| is_json(escaped))
}

pub fn parse(arguments: &str, schema: &Value) -> Result<Value, String> {
    let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
    let value = serde_json::from_str(arguments).map_err(|error| format!("they are not valid JSON ({error})"))?;
    fit(value, schema, "")
}

fn fit(value: Value, schema: &Value, place: &str) -> Result<Value, String> {
    let Some(kind) = schema["type"].as_str() else { return Ok(value) };
    if value.is_null() && schema["nullable"] == true {
        return Ok(value);
    }
    let subject = if place.is_empty() { "they".to_owned() } else { format!("`{place}`") };
    // Text in the place of anything else is often that thing, encoded once too often.
    let value = match value {
        Value::String(text) if kind != "string" => {
            let spelled = if kind == "boolean" { text.to_ascii_lowercase() } else { text.clone() };
            serde_json::from_str(&spelled).unwrap_or(Value::String(text))
        }
        value => value,
    };
    match (kind, value) {
        ("object", Value::Object(fields)) => fit_fields(fields, schema, place).map(Value::Object),
        // A list of bare texts, where each item needs just one field.
        ("object", Value::String(text))
            if place.ends_with(']')
                && let Some([Value::String(only)]) = schema["required"].as_array().map(Vec::as_slice) =>
        {
            fit_fields(Map::from_iter([(only.clone(), text.into())]), schema, place).map(Value::Object)
        }
        // A choice with a remark on it.
        ("string", Value::Object(ref fields))
            if place.contains("choices[")
                && let Some(label) = fields.get("label").and_then(Value::as_str) =>
        {
            let remark = fields.get("description").and_then(Value::as_str).filter(|remark| !remark.is_empty());
            Ok(remark.map_or_else(|| label.into(), |remark| format!("{label}: {remark}")).into())
        }
        ("array", Value::Array(items)) => {
            let fit_item = |(index, item)| fit(item, &schema["items"], &format!("{place}[{index}]"));
            items.into_iter().enumerate().map(fit_item).collect()
        }
        ("array", item) if schema["items"]["type"] == kind_of(&item) => fit(Value::Array(vec![item]), schema, place),
        ("string", Value::String(text)) => {
            choose(text, schema).map_err(|choices| format!("{subject} must be {choices}"))
        }
        // A fraction may have lost digits on the way: 1.10 is not 1.1.
        ("string", Value::Number(number)) if !number.is_f64() => Ok(number.to_string().into()),
        ("string", Value::Bool(flag)) => Ok(flag.to_string().into()),
        ("integer", Value::Number(number)) if !number.is_f64() => Ok(number.into()),
        ("integer", Value::Number(number)) if number.as_f64().is_some_and(|n| n.fract() == 0.0) => {
            Ok(number.as_f64().map(|whole| whole as i64).into())
        }
        ("boolean", Value::Number(number)) if matches!(number.as_u64(), Some(0 | 1)) => {
            Ok((number.as_u64() == Some(1)).into())
        }
        (_, value) if kind == kind_of(&value) => Ok(value),
        (_, value) => {
            let given = value.to_string();
            let article = if kind.starts_with(['a', 'i', 'o']) { "an" } else { "a" };
            let more = if given.len() > 60 { "…" } else { "" };
            Err(format!("{subject} must be {article} {kind}, not {}{more}", &given[..given.floor_char_boundary(60)]))
        }
    }
}

fn fit_fields(given: Map<String, Value>, schema: &Value, place: &str) -> Result<Map<String, Value>, String> {
    let Some(known) = schema["properties"].as_object() else { return Ok(given) };
    let inside = |name: &str| if place.is_empty() { name.to_owned() } else { format!("{place}.{name}") };
    let mut fields = Map::new();
    let mut unknown = Vec::new();
    let exact: Vec<String> = given.keys().filter(|name| known.contains_key(*name)).cloned().collect();
    for (name, value) in given {
        let meant = known.get_key_value(&name).or_else(|| {
            let mut free = known.iter().filter(|(ours, _)| !exact.contains(ours) && !fields.contains_key(*ours));
            free.find(|(ours, _)| means(&name, ours))
        });
        match meant {
            Some((_, field)) if (value.is_null() || value == "") && !takes(field, &value) => {}
            Some((ours, field)) => drop(fields.insert(ours.clone(), fit(value, field, &inside(ours))?)),
            None => {
                unknown.push(format!("`{name}`"));
                fields.insert(name, value);
            }
        }
    }
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let Some(missing) = required.find(|name| !fields.contains_key(*name)) else { return Ok(fields) };
    let unknown =
        if unknown.is_empty() { String::new() } else { format!(", and there is no {}", unknown.join(" or ")) };
    let names: Vec<&str> = known.keys().map(String::as_str).collect();
    Err(format!("`{}` is missing{unknown} (the fields are {})", inside(missing), names.join(", ")))
}

/// Whether null, or empty text, is a value of this field. Where it is not, models mean by it that they give none.
fn takes(field: &Value, blank: &Value) -> bool {
    match (field["enum"].as_array(), field["anyOf"].as_array(), field["type"].as_str()) {
        _ if blank.is_null() && field["nullable"] == true => true,
        (Some(choices), ..) => choices.contains(blank),
        (_, Some(alternatives), _) => alternatives.iter().any(|alternative| takes(alternative, blank)),
        (.., kind) => kind.is_none_or(|kind| kind == kind_of(blank)),
    }
}

/// The schema's own spelling of a choice, or else the choices.
fn choose(text: String, schema: &Value) -> Result<Value, String> {
    let Some(choices) = schema["enum"].as_array() else { return Ok(text.into()) };
    let alike = || choices.iter().find(|choice| choice.as_str().is_some_and(|choice| means(&text, choice)));
    let chosen = choices.iter().find(|choice| **choice == text).or_else(alike);
    chosen.cloned().ok_or_else(|| format!("one of {}, not {text:?}", schema["enum"]))
}

/// Whether a model that writes `given` means our field or choice `ours`.
pub(super) fn means(given: &str, ours: &str) -> bool {
    let given = plain(given);
    let ours = plain(ours);
    given == ours || ALIASES.contains(&(&given, &ours))
}

/// A name without its case and separators.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parsed(arguments: &str) -> Result<Value, String> {
        let schema = json!({ "type": "object", "required": ["path"], "properties": {
            "path": { "type": "string" }, "limit": { "type": "integer" }, "replace_all": { "type": "boolean" },
            "access": { "type": "string", "enum": ["network", "full"] },
            "sizes": { "type": "array", "items": { "type": "integer" } },
        }});
        parse(arguments, &schema)
    }

    #[test]
    fn a_blank_stays_where_it_is_a_value() {
        let either = json!({ "anyOf": [{ "type": "string" }, { "type": "integer" }] });
        let schema = json!({ "type": "object", "properties": { "a": {}, "b": {}, "c": either, "d": either } });
        let fitted = parse(r#"{"a":"","b":null,"c":"","d":null}"#, &schema);
        assert_eq!(fitted, Ok(json!({ "a": "", "b": null, "c": "" })));
    }

    #[test]
    fn what_can_mean_one_thing_is_coerced() {
        let cases = [
            (r#"{"path":"a","limit":"20"}"#, json!({ "path": "a", "limit": 20 })),
            (r#"{"path":"a","limit":20.0}"#, json!({ "path": "a", "limit": 20 })),
            (r#"{"path":7,"limit":null,"access":""}"#, json!({ "path": "7" })),
            (r#"{"file_path":"a","replaceAll":"True"}"#, json!({ "path": "a", "replace_all": true })),
            (r#"{"path":"a","access":"Network"}"#, json!({ "path": "a", "access": "network" })),
            (r#"{"path":"[1]","sizes":"[1, \"2\"]"}"#, json!({ "path": "[1]", "sizes": [1, 2] })),
            (r#""{\"path\":\"a\"}""#, json!({ "path": "a" })),
            (r#"{"file":"b","path":"a"}"#, json!({ "file": "b", "path": "a" })),
        ];
        for (arguments, expected) in cases {
            assert_eq!(parsed(arguments), Ok(expected), "{arguments}");
        }
    }

    #[test]
    fn anything_else_gets_an_exact_complaint() {
        let cases = [
            (r#"{"path":"a""#, "they are not valid JSON (EOF while parsing an object at line 1 column 11)"),
            ("[]", "they must be an object, not []"),
            (r#"{"path":"a","limit":"ten"}"#, r#"`limit` must be an integer, not "ten""#),
            (r#"{"path":1.10}"#, "`path` must be a string, not 1.1"),
            (r#"{"path":"a","sizes":[1,2.5]}"#, "`sizes[1]` must be an integer, not 2.5"),
            (r#"{"path":"a","access":"all"}"#, r#"`access` must be one of ["network","full"], not "all""#),
            (
                r#"{"name":"a"}"#,
                "`path` is missing, and there is no `name` (the fields are path, limit, replace_all, access, sizes)",
            ),
        ];
        for (arguments, expected) in cases {
            assert_eq!(parsed(arguments), Err(expected.to_owned()));
        }
    }
}
