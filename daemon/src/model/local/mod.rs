//! Models that run on this computer: fetching their files, and keeping llama.cpp's server up while one is in use.

mod download;
mod machine;
mod server;
mod source;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use harness_api::{Download, ErrorCode, Failure};
use parking_lot::Mutex;
use provider_core::Profile;

use self::download::Transfer;
pub use self::machine::survey;
pub use self::server::Lease;
use self::server::{Launch, Servers};
use self::source::Source;
use crate::io::egress::Egress;
use crate::io::environment::Environment;

pub struct LocalModels {
    folder: PathBuf,
    egress: Egress,
    servers: Servers,
    /// By the model's name.
    transfers: Mutex<HashMap<String, Arc<Transfer>>>,
}

impl LocalModels {
    /// A server is stopped when it has not been used for `idle`.
    pub fn new(home: &Path, egress: Egress, idle: Duration) -> Self {
        Self { folder: home.join("models"), egress, servers: Servers::new(idle), transfers: Mutex::default() }
    }

    /// Returns once the profile's server answers, if it is one that Horon runs. It stays up while the lease lives.
    pub async fn serve(&self, profile: &Profile, env: &Environment) -> Result<Option<Lease>, Failure> {
        let (Some(name), Some(window)) = (&profile.local_model, profile.context_window) else { return Ok(None) };
        let absent = || {
            Failure::new(
                ErrorCode::NoModel,
                format!("{name} is not downloaded. {}", base::advice::DOWNLOAD_MODEL.with(&[name])),
            )
        };
        let file = Source::parse(name, env)?.file(&self.folder)?.ok_or_else(absent)?;
        let program =
            machine::server(env).map_err(|missing| Failure::new(ErrorCode::Unreachable, missing.to_string()))?;
        let keyless = env.iter().filter(|(name, _)| !crate::io::secrets::is_secret_name(name)).collect();
        self.servers.lease(Launch { program, file, window }, &keyless).await.map(Some)
    }

    pub fn download(&self, name: &str, env: &Environment) -> Result<Download, Failure> {
        let source = Source::parse(name, env)?;
        let mut transfers = self.transfers.lock();
        let (Source::Hub(hub), None) = (&source, source.file(&self.folder)?) else {
            let done = transfers.remove(name).and_then(|transfer| transfer.progress().ok());
            return Ok(Download { ready: true, ..done.unwrap_or_default() });
        };
        if let Some(transfer) = transfers.get(name).filter(|transfer| !transfer.has_stopped()) {
            return transfer.progress().inspect_err(|_| drop(transfers.remove(name)));
        }
        let transfer = Transfer::start(hub.clone(), hub.folder(&self.folder), self.egress.clone(), env.clone());
        transfers.insert(name.to_owned(), transfer);
        Ok(Download::default())
    }
}
