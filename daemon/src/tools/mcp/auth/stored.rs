//! What a sign-in keeps: its secrets in the keychain, and the rest in a file under `sign-ins/`, which tells that there
//! is one without a prompt to unlock anything.

use std::path::{Path, PathBuf};

use harness_api::Failure;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::io::credentials::keychain;
use crate::io::files;

/// A token is replaced this many seconds before its end, or half-way if its life is short.
const MARGIN: u64 = 60;
/// The UTF-16 units that an entry has room for on Windows.
const WINDOWS_ROOM: usize = 1280;

pub struct Folder(PathBuf);

/// Where tokens came from. They are renewed and revoked only there, whatever the server names later.
#[derive(Clone, Serialize, Deserialize)]
pub struct Grant {
    pub server_name: String,
    /// The keychain's entry for its tokens, until the sign-in has run out. Each sign-in has a new one.
    pub entry: Option<String>,
    pub issuer: String,
    pub token_endpoint: Url,
    pub revocation_endpoint: Option<Url>,
    pub client_id: String,
    /// Whether the issuer takes a client's secret only in the form, and not in a header.
    pub posts_secret: bool,
    pub scopes: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub access: Option<String>,
    /// In seconds since 1970.
    pub renew_at: Option<u64>,
    pub refresh: Option<String>,
    /// That of a client which Horon registered.
    pub client_secret: Option<String>,
    /// What they are for. It is here as a server's address may hold a key.
    pub resource: String,
}

/// A client that Horon registered with an issuer.
#[derive(Serialize, Deserialize)]
pub struct Registration {
    pub client_id: String,
    pub client_secret: Option<String>,
    pub redirect_uri: String,
    pub scopes: Vec<String>,
}

impl Folder {
    pub fn new(home: &Path) -> Self {
        Self(home.join("sign-ins"))
    }

    pub fn file(&self, id: &str) -> PathBuf {
        self.0.join(format!("{id}.json"))
    }

    /// Those of the sign-ins under this name, at any address.
    pub fn ids_of(&self, server_name: &str) -> Vec<String> {
        let files = std::fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        let named = files.filter(|file| Grant::read(file).is_some_and(|grant| grant.server_name == server_name));
        named.filter_map(|file| Some(file.file_stem()?.to_str()?.to_owned())).collect()
    }

    pub fn last_port(&self) -> Option<u16> {
        std::fs::read_to_string(self.0.join("port")).ok()?.parse().ok()
    }

    pub fn keep_port(&self, port: u16) -> Result<(), Failure> {
        files::write_private(&self.0.join("port"), port.to_string().as_bytes())
    }
}

impl Grant {
    /// A damaged file counts as no sign-in, and the next one replaces it.
    pub fn read(file: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(file).ok()?).ok()
    }

    pub fn write(&self, file: &Path) -> Result<(), Failure> {
        files::write_private(file, serde_json::json!(self).to_string().as_bytes())
    }
}

impl Tokens {
    pub fn renewal_time(life_seconds: u64) -> u64 {
        now().saturating_add(life_seconds - MARGIN.min(life_seconds / 2))
    }

    pub fn is_due(&self) -> bool {
        self.refresh.is_some() && self.renew_at.is_some_and(|time| time <= now())
    }

    pub async fn save(&self, entry: &str) -> Result<(), String> {
        let is_too_long = cfg!(windows) && serde_json::json!(self).to_string().len() > WINDOWS_ROOM;
        let access = self.access.clone().filter(|_| !is_too_long || self.refresh.is_none());
        set(entry, &Self { access, ..self.clone() }).await
    }
}

impl Registration {
    pub fn entry(issuer: &str) -> String {
        format!("mcp-client {issuer}")
    }
}

/// A damaged entry counts as none.
pub async fn get<T: DeserializeOwned>(entry: &str) -> Result<Option<T>, String> {
    let text = keychain::get(entry).await?;
    Ok(text.and_then(|text| serde_json::from_str(secrecy::ExposeSecret::expose_secret(&text)).ok()))
}

pub async fn set(entry: &str, value: &impl Serialize) -> Result<(), String> {
    keychain::set(entry, Some(serde_json::json!(value).to_string().into())).await
}

pub async fn remove(entry: &str) -> Result<(), String> {
    keychain::set(entry, None).await
}

fn now() -> u64 {
    session_store::now() / 1000
}
