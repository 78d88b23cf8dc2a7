//! One shared server through its lives: it starts when needed, and stops when idle, broken or told to.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use harness_api::McpStatus;
use rmcp::{Peer, RoleClient};
use serde_json::Value;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::call::{Call, CallError, Request, Requester};
use super::calls::Calls;
use super::connection::{self, Listener};
use super::launch::Launch;
use super::library::Library;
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
/// How long a start waits for the prompts and resources, which no turn needs.
const BRIEF_LISTING: Duration = Duration::from_secs(2);
/// How long they are waited for once it runs.
const LISTING: Duration = Duration::from_secs(20);
/// How long a client that completes their names waits for them.
const COMPLETION_WAIT: Duration = Duration::from_secs(10);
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
}

struct State {
    phase: Phase,
    offers: Option<Arc<Offers>>,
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

#[derive(PartialEq)]
enum Learned {
    All,
    ToolsOnly,
}

impl Server {
    pub fn new(launch: Launch, shared: Shared, cache: Option<PathBuf>) -> Arc<Self> {
        let offers = cache.as_deref().and_then(offer::load);
        let state = watch::Sender::new(State {
            phase: Phase::Stopped,
            offers,
            last_error: None,
            began: Instant::now(),
            calls: 0,
            retired: false,
        });
        Arc::new(Self { launch, shared, cache, first_began: OnceLock::new(), state, life: Default::default() })
    }

    pub fn offers(&self) -> Option<Arc<Offers>> {
        self.state.borrow().offers.clone()
    }

    pub fn status(&self) -> (McpStatus, Option<String>) {
        match &self.state.borrow().phase {
            Phase::Stopped => (McpStatus::Stopped, None),
            Phase::Starting => (McpStatus::Starting, None),
            Phase::Running { .. } => (McpStatus::Running, None),
            Phase::Failed { cause, .. } => (McpStatus::Failed, Some(cause.clone())),
        }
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

    /// The same for its prompts and resources.
    pub async fn library_soon(self: &Arc<Self>) -> Option<Arc<Offers>> {
        let is_known = |state: &State| state.offers.as_ref().is_some_and(|offers| offers.library.is_some());
        if !is_known(&self.state.borrow()) && !self.is_resting() {
            self.start();
            let is_over =
                |state: &State| is_known(state) || !matches!(state.phase, Phase::Starting | Phase::Running { .. });
            let until = self.state.borrow().began + COMPLETION_WAIT;
            tokio::time::timeout_at(until, self.state.subscribe().wait_for(is_over)).await.ok();
        }
        self.offers()
    }

    /// Asks it for its lists anew, as not every server can announce a change.
    pub async fn refresh(self: &Arc<Self>) -> Result<(), String> {
        let _busy = self.keep_up();
        self.start();
        let Phase::Running { peer, .. } = self.settled().await else { return Err(self.why_down()) };
        self.learn(&peer, LISTING).await.map(drop).map_err(|cause| self.launch.redactor.text(&cause))
    }

    /// Starts it unless it is running, and returns once it runs or has failed.
    pub async fn check(self: &Arc<Self>) {
        self.start();
        self.settled().await;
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
        self.status().1.unwrap_or_else(|| "it has stopped".into())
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
        let (mut program, ended) = (None, CancellationToken::new());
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
            if self.learn(service.peer(), BRIEF_LISTING).await? == Learned::ToolsOnly {
                service.service().changed.notify_one();
            }
            Ok::<_, String>(service)
        });
        let service = tokio::select! {
            opened = opening => opened.map_err(|_| format!("it did not answer within {} s", STARTING.as_secs()))??,
            () = self.unwanted() => return Err("it was removed".into()),
        };
        let peer = service.peer().clone();
        let Listener { changed, calls } = service.service();
        let changed = changed.clone();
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
            () = self.follow(&peer, &changed) => {}
            () = self.stop_when_idle() => {
                close.cancel();
                timeout(CLOSING, closed).await.ok();
                return Ok(());
            }
        }
        Err("it closed the connection".into())
    }

    /// Prompts and resources that take longer than `patience` stay as they were known.
    async fn learn(&self, peer: &Peer<RoleClient>, patience: Duration) -> Result<Learned, String> {
        let redactor = &self.launch.redactor;
        let (tools, library) = tokio::join!(connection::tools(peer), timeout(patience, Library::read(peer, redactor)));
        let learned = if library.is_ok() { Learned::All } else { Learned::ToolsOnly };
        let library = library.ok().or_else(|| self.offers()?.library.clone());
        let instructions = peer.peer_info().and_then(|info| info.instructions.clone()).unwrap_or_default();
        let has_resources = match &library {
            Some(library) => !library.resources.is_empty(),
            None => peer.peer_info().is_some_and(|info| info.capabilities.resources.is_some()),
        };
        let offers = Arc::new(Offers::new(tools?, &redactor.text(&instructions), library, has_resources));
        if let Some(file) = &self.cache
            && self.offers().as_ref() != Some(&offers)
        {
            offer::save(file.clone(), offers.clone()).await;
        }
        self.state.send_modify(|state| state.offers = Some(offers));
        Ok(learned)
    }

    async fn follow(&self, peer: &Peer<RoleClient>, changed: &Notify) {
        loop {
            changed.notified().await;
            if self.learn(peer, LISTING).await.is_err() {
                tracing::debug!("an MCP server's changed tools could not be listed");
            }
            // Some servers announce a change whenever they are asked.
            sleep(CLOSING).await;
        }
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
