//! Finds an account's key, once for all the requests that wait for it, and keeps it out of what clients are sent.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};
use bstr::ByteSlice;
use hyper::HeaderMap;
use parking_lot::Mutex;
use provider_core::Auth;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use system::credentials::{self, Credentials, keychain};
use system::http::Redactor;

use super::Account;

/// How long a key is used before it is looked up again. A refused one is looked up at once.
const FRESH: Duration = Duration::from_secs(15 * 60);
/// A shorter key is a dummy, which a reply may hold by chance.
const SHORTEST_REAL_KEY: usize = 20;

/// What lets a request in.
pub struct Access {
    pub key: Option<SecretString>,
    pub headers: HeaderMap,
    pub redactor: Redactor,
}

#[derive(Default)]
pub struct Cache {
    looking: tokio::sync::Mutex<()>,
    last: Mutex<Option<Lookup>>,
}

struct Lookup {
    found: Result<Arc<Access>, String>,
    ended: Instant,
    lasts: Duration,
}

impl Cache {
    pub fn clear(&self) {
        self.last.lock().take();
    }

    /// A lookup that ended after a request `asked` answers that request too, even a failed one.
    fn answer(&self, asked: Instant) -> Option<Result<Arc<Access>, String>> {
        let last = self.last.lock();
        let usable = last.as_ref().filter(|last| last.ended > asked || last.ended.elapsed() < last.lasts);
        usable.map(|last| last.found.clone())
    }
}

impl Account {
    pub async fn access(self: &Arc<Self>) -> Result<Arc<Access>, String> {
        let asked = Instant::now();
        if let Some(found) = self.access.answer(asked) {
            return found;
        }
        // A refresh that its client abandoned half-way would lose the only valid token, so it has a task of its own.
        let account = self.clone();
        let lookup = tokio::spawn(async move {
            let _one_at_a_time = account.access.looking.lock().await;
            if let Some(found) = account.access.answer(asked) {
                return found;
            }
            let looked_up = account.look_up().await;
            let unrefused = account.access.last.lock().as_ref().and_then(|last| last.found.clone().ok());
            let (found, lasts) = match (looked_up, unrefused) {
                (Ok((access, lasts)), _) => (Ok(Arc::new(access)), lasts),
                // A keychain that has locked itself meanwhile says nothing against the key that it gave.
                (Err(_), Some(access)) if account.config.oauth.is_none() => (Ok(access), FRESH),
                (Err(error), _) => (Err(format!("{error:#}")), Duration::ZERO),
            };
            *account.access.last.lock() = Some(Lookup { found: found.clone(), ended: Instant::now(), lasts });
            found
        });
        lookup.await.map_err(|error| error.to_string())?
    }

    /// Another key than the one that was refused, if there is one by now.
    pub async fn renew(self: &Arc<Self>, refused: &Arc<Access>) -> Option<Arc<Access>> {
        self.access.last.lock().take_if(|last| last.found.as_ref().is_ok_and(|it| Arc::ptr_eq(it, refused)));
        self.access().await.ok().filter(|renewed| renewed.headers != refused.headers)
    }

    async fn look_up(&self) -> anyhow::Result<(Access, Duration)> {
        let profile = &self.config.profile;
        let (key, lasts) = match &self.config.oauth {
            Some(oauth) => {
                let (token, lasts) = self.egress.refresher.access_token(&self.config, oauth, &self.egress).await?;
                (Some(token), lasts.unwrap_or(FRESH))
            }
            None => (self.key().await?, FRESH),
        };
        key.iter().try_for_each(|key| check_terms(key.expose_secret()))?;
        let headers = credentials::headers(profile, key.as_ref()).map_err(|failure| anyhow!(failure.message))?;
        let redactor = Redactor::of(&profile.base_url, &headers, &self.egress.env);
        Ok((Access { key, headers, redactor }, lasts))
    }

    async fn key(&self) -> anyhow::Result<Option<SecretString>> {
        let name = &self.config.name;
        let profile = &self.config.profile;
        let env = &self.egress.env;
        let in_variable = profile.api_key_env.as_ref().and_then(|variable| env.get(variable));
        let is_own_variable = in_variable.is_some() && self.config.has_own_variable();
        if self.config.is_horons || is_own_variable || profile.api_key_command.is_some() || profile.auth == Auth::None {
            system::process::writable::keep_in(&self.egress.home);
            let found = Credentials::default().find(profile, env).await;
            return Ok(found.map_err(|failure| anyhow!(failure.message))?.1);
        }
        let stored = keychain::get(&self.config.keychain_entry()).await;
        let key = stored.clone().ok().flatten().or(in_variable.map(Into::into));
        if key.is_none() && profile.needs_key {
            let variable = profile.api_key_env.as_ref().map(|it| format!(", or set {it} where the router runs"));
            let cause = stored.err().map(|cause| format!(" {cause}.")).unwrap_or_default();
            bail!("It has no key. Run `horonrouter accounts add {name}`{}.{cause}", variable.unwrap_or_default());
        }
        Ok(key)
    }
}

impl Access {
    /// An error's body without any credential, even one that is cut short or escaped.
    pub fn redact(&self, body: &[u8]) -> String {
        match serde_json::from_slice::<Value>(body) {
            Ok(value) => self.redactor.text(&value.to_string()),
            Err(_) => self.redactor.text(&String::from_utf8_lossy(body)),
        }
    }

    /// A reply's bytes without the key. Only the whole of it counts here, as its start is no more than a provider's prefix.
    pub fn conceal(&self, reply: Vec<u8>) -> Vec<u8> {
        match self.key.as_ref().map(|key| key.expose_secret().trim()) {
            Some(key) if key.len() >= SHORTEST_REAL_KEY && reply.contains_str(key) => reply.replace(key, "[redacted]"),
            _ => reply,
        }
    }
}

/// Refuses a key that its provider allows in its own apps only.
pub fn check_terms(key: &str) -> anyhow::Result<()> {
    if key.trim().starts_with("sk-ant-oat") {
        bail!("Its key is the token of a Claude subscription, which is for Anthropic's own apps. Use an API key.");
    }
    Ok(())
}
