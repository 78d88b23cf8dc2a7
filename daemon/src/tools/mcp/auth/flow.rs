//! One authorization code flow: finding the issuer, choosing the client and the scopes, and trading the code for
//! tokens. `rmcp` speaks the protocol, and makes the checks of PKCE, `state`, the issuer and the resource.

use std::collections::HashSet;
use std::sync::Arc;

use harness_api::{ErrorCode, Failure};
use model_wire::refusal::readable;
use oauth2::TokenResponse;
use parking_lot::Mutex;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, OAuthClientConfig, OAuthHttpClient, OAuthHttpClientFuture,
    OAuthHttpRedirectPolicy, OAuthHttpRequest, WWWAuthenticateParams,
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

/// A server's authorization server.
struct Issuer {
    name: String,
    metadata: AuthorizationMetadata,
    /// The server has no metadata, so these are the endpoints that revision 2025-03-26 assumes.
    is_guessed: bool,
    /// The scopes that the server asks for.
    wanted: Vec<String>,
    manager: AuthorizationManager,
    requests: Arc<Requests>,
}

struct Requests {
    endpoints: Endpoints,
    server_name: String,
    /// Why the last one got no answer, which the library does not always pass on.
    broken: Mutex<Option<String>>,
}

impl Flow {
    pub async fn begin(sign_in: &SignIn, redirect_uri: &str) -> Result<Self, Failure> {
        let mut issuer = Issuer::find(sign_in).await?;
        let requests = issuer.requests.clone();
        let scopes = issuer.scopes(sign_in);
        // This also finds a missing keychain before the person has gone through the pages.
        let kept = stored::get(&Registration::entry(&issuer.name)).await.map_err(keychain_failure)?;
        let (client, registration) = match issuer.named_client(sign_in, redirect_uri)? {
            Some(client) => (client, None),
            None => {
                let registration = issuer.registration(kept, redirect_uri, &scopes).await?;
                let mut client = OAuthClientConfig::new(&registration.client_id, redirect_uri);
                client.client_secret = registration.client_secret.clone();
                (client, Some(registration))
            }
        };
        let grant = issuer.grant(client.client_id.clone(), scopes)?;
        let mut manager = issuer.manager;
        manager.configure_client(client).map_err(|error| requests.explain(error))?;
        let asked: Vec<&str> = grant.scopes.iter().map(String::as_str).collect();
        let page = manager.get_authorization_url(&asked).await.map_err(|error| requests.explain(error))?;
        let mut page = requests.url(&page)?;
        if asked.contains(&OFFLINE) {
            // OpenID Connect gives a refresh token only after explicit consent.
            page.query_pairs_mut().append_pair("prompt", "consent");
        }
        Ok(Self { page, manager, requests, grant, registration })
    }

    /// `callback` has this flow's `state`.
    pub async fn finish(self, callback: &Url) -> Result<(Grant, Tokens), Failure> {
        let given = |name| parameter(callback, name);
        let state = given("state").unwrap_or_default();
        let issuer = given("iss");
        if issuer.as_ref().is_some_and(|issuer| *issuer != self.grant.issuer) {
            return Err(self.requests.failure("the answer comes from another issuer than the one that was asked"));
        }
        if let Some(error) = given("error") {
            if error == "access_denied" {
                self.keep_registration().await?;
            }
            let details = given("error_description").map(|words| format!(" ({words})")).unwrap_or_default();
            return Err(self.requests.failure(&format!("its issuer answered {error}{details}")));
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

impl Issuer {
    async fn find(sign_in: &SignIn) -> Result<Self, Failure> {
        let endpoints = sign_in.endpoints.clone();
        let server_name = sign_in.account.name.clone();
        let requests = Arc::new(Requests { endpoints, server_name, broken: Mutex::default() });
        let failed = |error| requests.explain(error);
        // A query may hold a key, and this address can become the resource that the issuer is told of.
        let server = &sign_in.endpoints.server;
        let address = format!("{}{}", server.origin().ascii_serialization(), server.path());
        let manager = AuthorizationManager::new_with_oauth_http_client(address, requests.clone());
        let mut manager = manager.await.map_err(failed)?;
        let challenge = sign_in.account.demand().and_then(|demand| demand.challenge);
        let (metadata, is_guessed, wanted) = match &sign_in.endpoints.metadata {
            Some(url) => {
                let wanted =
                    challenge.and_then(|it| WWWAuthenticateParams::parse(&it, server).scope).unwrap_or_default();
                (requests.metadata(url).await?, false, wanted.split_whitespace().map(Into::into).collect())
            }
            None => {
                let found = manager.resolve_metadata_from_challenge(challenge.as_deref()).await.map_err(failed)?;
                (found.metadata, !found.source.is_discovered(), manager.select_initial_scopes(&[]).await)
            }
        };
        manager.set_metadata(metadata.clone());
        let page = requests.url(&metadata.authorization_endpoint)?;
        sign_in.endpoints.check_page(&page).await.map_err(|cause| requests.failure(&cause))?;
        let name = metadata.issuer.as_ref().unwrap_or(&metadata.token_endpoint).clone();
        Ok(Self { name, metadata, is_guessed, wanted, manager, requests })
    }

    fn scopes(&self, sign_in: &SignIn) -> Vec<String> {
        let mut scopes = sign_in.settings.scopes.clone();
        if scopes.is_empty() {
            let earlier = sign_in.account.grant().filter(|grant| grant.issuer == self.name);
            scopes.extend(earlier.into_iter().flat_map(|grant| grant.scopes));
            scopes.extend(self.wanted.clone());
            scopes.extend(sign_in.account.demand().unwrap_or_default().lacking);
        }
        // No scope at all stands for the issuer's defaults, which this one alone would displace.
        if !scopes.is_empty() && self.metadata.scopes_supported.iter().flatten().any(|scope| scope == OFFLINE) {
            scopes.push(OFFLINE.into());
        }
        let mut seen = HashSet::new();
        scopes.retain(|scope| seen.insert(scope.clone()));
        scopes
    }

    /// The client that the server's definition names, if that is of use here.
    fn named_client(&self, sign_in: &SignIn, redirect_uri: &str) -> Result<Option<OAuthClientConfig>, Failure> {
        let Some(id) = &sign_in.settings.client_id else {
            let takes_urls = self.field("client_id_metadata_document_supported") == true;
            let url = sign_in.settings.client_metadata_url.as_ref().filter(|_| takes_urls);
            return Ok(url.map(|url| OAuthClientConfig::new(url, redirect_uri)));
        };
        if let Some(earlier) = sign_in.account.grant().filter(|it| it.client_id == *id && it.issuer != self.name) {
            return Err(self.requests.failure(&format!(
                "its oauth.client_id belongs to {}, and the server now names {}. If the client is registered there \
                 too, sign out first",
                earlier.issuer, self.name
            )));
        }
        let mut client = OAuthClientConfig::new(id, redirect_uri);
        client.client_secret = sign_in.client_secret.as_ref().map(|secret| secret.expose_secret().into());
        Ok(Some(client))
    }

    /// The one that was kept if it fits, taken out of the keychain, or else a new one.
    async fn registration(
        &mut self,
        kept: Option<Registration>,
        redirect_uri: &str,
        scopes: &[String],
    ) -> Result<Registration, Failure> {
        let covers = |kept: &Registration| scopes.iter().all(|scope| kept.scopes.contains(scope));
        if let Some(kept) = kept.filter(|kept| kept.redirect_uri == redirect_uri && covers(kept)) {
            stored::remove(&Registration::entry(&self.name)).await.map_err(keychain_failure)?;
            return Ok(kept);
        }
        let asked: Vec<&str> = scopes.iter().map(String::as_str).collect();
        match self.manager.register_client("Horon", redirect_uri, &asked).await {
            Ok(OAuthClientConfig { client_id, client_secret, redirect_uri, scopes, .. }) => {
                Ok(Registration { client_id, client_secret, redirect_uri, scopes })
            }
            Err(_) if self.is_guessed => Err(self.requests.offers_none()),
            Err(error) => Err(self.requests.explain(error)),
        }
    }

    fn grant(&self, client_id: String, scopes: Vec<String>) -> Result<Grant, Failure> {
        let methods = self.field("token_endpoint_auth_methods_supported").as_array();
        let takes = |method: &str| methods.is_some_and(|methods| methods.iter().any(|it| it == method));
        Ok(Grant {
            server_name: self.requests.server_name.clone(),
            entry: None,
            issuer: self.name.clone(),
            token_endpoint: self.requests.url(&self.metadata.token_endpoint)?,
            revocation_endpoint: self.field("revocation_endpoint").as_str().and_then(|url| url.parse().ok()),
            client_id,
            posts_secret: takes("client_secret_post") && !takes("client_secret_basic"),
            scopes,
        })
    }

    fn field(&self, name: &str) -> &Value {
        self.metadata.additional_fields.get(name).unwrap_or(&Value::Null)
    }
}

impl Requests {
    async fn metadata(&self, url: &Url) -> Result<AuthorizationMetadata, Failure> {
        let answer = self.endpoints.get(url.as_str()).await.map_err(|cause| self.failure(&cause))?;
        let cause = format!("its oauth.auth_server_metadata_url gave {} and no issuer's metadata", answer.status());
        serde_json::from_slice(answer.body()).map_err(|_| self.failure(&cause))
    }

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
