//! The HTTP requests: those of the protocol, and on another port those of a monitor.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Extension, FromRequestParts, Path, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use futures_util::FutureExt;
use serde_json::json;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use crate::hub::AccountKey;
use crate::lobby::Seat;
use crate::metrics::Gauges;
use crate::protocol::{Code, Failure};
use crate::relay::{Relay, Status};
use crate::token::Claims;
use crate::{clock, connection};

const REQUESTS_A_MINUTE: u32 = 600;

type Shared = State<Arc<Relay>>;

pub fn public(relay: &Arc<Relay>) -> Router {
    Router::new()
        .route("/v1/connect", get(connect))
        .route("/v1/devices", get(list_devices))
        .route("/v1/devices/{id}", delete(remove_device))
        .route("/v1/account/sign-out", post(sign_out))
        .route("/v1/account", delete(delete_account))
        .layer(middleware::from_fn_with_state(relay.clone(), guard))
        .with_state(relay.clone())
}

pub fn monitor(relay: &Arc<Relay>) -> Router {
    Router::new().route("/health", get(health)).route("/metrics", get(metrics)).with_state(relay.clone())
}

/// Lets the issuer's pages in and no others, and counts refusals.
async fn guard(State(relay): Shared, request: Request, next: Next) -> Response {
    let origin = request.headers().get(header::ORIGIN).cloned();
    if origin.as_ref().is_some_and(|origin| *origin != *relay.options.issuer) {
        let failure = Failure::new(Code::Forbidden, "Only the pages of this relay's issuer may use it.");
        return failure.into_response();
    }
    let mut response = if request.method() == Method::OPTIONS {
        let allowed = [
            (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE"),
            (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type"),
            (header::ACCESS_CONTROL_MAX_AGE, "7200"),
        ];
        (StatusCode::NO_CONTENT, allowed).into_response()
    } else {
        next.run(request).await
    };
    if let Some(&code) = response.extensions().get::<Code>() {
        relay.metrics.refused(code);
    }
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::VARY, HeaderValue::from_static("origin"));
    if let Some(origin) = origin {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    }
    response
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.code {
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::UnknownDevice => StatusCode::NOT_FOUND,
            Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::BAD_REQUEST,
        };
        let challenge = (self.code == Code::Unauthorized).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, challenge, Extension(self.code), Json(self)).into_response()
    }
}

impl FromRequestParts<Arc<Relay>> for Claims {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, relay: &Arc<Relay>) -> Result<Self, Failure> {
        let value = request.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        match value {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => relay.verify(token).await,
            _ => Err(Failure::new(Code::Unauthorized, "Send a relay token as the bearer token.")),
        }
    }
}

async fn connect(State(relay): Shared, Extension(seat): Extension<Arc<Seat>>, mut request: Request) -> Response {
    let Ok(response) = create_response_with_body(&request, Body::empty) else {
        let advice = "This address takes a WebSocket. A proxy must pass on the Upgrade header, in HTTP/1.1.";
        return Failure::new(Code::Invalid, advice).into_response();
    };
    relay.sockets.spawn(connection::serve(relay.clone(), hyper::upgrade::on(&mut request), seat));
    response
}

fn count_request(relay: &Relay, claims: &Claims) -> Result<(), Failure> {
    let limited = Failure::new(Code::RateLimited, "The account has made too many requests. Wait a minute.");
    relay.requests.allows(&claims.account, REQUESTS_A_MINUTE).then_some(()).ok_or(limited)
}

fn check_scope(claims: &Claims) -> Result<(), Failure> {
    let forbidden = Failure::new(Code::Forbidden, "Only the account service may do this. Use the account's page.");
    claims.manages_account.then_some(()).ok_or(forbidden)
}

async fn list_devices(State(relay): Shared, claims: Claims) -> Result<impl IntoResponse, Failure> {
    count_request(&relay, &claims)?;
    let devices = relay.store.read(AccountKey::of(&claims.account), |db| db.list(claims).boxed()).await?;
    Ok(Json(json!({ "devices": devices })))
}

async fn remove_device(State(relay): Shared, Path(id): Path<String>, claims: Claims) -> Result<StatusCode, Failure> {
    count_request(&relay, &claims)?;
    let device = id.parse().map_err(|_| Failure::UNKNOWN_DEVICE)?;
    relay.store.write(AccountKey::of(&claims.account), move |db| db.remove(claims, device).boxed()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// It has no rate limit, which whoever holds a stolen token could use up.
async fn sign_out(State(relay): Shared, claims: Claims) -> Result<StatusCode, Failure> {
    check_scope(&claims)?;
    let valid_from = relay.store.write(AccountKey::of(&claims.account), |db| db.sign_out(claims).boxed()).await?;
    Ok(answer_at(valid_from).await)
}

async fn delete_account(State(relay): Shared, claims: Claims) -> Result<StatusCode, Failure> {
    check_scope(&claims)?;
    let valid_from = relay.store.write(AccountKey::of(&claims.account), |db| db.delete_account(claims).boxed()).await?;
    Ok(answer_at(valid_from).await)
}

/// Waits out the second whose tokens are refused, so that one that is issued after the answer works.
async fn answer_at(valid_from: i64) -> StatusCode {
    tokio::time::sleep(clock::until(valid_from).min(Duration::from_secs(1))).await;
    StatusCode::NO_CONTENT
}

async fn health(State(relay): Shared) -> (StatusCode, &'static str) {
    match relay.status() {
        Status::Ready => (StatusCode::OK, "ready\n"),
        Status::OutOfTouch | Status::Stopping => (StatusCode::SERVICE_UNAVAILABLE, "unavailable\n"),
    }
}

async fn metrics(State(relay): Shared) -> impl IntoResponse {
    let gauges = Gauges {
        ready: relay.status() == Status::Ready,
        devices: relay.options.max_connections as usize - relay.room.available_permits(),
        unauthenticated: relay.lobby.occupied(),
    };
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], relay.metrics.render(gauges))
}
