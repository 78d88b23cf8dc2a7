//! What lets the daemon leave at a good moment: a count of all that keeps it awake, and a pause that waits for the work
//! in flight and lets no more begin.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock, mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::io::idle::{Awake, Users};

pub struct Lifecycle {
    pub stop_wanted: CancellationToken,
    /// Fires once a stopping daemon has recorded its last.
    pub stopped: CancellationToken,
    /// Fires when the daemon takes no more calls. One that only waits for news then returns.
    pub leaving: CancellationToken,
    awake: Users,
    used: Notify,
    work: Gate,
    calls: Gate,
    reloads: mpsc::UnboundedSender<Reload>,
    reload_requests: tokio::sync::Mutex<mpsc::UnboundedReceiver<Reload>>,
}

/// What one kind of work passes through.
#[derive(Default)]
struct Gate {
    lock: Arc<RwLock<()>>,
    hurry: Mutex<CancellationToken>,
}

/// Covers one request to the model or one tool call, up to and including its record, or one API call.
pub struct Work {
    /// Fires when a pause has waited long enough: the work must give up.
    pub hurry: CancellationToken,
    _guard: OwnedRwLockReadGuard<()>,
}

/// While this lives, no work and no API call is under way.
pub struct Pause {
    _guards: [Option<OwnedRwLockWriteGuard<()>>; 2],
}

pub struct Reload {
    pub binary: PathBuf,
    pub outcome: oneshot::Sender<Result<(), String>>,
}

impl Default for Lifecycle {
    fn default() -> Self {
        let (reloads, requests) = mpsc::unbounded_channel();
        Self {
            stopped: CancellationToken::new(),
            leaving: CancellationToken::new(),
            awake: Users::default(),
            used: Notify::new(),
            work: Gate::default(),
            calls: Gate::default(),
            reloads,
            reload_requests: requests.into(),
            stop_wanted: CancellationToken::new(),
        }
    }
}

impl Lifecycle {
    pub fn stay_awake(&self) -> Awake {
        self.awake.add()
    }

    /// Returns once nothing has kept the daemon awake for `span`.
    pub async fn idle_for(&self, span: Duration) {
        self.awake.none_for(span).await;
    }

    /// Says that something has ended which may have left memory to give back.
    pub fn note_use(&self) {
        self.used.notify_one();
    }

    /// Returns once a use has been noted since it last returned.
    pub async fn next_use(&self) {
        self.used.notified().await;
    }

    /// Waits out a pause. If the pause ends in a reload, this never returns and the successor carries on from the log.
    pub async fn begin_work(&self) -> Work {
        self.work.admit(self.work.lock.clone().read_owned().await)
    }

    /// Covers one API call; none during a pause.
    pub fn begin_call(&self) -> Option<Work> {
        Some(self.calls.admit(self.calls.lock.clone().try_read_owned().ok()?))
    }

    /// Lets the work in flight finish while clients are still served, and then their calls. Each has its `patience`.
    pub async fn pause(&self, patience: Duration) -> Pause {
        let work = self.work.close(patience).await;
        self.leaving.cancel();
        Pause { _guards: [work, self.calls.close(patience).await] }
    }

    /// Returns once a successor has taken over, or with the reason why none has.
    pub async fn request_reload(&self, binary: PathBuf) -> Result<(), String> {
        let (outcome, answer) = oneshot::channel();
        let gone = "the daemon is already leaving";
        self.reloads.send(Reload { binary, outcome }).map_err(|_| gone)?;
        answer.await.map_err(|_| gone)?
    }

    pub async fn next_reload(&self) -> Option<Reload> {
        self.reload_requests.lock().await.recv().await
    }

    /// Gives the reload requests that are still waiting, and refuses later ones.
    pub async fn last_requests(&self) -> Vec<Reload> {
        let mut reloads = self.reload_requests.lock().await;
        reloads.close();
        std::iter::from_fn(|| reloads.try_recv().ok()).collect()
    }
}

impl Gate {
    fn admit(&self, guard: OwnedRwLockReadGuard<()>) -> Work {
        Work { hurry: self.hurry.lock().clone(), _guard: guard }
    }

    /// Waits for what is under way, and hurries it after `patience`. If it hangs on the disk for as long again, the gate
    /// stays closed for good and this gives None.
    async fn close(&self, patience: Duration) -> Option<OwnedRwLockWriteGuard<()>> {
        let mut drained = Box::pin(self.lock.clone().write_owned());
        if let Ok(closed) = tokio::time::timeout(patience, &mut drained).await {
            return Some(closed);
        }
        self.hurry.lock().cancel();
        let closed = tokio::time::timeout(patience, &mut drained).await.ok();
        *self.hurry.lock() = CancellationToken::new();
        std::mem::forget(drained);
        closed
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio::time::Instant;

    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    #[tokio::test(start_paused = true)]
    async fn idleness_counts_from_the_last_activity() {
        let (lifecycle, start) = (Lifecycle::default(), Instant::now());
        tokio::join!(lifecycle.idle_for(30 * MINUTE), async {
            tokio::time::sleep(20 * MINUTE).await;
            let _awake = lifecycle.stay_awake();
            tokio::time::sleep(40 * MINUTE).await;
        });
        assert_eq!(start.elapsed(), 90 * MINUTE);
    }

    #[tokio::test(start_paused = true)]
    async fn a_pause_hurries_slow_work_and_holds_back_new_work_until_it_ends() {
        let (lifecycle, start) = (Lifecycle::default(), Instant::now());
        let slow = lifecycle.begin_work().await;
        let (pause, ()) = tokio::join!(lifecycle.pause(MINUTE), async {
            assert!(lifecycle.begin_call().is_some());
            slow.hurry.cancelled().await;
            drop(slow);
        });
        assert_eq!(start.elapsed(), MINUTE);
        assert!(lifecycle.begin_work().now_or_never().is_none() && lifecycle.begin_call().is_none());
        drop(pause);
        assert!(!lifecycle.begin_work().await.hurry.is_cancelled());
    }

    #[tokio::test(start_paused = true)]
    async fn a_pause_hurries_a_call_that_never_ends() {
        let (lifecycle, start) = (Lifecycle::default(), Instant::now());
        let endless = lifecycle.begin_call().unwrap();
        tokio::join!(lifecycle.pause(MINUTE), async {
            endless.hurry.cancelled().await;
            drop(endless);
        });
        assert_eq!(start.elapsed(), MINUTE);
    }
}
