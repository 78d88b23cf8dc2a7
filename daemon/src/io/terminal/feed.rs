//! A terminal's output as clients follow it. Nobody waits for a client: one that is too far behind for the latest output
//! to help is drawn anew.

use harness_api::{TerminalColors, TerminalOutput, TerminalRedraw, TerminalSize};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::mirror::Mirror;
use super::sequences::Sequences;

/// At least so much of the latest output is kept, and at most twice as much.
const RECENT_BYTES: usize = 128 << 10;

pub struct Feed {
    state: Mutex<State>,
    changed: Notify,
}

struct State {
    sequences: Sequences,
    mirror: Mirror,
    recent: String,
    /// The offset at which `recent` ends.
    next: u64,
    ended: bool,
    last_write: Option<String>,
}

/// All that a feed needs to begin where another has stopped.
#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    pub size: TerminalSize,
    pub text: String,
    pub dropped_lines: u64,
    pub next: u64,
    pub colors: Option<TerminalColors>,
    pub last_write: Option<String>,
}

impl Snapshot {
    pub fn blank(size: TerminalSize) -> Self {
        Self { size, text: String::new(), dropped_lines: 0, next: 0, colors: None, last_write: None }
    }
}

impl Feed {
    pub fn new(Snapshot { size, text, dropped_lines, next, colors, last_write }: Snapshot) -> Self {
        let mut mirror = Mirror::new(size, dropped_lines);
        mirror.draw(&text);
        mirror.set_colors(colors);
        let state =
            State { sequences: Sequences::default(), mirror, recent: String::new(), next, ended: false, last_write };
        Self { state: Mutex::new(state), changed: Notify::new() }
    }

    /// Returns the terminal's answers to the program.
    pub fn push(&self, bytes: &[u8]) -> String {
        self.change(|state| {
            let text = state.sequences.push(bytes);
            state.next += text.len() as u64;
            state.recent += &text;
            if state.recent.len() > 2 * RECENT_BYTES {
                state.recent.drain(..state.recent.floor_char_boundary(state.recent.len() - RECENT_BYTES));
            }
            state.mirror.draw(&text)
        })
    }

    /// Emulators differ in how they wrap lines anew, so every client is drawn anew from this one.
    pub fn resize(&self, size: TerminalSize) {
        self.change(|state| {
            if state.mirror.size() != size {
                state.mirror.resize(size);
                state.recent.clear();
                state.next += 1;
            }
        });
    }

    pub fn set_colors(&self, colors: TerminalColors) {
        self.state.lock().mirror.set_colors(Some(colors));
    }

    /// Notes the id of a client's write. False if that is the one before, sent again.
    pub fn note_write(&self, id: String) -> bool {
        self.state.lock().last_write.replace(id.clone()) != Some(id)
    }

    pub fn end(&self) {
        self.change(|state| state.ended = true);
    }

    #[cfg(unix)]
    pub fn snapshot(&self) -> Snapshot {
        self.state.lock().snapshot()
    }

    /// Returns once [`Self::read`] has something to tell.
    pub async fn wait(&self, after: Option<u64>) {
        loop {
            let changed = self.changed.notified();
            if self.state.lock().has_news(after) {
                return;
            }
            changed.await;
        }
    }

    pub fn read(&self, after: Option<u64>) -> TerminalOutput {
        let state = self.state.lock();
        let State { recent, next, ended, .. } = &*state;
        let behind = after.and_then(|after| usize::try_from(next.checked_sub(after)?).ok());
        let (text, redraw) = match behind.and_then(|behind| recent.get(recent.len().checked_sub(behind)?..)) {
            Some(new) => (new.to_owned(), None),
            None => {
                let Snapshot { size, text, dropped_lines, .. } = state.snapshot();
                (text, Some(TerminalRedraw { size, dropped_lines }))
            }
        };
        TerminalOutput { text, next: *next, redraw, ended: *ended }
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.changed.notify_waiters();
        result
    }
}

impl State {
    fn has_news(&self, after: Option<u64>) -> bool {
        self.ended || after != Some(self.next)
    }

    fn snapshot(&self) -> Snapshot {
        let Self { mirror, next, .. } = self;
        Snapshot {
            size: mirror.size(),
            text: mirror.redraw(),
            dropped_lines: mirror.dropped_lines(),
            next: *next,
            colors: mirror.colors(),
            last_write: self.last_write.clone(),
        }
    }
}
