//! Says a chat request's parameters in the words of another format. What would change the answer is translated or
//! refused, and never dropped. A field that chat does not have is the client's word to this provider, and stays.

use model_wire::Api;
use serde_json::{Map, Value, json};

/// The router deals with these itself, or they are hints that no answer depends on.
const LEFT_OUT: [&str; 8] = ["model", "stream", "stream_options", "seed", "store", "metadata", "prediction", "usage"];
/// The same, where the format is Messages.
const LEFT_OUT_OF_MESSAGES: [&str; 4] = ["prompt_cache_key", "prompt_cache_retention", "service_tier", "verbosity"];

/// Chat's fields that neither other format has, each with the value at which it asks for nothing.
fn neutral_value(name: &str) -> Option<Value> {
    Some(match name {
        "n" => json!(1),
        "frequency_penalty" | "presence_penalty" | "top_logprobs" => json!(0),
        "logprobs" => json!(false),
        "logit_bias" => json!({}),
        "modalities" => json!(["text"]),
        "stop" | "functions" => json!([]),
        "audio" | "function_call" | "web_search_options" => Value::Null,
        _ => return None,
    })
}

pub struct Translated {
    pub fields: Map<String, Value>,
    pub effort: Option<String>,
}

/// The error names the field that the format cannot express.
pub fn translate(given: Map<String, Value>, api: Api) -> Result<Translated, String> {
    let mut translated = Translated { fields: Map::new(), effort: None };
    for (name, value) in given {
        translated
            .add(&name, value, api)
            .ok_or_else(|| format!("the {} format has nothing for this `{name}`", api.name()))?;
    }
    if let Some(choice) = translated.fields.get_mut("tool_choice").and_then(Value::as_object_mut) {
        let kind = choice.entry("type").or_insert("auto".into());
        if kind == "none" {
            choice.remove("disable_parallel_tool_use");
        }
    }
    Ok(translated)
}

impl Translated {
    fn add(&mut self, name: &str, value: Value, api: Api) -> Option<()> {
        match (name, api) {
            _ if LEFT_OUT.contains(&name) => {}
            (_, Api::Messages) if LEFT_OUT_OF_MESSAGES.contains(&name) => {}
            ("reasoning_effort", _) => self.effort = Some(value.as_str()?.into()),
            // OpenRouter's way to name it.
            ("reasoning", Api::Messages) => {
                let by_switch = value["enabled"].as_bool().map(|is_on| if is_on { "medium" } else { "none" });
                self.effort = Some(value["effort"].as_str().or(by_switch)?.into());
            }
            ("user" | "safety_identifier", Api::Messages) => self.set("metadata", "user_id", value),
            ("stop", Api::Messages) => {
                self.put("stop_sequences", if value.is_array() { value } else { json!([value]) })
            }
            ("verbosity", _) => self.set("text", "verbosity", value),
            ("response_format", _) => self.response_format(value, api)?,
            ("parallel_tool_calls", Api::Messages) => {
                if value == false {
                    self.set("tool_choice", "disable_parallel_tool_use", true.into());
                }
            }
            ("tool_choice", _) => self.tool_choice(&value, api)?,
            _ => match neutral_value(name) {
                Some(neutral) if neutral == value || (neutral.is_number() && neutral.as_f64() == value.as_f64()) => {}
                Some(_) => return None,
                None => self.put(name, value),
            },
        }
        Some(())
    }

    fn tool_choice(&mut self, choice: &Value, api: Api) -> Option<()> {
        match (choice.as_str(), choice["function"]["name"].as_str(), api) {
            (Some(word), _, Api::Messages) => {
                self.set("tool_choice", "type", if word == "required" { "any" } else { word }.into());
            }
            (None, Some(name), Api::Messages) => {
                self.set("tool_choice", "type", "tool".into());
                self.set("tool_choice", "name", name.into());
            }
            (Some(word), ..) => self.put("tool_choice", word.into()),
            (None, name, _) => self.put("tool_choice", json!({"type": "function", "name": name?})),
        }
        Some(())
    }

    fn response_format(&mut self, format: Value, api: Api) -> Option<()> {
        match (format["type"].as_str()?, api) {
            ("text", _) => {}
            ("json_schema", Api::Messages) => {
                let schema = format["json_schema"].get("schema")?;
                self.set("output_config", "format", json!({"type": "json_schema", "schema": schema}));
            }
            (_, Api::Messages) => return None,
            ("json_schema", _) => {
                let mut flat = format["json_schema"].as_object()?.clone();
                flat.insert("type".into(), "json_schema".into());
                // In chat a schema is strict only if it says so.
                flat.entry("strict").or_insert(false.into());
                self.set("text", "format", flat.into());
            }
            _ => self.set("text", "format", format),
        }
        Some(())
    }

    fn put(&mut self, name: &str, value: Value) {
        self.fields.insert(name.into(), value);
    }

    fn set(&mut self, table: &str, field: &str, value: Value) {
        if let Value::Object(table) = self.fields.entry(table).or_insert(json!({})) {
            table.insert(field.into(), value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(given: &Value, api: Api) -> Result<Value, String> {
        translate(given.as_object().unwrap().clone(), api).map(|translated| translated.fields.into())
    }

    #[test]
    fn a_parameter_is_translated_or_refused_unless_it_asks_for_nothing() {
        let given = json!({"parallel_tool_calls": false, "tool_choice": "required", "n": 1, "presence_penalty": 0.0, "top_k": 3});
        let choice = json!({"type": "any", "disable_parallel_tool_use": true});
        assert_eq!(translated(&given, Api::Messages), Ok(json!({"tool_choice": choice, "top_k": 3})));
        let same = json!({"parallel_tool_calls": false, "tool_choice": "required", "top_k": 3});
        assert_eq!(translated(&given, Api::Responses), Ok(same));
        assert_eq!(translated(&json!({"stop": "x"}), Api::Messages), Ok(json!({"stop_sequences": ["x"]})));
        assert!(translated(&json!({"stop": "x"}), Api::Responses).unwrap_err().contains("`stop`"));
    }
}
