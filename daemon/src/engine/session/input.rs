//! What clients put into a session: prompts, changes to the queue, and requests for a turn without a message.
//! Each is acknowledged only once it is durable.

use std::sync::Arc;

use harness_api::{ErrorCode, Failure};
use session_store::record::{Body, Image, Prompt, Sources};

use super::{Brief, Session, State};
use crate::io::failure::{blocking, invalid, storage};
use crate::io::secrets::Masker;

/// A prompt as it arrives: not yet masked or stored.
pub struct Message {
    pub id: String,
    pub text: String,
    /// Each with its media type.
    pub images: Vec<(Vec<u8>, &'static str)>,
    pub steer: bool,
}

impl Session {
    /// Starts a turn or joins the queue. Gives the seq after which its effects show.
    pub async fn prompt(self: &Arc<Self>, message: Message, brief: Brief) -> Result<u64, Failure> {
        let _command = self.commands.lock().await;
        self.load().await?;
        if let Some(seq) = self.recall(|memory| memory.prompts.get(&message.id).copied())? {
            return self.sync().await.map(|()| seq.saturating_sub(1));
        }
        let (session, env, steer) = (self.clone(), brief.env.clone(), message.steer);
        let prompt = blocking(move || session.store_message(message, &session.masker(&env)?)).await?;
        self.acknowledge(|state| {
            if state.turn.is_none() {
                return self.begin(state, brief, Some(Body::User(prompt))).map(|()| true);
            }
            let id = prompt.id.clone();
            self.append(state, vec![Body::Queued { prompt, steer }])?;
            state.briefs.insert(id, brief);
            Ok(false)
        })
        .await
    }

    /// Starts a turn without a new message.
    pub async fn resume(self: &Arc<Self>, brief: Brief) -> Result<u64, Failure> {
        let _command = self.commands.lock().await;
        self.load().await?;
        self.acknowledge(|state| {
            self.require_idle(state)?;
            if !brief.compact && self.begin_queued(state, &brief)? {
                return Ok(true);
            }
            let memory = state.memory()?;
            if memory.first_prompt.is_none() {
                return Err(invalid("This session has no message yet."));
            }
            let nudge = (!brief.compact && !memory.owes_reply).then(|| Body::Note { text: "Carry on.".into() });
            self.begin(state, brief, nudge).map(|()| true)
        })
        .await
    }

    pub async fn edit_queued(
        self: &Arc<Self>,
        id: &str,
        text: Option<String>,
        steer: Option<bool>,
        env: &crate::io::environment::Environment,
    ) -> Result<(), Failure> {
        let _command = self.commands.lock().await;
        let (session, env) = (self.clone(), env.clone());
        let masked = blocking(move || text.map(|text| Ok(session.masker(&env)?.mask(&text))).transpose()).await?;
        self.acknowledge(|state| {
            let (mut prompt, steered) = self.queued(state, id)?;
            if let Some(masked) = masked {
                prompt.text = masked.text;
                prompt.sources.secrets = masked.secrets;
            }
            self.append(state, vec![Body::Queued { prompt, steer: steer.unwrap_or(steered) }]).map(|()| false)
        })
        .await
        .map(drop)
    }

    pub async fn withdraw(self: &Arc<Self>, id: &str) -> Result<(), Failure> {
        let _command = self.commands.lock().await;
        self.acknowledge(|state| {
            self.queued(state, id)?;
            state.briefs.remove(id);
            self.append(state, vec![Body::Withdrawn { id: id.into() }]).map(|()| false)
        })
        .await
        .map(drop)
    }

    /// Hides the secrets of this session's project and of a client's environment.
    pub fn masker(&self, env: &crate::io::environment::Environment) -> Result<Masker, Failure> {
        let config = self.daemon.config.get()?;
        let project = self.project();
        Ok(Masker::new(
            &self.workspace.secrets,
            &project.root,
            &self.created.cwd,
            env,
            &config.key_variables(),
            &self.daemon.credentials.known(),
        ))
    }

    /// Makes a change and syncs it. `change` says whether it opened a turn, which then runs.
    async fn acknowledge(
        self: &Arc<Self>,
        change: impl FnOnce(&mut State) -> Result<bool, Failure>,
    ) -> Result<u64, Failure> {
        let (after, opened) = {
            let mut state = self.state.lock();
            (self.glance_at(&state)?.summary.last_seq, change(&mut state)?)
        };
        let turn = opened.then(|| self.drive());
        let synced = self.sync().await;
        if let (Some(turn), Err(failure)) = (turn, &synced) {
            // This fails if the turn is over already.
            turn.try_send(failure.clone()).ok();
        }
        synced.map(|()| after)
    }

    fn queued(&self, state: &State, id: &str) -> Result<(Prompt, bool), Failure> {
        let gone =
            || Failure::new(ErrorCode::NotFound, "That message is no longer in the queue: it was sent or removed.");
        self.glance_at(state)?.summary.queue.into_iter().find(|(prompt, _)| prompt.id == id).ok_or_else(gone)
    }

    fn store_message(&self, message: Message, masker: &Masker) -> Result<Prompt, Failure> {
        let blobs = self.daemon.store.blobs(&self.id);
        let store = |(bytes, kind): (Vec<u8>, &str)| Ok(Image { blob: blobs.put(&bytes)?, media_type: kind.into() });
        let images = message.images.into_iter().map(store).collect::<Result<_, _>>().map_err(storage)?;
        let masked = masker.mask(&message.text);
        let sources = Sources { files: Vec::new(), secrets: masked.secrets };
        Ok(Prompt { id: message.id, text: masked.text, images, sources })
    }
}
