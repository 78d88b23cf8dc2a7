//! The person's own terminals, and those of jobs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{JobPort, SessionId};

/// Starts the caller's shell in the session's folder, with the caller's environment and outside the sandbox.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OpenTerminal {
    pub session: SessionId,
    /// 24 rows of 80 columns if it is left out.
    #[serde(default)]
    pub size: Option<TerminalSize>,
    #[serde(default)]
    pub colors: Option<TerminalColors>,
}

/// The colours in which a client draws. A shell's programs are told the latest if they ask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TerminalColors {
    pub foreground: Color,
    pub background: Color,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Color {
    pub red: u8,
    pub green: u8,
    pub blue: u8,
}

/// Each is from 2 to 500.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TerminalSize {
    pub rows: u16,
    pub columns: u16,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Terminal {
    pub id: String,
    /// The job whose terminal it is. It is null for a shell of the person's.
    pub job: Option<u32>,
    /// The shell's name, or the job's command.
    pub title: String,
    pub started: u64,
    pub running: bool,
    /// It is null while it runs, after a signal, and for a shell that an earlier daemon started.
    pub exit_code: Option<i32>,
    /// The names of the programs that a shell is running.
    pub programs: Vec<String>,
    /// The TCP ports that those listen on. Only Linux tells.
    pub ports: Vec<JobPort>,
    pub keyboard: Keyboard,
}

/// Who may type into a terminal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Keyboard {
    #[default]
    Person,
    Model,
}

/// Lists a session's shells and the terminals of its jobs, the oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListTerminals {
    pub session: SessionId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Terminals {
    pub terminals: Vec<Terminal>,
}

/// Gives what a terminal has printed. If there is nothing new, it waits for up to 20 seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReadTerminal {
    pub session: SessionId,
    pub terminal: String,
    /// The `next` of the last answer. Without it, the answer is a redraw.
    #[serde(default)]
    pub after: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TerminalOutput {
    /// Text and escape sequences for an emulator of xterm. The daemon has answered the queries in it, so a client must not.
    pub text: String,
    pub next: u64,
    /// If this is set, `text` draws the scrollback and the screen anew, on an emulator that has been reset. That happens
    /// at first, after a change of size, and for a client that has fallen behind.
    pub redraw: Option<TerminalRedraw>,
    /// No more will follow.
    pub ended: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TerminalRedraw {
    pub size: TerminalSize,
    /// How many lines before the scrollback are no longer kept.
    pub dropped_lines: u64,
}

/// Types into a terminal. Calls run side by side, so await each before the next. Fails with `conflict` if the terminal
/// has ended or the model has its keyboard, and with `busy` if its program stops reading.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WriteTerminal {
    pub session: SessionId,
    pub terminal: String,
    /// What a keyboard sends, with `\r` for Enter. It may have 1 MiB.
    pub text: String,
    #[serde(default)]
    pub colors: Option<TerminalColors>,
    /// A write with the same id as the one before types nothing, so it can be sent again after a broken connection.
    #[serde(default)]
    pub id: Option<String>,
}

/// Changes the size of a shell's terminal. A job's keeps its size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResizeTerminal {
    pub session: SessionId,
    pub terminal: String,
    pub size: TerminalSize,
}

/// Takes a job's terminal over, or hands it back to the model. A shell's keyboard is always the person's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ControlTerminal {
    pub session: SessionId,
    pub terminal: String,
    pub keyboard: Keyboard,
}

/// Ends a shell and what runs in it, and forgets its output. A job's terminal can be closed once the job has ended.
/// Closing one that is not there does nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CloseTerminal {
    pub session: SessionId,
    pub terminal: String,
}
