//! The issuer's published keys. One task fetches them, so no number of bad tokens can make it ask more often.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

use crate::metrics::Metrics;
use crate::options::{Options, is_loopback, is_secure};
use crate::protocol::{Code, Failure};

const PAUSE: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_secs(30);
const TIMEOUT: Duration = Duration::from_secs(4);
/// How long keys outlast a refresh that fails. Meanwhile the issuer might retire one unseen.
const GRACE: Duration = Duration::from_secs(60 * 60);
const MAX_BYTES: usize = 256 * 1024;

type Key = [u8; 32];

pub struct Keys {
    known: watch::Receiver<Known>,
    /// Signals that a token has named a key that is not known.
    wanted: watch::Sender<()>,
}

#[derive(Default)]
struct Known {
    keys: HashMap<String, Key>,
    /// When the last fetch that has ended began.
    tried: Option<Instant>,
    failed: bool,
}

impl Keys {
    /// Nothing is fetched before the first token, so the relay can start before its issuer.
    pub fn start(options: &Options, metrics: Arc<Metrics>) -> anyhow::Result<Self> {
        let issuer = Issuer::new(&options.issuer)?;
        let (publish, known) = watch::channel(Known::default());
        let (wanted, requests) = watch::channel(());
        tokio::spawn(follow(issuer, options.key_refresh, requests, publish, metrics));
        Ok(Self { known, wanted })
    }

    /// For an unknown key it waits for the next fetch, so a new key works at its first use.
    pub async fn get(&self, kid: &str) -> Result<Key, Failure> {
        const DOWN: Failure =
            Failure::new(Code::Unavailable, "The relay cannot fetch the issuer's keys. Try again soon.");
        if let Some(key) = self.known.borrow().keys.get(kid) {
            return Ok(*key);
        }
        let asked = Instant::now();
        self.wanted.send_replace(());
        let mut known = self.known.clone();
        let known = known.wait_for(|known| known.keys.contains_key(kid) || known.tried >= Some(asked)).await;
        let known = known.map_err(|_| DOWN)?;
        match known.keys.get(kid) {
            Some(key) => Ok(*key),
            None if known.failed => Err(DOWN),
            None => {
                Err(Failure::new(Code::Unauthorized, "The issuer does not publish the token's key. Get a new token."))
            }
        }
    }
}

async fn follow(
    issuer: Issuer,
    refresh: Duration,
    mut requests: watch::Receiver<()>,
    publish: watch::Sender<Known>,
    metrics: Arc<Metrics>,
) {
    let mut open = requests.changed().await.is_ok();
    let mut fetched = Instant::now();
    while open {
        requests.mark_unchanged();
        let began = Instant::now();
        let outcome = issuer.keys().await;
        let failed = outcome.is_err();
        publish.send_modify(|known| {
            match outcome {
                Ok(keys) => {
                    known.keys = keys;
                    fetched = began;
                }
                Err(error) => {
                    metrics.key_errors.add(1);
                    note!("The issuer's keys could not be fetched: {error:#}");
                    if fetched.elapsed() > refresh + GRACE {
                        known.keys.clear();
                    }
                }
            }
            known.tried = Some(began);
            known.failed = failed;
        });
        sleep(PAUSE.min(refresh)).await;
        let due = began + if failed { RETRY.min(refresh) } else { refresh };
        open = !matches!(timeout_at(due, requests.changed()).await, Ok(Err(_)));
    }
}

struct Issuer {
    url: String,
    client: reqwest::Client,
}

#[derive(Deserialize)]
struct Metadata {
    issuer: String,
    jwks_uri: Url,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Jwk>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Jwk {
    kid: String,
    kty: String,
    crv: String,
    x: String,
    r#use: Option<String>,
}

impl Issuer {
    fn new(url: &str) -> anyhow::Result<Self> {
        #[expect(deprecated, reason = "ring is the chosen backend, though it has no post-quantum key exchange")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("horon-relay/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .pool_max_idle_per_host(0)
            .timeout(TIMEOUT);
        if is_loopback(&Url::parse(url)?) {
            builder = builder.no_proxy();
        }
        let client = builder.build().context("TLS could not be set up. Install the system's CA certificates")?;
        Ok(Self { url: url.into(), client })
    }

    async fn keys(&self) -> anyhow::Result<HashMap<String, Key>> {
        let metadata: Metadata = self.get(&format!("{}/.well-known/oauth-authorization-server", self.url)).await?;
        ensure!(metadata.issuer == self.url, "its metadata names the issuer {:?}. Check --issuer", metadata.issuer);
        ensure!(is_secure(&metadata.jwks_uri), "its `jwks_uri` needs https");
        let set: KeySet = self.get(metadata.jwks_uri.as_str()).await?;
        let signs =
            |key: &Jwk| key.kty == "OKP" && key.crv == "Ed25519" && key.r#use.as_ref().is_none_or(|u| u == "sig");
        let read = |key: Jwk| Some((key.kid, URL_SAFE_NO_PAD.decode(key.x).ok()?.try_into().ok()?));
        Ok(set.keys.into_iter().filter(signs).filter_map(read).collect())
    }

    async fn get<Answer: DeserializeOwned>(&self, url: &str) -> anyhow::Result<Answer> {
        let mut response = self.client.get(url).send().await?;
        ensure!(response.status().is_success(), "{url} answered {}", response.status());
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            ensure!(body.len() <= MAX_BYTES, "{url} gave more than {MAX_BYTES} bytes");
        }
        serde_json::from_slice(&body).with_context(|| format!("{url} gave something unexpected"))
    }
}
