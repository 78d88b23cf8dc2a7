//! The HTTP clients, one for each way out that the callers' environments ask for, kept so that connections are reused.
//! The process's own environment has no say.

use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::{NoProxy, Proxy};
use url::Url;

use super::trust::{self, Trust};
use super::{SetupError, is_loopback};
use crate::environment::Environment;

pub const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const KEPT: usize = 8;
/// For each host. An idle connection keeps a buffer as large as the most that it has read at once.
const MOST_IDLE_CONNECTIONS: usize = 64;

pub type Client = reqwest::Client;

/// Where a request goes, and for whom.
pub struct Destination<'a> {
    pub url: &'a Url,
    pub env: &'a Environment,
    /// Unless a proxy is in between, no other address is connected to.
    pub addresses: Option<&'a [IpAddr]>,
    /// A Unix socket that is connected to in place of the host.
    pub socket: Option<&'a Path>,
}

#[derive(Default)]
pub struct Clients(Mutex<Vec<(Route, Client)>>);

#[derive(Clone, PartialEq)]
struct Route {
    /// The variable that names the proxy, and its value.
    proxy: Option<(&'static str, String)>,
    no_proxy: Option<String>,
    /// `None` where nothing is encrypted, which spares loading the roots.
    trust: Option<Trust>,
    /// A name, and the only addresses that it may have.
    pinned: Option<(String, Vec<SocketAddr>)>,
    socket: Option<PathBuf>,
}

impl Clients {
    pub async fn get(&self, destination: Destination<'_>) -> Result<Client, SetupError> {
        let Destination { url, env, addresses, socket } = destination;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(SetupError(format!("Only http and https can be reached, not {}.", url.scheme())));
        }
        let pin = |(name, addresses): (&str, &[IpAddr])| {
            (name.to_owned(), addresses.iter().map(|address| SocketAddr::new(*address, 0)).collect())
        };
        let pinned = url.domain().zip(addresses).map(pin);
        let route = Route { pinned, socket: socket.map(Path::to_owned), ..Route::to(url, env) };
        if let Some((_, client)) = self.0.lock().iter().find(|(known, _)| *known == route) {
            return Ok(client.clone());
        }
        let client = if route.trust.is_some() {
            let route = route.clone();
            let built = tokio::task::spawn_blocking(move || route.client()).await;
            built.map_err(|error| SetupError(error.to_string()))??
        } else {
            route.client()?
        };
        let mut clients = self.0.lock();
        if let Some((_, winner)) = clients.iter().find(|(known, _)| *known == route) {
            return Ok(winner.clone());
        }
        if clients.len() == KEPT {
            // Pages from many hosts must not cost the provider its connection.
            let oldest = clients.iter().position(|(known, _)| known.pinned.is_some());
            clients.remove(oldest.unwrap_or(0));
        }
        clients.push((route, client.clone()));
        Ok(client)
    }
}

impl Route {
    fn to(url: &Url, env: &Environment) -> Self {
        let proxy = proxy_for(url, env);
        let encrypted = url.scheme() == "https" || proxy.is_some_and(|(_, proxy)| proxy.starts_with("https:"));
        Self {
            no_proxy: proxy.and_then(|_| env.get("no_proxy").or(env.get("NO_PROXY"))).map(str::to_owned),
            proxy: proxy.map(|(name, value)| (name, value.to_owned())),
            trust: encrypted.then(|| Trust::of(env)),
            pinned: None,
            socket: None,
        }
    }

    fn client(&self) -> Result<Client, SetupError> {
        let mut builder = Client::builder()
            .user_agent(concat!("horon/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_LIMIT)
            .pool_max_idle_per_host(MOST_IDLE_CONNECTIONS)
            // Either of these would send a request that the ledger has not seen.
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .no_proxy()
            .tls_backend_preconfigured(trust::config(self.trust.as_ref())?);
        #[cfg(unix)]
        if let Some(socket) = &self.socket {
            builder = builder.unix_socket(socket.as_path());
        }
        if let Some((name, addresses)) = &self.pinned {
            builder = builder.resolve_to_addrs(name, addresses);
        }
        if let Some((name, value)) = &self.proxy {
            // A proxy of a scheme that the client does not know would be skipped in silence.
            let known = value.split_once("://").is_none_or(|(scheme, _)| {
                matches!(scheme, "http" | "https" | "socks4" | "socks4a" | "socks5" | "socks5h")
            });
            let proxy = Proxy::all(value).ok().filter(|_| known).ok_or_else(|| {
                SetupError(format!("{name} is not the URL of an http, https or socks proxy. Correct it or unset it."))
            })?;
            builder = builder.proxy(proxy.no_proxy(self.no_proxy.as_deref().and_then(NoProxy::from_string)));
        }
        builder.build().map_err(|error| SetupError(format!("The HTTP client could not be set up: {error}")))
    }
}

/// The variable that names the proxy for this URL, and its value.
pub fn proxy_for<'a>(url: &Url, env: &'a Environment) -> Option<(&'static str, &'a str)> {
    let own = if url.scheme() == "https" { ["https_proxy", "HTTPS_PROXY"] } else { ["http_proxy", "HTTP_PROXY"] };
    let exempt = is_loopback(url) || env.get("no_proxy").or(env.get("NO_PROXY")) == Some("*");
    own.into_iter().chain(["all_proxy", "ALL_PROXY"]).find_map(|name| Some((name, env.get(name)?))).filter(|_| !exempt)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(url: &str, variables: &[(&str, &str)]) -> Route {
        Route::to(&url.parse().unwrap(), &variables.iter().copied().collect())
    }

    #[test]
    fn loopback_is_never_proxied() {
        for host in ["localhost", "LOCALHOST.", "a.localhost", "127.0.0.1", "127.9.9.9", "[::1]", "0.0.0.0"] {
            assert!(route(&format!("http://{host}:1/"), &[("ALL_PROXY", "http://p.test")]).proxy.is_none(), "{host}");
        }
        assert!(route("http://localhost.test/", &[("ALL_PROXY", "http://p.test")]).proxy.is_some());
    }

    #[test]
    fn the_schemes_own_variable_comes_first() {
        let env = [("ALL_PROXY", "http://all.test"), ("HTTPS_PROXY", "http://secure.test")];
        assert_eq!(route("https://a.test/", &env).proxy.unwrap().0, "HTTPS_PROXY");
        assert_eq!(route("http://a.test/", &env).proxy.unwrap().0, "ALL_PROXY");
    }

    #[test]
    fn roots_are_wanted_only_where_something_is_encrypted() {
        assert!(route("http://a.test/", &[("SSL_CERT_FILE", "/missing")]).trust.is_none());
        assert!(route("https://a.test/", &[]).trust.is_some());
        assert!(route("http://a.test/", &[("http_proxy", "https://p.test")]).trust.is_some());
    }

    #[test]
    fn a_bad_proxy_is_named_without_its_password() {
        let error = route("http://a.test/", &[("http_proxy", "ftp://me:hunter2@p.test")]).client().unwrap_err();
        assert!(error.to_string().contains("http_proxy") && !error.to_string().contains("hunter2"));
    }
}
