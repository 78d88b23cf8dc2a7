//! The conversation on the screen: it hands each key and each event to the part that it concerns, and draws them all.
//! It never waits for the daemon, and has no timer while nothing is at work.

mod keys;

use agent_sdk::{Client, Subscription};
use futures_util::future::OptionFuture;
use harness_api::{ErrorCode, Event, EventBody, ModelChoice, SessionId, SessionInfo, Settings};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::commands;
use super::context::{Followed, Request};
use super::steps::{Step, Steps};
use crate::draw::{self, Line, Size, View, style};
use crate::input::{Composer, Message, Picked, Picker};
use crate::questions::Panel;
use crate::screen::{self, Screen, width};
use crate::transcript::{Transcript, complaint};
use crate::{Result, computer};

pub struct App {
    screen: Screen,
    steps: Steps,
    feed: Option<Feed>,
    transcript: Transcript,
    panel: Panel,
    composer: Composer,
    picking: Option<Picking>,
    is_editor_held: bool,
    model: Option<ModelChoice>,
    settings: Settings,
    stopping: JoinSet<std::result::Result<(), agent_sdk::Error>>,
    /// The last key was one that leaves if it is pressed again.
    is_about_to_leave: bool,
    keeps_turn: bool,
    has_left: bool,
}

struct Feed {
    client: Client,
    events: Subscription,
    /// Reading on would start a daemon that somebody has stopped, so it waits for the person's next step.
    is_paused: bool,
}

struct Picking {
    picker: Picker,
    answer: oneshot::Sender<Picked>,
}

impl App {
    pub fn new(screen: Screen, steps: Steps, settings: Settings) -> Self {
        Self {
            screen,
            steps,
            feed: None,
            transcript: Transcript::default(),
            panel: Panel::default(),
            composer: Composer::new(commands::builtins()),
            picking: None,
            is_editor_held: false,
            model: None,
            settings,
            stopping: JoinSet::new(),
            is_about_to_leave: false,
            keeps_turn: false,
            has_left: false,
        }
    }

    /// Until the person leaves.
    pub async fn run(&mut self, requests: &mut mpsc::UnboundedReceiver<Request>) -> Result {
        while !self.has_left {
            let feed = self.feed.as_mut().filter(|feed| !feed.is_paused);
            let picker = self.picking.as_mut().map(|open| &mut open.picker);
            let slow_from = self.steps.slow_from().filter(|moment| *moment > Instant::now());
            tokio::select! {
                biased;
                heard = self.screen.next() => self.hear(heard).await?,
                Some(request) = requests.recv() => {
                    self.grant(request);
                    self.screen.draw_next();
                }
                () = self.composer.changed() => self.screen.draw_next(),
                Some(()) = OptionFuture::from(picker.map(Picker::changed)) => self.screen.draw_next(),
                () = self.panel.changed() => self.screen.draw_next(),
                Some(()) = OptionFuture::from(slow_from.map(tokio::time::sleep_until)) => self.screen.draw_next(),
                Some(stopped) = self.stopping.join_next() => {
                    if let Ok(Err(error)) = stopped {
                        self.complain(&error.to_string());
                    }
                    self.screen.draw_next();
                }
                Some(event) = OptionFuture::from(feed.map(|feed| feed.events.next())) => {
                    match event {
                        Ok(event) => self.show(&event),
                        Err(error) => self.lose_feed(&error),
                    }
                    self.screen.draw_soon();
                }
                () = self.transcript.changed() => self.screen.draw_soon(),
            }
            self.attend_panel();
        }
        Ok(())
    }

    fn attend_panel(&mut self) {
        if let Some(words) = self.panel.unsent() {
            self.composer.give_back(Message::of(words));
        }
        self.panel.note_draft(!self.composer.is_empty());
        if self.panel.wants_bell() {
            self.screen.ring();
        }
        if self.panel.has_reached() {
            self.follow_again();
        }
        let asked = self.panel.printed(width());
        self.interject(asked);
    }

    /// Nothing more of the session is shown, so what was open is printed or given back.
    fn leave_session(&mut self) {
        self.screen.print(self.transcript.break_off(width()));
        self.panel.leave();
        self.attend_panel();
        if std::mem::take(&mut self.keeps_turn) {
            self.print(vec![Line::new("The turn goes on.", style::PLAIN)]);
        }
    }

    fn follow_again(&mut self) {
        if let Some(feed) = &mut self.feed {
            feed.is_paused = false;
        }
    }

    /// Leaves what was typed and not sent, and the way back, in the scrollback.
    pub fn close(mut self, requests: &mut mpsc::UnboundedReceiver<Request>) {
        while let Ok(request) = requests.try_recv() {
            self.grant(request);
        }
        self.leave_session();
        let waiting = self.steps.messages().map(|message| ("The daemon has not confirmed this:", message.text.clone()));
        let unsent: Vec<_> = waiting.chain([("Not sent:", self.composer.text())]).collect();
        for (heading, text) in unsent.iter().filter(|(_, text)| !text.trim().is_empty()) {
            self.print([vec![Line::new(heading, style::DIM)], draw::lines(text, style::PLAIN)].concat());
        }
        if let Some(session) = self.session() {
            let line = Line::new("To come back: ", style::DIM);
            self.print(vec![line.with(&format!("{} resume {session}", computer::program()), style::PLAIN)]);
        }
    }

    pub fn draw(&mut self) -> Result {
        let Size { columns, rows } = screen::size();
        let room = |rows: usize| Size { columns, rows: rows.max(1) };
        let input = self.input_view(room(rows.saturating_sub(4).min(rows * 2 / 3)));
        let left = rows.saturating_sub(input.lines.len() + 3);
        self.transcript.note_question_shown(self.picking.is_none() && self.panel.is_asking());
        let mut view = self.transcript.view(room(left));
        view.lines.push(self.panel.notice(columns).unwrap_or_default());
        view.append(input);
        view.lines.push(self.last_row(columns));
        self.screen.draw(view)
    }

    fn last_row(&self, columns: usize) -> Line {
        if self.is_about_to_leave {
            Line::new("  Press it again to leave.", style::DIM)
        } else if self.is_editor_held {
            Line::default()
        } else if self.picking.is_none() && self.steps.slow_from().is_some_and(|moment| moment <= Instant::now()) {
            Line::new("  Waiting for the daemon …", style::DIM)
        } else {
            self.transcript.status(self.model.as_ref(), &self.settings, columns)
        }
    }

    fn input_view(&mut self, room: Size) -> View {
        if let Some(open) = &mut self.picking {
            return open.picker.view(room);
        }
        if self.is_editor_held {
            return View::of(vec![Line::new("  One moment … Ctrl-C twice leaves", style::DIM).cut(room.columns)]);
        }
        let placeholder = match (self.transcript.is_running(), self.transcript.queue().is_empty()) {
            (true, _) => "Enter queues, Ctrl-S steers, Esc stops",
            (false, false) => "/continue sends the queue, ↑ takes one back",
            (false, true) if room.columns < 44 => "Ask anything. / for commands",
            (false, true) => "Ask anything. / for commands, @ for files",
        };
        self.panel.view(room).unwrap_or_else(|| self.composer.view(placeholder, room))
    }

    fn grant(&mut self, request: Request) {
        match request {
            Request::Print(lines) => self.print(lines),
            Request::Pick(picker, answer) => self.picking = Some(Picking { picker: *picker, answer }),
            Request::Clear { client, cwd } => {
                self.leave_session();
                self.transcript = Transcript::default();
                self.feed = None;
                self.panel = Panel::default();
                self.composer.attach(client, cwd, None);
            }
            Request::Follow(followed) => self.follow(*followed),
            Request::Model(model, settings) => (self.model, self.settings) = (model, settings),
            Request::GiveBack(message) => self.composer.give_back(message),
            Request::HoldEditor(holds) => self.is_editor_held = holds,
            Request::StepDone { reached } => {
                self.steps.finish_one();
                self.keeps_turn &= self.has_left;
                if reached {
                    self.follow_again();
                }
            }
            Request::KeepTurn => self.keeps_turn = true,
            Request::Leave => self.has_left = true,
        }
    }

    fn follow(&mut self, Followed { client, events, past, has_earlier, is_new }: Followed) {
        let state = events.state();
        let info = &state.info;
        self.leave_session();
        if !is_new {
            self.print(heading(info, has_earlier));
        }
        let (transcript, lines) = Transcript::resume(client.clone(), state, &past, width());
        self.screen.print(lines);
        self.transcript = transcript;
        self.panel = Panel::new(client.clone(), state);
        self.composer.attach(client.clone(), info.cwd.clone(), Some(info.id.clone()));
        self.feed = Some(Feed { client, events, is_paused: false });
    }

    fn show(&mut self, event: &Event) {
        self.screen.print(self.transcript.take(event, width()));
        self.panel.note(event);
        if matches!(event.body, EventBody::SettingsChanged { .. }) {
            self.steps.ask(Step::Model);
        }
    }

    fn lose_feed(&mut self, error: &agent_sdk::Error) {
        self.screen.print(self.transcript.break_off(width()));
        if error.code() == Some(ErrorCode::NotFound) {
            self.feed = None;
            self.steps.ask(Step::Forget(self.transcript.settings().unwrap_or(&self.settings).clone()));
            return self.complain("This session has been deleted. Your next message begins a new one.");
        }
        self.feed.iter_mut().for_each(|feed| feed.is_paused = true);
        self.complain(&format!("{error} Your next message connects again."));
    }

    fn session(&self) -> Option<&SessionId> {
        self.feed.as_ref().map(|feed| &feed.events.state().info.id)
    }

    fn complain(&mut self, text: &str) {
        self.print(complaint(text, width()));
    }

    fn print(&mut self, block: Vec<Line>) {
        self.interject([vec![Line::default()], block].concat());
    }

    /// Prints lines that are not the transcript's.
    fn interject(&mut self, lines: Vec<Line>) {
        if !lines.is_empty() {
            self.transcript.end_block();
            self.screen.print(lines);
        }
    }
}

/// Which session has been opened, and where it works.
fn heading(info: &SessionInfo, has_earlier: bool) -> Vec<Line> {
    let title = info.title.as_deref().unwrap_or(&info.preview);
    let title = Line::new(if title.is_empty() { "A session without a message" } else { title }, style::STRONG);
    let branch = info.worktree.as_ref().map(|branch| format!(", a worktree on {branch}")).unwrap_or_default();
    let command = |verb: &str| format!("{} sessions {verb} {}", computer::program(), info.id);
    let mut facts = vec![format!("{}{branch}", computer::shown_folder(&info.cwd))];
    facts.extend(info.archived.then(|| format!("It is archived. To list it again: {}", command("archive --restore"))));
    facts.extend(has_earlier.then(|| format!("For the earlier part: {}", command("show"))));
    [title.cut(width())].into_iter().chain(facts.iter().map(|fact| Line::new(fact, style::DIM))).collect()
}
