//! Masks all that an imported conversation says. The other agent's model saw the secrets, and may have repeated one
//! anywhere, also before the text that gives it away. So the masker first learns from the whole conversation.

use std::path::{Path, PathBuf};

use import::sessions::Conversation;
use serde_json::Value;
use session_store::record::{Body, Call, FileDiff, ToolResult, View};

use crate::io::secrets::{Masked, Masker};

/// As much as a result of Horon's own may have.
const RESULT_BYTES: usize = 50_000;

/// It changes nothing in the conversation.
pub fn learn(conversation: &mut Conversation, masker: &Masker, cwd: &Path) {
    masker.refresh();
    learn_files(conversation, masker, cwd);
    Pass { masker, is_final: false, secrets: Vec::new() }.records(conversation);
}

/// The masker must have learned from the conversation.
pub fn mask(conversation: &mut Conversation, masker: &Masker) {
    Pass { masker, is_final: true, secrets: Vec::new() }.records(conversation);
}

/// Learns the `.env` files that the calls name: as they are now, and as the calls read or wrote them.
fn learn_files(conversation: &Conversation, masker: &Masker, cwd: &Path) {
    let mut reads: Vec<(&str, PathBuf)> = Vec::new();
    for record in &conversation.records {
        match &record.body {
            Body::Assistant(reply) => {
                reads.clear();
                for call in &reply.calls {
                    let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
                    let text = |name: &str| arguments[name].as_str().unwrap_or_default();
                    masker.notice_command(&cwd.join(text("workdir")), text("command"));
                    let shown = text("command").strip_prefix("cat ").unwrap_or(text("path"));
                    let path = cwd.join(shown.trim());
                    masker.notice(&path);
                    ["content", "old_string", "new_string"].iter().for_each(|it| masker.learn_file(&path, text(it)));
                    reads.push((&call.id, path));
                }
            }
            Body::ToolFinished(result) => {
                if let Some((_, path)) = reads.iter().find(|(call, _)| *call == result.call) {
                    masker.learn_file(path, &without_line_numbers(&result.output));
                }
            }
            _ => {}
        }
    }
}

fn without_line_numbers(text: &str) -> String {
    let bare =
        |line| str::trim_start_matches(line, |c: char| c.is_ascii_digit() || c.is_whitespace() || "→:|".contains(c));
    text.lines().flat_map(|line| [bare(line), "\n"]).collect()
}

struct Pass<'a> {
    masker: &'a Masker,
    /// Until then it changes nothing, and the masker remembers what it finds.
    is_final: bool,
    /// The names of those that are masked in the record at hand.
    secrets: Vec<String>,
}

impl Pass<'_> {
    fn records(&mut self, conversation: &mut Conversation) {
        conversation.records.iter_mut().for_each(|record| self.record(&mut record.body));
    }

    fn record(&mut self, body: &mut Body) {
        match body {
            Body::User(prompt) => {
                prompt.expanded.iter_mut().chain([&mut prompt.text]).for_each(|text| self.text(text));
                prompt.sources.secrets = self.take_secrets();
            }
            Body::Assistant(reply) => {
                self.text(&mut reply.text);
                self.text(&mut reply.reasoning);
                reply.calls.iter_mut().for_each(|call| self.call(call));
            }
            Body::ToolFinished(result) => self.result(result),
            Body::Note { text } => self.text(text),
            Body::Compacted(compaction) => compaction.summary.iter_mut().for_each(|text| self.text(text)),
            Body::TurnEnded(end) => end.error.iter_mut().for_each(|error| self.text(&mut error.message)),
            _ => {}
        }
    }

    /// A reply has no list of its own, so its secrets are named with the record after it.
    fn take_secrets(&mut self) -> Vec<String> {
        self.secrets.sort();
        self.secrets.dedup();
        std::mem::take(&mut self.secrets)
    }

    fn call(&mut self, call: &mut Call) {
        self.text(&mut call.name);
        let Ok(mut arguments) = serde_json::from_str(&call.arguments) else { return self.text(&mut call.arguments) };
        self.value("", &mut arguments);
        call.arguments = arguments.to_string();
    }

    /// A value's name can be all that gives it away, as with `"password"`.
    fn value(&mut self, name: &str, value: &mut Value) {
        match value {
            Value::String(text) => {
                self.named(name, text);
                self.text(text);
            }
            Value::Number(number) => {
                let mut text = number.to_string();
                self.named(name, &mut text);
                if text != number.to_string() {
                    *value = text.into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(name, item)),
            Value::Object(fields) => {
                for (mut name, mut field) in std::mem::take(fields) {
                    self.value(&name, &mut field);
                    self.text(&mut name);
                    fields.insert(name, field);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn named(&mut self, name: &str, text: &mut String) {
        if text.contains(['\n', '"']) {
            return;
        }
        let member = format!("\"{name}\": \"{text}\"");
        let part = member.len() - 1 - text.len()..member.len() - 1;
        let mut masked = Masked::default();
        self.masker.find(&member, part.clone()).show(part, &mut masked);
        self.apply(masked, text);
    }

    fn result(&mut self, result: &mut ToolResult) {
        self.text(&mut result.name);
        self.text(&mut result.output);
        if self.is_final && result.output.len() > RESULT_BYTES {
            let end = (&*result.output, RESULT_BYTES / 2 - 50);
            result.output = base::text::elide(end, end, |_, _| "The middle was left out.".into());
        }
        match &mut result.view {
            Some(View::Edit { diff }) => self.diff(diff),
            Some(View::Patch { diffs }) => diffs.iter_mut().for_each(|diff| self.diff(diff)),
            Some(View::Plan { steps }) => steps.iter_mut().for_each(|step| self.text(&mut step.text)),
            _ => {}
        }
        result.sources.files.iter_mut().for_each(|file| self.path(file));
        result.sources.secrets = self.take_secrets();
    }

    fn diff(&mut self, diff: &mut FileDiff) {
        if let Some(patch) = &mut diff.patch {
            if !self.is_final {
                let lines = patch.lines().flat_map(|line| [line.get(1..).unwrap_or_default(), "\n"]);
                self.masker.learn_file(&diff.path, &lines.collect::<String>());
            }
            self.text(patch);
        }
        self.path(&mut diff.path);
    }

    fn path(&mut self, path: &mut PathBuf) {
        let mut text = path.to_string_lossy().into_owned();
        self.text(&mut text);
        *path = text.into();
    }

    fn text(&mut self, text: &mut String) {
        if !text.is_empty() {
            self.apply(self.masker.mask(text), text);
        }
    }

    fn apply(&mut self, masked: Masked, text: &mut String) {
        if self.is_final {
            *text = masked.text;
            self.secrets.extend(masked.secrets);
        }
    }
}
