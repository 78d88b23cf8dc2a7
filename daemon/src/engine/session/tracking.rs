//! Follows a session's commands for restore points while they run, and records in its log what they changed.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use harness_api::Failure;
use session_store::record::Body;
use tokio_util::task::AbortOnDropHandle;

use super::Session;
use crate::io::environment::Environment;
use crate::io::threads::blocking;
use crate::workspace::restore::{Origin, Report, Scope, Watch};

/// How often a running command's note is touched, which tells after a crash when the daemon died.
const PULSE: Duration = Duration::from_millis(250);
/// The most paths in one record.
pub const MOST_PATHS: usize = 1000;

/// A call that is running under a restore point.
pub struct TrackedCall {
    session: Arc<Session>,
    call: String,
    watch: Arc<Watch>,
    _pulse: AbortOnDropHandle<()>,
}

impl TrackedCall {
    /// Keeps the project as it is now. It gives None, and tells the person, if the project can have no points.
    pub async fn begin(session: Arc<Session>, env: Environment, origin: Origin) -> Result<Option<Self>, Failure> {
        let call = origin.call.clone().unwrap_or_default();
        // The first scan of a large project takes seconds, and Stop must not wait for it.
        blocking(move || {
            let scope = Scope::new(session.project(), &env);
            match session.workspace.points.watch(&scope, env.user_home(), origin) {
                Ok(watch) => Ok(Some(Self::new(session, call, watch))),
                Err(why) => {
                    session.warn_once(format!("Undo cannot take back what commands do here: {why}.")).map(|()| None)
                }
            }
        })
        .await
    }

    fn new(session: Arc<Session>, call: String, watch: Watch) -> Self {
        let watch = Arc::new(watch);
        let pulsing = Arc::downgrade(&watch);
        let pulse = tokio::spawn(async move {
            loop {
                tokio::time::sleep(PULSE).await;
                let Some(watch) = pulsing.upgrade() else { return };
                if blocking(move || Ok(watch.heartbeat())).await != Ok(true) {
                    return;
                }
            }
        });
        Self { session, call, watch, _pulse: AbortOnDropHandle::new(pulse) }
    }

    /// Records what the call has changed. If it goes on as a job, the rest is recorded when that ends.
    pub fn end(self, job: Option<u32>) -> Result<(), Failure> {
        let Some(job) = job else { return self.record(self.watch.end(true)) };
        let workspace = self.session.workspace.clone();
        self.end_after(async move { workspace.jobs.ended(job).await })
    }

    /// The same for what goes on until `ended`, which says whether it has ended by itself.
    pub fn end_after(self, ended: impl Future<Output = bool> + Send + 'static) -> Result<(), Failure> {
        let tracked = Arc::new(self);
        tracked.session.tracked_jobs.lock().push(Arc::downgrade(&tracked));
        let own = tracked.clone();
        tokio::spawn(async move {
            let by_itself = ended.await;
            let recorded = blocking(move || {
                // A successor has taken the store over, and closes the job's point itself.
                if own.session.state.lock().sealed.is_some() {
                    return Ok(());
                }
                own.record(own.watch.end(by_itself))
            });
            recorded.await.unwrap_or_else(unrecorded);
        });
        tracked.record(tracked.watch.settle(false))
    }

    fn record(&self, Report { points, warnings }: Report) -> Result<(), Failure> {
        for (point, paths) in points {
            self.session.record(Body::FilesChanged { call: self.call.clone(), point, paths: recordable(&paths) })?;
        }
        warnings.into_iter().try_for_each(|text| self.session.warn_once(text))
    }
}

impl Session {
    /// Places a change of a call in the root session's timeline.
    pub fn origin(&self, call: String, label: String) -> Result<Origin, Failure> {
        self.root().inspect(|log| Origin {
            turn: log.turn.as_ref().map_or(0, |turn| turn.seq),
            seq: log.last_seq,
            call: Some(call),
            label,
        })
    }

    /// Records what the jobs of the turn that is ending have changed. What changes later may be the person's doing.
    pub(super) fn settle_jobs(&self) {
        self.tracked_jobs.lock().retain(|job| job.strong_count() > 0);
        let jobs: Vec<_> = self.tracked_jobs.lock().iter().filter_map(Weak::upgrade).collect();
        for job in jobs {
            let report = if job.watch.is_attended() { job.watch.settle(true) } else { job.watch.take_report() };
            job.record(report).unwrap_or_else(unrecorded);
        }
    }

    /// Tells the person, unless they have been told the same in this session.
    pub fn warn_once(&self, text: String) -> Result<(), Failure> {
        let root = self.root();
        if root.inspect(|log| log.warnings.contains(&text)).unwrap_or(false) {
            return Ok(());
        }
        root.record(Body::Warning { text })
    }
}

fn unrecorded(failure: Failure) {
    tracing::warn!(%failure, "a job's changes are not in its session's log");
}

/// The first paths, as text: a record cannot hold a name that is not Unicode.
pub(super) fn recordable(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().take(MOST_PATHS).map(|path| path.to_string_lossy().into_owned().into()).collect()
}
