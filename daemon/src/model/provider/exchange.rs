//! One attempt at one request: sends it, and reads the reply within the time limits. There is no limit on the whole.

use std::time::Duration;

use model_wire::refusal::{self, Refusal};
use model_wire::stream::{Reader, StreamError};
use model_wire::{Api, Reply, Usage};
use session_store::ledger::Onward;
use session_store::record::AnsweredBy;

use super::clock::Clock;
use super::{Observer, Progress};
use crate::io::egress::{self, Egress, Redactor, Response};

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
    NoRouter,
    Refused(Refusal, Routed),
    Broken(String),
    NotAReply(String),
    Silent(Duration),
    TooLarge,
}

impl AttemptError {
    /// Whether the router cannot get its account's key. It answers that with 503, but waiting does not help.
    pub fn lacks_account_key(&self) -> bool {
        matches!(self, Self::Refused(refusal, _) if refusal.says(&["account_unusable"]))
    }
}

/// What a router says beside a refusal. It is empty for any other endpoint.
#[derive(Debug, Default)]
pub struct Routed {
    pub sent_to: Vec<Onward>,
    /// The one among those whose provider refused. It is None if the refusal is the router's own.
    pub refuser: Option<String>,
}

pub struct Answer {
    pub reply: Reply,
    /// Only a router says.
    pub by: Option<AnsweredBy>,
}

/// How far a reply has come, which is paid for whether or not it ends.
#[derive(Clone, Copy)]
pub struct Received {
    pub usage: Usage,
    pub bytes: usize,
}

pub struct Attempt<'a> {
    pub api: Api,
    /// After this many bytes of text it stops listening, and takes what there is.
    pub most_bytes: usize,
    pub clock: &'a mut Clock,
    /// It is kept current, as the attempt may be dropped at any moment.
    pub received: &'a mut Option<Received>,
}

pub async fn attempt(
    egress: &Egress,
    request: egress::Request,
    Attempt { api, most_bytes, clock, received }: Attempt<'_>,
    show: &mut Observer<'_>,
) -> Result<Answer, AttemptError> {
    show(Progress::Started);
    let sent = clock.within(FIRST_TOKEN_LIMIT, egress.send(request)).await;
    let mut response = sent.ok_or(AttemptError::Silent(FIRST_TOKEN_LIMIT))?.map_err(AttemptError::Transport)?;
    if !response.status().is_success() {
        return Err(refusal(response).await);
    }
    let by = response.answered_by();
    show(Progress::Answering(by.clone()));
    let mut reader = Reader::new(api);
    let mut limit = FIRST_TOKEN_LIMIT;
    while !reader.is_done() {
        let bytes = match clock.within(limit, response.chunk()).await {
            Some(Ok(Some(bytes))) => bytes,
            Some(Ok(None)) => break,
            _ if reader.has_stopped() => break,
            Some(Err(error)) => return Err(AttemptError::Transport(error)),
            None => return Err(AttemptError::Silent(limit)),
        };
        let before = (reader.written(), reader.has_stopped(), reader.may_pause());
        let pushed = reader.push(&bytes, &mut |piece| show(Progress::Piece(piece)));
        *received = reader.has_begun().then(|| Received { usage: reader.so_far().usage, bytes: reader.written() });
        // A refusal before any output costs nothing, unless it counts tokens. Messages counts them before it begins.
        if matches!(pushed, Err(StreamError::Refused(_))) {
            received.take_if(|received| received.bytes == 0 && (received.usage.input == 0 || api == Api::Messages));
        }
        pushed.map_err(|error| attempt_error(error, &response))?;
        if (reader.written(), reader.has_stopped(), reader.may_pause()) != before {
            let between_tokens = if reader.may_pause() { FIRST_TOKEN_LIMIT } else { IDLE_LIMIT };
            limit = if reader.has_stopped() { TRAILER_LIMIT } else { between_tokens };
            clock.restart();
        }
        if reader.so_far().text.len() > most_bytes {
            // The output that was reported so far is that of the reply's first moment.
            let usage = Usage { output: 0, ..reader.so_far().usage };
            return Ok(Answer { reply: Reply { cut: true, usage, ..reader.so_far().clone() }, by });
        }
    }
    let is_done = reader.is_done();
    let answer =
        reader.finish(&mut |piece| show(Progress::Piece(piece))).map_err(|error| attempt_error(error, &response));
    if is_done {
        // A connection is reused only once its body has been read to the end.
        tokio::spawn(tokio::time::timeout(TRAILER_LIMIT, async move { response.bytes(MAX_ERROR_BYTES).await }));
    }
    answer.map(|reply| Answer { reply, by })
}

/// Reads an answer whose status is an error. Whatever becomes of its body, the status stands.
pub async fn refusal(mut response: Response) -> AttemptError {
    let mut body = Vec::new();
    let read = async {
        while let (..MAX_ERROR_BYTES, Ok(Some(bytes))) = (body.len(), response.chunk().await) {
            body.extend_from_slice(&bytes);
        }
    };
    tokio::time::timeout(TRAILER_LIMIT, read).await.ok();
    let body = body.trim_ascii();
    refusal_in(body.strip_prefix(b"data:").unwrap_or(body), &response)
}

/// The refusal that a response's body holds, whatever its status.
pub fn refusal_in(body: &[u8], response: &Response) -> AttemptError {
    let redact = |words: &str| response.redactor().text(words);
    let refusal = Refusal::new(response.status().as_u16(), response.headers(), body, jiff::Timestamp::now(), &redact);
    let sent_to = response.sent_to().to_vec();
    let named = response.answered_by().map(|by| by.account);
    let refuser = named.filter(|named| sent_to.iter().any(|to| to.account == *named));
    AttemptError::Refused(refusal, Routed { sent_to, refuser })
}

/// One line of a server's text, fit to be shown.
pub fn readable(words: &str, redactor: &Redactor) -> String {
    refusal::readable(&redactor.text(words))
}

fn attempt_error(error: StreamError, response: &Response) -> AttemptError {
    match error {
        StreamError::Refused(envelope) => refusal_in(envelope.to_string().as_bytes(), response),
        StreamError::Broken(cause) => AttemptError::Broken(readable(&cause, response.redactor())),
        StreamError::NotAReply(start) => AttemptError::NotAReply(readable(&start, response.redactor())),
        StreamError::TooLarge => AttemptError::TooLarge,
    }
}
