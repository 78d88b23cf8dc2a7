//! Masks text that arrives in pieces. The pieces that come out add up to the masked whole, wherever the text was
//! split, and only what may be the start of a secret is held back.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Found, Masked, Masker, scan};

/// A command may write a `.env` file and then print it, so the files are looked at again, at most this often.
const REFRESH_EVERY: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Stream {
    masker: Arc<Masker>,
    /// A little of what has gone out, then from `held` on what has not.
    text: String,
    held: usize,
    refreshed: Option<Instant>,
}

impl Stream {
    pub(super) fn new(masker: Arc<Masker>) -> Self {
        Self { masker, text: String::new(), held: 0, refreshed: None }
    }

    pub fn push(&mut self, more: &str) -> Masked {
        if self.refreshed.is_none_or(|at| at.elapsed() >= REFRESH_EVERY) {
            self.masker.refresh();
            self.refreshed = Some(Instant::now());
        }
        self.text.push_str(more);
        self.release(true)
    }

    /// Gives out what was held back.
    pub fn finish(&mut self) -> Masked {
        self.release(false)
    }

    fn release(&mut self, open: bool) -> Masked {
        let vault = &self.masker.vault;
        let text = self.text.as_bytes();
        let known = vault.known.read();
        let (spans, settled) = if open {
            let scan = scan::so_far(text, self.held, &known);
            (scan.spans, scan.settled)
        } else {
            (scan::whole(text, self.held, &known), text.len())
        };
        drop(known);
        let mut masked = Masked::default();
        Found { vault, text: &self.text, spans }.show(self.held..settled, &mut masked);
        let gone = self.text.floor_char_boundary(settled.saturating_sub(scan::LOOK_BEHIND));
        self.text.drain(..gone);
        self.held = settled - gone;
        masked
    }
}
