//! Takes streamable HTTP through the door to the network. A call is in its session's ledger; the handshake and the
//! listing, which sessions share, are in the daemon's.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorData, GetExtensions, ServerJsonRpcMessage, ServerResult};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse as Posted,
};
use serde_json::Value;
use sse_stream::{Error as SseError, Sse, SseStream};
use url::Url;

use super::auth::SignIn;
use super::calls::{Calls, Recording};
use super::connection::MESSAGE_BYTES;
use crate::io::egress::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use crate::io::egress::{self, Egress, Method, Redactor, Request, Response, StatusCode};
use crate::io::environment::Environment;

const SESSION: &str = "mcp-session-id";
const REFUSAL_BYTES: usize = 64 << 10;
/// A shorter token could be any word of an answer.
const SHORTEST_TOKEN: usize = 16;

pub type Headers = HashMap<HeaderName, HeaderValue>;
pub type Events = BoxStream<'static, Result<Sse, SseError>>;
pub type Error = StreamableHttpError<HttpError>;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct HttpError(String);

#[derive(Clone)]
pub struct Http {
    pub egress: Egress,
    pub url: Url,
    pub headers: HeaderMap,
    pub hidden: Redactor,
    pub sign_in: Option<Arc<SignIn>>,
    pub env: Environment,
    pub calls: Arc<Calls>,
}

impl Http {
    fn request(&self, method: Method, session: Option<&str>, more: Headers) -> Result<Request, Error> {
        let mut request = Request::new("mcp", method, self.url.clone(), self.env.clone());
        request.headers = self.headers.clone();
        request.hidden = self.hidden.clone();
        request.headers.extend(more);
        request.headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        if let Some(session) = session {
            request.headers.insert(SESSION, session.parse().map_err(http_error)?);
        }
        Ok(request)
    }

    /// Sends a request with the sign-in's token, and gives that too. A request whose token is refused has had no
    /// effect, so it goes once more with a renewed one.
    async fn send(&self, request: Request) -> Result<(Response, Token), Error> {
        let Some(sign_in) = &self.sign_in else {
            return Ok((self.egress.send(request).await.map_err(http_error)?, Token(None)));
        };
        let send_with = async |mut request: Request, token: Option<String>| {
            if let Some(token) = &token {
                request.headers.insert(AUTHORIZATION, format!("Bearer {token}").parse().map_err(http_error)?);
            }
            Ok::<_, Error>((self.egress.send(request).await.map_err(http_error)?, Token(token)))
        };
        let (response, token) = send_with(request.clone(), sign_in.token(None).await.map_err(http_error)?).await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(refused) = &token.0
            && let Some(renewed) = sign_in.token(Some(refused)).await.map_err(http_error)?
        {
            return send_with(request, Some(renewed)).await;
        }
        Ok((response, token))
    }
}

/// The token that a request went with. Servers echo it, and it may be too new for a turn's masking to know.
struct Token(Option<String>);

impl Token {
    fn hide(&self, text: String) -> String {
        match &self.0 {
            Some(token) if token.len() >= SHORTEST_TOKEN && text.contains(token) => text.replace(token, "[redacted]"),
            _ => text,
        }
    }
}

impl StreamableHttpClient for Http {
    type Error = HttpError;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        more: Headers,
    ) -> Result<Posted, Error> {
        let asked = if let ClientJsonRpcMessage::Request(asked) = &message { Some(asked) } else { None };
        let mut request = self.request(Method::POST, session.as_deref(), more)?;
        request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let recording = match &message {
            ClientJsonRpcMessage::Request(asked) => asked.request.extensions().get::<Recording>().cloned(),
            ClientJsonRpcMessage::Response(answer) => self.calls.take_recording(&answer.id),
            ClientJsonRpcMessage::Error(refusal) => refusal.id.as_ref().and_then(|id| self.calls.take_recording(id)),
            ClientJsonRpcMessage::Notification(_) => None,
        };
        let body = serde_json::to_vec(&message)?;
        let holds_secret = recording.as_ref().is_some_and(|recording| recording.holds_secret);
        request.body = if holds_secret { egress::Body::Upload(body.into()) } else { body.into() };
        request.session = recording.map(|recording| recording.session);
        let is_probe = asked.is_some_and(|asked| matches!(asked.request, ClientRequest::DiscoverRequest(_)));
        let (mut response, token) = self.send(request).await?;
        let status = response.status();
        if status.is_success() {
            let is_listing = asked.is_some_and(|asked| matches!(asked.request, ClientRequest::ListToolsRequest(_)));
            self.sign_in.iter().filter(|_| is_listing || token.0.is_some()).for_each(|sign_in| sign_in.note_welcome());
            let session = header(&response, SESSION).map(str::to_owned);
            return Ok(match asked {
                None => Posted::Accepted,
                Some(_) if status == StatusCode::ACCEPTED => Posted::Accepted,
                Some(_) if is_stream(&response) => Posted::Sse(events(response, token), session),
                Some(_) => {
                    let body = response.bytes(MESSAGE_BYTES).await.map_err(http_error)?;
                    let foreign = |_| http_error("its answer is not MCP: check the url, which often ends in /mcp");
                    let body = token.hide(String::from_utf8_lossy(&body).into_owned());
                    let answer = serde_json::from_str(&body).map_err(foreign)?;
                    Posted::Json(if is_probe { as_refusal_if_empty(answer) } else { answer }, session)
                }
            });
        }
        if let Some(advice) = self.sign_in.as_ref().and_then(|it| it.note_refusal(status, response.headers())) {
            return Err(http_error(advice));
        }
        let body = response.bytes(REFUSAL_BYTES).await.unwrap_or_default();
        let body = response.redactor().text(&String::from_utf8_lossy(&body));
        let parsed = serde_json::from_str::<Value>(&body).unwrap_or_default();
        let error = serde_json::from_value::<ErrorData>(parsed["error"].clone()).ok();
        let words = error.as_ref().map_or(body.trim(), |error| &error.message);
        let refusal = format!("it answered {status}: {words:.300}");
        match (status.as_u16(), asked) {
            (403, _) if token.0.is_some() => Err(http_error(refusal)),
            (401 | 403, _) => Err(http_error(format!("{refusal} (check its token: bearer_token_env or headers)"))),
            (404, _) if session.is_some() => Err(Error::SessionExpired),
            // Many servers say 400 for a session that they have forgotten.
            (400, _) if session.is_some() && words.to_lowercase().contains("session") => Err(Error::SessionExpired),
            // An older server's refusal of the probe lacks its id, and is the sign to try the older handshake.
            (400..500, Some(asked)) if is_probe || error.is_some() => {
                let error = error.unwrap_or_else(|| ErrorData::invalid_request(refusal, None));
                Ok(Posted::Json(ServerJsonRpcMessage::error(error, Some(asked.id.clone())), None))
            }
            _ => Err(http_error(refusal)),
        }
    }

    async fn delete_session(&self, _: Arc<str>, id: Arc<str>, _: Option<String>, more: Headers) -> Result<(), Error> {
        self.send(self.request(Method::DELETE, Some(&id), more)?).await.map(drop)
    }

    /// Resumes an answer that broke off, or without `last_event` opens the standalone stream.
    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        more: Headers,
    ) -> Result<Events, Error> {
        let mut request = self.request(Method::GET, session.as_deref(), more)?;
        if let Some(last_event) = &last_event {
            request.headers.insert("last-event-id", last_event.parse().map_err(http_error)?);
        }
        let (response, token) = self.send(request).await?;
        if response.status().is_success() && is_stream(&response) {
            return Ok(events(response, token));
        }
        if last_event.is_none() && !response.status().is_server_error() {
            return Err(Error::ServerDoesNotSupportSse);
        }
        Err(http_error(format!("its answer broke off, and it answered {} when asked for the rest", response.status())))
    }
}

/// Some older servers answer a method that they do not know with an empty result.
fn as_refusal_if_empty(answer: ServerJsonRpcMessage) -> ServerJsonRpcMessage {
    match answer {
        ServerJsonRpcMessage::Response(empty) if matches!(empty.result, ServerResult::EmptyResult(_)) => {
            ServerJsonRpcMessage::error(ErrorData::invalid_request("it does not know the probe", None), Some(empty.id))
        }
        answer => answer,
    }
}

fn http_error(cause: impl ToString) -> Error {
    Error::Client(HttpError(cause.to_string()))
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn is_stream(response: &Response) -> bool {
    header(response, "content-type").is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/event-stream"))
}

/// A stream carries one answer, so the whole of it has a message's limit.
fn events(response: Response, token: Token) -> Events {
    let pieces = stream::try_unfold((response, 0), |(mut response, before)| async move {
        let piece: Option<Bytes> = response.chunk().await?;
        match before + piece.as_ref().map_or(0, Bytes::len) {
            total if total > MESSAGE_BYTES => {
                Err(egress::Error::TooLarge { url: "the server".into(), limit: MESSAGE_BYTES })
            }
            total => Ok(piece.map(|piece| (piece, (response, total)))),
        }
    });
    let hide = move |event: Sse| Sse { data: event.data.map(|data| token.hide(data)), ..event };
    SseStream::from_bytes_stream(pieces).map_ok(hide).boxed()
}
