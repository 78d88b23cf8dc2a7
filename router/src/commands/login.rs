//! Signs in with an authorization code and PKCE. The browser comes back to a loopback port that is open only meanwhile.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use model_wire::refusal::{Refusal, readable};
use oauth2::{AuthorizationCode, CsrfToken, PkceCodeChallenge, RedirectUrl, Scope};
use secrecy::SecretString;
use serde_json::{Value, json};
use system::credentials::keychain;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use url::Url;

use super::output;
use crate::accounts::{Outside, oauth};
use crate::config::{AccountConfig, OAuth};
use crate::digest;

const PATIENCE: Duration = Duration::from_secs(10 * 60);

/// Where the browser comes back to.
struct Callback {
    listener: TcpListener,
    url: Url,
    /// What only the provider was told, unless that is in the path.
    state: Option<String>,
}

/// Gives what the keychain should hold for the account.
pub async fn sign_in(account: &AccountConfig, outside: &Outside, opens_browser: bool) -> anyhow::Result<SecretString> {
    let (name, profile) = (&account.name, &account.profile);
    let is_openrouter = profile.is_at("openrouter", "openrouter.ai");
    if account.oauth.is_none() && (!is_openrouter || account.is_horons || profile.api_key_command.is_some()) {
        bail!(
            "The account \"{name}\" has no sign-in. Use `horonrouter accounts add {name}` with an API key. If its provider \
             offers OAuth to third-party apps, describe your own app under [accounts.{name}.oauth] in router.toml."
        );
    }
    keychain::get(&account.keychain_entry()).await.map_err(|cause| anyhow!("{cause}, and a sign-in is kept there."))?;
    match &account.oauth {
        Some(app) => standard(app, outside, opens_browser).await,
        None => openrouter(account, outside, opens_browser).await,
    }
}

async fn standard(app: &OAuth, outside: &Outside, opens_browser: bool) -> anyhow::Result<SecretString> {
    let mut callback = Callback::open("127.0.0.1", app.redirect_port, "callback").await?;
    let client = oauth::app(app).set_redirect_uri(RedirectUrl::from_url(callback.url.clone()));
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let mut request = client.authorize_url(CsrfToken::new_random).set_pkce_challenge(challenge);
    // OpenID Connect gives a refresh token only after explicit consent.
    if app.scopes.iter().any(|scope| scope == "offline_access") {
        request = request.add_extra_param("prompt", "consent");
    }
    let (url, state) = request.add_scopes(app.scopes.iter().cloned().map(Scope::new)).url();
    callback.state = Some(state.into_secret());
    let code = AuthorizationCode::new(callback.code_after(&url, opens_browser).await?);
    let tokens = client.exchange_code(code).set_pkce_verifier(verifier).request_async(outside).await;
    Ok(oauth::to_store(&tokens.map_err(|error| anyhow!("The sign-in failed: {}.", oauth::explain(error)))?))
}

/// OpenRouter has no client ids, and exchanges the code for a lasting API key.
async fn openrouter(account: &AccountConfig, outside: &Outside, opens_browser: bool) -> anyhow::Result<SecretString> {
    let callback = Callback::open("localhost", 0, &format!("callback/{}", hex::encode(digest::random::<16>()))).await?;
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let mut url = account.profile.base_url.join("/auth")?;
    url.query_pairs_mut().extend_pairs([
        ("callback_url", callback.url.as_str()),
        ("code_challenge", challenge.as_str()),
        ("code_challenge_method", "S256"),
    ]);
    let code = callback.code_after(&url, opens_browser).await?;
    let body = json!({"code": code, "code_verifier": verifier.secret(), "code_challenge_method": "S256"});
    let request = outside.request(Method::POST, account.profile.url("auth/keys")).await?;
    let request = request.header(CONTENT_TYPE, "application/json").body(body.to_string()).timeout(oauth::TIME_LIMIT);
    let answer = Outside::fetch(request, oauth::MAX_ANSWER_BYTES).await.context("The sign-in failed")?;
    if !answer.status().is_success() {
        let refusal = Refusal::new(
            answer.status().as_u16(),
            answer.headers(),
            answer.body(),
            jiff::Timestamp::now(),
            &str::to_owned,
        );
        bail!("The sign-in failed with {}: {}", answer.status(), refusal.words);
    }
    let answer: Value = serde_json::from_slice(answer.body()).unwrap_or_default();
    answer["key"].as_str().map(Into::into).context("The sign-in failed: the answer holds no key.")
}

impl Callback {
    async fn open(host: &str, port: u16, path: &str) -> anyhow::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener.with_context(|| format!("Cannot listen for the browser on port {port}"))?;
        let url = format!("http://{host}:{}/{path}", listener.local_addr()?.port()).parse()?;
        Ok(Self { listener, url, state: None })
    }

    /// Sends the person to `start`, and waits until their browser comes back.
    async fn code_after(self, start: &Url, opens_browser: bool) -> anyhow::Result<String> {
        note!(
            "Sign in at this address. The browser must run on this computer, or reach its port {}.",
            self.url.port().unwrap_or_default()
        );
        output::line(start)?;
        if opens_browser && let Err(error) = open::that_detached(start.as_str()) {
            note!("No browser could be opened: {error}.");
        }
        let (sender, mut outcomes) = mpsc::channel(1);
        let wait = async {
            loop {
                tokio::select! {
                    accepted = self.listener.accept() => self.answer(accepted?.0, sender.clone()),
                    Some(outcome) = outcomes.recv() => return outcome,
                }
            }
        };
        tokio::time::timeout(PATIENCE, wait).await.context("Nobody signed in within ten minutes. Try again")?
    }

    /// Any page can call this port, so a request without the secret changes nothing.
    fn answer(&self, socket: tokio::net::TcpStream, outcomes: mpsc::Sender<anyhow::Result<String>>) {
        let (path, state) = (self.url.path().to_owned(), self.state.clone());
        tokio::spawn(async move {
            let found = parking_lot::Mutex::new(None);
            let service = service_fn(|request: hyper::Request<_>| {
                let outcome = outcome_of(request.uri(), &path, state.as_deref());
                let (status, text) = match &outcome {
                    Some(Ok(_)) => (StatusCode::OK, "You can close this page, and go back to the terminal."),
                    Some(Err(_)) => (StatusCode::OK, "The sign-in did not succeed. The terminal says why."),
                    None => (StatusCode::BAD_REQUEST, "This is not the sign-in that horonrouter waits for."),
                };
                *found.lock() = outcome;
                let mut page = crate::failure::json_response(status, text);
                page.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
                std::future::ready(Ok::<_, Infallible>(page))
            });
            // The outcome counts whether or not the browser stays for the page.
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service).await.ok();
            if let Some(outcome) = found.into_inner() {
                outcomes.try_send(outcome).ok();
            }
        });
    }
}

/// None for a request that does not belong to this sign-in.
fn outcome_of(uri: &Uri, path: &str, state: Option<&str>) -> Option<anyhow::Result<String>> {
    let mut query: HashMap<String, String> =
        url::form_urlencoded::parse(uri.query()?.as_bytes()).into_owned().collect();
    if uri.path() != path || state.is_some_and(|state| query.get("state").is_none_or(|given| given != state)) {
        return None;
    }
    let Some(error) = query.get("error") else { return query.remove("code").map(Ok) };
    let words = readable(&format!("{error} {}", query.get("error_description").map_or("", String::as_str)));
    Some(Err(anyhow!("The provider refused the sign-in: {words}")))
}
