//! The daemon's copy of what a terminal shows, with a bounded scrollback. From it any client can be drawn anew.

use std::num::NonZeroU16;

use harness_api::{Color, TerminalColors, TerminalSize};
use vt100::capture::{BasicFormattedCaptureRange, BasicFormattedCaptureState, RowContents};

const KEPT_LINES: usize = 5000;
const KEPT_BYTES: usize = 1 << 20;
/// The scrollback is cut back after each so many rows, or once it has twice its bytes.
const CUT_EVERY: usize = 500;
const CLEARS_SCROLLBACK: [&str; 2] = ["\x1b[3J", "\x1bc"];
const ENTER_FULL_SCREEN: &str = "\x1b[?1049h";
const LEAVE_FULL_SCREEN: &str = "\x1b[?1049l";

pub struct Mirror(vt100::Parser<Effects>);

#[derive(Default)]
struct Effects {
    scrollback: Scrollback,
    replies: String,
    colors: Option<TerminalColors>,
}

#[derive(Default)]
struct Scrollback {
    /// The rows that have left the screen, with their colours. A line that wrapped is whole again.
    text: String,
    state: BasicFormattedCaptureState,
    uncut_rows: usize,
    dropped_lines: u64,
}

impl vt100::Callbacks for Effects {
    fn on_scroll(&mut self, row: RowContents<'_>, is_alternate: bool) {
        if !is_alternate {
            self.scrollback.push(&row);
        }
    }

    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        mark: Option<u8>,
        _: Option<u8>,
        given: &[&[u16]],
        c: char,
    ) {
        self.replies.extend(answer(screen, mark, given, c));
    }

    /// Editors ask for the default colours, to tell a light background from a dark one.
    fn unhandled_osc(&mut self, _: &mut vt100::Screen, given: &[&[u8]]) {
        let (command, Color { red, green, blue }) = match (given, self.colors) {
            ([b"10", b"?"], Some(colors)) => (10, colors.foreground),
            ([b"11", b"?"], Some(colors)) => (11, colors.background),
            _ => return,
        };
        let channels = [red, green, blue].map(|value| format!("{value:02x}{value:02x}"));
        self.replies += &format!("\x1b]{command};rgb:{}\x1b\\", channels.join("/"));
    }
}

impl Scrollback {
    fn push(&mut self, row: &RowContents<'_>) {
        row.write_formatted_basic(&mut self.text, &mut self.state).ok();
        self.uncut_rows += 1;
        if self.uncut_rows >= CUT_EVERY || self.text.len() > 2 * KEPT_BYTES {
            self.cut();
        }
    }

    fn cut(&mut self) {
        self.uncut_rows = 0;
        let mut start = self.text.rmatch_indices('\n').nth(KEPT_LINES).map_or(0, |(at, _)| at + 1);
        if self.text.len() - start > KEPT_BYTES {
            start = self.text.floor_char_boundary(self.text.len() - KEPT_BYTES);
            let rest = &self.text[start..];
            start += rest.find('\n').map(|at| at + 1).or_else(|| rest.find('\x1b')).unwrap_or_default();
        }
        self.dropped_lines += self.text.drain(..start).as_str().lines().count() as u64;
    }
}

impl Mirror {
    /// `dropped_lines` went before all that it is going to be given.
    pub fn new(size: TerminalSize, dropped_lines: u64) -> Self {
        Self::with(size, Scrollback { dropped_lines, ..Scrollback::default() }, None)
    }

    fn with(size: TerminalSize, scrollback: Scrollback, colors: Option<TerminalColors>) -> Self {
        let [rows, columns] = dimensions(size);
        Self(vt100::Parser::new_with_callbacks(
            rows,
            columns,
            0,
            Effects { scrollback, replies: String::new(), colors },
        ))
    }

    pub fn size(&self) -> TerminalSize {
        let (rows, columns) = self.0.screen().size();
        TerminalSize { rows: rows.get(), columns: columns.get() }
    }

    pub fn colors(&self) -> Option<TerminalColors> {
        self.0.callbacks().colors
    }

    pub fn set_colors(&mut self, colors: Option<TerminalColors>) {
        self.0.callbacks_mut().colors = colors;
    }

    pub fn dropped_lines(&self) -> u64 {
        self.0.callbacks().scrollback.dropped_lines
    }

    /// Returns the terminal's answers to the program. No escape sequence may be split between two calls.
    pub fn draw(&mut self, text: &str) -> String {
        let cleared = CLEARS_SCROLLBACK.iter().filter_map(|clear| Some(text.rfind(clear)? + clear.len())).max();
        let (before, after) = text.split_at(cleared.unwrap_or_default());
        self.0.process(before.as_bytes());
        if cleared.is_some() {
            self.0.callbacks_mut().scrollback = Scrollback::default();
        }
        self.0.process(after.as_bytes());
        std::mem::take(&mut self.0.callbacks_mut().replies)
    }

    /// What brings a fresh emulator of this size to the same state.
    pub fn redraw(&self) -> String {
        redraw(&self.0.callbacks().scrollback.text, self.0.screen())
    }

    /// Wraps the lines up to the cursor anew. What stands after it belongs to a program that draws it again.
    pub fn resize(&mut self, size: TerminalSize) {
        let mut old = self.0.screen().clone();
        let Scrollback { mut text, mut state, dropped_lines, .. } =
            std::mem::take(&mut self.0.callbacks_mut().scrollback);
        let mut ordinary = behind(&old);
        ordinary.process(b"\x1b[m\x1b[J");
        let rows_below = old.size().0.get() - 1 - ordinary.screen().cursor_position().0;
        let mut shown = String::new();
        ordinary.screen().write_contents_formatted_basic(&mut shown, BasicFormattedCaptureRange::Full(&mut state)).ok();
        let mut shown = shown.as_str();
        for _ in 0..rows_below {
            shown = shown.strip_suffix('\n').unwrap_or(shown);
        }
        if !text.is_empty()
            && !text.ends_with('\n')
            && let Some(rest) = shown.strip_prefix('\n')
        {
            text.push('\n');
            shown = rest;
        }
        // A screen that was full stays full.
        let taken_back = if rows_below == 0 { size.rows.into() } else { 0 };
        let start = text.rmatch_indices('\n').nth(taken_back).map_or(0, |(at, _)| at + 1);
        let mut again = (text.split_off(start) + shown).replace('\n', "\r\n");
        if text.pop().is_some() {
            text += "\x1b[m\n";
        }
        if old.alternate_screen() {
            let [rows, columns] = dimensions(size);
            old.set_size(rows, columns);
            again.extend([ENTER_FULL_SCREEN, &old.contents_formatted()]);
        }
        again.extend([old.attributes_formatted(), old.input_mode_formatted()]);
        again += if old.hide_cursor() { "\x1b[?25l" } else { "" };
        *self = Self::with(size, Scrollback { text, dropped_lines, ..Scrollback::default() }, self.colors());
        self.draw(&again);
    }
}

/// Line editors ask where the cursor is and what the terminal can do, and wait for the answer.
pub(super) fn answer(screen: &vt100::Screen, mark: Option<u8>, given: &[&[u16]], c: char) -> Option<String> {
    let (row, column) = screen.cursor_position();
    match (mark, given, c) {
        (None, [[6]], 'n') => Some(format!("\x1b[{};{}R", row + 1, (column + 1).min(screen.size().1.get()))),
        (None, [[5]], 'n') => Some("\x1b[0n".into()),
        (None, [] | [[0]], 'c') => Some("\x1b[?1;2c".into()),
        _ => None,
    }
}

/// What draws this scrollback and this screen, with its cursor and its modes, on a fresh emulator of the screen's size.
pub(super) fn redraw(scrollback: &str, screen: &vt100::Screen) -> String {
    let rows = screen.size().0.get();
    let mut text = String::new();
    if !scrollback.is_empty() {
        text = scrollback.strip_suffix('\n').unwrap_or(scrollback).replace('\n', "\r\n");
        text.extend(["\x1b[m", &"\r\n".repeat(rows.into())]);
    }
    if screen.alternate_screen() {
        text.extend([&behind(screen).screen().contents_formatted(), ENTER_FULL_SCREEN]);
    }
    text += &screen.contents_formatted();
    let (top, bottom) = scrolling_region(screen);
    if (top, bottom) != (1, rows) {
        text += &format!("\x1b[{top};{bottom}r");
        text.extend([screen.cursor_state_formatted(), screen.attributes_formatted()]);
    }
    text + &screen.input_mode_formatted()
}

/// A copy of the ordinary screen, also if a full-screen program hides it.
fn behind(screen: &vt100::Screen) -> vt100::Parser {
    let mut copy = copy_of(screen);
    if screen.alternate_screen() {
        copy.process(LEAVE_FULL_SCREEN.as_bytes());
    }
    copy
}

/// Its first and last row, from 1. The emulator does not tell them, but in origin mode it keeps the cursor between them.
fn scrolling_region(screen: &vt100::Screen) -> (u16, u16) {
    let mut copy = copy_of(screen);
    let mut row_after = |sequence: &[u8]| {
        copy.process(sequence);
        copy.screen().cursor_position().0 + 1
    };
    (row_after(b"\x1b[?6h\x1b[H"), row_after(b"\x1b[999H"))
}

fn copy_of(screen: &vt100::Screen) -> vt100::Parser {
    let mut copy = vt100::Parser::default();
    *copy.screen_mut() = screen.clone();
    copy
}

fn dimensions(size: TerminalSize) -> [NonZeroU16; 2] {
    [size.rows, size.columns].map(|count| NonZeroU16::new(count).unwrap_or(NonZeroU16::MIN))
}
