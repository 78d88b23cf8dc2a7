//! Turns what a command writes into a pipe, split anywhere, into text without terminal control.

use std::borrow::Cow;

use anstream::adapter::StripBytes;

/// One piece of output.
pub struct Cleaned {
    /// Every line in it ends in a line feed, so that a carriage return hides nothing from the filter, the masker or the model.
    pub text: String,
    pub returns: Returns,
}

/// Where a piece of output had carriage returns, with which a progress bar draws its line again.
#[derive(Default)]
pub struct Returns {
    /// The character that ended each line. It is empty if all were line feeds.
    line_ends: Vec<char>,
    /// The piece began with the line feed to a carriage return that ended the piece before.
    pub completes_line: bool,
}

impl Returns {
    /// The piece for a live view, given what the filter and the masker have made of it. If they have held lines back or
    /// replaced them, the lines cannot be matched, and all end in line feeds.
    pub fn put_back<'a>(&self, masked: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(masked);
        if self.fits(masked) {
            let mut ends = self.line_ends.iter().copied();
            text = masked.chars().map(|c| if c == '\n' { ends.next().unwrap_or(c) } else { c }).collect();
        }
        if self.completes_line {
            text.to_mut().insert(0, '\n');
        }
        text
    }

    /// The offsets of the line feeds in such a piece that stand for carriage returns.
    pub fn offsets_in(&self, masked: &str) -> Vec<usize> {
        if !self.fits(masked) {
            return Vec::new();
        }
        let ends = masked.match_indices('\n').zip(&self.line_ends);
        ends.filter(|(_, end)| **end == '\r').map(|((offset, _), _)| offset).collect()
    }

    fn fits(&self, masked: &str) -> bool {
        !self.line_ends.is_empty() && masked.matches('\n').count() == self.line_ends.len()
    }
}

pub struct Cleaner {
    decoder: encoding_rs::Decoder,
    stripper: StripBytes,
    after_return: bool,
}

impl Default for Cleaner {
    fn default() -> Self {
        Self {
            decoder: encoding_rs::UTF_8.new_decoder_with_bom_removal(),
            stripper: StripBytes::new(),
            after_return: false,
        }
    }
}

impl Cleaner {
    pub fn push(&mut self, bytes: &[u8]) -> Cleaned {
        let mut decoded = String::with_capacity(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let (_all_fits, ..) = self.decoder.decode_to_string(bytes, &mut decoded, false);
        // Most output needs nothing, and finding that out is several times as quick.
        if !self.after_return && self.stripper == StripBytes::new() && !has_control(decoded.as_bytes()) {
            return Cleaned { text: decoded, returns: Returns::default() };
        }
        let stripped = self.stripper.strip_next(decoded.as_bytes()).collect::<Vec<_>>().concat();
        let text = String::from_utf8_lossy(&stripped);
        let completes_line = self.after_return && text.starts_with('\n');
        self.after_return = text.ends_with('\r') || self.after_return && text.is_empty();
        let text = text[usize::from(completes_line)..].replace("\r\n", "\n");
        let is_line_end = |c: &char| matches!(c, '\r' | '\n');
        let line_ends = if text.contains('\r') { text.chars().filter(is_line_end).collect() } else { Vec::new() };
        Cleaned { text: text.replace('\r', "\n"), returns: Returns { line_ends, completes_line } }
    }
}

/// Whether there is an ASCII control character other than a tab or a line feed. Looks at eight bytes at once.
fn has_control(bytes: &[u8]) -> bool {
    const EACH: u64 = u64::MAX / 0xff;
    let holds_one = |word: &[u8; 8]| {
        let word = u64::from_ne_bytes(*word);
        // Sets the top bit of each byte whose other bits are worth `least` or more.
        let from = |least: u64| (word & (EACH * 0x7f)) + EACH * (0x80 - least);
        (!from(0x09) | (from(0x0b) & !from(0x20)) | from(0x7f)) & !word & (EACH * 0x80) != 0
    };
    let (words, rest) = bytes.as_chunks();
    let mut last = [b' '; 8];
    last[..rest.len()].copy_from_slice(rest);
    words.iter().any(holds_one) || holds_one(&last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_split_at_any_byte_is_cleaned_alike() {
        let bytes = b"\x1b[1;31mr\xc3\xb6d\x1b[0m\ta\r\n\x1b]0;title\x0750%\r100%\xff\0\n";
        for at in 0..bytes.len() {
            let mut cleaner = Cleaner::default();
            assert_eq!(
                cleaner.push(&bytes[..at]).text + &cleaner.push(&bytes[at..]).text,
                "röd\ta\n50%\n100%\u{fffd}\n",
                "at {at}"
            );
        }
    }

    #[test]
    fn a_control_character_is_noticed_at_any_place_beside_any_text() {
        for (byte, around) in (0..=u8::MAX).flat_map(|byte| b"\t\n ~\x80\xff".map(|around| (byte, around))) {
            let expected = byte.is_ascii_control() && !matches!(byte, b'\n' | b'\t');
            for at in 0..19 {
                let mut bytes = [around; 19];
                bytes[at] = byte;
                assert_eq!(has_control(&bytes), expected, "{bytes:?}");
            }
        }
    }

    #[test]
    fn a_live_view_gets_the_carriage_returns_wherever_the_output_is_split() {
        let bytes = b"a\r\n10%\r50%\r100%\r\nb\n";
        for at in 0..bytes.len() {
            let mut cleaner = Cleaner::default();
            let pieces = [&bytes[..at], &bytes[at..]].map(|piece| cleaner.push(piece));
            let shown: String = pieces.iter().map(|piece| piece.returns.put_back(&piece.text)).collect();
            assert_eq!(shown.replace("\r\n", "\n"), "a\n10%\r50%\r100%\nb\n", "at {at}");
        }
    }
}
