//! Saves a profile together with its key and its name. The daemon does all of it in one call, so a client that goes
//! away meanwhile leaves nothing half done.

use base::config::{Config, Edit};
use harness_api::{Empty, ErrorCode, Failure, SaveProvider};
use provider_core::{Auth, Profile};
use secrecy::SecretString;
use serde_json::{Value, json};

use crate::host::bridge::{Caller, auth, config};
use crate::io::config::unchosen;
use crate::io::credentials::{keychain, keychain_failure};
use crate::io::failure::invalid;

const LONGEST_NAME: usize = 64;

/// Two saves at once could each take back the other's key.
static ONE_AT_A_TIME: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub async fn save(caller: &Caller, params: SaveProvider) -> Result<Empty, Failure> {
    let _turn = ONE_AT_A_TIME.lock().await;
    let live = &caller.services.config;
    let credentials = &caller.services.credentials;
    let pasted = params.draft.key.as_deref().map(auth::checked).transpose()?;
    let mut edits = config::checked(params.draft.edits)?;
    let drafted = live.preview(&edits)?;
    let profile = drafted.profiles.profile(Some(&params.profile)).map_err(unchosen)?;
    let name = params.rename.as_deref().unwrap_or(&profile.name);
    let is_renamed = name != profile.name;
    if is_renamed || !caller.config()?.profiles.by_name.contains_key(name) {
        check_name(name, &profile, &drafted, is_renamed)?;
    }
    let carried = if is_renamed { stored_key(caller, &profile, pasted.is_some()).await? } else { None };
    let key = pasted.or(carried.clone());
    let replaced = match key {
        Some(_) => keychain::get(name).await.map_err(|cause| keychain_failure(&cause, name, true))?,
        None => None,
    };
    if params.dry_run {
        return Ok(Empty {});
    }

    // The key goes first, so that the config never names a profile whose key is not there yet.
    if key.is_some() {
        credentials.store(name, key.clone()).await?;
    }
    let written = if is_renamed {
        edits.extend(before_renaming(&profile, name, &drafted));
        live.edit_and_rename(&edits, &profile.name, name)
    } else {
        live.edit(&edits)
    };
    let tidied = match &written {
        Err(_) if key.is_some() => credentials.store(name, replaced).await,
        Ok(()) if carried.is_some() => credentials.store(&profile.name, None).await,
        _ => Ok(()),
    };
    if let Err(failure) = tidied {
        tracing::warn!(%failure, profile = name, "a key stays in the keychain");
    }
    written.map(|()| Empty {})
}

/// A name that another profile had stays taken, or the sessions that still use it would change their account.
fn check_name(name: &str, profile: &Profile, config: &Config, is_renamed: bool) -> Result<(), Failure> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    if is_renamed && (name.is_empty() || name.len() > LONGEST_NAME || !name.chars().all(is_plain)) {
        return Err(invalid(format!("A name has up to {LONGEST_NAME} letters, digits, - and _.")));
    }
    let mut others = config.profiles.by_name.values().filter(|other| other.name != profile.name);
    let cause = match others.find(|other| other.name == name || other.former_names.iter().any(|it| it == name)) {
        None => return Ok(()),
        Some(other) if other.name == name => format!("Another provider is named {name}"),
        Some(other) => format!("Earlier sessions know the provider {} as {name}", other.name),
    };
    Err(Failure::new(ErrorCode::Conflict, format!("{cause}. Choose another name.")))
}

/// The key that has to move along with the name. A keychain that is out of reach matters only if the key must be there.
async fn stored_key(caller: &Caller, profile: &Profile, is_replaced: bool) -> Result<Option<SecretString>, Failure> {
    if profile.auth == Auth::None || profile.finds_router() {
        return Ok(None);
    }
    let is_exported = profile.api_key_env.as_ref().is_some_and(|name| caller.env.get(name).is_some());
    let is_needed = profile.needs_key && !is_replaced && !is_exported && profile.api_key_command.is_none();
    match keychain::get(&profile.name).await {
        Err(cause) if is_needed => Err(keychain_failure(&cause, &profile.name, false)),
        found => Ok(found.unwrap_or_default()),
    }
}

/// What keeps all that rests on the old name as it is.
fn before_renaming(profile: &Profile, name: &str, config: &Config) -> Vec<Edit> {
    let edit = |key: &[&str], value: Value| Edit { key: key.iter().map(|&part| part.into()).collect(), value };
    let former: Vec<&String> = profile.former_names.iter().chain([&profile.name]).filter(|it| *it != name).collect();
    let mut edits = vec![edit(&["providers", &profile.name, "former_names"], json!(former))];
    // A table that is named like a preset has that preset without saying so.
    if profile.preset == Some(&profile.name) {
        edits.push(edit(&["providers", &profile.name, "preset"], json!(profile.name)));
    }
    if config.profiles.are_same(config.profiles.default_provider.as_deref(), Some(&profile.name)) {
        edits.push(edit(&["provider", "default_provider"], json!(name)));
    }
    edits
}
