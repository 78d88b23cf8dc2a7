//! Makes sense of an endpoint's error, in whatever envelope it comes. The words decide before the status does.

mod overflow;

use std::sync::LazyLock;
use std::time::Duration;

use http::HeaderMap;
use jiff::Timestamp;
use regex::Regex;
use serde_json::Value;

use crate::{Api, number};

const MAX_WORDS_BYTES: usize = 600;
/// What a key says is for people, or only helps to classify. Other keys are skipped: they may echo the request.
const SPOKEN: [&str; 10] =
    ["error", "errors", "message", "msg", "detail", "details", "metadata", "raw", "title", "violations"];
const CODED: [&str; 7] = ["code", "type", "status", "reason", "param", "loc", "quotaId"];

const QUOTA: [&str; 10] = [
    "insufficient_quota",
    "insufficient credit",
    "insufficient balance",
    "insufficient funds",
    "credit balance",
    "billing_hard_limit",
    "billing_not_active",
    "spending limit",
    "key limit exceeded",
    "exceeded_current_quota",
];
const BAD_KEY: [&str; 8] = [
    "invalid_api_key",
    "invalid api key",
    "incorrect api key",
    "api key not valid",
    "api_key_invalid",
    "api key expired",
    "authentication_error",
    "invalid x-api-key",
];
const NO_TOOLS: [&str; 9] = [
    "does not support tools",
    "support tool use",
    "support tool calling",
    "support function calling",
    "--jinja",
    "--enable-auto-tool-choice",
    "function calling is not",
    "tools is not supported",
    "tools are not supported",
];
const UNKNOWN_MODEL: [&str; 10] = [
    "supported api model names",
    "deploymentnotfound",
    "deployment for this resource does not exist",
    "model_not_found",
    "unknown model",
    "invalid model",
    "not a valid model",
    "no such model",
    "model not exist",
    "model_decommissioned",
];
/// The words with which endpoints turn down reasoning that was sent back.
const STALE_REASONING: [&str; 9] = [
    "signature",
    "invalid_encrypted_content",
    "could not be decrypted",
    "could not decrypt",
    "cannot be modified",
    "in `redacted_thinking` block",
    "required following item",
    "required 'reasoning' item",
    "items are not persisted",
];
const BUSY: [&str; 5] = ["rate_limit", "rate limit", "overloaded", "loading model", "too many requests"];

#[derive(Clone, Debug, Default)]
pub struct Refusal {
    /// The HTTP status, or the one that an error inside a 200 names.
    pub status: u16,
    /// The server's own words, without credentials and cut to a readable length.
    pub words: String,
    /// Its words, codes and named parameters in lower case, for matching.
    pub text: String,
    /// The least wait that it asks for.
    pub wait: Option<Duration>,
    /// The model's window, if it names one.
    pub window: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It asks for patience: a rate limit, overload, a model that is loading.
    Busy,
    /// A fault of the server's that may pass.
    Transient,
    /// The same request would be refused again.
    Final(Cause),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The request does not fit the model's window.
    ContextOverflow,
    /// The one request has more tokens than the account may use in a minute, so waiting does not help.
    OverRate,
    Quota,
    Auth,
    NoToolSupport,
    UnknownModel,
    WrongPath,
    /// Any other.
    Provider,
}

/// Takes credentials out of a text.
pub type Redact<'a> = dyn Fn(&str) -> String + 'a;

impl Refusal {
    pub fn new(status: u16, headers: &HeaderMap, body: &[u8], now: Timestamp, redact: &Redact<'_>) -> Self {
        let body = String::from_utf8_lossy(body);
        let envelope = serde_json::from_str(&body).unwrap_or(Value::Null);
        let mut spoken = Vec::new();
        let mut coded = Vec::new();
        gather(&envelope, &mut spoken, &mut coded);
        spoken.dedup();
        let words = match (spoken.join(": "), body.split_once("<title>")) {
            (words, _) if !words.is_empty() => words,
            (_, Some((_, page))) => page.split('<').next().unwrap_or_default().to_owned(),
            (_, None) => body.to_string(),
        };
        let text = format!("{words} {}", coded.join(" ")).to_lowercase();
        let named = coded.iter().filter_map(|code| code.parse().ok()).find(|code| (400..600).contains(code));
        let mut refusal = Self {
            status: named.filter(|_| status < 400).unwrap_or(status),
            words: readable(&redact(&words)),
            wait: header_wait(headers, now),
            window: None,
            text,
        };
        refusal.wait = refusal.wait.or_else(|| written_wait(&body));
        if refusal.kind() == Kind::Final(Cause::ContextOverflow) {
            refusal.window = number(&envelope["error"]["n_ctx"]).or_else(|| overflow::named_window(&refusal.text));
            refusal.window.take_if(|window| *window < 512);
        }
        refusal
    }

    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.text.contains(phrase))
    }

    /// The format whose route it tells the caller to use in place of that of `api`.
    pub fn other_api(&self, api: Api) -> Option<Api> {
        let is_advice = self.says(&["use ", "only ", "support"]) && matches!(self.kind(), Kind::Final(_));
        let names = |other: &Api| {
            let title = format!("{} api", other.route().replace('/', " "));
            self.says(&[&format!("v1/{}", other.route()), &format!(" /{}", other.route()), &title])
        };
        Api::ALL.into_iter().filter(|other| is_advice && *other != api).find(names)
    }

    pub(crate) fn is_about_stale_reasoning(&self) -> bool {
        let lacks_signature = self.says(&["thought_signature", "thought signature"]) && self.says(&["missing"]);
        let is_about_reasoning = self.says(&["thinking", "thought", "reasoning", "encrypted", "item"]);
        self.says(&STALE_REASONING) && is_about_reasoning && !lacks_signature
    }

    pub fn kind(&self) -> Kind {
        // A quota for the day, or one of nothing, comes with a delay of seconds all the same.
        let is_lasting = self.says(&["perday", "per_day", "per day", "limit: 0,", "limit: 0\n", "limit: 0 "]);
        let per_minute = self.says(&["tokens per min", "(tpm)"]);
        let spent = self.says(&["exceeded your current quota", "quota exceeded"]) && self.wait.is_none();
        let missing = self.says(&["model"]) && self.says(&["not found", "does not exist", "not_found"]);
        Kind::Final(match self.status {
            _ if per_minute && self.says(&["request too large"]) => Cause::OverRate,
            _ if self.says(&overflow::CERTAIN) => Cause::ContextOverflow,
            _ if self.says(&QUOTA) || (spent && !self.says(&["minute"])) => Cause::Quota,
            _ if is_lasting && self.says(&["quota"]) => Cause::Quota,
            _ if self.says(&BAD_KEY) => Cause::Auth,
            ..=400 | 404 | 422 if self.is_about_stale_reasoning() => Cause::Provider,
            _ if self.says(&NO_TOOLS) => Cause::NoToolSupport,
            _ if self.says(&UNKNOWN_MODEL) || (missing && self.status < 500) => Cause::UnknownModel,
            _ if self.says(&["unexpected endpoint"]) => Cause::WrongPath,
            402 => Cause::Quota,
            429 | 503 | 529 => return Kind::Busy,
            _ if self.says(&BUSY) => return Kind::Busy,
            403 if self.says(&["moderation", "flagged", "region", "country"]) => Cause::Provider,
            401 | 403 => Cause::Auth,
            404 if self.says(&["no endpoints"]) => Cause::Provider,
            300..=399 | 404 | 405 => Cause::WrongPath,
            413 => Cause::ContextOverflow,
            _ if self.says(&overflow::LIKELY) && !self.says(&overflow::ABOUT_RATE) => Cause::ContextOverflow,
            _ if self.says(&overflow::LIKELY) && self.says(&["wait", "throttl"]) => return Kind::Busy,
            // The model wrote a call that the server could not read. It may do better next time.
            _ if self.says(&["tool_use_failed"]) => return Kind::Transient,
            ..300 if self.says(&["invalid_request", "invalid_prompt", "invalid_image", "_policy"]) => Cause::Provider,
            ..300 | 408 | 409 | 425 | 500 | 502 | 504 | 506.. => return Kind::Transient,
            _ => Cause::Provider,
        })
    }
}

/// One line of a server's text, fit to be shown once its credentials are out.
pub fn readable(words: &str) -> String {
    let words = words.split(|character: char| character.is_whitespace() || character.is_control());
    let mut line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.len() > MAX_WORDS_BYTES {
        line.replace_range(line.floor_char_boundary(MAX_WORDS_BYTES).., "…");
    }
    line
}

fn gather(value: &Value, spoken: &mut Vec<String>, coded: &mut Vec<String>) {
    match value {
        // Gateways wrap the upstream's whole answer in a string.
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ (Value::Object(_) | Value::Array(_))) => gather(&inner, spoken, coded),
            _ => spoken.extend(Some(text.clone()).filter(|text| !text.is_empty())),
        },
        Value::Array(items) => items.iter().for_each(|item| gather(item, spoken, coded)),
        Value::Object(fields) => {
            for (key, value) in fields {
                match value {
                    _ if SPOKEN.contains(&key.as_str()) => gather(value, spoken, coded),
                    _ if !CODED.contains(&key.as_str()) => {}
                    Value::Array(path) => {
                        spoken.push(path.iter().map(Value::to_string).collect::<Vec<_>>().join(".").replace('"', ""));
                    }
                    Value::String(name) if key == "param" => coded.push(format!("'{name}'")),
                    Value::String(code) => coded.push(code.clone()),
                    Value::Number(code) => coded.push(code.to_string()),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

fn header_wait(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = header("retry-after").and_then(|value| {
        let date = || jiff::fmt::rfc2822::parse(value).ok().map(|date| date.timestamp());
        value.parse().ok().or_else(|| Some(date()?.duration_since(now).as_secs_f64()))
    });
    let precise = header("retry-after-ms").and_then(|value| value.parse::<f64>().ok()).map(|ms| ms / 1000.0);
    let seconds = seconds.into_iter().chain(precise).reduce(f64::max)?;
    Duration::try_from_secs_f64(seconds.clamp(0.0, 1e9)).ok()
}

fn written_wait(body: &str) -> Option<Duration> {
    static WAIT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?:again in|[Rr]etry (?:in|after)|"retryDelay":) *"?((?:[0-9.]+ ?(?:ms|h|m|s)[a-z]*)+)"#;
        Regex::new(pattern).expect("a fixed pattern")
    });
    WAIT.captures(body)?[1].parse::<jiff::SignedDuration>().ok()?.try_into().ok()
}

#[cfg(test)]
mod tests;
