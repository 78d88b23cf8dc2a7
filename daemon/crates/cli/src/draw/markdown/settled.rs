//! Decides how much of a reply's source no later text will change: all blocks but the last, and of the last the lines
//! of code, the rows of a table, or the prose that lies well behind its end.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::tokens::{Token, line_start};
use super::wrap::is_ideograph;

/// This much prose waits, as emphasis, code or a link may yet end. One that is longer keeps its marks.
const HELD_BYTES: usize = 480;
const HELD_LINES: usize = 8;
/// More waits of a line that may be a table's head.
const HELD_HEAD_BYTES: usize = 8 << 10;
/// It keeps a paragraph open.
const PROSE: &str = "a";

pub struct Settled {
    /// The start of the line that begins the last top-level block or item.
    pub restart: usize,
    /// What the parser can do without in the last block. All before its end is settled.
    pub spent: Range<usize>,
    /// What takes its place.
    pub filler: &'static str,
}

pub fn find(source: &str, tokens: &[Token]) -> Option<Settled> {
    // After a link's definition, other blocks may be indented like code.
    let is_indented = |token: &Token| {
        matches!(token.event, Event::Start(Tag::Paragraph | Tag::Table(_)))
            && source[..token.range.start].ends_with([' ', '\t'])
    };
    let top = tokens.iter().rfind(|token| token.begins_block() && token.depth == 0 && !is_indented(token));
    let (block, within) = last_block(tokens)?;
    let start = block.range.start;
    let after_lines = |count: usize| Some(start + source[start..].match_indices('\n').nth(count - 1)?.0 + 1);
    let ends_line = |token: &&Token| source[..token.range.end].ends_with('\n');
    let last_end = |is_line: fn(&Event) -> bool| {
        within.iter().filter(|token| is_line(&token.event)).rfind(ends_line).map_or(0, |token| token.range.end)
    };
    let body = match block.event {
        Event::Start(Tag::Paragraph) => prose_end(source, within).map(|end| start..end),
        Event::Start(Tag::CodeBlock(_)) => {
            after_lines(1).map(|body| body..body.max(last_end(|event| matches!(event, Event::Text(_)))))
        }
        Event::Start(Tag::Table(_)) => {
            after_lines(2).map(|body| body..body.max(last_end(|event| *event == Event::End(TagEnd::TableRow))))
        }
        // Its last line may be the one that ends it.
        Event::Start(Tag::HtmlBlock) => after_lines(1).map(|body| {
            body..body.max(line_start(source, last_end(|event| matches!(event, Event::Html(_))).saturating_sub(1)))
        }),
        _ => None,
    };
    let filler = if body.is_some() && block.event == Event::Start(Tag::Paragraph) { PROSE } else { "" };
    let restart = top.map_or(0, |top| line_start(source, top.range.start));
    Some(Settled { restart, spent: body.unwrap_or(start..start), filler })
}

/// Whether the source ends within a block of code.
pub fn is_in_code(source: &str, tokens: &[Token]) -> bool {
    last_block(tokens).is_some_and(|(block, within)| {
        let text = within.iter().rfind(|token| matches!(token.event, Event::Text(_)));
        let rest = match text {
            Some(text) => &source[text.range.end..],
            None => source[block.range.start..].split_once('\n').unwrap_or_default().1,
        };
        matches!(block.event, Event::Start(Tag::CodeBlock(_))) && rest.trim_matches([' ', '\t', '\n', '>']).is_empty()
    })
}

fn last_block<'a, 'b>(tokens: &'a [Token<'b>]) -> Option<(&'a Token<'b>, &'a [Token<'b>])> {
    tokens[tokens.iter().rposition(Token::begins_block)?..].split_first()
}

/// The last place between words, and outside emphasis and links, that is far enough from the end.
fn prose_end(source: &str, tokens: &[Token]) -> Option<usize> {
    let last_line = source.trim_end().rsplit('\n').next()?;
    let bytes = if last_line.contains('|') { HELD_HEAD_BYTES } else { HELD_BYTES };
    let by_lines = source.rmatch_indices('\n').nth(HELD_LINES).map_or(0, |(end, _)| end + 1);
    let limit = source.floor_char_boundary(source.len().saturating_sub(bytes)).max(by_lines);
    let mut open_spans = 0;
    let mut end = None;
    for Token { event, range, .. } in tokens.iter().take_while(|token| token.offset() < limit) {
        match event {
            Event::Start(_) => open_spans += 1,
            Event::End(_) => open_spans -= 1,
            Event::SoftBreak | Event::HardBreak if open_spans == 0 => end = Some(range.start),
            Event::Text(text) if open_spans == 0 && **text == source[range.clone()] => {
                let gap = source[range.start..range.end.min(limit)].rfind(|next| next == ' ' || is_ideograph(next));
                end = gap.map(|at| range.start + at).or(end);
            }
            _ => {}
        }
    }
    end
}
