//! The router's own errors, in an envelope that the clients of all three formats read.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::StatusCode;
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use model_wire::Api;
use serde_json::{Value, json};

pub type Response = hyper::Response<UnsyncBoxBody<Bytes, Infallible>>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub status: StatusCode,
    pub code: &'static str,
    /// It names the cause and the next step, and holds no credential.
    pub message: String,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), retry_after: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    pub fn upstream(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, "upstream_error", message)
    }

    pub fn silence(account: &str) -> Self {
        Self::new(
            StatusCode::GATEWAY_TIMEOUT,
            "timeout",
            format!("The account \"{account}\" stayed silent for too long."),
        )
    }

    pub fn envelope(&self) -> Value {
        let kind = match self.status.as_u16() {
            401 => "authentication_error",
            402 => "billing_error",
            403 => "permission_error",
            404 => "not_found_error",
            429 => "rate_limit_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        let message = format!("horonrouter: {}", self.message);
        json!({"type": "error", "error": {"type": kind, "code": self.code, "message": message}})
    }

    /// As the last event of a stream.
    pub fn event(&self, api: Api) -> String {
        let mut envelope = self.envelope();
        if api == Api::Responses {
            envelope["code"] = envelope["error"]["code"].clone();
            envelope["message"] = envelope["error"]["message"].clone();
        }
        let name = if api == Api::Chat { "" } else { "event: error\n" };
        format!("{name}data: {envelope}\n\n")
    }

    pub fn response(&self) -> Response {
        let mut response = json_response(self.status, self.envelope().to_string());
        response.headers_mut().extend(self.retry_after.map(|wait| (RETRY_AFTER, wait.as_secs().into())));
        response
    }
}

pub fn json_response(status: StatusCode, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()).boxed_unsync());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
