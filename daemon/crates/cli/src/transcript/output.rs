//! A command's output as a terminal would leave it: without escape sequences, and with a line that was written again
//! in its last state. Only its end is kept, however much comes.

use std::collections::VecDeque;

use anstream::adapter::StripBytes;

const BACKSPACE: char = '\x08';
/// What is kept while a command runs.
const LIVE: Limits = Limits { lines: 500, line_bytes: 2_000 };

#[derive(Clone, Copy)]
struct Limits {
    lines: usize,
    line_bytes: usize,
}

pub struct Output {
    limits: Limits,
    /// It remembers a sequence that a chunk has cut in two, which `StripStr` does not.
    stripper: StripBytes,
    ended: VecDeque<String>,
    open: String,
    /// After a carriage return, the next text takes the open line's place.
    has_returned: bool,
    /// Where the next chunk begins if none is missed.
    offset: u64,
    is_partial: bool,
}

impl Default for Output {
    fn default() -> Self {
        Self::within(LIVE)
    }
}

impl Output {
    /// For a result, which the daemon has bounded.
    pub fn whole(text: &str) -> Self {
        let mut output = Self::within(Limits { lines: usize::MAX, line_bytes: usize::MAX });
        output.push(0, text);
        output
    }

    fn within(limits: Limits) -> Self {
        Self {
            limits,
            stripper: StripBytes::new(),
            ended: VecDeque::new(),
            open: String::new(),
            has_returned: false,
            offset: 0,
            is_partial: false,
        }
    }

    pub fn push(&mut self, offset: u64, text: &str) {
        if offset != self.offset {
            // The daemon has thinned a flood, so nothing that is kept leads up to this.
            *self = Self { is_partial: true, ..Self::within(self.limits) };
        }
        self.offset = offset + text.len() as u64;
        for piece in text.split_inclusive(['\n', '\r', BACKSPACE]) {
            self.write(piece.trim_end_matches(['\n', '\r', BACKSPACE]));
            match piece.chars().next_back() {
                Some('\n') => self.end_line(),
                Some('\r') => self.has_returned = true,
                Some(BACKSPACE) => drop(self.open.pop()),
                _ => {}
            }
        }
    }

    /// Without the blank lines at either end.
    pub fn lines(&self) -> Vec<&str> {
        let all = self.ended.iter().chain([&self.open]).map(|line| line.trim_end());
        let mut lines: Vec<&str> = all.skip_while(|line| line.is_empty()).collect();
        lines.truncate(lines.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1));
        lines
    }

    /// Whether more was printed before the lines.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    fn write(&mut self, text: &str) {
        for printable in self.stripper.strip_next(text.as_bytes()) {
            if std::mem::take(&mut self.has_returned) {
                self.open.clear();
            }
            if self.open.len() <= self.limits.line_bytes {
                self.open.push_str(&String::from_utf8_lossy(printable));
                if self.open.len() > self.limits.line_bytes {
                    self.open.truncate(self.open.floor_char_boundary(self.limits.line_bytes));
                    self.open.push_str(" […]");
                    self.open.shrink_to_fit();
                }
            }
        }
    }

    fn end_line(&mut self) {
        // A sequence that is never ended would hide all that follows.
        self.stripper = StripBytes::new();
        self.has_returned = false;
        self.ended.push_back(std::mem::take(&mut self.open));
        if self.ended.len() > self.limits.lines {
            self.ended.pop_front();
            self.is_partial = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_reads_the_same_wherever_its_chunks_end() {
        let text =
            "\n\x1b[1;32mgrün\x1b[0m\r\n10%\r\x1b[K100% 日本\r\n\x1b]0;title\x07a-\x08b\n\x1b]never ended\nlast\r\n\n";
        for (at, _) in text.char_indices() {
            let mut output = Output::default();
            output.push(0, &text[..at]);
            output.push(at as u64, &text[at..]);
            assert_eq!(output.lines(), ["grün", "100% 日本", "ab", "", "last"], "parted at {at}");
        }
    }

    #[test]
    fn a_flood_keeps_only_its_end() {
        let mut output = Output::default();
        let flood: String = (0..2_000).map(|number| format!("{number}\n")).collect();
        output.push(0, &flood);
        output.push(flood.len() as u64, &"é".repeat(100_000));
        let lines = output.lines();
        assert_eq!((lines.len(), lines[0], output.is_partial()), (501, "1500", true));
        assert_eq!(lines[500], format!("{} […]", "é".repeat(1_000)));
    }

    #[test]
    fn what_comes_after_a_gap_is_not_joined_to_what_came_before() {
        let mut output = Output::default();
        output.push(0, "one\ntw\x1b[");
        output.push(900, "ninety\n");
        assert_eq!((output.lines(), output.is_partial()), (vec!["ninety"], true));
    }
}
