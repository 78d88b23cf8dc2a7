//! What is known of an account's models: from its profile, its list and the catalogue, and from its refusals.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::Method;
use model_catalog::Known;
use model_catalog::listing::{self, Listed, Pages};
use model_wire::Quirk;
use parking_lot::Mutex;
use system::credentials;

use super::{Account, Egress};
use crate::digest::Digest;

const FRESH: Duration = Duration::from_secs(60 * 60);
/// How soon a list that failed is asked for again.
const RETRY: Duration = Duration::from_secs(60);
const PAGE_TIME_LIMIT: Duration = Duration::from_secs(15);
/// Clients choose the names, so there is no end to them.
const MOST_KEPT: usize = 1024;

pub struct Model {
    pub known: Known,
    pub window: Option<u64>,
}

#[derive(Default)]
pub struct Cache {
    asking: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    listed: Arc<Vec<Listed>>,
    fresh_until: Option<Instant>,
    models: HashMap<String, Arc<Model>>,
    quirks: HashMap<Digest, Vec<Quirk>>,
}

impl Cache {
    pub fn clear(&self) {
        *self.state.lock() = State::default();
    }

    fn is_fresh(&self) -> bool {
        self.state.lock().fresh_until.is_some_and(|until| until > Instant::now())
    }
}

impl Account {
    /// It asks nobody.
    pub fn model(&self, name: &str) -> Arc<Model> {
        let mut state = self.models.state.lock();
        if let Some(model) = state.models.get(name) {
            return model.clone();
        }
        let listed = state.listed.iter().find(|listed| listed.is_named(name)).cloned().unwrap_or_default();
        let known = Known::of(&self.config.profile, name, &listed);
        let window = self.config.profile.context_window.or(listed.window).or(known.window);
        if state.models.len() >= MOST_KEPT {
            state.models.clear();
        }
        state.models.entry(name.into()).or_insert(Arc::new(Model { known, window })).clone()
    }

    /// The endpoint's list as it is after `patience` at the latest. A slow one is still there for the next caller.
    pub async fn listed(self: &Arc<Self>, patience: Duration) -> Arc<Vec<Listed>> {
        if !self.models.is_fresh() {
            let account = self.clone();
            tokio::time::timeout(patience, tokio::spawn(async move { account.update_list().await })).await.ok();
        }
        self.models.state.lock().listed.clone()
    }

    /// `key` says of which model they are, and for whom they hold.
    pub fn quirks(&self, key: &Digest) -> Vec<Quirk> {
        self.models.state.lock().quirks.get(key).cloned().unwrap_or_default()
    }

    pub fn learn(&self, key: Digest, quirks: Vec<Quirk>) {
        if quirks.is_empty() {
            return;
        }
        let mut state = self.models.state.lock();
        if state.quirks.len() >= MOST_KEPT {
            state.quirks.clear();
        }
        let known = state.quirks.entry(key).or_default();
        known.retain(|quirk| !quirks.contains(quirk));
        known.extend(quirks);
    }

    async fn update_list(self: &Arc<Self>) {
        let _one_at_a_time = self.models.asking.lock().await;
        if self.models.is_fresh() {
            return;
        }
        let listed = self.read_list().await;
        let mut state = self.models.state.lock();
        state.fresh_until = Some(Instant::now() + if listed.is_some() { FRESH } else { RETRY });
        if let Some(listed) = listed {
            state.listed = listed.into();
            state.models.clear();
        }
    }

    /// None if there is no list. Whatever is wrong with the account, a request to it will say.
    async fn read_list(self: &Arc<Self>) -> Option<Vec<Listed>> {
        let access = self.access().await.ok()?;
        let headers = credentials::headers(&listing::asking_profile(&self.config.profile), access.key.as_ref()).ok()?;
        let mut pages = Pages::of(&self.config.profile);
        while let Some(url) = pages.next.take() {
            let request = self.egress.request(Method::GET, url).await.ok()?.headers(headers.clone());
            let page = Egress::fetch(request.timeout(PAGE_TIME_LIMIT), listing::MAX_BYTES).await.ok()?;
            pages.add(&serde_json::from_slice(&access.conceal(page.into_body().into())).ok()?)?;
        }
        Some(pages.models)
    }
}
