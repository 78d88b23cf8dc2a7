//! Signing in to HTTP servers with OAuth. A sign-in belongs to a server's name and address together, and all sessions
//! share it. For a server that nobody has signed in to, the keychain is never opened.

mod account;
mod endpoints;
mod flow;
mod login;
mod stored;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use base::config::McpOAuth;
use parking_lot::Mutex;
use secrecy::SecretString;
use serde_json::json;

use self::account::Account;
use self::endpoints::Endpoints;
use self::login::Pending;
pub use self::login::{authorize, login, logout};
use self::stored::Folder;
use super::launch::{Launch, LaunchContext, Route};
use super::server::Shared;
use crate::io::egress::header::AUTHORIZATION;
use crate::io::files;

pub struct Accounts {
    folder: Folder,
    /// By the name of their file.
    known: Mutex<HashMap<String, Arc<Account>>>,
    /// The sign-ins that wait for a browser, by their `state`.
    pending: Mutex<HashMap<String, Pending>>,
}

/// An account, as one launch of its server reaches it.
pub struct SignIn {
    account: Arc<Account>,
    settings: McpOAuth,
    /// That of the client which the settings name.
    client_secret: Option<SecretString>,
    endpoints: Endpoints,
    shared: Shared,
}

impl Accounts {
    pub fn new(home: &Path) -> Self {
        Self { folder: Folder::new(home), known: Mutex::default(), pending: Mutex::default() }
    }

    /// Gives a launch its account, unless it is a program or brings its own `Authorization`. Each sign-in makes another
    /// launch of it, so that neither a connection nor a list of tools passes from one user to the next.
    pub(super) fn attach(
        &self,
        name: &str,
        settings: &McpOAuth,
        context: &LaunchContext<'_>,
        shared: &Shared,
        launch: Launch,
    ) -> Result<Launch, String> {
        let Route::Http { url, headers } = &launch.route else { return Ok(launch) };
        if headers.contains_key(AUTHORIZATION) || url.password().is_some() {
            return Ok(launch);
        }
        let client_id = settings.client_id.as_ref().map(|id| context.expand(id)).transpose()?;
        let secret = settings.client_secret_env.as_ref().map(|name| context.expand(&format!("${{{name}}}")));
        let settings = McpOAuth { client_id, ..settings.clone() };
        let secret = secret.transpose()?;
        let hash = |parts: serde_json::Value| files::sha256(parts.to_string().as_bytes());
        let account = self.account(name, &hash(json!([name, url]))[..32]);
        let kind = hash(json!([launch.kind, name, account.entry()]));
        let key = hash(json!([launch.key, kind, format!("{settings:?}"), secret]));
        let metadata = settings.auth_server_metadata_url.as_ref().map(|url| context.expand(url)).transpose()?;
        let metadata = metadata.map(|url| url.parse().map_err(|_| "its oauth.auth_server_metadata_url is no URL"));
        let endpoints = Endpoints {
            metadata: metadata.transpose()?,
            egress: shared.egress.clone(),
            server: url.clone(),
            headers: headers.clone(),
            hidden: launch.redactor.clone(),
            env: launch.env.clone(),
        };
        let client_secret = secret.map(Into::into);
        let sign_in = SignIn { account, settings, client_secret, endpoints, shared: shared.clone() };
        Ok(Launch { sign_in: Some(sign_in.into()), kind, key, ..launch })
    }

    /// The tokens in use, so that they can be masked.
    pub fn secrets(&self) -> Vec<SecretString> {
        self.known.lock().values().flat_map(|account| account.secrets()).collect()
    }

    /// Where a client should listen for the browser. A registration names its port, so it lasts only while that stays.
    pub(super) fn callback_port(&self, sign_in: &SignIn) -> Option<u16> {
        sign_in.settings.callback_port.or_else(|| self.folder.last_port())
    }

    fn account(&self, name: &str, id: &str) -> Arc<Account> {
        if let Some(account) = self.known.lock().get(id) {
            return account.clone();
        }
        let read = Account::read(name, self.folder.file(id));
        let mut known = self.known.lock();
        known.retain(|_, account| Arc::strong_count(account) > 1 || account.entry().is_some());
        known.entry(id.into()).or_insert_with(|| read.into()).clone()
    }
}
