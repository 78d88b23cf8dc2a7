//! The terminal while Horon draws on it: its modes, its keys and its frames. Drawing is inline, on the terminal's own
//! scrollback. However a [`Screen`] ends, the terminal is left as it was found.

mod painter;
mod signals;

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use crossterm::event::{Event, EventStream, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::terminal;
use futures_util::StreamExt;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::Instant;

use self::painter::{Painter, SHOW_CURSOR};
use self::signals::{Signal, Signals};
use crate::draw::{self, Line, Size, View, style};
use crate::{Result, keyboard, output};

/// Pastes are marked, and terminals that can do so tell Shift-Enter from Enter. Windows reports keys by itself.
const MODES_ON: &str = if cfg!(unix) { "\x1b[?2004h\x1b[>1u" } else { "" };
const MODES_OFF: &str = if cfg!(unix) { "\x1b[<u\x1b[?2004l" } else { "" };
/// The pieces of a stream are drawn together, at most this often.
const FRAME: Duration = Duration::from_millis(16);
const USUAL_SIZE: Size = Size { columns: 80, rows: 24 };

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Key(KeyEvent),
    /// Its lines end in `\n`.
    Paste(String),
}

impl Input {
    /// Whether it is this key, with no other held.
    pub fn is(&self, code: KeyCode) -> bool {
        matches!(self, Self::Key(key) if key.code == code && key.modifiers.is_empty())
    }

    pub fn is_control(&self, letter: char) -> bool {
        matches!(self, Self::Key(key) if key.code == KeyCode::Char(letter) && key.modifiers == KeyModifiers::CONTROL)
    }
}

pub enum Heard {
    Input(Input),
    /// It is time to call `draw`: after a key, a resize, `draw_next` or `draw_soon`.
    Redraw,
    /// SIGINT or SIGTERM. Ctrl-C is a key.
    Interrupt,
    /// The terminal has gone.
    HangUp,
}

pub struct Screen {
    painter: Painter,
    finished: Vec<Line>,
    drawn: Instant,
    /// When the next frame is, if anything has changed.
    due: Option<Instant>,
    /// None while the terminal is lent.
    keys: Option<EventStream>,
    signals: Signals,
    notes: UnboundedReceiver<String>,
}

/// Whether standard output is a terminal that can be drawn on.
pub fn can_draw() -> bool {
    #[cfg(windows)]
    let is_able = crossterm::ansi_support::supports_ansi();
    #[cfg(not(windows))]
    let is_able = std::env::var_os("TERM").is_some_and(|name| !name.is_empty() && name != "dumb");
    is_able && io::stdout().is_terminal()
}

impl Screen {
    pub async fn open() -> Result<Self> {
        let signals = Signals::catch().await?;
        let notes = output::divert_notes();
        let drawn = Instant::now();
        let mut screen =
            Self { painter: painter(), finished: Vec::new(), drawn, due: None, keys: None, signals, notes };
        screen.take_terminal()?;
        Ok(screen)
    }

    /// The lines go to the scrollback with the next frame. The terminal wraps those that are too wide.
    pub fn print(&mut self, lines: impl IntoIterator<Item = Line>) {
        self.finished.extend(lines);
    }

    /// Asks for a frame without delay.
    pub fn draw_next(&mut self) {
        self.due = Some(self.drawn);
    }

    /// Asks for a frame, for a change of which more may follow at once.
    pub fn draw_soon(&mut self) {
        self.due.get_or_insert(self.drawn + FRAME);
    }

    /// For what needs the person, who may be in another window.
    pub fn ring(&self) {
        output::raw(b"\x07").ok();
    }

    pub fn draw(&mut self, view: View) -> Result {
        self.drawn = Instant::now();
        self.due = None;
        let finished = std::mem::take(&mut self.finished);
        output::raw(self.painter.paint(&finished, view, size()).as_bytes())
    }

    /// Dropping the future loses nothing.
    pub async fn next(&mut self) -> Heard {
        loop {
            let Some(keys) = &mut self.keys else { return Heard::HangUp };
            let event = tokio::select! {
                biased;
                signal = self.signals.next() => return self.hear(signal),
                Some(note) = self.notes.recv() => {
                    self.print(draw::lines(&note, style::DIM));
                    return Heard::Redraw;
                }
                event = keys.next() => event,
                () = until(self.due) => return Heard::Redraw,
            };
            self.draw_next();
            return match event {
                Some(Ok(Event::Key(key))) if key.kind == KeyEventKind::Release => continue,
                Some(Ok(Event::Key(key))) if key.code == KeyCode::Enter && is_within_paste() => {
                    Heard::Input(Input::Paste("\n".into()))
                }
                Some(Ok(Event::Key(key))) => Heard::Input(Input::Key(key)),
                Some(Ok(Event::Paste(text))) => {
                    Heard::Input(Input::Paste(text.replace("\r\n", "\n").replace('\r', "\n")))
                }
                Some(Ok(_)) => Heard::Redraw,
                Some(Err(_)) | None => Heard::HangUp,
            };
        }
    }

    /// For Ctrl-L. What was on the screen is scrolled out of sight, and not erased.
    pub fn clear(&mut self) -> Result {
        self.draw(View::default())?;
        self.draw_next();
        output::raw(format!("{}\x1b[H", "\n".repeat(size().rows - 1)).as_bytes())
    }

    /// For Ctrl-Z.
    pub async fn suspend(&mut self) -> Result {
        self.lend(async { signals::suspend() }).await
    }

    /// Gives the terminal back for as long as something else needs it, such as the person's editor.
    pub async fn lend<T>(&mut self, work: impl Future<Output = T>) -> Result<T> {
        self.give_back();
        let done = work.await;
        // A Ctrl-C meanwhile was meant for the other program.
        self.signals = Signals::catch().await?;
        self.take_terminal()?;
        Ok(done)
    }

    fn hear(&mut self, signal: Signal) -> Heard {
        match signal {
            Signal::Interrupt => Heard::Interrupt,
            Signal::HangUp => Heard::HangUp,
            Signal::Continued => {
                self.restore_modes();
                self.take_terminal().map_or(Heard::HangUp, |()| Heard::Redraw)
            }
        }
    }

    fn take_terminal(&mut self) -> Result {
        terminal::enable_raw_mode()?;
        self.keys = Some(EventStream::new());
        self.painter = painter();
        self.draw_next();
        // A row of spaces wraps only if something has left its line unfinished, which is so kept.
        output::raw(format!("{MODES_ON}{}\r\x1b[2K", " ".repeat(size().columns)).as_bytes())
    }

    fn give_back(&mut self) {
        // A panic's message is where the view was.
        if self.keys.is_some() && !std::thread::panicking() {
            self.draw(View::default()).ok();
        }
        self.restore_modes();
    }

    /// A terminal that has gone refuses all this, and needs none of it.
    fn restore_modes(&mut self) {
        if self.keys.take().is_some() {
            let mut out = io::stdout();
            write!(out, "{MODES_OFF}{SHOW_CURSOR}").and_then(|()| out.flush()).ok();
            // Keys that were meant for Horon would be run by the shell.
            keyboard::discard_typed();
            terminal::disable_raw_mode().ok();
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        while let Ok(note) = self.notes.try_recv() {
            self.print(draw::lines(&note, style::DIM));
        }
        self.give_back();
    }
}

/// A timer would round up to the next millisecond, also for a moment that is past.
async fn until(due: Option<Instant>) {
    match due {
        None => std::future::pending().await,
        Some(due) if due > Instant::now() => tokio::time::sleep_until(due).await,
        Some(_) => {}
    }
}

fn painter() -> Painter {
    Painter::new(size(), std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()))
}

pub fn size() -> Size {
    let told = terminal_size::terminal_size();
    told.map_or(USUAL_SIZE, |(columns, rows)| Size { columns: columns.0.into(), rows: rows.0.into() })
}

pub fn width() -> usize {
    size().columns
}

/// Windows marks no paste, but its keys all arrive at once.
fn is_within_paste() -> bool {
    cfg!(windows) && crossterm::event::poll(Duration::ZERO).unwrap_or(false)
}
