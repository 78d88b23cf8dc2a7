//! Keeps the connection to the relay for as long as this computer is published, or a client reaches another through it.

use std::sync::Arc;
use std::time::Duration;

use harness_api::{ErrorCode, Failure};
use tokio::task::JoinHandle;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Remote;
use super::deployment::Deployment;
use super::link::Link;
use super::saved::Session;
use crate::engine::services::Notice;
use crate::io::threads::on_own_thread;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// Each attempt is a line in the ledger, also on a computer that is offline for days.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// An unpublished computer keeps the connection this long after its last use.
const LINGER: Duration = Duration::from_secs(60);
const STOP_LIMIT: Duration = Duration::from_secs(3);

pub struct Running {
    stop: CancellationToken,
    thread: JoinHandle<Result<(), Failure>>,
}

/// How the latest attempt to connect went. It is None before the first has ended.
pub type Connection = Option<Result<Arc<Link>, Failure>>;

impl Remote {
    /// Connects anew if the computer is published, and otherwise lets go.
    pub async fn restart(self: &Arc<Self>) {
        let mut running = self.running.lock().await;
        self.halt(running.take()).await;
        match self.saved_if_any() {
            Ok(Some(saved)) if saved.published && saved.account.session != Session::Nowhere => {
                *running = Some(self.spawn(true));
            }
            Ok(_) => {}
            Err(failure) => tracing::warn!(%failure, "this computer is not published"),
        }
    }

    /// Returns once the connection has ended and its counts are in the ledger.
    pub async fn stop(&self) {
        self.halt(self.running.lock().await.take()).await;
    }

    /// Stops without waiting for the devices to leave. They connect again, to the successor.
    pub async fn hand_over(&self) {
        if let Some(Ok(link)) = &*self.connection.borrow() {
            link.end();
        }
        self.stop().await;
    }

    /// The open connection, or why there is none. The caller must hold one of `guests`, unless the computer is published.
    pub(super) async fn link(self: &Arc<Self>) -> Result<Arc<Link>, Failure> {
        let mut running = self.running.lock().await;
        let published = self.saved()?.published;
        if running.as_ref().is_none_or(|it| it.stop.is_cancelled()) {
            self.halt(running.take()).await;
            *running = Some(self.spawn(published));
        }
        let stop = running.as_ref().map(|it| it.stop.clone()).unwrap_or_default();
        drop(running);
        let mut connection = self.connection.subscribe();
        stop.run_until_cancelled(async { connection.wait_for(Option::is_some).await.is_ok() }).await;
        let closed = || Err(Failure::new(ErrorCode::Unreachable, "The connection to the relay was closed."));
        self.connection.borrow().clone().unwrap_or_else(closed)
    }

    pub(super) fn set_link(&self, link: Result<Arc<Link>, Failure>) {
        self.connection.send_replace(Some(link));
        self.services.announce(Notice::Remote);
    }

    fn spawn(self: &Arc<Self>, published: bool) -> Running {
        let remote = self.clone();
        let stop = CancellationToken::new();
        let stopped = stop.clone();
        let notices = self.services.notices.subscribe();
        let awake = published.then(|| self.services.lifecycle.stay_awake());
        let work = async move {
            let _awake = awake;
            let beside = async {
                if published {
                    remote.notify(notices).await
                } else {
                    remote.guests.none_for(LINGER).await
                }
                stopped.cancel();
            };
            let connecting = async {
                remote.stay_connected(&stopped).await;
                stopped.cancel();
            };
            tokio::join!(connecting, stopped.run_until_cancelled(beside));
        };
        Running { stop, thread: tokio::spawn(on_own_thread(work)) }
    }

    async fn halt(&self, running: Option<Running>) {
        let Some(Running { stop, mut thread }) = running else { return };
        stop.cancel();
        if tokio::time::timeout(STOP_LIMIT, &mut thread).await.is_err() {
            thread.abort();
        }
        self.connection.send_replace(None);
        self.services.announce(Notice::Remote);
    }

    async fn stay_connected(self: &Arc<Self>, stop: &CancellationToken) {
        let Some(env) = stop.run_until_cancelled(self.environment()).await else { return };
        let mut pause = FIRST_PAUSE;
        loop {
            let began = Instant::now();
            let attempt = async {
                let url = self.saved()?.account.url.clone();
                let found = stop.run_until_cancelled(Deployment::discover(&self.services.egress, &url, &env)).await;
                let Some(deployment) = found.transpose()? else { return Ok(()) };
                self.connect(&deployment, stop).await
            };
            let Err(failure) = attempt.await else { return drop(self.connection.send_replace(None)) };
            tracing::info!(%failure, "no connection to the relay");
            let was_removed = failure.code == ErrorCode::NotFound;
            if was_removed && let Err(unsaved) = self.change(|saved| saved.published = false) {
                tracing::warn!(%unsaved, "a removed computer is still published");
            }
            self.set_link(Err(failure));
            if was_removed || !self.saved().is_ok_and(|saved| saved.account.session != Session::Nowhere) {
                return;
            }
            // A connection that is dropped at once counts as a failure, so that two copies of one home do not race.
            pause = if began.elapsed() > LONGEST_PAUSE { FIRST_PAUSE } else { (pause * 2).min(LONGEST_PAUSE) };
            let jittered = tokio::time::sleep(pause.mul_f32(0.5 + fastrand::f32() / 2.0));
            if stop.run_until_cancelled(jittered).await.is_none() {
                return;
            }
        }
    }
}
