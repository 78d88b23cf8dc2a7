//! Renders what a program writes to its terminal. Rows are handed on as they leave the screen, so it keeps no history.
//! All that was handed on, followed by [`Screen::text`], is one text, in which a line that wrapped is whole again.

use std::num::NonZeroU16;

use vt100::capture::{BasicFormattedCaptureRange, BasicFormattedCaptureState, RowContents, basic_formatted_to_plain};

use super::mirror::{answer, redraw};
use super::{COLUMNS, ROWS};

/// A few bytes can repeat a character 65,535 times, so what leaves the screen is handed on after each so many.
const STEP: usize = 128;
/// What each of these would wipe from the screen is handed on first.
const CLEARS: [&[u8]; 4] = [b"\x1b[2J", b"\x1b[H\x1b[J", b"\x1b[1;1H\x1b[0J", b"\x1bc"];

pub const FULL_SCREEN: &str = "[The whole screen:]";

pub struct Screen(vt100::Parser<Effects>);

#[derive(Default)]
struct Effects {
    /// The rows that have left, with their colours.
    left: String,
    state: BasicFormattedCaptureState,
    replies: String,
}

impl vt100::Callbacks for Effects {
    fn on_scroll(&mut self, row: RowContents<'_>, is_alternate: bool) {
        if !is_alternate {
            row.write_formatted_basic(&mut self.left, &mut self.state).ok();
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
}

impl Default for Screen {
    fn default() -> Self {
        let [rows, columns] = [ROWS, COLUMNS].map(|size| NonZeroU16::new(size).unwrap_or(NonZeroU16::MIN));
        Self(vt100::Parser::new_with_callbacks(rows, columns, 0, Effects::default()))
    }
}

impl Screen {
    /// Gives `keep` the text that leaves the screen, and returns the terminal's answers to the program.
    pub fn draw(&mut self, mut bytes: &[u8], mut keep: impl FnMut(&str)) -> String {
        let clears = |bytes: &[u8]| bytes[0] == 0x1b && CLEARS.iter().any(|clear| bytes.starts_with(clear));
        while !bytes.is_empty() {
            if clears(bytes) && !self.is_full_screen() {
                let shown = self.text();
                keep(shown.trim_end());
                keep(if shown.trim_end().is_empty() && !shown.starts_with('\n') { "" } else { "\n" });
                self.0.callbacks_mut().state = BasicFormattedCaptureState::new();
            }
            let most = bytes.len().min(STEP);
            let step;
            (step, bytes) = bytes.split_at((1..most).find(|at| clears(&bytes[*at..])).unwrap_or(most));
            self.0.process(step);
            let left = &mut self.0.callbacks_mut().left;
            basic_formatted_to_plain(left).for_each(&mut keep);
            left.clear();
        }
        std::mem::take(&mut self.0.callbacks_mut().replies)
    }

    /// What is on the screen. It begins with the line break that the last row to leave still lacks. A full screen
    /// follows the ordinary one that it hides, after a line with [`FULL_SCREEN`].
    pub fn text(&self) -> String {
        let state = self.0.callbacks().state.clone();
        if !self.is_full_screen() {
            return plain(self.0.screen(), state);
        }
        let mut behind = vt100::Parser::default();
        *behind.screen_mut() = self.0.screen().clone();
        behind.process(b"\x1b[?47l");
        let full = plain(self.0.screen(), BasicFormattedCaptureState::new());
        format!("{}\n{FULL_SCREEN}\n{full}", plain(behind.screen(), state).trim_end())
    }

    /// What draws this screen on a fresh emulator, below the lines of `scrollback`.
    pub fn redraw(&self, scrollback: &str) -> String {
        redraw(scrollback, self.0.screen())
    }

    pub fn before_cursor(&self) -> String {
        let (row, column) = self.0.screen().cursor_position();
        self.0.screen().contents_between(0, 0, row, column)
    }

    /// Whether the cursor stands after something, as it does at a prompt.
    pub fn is_within_line(&self) -> bool {
        self.0.screen().cursor_position().1 > 0
    }

    /// Whether a program such as an editor has taken the whole screen.
    fn is_full_screen(&self) -> bool {
        self.0.screen().alternate_screen()
    }

    /// What a keyboard would send for this text: Enter for a line break, and arrows in the form that the program wants.
    pub fn keys(&self, text: &str) -> String {
        let mut keys = text.replace("\r\n", "\r").replace('\n', "\r");
        if self.0.screen().application_cursor() {
            for key in ['A', 'B', 'C', 'D', 'H', 'F'] {
                keys = keys.replace(&format!("\x1b[{key}"), &format!("\x1bO{key}"));
            }
        }
        keys
    }
}

fn plain(screen: &vt100::Screen, mut state: BasicFormattedCaptureState) -> String {
    let mut text = String::new();
    screen.write_contents_formatted_basic(&mut text, BasicFormattedCaptureRange::Full(&mut state)).ok();
    basic_formatted_to_plain(&text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_scrolls_away_or_is_cleared_and_what_stays_are_one_text() {
        let lines: Vec<String> = (0..200).map(|number| format!("{number}é").repeat(number % 90 + 1)).collect();
        let written = format!("{}\r\n\x1b[H\x1b[2J\x1b[31m50%\r100%", lines.join("\r\n"));
        let mut screen = Screen::default();
        let mut text = String::new();
        screen.draw(written.as_bytes(), |left| text += left);
        assert_eq!((text + &screen.text()).trim_end(), format!("{}\n100%", lines.join("\n")));
    }
}
