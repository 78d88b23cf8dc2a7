//! Reads Codex's tool calls. Its newer models call one tool, `exec`, with a script that calls the others. The commands
//! and patches of such a script become calls of their own, and stand in for it if it did nothing else.

use std::collections::HashMap;

use serde_json::{Value, json};
use session_store::record::{FileChange, FileDiff, ToolStatus, View};

use crate::sessions::lines::Fields;
use crate::sessions::tools;
use crate::sessions::transcript::{Outcome, Transcript};

#[derive(Default)]
pub struct Calls {
    /// The script that is running.
    script: Option<Script>,
    /// What the patches that have no result yet have changed, by their calls.
    patches: HashMap<String, View>,
}

struct Script {
    call: String,
    /// How often its text names a tool, if it names no others than those whose calls are recorded.
    recordable: Option<usize>,
    recorded: usize,
}

impl Calls {
    pub fn call(&mut self, item: &Value, transcript: &mut Transcript) {
        let id = item["call_id"].as_str().unwrap_or(item.text("id"));
        let name = match (item.text("namespace"), item.text("name")) {
            (_, "") => "local_shell".into(),
            (space, name) if space.starts_with("mcp__") => format!("{}__{name}", space.trim_end_matches('_')),
            (_, name) => name.to_owned(),
        };
        let input = match item.text("type") {
            "custom_tool_call" => json!({ "input": item["input"] }),
            "local_shell_call" => item["action"].clone(),
            _ => serde_json::from_str(item.text("arguments")).unwrap_or_else(|_| item["arguments"].clone()),
        };
        if name == "exec" {
            let count = |start: &str| item.text("input").matches(start).count();
            let recordable = count("tools.exec_command(") + count("tools.apply_patch(");
            let recordable = Some(recordable).filter(|named| *named > 0 && *named == count("tools."));
            self.script = Some(Script { call: id.into(), recordable, recorded: 0 });
        }
        transcript.call(id, &name, &input);
    }

    pub fn output(&mut self, item: &Value, transcript: &mut Transcript) {
        let id = item.text("call_id");
        let output = &item["output"];
        let parts = item.list("output");
        let text = output.as_str().or(output["content"].as_str()).into_iter();
        let text: Vec<_> = text.chain(parts.iter().filter_map(|part| part["text"].as_str())).collect();
        let text = text.join("\n");
        let images = transcript.keep_images(parts.iter().filter_map(|part| part["image_url"].as_str()));
        if let Some(script) = self.script.take_if(|script| script.call == id)
            && script.recordable.is_some_and(|named| script.recorded >= named)
            && text.starts_with("Script completed")
            && images.is_empty()
        {
            return transcript.withdraw(id);
        }
        let Some((_, call)) = transcript.open_call(id) else { return };
        let mut outcome = Outcome { images, ..outcome(&call.name, &text) };
        if outcome.status == ToolStatus::Ok {
            outcome.view = self.patches.remove(id);
        }
        transcript.result(id, outcome);
    }

    /// Takes in the event of something that a call has done.
    pub fn completed(&mut self, item: &Value, transcript: &mut Transcript) {
        if item["type"] == "FileChange" {
            return self.patched(item.text("id"), item, transcript);
        }
        let is_nested = item["type"] == "CommandExecution" && transcript.open_call(item.text("id")).is_none();
        let Some(script) = self.script.as_mut().filter(|_| is_nested) else { return };
        script.recorded += 1;
        let output = item.text("aggregated_output");
        let outcome = match item["exit_code"].as_i64() {
            _ if item["status"] == "declined" => Outcome::new(ToolStatus::Denied, output),
            Some(code) => Outcome::exited(code, output),
            None => Outcome::new(ToolStatus::Error, output),
        };
        transcript.ran("shell", &json!({ "command": item["command"] }), outcome);
    }

    pub fn patched(&mut self, id: &str, event: &Value, transcript: &mut Transcript) {
        let Some(changes) = event["changes"].as_object() else { return };
        let mut diffs: Vec<_> = changes.iter().map(|(path, change)| diff(path, change)).collect();
        diffs.sort_by(|a, b| a.path.cmp(&b.path));
        if transcript.open_call(id).is_some() {
            self.patches.insert(id.into(), View::Patch { diffs });
        } else if let Some(script) = &mut self.script
            && (event["status"] == "completed" || event["success"] == true)
        {
            script.recorded += 1;
            let input = json!({ "input": patch(&diffs) });
            let outcome = Outcome::new(ToolStatus::Ok, event.text("stdout"));
            transcript.ran("apply_patch", &input, Outcome { view: Some(View::Patch { diffs }), ..outcome });
        }
    }
}

fn outcome(tool: &str, text: &str) -> Outcome {
    if text.lines().take(2).any(|line| line.starts_with("aborted")) && text.len() < 100 {
        return Outcome::new(ToolStatus::Interrupted, text);
    }
    let is_command = matches!(tool, "bash" | "apply_patch" | "write_stdin");
    match exit(text).filter(|_| is_command) {
        Some((code, output)) => Outcome::exited(code, &output),
        None if is_command && text.lines().next().is_some_and(|line| line.contains("rejected")) => {
            Outcome::new(ToolStatus::Denied, text)
        }
        None => {
            let failures = ["Script failed", "unsupported call", "failed to parse", "apply_patch verification failed"];
            let has_failed = failures.iter().any(|start| text.starts_with(start));
            Outcome::new(if has_failed { ToolStatus::Error } else { ToolStatus::Ok }, text)
        }
    }
}

/// A command's exit code and what it printed. They come after a header, or in earlier versions as JSON.
fn exit(text: &str) -> Option<(i64, String)> {
    if let Ok(whole) = serde_json::from_str::<Value>(text) {
        return Some((whole["metadata"]["exit_code"].as_i64()?, whole.text("output").into()));
    }
    let (header, output) = text.split_once("\nOutput:")?;
    let code =
        header.lines().find_map(|it| it.strip_prefix("Process exited with code ").or(it.strip_prefix("Exit code: ")));
    Some((code?.parse().ok()?, output.strip_prefix('\n').unwrap_or(output).into()))
}

fn diff(path: &str, change: &Value) -> FileDiff {
    match change.text("type") {
        "add" => tools::whole_file(path, FileChange::Added, change.text("content")),
        "delete" => tools::whole_file(path, FileChange::Deleted, change.text("content")),
        _ => {
            tools::diff(change["move_path"].as_str().unwrap_or(path), FileChange::Modified, change.text("unified_diff"))
        }
    }
}

/// The input of `apply_patch` that makes these changes.
fn patch(diffs: &[FileDiff]) -> String {
    let mut patch = String::from("*** Begin Patch\n");
    for diff in diffs {
        let lines = diff.patch.as_deref().unwrap_or_default().lines();
        let lines = lines.map(|line| if line.starts_with("@@") { "@@" } else { line });
        let (action, skipped) = match diff.change {
            FileChange::Added => ("Add", 1),
            FileChange::Modified => ("Update", 0),
            FileChange::Deleted => ("Delete", usize::MAX),
        };
        patch += &format!("*** {action} File: {}\n", diff.path.display());
        patch.extend(lines.skip(skipped).flat_map(|line| [line, "\n"]));
    }
    patch + "*** End Patch\n"
}
