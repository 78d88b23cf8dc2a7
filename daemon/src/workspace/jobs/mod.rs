//! The commands that a session runs in the background. They end with the daemon.

mod capture;
mod cleaner;
mod console;
mod live;
mod ports;
mod running;
mod typed;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use harness_api::{Keyboard, OpenedPort, Terminal};
use parking_lot::Mutex;

pub use self::capture::Unread;
pub use self::console::Console;
pub use self::ports::port_url;
use self::running::terminal_id;
pub use self::running::{Launch, Mark, OutputRoute, Recent, Running, Stage};
pub use self::typed::Typed;

/// How long a stopped process is waited for. On a stalled mount it may never go.
pub const END_LIMIT: Duration = Duration::from_secs(5);
const MOST_RUNNING: usize = 16;
/// Past this many, the oldest that has ended is forgotten.
const MOST_KEPT: usize = 32;

#[derive(Default)]
pub struct Jobs(Mutex<BTreeMap<u32, Arc<Running>>>);

impl Jobs {
    pub fn any_running(&self) -> bool {
        !self.running().is_empty()
    }

    pub fn list(&self) -> Vec<harness_api::Job> {
        self.all().iter().map(|(id, job)| job.describe(*id)).collect()
    }

    pub fn terminals(&self) -> Vec<Terminal> {
        let describe = |(id, job): (u32, Arc<Running>)| {
            let keyboard = job.console().map(|console| console.keyboard());
            Terminal {
                id: terminal_id(id),
                job: Some(id),
                title: job.command.clone(),
                started: job.started,
                running: keyboard.is_some(),
                exit_code: job.final_code(),
                keyboard: keyboard.unwrap_or(Keyboard::Model),
                ..Terminal::default()
            }
        };
        self.all().into_iter().filter(|(_, job)| job.has_screen()).map(describe).collect()
    }

    pub fn with_terminal(&self, terminal: &str) -> Option<Arc<Running>> {
        self.all().into_iter().find(|(id, job)| terminal_id(*id) == terminal && job.has_screen()).map(|(_, job)| job)
    }

    /// Lets the person reach a job's port. None if no job listens on it.
    pub async fn open(&self, wanted: u16) -> std::io::Result<Option<OpenedPort>> {
        for (id, job) in self.all().into_iter().rev() {
            if let Some(port) = job.ports.open(wanted).await? {
                return Ok(Some(OpenedPort { job: id, port, url: port_url(port) }));
            }
        }
        Ok(None)
    }

    /// The ports that jobs listen on in the session's own loopback, with their ids.
    pub fn ports_inside(&self) -> BTreeMap<u16, u32> {
        self.all()
            .into_iter()
            .flat_map(|(id, job)| job.ports.inside().into_iter().map(move |port| (port, id)))
            .collect()
    }

    /// Waits until it has gone, and says whether there is such a job.
    pub async fn stop(&self, id: u32) -> bool {
        let Some(job) = self.get(id) else { return false };
        job.stop.cancel();
        tokio::time::timeout(END_LIMIT, job.reached(Stage::Gone)).await.ok();
        true
    }

    /// Returns once it has gone, and says whether it ended by itself.
    pub async fn ended(&self, id: u32) -> bool {
        let Some(job) = self.get(id) else { return false };
        job.reached(Stage::Gone).await;
        !job.stop.is_cancelled()
    }

    pub async fn stop_all(&self) {
        join_all(self.running().into_iter().map(|id| self.stop(id))).await;
    }

    pub fn get(&self, id: u32) -> Option<Arc<Running>> {
        self.0.lock().get(&id).cloned()
    }

    pub fn check_room(&self) -> Result<(), String> {
        let full = || format!("{MOST_RUNNING} jobs are running already. Stop one first.");
        (self.running().len() < MOST_RUNNING).then_some(()).ok_or_else(full)
    }

    pub fn add(&self, job: Arc<Running>) -> u32 {
        let mut jobs = self.0.lock();
        let id = jobs.last_key_value().map_or(1, |(last, _)| last + 1);
        let ended = jobs.iter().find(|(_, job)| job.stage() == Stage::Gone).map(|(id, _)| *id);
        if let Some(oldest) = ended.filter(|_| jobs.len() >= MOST_KEPT) {
            jobs.remove(&oldest);
        }
        jobs.insert(id, job);
        id
    }

    pub fn all(&self) -> BTreeMap<u32, Arc<Running>> {
        self.0.lock().clone()
    }

    fn running(&self) -> Vec<u32> {
        self.0.lock().iter().filter(|(_, job)| job.stage() != Stage::Gone).map(|(id, _)| *id).collect()
    }
}
