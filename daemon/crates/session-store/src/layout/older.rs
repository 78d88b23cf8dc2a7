//! Reads the older layout, `<id>.json` with an optional `<id>.journal.jsonl`, as records. Its files are never
//! written: a session that continues is copied into a folder of the same name, record for record.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use base64::Engine;
use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::Value;

use crate::disk::{self, Stamp};
use crate::error::At;
use crate::record::{Body, Call, Created, Image, Mode, Prompt, Record, Reply, ToolResult, ToolStatus, TurnEnd, Usage};
use crate::{Error, FORMAT, Result, SessionId, Store, codec};

const ENDINGS: [&str; 2] = [".journal.jsonl", ".json"];

/// The snapshot's own fields, which each line of the journal gives anew.
#[derive(Default, Deserialize)]
struct Meta {
    parent_id: Option<String>,
    title: Option<String>,
    created_at: Option<String>,
    provider_key: Option<String>,
    model: Option<String>,
    working_dir: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Snapshot {
    messages: Vec<Value>,
    #[serde(flatten)]
    meta: Meta,
}

#[derive(Deserialize)]
struct JournalLine {
    meta: Option<Meta>,
    #[serde(default)]
    append_messages: Vec<Value>,
}

#[derive(Deserialize)]
struct Message {
    id: Option<String>,
    role: String,
    content: Vec<Value>,
    timestamp: Option<String>,
    display_role: Option<String>,
    #[serde(default)]
    token_usage: Value,
    tool_duration_ms: Option<u64>,
}

#[derive(Default)]
pub(super) struct Converted {
    pub records: Vec<Record>,
    /// By the names of their blobs.
    pub images: HashMap<String, Vec<u8>>,
    meta: Meta,
    time: u64,
    in_turn: bool,
    /// For each call's id in the files, its id here and its tool.
    calls: HashMap<String, (String, String)>,
}

/// The journal, then the snapshot.
pub(super) fn file_names(id: &SessionId) -> [String; 2] {
    ENDINGS.map(|ending| format!("{id}{ending}"))
}

pub(super) fn id_of(file_name: &str) -> Option<&str> {
    ENDINGS.iter().find_map(|ending| file_name.strip_suffix(ending))
}

/// One stamp for both files.
pub(super) fn stamp(store: &Store, id: &SessionId) -> Result<Option<Stamp>> {
    let [journal, snapshot] = file_names(id).map(|name| Stamp::of(&store.sessions().join(name)));
    let Some(snapshot) = snapshot? else { return Ok(None) };
    let journal = journal?.unwrap_or_default();
    Ok(Some(Stamp { len: snapshot.len + journal.len, modified: snapshot.modified.max(journal.modified) }))
}

pub(super) fn read(store: &Store, id: &SessionId) -> Result<Converted> {
    let [journal, path] = file_names(id).map(|name| store.sessions().join(name));
    let bytes = disk::if_present(fs::read(&path)).at("read", &path)?.ok_or_else(|| Error::no_session(id.as_str()))?;
    let Snapshot { mut messages, mut meta } =
        parse(&bytes).map_err(|error| Error::Damaged { path, reason: error.to_string() })?;
    let journal = disk::if_present(fs::read(&journal)).at("read", &journal)?.unwrap_or_default();
    for line in journal.lines().filter(|line| !line.trim_ascii().is_empty()) {
        let Ok(JournalLine { meta: newer, append_messages }) = parse(line) else {
            messages.push(Value::Null);
            continue;
        };
        meta = meta.updated(newer.unwrap_or_default());
        messages.extend(append_messages);
    }
    Ok(Converted::new(meta, messages))
}

fn parse<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

fn millis(time: Option<&str>) -> Option<u64> {
    time?.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// The texts of the blocks of these types.
fn text_of(content: &[Value], types: &[&str]) -> String {
    let blocks = content.iter().filter(|block| types.iter().any(|kind| block["type"] == *kind));
    blocks.filter_map(|block| block["text"].as_str().or(block["thinking"].as_str())).collect::<Vec<_>>().join("\n\n")
}

impl Meta {
    fn updated(self, newer: Self) -> Self {
        Self {
            parent_id: newer.parent_id.or(self.parent_id),
            title: newer.title.or(self.title),
            created_at: self.created_at,
            provider_key: newer.provider_key.or(self.provider_key),
            model: newer.model.or(self.model),
            working_dir: newer.working_dir.or(self.working_dir),
        }
    }
}

impl Converted {
    fn new(meta: Meta, messages: Vec<Value>) -> Self {
        let cwd = meta.working_dir.clone().unwrap_or_default();
        let forked_from = meta.parent_id.clone();
        let title = meta.title.clone();
        let mut this = Self { time: millis(meta.created_at.as_deref()).unwrap_or(1), meta, ..Self::default() };
        this.push(Body::Created(Created {
            format: FORMAT,
            project: cwd.clone(),
            cwd,
            forked_from,
            ..Created::default()
        }));
        if title.is_some() {
            this.push(Body::Tagged { name: "title".into(), value: title });
        }
        let mut seen = std::collections::HashSet::new();
        for message in messages {
            match serde_json::from_value::<Message>(message) {
                // A crash between writing a snapshot and emptying the journal left messages in both.
                Ok(Message { id: Some(id), .. }) if seen.contains(&id) => {}
                Ok(message) => {
                    seen.extend(message.id.clone());
                    this.add(&message);
                }
                Err(_) => this.push(Body::Warning { text: "A damaged message was skipped here.".into() }),
            }
        }
        this.end_turn();
        this
    }

    pub fn lines(&self) -> Result<Vec<u8>> {
        let mut lines = Vec::new();
        for record in &self.records {
            lines.extend(codec::to_json(record)?);
            lines.push(b'\n');
        }
        Ok(lines)
    }

    fn push(&mut self, body: Body) {
        self.records.push(Record { seq: self.records.len() as u64 + 1, time: self.time, body });
    }

    fn start_turn(&mut self) {
        if !std::mem::replace(&mut self.in_turn, true) {
            let profile = self.meta.provider_key.clone();
            let model = self.meta.model.clone();
            let profile = profile.unwrap_or_default();
            let model = model.unwrap_or_default();
            self.push(Body::TurnStarted { profile, model, mode: Mode::default() });
        }
    }

    fn end_turn(&mut self) {
        if std::mem::take(&mut self.in_turn) {
            self.push(Body::TurnEnded(TurnEnd::default()));
        }
    }

    fn add(&mut self, message: &Message) {
        let time = millis(message.timestamp.as_deref()).unwrap_or(self.time);
        if message.role == "assistant" {
            self.time = time;
            return self.add_reply(message);
        }
        let mut images = self.images(&message.content);
        for block in message.content.iter().filter(|block| block["type"] == "tool_result") {
            self.time = time;
            self.add_result(block, message, std::mem::take(&mut images));
        }
        let text = text_of(&message.content, &["text"]);
        if text.is_empty() && images.is_empty() {
            return;
        }
        if message.role != "user" || message.display_role.as_deref() == Some("system") {
            self.time = time;
            return self.push(Body::Note { text });
        }
        self.end_turn();
        self.time = time;
        self.start_turn();
        let id = format!("older-{}", self.records.len() + 1);
        self.push(Body::User(Prompt { id, text, images, ..Prompt::default() }));
    }

    fn add_reply(&mut self, message: &Message) {
        self.start_turn();
        let count = |name: &str| message.token_usage[name].as_u64().unwrap_or_default();
        let mut reply = Reply {
            text: text_of(&message.content, &["text"]),
            reasoning: text_of(&message.content, &["reasoning", "thinking"]),
            usage: Usage {
                input_tokens: count("input_tokens"),
                output_tokens: count("output_tokens"),
                priced: false,
                ..Usage::default()
            },
            ..Reply::default()
        };
        for (index, block) in message.content.iter().filter(|block| block["type"] == "tool_use").enumerate() {
            let id = format!("older-{}-{index}", self.records.len() + 1);
            let name = string(&block["name"]);
            self.calls.insert(string(&block["id"]), (id.clone(), name.clone()));
            let wire_id = block["id"].as_str().map(str::to_owned);
            reply.calls.push(Call { id, wire_id, name, arguments: block["input"].to_string(), ..Call::default() });
        }
        self.push(Body::Assistant(reply));
    }

    fn add_result(&mut self, block: &Value, message: &Message, mut images: Vec<Image>) {
        let asked = string(&block["tool_use_id"]);
        let (call, name) = self.calls.remove(&asked).unwrap_or((asked, String::new()));
        let output = match &block["content"] {
            Value::Array(blocks) => {
                images.extend(self.images(blocks));
                text_of(blocks, &["text"])
            }
            text => string(text),
        };
        let status = if block["is_error"] == true { ToolStatus::Error } else { ToolStatus::Ok };
        let duration_ms = message.tool_duration_ms.unwrap_or_default();
        self.push(Body::ToolFinished(ToolResult {
            call,
            name,
            status,
            output,
            images,
            duration_ms,
            ..Default::default()
        }));
    }

    fn images(&mut self, content: &[Value]) -> Vec<Image> {
        let decode = |block: &Value| {
            let bytes = base64::prelude::BASE64_STANDARD.decode(block["data"].as_str()?).ok()?;
            let image = Image { blob: base::files::sha256(&bytes), media_type: string(&block["media_type"]) };
            self.images.insert(image.blob.clone(), bytes);
            Some(image)
        };
        content.iter().filter(|block| block["type"] == "image").filter_map(decode).collect()
    }
}
