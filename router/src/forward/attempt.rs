//! Sends a request to one account's model, and again while its refusals teach something. Each attempt is reserved for
//! and recorded before it is sent.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Method, StatusCode};
use model_wire::Api;
use model_wire::refusal::{Cause, Kind};
use system::http::root_cause;

use super::answer::{Answer, Keeping, SILENCE_LIMIT};
use super::content_log::ContentLog;
use super::meter::Meter;
use super::miss::Miss;
use super::quote::{OutputLimit, quote};
use super::writer::{Writer, Written};
use crate::accounts::{Access, Account, Model};
use crate::chat::memory::{Memory, Scope};
use crate::config::Target;
use crate::digest;
use crate::failure::{Failure, Response};
use crate::records::{self, CallKey, Hold, Outcome, Payer};
use crate::request::{Operation, Request};
use crate::state::Router;

/// For the list that may have a price which a budget needs.
const LIST_PATIENCE: Duration = Duration::from_secs(10);

pub struct Attempts<'a> {
    pub router: &'a Router,
    pub request: &'a Request,
    pub account: &'a Arc<Account>,
    pub target: &'a Target,
    /// Whether the route has other targets.
    pub has_choice: bool,
    pub logs_content: bool,
    /// Whether any of the request may have reached the provider.
    pub has_sent: bool,
}

/// The reasoning that is remembered of a request's replies.
#[derive(Default)]
struct Recalled {
    by_message: HashMap<usize, Memory>,
    keys: Vec<CallKey>,
    bytes: usize,
}

impl Attempts<'_> {
    pub async fn run(&mut self) -> Result<Response, Miss> {
        let (request, account, name) = (self.request, self.account, self.target.model.as_str());
        self.check_fit()?;
        let unusable =
            |cause| self.unfit(StatusCode::SERVICE_UNAVAILABLE, "account_unusable", format!("cannot be used. {cause}"));
        let mut access = account.access().await.map_err(unusable)?;
        let model = self.model().await;
        let Recalled { by_message, keys, bytes } = self.recall();
        let mut writer =
            Writer::new(request, (&account.config.profile, name), account.quirks(name), by_message, self.has_choice);
        let limit = OutputLimit::new(writer.asked_limit(), &model);
        let mut may_renew_key = true;
        loop {
            let hold = self.reserve(&model, bytes, limit).await?;
            let imposed = hold.tokens.filter(|tokens| *tokens < limit.tokens || !limit.is_in_force);
            let written = writer.write(&model.known.abilities, imposed).map_err(|cause| {
                self.unfit(StatusCode::BAD_REQUEST, "invalid_request", format!("cannot be sent this request: {cause}."))
            })?;
            let miss = match self.send(&written, &access, hold).await {
                Ok(response) => {
                    account.learn(name, &writer.learned);
                    // It would be refused at every later step too, and take the newer reasoning with it.
                    keys.iter().filter(|_| writer.drops_reasoning).for_each(|key| self.router.records.forget(*key));
                    return Ok(response);
                }
                Err(miss) => miss,
            };
            let Some(refusal) = miss.refusal() else { return Err(miss) };
            if refusal.kind() == Kind::Final(Cause::Auth)
                && std::mem::take(&mut may_renew_key)
                && let Some(renewed) = account.renew(&access).await
            {
                access = renewed;
            } else if !writer.adapt(refusal, &written) {
                return Err(miss);
            }
        }
    }

    fn check_fit(&self) -> Result<(), Miss> {
        let (client, spoken) = (&self.request.client.name, self.account.config.profile.api);
        if !self.account.config.serves(client) {
            let cause = format!("does not serve the client \"{client}\". See its `clients` in router.toml.");
            return Err(self.unfit(StatusCode::FORBIDDEN, "client_not_served", cause));
        }
        if ![Api::Chat, spoken].contains(&self.request.api) {
            let (format, route) = (spoken.name(), self.request.api.route());
            let cause = format!(
                "speaks the {format} format, so it cannot take /{route}. /chat/completions reaches every account."
            );
            return Err(self.unfit(StatusCode::BAD_REQUEST, "wrong_format", cause));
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

    fn scope(&self) -> Scope {
        let (config, Target { account, model }) = (&self.account.config, self.target);
        let origin =
            [&self.request.client.name, account, model, config.profile.base_url.as_str(), config.profile.api.name()];
        Scope { origin: digest::of_parts(&origin.map(str::as_bytes)), conversation: self.request.conversation }
    }

    fn recall(&self) -> Recalled {
        let mut recalled = Recalled::default();
        let scope = self.scope();
        for (before, reply) in self.request.outline.replies.iter().enumerate() {
            let Some(key) = reply.call_id.as_ref().map(|id| scope.key(before, id)) else { continue };
            let Some(json) = self.router.records.recall(key) else { continue };
            recalled.by_message.extend(serde_json::from_slice(&json).ok().map(|memory| (reply.index, memory)));
            recalled.keys.push(key);
            recalled.bytes += json.len();
        }
        recalled
    }

    async fn reserve(&self, model: &Model, added_bytes: usize, limit: OutputLimit) -> Result<Hold, Miss> {
        let (client, account) = (&self.request.client, &self.account.config);
        let quote = match (self.has_budget(), &model.known.tariff) {
            (false, _) => None,
            (true, Some(tariff)) => Some(quote(self.request, added_bytes, model, tariff, limit)),
            (true, None) => {
                let cause = format!(
                    "has no known price for \"{}\", so no budget can be kept. Name it in the account's `prices` in router.toml.",
                    self.target.model
                );
                return Err(self.unfit(StatusCode::BAD_REQUEST, "unknown_price", cause));
            }
        };
        let payers = [
            (Payer::Client(client.name.clone()), client.budget),
            (Payer::Account(account.name.clone()), account.budget),
        ];
        self.router.records.reserve(payers, quote).await.map_err(Miss::Unfit)
    }

    async fn send(&mut self, written: &Written, access: &Arc<Access>, hold: Hold) -> Result<Response, Miss> {
        let (request, profile, Target { account, model }) = (self.request, &self.account.config.profile, self.target);
        let outgoing =
            self.account.outside.request(Method::POST, profile.url(request.operation.route(profile.api))).await;
        let outgoing =
            outgoing.map_err(|error| self.failed(StatusCode::BAD_GATEWAY, format!("cannot be reached. {error}")))?;
        let unrecorded = |error: &dyn std::fmt::Display| {
            let message = format!("The request was not sent, because it could not be recorded first: {error}.");
            Miss::Unfit(Failure::new(StatusCode::SERVICE_UNAVAILABLE, "storage", message))
        };
        let attempt = records::Attempt { client: &request.client.name, account, model };
        let ticket = self.router.records.begin(&attempt, hold).map_err(|error| unrecorded(&error))?;
        let log = self.logs_content.then(|| ContentLog::begin(&self.router.file.home, ticket.id, &written.body));
        let mut meter = Meter::new(ticket, self.account.clone(), model, request.body.clone());
        let log =
            log.transpose().inspect_err(|_| meter.settle(Outcome::Unreached)).map_err(|error| unrecorded(&error))?;

        let sent = outgoing.headers(self.headers(access)).body(written.body.clone()).send();
        let upstream = tokio::time::timeout(SILENCE_LIMIT, sent).await;
        let is_unreached = matches!(&upstream, Ok(Err(error)) if error.is_connect() || error.is_builder());
        self.has_sent |= !is_unreached;
        let upstream =
            upstream.map_err(|_| self.failed(StatusCode::GATEWAY_TIMEOUT, "did not answer in 20 minutes.".into()));
        let upstream = upstream.and_then(|sent| {
            let cause = |error: reqwest::Error| access.redactor.text(&root_cause(&error.without_url()));
            let host = self.account.config.host();
            sent.map_err(|error| {
                self.failed(StatusCode::BAD_GATEWAY, format!("got no answer from {host}: {}.", cause(error)))
            })
        });
        let upstream =
            upstream.inspect_err(|_| meter.settle(if is_unreached { Outcome::Unreached } else { Outcome::Broken }))?;
        let keeping = Keeping {
            records: self.router.records.clone(),
            reasoning: (request.api == Api::Chat && request.has_tools)
                .then(|| (self.scope(), request.outline.replies.len())),
            pins_for: (self.has_choice && request.api == Api::Responses)
                .then(|| (request.client.name.clone(), request.model.clone())),
        };
        let (target, api, silent_limit) = (self.target.clone(), profile.api, written.silent_limit());
        Answer { upstream, access: access.clone(), meter, log, keeping, target, api, silent_limit }.relay(request).await
    }

    /// The client's version of a format replaces the router's, but the account's own headers replace the client's.
    fn headers(&self, access: &Access) -> hyper::HeaderMap {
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

    fn unfit(&self, status: StatusCode, code: &'static str, cause: String) -> Miss {
        Miss::Unfit(Failure::new(status, code, format!("The account \"{}\" {cause}", self.target.account)))
    }

    fn failed(&self, status: StatusCode, cause: String) -> Miss {
        Miss::Failed(Failure {
            status,
            ..Failure::upstream(format!("The account \"{}\" {cause}", self.target.account))
        })
    }
}
