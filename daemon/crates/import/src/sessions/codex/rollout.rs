//! Reads the lines of a Codex rollout. The conversation is in its response items, mixed with the context that Codex
//! itself has added. Its events tell how turns ended and what calls did.

use serde_json::{Value, json};
use session_store::record::{ToolStatus, TurnStatus};

use super::calls::Calls;
use crate::sessions::lines::{Fields, tagged};
use crate::sessions::transcript::{Outcome, Transcript, add_paragraph};

/// How Codex's own texts in the user's role begin, in the versions that do not say whose a text is.
const CONTEXT: [&str; 7] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<recommended_plugins>",
    "<codex_internal_context",
    "<goal_context>",
];
/// An editor puts its open files and the selection before this.
const REQUEST: &str = "## My request for Codex:";
const NOT_KEPT: &str = "The provider did this itself, and its results were not stored.";

#[derive(Default)]
pub struct Reader {
    pub transcript: Transcript,
    calls: Calls,
}

impl Reader {
    pub fn line(&mut self, line: &Value) {
        self.transcript.advance(line.time("timestamp"));
        let payload = &line["payload"];
        match line.text("type") {
            "response_item" => self.item(payload),
            "event_msg" => self.event(payload),
            // A summary that the service has sealed has no message, and the conversation stays whole.
            "compacted" => self.transcript.summary(payload.text("message"), None),
            "turn_context" if self.transcript.cwd.is_empty() => self.transcript.cwd = payload.text("cwd").into(),
            // The first versions wrote bare items.
            _ if payload.is_null() => self.item(line),
            _ => {}
        }
    }

    fn item(&mut self, item: &Value) {
        let transcript = &mut self.transcript;
        let texts = |name| item.list(name).iter().map(|part| part.text("text")).collect::<Vec<_>>().join("\n\n");
        match (item.text("type"), item.text("role")) {
            ("message", "user") => self.user(item),
            ("message", "assistant") => transcript.say(&texts("content")),
            ("agent_message", _) => transcript.note(&texts("content")),
            ("reasoning", _) if item.list("summary").is_empty() => transcript.think(&texts("content")),
            ("reasoning", _) => transcript.think(&texts("summary")),
            ("function_call" | "custom_tool_call" | "local_shell_call", _) => self.calls.call(item, transcript),
            ("function_call_output" | "custom_tool_call_output", _) => self.calls.output(item, transcript),
            ("web_search_call", _) => {
                transcript.ran("web_search", &search(&item["action"]), Outcome::new(ToolStatus::Ok, NOT_KEPT));
                transcript.place();
            }
            ("image_generation_call", _) => {
                let images = transcript.keep_images(item["result"].as_str());
                let outcome = Outcome { images, ..Outcome::new(ToolStatus::Ok, "The image was made.") };
                transcript.ran("image_generation", &json!({ "prompt": item["revised_prompt"] }), outcome);
                transcript.place();
            }
            _ => {}
        }
    }

    fn user(&mut self, item: &Value) {
        let transcript = &mut self.transcript;
        let kinds = item["internal_chat_message_metadata_passthrough"].list("content_item_kinds");
        let mut sent = String::new();
        let mut images = Vec::new();
        for (index, part) in item.list("content").iter().enumerate() {
            let text = part.text("text");
            let start = text.trim_start();
            let kind = kinds.get(index).and_then(Value::as_str).filter(|kind| *kind != "unknown");
            if part["type"] == "input_image" {
                images.push(part.text("image_url"));
            } else if let Some(command) = tagged(text, "command").filter(|_| start.starts_with("<user_shell_command>"))
            {
                transcript.own_command(command, tagged(text, "result").unwrap_or_default());
            } else if start.starts_with("<skill>") {
                transcript.attach(text);
            } else if start.starts_with("<subagent_notification>") || start.starts_with("<user_action>") {
                transcript.note(text);
            } else if kind.map_or(CONTEXT.iter().any(|it| start.starts_with(it)), |it| !it.starts_with("user.")) {
                if transcript.cwd.is_empty() {
                    transcript.cwd = tagged(text, "cwd").unwrap_or_default().into();
                }
            } else if !is_image_frame(text) {
                add_paragraph(&mut sent, text);
            }
        }
        let images = transcript.keep_images(images);
        let request = sent.split_once(REQUEST).filter(|_| sent.starts_with("# "));
        transcript.prompt(request.map_or(&sent, |(_, request)| request.trim()), &sent, images);
    }

    fn event(&mut self, event: &Value) {
        let transcript = &mut self.transcript;
        let (status, error) = match event.text("type") {
            "item_completed" => return self.calls.completed(&event["item"], transcript),
            "patch_apply_end" => return self.calls.patched(event.text("call_id"), event, transcript),
            "thread_rolled_back" => return transcript.take_back(event["num_turns"].as_u64().unwrap_or_default()),
            "turn_aborted" => (TurnStatus::Cancelled, ""),
            "task_complete" if event["error"].is_null() => (TurnStatus::Completed, ""),
            "task_complete" => (TurnStatus::Failed, event["error"].text("message")),
            _ => return,
        };
        self.calls = Calls::default();
        // The message may be the whole body of the endpoint's answer.
        let body: Value = serde_json::from_str(error).unwrap_or_default();
        transcript.end(status, body["error"]["message"].as_str().unwrap_or(error));
    }
}

fn search(action: &Value) -> Value {
    let mut action = action.clone();
    if let Some(fields) = action.as_object_mut() {
        fields.shift_remove("type");
    }
    action
}

fn is_image_frame(text: &str) -> bool {
    matches!(text, "<image>" | "</image>") || (text.starts_with("<image name=") && text.ends_with('>'))
}
