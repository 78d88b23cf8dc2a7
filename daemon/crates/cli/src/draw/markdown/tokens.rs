//! pulldown-cmark's events, made regular for drawing a part of them at a time: all prose begins with a paragraph's
//! start, also in a tight list, a block ends where the next begins, and a list is only its items.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_TASKLISTS);
/// Quotes and items that are nested deeper lose their marks.
const DEEPEST: usize = 32;

pub struct Token<'a> {
    pub event: Event<'a>,
    pub range: Range<usize>,
    /// How many quotes and items it is in.
    pub depth: usize,
}

impl Token<'_> {
    pub fn begins_block(&self) -> bool {
        matches!(self.event, Event::Start(Tag::Item | Tag::BlockQuote(_) | Tag::Paragraph | Tag::Heading { .. }))
            || matches!(self.event, Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::Table(_)) | Event::Rule)
    }

    /// It is drawn with the part of the source that has this offset.
    pub fn offset(&self) -> usize {
        match self.event {
            Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => self.range.end,
            _ => self.range.start,
        }
    }
}

pub fn parse(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut nesting = 0;
    let mut is_in_leaf = false;
    for (event, mut range) in Parser::new_ext(source, OPTIONS).into_offset_iter() {
        let mut depth = nesting.min(DEEPEST);
        let was_in_leaf = std::mem::take(&mut is_in_leaf);
        match event {
            Event::Start(Tag::List(_) | Tag::Paragraph) | Event::End(TagEnd::List(_) | TagEnd::Paragraph) => continue,
            Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::HtmlBlock | TagEnd::Table) => continue,
            Event::Start(Tag::Item | Tag::BlockQuote(_)) => {
                nesting += 1;
                if depth == DEEPEST {
                    continue;
                }
                // An item's range begins before its marker, and after a tab even in the line above.
                if event == Event::Start(Tag::Item) {
                    range.start = range.end - source[range.clone()].trim_start_matches([' ', '\t', '\n', '>']).len();
                }
            }
            Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => {
                nesting -= 1;
                depth = nesting.min(DEEPEST);
            }
            Event::Start(Tag::Heading { .. } | Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::Table(_)) => is_in_leaf = true,
            Event::Rule => {}
            Event::TaskListMarker(_) => is_in_leaf = was_in_leaf,
            _ if was_in_leaf => is_in_leaf = true,
            _ => {
                is_in_leaf = true;
                // The range of an escaped character leaves out its backslash.
                let start = range.start - usize::from(source[..range.start].ends_with('\\'));
                tokens.push(Token { event: Event::Start(Tag::Paragraph), range: start..start, depth });
            }
        }
        tokens.push(Token { event, range, depth });
    }
    tokens
}

pub fn line_start(source: &str, offset: usize) -> usize {
    source[..offset].rfind('\n').map_or(0, |end| end + 1)
}
