//! `run`: one turn, for people and for scripts.

use std::collections::BTreeSet;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use agent_sdk::{Client, Outcome, Turn};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Args;
use harness_api::{
    Agent, CreateSession, DeleteSession, ErrorCode, EventBody, Failure, GetSession, ImageData, Prompt, SessionId,
    TurnOptions, TurnStatus, UpdateSession, limits,
};
use serde_json::{Value, json};

use super::output::{self, Error, Exit};
use super::progress::Progress;
use super::questions::approve::{self, Approver};
use super::settings::Settings;
use super::{Result, computer, connect, cost, folder, folders, keyboard, mentions, piped, screen, watch};
use system::signals::Interrupts;

const SIGNAL_WAIT: Duration = Duration::from_millis(300);

#[derive(Args)]
pub struct Run {
    /// What to ask. Several words are joined
    prompt: Vec<String>,
    /// The folder to work in [default: the current one]
    #[arg(long, value_name = "FOLDER", conflicts_with = "session")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    /// The agent type of a new session, as `agents` lists them
    #[arg(long, value_name = "TYPE", conflicts_with_all = ["session", "latest"])]
    agent: Option<String>,
    /// Go on in this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Go on in this folder's latest session
    #[arg(long = "continue", short = 'c', conflicts_with = "session")]
    latest: bool,
    /// Allow something for this turn, such as 'host(pypi.org)' or 'full(docker ps)'. May be repeated
    #[arg(long, value_name = "RULE", value_parser = |rule: &str| rule.parse::<base::policy::Rule>().map(String::from))]
    allow: Vec<String>,
    /// Attach an image. May be repeated
    #[arg(long, value_name = "FILE")]
    image: Vec<PathBuf>,
    /// Make the answer JSON that fits the JSON Schema in this file, or fail
    #[arg(long, value_name = "FILE")]
    output_schema: Option<PathBuf>,
    /// Stop after this many replies of the model
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    max_steps: Option<u32>,
    /// Stop once the turn and its workers have cost this many US dollars [default: max_turn_cost]
    #[arg(long, value_name = "USD", value_parser = cost::limit, allow_negative_numbers = true)]
    max_cost: Option<f64>,
    /// Stop after this many seconds, or a span such as 10m
    #[arg(long, value_name = "SECONDS", value_parser = span)]
    timeout: Option<Duration>,
}

impl Run {
    pub async fn perform(self, json: bool) -> Result {
        let began = Instant::now();
        let output_schema = self.output_schema.as_deref().map(schema).transpose()?;
        let wants_json = output_schema.is_some();
        let words = if self.prompt == ["-"] { String::new() } else { self.prompt.join(" ") };
        let piped = piped::read(words.trim().is_empty(), self.timeout).await?;
        let text = prompt_text(&words, &piped)?;
        let interactive = !json && keyboard::is_there(!piped.is_empty());
        let is_drawn = interactive && screen::can_draw();
        let timeout = self.timeout.map(|span| span.saturating_sub(began.elapsed()));
        let images = self.image.iter().map(|path| image(path)).collect::<Result<_>>()?;
        // On a host, this computer's paths would name other files.
        let attached = self.image.iter().filter(|_| computer::host().is_none()).flat_map(std::path::absolute);
        let files = attached.map(|path| path.to_string_lossy().into_owned()).collect();
        let options = TurnOptions {
            interactive,
            output_schema,
            allow: self.allow.clone(),
            max_steps: self.max_steps,
            max_cost: self.max_cost,
            ..TurnOptions::default()
        };
        let mut interrupts = Interrupts::catch()?;
        let mut insisting = Interrupts::catch()?;
        let turn = async {
            let client = tokio::select! {
                () = interrupts.next() => return Err(Error::new(Exit::Interrupted, "").into()),
                client = connect_or_linger() => client?,
            };
            let resources = mentions::candidates(&words);
            let typed = Some(words.trim().to_owned()).filter(|typed| !typed.is_empty() && *typed != text);
            let prompt = Prompt { text, typed, images, files, resources, options, ..Prompt::default() };
            let turn = self.start(&client, prompt).await?;
            if is_drawn {
                return Box::pin(watch::turn::follow(client, turn, !wants_json, &mut interrupts, timeout)).await;
            }
            let approver = Approver::new(client, interactive);
            follow(turn, approver, Progress::live(json).without_replies(wants_json), &mut interrupts, timeout).await
        };
        // Any call can wait for a host that is away, so the second interrupt is heard out here.
        let twice = async {
            insisting.next().await;
            insisting.next().await;
        };
        let ended = tokio::select! {
            ended = turn => ended,
            () = twice => return Err(Error::new(Exit::Interrupted, "")),
        };
        match ended {
            Ok(ended) => conclude(ended, json, wants_json),
            Err(Stop::Cli(error)) => Err(error),
            Err(Stop::Sdk(error)) => {
                let failure = Failure::new(error.code().unwrap_or(ErrorCode::Internal), error.to_string());
                if json {
                    output::json_line(&json!({ "type": "result", "status": TurnStatus::Failed, "error": failure }))?;
                }
                Err(error.into())
            }
        }
    }

    async fn start(self, client: &Client, prompt: Prompt) -> std::result::Result<Turn, Stop> {
        let mut settings = self.settings.for_daemon()?;
        let existing = match (self.session, self.latest) {
            (Some(id), _) => Some(SessionId(id)),
            (None, true) => Some(crate::latest::in_folder(client, folder(self.cwd.as_deref())?).await?),
            (None, false) => None,
        };
        let session = match existing.clone() {
            Some(session) => {
                if let Some(added) = settings.folders {
                    let before = client.call(GetSession { session: session.clone() }).await?.info.settings.folders;
                    settings.folders = Some(folders::joined(before.unwrap_or_default(), added));
                }
                client.call(UpdateSession { session, settings, ..Default::default() }).await?
            }
            None => {
                let (cwd, agent) = (folder(self.cwd.as_deref())?, Agent { name: self.agent, ..Agent::default() });
                client.call(CreateSession { cwd, settings, agent, ..Default::default() }).await?
            }
        };
        let prompt = Prompt { session: session.id.clone(), ..prompt };
        let turn = async { client.prompt(mentions::keep_known(client, prompt).await?).await }.await;
        if existing.is_none() && matches!(turn, Err(agent_sdk::Error::Failed(_))) {
            // The refusal matters more than the empty session that may be left.
            client.call(DeleteSession { session: session.id }).await.ok();
        }
        Ok(turn?)
    }
}

/// Ctrl-C at a prompt of `ssh` makes the connecting fail, and the signal can be heard just after that.
async fn connect_or_linger() -> Result<Client> {
    let client = connect().await;
    if client.is_err() && computer::host().is_some() {
        tokio::time::sleep(SIGNAL_WAIT).await;
    }
    client
}

/// Why there is no outcome.
#[derive(derive_more::From)]
pub enum Stop {
    Cli(Error),
    Sdk(agent_sdk::Error),
}

pub struct Ended {
    pub outcome: Outcome,
    /// The reason, if the turn was stopped from here.
    pub stopped: Option<Exit>,
}

async fn follow(
    mut turn: Turn,
    mut approver: Approver,
    mut progress: Progress,
    interrupts: &mut Interrupts,
    timeout: Option<Duration>,
) -> std::result::Result<Ended, Stop> {
    let mut deadline = std::pin::pin!(tokio::time::sleep(timeout.unwrap_or_default()));
    let mut stopped = None;
    loop {
        let reason = tokio::select! {
            event = turn.next() => {
                let Some(event) = event.inspect_err(|error| explain_loss(error, turn.session()))? else { break };
                progress.show(&event)?;
                if matches!(event.body, EventBody::UserMessage { .. }) {
                    approver.catch_up(&event.session).await?;
                }
                approver.note(&event);
                continue;
            }
            line = approver.typed() => {
                approver.answer(line, crate::screen::terminated()).await?;
                continue;
            }
            () = interrupts.next() => Exit::Interrupted,
            () = &mut deadline, if timeout.is_some() && stopped.is_none() => Exit::Limit,
        };
        if stopped.replace(reason).is_some() {
            return Err(Error::new(Exit::Interrupted, "").into());
        }
        turn.cancel().await?;
    }
    let outcome = turn.finish().await?;
    // A job's question outlasts the turn, and the person may be typing the answer.
    if stopped.is_none() && approver.is_asking() {
        tokio::select! {
            settled = approver.settle(&outcome.session) => settled?,
            () = interrupts.next() => {}
            () = &mut deadline, if timeout.is_some() => {}
        }
    }
    if approver.is_asking() {
        note!("\n{}", approve::left_open(&outcome.session));
    }
    Ok(Ended { outcome, stopped })
}

pub fn explain_loss(error: &agent_sdk::Error, session: &SessionId) {
    if computer::host().is_some() && matches!(error, agent_sdk::Error::Unavailable(_)) {
        note!("The turn may still be running. To follow it: {} observe {session}", computer::program());
    }
}

fn conclude(Ended { mut outcome, stopped }: Ended, json: bool, wants_json: bool) -> Result {
    if wants_json && outcome.status == TurnStatus::Completed && outcome.output.is_none() {
        let message = "The daemon restarted while the prompt was queued, so the answer was not held to the schema.";
        outcome.status = TurnStatus::Failed;
        outcome.error = Some(Failure::new(ErrorCode::OutputSchema, message));
    }
    if (stopped, outcome.status) == (Some(Exit::Limit), TurnStatus::Cancelled) {
        outcome.status = TurnStatus::Limit;
    }
    if json {
        let mut result = json!(outcome);
        result["type"] = "result".into();
        output::json_line(&result)?;
    } else if outcome.output.is_some() {
        say!("{}", outcome.text)?;
    } else if outcome.status == TurnStatus::Completed && !std::io::stdout().is_terminal() {
        say!("{}", outcome.text.trim_end())?;
    }
    if let Some(flags) = allow_flags(&outcome.refusals).filter(|_| !json) {
        note!("To allow those connections, run again with {flags}");
    }
    let again = format!("Go on with: {} run --session {} …", computer::program(), outcome.session);
    Err(match (outcome.status, outcome.error) {
        (TurnStatus::Completed, _) => return Ok(()),
        (TurnStatus::Limit, Some(failure)) => Error::new(Exit::Limit, format!("{} {again}", failure.message)),
        (_, Some(failure)) => Error::failed(failure.message),
        (TurnStatus::Limit, _) if stopped.is_some() => {
            Error::new(Exit::Limit, format!("Stopped at --timeout. {again}"))
        }
        (TurnStatus::Limit, _) => Error::new(Exit::Limit, format!("Stopped at --max-steps. {again}")),
        (TurnStatus::Cancelled, _) => Error::new(Exit::Interrupted, format!("Stopped. {again}")),
        _ => Error::failed(format!("The daemon ended in the middle of the turn. {again}")),
    })
}

/// The daemon's refusal of a host that it could not ask about names the rule that would allow it.
fn allow_flags(refusals: &[String]) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "@.-_:[]".contains(c);
    let patterns = refusals.iter().flat_map(|refusal| refusal.split(" host(").skip(1));
    let patterns = patterns.filter_map(|rest| Some(rest.split_once(')')?.0));
    // The line is pasted into a shell, and a command chose the name.
    let patterns: BTreeSet<&str> = patterns.filter(|pattern| pattern.chars().all(is_plain)).collect();
    let flags: Vec<String> = patterns.into_iter().map(|pattern| format!("--allow 'host({pattern})'")).collect();
    (!flags.is_empty()).then(|| flags.join(" "))
}

fn prompt_text(words: &str, piped: &str) -> Result<String> {
    let parts: Vec<&str> = [words.trim(), piped.trim_end()].into_iter().filter(|part| !part.is_empty()).collect();
    if parts.is_empty() {
        return Err(Error::new(
            Exit::Usage,
            "There is no prompt. Give one, as in: horon-agent run \"explain this project\"",
        ));
    }
    Ok(parts.join("\n\n"))
}

fn schema(path: &Path) -> Result<Value> {
    let unusable = |cause: &dyn std::fmt::Display| {
        Error::new(Exit::Usage, format!("Cannot use {} as the output schema: {cause}.", path.display()))
    };
    // It may be a pipe, as with `<(…)`.
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(limits::MESSAGE_BYTES as u64).read_to_end(&mut bytes));
    read.map_err(|error| unusable(&error))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    match serde_json::from_str(&text).map_err(|error| unusable(&format!("it is not JSON ({error})")))? {
        schema @ Value::Object(_) => Ok(schema),
        _ => Err(unusable(&"it is not a JSON object")),
    }
}

pub fn image(path: &Path) -> Result<ImageData> {
    let unusable = |cause: &dyn std::fmt::Display| Error::failed(format!("Cannot attach {}: {cause}.", path.display()));
    let found = path.metadata().map_err(|error| unusable(&error))?;
    if !found.is_file() {
        return Err(unusable(&"it is not a regular file"));
    }
    if found.len() > limits::IMAGE_BYTES as u64 {
        return Err(unusable(&format!("it is over the limit of {} MiB", limits::IMAGE_BYTES >> 20)));
    }
    let bytes = std::fs::read(path).map_err(|error| unusable(&error))?;
    Ok(ImageData { data: BASE64_STANDARD.encode(bytes) })
}

fn span(text: &str) -> std::result::Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let span = seconds.or_else(|| text.parse::<jiff::SignedDuration>().ok()?.try_into().ok());
    span.filter(|span| !span.is_zero()).ok_or_else(|| "it must be more than zero seconds, or a span such as 10m".into())
}
