//! `run` and `observe` on a screen that is drawn: a conversation's transcript and questions, without its editor.

pub mod session;
pub mod turn;

use agent_sdk::{Client, Subscription};
use crossterm::event::KeyCode;
use harness_api::{Event, EventBody, SessionState};

use crate::Result;
use crate::draw::{Line, Size, View, style};
use crate::output::{Error, Exit};
use crate::questions::{Panel, Reaction};
use crate::screen::{self, Heard, Input, Screen, width};
use crate::transcript::{Audience, Transcript};

struct Watch {
    screen: Screen,
    transcript: Transcript,
    panel: Panel,
    audience: Audience,
    /// What Esc does now.
    hint: &'static str,
    /// The last key was meant for an editor.
    has_typed: bool,
}

/// How the person has asked for an end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quit {
    Escape,
    /// Ctrl-C, SIGINT or SIGTERM.
    Interrupt,
}

impl Watch {
    async fn open(audience: Audience, hint: &'static str) -> Result<Self> {
        let mut screen = Screen::open().await?;
        screen.draw_soon();
        let transcript = Transcript::default();
        Ok(Self { screen, transcript, panel: Panel::default(), audience, hint, has_typed: false })
    }

    /// The events that follow `after` are still to come, even if `state` is later than that.
    fn begin(&mut self, client: &Client, state: &SessionState, past: &[Event], after: u64) {
        let (transcript, lines) = Transcript::resume_for(self.audience, client.clone(), state, past, width());
        self.screen.print(lines);
        self.transcript = transcript;
        let mut before = state.clone();
        before.info.last_seq = after;
        let panel = Panel::new(client.clone(), &before);
        self.panel = if self.audience == Audience::Observer { panel.for_observer() } else { panel };
        self.print_questions();
        self.screen.draw_next();
    }

    fn show(&mut self, event: &Event) {
        self.screen.print(self.transcript.take(event, width()));
        self.panel.note(event);
        self.print_questions();
        self.screen.draw_soon();
    }

    /// Draws and takes keys until the work is done, or the person asks for an end. The work can be taken up again.
    async fn during<T>(&mut self, mut work: impl Future<Output = T> + Unpin) -> Result<std::result::Result<T, Quit>> {
        loop {
            tokio::select! {
                biased;
                heard = self.screen.next() => {
                    if let Some(quit) = self.hear(heard).await? {
                        return Ok(Err(quit));
                    }
                }
                () = self.panel.changed() => self.screen.draw_next(),
                done = &mut work => return Ok(Ok(done)),
                () = self.transcript.changed() => self.screen.draw_soon(),
            }
            self.print_questions();
        }
    }

    /// For what `during` need not take up again: any end that the person asks for is the command's.
    async fn until<T>(&mut self, work: impl Future<Output = T>) -> Result<T> {
        self.during(std::pin::pin!(work)).await?.map_err(|_| interrupted())
    }

    /// Goes on after a turn until no question is open, as a job's can outlast it.
    async fn settle(&mut self, events: &mut Subscription) -> Result {
        while self.panel.is_asking() {
            let event = self.until(events.next()).await??;
            if matches!(event.body, EventBody::ApprovalRequested { .. } | EventBody::ApprovalResolved { .. }) {
                self.show(&event);
            }
        }
        Ok(())
    }

    async fn hear(&mut self, heard: Heard) -> Result<Option<Quit>> {
        match heard {
            Heard::Input(input) if input.is_control('z') => {
                self.screen.suspend().await?;
                self.panel.note_covered();
            }
            Heard::Input(input) => return self.take(&input).await,
            Heard::Redraw => self.draw()?,
            Heard::Interrupt => return Ok(Some(Quit::Interrupt)),
            // As when the process just vanishes, the turn goes on.
            Heard::HangUp => return Err(interrupted()),
        }
        Ok(None)
    }

    async fn take(&mut self, input: &Input) -> Result<Option<Quit>> {
        self.has_typed = false;
        match self.panel.take(input) {
            Reaction::Taken => {}
            Reaction::Edit(text) => self.panel.edited(self.screen.edit(&text).await?),
            Reaction::Passed if input.is(KeyCode::Esc) => return Ok(Some(Quit::Escape)),
            Reaction::Passed if input.is_control('c') => return Ok(Some(Quit::Interrupt)),
            Reaction::Passed if input.is_control('o') => self.screen.print(self.transcript.unfold(width())),
            Reaction::Passed => self.has_typed = true,
        }
        Ok(None)
    }

    fn draw(&mut self) -> Result {
        let Size { columns, rows } = screen::size();
        let question = self.panel.view(Size { columns, rows: rows.saturating_sub(4).min(rows * 2 / 3).max(1) });
        let last = question.unwrap_or_else(|| {
            let typed = if self.has_typed { " · typing is ignored" } else { "" };
            let hint = Line::new(&format!("  {}{typed}", self.hint), style::DIM);
            View::of(vec![self.panel.notice(columns).unwrap_or(hint)])
        });
        self.transcript.note_question_shown(self.panel.is_asking());
        let mut view = self.transcript.view(Size { columns, rows: rows.saturating_sub(last.lines.len() + 3) });
        view.lines.push(Line::default());
        view.append(last);
        view.lines.extend(self.transcript.turn_status(columns));
        self.screen.draw(view)
    }

    fn print_questions(&mut self) {
        if self.panel.wants_bell() {
            self.screen.ring();
        }
        let lines = self.panel.printed(width());
        if !lines.is_empty() {
            self.transcript.end_block();
            self.screen.print(lines);
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.panel.leave();
        self.print_questions();
        self.screen.print(self.transcript.break_off(width()));
    }
}

fn interrupted() -> Error {
    Error::new(Exit::Interrupted, "")
}
