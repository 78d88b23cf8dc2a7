//! Going back in a session: in its conversation, in its files, or in both.

use std::sync::Arc;

use harness_api::Failure;
use session_store::record::{Body, Record, TurnStatus};
use session_store::{SessionId, Store};

use super::Session;
use super::watching::recordable;
use crate::io::failure::{blocking, invalid, storage};
use crate::workspace::restore::{Destination, Restored};

#[derive(Clone, Copy)]
pub struct Rewind {
    /// The seq of the first message to take back.
    pub before: u64,
    pub undoes_changes: bool,
    /// Whether a running turn is stopped for it, once nothing else is seen to be in the way.
    pub stops_turn: bool,
}

impl Session {
    pub async fn rewind(self: &Arc<Self>, rewind: Rewind) -> Result<(), Failure> {
        let _command = self.commands.lock().await;
        if rewind.stops_turn && self.state.lock().turn.is_some() {
            let session = self.clone();
            blocking(move || session.rewind_files(rewind, true)).await?;
            self.stop_turn(TurnStatus::Cancelled).await;
        }
        self.require_idle(&self.state.lock())?;
        let session = self.clone();
        blocking(move || {
            let (from, restored) = session.rewind_files(rewind, false)?;
            let left = (!restored.not_covered.is_empty())
                .then(|| Body::Warning { text: format!("Not all was taken back. {}", restored.not_covered.join(" ")) });
            let mut state = session.state.lock();
            state.loaded = None;
            session.append(&mut state, [Body::Rewound { from }].into_iter().chain(left).collect())
        })
        .await?;
        // A message that steered a turn leaves that turn without its end.
        self.load().await?;
        self.close_abandoned(&mut self.state.lock(), TurnStatus::Cancelled)?;
        self.sync().await
    }

    /// Takes changes back or makes them again, and lets the model know.
    pub async fn restore(self: &Arc<Self>, to: Destination, force: bool) -> Result<Restored, Failure> {
        let _command = self.commands.lock().await;
        let session = self.clone();
        blocking(move || {
            let seq = session.glance()?.summary.last_seq;
            let mut restored = session.workspace.points.travel(&to, seq, force)?;
            crate::io::memory::give_back();
            let redo = matches!(to, Destination::Redo);
            // The files have changed, so this must not look like a refusal.
            if let Err(failure) = session.record(Body::Restored { paths: recordable(&restored.paths), redo }) {
                restored.not_covered.push(format!("The model could not be told of this. {failure}"));
            }
            Ok(restored)
        })
        .await
    }

    /// Also gives the seq where the log is to be cut. A trial changes nothing.
    fn rewind_files(&self, rewind: Rewind, is_trial: bool) -> Result<(u64, Restored), Failure> {
        let from = cut_before(&self.daemon.store, &self.id, rewind.before)?;
        if !rewind.undoes_changes {
            return Ok((from, Restored::default()));
        }
        let (points, to) = (&self.workspace.points, Destination::Rewind { from, calls: self.changing_calls(from)? });
        let restored =
            if is_trial { points.try_out(&to).map(|()| Restored::default()) } else { points.travel(&to, from, false) };
        Ok((from, restored?))
    }

    /// The calls from the seq `from` on that changed files.
    fn changing_calls(&self, from: u64) -> Result<Vec<String>, Failure> {
        let mut calls = Vec::new();
        for record in self.daemon.store.records(&self.id).map_err(storage)? {
            let Record { seq, body, .. } = record.map_err(storage)?;
            match body {
                _ if seq < from => {}
                Body::ToolFinished(result) if result.written().is_some() => calls.push(result.call),
                Body::WorkerEdited { call, .. } | Body::FilesChanged { call, .. } => calls.push(call),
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
