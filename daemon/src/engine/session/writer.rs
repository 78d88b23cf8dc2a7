//! Appends to a session's log. While a writer lives, no other record is written and no turn begins or ends, so what it
//! has checked still holds when it appends.

use std::sync::Arc;

use harness_api::Failure;
use parking_lot::MutexGuard;
use session_store::record::{Body, Record, View};
use session_store::{Log, Summary};

use super::{Loaded, LogState, Session, State, Status, Update};
use crate::engine::services::Notice;
use crate::io::failure::storage;
use crate::model::context::Conversation;

pub(super) struct Writer<'a> {
    pub session: &'a Session,
    log: MutexGuard<'a, Option<Log>>,
}

impl Session {
    pub(super) fn writer(&self) -> Writer<'_> {
        Writer { session: self, log: self.log.lock() }
    }

    fn fold(&self, log_state: &mut LogState, record: &Record) {
        log_state.apply(record);
        if let Body::ToolFinished(result) = &record.body {
            if let Some(View::Patch { diffs }) = &result.view {
                self.workspace.read_set.forget_deleted(diffs);
            }
            result.seen.iter().for_each(|seen| self.workspace.read_set.note(seen));
            if matches!(result.view, Some(View::Command { .. } | View::Matches { .. })) {
                self.workspace.read_set.note_printed(&result.output);
            }
        }
    }
}

impl Writer<'_> {
    /// The guard borrows the writer, so the compiler sees to it that it is not held during an append.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.session.state.lock()
    }

    pub fn status(&self) -> Result<Status, Failure> {
        let mut summary = self.summary()?;
        summary.questions.retain(|question| !self.is_abandoned(question));
        Ok(Status { summary, running: self.state().turn.is_some() })
    }

    pub fn summary(&self) -> Result<Summary, Failure> {
        match &*self.log {
            Some(log) => Ok(log.summary().clone()),
            None => self.session.services.store.summary(&self.session.id).map_err(storage),
        }
    }

    /// Writes all of the records or none, and publishes them.
    pub fn append(&mut self, bodies: Vec<Body>) -> Result<(), Failure> {
        if bodies.is_empty() { Ok(()) } else { self.append_and(bodies, |_| {}) }
    }

    /// The same, and if they were written, `change` takes effect at the very moment at which they are published.
    pub fn append_and(&mut self, bodies: Vec<Body>, change: impl FnOnce(&mut State)) -> Result<(), Failure> {
        let session = self.session;
        let records: Vec<_> = self.with_log(|log| log.append_all(bodies))?.into_iter().map(Arc::new).collect();
        // The parent hears first, so that whoever has seen a worker's record finds its copy.
        let reported = records.iter().try_for_each(|record| session.report_to_parent(&record.body));
        let mut state = self.state();
        change(&mut state);
        for record in &records {
            if let Some(loaded) = &mut state.loaded {
                session.fold(&mut loaded.log_state, record);
                loaded.unseen.push(record.clone());
            }
            if let Body::QuestionAnswered { id, answer } = &record.body
                && let Some(asker) = state.askers.remove(id)
            {
                // Failing means that the asker has stopped waiting.
                asker.send(answer.clone()).ok();
            }
            state.in_flight.settle(&record.body);
            state.publish(Update::Stored(record.clone()));
        }
        if session.created.parent.is_none() && records.iter().any(|record| shows_in_lists(&record.body)) {
            session.services.announce(Notice::Session(session.id.clone()));
            records
                .iter()
                .filter_map(|record| news(&session.id, &record.body))
                .for_each(|it| session.services.announce(it));
        }
        reported
    }

    /// Folds the whole log anew.
    pub fn read_log(&mut self) -> Result<(), Failure> {
        let session = self.session;
        let store = &session.services.store;
        let mut log_state = LogState::default();
        let mut conversation = Conversation::new(store.blobs(&session.id));
        session.workspace.read_set.clear();
        for record in store.records(&session.id).map_err(storage)? {
            let record = record.map_err(storage)?;
            session.fold(&mut log_state, &record);
            conversation.apply(&record);
        }
        log_state.last_seq = self.status()?.summary.last_seq;
        self.state().loaded = Some(Loaded { log_state, conversation: Some(conversation), unseen: Vec::new() });
        Ok(())
    }

    pub fn close(&mut self) {
        *self.log = None;
    }

    pub fn with_log<T>(&mut self, act: impl FnOnce(&mut Log) -> session_store::Result<T>) -> Result<T, Failure> {
        if let Some(reason) = &self.state().sealed {
            return Err(reason.clone());
        }
        let log = match &mut *self.log {
            Some(log) => log,
            closed => closed.insert(self.session.services.store.open(&self.session.id).map_err(storage)?),
        };
        let result = act(log).map_err(storage);
        if self.state().loaded.is_none() {
            self.close();
        }
        result
    }
}

fn news(session: &session_store::SessionId, body: &Body) -> Option<Notice> {
    match body {
        Body::QuestionAsked(question) => {
            Some(Notice::Asked { session: session.clone(), question: question.id.clone() })
        }
        Body::TurnEnded(end) => Some(Notice::TurnEnded { session: session.clone(), status: end.status }),
        _ => None,
    }
}

fn shows_in_lists(body: &Body) -> bool {
    use Body::*;
    !matches!(body, ToolStarted { .. } | FilesChanged { .. } | ToolFinished(_) | Snapshot(_) | Note { .. } | HookRan(_))
}
