//! Settles an attempt exactly once, however it ends.

use std::sync::Arc;

use bytes::Bytes;
use model_catalog::Tokens;
use model_wire::stream::Reader;
use model_wire::{Api, Reply, Usage};

use super::quote;
use crate::accounts::{Account, Model};
use crate::records::{Outcome, Settlement, Ticket};

pub const BYTES_IN_A_TOKEN: u64 = 4;

/// One that is dropped unsettled has lost its client.
pub struct Meter {
    ticket: Option<Ticket>,
    pub account: Arc<Account>,
    model: Arc<Model>,
    model_name: String,
    input: Input,
    usage: Usage,
    output_bytes: usize,
    /// Whether the provider has said all that it will of the tokens.
    is_final: bool,
}

/// What the input is estimated from, should the provider not report it.
enum Input {
    Body(Bytes),
    Tokens(u64),
}

impl Meter {
    pub fn new(ticket: Ticket, account: Arc<Account>, model_name: &str, body: Bytes) -> Self {
        let model = account.model(model_name);
        let (ticket, model_name, input) = (Some(ticket), model_name.into(), Input::Body(body));
        Self { ticket, account, model, model_name, input, usage: Usage::default(), output_bytes: 0, is_final: false }
    }

    /// For a stream that stays open, and should not hold its request meanwhile.
    pub fn release_body(&mut self) {
        self.input = Input::Tokens(self.likely_input());
    }

    pub fn hear(&mut self, reader: &Reader) {
        let Reply { usage, .. } = reader.so_far();
        if usage.input > 0 || self.usage.input == 0 {
            self.usage = *usage;
        }
        self.output_bytes = self.output_bytes.max(reader.written());
        self.is_final = reader.has_stopped() && usage.output > 0;
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// What the reply has cost so far.
    pub fn cost(&self) -> Option<f64> {
        self.price(&self.tokens())
    }

    /// Later calls do nothing.
    pub fn settle(&mut self, outcome: Outcome) {
        let Some(ticket) = self.ticket.take() else { return };
        // A refusal before any output costs nothing, unless it counts tokens. Messages counts them before it begins.
        let is_uncounted = self.usage.input == 0 || self.account.config.profile.api == Api::Messages;
        let is_free =
            matches!(outcome, Outcome::Refused(_) | Outcome::Unreached) && self.output_bytes == 0 && is_uncounted;
        if is_free {
            return ticket.settle(&free(outcome));
        }
        let tokens = self.tokens();
        let is_estimated = !self.is_final || self.usage.input == 0;
        ticket.settle(&Settlement { outcome, tokens, cost_usd: self.price(&tokens), is_estimated });
    }

    /// For an answer that is no model's reply.
    pub fn settle_as_free(&mut self) {
        if let Some(ticket) = self.ticket.take() {
            ticket.settle(&free(Outcome::Answered));
        }
    }

    fn tokens(&self) -> Tokens {
        let heard = (self.output_bytes as u64).div_ceil(BYTES_IN_A_TOKEN);
        Tokens {
            input: if self.usage.input > 0 { self.usage.input } else { self.likely_input() },
            output: if self.is_final { self.usage.output } else { self.usage.output.max(heard) },
            ..self.usage.into()
        }
    }

    fn likely_input(&self) -> u64 {
        match &self.input {
            Input::Body(body) => quote::likely_tokens(body),
            Input::Tokens(tokens) => *tokens,
        }
    }

    fn price(&self, tokens: &Tokens) -> Option<f64> {
        let tariff = self.model.known.tariff.as_ref();
        model_catalog::cost(&self.account.config.profile, &self.model_name, tariff, tokens, self.usage.cost_usd)
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.settle(if self.is_final { Outcome::Answered } else { Outcome::Cancelled });
    }
}

fn free(outcome: Outcome) -> Settlement {
    Settlement { outcome, tokens: Tokens::default(), cost_usd: Some(0.0), is_estimated: false }
}
