//! Sessions that work for another. A worker runs the same loop on a log of its own, and whatever of it concerns the
//! person (questions, edits, refusals, cost) is copied to its parent's log as it is recorded, and so on up to the root.

use std::sync::Arc;

use futures_util::future::join_all;
use harness_api::Failure;
use session_store::record::{Agent, Body, Created, Question, Route, Settings, Usage};

use super::{LogState, Session, TurnHandle};
use crate::io::failure::{invalid, storage};

/// How many workers one turn may start, by its depth: first in the person's session, then in a worker. A worker's own
/// workers may start none.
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

    /// Makes the worker of a running call. It has no task yet.
    pub fn add_worker(
        &self,
        call: &str,
        title: String,
        agent: Agent,
        settings: Settings,
        route: Option<Route>,
    ) -> Result<Arc<Self>, Failure> {
        let _one_at_a_time = self.adding_worker.lock();
        let most = WORKERS_PER_TURN.get(self.depth()).copied().unwrap_or_default();
        if self.inspect(|log| log.turn.as_ref().is_none_or(|turn| turn.workers >= most))? {
            return Err(invalid(format!("This turn has started its {most} workers. Do the rest yourself.")));
        }
        let Created { cwd, project, .. } = self.created.clone();
        let created = Created { cwd, project, parent: Some(self.id.to_string()), agent, ..Created::default() };
        let mut opening = vec![Body::Configured(settings), Body::Tagged { name: "title".into(), value: Some(title) }];
        opening.extend(route.map(Body::Routed));
        let worker = self.sessions.create(created, opening)?;
        self.record(Body::WorkerStarted { call: call.into(), worker: worker.id.to_string() })?;
        Ok(worker)
    }

    pub fn worker(&self, id: &str) -> Result<Arc<Self>, Failure> {
        self.sessions.find(id)
    }

    /// The settings for the next step. A worker's mode and folders are always its root's.
    pub fn settings(&self) -> Result<Settings, Failure> {
        let own = self.inspect(LogState::in_force)?;
        let Settings { mode, folders, .. } = self.root_settings()?;
        let settings = Settings { mode, folders, ..own.clone() };
        if self.parent.is_none() || settings == own {
            return Ok(own);
        }
        self.record(Body::Configured(settings.clone())).map(|()| settings)
    }

    /// The root session's settings that are in force, whether or not it is loaded.
    pub fn root_settings(&self) -> Result<Settings, Failure> {
        let root = self.root();
        let stored = |_| root.services.store.summary(&root.id).map(|summary| summary.settings).map_err(storage);
        root.inspect(LogState::in_force).or_else(stored)
    }

    /// A worker whose start was held up must not begin once its parent has given up on it.
    pub(super) fn require_waiting_parent(&self) -> Result<(), Failure> {
        let Some(parent) = &self.parent else { return Ok(()) };
        let state = parent.state.lock();
        let mut calls = state.log_state()?.open_calls.iter();
        let is_awaited = calls.any(|open| open.worker.as_deref() == Some(self.id.as_str()));
        match is_awaited && state.turn.as_ref().is_some_and(|turn| turn.takes_workers) {
            true => Ok(()),
            false => Err(invalid("The turn that asked for this worker has ended.")),
        }
    }

    /// Copies a worker's record to the parent, if it is of a kind that concerns it and the parent still waits.
    pub(super) fn report_to_parent(&self, body: &Body) -> Result<(), Failure> {
        let Some(parent) = &self.parent else { return Ok(()) };
        let mut writer = parent.writer();
        if writer.state().turn.is_none() {
            return Ok(());
        }
        writer.append(parent.inspect(|log| copies_for(log, self.id.as_str(), body))?)
    }
}

impl TurnHandle {
    /// Ends what must not outlast the turn: its workers, and a worker's background commands.
    pub(super) async fn stop_workers(&self) {
        let session = &self.session;
        let status = {
            let mut state = session.state.lock();
            let Some(running) = state.turn.as_mut().filter(|_| !self.ended.is_cancelled()) else { return };
            running.takes_workers = false;
            running.stopped_as
        };
        let ids = session.inspect(|log| Vec::from_iter(log.open_calls.iter().filter_map(|open| open.worker.clone())));
        let workers: Vec<_> = ids.iter().flatten().filter_map(|id| session.worker(id).ok()).collect();
        join_all(workers.iter().map(|worker| worker.stop_turn(status, None))).await;
        if session.parent.is_some() {
            session.workspace.jobs.stop_all().await;
        }
    }
}

fn copies_for(parent: &LogState, worker: &str, body: &Body) -> Vec<Body> {
    let Some(served) = parent.open_calls.iter().find(|open| open.worker.as_deref() == Some(worker)) else {
        return Vec::new();
    };
    Vec::from_iter(match body {
        Body::QuestionAsked(asked) => {
            let worker = asked.worker.clone().or_else(|| Some(worker.into()));
            Some(Body::QuestionAsked(Question { call: Some(served.call.id.clone()), worker, ..asked.clone() }))
        }
        Body::ToolFinished(result) => {
            let written = result.written().into_iter().cloned();
            let edits = written.map(|path| Body::WorkerEdited { call: result.call.clone(), path });
            return edits.chain(result.refusal().map(|refusal| Body::Refused { refusal })).collect();
        }
        Body::QuestionAnswered { .. }
        | Body::FilesChanged { .. }
        | Body::WorkerEdited { .. }
        | Body::Refused { .. } => Some(body.clone()),
        _ => body.turn_usage().filter(|usage| *usage != Usage::default()).map(|usage| Body::WorkerSpent { usage }),
    })
}
