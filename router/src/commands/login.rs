//! Signs in with an authorization code and PKCE. The browser comes back to a loopback port that is open only meanwhile.

use anyhow::{Context, anyhow, bail};
use hyper::Method;
use hyper::header::CONTENT_TYPE;
use model_wire::refusal::{Refusal, readable};
use oauth_redirect::{Listener, parameter};
use oauth2::{AuthorizationCode, CsrfToken, PkceCodeChallenge, RedirectUrl, Scope};
use secrecy::SecretString;
use serde_json::{Value, json};
use system::credentials::keychain;
use url::Url;

use super::output;
use crate::accounts::{Egress, oauth};
use crate::config::{AccountConfig, OAuth};
use crate::digest;

/// Gives what the keychain should hold for the account.
pub async fn sign_in(account: &AccountConfig, egress: &Egress, opens_browser: bool) -> anyhow::Result<SecretString> {
    let name = &account.name;
    let profile = &account.profile;
    let is_openrouter = profile.is_at("openrouter", "openrouter.ai");
    if account.oauth.is_none() && (!is_openrouter || account.is_horons || profile.api_key_command.is_some()) {
        bail!(
            "The account \"{name}\" has no sign-in. Use `horonrouter accounts add {name}` with an API key. If its provider \
             offers OAuth to third-party apps, describe your own app under [accounts.{name}.oauth] in router.toml."
        );
    }
    keychain::get(&account.keychain_entry()).await.map_err(|cause| anyhow!("{cause}, and a sign-in is kept there."))?;
    match &account.oauth {
        Some(app) => standard(app, egress, opens_browser).await,
        None => openrouter(account, egress, opens_browser).await,
    }
}

async fn standard(app: &OAuth, egress: &Egress, opens_browser: bool) -> anyhow::Result<SecretString> {
    let callback = listen("127.0.0.1", app.redirect_port, "callback").await?;
    let client = oauth::app(app).set_redirect_uri(RedirectUrl::from_url(callback.url().clone()));
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let mut request = client.authorize_url(CsrfToken::new_random).set_pkce_challenge(challenge);
    // OpenID Connect gives a refresh token only after explicit consent.
    if app.scopes.iter().any(|scope| scope == "offline_access") {
        request = request.add_extra_param("prompt", "consent");
    }
    let (url, _) = request.add_scopes(app.scopes.iter().cloned().map(Scope::new)).url();
    let code = AuthorizationCode::new(code_after(callback, &url, opens_browser).await?);
    let tokens = client.exchange_code(code).set_pkce_verifier(verifier).request_async(egress).await;
    Ok(oauth::to_store(&tokens.map_err(|error| anyhow!("The sign-in failed: {}.", oauth::explain(error)))?))
}

/// OpenRouter has no client ids, and exchanges the code for a lasting API key.
async fn openrouter(account: &AccountConfig, egress: &Egress, opens_browser: bool) -> anyhow::Result<SecretString> {
    let callback = listen("localhost", 0, &format!("callback/{}", hex::encode(digest::random::<16>()))).await?;
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let mut url = account.profile.base_url.join("/auth")?;
    url.query_pairs_mut().extend_pairs([
        ("callback_url", callback.url().as_str()),
        ("code_challenge", challenge.as_str()),
        ("code_challenge_method", "S256"),
    ]);
    let code = code_after(callback, &url, opens_browser).await?;
    let body = json!({"code": code, "code_verifier": verifier.secret(), "code_challenge_method": "S256"});
    let request = egress.request(Method::POST, account.profile.url("auth/keys")).await?;
    let request = request.header(CONTENT_TYPE, "application/json").body(body.to_string()).timeout(oauth::TIME_LIMIT);
    let answer = Egress::fetch(request, oauth::MAX_ANSWER_BYTES).await.context("The sign-in failed")?;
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

async fn listen(host: &str, port: u16, path: &str) -> anyhow::Result<Listener> {
    Listener::open(host, port, path).await.with_context(|| format!("Cannot listen for the browser on port {port}"))
}

/// Sends the person to `start`, and waits until their browser comes back.
async fn code_after(callback: Listener, start: &Url, opens_browser: bool) -> anyhow::Result<String> {
    note!(
        "Sign in at this address. The browser must run on this computer, or reach its port {}.",
        callback.url().port().unwrap_or_default()
    );
    output::line(start)?;
    if opens_browser && let Err(error) = open::that_detached(start.as_str()) {
        note!("No browser could be opened: {error}.");
    }
    let arrived = callback.wait(start).await?;
    let given = |name| parameter(&arrived, name);
    let Some(error) = given("error") else { return Ok(given("code").unwrap_or_default()) };
    let words = readable(&format!("{error} {}", given("error_description").unwrap_or_default()));
    bail!("The provider refused the sign-in: {words}")
}
