//! The conversation on the screen: it hands each key and each event to the part that it concerns, and draws them all.
//! It never waits for the daemon, and has no timer while nothing is at work.

use agent_sdk::{Client, Subscription};
use crossterm::event::KeyCode;
use futures_util::future::OptionFuture;
use harness_api::{Cancel, Delivery, ErrorCode, Event, EventBody, ModelChoice, SessionId, Settings};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::commands;
use super::context::{Followed, Request, complaint};
use super::steps::{Step, Steps};
use crate::draw::{self, Line, Size, View, style};
use crate::input::{Composed, Composer, Picked, Picker};
use crate::output::{Error, Exit};
use crate::questions::{Panel, Reaction};
use crate::screen::{self, Heard, Input, Screen};
use crate::transcript::Transcript;
use crate::{Result, computer, keyboard};

pub struct App {
    screen: Screen,
    steps: Steps,
    feed: Option<Feed>,
    transcript: Transcript,
    panel: Panel,
    composer: Composer,
    picking: Option<Picking>,
    model: Option<ModelChoice>,
    settings: Settings,
    stopping: JoinSet<std::result::Result<(), agent_sdk::Error>>,
    /// The last key was one that leaves if it is pressed again.
    is_about_to_leave: bool,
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
            model: None,
            settings,
            stopping: JoinSet::new(),
            is_about_to_leave: false,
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
            self.screen.print(self.panel.printed(width()));
        }
        Ok(())
    }

    /// Leaves what was typed and not sent, and the way back, in the scrollback.
    pub fn close(mut self, requests: &mut mpsc::UnboundedReceiver<Request>) {
        while let Ok(request) = requests.try_recv() {
            self.grant(request);
        }
        self.screen.print(self.transcript.break_off(width()));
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
        let progress = self.transcript.progress(room(left / 2));
        let mut view = View::of(self.transcript.live(room(left.saturating_sub(progress.len()))));
        view.gap = self.transcript.is_running().then_some(view.lines.len());
        view.lines.extend(progress);
        view.lines.push(Line::default());
        view.append(input);
        view.lines.push(self.last_row(columns));
        self.screen.draw(view)
    }

    fn last_row(&self, columns: usize) -> Line {
        if self.is_about_to_leave {
            Line::new("  Press it again to leave.", style::DIM)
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
        let placeholder = match (self.transcript.is_running(), self.transcript.queue().is_empty()) {
            (true, _) => "Enter queues, Ctrl-S steers, Esc stops",
            (false, false) => "/continue sends the queue, ↑ takes one back",
            (false, true) => "Ask anything. / for commands, @ for files",
        };
        self.panel.view(room).unwrap_or_else(|| self.composer.view(placeholder, room))
    }

    async fn hear(&mut self, heard: Heard) -> Result {
        match heard {
            Heard::Input(input) if input.is_control('z') => self.screen.suspend().await,
            Heard::Input(input) => self.take(&input).await,
            Heard::Redraw => self.draw(),
            Heard::Interrupt | Heard::HangUp => Err(Error::new(Exit::Interrupted, "")),
        }
    }

    async fn take(&mut self, input: &Input) -> Result {
        let was_about_to_leave = std::mem::take(&mut self.is_about_to_leave);
        if let Some(mut open) = self.picking.take() {
            match open.picker.take(input) {
                Some(picked) => {
                    open.answer.send(picked).ok();
                    self.steps.restart_clock();
                }
                None => self.picking = Some(open),
            }
            return Ok(());
        }
        match self.panel.take(input) {
            Reaction::Taken => {}
            Reaction::Edit(text) => self.panel.edited(self.screen.lend(keyboard::edit(&text)).await?),
            Reaction::Passed if self.panel.view(screen::size()).is_some() => self.act_on(input, was_about_to_leave),
            Reaction::Passed => self.compose(input, was_about_to_leave).await?,
        }
        Ok(())
    }

    async fn compose(&mut self, input: &Input, was_about_to_leave: bool) -> Result {
        // The editor could not hold a queued message's images.
        let last_queued = self.transcript.queue().last().filter(|queued| queued.images.is_empty());
        if let Some(queued) = last_queued.filter(|_| input.is(KeyCode::Up) && self.composer.is_empty()) {
            self.steps.ask(Step::Withdraw(queued.clone()));
            return Ok(());
        }
        match self.composer.take(input) {
            Composed::Taken => {}
            Composed::Passed => self.act_on(input, was_about_to_leave),
            Composed::Send(message) => self.steps.ask(Step::Submit(message, Delivery::Queue)),
            Composed::Steer(message) => self.steps.ask(Step::Submit(message, Delivery::Steer)),
            Composed::Edit(text) => match self.screen.lend(keyboard::edit(&text)).await? {
                Ok(edited) => self.composer.set_text(&edited),
                Err(error) => self.complain(&error.message),
            },
        }
        Ok(())
    }

    /// The keys of the conversation as a whole.
    fn act_on(&mut self, input: &Input, was_about_to_leave: bool) {
        let is_interrupt = input.is_control('c');
        if input.is_control('o') {
            self.screen.print(self.transcript.unfold(width()));
        } else if matches!(input, Input::Key(key) if key.code == KeyCode::BackTab) {
            self.steps.ask(Step::NextMode);
        } else if was_about_to_leave && (is_interrupt || input.is_control('d')) {
            // This asks nothing of the daemon, and so works when that does not answer.
            self.has_left = true;
        } else if input.is(KeyCode::Esc) || is_interrupt && self.transcript.is_running() && self.stopping.is_empty() {
            self.stop();
        } else if is_interrupt {
            self.is_about_to_leave = true;
        } else if input.is_control('d') {
            self.is_about_to_leave = self.steps.is_busy();
            // Asking about the turn would start a daemon that has been stopped.
            match self.followed().is_some() || self.steps.is_busy() {
                true => self.steps.ask(Step::Leave),
                false => self.has_left = true,
            }
        }
    }

    /// The turn may have begun without the screen's having heard, or be about to.
    fn stop(&mut self) {
        if self.steps.messages().next().is_some() {
            self.steps.ask(Step::Stop);
        }
        if let Some(feed) = self.followed() {
            let client = feed.client.clone();
            let session = feed.events.state().info.id.clone();
            self.stopping.spawn(async move { client.call(Cancel { session, prompt: None }).await.map(drop) });
        }
    }

    fn followed(&self) -> Option<&Feed> {
        self.feed.as_ref().filter(|feed| !feed.is_paused)
    }

    fn grant(&mut self, request: Request) {
        match request {
            Request::Print(lines) => self.print(lines),
            Request::Pick(picker, answer) => self.picking = Some(Picking { picker: *picker, answer }),
            Request::Clear { client, cwd } => {
                self.screen.print(std::mem::take(&mut self.transcript).break_off(width()));
                self.feed = None;
                self.panel = Panel::default();
                self.composer.attach(client, cwd, None);
            }
            Request::Follow(followed) => self.follow(*followed),
            Request::Model(model, settings) => (self.model, self.settings) = (model, settings),
            Request::GiveBack(message) => self.composer.give_back(message),
            Request::StepDone { reached } => {
                self.steps.finish_one();
                self.feed.iter_mut().filter(|_| reached).for_each(|feed| feed.is_paused = false);
            }
            Request::Leave => self.has_left = true,
        }
    }

    fn follow(&mut self, Followed { client, events, past, has_earlier }: Followed) {
        let state = events.state();
        let info = &state.info;
        self.screen.print(self.transcript.break_off(width()));
        if !info.preview.is_empty() {
            let title = Line::new(info.title.as_ref().unwrap_or(&info.preview), style::STRONG).cut(width());
            let mut heading = vec![title, Line::new(&info.cwd, style::DIM)];
            let earlier = format!("For the earlier part: {} sessions show {}", computer::program(), info.id);
            heading.extend(has_earlier.then(|| Line::new(&earlier, style::DIM)));
            self.print(heading);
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
            self.steps.ask(Step::Forget);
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
        self.screen.print(std::iter::once(Line::default()).chain(block));
    }
}

fn width() -> usize {
    screen::size().columns
}
