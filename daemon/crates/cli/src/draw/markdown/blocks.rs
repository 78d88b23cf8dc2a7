//! Takes the source a line at a time, keeps the one block that is open, and puts on the page what can no longer change.

use super::page::Page;
use super::syntax::{self, CODE_INDENT, Container, Fence, Kind};
use super::table::Table;
use super::wrap::wrap;
use super::{LONGEST_PIECE, inline, unclosed};
use crate::draw::Line;
use crate::draw::highlight::Highlighter;
use crate::draw::style::{DIM, PLAIN, STRONG};

/// In bytes. Prose waits no longer than this for the end of its emphasis, code or link.
const MOST_UNCLOSED: usize = 600;
/// Indented code is marked as if it were fenced.
const FENCE: &str = "```";
const RULE: &str = "────────";

#[derive(Clone, Default)]
pub struct Blocks {
    pub page: Page,
    open: Block,
    /// Pieces of the current line have been taken.
    is_within_line: bool,
}

#[derive(Clone, Default)]
enum Block {
    #[default]
    None,
    Paragraph(Paragraph),
    Table(Table),
    Fenced(Fence, Highlighter),
    Indented {
        /// These belong to the code only if more of it follows.
        blank_lines: usize,
    },
    Html,
}

#[derive(Clone, Default)]
struct Paragraph {
    /// The start of a row, which what is held goes on with.
    row: Line,
    /// The source that has not been drawn.
    held: String,
    /// Where the last line begins in that, unless it came in pieces.
    last_line: Option<usize>,
}

/// How a line stands to the containers that are open.
struct Start<'a> {
    /// How many of them it goes on with.
    kept: usize,
    /// Whether it is in the same containers as the line before.
    is_in_same: bool,
    /// The line after their marks.
    within: &'a str,
    opened: Vec<Container>,
    /// The line after the marks of the containers that it opens, too.
    rest: &'a str,
    kind: Kind,
}

impl Blocks {
    /// A whole line, or the last piece of one.
    pub fn take_line(&mut self, line: &str) {
        match &mut self.open {
            Block::Paragraph(paragraph) if std::mem::take(&mut self.is_within_line) => paragraph.held.push_str(line),
            _ => {
                let start = self.read(line);
                if !self.go_on(&start) {
                    self.begin(&start);
                }
            }
        }
    }

    /// A piece of a line that has not ended. False, and nothing is taken, unless the line is prose.
    pub fn take_piece(&mut self, piece: &str) -> bool {
        if !self.is_within_line && !self.is_prose(&self.read(piece)) {
            return false;
        }
        self.take_line(piece);
        if let Block::Paragraph(paragraph) = &mut self.open {
            self.is_within_line = true;
            paragraph.last_line = None;
            if paragraph.is_settled() {
                paragraph.draw_held(&mut self.page);
            }
        }
        true
    }

    pub fn finish(mut self) -> Vec<Line> {
        self.close();
        self.page.enter(0, &[]);
        self.page.take_lines()
    }

    /// What is held back and the unfinished `line`, as they will probably look.
    pub fn preview(mut self, line: &str) -> Vec<Line> {
        let is_undecided = match self.open {
            Block::Fenced(..) => line.chars().all(|mark| " \t>`~".contains(mark)),
            _ => !self.is_within_line && syntax::is_only_marks(line),
        };
        if !is_undecided {
            let start = self.read(line);
            let is_cell = matches!(self.open, Block::Table(_)) && start.kind == Kind::Text;
            let is_title = matches!(start.kind, Kind::Heading(_)) && !matches!(self.open, Block::Fenced(..));
            match !self.is_within_line && (is_cell || is_title) {
                true => self.take_line(&unclosed::closed(line)),
                false => self.take_line(line),
            }
        }
        match &mut self.open {
            Block::Fenced(..) | Block::Indented { .. } => return self.page.take_lines(),
            Block::Paragraph(paragraph) => {
                paragraph.held = unclosed::closed(&paragraph.held);
                if let Some(table) = paragraph.last_line().and_then(Table::expected) {
                    self.begin_table(table);
                }
            }
            _ => {}
        }
        self.close();
        self.page.take_lines()
    }

    fn read<'a>(&self, line: &'a str) -> Start<'a> {
        let mut within = line;
        let mut kept = 0;
        for container in self.page.containers() {
            let Some(rest) = container.continued(within) else { break };
            within = rest;
            kept += 1;
        }
        let is_in_all = kept == self.page.containers().len();
        let (opened, rest) = match self.open {
            Block::Fenced(..) if is_in_all => (Vec::new(), within),
            _ => syntax::opened(within, kept, is_in_all && matches!(self.open, Block::Paragraph(_))),
        };
        Start { kept, is_in_same: is_in_all && opened.is_empty(), within, opened, rest, kind: syntax::kind(rest) }
    }

    fn is_prose(&self, start: &Start) -> bool {
        let is_in_other = start.is_in_same && matches!(self.open, Block::Fenced(..) | Block::Table(_) | Block::Html);
        let may_be_table = start.rest.trim_start().starts_with('|') || start.rest.matches(" | ").count() > 1;
        start.kind == Kind::Text && !is_in_other && !may_be_table
    }

    /// False if the line is no part of the open block.
    fn go_on(&mut self, start: &Start) -> bool {
        let Start { within: line, kind, is_in_same, .. } = *start;
        match &mut self.open {
            Block::Paragraph(paragraph) => {
                let last_line = paragraph.last_line().filter(|_| is_in_same);
                if let Some(table) = last_line.and_then(|head| Table::begin(head, line)) {
                    self.begin_table(table);
                } else if let Some(level) = last_line.and(syntax::underline(line)) {
                    let title = paragraph.take_last_line();
                    self.close();
                    self.put_heading(&title, level);
                } else if start.opened.is_empty() && matches!(kind, Kind::Text | Kind::Indented) {
                    paragraph.add_line(line, &mut self.page);
                } else {
                    return false;
                }
            }
            _ if !is_in_same => return false,
            Block::Fenced(fence, _) if fence.is_closed_by(line) => self.close(),
            Block::Fenced(fence, code) => self.page.put_code(code.line(syntax::unindent(line, fence.indent))),
            Block::Indented { blank_lines } if kind == Kind::Blank => *blank_lines += 1,
            Block::Indented { blank_lines } if kind == Kind::Indented => {
                (0..std::mem::take(blank_lines)).for_each(|_| self.page.put_code(Line::default()));
                self.page.put_code(Line::new(syntax::unindent(line, CODE_INDENT), PLAIN));
            }
            Block::Table(table) if kind == Kind::Text && line.contains('|') => table.add(line, &mut self.page),
            Block::Html if !matches!(kind, Kind::Blank | Kind::Fence(_)) => {
                self.page.put_wrapped(&Line::new(line, PLAIN))
            }
            _ => return false,
        }
        true
    }

    fn begin(&mut self, start: &Start) {
        self.close();
        self.page.enter(start.kept, &start.opened);
        let line = start.rest;
        match start.kind {
            Kind::Blank if start.opened.is_empty() => self.page.gap(),
            Kind::Blank => {}
            Kind::Indented => {
                self.page.put_code(Line::new(FENCE, DIM));
                self.page.put_code(Line::new(syntax::unindent(line, CODE_INDENT), PLAIN));
                self.open = Block::Indented { blank_lines: 0 };
            }
            Kind::Fence(fence) => {
                self.page.put_code(Line::new(line.trim(), DIM));
                self.open = Block::Fenced(fence, Highlighter::new(syntax::language(line)));
            }
            Kind::Heading(level) => self.put_heading(syntax::title(line), level),
            Kind::Rule => self.page.put(Line::new(RULE, DIM)),
            Kind::Html => {
                self.page.put_wrapped(&Line::new(line, PLAIN));
                self.open = Block::Html;
            }
            Kind::Text => {
                let held = line.trim_start().into();
                self.open = Block::Paragraph(Paragraph { row: Line::default(), held, last_line: Some(0) });
            }
        }
    }

    /// The open paragraph's last line is the table's head.
    fn begin_table(&mut self, table: Table) {
        if let Block::Paragraph(paragraph) = &mut self.open {
            paragraph.take_last_line();
        }
        self.close();
        self.page.gap();
        self.open = Block::Table(table);
    }

    fn put_heading(&mut self, title: &str, level: usize) {
        let style = match level {
            1 => STRONG.underline(),
            2 => STRONG,
            _ => STRONG.italic(),
        };
        self.page.gap();
        inline::render(title, style)
            .iter()
            .filter(|line| !line.is_empty())
            .for_each(|line| self.page.put_wrapped(line));
    }

    fn close(&mut self) {
        match std::mem::take(&mut self.open) {
            Block::None | Block::Html => {}
            Block::Paragraph(mut paragraph) => paragraph.flush(&mut self.page),
            Block::Table(mut table) => {
                table.flush(&mut self.page);
                self.page.gap();
            }
            Block::Fenced(fence, _) => self.page.put_code(Line::new(&fence.marks(), DIM)),
            Block::Indented { blank_lines } => {
                self.page.put_code(Line::new(FENCE, DIM));
                if blank_lines > 0 {
                    self.page.gap();
                }
            }
        }
    }
}

impl Paragraph {
    fn is_settled(&self) -> bool {
        self.held.len() > MOST_UNCLOSED || !unclosed::has_any(&self.held)
    }

    /// The line that the next may yet make a heading or a table's head.
    fn last_line(&self) -> Option<&str> {
        self.held.get(self.last_line?..)
    }

    fn take_last_line(&mut self) -> String {
        self.held.split_off(self.last_line.take().unwrap_or(self.held.len()))
    }

    /// A line of the source begins a new row, as in the window.
    fn add_line(&mut self, line: &str, page: &mut Page) {
        if self.is_settled() || self.held.is_empty() {
            // A backslash at the end asks for the break that is made anyway. After a space it continues a command.
            if self.held.strip_suffix('\\').is_some_and(|rest| !rest.ends_with([' ', '\\'])) {
                self.held.pop();
            }
            self.flush(page);
        } else {
            self.held.push('\n');
        }
        self.last_line = Some(self.held.len());
        self.held.push_str(line.trim_start());
    }

    /// Puts all rows on the page but the last, which more words may join.
    fn draw_held(&mut self, page: &mut Page) {
        let source = std::mem::take(&mut self.held);
        let lines = inline::render(source.trim_end(), PLAIN).into_iter();
        let mut rows: Vec<Line> =
            lines.flat_map(|line| wrap(&std::mem::take(&mut self.row).then(line), page.room())).collect();
        self.row = rows.pop_if(|last| last.width() < LONGEST_PIECE).unwrap_or_default();
        rows.into_iter().for_each(|row| page.put(row));
    }

    fn flush(&mut self, page: &mut Page) {
        self.draw_held(page);
        if !self.row.is_empty() {
            page.put(std::mem::take(&mut self.row));
        }
    }
}
