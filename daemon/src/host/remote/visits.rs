//! Paired devices as callers. A visit has the rights with which it began, so any change to those cuts it.

use std::path::PathBuf;
use std::sync::Arc;

use harness_api::Failure;
use tokio::io::DuplexStream;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::Remote;
use super::frame::Reason;
use super::saved::Saved;
use super::sealing::DeviceId;

/// A device that has proved its key.
pub struct Visitor {
    pub id: DeviceId,
    pub name: String,
    pub administer: bool,
    pub projects: Vec<PathBuf>,
    /// Once this has fired, none of its calls may begin.
    pub cut: CancellationToken,
}

/// What the API's server is to do for a device.
pub enum Visit {
    Channel { visitor: Arc<Visitor>, stream: DuplexStream },
    Letter { visitor: Arc<Visitor>, prompt: serde_json::Value, taken: oneshot::Sender<Result<(), Failure>> },
}

impl Remote {
    pub async fn next_visit(&self) -> Option<Visit> {
        self.arrivals.lock().await.recv().await
    }

    pub(super) fn announce_visit(&self, visit: Visit) {
        // The receiver lives as long as the sender.
        self.visits.send(visit).ok();
    }

    /// None unless the device is paired and the computer published.
    pub(super) fn visitor(&self, id: DeviceId) -> Option<Arc<Visitor>> {
        visitor(self.saved.lock().as_deref()?, id)
    }

    /// Replaces the device's visit before.
    pub(super) fn begin_visit(&self, id: DeviceId) -> Option<Arc<Visitor>> {
        // Rights are changed under this lock and visits are cut afterwards, so none slips through in between.
        let saved = self.saved.lock();
        let visitor = visitor(saved.as_deref()?, id)?;
        let before = self.note(|live| live.visitors.insert(id, visitor.clone()));
        before.inspect(|before| before.cut.cancel());
        Some(visitor)
    }

    pub(super) fn end_visit(&self, visitor: &Arc<Visitor>) {
        self.note(|live| live.visitors.retain(|_, other| !Arc::ptr_eq(other, visitor)));
    }

    /// Cuts the visits whose rights are no longer those that are saved.
    pub(super) fn cut_outdated_visits(&self) {
        let visitors: Vec<_> = self.live.lock().visitors.values().cloned().collect();
        for before in visitors {
            let holds = |now: Arc<Visitor>| now.administer == before.administer && now.projects == before.projects;
            if !self.visitor(before.id).is_some_and(holds) {
                before.cut.cancel();
            }
        }
    }

    pub(super) fn why_cut(&self, id: DeviceId) -> Reason {
        match self.saved.lock().as_deref() {
            Some(saved) if saved.device(id).is_some() => {
                if saved.published {
                    Reason::Done
                } else {
                    Reason::Off
                }
            }
            _ => Reason::Unpaired,
        }
    }
}

fn visitor(saved: &Saved, id: DeviceId) -> Option<Arc<Visitor>> {
    let device = saved.device(id).filter(|_| saved.published)?;
    let name = device.name.clone();
    let administer = device.administer;
    let projects = saved.projects.clone();
    Some(Arc::new(Visitor { id, name, administer, projects, cut: CancellationToken::new() }))
}

impl Visitor {
    /// `project` is the real path of a project's main folder.
    pub fn may_see(&self, project: &std::path::Path) -> bool {
        self.administer || self.projects.iter().any(|shared| project.starts_with(shared))
    }
}
