//! Writes a request for one account's model: passed through with a few changes, or encoded anew.

use bytes::Bytes;
use model_wire::request::{self, Abilities, OUTPUT_FIELDS, Options, Parameters};
use model_wire::{Api, Quirk};
use provider_core::Profile;
use serde_json::{Map, Value, json};

use super::adaptations::Adaptations;
use super::passthrough;
use crate::chat::history::{self, Encoded, Reasoning};
use crate::chat::memory::Memory;
use crate::chat::parameters::{Translated, translate};
use crate::request::{Document, Request};

/// The quirks that chat's messages have to be written anew for.
const REWRITING: [Quirk; 8] = [
    Quirk::NoEcho,
    Quirk::ReasoningRequired,
    Quirk::SignatureRequired,
    Quirk::ShortIds,
    Quirk::AssistantAfterResults,
    Quirk::NoSystemRole,
    Quirk::ContentRequired,
    Quirk::PlainSchemas,
];
/// Responses refuses a lower output limit.
const LEAST_FOR_RESPONSES: u64 = 16;

pub struct RequestWriter<'a> {
    pub request: &'a Request,
    pub profile: &'a Profile,
    pub model: &'a str,
    pub abilities: &'a Abilities,
}

pub struct Written {
    pub body: Bytes,
    /// What is needed to make sense of a refusal.
    pub form: Form,
}

pub enum Form {
    Passed(Document),
    Encoded { parameters: Parameters, tools: Vec<Value>, has_reasoning: bool },
}

impl RequestWriter<'_> {
    /// The output limit that the account's `extra_body` names, or else the request.
    pub fn asked_limit(&self) -> Option<u64> {
        let fields = passthrough::limit_fields(self.request.api);
        self.own_limit().or_else(|| highest(fields.iter().filter_map(|field| self.request.document.get(field))))
    }

    /// `limit` is an output limit that the request must name. The error says why the format cannot express it.
    pub fn write(&self, adaptations: &Adaptations<'_>, limit: Option<u64>) -> Result<Written, String> {
        if adaptations.is_translated() {
            return self.encoded(self.translated(adaptations, limit)?, adaptations);
        }
        let dialect = &adaptations.dialect;
        let mut document = self.request.document.clone();
        self.profile.extra_body.iter().for_each(|(name, value)| document.set(name, value));
        document.set("model", self.model);
        if let Some(tokens) = limit.or(self.own_limit()) {
            passthrough::set_limit(&mut document, dialect.api, tokens);
        }
        if dialect.api == Api::Chat {
            passthrough::adapt_chat(&mut document, dialect, self.request.is_streamed, || self.cache_key());
            let needs_rewriting = adaptations.reasoning_from > 0
                || REWRITING.iter().any(|quirk| dialect.has(quirk))
                || adaptations.memories.values().any(Memory::is_in_content);
            if needs_rewriting {
                return self
                    .encoded(Parameters { fields: document.parameters(), ..Parameters::default() }, adaptations);
            }
            passthrough::restore_reasoning(&mut document, &adaptations.memories);
            if dialect.marks_cache() && !self.request.has_cache_marks() {
                passthrough::mark_cache(&mut document, &self.request.outline);
            }
        } else if adaptations.reasoning_from > 0 {
            passthrough::strip_reasoning(&mut document, dialect.api, adaptations.reasoning_from);
        }
        if adaptations.pauses_thinking {
            document.set("thinking", &json!({"type": "disabled"}));
        }
        Ok(Written { body: document.to_bytes(), form: Form::Passed(document) })
    }

    fn own_limit(&self) -> Option<u64> {
        highest(OUTPUT_FIELDS.iter().filter_map(|field| self.profile.extra_body.get(*field).cloned()))
    }

    /// The provider learns which requests belong together, but nothing of what the client calls them.
    fn cache_key(&self) -> String {
        hex::encode(&crate::digest::of_parts(&[b"cache", &self.request.conversation])[..16])
    }

    fn translated(&self, adaptations: &Adaptations<'_>, limit: Option<u64>) -> Result<Parameters, String> {
        let api = adaptations.dialect.api;
        let Translated { mut fields, effort } = translate(self.request.document.parameters(), api)?;
        fields.extend(self.profile.extra_body.clone());
        fields.retain(|name, _| !OUTPUT_FIELDS.contains(&name.as_str()) && name != "model");
        if let Some(tokens) = limit.or(self.asked_limit()) {
            // A chat client does not know the model behind a route, and so may allow more than it can write.
            let tokens = adaptations.output_limit().into_iter().chain(self.abilities.max_output).fold(tokens, u64::min);
            let least = if api == Api::Responses { LEAST_FOR_RESPONSES } else { 1 };
            fields.insert("max_tokens".into(), tokens.max(least).into());
        }
        let can_reason = self.abilities.efforts.as_ref().is_none_or(|levels| !levels.is_empty());
        if api == Api::Responses && self.request.has_tools && can_reason {
            // Many models reason unasked, and need it back.
            fields.entry("include").or_insert(json!(["reasoning.encrypted_content"]));
        }
        let options = Options {
            model: self.model,
            abilities: self.abilities,
            extra: &fields,
            reasons: effort.is_some() || (self.request.reasons && !rules_out_reasoning(&fields)),
            effort: effort.as_deref(),
            thinking_paused: adaptations.pauses_thinking,
            has_tools: self.request.has_tools,
            room: u64::MAX,
            cache_key: Some(&self.cache_key()),
        };
        Ok(request::parameters(&options, &adaptations.dialect))
    }

    fn encoded(&self, parameters: Parameters, adaptations: &Adaptations<'_>) -> Result<Written, String> {
        let reasoning = Reasoning { memories: &adaptations.memories, from: adaptations.reasoning_from };
        let Encoded { segments, tools, has_reasoning } =
            history::encode(&self.request.document, &adaptations.dialect, reasoning)?;
        let body = request::body(&parameters, segments).concat().into();
        Ok(Written { body, form: Form::Encoded { parameters, tools, has_reasoning } })
    }
}

impl Written {
    /// The limit of a Responses request that the router wrote. llama.cpp calls a reply complete that reaches it.
    pub fn silent_limit(&self) -> Option<u64> {
        let Form::Encoded { parameters, .. } = &self.form else { return None };
        parameters.fields.get("max_output_tokens")?.as_u64()
    }
}

fn highest(limits: impl Iterator<Item = Value>) -> Option<u64> {
    limits.filter_map(|limit| model_wire::number(&limit)).filter(|tokens| *tokens > 0).max()
}

/// Providers refuse reasoning beside settings for sampling, and Anthropic beside a call that is forced.
fn rules_out_reasoning(fields: &Map<String, Value>) -> bool {
    let is_forced = fields.get("tool_choice").is_some_and(|choice| choice["type"] == "any" || choice["type"] == "tool");
    is_forced || ["temperature", "top_p", "top_k"].iter().any(|name| fields.contains_key(*name))
}
