//! Rewrites any JSON Schema into the plain part that endpoints accept, since one schema that an endpoint refuses fails
//! the whole request.

use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

const TYPES: [&str; 6] = ["object", "array", "string", "integer", "number", "boolean"];
const DEEPEST: usize = 12;
/// References can multiply.
const MOST_PARTS: usize = 2000;
const DESCRIPTION_BYTES: usize = 1000;

/// For what an outside server gives. It only ever loosens, as the server still checks.
pub fn plain(schema: &Value) -> Value {
    rewrite(schema, false)
}

/// The same without nulls, bounds or defaults, and with only the first alternative of a union. Every endpoint takes
/// this form, and it costs the fewest bytes.
pub fn minimal(schema: &Value) -> Value {
    rewrite(schema, true)
}

/// The result is always an object with `properties`.
fn rewrite(schema: &Value, is_minimal: bool) -> Value {
    let mut root = Rewriter { root: schema, is_minimal, within: vec!["#"], parts: 0 }.rewrite(schema, 0);
    let mut properties = root.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    // No endpoint takes a choice at the top, so every choice's fields are offered.
    for choice in root.get("anyOf").and_then(Value::as_array).into_iter().flatten() {
        properties.extend(choice["properties"].as_object().cloned().unwrap_or_default());
    }
    let mut plain = json!({ "type": "object", "properties": properties });
    if let Some(required) = root.remove("required") {
        plain["required"] = required;
    }
    plain
}

/// Whether every endpoint takes the names of its fields, which cannot be rewritten.
pub fn has_plain_names(schema: &Value) -> bool {
    let fits = |name: &String| {
        (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    };
    schema["properties"].as_object().is_none_or(|fields| fields.keys().all(fits))
}

struct Rewriter<'a> {
    root: &'a Value,
    is_minimal: bool,
    /// The references that are being followed.
    within: Vec<&'a str>,
    parts: usize,
}

impl<'a> Rewriter<'a> {
    fn rewrite(&mut self, schema: &'a Value, depth: usize) -> Object {
        self.parts += 1;
        if depth > DEEPEST || self.parts > MOST_PARTS {
            return Object::new();
        }
        let mut plain = self.referenced(schema, depth);
        for part in list(&schema["allOf"]) {
            merge(&mut plain, self.rewrite(part, depth + 1));
        }
        let named = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        let types: Vec<&str> = TYPES.into_iter().filter(|kind| named.iter().any(|name| name == kind)).collect();
        let (nulls, choices): (Vec<_>, Vec<_>) =
            list(&schema["anyOf"]).iter().chain(list(&schema["oneOf"])).partition(|choice| choice["type"] == "null");
        let mut choices: Vec<Object> = choices.into_iter().map(|choice| self.rewrite(choice, depth + 1)).collect();
        match types[..] {
            [kind] => merge(&mut plain, self.of_type(kind, schema, depth)),
            [] if schema["properties"].is_object() => merge(&mut plain, self.of_type("object", schema, depth)),
            [] if schema["const"].is_string() || list(&schema["enum"]).first().is_some_and(Value::is_string) => {
                merge(&mut plain, self.of_type("string", schema, depth));
            }
            [] => {}
            _ => choices = types.iter().map(|kind| self.of_type(kind, schema, depth)).collect(),
        }
        self.add_choices(&mut plain, choices);
        let is_nullable = !nulls.is_empty() || named.iter().any(|name| name == "null") || schema["nullable"] == true;
        if is_nullable && !self.is_minimal {
            plain.insert("nullable".into(), true.into());
        }
        if let Some(text) = schema["description"].as_str() {
            let most = if self.is_minimal { text.len() } else { DESCRIPTION_BYTES };
            plain.insert("description".into(), text[..text.floor_char_boundary(most)].into());
        }
        add_required(&mut plain, schema);
        plain
    }

    /// What the schema's `$ref` leads to.
    fn referenced(&mut self, schema: &'a Value, depth: usize) -> Object {
        let mut plain = Object::new();
        if let Some(reference) = schema["$ref"].as_str().filter(|reference| !self.within.contains(reference))
            && let Some(target) = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer))
        {
            self.within.push(reference);
            plain = self.rewrite(target, depth + 1);
            self.within.pop();
        } else if self.is_minimal && schema["$ref"].is_string() {
            plain.insert("type".into(), "object".into());
        }
        plain
    }

    fn add_choices(&self, plain: &mut Object, mut choices: Vec<Object>) {
        if choices.len() == 1 || self.is_minimal && !choices.is_empty() && !plain.contains_key("type") {
            merge(plain, choices.remove(0));
        } else if !choices.is_empty() && !plain.contains_key("type") {
            plain.insert("anyOf".into(), choices.into());
        } else {
            // A type cannot stand beside a choice.
            choices.iter_mut().for_each(|choice| choice.retain(|key, _| key == "properties"));
            choices.into_iter().for_each(|choice| merge(plain, choice));
        }
    }

    fn of_type(&mut self, kind: &str, schema: &'a Value, depth: usize) -> Object {
        let mut plain = Object::from_iter([("type".into(), kind.into())]);
        let mut keep = |key: &str, value: Value| drop(plain.insert(key.into(), value));
        match kind {
            "object" => {
                let fields = schema["properties"].as_object().into_iter().flatten();
                let fields = fields.map(|(name, field)| (name.clone(), self.rewrite(field, depth + 1).into()));
                let fields: Object = fields.collect();
                if !fields.is_empty() {
                    keep("properties", fields.into());
                }
            }
            "array" => keep("items", self.rewrite(&schema["items"], depth + 1).into()),
            "string" => {
                let all = list(&schema["enum"]).iter().chain([&schema["const"]]);
                let choices: Vec<Value> = all.filter(|choice| choice.is_string()).cloned().collect();
                if !choices.is_empty() && !choices.contains(&"".into()) {
                    keep("enum", choices.into());
                }
            }
            _ if self.is_minimal => schema.get("enum").into_iter().for_each(|choices| keep("enum", choices.clone())),
            _ => {
                for key in ["minimum", "maximum"].into_iter().filter(|key| schema[key].is_number()) {
                    keep(key, schema[key].clone());
                }
            }
        }
        if !self.is_minimal
            && matches!(
                (kind, &schema["default"]),
                ("string", Value::String(_)) | ("integer" | "number", Value::Number(_)) | ("boolean", Value::Bool(_))
            )
        {
            keep("default", schema["default"].clone());
        }
        plain
    }
}

/// Adds the schema's required fields, as far as `plain` has them.
fn add_required(plain: &mut Object, schema: &Value) {
    let fields = plain.get("properties").cloned().unwrap_or_default();
    let mut required = plain.remove("required").as_ref().map(list).unwrap_or_default().to_vec();
    for name in list(&schema["required"]) {
        if name.as_str().is_some_and(|name| fields.get(name).is_some()) && !required.contains(name) {
            required.push(name.clone());
        }
    }
    if !required.is_empty() {
        plain.insert("required".into(), required.into());
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn merge(into: &mut Object, more: Object) {
    for (key, value) in more {
        match (into.get_mut(&key), value) {
            (Some(Value::Object(old)), Value::Object(new)) if key == "properties" => old.extend(new),
            (Some(Value::Array(old)), Value::Array(mut new)) if key == "required" => {
                new.retain(|name| !old.contains(name));
                old.extend(new);
            }
            (_, value) => drop(into.insert(key, value)),
        }
    }
    if into.contains_key("type") {
        into.remove("anyOf");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(field: Value) -> Value {
        let node = json!({ "type": "object", "properties": { "next": { "$ref": "#/$defs/node" } } });
        plain(&json!({ "$schema": "x", "$defs": { "node": node }, "properties": { "f": field } }))["properties"]["f"]
            .take()
    }

    #[test]
    fn what_endpoints_refuse_is_rewritten() {
        let text = json!({ "type": "string" });
        for (given, expected) in [
            (json!({ "$ref": "#/$defs/node" }), json!({ "type": "object", "properties": { "next": {} } })),
            (json!({ "$ref": "https://a.test/x", "description": "d" }), json!({ "description": "d" })),
            (json!({ "type": ["string", "null"], "format": "uri" }), json!({ "type": "string", "nullable": true })),
            (json!({ "anyOf": [text, { "type": "null" }] }), json!({ "type": "string", "nullable": true })),
            (json!({ "type": ["string", "number"] }), json!({ "anyOf": [text, { "type": "number" }] })),
            (json!({ "type": "string", "anyOf": [{ "pattern": "a" }, { "pattern": "b" }] }), text.clone()),
            (json!({ "type": "array" }), json!({ "type": "array", "items": {} })),
            (json!({ "const": "a" }), json!({ "type": "string", "enum": ["a"] })),
            (json!({ "type": "object", "required": ["absent"] }), json!({ "type": "object" })),
            (json!({ "type": "file", "required": true }), json!({})),
            (json!(true), json!({})),
        ] {
            assert_eq!(field(given.clone()), expected, "{given}");
        }
    }

    #[test]
    fn the_top_is_always_one_object() {
        let with = |name: &str| json!({ "type": "object", "properties": { name: {} }, "required": [name] });
        let both = json!({ "type": "object", "properties": { "a": {}, "b": {} } });
        assert_eq!(plain(&json!({ "oneOf": [with("a"), with("b")] })), both);
        assert_eq!(plain(&json!({ "type": "object", "anyOf": [with("a"), with("b")] })), both);
        assert_eq!(plain(&json!({ "allOf": [with("a"), with("b")] }))["required"], json!(["a", "b"]));
        for odd in [json!(null), json!("object"), json!({ "type": "string" }), json!({ "$ref": "#" })] {
            assert_eq!(plain(&odd), json!({ "type": "object", "properties": {} }));
        }
    }

    #[test]
    fn references_that_multiply_stay_small() {
        let level = |depth: usize| {
            let next = json!({ "$ref": format!("#/$defs/{}", depth + 1) });
            json!({ "properties": (0..20).map(|name| (name.to_string(), next.clone())).collect::<Object>() })
        };
        let levels: Object = (0..20).map(|depth| (depth.to_string(), level(depth))).collect();
        assert!(plain(&json!({ "$defs": levels, "$ref": "#/$defs/0" })).to_string().len() < 100_000);
    }

    #[test]
    fn a_plain_schema_has_no_references_or_unions() {
        let schema = json!({
            "$schema": "draft", "type": "object", "required": ["step"],
            "$defs": {"Step": {"type": "string", "enum": ["a"]}},
            "properties": {
                "step": {"$ref": "#/$defs/Step", "description": "d"},
                "format": {"anyOf": [{"type": "null"}, {"type": "integer", "format": "u8"}]},
                "list": {"type": ["array", "null"], "items": {"$ref": "#/$defs/Step"}},
            },
        });
        let expected = json!({"type": "object", "required": ["step"], "properties": {
            "step": {"type": "string", "enum": ["a"], "description": "d"},
            "format": {"type": "integer"},
            "list": {"type": "array", "items": {"type": "string", "enum": ["a"]}},
        }});
        assert_eq!(minimal(&schema), expected);
    }

    #[test]
    fn a_schema_that_contains_itself_ends() {
        let schema = json!({"type": "object", "properties": {"child": {"$ref": "#"}}});
        assert!(!minimal(&schema).to_string().contains("$ref"));
    }

    #[test]
    fn the_minimal_form_keeps_choices_of_numbers_and_whole_descriptions() {
        let level = json!({ "type": "integer", "enum": [1, 2], "description": "d".repeat(2 * DESCRIPTION_BYTES) });
        assert_eq!(minimal(&json!({ "properties": { "level": level } }))["properties"]["level"], level);
    }
}
