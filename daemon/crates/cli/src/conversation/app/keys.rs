//! What a key does. An open list has it first, then a question, then the editor, and last the conversation as a whole.

use crossterm::event::KeyCode;
use harness_api::{Cancel, Delivery};

use super::{App, Feed};
use crate::Result;
use crate::conversation::steps::Step;
use crate::input::Composed;
use crate::output::{Error, Exit};
use crate::questions::Reaction;
use crate::screen::{self, Heard, Input, width};

impl App {
    pub(super) async fn hear(&mut self, heard: Heard) -> Result {
        match heard {
            Heard::Input(input) if input.is_control('z') => {
                self.screen.suspend().await?;
                self.panel.note_covered();
                Ok(())
            }
            Heard::Input(input) if input.is_control('l') => {
                self.panel.note_covered();
                self.screen.clear()
            }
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
                    self.panel.note_covered();
                }
                None => self.picking = Some(open),
            }
            return Ok(());
        }
        if self.is_editor_held {
            if input.is_control('c') {
                self.act_on(input, was_about_to_leave);
            }
            return Ok(());
        }
        match self.panel.take(input) {
            Reaction::Taken => {}
            Reaction::Edit(text) => self.panel.edited(self.screen.edit(&text).await?),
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
            Composed::Edit(text) => {
                match self.screen.edit(&text).await? {
                    Ok(edited) => self.composer.set_text(&edited),
                    Err(error) => self.complain(&error.message),
                }
                self.panel.note_covered();
            }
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
}
