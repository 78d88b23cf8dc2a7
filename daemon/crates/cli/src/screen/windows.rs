//! The keys of a Windows console, which reports them by itself.

use std::io;
use std::time::Duration;

use crossterm::event::{self, Event, EventStream, KeyCode, KeyEventKind};
use crossterm::terminal;
use futures_util::StreamExt;

use super::{Heard, Input};

pub const MODES_ON: &str = "";
pub const MODES_OFF: &str = "";

/// The console is in raw mode for as long as this lives.
pub struct Keys(EventStream);

impl Keys {
    /// Never None, as Windows has no background jobs.
    pub fn take() -> io::Result<Option<Self>> {
        terminal::enable_raw_mode()?;
        Ok(Some(Self(EventStream::new())))
    }

    /// Dropping the future loses nothing.
    pub async fn next(&mut self) -> Heard {
        loop {
            return match self.0.next().await {
                Some(Ok(Event::Key(key))) if key.kind == KeyEventKind::Release => continue,
                Some(Ok(Event::Key(key))) if key.code == KeyCode::Enter && is_within_paste() => {
                    Heard::Input(Input::paste("\n"))
                }
                Some(Ok(Event::Key(key))) => Heard::Input(Input::Key(key)),
                Some(Ok(Event::Paste(text))) => Heard::Input(Input::paste(&text)),
                Some(Ok(_)) => Heard::Redraw,
                Some(Err(_)) | None => Heard::HangUp,
            };
        }
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        terminal::disable_raw_mode().ok();
    }
}

/// Windows marks no paste, but its keys all arrive at once.
fn is_within_paste() -> bool {
    event::poll(Duration::ZERO).unwrap_or(false)
}
