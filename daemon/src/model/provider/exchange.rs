//! One attempt at one request: sends it, and reads the reply within the time limits. There is no limit on the whole.

use std::time::Duration;

use super::clock::Clock;
use super::refusal::{Refusal, readable};
use super::stream::{Answer, Fault, Piece, Reader};
use crate::io::egress::{self, Egress, Response};

/// A local server can take ten minutes to read a long prompt.
const FIRST_TOKEN_LIMIT: Duration = Duration::from_secs(20 * 60);
const IDLE_LIMIT: Duration = Duration::from_secs(5 * 60);
/// For what follows the finish reason, and for the body of an error.
const TRAILER_LIMIT: Duration = Duration::from_secs(3);
const MAX_ERROR_BYTES: usize = 256 << 10;

/// Why an attempt gave no reply. No text in it holds a credential, except a refusal's `text`, which is never shown.
#[derive(Debug)]
pub enum Trouble {
    Transport(egress::Error),
    Refused(Refusal),
    Broken(String),
    NotChat(String),
    Silent(Duration),
    TooLarge,
}

pub struct Exchange<'a> {
    pub egress: &'a Egress,
    pub clock: &'a mut Clock,
    /// The bytes of text after which to stop listening and take what there is.
    pub enough: usize,
    pub show: &'a mut (dyn FnMut(Piece<'_>) + Send),
}

impl Exchange<'_> {
    pub async fn run(self, request: egress::Request) -> Result<Answer, Trouble> {
        let Self { egress, clock, enough, show } = self;
        let sent = clock.within(FIRST_TOKEN_LIMIT, egress.send(request)).await;
        let mut response = sent.ok_or(Trouble::Silent(FIRST_TOKEN_LIMIT))?.map_err(Trouble::Transport)?;
        if !response.status().is_success() {
            return Err(Trouble::Refused(refusal(response).await));
        }
        let mut reader = Reader::default();
        let mut limit = FIRST_TOKEN_LIMIT;
        while !reader.is_done() {
            let bytes = match clock.within(limit, response.chunk()).await {
                Some(Ok(Some(bytes))) => bytes,
                Some(Ok(None)) => break,
                _ if reader.has_stopped() => break,
                Some(Err(error)) => return Err(Trouble::Transport(error)),
                None => return Err(Trouble::Silent(limit)),
            };
            let before = (reader.written(), reader.has_stopped());
            reader.push(&bytes, show).map_err(|fault| trouble(fault, &response))?;
            if (reader.written(), reader.has_stopped()) != before {
                limit = if reader.has_stopped() { TRAILER_LIMIT } else { IDLE_LIMIT };
                clock.restart();
            }
            if reader.text().len() > enough {
                let reply =
                    session_store::record::Reply { text: reader.text().into(), cut: true, ..Default::default() };
                return Ok(Answer { reply, filtered: false });
            }
        }
        let is_done = reader.is_done();
        let answer = reader.finish(show).map_err(|fault| trouble(fault, &response));
        if is_done {
            // A connection is reused only once its body has been read to the end.
            tokio::spawn(tokio::time::timeout(TRAILER_LIMIT, async move { response.bytes(MAX_ERROR_BYTES).await }));
        }
        answer
    }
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

fn trouble(fault: Fault, response: &Response) -> Trouble {
    let redactor = response.redactor();
    match fault {
        Fault::Refused(envelope) => {
            Trouble::Refused(Refusal::new(200, response.headers(), envelope.to_string().as_bytes(), redactor))
        }
        Fault::Broken(cause) => Trouble::Broken(readable(&cause, redactor)),
        Fault::NotChat(start) => Trouble::NotChat(readable(&start, redactor)),
        Fault::TooLarge => Trouble::TooLarge,
    }
}
