//! Finds a profile's key: in the client's environment, else from its command, else in the keychain.

mod headers;
pub mod keychain;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use base::advice;
use harness_api::{ErrorCode, Failure, KeySource};
use parking_lot::Mutex;
use provider_core::{Auth, Profile};
use secrecy::SecretString;

pub use self::headers::headers;
use crate::environment::Environment;
use crate::process::{Group, Shell, programs};

/// A password manager may be waiting for a finger.
const COMMAND_LIMIT: Duration = Duration::from_secs(60);
/// How long the answer of a command or the keychain is used. A refused key is looked up again at once.
const FRESH: Duration = Duration::from_secs(15 * 60);

#[derive(Default)]
pub struct Credentials {
    /// By profile.
    recent: Mutex<HashMap<String, Recent>>,
}

struct Recent {
    /// The command and what it ran with, unless the keychain answered.
    from: Option<(String, Environment)>,
    key: Option<SecretString>,
    at: Instant,
}

impl Credentials {
    /// The key is None if the profile does without.
    pub async fn find(
        &self,
        profile: &Profile,
        env: &Environment,
    ) -> Result<(KeySource, Option<SecretString>), Failure> {
        if profile.finds_router() {
            let message = format!("The profile \"{}\" stands for the router itself, and has no key.", profile.name);
            return Err(Failure::new(ErrorCode::Config, message));
        }
        if let Some(key) =
            profile.api_key_env.as_ref().and_then(|name| env.get(name)).filter(|_| profile.auth != Auth::None)
        {
            return Ok((KeySource::Environment, Some(key.into())));
        }
        if profile.auth == Auth::None || !profile.uses_keychain {
            return Ok((KeySource::NotNeeded, None));
        }
        let from = profile.api_key_command.clone().map(|command| (command, env.clone()));
        let source = if from.is_some() { KeySource::Command } else { KeySource::Keychain };
        let usable =
            |it: &&Recent| it.from == from && it.at.elapsed() < FRESH && (it.key.is_some() || !profile.needs_key);
        let recent = self.recent.lock().get(&profile.name).filter(usable).map(|recent| recent.key.clone());
        let key = match recent {
            Some(key) => key,
            None => {
                let key = look_up(profile, env).await?;
                self.recent.lock().insert(profile.name.clone(), Recent { from, key: key.clone(), at: Instant::now() });
                key
            }
        };
        Ok((if key.is_some() { source } else { KeySource::NotNeeded }, key))
    }

    /// The key that the keychain holds for a profile, whether or not it is the one in use.
    pub async fn stored(&self, profile: &str) -> Option<SecretString> {
        keychain::get(profile).await.ok().flatten()
    }

    /// Stores a key in the keychain, or without one removes it.
    pub async fn store(&self, profile: &str, key: Option<SecretString>) -> Result<(), Failure> {
        let is_storing = key.is_some();
        keychain::set(profile, key).await.map_err(|cause| keychain_failure(&cause, profile, is_storing))?;
        self.recent.lock().remove(profile);
        Ok(())
    }

    pub fn forget(&self, profile: &Profile) {
        self.recent.lock().remove(&profile.name);
    }

    /// The keys that came from commands and the keychain, so that they can be masked.
    pub fn known(&self) -> Vec<SecretString> {
        self.recent.lock().values().filter_map(|recent| recent.key.clone()).collect()
    }
}

/// `is_storing` says that the key could as well come from elsewhere.
pub fn keychain_failure(cause: &str, profile: &str, is_storing: bool) -> Failure {
    let next = if is_storing {
        advice::WITHOUT_KEYCHAIN.with(&[profile])
    } else {
        "Start or unlock it, and try again.".into()
    };
    Failure::new(ErrorCode::Keychain, format!("{cause}. {next}"))
}

async fn look_up(profile: &Profile, env: &Environment) -> Result<Option<SecretString>, Failure> {
    let name = &profile.name;
    if let Some(command) = &profile.api_key_command {
        let failed =
            |cause| Failure::new(ErrorCode::Auth, format!("{} \"{name}\" {cause}.", advice::KEY_COMMAND.text()));
        return run(command, env).await.map(Some).map_err(failed);
    }
    let lack = match (keychain::get(name).await, &profile.api_key_env) {
        (Ok(Some(key)), _) => return Ok(Some(key)),
        _ if !profile.needs_key => return Ok(None),
        (Ok(None), Some(variable)) => advice::EXPORT_KEY.with(&[variable, name]),
        (Ok(None), None) => format!("has no key. {}", advice::GIVE_KEY.with(&[name])),
        (Err(cause), Some(variable)) => format!("has no key. Set {variable}. {cause}."),
        (Err(cause), None) => format!("has no key. {} {cause}.", advice::NAME_KEY.text()),
    };
    Err(Failure::new(ErrorCode::Auth, format!("The profile \"{name}\" {lack}")))
}

/// The first line that the command prints, which is where password managers put the password.
async fn run(command: &str, env: &Environment) -> Result<SecretString, String> {
    if let Some(objection) = programs::objection_to_line(command, env) {
        return Err(format!("was not run: {objection}. Install that program outside your projects"));
    }
    let ran = tokio::time::timeout(COMMAND_LIMIT, Group::output(Shell::find(env).command(command, env))).await;
    let output = ran.map_err(|_| "did not end within a minute")?.map_err(|error| format!("did not start: {error}"))?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let key = printed.lines().map(str::trim).find(|line| !line.is_empty());
    if !output.status.success() {
        // What it wrote beside its error may be the key.
        return Err(format!("failed ({}). Run it in a terminal to see why", output.status));
    }
    key.map(Into::into).ok_or_else(|| "printed nothing".into())
}
