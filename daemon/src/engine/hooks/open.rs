//! The sessions that have hooks and are in use. A stored session never ends, so for hooks it starts with a turn, and ends
//! once no turn runs in it and no client follows it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use base::hooks::Event;
use futures_util::future::join_all;
use harness_api::Failure;
use parking_lot::Mutex;
use serde_json::json;
use session_store::SessionId;
use session_store::record::TurnStatus;
use tokio_util::sync::CancellationToken;

use super::runner::{InTurn, Occasion, Runner};
use super::set::HookSet;
use crate::io::idle::Users;
use crate::io::secrets::Masker;
use crate::io::threads::on_own_thread;

/// A session has ended once it has gone unused for this long. A client that only reconnects is back by then.
const UNUSED_LIMIT: Duration = Duration::from_secs(1);
/// How long a daemon that leaves, or a client that deletes a session, waits for the hooks.
const LAST_SECONDS: Duration = Duration::from_secs(5);
/// The reason that hooks are given when the last client has left.
const LEFT: &str = "prompt_input_exit";

#[derive(Default)]
pub struct OpenSessions {
    /// Each root session, with the runner of its latest turn.
    open: Mutex<HashMap<SessionId, Runner>>,
    /// It is shared by the ends that are under way.
    ending: tokio::sync::RwLock<()>,
}

pub struct Joined {
    pub runner: Runner,
    /// Whether the session was not in use before this turn.
    pub is_first: bool,
    pub warnings: Vec<String>,
}

impl OpenSessions {
    /// Gives a turn its hooks. A worker's are those of the root session's turn.
    pub fn join(self: &Arc<Self>, turn: InTurn, masker: Arc<Masker>) -> Result<Joined, Failure> {
        let session = turn.handle.session.clone();
        let earlier = self.open.lock().get(&session.root().id).cloned();
        let is_root = session.created.parent.is_none();
        let set = match &earlier {
            Some(root) if !is_root => root.set.clone(),
            _ => Arc::new(HookSet::load(&session.services, &session.project())?),
        };
        let transcripts = earlier.as_ref().map(|earlier| earlier.transcripts.clone()).unwrap_or_default();
        let request = turn.handle.request.clone();
        let runner = Runner { session, set, request, masker, transcripts, unawaited: Arc::default(), turn: Some(turn) };
        if !is_root {
            return Ok(Joined { runner, is_first: false, warnings: Vec::new() });
        }
        let mut warnings = runner.set.warnings.clone();
        warnings.extend(earlier.iter().flat_map(|earlier| runner.set.losses_since(&earlier.set)));
        let mut is_first = earlier.is_none();
        if !is_first || !runner.set.entries.is_empty() {
            let id = runner.session.id.clone();
            is_first = self.open.lock().insert(id.clone(), Runner { turn: None, ..runner.clone() }).is_none();
            if is_first {
                tokio::spawn(self.clone().end_when_unused(id, runner.session.users()));
            }
        }
        Ok(Joined { runner, is_first, warnings })
    }

    async fn end_when_unused(self: Arc<Self>, id: SessionId, users: Users) {
        loop {
            users.none_for(UNUSED_LIMIT).await;
            let _ending = self.ending.read().await;
            let ended = {
                let mut open = self.open.lock();
                // A turn that has begun meanwhile may have joined already.
                if users.count() > 0 {
                    continue;
                }
                open.remove(&id)
            };
            if let Some(runner) = ended {
                end(runner, LEFT).await;
            }
            return;
        }
    }

    /// Ends a session that is about to be deleted.
    pub async fn end(&self, id: &SessionId) {
        let Some(runner) = self.open.lock().remove(id) else { return };
        runner.session.stop_turn(TurnStatus::Cancelled, None).await;
        tokio::time::timeout(LAST_SECONDS, end(runner, "other")).await.ok();
    }

    /// Ends all for a daemon that leaves, but for those whose turns a successor carries on.
    pub async fn end_all_but(&self, running: &[SessionId]) {
        let ended: Vec<_> = self.open.lock().extract_if(|id, _| !running.contains(id)).collect();
        let ends = join_all(ended.into_iter().map(|(_, runner)| end(runner, "other")));
        tokio::time::timeout(LAST_SECONDS, async { tokio::join!(ends, self.ending.write()) }).await.ok();
    }
}

async fn end(runner: Runner, reason: &'static str) {
    if !runner.set.has(Event::SessionEnd) {
        return;
    }
    let _awake = runner.session.services.lifecycle.stay_awake();
    let ran = on_own_thread(async move {
        let key = format!("end {}", session_store::now());
        let occasion = Occasion { key, fields: json!({ "reason": reason }), ..Occasion::default() };
        let hooks = async {
            for entry in runner.set.of(Event::SessionEnd).filter(|entry| entry.matcher.matches(&[reason])) {
                runner.run(entry, &occasion, &CancellationToken::new()).await?;
            }
            Ok(())
        };
        // The scan of a large project could use up the last seconds.
        if reason == LEFT { runner.tracking(Event::SessionEnd, None, hooks).await } else { hooks.await }
    });
    if let Err(failure) = ran.await.flatten() {
        tracing::warn!(%failure, "a session's last hooks are not recorded");
    }
}
