//! Markdown as lines, whole or as it streams. pulldown-cmark decides all structure. The scrollback cannot be changed,
//! so a stream keeps the source of the block that is open, parses that again as it grows, and gives out what is settled.

mod inline;
mod page;
mod renderer;
mod settled;
mod table;
#[cfg(test)]
mod tests;
mod tokens;
mod wrap;

use self::renderer::Renderer;
use self::settled::Settled;
use self::tokens::line_start;
use super::{Line, Size, style};

/// A line that has not ended is parsed again after this many bytes.
const STEP: usize = 128;
/// The source is parsed again only once one part in this many is new, so that all work grows in step with the text.
const NEW_PART: usize = 32;
/// In bytes. While more source than this is kept, such as one word or one quote, it is parsed again only when it has
/// doubled, and the live rows are its end as it was written.
const LONGEST_BLOCK: usize = 32 << 10;

pub fn render(text: &str, width: usize) -> Vec<Line> {
    let mut stream = Stream::default();
    let mut lines = stream.push(text, width);
    lines.extend(stream.finish(width));
    lines
}

/// A reply in flight. The lines that `push` and `finish` give are final, and together are what `render` gives.
#[derive(Default)]
pub struct Stream {
    renderer: Renderer,
    /// From the start of the open top-level block or item, without the settled part of its last block.
    source: String,
    /// The renderer has had the source up to here, which is kept only for the parser.
    drawn: usize,
    /// The bytes that have come since the source was parsed.
    unparsed: usize,
    /// The latest answer of `live`, as each key asks again.
    live: Option<(Size, Vec<Line>)>,
}

impl Stream {
    pub fn push(&mut self, text: &str, width: usize) -> Vec<Line> {
        self.live = None;
        self.renderer.page.width = width;
        // Going by characters makes the result the same wherever the chunks end.
        for next in text.chars() {
            // A carriage return ends no line, and is spelt out unless a line feed follows.
            if self.source.ends_with('\r') {
                self.source.pop();
                self.source.push_str(if next == '\n' { "" } else { "\\r" });
            }
            self.source.push(next);
            self.unparsed += next.len_utf8();
            let is_due = next == '\n' || next != '\r' && self.unparsed >= STEP;
            let part = if self.source.len() > LONGEST_BLOCK { 2 } else { NEW_PART };
            if is_due && self.unparsed * part >= self.source.len() {
                self.settle();
            }
        }
        self.renderer.page.take_lines()
    }

    /// The rows of what is not final yet, or the last of them that fit.
    pub fn live(&mut self, size: Size) -> Vec<Line> {
        if let Some((_, rows)) = self.live.as_ref().filter(|(drawn_at, _)| *drawn_at == size) {
            return rows.clone();
        }
        let mut rows: Vec<Line> =
            self.preview(size.columns).into_iter().flat_map(|line| line.rows(size.columns)).collect();
        rows.drain(..rows.len().saturating_sub(size.rows));
        self.live = Some((size, rows.clone()));
        rows
    }

    pub fn finish(self, width: usize) -> Vec<Line> {
        let source = self.source.trim_end_matches('\r');
        self.renderer.finish(source, &tokens::parse(source), self.drawn, width)
    }

    /// Draws what can no longer change, and forgets the source that the parser does not need for the rest.
    fn settle(&mut self) {
        self.unparsed = 0;
        let tokens = tokens::parse(&self.source);
        let Some(Settled { restart, spent, filler }) = settled::find(&self.source, &tokens) else { return };
        if spent.end > self.drawn {
            self.renderer.draw(&self.source, &tokens, self.drawn..spent.end);
            self.source.replace_range(spent.clone(), filler);
            self.source.drain(..restart);
            self.drawn = spent.start + filler.len() - restart;
        }
    }

    fn preview(&self, width: usize) -> Vec<Line> {
        let source = self.source.trim_end_matches('\r');
        if source.len() > LONGEST_BLOCK {
            // Leaving out whole rows keeps the others in their places.
            let start = source.len() - LONGEST_BLOCK;
            let start = source.floor_char_boundary(start - start % width.max(1));
            return super::lines(&source[start.max(self.drawn)..], style::PLAIN);
        }
        let is_in_code = settled::is_in_code(source, &tokens::parse(source));
        let (ended, open) = source.split_at(line_start(source, source.len()).max(self.drawn));
        // Marks alone may yet become a list, a rule, a table or a fence.
        let marks = if is_in_code { " \t>`~" } else { " \t>`~#*_=+-|:[].)0123456789" };
        let source = match open.replace("[x", "").chars().all(|mark| marks.contains(mark)) {
            true => ended.into(),
            false if is_in_code => source.into(),
            false => format!("{ended}{}", closed(open)),
        };
        let tokens = tokens::parse(&source);
        let mut lines = self.renderer.clone().finish(&source, &tokens, self.drawn, width);
        // The fence that would close it has not come.
        lines.pop_if(|_| settled::is_in_code(&source, &tokens));
        lines
    }
}

/// A line as it will probably look, so that `**bo` is bold at once and does not move when its end comes.
fn closed(line: &str) -> String {
    let is_in_code = line.matches('`').count() % 2 == 1 && !line.ends_with('`');
    let line = if is_in_code { line } else { line.trim_end_matches(['*', '_', '~', '\\', ' ']) };
    let is_bold = line.split('`').step_by(2).flat_map(|prose| prose.matches("**")).count() % 2 == 1;
    format!("{line}{}{}", if is_in_code { "`" } else { "" }, if is_bold { "**" } else { "" })
}
