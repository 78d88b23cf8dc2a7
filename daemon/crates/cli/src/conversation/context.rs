//! Where a conversation stands, as its messages and commands see it. They wait for the daemon here, one after another,
//! and ask the screen for what they need, so that the screen never waits.

use agent_sdk::{Client, Subscription};
use harness_api::{
    Activity, Agent, Cancel, ChooseModel, CreateSession, DeleteSession, Delivery, ErrorCode, Event, GetHistory,
    GetSession, GetTrust, ModelChoice, Prompt, SessionId, Settings, TurnOptions, UpdateSession,
};
use tokio::sync::{mpsc, oneshot};

use crate::draw::{self, Line, style};
use crate::input::{Message, Picked, Picker, item};
use crate::output::Error;
use crate::transcript::complaint;
use crate::{Result, screen, setup};

/// How many of a session's latest events are printed when it is opened, however long it is.
const EVENTS_SHOWN: u32 = 100;

pub struct Context {
    pub client: Client,
    /// The session's folder, or the one that the next will have.
    pub cwd: String,
    /// Where the conversation was opened.
    first_cwd: String,
    /// None until the first message, so that looking around leaves no empty session.
    pub session: Option<SessionId>,
    /// For the session that is still to be made.
    settings: Settings,
    agent: Option<String>,
    pub ui: Ui,
}

pub enum Request {
    Print(Vec<Line>),
    Pick(Box<Picker>, oneshot::Sender<Picked>),
    /// Begin afresh, without a session.
    Clear {
        client: Client,
        cwd: String,
    },
    Follow(Box<Followed>),
    Model(Option<ModelChoice>, Settings),
    GiveBack(Message),
    HoldEditor(bool),
    /// If it `reached` the daemon, a session that could not be followed can be again.
    StepDone {
        reached: bool,
    },
    /// The session is about to be left while its turn runs.
    KeepTurn,
    Leave,
}

pub struct Followed {
    pub client: Client,
    pub events: Subscription,
    pub past: Vec<Event>,
    pub has_earlier: bool,
    /// Whether this conversation has just made it, so that it needs no heading.
    pub is_new: bool,
}

/// The way to the screen.
#[derive(Clone)]
pub struct Ui(pub(super) mpsc::UnboundedSender<Request>);

impl Ui {
    /// One block, after a blank line.
    pub fn print(&self, lines: Vec<Line>) {
        self.request(Request::Print(lines));
    }

    pub fn say(&self, text: &str) {
        self.print(draw::paragraph(Line::default(), text, style::PLAIN, self.width()));
    }

    pub fn complain(&self, text: &str) {
        self.print(complaint(text, self.width()));
    }

    pub fn width(&self) -> usize {
        screen::width()
    }

    /// None if the person closes it.
    pub async fn pick(&self, picker: Picker) -> Option<String> {
        let (answer, picked) = oneshot::channel();
        self.request(Request::Pick(Box::new(picker), answer));
        match picked.await {
            Ok(Picked::Value(value)) => Some(value),
            Ok(Picked::Nothing) | Err(_) => None,
        }
    }

    /// While it holds, the editor is away also between two lists, so that a key which is pasted too early is in no message.
    pub fn hold_editor(&self, holds: bool) {
        self.request(Request::HoldEditor(holds));
    }

    /// Once the screen has closed, there is nobody left to tell.
    pub(super) fn request(&self, request: Request) {
        self.0.send(request).ok();
    }
}

/// What a turn that is started from the conversation may do.
pub fn turn_options() -> TurnOptions {
    TurnOptions { interactive: true, ..TurnOptions::default() }
}

impl Context {
    pub fn new(client: Client, cwd: String, settings: Settings, agent: Option<String>, ui: Ui) -> Self {
        ui.request(Request::Clear { client: client.clone(), cwd: cwd.clone() });
        Self { client, first_cwd: cwd.clone(), cwd, session: None, settings, agent, ui }
    }

    /// For a command that means nothing before the first message.
    pub fn existing(&self) -> Result<SessionId> {
        self.session.clone().ok_or_else(|| Error::failed("This conversation has no message yet."))
    }

    /// The session's as they are now, or those that it will be made with.
    pub async fn settings(&self) -> Result<Settings> {
        let Some(session) = self.session.clone() else { return Ok(self.settings.clone()) };
        Ok(self.client.call(GetSession { session }).await?.info.settings)
    }

    /// What is left out stays as it is.
    pub async fn change(&mut self, settings: Settings) -> Result {
        match self.session.clone() {
            Some(session) => drop(self.client.call(UpdateSession { session, settings, ..Default::default() }).await?),
            None => {
                let Settings { profile, model, base_url, effort, mode, folders } = self.settings.clone();
                self.settings = Settings {
                    profile: settings.profile.or(profile),
                    model: settings.model.or(model),
                    base_url: settings.base_url.or(base_url),
                    effort: settings.effort.or(effort),
                    mode: settings.mode.or(mode),
                    folders: settings.folders.or(folders),
                };
            }
        }
        self.model().await.ok();
        Ok(())
    }

    /// The model that the next request would go to. The status line is told too.
    pub async fn model(&self) -> std::result::Result<ModelChoice, agent_sdk::Error> {
        let settings = if self.session.is_some() { Settings::default() } else { self.settings.clone() };
        let chosen = self.client.call(ChooseModel { session: self.session.clone(), settings }).await;
        self.ui.request(Request::Model(chosen.clone().ok(), self.settings.clone()));
        chosen
    }

    /// Guides the set-up if no model is chosen. It says whether one is now.
    pub async fn ensure_model(&self) -> Result<bool> {
        match self.model().await {
            Err(error) if error.code() == Some(ErrorCode::NoModel) && self.session.is_none() => {
                Ok(setup::guide(&self.client, &self.ui, &self.settings, &error).await? && self.model().await.is_ok())
            }
            chosen => Ok(chosen.map(|_| true)?),
        }
    }

    pub async fn open(&mut self, session: SessionId) -> Result {
        self.follow(session, false).await?;
        self.model().await.ok();
        Ok(())
    }

    /// The next message begins a new session, with these settings.
    pub async fn begin_afresh(&mut self, settings: Settings) {
        self.settings = settings;
        self.session = None;
        // The folder of a session that was resumed may be gone, as a worktree's often is.
        if self.cwd != self.first_cwd && self.client.call(GetTrust { cwd: self.cwd.clone() }).await.is_err() {
            self.cwd.clone_from(&self.first_cwd);
        }
        self.ui.request(Request::Clear { client: self.client.clone(), cwd: self.cwd.clone() });
        self.model().await.ok();
    }

    async fn follow(&mut self, session: SessionId, is_new: bool) -> Result {
        let events = self.client.subscribe(session, None).await?;
        let info = &events.state().info;
        let page =
            self.client.call(GetHistory { session: info.id.clone(), before: None, limit: Some(EVENTS_SHOWN) }).await?;
        let past = page.events.into_iter().filter(|event| event.seq <= Some(info.last_seq)).collect();
        self.session = Some(info.id.clone());
        self.cwd = info.cwd.clone();
        let followed =
            Followed { client: self.client.clone(), events, past, has_earlier: page.before.is_some(), is_new };
        self.ui.request(Request::Follow(Box::new(followed)));
        Ok(())
    }

    /// It says whether the daemon has the message.
    pub async fn send(&mut self, message: &Message, delivery: Delivery) -> Result<bool> {
        if let Some(session) = self.session.clone() {
            return self.prompt(session, message, delivery).await.map(|()| true);
        }
        if !self.ensure_model().await? {
            return Ok(false);
        }
        let agent = Agent { name: self.agent.clone(), ..Agent::default() };
        let create =
            CreateSession { cwd: self.cwd.clone(), settings: self.settings.clone(), agent, ..Default::default() };
        let session = self.client.call(create).await?.id;
        self.follow(session.clone(), true).await?;
        let sent = self.prompt(session.clone(), message, delivery).await;
        if sent.is_err() && self.is_unused(&session).await {
            self.begin_afresh(self.settings.clone()).await;
            // The refusal matters more than the empty session that may be left.
            self.client.call(DeleteSession { session }).await.ok();
        }
        sent.map(|()| true)
    }

    async fn is_unused(&self, session: &SessionId) -> bool {
        let state = self.client.call(GetSession { session: session.clone() }).await;
        state.is_ok_and(|state| state.info.activity == Activity::Idle && state.info.last_turn.is_none())
    }

    async fn prompt(&self, session: SessionId, message: &Message, delivery: Delivery) -> Result {
        let id = crate::new_prompt_id();
        let prompt = Prompt { id, delivery, options: turn_options(), ..message.prompt(&self.client, session).await? };
        Ok(self.client.call(prompt).await.map(drop)?)
    }

    /// Before the session is left, asks what is to become of its running turn. It says whether to go.
    pub async fn may_leave_turn(&self) -> Result<bool> {
        let Some(session) = self.session.clone() else { return Ok(true) };
        match self.client.call(GetSession { session: session.clone() }).await {
            Ok(state) if state.info.activity != Activity::Idle => {}
            _ => return Ok(true),
        }
        let items = vec![
            item("keep", "Let it go on", "follow it later, here or in the window"),
            item("stop", "Stop it", ""),
            item("stay", "Stay", ""),
        ];
        match self.ui.pick(Picker::new("A turn is running. Should it go on?", items)).await.as_deref() {
            Some("keep") => {
                self.ui.request(Request::KeepTurn);
                Ok(true)
            }
            Some("stop") => Ok(self.client.call(Cancel { session, prompt: None }).await.map(|_| true)?),
            _ => Ok(false),
        }
    }

    pub async fn leave(&self) -> Result {
        if self.may_leave_turn().await? {
            self.ui.request(Request::Leave);
        }
        Ok(())
    }
}
