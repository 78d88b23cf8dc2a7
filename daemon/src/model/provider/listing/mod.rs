//! Asks an endpoint which models it has, and what it knows of them.

mod loaded;

use std::time::Duration;

use futures_util::future::join_all;
use harness_api::{Failure, Price};
use model_catalog::listing::{self, Listed, MAX_BYTES, Pages, is_azure};
use model_wire::refusal::{Cause, Kind};
use provider_core::{Api, Profile};
use serde_json::Value;
use session_store::SessionId;
use url::Url;

pub use self::loaded::{Loaded, LocalServer};
use super::exchange::{self, AttemptError, readable};
use super::{Model, Providers, explain, router};
use crate::io::egress::{Egress, Method, Request};
use crate::io::environment::Environment;

const TIME_LIMIT: Duration = Duration::from_secs(15);
/// For a listing that a turn or a search of this computer waits for.
const SHORT_TIME_LIMIT: Duration = Duration::from_secs(4);

/// A profile's list, ready to be asked for.
struct Listing<'a> {
    profile: &'a Profile,
    pages: Pages,
    headers: crate::io::egress::header::HeaderMap,
    env: Environment,
    session: Option<SessionId>,
}

impl Providers {
    /// Unless `all` are asked for, only those that can hold a conversation.
    pub async fn models(
        &self,
        profile: &Profile,
        env: &Environment,
        all: bool,
    ) -> Result<Vec<harness_api::Model>, Failure> {
        let listed = match (&profile.local_model, profile.default_model.clone()) {
            (Some(_), Some(id)) => Ok(vec![Listed { id, window: profile.context_window, ..Listed::default() }]),
            _ => self.listing(profile, env, None).await?.read(self, TIME_LIMIT).await,
        };
        let listed = match listed {
            // Not every resource lists its deployments, and the person then names one.
            Err(AttemptError::Refused(refusal, _))
                if is_azure(profile) && refusal.kind() != Kind::Final(Cause::Auth) =>
            {
                Vec::new()
            }
            listed => {
                listed.map_err(|error| explain::failure(&error, &Profile { api: Api::Chat, ..profile.clone() }))?
            }
        };
        Ok(listed.into_iter().filter_map(|listed| describe(profile, listed, all)).collect())
    }

    /// It is empty if the endpoint does not say in time.
    pub(super) async fn model_ids(
        &self,
        profile: &Profile,
        env: &Environment,
        session: Option<SessionId>,
    ) -> Vec<String> {
        if profile.local_model.is_some() {
            return Vec::new();
        }
        let Ok(listing) = self.listing(profile, env, session).await else { return Vec::new() };
        listing.read(self, SHORT_TIME_LIMIT).await.into_iter().flatten().map(|listed| listed.id).collect()
    }

    async fn listing<'a>(
        &self,
        profile: &'a Profile,
        env: &Environment,
        session: Option<SessionId>,
    ) -> Result<Listing<'a>, Failure> {
        let headers = self.headers(&listing::asking_profile(profile), env).await?;
        Ok(Listing { profile, pages: Pages::of(profile), headers, env: env.clone(), session })
    }
}

impl Model {
    /// The model's entry in its endpoint's list, or the `known` one if there is no list. It is None if the endpoint is
    /// away or in trouble, and should be asked again.
    pub(super) async fn listed(&self, known: &Listed) -> Option<Listed> {
        let listing = self.providers.listing(self.profile(), &self.env, self.session.clone()).await.ok()?;
        match listing.read(&self.providers, SHORT_TIME_LIMIT).await {
            Ok(models) => {
                let named = models.iter().find(|one| one.is_named(self.name())).cloned();
                // A server of one model answers to any name, but a price or a deployment belongs to one.
                let only = models.first().filter(|one| models.len() == 1 && one.base_model.is_none());
                Some(named.or(only.map(|one| Listed { price: None, ..one.clone() })).unwrap_or_default())
            }
            Err(AttemptError::Transport(_) | AttemptError::NoRouter) => None,
            Err(AttemptError::Refused(refusal, _)) if matches!(refusal.kind(), Kind::Busy | Kind::Transient) => None,
            Err(_) => Some(known.clone()),
        }
    }
}

impl Listing<'_> {
    async fn read(mut self, providers: &Providers, limit: Duration) -> Result<Vec<Listed>, AttemptError> {
        let pages = async {
            while let Some(url) = self.pages.next.take() {
                let request = Request::new("models", Method::GET, url, self.env.clone());
                let request = Request { headers: self.headers.clone(), session: self.session.clone(), ..request };
                let request = providers.addressed(self.profile, request).ok_or(AttemptError::NoRouter)?;
                fetch(&providers.egress, request, |document| self.pages.add(document)).await?;
            }
            Ok(self.pages.models)
        };
        tokio::time::timeout(limit, pages).await.unwrap_or(Err(AttemptError::Silent(limit)))
    }
}

/// For each `/models` URL, whether a model server answers there. No key is sent.
pub async fn discover(egress: &Egress, urls: Vec<Url>, env: &Environment) -> Vec<bool> {
    let requests = urls.into_iter().map(|url| Request::new("discovery", Method::GET, url, env.clone()));
    let answers = requests.map(async |request| {
        let listed = fetch(egress, Request { follow_redirects: false, ..request }, listing::parse);
        matches!(tokio::time::timeout(SHORT_TIME_LIMIT, listed).await, Ok(Ok(_)))
    });
    join_all(answers).await
}

/// Sends a request whose answer is a JSON document, and gives what `read` finds in that.
async fn fetch<T>(
    egress: &Egress,
    request: Request,
    read: impl FnOnce(&Value) -> Option<T>,
) -> Result<T, AttemptError> {
    let mut response = egress.send(request).await.map_err(AttemptError::Transport)?;
    if !response.status().is_success() {
        return Err(exchange::refusal(response).await);
    }
    let body = response.bytes(MAX_BYTES).await.map_err(AttemptError::Transport)?;
    let document: Value = serde_json::from_slice(&body).unwrap_or_default();
    read(&document).ok_or_else(|| match document.get("error") {
        Some(_) => exchange::refusal_in(&body, &response),
        None => AttemptError::NotAReply(readable(&String::from_utf8_lossy(&body), response.redactor())),
    })
}

/// None for a model that cannot hold a conversation, unless `all` are wanted.
fn describe(profile: &Profile, listed: Listed, all: bool) -> Option<harness_api::Model> {
    let known = router::known(profile, &listed.id, &listed);
    if !all && !known.converses {
        return None;
    }
    let price = known.tariff.as_ref().map(|tariff| tariff.base(jiff::Timestamp::now()));
    Some(harness_api::Model {
        context_window: listed.window.or(known.window),
        price: price.map(|price| Price {
            input: price.input,
            cached: price.cached.unwrap_or(price.input),
            output: price.output,
        }),
        images: known.images,
        id: listed.id,
    })
}

#[cfg(test)]
mod tests {
    use session_store::Store;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;

    /// Answers one request with `body`, or without one hangs up.
    async fn server(body: Option<&'static str>) -> Url {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1/models", listener.local_addr().unwrap());
        tokio::spawn(async move {
            let (mut socket, _) = listener.accept().await.unwrap();
            assert!(socket.read(&mut [0; 4096]).await.unwrap() > 0);
            if let Some(body) = body {
                socket
                    .write_all(format!("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{body}").as_bytes())
                    .await
                    .unwrap();
            }
        });
        url.parse().unwrap()
    }

    #[tokio::test]
    async fn discovery_finds_model_servers_and_no_others() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::new(home.path());
        let urls = join_all([Some(r#"{"data": [{"id": "m"}]}"#), Some("<html>a dev server</html>"), None].map(server));
        assert_eq!(
            discover(&Egress::new(store.clone()), urls.await, &Environment::default()).await,
            [true, false, false]
        );
        assert_eq!(store.ledger(None).page(None, 10).unwrap().entries.len(), 3);
    }
}
