//! Talks to endpoints. One runtime serves them all: a profile names the format, and how endpoints differ within it is
//! data, learned from their refusals. A caller gets a whole reply or a failure that names the cause and the next step.

mod accounting;
mod clock;
mod completion;
mod endpoint_cache;
mod exchange;
mod explain;
mod facts;
mod images;
mod listing;
mod model;
mod nickname;
mod retry;
mod router;
mod side_question;
mod title;
mod unusable;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use harness_api::Failure;
use model_wire::Piece;
use provider_core::Profile;
use secrecy::SecretString;
use session_store::record::AnsweredBy;

pub use self::accounting::Meter;
pub use self::clock::Clock;
pub use self::completion::RequestError;
use self::endpoint_cache::EndpointCache;
pub use self::exchange::readable;
use self::facts::FactsCache;
pub use self::images::{Original, Picture};
pub use self::listing::discover;
pub use self::model::{Model, Replied};
pub use self::nickname::Usual;
pub use self::title::title;
pub use self::unusable::Unusable;
use crate::io::credentials::{self, Credentials};
use crate::io::egress::Egress;
use crate::io::egress::header::HeaderMap;
use crate::io::environment::Environment;
use crate::model::local::LocalModels;

#[derive(Clone)]
pub struct Providers {
    pub local: Arc<LocalModels>,
    home: Arc<Path>,
    egress: Egress,
    credentials: Arc<Credentials>,
    cache: Arc<EndpointCache>,
    facts: Arc<FactsCache>,
    /// A key that is being tried in place of the profile's own.
    trial_key: Option<SecretString>,
}

/// Names an endpoint by its host and path, which leaves out any credential in the URL's user or query.
pub fn address(base_url: &url::Url) -> String {
    format!("{}{}", crate::io::egress::host(base_url), base_url.path().trim_end_matches('/'))
}

/// What happens on the way to a reply.
#[derive(Debug)]
pub enum Progress<'a> {
    /// A request goes out, and what was shown of an earlier one no longer counts.
    Started,
    /// A reply begins. A router says which of its accounts gives it.
    Answering(Option<AnsweredBy>),
    Piece(Piece<'a>),
    Retrying {
        /// The number of the attempt that follows the delay.
        attempt: u32,
        max_attempts: u32,
        delay: Duration,
        reason: &'a str,
    },
    Warning(String),
}

type Observer<'a> = dyn FnMut(Progress<'_>) + Send + 'a;

impl Providers {
    pub fn new(egress: Egress, credentials: Arc<Credentials>, home: &Path, idle: Duration) -> Self {
        let local = Arc::new(LocalModels::new(home, egress.clone(), idle));
        Self {
            local,
            home: home.into(),
            egress,
            credentials,
            cache: Arc::new(EndpointCache::new(home)),
            facts: Arc::default(),
            trial_key: None,
        }
    }

    /// The same, but with this key, if one is given, for whichever profile is used.
    pub fn with_key(&self, trial_key: Option<SecretString>) -> Self {
        Self { trial_key, ..self.clone() }
    }

    /// The headers of the profile's format, its own, and its key. The router's token is added for each attempt.
    async fn headers(&self, profile: &Profile, env: &Environment) -> Result<HeaderMap, Failure> {
        let key = match &self.trial_key {
            _ if profile.finds_router() => None,
            Some(key) => Some(key.clone()),
            None => self.credentials.find(profile, env).await?.1,
        };
        credentials::headers(profile, key.as_ref())
    }
}
