//! What a person does to a session besides talking to it: changing its settings and tags, rewinding, undoing.

use std::collections::BTreeMap;
use std::sync::Arc;

use harness_api::{ErrorCode, Failure};
use session_store::record::{Body, Record, Settings, TurnStatus};
use session_store::{SessionId, Store};

use super::Session;
use crate::failure::{blocking, invalid, storage};
use crate::files::{JournalError, Restored};

pub struct Revision<F> {
    /// Gives the new settings from the present ones.
    pub settings: F,
    /// Whether the person named a provider, even the present one.
    pub names_provider: bool,
    pub tags: BTreeMap<String, Option<String>>,
    pub archived: Option<bool>,
}

impl Session {
    /// Records what differs from how things are.
    pub async fn revise(&self, revision: Revision<impl FnOnce(&Settings) -> Settings>) -> Result<(), Failure> {
        let _command = self.commands.lock().await;
        {
            let mut state = self.state.lock();
            let now = self.glance_at(&state)?.summary;
            let settings = (revision.settings)(&now.settings);
            let route = self.reroute(&now, &settings, revision.names_provider);
            let settings = Some(settings).filter(|settings| *settings != now.settings);
            let tags = revision.tags.into_iter().filter(|(name, value)| now.tags.get(name) != value.as_ref());
            let archived = revision.archived.filter(|archived| *archived != now.archived);
            let bodies: Vec<Body> = (settings.map(Body::Configured).into_iter())
                .chain(route)
                .chain(tags.map(|(name, value)| Body::Tagged { name, value }))
                .chain(archived.map(|archived| Body::Archived { archived }))
                .collect();
            if bodies.is_empty() {
                return Ok(());
            }
            self.append(&mut state, bodies)?;
        }
        self.sync().await
    }

    /// Sets the title, unless the person has given one in the meantime.
    pub fn suggest_title(&self, title: String) -> Result<(), Failure> {
        let mut state = self.state.lock();
        if self.glance_at(&state)?.summary.tags.contains_key("title") {
            return Ok(());
        }
        self.append(&mut state, vec![Body::Tagged { name: "title".into(), value: Some(title) }])
    }

    /// Takes back the message at `before` and all after it.
    pub async fn rewind(self: &Arc<Self>, before: u64, undo_edits: bool) -> Result<(), Failure> {
        let _command = self.commands.lock().await;
        self.require_idle(&self.state.lock())?;
        let session = self.clone();
        blocking(move || {
            let from = cut_before(&session.daemon.store, &session.id, before)?;
            if undo_edits {
                session.workspace.journal.undo_calls(&session.edits_since(from)?).map_err(journal_failure)?;
            }
            let mut state = session.state.lock();
            state.loaded = None;
            session.append(&mut state, vec![Body::Rewound { from }])
        })
        .await?;
        // A message that steered a turn leaves that turn without its end.
        self.load().await?;
        self.close_abandoned(&mut self.state.lock(), TurnStatus::Cancelled)?;
        self.sync().await
    }

    /// Undoes the latest edit, or redoes the latest undone, and lets the model know.
    pub async fn restore(self: &Arc<Self>, redo: bool, force: bool) -> Result<Restored, Failure> {
        let _command = self.commands.lock().await;
        let session = self.clone();
        blocking(move || {
            let journal = &session.workspace.journal;
            let restored = if redo { journal.redo(force) } else { journal.undo(force) }.map_err(journal_failure)?;
            session.record(Body::Restored { paths: restored.paths.clone(), redo })?;
            Ok(restored)
        })
        .await
    }

    /// The calls from the seq `from` on that wrote files.
    fn edits_since(&self, from: u64) -> Result<Vec<String>, Failure> {
        let mut calls = Vec::new();
        for record in self.daemon.store.records(&self.id).map_err(storage)? {
            let Record { seq, body, .. } = record.map_err(storage)?;
            match body {
                _ if seq < from => {}
                Body::ToolFinished(result) if result.written().is_some() => calls.push(result.call),
                Body::WorkerEdited { call, .. } => calls.push(call),
                _ => {}
            }
        }
        Ok(calls)
    }
}

/// Where to cut a log so that it ends before the message at `seq`: at the start of its turn, if it opened one.
fn cut_before(store: &Store, id: &SessionId, seq: u64) -> Result<u64, Failure> {
    match &store.page(id, Some(seq.saturating_add(1)), 2).map_err(storage)?.records[..] {
        [
            ..,
            Record { seq: start, body: Body::TurnStarted { .. }, .. },
            Record { seq: found, body: Body::User(_), .. },
        ] if *found == seq => Ok(*start),
        [.., Record { seq: found, body: Body::User(_), .. }] if *found == seq => Ok(seq),
        _ => Err(invalid(format!("{seq} is not the seq of a message of yours in this session."))),
    }
}

fn journal_failure(error: JournalError) -> Failure {
    let code = match error {
        JournalError::Nothing(_) | JournalError::Forgotten => ErrorCode::NotFound,
        JournalError::Conflict(_) => ErrorCode::Conflict,
        JournalError::Io { .. } => ErrorCode::Storage,
    };
    Failure::new(code, error.to_string())
}
