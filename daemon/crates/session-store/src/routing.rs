//! Which provider a session is with, as a pure fold over its records. A rewind does not take a move back.

use serde::{Deserialize, Serialize};

use crate::record::{Body, Route, Settings};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Routing {
    /// None while only the settings and the config say where requests go.
    pub route: Option<Route>,
    /// Whether a record states the route. In a log without one it is inferred from the turns and replies.
    pub recorded: bool,
    /// Whether any model has replied in the session.
    pub answered: bool,
}

impl Routing {
    /// `settings` are those in force before the record.
    pub fn apply(&mut self, body: &Body, settings: &Settings) {
        match body {
            Body::Routed(route) => {
                self.route = Some(route.clone());
                self.recorded = true;
            }
            Body::Configured(new) if new.profile != settings.profile || new.base_url != settings.base_url => {
                self.release();
            }
            Body::TurnStarted { profile, model, .. } if !self.recorded && !profile.is_empty() => {
                let by_url = settings.profile.is_none() && settings.base_url.is_some() && profile == "custom";
                let profile = Some(profile.clone()).filter(|_| !by_url);
                let address = self.route.take().filter(|old| old.profile == profile).and_then(|old| old.address);
                self.route = Some(Route { profile, model: model.clone(), address });
            }
            Body::Assistant(reply) => {
                self.answered = true;
                let inferred = self.route.as_mut().filter(|_| !self.recorded);
                if let (Some(route), Some((_model, address))) = (inferred, reply.origin.rsplit_once(" at ")) {
                    route.address = Some(address.to_owned());
                }
            }
            _ => {}
        }
    }

    /// Forgets the route, because the person has chosen another provider.
    pub fn release(&mut self) {
        self.route = None;
        self.recorded = false;
    }
}
