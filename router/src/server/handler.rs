//! Answers one HTTP request. No body is read before its caller is known.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper::header::CONTENT_ENCODING;
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};

use super::{control, gate, models};
use crate::config::HORON;
use crate::failure::{Failure, Response};
use crate::forward::forward;
use crate::request::{Operation, Request};
use crate::state::Router;

const MAX_BODY_BYTES: usize = 32 << 20;
const BODY_TIME_LIMIT: Duration = Duration::from_secs(60);
/// How long the rest of a refused body is thrown away. Many clients read no answer until they have sent it all.
const DISCARD_LIMIT: Duration = Duration::from_secs(3);

pub async fn handle(router: &Router, request: hyper::Request<Incoming>) -> Response {
    let (head, mut body) = request.into_parts();
    answer(router, head, &mut body).await.unwrap_or_else(|failure| {
        if !body.is_end_stream() {
            tokio::spawn(tokio::time::timeout(
                DISCARD_LIMIT,
                async move { while let Some(Ok(_)) = body.frame().await {} },
            ));
        }
        failure.response()
    })
}

async fn answer(router: &Router, head: Parts, body: &mut Incoming) -> Result<Response, Failure> {
    let setup = router.setup();
    let client = gate::admit(&setup, &head.headers)?;
    // Anthropic's clients add `/v1` to a base URL that others want it in.
    let route = head.uri.path().trim_start_matches("/v1").trim_matches('/');
    if let Some(operation) = Operation::at(route) {
        if head.method != Method::POST {
            return Err(Failure::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", format!("/{route} takes POST.")));
        }
        let request = Request::read(operation, client.clone(), &head.headers, read(&head, body).await?)?;
        drop(head);
        return Ok(forward(router, &setup, request).await);
    }
    let found = match (&head.method, route.strip_prefix("control/")) {
        (&Method::GET, None) if route == "models" => Some(models::list(&setup, client).await),
        (method, Some(command)) if client.name == HORON => control::handle(router, &setup, method, command),
        _ => None,
    };
    found.ok_or_else(|| {
        let message = "There is only POST /chat/completions, /responses and /messages, and GET /models.";
        Failure::new(StatusCode::NOT_FOUND, "unknown_route", message)
    })
}

async fn read(head: &Parts, body: &mut Incoming) -> Result<Bytes, Failure> {
    let too_large =
        || Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "request_too_large", "The request is larger than 32 MiB.");
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    if head.headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
        let message = "The request is compressed. Turn that off in the client.";
        return Err(Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "compressed_request", message));
    }
    match tokio::time::timeout(BODY_TIME_LIMIT, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(whole)) => Ok(whole.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(error)) => Err(Failure::invalid(format!("The request's body broke off: {error}."))),
        Err(_) => {
            Err(Failure::new(StatusCode::REQUEST_TIMEOUT, "timeout", "The request's body took more than a minute."))
        }
    }
}
