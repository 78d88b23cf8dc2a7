//! A conversation in the daemon.

use std::sync::Arc;

use harness_api::{
    ErrorCode, Event, Failure, Folder, GetHistory, Job, ListJobs, ListPoints, OpenPort, OpenedPort, Points, Redo,
    Restore, Restored, SessionId, Settings, StopJob, TurnStatus, Undo, UpdateSession,
};
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::{Answer, Client, Error, Message, Outcome, Questions, Subscription, Tool, Turn, tool, turn};

/// Cheap to clone. Its tools are withdrawn once the last clone, and the last of its turns, is dropped.
#[derive(Clone)]
pub struct Session {
    client: Client,
    id: SessionId,
    tools: Arc<[Tool]>,
    serving: Arc<Mutex<Option<AbortOnDropHandle<()>>>>,
}

impl Session {
    pub(crate) fn new(client: Client, id: SessionId) -> Self {
        Self { client, id, tools: Arc::default(), serving: Arc::default() }
    }

    pub fn id(&self) -> &SessionId {
        &self.id
    }

    /// Gives the model functions to call, in place of any given before. They run without asking.
    pub async fn with_tools(self, tools: impl IntoIterator<Item = Tool>) -> Result<Self, Error> {
        let session = Self { tools: tools.into_iter().collect(), serving: Arc::default(), ..self };
        session.renew_offer().await?;
        Ok(session)
    }

    /// Sends a message and gives the turn that answers it.
    pub async fn prompt(&self, message: impl Into<Message>) -> Result<Turn, Error> {
        let Message { mut prompt, approver, asks, timeout } = message.into();
        if asks && approver.is_none() {
            return Err(Failure::new(ErrorCode::InvalidParams, "questions needs approve, which answers them.").into());
        }
        prompt.options.questions = Some(asks);
        prompt.session = self.id.clone();
        prompt.options.allow.extend(self.tools.iter().map(|tool| format!("tool({})", tool.spec.name)));
        self.renew_offer().await?;
        Ok(self.client.prompt(prompt).await?.belonging_to(self.clone(), approver).stopping_after(timeout))
    }

    /// Prompts and waits for the end. A turn that fails is an error, and one that reaches a limit is not.
    pub async fn run(&self, message: impl Into<Message>) -> Result<Outcome, Error> {
        let outcome = self.prompt(message).await?.finish().await?;
        match outcome.error {
            Some(failure) if outcome.status != TurnStatus::Limit => Err(failure.into()),
            _ => Ok(outcome),
        }
    }

    /// Follows the session, whoever prompts it: the stored events past `after`, then all that happens.
    pub async fn events(&self, after: Option<u64>) -> Result<Subscription, Error> {
        self.client.subscribe(self.id.clone(), after).await
    }

    /// The questions that are open, and then each new one. A job can ask for a host while no turn runs, so no turn's
    /// approver hears of it.
    pub async fn questions(&self) -> Result<Questions, Error> {
        self.events(None).await.map(Questions::new)
    }

    /// Answers the question with this id, and says whether it was still open.
    pub async fn answer(&self, approval: impl Into<String>, answer: impl Into<Answer>) -> Result<bool, Error> {
        turn::send_answer(&self.client, self.id.clone(), approval.into(), answer.into()).await
    }

    /// Replaces the folders beside the project that tools and commands may use. Gives them with their links resolved.
    pub async fn set_folders(&self, folders: impl IntoIterator<Item = Folder>) -> Result<Vec<Folder>, Error> {
        let folders = Some(self.client.located(folders.into_iter().collect()).await?);
        let settings = Settings { folders, ..Settings::default() };
        let update = UpdateSession { session: self.id.clone(), settings, ..UpdateSession::default() };
        Ok(self.client.call(update).await?.settings.folders.unwrap_or_default())
    }

    /// The commands in the background, with the end of their output and the ports that they listen on.
    pub async fn jobs(&self) -> Result<Vec<Job>, Error> {
        Ok(self.client.call(ListJobs { session: self.id.clone() }).await?.jobs)
    }

    /// Ends a job and all that it started.
    pub async fn stop_job(&self, job: u32) -> Result<(), Error> {
        self.client.call(StopJob { session: self.id.clone(), job }).await.map(drop)
    }

    /// Forwards a job's port to this computer's loopback, until the job ends.
    pub async fn open_port(&self, port: u16) -> Result<OpenedPort, Error> {
        self.client.call(OpenPort { session: self.id.clone(), port }).await
    }

    /// All stored events, oldest first. [`GetHistory`] reads them by the page.
    pub async fn history(&self) -> Result<Vec<Event>, Error> {
        let mut events = Vec::new();
        let mut before = None;
        loop {
            let page = self.client.call(GetHistory { session: self.id.clone(), before, limit: Some(1000) }).await?;
            events.splice(..0, page.events);
            before = page.before;
            if before.is_none() {
                return Ok(events);
            }
        }
    }

    /// Takes back the latest edit or command, unless somebody has changed its files since. [`Undo`] can force it.
    pub async fn undo(&self) -> Result<Restored, Error> {
        self.client.call(Undo { session: self.id.clone(), force: false, point: None }).await
    }

    pub async fn redo(&self) -> Result<Restored, Error> {
        self.client.call(Redo { session: self.id.clone(), force: false }).await
    }

    /// The restore points, oldest first.
    pub async fn points(&self) -> Result<Points, Error> {
        self.client.call(ListPoints { session: self.id.clone() }).await
    }

    /// Takes back the point with this id and all after it. If somebody has changed their files since, only with `force`.
    /// That can be undone in turn.
    pub async fn restore(&self, point: u64, force: bool) -> Result<Restored, Error> {
        self.client.call(Restore { session: self.id.clone(), point, force }).await
    }

    /// An offer lapses when the daemon is stopped or cannot be started.
    async fn renew_offer(&self) -> Result<(), Error> {
        let mut serving = self.serving.lock().await;
        if !self.tools.is_empty() && serving.as_ref().is_none_or(AbortOnDropHandle::is_finished) {
            let line = tool::offer(&self.client, &self.id, &self.tools).await?;
            let serve = tool::serve(self.client.clone(), self.id.clone(), self.tools.clone(), line);
            *serving = Some(AbortOnDropHandle::new(tokio::spawn(serve)));
        }
        Ok(())
    }
}
