//! Relays a stream as it arrives, passed through or as chat's chunks, and holds none of its text. Nothing is sent until
//! the model has begun to write, and the attempt is settled before the stream's end is.

use std::time::Duration;

use bstr::ByteSlice;
use bytes::Bytes;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue};
use model_wire::Api;
use model_wire::stream::{Keep, Reader, StreamError};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::answer::{Answer, MAX_BYTES, SILENCE_LIMIT, TRAILER_LIMIT};
use super::error::{AttemptError, passed_headers};
use crate::chat::reply::{self, ReplyWriter};
use crate::failure::Response;
use crate::request::{Document, Request};

pub const EVENT_STREAM: &str = "text/event-stream";
/// For the usage that follows the model's last word.
pub const AFTER_STOP_LIMIT: Duration = Duration::from_secs(30);
/// How long a stream's start is held back, and how long a client is left without a sign of the provider's life.
const QUIET: Duration = Duration::from_secs(10);
const MOST_HELD_BYTES: usize = 1 << 20;

struct Relay {
    answer: Answer,
    /// None once the reply has ended.
    reader: Option<Reader>,
    /// None for a stream that is passed through.
    writer: Option<ReplyWriter>,
    /// The client's format.
    api: Api,
    wants_usage: bool,
    /// With several, one choice's end says nothing of the others.
    has_one_choice: bool,
    /// Of a stream that is passed through, the line that has not ended yet.
    line: Vec<u8>,
    /// Whether the last line that was passed on is data, which no blank line has ended yet.
    is_mid_event: bool,
    /// What is ready for the client.
    out: Vec<u8>,
    last_sent: Instant,
    is_over: bool,
}

pub async fn relay(answer: Answer, first: Bytes, request: &Request) -> Result<Response, AttemptError> {
    let keep = if answer.retention.reasoning.is_some() { Keep::Reasoning } else { Keep::Outcome };
    let mut relay = Box::new(Relay {
        reader: Some(Reader::keeping(answer.api, keep)),
        writer: (answer.api != request.api).then(|| ReplyWriter::new(&answer.target.model)),
        api: request.api,
        wants_usage: request.wants_usage(),
        has_one_choice: request.choices() == 1,
        line: Vec::new(),
        is_mid_event: false,
        out: Vec::new(),
        last_sent: Instant::now(),
        is_over: false,
        answer,
    });
    relay.begin(&first).await?;
    let mut headers = passed_headers(relay.answer.upstream.headers(), &relay.answer.access);
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(EVENT_STREAM));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    // The server drops the body when its client leaves, and that closes the provider's connection.
    let frames =
        futures_util::stream::unfold(relay, async |mut relay| Some((Ok(Frame::data(relay.next().await?)), relay)));
    let mut response = Response::new(StreamBody::new(frames).boxed_unsync());
    *response.headers_mut() = headers;
    Ok(response)
}

impl Relay {
    /// Providers accept a request with 200, and may then refuse it in the stream's first or second event.
    async fn begin(&mut self, first: &[u8]) -> Result<(), AttemptError> {
        self.take(first)?;
        let deadline = Instant::now() + QUIET;
        while self.reader.as_ref().is_some_and(|it| it.written() == 0 && !it.has_stopped())
            && self.out.len() < MOST_HELD_BYTES
        {
            let Ok(stepped) = tokio::time::timeout_at(deadline, self.step()).await else { break };
            stepped?;
        }
        Ok(())
    }

    async fn next(&mut self) -> Option<Bytes> {
        while self.out.is_empty() && !self.is_over {
            if let Err(error) = self.step().await {
                self.end_with(error);
            } else if self.out.is_empty() && self.writer.is_some() && !self.is_over && self.last_sent.elapsed() > QUIET
            {
                self.out.extend(b":\n\n");
            }
        }
        self.last_sent = Instant::now();
        let out = self.answer.access.conceal(std::mem::take(&mut self.out));
        (!out.is_empty()).then(|| out.into())
    }

    /// Waits for more of the stream, and takes it in.
    async fn step(&mut self) -> Result<(), AttemptError> {
        let has_stopped = self.reader.as_ref().map(|reader| reader.has_stopped() && self.has_one_choice);
        let limit = has_stopped.map_or(TRAILER_LIMIT, |has| if has { AFTER_STOP_LIMIT } else { SILENCE_LIMIT });
        match self.answer.next(limit).await {
            Ok(Some(bytes)) => self.take(&bytes),
            Err(failure) if has_stopped == Some(false) => Err(self.answer.connection_failed(failure)),
            _ => {
                self.is_over = true;
                let rest = std::mem::take(&mut self.line);
                // A line that was cut off would only keep the client from reading the error that follows it.
                if rest.ends_with(b"[DONE]")
                    || Document::parse(&Bytes::copy_from_slice(rest.strip_prefix(b"data:").unwrap_or_default())).is_ok()
                {
                    self.pass_line(&[&rest[..], b"\n\n"].concat())?;
                }
                self.finish()
            }
        }
    }

    fn take(&mut self, bytes: &[u8]) -> Result<(), AttemptError> {
        if let Some(writer) = &mut self.writer {
            let Some(reader) = &mut self.reader else { return Ok(()) };
            let pushed = reader.push(bytes, &mut |piece| writer.piece(piece, &mut self.out));
            self.answer.meter.update(reader);
            pushed.map_err(|error| self.answer.stream_failed(error))?;
            return if reader.is_done() { self.finish() } else { Ok(()) };
        }
        for part in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            if !matches!(part.last(), Some(b'\n' | b'\r')) {
                self.line.extend_from_slice(part);
            } else if self.line.is_empty() {
                self.pass_line(part)?;
            } else {
                let line = [&std::mem::take(&mut self.line)[..], part].concat();
                self.pass_line(&line)?;
            }
        }
        if self.line.len() > MAX_BYTES { Err(self.answer.stream_failed(StreamError::TooLarge)) } else { Ok(()) }
    }

    fn pass_line(&mut self, line: &[u8]) -> Result<(), AttemptError> {
        let Some(reader) = &mut self.reader else {
            self.out.extend_from_slice(line);
            return Ok(());
        };
        self.is_mid_event = line.starts_with(b"data");
        let before = reader.so_far().usage;
        match reader.push(line, &mut |_| {}) {
            Ok(()) => {}
            Err(error @ StreamError::Refused(_)) => {
                self.answer.meter.update(reader);
                // The provider's own event stays as it is, but for any key in it.
                let (field, payload) = line.split_once_str(":").unwrap_or((b"data", line));
                let payload = self.answer.access.redact(payload.trim_ascii());
                self.out.extend([field, b": ", payload.as_bytes(), b"\n\n"].concat());
                return Err(self.answer.stream_failed(error));
            }
            // A reader that keeps nothing still finds the usage at the end.
            Err(StreamError::TooLarge) => *reader = Reader::keeping(self.api, Keep::Outcome),
            // The client may make sense of an event that the router cannot.
            Err(_) => {}
        }
        self.answer.meter.update(reader);
        let has_usage = reader.so_far().usage != before;
        let is_done = reader.is_done();
        let is_usage_chunk =
            self.api == Api::Chat && (has_usage || (reader.has_stopped() && line.contains_str("\"usage\"")));
        if !is_usage_chunk || self.pass_usage(line).is_none() {
            self.out.extend_from_slice(line);
        }
        if is_done { self.finish() } else { Ok(()) }
    }

    /// A client that asked for no usage may not expect a chunk without choices. None if the line is no whole chunk.
    fn pass_usage(&mut self, line: &[u8]) -> Option<()> {
        let mut chunk = Document::parse(&Bytes::copy_from_slice(line.strip_prefix(b"data:")?)).ok()?;
        if self.wants_usage || chunk.raw("choices").is_some_and(|choices| choices.contains(&b'{')) {
            self.answer.add_cost(&mut chunk);
            self.out.extend([b"data: ", &chunk.to_bytes()[..], &line[line.trim_ascii_end().len()..]].concat());
        }
        Some(())
    }

    fn finish(&mut self) -> Result<(), AttemptError> {
        let Some(reader) = self.reader.take() else { return Ok(()) };
        let has_stopped = reader.has_stopped();
        let response_id = reader.response_id().map(str::to_owned);
        let Some(writer) = &mut self.writer else {
            // How a reply ended is for the client to judge, as long as the provider ended it.
            let reply = match reader.finish(&mut |_| {}) {
                Err(error) if !has_stopped => return Err(self.answer.stream_failed(error)),
                reply => reply.ok(),
            };
            self.answer.conclude_passed(reply, response_id.as_deref());
            return Ok(());
        };
        let reply = reader.finish(&mut |piece| writer.piece(piece, &mut self.out));
        let mut reply = reply.map_err(|error| self.answer.stream_failed(error))?;
        self.answer.mark_if_cut(&mut reply);
        let usage = reply::usage(reply.usage, self.answer.meter.cost()).filter(|_| self.wants_usage);
        writer.end(&reply, usage, &mut self.out);
        self.answer.conclude(Some(reply), writer.call_ids.first().map(String::as_str), None);
        Ok(())
    }

    /// Once the client has had some of a reply, all that is left is to tell it that the rest will not come.
    fn end_with(&mut self, error: AttemptError) {
        self.is_over = true;
        self.reader = None;
        error.rest(&self.answer.meter.account.rests, &self.answer.target.model);
        match error {
            AttemptError::Refused(_) if self.writer.is_none() => {}
            AttemptError::Refused(refused) => {
                let envelope: Value = serde_json::from_str(&refused.body).unwrap_or_default();
                let mut error = Some(envelope["error"].clone())
                    .filter(Value::is_object)
                    .unwrap_or(json!({"code": envelope["code"]}));
                if !error["message"].is_string() {
                    error["message"] = refused.refusal.words.into();
                }
                self.out.extend(format!("data: {}\n\n", json!({"error": error})).bytes());
            }
            AttemptError::NotSent(failure) | AttemptError::Failed(failure) => {
                // The name of an event whose data never came gives way to that of the error.
                self.out.extend(self.is_mid_event.then_some(b'\n'));
                self.out.extend(failure.event(self.api).bytes());
            }
        }
    }
}
