//! `spawn`, `send`, `observe` and `cancel`: working with a session without holding its turn.

use std::path::PathBuf;

use agent_sdk::Client;
use clap::Args;
use harness_api::{
    Activity, Approval, Cancel, CreateSession, Delivery, Event, EventBody, GetHistory, GetSession, Prompt, SessionId,
    SessionInfo, TurnOptions,
};

use super::output::{self, Error, Exit};
use super::progress::Progress;
use super::questions::approve::{self, Approver};
use super::settings::Settings;
use super::{Result, connect, conversation, folder, latest, watch};

#[derive(Args)]
pub struct Spawn {
    /// The session's title
    name: Option<String>,
    /// The folder to work in [default: the current one]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// Work in a new git worktree, on a new branch
    #[arg(long)]
    worktree: bool,
    /// The agent type, as `agents` lists them
    #[arg(long, value_name = "TYPE")]
    agent: Option<String>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args)]
#[command(override_usage = "horon-agent send [OPTIONS] [SESSION] <TEXT>...")]
pub struct Send {
    /// The session, and then the message. A single argument is a message for this folder's latest session
    #[arg(required = true, value_name = "TEXT")]
    words: Vec<String>,
    /// Join the running turn, in place of waiting for its end
    #[arg(long)]
    steer: bool,
}

#[derive(Args)]
pub struct Observe {
    #[arg(help = latest::HELP)]
    session: Option<String>,
    /// End once the session has nothing left to do
    #[arg(long)]
    until_idle: bool,
}

impl Spawn {
    pub async fn perform(self, json: bool) -> Result {
        let cwd = folder(self.cwd.as_deref())?;
        let settings = self.settings.for_daemon()?;
        let agent = harness_api::Agent { name: self.agent, ..Default::default() };
        let create =
            CreateSession { cwd, title: self.name, settings, worktree: self.worktree, agent, ..Default::default() };
        let session = connect().await?.call(create).await?;
        if json { output::json(&session) } else { say!("{}", session.id) }
    }
}

impl Send {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        let (session, text) = match self.words.as_slice() {
            [session, text @ ..] if !text.is_empty() => (SessionId(session.clone()), text.join(" ")),
            lone => (latest_for(&client, &lone.concat()).await?, lone.concat()),
        };
        let prompt = Prompt {
            session,
            id: crate::new_prompt_id(),
            text: text.trim_start().into(),
            resources: crate::mentions::candidates(&text),
            delivery: if self.steer { Delivery::Steer } else { Delivery::Queue },
            // Its questions wait in the daemon for the window or for `observe`.
            options: TurnOptions { interactive: true, ..TurnOptions::default() },
            ..Prompt::default()
        };
        let accepted = client.call(crate::mentions::keep_known(&client, prompt).await?).await?;
        if json { output::json(&accepted) } else { Ok(()) }
    }
}

/// The session for a message that was given alone. An id whose message is missing must not become one.
async fn latest_for(client: &Client, message: &str) -> Result<SessionId> {
    let word = message.trim();
    if word.is_empty() {
        return Err(Error::new(Exit::Usage, "The message is empty."));
    }
    if looks_like_id(word) || latest::is_session(client, word).await? {
        let advice =
            format!("{word} reads as a session, so the message is missing. Give both: horon-agent send SESSION TEXT");
        return Err(Error::new(Exit::Usage, advice));
    }
    latest::announced(client, false).await
}

/// Also one that is mistyped, or whose session is gone. Ids have no vowels, so that they spell no word.
fn looks_like_id(word: &str) -> bool {
    let is_mixed = word.contains(|c: char| c.is_ascii_digit()) && word.contains(|c: char| c.is_ascii_lowercase());
    let is_of_id = |c: char| c.is_ascii_digit() || c.is_ascii_lowercase() && !"aeiouy".contains(c);
    word.chars().all(is_of_id) && word.len() >= if is_mixed { 3 } else { 8 }
}

impl Observe {
    /// Begins with the latest turn.
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        let session = latest::or_named(&client, self.session).await?;
        if !json && conversation::is_possible() {
            return Box::pin(watch::session::follow(client, session, self.until_idle)).await;
        }
        let page = client.call(GetHistory { session: session.clone(), ..Default::default() }).await?;
        let start = latest_turn(&page.events).first();
        let after = start.and_then(|event| event.seq).map_or(page.last_seq, |seq| seq.saturating_sub(1));
        let mut events = client.subscribe(session.clone(), Some(after)).await?;
        let state = events.state().clone();
        let mut progress = Progress::whole(json);
        let mut approver = Approver::new(client.clone(), !json && Approver::is_possible());
        let replayed = || page.events.iter().filter(|event| event.seq > Some(after));
        if self.until_idle && state.info.activity == Activity::Idle && state.info.last_seq == page.last_seq {
            replayed().try_for_each(|event| progress.show(event))?;
            return leave(&state.info, approver).await;
        }
        // A job may have raised its question before the latest turn.
        let is_replayed = |open: &Approval| {
            replayed().any(|event| matches!(&event.body, EventBody::ApprovalRequested { approval } if approval == open))
        };
        state.approvals.iter().filter(|open| !is_replayed(open)).for_each(|open| approver.add(&state.info.id, open));
        loop {
            let event = tokio::select! {
                event = events.next() => event?,
                line = approver.typed() => {
                    approver.answer(line, std::future::pending()).await?;
                    continue;
                }
            };
            progress.show(&event)?;
            let is_past = event.seq.is_some_and(|seq| seq <= state.info.last_seq);
            match &event.body {
                EventBody::ApprovalRequested { approval } if is_past && !state.approvals.contains(approval) => {}
                EventBody::TurnEnded { .. } if self.until_idle => {
                    if let Some(info) = idle_since(&client, &event).await? {
                        return leave(&info, approver).await;
                    }
                }
                _ => approver.note(&event),
            }
        }
    }
}

/// The events from the start of the latest turn on, or all of them if that is earlier.
pub fn latest_turn(events: &[Event]) -> &[Event] {
    &events[events.iter().rposition(|event| matches!(event.body, EventBody::TurnStarted { .. })).unwrap_or(0)..]
}

/// The session, if it is idle and this was the end of its latest turn.
pub async fn idle_since(client: &Client, end: &Event) -> Result<Option<SessionInfo>> {
    let session = end.session.clone();
    let info = client.call(GetSession { session: session.clone() }).await?.info;
    let latest = client.call(GetHistory { session, limit: Some(20), before: None }).await?.events;
    let is_later_end = |event: &Event| matches!(event.body, EventBody::TurnEnded { .. }) && event.seq > end.seq;
    Ok((info.activity == Activity::Idle && !latest.iter().any(is_later_end)).then_some(info))
}

/// An idle session can still have a job's question. A script is told of it, and is not kept waiting.
async fn leave(session: &SessionInfo, mut approver: Approver) -> Result {
    if approver.is_enabled() {
        return approver.settle(&session.id).await;
    }
    if session.questions > 0 {
        note!("{}", approve::left_open(&session.id));
    }
    Ok(())
}

pub async fn cancel(session: Option<String>) -> Result {
    let client = connect().await?;
    let session = latest::or_named(&client, session).await?;
    Ok(client.call(Cancel { session, prompt: None }).await.map(drop)?)
}
