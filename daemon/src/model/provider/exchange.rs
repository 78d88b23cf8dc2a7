//! One attempt at one request: sends it, and reads the reply within the time limits. There is no limit on the whole.

use std::time::Duration;

use super::clock::Clock;
use super::refusal::{Refusal, readable};
use super::stream::{Answer, Reader, StreamError};
use super::{Observer, Progress};
use crate::io::egress::{self, Egress, Response};

/// A local server can take ten minutes to read a long prompt.
const FIRST_TOKEN_LIMIT: Duration = Duration::from_secs(20 * 60);
const IDLE_LIMIT: Duration = Duration::from_secs(5 * 60);
/// For what follows the finish reason, and for the body of an error.
const TRAILER_LIMIT: Duration = Duration::from_secs(3);
const MAX_ERROR_BYTES: usize = 256 << 10;

/// Why an attempt gave no reply. No text in it holds a credential, except a refusal's `text`, which is never shown.
#[derive(Debug)]
pub enum AttemptError {
    Transport(egress::Error),
    Refused(Refusal),
    Broken(String),
    NotChat(String),
    Silent(Duration),
    TooLarge,
}

/// After `most_bytes` of text it stops listening, and takes what there is.
pub async fn attempt(
    egress: &Egress,
    request: egress::Request,
    most_bytes: usize,
    clock: &mut Clock,
    show: &mut Observer<'_>,
) -> Result<Answer, AttemptError> {
    show(Progress::Started);
    let sent = clock.within(FIRST_TOKEN_LIMIT, egress.send(request)).await;
    let mut response = sent.ok_or(AttemptError::Silent(FIRST_TOKEN_LIMIT))?.map_err(AttemptError::Transport)?;
    if !response.status().is_success() {
        return Err(AttemptError::Refused(refusal(response).await));
    }
    let mut reader = Reader::default();
    let mut limit = FIRST_TOKEN_LIMIT;
    while !reader.is_done() {
        let bytes = match clock.within(limit, response.chunk()).await {
            Some(Ok(Some(bytes))) => bytes,
            Some(Ok(None)) => break,
            _ if reader.has_stopped() => break,
            Some(Err(error)) => return Err(AttemptError::Transport(error)),
            None => return Err(AttemptError::Silent(limit)),
        };
        let before = (reader.written(), reader.has_stopped());
        reader.push(&bytes, show).map_err(|error| attempt_error(error, &response))?;
        if (reader.written(), reader.has_stopped()) != before {
            limit = if reader.has_stopped() { TRAILER_LIMIT } else { IDLE_LIMIT };
            clock.restart();
        }
        if reader.text().len() > most_bytes {
            let reply = session_store::record::Reply { text: reader.text().into(), cut: true, ..Default::default() };
            return Ok(Answer { reply, filtered: false });
        }
    }
    let is_done = reader.is_done();
    let answer = reader.finish(show).map_err(|error| attempt_error(error, &response));
    if is_done {
        // A connection is reused only once its body has been read to the end.
        tokio::spawn(tokio::time::timeout(TRAILER_LIMIT, async move { response.bytes(MAX_ERROR_BYTES).await }));
    }
    answer
}

/// Reads an answer whose status is an error. Whatever becomes of its body, the status stands.
pub async fn refusal(mut response: Response) -> Refusal {
    let mut body = Vec::new();
    let read = async {
        while let (..MAX_ERROR_BYTES, Ok(Some(bytes))) = (body.len(), response.chunk().await) {
            body.extend_from_slice(&bytes);
        }
    };
    tokio::time::timeout(TRAILER_LIMIT, read).await.ok();
    let body = body.trim_ascii();
    Refusal::new(
        response.status().as_u16(),
        response.headers(),
        body.strip_prefix(b"data:").unwrap_or(body),
        response.redactor(),
    )
}

fn attempt_error(error: StreamError, response: &Response) -> AttemptError {
    let redactor = response.redactor();
    match error {
        StreamError::Refused(envelope) => {
            AttemptError::Refused(Refusal::new(200, response.headers(), envelope.to_string().as_bytes(), redactor))
        }
        StreamError::Broken(cause) => AttemptError::Broken(readable(&cause, redactor)),
        StreamError::NotChat(start) => AttemptError::NotChat(readable(&start, redactor)),
        StreamError::TooLarge => AttemptError::TooLarge,
    }
}
