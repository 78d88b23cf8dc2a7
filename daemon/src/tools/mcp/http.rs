//! Takes streamable HTTP through the door to the network. A call is in its session's ledger; the handshake and the
//! listing, which sessions share, are in the daemon's.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorData, GetExtensions, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse as Posted,
};
use serde_json::Value;
use session_store::SessionId;
use sse_stream::{Error as SseError, Sse, SseStream};
use url::Url;

use super::connection::MESSAGE_BYTES;
use crate::io::egress::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use crate::io::egress::{self, Egress, Method, Redactor, Request, Response, StatusCode};
use crate::io::environment::Environment;

const SESSION: &str = "mcp-session-id";
const REFUSAL_BYTES: usize = 64 << 10;

type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;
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
    pub env: Environment,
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
        request.session = asked.and_then(|asked| asked.request.extensions().get::<SessionId>().cloned());
        request.body = serde_json::to_vec(&message)?.into();
        let mut response = self.egress.send(request).await.map_err(http_error)?;
        let status = response.status();
        if status.is_success() {
            let session = header(&response, SESSION).map(str::to_owned);
            return Ok(match asked {
                None => Posted::Accepted,
                Some(_) if status == StatusCode::ACCEPTED => Posted::Accepted,
                Some(_) if is_stream(&response) => Posted::Sse(events(response), session),
                Some(_) => {
                    let body = response.bytes(MESSAGE_BYTES).await.map_err(http_error)?;
                    let foreign = |_| http_error("its answer is not MCP: check the url, which often ends in /mcp");
                    Posted::Json(serde_json::from_slice(&body).map_err(foreign)?, session)
                }
            });
        }
        let body = response.bytes(REFUSAL_BYTES).await.unwrap_or_default();
        let body = response.redactor().text(&String::from_utf8_lossy(&body));
        let parsed = serde_json::from_str::<Value>(&body).unwrap_or_default();
        let error = serde_json::from_value::<ErrorData>(parsed["error"].clone()).ok();
        let words = error.as_ref().map_or(body.trim(), |error| &error.message);
        let refusal = format!("it answered {status}: {words:.300}");
        let is_probe = asked.is_some_and(|asked| matches!(asked.request, ClientRequest::DiscoverRequest(_)));
        match (status.as_u16(), asked) {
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
        self.egress.send(self.request(Method::DELETE, Some(&id), more)?).await.map(drop).map_err(http_error)
    }

    /// Only resumes an answer that broke off. A standing stream would mean traffic while nothing is going on.
    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        more: Headers,
    ) -> Result<Events, Error> {
        let last_event = last_event.ok_or(Error::ServerDoesNotSupportSse)?;
        let mut request = self.request(Method::GET, session.as_deref(), more)?;
        request.headers.insert("last-event-id", last_event.parse().map_err(http_error)?);
        let response = self.egress.send(request).await.map_err(http_error)?;
        if response.status().is_success() && is_stream(&response) {
            return Ok(events(response));
        }
        Err(http_error(format!("its answer broke off, and it answered {} when asked for the rest", response.status())))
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
fn events(response: Response) -> Events {
    let pieces = stream::try_unfold((response, 0), |(mut response, before)| async move {
        let piece: Option<Bytes> = response.chunk().await?;
        match before + piece.as_ref().map_or(0, Bytes::len) {
            total if total > MESSAGE_BYTES => {
                Err(egress::Error::TooLarge { url: "the server".into(), limit: MESSAGE_BYTES })
            }
            total => Ok(piece.map(|piece| (piece, (response, total)))),
        }
    });
    SseStream::from_bytes_stream(pieces).boxed()
}
