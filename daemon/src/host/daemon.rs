//! The parts that all sessions and connections share. Making them reads nothing and starts nothing.

use std::sync::Arc;
use std::time::Duration;

use harness_api::Locations;
use session_store::{SessionId, Store};
use tokio::sync::broadcast;

use crate::boundary::permissions::Permissions;
use crate::engine::lifecycle::Lifecycle;
use crate::engine::session::Sessions;
use crate::host::telemetry::Telemetry;
use crate::io::config::LiveConfig;
use crate::io::credentials::Credentials;
use crate::io::egress::Egress;
use crate::model::provider::Providers;
use crate::tools::Toolbox;
use crate::tools::mcp;
use crate::tools::plugins::Plugins;
use crate::workspace::restore;

pub struct Daemon {
    pub locations: Locations,
    pub store: Store,
    pub config: Arc<LiveConfig>,
    pub credentials: Arc<Credentials>,
    pub egress: Egress,
    pub providers: Providers,
    pub telemetry: Telemetry,
    pub mcp: mcp::Pool,
    pub permissions: Permissions,
    pub plugins: Plugins,
    pub toolbox: Toolbox,
    pub restore: Arc<restore::Store>,
    pub sessions: Sessions,
    pub lifecycle: Lifecycle,
    news: broadcast::Sender<News>,
}

/// What changed, for those who show lists and settings.
#[derive(Clone, Debug)]
pub enum News {
    Session(SessionId),
    Removed(SessionId),
    Sessions,
    Config,
}

impl Daemon {
    /// `keep_warm` is how long an idle session's history, or an idle local model, stays in memory.
    pub fn new(locations: Locations, keep_warm: Duration) -> Arc<Self> {
        let home = &locations.home;
        let store = Store::new(home);
        let credentials = Arc::new(Credentials::default());
        let config = Arc::new(LiveConfig::new(home));
        let egress = Egress::new(store.clone());
        Arc::new_cyclic(|daemon| Self {
            providers: Providers::new(egress.clone(), credentials.clone(), home, keep_warm),
            telemetry: Telemetry::new(home, config.clone(), egress.clone(), store.clone()),
            mcp: mcp::Pool::new(home, egress.clone()),
            permissions: Permissions::new(&locations),
            plugins: Plugins::new(home),
            toolbox: Toolbox::built_in(),
            restore: Arc::new(restore::Store::new(home, config.clone())),
            sessions: Sessions::new(daemon.clone(), keep_warm),
            lifecycle: Lifecycle::default(),
            news: broadcast::Sender::new(256),
            locations: locations.clone(),
            config,
            store,
            credentials,
            egress,
        })
    }

    pub fn announce(&self, news: News) {
        // Failing means that nobody is watching.
        self.news.send(news).ok();
    }

    pub fn news(&self) -> broadcast::Receiver<News> {
        self.news.subscribe()
    }
}
