//! When a server is asked what it offers. Its tools are listed at each start. Its prompts and resources are listed at
//! the first, and then only when somebody looks at them, as they can be many and no turn needs them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use rmcp::{Peer, RoleClient};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout, timeout_at};

use super::{Phase, Server, State};
use crate::tools::mcp::connection;
use crate::tools::mcp::library::Library;
use crate::tools::mcp::offer::{self, Offer, Offers};

/// How long the first start waits for the prompts and resources, and a client for newer ones.
const BRIEF_WAIT: Duration = Duration::from_secs(2);
/// How long a client waits for those of a server that has never listed them, from its start.
const COMPLETION_WAIT: Duration = Duration::from_secs(10);
/// Some servers announce a change whenever they are asked.
const BETWEEN_LISTINGS: Duration = Duration::from_secs(1);

/// Of the prompts and resources.
#[derive(Clone, Copy, PartialEq)]
pub enum Freshness {
    /// They were listed before the server last started, or announced a change.
    Stale,
    Wanted,
    Fresh,
}

impl Server {
    /// For completing names. It starts the server only if its prompts and resources are not known.
    pub async fn library_soon(self: &Arc<Self>) -> Option<Library> {
        if self.library().is_some() {
            self.renew_library();
            timeout(BRIEF_WAIT, self.listed()).await.ok();
        } else if !self.is_resting() {
            self.start();
            let until = self.state.borrow().began + COMPLETION_WAIT;
            timeout_at(until, self.settled().then(|_| self.listed())).await.ok();
        }
        self.library()
    }

    /// Asks for its prompts and resources anew, as not every server can announce a change.
    pub async fn refresh(self: &Arc<Self>) -> Result<Library, String> {
        let _busy = self.keep_up();
        self.start();
        self.settled().await;
        self.set_freshness(Freshness::Wanted);
        self.listed().await;
        self.library().filter(|_| self.is_running()).ok_or_else(|| self.why_down())
    }

    /// As they were last listed.
    pub fn library(&self) -> Option<Library> {
        self.offers()?.library.clone()
    }

    /// Has stale prompts and resources listed if the server runs, and does not wait for that.
    pub fn renew_library(&self) {
        if self.is_running() && self.state.borrow().library == Freshness::Stale {
            self.set_freshness(Freshness::Wanted);
        }
    }

    pub(super) async fn learn_at_start(&self, peer: &Peer<RoleClient>) -> Result<(), String> {
        let first = || timeout(BRIEF_WAIT, Library::read(peer, &self.launch.redactor, Library::default()));
        let (tools, library) =
            tokio::join!(connection::tools(peer), OptionFuture::from(self.library().is_none().then(first)));
        if let Some(library) = &library {
            self.set_freshness(if library.is_ok() { Freshness::Fresh } else { Freshness::Wanted });
        }
        self.keep(peer, Some(tools?), library.and_then(Result::ok)).await;
        Ok(())
    }

    pub(super) async fn follow_tools(&self, peer: &Peer<RoleClient>, changed: &Notify) {
        loop {
            changed.notified().await;
            match connection::tools(peer).await {
                Ok(tools) => self.keep(peer, Some(tools), None).await,
                Err(_) => tracing::debug!("an MCP server's changed tools could not be listed"),
            }
            sleep(BETWEEN_LISTINGS).await;
        }
    }

    pub(super) async fn follow_library(&self, peer: &Peer<RoleClient>, changed: &Notify) {
        let mut state = self.state.subscribe();
        loop {
            tokio::select! {
                biased;
                () = changed.notified() => {
                    if self.library().is_some_and(|library| library.resources.is_empty()) {
                        // Its first resource brings the model a tool, so nobody has to look.
                        sleep(BETWEEN_LISTINGS).await;
                    } else if self.state.borrow().library != Freshness::Wanted {
                        self.set_freshness(Freshness::Stale);
                        continue;
                    }
                }
                () = state.wait_for(|state| state.library == Freshness::Wanted).map(drop) => {}
            }
            let library = Library::read(peer, &self.launch.redactor, self.library().unwrap_or_default()).await;
            self.keep(peer, None, Some(library)).await;
            self.set_freshness(Freshness::Fresh);
        }
    }

    fn is_running(&self) -> bool {
        matches!(self.state.borrow().phase, Phase::Running { .. })
    }

    fn set_freshness(&self, new: Freshness) {
        self.state.send_if_modified(|state| std::mem::replace(&mut state.library, new) != new);
    }

    async fn listed(&self) {
        let is_over =
            |state: &State| state.library != Freshness::Wanted || !matches!(state.phase, Phase::Running { .. });
        self.state.subscribe().wait_for(is_over).await.ok();
    }

    /// What is not given stays as it was known.
    async fn keep(&self, peer: &Peer<RoleClient>, tools: Option<Vec<Offer>>, library: Option<Library>) {
        let _keeping = self.keeping.lock().await;
        let known = self.offers().unwrap_or_default();
        let tools = tools.unwrap_or_else(|| known.tools.iter().filter(|tool| !tool.is_reader).cloned().collect());
        let library = library.or_else(|| known.library.clone());
        let instructions = peer.peer_info().and_then(|info| info.instructions.clone()).unwrap_or_default();
        let has_resources = match &library {
            Some(library) => !library.resources.is_empty(),
            None => peer.peer_info().is_some_and(|info| info.capabilities.resources.is_some()),
        };
        let offers = Arc::new(Offers::new(tools, &self.launch.redactor.text(&instructions), library, has_resources));
        if self.offers().as_ref() == Some(&offers) {
            return;
        }
        if let Some(file) = &self.cache {
            offer::save(file.clone(), offers.clone()).await;
        }
        self.state.send_modify(|state| state.offers = Some(offers));
    }
}
