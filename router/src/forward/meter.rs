//! Settles an attempt exactly once, however it ends. What the provider did not report is estimated.

use std::sync::Arc;
use std::time::Instant;

use model_catalog::Tokens;
use model_wire::request::USUAL_OUTPUT;
use model_wire::stream::Reader;
use model_wire::{Api, Usage};

use super::quote::BYTES_IN_A_TOKEN;
use crate::accounts::{Account, Model};
use crate::records::{Outcome, Settlement, Ticket};

/// A model may reason unseen, so a reply that does not end is taken to have been written at least this fast.
const TOKENS_A_SECOND: u64 = 50;

/// One that is dropped unsettled has lost its client.
pub struct Meter {
    ticket: Option<Ticket>,
    pub account: Arc<Account>,
    model: Arc<Model>,
    model_name: String,
    sent: Sent,
    began: Instant,
    usage: Usage,
    output_bytes: usize,
    /// Whether the provider has said all that it will of the output.
    is_final: bool,
}

/// What is known of an attempt before its answer.
pub struct Sent {
    pub likely_input: u64,
    /// A provider that streams notices when its connection closes. Another may write the whole reply all the same.
    pub is_streamed: bool,
}

impl Meter {
    pub fn new(ticket: Ticket, account: Arc<Account>, model_name: &str, sent: Sent) -> Self {
        Self {
            ticket: Some(ticket),
            model: account.model(model_name),
            account,
            model_name: model_name.into(),
            sent,
            began: Instant::now(),
            usage: Usage::default(),
            output_bytes: 0,
            is_final: false,
        }
    }

    /// The reader may have begun in the middle of the stream, and so know less of the input than is known already.
    pub fn update(&mut self, reader: &Reader) {
        let reported = reader.so_far().usage;
        self.usage = if reported.input > 0 {
            reported
        } else {
            Usage {
                output: reported.output.max(self.usage.output),
                cost_usd: reported.cost_usd.or(self.usage.cost_usd),
                ..self.usage
            }
        };
        self.output_bytes = self.output_bytes.max(reader.written());
        self.is_final = reader.has_stopped() && reported.output > 0;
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
        if matches!(outcome, Outcome::Refused(_) | Outcome::Unreached) && self.output_bytes == 0 && is_uncounted {
            return ticket.settle(&free(outcome));
        }
        let mut tokens = self.tokens();
        let is_abandoned = outcome == Outcome::Cancelled;
        if !self.is_final && (is_abandoned || (outcome == Outcome::Broken && self.output_bytes > 0)) {
            let by_time = self.began.elapsed().as_secs() * TOKENS_A_SECOND;
            tokens.output = tokens.output.max(by_time.min(ticket.reservation.tokens.unwrap_or(USUAL_OUTPUT)));
        }
        let reserved = ticket.reservation.usd.filter(|_| is_abandoned && !self.sent.is_streamed);
        let cost_usd = reserved.or(self.price(&tokens));
        let is_estimated = !self.is_final || self.usage.input == 0;
        ticket.settle(&Settlement { outcome, tokens, cost_usd, is_estimated });
    }

    /// For an answer that is no model's reply.
    pub fn settle_as_free(&mut self) {
        if let Some(ticket) = self.ticket.take() {
            ticket.settle(&free(Outcome::Answered));
        }
    }

    fn tokens(&self) -> Tokens {
        let by_bytes = (self.output_bytes as u64).div_ceil(BYTES_IN_A_TOKEN);
        Tokens {
            input: if self.usage.input > 0 { self.usage.input } else { self.sent.likely_input },
            output: if self.is_final { self.usage.output } else { self.usage.output.max(by_bytes) },
            ..self.usage.into()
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
