//! Tool calls in words, so that every client says the same of them. Each text is one line of bounded length, with its
//! hidden characters spelled out. The words are for people and can change with any version. An earlier daemon sends none.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A call as one line: a verb, `subject` and `place`, as in "Searched for `TODO` in src". If the verbs are empty, show
/// the tool's name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CallWords {
    pub kind: CallKind,
    /// The verb for a call that has not started, or was not carried out: "Edit", "Wait for job 2 to print".
    pub asked: String,
    /// The verb while it runs: "Editing".
    pub doing: String,
    /// The verb once it was carried out: "Edited".
    pub done: String,
    /// What it is about, if the verb does not say it all. A path in the session's folder is relative to that.
    pub subject: String,
    /// Whether `subject` is code: a command, a pattern or keys.
    pub literal: bool,
    /// Such as "in src". Empty for the session's folder.
    pub place: String,
}

/// What a call does, for choosing its icon or its layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallKind {
    /// Reads a file.
    Read,
    /// Searches the text or the names of files.
    Search,
    /// Writes, changes or deletes files.
    Edit,
    Command,
    /// Lists jobs, or checks on, waits for, types into or stops one.
    Job,
    /// Updates the list of steps.
    Plan,
    /// Asks the person to approve a plan.
    Proposal,
    /// Asks the person questions.
    Question,
    /// Fetches a page or searches the web.
    Web,
    /// Has an image made.
    Image,
    Worker,
    /// Calls a tool of an MCP server, or searches for one.
    Mcp,
    /// A plugin's tool, or one that does not exist.
    #[default]
    Other,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// What came of a call. Its line is now `verb`, the call's `subject` and `place`, `failure` and `outcome`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ResultWords {
    /// The verb that now holds: `done` if the call was carried out, as a command that exited with an error was, and else
    /// `asked`. A result can also have a more exact one: "Created", "Deleted".
    pub verb: String,
    /// What went wrong: "exit 1", "failed".
    pub failure: String,
    /// What else came of it: "3 matches", "in the background as job 2", "denied". An edit's lines are
    /// counted in its `view`.
    pub outcome: String,
}
