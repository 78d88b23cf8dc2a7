//! Storing and removing keys, and saying where each comes from. No key is ever given back.

use std::sync::Arc;

use base::advice;
use futures_util::future::join_all;
use harness_api::{AuthStatus, Empty, ErrorCode, Failure, GetAuthStatus, KeySource, KeyStatus, RemoveKey, SetKey};
use provider_core::{Choice, Profile};
use secrecy::{ExposeSecret, SecretString};

use super::Caller;
use crate::io::config::unchosen;
use crate::io::egress;
use crate::io::failure::invalid;

const KEY_BYTES: usize = 8192;

pub async fn set(caller: &Caller, params: SetKey) -> Result<Empty, Failure> {
    let key = checked(&params.key)?;
    let config = caller.config()?;
    let profile = config.profiles.profile(Some(&params.profile)).map_err(unchosen)?;
    if profile.finds_router() {
        return Err(invalid(format!(
            "The profile \"{}\" finds the router's token by itself. A provider's key goes to the router, with \
             `horonrouter accounts add NAME`.",
            profile.name
        )));
    }
    let stored = if params.force { None } else { caller.services.credentials.stored(&profile.name).await };
    if let Some(stored) = stored.filter(|stored| stored.expose_secret() != key.expose_secret()) {
        let model = config.profiles.default_model_of(&profile);
        if is_refused(caller, &profile, model, &key).await && !is_refused(caller, &profile, model, &stored).await {
            let message = format!(
                "{} refused the new key, so the stored one stays. {}",
                egress::host(&profile.base_url),
                advice::FORCE_KEY.text()
            );
            return Err(Failure::new(ErrorCode::Auth, message));
        }
    }
    caller.services.credentials.store(&profile.name, Some(key)).await.map(|()| Empty {})
}

/// A key without what pasting brings along.
pub fn checked(key: &str) -> Result<SecretString, Failure> {
    let key = key.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    if key.is_empty() || key.len() > KEY_BYTES || !key.chars().all(|c| c.is_ascii_graphic() || c == ' ') {
        return Err(invalid("A key is one line of ASCII letters, digits and signs. Copy it again."));
    }
    Ok(key.into())
}

/// Some endpoints list their models to anyone, so the list serves only where there is no model to ask.
async fn is_refused(caller: &Caller, profile: &Arc<Profile>, model: Option<&str>, key: &SecretString) -> bool {
    let providers = caller.services.providers.with_key(Some(key.clone()));
    let tried = match model {
        Some(model) => {
            let choice = Choice { profile: profile.clone(), model: model.into() };
            providers.model(choice, None, caller.env.clone(), None).test().await
        }
        None => providers.models(profile, &caller.env, true).await.map(drop),
    };
    tried.is_err_and(|failure| failure.code == ErrorCode::Auth)
}

pub async fn remove(caller: &Caller, params: RemoveKey) -> Result<Empty, Failure> {
    // A key may outlive its profile, and is removed all the same.
    let present = caller.config().ok().and_then(|config| Some(config.profiles.named(&params.profile)?.name.clone()));
    caller.services.credentials.store(&present.unwrap_or(params.profile), None).await.map(|()| Empty {})
}

pub async fn status(caller: &Caller, params: GetAuthStatus) -> Result<AuthStatus, Failure> {
    let config = caller.config()?;
    let wanted = match &params.profile {
        Some(name) => vec![config.profiles.profile(Some(name)).map_err(unchosen)?],
        None => config.profiles.by_name.values().cloned().collect(),
    };
    let profiles = join_all(wanted.iter().map(|profile| of(caller, profile))).await;
    Ok(caller.wording.apply(AuthStatus { profiles }))
}

async fn of(caller: &Caller, profile: &Profile) -> KeyStatus {
    let found = caller.services.providers.key_source(profile, &caller.env).await;
    let source = found.as_ref().map_or(KeySource::Missing, |source| *source);
    KeyStatus { profile: profile.name.clone(), source, problem: found.err() }
}
