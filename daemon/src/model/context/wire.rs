//! Keeps the messages that were already sent as JSON bytes, so that a step serialises only what is new and copies at
//! most one small segment.

use std::collections::BTreeSet;
use std::path::PathBuf;

use bytes::Bytes;
use serde_json::Value;
use session_store::Blobs;
use session_store::record::Sources;

use super::dialect::Dialect;
use super::history::History;
use super::messages::{Role, Writer};

/// Large enough for few writes to the socket, small enough to copy at each step.
const SEGMENT_BYTES: usize = 32 << 10;

pub struct Rendered {
    /// A JSON array, unless there are no tools.
    pub tools: Option<Bytes>,
    /// Together the items of a JSON array, without its brackets.
    pub messages: Vec<Bytes>,
    pub sources: Sources,
}

#[derive(Default)]
pub struct Wire {
    /// `None` until something is written.
    dialect: Option<Dialect>,
    tools: Option<Bytes>,
    sealed: Vec<Bytes>,
    open: Vec<u8>,
    /// How many entries are written.
    entries: usize,
    last: Role,
    files: BTreeSet<PathBuf>,
    secrets: BTreeSet<String>,
}

impl Wire {
    /// Starts over if a change from this entry on alters a message that is written. That takes a failed turn: a late
    /// result, or more words for a user message that got no reply.
    pub fn forget_from(&mut self, entry: usize, history: &History) {
        let joins_user = self.last == Role::User && history.entries[entry].step().is_none();
        if entry < self.entries || (entry == self.entries && joins_user) {
            *self = Self::default();
        }
    }

    pub fn render(&mut self, history: &History, dialect: &Dialect, blobs: Option<&Blobs>) -> Rendered {
        let mut writer = Writer::new(dialect, blobs, history.images_from, self.last);
        if self.dialect.as_ref() != Some(dialect) {
            *self = Self { dialect: Some(dialect.clone()), ..Self::default() };
            writer.last = self.last;
            if let Some(snapshot) = &history.snapshot {
                let tools = dialect.tools(&snapshot.tools);
                self.tools = (!tools.is_empty()).then(|| Value::from(tools).to_string().into());
                writer.system(&snapshot.system, &snapshot.sources);
            }
        }
        // The cache mark moves on with every request, so the step that bears it is written anew.
        let last_step = || history.entries.iter().rposition(|entry| entry.step().is_some());
        let settled = if dialect.marks_cache() { last_step().unwrap_or(0) } else { history.entries.len() };
        let settled = settled.max(self.entries);
        for entry in &history.entries[self.entries..settled] {
            writer.entry(entry);
        }
        writer.flush();
        (self.entries, self.last) = (settled, writer.last);
        for message in writer.messages.drain(..) {
            append(&mut self.open, !self.sealed.is_empty(), &message);
            if self.open.len() >= SEGMENT_BYTES {
                self.sealed.push(std::mem::take(&mut self.open).into_boxed_slice().into());
            }
        }

        for entry in &history.entries[settled..] {
            writer.entry(entry);
        }
        writer.prompt();
        writer.mark_cache();
        let mut tail = self.open.clone();
        for message in &writer.messages {
            append(&mut tail, !self.sealed.is_empty(), message);
        }
        self.files.extend(writer.sources.files);
        self.secrets.extend(writer.sources.secrets);
        Rendered {
            tools: self.tools.clone(),
            messages: self.sealed.iter().cloned().chain([tail.into()]).collect(),
            sources: Sources {
                files: self.files.iter().cloned().collect(),
                secrets: self.secrets.iter().cloned().collect(),
            },
        }
    }
}

fn append(segment: &mut Vec<u8>, follows_segment: bool, message: &Value) {
    if follows_segment || !segment.is_empty() {
        segment.push(b',');
    }
    serde_json::to_writer(segment, message).expect("a JSON value can be written to memory");
}
