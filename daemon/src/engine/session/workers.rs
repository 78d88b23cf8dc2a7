//! Sessions that work for another. A worker runs the same loop on a log of its own, and whatever of it concerns the
//! person (questions, edits, refusals, cost) is copied to its parent's log as it is recorded, and so on up to the root.
//!
//! A worker's state may be locked while its parent's is taken, never the other way round.

use std::sync::Arc;

use futures_util::future::join_all;
use harness_api::Failure;
use session_store::record::{Agent, Approval, Body, Created, Route, Settings, TurnStatus};

use super::{Memory, Session};
use crate::io::failure::{invalid, storage};

/// How many workers one turn may start: of a person's session, and of its workers. Theirs may start none.
const WORKERS_PER_TURN: [u32; 2] = [24, 4];

impl Session {
    /// This session, its parent, and so on to the root.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |session| session.parent.as_deref())
    }

    /// The session that the person talks to.
    pub fn root(&self) -> &Self {
        self.lineage().last().unwrap_or(self)
    }

    pub(super) fn depth(&self) -> usize {
        self.lineage().count() - 1
    }

    pub fn may_start_workers(&self) -> bool {
        self.depth() < WORKERS_PER_TURN.len()
    }

    /// Refuses what only a worker's parent may decide.
    pub fn require_root(&self) -> Result<(), Failure> {
        let Some(parent) = &self.created.parent else { return Ok(()) };
        Err(invalid(format!(
            "This is a worker of the session {parent}. Use that one, or fork this one to go on with it."
        )))
    }

    /// Makes the worker of a running call. It has no task yet. Blocks.
    pub fn add_worker(
        &self,
        call: &str,
        title: String,
        agent: Agent,
        settings: Settings,
        route: Option<Route>,
    ) -> Result<Arc<Self>, Failure> {
        let _one_at_a_time = self.hiring.lock();
        let most = WORKERS_PER_TURN.get(self.depth()).copied().unwrap_or_default();
        if self.recall(|memory| memory.turn.as_ref().is_none_or(|turn| turn.workers >= most))? {
            return Err(invalid(format!("This turn has started its {most} workers. Do the rest yourself.")));
        }
        let Created { cwd, project, .. } = self.created.clone();
        let created = Created { cwd, project, parent: Some(self.id.to_string()), agent, ..Created::default() };
        let mut opening = vec![Body::Configured(settings), Body::Tagged { name: "title".into(), value: Some(title) }];
        opening.extend(route.map(Body::Routed));
        let worker = self.daemon.sessions.create(created, opening)?;
        self.record(Body::WorkerStarted { call: call.into(), worker: worker.id.to_string() })?;
        Ok(worker)
    }

    /// Blocks if the worker is not in memory.
    pub fn worker(&self, id: &str) -> Result<Arc<Self>, Failure> {
        self.daemon.sessions.open(&self.daemon.store.resolve(id).map_err(storage)?)
    }

    /// The settings for the next step. A worker's mode is always its root's.
    pub fn settings(&self) -> Result<Settings, Failure> {
        let own = self.recall(Memory::in_force)?;
        let mode = self.root().recall(|memory| memory.mode)?;
        if self.parent.is_none() || mode == own.mode {
            return Ok(own);
        }
        let settings = Settings { mode, ..own };
        self.record(Body::Configured(settings.clone())).map(|()| settings)
    }

    /// Ends what must not outlast the turn: its workers, and a worker's background commands.
    pub(super) async fn dismiss(&self) {
        let (ids, status) = {
            let state = self.state.lock();
            let calls = state.memory().into_iter().flat_map(|memory| &memory.open_calls);
            let ids: Vec<String> = calls.filter_map(|open| open.worker.clone()).collect();
            (ids, state.turn.as_ref().map_or(TurnStatus::Cancelled, |turn| turn.stopped_as))
        };
        let workers: Vec<_> = ids.iter().filter_map(|id| self.worker(id).ok()).collect();
        join_all(workers.iter().map(|worker| worker.stop_turn(status))).await;
        if self.parent.is_some() {
            self.workspace.jobs.stop_all().await;
        }
        self.settle_jobs().await;
    }

    /// Copies a worker's record to the parent, if it is of a kind that concerns it and the parent still waits.
    pub(super) fn report(&self, body: &Body) -> Result<(), Failure> {
        let Some(parent) = &self.parent else { return Ok(()) };
        let mut state = parent.state.lock();
        let memory = state.turn.as_ref().and_then(|_| state.memory().ok());
        match memory.and_then(|memory| copy_for(memory, self.id.as_str(), body)) {
            Some(copy) => parent.append(&mut state, vec![copy]),
            None => Ok(()),
        }
    }
}

fn copy_for(parent: &Memory, worker: &str, body: &Body) -> Option<Body> {
    let served = parent.open_calls.iter().find(|open| open.worker.as_deref() == Some(worker))?;
    match body {
        Body::ApprovalAsked(asked) => {
            let worker = asked.worker.clone().or_else(|| Some(worker.into()));
            Some(Body::ApprovalAsked(Approval { call: served.call.id.clone(), worker, ..asked.clone() }))
        }
        Body::ToolFinished(result) => match result.written() {
            Some(path) => Some(Body::WorkerEdited { call: result.call.clone(), path: path.clone() }),
            None => result.refusal().map(|refusal| Body::WorkerRefused { refusal }),
        },
        Body::TurnEnded(end) => Some(Body::WorkerEnded { usage: end.usage }),
        Body::ApprovalAnswered { .. }
        | Body::FilesChanged { .. }
        | Body::WorkerEdited { .. }
        | Body::WorkerRefused { .. } => Some(body.clone()),
        _ => None,
    }
}
