//! Sends a request to one account's model, and again while its refusals teach something. Each attempt is reserved for
//! and recorded before it is sent.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, Method, StatusCode};
use model_wire::Api;
use model_wire::refusal::{Cause, Kind};
use system::http::root_cause;
use tokio::time::Instant;

use super::adaptations::Adaptations;
use super::answer::{Answer, Retention, SILENCE_LIMIT};
use super::content_log::ContentLog;
use super::error::AttemptError;
use super::limit::OutputLimit;
use super::meter::{Meter, Sent};
use super::quote::{likely_input, most_input, quote};
use super::writer::{RequestWriter, Written};
use crate::accounts::{Access, Account, Model};
use crate::config::Target;
use crate::failure::{Failure, Response};
use crate::records::{self, Outcome, Payer, Quote, Reservation};
use crate::request::{Operation, Request};
use crate::state::Router;

/// For the list that may have a price which a budget needs.
const LIST_PATIENCE: Duration = Duration::from_secs(10);

pub struct Attempts<'a> {
    pub router: &'a Router,
    pub request: &'a Request,
    pub account: &'a Arc<Account>,
    pub target: &'a Target,
    /// Whether the route has other targets, and whether any of them is still to be tried.
    pub has_choice: bool,
    pub has_next: bool,
    pub logs_content: bool,
    /// Whether any of the request may have reached the provider.
    pub has_sent: bool,
}

impl Attempts<'_> {
    pub async fn run(&mut self) -> Result<Response, AttemptError> {
        let request = self.request;
        let account = self.account;
        let name = self.target.model.as_str();
        self.check_fit()?;
        let mut access = account.access().await.map_err(|cause| {
            account.rests.rest_without_key();
            self.not_sent(StatusCode::SERVICE_UNAVAILABLE, "account_unusable", format!("cannot be used. {cause}"))
        })?;
        let model = self.model().await;
        let writer =
            RequestWriter { request, profile: &account.config.profile, model: name, abilities: &model.known.abilities };
        let mut adaptations = Adaptations::recall(&self.router.records, request, account, name, self.has_choice);
        let mut limit = OutputLimit::new(writer.asked_limit(), &model, adaptations.output_limit());
        let mut may_renew_key = true;
        loop {
            let quote = self.quote(&model, adaptations.memory_bytes, limit)?;
            let reservation = self.reserve(quote).await?;
            let paid = reservation.tokens.filter(|_| quote.is_some_and(|quote| quote.usd_per_token > 0.0));
            let room = || Some(model.window?.saturating_sub(likely_input(request) * 5 / 4));
            let imposed = paid.and_then(|paid| limit.imposed(paid, room));
            let written = writer.write(&adaptations, imposed).map_err(|cause| {
                self.not_sent(
                    StatusCode::BAD_REQUEST,
                    "invalid_request",
                    format!("cannot be sent this request: {cause}."),
                )
            })?;
            let error = match self.send(&written, &access, reservation, self.retention(&adaptations)).await {
                Ok(response) => {
                    if request.operation != Operation::CountTokens {
                        adaptations.keep(&self.router.records);
                    }
                    return Ok(response);
                }
                Err(error) => error,
            };
            let Some(refusal) = error.refusal() else { return Err(error) };
            if refusal.kind() == Kind::Final(Cause::Auth)
                && std::mem::take(&mut may_renew_key)
                && let Some(renewed) = account.renew(&access).await
            {
                access = renewed;
            } else if !(adaptations.take(refusal, &written)
                || limit.fall_back(imposed, refusal, &mut adaptations.learned))
            {
                return Err(error);
            }
        }
    }

    fn check_fit(&self) -> Result<(), AttemptError> {
        let client = &self.request.client.name;
        let spoken = self.account.config.profile.api;
        if !self.account.config.serves(client) {
            let cause = format!("does not serve the client \"{client}\". See its `clients` in router.toml.");
            return Err(self.not_sent(StatusCode::FORBIDDEN, "client_not_served", cause));
        }
        if ![Api::Chat, spoken].contains(&self.request.api) {
            let format = spoken.name();
            let route = self.request.api.route();
            let cause = format!(
                "speaks the {format} format, so it cannot take /{route}. /chat/completions reaches every account."
            );
            return Err(self.not_sent(StatusCode::BAD_REQUEST, "wrong_format", cause));
        }
        Ok(())
    }

    fn has_budget(&self) -> bool {
        self.request.operation != Operation::CountTokens
            && (self.request.client.budget.is_set() || self.account.config.budget.is_set())
    }

    async fn model(&self) -> Arc<Model> {
        if self.has_budget() && self.account.model(&self.target.model).known.tariff.is_none() {
            self.account.listed(LIST_PATIENCE).await;
        }
        self.account.model(&self.target.model)
    }

    /// None where no budget applies.
    fn quote(&self, model: &Model, added_bytes: usize, limit: OutputLimit) -> Result<Option<Quote>, AttemptError> {
        if !self.has_budget() {
            return Ok(None);
        }
        let tariff = model.known.tariff.as_ref().ok_or_else(|| {
            let cause = format!(
                "has no known price for \"{}\", so no budget can be kept. Name it in the account's `prices` in \
                 router.toml.",
                self.target.model
            );
            self.not_sent(StatusCode::BAD_REQUEST, "unknown_price", cause)
        })?;
        Ok(Some(quote(self.request, most_input(self.request, added_bytes, model.window), tariff, limit)))
    }

    async fn reserve(&self, quote: Option<Quote>) -> Result<Reservation, AttemptError> {
        let client = &self.request.client;
        let account = &self.account.config;
        let payers = [
            (Payer::Client(client.name.clone()), client.budget),
            (Payer::Account(account.name.clone()), account.budget),
        ];
        self.router.records.reserve(payers, quote, self.request.arrived).await.map_err(AttemptError::NotSent)
    }

    fn retention(&self, adaptations: &Adaptations<'_>) -> Retention {
        let Request { api, client, model, has_tools, outline, .. } = self.request;
        Retention {
            records: self.router.records.clone(),
            reasoning: (*api == Api::Chat && *has_tools).then_some((adaptations.scope, outline.replies.len())),
            pins_for: (*api == Api::Responses && self.has_choice).then(|| (client.name.clone(), model.clone())),
        }
    }

    async fn send(
        &mut self,
        written: &Written,
        access: &Arc<Access>,
        reservation: Reservation,
        retention: Retention,
    ) -> Result<Response, AttemptError> {
        let request = self.request;
        let config = &self.account.config;
        let api = config.profile.api;
        let outgoing =
            self.account.egress.request(Method::POST, config.profile.url(request.operation.route(api))).await;
        let outgoing = outgoing.map_err(|error| self.failed(format!("cannot be reached. {error}")))?;
        let is_streamed = request.is_streamed || request.api != api;
        let (mut meter, log) = self.record(written, reservation, is_streamed)?;
        let patience = if is_streamed && self.has_next { config.first_byte } else { SILENCE_LIMIT };
        let first_byte_by = Instant::now() + patience;
        let sent = outgoing.headers(self.headers(access)).body(written.body.clone()).send();
        let upstream = tokio::time::timeout_at(first_byte_by, sent).await;
        let is_unreached = matches!(&upstream, Ok(Err(error)) if error.is_connect() || error.is_builder());
        self.has_sent |= !is_unreached;
        let error = match upstream {
            Ok(Ok(upstream)) => {
                let access = access.clone();
                let target = self.target.clone();
                let silent_limit = written.silent_limit();
                let answer = Answer { upstream, access, meter, log, retention, target, api, silent_limit };
                return answer.relay(request, first_byte_by).await;
            }
            Ok(Err(error)) => {
                let cause = access.redactor.text(&root_cause(&error.without_url()));
                self.failed(format!("got no answer from {}: {cause}.", config.host()))
            }
            Err(_) => AttemptError::Failed(Failure::silence(&self.target.account)),
        };
        meter.settle(if is_unreached { Outcome::Unreached } else { Outcome::Broken });
        Err(error)
    }

    fn record(
        &self,
        written: &Written,
        reservation: Reservation,
        is_streamed: bool,
    ) -> Result<(Meter, Option<ContentLog>), AttemptError> {
        let unrecorded = |error: &dyn Display| {
            let message = format!("The request was not sent, because it could not be recorded first: {error}.");
            AttemptError::NotSent(Failure::new(StatusCode::SERVICE_UNAVAILABLE, "storage", message))
        };
        let Target { account, model } = self.target;
        let attempt = records::Attempt { client: &self.request.client.name, account, model };
        let ticket = self.router.records.begin(&attempt, reservation).map_err(|error| unrecorded(&error))?;
        let log = self.logs_content.then(|| ContentLog::begin(&self.router.file.home, ticket.id, &written.body));
        let sent = Sent { likely_input: likely_input(self.request), is_streamed };
        let mut meter = Meter::new(ticket, self.account.clone(), model, sent);
        match log.transpose() {
            Ok(log) => Ok((meter, log)),
            Err(error) => {
                meter.settle(Outcome::Unreached);
                Err(unrecorded(&error))
            }
        }
    }

    /// The client's version of a format replaces the router's, but the account's own headers replace the client's.
    fn headers(&self, access: &Access) -> HeaderMap {
        let own = &self.account.config.profile.headers;
        let is_own = |name: &str| own.keys().any(|own| own.eq_ignore_ascii_case(name));
        let mut headers = access.headers.clone();
        for name in self.request.headers.keys().filter(|name| !is_own(name.as_str())) {
            headers.remove(name);
            for value in self.request.headers.get_all(name) {
                headers.append(name, value.clone());
            }
        }
        headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
        headers
    }

    fn not_sent(&self, status: StatusCode, code: &'static str, cause: String) -> AttemptError {
        AttemptError::NotSent(Failure::new(status, code, format!("The account \"{}\" {cause}", self.target.account)))
    }

    fn failed(&self, cause: String) -> AttemptError {
        AttemptError::Failed(Failure::upstream(format!("The account \"{}\" {cause}", self.target.account)))
    }
}
