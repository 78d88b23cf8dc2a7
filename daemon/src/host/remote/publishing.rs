//! What the person decides at the computer: whether it is published, which projects are shared, and which devices may do what.

use std::path::PathBuf;
use std::sync::Arc;

use harness_api::Failure;

use super::Remote;
use super::deployment::Deployment;
use super::saved::checked_name;
use super::sealing::DeviceId;
use crate::io::environment::Environment;

impl Remote {
    /// Returns once the first attempt to connect has ended. If the relay is away, the computer is published all the same.
    pub async fn publish(self: &Arc<Self>, name: Option<&str>, env: &Environment) -> Result<(), Failure> {
        let name = name.map(checked_name).transpose()?;
        self.token().await?;
        Deployment::discover(&self.services.egress, &self.saved()?.account.url, env).await?.relay("")?;
        let before = self.saved()?;
        let name = name.unwrap_or_else(|| before.name.clone());
        let is_online = matches!(*self.connection.borrow(), Some(Ok(_)));
        if !(before.published && before.name == name && is_online) {
            self.change(|saved| (saved.published, saved.name) = (true, name))?;
            self.forget_environment().await;
            self.restart().await;
        }
        self.link().await.ok();
        self.token().await.map(drop)
    }

    pub async fn unpublish(self: &Arc<Self>, env: &Environment) -> Result<(), Failure> {
        let Some(saved) = self.saved_if_any()?.filter(|saved| saved.published) else { return Ok(()) };
        self.change(|saved| saved.published = false)?;
        self.live.lock().offer = None;
        self.stop().await;
        // Otherwise devices would take it for asleep, and their prompts would wait for it.
        let unregistered = async {
            let deployment = Deployment::discover(&self.services.egress, &saved.account.url, env).await?;
            deployment.unregister(&self.token().await?, saved.id()).await
        };
        if let Err(failure) = unregistered.await {
            tracing::warn!(%failure, "this computer stays in the relay's registry, as offline");
        }
        Ok(())
    }

    pub fn share(&self, project: PathBuf, shared: bool) -> Result<(), Failure> {
        self.change(|saved| {
            saved.projects.retain(|other| *other != project);
            saved.projects.extend(shared.then_some(project));
            saved.projects.sort();
        })
    }

    pub fn find_device(&self, named: &str) -> Result<DeviceId, Failure> {
        self.saved()?.find_device(named)
    }

    pub fn revoke(&self, id: DeviceId) -> Result<(), Failure> {
        self.change(|saved| saved.devices.retain(|device| device.key.id() != id))
    }

    pub fn allow(&self, id: DeviceId, administer: bool) -> Result<(), Failure> {
        self.change_device(id, |device| device.administer = administer)
    }
}
