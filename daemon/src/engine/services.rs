//! The parts that all sessions share. Making them reads nothing and starts nothing.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use base::config::Config;
use harness_api::{Failure, Locations};
use secrecy::SecretString;
use session_store::record::TurnStatus;
use session_store::{SessionId, Store};
use tokio::sync::broadcast;

use super::lifecycle::Lifecycle;
use crate::boundary::permissions::Permissions;
use crate::io::config::LiveConfig;
use crate::io::credentials::Credentials;
use crate::io::egress::Egress;
use crate::io::environment::Environment;
use crate::io::router_keys;
use crate::io::secrets::{Masker, Vault};
use crate::model::provider::Providers;
use crate::tools::plugins::Plugins;
use crate::tools::{Toolbox, mcp};
use crate::workspace::restore;
use crate::workspace::shells::Shells;

pub struct Services {
    pub locations: Locations,
    /// When this daemon started.
    pub began: u64,
    pub store: Store,
    pub config: Arc<LiveConfig>,
    pub credentials: Arc<Credentials>,
    pub egress: Egress,
    pub providers: Providers,
    pub mcp: mcp::Pool,
    pub permissions: Permissions,
    pub plugins: Plugins,
    pub toolbox: Toolbox,
    pub restore: Arc<restore::Store>,
    pub shells: Shells,
    pub lifecycle: Lifecycle,
    pub notices: broadcast::Sender<Notice>,
}

/// Says what has changed, for the clients that show lists and settings, and for notifications.
#[derive(Clone, Debug)]
pub enum Notice {
    Session(SessionId),
    Removed(SessionId),
    Sessions,
    Config,
    Remote,
    Asked { session: SessionId, question: String },
    TurnEnded { session: SessionId, status: TurnStatus },
}

impl Services {
    /// `keep_warm` is how long an idle local model stays in memory.
    pub fn new(locations: Locations, keep_warm: Duration) -> Self {
        let home = &locations.home;
        let store = Store::new(home);
        let credentials = Arc::new(Credentials::default());
        let config = Arc::new(LiveConfig::new(home));
        let egress = Egress::new(store.clone());
        Self {
            providers: Providers::new(egress.clone(), credentials.clone(), home, keep_warm),
            mcp: mcp::Pool::new(home, egress.clone()),
            permissions: Permissions::new(&locations),
            plugins: Plugins::new(home),
            toolbox: Toolbox::built_in(),
            restore: Arc::new(restore::Store::new(home, config.clone())),
            shells: Shells::default(),
            lifecycle: Lifecycle::default(),
            notices: broadcast::Sender::new(256),
            locations,
            began: session_store::now(),
            config,
            store,
            credentials,
            egress,
        }
    }

    /// The variables that no command gets.
    pub fn key_variables(&self, config: &Config) -> Vec<String> {
        router_keys::key_variables(config, &self.locations.home)
    }

    /// Hides the secrets of a project and of a client's environment.
    pub fn masker(&self, vault: &Arc<Vault>, project: &Path, cwd: &Path, env: &Environment) -> Result<Masker, Failure> {
        let key_variables = self.key_variables(&*self.config.get()?);
        Ok(Masker::new(vault, project, cwd, env, &key_variables, &self.known_keys()))
    }

    /// The keys that are in no variable, so that they can be masked.
    pub fn known_keys(&self) -> Vec<SecretString> {
        let keys = self.credentials.known().into_iter().chain(self.mcp.secrets());
        keys.chain(router_keys::token(&self.locations.home)).collect()
    }

    pub fn announce(&self, notice: Notice) {
        // Failing means that nobody is watching.
        self.notices.send(notice).ok();
    }
}
