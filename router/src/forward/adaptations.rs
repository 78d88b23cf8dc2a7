//! What a conversation has taught about one account's model: before a request, from the records, and then from its
//! refusals. No adaptation is made that would cost the client something that it asked for; that refusal is for it to read.

use std::collections::HashMap;

use bstr::ByteSlice;
use model_wire::adaptation::{self, Adaptation, Sent};
use model_wire::refusal::Refusal;
use model_wire::request::Parameters;
use model_wire::{Api, Dialect, Quirk};
use serde_json::Value;

use super::writer::{Form, Written};
use crate::accounts::Account;
use crate::chat::memory::{Memory, Scope};
use crate::digest::{self, Digest};
use crate::records::Records;
use crate::request::Request;

/// An endpoint that finds something new to refuse each time is given up on after this many changes.
const MOST_QUIRKS: usize = 12;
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

pub struct Adaptations<'a> {
    pub dialect: Dialect,
    /// The reasoning that is remembered, by the place of its message.
    pub memories: HashMap<usize, Memory>,
    pub memory_bytes: usize,
    /// The reasoning of the messages before this one was refused, and is left out.
    pub reasoning_from: usize,
    pub pauses_thinking: bool,
    /// The quirks that this request has added.
    pub learned: Vec<Quirk>,
    pub scope: Scope,
    /// What the records have for `reasoning_from`.
    recorded_from: usize,
    /// Whether the conversation may have been on another account.
    may_have_moved: bool,
    request: &'a Request,
    account: &'a Account,
}

impl<'a> Adaptations<'a> {
    pub fn recall(
        records: &Records,
        request: &'a Request,
        account: &'a Account,
        model: &str,
        may_have_moved: bool,
    ) -> Self {
        let name = &account.config.name;
        let profile = &account.config.profile;
        let outline = &request.outline;
        let origin = [&request.client.name, name, model, profile.base_url.as_str(), profile.api.name()];
        let scope = Scope { origin: digest::of_parts(&origin.map(str::as_bytes)), conversation: request.conversation };
        let mut quirks = [account.quirks(&scope.origin), account.quirks(&own_key(scope))].concat();
        quirks.extend(adaptation::presumed(profile, model, request.has_tools || !outline.replies.is_empty()));
        let recorded = if outline.replies.is_empty() { None } else { records.noted(&own_key(scope)) };
        let recorded_from = recorded.and_then(|text| text.parse().ok()).unwrap_or_default();
        // A history that has become shorter was compacted, and its places are others.
        let reasoning_from = if recorded_from <= outline.length { recorded_from } else { 0 };
        let mut memories = HashMap::new();
        let mut memory_bytes = 0;
        for (before, reply) in outline.replies.iter().enumerate().filter(|(_, reply)| reply.index >= reasoning_from) {
            let Some(json) = reply.call_id.as_ref().and_then(|id| records.recall(scope.key(before, id))) else {
                continue;
            };
            memories.extend(serde_json::from_slice(&json).ok().map(|memory| (reply.index, memory)));
            memory_bytes += json.len();
        }
        Self {
            dialect: Dialect { api: profile.api, quirks },
            memories,
            memory_bytes,
            reasoning_from,
            pauses_thinking: false,
            learned: Vec::new(),
            scope,
            recorded_from,
            may_have_moved,
            request,
            account,
        }
    }

    /// Call it once the request has got through. A quirk holds for this client alone, as its request may have been at
    /// fault, and one that leaves something out holds only for this conversation.
    pub fn keep(self, records: &Records) {
        let is_lossy = |quirk: &Quirk| matches!(quirk, Quirk::PlainSchemas | Quirk::NoEcho | Quirk::NoSystemRole);
        let (own, general): (Vec<_>, Vec<_>) = self.learned.into_iter().partition(is_lossy);
        self.account.learn(self.scope.origin, general);
        self.account.learn(own_key(self.scope), own);
        if self.reasoning_from != self.recorded_from {
            records.note(&own_key(self.scope), &self.reasoning_from.to_string());
        }
    }

    /// Whether the next request will be another one.
    pub fn take(&mut self, refusal: &Refusal, written: &Written) -> bool {
        let passed_parameters;
        let passed_tools;
        let (parameters, tools, has_reasoning) = match &written.form {
            Form::Encoded { parameters, tools, has_reasoning } => (parameters, tools, *has_reasoning),
            Form::Passed(document) => {
                passed_parameters = Parameters { fields: document.parameters(), ..Parameters::default() };
                passed_tools = document.get("tools").filter(|_| self.request.api == Api::Chat).unwrap_or_default();
                (&passed_parameters, &passed_tools, REASONING_KEYS.iter().any(|key| written.body.contains_str(key)))
            }
        };
        let has_images = self.request.attachments().images > 0;
        let sent = Sent { dialect: &self.dialect, parameters, tools, has_images, has_reasoning };
        // Reasoning that a client sent to the only account that it can have come from is the client's own affair.
        let answers_for_reasoning = self.may_have_moved || !self.memories.is_empty() || self.is_translated();
        let length = self.request.outline.length;
        match adaptation::learn(refusal, &sent) {
            Some(Adaptation::StaleReasoning) if answers_for_reasoning && self.reasoning_from < length => {
                self.reasoning_from = length;
                self.memories.clear();
            }
            Some(Adaptation::PauseThinking)
                if (answers_for_reasoning || self.reasoning_from > 0) && !self.pauses_thinking =>
            {
                self.pauses_thinking = true;
            }
            Some(Adaptation::Quirk(quirk)) if self.learned.len() < MOST_QUIRKS && self.loses_nothing(&quirk, tools) => {
                self.dialect.quirks.push(quirk.clone());
                self.learned.push(quirk);
            }
            _ => return false,
        }
        true
    }

    /// The lowest output limit that a refusal has taught.
    pub fn output_limit(&self) -> Option<u64> {
        let limit = |quirk: &Quirk| if let Quirk::OutputLimit(tokens) = quirk { Some(*tokens) } else { None };
        self.dialect.quirks.iter().filter_map(limit).min()
    }

    pub fn is_translated(&self) -> bool {
        self.request.api != self.dialect.api
    }

    fn loses_nothing(&self, quirk: &Quirk, tools: &[Value]) -> bool {
        let extra = &self.account.config.profile.extra_body;
        let is_asked = |name: &str| self.request.document.raw(name).is_some() || extra.contains_key(name);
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
            Quirk::NoCacheMarks => self.is_translated() || !self.request.has_cache_marks(),
            // A client writes its schemas for the first of a route's accounts, and could not know of this one.
            Quirk::PlainSchemas => {
                (self.may_have_moved || self.is_translated()) && tools.iter().all(|it| it["function"]["strict"] != true)
            }
            other => adaptation::cost(other).is_none(),
        }
    }
}

/// Stands for one conversation with one model. The records hold these keys, so the label must not change.
fn own_key(scope: Scope) -> Digest {
    digest::of_parts(&[b"lessons", &scope.origin, &scope.conversation])
}
