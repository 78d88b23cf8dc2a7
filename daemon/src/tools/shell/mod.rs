//! Commands: `bash` runs one, and `job` looks after those that go on in the background.

mod bash;
mod job;
mod start;

pub use bash::Bash;
pub use job::Job;
use session_store::record::Sources;

use super::{Context, Output};
use crate::boundary::sandbox::Ran;
use crate::workspace::jobs::Running;

/// What a command has printed since this was last asked.
fn output(running: &Running, cap: usize) -> Output {
    let masked = running.take_output(cap);
    Output { sources: Sources { files: Vec::new(), secrets: masked.secrets }, ..Output::text(masked.text) }
}

/// What the sandbox has kept from a command, or has not kept of it, since this was last asked.
fn sandbox_notes(running: &Running, line: &str, output: &str, context: &Context) -> Vec<String> {
    let jobs = &context.workspace.jobs;
    let failed = running.exit_code().is_some_and(|code| code != 0);
    let ran = Ran { line, output, failed, has_jobs: jobs.any_running(), job_ports: &|| jobs.ports_inside() };
    running.report.as_ref().map_or_else(|| Vec::from_iter(ran.missed_job()), |report| report.take(&ran))
}

/// The output, and after it what Horon has to say of it.
fn with_notes(output: &str, notes: &[String]) -> String {
    match (output.trim_end(), notes) {
        ("", []) => "(no output)".into(),
        (_, []) => output.into(),
        ("", _) => format!("[{}]", notes.join(" ")),
        (output, _) => format!("{output}\n[{}]", notes.join(" ")),
    }
}
