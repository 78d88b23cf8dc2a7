//! The tokens of an account that signs in with OAuth. The keychain holds what lasts, and one refresh runs at a time,
//! since a provider that sees a refresh token twice may revoke the whole sign-in.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use futures_util::future::BoxFuture;
use hyper::Method;
use oauth2::basic::{BasicClient, BasicRequestTokenError, BasicTokenResponse};
use oauth2::{
    AsyncHttpClient, AuthUrl, ClientId, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, RefreshToken,
    RequestTokenError, TokenResponse, TokenUrl,
};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use system::credentials::keychain;

use super::Egress;
use crate::config::{AccountConfig, OAuth};

pub const TIME_LIMIT: Duration = Duration::from_secs(30);
pub const MAX_ANSWER_BYTES: usize = 1 << 20;
/// A token is replaced this long before its end, or half-way if its life is short.
const MARGIN: Duration = Duration::from_secs(60);

type App = BasicClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;

/// Only one of the two is kept, as Windows has room for no more than 2,560 bytes.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stored {
    RefreshToken(String),
    AccessToken(String),
}

/// A lock for each entry, which outlasts a change of the account's config.
#[derive(Default)]
pub struct Refresher(parking_lot::Mutex<HashMap<String, Arc<tokio::sync::Mutex<Option<Unsaved>>>>>);

/// A token that the keychain failed to take, and the used one that it still holds.
struct Unsaved {
    token: SecretString,
    in_place_of: SecretString,
}

impl Refresher {
    /// A token, and how long it may be used if that is known.
    pub async fn access_token(
        &self,
        account: &AccountConfig,
        oauth: &OAuth,
        egress: &Egress,
    ) -> anyhow::Result<(SecretString, Option<Duration>)> {
        let again = format!("Run `horonrouter accounts login {}`.", account.name);
        let entry = account.keychain_entry();
        let lock = self.0.lock().entry(entry.clone()).or_default().clone();
        let mut unsaved = lock.lock().await;
        let stored = keychain::get(&entry).await.map_err(|cause| anyhow!("{cause}."))?;
        let stored = stored.with_context(|| format!("It is not signed in. {again}"))?;
        let newer = unsaved.as_ref().filter(|it| it.in_place_of.expose_secret() == stored.expose_secret());
        let refresh_token = match serde_json::from_str(newer.map_or(&stored, |it| &it.token).expose_secret()) {
            Ok(Stored::AccessToken(token)) => return Ok((token.into(), None)),
            Ok(Stored::RefreshToken(token)) => RefreshToken::new(token),
            Err(_) => return Err(anyhow!("Its entry in the keychain is damaged. {again}")),
        };
        let tokens =
            app(oauth).exchange_refresh_token(&refresh_token).request_async(egress).await.map_err(|error| {
                let is_refusal = matches!(error, RequestTokenError::ServerResponse(_));
                let cause = explain(error).replace(refresh_token.secret(), "[redacted]");
                anyhow!("Its sign-in could not be renewed: {cause}. {}", if is_refusal { &again } else { "Try again." })
            })?;
        if tokens.refresh_token().is_some_and(|new| new.secret() != refresh_token.secret()) {
            let token = to_store(&tokens);
            if let Err(cause) = keychain::set(&entry, Some(token.clone())).await {
                note!("{cause}, so the sign-in of \"{}\" may not outlast this router.", account.name);
                *unsaved = Some(Unsaved { token, in_place_of: stored });
            }
        }
        let lasts = tokens.expires_in().map(|life| life - MARGIN.min(life / 2));
        Ok((tokens.access_token().secret().as_str().into(), lasts))
    }
}

pub fn app(oauth: &OAuth) -> App {
    BasicClient::new(ClientId::new(oauth.client_id.clone()))
        .set_auth_uri(AuthUrl::from_url(oauth.authorize_url.clone()))
        .set_token_uri(TokenUrl::from_url(oauth.token_url.clone()))
}

/// What the keychain keeps of a token endpoint's answer.
pub fn to_store(tokens: &BasicTokenResponse) -> SecretString {
    let stored = match tokens.refresh_token() {
        Some(token) => Stored::RefreshToken(token.secret().clone()),
        None => Stored::AccessToken(tokens.access_token().secret().clone()),
    };
    serde_json::json!(stored).to_string().into()
}

impl<'a> AsyncHttpClient<'a> for Egress {
    type Error = io::Error;
    type Future = BoxFuture<'a, io::Result<HttpResponse>>;

    /// Sends a request to a token endpoint.
    fn call(&'a self, request: HttpRequest) -> Self::Future {
        let (head, body) = request.into_parts();
        let answer = async move {
            let request = self.request(Method::POST, head.uri.to_string().parse()?).await?;
            Self::fetch(request.headers(head.headers).body(body).timeout(TIME_LIMIT), MAX_ANSWER_BYTES).await
        };
        Box::pin(async { Ok(answer.await.map_err(io::Error::other)?.map(Vec::from)) })
    }
}

/// It never quotes an answer that could not be read, which may hold tokens.
pub fn explain(error: BasicRequestTokenError<io::Error>) -> String {
    match error {
        RequestTokenError::ServerResponse(refusal) => model_wire::refusal::readable(&refusal.to_string()),
        RequestTokenError::Request(error) => error.to_string(),
        RequestTokenError::Parse(..) | RequestTokenError::Other(_) => "the token_url gave no OAuth answer".into(),
    }
}
