//! The account, and the devices that reach this computer through its relay. The relay only routes: what a device may do
//! follows from its key and from the list kept here. Nothing is sent until somebody signs in, and nothing is connected until
//! they publish this computer or reach another.

mod account;
mod channel;
mod connecting;
mod deployment;
mod frame;
mod guest;
mod host;
mod link;
mod notifying;
mod pairing;
mod publishing;
mod push;
mod saved;
mod sealing;
mod socket;
mod visits;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use harness_api::{self as api, ErrorCode, Failure};
use parking_lot::Mutex;
use secrecy::SecretString;
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use self::saved::{Saved, Session};
use self::sealing::DeviceId;
pub use self::visits::{Visit, Visitor};
use super::wire;
use crate::engine::services::{Notice, Services};
use crate::engine::session::Sessions;
use crate::io::environment::Environment;
use crate::io::idle::Users;

/// After this long the login shell is asked again, so that a key added to a profile comes to count.
const ENVIRONMENT_FRESH: Duration = Duration::from_secs(15 * 60);

pub struct Remote {
    services: Arc<Services>,
    sessions: Arc<Sessions>,
    file: PathBuf,
    /// It is None until the file has been read. Take this lock before `live`.
    saved: Mutex<Option<Arc<Saved>>>,
    live: Mutex<Live>,
    running: tokio::sync::Mutex<Option<connecting::Running>>,
    connection: watch::Sender<connecting::Connection>,
    /// The local clients that reach another computer.
    guests: Users,
    environment: tokio::sync::Mutex<Option<(Instant, Environment)>>,
    visits: mpsc::UnboundedSender<Visit>,
    arrivals: tokio::sync::Mutex<mpsc::UnboundedReceiver<Visit>>,
}

/// What ends with the daemon.
#[derive(Default)]
struct Live {
    login: Option<account::Attempt>,
    token: Option<SecretString>,
    offer: Option<pairing::Offer>,
    visitors: HashMap<DeviceId, Arc<Visitor>>,
}

impl Remote {
    pub fn new(services: Arc<Services>, sessions: Arc<Sessions>) -> Self {
        let (visits, arrivals) = mpsc::unbounded_channel();
        Self {
            file: services.locations.home.join(saved::FILE),
            services,
            sessions,
            saved: Mutex::default(),
            live: Mutex::default(),
            running: Default::default(),
            connection: Default::default(),
            guests: Users::default(),
            environment: Default::default(),
            visits,
            arrivals: arrivals.into(),
        }
    }

    pub fn describe(&self) -> Result<api::Remote, Failure> {
        let saved = self.saved_if_any()?;
        let live = self.live.lock();
        let login = live.login.as_ref().map(|attempt| attempt.shown.clone());
        let Some(saved) = saved else { return Ok(api::Remote { login, name: own_name(), ..Default::default() }) };
        let saved::Account { url, email, session, .. } = &saved.account;
        let account = (*session != Session::Nowhere).then(|| api::Account {
            url: url.origin().ascii_serialization(),
            email: email.clone(),
            token_file: (*session != Session::Keychain).then(|| wire::path(&self.file)),
        });
        let device = |device: &saved::Device| api::PairedDevice {
            id: device.key.id().to_string(),
            name: device.name.clone(),
            platform: device.platform.clone(),
            paired: device.paired,
            connected: live.visitors.contains_key(&device.key.id()),
            administer: device.administer,
            push: device.push.is_some(),
        };
        let computer =
            |it: &saved::Computer| api::PairedComputer { id: it.key.id().to_string(), name: it.name.clone() };
        let connection = self.connection.borrow().clone();
        Ok(api::Remote {
            online: matches!(connection, Some(Ok(_))),
            problem: if account.is_some() { connection.and_then(Result::err) } else { Some(saved.account.ended()) },
            account,
            login,
            name: saved.name.clone(),
            published: saved.published,
            projects: wire::paths(&saved.projects),
            devices: saved.devices.iter().map(device).collect(),
            computers: saved.computers.iter().map(computer).collect(),
        })
    }

    /// What a device's turns run with, and where the relay's proxy is found: the daemon's own, and the login shell's.
    pub async fn environment(&self) -> Environment {
        let mut known = self.environment.lock().await;
        if let Some((_, env)) = known.as_ref().filter(|(asked, _)| asked.elapsed() < ENVIRONMENT_FRESH) {
            return env.clone();
        }
        let env = Environment::from_iter(login_shell::with_login_shell(login_shell::inherited()).await);
        known.insert((Instant::now(), env)).1.clone()
    }

    async fn forget_environment(&self) {
        self.environment.lock().await.take();
    }

    fn saved_if_any(&self) -> Result<Option<Arc<Saved>>, Failure> {
        let mut saved = self.saved.lock();
        if saved.is_none() {
            self.put_in_force(&mut saved, Saved::read(&self.file)?);
        }
        Ok(saved.clone())
    }

    fn saved(&self) -> Result<Arc<Saved>, Failure> {
        self.saved_if_any()?.ok_or_else(signed_out)
    }

    /// Every write to `self.saved` goes through this, so that the permissions know a shared folder before any device does.
    fn put_in_force(&self, slot: &mut Option<Arc<Saved>>, saved: Option<Saved>) {
        let shared = saved.as_ref().map(|saved| saved.projects.clone()).unwrap_or_default();
        self.services.permissions.set_shared_folders(shared);
        *slot = saved.map(Arc::new);
    }

    /// Nothing changes unless it is on disk. Devices lose at once what the change takes from them.
    fn change(&self, change: impl FnOnce(&mut Saved)) -> Result<(), Failure> {
        self.saved()?;
        let mut saved = self.saved.lock();
        let mut changed = saved.as_deref().ok_or_else(signed_out)?.clone();
        change(&mut changed);
        changed.write(&self.file)?;
        self.put_in_force(&mut saved, Some(changed));
        drop(saved);
        self.cut_outdated_visits();
        self.services.announce(Notice::Remote);
        Ok(())
    }

    /// Changes a device, unless it is no longer paired.
    fn change_device(&self, id: DeviceId, change: impl FnOnce(&mut saved::Device)) -> Result<(), Failure> {
        self.change(|saved| {
            if let Some(device) = saved.devices.iter_mut().find(|device| device.key.id() == id) {
                change(device);
            }
        })
    }

    /// Makes a change that clients can see.
    fn note<T>(&self, change: impl FnOnce(&mut Live) -> T) -> T {
        let result = change(&mut self.live.lock());
        self.services.announce(Notice::Remote);
        result
    }
}

fn own_name() -> String {
    let name = sysinfo::System::host_name().map(|name| saved::short_name(name.trim_end_matches(".local")));
    name.filter(|name| !name.is_empty()).unwrap_or_else(|| "Computer".into())
}

fn signed_out() -> Failure {
    Failure::new(ErrorCode::Auth, format!("Nobody is signed in. {}", base::advice::SIGN_IN.text()))
}
