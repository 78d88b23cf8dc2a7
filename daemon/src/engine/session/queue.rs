//! Takes prompts out of the queue. A prompt that has waited gets nothing that was granted to a later one: no allow rule,
//! no MCP server and no wider mode.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::config::Config;
use harness_api::{Failure, TurnOptions};
use session_store::record::{Body, Mode};

use super::{Session, TurnHandle, TurnRequest, Writer};

/// What the log says of the prompts in the queue, by id.
#[derive(Default)]
pub(super) struct Waiting(HashMap<String, Terms>);

struct Terms {
    /// The session's mode when the prompt was queued or last edited.
    mode: Mode,
    /// Whether a later prompt has come in a wider mode. Without one, a change of mode is meant for the queue too.
    overtaken: bool,
    /// Whether the turn that ran at that time still runs.
    same_turn: bool,
}

impl Waiting {
    /// `mode` is that of the session's settings.
    pub fn apply(&mut self, body: &Body, mode: Mode) {
        match body {
            Body::Queued { prompt, .. } => {
                self.note_prompt(&prompt.id, mode);
                self.0.insert(prompt.id.clone(), Terms { mode, overtaken: false, same_turn: true });
            }
            Body::User(prompt) => {
                self.note_prompt(&prompt.id, mode);
                self.0.remove(&prompt.id);
            }
            Body::Withdrawn { id } => drop(self.0.remove(id)),
            Body::TurnStarted { .. } => self.0.values_mut().for_each(|terms| terms.same_turn = false),
            _ => {}
        }
    }

    fn note_prompt(&mut self, id: &str, mode: Mode) {
        if !self.0.contains_key(id) {
            self.0.values_mut().for_each(|terms| terms.overtaken |= mode > terms.mode);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The mode that a prompt runs in while the session is in `mode`.
    pub fn mode_of(&self, id: &str, mode: Mode) -> Mode {
        self.0.get(id).filter(|terms| terms.overtaken).map_or(mode, |terms| terms.mode.min(mode))
    }

    /// A prompt steers the turn that it was sent to, and a later one only if it gains nothing by that.
    fn may_steer(&self, id: &str, turn: &TurnOptions, mode: Mode) -> bool {
        let has_grants = !turn.allow.is_empty() || !turn.mcp_servers.is_empty();
        self.0.get(id).is_none_or(|terms| terms.same_turn) || !has_grants && self.mode_of(id, mode) == mode
    }
}

/// The prompts that somebody is rewriting, which must not leave half edited.
#[derive(Default)]
pub(super) struct Holds {
    /// When each hold lapses, by prompt id.
    until: HashMap<String, Instant>,
    /// The request of the turn that would have had a successor but for a hold.
    pub paused_after: Option<TurnRequest>,
}

impl Holds {
    pub fn set(&mut self, id: &str, span: Duration) {
        let now = Instant::now();
        self.until.insert(id.into(), now + span);
        self.until.retain(|_, until| *until > now);
    }

    fn has(&self, id: &str) -> bool {
        self.until.get(id).is_some_and(|until| *until > Instant::now())
    }
}

impl TurnHandle {
    /// Moves the prompts that wait to steer the turn into its conversation.
    pub fn take_steering(&self) -> Result<(), Failure> {
        let mut writer = self.writer()?;
        for (prompt, _) in writer.status()?.summary.queue.into_iter().filter(|(_, steer)| *steer) {
            if writer.state().holds.has(&prompt.id) {
                break;
            }
            if self.session.inspect(|log| log.waiting.may_steer(&prompt.id, &self.request.options, log.mode))? {
                writer.state().queued_requests.remove(&prompt.id);
                writer.append(vec![Body::User(prompt)])?;
            }
        }
        Ok(())
    }
}

impl Session {
    /// Follows the completed turn of `latest` with the first queued prompt, unless that is held. If it cannot begin, the
    /// log says why.
    pub(super) fn advance_queue(
        self: &Arc<Self>,
        writer: &mut Writer<'_>,
        config: Result<Arc<Config>, Failure>,
        latest: &TurnRequest,
    ) -> Option<TurnHandle> {
        let first = writer.status().ok().and_then(|status| status.summary.queue.into_iter().next());
        if first.is_some_and(|(prompt, _)| writer.state().holds.has(&prompt.id)) {
            writer.state().holds.paused_after = Some(latest.clone());
            return None;
        }
        self.begin_queued(writer, config, latest).unwrap_or_else(|failure| {
            let text = format!("The queued message is still waiting: {failure}");
            if let Err(unsaved) = writer.append(vec![Body::Warning { text }]) {
                tracing::warn!(session = %self.id, %failure, %unsaved, "the queue cannot go on");
            }
            None
        })
    }

    /// Opens a turn for the first queued prompt, if there is one. A queue outlives the daemon and its clients'
    /// environments do not, so the prompt may have to borrow that of `latest`.
    pub(super) fn begin_queued(
        self: &Arc<Self>,
        writer: &mut Writer<'_>,
        config: Result<Arc<Config>, Failure>,
        latest: &TurnRequest,
    ) -> Result<Option<TurnHandle>, Failure> {
        let Some((prompt, _)) = writer.status()?.summary.queue.into_iter().next() else { return Ok(None) };
        let id = prompt.id.clone();
        let request = writer.state().queued_requests.get(&id).cloned().unwrap_or_else(|| {
            let TurnOptions { interactive, questions, max_steps, .. } = latest.options;
            let options = TurnOptions { interactive, questions, max_steps, ..TurnOptions::default() };
            TurnRequest { env: latest.env.clone(), options, compact: false }
        });
        let turn = self.begin(writer, config, request, Some(Body::User(prompt)))?;
        writer.state().queued_requests.remove(&id);
        Ok(Some(turn))
    }
}
