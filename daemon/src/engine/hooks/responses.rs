//! A call's result in the shape that Claude Code gives `PostToolUse` hooks. Its texts are those that the model gets.

use std::time::Duration;

use serde_json::{Value, json};
use session_store::record::{FileChange, View};

use super::calls::ShownCall;

impl ShownCall {
    /// `text` must be masked.
    pub fn response(&self, text: &str, view: Option<&View>, took: Duration) -> Value {
        let diffs = match view {
            Some(View::Edit { diff }) => std::slice::from_ref(diff),
            Some(View::Patch { diffs }) => diffs,
            _ => &[],
        };
        let diff = diffs.iter().find(|diff| Some(&diff.path) == self.path.as_ref());
        let hunks = || hunks(diff.and_then(|diff| diff.patch.as_deref()).unwrap_or_default());
        let file = self.text("file_path");
        let blocks = || json!([{ "type": "text", "text": text }]);
        let count = if let Some(View::Matches { count }) = view { *count as usize } else { 0 };
        // A line in brackets is Horon's remark on the list.
        let names =
            || Vec::from_iter(text.lines().take(count).filter(|line| !line.starts_with('[') || !line.ends_with(']')));
        match (&*self.name, view) {
            ("Bash", view) => {
                let mut response = json!({ "stdout": text, "stderr": "", "interrupted": false });
                if let Some(View::Command { job: Some(job), .. }) = view {
                    response["backgroundTaskId"] = job.to_string().into();
                }
                response
            }
            ("Edit", _) => json!({
                "filePath": file,
                "oldString": self.text("old_string"),
                "newString": self.text("new_string"),
                "originalFile": null,
                "structuredPatch": hunks(),
                "userModified": false,
                "replaceAll": self.input.get("replace_all") == Some(&Value::Bool(true)),
            }),
            ("Write", _) => json!({
                "type": if diff.is_some_and(|diff| diff.change == FileChange::Added) { "create" } else { "update" },
                "filePath": file,
                "content": self.text("content"),
                "structuredPatch": hunks(),
                "originalFile": null,
            }),
            ("Read", view) => {
                let (first, last) = match view {
                    Some(View::Read { first_line, last_line, .. }) => (*first_line, *last_line),
                    _ => (1, 0),
                };
                let count = (last + 1).saturating_sub(first);
                let file = json!({ "filePath": file, "content": text, "numLines": count, "startLine": first, "totalLines": last });
                json!({ "type": "text", "file": file })
            }
            ("Glob", _) => {
                let names = names();
                let took = took.as_millis() as u64;
                json!({ "durationMs": took, "numFiles": names.len(), "filenames": names, "truncated": names.len() < count })
            }
            ("Grep", _) if self.text("output_mode") == "files_with_matches" => {
                let names = names();
                json!({ "mode": "files_with_matches", "numFiles": names.len(), "filenames": names })
            }
            ("Grep", _) => json!({ "mode": "content", "numFiles": 0, "filenames": [], "content": text }),
            ("WebFetch", _) => json!({ "url": self.text("url"), "result": text, "bytes": text.len() }),
            ("Agent", _) => json!({ "status": "completed", "prompt": self.text("prompt"), "content": blocks() }),
            ("ExitPlanMode", Some(View::ApprovedPlan { plan, edited, .. })) => {
                json!({ "plan": plan, "isAgent": false, "planWasEdited": edited })
            }
            _ => blocks(),
        }
    }
}

/// Takes a unified diff apart.
fn hunks(patch: &str) -> Vec<Value> {
    let mut hunks: Vec<Value> = Vec::new();
    for line in patch.lines() {
        if let Some(heading) = line.strip_prefix("@@ ") {
            let mut numbers =
                heading.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u64>().ok());
            let [old_start, old_lines, new_start, new_lines] = [(); 4].map(|()| numbers.next().unwrap_or_default());
            hunks.push(json!({ "oldStart": old_start, "oldLines": old_lines, "newStart": new_start, "newLines": new_lines, "lines": [] }));
        } else if let Some(lines) = hunks.last_mut().and_then(|hunk| hunk["lines"].as_array_mut()) {
            lines.push(line.into());
        }
    }
    hunks
}
