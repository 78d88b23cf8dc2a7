//! Cuts a response body into JSON payloads, whether it is an event stream, one JSON document or a document a line. The
//! body says which, since its headers often lie. Where the bytes were split makes no difference.

use bstr::ByteSlice;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::StreamError;
use crate::parse_loosely;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const MAX_PAYLOAD_BYTES: usize = 16 << 20;

pub enum Frame {
    Payload(Value),
    Done,
}

#[derive(Default)]
pub struct Frames {
    framing: Option<Framing>,
    /// The unfinished line, or the whole of a JSON body.
    unread: Vec<u8>,
    /// Data lines that are not yet a whole payload.
    data: String,
    /// Whether this event is named `error`.
    is_error: bool,
    after_return: bool,
    saw_event: bool,
    /// The start of a body that may be no stream at all.
    opening: String,
}

#[derive(Clone, Copy)]
enum Framing {
    Events,
    Json,
}

type Sink<'a> = dyn FnMut(Frame) -> Result<(), StreamError> + 'a;

impl Frames {
    pub fn push(&mut self, bytes: &[u8], sink: &mut Sink<'_>) -> Result<(), StreamError> {
        let mut bytes = bytes;
        if self.framing.is_none() {
            let Some(start) =
                bytes.iter().position(|byte| !byte.is_ascii_whitespace() && !BYTE_ORDER_MARK.contains(byte))
            else {
                return Ok(());
            };
            bytes = &bytes[start..];
            self.framing = Some(if matches!(bytes[0], b'{' | b'[') { Framing::Json } else { Framing::Events });
        }
        while let (Some(Framing::Events), Some(end)) = (self.framing, bytes.find_byteset(b"\r\n")) {
            let completes_crlf = self.after_return && self.unread.is_empty() && bytes[..=end] == *b"\n";
            self.after_return = bytes[end] == b'\r';
            if !completes_crlf {
                self.unread.extend_from_slice(&bytes[..end]);
                self.line(sink)?;
            }
            bytes = &bytes[end + 1..];
        }
        self.unread.extend_from_slice(bytes);
        if self.unread.len() + self.data.len() > MAX_PAYLOAD_BYTES { Err(StreamError::TooLarge) } else { Ok(()) }
    }

    /// Reads what the last line break did not end.
    pub fn finish(&mut self, sink: &mut Sink<'_>) -> Result<(), StreamError> {
        if let Some(Framing::Json) = self.framing {
            for document in serde_json::Deserializer::from_str(&String::from_utf8_lossy(&self.unread)).into_iter() {
                let document = document.and_then(|json: &RawValue| parse_loosely(json.get().as_bytes()));
                match document.map_err(|error| StreamError::Broken(format!("its JSON is damaged ({error})")))? {
                    Value::Array(all) => all.into_iter().try_for_each(|one| sink(Frame::Payload(one)))?,
                    one => sink(Frame::Payload(one))?,
                }
            }
            return Ok(());
        }
        self.line(sink)?;
        if self.saw_event || self.opening.is_empty() {
            Ok(())
        } else {
            Err(StreamError::NotAReply(self.opening.clone()))
        }
    }

    fn line(&mut self, sink: &mut Sink<'_>) -> Result<(), StreamError> {
        let line = std::mem::take(&mut self.unread);
        let line = String::from_utf8_lossy(&line);
        let (field, value) = line.split_once(':').unwrap_or((&line, ""));
        match field {
            "" if line.is_empty() => {
                self.is_error = false;
                if !std::mem::take(&mut self.data).is_empty() {
                    return Err(StreamError::Broken("one of its events is damaged".into()));
                }
            }
            "event" => self.is_error = value.trim() == "error",
            "data" | "error" => {
                self.saw_event = true;
                self.is_error |= field == "error";
                return self.data(value.trim(), sink);
            }
            "" | "id" | "retry" => {}
            // The body was cut off inside the name of its first field.
            _ if ["data", "event", "retry"].iter().any(|name| name.starts_with(field)) => {}
            _ if self.opening.is_empty() => self.opening = line.trim().to_owned(),
            _ => {}
        }
        Ok(())
    }

    /// A payload counts as soon as it is whole, since some servers leave out the blank line.
    fn data(&mut self, value: &str, sink: &mut Sink<'_>) -> Result<(), StreamError> {
        if self.data.is_empty() && !value.starts_with('{') {
            return match value {
                "[DONE]" => sink(Frame::Done),
                _ if self.is_error => sink(Frame::Payload(json!({"error": value}))),
                _ => Ok(()),
            };
        }
        self.data.push_str(value);
        let whole = Some(&self.data).filter(|data| data.ends_with('}'));
        let Some(payload) = whole.and_then(|data| parse_loosely::<Value>(data.as_bytes()).ok()) else { return Ok(()) };
        self.data.clear();
        sink(Frame::Payload(if self.is_error && payload["error"].is_null() {
            json!({"error": payload})
        } else {
            payload
        }))
    }
}
