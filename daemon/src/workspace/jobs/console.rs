//! A job's terminal as the model reads it. Text is filtered and masked after it is rendered, so it does not matter in
//! which pieces a secret was drawn. What has left the screen goes the way of any output, and the screen is its unsettled end.

use std::sync::Arc;

use harness_api::{Keyboard, TerminalSize};
use parking_lot::Mutex;
use unicode_width::UnicodeWidthStr;

use super::typed::Typed;
use crate::io::secrets::{Masked, Masker, Stream};
use crate::io::terminal::{COLUMNS, FULL_SCREEN, Feed, Pty, ROWS, Screen, Snapshot, Stalled};
use crate::workspace::git::Filter;

/// How much text waits for the end of its line.
const LONGEST_HELD: usize = 64 << 10;
/// Ctrl-U.
const ERASE_LINE: &[u8] = b"\x15";

pub struct Console {
    pub pty: Pty,
    pub typed: Mutex<Typed>,
    pub(super) display: Mutex<Display>,
    typist: Mutex<Typist>,
}

/// Who has the keyboard. Nothing else is kept of what the person types.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Typist {
    Model,
    Person { is_within_line: bool },
}

pub(super) struct Display {
    screen: Screen,
    route: Route,
    lines_left: u64,
    /// It is there once the person has looked at the terminal. It is not masked.
    feed: Option<Arc<Feed>>,
}

#[derive(Clone)]
struct Route {
    masker: Arc<Masker>,
    /// It has left the screen, and may go on in the next row.
    held: String,
    filter: Filter,
    masking: Stream,
}

impl Console {
    pub fn new(pty: Pty, typed: Typed, masker: Arc<Masker>, filter: Filter) -> Self {
        let route = Route { masking: masker.stream(), masker, held: String::new(), filter };
        let display = Display { screen: Screen::default(), route, lines_left: 0, feed: None };
        Self { pty, typed: Mutex::new(typed), display: Mutex::new(display), typist: Mutex::new(Typist::Model) }
    }

    pub fn keyboard(&self) -> Keyboard {
        if *self.typist.lock() == Typist::Model { Keyboard::Model } else { Keyboard::Person }
    }

    pub fn give_keyboard(&self, to: Keyboard) {
        let mut typist = self.typist.lock();
        match (to, *typist) {
            (Keyboard::Person, Typist::Model) => *typist = Typist::Person { is_within_line: false },
            (Keyboard::Model, Typist::Person { is_within_line }) => {
                // The model must not get to finish a line that may be half a password. A line editor's is on the screen.
                if is_within_line && !self.pty.takes_keys() {
                    self.pty.write(ERASE_LINE).ok();
                }
                *typist = Typist::Model;
            }
            _ => {}
        }
    }

    /// The keys stay out of [`Self::typed`], from where they would reach the questions about the model's next input.
    pub async fn type_for_person(&self, keys: &str) -> Result<(), Stalled> {
        if let (Typist::Person { is_within_line }, Some(last)) = (&mut *self.typist.lock(), keys.chars().next_back()) {
            *is_within_line = !matches!(last, '\r' | '\n');
        }
        self.pty.type_in(keys.as_bytes()).await
    }

    /// Whether it looks as a terminal does whose program waits for an answer.
    pub fn shows_prompt(&self) -> bool {
        self.pty.takes_keys() || self.display.lock().screen.is_within_line()
    }

    pub fn keys(&self, text: &str) -> String {
        self.display.lock().screen.keys(text)
    }

    /// Denied files may have changed since the job began.
    pub fn renew_filter(&self, filter: Filter) {
        self.display.lock().route.filter.renew(filter);
    }

    /// Returns once no process has the terminal open, when `keep` has had all that was on the screen too.
    pub(super) fn read(&self, mut keep: impl FnMut(Masked)) {
        let mut buffer = vec![0; 16 << 10];
        loop {
            let length = match self.pty.read(&mut buffer) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => continue,
                Ok(0) | Err(_) => break,
                Ok(length) => length,
            };
            let Display { screen, route, lines_left, feed } = &mut *self.display.lock();
            if let Some(feed) = feed {
                // The screen gives the same answers.
                feed.push(&buffer[..length]);
            }
            let replies = screen.draw(&buffer[..length], |left| {
                *lines_left += left.matches('\n').count() as u64;
                route.held += left;
                if route.held.len() > LONGEST_HELD {
                    keep(route.release());
                }
            });
            keep(route.release());
            // A program that asks and never reads gets no answer.
            if !replies.is_empty() {
                self.pty.write(replies.as_bytes()).ok();
            }
        }
        let Display { screen, route, .. } = &mut *self.display.lock();
        let mut last = route.finish(&std::mem::take(screen).text());
        last.text += if last.text.is_empty() { "" } else { "\n" };
        keep(last);
    }
}

impl Display {
    /// Lets the person follow the terminal from here on. `kept` is the end of the text that has left the screen.
    pub fn feed(&mut self, kept: &str) -> Arc<Feed> {
        let Self { screen, route, lines_left, feed } = self;
        let begin = || {
            let scrollback = format!("{kept}{}", route.held);
            Arc::new(Feed::new(Snapshot {
                text: screen.redraw(&scrollback),
                dropped_lines: lines_left.saturating_sub(scrollback.matches('\n').count() as u64),
                ..Snapshot::blank(TerminalSize { rows: ROWS, columns: COLUMNS })
            }))
        };
        feed.get_or_insert_with(begin).clone()
    }

    /// All that follows what was kept.
    pub fn view(&self) -> Masked {
        let mut view = self.route.clone().finish(&self.screen.text());
        let before = self.screen.before_cursor();
        if let Some(begun) = self.route.masker.unfinished(&before)
            && let Some(at) = view.text.rfind(begun)
        {
            view.text.replace_range(at..at + begun.len(), "…");
        }
        view
    }
}

impl Route {
    /// Lets the lines go that the next row cannot continue.
    fn release(&mut self) -> Masked {
        let mut ends = self.held.rmatch_indices('\n').map(|(at, _)| at);
        let settled = ends.find(|at| !fills_its_row(&self.held[..*at])).map_or(0, |at| at + 1);
        let length = if self.held.len() - settled > LONGEST_HELD / 2 { self.held.len() } else { settled };
        if length == 0 {
            return Masked::default();
        }
        let lines = rejoined(&self.held[..length], &self.masker);
        self.held.drain(..length);
        self.masking.push(&self.filter.push(lines))
    }

    fn finish(&mut self, screen: &str) -> Masked {
        let lines = format!("{}\n", (std::mem::take(&mut self.held) + screen).trim_end());
        let rest = rejoined(&lines, &self.masker).trim_end().to_owned();
        let mut masked = self.masking.push(&(self.filter.push(rest) + &self.filter.finish()));
        let last = self.masking.finish();
        masked.text += &last.text;
        masked.secrets.extend(last.secrets);
        masked
    }
}

/// Whether a text's last line reaches the screen's edge.
fn fills_its_row(text: &str) -> bool {
    let line = text.rsplit('\n').next().unwrap_or(text);
    line.len() >= COLUMNS.into() && line.width().is_multiple_of(COLUMNS.into())
}

/// Takes the spaces from the ends of lines, and the break out of a secret that the program itself broke at the edge.
fn rejoined(text: &str, masker: &Masker) -> String {
    let mut whole = String::with_capacity(text.len());
    let mut rows = String::new();
    let mut edges = Vec::new();
    for line in text.split_inclusive('\n') {
        let row = line.trim_end_matches('\n');
        rows += row;
        if fills_its_row(row) && row.len() < line.len() {
            edges.push(rows.len());
            continue;
        }
        add_rows(&mut whole, &rows, &edges, masker);
        if row.len() < line.len() {
            end_line(&mut whole);
        }
        rows.clear();
        edges.clear();
    }
    add_rows(&mut whole, &rows, &edges, masker);
    whole
}

fn add_rows(whole: &mut String, rows: &str, edges: &[usize], masker: &Masker) {
    let mut from = 0;
    for edge in masker.outside_secrets(rows, edges) {
        // Programs such as `ps` cut their lines at the edge.
        match masker.before_cut_secret(&rows[from..edge]) {
            Some(before) => whole.extend([before, "…"]),
            None => *whole += &rows[from..edge],
        }
        end_line(whole);
        from = edge;
    }
    *whole += &rows[from..];
}

fn end_line(text: &mut String) {
    text.truncate(text.trim_end_matches(' ').len());
    text.push('\n');
}

/// A text from its first line on that is not as it was in `told`. A full screen is given whole or not at all.
pub fn changed<'a>(text: &'a str, told: &str) -> &'a str {
    let same = text.split_inclusive('\n').zip(told.lines()).take_while(|(now, then)| now.trim_end() == then.trim_end());
    let start: usize = same.map(|(line, _)| line.len()).sum();
    let is_shorter = text.lines().count() < told.lines().count();
    match text.rfind(FULL_SCREEN) {
        Some(full) if start < text.len() || is_shorter => &text[start.min(full)..],
        _ => &text[start..],
    }
}
