//! Turns a session's events into the protocol's updates, the same way live and in a replay.

use std::collections::HashMap;
use std::path::PathBuf;

use agent_client_protocol::v1::schema::{self as acp, ContentChunk, SessionUpdate as Update, ToolCallUpdateFields};
use harness_api::{EventBody, HookOutcome, Mode, PlanStep, SessionState, StepStatus, ToolView};

use super::{cards, modes};

/// Each update carries a running command's output anew, so only its end is kept.
const LIVE_OUTPUT_BYTES: usize = 8 << 10;

pub struct Updates {
    cwd: PathBuf,
    notices: bool,
    pub mode: Mode,
    /// What the editor has had of the reply in flight.
    text: String,
    reasoning: String,
    outputs: HashMap<String, String>,
}

impl Updates {
    pub fn new(state: &SessionState, notices: bool) -> Self {
        let (cwd, mode) = (state.info.cwd.clone().into(), state.info.settings.mode.unwrap_or_default());
        Self { cwd, notices, mode, text: String::new(), reasoning: String::new(), outputs: HashMap::new() }
    }

    pub fn of(&mut self, body: &EventBody) -> Vec<Update> {
        match body {
            EventBody::ReplyStarted { .. } | EventBody::TurnEnded { .. } => {
                self.reasoning.clear();
                let abandoned = !std::mem::take(&mut self.text).is_empty();
                // The protocol cannot take text back, so what follows starts a paragraph.
                if abandoned && matches!(body, EventBody::ReplyStarted { .. }) { vec![message("\n\n")] } else { vec![] }
            }
            EventBody::TextDelta { text } => {
                self.text.push_str(text);
                vec![message(text)]
            }
            EventBody::ReasoningDelta { text } => {
                self.reasoning.push_str(text);
                vec![thought(text)]
            }
            EventBody::AssistantMessage { text, reasoning, calls, .. } => {
                let rest =
                    [unsent(reasoning, &mut self.reasoning).map(thought), unsent(text, &mut self.text).map(message)];
                let cards = calls.iter().map(|call| Update::ToolCall(cards::announced(call, &self.cwd)));
                rest.into_iter().flatten().chain(cards).collect()
            }
            EventBody::ToolStarted { call, .. } => {
                vec![card(call, ToolCallUpdateFields::new().status(acp::ToolCallStatus::InProgress))]
            }
            EventBody::ToolOutput { call, text, .. } => {
                let output = self.outputs.entry(call.clone()).or_default();
                for piece in text.split_inclusive('\r') {
                    // A progress bar draws its line again after a carriage return.
                    if output.ends_with('\r') {
                        let line_start = output.rfind('\n').map_or(0, |at| at + 1);
                        output.truncate(if piece.starts_with(['\r', '\n']) { output.len() - 1 } else { line_start });
                    }
                    output.push_str(piece);
                }
                output.drain(..output.ceil_char_boundary(output.len().saturating_sub(LIVE_OUTPUT_BYTES)));
                vec![card(
                    call,
                    ToolCallUpdateFields::new().content(vec![cards::fenced(output.trim_end_matches('\r')).into()]),
                )]
            }
            EventBody::ToolFinished { call, status, output, view, .. } => {
                self.outputs.remove(call);
                let mut updates = vec![card(call, cards::finished(*status, output, view.as_ref()))];
                if let Some(ToolView::Plan { steps }) = view {
                    updates.push(plan(steps));
                }
                updates
            }
            EventBody::SettingsChanged { settings } if settings.mode.unwrap_or_default() != self.mode => {
                self.mode = settings.mode.unwrap_or_default();
                vec![Update::CurrentModeUpdate(acp::CurrentModeUpdate::new(modes::id(self.mode)))]
            }
            EventBody::HookRan { run } if run.outcome != HookOutcome::Passed || !run.output.is_empty() => {
                vec![self.warning(&crate::progress::describe_hook(run))]
            }
            EventBody::Warning { text } => vec![self.warning(text)],
            EventBody::Retrying { reason, attempt, max_attempts, delay_ms } => {
                let seconds = delay_ms.div_ceil(1000);
                vec![self.warning(&format!("{reason} Attempt {attempt} of {max_attempts} in {seconds} s."))]
            }
            _ => vec![],
        }
    }

    fn warning(&self, text: &str) -> Update {
        if self.notices {
            return Update::Notice(acp::Notice::new(acp::NoticeSeverity::Warning, text));
        }
        message(&format!("\n\n> {}\n\n", text.replace('\n', "\n> ")))
    }
}

/// What a whole reply holds beyond the part that was streamed, which is then forgotten.
fn unsent<'a>(whole: &'a str, streamed: &mut String) -> Option<&'a str> {
    whole.strip_prefix(&std::mem::take(streamed)).filter(|rest| !rest.is_empty())
}

fn message(text: &str) -> Update {
    Update::AgentMessageChunk(ContentChunk::new(text.into()))
}

fn thought(text: &str) -> Update {
    Update::AgentThoughtChunk(ContentChunk::new(text.into()))
}

pub fn card(call: &str, fields: ToolCallUpdateFields) -> Update {
    Update::ToolCallUpdate(acp::ToolCallUpdate::new(call.to_owned(), fields))
}

fn plan(steps: &[PlanStep]) -> Update {
    let entries = steps.iter().map(|step| {
        let status = match step.status {
            StepStatus::Active => acp::PlanEntryStatus::InProgress,
            StepStatus::Done => acp::PlanEntryStatus::Completed,
            _ => acp::PlanEntryStatus::Pending,
        };
        acp::PlanEntry::new(&step.text, acp::PlanEntryPriority::Medium, status)
    });
    Update::Plan(acp::Plan::new(entries.collect()))
}
