//! Puts tool calls, their results and the questions about them into words, once for all clients. Nothing of it is stored.
//! The words draw only on what the same events carry anyway, so they show nothing that masking has hidden.

mod calls;
mod given;
mod questions;
mod results;
#[cfg(test)]
mod tests;
mod text;

use harness_api::{CallWords, HookOutcome};

pub use self::calls::call;
pub use self::questions::question;
pub use self::results::result;
use super::{ApplyPatch, AskUser, ProposePlan, Tool};

/// A call in words, with what the words for its result need to know of its arguments.
#[derive(Clone, Debug, Default)]
pub struct WordedCall {
    pub words: CallWords,
    expected: Expected,
}

/// What a call's result will be about.
#[derive(Clone, Copy, Debug, Default)]
enum Expected {
    #[default]
    Output,
    /// How many of these it has found.
    Count(text::Noun),
    Command {
        has_terminal: bool,
    },
    Answers,
    Approval,
    /// The result says nothing of it, but this holds if the call succeeds.
    Remark(&'static str),
}

/// For the time in which the model writes a call of this tool.
pub fn drafting(tool: &str) -> String {
    match tool {
        AskUser::NAME => "Preparing a question".into(),
        ProposePlan::NAME => "Preparing a plan".into(),
        ApplyPatch::NAME => "Preparing a patch".into(),
        _ => format!("Preparing {}", text::tool_name(tool)),
    }
}

/// What a hook's run came to, to follow "PreToolUse hook".
pub fn verdict(event: &str, outcome: HookOutcome) -> &'static str {
    match (outcome, event) {
        (HookOutcome::Passed, _) => "passed",
        (HookOutcome::Blocked, "PreToolUse") => "blocked the call",
        (HookOutcome::Blocked, "PermissionRequest") => "denied the call",
        (HookOutcome::Blocked, "PostToolUse") => "sent findings to the model",
        (HookOutcome::Blocked, "UserPromptSubmit") => "blocked the message",
        (HookOutcome::Blocked, "Stop") => "sent the model back to work",
        (HookOutcome::Blocked, "SubagentStop") => "sent the worker back to work",
        (HookOutcome::Blocked, _) => "blocked",
        _ => "failed",
    }
}
