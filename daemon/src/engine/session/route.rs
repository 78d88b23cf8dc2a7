//! Keeps a session with its provider. The config chooses one for the first turn; from then on only the person does,
//! since every request carries the whole history.

use std::sync::Arc;

use base::advice;
use base::config::Config;
use harness_api::{ErrorCode, Failure};
use provider_core::{Choice, ModelSpec, Profiles};
use session_store::Routing;
use session_store::record::{Body, Route, Settings};
use url::Url;

use super::Session;
use crate::io::config::unchosen;
use crate::io::egress;
use crate::io::environment::Environment;
use crate::model::provider::{self, Model};

/// The model that a session's next request goes to.
pub struct Destination {
    pub choice: Choice,
    pub route: Route,
}

impl Session {
    pub fn destination(&self, config: &Config) -> Result<Destination, Failure> {
        let summary = self.status()?.summary;
        Destination::find(&config.profiles, &summary.settings, &summary.routing)
    }

    /// The session's model, for a request that belongs to no turn. What it costs counts for the session.
    pub fn model(self: &Arc<Self>, effort: Option<String>, env: &Environment) -> Result<Model, Failure> {
        let choice = self.destination(&*self.services.config.get()?)?.choice;
        Ok(self.services.providers.model(choice, effort, env.clone(), Some(self.id.clone())).metered(self.clone()))
    }

    /// The record of where `wanted` settings take the session. `named` says that the person named a provider, which
    /// moves the session even if the settings stay the same.
    pub(super) fn reroute(&self, now: &session_store::Summary, wanted: &Settings, named: bool) -> Option<Body> {
        let config = self.services.config.get().ok()?;
        let mut routing = now.routing.clone();
        routing.apply(&Body::Configured(wanted.clone()), &now.settings);
        if named {
            routing.release();
        }
        // A session that has had no turn has nothing to keep, and a choice that cannot be used fails at the next turn.
        let is_bound = now.routing.route.is_some() || now.routing.answered;
        if !is_bound || !named && *wanted == now.settings {
            return None;
        }
        let destination = Destination::find(&config.profiles, wanted, &routing).ok()?;
        destination.record(&routing)
    }
}

impl Destination {
    pub fn find(profiles: &Profiles, settings: &Settings, routing: &Routing) -> Result<Self, Failure> {
        let mut spec = ModelSpec {
            profile: settings.profile.as_deref(),
            model: settings.model.as_deref(),
            base_url: settings.base_url.as_deref(),
        };
        let Some(route) = &routing.route else { return Self::exactly(profiles, profiles.without_prefix(spec)) };
        // An id such as `llama3:8b` stays an id when a profile named `llama3` is added.
        let is_known_id = spec.model == Some(&route.model);
        let prefixed = profiles.without_prefix(spec);
        if !is_known_id && prefixed.model != spec.model {
            spec = prefixed;
            if !profiles.are_same(spec.profile, route.profile.as_deref()) {
                return Self::exactly(profiles, spec);
            }
        }
        let Some(name) = route.profile.as_deref() else { return Self::exactly(profiles, spec) };
        let Some(profile) = profiles.named(name) else {
            return Err(stranded(format!(
                "This session is with the provider \"{name}\", which is no longer in the config."
            )));
        };
        // The model under `[provider]` changes along with the default provider, and then means nothing to this one.
        let is_default = profiles.profile(None).is_ok_and(|default| default.name == profile.name);
        let usual = if is_default { profiles.default_model_of(profile) } else { profile.default_model.as_deref() };
        let spec = ModelSpec {
            profile: Some(name),
            model: spec.model.or(usual).or(Some(&route.model)),
            base_url: spec.base_url.filter(|_| profiles.are_same(spec.profile, Some(name))),
        };
        let found = Self::exactly(profiles, spec)?;
        found.require_same_address(route, routing).map(|()| found)
    }

    /// The record to write before a request goes here, unless the log has it.
    pub(super) fn record(&self, routing: &Routing) -> Option<Body> {
        let is_logged = routing.recorded && routing.route.as_ref() == Some(&self.route);
        (!is_logged).then(|| Body::Routed(self.route.clone()))
    }

    fn exactly(profiles: &Profiles, spec: ModelSpec<'_>) -> Result<Self, Failure> {
        let choice = profiles.choose_exactly(spec).map_err(unchosen)?;
        let by_url = spec.profile.is_none() && spec.base_url.is_some();
        let route = Route {
            profile: Some(choice.profile.name.clone()).filter(|_| !by_url),
            model: choice.model.clone(),
            address: Some(provider::address(&choice.profile.base_url)),
        };
        Ok(Self { choice, route })
    }

    /// A profile that was pointed elsewhere, or removed and made anew, is another provider under the same name.
    fn require_same_address(&self, before: &Route, routing: &Routing) -> Result<(), Failure> {
        let profile = &self.choice.profile;
        let now = provider::address(&profile.base_url);
        // An address that has never answered may simply be mistyped.
        let Some(old) = before.address.as_ref().filter(|old| routing.answered && **old != now) else { return Ok(()) };
        // An inferred address can be from long ago, and local servers change their ports.
        let was_local = Url::parse(&format!("http://{old}")).is_ok_and(|url| egress::is_loopback(&url));
        if !routing.recorded && was_local && egress::is_loopback(&profile.base_url) && !profile.is_router() {
            return Ok(());
        }
        Err(stranded(format!("This session is with {old}, but the provider \"{}\" now leads to {now}.", profile.name)))
    }
}

fn stranded(cause: String) -> Failure {
    let next = advice::MOVE_SESSION.text();
    Failure::new(ErrorCode::NoModel, format!("{cause} To go on, {next} That provider gets its history."))
}
