//! The system's keychain. It may be absent, or block on a prompt to unlock it, so each use is a new attempt on a
//! thread, with a time limit.

use std::time::Duration;

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
use keyring_core::api::CredentialStoreApi;
use keyring_core::{Entry, Error};
use secrecy::{ExposeSecret, SecretString};
#[cfg(windows)]
use windows_native_keyring_store::Store;
#[cfg(target_os = "linux")]
use zbus_secret_service_keyring_store::Store;

const SERVICE: &str = "horon";
const TIME_LIMIT: Duration = Duration::from_secs(45);

pub async fn get(profile: &str) -> Result<Option<SecretString>, String> {
    with_entry(profile, |entry| entry.get_password().map(Into::into)).await
}

pub async fn set(profile: &str, key: Option<SecretString>) -> Result<(), String> {
    let act = move |entry: Entry| {
        key.map_or_else(|| entry.delete_credential(), |key| entry.set_password(key.expose_secret()))
    };
    with_entry(profile, act).await.map(drop)
}

/// None if there is no such entry.
async fn with_entry<T: Send + 'static>(
    profile: &str,
    act: impl FnOnce(Entry) -> Result<T, Error> + Send + 'static,
) -> Result<Option<T>, String> {
    let profile = profile.to_owned();
    let work = tokio::task::spawn_blocking(move || act(Store::new()?.build(SERVICE, &profile, None)?));
    let cause = match tokio::time::timeout(TIME_LIMIT, work).await {
        Ok(Ok(Ok(found))) => return Ok(Some(found)),
        Ok(Ok(Err(Error::NoEntry))) => return Ok(None),
        Ok(Ok(Err(error))) => {
            tracing::debug!(%error, "the keychain failed");
            in_plain_words(&error)
        }
        Ok(Err(_panic)) => "asking it went wrong",
        Err(_) => "it is locked, or does not answer",
    };
    Err(format!("The system's keychain cannot be used ({cause})"))
}

/// The platform's own words are names of D-Bus errors and status codes.
fn in_plain_words(error: &Error) -> &'static str {
    const ABSENT: [&str; 6] =
        ["ServiceUnknown", "NameHasNoOwner", "Spawn.", "no secret service", "I/O error", "address"];
    match error {
        Error::NoStorageAccess(_) => "it is locked, or has not been set up",
        Error::PlatformFailure(cause) if ABSENT.iter().any(|sign| cause.to_string().contains(sign)) => {
            "none is running on this computer"
        }
        Error::TooLong(..) => "it takes no secret of this length",
        Error::Ambiguous(_) => "it has several entries of Horon's under this name",
        Error::BadEncoding(_) | Error::BadDataFormat(..) | Error::BadStoreFormat(_) => "its entry is damaged",
        _ => "it refused",
    }
}
