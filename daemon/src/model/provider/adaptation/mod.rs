//! What a refusal teaches about its endpoint, and what that costs the person. It is a table of phrases: no code
//! anywhere asks which provider it is talking to.

use harness_api::ErrorCode;
use serde_json::{Map, Value};

use super::refusal::{Kind, Refusal};
use crate::model::context::{Conversation, Dialect, Quirk};

/// The words with which servers turn down a field.
const UNWANTED: &[&str] = &[
    "unsupported",
    "not support",
    "n't support",
    "unknown",
    "unrecognized",
    "unexpected",
    "not permitted",
    "not allowed",
    "extra_forbidden",
    "invalid",
    "additional propert",
    "must be",
    "should be",
    "must not",
];
const DEMANDED: &[&str] = &["missing", "required", "must be passed"];
const ECHOED: &[&str] = &["reasoning_content", "reasoning_details", "extra_content", ".reasoning", "'reasoning'"];
const SCHEMA_WORDS: &[&str] =
    &["$ref", "$schema", "$defs", "anyof", "any_of", "oneof", "allof", "schema", "function_declarations"];
const BLIND: &[&str] = &["support", "multimodal", "multi-modal", "vision", "mmproj", "unknown variant", "allowed"];
/// Without these the request would be another one, or would go where the person did not want it.
const INDISPENSABLE: [&str; 4] = ["model", "provider", "store", "models"];

/// A quirk, and the groups of phrases that teach it: the refusal holds one of each. The first that fits is tried.
const TABLE: [(Quirk, &[&[&str]]); 10] = [
    (Quirk::MaxCompletionTokens, &[&["max_tokens"], &["max_completion_tokens"], UNWANTED]),
    (Quirk::ToolsWithoutReasoning, &[&["reasoning_effort"], &["tools"]]),
    (Quirk::SignatureRequired, &[&["thought_signature", "thought signature"], DEMANDED]),
    (Quirk::ReasoningRequired, &[&["reasoning_content"], DEMANDED]),
    (Quirk::NoEcho, &[ECHOED, UNWANTED]),
    (Quirk::ShortIds, &[&["call id", "call_id", "tool_use.id", "].id"], &["length", "a-z", "pattern", "too long"]]),
    (Quirk::AssistantAfterResults, &[&["'user' after role 'tool'", "roles must alternate"]]),
    (
        Quirk::NoSystemRole,
        &[
            &["system role", "system message", "'system'", "developer instruction"],
            &["not support", "not enabled", "unsupported"],
        ],
    ),
    (Quirk::NoCacheMarks, &[&["cache_control"]]),
    (
        Quirk::ContentRequired,
        &[&["content"], &["null", "none", "<nil>", "must be a string", "valid string", "field required"]],
    ),
];

/// A change to the request that may get it through.
#[derive(Debug, PartialEq)]
pub enum Adaptation {
    Quirk(Quirk),
    /// The model sees, but not one of these images. That holds for this conversation only.
    BadImage,
}

/// The quirk that no refusal would teach, by how the model's name starts.
pub fn presumed(model: &str) -> Option<Quirk> {
    model.starts_with("anthropic/").then_some(Quirk::CacheMarks)
}

/// Never one that `dialect` has already, so each is tried once. `parameters` are those that were sent.
pub fn learn(
    refusal: &Refusal,
    dialect: &Dialect,
    parameters: &Map<String, Value>,
    conversation: &Conversation,
) -> Option<Adaptation> {
    if !matches!(refusal.kind(), Kind::Passing | Kind::Final(ErrorCode::Provider)) {
        return None;
    }
    if conversation.has_images() && !dialect.has(&Quirk::NoImages) {
        if refusal.says(&["image", "multimodal", "vision"]) {
            let one_image =
                refusal.says(&["format", "size", "large", "dimension", "decode", "unsupported image", "at most"]);
            let is_blind = refusal.says(BLIND) && !one_image;
            return Some(if is_blind { Adaptation::Quirk(Quirk::NoImages) } else { Adaptation::BadImage });
        }
        if refusal.says(&["content"]) && refusal.says(&["string"]) {
            return Some(Adaptation::Quirk(Quirk::NoImages));
        }
    }
    let tabled = TABLE.into_iter().filter(|(_, groups)| groups.iter().all(|phrases| refusal.says(phrases)));
    let named = parameters
        .iter()
        .filter(|(name, _)| !INDISPENSABLE.contains(&name.as_str()) && refusal.says(UNWANTED) && names(refusal, name));
    let omitted = named.map(|(name, value)| Quirk::Omit { name: name.clone(), value: value.clone() });
    let tools = conversation.tools().iter().filter_map(|tool| tool["function"]["name"].as_str());
    let odd_tools = tools.filter(|name| is_quoted(refusal, name)).map(|name| Quirk::WithoutTool(name.to_owned()));
    let about_schemas =
        !conversation.tools().is_empty() && refusal.says(SCHEMA_WORDS) && !refusal.says(&["tool_use_failed"]);
    let schemas = [Quirk::PlainSchemas].into_iter().chain(odd_tools).filter(|_| about_schemas);
    let mut candidates = tabled.map(|(quirk, _)| quirk).chain(omitted).chain(schemas);
    candidates.find(|quirk| !dialect.has(quirk)).map(Adaptation::Quirk)
}

/// What the person loses by a quirk, if anything, to follow the model's name.
pub fn cost(quirk: &Quirk) -> Option<String> {
    Some(match quirk {
        Quirk::Omit { name, .. } if name == "stream_options" => return None,
        Quirk::Omit { name, .. } if name == "stream" => {
            "is not streamed by its endpoint, so replies appear whole.".into()
        }
        Quirk::Omit { name, value } => format!("does not take {name} = {value}, so it is left out."),
        Quirk::ToolsWithoutReasoning => {
            "takes tools on this endpoint only without reasoning, so reasoning is off.".into()
        }
        Quirk::NoImages => "does not take images, so it gets a note in place of each.".into(),
        Quirk::WithoutTool(name) => format!("is not offered the tool {name}, because the endpoint refuses its schema."),
        _ => return None,
    })
}

/// A name that is also a plain word counts only where it is set off as a name.
fn names(refusal: &Refusal, name: &str) -> bool {
    let name = name.to_lowercase();
    let words = || refusal.text.split(|character: char| !character.is_alphanumeric() && character != '_');
    let is_plain = !name.contains('_') && name != "temperature";
    let set_off =
        || is_quoted(refusal, &name) || refusal.says(&[&format!("body.{name}"), &format!("supplied: {name}")]);
    let alias =
        name == "reasoning_effort" && refusal.says(&["support thinking", "reasoningeffort", "reasoning effort"]);
    alias || (words().any(|word| word == name) && (!is_plain || set_off()))
}

fn is_quoted(refusal: &Refusal, name: &str) -> bool {
    ['\'', '"', '`'].iter().any(|quote| refusal.text.contains(&format!("{quote}{}{quote}", name.to_lowercase())))
}

#[cfg(test)]
mod tests;
