//! Reads Claude Code's sessions: `projects/FOLDER/ID.jsonl`. Each row names the one before it, and a rewind begins a
//! new branch in the same file, so a first pass finds the rows that lead to the last one and a second reads those.

mod tree;

use std::collections::HashMap;
use std::io;
use std::path::Path;

use serde_json::Value;
use session_store::record::{FileChange, ToolStatus, TurnStatus, View};

use self::tree::Tree;
use super::lines::{Fields, Lines, tagged};
use super::transcript::{Outcome, Transcript, add_paragraph};
use super::{Listed, Listing, tools};

const REMINDER: &str = "<system-reminder>";

pub fn list(folder: &Path, listing: &mut Listing) {
    for (file, used) in listing.files(&folder.join("projects"), 1) {
        let Some(id) = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".jsonl")) else { continue };
        // Earlier versions kept sub-agents' conversations beside the sessions.
        if !id.starts_with("agent-") {
            let path = file.clone();
            listing.sessions.push(Listed { id: id.into(), used, read: Box::new(move || read(&path).map(Some)), file });
        }
    }
}

fn read(path: &Path) -> io::Result<Transcript> {
    let mut lines = Lines::open(path, None)?;
    let tree = Tree::read(&mut lines)?;
    let branch = tree.branch();
    let mut reader = Reader::default();
    reader.transcript.title = tree.title();
    reader.transcript.lost = lines.lost;
    let mut lines = Lines::open(path, None)?;
    while let Some(row) = lines.next_of(|line| branch.contains(&line))? {
        reader.row(&row);
    }
    reader.transcript.lost += lines.lost;
    Ok(reader.transcript)
}

#[derive(Default)]
struct Reader {
    transcript: Transcript,
    /// A `/` command, until the next row shows whether it was for the model or only for the program.
    command: Option<String>,
    /// A `!` command whose output is still to come.
    own_command: Option<String>,
    reply: String,
    /// The place in the transcript that each row has reached.
    places: HashMap<String, usize>,
    place: usize,
    /// What the coming summary does not replace.
    keep_from: Option<usize>,
}

impl Reader {
    fn row(&mut self, row: &Value) {
        if self.transcript.cwd.is_empty() {
            self.transcript.cwd = row.text("cwd").into();
        }
        self.transcript.advance(row.time("timestamp"));
        let reply = row["message"].text("id");
        if row["type"] == "user" || (row["type"] == "assistant" && (reply.is_empty() || reply != self.reply)) {
            self.place = self.transcript.place();
            reply.clone_into(&mut self.reply);
        }
        self.places.insert(row.text("uuid").into(), self.place);
        let attachment = &row["attachment"];
        match (row.text("type"), attachment.text("type")) {
            ("user", _) => self.user(row),
            ("assistant", _) => self.assistant(row),
            ("system", _) if row["subtype"] == "compact_boundary" => {
                self.keep_from = self.places.get(row["compactMetadata"]["preservedSegment"].text("headUuid")).copied();
            }
            ("system", _) if row["subtype"] == "local_command" => self.command = None,
            ("attachment", "queued_command") if attachment["commandMode"] == "prompt" && is_typed(attachment) => {
                self.prompt(&attachment["prompt"]);
            }
            ("attachment", "queued_command") => self.notification(&text_of(&attachment["prompt"])),
            ("attachment", "file") => {
                if let Some(content) = attachment["content"]["file"]["content"].as_str() {
                    self.transcript.attach(&format!("The content of {}:\n{content}", attachment.text("filename")));
                }
            }
            _ => {}
        }
    }

    fn user(&mut self, row: &Value) {
        let content = &row["message"]["content"];
        let results: Vec<_> = blocks(content, "tool_result").collect();
        for block in &results {
            let outcome = self.outcome(block, row);
            self.transcript.result(block.text("tool_use_id"), outcome);
        }
        let whole = text_of(content);
        let text = whole.trim();
        let command = self.command.take();
        if row["isCompactSummary"] == true {
            self.transcript.summary(text, self.keep_from.take());
        } else if text.starts_with("[Request interrupted by user") {
            self.transcript.end(TurnStatus::Cancelled, "");
        } else if text.starts_with("<local-command-") {
            // What one of the program's own commands printed was never for the model.
        } else if row["isMeta"] == true {
            match command {
                command if text.starts_with(REMINDER) || text.starts_with("Caveat: ") => self.command = command,
                Some(command) => self.transcript.prompt(&command, text, 0..0),
                None => self.transcript.note(text),
            }
        } else if let Some(name) = tagged(text, "command-name").filter(|_| text.starts_with("<command-")) {
            let arguments = tagged(text, "command-args").unwrap_or_default();
            self.command = Some(format!("/{} {arguments}", name.trim_start_matches('/')).trim_end().into());
        } else if text.starts_with("<bash-input>") {
            self.own_command = tagged(text, "bash-input").map(String::from);
        } else if let Some(command) = self.own_command.take().filter(|_| text.starts_with("<bash-std")) {
            let printed = ["bash-stdout", "bash-stderr"].map(|tag| tagged(text, tag).unwrap_or_default());
            self.transcript.own_command(&command, printed.join("\n").trim());
        } else if !is_typed(row) || text.starts_with("<task-notification>") {
            self.notification(text);
        } else if results.is_empty() || !text.is_empty() {
            self.prompt(content);
        }
    }

    /// A sub-agent that ran in the background answers long after its call has had a result.
    fn notification(&mut self, text: &str) {
        if let (Some(call), Some(answer)) = (tagged(text, "tool-use-id"), tagged(text, "result")) {
            self.transcript.revise(call, answer);
        }
        self.transcript.note(text);
    }

    fn prompt(&mut self, content: &Value) {
        let mut typed = content.as_str().unwrap_or_default().to_owned();
        let mut sent = typed.clone();
        for text in blocks(content, "text").map(|block| block.text("text")).filter(|it| !it.starts_with(REMINDER)) {
            add_paragraph(&mut sent, text);
            if !text.starts_with("<ide_") {
                add_paragraph(&mut typed, text);
            }
        }
        if blocks(content, "document").next().is_some() {
            [&mut typed, &mut sent].into_iter().for_each(|text| add_paragraph(text, "[A document was left out here.]"));
        }
        let images = self.transcript.keep_images(images_in(content));
        self.transcript.prompt(&typed, &sent, images);
    }

    fn assistant(&mut self, row: &Value) {
        let content = &row["message"]["content"];
        if let Some(command) = self.command.take() {
            self.transcript.prompt(&command, &command, 0..0);
        }
        if row["isApiErrorMessage"] == true {
            return self.transcript.end(TurnStatus::Failed, &text_of(content));
        }
        if row["message"]["model"] == "<synthetic>" {
            return;
        }
        self.transcript.say(content.as_str().unwrap_or_default());
        for block in row["message"].list("content") {
            match block.text("type") {
                "text" => self.transcript.say(block.text("text")),
                "thinking" => self.transcript.think(block.text("thinking")),
                "tool_use" => self.transcript.call(block.text("id"), block.text("name"), &block["input"]),
                _ => {}
            }
        }
    }

    fn outcome(&mut self, block: &Value, row: &Value) -> Outcome {
        let text = text_of(&block["content"]);
        let text = match text.rsplit_once(&format!("\n{REMINDER}")) {
            Some((before, _)) if text.trim_end().ends_with("</system-reminder>") => before.trim_end(),
            _ => &text,
        };
        if block["is_error"] != true {
            let images = self.transcript.keep_images(images_in(&block["content"]));
            return Outcome { images, view: change(&row["toolUseResult"]), ..Outcome::new(ToolStatus::Ok, text) };
        }
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        if text.contains("[Request interrupted by user") {
            Outcome::new(ToolStatus::Interrupted, text)
        } else if row["toolDenialKind"].is_string() || first.starts_with("The user doesn't want to") {
            Outcome::new(ToolStatus::Denied, text)
        } else if let Some(code) = first.strip_prefix("Exit code ").and_then(|code| code.parse().ok()) {
            Outcome::exited(code, rest)
        } else {
            Outcome::new(ToolStatus::Error, tagged(text, "tool_use_error").unwrap_or(text))
        }
    }
}

/// Whether the person wrote it, and not a background task or another agent.
fn is_typed(row: &Value) -> bool {
    matches!(row["origin"].text("kind"), "" | "human")
}

fn blocks<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    content.as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
}

fn text_of(content: &Value) -> String {
    let texts = content.as_str().into_iter().chain(blocks(content, "text").map(|block| block.text("text")));
    texts.collect::<Vec<_>>().join("\n")
}

fn images_in(content: &Value) -> impl Iterator<Item = &str> {
    blocks(content, "image").map(|block| block["source"].text("data"))
}

/// What `Edit` or `Write` did to its file.
fn change(details: &Value) -> Option<View> {
    let path = details["filePath"].as_str()?;
    if details["type"] == "create" {
        return Some(View::Edit { diff: tools::whole_file(path, FileChange::Added, details.text("content")) });
    }
    let mut unified = String::new();
    for hunk in details["structuredPatch"].as_array()? {
        let [from, removed, to, added] = ["oldStart", "oldLines", "newStart", "newLines"].map(|name| &hunk[name]);
        unified += &format!("@@ -{from},{removed} +{to},{added} @@\n");
        unified.extend(hunk.list("lines").iter().filter_map(Value::as_str).flat_map(|line| [line, "\n"]));
    }
    Some(View::Edit { diff: tools::diff(path, FileChange::Modified, &unified) })
}
