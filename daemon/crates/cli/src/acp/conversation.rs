//! A session that the editor has open, and its prompts. What they bring about reaches the editor through the relay.

use std::collections::BTreeMap;
use std::sync::Arc;

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::{SessionConfigOption, StopReason};
use agent_sdk::{Client, Outcome};
use harness_api::{
    Cancel, ErrorCode, McpServer, Mode, Prompt, SessionId, Settings, TurnOptions, TurnStatus, UpdateSession,
};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::errors::{error, refusal};
use super::menus::Menus;
use super::relay::{Relay, Shared};
use super::session_id;

pub struct Conversation {
    client: Client,
    session: SessionId,
    servers: BTreeMap<String, McpServer>,
    shared: Arc<Shared>,
    prompts: TaskTracker,
    /// Cancels the prompts made so far.
    cancel: Mutex<CancellationToken>,
    relaying: AbortOnDropHandle<Result<()>>,
}

impl Conversation {
    /// The runtime has one thread, so the relay says nothing before the request that opened it is answered.
    pub fn new(
        relay: Relay,
        menus: Menus,
        shown: Vec<SessionConfigOption>,
        servers: BTreeMap<String, McpServer>,
    ) -> Self {
        let shared = relay.shared.clone();
        Self {
            client: relay.client.clone(),
            session: session_id(&relay.id),
            servers,
            shared: relay.shared.clone(),
            prompts: TaskTracker::new(),
            cancel: Mutex::default(),
            relaying: AbortOnDropHandle::new(tokio::spawn(async move {
                tokio::try_join!(relay.follow(), menus.follow(&shared.stale, shown)).map(drop)
            })),
        }
    }

    /// For when another relay takes over. Prompts under way are still answered.
    pub fn stop_relaying(&self) {
        self.relaying.abort();
        self.shared.progress.send_modify(|progress| progress.seq = u64::MAX);
    }

    pub async fn set_mode(&self, mode: Mode) -> Result<()> {
        let settings = Settings { mode: Some(mode), ..Settings::default() };
        let update = UpdateSession { session: self.session.clone(), settings, ..UpdateSession::default() };
        self.client.call(update).await.map(drop).map_err(refusal)
    }

    /// A cancel that comes after this call counts, even if the future has not been polled yet.
    pub fn prompt(self: Arc<Self>, content: Prompt) -> impl Future<Output = Result<StopReason>> + use<> {
        let id = crate::new_prompt_id();
        let options = TurnOptions { interactive: true, mcp_servers: self.servers.clone(), ..TurnOptions::default() };
        let prompt = Prompt { session: self.session.clone(), id: id.clone(), options, ..content };
        let cancel = self.cancel.lock().clone();
        self.shared.own_prompts.lock().insert(id);
        self.prompts.clone().track_future(async move {
            let prompt = crate::mentions::keep_known(&self.client, prompt).await.map_err(refusal)?;
            let outcome = self.take_turn(prompt, &cancel).await.map_err(refusal)?;
            match (outcome.status, outcome.error) {
                // The protocol wants this answer to a cancel, whatever else became of the turn.
                _ if cancel.is_cancelled() => Ok(StopReason::Cancelled),
                (TurnStatus::Completed, _) => Ok(StopReason::EndTurn),
                (TurnStatus::Cancelled, _) => Ok(StopReason::Cancelled),
                // The protocol has no stop reason for a limit on cost, so that is an error, whose words the editor shows.
                (TurnStatus::Limit, None) => Ok(StopReason::MaxTurnRequests),
                (_, Some(failure)) => Err(error(failure.code, failure.message)),
                _ => Err(error(ErrorCode::Internal, "The daemon ended in the middle of the turn. Prompt it to go on.")),
            }
        })
    }

    /// Without a prompt of the editor's, this stops the turn that it is watching.
    pub async fn cancel(&self) -> Result<()> {
        self.cancel_own_turns();
        if self.prompts.is_empty() && !self.shared.progress.borrow().paused {
            self.client.call(Cancel { session: self.session.clone(), prompt: None }).await.map_err(refusal)?;
        }
        Ok(())
    }

    pub fn cancel_own_turns(&self) {
        std::mem::take(&mut *self.cancel.lock()).cancel();
    }

    /// Returns once the editor has been sent all of the turn.
    async fn take_turn(&self, prompt: Prompt, cancel: &CancellationToken) -> Result<Outcome, agent_sdk::Error> {
        let mut turn = self.client.prompt(prompt).await?;
        self.shared.progress.send_modify(|progress| progress.paused = false);
        let mut end = 0;
        let mut cancelled = false;
        loop {
            tokio::select! {
                event = turn.next() => match event? {
                    Some(event) => end = event.seq.unwrap_or(end),
                    None => break,
                },
                () = cancel.cancelled(), if !cancelled => {
                    cancelled = true;
                    turn.cancel().await?;
                }
            }
        }
        // It cannot fail, as this holds the sender.
        self.shared.progress.subscribe().wait_for(|progress| progress.seq >= end || progress.paused).await.ok();
        turn.finish().await
    }
}
