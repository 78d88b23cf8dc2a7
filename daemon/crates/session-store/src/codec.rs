//! Turns a record into a line and back. The large values of a record go to blobs, and its line keeps their
//! beginnings, so that a line is short and still a whole record.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::lines::Numbered;
use crate::record::{Body, Record};
use crate::{Blobs, Error, Result};

/// Bytes from which a value goes to a blob.
pub(crate) const LARGE: usize = 16 << 10;
/// Bytes of a spilled text that stay in the line.
const KEPT: usize = 512;
/// Occurs in the lines that have spilled values.
pub(crate) const SPILL_MARK: &str = "\"spilled\":[";

/// A record as its line has it.
#[derive(Deserialize)]
pub(crate) struct Line {
    pub seq: u64,
    pub time: u64,
    #[serde(default)]
    pub spilled: Vec<Spill>,
    #[serde(flatten)]
    pub body: Body,
}

impl Numbered for Line {
    const OPENING: &'static str = "{\"seq\":";

    fn number(&self) -> u64 {
        self.seq
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Spill {
    /// A JSON pointer into the record.
    pub at: String,
    pub blob: String,
    /// Whether the blob is JSON rather than the bare text of a string.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    json: bool,
}

pub(crate) fn to_json(value: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(value).map_err(unstorable)
}

fn unstorable(error: serde_json::Error) -> Error {
    Error::Invalid(format!("a record cannot be stored: {error}"))
}

/// Adds the record's line to `out`.
pub(crate) fn encode(record: &Record, blobs: &Blobs, out: &mut Vec<u8>) -> Result<()> {
    let mut line = to_json(record)?;
    if line.len() >= LARGE {
        let mut value = serde_json::to_value(record).map_err(unstorable)?;
        let mut spilled = Vec::new();
        // A snapshot's tools are many small values, and the same in one snapshot after another.
        if let (Body::Snapshot(_), Some(tools)) = (&record.body, value.get_mut("tools")) {
            let json = to_json(tools)?;
            if json.len() >= LARGE {
                spilled.push(Spill { at: "/tools".into(), blob: blobs.put(&json)?, json: true });
                *tools = Value::Array(Vec::new());
            }
        }
        spill_texts(&mut value, "", blobs, &mut spilled)?;
        if !spilled.is_empty() {
            value["spilled"] = serde_json::to_value(spilled).map_err(unstorable)?;
            line = to_json(&value)?;
        }
    }
    out.append(&mut line);
    out.push(b'\n');
    Ok(())
}

fn spill_texts(value: &mut Value, at: &str, blobs: &Blobs, spilled: &mut Vec<Spill>) -> Result<()> {
    match value {
        Value::String(text) if text.len() >= LARGE => {
            spilled.push(Spill { at: at.into(), blob: blobs.put(text.as_bytes())?, json: false });
            text.truncate(text.floor_char_boundary(KEPT));
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                spill_texts(item, &format!("{at}/{index}"), blobs, spilled)?;
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                spill_texts(field, &format!("{at}/{}", name.replace('~', "~0").replace('/', "~1")), blobs, spilled)?;
            }
        }
        _ => {}
    }
    Ok(())
}

impl Line {
    /// The record with only the beginnings of its large texts.
    pub fn abridged(self) -> Record {
        Record { seq: self.seq, time: self.time, body: self.body }
    }

    /// The whole record, and how many bytes came from blobs. A text whose blob is lost says so after its beginning.
    pub fn restore(mut self, blobs: &Blobs) -> Result<(Record, usize)> {
        let spilled = std::mem::take(&mut self.spilled);
        let record = self.abridged();
        if spilled.is_empty() {
            return Ok((record, 0));
        }
        let mut value = serde_json::to_value(&record).map_err(unstorable)?;
        let mut size = 0;
        for spill in spilled {
            let Some(place) = value.pointer_mut(&spill.at) else { continue };
            match blobs.get(&spill.blob) {
                Ok(bytes) => {
                    size += bytes.len();
                    *place = match spill.json {
                        true => serde_json::from_slice(&bytes).unwrap_or_else(|_| place.take()),
                        false => String::from_utf8_lossy(&bytes).into(),
                    };
                }
                Err(error @ Error::Io { .. }) => return Err(error),
                Err(error) => {
                    tracing::warn!("record {} is incomplete: {error}", record.seq);
                    if let Value::String(text) = place {
                        text.push_str("\n[The rest is lost: its file in the session's folder is missing or damaged.]");
                    }
                }
            }
        }
        Ok((serde_json::from_value(value).unwrap_or(record), size))
    }
}
