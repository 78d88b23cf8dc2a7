//! The terminal while Horon draws on it: its modes, its keys and its frames. Drawing is inline, on the terminal's own
//! scrollback. However a [`Screen`] ends, the terminal is left as it was found.

#[cfg(unix)]
mod decoder;
mod painter;
mod signals;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io::{self, IsTerminal};
use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use futures_util::future::OptionFuture;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::Instant;

use self::painter::{Painter, Reflow, SHOW_CURSOR};
pub use self::signals::terminated;
use self::signals::{Signal, Signals};
#[cfg(unix)]
use self::unix::{Keys, MODES_OFF, MODES_ON};
#[cfg(windows)]
use self::windows::{Keys, MODES_OFF, MODES_ON};
use crate::draw::{self, Line, Size, View, style};
use crate::output::{Error, Exit};
use crate::{Result, external_editor, output};

/// The pieces of a stream are drawn together, at most this often.
const FRAME: Duration = Duration::from_millis(16);
/// While a window is dragged, its size changes before the program is told: tmux tells it four times a second. A frame
/// for the wrong size would erase the wrong rows, so none is drawn until the size has stood for so long.
const STEADY: Duration = Duration::from_millis(300);
/// A shell sends no signal when it brings a running job to the front, so one in the background looks this often.
const LOOK_AGAIN: Duration = Duration::from_millis(200);
const QUESTION_WAITS: &str = "Horon has a question, and asks it once it has the terminal, as after fg.";
const USUAL_SIZE: Size = Size { columns: 80, rows: 24 };

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Key(KeyEvent),
    /// Its lines end in `\n`.
    Paste(String),
}

impl Input {
    fn paste(text: &str) -> Self {
        Self::Paste(text.replace("\r\n", "\n").replace('\r', "\n"))
    }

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
    /// No frame is due before this.
    steady: Instant,
    /// None while the terminal is another's, as in the background. Then only the finished lines are printed.
    keys: Option<Keys>,
    /// When the terminal was last found to be another's.
    looked: Instant,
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
        let mut screen = Self {
            painter: painter(),
            finished: Vec::new(),
            drawn,
            due: None,
            steady: drawn,
            keys: None,
            looked: drawn,
            signals,
            notes,
        };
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
    pub fn ring(&mut self) {
        if self.keys.is_none() {
            self.print([Line::new("! ", style::NEEDS_YOU).with(QUESTION_WAITS, style::PLAIN)]);
        }
        output::raw(b"\x07").ok();
    }

    pub fn draw(&mut self, view: View) -> Result {
        self.drawn = Instant::now();
        self.due = None;
        let finished = std::mem::take(&mut self.finished);
        let bytes = match self.keys {
            Some(_) => self.painter.paint(&finished, view, size()),
            None => self.painter.plain(&finished),
        };
        // A frame can be the first to find that the terminal has hung up.
        output::raw(bytes.as_bytes()).map_err(|_| Error::new(Exit::Interrupted, ""))
    }

    /// Dropping the future loses nothing.
    pub async fn next(&mut self) -> Heard {
        loop {
            let next_look = self.keys.is_none().then(|| self.looked + LOOK_AGAIN);
            let taken = tokio::select! {
                biased;
                signal = self.signals.next() => match signal {
                    Signal::Interrupt => return Heard::Interrupt,
                    Signal::HangUp => return Heard::HangUp,
                    Signal::Resized => {
                        self.steady = Instant::now() + STEADY;
                        self.painter.note_resized();
                        self.draw_next();
                        continue;
                    }
                    Signal::Continued => {
                        self.restore_modes();
                        self.take_terminal()
                    }
                },
                Some(note) = self.notes.recv() => {
                    self.print(draw::lines(&note, style::DIM));
                    self.draw_next();
                    continue;
                }
                Some(heard) = OptionFuture::from(self.keys.as_mut().map(Keys::next)) => {
                    self.draw_next();
                    return heard;
                }
                () = until(self.due.map(|due| due.max(self.steady))) => return Heard::Redraw,
                () = until(next_look) => self.take_terminal(),
            };
            if taken.is_err() {
                return Heard::HangUp;
            }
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
        self.give_back();
        self.signals.suspend().await?;
        self.take_terminal()
    }

    /// Gives the terminal to the person's editor. The inner error is the editor's, after which the screen goes on. A
    /// signal to end closes the editor, and [`Self::next`] then reports it.
    pub async fn edit(&mut self, text: &str) -> Result<Result<String>> {
        self.give_back();
        let stop = async {
            tokio::select! {
                () = terminated() => {}
                () = signals::hung_up() => {}
            }
        };
        let edited = external_editor::edit(text, stop).await;
        self.signals.keep_only_termination().await?;
        self.take_terminal()?;
        Ok(edited)
    }

    fn take_terminal(&mut self) -> Result {
        self.looked = Instant::now();
        self.keys = Keys::take()?;
        if self.keys.is_none() {
            return Ok(());
        }
        self.painter = painter();
        self.draw_next();
        // A row of spaces wraps only if something has left its line unfinished, which is so kept.
        output::raw(format!("{MODES_ON}{}\r\x1b[2K", " ".repeat(size().columns)).as_bytes())
    }

    fn give_back(&mut self) {
        // A panic's message is where the view was.
        if !std::thread::panicking() {
            self.draw(View::default()).ok();
        }
        self.restore_modes();
    }

    /// A terminal that has gone refuses all this, and needs none of it.
    fn restore_modes(&mut self) {
        if let Some(keys) = self.keys.take() {
            output::raw(format!("{MODES_OFF}{SHOW_CURSOR}").as_bytes()).ok();
            drop(keys);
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

/// Waits for ever without a moment. A timer would round up to the next millisecond, also for a moment that is past.
pub async fn until(due: Option<Instant>) {
    match due {
        None => std::future::pending().await,
        Some(due) if due > Instant::now() => tokio::time::sleep_until(due).await,
        Some(_) => {}
    }
}

fn painter() -> Painter {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let reflow = Reflow::of(&variable("TERM"), !variable("XTERM_VERSION").is_empty());
    Painter::new(size(), variable("NO_COLOR").is_empty(), reflow)
}

pub fn size() -> Size {
    let told = terminal_size::terminal_size();
    told.map_or(USUAL_SIZE, |(columns, rows)| Size { columns: columns.0.into(), rows: rows.0.into() })
}

pub fn width() -> usize {
    size().columns
}
