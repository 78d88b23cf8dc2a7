//! Works out what a request used and cost, and checks what the endpoint reports of that.

use std::time::Instant;

use harness_api::Failure;
use model_catalog::Tokens;
use session_store::record::{Call, ContextUse, Reply, Spend, Usage};

use super::exchange::{Answer, Received};
use super::{Model, Observer, Progress};
use crate::model::context::{self, Conversation};

/// How far the reported input may fall short of the estimate, besides by half, before it looks truncated.
const TRUNCATION_SLACK: u64 = 2000;
const BYTES_IN_A_TOKEN: u64 = 4;

/// Whoever pays for a model's requests.
pub trait Meter: Send + Sync {
    /// Records what a request cost that gives no reply to the conversation.
    fn record(&self, spend: Spend);

    /// Fails if nothing more may be spent.
    fn require_budget(&self) -> Result<(), Failure> {
        Ok(())
    }
}

/// A reply that has begun is paid for. Unless it is told that the reply ended, this has the cost recorded when it is
/// dropped, whether the stream broke or the turn was stopped.
pub struct Unfinished<'a> {
    pub received: Option<Received>,
    model: &'a Model,
    /// As estimated, for an endpoint that reports the input only at the end.
    input: Tokens,
}

impl<'a> Unfinished<'a> {
    pub fn new(model: &'a Model, conversation: &Conversation) -> Self {
        let cached = conversation.cache.likely_cached(Instant::now());
        Self { received: None, model, input: Tokens { input: conversation.tokens(), cached, ..Tokens::default() } }
    }
}

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        let Some(Received { usage, bytes }) = self.received else { return };
        let input = if usage.input > 0 { usage.into() } else { self.input };
        let output = usage.output.max(bytes as u64 / BYTES_IN_A_TOKEN);
        self.model.spend("unfinished", self.model.price(Tokens { output, ..input }, usage.cost_usd));
    }
}

impl Model {
    /// The reply as the log keeps it, with its cost, and with an estimate of what the endpoint did not report.
    pub(super) fn stored(&self, answer: Answer, conversation: &Conversation) -> Reply {
        let model_wire::Reply { text, reasoning, reasoning_field, calls, extra, items, usage, cut, .. } = answer.reply;
        let calls = calls.into_iter().map(|model_wire::Call { wire_id, name, arguments, extra }| {
            let id = format!("call_{}", std::iter::repeat_with(fastrand::alphanumeric).take(12).collect::<String>());
            Call { id, wire_id, name, arguments, extra }
        });
        let mut reply = Reply {
            calls: calls.collect(),
            origin: self.origin.clone(),
            answered_by: answer.by,
            api: context::stored_api(self.profile().api).map(String::from),
            reasoning_from: conversation.reasoning_from(),
            text,
            reasoning,
            reasoning_field,
            extra,
            items,
            cut,
            ..Reply::default()
        };
        let input = if usage.input > 0 { usage.input } else { conversation.tokens() };
        let output = if usage.output > 0 { usage.output } else { context::reply_tokens(&reply) };
        reply.usage = self.price(Tokens { input, output, ..usage.into() }, usage.cost_usd);
        // In chat a router names each cost that it knows, and a route's listed price may be another account's.
        let is_route =
            reply.answered_by.as_ref().is_some_and(|by| !self.name().starts_with(&format!("{}:", by.account)));
        let would_name_cost = is_route && self.profile().api == model_wire::Api::Chat;
        if would_name_cost && usage.cost_usd.is_none() && !self.profile().prices.contains_key(self.name()) {
            reply.usage = reply.usage.costing(None);
        }
        reply
    }

    pub(super) fn price(&self, mut tokens: Tokens, charged: Option<f64>) -> Usage {
        tokens.cached = tokens.cached.min(tokens.input);
        tokens.cache_write = tokens.cache_write.min(tokens.input - tokens.cached);
        let facts = self.known_facts();
        // Without any tokens, as for some pictures, a price for each token says nothing.
        let tariff = facts.tariff.as_ref().filter(|_| tokens.input + tokens.output > 0 || facts.is_free());
        let usd = model_catalog::cost(self.profile(), self.name(), tariff, &tokens, charged);
        let Tokens { input: input_tokens, cached: cached_tokens, output: output_tokens, .. } = tokens;
        Usage { input_tokens, cached_tokens, output_tokens, ..Usage::default() }.costing(usd)
    }

    pub(super) fn require_budget(&self) -> Result<(), Failure> {
        self.meter.as_ref().map_or(Ok(()), |meter| meter.require_budget())
    }

    pub(super) fn spend(&self, purpose: &str, usage: Usage) {
        if let Some(meter) = &self.meter {
            meter.record(Spend { purpose: purpose.into(), origin: self.origin.clone(), usage, in_turn: false });
        }
    }

    /// Warns of what the `reported` usage gives away, and says how full the window is after the reply.
    pub(super) async fn check_usage(
        &self,
        reported: model_wire::Usage,
        reply: &Reply,
        sent: Instant,
        conversation: &mut Conversation,
        report: &mut Observer<'_>,
    ) -> ContextUse {
        let read = reported.input;
        let least = conversation.certain_tokens();
        let is_short = read < least / 2;
        if is_short && read > 0 && least - read > TRUNCATION_SLACK && conversation.first_warning(&self.origin) {
            report(Progress::Warning(format!(
                "The endpoint read {read} tokens of about {least}, so it may be dropping the rest in silence. Raise \
                 its window (for Ollama, OLLAMA_CONTEXT_LENGTH) and set context_window in the profile to match."
            )));
        }
        let keeps_missing = read > 0 && conversation.cache.keeps_missing(read, reported.cached, sent);
        // An endpoint that says nothing of its cache, and has no known price, may have both a cache and no bill.
        let facts = self.known_facts();
        let costs_more = !facts.is_free() && (reported.tells_cached || facts.tariff.is_some());
        if keeps_missing && costs_more && conversation.first_warning(&format!("cache {}", self.origin)) {
            report(Progress::Warning(self.cache_warning(read, reported.cached)));
        }
        if read > self.window().await.tokens && self.learned().window.is_some() {
            self.learn(|learned| learned.window = None);
        }
        let input = if is_short || read == 0 { conversation.tokens() } else { read };
        let window = self.window().await;
        ContextUse { tokens: input + reply.usage.output_tokens, window: window.tokens, guessed: window.guessed }
    }

    fn cache_warning(&self, input: u64, cached: u64) -> String {
        let next = match self.profile().api {
            model_wire::Api::Chat if self.name().contains("claude") && !self.profile().is_router() => {
                "If the endpoint has the Messages route, set api = \"messages\" in the profile."
            }
            _ => "Check that the endpoint caches, and that no gateway spreads the requests over several providers.",
        };
        format!(
            "Long requests to {} keep missing the cache: {cached} of the last {input} tokens came from it. Each step \
             then pays in full for the whole conversation. {next}",
            self.name()
        )
    }
}
