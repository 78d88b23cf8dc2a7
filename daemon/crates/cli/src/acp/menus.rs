//! Keeps an editor's pickers and its list of `/` commands current, without holding up the conversation.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::{self as acp, AvailableCommand, SessionUpdate as Update};
use agent_sdk::Client;
use harness_api::{GetCatalog, ListMcpOffers};
use tokio::sync::Notify;

use super::errors::{complain, refusal};
use super::pickers::Pickers;
use super::{Editor, session_id};

/// Each tells that a menu may have changed.
#[derive(Default)]
pub struct Stale {
    pub pickers: Notify,
    pub commands: Notify,
}

pub struct Menus {
    pub client: Client,
    pub editor: Editor,
    pub id: acp::SessionId,
    pub cwd: String,
    pub pickers: Arc<Pickers>,
}

impl Menus {
    /// `shown` are the pickers that the editor has. This ends only with an error, when the editor has gone.
    pub async fn follow(&self, stale: &Stale, shown: Vec<acp::SessionConfigOption>) -> Result<()> {
        tokio::try_join!(self.follow_pickers(&stale.pickers, shown), self.follow_commands(&stale.commands)).map(drop)
    }

    async fn follow_pickers(&self, stale: &Notify, mut shown: Vec<acp::SessionConfigOption>) -> Result<()> {
        let session = session_id(&self.id);
        let mut listings = self.pickers.listings.subscribe();
        loop {
            // A change of mode must not wait for a slow provider's list.
            let now = self.pickers.of(&session, Duration::ZERO).await;
            if let Some(now) = now.inspect_err(complain).ok().filter(|now| *now != shown) {
                shown.clone_from(&now);
                self.send(Update::ConfigOptionUpdate(acp::ConfigOptionUpdate::new(now)))?;
            }
            tokio::select! {
                () = stale.notified() => {}
                Ok(()) = listings.changed() => {}
            }
        }
    }

    async fn follow_commands(&self, stale: &Notify) -> Result<()> {
        let mut shown = Vec::new();
        let mut prompts = Vec::new();
        loop {
            let files = self.of_files().await.inspect_err(complain).unwrap_or_default();
            // A server may be slow to start, so the files' commands go ahead.
            self.offer(&mut shown, [&files, &prompts])?;
            prompts = self.of_servers().await.inspect_err(complain).unwrap_or_default();
            self.offer(&mut shown, [&files, &prompts])?;
            stale.notified().await;
        }
    }

    async fn of_files(&self) -> Result<Vec<AvailableCommand>> {
        let catalog = self.client.call(GetCatalog { cwd: self.cwd.clone() }).await.map_err(refusal)?;
        let commands = catalog.commands.into_iter().map(|it| command(it.name, it.description, it.argument_hint));
        let skills = catalog.skills.into_iter().filter(|skill| !skill.model_only);
        Ok(commands.chain(skills.map(|it| command(it.name, it.description, it.argument_hint))).collect())
    }

    async fn of_servers(&self) -> Result<Vec<AvailableCommand>> {
        let offers = self.client.call(ListMcpOffers { cwd: self.cwd.clone() }).await.map_err(refusal)?;
        Ok(offers.prompts.into_iter().map(|it| command(it.command, it.description, it.argument_hint)).collect())
    }

    fn offer(&self, shown: &mut Vec<AvailableCommand>, lists: [&Vec<AvailableCommand>; 2]) -> Result<()> {
        let mut names = HashSet::new();
        let now: Vec<_> = lists.into_iter().flatten().filter(|command| names.insert(&command.name)).cloned().collect();
        if now == *shown {
            return Ok(());
        }
        shown.clone_from(&now);
        self.send(Update::AvailableCommandsUpdate(acp::AvailableCommandsUpdate::new(now)))
    }

    fn send(&self, update: Update) -> Result<()> {
        self.editor.send_notification(acp::SessionNotification::new(self.id.clone(), update))
    }
}

fn command(name: String, description: String, hint: Option<String>) -> AvailableCommand {
    let input = hint.map(|hint| acp::AvailableCommandInput::Unstructured(acp::UnstructuredCommandInput::new(hint)));
    AvailableCommand::new(name, description).input(input)
}
