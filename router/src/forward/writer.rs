//! Writes a request for one account's model, and again differently where a refusal teaches how. It takes no lesson that
//! would cost the client something that it asked for: that refusal is the client's to read.

use std::collections::HashMap;

use bstr::ByteSlice;
use bytes::Bytes;
use model_wire::adaptation::{self, Adaptation, Sent};
use model_wire::refusal::Refusal;
use model_wire::request::{self, Abilities, OUTPUT_FIELDS, Options, Parameters};
use model_wire::{Api, Dialect, Quirk};
use provider_core::Profile;
use serde_json::{Value, json};

use super::passing;
use crate::chat::history;
use crate::chat::memory::Memory;
use crate::chat::parameters::{Translated, translate};
use crate::request::{Document, Request};

/// An endpoint that finds something new to refuse each time is given up on after this many changes.
const MOST_LESSONS: usize = 12;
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
/// One of these keys is in every request that sends reasoning back.
const REASONING_KEYS: [&str; 7] = [
    "\"signature\"",
    "\"redacted_thinking\"",
    "\"encrypted_content\"",
    "\"summary\"",
    "\"reasoning_content\"",
    "\"reasoning_details\"",
    "\"extra_content\"",
];

pub struct Writer<'a> {
    request: &'a Request,
    profile: &'a Profile,
    model: &'a str,
    dialect: Dialect,
    /// By the place of their messages.
    memories: HashMap<usize, Memory>,
    /// Whether reasoning may have come from another account.
    may_have_moved: bool,
    pub drops_reasoning: bool,
    pauses_thinking: bool,
    pub learned: Vec<Quirk>,
}

pub struct Written {
    pub body: Bytes,
    /// What the rest is needed for is to make sense of a refusal.
    form: Form,
}

enum Form {
    Passed(Document),
    Encoded { parameters: Parameters, tools: Vec<Value>, has_reasoning: bool },
}

impl<'a> Writer<'a> {
    pub fn new(
        request: &'a Request,
        (profile, model): (&'a Profile, &'a str),
        mut quirks: Vec<Quirk>,
        memories: HashMap<usize, Memory>,
        may_have_moved: bool,
    ) -> Self {
        quirks.extend(adaptation::presumed(profile, model, request.has_tools || !request.outline.replies.is_empty()));
        let dialect = Dialect { api: profile.api, quirks };
        let learned = Vec::new();
        Self {
            request,
            profile,
            model,
            dialect,
            memories,
            may_have_moved,
            drops_reasoning: false,
            pauses_thinking: false,
            learned,
        }
    }

    /// The output limit that the account's `extra_body` names, or else the request.
    pub fn asked_limit(&self) -> Option<u64> {
        let highest = |fields: &[&str], find: &dyn Fn(&str) -> Option<Value>| {
            fields.iter().filter_map(|field| model_wire::number(&find(field)?)).filter(|tokens| *tokens > 0).max()
        };
        let fields = passing::limit_fields(self.request.api);
        let is_passed = self.request.api == self.dialect.api;
        let own =
            highest(if is_passed { fields } else { &OUTPUT_FIELDS }, &|it| self.profile.extra_body.get(it).cloned());
        own.or_else(|| highest(fields, &|field| self.request.document.get(field)))
    }

    /// `limit` is an output limit that the request must name. The error says why the format cannot express it.
    pub fn write(&self, abilities: &Abilities, limit: Option<u64>) -> Result<Written, String> {
        if self.request.api != self.dialect.api {
            return self.encoded(self.translated(abilities, limit)?);
        }
        let mut document = self.request.document.clone();
        self.profile.extra_body.iter().for_each(|(name, value)| document.set(name, value));
        document.set("model", self.model);
        let own_limit = OUTPUT_FIELDS.iter().any(|field| self.profile.extra_body.contains_key(*field));
        if let Some(tokens) = limit.or_else(|| self.asked_limit().filter(|_| own_limit)) {
            passing::set_limit(&mut document, self.dialect.api, tokens);
        }
        if self.dialect.api == Api::Chat {
            passing::adapt_chat(&mut document, &self.dialect, self.request.is_streamed, &self.cache_key());
            if self.needs_rewriting() {
                return self.encoded(Parameters { fields: document.parameters(), ..Parameters::default() });
            }
            passing::restore_reasoning(&mut document, &self.memories);
        } else if self.drops_reasoning {
            passing::strip_reasoning(&mut document, self.dialect.api);
        }
        if self.pauses_thinking {
            document.set("thinking", &json!({"type": "disabled"}));
        }
        Ok(Written { body: document.to_bytes(), form: Form::Passed(document) })
    }

    /// Whether the next request will be another one.
    pub fn adapt(&mut self, refusal: &Refusal, written: &Written) -> bool {
        let passed;
        let (parameters, tools, has_reasoning) = match &written.form {
            Form::Encoded { parameters, tools, has_reasoning } => (parameters, tools, *has_reasoning),
            Form::Passed(document) => {
                let tools = document.get("tools").filter(|_| self.request.api == Api::Chat).unwrap_or_default();
                passed = (Parameters { fields: document.parameters(), ..Parameters::default() }, tools);
                (&passed.0, &passed.1, REASONING_KEYS.iter().any(|key| written.body.contains_str(key)))
            }
        };
        let has_images = self.request.body.contains_str("\"image_url\"");
        let sent = Sent { dialect: &self.dialect, parameters, tools, has_images, has_reasoning };
        // Reasoning that a client sent to the only account that it can have come from is the client's own affair.
        let answers_for_reasoning = self.may_have_moved || !self.memories.is_empty() || self.is_translated();
        match adaptation::learn(refusal, &sent) {
            Some(Adaptation::StaleReasoning) if answers_for_reasoning => {
                !std::mem::replace(&mut self.drops_reasoning, true)
            }
            Some(Adaptation::PauseThinking) if answers_for_reasoning => {
                !std::mem::replace(&mut self.pauses_thinking, true)
            }
            Some(Adaptation::Quirk(quirk)) if self.learned.len() < MOST_LESSONS && self.loses_nothing(&quirk) => {
                self.dialect.quirks.push(quirk.clone());
                self.learned.push(quirk);
                true
            }
            _ => false,
        }
    }

    fn is_translated(&self) -> bool {
        self.request.api != self.dialect.api
    }

    fn loses_nothing(&self, quirk: &Quirk) -> bool {
        let is_asked =
            |name: &str| self.request.document.raw(name).is_some() || self.profile.extra_body.contains_key(name);
        match quirk {
            _ if self.request.api != Api::Chat => false,
            Quirk::Omit { name, .. } => match name.as_str() {
                "stream_options" => true,
                "stream" | "include" => self.is_translated(),
                "reasoning" | "thinking" | "output_config" => {
                    self.is_translated()
                        && ![name, "reasoning", "reasoning_effort", "response_format"].into_iter().any(is_asked)
                }
                _ => false,
            },
            Quirk::Efforts(_) | Quirk::NoSummary => self.is_translated(),
            Quirk::NoCacheMarks => self.is_translated() || !self.has_own_marks(),
            Quirk::PlainSchemas => self.may_have_moved || self.is_translated(),
            other => adaptation::cost(other).is_none(),
        }
    }

    fn has_own_marks(&self) -> bool {
        self.request.body.contains_str("\"cache_control\"")
    }

    fn needs_rewriting(&self) -> bool {
        let wants_marks = self.dialect.has(&Quirk::CacheMarks) && !self.dialect.has(&Quirk::NoCacheMarks);
        self.drops_reasoning
            || REWRITING.iter().any(|quirk| self.dialect.has(quirk))
            || self.memories.values().any(Memory::is_in_content)
            || (wants_marks && !self.has_own_marks())
    }

    /// The provider learns which requests belong together, but nothing of what the client calls them.
    fn cache_key(&self) -> String {
        hex::encode(&crate::digest::of_parts(&[b"cache", &self.request.conversation])[..16])
    }

    fn translated(&self, abilities: &Abilities, limit: Option<u64>) -> Result<Parameters, String> {
        let Translated { mut fields, effort } = translate(self.request.document.parameters(), self.dialect.api)?;
        fields.extend(self.profile.extra_body.clone());
        fields.retain(|name, _| !OUTPUT_FIELDS.contains(&name.as_str()) && name != "model");
        // A chat client does not know the model behind a route, and so may allow more than it can write.
        let learned = self
            .dialect
            .quirks
            .iter()
            .filter_map(|it| if let Quirk::OutputLimit(most) = it { Some(*most) } else { None });
        let limit =
            limit.or(self.asked_limit()).map(|tokens| learned.chain(abilities.max_output).fold(tokens, u64::min));
        fields.extend(limit.map(|tokens| ("max_tokens".into(), tokens.into())));
        let can_reason = abilities.efforts.as_ref().is_none_or(|levels| !levels.is_empty());
        if self.dialect.api == Api::Responses && self.request.has_tools && can_reason {
            // Many models reason unasked, and need it back.
            fields.entry("include").or_insert(json!(["reasoning.encrypted_content"]));
        }
        let options = Options {
            model: self.model,
            abilities,
            extra: &fields,
            reasons: self.request.reasons || effort.is_some(),
            effort: effort.as_deref(),
            thinking_paused: self.pauses_thinking,
            has_tools: self.request.has_tools,
            room: u64::MAX,
            cache_key: Some(&self.cache_key()),
        };
        Ok(request::parameters(&options, &self.dialect))
    }

    fn encoded(&self, parameters: Parameters) -> Result<Written, String> {
        let memories = Some(&self.memories).filter(|_| !self.drops_reasoning);
        let history::Encoded { segments, tools, has_reasoning } =
            history::encode(&self.request.document, &self.dialect, memories)?;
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
