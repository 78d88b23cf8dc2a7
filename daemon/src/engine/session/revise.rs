//! Changes a session's settings and tags.

use std::collections::BTreeMap;

use harness_api::Failure;
use session_store::record::{Body, Settings};

use super::Session;

pub struct Revision<F> {
    /// Gives the new settings from the present ones.
    pub settings: F,
    /// Whether the person named a provider, even the present one.
    pub names_provider: bool,
    pub tags: BTreeMap<String, Option<String>>,
    pub archived: Option<bool>,
}

impl Session {
    /// Records what differs from how things are.
    pub async fn revise(&self, revision: Revision<impl FnOnce(&Settings) -> Settings>) -> Result<(), Failure> {
        let _command = self.commands.lock().await;
        {
            let mut state = self.state.lock();
            let now = self.glance_at(&state)?.summary;
            let settings = (revision.settings)(&now.settings);
            let route = self.reroute(&now, &settings, revision.names_provider);
            let settings = Some(settings).filter(|settings| *settings != now.settings);
            let tags = revision.tags.into_iter().filter(|(name, value)| now.tags.get(name) != value.as_ref());
            let archived = revision.archived.filter(|archived| *archived != now.archived);
            let bodies: Vec<Body> = (settings.map(Body::Configured).into_iter())
                .chain(route)
                .chain(tags.map(|(name, value)| Body::Tagged { name, value }))
                .chain(archived.map(|archived| Body::Archived { archived }))
                .collect();
            if bodies.is_empty() {
                return Ok(());
            }
            self.append(&mut state, bodies)?;
        }
        self.sync().await
    }

    /// Sets the title, unless the person has given one in the meantime.
    pub fn suggest_title(&self, title: String) -> Result<(), Failure> {
        let mut state = self.state.lock();
        if self.glance_at(&state)?.summary.tags.contains_key("title") {
            return Ok(());
        }
        self.append(&mut state, vec![Body::Tagged { name: "title".into(), value: Some(title) }])
    }
}
