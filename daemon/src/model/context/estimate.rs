//! Counts tokens without a tokenizer: a guess from the kinds of byte, corrected by what the endpoint reports.

use std::borrow::Cow;

use session_store::record::Reply;

/// What the role and the markers around a message cost.
pub const MESSAGE_TOKENS: u64 = 5;
pub const IMAGE_TOKENS: u64 = 1200;
/// Weights are in twelfths of a token.
const UNIT: u64 = 12;

#[derive(Clone, Copy, Debug, Default, derive_more::Add, derive_more::AddAssign)]
pub struct Size {
    pub certain: u64,
    /// Images and reasoning, which endpoints count in very different ways.
    pub doubtful: u64,
}

impl Size {
    pub fn of(text: &str, images: usize) -> Self {
        Self { certain: MESSAGE_TOKENS + tokens(text), doubtful: images as u64 * IMAGE_TOKENS }
    }

    pub fn of_reply(reply: &Reply) -> Self {
        let calls = reply.calls.iter().map(|call| MESSAGE_TOKENS + tokens(&call.name) + tokens(&call.arguments));
        Self { certain: MESSAGE_TOKENS + tokens(&reply.text) + calls.sum::<u64>(), doubtful: tokens(&reply.reasoning) }
    }

    pub fn total(self) -> u64 {
        self.certain + self.doubtful
    }
}

/// What the last believable report says about the guess.
#[derive(Clone, Copy, Debug)]
pub struct Correction {
    guessed: u64,
    reported: u64,
    /// Real tokens for each guessed one.
    scale: f64,
}

impl Default for Correction {
    fn default() -> Self {
        Self { guessed: 0, reported: 0, scale: 1.0 }
    }
}

impl Correction {
    /// A report far below the guess comes from an endpoint that truncates or does not count, and is ignored.
    pub fn report(&mut self, guess: Size, reported: u64) {
        if reported > 0 && reported >= guess.certain / 2 {
            let scale = (reported as f64 / guess.total().max(1) as f64).clamp(0.5, 2.0);
            *self = Self { guessed: guess.total(), reported, scale };
        }
    }

    /// The reported request is no longer a prefix, so only the scale still holds.
    pub fn keep_scale(&mut self) {
        *self = Self { scale: self.scale, ..Self::default() };
    }

    pub fn real(self, guess: u64) -> u64 {
        (self.reported as f64 + (guess as f64 - self.guessed as f64) * self.scale) as u64
    }

    /// How many guessed tokens fit into so many real ones.
    pub fn guessed(self, real: u64) -> u64 {
        (real as f64 / self.scale) as u64
    }
}

pub fn tokens(text: &str) -> u64 {
    text.bytes().map(weight).sum::<u64>().div_ceil(UNIT)
}

/// For an endpoint that reports no usage.
pub fn reply_tokens(reply: &Reply) -> u64 {
    Size::of_reply(reply).total()
}

/// The text if it is within `limit` tokens, else its start and its end.
pub fn clip(text: &str, limit: u64) -> Cow<'_, str> {
    const GAP: &str = "… left out …";
    if tokens(text) <= limit {
        return text.into();
    }
    let room = limit.saturating_sub(tokens(GAP) + 2) * UNIT;
    let head_room = fitting(text.bytes(), room * 2 / 3);
    let tail_room = fitting(text.bytes().rev(), room / 3);
    base::text::elide((text, head_room), (text, tail_room), |_, _| GAP.into()).into()
}

fn fitting(bytes: impl Iterator<Item = u8>, room: u64) -> usize {
    let mut used = 0;
    bytes
        .take_while(|byte| {
            used += weight(*byte);
            used <= room
        })
        .count()
}

fn weight(byte: u8) -> u64 {
    match byte {
        b' ' => 1,
        b'a'..=b'z' | b'A'..=b'Z' => 3,
        0x80.. => 4,
        _ => 6,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size(certain: u64) -> Size {
        Size { certain, doubtful: 0 }
    }

    #[test]
    fn a_report_is_exact_for_its_request_and_scales_what_follows() {
        let mut correction = Correction::default();
        correction.report(size(1000), 1500);
        assert_eq!([correction.real(1000), correction.real(1100)], [1500, 1650]);
        correction.keep_scale();
        assert_eq!(correction.real(200), 300);
    }

    #[test]
    fn zeros_and_truncated_counts_are_not_believed() {
        let mut correction = Correction::default();
        correction.report(size(20_000), 0);
        correction.report(size(20_000), 4096);
        assert_eq!(correction.real(20_000), 20_000);
    }

    #[test]
    fn clipping_keeps_both_ends_and_whole_characters() {
        let text = format!("start {} end", "那里🙂".repeat(500));
        for limit in 30..60 {
            let clipped = clip(&text, limit);
            assert!(clipped.starts_with("start") && clipped.ends_with("end") && tokens(&clipped) <= limit);
        }
    }
}
