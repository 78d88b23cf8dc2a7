//! One line of styled text. All text enters through [`Line::push`], which takes away its power over the terminal.

use base::terminal::inert;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::style::{self, Style};

const TAB_STOP: usize = 4;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    spans: Vec<(String, Style)>,
    width: usize,
    /// How many tabs it began with. The spans have spaces for them.
    tabs: usize,
}

/// What a reader takes for one character.
#[derive(Clone, Copy)]
struct Cell<'a> {
    text: &'a str,
    style: Style,
    width: usize,
}

impl Line {
    pub fn new(text: &str, style: Style) -> Self {
        Self::default().with(text, style)
    }

    pub fn with(mut self, text: &str, style: Style) -> Self {
        self.push(text, style);
        self
    }

    /// Control characters are spelt out, a line break becomes `↵`, and a tab becomes spaces.
    pub fn push(&mut self, text: &str, style: Style) {
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return self.add(text, style, text.len());
        }
        for (at, part) in inert(text).replace('\n', "↵").split('\t').enumerate() {
            let spaces = if at == 0 { 0 } else { TAB_STOP - self.width % TAB_STOP };
            self.tabs += usize::from(at > 0 && self.is_only_tabs());
            self.add(&" ".repeat(spaces), style, spaces);
            self.add(part, style, part.graphemes(true).map(str::width).sum());
        }
    }

    pub fn then(mut self, after: Line) -> Self {
        if self.is_empty() {
            return after;
        }
        after.spans.iter().for_each(|(text, style)| self.add(text, *style, 0));
        self.width += after.width;
        self
    }

    /// In cells.
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub fn spans(&self) -> impl Iterator<Item = (&str, Style)> {
        self.spans.iter().map(|(text, style)| (text.as_str(), *style))
    }

    /// Those that it begins with. A finished line keeps them, as a Makefile that is copied needs them.
    pub fn tabs(&self) -> usize {
        self.tabs
    }

    pub fn spans_after_tabs(&self) -> impl Iterator<Item = (&str, Style)> {
        let rest = self.spans().scan(self.tabs * TAB_STOP, |spaces, (text, style)| {
            let skipped = text.len().min(*spaces);
            *spaces -= skipped;
            Some((&text[skipped..], style))
        });
        rest.filter(|(text, _)| !text.is_empty())
    }

    pub fn text(&self) -> String {
        self.spans().map(|(text, _)| text).collect()
    }

    /// One row, which ends in `…` if the line is wider.
    pub fn cut(self, width: usize) -> Line {
        if self.width <= width {
            return self;
        }
        let mut row = Line::default();
        let mut style = Style::new();
        for cell in self.cells() {
            style = cell.style;
            if row.width + cell.width >= width {
                break;
            }
            row.add_cell(cell);
        }
        if width > 0 { row.with("…", style) } else { row }
    }

    /// The rows into which a terminal would break it.
    pub fn rows(self, width: usize) -> Vec<Line> {
        self.break_into(width, &Line::default(), false)
    }

    /// Rows that break between words where they can. Each but the first begins with `indent`.
    pub fn wrap(self, width: usize, indent: &Line) -> Vec<Line> {
        self.break_into(width, indent, true)
    }

    fn break_into(self, width: usize, indent: &Line, at_words: bool) -> Vec<Line> {
        if self.width <= width {
            return vec![self];
        }
        let indent = if indent.width * 2 > width { &Line::default() } else { indent };
        let cells: Vec<Cell> = self.cells().collect();
        let mut rest = cells.as_slice();
        let mut rows = Vec::new();
        while !rest.is_empty() {
            let mut row = if rows.is_empty() { Line::default() } else { indent.clone() };
            let mut end = fitting(rest, width.saturating_sub(row.width));
            if at_words && end < rest.len() {
                // A break within the first row's own marker would leave that alone on its row.
                let least = if rows.is_empty() { fitting(rest, indent.width) } else { 0 };
                end = (least + 1..=end).rev().find(|at| may_break(&rest[at - 1], &rest[*at])).unwrap_or(end);
            }
            let (taken, left) = rest.split_at(end);
            let is_kept = |cell: &Cell| !at_words || cell.text != " ";
            let last = taken.iter().rposition(is_kept).map_or(0, |at| at + 1);
            taken[..last].iter().for_each(|cell| row.add_cell(*cell));
            rest = &left[left.iter().position(is_kept).unwrap_or(left.len())..];
            rows.push(row);
        }
        rows
    }

    fn is_only_tabs(&self) -> bool {
        self.width == self.tabs * TAB_STOP && self.spans_after_tabs().next().is_none()
    }

    fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        self.spans()
            .flat_map(|(text, style)| text.graphemes(true).map(move |text| Cell { text, style, width: text.width() }))
    }

    fn add_cell(&mut self, cell: Cell) {
        self.add(cell.text, cell.style, cell.width);
    }

    fn add(&mut self, text: &str, style: Style, width: usize) {
        self.width += width;
        match self.spans.last_mut() {
            Some((last, same)) if *same == style => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.spans.push((text.into(), style)),
        }
    }
}

/// How many of the cells fit, and at least one.
fn fitting(cells: &[Cell], room: usize) -> usize {
    let ends = cells.iter().scan(0, |end, cell| {
        *end += cell.width;
        Some(*end)
    });
    ends.take_while(|end| *end <= room).count().max(1)
}

/// Chinese and Japanese have no spaces, and may break after any character.
fn may_break(before: &Cell, after: &Cell) -> bool {
    before.text == " " || after.text == " " || before.width > 1
}

/// A line for each line of the text, left for the terminal to wrap, so that it is copied whole.
pub fn lines(text: &str, style: Style) -> Vec<Line> {
    text.lines().map(|line| Line::new(line, style)).collect()
}

/// Text after a marker such as `! `, wrapped between words and indented by the marker's width.
pub fn paragraph(marker: Line, text: &str, style: Style, width: usize) -> Vec<Line> {
    let indent = Line::new(&" ".repeat(marker.width), Style::new());
    let starts = std::iter::once(marker).chain(std::iter::repeat(indent.clone()));
    starts.zip(text.lines()).flat_map(|(start, line)| start.with(line, style).wrap(width, &indent)).collect()
}

/// What went wrong, after a red mark.
pub fn failure(text: &str, width: usize) -> Vec<Line> {
    paragraph(Line::new("! ", style::BAD), text, style::PLAIN, width)
}

#[cfg(test)]
mod tests {
    use super::super::style::{DIM, PLAIN};
    use super::*;

    fn texts(lines: Vec<Line>) -> Vec<String> {
        lines.iter().map(Line::text).collect()
    }

    #[test]
    fn no_text_keeps_its_power_over_the_terminal() {
        let line = Line::new("a\tb\x1b[2J\u{9b}\r\u{202e}\nc", PLAIN);
        assert_eq!(line.text(), "a   b\\u{1b}[2J\\u{9b}\\r\\u{202e}↵c");
        assert_eq!(line.width(), line.text().chars().count());
    }

    #[test]
    fn wide_and_combining_characters_are_never_parted() {
        let line = || Line::new("e\u{301}日本", PLAIN).with("語x", DIM);
        assert_eq!(line().width(), 8);
        assert_eq!(texts(line().rows(4)), ["e\u{301}日", "本語", "x"]);
        assert_eq!(line().cut(5).text(), "e\u{301}日…");
    }

    #[test]
    fn a_paragraph_breaks_between_words_under_its_marker() {
        let wrapped = paragraph(Line::new("! ", DIM), "one two three\nabcdefghijklm", PLAIN, 9);
        assert_eq!(texts(wrapped), ["! one two", "  three", "  abcdefg", "  hijklm"]);
    }

    #[test]
    fn rows_fit_any_width_and_lose_only_spaces() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let pieces = ["a", "word", " ", "  ", "日", "e\u{301}", "👍"];
            let text: String = (0..random.usize(..40)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let width = random.usize(2..20);
            let rows = Line::new(&text, PLAIN).wrap(width, &Line::default());
            assert!(rows.iter().all(|row| row.width() <= width), "{text:?} at {width}");
            assert_eq!(texts(rows).concat().replace(' ', ""), text.replace(' ', ""));
        }
    }
}
