//! Reads, types into or stops a command that runs in the background, or lists those that there are.

use std::sync::Arc;
use std::time::Duration;

use base::policy::Reader;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::{Access, ToolStatus, View};
use tokio::time::timeout;

use super::exchange::{self, SILENCE, USUAL_WAIT};
use super::with_notes;
use crate::boundary::{Effect, Typing};
use crate::tools::{Context, Output, Prepared, Tool, ToolError};
use crate::workspace::git::{Withheld, check_stash};
use crate::workspace::jobs::{Console, Running, Stage};

const LONGEST_WAIT: u64 = 600;
const USUAL_WAIT_FOR_PATTERN: Duration = Duration::from_secs(30);
const LONGEST_INPUT: usize = 64_000;
/// How much of a job's command names it.
const NAME_CHARACTERS: usize = 80;
const INTERRUPT: &str = "\x03";

pub struct Job;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    id: Option<u32>,
    /// Keys: \n is Enter, \u0003 Ctrl-C
    input: Option<String>,
    /// Regex to wait for
    until: Option<String>,
    /// Seconds at most
    wait: Option<u64>,
    stop: Option<bool>,
}

/// A call, once its arguments are known to go together.
struct Request {
    id: u32,
    job: Arc<Running>,
    input: Option<(Arc<Console>, String)>,
    until: Option<Regex>,
    wait: Option<Duration>,
    stop: bool,
}

impl Tool for Job {
    type Input = Input;
    const NAME: &'static str = "job";
    const DESCRIPTION: &'static str = "Get a job's new output, type into it or stop it. No id lists jobs.";
    const CHANGES_NOTHING: bool = false;

    fn prepare(&self, given: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let input = given.input.filter(|text| !text.is_empty());
        let until = given.until.filter(|text| !text.is_empty());
        let wait = super::seconds("wait", given.wait, LONGEST_WAIT)?.map(Duration::from_secs);
        let stop = given.stop == Some(true);
        let Some(id) = given.id else {
            if input.is_some() || until.is_some() || wait.is_some() || stop {
                return Err(ToolError::new(format!("Say which job with `id`.\n{}", list(&context))));
            }
            return Ok(Prepared::new(Effect::None, async move { Ok(Output::text(list(&context))) }));
        };
        let missing = || ToolError::new(format!("There is no job {id}. Jobs end when Horon restarts."));
        let job = context.workspace.jobs.get(id).ok_or_else(missing)?;
        let input = input.map(|text| text.replace("\r\n", "\n").replace('\r', "\n"));
        let input = input.map(|text| terminal_of(id, &job).map(|console| (console, text))).transpose()?;
        let effect = input.as_ref().map_or(Ok(Effect::None), |(console, text)| typing(id, &job, console, text))?;
        let until = until.as_deref().map(exchange::pattern).transpose()?;
        Ok(Prepared::new(effect.clone(), run(Request { id, job, input, until, wait, stop }, effect, context)))
    }
}

fn terminal_of(id: u32, job: &Running) -> Result<Arc<Console>, ToolError> {
    job.console().ok_or_else(|| {
        ToolError::new(match job.stage() {
            Stage::Ended | Stage::Gone => format!("Nothing was typed. {} Read it without input.", state(id, job)),
            _ => format!("Job {id} has no terminal, so it takes no input. Start the command with terminal: true."),
        })
    })
}

fn typing(id: u32, job: &Running, console: &Console, input: &str) -> Result<Effect, ToolError> {
    // It can do no more than `stop`.
    if input == INTERRUPT {
        return Ok(Effect::None);
    }
    let typed = console.typed.lock();
    let keys = typed.keys(input);
    if keys.len() > LONGEST_INPUT {
        return Err(ToolError::new(format!("Nothing was typed. An input may have {LONGEST_INPUT} bytes: use a file.")));
    }
    let edits = keys.contains(|key: char| key.is_control() && !matches!(key, '\n' | '\x03' | '\x04'));
    let reader = match typed.reaches_shell(input) {
        true if edits => Reader::EditingShell,
        true => Reader::Shell,
        false => Reader::Other,
    };
    let typing = Typing { job: format!("job {id} (`{}`)", name(job)), keys, reader, terms: typed.terms.clone() };
    Ok(Effect::Command {
        command: typed.readings(input),
        access: typed.access,
        cwd: console.pty.folder().unwrap_or_else(|| typed.folder.clone()),
        typing: Some(Box::new(typing)),
    })
}

async fn run(request: Request, effect: Effect, context: Arc<Context>) -> Result<Output, ToolError> {
    let Request { id, job, .. } = &request;
    let mut withheld = Withheld::default();
    let mut view = None;
    if let (Effect::Command { command, access, .. }, Some((console, _))) = (&effect, &request.input) {
        if *access != Access::Full {
            check_stash(command, &context.boundary.limits, &context.env).await.map_err(ToolError)?;
        }
        withheld = super::withheld(command, *access, true, &context).await?;
        console.renew_filter(withheld.filter.clone());
        // The first input of a turn has its restore point follow the job, for what takes longer than this call.
        let turn = context.engine.origin(String::new())?.turn;
        let is_first = std::mem::replace(&mut console.typed.lock().turn, turn) != turn;
        view =
            Some(View::Command { exit_code: None, sandboxed: *access != Access::Full, job: is_first.then_some(*id) });
    }
    job.seek(request.until.clone());
    let exchanged = context.cancel.run_until_cancelled(converse(&request)).await;
    job.seek(None);
    withheld.release().await;
    if matches!(effect, Effect::Command { access: Access::Full, .. }) {
        context.workspace.enclosure.look_again();
    }
    let Some(exchanged) = exchanged else { return Ok(Output { view, ..Output::interrupted() }) };
    if request.stop {
        context.workspace.jobs.stop(*id).await;
    }
    let (status, remark) = match exchanged {
        Ok(remark) => (ToolStatus::Ok, remark),
        Err(failure) => (ToolStatus::Error, Some(failure)),
    };
    let mut notes = vec![state(*id, job)];
    let (line, cwd) = match &effect {
        Effect::Command { command, cwd, .. } => (command, cwd),
        _ => (&job.command, &context.cwd),
    };
    let output = super::output(job, line, cwd, job.final_code() == Some(0), &context);
    notes.extend(remark);
    notes.extend(super::sandbox_notes(job, &job.command, &output.text, &context));
    Ok(Output { status, view, text: with_notes(&output.text, &notes), ..output })
}

/// Types and waits. It gives what the model should know of that.
async fn converse(Request { job, input, until, wait, .. }: &Request) -> Result<Option<String>, String> {
    let mut sent = None;
    if let Some((console, text)) = input {
        sent = Some(exchange::type_in(job, console, text, until.is_some()).await?);
    }
    let typed = input.as_ref().map_or("", |(_, text)| text);
    match (until, sent.as_ref().map(|sent| sent.since)) {
        (Some(pattern), _) => {
            let limit = wait.unwrap_or(USUAL_WAIT_FOR_PATTERN);
            match timeout(limit, exchange::appears(job, pattern, sent.as_ref())).await {
                Ok(true) => {}
                Ok(false) => return Ok(Some("It did not print what `until` names.".into())),
                Err(_) => return Ok(Some(format!("What `until` names did not come within {} s.", limit.as_secs()))),
            }
        }
        (None, Some(since)) => {
            timeout(wait.unwrap_or(USUAL_WAIT), exchange::quiet(job, since, wait.unwrap_or(SILENCE))).await.ok();
        }
        (None, None) => drop(timeout(wait.unwrap_or_default(), job.reached(Stage::Gone)).await),
    }
    let lacks_enter = typed.len() > 1 && !typed.contains(char::is_control) && job.stage() == Stage::Running;
    Ok(lacks_enter.then(|| "Enter was not pressed: that takes a line break.".into()))
}

fn state(id: u32, job: &Running) -> String {
    match (job.stage(), job.final_code()) {
        (Stage::Gone, Some(code)) => format!("Job {id} has ended with exit code {code}."),
        (Stage::Gone, None) if job.has_timed_out() => format!("Job {id} was stopped at its timeout."),
        (Stage::Gone, None) if job.was_stopped() => format!("Job {id} was stopped."),
        (Stage::Gone | Stage::Ended, _) => format!("Job {id} has ended."),
        _ => format!("Job {id} is running."),
    }
}

fn name(job: &Running) -> String {
    let start: String = job.command.lines().next().unwrap_or_default().chars().take(NAME_CHARACTERS).collect();
    format!("{start}{}", if start.len() < job.command.trim_end().len() { " …" } else { "" })
}

fn list(context: &Context) -> String {
    let line = |(id, job): (u32, Arc<Running>)| {
        let terminal = if job.console().is_some() { " It has a terminal." } else { "" };
        format!("{}{terminal} `{}`", state(id, &job), name(&job))
    };
    let lines: Vec<String> = context.workspace.jobs.all().into_iter().map(line).collect();
    if lines.is_empty() { "There are no jobs.".into() } else { lines.join("\n") }
}
