//! A provider's answer whose headers are in: reading its body, and deciding in which way it goes to the client.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use model_wire::refusal::readable;
use model_wire::stream::StreamError;
use model_wire::{Api, Reply};
use serde_json::Value;
use system::http::root_cause;
use tokio::time::Instant;

use super::content_log::ContentLog;
use super::error::AttemptError;
use super::meter::Meter;
use super::{stream, whole};
use crate::accounts::Access;
use crate::chat::memory::{Memory, Scope};
use crate::config::Target;
use crate::failure::{Failure, Response};
use crate::records::{Outcome, Records};
use crate::request::{Document, Request};

/// A local server can take ten minutes to read a long prompt, and a model as long to think.
pub const SILENCE_LIMIT: Duration = Duration::from_secs(20 * 60);
/// For what follows a reply's end, and for the body of an error.
pub const TRAILER_LIMIT: Duration = Duration::from_secs(3);
/// Of a reply that is held whole, and of one line of a stream.
pub const MAX_BYTES: usize = 16 << 20;
const MAX_ERROR_BYTES: usize = 256 << 10;

pub struct Answer {
    pub upstream: reqwest::Response,
    pub access: Arc<Access>,
    pub meter: Meter,
    pub log: Option<ContentLog>,
    pub retention: Retention,
    pub target: Target,
    /// The account's format.
    pub api: Api,
    /// An output limit that the provider may reach without saying so.
    pub silent_limit: Option<u64>,
}

/// What is kept of a reply for its conversation's next request.
pub struct Retention {
    pub records: Arc<Records>,
    /// With the number of replies before this one.
    pub reasoning: Option<(Scope, usize)>,
    /// The client and the route for which the response's id is pinned to its account.
    pub pins_for: Option<(String, String)>,
}

impl Answer {
    /// It returns once the client is certain to get this reply, so an error leaves the way to another account open.
    pub async fn relay(mut self, request: &Request, first_byte_by: Instant) -> Result<Response, AttemptError> {
        let status = self.upstream.status();
        if status.is_redirection() {
            self.meter.settle(Outcome::Refused(status.as_u16()));
            return Err(AttemptError::Failed(
                self.failure("redirects the request, which is not followed. Correct its base_url"),
            ));
        }
        if !status.is_success() {
            return Err(self.refusal().await);
        }
        // The body says whether it is a stream, since its headers often lie.
        let first = loop {
            match self.next(first_byte_by.saturating_duration_since(Instant::now())).await {
                Ok(Some(bytes)) if bytes.trim_ascii().is_empty() => {}
                Ok(bytes) => break bytes.unwrap_or_default(),
                Err(failure) => return Err(self.connection_failed(failure)),
            }
        };
        let start = first.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&first).trim_ascii_start();
        let is_json = start.starts_with(b"{") || start.starts_with(b"[");
        // Some chat servers stream whether or not they are asked to, and some never do.
        let is_verbatim = request.api == self.api && (self.api != Api::Chat || is_json != request.is_streamed);
        match (is_json, is_verbatim) {
            (true, true) => whole::pass(self, first, request).await,
            (false, true) => stream::relay(self, first, request).await,
            (false, false) if request.is_streamed => stream::relay(self, first, request).await,
            (_, false) => whole::translate(self, first, request).await,
        }
    }

    /// The next piece of the body, or None at its end.
    pub async fn next(&mut self, limit: Duration) -> Result<Option<Bytes>, Failure> {
        match tokio::time::timeout(limit, self.upstream.chunk()).await {
            Ok(Ok(bytes)) => {
                if let Some(bytes) =
                    bytes.as_ref().filter(|_| self.log.is_some() && self.upstream.status().is_success())
                {
                    ContentLog::add(&mut self.log, &self.access.conceal(bytes.to_vec()));
                }
                Ok(bytes)
            }
            Ok(Err(error)) => Err(self.failure(&format!("broke off its reply: {}", root_cause(&error.without_url())))),
            Err(_) => Err(Failure::silence(&self.target.account)),
        }
    }

    /// Whatever becomes of an error's body, its status stands.
    async fn refusal(mut self) -> AttemptError {
        self.meter.settle(Outcome::Refused(self.upstream.status().as_u16()));
        let mut body = Vec::new();
        let read = async {
            while body.len() < MAX_ERROR_BYTES
                && let Ok(Some(bytes)) = self.next(TRAILER_LIMIT).await
            {
                body.extend_from_slice(&bytes);
            }
        };
        tokio::time::timeout(TRAILER_LIMIT, read).await.ok();
        ContentLog::add(&mut self.log, self.access.redact(&body).as_bytes());
        AttemptError::refused(self.upstream.status(), self.upstream.headers(), &body, &self.access)
    }

    pub fn failure(&self, cause: &str) -> Failure {
        let cause = readable(&self.access.redactor.text(cause));
        Failure::upstream(format!("The account \"{}\" {cause}.", self.target.account))
    }

    /// Settles an attempt whose connection failed.
    pub fn connection_failed(&mut self, failure: Failure) -> AttemptError {
        self.meter.settle(Outcome::Broken);
        AttemptError::Failed(failure)
    }

    /// Settles an attempt whose body is no whole reply.
    pub fn stream_failed(&mut self, error: StreamError) -> AttemptError {
        let cause = match error {
            StreamError::Refused(envelope) => {
                let error = AttemptError::in_body(&envelope, self.upstream.headers(), &self.access);
                self.meter.settle(Outcome::Refused(error.status().as_u16()));
                return error;
            }
            StreamError::Broken(cause) => format!("gave no whole reply: {cause}"),
            StreamError::NotAReply(start) => {
                self.meter.settle(Outcome::Refused(self.upstream.status().as_u16()));
                format!("answered with something else than a reply, so check its base_url and api: {start}")
            }
            StreamError::TooLarge => "gave a reply that is too large".into(),
        };
        self.connection_failed(self.failure(&cause))
    }

    /// Settles a reply that has ended. `call_id` is that of its first call, as the client has it.
    pub fn conclude(&mut self, reply: Option<Reply>, call_id: Option<&str>, response_id: Option<&str>) {
        let Retention { records, reasoning, pins_for } = &self.retention;
        if let (Some((scope, before)), Some(id), Some(memory)) = (reasoning, call_id, reply.and_then(Memory::of)) {
            records
                .remember(scope.key(*before, id), serde_json::to_vec(&memory).expect("JSON can be written to memory"));
        }
        if let (Some((client, route)), Some(id)) = (pins_for, response_id) {
            records.note(&super::pin_key(client, route, id.as_bytes()), &self.target.to_string());
        }
        self.meter.settle(Outcome::Answered);
    }

    /// The same for one that was passed through, whose calls keep their ids.
    pub fn conclude_passed(&mut self, reply: Option<Reply>, response_id: Option<&str>) {
        let call_id = reply.as_ref().and_then(|reply| reply.calls.first()?.wire_id.clone());
        self.conclude(reply, call_id.as_deref(), response_id);
    }

    /// Adds the cost to the usage of a chat completion, or of one of its chunks.
    pub fn add_cost(&self, completion: &mut Document) {
        if let (Some(Value::Object(mut usage)), Some(usd)) = (completion.get("usage"), self.meter.cost())
            && self.meter.usage().cost_usd != Some(usd)
        {
            usage.insert("cost".into(), usd.into());
            completion.set("usage", &usage);
        }
    }

    pub fn mark_if_cut(&self, reply: &mut Reply) {
        reply.cut |= self.silent_limit.is_some_and(|limit| reply.usage.output >= limit);
    }
}
