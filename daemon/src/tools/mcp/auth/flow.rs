//! One authorization code flow: finding the issuer, choosing the client and the scopes, and trading the code for
//! tokens. `rmcp` speaks the protocol, and makes the checks of PKCE, `state`, the issuer and the resource.

use std::sync::Arc;

use harness_api::{ErrorCode, Failure};
use model_wire::refusal::readable;
use oauth2::TokenResponse;
use parking_lot::Mutex;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, OAuthClientConfig, OAuthHttpClient, OAuthHttpClientFuture,
    OAuthHttpRedirectPolicy, OAuthHttpRequest,
};
use secrecy::ExposeSecret;
use serde_json::Value;
use url::Url;

use super::SignIn;
use super::account::keychain_failure;
use super::endpoints::Endpoints;
use super::stored::{self, Grant, Registration, Tokens};

const OFFLINE: &str = "offline_access";

/// A flow that waits for the browser.
pub struct Flow {
    pub page: Url,
    manager: AuthorizationManager,
    requests: Arc<Requests>,
    grant: Grant,
    /// It is out of the keychain meanwhile. An issuer that has forgotten a client never sends the browser back, so
    /// the next attempt must register anew.
    registration: Option<Registration>,
}

struct Requests {
    endpoints: Endpoints,
    server_name: String,
    /// Why the last one got no answer, which the library does not always pass on.
    broken: Mutex<Option<String>>,
}

impl Flow {
    pub async fn begin(sign_in: &SignIn, redirect_uri: &str) -> Result<Self, Failure> {
        let (endpoints, server_name) = (sign_in.endpoints.clone(), sign_in.account.name.clone());
        let requests = Arc::new(Requests { endpoints, server_name, broken: Mutex::default() });
        let failed = |error| requests.explain(error);
        // A query may hold a key, and this address can become the resource that the issuer is told of.
        let server = &sign_in.endpoints.server;
        let address = format!("{}{}", server.origin().ascii_serialization(), server.path());
        let manager = AuthorizationManager::new_with_oauth_http_client(address, requests.clone());
        let mut manager = manager.await.map_err(failed)?;
        let demand = sign_in.account.demand().unwrap_or_default();
        let found = manager.resolve_metadata_from_challenge(demand.challenge.as_deref()).await.map_err(failed)?;
        manager.set_metadata(found.metadata.clone());
        let page = requests.url(&found.metadata.authorization_endpoint)?;
        sign_in.endpoints.check_page(&page).await.map_err(|cause| requests.failure(&cause))?;

        let issuer = found.metadata.issuer.as_ref().unwrap_or(&found.metadata.token_endpoint).clone();
        let mut scopes = sign_in.settings.scopes.clone();
        if scopes.is_empty() {
            let earlier = sign_in.account.grant().filter(|grant| grant.issuer == issuer).map(|grant| grant.scopes);
            scopes = [earlier.unwrap_or_default(), manager.select_initial_scopes(&[]).await, demand.lacking].concat();
        }
        let scopes = completed(scopes, &found.metadata);
        let asked: Vec<&str> = scopes.iter().map(String::as_str).collect();

        let entry = Registration::entry(&issuer);
        // This also finds a missing keychain before the person has gone through the pages.
        let kept: Option<Registration> = stored::get(&entry).await.map_err(keychain_failure)?;
        let fits =
            |kept: &Registration| kept.redirect_uri == redirect_uri && scopes.iter().all(|it| kept.scopes.contains(it));
        let (client, registration) = match named_client(sign_in, &found.metadata, &issuer) {
            Some(client) => (client.map_err(|cause| requests.failure(&cause))?, None),
            None => {
                let registration = match kept.filter(fits) {
                    Some(kept) => stored::remove(&entry).await.map(|()| kept).map_err(keychain_failure)?,
                    None => match manager.register_client("Horon", redirect_uri, &asked).await {
                        Ok(OAuthClientConfig { client_id, client_secret, redirect_uri, scopes, .. }) => {
                            Registration { client_id, client_secret, redirect_uri, scopes }
                        }
                        Err(_) if !found.source.is_discovered() => return Err(requests.offers_none()),
                        Err(error) => return Err(failed(error)),
                    },
                };
                ((registration.client_id.clone(), registration.client_secret.clone()), Some(registration))
            }
        };
        let (client_id, client_secret) = client;
        let mut config = OAuthClientConfig::new(&client_id, redirect_uri);
        config.client_secret = client_secret;
        manager.configure_client(config).map_err(failed)?;
        let mut page = requests.url(&manager.get_authorization_url(&asked).await.map_err(failed)?)?;
        if asked.contains(&OFFLINE) {
            // OpenID Connect gives a refresh token only after explicit consent.
            page.query_pairs_mut().append_pair("prompt", "consent");
        }

        let more = |name: &str| found.metadata.additional_fields.get(name).unwrap_or(&Value::Null);
        let methods = more("token_endpoint_auth_methods_supported").as_array();
        let takes = |method: &str| methods.is_some_and(|methods| methods.iter().any(|it| it == method));
        let grant = Grant {
            server_name: sign_in.account.name.clone(),
            entry: None,
            issuer,
            token_endpoint: requests.url(&found.metadata.token_endpoint)?,
            revocation_endpoint: more("revocation_endpoint").as_str().and_then(|url| url.parse().ok()),
            client_id,
            posts_secret: takes("client_secret_post") && !takes("client_secret_basic"),
            scopes,
        };
        Ok(Self { page, manager, requests, grant, registration })
    }

    /// `callback` has this flow's `state`.
    pub async fn finish(self, callback: &Url) -> Result<(Grant, Tokens), Failure> {
        let given = |name| parameter(callback, name);
        let (state, issuer) = (given("state").unwrap_or_default(), given("iss"));
        if issuer.as_ref().is_some_and(|issuer| *issuer != self.grant.issuer) {
            return Err(self.requests.failure("the answer comes from another issuer than the one that was asked"));
        }
        if let Some(error) = given("error") {
            if error == "access_denied" {
                self.keep_registration().await?;
            }
            let words = format!("it was refused: {error} {}", given("error_description").unwrap_or_default());
            return Err(self.requests.failure(&words));
        }
        let code = given("code").ok_or_else(|| self.requests.failure("the address holds no code"))?;
        let answer = self.manager.exchange_code_for_token_with_issuer(&code, &state, issuer.as_deref()).await;
        let answer = answer.map_err(|error| self.requests.explain(error))?;
        self.keep_registration().await?;
        let tokens = Tokens {
            access: Some(answer.access_token().secret().clone()),
            renew_at: answer.expires_in().map(|life| Tokens::renewal_time(life.as_secs())),
            refresh: answer.refresh_token().map(|token| token.secret().clone()).filter(|token| !token.is_empty()),
            client_secret: self.registration.and_then(|registration| registration.client_secret),
            resource: parameter(&self.page, "resource").unwrap_or_default(),
        };
        Ok((self.grant, tokens))
    }

    async fn keep_registration(&self) -> Result<(), Failure> {
        let Some(registration) = &self.registration else { return Ok(()) };
        stored::set(&Registration::entry(&self.grant.issuer), registration).await.map_err(keychain_failure)
    }
}

pub fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

/// Each scope once, and the one that asks for a refresh token if the issuer knows it. An empty list stands for the
/// issuer's defaults, which that one alone would displace.
fn completed(mut scopes: Vec<String>, metadata: &AuthorizationMetadata) -> Vec<String> {
    if !scopes.is_empty() && metadata.scopes_supported.iter().flatten().any(|scope| scope == OFFLINE) {
        scopes.push(OFFLINE.into());
    }
    let mut seen = std::collections::HashSet::new();
    scopes.retain(|scope| seen.insert(scope.clone()));
    scopes
}

/// The id and secret of the client that the server's definition names, if that is of use with this issuer.
fn named_client(
    sign_in: &SignIn,
    metadata: &AuthorizationMetadata,
    issuer: &str,
) -> Option<Result<(String, Option<String>), String>> {
    let Some(id) = &sign_in.settings.client_id else {
        let takes_urls = metadata.additional_fields.get("client_id_metadata_document_supported") == Some(&true.into());
        return sign_in.settings.client_metadata_url.clone().filter(|_| takes_urls).map(|url| Ok((url, None)));
    };
    Some(match sign_in.account.grant().filter(|grant| grant.client_id == *id && grant.issuer != issuer) {
        Some(Grant { issuer: earlier, .. }) => Err(format!(
            "its oauth.client_id belongs to {earlier}, and the server now names {issuer}. If the client is \
             registered there too, sign out first"
        )),
        None => Ok((id.clone(), sign_in.client_secret.as_ref().map(|secret| secret.expose_secret().into()))),
    })
}

impl Requests {
    fn url(&self, text: &str) -> Result<Url, Failure> {
        text.parse().map_err(|_| self.failure("its issuer names an address that is no URL"))
    }

    fn explain(&self, error: AuthError) -> Failure {
        if let Some(cause) = self.broken.lock().take() {
            return self.failure(&cause);
        }
        self.failure(&match error {
            AuthError::RegistrationFailed(cause) => format!(
                "its issuer did not register Horon ({cause:.150}). Register an app there, and name it in the server's \
                 oauth.client_id"
            ),
            AuthError::DiscoveryRequestFailed { url, source } => format!("{url} could not be read: {source}"),
            error => error.to_string(),
        })
    }

    fn offers_none(&self) -> Failure {
        let none = "it offers no OAuth. If it takes a token, name the variable that holds one in its bearer_token_env";
        self.failure(self.broken.lock().as_deref().unwrap_or(none))
    }

    fn failure(&self, cause: &str) -> Failure {
        let cause = readable(&self.endpoints.hidden.text(cause));
        let message = format!("The sign-in to {} failed: {}.", self.server_name, cause.trim_end_matches('.'));
        Failure::new(ErrorCode::Auth, message)
    }
}

impl OAuthHttpClient for Requests {
    fn execute(&self, outgoing: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let follows = outgoing.redirect_policy == OAuthHttpRedirectPolicy::Follow;
            let answer = self.endpoints.send(outgoing.request, follows).await;
            *self.broken.lock() = answer.as_ref().err().cloned();
            Ok(answer?)
        })
    }
}
