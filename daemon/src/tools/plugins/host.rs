//! The thread that a plugin lives on. It gets one frame at a time, and one that hangs holds up nothing but itself.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::oneshot;

use super::library::{ExchangeError, Library};

/// What C code can count on in a main thread.
const STACK_BYTES: usize = 8 << 20;

type Job = Box<dyn FnOnce(&mut Option<Library>) + Send>;

#[derive(Clone)]
pub struct Host {
    pub name: String,
    folder: PathBuf,
    jobs: mpsc::Sender<Job>,
}

impl Host {
    pub fn new(folder: &Path, name: &str) -> Self {
        let (jobs, queue) = mpsc::channel::<Job>();
        let thread = std::thread::Builder::new().name(format!("plugin {name}")).stack_size(STACK_BYTES);
        let started = thread.spawn(move || {
            let mut library = None;
            queue.into_iter().for_each(|job| job(&mut library));
        });
        if let Err(error) = started {
            tracing::error!("The plugin {name} got no thread: {error}");
        }
        Self { name: name.into(), folder: folder.into(), jobs }
    }

    /// Loads the library if need be. A frame whose sender has stopped waiting before its turn is not handed over.
    pub async fn exchange<T: DeserializeOwned + Send + 'static>(&self, frame: Value) -> Result<T, ExchangeError> {
        let (answer, answered) = oneshot::channel();
        let folder = self.folder.clone();
        let name = self.name.clone();
        let job = move |slot: &mut Option<Library>| {
            if !answer.is_closed() {
                let library =
                    slot.take().map_or_else(|| Library::open(&folder, &name), Ok).map_err(ExchangeError::Broken);
                answer.send(library.and_then(|library| slot.insert(library).exchange(&frame))).ok();
            }
        };
        let gone = || ExchangeError::Broken("has no thread to run on: see the daemon's log.".into());
        self.jobs.send(Box::new(job)).map_err(|_| gone())?;
        answered.await.map_err(|_| gone())?
    }
}
