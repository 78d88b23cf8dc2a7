//! Reads opencode's sessions. Each is a list of messages, and each message a list of parts. A call and its result are
//! one part.

mod storage;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;

use serde_json::Value;
use session_store::record::{FileChange, ToolStatus, TurnStatus, View};

use self::storage::{Rows, Storage};
use super::lines::{Fields, tagged};
use super::transcript::{Outcome, Transcript, add_paragraph};
use super::{Listed, Listing, Source, invalid, paths_in, tools};
use crate::setup::{Agent, Computer};

/// The roots of the projects that opencode has worked in. A failure to read shows in the list of its sessions.
pub fn opencode_projects(computer: &Computer<'_>) -> Vec<PathBuf> {
    let storages = storages(&Source::new(computer, Agent::Opencode)).unwrap_or_default();
    let roots = storages.iter().flat_map(|storage| storage.projects().unwrap_or_default());
    // Folders that are in no repository share a project, whose root is `/`.
    roots.map(PathBuf::from).filter(|root| root.is_absolute() && root.parent().is_some()).collect()
}

/// Each release channel has a database. The older files were copied into it, and still hold what was deleted since.
fn storages(source: &Source) -> io::Result<Vec<Storage>> {
    let is_database = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name == "opencode.db" || (name.starts_with("opencode-") && name.ends_with(".db"))
    };
    let named = match &source.database {
        Some(named) => vec![source.folder.join(named)],
        None => paths_in(&source.folder)?.into_iter().filter(is_database).collect(),
    };
    let databases: Vec<_> = named.into_iter().filter(|path| path.is_file()).map(Storage::Database).collect();
    Ok(if databases.is_empty() { vec![Storage::Files(source.folder.join("storage"))] } else { databases })
}

pub fn list(source: &Source, listing: &mut Listing) {
    let storages = storages(source).unwrap_or_else(|error| {
        listing.unreadable.push((source.folder.clone(), error));
        Vec::new()
    });
    for storage in storages {
        let sessions = storage.sessions().unwrap_or_else(|error| {
            listing.unreadable.push((storage.path().into(), error));
            Vec::new()
        });
        for session in sessions.into_iter().filter(|session| session["parentID"].is_null()) {
            if session["time"].time("archived") > 0 {
                listing.archived += 1;
                continue;
            }
            let storage = storage.clone();
            listing.sessions.push(Listed {
                id: session.text("id").into(),
                file: storage.path().into(),
                used: session["time"].time("updated"),
                read: Box::new(move || read(&storage, &session).map(Some)),
            });
        }
    }
}

fn read(storage: &Storage, session: &Value) -> io::Result<Transcript> {
    let cwd = session["directory"].as_str().ok_or_else(|| invalid("it is damaged"))?;
    // What was undone stays stored until the next prompt.
    let revert = &session["revert"];
    let undone_from = revert["partID"].as_str().unwrap_or(revert.text("messageID"));
    let mut reader = storage.read(session.text("id"), || Reader { undone_from, ..Reader::default() })?;
    reader.end_message();
    let mut transcript = reader.transcript;
    transcript.cwd = cwd.into();
    if !session.text("title").starts_with("New session - ") {
        transcript.title = session.text("title").into();
    }
    Ok(transcript)
}

#[derive(Default)]
struct Reader<'a> {
    transcript: Transcript,
    undone_from: &'a str,
    is_undone: bool,
    /// The message whose parts are coming.
    message: Value,
    /// Its text, if it is a prompt or a summary.
    typed: String,
    sent: String,
    images: Option<std::ops::Range<usize>>,
    /// The place of each message in the transcript.
    places: HashMap<String, usize>,
    /// What the coming summary does not replace.
    keep_from: Option<usize>,
}

impl Rows for Reader<'_> {
    fn message(&mut self, id: &str, message: Option<Value>) {
        self.end_message();
        self.is_undone |= id == self.undone_from;
        if self.is_undone {
            return;
        }
        self.transcript.lost += usize::from(message.is_none());
        self.message = message.unwrap_or_default();
        self.transcript.advance(self.message["time"].time("created"));
        self.places.insert(id.into(), self.transcript.place());
    }

    fn part(&mut self, id: &str, part: Option<Value>) {
        self.is_undone |= id == self.undone_from;
        match (part, self.message.text("role")) {
            _ if self.is_undone => {}
            (None, _) => self.transcript.lost += 1,
            (Some(part), "user") => self.prompt_part(&part),
            (Some(part), "assistant") => self.reply_part(&part),
            _ => {}
        }
    }
}

impl Reader<'_> {
    fn prompt_part(&mut self, part: &Value) {
        let text = match part.text("type") {
            "text" if part["ignored"] != true => part.text("text"),
            "subtask" => part.text("prompt"),
            "file" if part.text("mime").starts_with("image/") => {
                let kept = self.transcript.keep_images([part.text("url")]);
                self.images = Some(self.images.take().map_or(kept.start, |earlier| earlier.start)..kept.end);
                return;
            }
            "file" if part["mime"] == "application/pdf" => "[A document was left out here.]",
            "compaction" => return self.keep_from = self.places.get(part.text("tail_start_id")).copied(),
            _ => return,
        };
        if part["synthetic"] != true {
            add_paragraph(&mut self.typed, text);
        } else if text.starts_with("<system-reminder>") {
            return;
        }
        add_paragraph(&mut self.sent, text);
    }

    fn reply_part(&mut self, part: &Value) {
        let is_summary = self.message["summary"] == true;
        match part.text("type") {
            "text" if is_summary => add_paragraph(&mut self.sent, part.text("text")),
            _ if is_summary => {}
            "text" => self.transcript.say(part.text("text")),
            "reasoning" => self.transcript.think(part.text("text")),
            "tool" => self.tool(part.text("tool"), &part["state"]),
            // Earlier versions put all the steps of a turn into one message.
            "step-start" => drop(self.transcript.place()),
            _ => {}
        }
    }

    fn tool(&mut self, name: &str, state: &Value) {
        let output = state.text("output");
        let error = state.text("error");
        let outcome = match (state.text("status"), state["metadata"]["exit"].as_i64()) {
            ("completed", Some(code)) => Outcome::exited(code, output),
            ("completed", None) if name == "bash" && output.contains("User aborted the command") => {
                Outcome::new(ToolStatus::Interrupted, output)
            }
            ("completed", None) => {
                let files = state.list("attachments").iter().filter(|file| file.text("mime").starts_with("image/"));
                let images = self.transcript.keep_images(files.map(|file| file.text("url")));
                let answer = tagged(output, "task_result").filter(|_| name == "task");
                Outcome { images, view: change(name, state), ..Outcome::new(ToolStatus::Ok, answer.unwrap_or(output)) }
            }
            ("error", _) if error.starts_with("Tool execution aborted") => Outcome::new(ToolStatus::Interrupted, error),
            ("error", _) if error.trim_start_matches("Error: ").starts_with("The user ") => {
                Outcome::new(ToolStatus::Denied, error)
            }
            ("error", _) => Outcome::new(ToolStatus::Error, error),
            _ => return self.transcript.call("", name, &state["input"]),
        };
        self.transcript.advance(state["time"].time("end"));
        self.transcript.ran(name, &state["input"], outcome);
    }

    fn end_message(&mut self) {
        let message = self.message.take();
        let typed = std::mem::take(&mut self.typed);
        let sent = std::mem::take(&mut self.sent);
        let error = &message["error"];
        if message["role"] == "user" {
            return self.transcript.prompt(&typed, &sent, self.images.take().unwrap_or_default());
        }
        self.transcript.advance(message["time"].time("completed"));
        match error.text("name") {
            "" if message["summary"] == true && message["time"].time("completed") > 0 => {
                self.transcript.summary(&sent, self.keep_from.take());
            }
            "" if message["finish"] == "stop" => self.transcript.end(TurnStatus::Completed, ""),
            "" => {}
            "MessageAbortedError" => self.transcript.end(TurnStatus::Cancelled, ""),
            name => self.transcript.end(TurnStatus::Failed, error["data"]["message"].as_str().unwrap_or(name)),
        }
    }
}

/// What a file tool did.
fn change(tool: &str, state: &Value) -> Option<View> {
    let input = &state["input"];
    let details = &state["metadata"];
    let path = details["filediff"]["file"].as_str().or(details["filepath"].as_str()).unwrap_or(input.text("filePath"));
    let patched = |file: &Value| {
        let change = FileChange::between(file["type"] != "add", file["type"] != "delete");
        tools::diff(file.text("filePath"), change, file["patch"].as_str().unwrap_or(file.text("diff")))
    };
    Some(match tool {
        "edit" => View::Edit { diff: tools::diff(path, FileChange::Modified, details["diff"].as_str()?) },
        "write" if details["exists"] == false => {
            View::Edit { diff: tools::whole_file(path, FileChange::Added, input.text("content")) }
        }
        "apply_patch" => View::Patch { diffs: details["files"].as_array()?.iter().map(patched).collect() },
        _ => return None,
    })
}
