//! What is different about a profile that leads to the router. Its address and token change when it restarts, so a
//! request is written for the profile's constant `base_url`, and turned to the running router at the last moment.

use base::router::{self, CONVERSATION_HEADER, REASONING_HEADER};
use harness_api::{Failure, KeySource};
use model_catalog::Known;
use model_catalog::listing::Listed;
use provider_core::Profile;

use super::exchange::AttemptError;
use super::{Providers, explain};
use crate::io::egress::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use crate::io::egress::{Recipient, Request};
use crate::io::environment::Environment;

impl Providers {
    /// Readies a request for one attempt at the profile's endpoint. None if that is the router, and none runs.
    pub(super) fn addressed(&self, profile: &Profile, mut request: Request) -> Option<Request> {
        request.recipient = if profile.is_router() { Recipient::Router } else { Recipient::Provider };
        if !profile.finds_router() {
            return Some(request);
        }
        let running = router::find(&self.home)?;
        let mut token = HeaderValue::try_from(format!("Bearer {}", running.token)).ok()?;
        token.set_sensitive(true);
        request.headers.insert(AUTHORIZATION, token);
        let route = request.url.path().strip_prefix(profile.base_url.path()).unwrap_or_default();
        let mut url = running.base_url.clone();
        url.set_path(&format!("{}{route}", running.base_url.path().trim_end_matches('/')));
        url.set_query(request.url.query());
        // Neither a proxy that the environment names nor a redirect may take the token elsewhere.
        Some(Request { url, socket: running.socket, env: Environment::default(), follow_redirects: false, ..request })
    }

    pub fn is_router_running(&self) -> bool {
        router::find(&self.home).is_some()
    }

    /// Where the profile's key would come from.
    pub async fn key_source(&self, profile: &Profile, env: &Environment) -> Result<KeySource, Failure> {
        if !profile.finds_router() {
            Ok(self.credentials.find(profile, env).await?.0)
        } else if self.is_router_running() {
            Ok(KeySource::Router)
        } else {
            Err(explain::failure(&AttemptError::NoRouter, profile))
        }
    }
}

/// Has the router keep a conversation on one account, and a model reason as it would if Horon asked it directly.
pub fn add_turn_headers(headers: &mut HeaderMap, conversation: Option<&str>) {
    headers.entry(REASONING_HEADER).or_insert(HeaderValue::from_static("on"));
    if let Some(Ok(conversation)) = conversation.map(HeaderValue::try_from) {
        headers.entry(CONVERSATION_HEADER).or_insert(conversation);
    }
}

/// What is known of a model. A route's name says nothing of who answers, so it gets no price from the catalogue.
pub fn known(profile: &Profile, model: &str, listed: &Listed) -> Known {
    let mut known = Known::of(profile, model, listed);
    if profile.is_router() && listed.price.is_none() && !profile.prices.contains_key(model) {
        known.tariff = None;
    }
    known
}
