//! What a worker is doing now, which only its own session tells.

use std::collections::HashMap;
use std::sync::Arc;

use agent_sdk::Client;
use harness_api::{Event, EventBody, GetHistory, SessionId};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use super::activity::Phase;
use crate::progress::describe;

/// Enough to find the calls that are running.
const EVENTS_READ: u32 = 10;

/// Tells the screen that a row has changed.
pub type Wake = Arc<Notify>;

pub struct Worker {
    session: SessionId,
    doing: Arc<Mutex<String>>,
    following: Option<AbortOnDropHandle<()>>,
}

#[derive(Default)]
struct Work {
    phase: Phase,
    /// The words of the calls that have not started, by their ids.
    asked: HashMap<String, String>,
    running: Vec<Running>,
}

struct Running {
    id: String,
    words: String,
}

impl Worker {
    /// It asks nothing of the daemon yet, as the history that names it may also have its end.
    pub fn new(session: SessionId) -> Self {
        Self { session, doing: Arc::new(Mutex::new("Starting".into())), following: None }
    }

    pub fn doing(&self) -> String {
        self.doing.lock().clone()
    }

    pub fn follow(&mut self, client: &Client, wake: &Wake) {
        if self.following.is_some() {
            return;
        }
        let client = client.clone();
        let session = self.session.clone();
        let doing = self.doing.clone();
        let wake = wake.clone();
        let tell = move |now: String| {
            if std::mem::replace(&mut *doing.lock(), now.clone()) != now {
                wake.notify_one();
            }
        };
        self.following = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            // Its result comes with its parent's events all the same.
            let Err(error) = listen(client, session, &tell).await;
            tell(format!("Cannot be followed. {error}"));
        })));
    }
}

async fn listen(
    client: Client,
    session: SessionId,
    tell: &impl Fn(String),
) -> Result<std::convert::Infallible, agent_sdk::Error> {
    let page = client.call(GetHistory { session: session.clone(), before: None, limit: Some(EVENTS_READ) }).await?;
    let mut events = client.subscribe(session, Some(page.last_seq)).await?;
    let mut work = Work::default();
    page.events.iter().for_each(|event| work.note(event));
    loop {
        tell(work.running.last().map_or_else(|| work.phase.label(None), |call| call.words.clone()));
        work.note(&events.next().await?);
    }
}

impl Work {
    fn note(&mut self, event: &Event) {
        if let Some(phase) = Phase::after(event) {
            self.phase = phase;
        }
        match &event.body {
            EventBody::AssistantMessage { calls, .. } => {
                self.asked = calls.iter().map(|call| (call.id.clone(), describe(call, &call.words.doing))).collect();
            }
            EventBody::ToolStarted { call, name } => {
                let words = self.asked.remove(call).unwrap_or_else(|| name.clone());
                self.running.push(Running { id: call.clone(), words });
            }
            EventBody::ToolFinished { call, .. } => self.running.retain(|running| running.id != *call),
            _ => {}
        }
    }
}
