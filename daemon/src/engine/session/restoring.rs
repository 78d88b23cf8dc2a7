//! Going back in a session: in its conversation, in its files, or in both.

use std::path::PathBuf;
use std::sync::Arc;

use harness_api::{ErrorCode, Failure};
use session_store::record::{Body, Record, TurnStatus};
use session_store::{SessionId, Store};
use tokio::runtime::Handle;

use super::Session;
use super::tracking::recordable;
use crate::boundary::permissions::Boundary;
use crate::io::failure::{invalid, storage};
use crate::io::threads::blocking;
use crate::workspace::git::staging::Reverting;
use crate::workspace::restore::{RestoreTo, Restored, Reverted};

#[derive(Clone, Copy)]
pub struct Rewind<'a> {
    /// The seq of the first message to take back.
    pub before: u64,
    pub undoes_changes: bool,
    /// Whether a running turn is stopped for it, once nothing else is seen to be in the way.
    pub stops_turn: bool,
    /// It limits the files that may change, if the caller has such a limit.
    pub within: Option<&'a Boundary>,
}

impl Session {
    pub async fn rewind(self: &Arc<Self>, rewind: Rewind<'_>) -> Result<(), Failure> {
        let _command = self.commands.lock().await;
        if rewind.stops_turn && self.status()?.running {
            self.rewind_files(rewind, true)?;
            self.stop_turn(TurnStatus::Cancelled, None).await;
        }
        self.writer().require_idle()?;
        let (from, restored) = self.rewind_files(rewind, false)?;
        let left = (!restored.not_covered.is_empty())
            .then(|| Body::Warning { text: format!("Not all was taken back. {}", restored.not_covered.join(" ")) });
        let settings = self.services.store.settings_before(&self.id, rewind.before).map_err(storage)?;
        let mut writer = self.writer();
        let planning = (settings != writer.status()?.summary.settings).then_some(Body::Configured(settings));
        writer.state().loaded = None;
        writer.append([Body::Rewound { from }].into_iter().chain(planning).chain(left).collect())?;
        drop(writer);
        self.load()?;
        // Taking back a message that steered a turn leaves that turn without its end.
        self.writer().close_abandoned(TurnStatus::Cancelled)?;
        self.sync()
    }

    /// Takes changes back or makes them again, and lets the model know.
    pub async fn restore(&self, to: RestoreTo, force: bool, within: Option<&Boundary>) -> Result<Restored, Failure> {
        let _command = self.commands.lock().await;
        self.require_within(&to, within)?;
        let seq = self.status()?.summary.last_seq;
        let mut restored = self.workspace.points.restore(&to, seq, force)?;
        crate::io::memory::give_back();
        let redo = matches!(to, RestoreTo::Redo);
        // The files have changed, so this must not look like a refusal.
        if let Err(failure) = self.record(Body::Restored { paths: recordable(&restored.paths), redo }) {
            restored.not_covered.push(format!("The model could not be told of this. {failure}"));
        }
        Ok(restored)
    }

    /// Reverts changes as a restore point, and lets the model know. Once begun, it goes on even if the caller leaves.
    pub async fn revert(
        self: Arc<Self>,
        reverting: Reverting,
        force: bool,
        within: Option<&Boundary>,
    ) -> Result<Reverted, Failure> {
        require_allowed(&reverting.files(), within, "Revert")?;
        blocking(move || {
            let runtime = Handle::current();
            let _command = runtime.block_on(self.commands.lock());
            let seq = self.status()?.summary.last_seq;
            let spare = self.workspace.home.join("cache").join("backups");
            let change = || runtime.block_on(reverting.run(&spare, &self.created.cwd));
            let mut reverted = self.workspace.points.revert("revert", &reverting.touched(), seq, force, change)?;
            if let Err(failure) = self.record(Body::Restored { paths: recordable(&reverted.paths), redo: false }) {
                reverted.not_covered.push(format!("The model could not be told of this. {failure}"));
            }
            let Some(Failure { code, message, .. }) = reverted.failure else { return Ok(reverted) };
            Err(Failure::new(code, format!("{message} Some files were reverted before that, which can be undone.")))
        })
        .await
    }

    /// Also gives the seq where the log is to be cut. A trial changes nothing.
    fn rewind_files(&self, rewind: Rewind, is_trial: bool) -> Result<(u64, Restored), Failure> {
        let from = cut_before(&self.services.store, &self.id, rewind.before)?;
        if !rewind.undoes_changes {
            return Ok((from, Restored::default()));
        }
        let calls = self.changing_calls(from)?;
        if calls.iter().any(|call| call.starts_with(import::sessions::ID_PREFIX)) {
            let message = "Another agent made some of those changes before the session was imported. They cannot be \
                undone here, so nothing was touched.";
            return Err(Failure::new(ErrorCode::NotFound, message));
        }
        let points = &self.workspace.points;
        let to = RestoreTo::Rewind { from, calls };
        self.require_within(&to, rewind.within)?;
        let restored =
            if is_trial { points.dry_run(&to).map(|()| Restored::default()) } else { points.restore(&to, from, false) };
        Ok((from, restored?))
    }

    fn require_within(&self, to: &RestoreTo, within: Option<&Boundary>) -> Result<(), Failure> {
        if within.is_none() {
            return Ok(());
        }
        require_allowed(&self.workspace.points.edited_files(to)?, within, "Restore")
    }

    /// The calls from the seq `from` on that changed files.
    fn changing_calls(&self, from: u64) -> Result<Vec<String>, Failure> {
        let mut calls = Vec::new();
        for record in self.services.store.records(&self.id).map_err(storage)? {
            let Record { seq, body, .. } = record.map_err(storage)?;
            match body {
                _ if seq < from => {}
                Body::ToolFinished(result) if !result.written().is_empty() => calls.push(result.call),
                Body::WorkerEdited { call, .. } | Body::FilesChanged { call, .. } => calls.push(call),
                _ => {}
            }
        }
        Ok(calls)
    }
}

fn require_allowed<'a>(
    paths: impl IntoIterator<Item = &'a PathBuf>,
    within: Option<&Boundary>,
    verb: &str,
) -> Result<(), Failure> {
    let is_refused = |path: &&PathBuf| within.is_some_and(|boundary| !boundary.allows(path, true));
    let Some(path) = paths.into_iter().find(is_refused) else { return Ok(()) };
    let message = format!("{} is protected or outside the project. {verb} it at the computer itself.", path.display());
    Err(Failure::new(ErrorCode::Forbidden, message))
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
