//! Commands: `bash` runs one, and `job` looks after those that go on in the background.

mod bash;
mod exchange;
mod job;
mod printed;
mod start;
mod test_log;

use std::path::Path;

pub use bash::Bash;
use harness_api::Failure;
pub use job::Job;
use session_store::record::{Access, Sources};
pub use test_log::test_result;

use self::test_log::Purpose;
use super::{Context, Output, ToolError};
use crate::boundary::sandbox::Ran;
use crate::workspace::git::Withheld;
use crate::workspace::jobs::{Running, Unread};

/// A time in seconds. Models send 0 for none, and other agents' tools take milliseconds, which a round number beyond
/// `most` plainly is.
fn seconds(name: &str, given: Option<u64>, most: u64) -> Result<Option<u64>, ToolError> {
    match given {
        None | Some(0) => Ok(None),
        Some(seconds) if seconds <= most => Ok(Some(seconds)),
        Some(millis) if millis.is_multiple_of(1000) && millis / 1000 <= most => Ok(Some(millis / 1000)),
        Some(given) => {
            Err(ToolError::new(format!("Not run: `{name}` is in seconds, at most {most}, and was {given}.")))
        }
    }
}

async fn withheld(line: &str, access: Access, has_terminal: bool, context: &Context) -> Result<Withheld, Failure> {
    // The line tells only whether git may run, and in a terminal anything may.
    let line = if has_terminal { "git" } else { line };
    Withheld::prepare(line, access, &context.boundary, &context.env, &context.workspace).await
}

/// What a command has printed since this was last asked. `line` is what made it print, in the folder `cwd`.
fn output(running: &Running, line: &str, cwd: &Path, succeeded: bool, context: &Context) -> Output {
    let masked = running.take_output(context.cap, |unread: &mut Unread<'_>| {
        let purpose = (unread.bytes() > test_log::LONGEST_WHOLE).then(|| Purpose::of(&running.command))??;
        purpose.shorten(&unread.text()?, succeeded, context.cap, || unread.whereabouts())
    });
    let files = printed::files(line, cwd, &masked.text, context);
    Output { sources: Sources { files, secrets: masked.secrets }, ..Output::text(masked.text) }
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
