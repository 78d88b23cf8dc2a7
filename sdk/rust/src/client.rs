//! Typed calls. Each call and each feed has a connection to itself, so none waits for another, and dropping one
//! disturbs no other.

use std::sync::{Arc, Mutex, PoisonError};

use futures_util::FutureExt;
use harness_api::{CreateSession, ErrorCode, Failure, Folder, GetSession, ListFolders, Method, Prompt, SessionId};

use crate::launcher::ATTEMPTS;
use crate::{Changes, Error, Launcher, Line, Session, Subscription, Turn};

/// Cheap to clone. It connects again by itself, starting the daemon if that has gone.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    launcher: Launcher,
    idle: Mutex<Option<Line>>,
}

impl Client {
    pub(crate) fn new(launcher: Launcher, line: Line) -> Self {
        Self(Arc::new(Shared { launcher, idle: Mutex::new(Some(line)) }))
    }

    /// Calls the method whose parameters these are. It is sent again after a broken connection if that is safe.
    pub async fn call<M: Method>(&self, params: M) -> Result<M::Result, Error> {
        let (result, line) = self.call_on_line(&params).await?;
        *self.0.idle.lock().unwrap_or_else(PoisonError::into_inner) = Some(line);
        Ok(result)
    }

    /// Makes a session. Its `cwd` and `folders` may be relative to the current folder, which an empty `cwd` names. On a
    /// host, that is the person's home there.
    pub async fn create_session(&self, mut params: CreateSession) -> Result<Session, Error> {
        params.cwd = self.locate(&params.cwd).await?;
        if let Some(folders) = params.settings.folders {
            params.settings.folders = Some(self.located(folders).await?);
        }
        Ok(Session::new(self.clone(), self.call(params).await?.id))
    }

    /// A session that exists, by its id or a prefix of it.
    pub async fn open_session(&self, id: impl Into<String>) -> Result<Session, Error> {
        Ok(Session::new(self.clone(), self.call(GetSession { session: SessionId(id.into()) }).await?.info.id))
    }

    /// Follows a session: its stored events past `after`, then all that happens.
    pub async fn subscribe(&self, session: SessionId, after: Option<u64>) -> Result<Subscription, Error> {
        Subscription::start(self.clone(), session, after).await
    }

    /// Follows the changes that a list of sessions or a settings screen shows.
    pub async fn watch(&self) -> Result<Changes, Error> {
        Changes::start(self.clone()).await
    }

    /// Sends a prompt, with a new id if it has none, and follows the turn that answers it.
    pub async fn prompt(&self, prompt: Prompt) -> Result<Turn, Error> {
        Turn::start(self.clone(), prompt).await
    }

    pub(crate) async fn call_on_line<M: Method>(&self, params: &M) -> Result<(M::Result, Line), Error> {
        let mut attempts = 1;
        loop {
            let mut line = self.line().await?;
            let error = match line.ask(params).await {
                Err(unsent) => unsent,
                Ok(()) => match line.answer::<M>().await {
                    Ok(result) => return Ok((result, line)),
                    Err(Error::Disconnected) if !M::REPEATABLE => return Err(Error::Disconnected),
                    Err(error) => error,
                },
            };
            if !error.is_transient() || attempts == ATTEMPTS {
                return Err(error);
            }
            attempts += 1;
        }
    }

    /// An empty path is a mistake, and is left for the daemon to refuse.
    pub(crate) async fn located(&self, mut folders: Vec<Folder>) -> Result<Vec<Folder>, Error> {
        for folder in folders.iter_mut().filter(|folder| !folder.path.is_empty()) {
            folder.path = self.locate(&folder.path).await?;
        }
        Ok(folders)
    }

    async fn locate(&self, path: &str) -> Result<String, Error> {
        if self.0.launcher.other_computer()?.is_none() {
            return absolute(path);
        }
        let path = if path.starts_with(['/', '~']) { path.to_owned() } else { format!("~/{path}") };
        Ok(self.call(ListFolders { path: Some(path) }).await?.path.unwrap_or_default())
    }

    async fn line(&self) -> Result<Line, Error> {
        let mut idle = self.0.idle.lock().unwrap_or_else(PoisonError::into_inner).take();
        // An idle line hears nothing but its end.
        match idle.take_if(|line| line.reader.next().now_or_never().is_none()) {
            Some(line) => Ok(line),
            None => self.0.launcher.open(true).await,
        }
    }
}

fn absolute(path: &str) -> Result<String, Error> {
    let path = std::path::absolute(std::path::Path::new(".").join(path)).ok();
    path.and_then(|path| path.into_os_string().into_string().ok()).ok_or_else(|| {
        let problem = "The current folder is gone or not Unicode: give an absolute path.";
        Failure::new(ErrorCode::InvalidParams, problem).into()
    })
}
