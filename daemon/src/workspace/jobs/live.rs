//! Shows a command's output to clients while its call runs, and thins a flood.

use std::time::{Duration, Instant};

/// So many bytes are shown in each span.
const MOST_BYTES: usize = 128 << 10;
const SPAN: Duration = Duration::from_millis(200);

/// Takes the offset and the text of new output.
pub type Show = Box<dyn Fn(u64, &str) + Send>;

pub struct LiveOutput {
    show: Show,
    /// It counts what was not shown too, so that a client can tell where something is missing.
    offset: u64,
    span_began: Instant,
    bytes_in_span: usize,
}

impl LiveOutput {
    pub fn new(show: Show) -> Self {
        Self { show, offset: 0, span_began: Instant::now(), bytes_in_span: 0 }
    }

    pub fn push(&mut self, text: &str) {
        if self.span_began.elapsed() > SPAN {
            self.span_began = Instant::now();
            self.bytes_in_span = 0;
        }
        if !text.is_empty() && self.bytes_in_span < MOST_BYTES {
            (self.show)(self.offset, text);
        }
        self.bytes_in_span += text.len();
        self.offset += text.len() as u64;
    }
}
