//! The person's messages: those that the model has got, and those that wait.

use harness_api::{Delivery, QueuedPrompt};

use super::printer::{Block, Folded, INDENT, Printer, fold_mark, row};
use crate::cost::counted;
use crate::draw::{self, Line, Size, style};

/// A message of more rows than this is folded, to its first and its last.
const MOST_ROWS: usize = 20;
const FIRST_ROWS: usize = 8;
const LAST_ROWS: usize = 4;
/// No more than this of either end is wrapped.
const END_BYTES: usize = 16_000;
const MOST_QUEUE_ROWS: usize = 4;

pub fn print(text: &str, images: usize, printer: &mut Printer) {
    let text = text.trim_end().trim_start_matches(['\n', '\r']);
    let marker = || Line::new("› ", style::ACCENT);
    let indent = || Line::new(INDENT, style::PLAIN);
    let start = &text[..text.floor_char_boundary(END_BYTES)];
    let mut rows = draw::paragraph(marker(), start, style::ACCENT, printer.width);
    if rows.len() > MOST_ROWS || start.len() < text.len() {
        let end = &text[text.ceil_char_boundary(text.len().saturating_sub(END_BYTES))..];
        let last = draw::paragraph(indent(), end, style::ACCENT, printer.width);
        let size = match text.lines().count() {
            lines if lines > MOST_ROWS => counted(lines, "line"),
            _ => counted(text.chars().count(), "character"),
        };
        rows.truncate(FIRST_ROWS);
        rows.push(fold_mark(&format!("{size} in all")));
        rows.extend_from_slice(&last[last.len().saturating_sub(LAST_ROWS)..]);
        printer.fold(marker().with("The whole message", style::DIM), Folded::Text(text.into()));
    }
    if images > 0 {
        let start = if rows.is_empty() { marker() } else { indent() };
        rows.push(start.with(&format!("[{}]", counted(images, "image")), style::DIM));
    }
    printer.print(Block::Other, rows);
}

pub fn queue_rows(queue: &[QueuedPrompt], room: Size) -> Vec<Line> {
    let most = room.rows.min(MOST_QUEUE_ROWS);
    let shown = if queue.len() > most { most.saturating_sub(1) } else { queue.len() };
    let (earlier, latest) = queue.split_at(queue.len() - shown);
    let count = format!("{INDENT}{} queued{}", earlier.len(), if latest.is_empty() { "" } else { " before these" });
    let count = (!earlier.is_empty() && most > 0).then(|| Line::new(&count, style::DIM));
    let waiting = |queued: &QueuedPrompt| {
        let label = if queued.delivery == Delivery::Steer { "Steering" } else { "Queued" };
        let mut start = Line::new(&format!("{INDENT}{label}: "), style::DIM);
        if !queued.images.is_empty() {
            start.push(&format!("[{}] ", counted(queued.images.len(), "image")), style::DIM);
        }
        row(start, queued.text.trim(), style::ACCENT, room.columns)
    };
    count.into_iter().chain(latest.iter().map(waiting)).collect()
}
