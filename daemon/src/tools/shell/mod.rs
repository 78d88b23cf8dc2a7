//! Commands: `bash` runs one, and `job` looks after those that go on in the background.

mod bash;
mod job;
mod start;

pub use bash::Bash;
pub use job::Job;
use session_store::record::Sources;

use super::Output;
use crate::workspace::jobs::Running;

/// What a command has printed since this was last asked.
fn output(running: &Running, cap: usize) -> Output {
    let masked = running.take_output(cap);
    Output { sources: Sources { files: Vec::new(), secrets: masked.secrets }, ..Output::text(masked.text) }
}

/// The output, and after it what Horon has to say of it.
fn with_notes(output: &str, notes: &[&str]) -> String {
    match (output.trim_end(), notes) {
        ("", []) => "(no output)".into(),
        (_, []) => output.into(),
        ("", _) => format!("[{}]", notes.join(" ")),
        (output, _) => format!("{output}\n[{}]", notes.join(" ")),
    }
}
