//! Finds the parts of a Markdown text that mean something to Horon: mentions of files, code, and sections.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

/// What may stand between a space and an `@`. Anything else makes it a part of a word, as in an e-mail address.
const OPENERS: [char; 7] = ['(', '[', '*', '_', '"', '\'', '>'];

/// Where the blocks of code are.
pub(super) fn code_blocks(text: &str) -> Vec<Range<usize>> {
    let events = Parser::new(text).into_offset_iter();
    events.filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_)))).map(|(_, range)| range).collect()
}

/// Where each word stands that follows an `@`, outside code and comments. A backslash keeps a space in the word.
pub(super) fn mentions(text: &str) -> Vec<Range<usize>> {
    let begins_word =
        |at: &usize| text[..*at].chars().next_back().is_none_or(|it| it.is_whitespace() || OPENERS.contains(&it));
    let mut signs = text.match_indices('@').map(|(at, _)| at).filter(begins_word).peekable();
    if signs.peek().is_none() {
        return Vec::new();
    }
    let mut quoted = quoted(text).into_iter().peekable();
    let mut found: Vec<Range<usize>> = Vec::new();
    for at in signs {
        while quoted.next_if(|range| range.end <= at).is_some() {}
        if !quoted.peek().is_some_and(|range| range.contains(&at)) && found.last().is_none_or(|last| last.end <= at) {
            found.push(at + 1..word_end(text, at + 1));
        }
    }
    found.retain(|word| !word.is_empty());
    found
}

fn word_end(text: &str, start: usize) -> usize {
    let is_escaped = |at: usize, character: char| character == ' ' && text[..start + at].ends_with('\\');
    let ends =
        |(at, it): &(usize, char)| it.is_whitespace() && !is_escaped(*at, *it) || "`<]，。、；：）".contains(*it);
    text[start..].char_indices().find(ends).map_or(text.len(), |(at, _)| start + at)
}

/// The code and the comments, in order.
fn quoted(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => ranges.push(range),
            Event::InlineHtml(html) if html.starts_with("<!--") => ranges.push(range),
            Event::Start(Tag::HtmlBlock) => ranges.extend(quoted_among_tags(text, range)),
            _ => {}
        }
    }
    ranges
}

/// Prompts put their Markdown between tags, which makes it HTML to a parser.
fn quoted_among_tags(text: &str, block: Range<usize>) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut at = block.start;
    while let Some(start) = text[at..block.end].find(['`', '<']).map(|offset| at + offset) {
        let rest = &text[start..block.end];
        let (opening, closing) = match &rest[..rest.len() - rest.trim_start_matches('`').len()] {
            "" if rest.starts_with("<!--") => ("<!--", "-->"),
            "" => ("<", ""),
            ticks => (ticks, ticks),
        };
        let inside = rest[opening.len()..].find(closing);
        at = inside.map_or(block.end, |inside| start + opening.len() + inside + closing.len());
        ranges.push(start..at);
    }
    ranges
}

/// The text, cut before each heading of the first two levels.
pub(super) fn sections(text: &str) -> Vec<&str> {
    let is_cut =
        |event: &Event<'_>| matches!(event, Event::Start(Tag::Heading { level, .. }) if *level <= HeadingLevel::H2);
    let headings = Parser::new(text).into_offset_iter().filter(|(event, _)| is_cut(event));
    let cuts: Vec<usize> = [0].into_iter().chain(headings.map(|(_, range)| range.start)).chain([text.len()]).collect();
    cuts.windows(2).map(|pair| &text[pair[0]..pair[1]]).filter(|section| !section.trim().is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_begins_a_word_outside_code_and_comments() {
        let text = "@a and (@b.md), me@c.example `@d` ``x ` @e``\n\n```\n@f\n```\n\n    @g\n\n- one\n    - @my\\ h.md\n\n\
                    <!-- @i -->\n\n<context>\n@j `@k` <!-- @l --> @m</context>\n\n~~~\n@n";
        let words: Vec<&str> = mentions(text).into_iter().map(|word| &text[word]).collect();
        assert_eq!(words, ["a", "b.md),", "my\\ h.md", "j", "m"]);
    }

    #[test]
    fn a_section_keeps_its_lesser_headings_and_its_code() {
        let second = "## B\n### C\n```\n# comment\n```\n";
        assert_eq!(sections(&format!("intro\n# A\none\n{second}")), ["intro\n", "# A\none\n", second]);
    }
}
