//! Why an account gave no reply, what follows from that, and what the client is told.

use hyper::header::CONTENT_TYPE;
use hyper::{HeaderMap, StatusCode};
use jiff::Timestamp;
use model_wire::refusal::{Cause, Kind, Refusal};
use serde_json::Value;

use crate::accounts::{Access, Rests};
use crate::config::Target;
use crate::failure::{Failure, Response, json_response};

/// No other header of a provider's reaches a client: not its cookies, and not a redirect, which would take the
/// client's token elsewhere.
const PASSED_HEADERS: [&str; 6] =
    ["content-type", "retry-after", "request-id", "x-request-id", "x-ratelimit-", "anthropic-ratelimit-"];

pub enum AttemptError {
    /// The request was not sent.
    NotSent(Failure),
    /// The provider could not be reached, or what it sent was no reply.
    Failed(Failure),
    Refused(Box<Refused>),
}

pub struct Refused {
    pub refusal: Refusal,
    status: StatusCode,
    headers: HeaderMap,
    /// Without credentials.
    pub body: String,
}

impl AttemptError {
    pub fn refused(status: StatusCode, headers: &HeaderMap, body: &[u8], access: &Access) -> Self {
        let body = body.trim_ascii();
        let body = access.redact(body.strip_prefix(b"data:").unwrap_or(body));
        let refusal = Refusal::new(status.as_u16(), headers, body.as_bytes(), Timestamp::now(), &str::to_owned);
        let mut headers = passed_headers(headers, access);
        if body.starts_with(['{', '[']) {
            headers.remove(CONTENT_TYPE);
        }
        let status = StatusCode::from_u16(refusal.status).ok().filter(|it| it.as_u16() >= 400);
        Self::Refused(
            Refused { status: status.unwrap_or_else(|| status_of(refusal.kind())), refusal, headers, body }.into(),
        )
    }

    /// For an error in the body of an answer whose status is that of success.
    pub fn in_body(envelope: &Value, headers: &HeaderMap, access: &Access) -> Self {
        Self::refused(StatusCode::OK, headers, envelope.to_string().as_bytes(), access)
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        if let Self::Refused(refused) = self { Some(&refused.refusal) } else { None }
    }

    pub fn status(&self) -> StatusCode {
        match self {
            Self::NotSent(failure) | Self::Failed(failure) => failure.status,
            Self::Refused(refused) => refused.status,
        }
    }

    /// Whether the fault is the request's, so that no other account should be shown it.
    pub fn is_about_request(&self) -> bool {
        let is_final = |it: &Refusal| matches!(it.kind(), Kind::Final(Cause::Provider | Cause::ContextOverflow));
        self.refusal().is_some_and(is_final) && !self.status().is_server_error()
    }

    pub fn rest(&self, rests: &Rests, model: &str) {
        let wait = self.refusal().and_then(|refusal| refusal.wait);
        match (self.refusal().map(Refusal::kind), self.status()) {
            (Some(Kind::Final(Cause::Quota)), _) => rests.rest_account(wait, "is out of credit"),
            // That may be about one model, or come from a firewall that dislikes one request.
            (Some(Kind::Final(Cause::Auth)), StatusCode::FORBIDDEN) => rests.rest_model(model, wait, "is forbidden"),
            (Some(Kind::Final(Cause::Auth)), _) => rests.rest_account(wait, "refuses its key"),
            // Its words may be quoted from the request.
            (_, StatusCode::BAD_REQUEST) => {}
            (Some(Kind::Busy), _) => rests.rest_model(model, wait, "is rate-limited or overloaded"),
            (Some(Kind::Transient), _) => rests.rest_model(model, wait, "is failing"),
            (None, StatusCode::GATEWAY_TIMEOUT) => rests.rest_stalled(model),
            (None, _) if matches!(self, Self::Failed(_)) => rests.rest_model(model, None, "gives no reply"),
            _ => {}
        }
    }

    /// Of a route's errors, of which there is at least one: the first that is worth a retry, else a provider's refusal of the
    /// request, else any of a provider's, else all of the router's own. It comes with the target whose words they are.
    pub fn most_useful(mut errors: Vec<(&Target, Self)>) -> (Option<&Target>, Self) {
        let rank = |error: &Self| match error {
            Self::Refused(_) if error.is_about_request() => 1,
            Self::Refused(refused) => {
                if matches!(refused.refusal.kind(), Kind::Final(_)) {
                    2
                } else {
                    0
                }
            }
            Self::Failed(_) | Self::NotSent(Failure { retry_after: Some(_), .. }) => 0,
            Self::NotSent(failure) => 3 + u8::from(failure.status != StatusCode::PAYMENT_REQUIRED),
        };
        errors.sort_by_key(|(_, error)| rank(error));
        let (target, mut first) = errors.remove(0);
        let (Self::NotSent(failure) | Self::Failed(failure)) = &mut first else { return (Some(target), first) };
        for (_, other) in errors {
            if let Self::NotSent(other) | Self::Failed(other) = other
                && !failure.message.contains(&other.message)
            {
                failure.message.extend([" ", &other.message]);
            }
        }
        (None, first)
    }

    pub fn response(self) -> Response {
        match self {
            Self::NotSent(failure) | Self::Failed(failure) => failure.response(),
            Self::Refused(refused) => {
                let mut response = json_response(refused.status, refused.body);
                response.headers_mut().extend(refused.headers);
                response
            }
        }
    }
}

pub fn passed_headers(all: &HeaderMap, access: &Access) -> HeaderMap {
    let passed = all.iter().filter(|(name, value)| {
        PASSED_HEADERS.iter().any(|start| name.as_str().starts_with(start))
            && value.to_str().is_ok_and(|text| name == &CONTENT_TYPE || !access.redactor.finds_any(text))
    });
    passed.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// For an error that came without a status of its own.
fn status_of(kind: Kind) -> StatusCode {
    match kind {
        Kind::Busy | Kind::Final(Cause::Quota | Cause::OverRate) => StatusCode::TOO_MANY_REQUESTS,
        Kind::Transient | Kind::Final(Cause::WrongPath) => StatusCode::BAD_GATEWAY,
        Kind::Final(Cause::Auth) => StatusCode::UNAUTHORIZED,
        Kind::Final(Cause::UnknownModel) => StatusCode::NOT_FOUND,
        Kind::Final(_) => StatusCode::BAD_REQUEST,
    }
}
