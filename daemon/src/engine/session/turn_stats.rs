//! What the open turn has come to, folded from its records. Horon's own notes to the model are known by how they begin.

use std::collections::BTreeSet;
use std::path::PathBuf;

use session_store::record::{Call, Reply, ToolResult, TurnEnd, TurnError, TurnStatus, Usage};

use super::repeats::Repeats;
use super::unchecked::Edits;

/// How the note begins that tells the model of a call that keeps repeating.
pub const REPEATING: &str = "The same ";
/// The same for the turn's output schema, and for an answer that does not fit it.
pub const WANTS_JSON: &str = "A program reads your final answer to this. Give only JSON that fits this JSON Schema:";
pub const MISFIT: &str = "Your answer does not fit the schema:";
/// The whole of the reminder.
pub const CHECK_EDITS: &str = "You changed code and have run nothing since. If the tests, a build or a run can check it, \
    do that now. Then give your whole final answer again.";

/// What a completed turn gives its caller besides its last reply.
#[derive(Clone, Default)]
pub struct Conclusion {
    /// The turn's answer, where that is not just its last reply.
    pub answer: Option<String>,
    /// The answer's JSON, if the turn had a schema for it.
    pub output: Option<String>,
}

/// What a turn has come to so far.
#[derive(Clone, Default)]
pub struct TurnStats {
    pub seq: u64,
    /// The ids of the prompts that it has taken.
    pub prompts: Vec<String>,
    pub replies: u32,
    /// How many of the latest replies in a row were cut short.
    pub cuts: u32,
    pub tools: Vec<String>,
    pub workers: u32,
    /// The latest reply's text, with that of the replies that it continues.
    pub answer: String,
    pub repeats: Repeats,
    pub edits: Edits,
    /// What the model had answered when it was reminded to check its edits, until it edits again.
    pub first_answer: Option<String>,
    pub knows_schema: bool,
    /// How many of its answers were sent back for not fitting the output schema.
    pub misfits: u32,
    /// Its workers' is included, as soon as they have used it.
    pub usage: Usage,
    pub(super) changed_files: BTreeSet<PathBuf>,
    pub(super) refusals: Vec<String>,
}

impl TurnStats {
    pub(super) fn count(&mut self, call: Call, result: &ToolResult) {
        self.tools.push(call.name.clone());
        self.changed_files.extend(result.written().into_iter().cloned());
        self.refusals.extend(result.refusal());
        self.repeats.note(&call, result);
        self.edits.note(result);
        self.first_answer.take_if(|_| !result.written().is_empty());
    }

    pub(super) fn count_reply(&mut self, reply: &Reply) {
        if self.cuts == 0 {
            self.answer.clear();
        }
        self.answer += &reply.text;
        self.replies += 1;
        self.cuts = if reply.cut { self.cuts + 1 } else { 0 };
    }

    pub(super) fn count_note(&mut self, text: &str) {
        self.repeats.due.take_if(|_| text.starts_with(REPEATING));
        self.knows_schema |= text.starts_with(WANTS_JSON);
        self.misfits += u32::from(text.starts_with(MISFIT));
        if text == CHECK_EDITS {
            self.edits = Edits::Reminded;
            self.first_answer = Some(self.answer.clone());
        }
    }

    pub fn end(&self, status: TurnStatus, error: Option<TurnError>) -> TurnEnd {
        let changed_files = self.changed_files.iter().cloned().collect();
        TurnEnd {
            status,
            error,
            usage: self.usage,
            changed_files,
            refusals: self.refusals.clone(),
            ..TurnEnd::default()
        }
    }
}
