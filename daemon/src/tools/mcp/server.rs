//! One shared server through its lives: it starts when needed, and stops when idle, broken or told to.

mod lists;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use harness_api::McpStatus;
use rmcp::{Peer, RoleClient};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::lists::Freshness;
use super::call::{Call, CallError, Request, Requester};
use super::calls::Calls;
use super::connection::{self, Listener};
use super::launch::Launch;
use super::offer::{self, Offers};
use super::program::Program;
use crate::io::egress::Egress;

/// Long, since a first start may download the server.
const STARTING: Duration = Duration::from_secs(120);
/// How long turns wait for a server whose tools are not known yet. They do so once.
const FIRST_WAIT: Duration = Duration::from_secs(5);
/// The same for a turn that nobody attends, from the server's start. No later message would bring its tools in.
const UNATTENDED_WAIT: Duration = Duration::from_secs(30);
/// How long turns leave a server alone that failed before it listed its tools.
const REST: Duration = Duration::from_secs(30);
const CLOSING: Duration = Duration::from_secs(1);

/// What all servers share.
#[derive(Clone)]
pub struct Shared {
    pub egress: Egress,
    pub stopping: CancellationToken,
    pub lives: TaskTracker,
}

pub struct Server {
    pub launch: Launch,
    shared: Shared,
    cache: Option<PathBuf>,
    first_began: OnceLock<Instant>,
    state: watch::Sender<State>,
    /// Held through a life, so that the next process starts only once the last has gone.
    life: tokio::sync::Mutex<()>,
    /// Held while its offers are replaced and cached.
    keeping: tokio::sync::Mutex<()>,
}

struct State {
    phase: Phase,
    offers: Option<Arc<Offers>>,
    library: Freshness,
    /// Why it last failed. Turns go on giving this while it tries again.
    last_error: Option<String>,
    began: Instant,
    calls: usize,
    /// It stops as soon as it has no calls.
    retired: bool,
}

#[derive(Clone)]
enum Phase {
    Stopped,
    Starting,
    /// `ended` fires once the phase tells why.
    Running {
        peer: Peer<RoleClient>,
        calls: Arc<Calls>,
        ended: CancellationToken,
    },
    Failed {
        cause: String,
        at: Instant,
    },
}

impl Server {
    pub fn new(launch: Launch, shared: Shared, cache: Option<PathBuf>) -> Arc<Self> {
        let offers = cache.as_deref().and_then(offer::load);
        let state = watch::Sender::new(State {
            phase: Phase::Stopped,
            offers,
            library: Freshness::Stale,
            last_error: None,
            began: Instant::now(),
            calls: 0,
            retired: false,
        });
        Arc::new(Self {
            launch,
            shared,
            cache,
            first_began: OnceLock::new(),
            state,
            life: Default::default(),
            keeping: Default::default(),
        })
    }

    pub fn offers(&self) -> Option<Arc<Offers>> {
        self.state.borrow().offers.clone()
    }

    pub fn status(&self) -> McpStatus {
        match &self.state.borrow().phase {
            Phase::Stopped => McpStatus::Stopped,
            Phase::Starting => McpStatus::Starting,
            Phase::Running { .. } => McpStatus::Running,
            Phase::Failed { .. } => McpStatus::Failed,
        }
    }

    /// Why it has failed, until it is started again.
    pub fn failure(&self) -> Option<String> {
        if let Phase::Failed { cause, .. } = &self.state.borrow().phase { Some(cause.clone()) } else { None }
    }

    /// The tools for a turn. It starts the server only to learn them, and does not wait long for that.
    pub async fn offers_soon(self: &Arc<Self>, is_last_chance: bool) -> Result<Arc<Offers>, String> {
        if self.offers().is_none() && !self.is_resting() {
            self.start();
            let first_began = *self.first_began.get_or_init(Instant::now);
            let until =
                if is_last_chance { self.state.borrow().began + UNATTENDED_WAIT } else { first_began + FIRST_WAIT };
            tokio::time::timeout_at(until, self.settled()).await.ok();
        }
        let slow = || "it is still starting. Its tools join at your next message once it is up".into();
        self.offers().ok_or_else(|| self.state.borrow().last_error.clone().unwrap_or_else(slow))
    }

    /// Starts it unless it is running, and returns once it runs or has failed.
    pub async fn check(self: &Arc<Self>) {
        self.start();
        self.settled().await;
        self.renew_library();
    }

    pub fn retire(&self) {
        self.state.send_modify(|state| state.retired = true);
    }

    /// `None` if the call was cancelled. A call is never sent twice: it may have taken effect.
    pub async fn call(self: &Arc<Self>, request: &Request, requester: &Requester<'_>) -> Option<Result<Value, String>> {
        let _busy = self.keep_up();
        let cancel = requester.cancel;
        self.start();
        let Phase::Running { peer, calls, ended } = cancel.run_until_cancelled(self.settled()).await? else {
            return Some(Err(self.why_down()));
        };
        let deadline = Instant::now() + self.launch.timeout;
        let call = Call { peer: &peer, calls: &calls, ended: &ended, requester, deadline, questions: 0 };
        Some(match call.run(request).await {
            Ok(result) => Ok(result),
            Err(CallError::Failed(cause)) => Err(self.launch.redactor.text(&cause)),
            Err(CallError::GivenUp) if cancel.is_cancelled() => return None,
            Err(CallError::GivenUp) => Err(format!(
                "it gave no answer within {} s (its timeout_seconds). The call may have taken effect",
                self.launch.timeout.as_secs()
            )),
            Err(CallError::Closed) => {
                // A remote server can drop one answer and stay connected.
                let over = timeout(CLOSING * 4, ended.cancelled()).await.is_ok();
                let cause = if over { self.why_down() } else { "its answer broke off".into() };
                Err(format!("{cause}\nThe call may have taken effect. The next call reaches the server afresh"))
            }
        })
    }

    /// While this lives, the server does not stop for idleness.
    fn keep_up(&self) -> impl Drop {
        self.state.send_modify(|state| state.calls += 1);
        scopeguard::guard(&self.state, |state| state.send_modify(|state| state.calls -= 1))
    }

    fn why_down(&self) -> String {
        self.failure().unwrap_or_else(|| "it has stopped".into())
    }

    fn is_resting(&self) -> bool {
        matches!(self.state.borrow().phase, Phase::Failed { at, .. } if at.elapsed() < REST)
    }

    fn start(self: &Arc<Self>) {
        let begun = self.state.send_if_modified(|state| {
            let down = matches!(state.phase, Phase::Stopped | Phase::Failed { .. });
            if down {
                state.phase = Phase::Starting;
                state.began = Instant::now();
                state.library = Freshness::Stale;
            }
            down
        });
        if begun {
            self.first_began.get_or_init(Instant::now);
            self.shared.lives.spawn(self.clone().live());
        }
    }

    async fn settled(&self) -> Phase {
        let mut state = self.state.subscribe();
        let settled = state.wait_for(|state| !matches!(state.phase, Phase::Starting)).await;
        settled.map_or(Phase::Stopped, |state| state.phase.clone())
    }

    async fn live(self: Arc<Self>) {
        let _only_life = self.life.lock().await;
        let mut program = None;
        let ended = CancellationToken::new();
        let served = self.shared.stopping.run_until_cancelled(self.serve(&mut program, &ended)).await;
        let (exit, said) = match program {
            Some(program) => program.end().await,
            None => Default::default(),
        };
        if let Err(cause) = served.unwrap_or_else(|| Err("Horon is stopping".into())) {
            let cause = exit.filter(|_| !cause.starts_with("it answered")).unwrap_or(cause);
            let cause = if said.is_empty() { cause } else { format!("{cause}. It printed:\n{said}") };
            let cause = self.launch.redactor.text(&cause);
            self.state.send_modify(|state| {
                state.last_error = Some(cause.clone());
                state.phase = Phase::Failed { cause, at: Instant::now() };
            });
        }
        ended.cancel();
    }

    /// Ends well only for idleness, and has then set the phase itself.
    async fn serve(&self, program: &mut Option<Program>, ended: &CancellationToken) -> Result<(), String> {
        let opening = timeout(STARTING, async {
            let service = connection::open(&self.launch, &self.shared.egress, program).await?;
            self.learn_at_start(service.peer()).await?;
            Ok::<_, String>(service)
        });
        let service = tokio::select! {
            opened = opening => opened.map_err(|_| format!("it did not answer within {} s", STARTING.as_secs()))??,
            () = self.unwanted() => return Err("it was removed".into()),
        };
        let peer = service.peer().clone();
        let Listener { changes, calls } = service.service();
        let changes = changes.clone();
        let running = Phase::Running { peer: peer.clone(), calls: calls.clone(), ended: ended.clone() };
        self.state.send_modify(|state| state.phase = running);
        let close = service.cancellation_token();
        let mut closed = std::pin::pin!(service.waiting());
        let exited = async {
            match program {
                Some(program) => program.exited().await,
                None => std::future::pending().await,
            }
            // Its last answer may still be in the pipe, which something that it started may hold open.
            sleep(CLOSING).await;
        };
        tokio::select! {
            _ = &mut closed => {}
            () = exited => {}
            () = self.follow_tools(&peer, &changes.tools) => {}
            () = self.follow_library(&peer, &changes.library) => {}
            () = self.stop_when_idle() => {
                close.cancel();
                timeout(CLOSING, closed).await.ok();
                return Ok(());
            }
        }
        Err("it closed the connection".into())
    }

    async fn unwanted(&self) {
        self.state.subscribe().wait_for(|state| state.retired && state.calls == 0).await.ok();
    }

    async fn stop_when_idle(&self) {
        let mut state = self.state.subscribe();
        while let Ok(retired) = state.wait_for(|state| state.calls == 0).await.map(|state| state.retired) {
            let quiet = retired || timeout(self.launch.idle, state.changed()).await.is_err();
            let stop = |state: &mut State| {
                if state.calls == 0 {
                    state.phase = Phase::Stopped;
                }
                state.calls == 0
            };
            if quiet && self.state.send_if_modified(stop) {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use session_store::Store;

    use super::*;
    use crate::tools::mcp::definitions::Origin;
    use crate::tools::mcp::launch::LaunchContext;

    #[tokio::test(start_paused = true)]
    async fn turns_wait_once_and_from_the_start_however_long_ago_the_server_was_listed() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path();
        let env = &Default::default();
        let table = serde_json::from_value(serde_json::json!({ "command": home.join("server") })).unwrap();
        let launch =
            Launch::new(&table, &Origin::Client, &LaunchContext { env, withheld: Vec::new(), folder: home, home });
        let egress = Egress::new(Store::new(home));
        let shared = Shared { egress, stopping: Default::default(), lives: Default::default() };
        let server = Server::new(launch.unwrap(), shared, None);
        // With this held, it stays starting.
        let _life = server.life.lock().await;
        tokio::time::advance(FIRST_WAIT * 2).await;
        for wait in [FIRST_WAIT, Duration::ZERO] {
            let began = Instant::now();
            assert!(server.offers_soon(false).await.is_err_and(|cause| cause.contains("still starting")));
            assert_eq!(began.elapsed().as_secs(), wait.as_secs());
        }
    }
}
