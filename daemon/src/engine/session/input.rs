//! What clients put into a session: prompts, changes to the queue, requests for a turn without a message, and their
//! own tools. A prompt or a change to the queue is acknowledged only once it is durable.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use harness_api::{ErrorCode, Failure, ToolRequest};
use session_store::record::{Body, Image, OfferedTool, Prompt, Sources};
use tokio::sync::mpsc;

use super::{Session, TurnHandle, TurnRequest, Writer};
use crate::io::environment::Environment;
use crate::io::failure::{invalid, storage};
use crate::io::secrets::Masker;
use crate::io::threads::on_own_thread;

/// A prompt as it arrives: not yet masked or stored.
#[derive(Default)]
pub struct Message {
    pub id: String,
    pub text: String,
    /// What the model gets in place of `text`.
    pub expanded: Option<String>,
    /// The files whose content is in `expanded`.
    pub files: Vec<PathBuf>,
    /// Each with its media type.
    pub images: Vec<(Vec<u8>, &'static str)>,
    pub steer: bool,
}

/// What is to change about a prompt in the queue.
pub struct QueueEdit {
    /// Its images join those that the prompt has.
    pub rewritten: Option<Message>,
    pub steer: Option<bool>,
    /// How long it is to wait from now.
    pub hold: Option<Duration>,
}

impl Session {
    /// Starts a turn or joins the queue. Gives the seq after which its effects show.
    pub async fn prompt(self: &Arc<Self>, message: Message, request: TurnRequest) -> Result<u64, Failure> {
        let _command = self.commands.lock().await;
        if let Some(after) = self.find_prompt(&message.id)? {
            return Ok(after);
        }
        let steer = message.steer;
        let prompt = self.store_message(message, &self.masker(&request.env)?)?;
        let config = self.check_ready();
        self.acknowledge(|writer| {
            if writer.state().turn.is_none() {
                return self.begin(writer, config, request, Some(Body::User(prompt))).map(Some);
            }
            let id = prompt.id.clone();
            writer.append(vec![Body::Queued { prompt, steer }])?;
            writer.state().queued_requests.insert(id, request);
            Ok(None)
        })
    }

    /// What [`Self::prompt`] gave for this id, if it has been sent before.
    pub async fn earlier_prompt(self: &Arc<Self>, id: &str) -> Result<Option<u64>, Failure> {
        let _command = self.commands.lock().await;
        self.find_prompt(id)
    }

    fn find_prompt(self: &Arc<Self>, id: &str) -> Result<Option<u64>, Failure> {
        self.load()?;
        let seq = self.inspect(|log| log.prompts.get(id).copied())?;
        seq.map(|seq| self.sync().map(|()| seq.saturating_sub(1))).transpose()
    }

    /// Starts a turn without a new message. It takes the first queued prompt, unless it is to keep the queue.
    pub async fn resume(self: &Arc<Self>, request: TurnRequest, keeps_queue: bool) -> Result<u64, Failure> {
        let _command = self.commands.lock().await;
        self.load()?;
        let config = self.check_ready();
        self.acknowledge(|writer| {
            writer.require_idle()?;
            if !keeps_queue && let Some(turn) = self.begin_queued(writer, config.clone(), &request)? {
                return Ok(Some(turn));
            }
            if self.inspect(|log| log.first_prompt.is_none())? {
                return Err(invalid("This session has no message yet."));
            }
            let needs_nudge = !request.compact && !self.inspect(|log| log.owes_reply)?;
            self.begin(writer, config, request, needs_nudge.then(|| Body::Note { text: "Carry on.".into() })).map(Some)
        })
    }

    pub async fn edit_queued(self: &Arc<Self>, id: &str, edit: QueueEdit, env: &Environment) -> Result<(), Failure> {
        let QueueEdit { rewritten, steer, hold } = edit;
        let _command = self.commands.lock().await;
        let rewritten = rewritten.map(|message| self.store_message(message, &self.masker(env)?)).transpose()?;
        self.acknowledge(|writer| {
            let (mut prompt, steered) = writer.queued(id)?;
            let is_only_hold = hold.is_some() && rewritten.is_none() && steer.is_none();
            if let Some(mut rewritten) = rewritten {
                rewritten.images.retain(|image| !prompt.images.contains(image));
                prompt = Prompt { id: prompt.id, images: [prompt.images, rewritten.images].concat(), ..rewritten };
            }
            if !is_only_hold {
                writer.append(vec![Body::Queued { prompt, steer: steer.unwrap_or(steered) }])?;
            }
            if let Some(hold) = hold {
                writer.state().holds.set(id, hold);
            }
            Ok(None)
        })?;
        if let Some(span) = hold.filter(|span| !span.is_zero()) {
            tokio::spawn(self.clone().unpause_queue_after(span));
        }
        self.unpause_queue()
    }

    /// A client that has gone must not hold the queue for good.
    async fn unpause_queue_after(self: Arc<Self>, span: Duration) {
        tokio::time::sleep(span).await;
        let unpaused = on_own_thread(async move {
            let _command = self.commands.lock().await;
            self.unpause_queue()
        });
        if let Err(failure) = unpaused.await.and_then(|unpaused| unpaused) {
            tracing::warn!(%failure, "the queue cannot go on after a hold");
        }
    }

    pub async fn withdraw(self: &Arc<Self>, id: &str) -> Result<(), Failure> {
        let _command = self.commands.lock().await;
        self.acknowledge(|writer| {
            writer.queued(id)?;
            writer.state().queued_requests.remove(id);
            writer.append(vec![Body::Withdrawn { id: id.into() }]).map(|()| None)
        })?;
        self.unpause_queue()
    }

    /// Lets the queue go on, if it has waited only for a hold that is now over.
    fn unpause_queue(self: &Arc<Self>) -> Result<(), Failure> {
        let Some(latest) = self.state.lock().holds.paused_after.clone() else { return Ok(()) };
        self.load()?;
        let config = self.check_ready();
        let advanced = self.acknowledge(|writer| {
            let was_paused = writer.state().holds.paused_after.take().is_some();
            Ok(if was_paused { self.advance_queue(writer, config, &latest) } else { None })
        });
        advanced.map(drop)
    }

    /// Whether the running turn or a queued prompt has brought rules or servers of its own.
    pub fn has_grants(&self) -> bool {
        let state = self.state.lock();
        let mut requests = state.turn.iter().map(|running| &running.request).chain(state.queued_requests.values());
        requests.any(|request| !request.options.allow.is_empty() || !request.options.mcp_servers.is_empty())
    }

    /// Records the tools that a client offers, so that the model's tool list holds across a reload. Gives the requests
    /// for them, which end when a later offer has taken over and their calls have ended.
    pub async fn offer(
        self: &Arc<Self>,
        tools: Vec<OfferedTool>,
    ) -> Result<mpsc::UnboundedReceiver<ToolRequest>, Failure> {
        let _command = self.commands.lock().await;
        self.load()?;
        let (client, requests) = mpsc::unbounded_channel();
        let client = (!tools.is_empty()).then_some(client);
        if self.inspect(|log| log.offered != tools)? {
            self.record(Body::Offered { tools })?;
        }
        self.tool_client.connect(client);
        Ok(requests)
    }

    /// Makes a change and syncs it. A turn that the change has opened runs meanwhile, and fails if the sync does. None of
    /// its calls can have had an effect by then, as each of them syncs first.
    fn acknowledge(
        &self,
        change: impl FnOnce(&mut Writer<'_>) -> Result<Option<TurnHandle>, Failure>,
    ) -> Result<u64, Failure> {
        let mut writer = self.writer();
        let after = writer.status()?.summary.last_seq;
        let opened = change(&mut writer)?;
        drop(writer);
        self.sync().inspect_err(|failure| opened.iter().for_each(|turn| turn.fail(failure)))?;
        Ok(after)
    }

    fn store_message(&self, message: Message, masker: &Masker) -> Result<Prompt, Failure> {
        let blobs = &self.workspace.blobs;
        let store = |(bytes, kind): (Vec<u8>, &str)| Ok(Image { blob: blobs.put(&bytes)?, media_type: kind.into() });
        let images = message.images.into_iter().map(store).collect::<Result<_, _>>().map_err(storage)?;
        let masked = masker.mask(&message.text);
        let (expanded, secrets) = match message.expanded.map(|text| masker.mask(&text)) {
            Some(expanded) => (Some(expanded.text), expanded.secrets),
            None => (None, masked.secrets),
        };
        let sources = Sources { files: message.files, secrets };
        Ok(Prompt { id: message.id, text: masked.text, expanded, images, sources })
    }
}

impl Writer<'_> {
    /// A prompt in the queue, and whether it steers.
    fn queued(&self, id: &str) -> Result<(Prompt, bool), Failure> {
        let gone = "That message is no longer in the queue: it was sent or removed.";
        let found = self.status()?.summary.queue.into_iter().find(|(prompt, _)| prompt.id == id);
        found.ok_or_else(|| Failure::new(ErrorCode::NotFound, gone))
    }
}
