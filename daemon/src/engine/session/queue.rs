//! Takes prompts out of the queue. A prompt that has waited gets nothing that was granted to a later one: no allow rule,
//! no MCP server and no wider mode.

use std::collections::HashMap;
use std::sync::Arc;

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

impl TurnHandle {
    /// Moves the prompts that wait to steer the turn into its conversation.
    pub fn take_steering(&self) -> Result<(), Failure> {
        let mut writer = self.writer()?;
        for (prompt, _) in writer.status()?.summary.queue.into_iter().filter(|(_, steer)| *steer) {
            if self.session.inspect(|log| log.waiting.may_steer(&prompt.id, &self.request.options, log.mode))? {
                writer.state().queued_requests.remove(&prompt.id);
                writer.append(vec![Body::User(prompt)])?;
            }
        }
        Ok(())
    }
}

impl Session {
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
