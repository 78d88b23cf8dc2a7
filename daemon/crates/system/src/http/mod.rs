//! HTTP clients that obey a caller's proxies and certificates, and the care that credentials need around them.

#[expect(clippy::disallowed_types, reason = "this is where clients are made")]
mod clients;
mod redact;
pub mod trust;

use url::{Host, Url};

#[expect(clippy::disallowed_types, reason = "its users are the doors")]
pub use self::clients::{CONNECT_LIMIT, Client, Clients, Destination, proxy_for};
pub use self::redact::{Redactor, holds_credential};

/// A proxy, a certificate or a URL that trying again will not mend. It holds no credential.
#[derive(Debug, derive_more::Display)]
pub struct SetupError(pub String);

/// Whether the URL names this computer.
pub fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| is_this_computer(&host))
}

pub fn is_this_computer(host: &Host<impl AsRef<str>>) -> bool {
    match host {
        Host::Domain(name) => name.as_ref().trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Host::Ipv4(address) => address.is_loopback() || address.is_unspecified(),
        Host::Ipv6(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
    }
}

/// The host, with its port unless that is the scheme's own.
pub fn host(url: &Url) -> String {
    url[url::Position::BeforeHost..url::Position::AfterPort].to_owned()
}

/// The words of an error's deepest cause, which are the ones that say what happened.
pub fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(deeper) = error.source() {
        error = deeper;
    }
    error.to_string()
}
