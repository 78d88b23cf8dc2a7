//! Works out the bytes that turn one frame into the next. A frame is finished lines, which go to the scrollback and are
//! never touched again, and a view below them. The cursor moves only relative to itself, so nothing is asked of the terminal.

use std::fmt::Write;

use crate::draw::style::Style;
use crate::draw::{Cursor, Line, Size, View};

/// The terminal shows a frame only once it is whole.
const BEGIN: &str = "\x1b[?2026h\x1b[?25l";
const END: &str = "\x1b[?2026l";
pub const SHOW_CURSOR: &str = "\x1b[?25h";
const ERASE_ROW: &str = "\x1b[2K";
const ERASE_RIGHT: &str = "\x1b[K";
/// tmux takes an erasing from the top left corner for a clearing, and copies the screen to the scrollback first.
const ERASE_BELOW: &str = "\x1b[2K\x1b[C\x1b[J\r";
/// A terminal may take a character for wider than it is thought to be, and that must not add a row to the view.
const NO_WRAP: &str = "\x1b[?7l";
const WRAP: &str = "\x1b[?7h";

/// Which rows a terminal wraps anew when it is narrowed. It cuts the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reflow {
    All,
    NotTheCursors,
    None,
}

impl Reflow {
    /// To take too few for wrapped leaves an old row of the view behind, and too many erases a finished line. So a name
    /// that several terminals go by stands for the one that wraps least, such as xterm.js for `xterm-256color`.
    pub fn of(term: &str, is_within_xterm: bool) -> Self {
        match term.split(['-', '.']).next().unwrap_or_default() {
            "xterm" if is_within_xterm || term == "xterm" => Self::None,
            "linux" | "vt100" | "vt102" | "vt220" | "st" | "putty" | "rxvt" => Self::None,
            _ if term == "xterm-256color" || term.is_empty() => Self::NotTheCursors,
            _ => Self::All,
        }
    }
}

pub struct Painter {
    colors: bool,
    reflow: Reflow,
    size: Size,
    /// Also if it has come back to the same size.
    is_resized: bool,
    /// The rows of the view on the screen. There is always one, for the cursor to be in.
    drawn: Vec<Line>,
    cursor: Cursor,
    is_cursor_shown: bool,
}

impl Painter {
    pub fn new(size: Size, colors: bool, reflow: Reflow) -> Self {
        let drawn = vec![Line::default()];
        Self { colors, reflow, size, is_resized: false, drawn, cursor: Cursor::default(), is_cursor_shown: true }
    }

    pub fn note_resized(&mut self) {
        self.is_resized = true;
    }

    /// Empty if nothing has changed.
    pub fn paint(&mut self, finished: &[Line], view: View, size: Size) -> String {
        let is_resized = self.is_resized || size != self.size;
        let mut out = String::from(BEGIN);
        if is_resized {
            self.erase_resized(size, &mut out);
        }
        let is_cursor_shown = view.cursor.is_some();
        let (rows, cursor) = self.fit(finished, view);
        let is_same = rows == self.drawn && cursor == self.cursor && is_cursor_shown == self.is_cursor_shown;
        if is_same && finished.is_empty() && !is_resized {
            return String::new();
        }
        let old = std::mem::take(&mut self.drawn);
        let kept = if finished.is_empty() { old.as_slice() } else { &[] };
        self.write_finished(finished, &mut out);
        out.push_str(NO_WRAP);
        for (at, row) in rows.iter().enumerate().filter(|(at, row)| kept.get(*at) != Some(*row)) {
            self.go_to_row(at, &mut out);
            out.push_str(ERASE_ROW);
            self.write_spans(row.spans(), &mut out);
        }
        if old.len() > finished.len() + rows.len() {
            self.go_to_row(rows.len(), &mut out);
            out.push_str(ERASE_BELOW);
        }
        self.go_to_row(cursor.row, &mut out);
        write!(out, "\x1b[{}G{WRAP}{}{END}", cursor.column + 1, if is_cursor_shown { SHOW_CURSOR } else { "" }).ok();
        self.drawn = rows;
        self.cursor = cursor;
        self.is_cursor_shown = is_cursor_shown;
        out
    }

    /// Finished lines on a terminal that others write to as well.
    pub fn plain(&self, finished: &[Line]) -> String {
        let mut out = String::new();
        for line in finished {
            out.push_str(ERASE_RIGHT);
            self.write_whole(line, &mut out);
        }
        out
    }

    /// A row that left the screen could not be drawn again, so the view is cut to it, around the cursor.
    fn fit(&self, finished: &[Line], View { mut lines, mut cursor, gap }: View) -> (Vec<Line>, Cursor) {
        let Size { columns, rows } = self.size;
        if let Some(at) = gap {
            let filled: usize = finished.iter().map(|line| rows_of(line, columns)).sum();
            let missing = self.drawn.len().saturating_sub(filled + lines.len());
            lines.splice(at..at, vec![Line::default(); missing]);
            cursor.iter_mut().filter(|cursor| cursor.row >= at).for_each(|cursor| cursor.row += missing);
        }
        if lines.is_empty() {
            lines.push(Line::default());
        }
        let top = lines.len().saturating_sub(rows).min(cursor.map_or(usize::MAX, |cursor| cursor.row));
        // A hidden cursor waits at the top, where no resize can move it from the view's start.
        let cursor = cursor.map(|at| Cursor { row: at.row - top, column: at.column.min(columns - 1) });
        (lines.into_iter().skip(top).take(rows).map(|line| line.cut(columns)).collect(), cursor.unwrap_or_default())
    }

    /// The terminal has wrapped the rows that became too wide, and so moved the cursor down.
    fn erase_resized(&mut self, size: Size, out: &mut String) {
        let above: usize = self.drawn[..self.cursor.row].iter().map(|row| rows_of(row, size.columns)).sum();
        let own_rows = rows_of(&self.drawn[self.cursor.row], size.columns);
        self.cursor.row = match self.reflow {
            Reflow::All => above + (self.cursor.column / size.columns).min(own_rows - 1),
            Reflow::NotTheCursors => above,
            Reflow::None => self.cursor.row,
        };
        self.go_to_row(0, out);
        out.push_str(ERASE_BELOW);
        *self = Self::new(size, self.colors, self.reflow);
    }

    fn write_finished(&mut self, finished: &[Line], out: &mut String) {
        for line in finished {
            self.go_to_row(0, out);
            // A line that the terminal wraps runs on into the rows below. None takes more cells than it has bytes.
            let most_cells: usize = line.spans().map(|(text, _)| text.len()).sum();
            let may_wrap = most_cells + 2 > self.size.columns || line.tabs() > 0;
            out.push_str(if may_wrap { ERASE_BELOW } else { ERASE_ROW });
            self.write_whole(line, out);
        }
    }

    fn write_whole(&self, line: &Line, out: &mut String) {
        out.push_str(&"\t".repeat(line.tabs()));
        self.write_spans(line.spans_after_tabs(), out);
        out.push_str("\r\n");
    }

    /// Goes down by line feeds, which scroll at the screen's end.
    fn go_to_row(&mut self, row: usize, out: &mut String) {
        out.push('\r');
        match self.cursor.row.checked_sub(row) {
            Some(0) => {}
            Some(up) => out.push_str(&format!("\x1b[{up}A")),
            None => out.push_str(&"\n".repeat(row - self.cursor.row)),
        }
        self.cursor = Cursor { row, column: 0 };
    }

    fn write_spans<'a>(&self, spans: impl Iterator<Item = (&'a str, Style)>, out: &mut String) {
        for (text, style) in spans {
            let style = if self.colors { style } else { Style::new().effects(style.get_effects()) };
            write!(out, "{style}{text}{style:#}").ok();
        }
    }
}

fn rows_of(line: &Line, columns: usize) -> usize {
    if line.width() <= columns { 1 } else { line.clone().rows(columns).len() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::draw::style::{BAD, PLAIN};

    const SIZE: Size = Size { columns: 12, rows: 6 };

    fn terminal() -> vt100::Parser {
        let [rows, columns] = [SIZE.rows, SIZE.columns].map(|cells| (cells as u16).try_into().unwrap());
        vt100::Parser::new(rows, columns, 1000)
    }

    fn view(rows: &[&str]) -> View {
        View::of(rows.iter().map(|row| Line::new(row, PLAIN)).collect())
    }

    /// The scrollback and the screen, as rows.
    fn shown(terminal: &mut vt100::Parser) -> Vec<String> {
        let screen = terminal.screen_mut();
        screen.set_scrollback(usize::MAX);
        let mut rows = Vec::new();
        for back in (1..=screen.scrollback()).rev() {
            screen.set_scrollback(back);
            rows.extend(screen.rows(0, 99).next());
        }
        screen.set_scrollback(0);
        rows.extend(screen.rows(0, 99));
        rows.join("\n").trim_end().lines().map(|row| row.trim_end().into()).collect()
    }

    #[test]
    fn the_terminal_holds_each_finished_line_once_and_then_the_latest_view() {
        let mut random = fastrand::Rng::with_seed(21);
        let mut some = |most_lines: usize, most_width: usize| -> Vec<Line> {
            let count = random.usize(..=most_lines);
            let mut line = || Line::new(&random.lowercase().to_string().repeat(random.usize(1..=most_width)), PLAIN);
            (0..count).map(|_| line()).collect()
        };
        let mut terminal = terminal();
        let mut painter = Painter::new(SIZE, true, Reflow::All);
        let mut expected = Vec::new();
        for _ in 0..100 {
            let finished = some(2, 30);
            let live = some(8, 12);
            expected.extend(finished.iter().flat_map(|line| line.clone().rows(12)));
            terminal.process(painter.paint(&finished, View::of(live.clone()), SIZE).as_bytes());
            let all = expected.iter().chain(&live[live.len().saturating_sub(6)..]);
            assert_eq!(shown(&mut terminal), all.map(Line::text).collect::<Vec<_>>());
        }
    }

    #[test]
    fn only_the_rows_that_changed_are_written() {
        let mut painter = Painter::new(SIZE, true, Reflow::All);
        painter.paint(&[], view(&["first", "second"]), SIZE);
        let bytes = painter.paint(&[], view(&["first", "other"]), SIZE);
        assert!(bytes.contains("other") && !bytes.contains("first"), "{bytes:?}");
        assert_eq!(painter.paint(&[], view(&["first", "other"]), SIZE), "");
    }

    #[test]
    fn a_gap_keeps_the_editor_in_its_row() {
        let mut terminal = terminal();
        let mut painter = Painter::new(SIZE, true, Reflow::All);
        terminal.process(painter.paint(&[], view(&["a", "b", "c", "editor"]), SIZE).as_bytes());
        let shorter = View { gap: Some(0), ..view(&["editor"]) };
        terminal.process(painter.paint(&[Line::new("done", PLAIN)], shorter, SIZE).as_bytes());
        assert_eq!(shown(&mut terminal), ["done", "", "", "editor"]);
    }

    #[test]
    fn narrowing_a_terminal_that_cuts_its_rows_erases_no_finished_line() {
        let mut terminal = terminal();
        let mut painter = Painter::new(SIZE, true, Reflow::of("xterm-256color", true));
        let live = || View { cursor: Some(Cursor { row: 1, column: 9 }), ..view(&["a long row", "the editor"]) };
        terminal.process(painter.paint(&[Line::new("one", PLAIN), Line::new("two", PLAIN)], live(), SIZE).as_bytes());
        terminal.screen_mut().set_size(6.try_into().unwrap(), 5.try_into().unwrap());
        terminal.process(painter.paint(&[], live(), Size { columns: 5, rows: 6 }).as_bytes());
        assert_eq!(shown(&mut terminal), ["one", "two", "a lo…", "the …"]);
    }

    #[test]
    fn a_finished_line_keeps_the_tabs_that_it_begins_with() {
        let lines = [Line::new("\t", PLAIN).with("\tcc", PLAIN), Line::new("+", PLAIN).then(Line::new("\tcc", PLAIN))];
        let bytes = Painter::new(SIZE, true, Reflow::All).paint(&lines, View::default(), SIZE);
        assert!(bytes.contains("\r\t\tcc\r\n") && bytes.contains("+    cc\r\n"), "{bytes:?}");
    }

    #[test]
    fn without_colours_only_the_emphasis_is_left() {
        let bytes = Painter::new(SIZE, false, Reflow::All).paint(&[Line::new("x", BAD.bold())], View::default(), SIZE);
        assert!(bytes.contains("\x1b[1mx\x1b[0m") && !bytes.contains("31m"), "{bytes:?}");
    }
}
