//! Turns a terminal's bytes, split anywhere, into text that never ends within a character or an escape sequence. It also
//! rewrites the sequences that the daemon's emulator lacks, so that it and a client's draw the same.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A sequence that goes on for longer than this is passed on as it is.
const LONGEST_HELD: usize = 8 << 10;
/// What the letters from `` ` `` to `~` draw while the line-drawing set is chosen.
const LINE_DRAWING: &str = "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";

static UNFINISHED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b(\[[0-?]*[ -/]*|[ -/]*|[\]PX^_][^\x07\x18\x1a\x1b]*\x1b?)$").expect("a fixed pattern")
});
static LACKING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b(\(0|[DE]|\[[su])").expect("a fixed pattern"));
static SEQUENCE_OR_LETTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x18\x1a\x1b]*|[ -/]*[0-~])|[`-~]").expect("a fixed pattern")
});

pub struct Sequences {
    decoder: encoding_rs::Decoder,
    held: String,
    draws_lines: bool,
}

impl Default for Sequences {
    fn default() -> Self {
        Self { decoder: encoding_rs::UTF_8.new_decoder_without_bom_handling(), held: String::new(), draws_lines: false }
    }
}

impl Sequences {
    pub fn push(&mut self, bytes: &[u8]) -> String {
        let mut text = std::mem::take(&mut self.held);
        text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let (_all_fits, ..) = self.decoder.decode_to_string(bytes, &mut text, false);
        if let Some(unfinished) = UNFINISHED.find(&text).filter(|found| found.len() <= LONGEST_HELD) {
            self.held = text.split_off(unfinished.start());
        }
        if !self.draws_lines && !LACKING.is_match(&text) {
            return text;
        }
        SEQUENCE_OR_LETTER.replace_all(&text, |found: &Captures<'_>| self.rewritten(&found[0])).into_owned()
    }

    fn rewritten(&mut self, found: &str) -> String {
        if found == "\x1bc" || found.starts_with("\x1b(") {
            self.draws_lines = found == "\x1b(0";
        }
        match (found, found.as_bytes()) {
            ("\x1b(0", _) => String::new(),
            ("\x1bD", _) => "\n".into(),
            ("\x1bE", _) => "\r\n".into(),
            ("\x1b[s", _) => "\x1b7".into(),
            ("\x1b[u", _) => "\x1b8".into(),
            (_, [letter]) if self.draws_lines => LINE_DRAWING.chars().skip((letter - b'`').into()).take(1).collect(),
            _ => found.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_split_at_any_byte_comes_in_whole_sequences() {
        let bytes = "é\x1b[1;31m\x1b]0;title\x1b\\\x1b(0lq\x1b[mk\x1b(Bq\x1b[s".as_bytes();
        let pieces = ["é", "\x1b[1;31m", "\x1b]0;title\x1b\\", "┌", "─", "\x1b[m", "┐", "\x1b(B", "q", "\x1b7"];
        for at in 0..bytes.len() {
            let mut sequences = Sequences::default();
            let first = sequences.push(&bytes[..at]);
            assert!((0..pieces.len()).any(|count| pieces[..count].concat() == first), "{first:?}");
            assert_eq!(first + &sequences.push(&bytes[at..]), pieces.concat());
        }
    }
}
