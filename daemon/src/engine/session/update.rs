//! Changes a session's settings and tags.

use std::collections::BTreeMap;

use harness_api::Failure;
use session_store::record::{Body, Settings};

use super::Session;

pub struct Changes<F> {
    /// Gives the new settings from the present ones.
    pub settings: F,
    /// Whether the person named a provider, even the present one.
    pub names_provider: bool,
    pub tags: BTreeMap<String, Option<String>>,
    pub archived: Option<bool>,
}

impl Session {
    /// Records what differs from how things are.
    pub async fn update(
        &self,
        changes: Changes<impl FnOnce(&Settings) -> Result<Settings, Failure>>,
    ) -> Result<(), Failure> {
        let _command = self.commands.lock().await;
        let mut writer = self.writer();
        let now = writer.status()?.summary;
        let settings = (changes.settings)(&now.settings)?;
        let route = self.reroute(&now, &settings, changes.names_provider);
        let settings = Some(settings).filter(|settings| *settings != now.settings);
        let tags = changes.tags.into_iter().filter(|(name, value)| now.tags.get(name) != value.as_ref());
        let archived = changes.archived.filter(|archived| *archived != now.archived);
        let bodies: Vec<Body> = (settings.map(Body::Configured).into_iter())
            .chain(route)
            .chain(tags.map(|(name, value)| Body::Tagged { name, value }))
            .chain(archived.map(|archived| Body::Archived { archived }))
            .collect();
        if bodies.is_empty() {
            return Ok(());
        }
        writer.append(bodies)?;
        drop(writer);
        self.sync()
    }

    /// Sets the title, unless the person has given one in the meantime.
    pub fn suggest_title(&self, title: String) -> Result<(), Failure> {
        let mut writer = self.writer();
        if writer.status()?.summary.tags.contains_key("title") {
            return Ok(());
        }
        writer.append(vec![Body::Tagged { name: "title".into(), value: Some(title) }])
    }
}
