//! Relays a reply that the provider sent whole, or that the client wants whole.

use bytes::Bytes;
use hyper::StatusCode;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use model_wire::Api;
use model_wire::stream::{Keep, Reader, StreamError};

use super::answer::{Answer, MAX_BYTES, SILENCE_LIMIT, TRAILER_LIMIT};
use super::error::{AttemptError, passed_headers};
use super::stream::{AFTER_STOP_LIMIT, EVENT_STREAM};
use crate::chat::reply::{self, ReplyWriter};
use crate::failure::{Response, json_response};
use crate::request::{Document, Operation, Request};

/// For JSON in the client's own format, which is read only for its usage and its reasoning.
pub async fn pass(mut answer: Answer, first: Bytes, request: &Request) -> Result<Response, AttemptError> {
    let mut body = first.to_vec();
    while let Some(bytes) = answer.next(SILENCE_LIMIT).await.map_err(|failure| answer.connection_failed(failure))? {
        body.extend_from_slice(&bytes);
        if body.len() > MAX_BYTES {
            return Err(answer.stream_failed(StreamError::TooLarge));
        }
    }
    if request.operation == Operation::CountTokens {
        answer.meter.settle_as_free();
        return Ok(respond(&answer, body, "application/json"));
    }
    let mut reader = Reader::keeping(answer.api, Keep::Reasoning);
    let read = reader.push(&body, &mut |_| {}).and_then(|()| reader.end(&mut |_| {}));
    answer.meter.update(&reader);
    let has_begun = reader.has_begun();
    let response_id = reader.response_id().map(str::to_owned);
    // How a reply ended is for the client to judge, as long as it is one.
    let reply = match read.and_then(|()| reader.finish(&mut |_| {})) {
        Err(error) if !has_begun || matches!(error, StreamError::Refused(_)) => return Err(answer.stream_failed(error)),
        reply => reply.ok(),
    };
    answer.conclude_passed(reply, response_id.as_deref());
    if answer.api == Api::Chat
        && let Ok(mut completion) = Document::parse(&Bytes::copy_from_slice(&body))
    {
        answer.add_cost(&mut completion);
        body = completion.to_bytes().into();
    }
    Ok(respond(&answer, body, "application/json"))
}

/// For a chat client, from any format.
pub async fn translate(mut answer: Answer, first: Bytes, request: &Request) -> Result<Response, AttemptError> {
    let mut reader = Reader::new(answer.api);
    let mut next = Some(first);
    while let Some(bytes) = next {
        let pushed = reader.push(&bytes, &mut |_| {});
        answer.meter.update(&reader);
        pushed.map_err(|error| answer.stream_failed(error))?;
        if reader.is_done() {
            break;
        }
        next = match answer.next(if reader.has_stopped() { AFTER_STOP_LIMIT } else { SILENCE_LIMIT }).await {
            Err(failure) if !reader.has_stopped() => return Err(answer.connection_failed(failure)),
            next => next.unwrap_or_default(),
        };
    }
    let ended = reader.end(&mut |_| {});
    answer.meter.update(&reader);
    let mut reply = ended.and_then(|()| reader.finish(&mut |_| {})).map_err(|error| answer.stream_failed(error))?;
    answer.mark_if_cut(&mut reply);
    let usage = reply::usage(reply.usage, answer.meter.cost());
    let mut writer = ReplyWriter::new(&answer.target.model);
    let response = if request.is_streamed {
        let mut chunks = Vec::new();
        writer.pieces(&reply, &mut chunks);
        writer.end(&reply, usage.filter(|_| request.wants_usage()), &mut chunks);
        respond(&answer, chunks, EVENT_STREAM)
    } else {
        respond(&answer, writer.completion(&reply, usage), "application/json")
    };
    answer.conclude(Some(reply), writer.call_ids.first().map(String::as_str), None);
    // A connection is reused only once its body has been read to the end.
    tokio::spawn(tokio::time::timeout(TRAILER_LIMIT, async move {
        while let Ok(Some(_)) = answer.upstream.chunk().await {}
    }));
    Ok(response)
}

fn respond(answer: &Answer, body: Vec<u8>, content_type: &'static str) -> Response {
    let mut response = json_response(StatusCode::OK, answer.access.conceal(body));
    response.headers_mut().extend(passed_headers(answer.upstream.headers(), &answer.access));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
