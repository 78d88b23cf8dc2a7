//! Keeps the file that `transcript_path` names: the conversation as lines in the shape of Claude Code's, which is what
//! scripts know how to read. It lies in the spool, where a hook in the sandbox can read it too.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use harness_api::{ErrorCode, Failure};
use parking_lot::Mutex;
use serde_json::{Value, json};
use session_store::record::{Body, Record, ToolStatus};

use super::names::usual_name;
use crate::engine::session::Session;

const BATCH: usize = 500;

#[derive(Default)]
pub struct Transcripts(Mutex<HashMap<PathBuf, Progress>>);

#[derive(Default)]
struct Progress {
    /// The seq of the last record that has been taken.
    last: u64,
    /// A prompt is written only once the model has answered it. The model can read the file, and a guard may yet refuse it.
    unanswered: Vec<Record>,
}

impl Transcripts {
    /// Brings a session's transcript in a folder up to date.
    pub fn of(&self, session: &Session, folder: &Path) -> Result<PathBuf, Failure> {
        let path = folder.join(format!("transcript-{}.jsonl", session.id));
        let mut all = self.0.lock();
        let known = all.remove(&path).filter(|_| path.exists());
        let progress = update(session, &path, known).map_err(|error| {
            Failure::new(ErrorCode::Storage, format!("Its transcript, {}, cannot be written: {error}.", path.display()))
        })?;
        all.insert(path.clone(), progress);
        Ok(path)
    }
}

fn update(session: &Session, path: &Path, known: Option<Progress>) -> io::Result<Progress> {
    let store = &session.services.store;
    path.parent().map_or(Ok(()), base::files::private_folder)?;
    let file = base::files::private_file().append(true).open(path)?;
    let mut out = BufWriter::new(&file);
    let is_new = known.is_none();
    let mut progress = known.unwrap_or_default();
    if is_new {
        File::create(path)?;
        progress.last = store.summary(&session.id).map_err(io::Error::other)?.last_seq;
        for record in store.records(&session.id).map_err(io::Error::other)? {
            progress.take(session, record.map_err(io::Error::other)?, &mut out)?;
        }
    }
    loop {
        let records = store.after(&session.id, progress.last, BATCH).map_err(io::Error::other)?;
        if records.is_empty() {
            return out.flush().map(|()| progress);
        }
        if records.iter().any(|record| matches!(record.body, Body::Rewound { .. })) {
            drop(out);
            return update(session, path, None);
        }
        records.into_iter().try_for_each(|record| progress.take(session, record, &mut out))?;
    }
}

impl Progress {
    fn take(&mut self, session: &Session, record: Record, out: &mut impl Write) -> io::Result<()> {
        self.last = self.last.max(record.seq);
        let mut due = Vec::new();
        match &record.body {
            Body::User(_) => self.unanswered.push(record),
            Body::HookRan(run) => self.unanswered.retain(|prompt| !run.withholds.contains(&prompt.seq)),
            Body::Assistant(_) => due.extend(self.unanswered.drain(..).chain([record])),
            _ => due.push(record),
        }
        due.into_iter().filter_map(|record| line(session, record)).try_for_each(|line| writeln!(out, "{line}"))
    }
}

fn line(session: &Session, Record { seq, time, body }: Record) -> Option<Value> {
    let (role, content) = match body {
        Body::User(prompt) => ("user", json!(prompt.text)),
        Body::Assistant(reply) => {
            let text = (!reply.text.is_empty()).then(|| json!({ "type": "text", "text": reply.text }));
            let calls = reply.calls.iter().map(|call| {
                let (name, input) = usual_name(&call.name, serde_json::from_str(&call.arguments).unwrap_or_default());
                json!({ "type": "tool_use", "id": call.id, "name": name, "input": input })
            });
            ("assistant", text.into_iter().chain(calls).collect())
        }
        Body::ToolFinished(result) => {
            let is_error = result.status != ToolStatus::Ok;
            (
                "user",
                json!([{ "type": "tool_result", "tool_use_id": result.call, "content": result.output, "is_error": is_error }]),
            )
        }
        _ => return None,
    };
    let timestamp = jiff::Timestamp::from_millisecond(time.try_into().ok()?).ok()?;
    Some(json!({
        "type": role,
        "message": { "role": role, "content": content },
        "uuid": format!("{}-{seq}", session.id),
        "timestamp": format!("{timestamp:.3}"),
        "sessionId": session.root().id.to_string(),
        "cwd": session.created.cwd.to_string_lossy(),
    }))
}
