//! What a refusal teaches about its endpoint, and what that costs the person. It is a table of phrases. Only what no
//! refusal would teach, such as how to get a cache, is presumed from names.

use provider_core::Profile;
use serde_json::Value;

use crate::effort::{LEVELS, NONE};
use crate::refusal::{Cause, Kind, Refusal};
use crate::request::Parameters;
use crate::{Api, Dialect, Quirk};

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
type Table = [(Quirk, &'static [&'static [&'static str]])];

const SHORT_IDS: &[&[&str]] =
    &[&["call id", "call_id", "tool_use.id", "].id"], &["length", "a-z", "pattern", "too long"]];
const CHAT: &Table = &[
    (Quirk::MaxCompletionTokens, &[&["max_tokens"], &["max_completion_tokens"], UNWANTED]),
    (Quirk::ToolsWithoutReasoning, &[&["reasoning_effort"], &["tools"]]),
    (Quirk::SignatureRequired, &[&["thought_signature", "thought signature"], DEMANDED]),
    (Quirk::ReasoningRequired, &[&["reasoning_content"], DEMANDED]),
    (Quirk::NoEcho, &[ECHOED, UNWANTED]),
    (Quirk::ShortIds, SHORT_IDS),
    (Quirk::AssistantAfterResults, &[&["'user' after role 'tool'", "roles must alternate"]]),
    (
        Quirk::NoSystemRole,
        &[
            &["system role", "system message", "'system'", "developer instruction"],
            &["not support", "not enabled", "unsupported"],
        ],
    ),
    (Quirk::NoCacheMarks, &[&["cache_control"]]),
    (Quirk::NoCacheKey, &[&["prompt_cache_key"]]),
    (
        Quirk::ContentRequired,
        &[&["content"], &["null", "none", "<nil>", "must be a string", "valid string", "field required"]],
    ),
];
const RESPONSES: &Table = &[
    (Quirk::NoSummary, &[&["reasoning.summary", "reasoning summar"]]),
    (Quirk::NoCacheKey, &[&["prompt_cache_key"]]),
    (Quirk::ShortIds, SHORT_IDS),
];
const MESSAGES: &Table = &[
    (Quirk::AdaptiveThinking, &[&["thinking.type.enabled"], &["adaptive"]]),
    (Quirk::ThinkingBudget, &[&["adaptive"], &["not support", "n't support", "expected tags", "unknown variant"]]),
    (Quirk::NoCacheMarks, &[&["cache_control"]]),
    (Quirk::ShortIds, SHORT_IDS),
];

/// A change to the request that may get it through.
#[derive(Debug, PartialEq)]
pub enum Adaptation {
    Quirk(Quirk),
    /// The model sees, but not one of these images. That holds for this conversation only.
    BadImage,
    /// The reasoning so far is no longer taken back. That holds for this conversation only.
    StaleReasoning,
    /// The model cannot begin to think in a turn whose thinking it is not shown.
    PauseThinking,
}

/// What the refused request held.
pub struct Sent<'a> {
    pub dialect: &'a Dialect,
    pub parameters: &'a Parameters,
    /// In chat's form.
    pub tools: &'a [Value],
    pub has_images: bool,
    /// Whether any reasoning or signature went back.
    pub has_reasoning: bool,
}

/// The quirks that no refusal would teach. Only a conversation that goes on gains by a cache.
pub fn presumed(profile: &Profile, model: &str, goes_on: bool) -> Vec<Quirk> {
    let name = model.trim_start_matches('~');
    let is_claude = profile.api == Api::Messages || name.starts_with("anthropic/");
    // Alibaba's open models also run elsewhere, and there take no marks.
    let only_at_alibaba = ["-max", "-plus", "-flash"].iter().any(|tier| name.contains(tier));
    let is_qwen = name.starts_with("qwen/") || name.starts_with("alibaba/");
    let is_at_alibaba =
        profile.is_in("aliyuncs.com") || (is_qwen && (only_at_alibaba || profile.is_at("openrouter", "openrouter.ai")));
    let finds_by_key =
        profile.api == Api::Responses || (profile.api == Api::Chat && profile.is_at("mistral", "mistral.ai"));
    let presumed = [
        (Quirk::CacheMarks, goes_on && (is_claude || is_at_alibaba)),
        (Quirk::CacheKey, goes_on && finds_by_key),
        (Quirk::BoundReasoning, is_claude || name.contains("claude")),
    ];
    presumed.into_iter().filter_map(|(quirk, holds)| holds.then_some(quirk)).collect()
}

impl Sent<'_> {
    /// The kind of thinking that a Messages request asked for.
    fn thinking(&self) -> Option<&str> {
        self.parameters.fields.get("thinking")?["type"].as_str()
    }
}

/// Never a quirk that the dialect has already, so each is tried once.
pub fn learn(refusal: &Refusal, sent: &Sent<'_>) -> Option<Adaptation> {
    let dialect = sent.dialect;
    if !matches!(refusal.kind(), Kind::Transient | Kind::Final(Cause::Provider)) {
        return None;
    }
    let wants_all_thinking = dialect.api == Api::Messages && refusal.says(&["must be passed back"]);
    if wants_all_thinking && !dialect.has(&Quirk::ReasoningRequired) {
        return Some(Adaptation::Quirk(Quirk::ReasoningRequired));
    }
    if wants_all_thinking || refusal.says(&["must start with a thinking block", "expected `thinking`"]) {
        return (sent.thinking() != Some("disabled")).then_some(Adaptation::PauseThinking);
    }
    if refusal.is_about_stale_reasoning() {
        return sent.has_reasoning.then_some(Adaptation::StaleReasoning);
    }
    if let Some(adaptation) = images(refusal, sent) {
        return Some(adaptation);
    }
    let mut candidates = from_table(refusal, sent)
        .chain(efforts(refusal, sent))
        .chain(output_limit(refusal, sent))
        .chain(omissions(refusal, sent))
        .chain(schemas(refusal, sent));
    let is_about_reply = refusal.says(&["thinking", "reasoning", "thought", "encrypted", ".content.", "input["]);
    let last_resort = sent.has_reasoning && is_about_reply && refusal.kind() != Kind::Transient;
    let quirk = candidates.find(|quirk| !dialect.has(quirk));
    quirk.map(Adaptation::Quirk).or(last_resort.then_some(Adaptation::StaleReasoning))
}

/// Tells a model that takes no images from one that dislikes one of them.
fn images(refusal: &Refusal, sent: &Sent<'_>) -> Option<Adaptation> {
    if !sent.has_images || sent.dialect.has(&Quirk::NoImages) {
        return None;
    }
    if refusal.says(&["image", "multimodal", "vision"]) {
        let one_image =
            refusal.says(&["format", "size", "large", "dimension", "decode", "unsupported image", "at most"]);
        let is_blind = refusal.says(BLIND) && !one_image;
        return Some(if is_blind { Adaptation::Quirk(Quirk::NoImages) } else { Adaptation::BadImage });
    }
    (refusal.says(&["content"]) && refusal.says(&["string"])).then_some(Adaptation::Quirk(Quirk::NoImages))
}

/// The quirks in the format's table whose phrases the refusal holds.
fn from_table(refusal: &Refusal, sent: &Sent<'_>) -> impl Iterator<Item = Quirk> {
    let table = match sent.dialect.api {
        Api::Chat => CHAT,
        Api::Responses => RESPONSES,
        Api::Messages => MESSAGES,
    };
    let fitting = table.iter().filter(|(_, groups)| groups.iter().all(|phrases| refusal.says(phrases)));
    // Advice on one way of thinking says nothing against another that was not tried.
    fitting.map(|(quirk, _)| quirk.clone()).filter(|quirk| match quirk {
        Quirk::ThinkingBudget => sent.thinking() == Some("adaptive"),
        Quirk::AdaptiveThinking => sent.thinking() == Some("enabled"),
        _ => true,
    })
}

/// The parameters that the refusal names, and that the request can do without.
fn omissions(refusal: &Refusal, sent: &Sent<'_>) -> impl Iterator<Item = Quirk> {
    let api = sent.dialect.api;
    // A block of the history can have the name of a parameter.
    let is_about_history = api != Api::Chat && (refusal.text.starts_with("messages.") || refusal.says(&["input["]));
    let is_about_parameter = refusal.says(UNWANTED) && !is_about_history;
    let is_needed = move |name: &str| INDISPENSABLE.contains(&name) || (name == "max_tokens" && api == Api::Messages);
    let fields = sent.parameters.fields.iter();
    let named = fields.filter(move |(name, _)| is_about_parameter && !is_needed(name) && names(refusal, name));
    named.map(|(name, value)| Quirk::Omit { name: name.clone(), value: value.clone() })
}

/// The levels that a refusal lists in place of the one that was sent.
fn efforts(refusal: &Refusal, sent: &Sent<'_>) -> Option<Quirk> {
    if sent.parameters.effort.as_deref() == Some(NONE) && refusal.says(&["thinking.type.disabled"]) {
        return Some(Quirk::Efforts(LEVELS.into_iter().filter(|level| *level != NONE).map(String::from).collect()));
    }
    let is_forced = sent.dialect.has(&Quirk::ToolsWithoutReasoning);
    let is_meant = |level: &&str| refusal.says(&["effort"]) || is_quoted(refusal, level);
    let refused = sent.parameters.effort.as_deref().filter(|level| is_meant(level) && !is_forced)?;
    let openings = ["supported values", "supported levels", "one of", "should be", "must be"];
    let (_, list) = openings.into_iter().find_map(|opening| refusal.text.split_once(opening))?;
    let words = Vec::from_iter(list.split(|character: char| !character.is_alphanumeric()));
    let levels = LEVELS.into_iter().filter(|level| *level != refused && words.contains(level));
    Some(Vec::from_iter(levels.map(String::from))).filter(|levels| !levels.is_empty()).map(Quirk::Efforts)
}

/// The largest number in a refusal of Horon's own output limit that is below it.
fn output_limit(refusal: &Refusal, sent: &Sent<'_>) -> Option<Quirk> {
    let is_meant = sent.dialect.api == Api::Messages && refusal.says(&["max_tokens"]);
    let refused = sent.parameters.fields.get("max_tokens")?.as_u64().filter(|_| is_meant)?;
    let words = refusal.text.split(|character: char| !character.is_alphanumeric() && !"-_".contains(character));
    let numbers = words.filter_map(|word| word.parse().ok());
    numbers.filter(|tokens| (1024..refused).contains(tokens)).max().map(Quirk::OutputLimit)
}

/// First all schemas are simplified, and then a tool goes that is named, or that is pointed to by its place.
fn schemas(refusal: &Refusal, sent: &Sent<'_>) -> Vec<Quirk> {
    let is_meant = refusal.says(SCHEMA_WORDS) || refusal.text.starts_with("tools.");
    if sent.tools.is_empty() || !is_meant || refusal.says(&["tool_use_failed"]) {
        return Vec::new();
    }
    let offered = sent.dialect.tools(sent.tools);
    let names = offered.iter().filter_map(|tool| tool["function"]["name"].as_str()).enumerate();
    let odd = names.filter(|(at, name)| is_quoted(refusal, name) || refusal.text.starts_with(&format!("tools.{at}.")));
    [Quirk::PlainSchemas].into_iter().chain(odd.map(|(_, name)| Quirk::WithoutTool(name.to_owned()))).collect()
}

/// What the person loses by a quirk, if anything, to follow the model's name.
pub fn cost(quirk: &Quirk) -> Option<String> {
    Some(match quirk {
        Quirk::Omit { name, .. } if name == "stream_options" || name == "include" => return None,
        Quirk::Omit { name, .. } if name == "stream" => {
            "is not streamed by its endpoint, so replies appear whole.".into()
        }
        Quirk::Omit { name, value } => format!("does not take {name} = {value}, so it is left out."),
        Quirk::ToolsWithoutReasoning => {
            "takes tools on this route only without reasoning, so reasoning is off. If the \
            endpoint has the Responses route, set api = \"responses\" in the profile."
                .into()
        }
        Quirk::NoSummary => "does not show its reasoning to this account.".into(),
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
    let alias = match name.as_str() {
        "reasoning_effort" => refusal.says(&["support thinking", "reasoningeffort", "reasoning effort"]),
        "reasoning" => refusal.says(&["reasoning.effort", "support thinking", "reasoningeffort", "reasoning effort"]),
        "thinking" => refusal.says(&["support thinking", "thinking is not", "thinking.type", "thinking.adaptive"]),
        "include" => refusal.says(&["encrypted content is not supported"]),
        "output_config" => refusal.says(&["effort"]),
        _ => false,
    };
    alias || (words().any(|word| word == name) && (!is_plain || set_off()))
}

fn is_quoted(refusal: &Refusal, name: &str) -> bool {
    ['\'', '"', '`'].iter().any(|quote| refusal.text.contains(&format!("{quote}{}{quote}", name.to_lowercase())))
}

#[cfg(test)]
mod tests;
