//! Puts Markdown's tokens on the page. It may be given a block in parts, from one parse and then from the next.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Tag, TagEnd};

use super::inline::Inline;
use super::page::{Container, Page};
use super::table::Table;
use super::tokens::{Token, line_start};
use super::wrap::wrap;
use crate::draw::Line;
use crate::draw::highlight::Highlighter;
use crate::draw::style::{DIM, PLAIN, STRONG};

/// Indented code is marked as if it were fenced.
const FENCE: &str = "```";
const RULE: &str = "────────";
const MARGIN: [char; 3] = [' ', '\t', '>'];
/// In cells. No more words join a row that is wider.
const WIDEST_ROW: usize = 4096;

#[derive(Clone, Default)]
pub struct Renderer {
    pub page: Page,
    block: Block,
    inline: Inline,
    /// A line of code or HTML that has not ended.
    verbatim: String,
    /// Tokens have accounted for the source up to here.
    covered: usize,
}

#[derive(Clone, Default)]
enum Block {
    #[default]
    Prose,
    Code {
        highlighter: Highlighter,
        fence: String,
    },
    Html,
    Table(Table),
}

impl Renderer {
    /// Draws a part of the source, all but the row of prose that more words may join.
    pub fn draw(&mut self, source: &str, tokens: &[Token], part: Range<usize>) {
        self.covered = part.start;
        for token in tokens {
            let range = token.range.start.max(part.start)..token.range.end.min(part.end);
            if matches!(token.event, Event::Text(_)) && range != token.range && !range.is_empty() {
                self.take(source, &Token { event: Event::Text(source[range.clone()].into()), range, ..*token });
            } else if part.contains(&token.offset()) {
                self.take(source, token);
            }
        }
        if let Some(next) = tokens.iter().find(|token| token.begins_block() && token.range.start == part.end) {
            self.reach(source, next);
        }
        let mut rows = self.wrapped_prose();
        self.inline.line = rows.pop_if(|last| last.width() < WIDEST_ROW).unwrap_or_default();
        rows.into_iter().for_each(|row| self.page.put(row));
    }

    pub fn finish(mut self, source: &str, tokens: &[Token], start: usize, width: usize) -> Vec<Line> {
        self.page.width = width;
        self.draw(source, tokens, start..usize::MAX);
        self.close(source, source.len(), 0);
        self.page.take_lines()
    }

    fn take(&mut self, source: &str, token: &Token) {
        let Range { start, end } = token.range;
        let written = &source[start..end];
        if token.begins_block() {
            self.reach(source, token);
        }
        match (&token.event, &mut self.block) {
            (Event::Start(Tag::BlockQuote(_)), _) => return self.page.enter(Container::Quote),
            (Event::Start(Tag::Item), _) => {
                let number = written.split(|digit: char| !digit.is_ascii_digit()).next();
                return self.page.enter(Container::Item(number.and_then(|number| number.parse().ok())));
            }
            (Event::End(TagEnd::BlockQuote(_) | TagEnd::Item), _) => self.close(source, end, token.depth),
            (Event::TaskListMarker(is_done), _) => self.page.mark_task(*is_done),
            (Event::Rule, _) => self.page.put(Line::new(RULE, DIM)),
            (Event::Start(Tag::Heading { level, .. }), _) => {
                self.page.gap();
                self.inline.base = match level {
                    HeadingLevel::H1 => STRONG.underline(),
                    HeadingLevel::H2 => STRONG,
                    _ => STRONG.italic(),
                };
            }
            (Event::Start(Tag::CodeBlock(kind)), _) => self.begin_code(kind, written),
            (Event::Start(Tag::HtmlBlock), _) => self.block = Block::Html,
            (Event::Text(text) | Event::Html(text), Block::Code { .. } | Block::Html) => self.add_verbatim(text),
            (Event::Start(Tag::Table(alignments)), _) => {
                self.page.gap();
                self.inline.base = STRONG;
                self.block = Block::Table(Table::new(alignments));
            }
            (Event::End(TagEnd::TableCell), Block::Table(table)) => table.add_cell(self.inline.take_lines(), end),
            (Event::End(TagEnd::TableHead | TagEnd::TableRow), Block::Table(table)) => {
                self.inline.base = PLAIN;
                table.end_row(source, token.range.clone(), &mut self.page);
            }
            (Event::Start(Tag::Paragraph | Tag::TableHead | Tag::TableRow | Tag::TableCell), _) => {}
            (event, _) => self.inline.take(event, written),
        }
        self.covered = self.covered.max(end);
    }

    /// Ends all that comes before a block.
    fn reach(&mut self, source: &str, block: &Token) {
        self.close(source, block.range.start, block.depth);
        self.gap_as_written(source, block.range.start);
    }

    fn gap_as_written(&mut self, source: &str, offset: usize) {
        let before = source[..line_start(source, offset)].lines().next_back();
        if before.is_some_and(|line| line.trim_matches(MARGIN).is_empty()) {
            self.page.gap();
        }
    }

    /// Ends the open block, and the quotes and items beyond `depth`.
    fn close(&mut self, source: &str, offset: usize, depth: usize) {
        if !self.verbatim.is_empty() {
            self.add_verbatim("\n");
        }
        let mut rows = self.wrapped_prose();
        rows.pop_if(|last| last.is_empty());
        rows.into_iter().for_each(|row| self.page.put(row));
        self.inline = Inline::default();
        match std::mem::take(&mut self.block) {
            Block::Prose | Block::Html => {}
            Block::Code { fence, .. } => self.page.put_code(Line::new(&fence, DIM)),
            Block::Table(mut table) => {
                table.flush(&mut self.page);
                self.page.gap();
            }
        }
        // The definitions of links have no tokens, and are shown as written.
        if let Some(at) = source.get(self.covered..offset).and_then(|skipped| skipped.find('[')) {
            let start = self.covered + at;
            self.gap_as_written(source, start);
            let lines = source[start..offset].lines().map(|line| line.trim_start_matches(MARGIN));
            lines.filter(|line| !line.is_empty()).for_each(|line| self.page.put_wrapped(&Line::new(line, PLAIN)));
        }
        self.covered = self.covered.max(offset);
        self.page.leave(depth);
    }

    fn wrapped_prose(&mut self) -> Vec<Line> {
        self.inline.take_lines().iter().flat_map(|line| wrap(line, self.page.room())).collect()
    }

    fn begin_code(&mut self, kind: &CodeBlockKind, written: &str) {
        let (opening, info) = match kind {
            CodeBlockKind::Fenced(info) => (written.lines().next().unwrap_or(FENCE).trim(), &**info),
            CodeBlockKind::Indented => (FENCE, ""),
        };
        self.page.put_code(Line::new(opening, DIM));
        let fence = opening.chars().take_while(|mark| opening.starts_with(*mark)).collect();
        // As in `rust,ignore`, `{.py}` or `12:20:src/main.rs`.
        let mut words = info.trim_start_matches(['{', '.']).split([' ', '\t', ',', ':', '{', '}']);
        let language = words.find(|word| word.parse::<u32>().is_err()).unwrap_or_default();
        self.block = Block::Code { highlighter: Highlighter::new(language), fence };
    }

    fn add_verbatim(&mut self, text: &str) {
        for part in text.split_inclusive('\n') {
            self.verbatim.push_str(part);
            let Some(line) = self.verbatim.strip_suffix('\n') else { return };
            match &mut self.block {
                Block::Code { highlighter, .. } => self.page.put_code(highlighter.line(line)),
                _ => self.page.put_wrapped(&Line::new(line, PLAIN)),
            }
            self.verbatim.clear();
        }
    }
}
