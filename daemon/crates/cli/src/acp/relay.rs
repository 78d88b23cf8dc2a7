//! Follows one session for the editor: all that happens in it, whoever prompted, and its questions.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::{self as acp, ContentChunk, RequestPermissionOutcome, SessionUpdate as Update};
use agent_sdk::{Client, Subscription};
use harness_api::{AnswerApproval, Approval, Cancel, Decision, ErrorCode, EventBody, GetBlob, Image, Mode, Subject};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::errors::{complain, refusal};
use super::forms::{Form, Refused, ServerForm};
use super::menus::Stale;
use super::meter::Meter;
use super::updates::{self, Updates};
use super::{Editor, questions, session_id};

/// What a relay and the editor's prompts tell each other.
#[derive(Default)]
pub struct Shared {
    /// The ids of the editor's prompts whose turns have not been relayed yet. It has their text already.
    pub own_prompts: Mutex<HashSet<String>>,
    pub progress: watch::Sender<Progress>,
    pub stale: Stale,
}

#[derive(Default)]
pub struct Progress {
    /// The editor has been sent all up to this event.
    pub seq: u64,
    /// The daemon was stopped or is out of reach. Following it would start it, so that waits for a prompt.
    pub paused: bool,
}

/// What an editor has said that it can show.
#[derive(Clone, Copy, Default)]
pub struct Shows {
    pub notices: bool,
    pub forms: bool,
}

pub struct Relay {
    pub client: Client,
    pub id: acp::SessionId,
    pub shared: Arc<Shared>,
    editor: Editor,
    events: Subscription,
    updates: Updates,
    meter: Meter,
    /// Whether the editor prompted the running turn.
    own_turn: bool,
    has_forms: bool,
    questions: HashMap<String, Question>,
}

struct Question {
    has_own_card: bool,
    is_of_host: bool,
    /// Dropping it withdraws the request from the editor.
    _asking: AbortOnDropHandle<()>,
}

impl Relay {
    pub async fn start(client: Client, editor: Editor, id: acp::SessionId, shows: Shows) -> Result<Self> {
        let events = client.subscribe(session_id(&id), None).await.map_err(refusal)?;
        let updates = Updates::new(events.state(), shows.notices);
        let meter = Meter::new(events.state());
        let (shared, questions) = Default::default();
        Ok(Self {
            client,
            id,
            shared,
            editor,
            events,
            updates,
            meter,
            own_turn: false,
            has_forms: shows.forms,
            questions,
        })
    }

    pub fn cwd(&self) -> &str {
        &self.events.state().info.cwd
    }

    pub fn mode(&self) -> Mode {
        self.updates.mode
    }

    /// Sends the conversation up to where the subscription begins.
    pub async fn replay(&mut self) -> Result<()> {
        let end = Some(self.events.state().info.last_seq);
        let session = self.client.open_session(self.id.to_string()).await.map_err(refusal)?;
        for event in session.history().await.map_err(refusal)?.into_iter().filter(|event| event.seq <= end) {
            match &event.body {
                EventBody::UserMessage { text, images, .. } => self.send_prompt(text, images).await?,
                // The answer to the request carries the mode.
                EventBody::SettingsChanged { .. } => {}
                body => self.send_updates(body)?,
            }
        }
        // The meter began with the sum of all that was replayed.
        self.meter.update().map_or(Ok(()), |update| self.send(update))
    }

    /// Ends only with an error, when the editor has gone.
    pub async fn follow(mut self) -> Result<()> {
        for approval in self.events.state().approvals.clone() {
            self.ask(&approval)?;
        }
        let mut progress = self.shared.progress.subscribe();
        loop {
            match self.events.next().await {
                Ok(event) => {
                    self.relay(&event.body).await?;
                    self.shared.progress.send_modify(|progress| progress.seq = event.seq.unwrap_or(progress.seq));
                }
                Err(error) => {
                    complain(&refusal(error));
                    self.shared.progress.send_modify(|progress| progress.paused = true);
                    // It cannot fail, as this holds the sender.
                    progress.wait_for(|progress| !progress.paused).await.ok();
                }
            }
        }
    }

    async fn relay(&mut self, body: &EventBody) -> Result<()> {
        match body {
            EventBody::UserMessage { id, text, images, .. } => {
                let own = self.shared.own_prompts.lock().remove(id);
                self.own_turn |= own;
                if !own {
                    self.send_prompt(text, images).await?;
                }
            }
            EventBody::ApprovalRequested { approval } => self.ask(approval)?,
            EventBody::ApprovalResolved { approval, decision } => {
                let closed = self.questions.remove(approval);
                if closed.is_some_and(|question| question.has_own_card) {
                    let allowed = matches!(decision, Some(Decision::Allow | Decision::Always));
                    let status = if allowed { acp::ToolCallStatus::Completed } else { acp::ToolCallStatus::Failed };
                    self.send(updates::card(approval, acp::ToolCallUpdateFields::new().status(status)))?;
                }
            }
            EventBody::SettingsChanged { .. } => self.shared.stale.pickers.notify_one(),
            EventBody::TurnEnded { .. } => {
                self.own_turn = false;
                self.shared.stale.commands.notify_one();
                self.questions.retain(|_, question| question.is_of_host);
            }
            _ => {}
        }
        self.send_updates(body)?;
        self.meter.note(body).map_or(Ok(()), |update| self.send(update))
    }

    fn ask(&mut self, approval: &Approval) -> Result<()> {
        if self.questions.contains_key(&approval.id) {
            return Ok(());
        }
        let has_own_card = questions::has_own_card(approval);
        let is_of_host = crate::questions::dialogue::is_of_host(approval);
        if has_own_card {
            self.send(Update::ToolCall(questions::card(approval)))?;
        }
        let client = self.client.clone();
        let editor = self.editor.clone();
        let own_turn = self.own_turn;
        let id = self.id.clone();
        let asked = approval.clone();
        let has_forms = self.has_forms;
        let asking = tokio::spawn(async move {
            let session = session_id(&id);
            let send =
                |answer| client.call(AnswerApproval { session: session.clone(), approval: asked.id.clone(), ..answer });
            let mut refused = None;
            let done = loop {
                let answer = match put(&editor, &id, &asked, has_forms, refused.as_ref()).await {
                    Ok(Some(answer)) => answer,
                    // The question stays open for another client, or for the editor's next start.
                    _ if !own_turn || editor.is_incoming_closed() => return,
                    // A host's question can outlast its turn, and must not cancel a later one.
                    Ok(None) if !is_of_host => {
                        break client.call(Cancel { session: session.clone(), prompt: None }).await;
                    }
                    _ => AnswerApproval::default(),
                };
                let done = send(answer.clone()).await;
                refused = done.as_ref().err().and_then(|error| Refused::of(answer, error, refused.take()));
                if refused.is_none() {
                    break done;
                }
            };
            // Another client may have answered first.
            if let Some(error) = done.err().filter(|error| error.code() != Some(ErrorCode::NotFound)) {
                complain(&refusal(error));
            }
        });
        let question = Question { has_own_card, is_of_host, _asking: AbortOnDropHandle::new(asking) };
        self.questions.insert(approval.id.clone(), question);
        Ok(())
    }

    async fn send_prompt(&self, text: &str, images: &[Image]) -> Result<()> {
        self.send(Update::UserMessageChunk(ContentChunk::new(text.into())))?;
        for Image { blob, media_type } in images {
            let content = match self.client.call(GetBlob { session: session_id(&self.id), blob: blob.clone() }).await {
                Ok(blob) => acp::ContentBlock::Image(acp::ImageContent::new(blob.data, media_type)),
                Err(error) => format!("\n(An image cannot be shown. {error})").into(),
            };
            self.send(Update::UserMessageChunk(ContentChunk::new(content)))?;
        }
        Ok(())
    }

    fn send_updates(&mut self, body: &EventBody) -> Result<()> {
        self.updates.of(body).into_iter().try_for_each(|update| self.send(update))
    }

    fn send(&self, update: Update) -> Result<()> {
        self.editor.send_notification(acp::SessionNotification::new(self.id.clone(), update))
    }
}

/// Gives the answer without its address, or None if the person cancelled.
async fn put(
    editor: &Editor,
    session: &acp::SessionId,
    asked: &Approval,
    has_forms: bool,
    refused: Option<&Refused>,
) -> Result<Option<AnswerApproval>> {
    if has_forms && let Subject::Form { server, message, fields } = &asked.subject {
        return ServerForm { editor, session, server, message, fields }.ask(refused).await.map(Some);
    }
    if let Subject::Questions { questions } = &asked.subject {
        let form = Form { editor, session, call: &asked.call, questions };
        return if has_forms { form.ask_at_once().await.map(Some) } else { form.ask_one_by_one().await };
    }
    Ok(match editor.send_request(questions::request(session.clone(), asked)).block_task().await?.outcome {
        RequestPermissionOutcome::Selected(selected) => Some(questions::answer(asked, &selected.option_id)),
        _ => None,
    })
}
