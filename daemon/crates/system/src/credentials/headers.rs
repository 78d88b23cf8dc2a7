//! The headers of every request to a profile's endpoint.

use harness_api::{ErrorCode, Failure};
use provider_core::{Auth, Profile};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};

/// The headers of the profile's format, its own, and its key.
pub fn headers(profile: &Profile, key: Option<&SecretString>) -> Result<HeaderMap, Failure> {
    let unfit = |what: &str| {
        let message = format!("{what} of the profile \"{}\" has a character that no header can hold.", profile.name);
        Failure::new(ErrorCode::Config, message)
    };
    let name_of = |name: &str| HeaderName::try_from(name).map_err(|_| unfit("A header's name"));
    let mut headers = HeaderMap::new();
    let own = profile.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    for (name, value) in model_wire::request::headers(profile.api).iter().copied().chain(own) {
        headers.insert(name_of(name)?, HeaderValue::try_from(value).map_err(|_| unfit(&format!("The header {name}")))?);
    }
    let (name, scheme) = match &profile.auth {
        Auth::Bearer => (AUTHORIZATION, "Bearer "),
        Auth::Header(name) => (name_of(name)?, ""),
        Auth::None => return Ok(headers),
    };
    if let Some(key) = key {
        let value = HeaderValue::try_from(format!("{scheme}{}", key.expose_secret().trim()));
        let mut value = value.map_err(|_| Failure { code: ErrorCode::Auth, ..unfit("The key") })?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}
