//! One server's tokens, and whether it wants a sign-in. One renewal runs at a time and is never abandoned, since an
//! issuer that sees a refresh token twice may revoke the whole sign-in.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use harness_api::{ErrorCode, Failure};
use model_wire::refusal::readable;
use parking_lot::Mutex;
use rmcp::transport::auth::WWWAuthenticateParams;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::SignIn;
use super::stored::{self, Grant, Registration, Tokens};
use crate::io::egress::header::{HeaderMap, WWW_AUTHENTICATE};
use crate::io::egress::{StatusCode, holds_credential};
use crate::io::failure::cannot;
use crate::io::threads::blocking;

const MOST_SCOPES: usize = 200;

pub struct Account {
    pub name: String,
    file: PathBuf,
    state: Mutex<State>,
    /// Held while the tokens are fetched, renewed, replaced or removed.
    changing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    grant: Option<Grant>,
    /// They are read from the keychain when they are first needed.
    tokens: Option<Tokens>,
    demand: Option<Demand>,
    /// All who were waiting when a renewal failed share its cause.
    failed: Option<(Instant, String)>,
}

/// The server's wish for a sign-in.
#[derive(Clone, Default)]
pub struct Demand {
    /// Its `WWW-Authenticate` header.
    pub challenge: Option<String>,
    /// The scopes that it found a token to lack.
    pub lacking: Vec<String>,
}

impl Account {
    pub fn read(name: &str, file: PathBuf) -> Self {
        let state = State { grant: Grant::read(&file), ..State::default() };
        Self { name: name.into(), file, state: state.into(), changing: Default::default() }
    }

    pub fn grant(&self) -> Option<Grant> {
        self.state.lock().grant.clone()
    }

    /// The keychain's entry, while it is signed in.
    pub fn entry(&self) -> Option<String> {
        self.state.lock().grant.as_ref()?.entry.clone()
    }

    pub fn demand(&self) -> Option<Demand> {
        self.state.lock().demand.clone()
    }

    pub fn secrets(&self) -> Vec<SecretString> {
        let tokens = self.state.lock().tokens.clone();
        tokens.into_iter().flat_map(|it| [it.access, it.refresh, it.client_secret]).flatten().map(Into::into).collect()
    }

    /// Keeps a new sign-in in place of any earlier one.
    pub async fn replace(&self, grant: Grant, tokens: Tokens) -> Result<(), Failure> {
        let _changing = self.changing.lock().await;
        let entry = format!("mcp {} {:016x}", self.name, fastrand::u64(..));
        tokens.save(&entry).await.map_err(keychain_failure)?;
        let grant = Grant { entry: Some(entry.clone()), ..grant };
        let written = grant.write(&self.file);
        let unused = if written.is_ok() { self.entry() } else { Some(entry) };
        if written.is_ok() {
            *self.state.lock() = State { grant: Some(grant), tokens: Some(tokens), ..State::default() };
        }
        if let Some(unused) = unused {
            discard(&unused).await;
        }
        written
    }

    /// Forgets the sign-in, and gives what it held.
    pub async fn remove(&self) -> Result<Option<(Grant, Tokens)>, Failure> {
        let _changing = self.changing.lock().await;
        let Some(grant) = self.grant() else { return Ok(None) };
        let mut tokens = self.state.lock().tokens.clone();
        if let Some(entry) = &grant.entry {
            if tokens.is_none() {
                tokens = stored::get(entry).await.map_err(keychain_failure)?;
            }
            stored::remove(entry).await.map_err(keychain_failure)?;
        }
        *self.state.lock() = State::default();
        match std::fs::remove_file(&self.file) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(cannot("remove", &self.file, error)),
            _ => Ok(tokens.map(|tokens| (grant, tokens))),
        }
    }

    /// The access token, if it can be used as it is.
    fn fresh(&self, refused: Option<&str>) -> Option<String> {
        let state = self.state.lock();
        state.tokens.as_ref().filter(|it| !it.is_due())?.access.clone().filter(|token| Some(&**token) != refused)
    }

    /// The file stays, so that the next sign-in asks for the same scopes.
    async fn run_out(&self, grant: Grant) {
        let ended = Grant { entry: None, ..grant.clone() };
        let file = self.file.clone();
        *self.state.lock() = State { grant: Some(ended.clone()), ..State::default() };
        if let Err(failure) = blocking(move || ended.write(&file)).await {
            tracing::warn!(%failure, "the end of an MCP server's sign-in is not recorded");
        }
        if let Some(entry) = &grant.entry {
            discard(entry).await;
        }
    }
}

impl SignIn {
    pub fn is_signed_in(&self) -> bool {
        self.account.entry().is_some()
    }

    /// The access token to send, if there is one, and never the one that the server has just `refused`.
    pub async fn token(self: &Arc<Self>, refused: Option<&str>) -> Result<Option<String>, String> {
        let fresh = self.account.fresh(refused);
        if fresh.is_some() || !self.is_signed_in() {
            return Ok(fresh);
        }
        let this = self.clone();
        let refused = refused.map(str::to_owned);
        let asked = Instant::now();
        // A daemon that stops or reloads waits for this task, and a call that is cancelled does not end it.
        let task = self.shared.lives.spawn(async move {
            let _changing = this.account.changing.lock().await;
            let failed = this.account.state.lock().failed.clone().filter(|(at, _)| *at >= asked);
            let cause = match failed {
                Some((_, cause)) => cause,
                None => match this.obtain(refused.as_deref()).await {
                    Ok(token) => return Ok(token),
                    Err(cause) => this.account.state.lock().failed.insert((Instant::now(), cause)).1.clone(),
                },
            };
            // A token that is due may still have a minute to live.
            let old = this.account.state.lock().tokens.as_ref().and_then(|tokens| tokens.access.clone());
            old.filter(|old| Some(old) != refused.as_ref()).map(Some).ok_or(cause)
        });
        task.await.map_err(|_| "Horon is stopping")?
    }

    /// Takes note of a request that the server refused. If that asks for a sign-in, this gives what to tell the person.
    pub fn note_refusal(&self, status: StatusCode, headers: &HeaderMap) -> Option<String> {
        let challenges = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        let challenge = challenges.into_iter().find(|value| value.to_ascii_lowercase().contains("bearer"));
        let parsed = challenge.map(|it| WWWAuthenticateParams::parse(it, &self.endpoints.server)).unwrap_or_default();
        let has_key = holds_credential(&self.endpoints.server) || !self.endpoints.hidden.is_empty();
        let is_demand = match status {
            // One that was given a key of its own may only be refusing that.
            StatusCode::UNAUTHORIZED => self.is_signed_in() || !has_key || parsed.resource_metadata_url.is_some(),
            StatusCode::FORBIDDEN => parsed.is_insufficient_scope(),
            _ => false,
        };
        if !is_demand {
            return None;
        }
        let mut state = self.account.state.lock();
        let demand = state.demand.get_or_insert_default();
        demand.challenge = challenge.map(str::to_owned);
        let lacking = parsed.scope.filter(|_| status == StatusCode::FORBIDDEN).unwrap_or_default();
        for scope in lacking.split_whitespace().map(str::to_owned) {
            if !demand.lacking.contains(&scope) && demand.lacking.len() < MOST_SCOPES {
                demand.lacking.push(scope);
            }
        }
        drop(state);
        self.advice()
    }

    /// The server lets Horon in as it is. Scopes that other calls lacked are still lacking.
    pub fn note_welcome(&self) {
        self.account.state.lock().demand.take_if(|demand| demand.lacking.is_empty());
    }

    /// What to tell the person while the server wants a sign-in.
    pub fn advice(&self) -> Option<String> {
        let lacking = self.account.demand()?.lacking;
        let step = base::advice::MCP_SIGN_IN.with(&[&base::text::shell_word(&self.account.name)]);
        let scopes = readable(&lacking.join(" "));
        let is_limited =
            !self.settings.scopes.is_empty() && lacking.iter().any(|it| !self.settings.scopes.contains(it));
        Some(if lacking.is_empty() {
            format!("it needs a sign-in. {step}")
        } else if is_limited {
            format!("it needs more rights ({scopes}). Add them to its oauth.scopes. {step}")
        } else {
            format!("it needs a sign-in with more rights ({scopes}). {step}")
        })
    }

    async fn obtain(&self, refused: Option<&str>) -> Result<Option<String>, String> {
        let account = &self.account;
        let Some((grant, entry)) = account.grant().zip(account.entry()) else { return Ok(None) };
        if account.state.lock().tokens.is_none() {
            let read = stored::get(&entry).await.map_err(|cause| format!("its sign-in cannot be read. {cause}"))?;
            account.state.lock().tokens = read;
        }
        if let Some(token) = account.fresh(refused) {
            return Ok(Some(token));
        }
        let tokens = account.state.lock().tokens.clone();
        let renewed = match &tokens {
            Some(Tokens { refresh: None, .. }) => return Ok(None),
            Some(_) if self.shared.stopping.is_cancelled() => return Err("Horon is stopping".into()),
            Some(tokens @ Tokens { refresh: Some(refresh), .. }) => {
                let renewed = self.renew(&grant, tokens, refresh).await;
                renewed.map_err(|cause| format!("its sign-in could not be renewed: {cause}"))?
            }
            None => None,
        };
        let Some(renewed) = renewed else {
            account.run_out(grant).await;
            return Ok(None);
        };
        if let Err(cause) = renewed.save(&entry).await {
            tracing::warn!(cause, "an MCP server's renewed sign-in may not outlast this daemon");
        }
        Ok(account.state.lock().tokens.insert(renewed).access.clone())
    }

    /// None if the issuer has ended the sign-in.
    async fn renew(&self, grant: &Grant, old: &Tokens, refresh: &str) -> Result<Option<Tokens>, String> {
        let fields = [("grant_type", "refresh_token"), ("refresh_token", refresh), ("resource", &old.resource)];
        let answer = self.endpoints.post(&grant.token_endpoint, grant, self.secret_for(grant, old), &fields).await?;
        let status = answer.status();
        let body = serde_json::from_slice::<Value>(answer.body()).unwrap_or_default();
        let text = |name: &str| body[name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        if let Some(access) = text("access_token").filter(|_| status.is_success()) {
            return Ok(Some(Tokens {
                access: Some(access),
                renew_at: body["expires_in"].as_u64().map(Tokens::renewal_time),
                refresh: text("refresh_token").or_else(|| old.refresh.clone()),
                ..old.clone()
            }));
        }
        let error = text("error").unwrap_or_default();
        let is_passing = status.is_server_error()
            || status == StatusCode::TOO_MANY_REQUESTS
            || ["", "temporarily_unavailable", "server_error"].contains(&&*error);
        // The person can mend the secret of a client of their own.
        if is_passing || error == "invalid_client" && self.client_secret.is_some() {
            let words = format!("{status} {error} {}", text("error_description").unwrap_or_default());
            return Err(format!("its issuer answered {}", readable(&words)));
        }
        if error == "invalid_client" {
            discard(&Registration::entry(&grant.issuer)).await;
        }
        Ok(None)
    }

    pub(super) fn secret_for<'a>(&'a self, grant: &Grant, tokens: &'a Tokens) -> Option<&'a str> {
        let is_named = self.settings.client_id.as_ref() == Some(&grant.client_id);
        let own = self.client_secret.as_ref().filter(|_| is_named).map(ExposeSecret::expose_secret);
        own.or(tokens.client_secret.as_deref())
    }
}

async fn discard(entry: &str) {
    if let Err(cause) = stored::remove(entry).await {
        tracing::warn!(cause, "an MCP server's unused entry stays in the keychain");
    }
}

pub fn keychain_failure(cause: String) -> Failure {
    let advice = "Start or unlock it, and try again. Without one, name a variable that holds a token for the server in \
                  its bearer_token_env.";
    Failure::new(ErrorCode::Keychain, format!("{cause}, and a sign-in is kept there. {advice}"))
}
