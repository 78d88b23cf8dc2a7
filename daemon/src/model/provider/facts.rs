//! What is known of a model: its window, its abilities and its price. The profile's word comes first, then the
//! endpoint's, then the catalogue's. Only a window that the server has loaded, or has refused to pass, is above them all.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use model_catalog::Tariff;
use model_catalog::listing::{Listed, is_azure};
use model_wire::Dialect;
use model_wire::effort::LEVELS;
use model_wire::refusal::Refusal;
use model_wire::request::Abilities;
use parking_lot::Mutex;
use provider_core::Profile;

use super::endpoint_cache::{Learned, Lowered};
use super::listing::{Loaded, LocalServer};
use super::{Model, Observer, Progress, router};

/// Where nothing names a window. A refusal lowers it.
const GUESSED_WINDOW: u64 = 128_000;
/// Less is used up by the instructions, the tools and one file.
const WORKABLE_WINDOW: u64 = 8000;
const FRESH: Duration = Duration::from_secs(60 * 60);

pub struct Facts {
    window: Window,
    pub abilities: Abilities,
    pub tariff: Option<Tariff>,
    /// Those that they were worked out from.
    profile: Arc<Profile>,
    reported: Reported,
}

#[derive(Clone, Copy)]
pub struct Window {
    pub tokens: u64,
    pub guessed: bool,
}

/// What the endpoint has reported of the model.
#[derive(Clone, Default)]
struct Reported {
    /// When its list last answered. It is None while that is still to be asked.
    listed_at: Option<Instant>,
    listed: Listed,
    /// It is None while that is still to be asked.
    loaded: Option<Loaded>,
}

/// By profile and origin.
#[derive(Default)]
pub struct FactsCache(Mutex<HashMap<(String, String), Arc<Facts>>>);

impl Facts {
    fn new(profile: &Arc<Profile>, model: &str, reported: Reported) -> Self {
        let listed = &reported.listed;
        let known = router::known(profile, model, listed);
        let told = match reported.loaded {
            Some(Loaded::With(tokens)) => Some(profile.context_window.map_or(tokens, |own| own.min(tokens))),
            Some(Loaded::NotYet) => profile.context_window,
            Some(Loaded::Unknown) | None => profile.context_window.or(listed.window),
        };
        let guessed = told.is_none() && (known.window.is_none() || known.by_name_only);
        Self {
            window: Window { tokens: told.or(known.window).unwrap_or(GUESSED_WINDOW), guessed },
            abilities: known.abilities,
            tariff: known.tariff,
            profile: profile.clone(),
            reported,
        }
    }

    pub fn is_free(&self) -> bool {
        let price = self.tariff.as_ref().map(|tariff| tariff.base(jiff::Timestamp::now()));
        price.is_some_and(|price| price.input == 0.0 && price.output == 0.0)
    }
}

impl Model {
    /// Asks the endpoint, if that is due, and never fails: whatever is wrong, the request that follows will say so.
    pub async fn look_up(&self) {
        // A profile that names its window is spared the request, but only the list says what a deployment is.
        self.look_up_with(self.profile().context_window.is_none() || is_azure(self.profile())).await;
    }

    pub async fn window(&self) -> Window {
        self.look_up().await;
        self.window_by(&self.known_facts())
    }

    /// The window's tokens, as far as they are known without asking the endpoint.
    pub fn known_window(&self) -> u64 {
        self.window_by(&self.known_facts()).tokens
    }

    /// Another model of the same profile, or this one. The list is asked about it if that is where prices come from.
    pub(super) async fn in_role(&self, model: Option<&str>) -> Self {
        let other = self.renamed(model);
        let facts = self.known_facts();
        if facts.reported.listed.price.is_some() || facts.reported.listed.base_model.is_some() {
            other.look_up_with(true).await;
        }
        other
    }

    async fn look_up_with(&self, wants_list: bool) {
        if self.facts.get().is_none() {
            let known = self.known_facts();
            let facts = match self.ask_endpoint(&known.reported, wants_list).await {
                Some(reported) => self.keep_facts(reported),
                None => known,
            };
            self.facts.get_or_init(|| facts);
        }
    }

    /// Has the next look at the window ask again where that may have changed, as a turn begins.
    pub fn recheck_window(&self) {
        let facts = self.known_facts();
        if self.window_by(&facts).tokens < WORKABLE_WINDOW {
            self.forget_facts();
        } else if facts.reported.loaded.is_some() {
            self.keep_facts(Reported { loaded: None, ..facts.reported.clone() });
        }
    }

    /// Says that the window is too small to work in, if it is, and how to raise it.
    pub async fn window_warning(&self) -> Option<String> {
        let tokens =
            Some(self.window().await).filter(|window| window.tokens < WORKABLE_WINDOW && !window.guessed)?.tokens;
        let next = match LocalServer::of(self.profile(), &self.known_facts().reported.listed) {
            _ if self.profile().context_window == Some(tokens) => "Raise context_window in the profile.",
            Some(LocalServer::Ollama) => {
                "Raise the context length in Ollama's settings, or start it with OLLAMA_CONTEXT_LENGTH=32768."
            }
            Some(LocalServer::LmStudio) => "Load the model in LM Studio with a context length of 32768 or more.",
            None => "Start the server with a larger one (for llama.cpp, -c 32768), or choose another model.",
        };
        Some(format!("{} has a window of only {tokens} tokens, which is too small to work in. {next}", self.name()))
    }

    /// Where none is known it asks the list anew, so it must come before the step's first look at the window.
    pub async fn has_price(&self) -> bool {
        if self.known_facts().tariff.is_none() {
            self.forget_facts();
            self.look_up_with(true).await;
        }
        self.known_facts().tariff.is_some()
    }

    /// The levels of effort that the model is not known to lack. It asks nobody.
    pub fn efforts(&self) -> Vec<String> {
        let dialect = Dialect { api: self.profile().api, quirks: self.learned().quirks };
        dialect.efforts(&self.known_facts().abilities).map_or_else(|| LEVELS.map(String::from).into(), <[_]>::to_vec)
    }

    /// What is known without asking the endpoint.
    pub(super) fn known_facts(&self) -> Arc<Facts> {
        if let Some(facts) = self.facts.get() {
            return facts.clone();
        }
        let cached = self.providers.facts.0.lock().get(&self.facts_key()).cloned();
        match cached {
            Some(facts) if facts.profile == self.choice.profile => facts,
            cached => self.keep_facts(cached.map(|facts| facts.reported.clone()).unwrap_or_default()),
        }
    }

    /// The server may have been restarted with another window.
    pub(super) fn forget_facts(&self) {
        self.keep_facts(Reported { listed_at: None, loaded: None, ..self.known_facts().reported.clone() });
    }

    /// Less than the facts say, if a refusal has named less.
    pub(super) fn window_by(&self, facts: &Facts) -> Window {
        let lowered = self.learned().window.filter(|lowered| lowered.claimed == facts.window.tokens);
        lowered.map_or(facts.window, |lowered| Window { tokens: lowered.tokens, guessed: false })
    }

    pub(super) async fn lower_window(&self, refusal: &Refusal, report: &mut Observer<'_>) {
        let Some(tokens) = refusal.window else { return };
        let window = self.window().await.tokens;
        if tokens < window {
            let claimed = self.known_facts().window.tokens;
            self.learn(|learned| learned.window = Some(Lowered { claimed, tokens }));
            let model = self.name();
            report(Progress::Warning(format!(
                "{model} has a window of {tokens} tokens, not {window}. Horon keeps to that."
            )));
        }
    }

    pub(super) fn learned(&self) -> Learned {
        self.providers.cache.get(&self.learning_key())
    }

    pub(super) fn learn(&self, change: impl FnOnce(&mut Learned)) {
        self.providers.cache.update(&self.learning_key(), change);
    }

    /// None if there was nothing to ask.
    async fn ask_endpoint(&self, known: &Reported, wants_list: bool) -> Option<Reported> {
        let is_stale = known.listed_at.is_none_or(|time| time.elapsed() > FRESH);
        let mut changed = None;
        if is_stale
            && wants_list
            && let Some(listed) = self.listed(&known.listed).await
        {
            changed = Some(Reported { listed_at: Some(Instant::now()), listed, ..known.clone() });
        }
        let reported = changed.as_ref().unwrap_or(known);
        let server = LocalServer::of(self.profile(), &reported.listed);
        if let Some(server) = server.filter(|_| matches!(reported.loaded, None | Some(Loaded::NotYet))) {
            changed = Some(Reported { loaded: Some(self.loaded(server).await), ..reported.clone() });
        }
        changed
    }

    fn keep_facts(&self, reported: Reported) -> Arc<Facts> {
        let facts = Arc::new(Facts::new(&self.choice.profile, self.name(), reported));
        self.providers.facts.0.lock().insert(self.facts_key(), facts.clone());
        facts
    }

    fn facts_key(&self) -> (String, String) {
        (self.profile().name.clone(), self.origin.clone())
    }

    fn learning_key(&self) -> String {
        format!("{}/{}", self.origin, self.profile().api.route())
    }
}
