//! Storing and removing keys, and saying where each comes from. No key is ever given back.

use futures_util::future::join_all;
use harness_api::{AuthStatus, Empty, Failure, GetAuthStatus, KeySource, KeyStatus, RemoveKey, SetKey};
use provider_core::Profile;

use super::Caller;
use crate::config::unchosen;
use crate::failure::invalid;

const KEY_BYTES: usize = 8192;

pub async fn set(caller: &Caller, params: SetKey) -> Result<Empty, Failure> {
    let key = params.key.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    if key.is_empty() || key.len() > KEY_BYTES || !key.chars().all(|c| c.is_ascii_graphic() || c == ' ') {
        return Err(invalid("A key is one line of ASCII letters, digits and signs. Copy it again."));
    }
    let profile = caller.daemon.config.get()?.profiles.profile(Some(&params.profile)).map_err(unchosen)?;
    caller.daemon.credentials.store(&profile.name, Some(key.into())).await.map(|()| Empty {})
}

pub async fn remove(caller: &Caller, params: RemoveKey) -> Result<Empty, Failure> {
    caller.daemon.credentials.store(&params.profile, None).await.map(|()| Empty {})
}

pub async fn status(caller: &Caller, _: GetAuthStatus) -> Result<AuthStatus, Failure> {
    let config = caller.daemon.config.get()?;
    Ok(AuthStatus { profiles: join_all(config.profiles.by_name.values().map(|profile| of(caller, profile))).await })
}

async fn of(caller: &Caller, profile: &Profile) -> KeyStatus {
    let found = caller.daemon.credentials.find(profile, &caller.env).await;
    let source = found.as_ref().map_or(KeySource::Missing, |(source, _)| *source);
    KeyStatus { profile: profile.name.clone(), source, problem: found.err() }
}
