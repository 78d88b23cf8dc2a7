//! Finds reasoning at the start of a reply's text by the mark that ends it. Many chat templates write the opening mark
//! into the prompt, so the reply has only the closing one.

use std::ops::Range;

use super::first_of;
use super::prose::{ends_a_sentence, is_quoted, last_line};
use crate::Reply;

/// Each mark that opens reasoning, with one that closes it.
const MARKS: [(&str, &str); 9] = [
    ("<think>", "</think>"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought", "<channel|>"),
    (HARMONY, "<|end|><|start|>assistant<|channel|>final<|message|>"),
    (HARMONY, "<|channel|>final<|message|>"),
    (HARMONY, "<|end|>"),
];
const HARMONY: &str = "<|channel|>analysis<|message|>";

pub(super) struct Split {
    pub thought: Range<usize>,
    pub answer: usize,
}

/// Moves such reasoning out of the text, and says whether there was any.
pub fn separate_reasoning(reply: &mut Reply) -> bool {
    let Some(Split { thought, answer }) = split(&reply.text).or_else(|| cut_short(reply)) else { return false };
    let thought = reply.text[thought].trim();
    // A server that has set reasoning apart can have left only the mark behind.
    if !thought.is_empty() && (!reply.reasoning.is_empty() || reply.items.iter().any(crate::request::is_opaque)) {
        return false;
    }
    let has_thought = !thought.is_empty();
    reply.reasoning += thought;
    reply.text = reply.text[answer..].trim().trim_end_matches("<|return|>").to_owned();
    // They say where the parts of the text lay.
    reply.items.retain(crate::request::is_opaque);
    has_thought
}

pub(super) fn closers() -> [&'static str; MARKS.len()] {
    MARKS.map(|(_, closer)| closer)
}

pub(super) fn split(text: &str) -> Option<Split> {
    let closers = closers();
    let (at, _) = first_of(text, &closers)?;
    let (opener, closer) = MARKS.iter().find(|(_, closer)| text[at..].starts_with(closer))?;
    let before = &text[..at];
    let after = &text[at + closer.len()..];
    let opened = before.trim_start().strip_prefix(opener);
    // Several templates end any message with this token, so alone it says nothing.
    let needs_opener = *closer == "<|end|>";
    if opened.is_none() && (needs_opener || before.contains(opener) || is_quoted(before) || is_mention(before, after)) {
        return None;
    }
    Some(Split { thought: at - opened.unwrap_or(before).len()..at, answer: at + closer.len() })
}

/// Reasoning that was opened, and that the output limit has kept from being closed.
fn cut_short(Reply { text, cut, .. }: &Reply) -> Option<Split> {
    let thought = MARKS.iter().find_map(|(opener, _)| text.trim_start().strip_prefix(opener)).filter(|_| *cut)?;
    Some(Split { thought: text.len() - thought.len()..text.len(), answer: text.len() })
}

/// Whether the mark is a word in a sentence. To take it so by mistake only shows some reasoning, and loses nothing.
fn is_mention(before: &str, after: &str) -> bool {
    let line = last_line(before);
    let goes_on = after.starts_with(['.', ',', ';', ':', ')', '，', '。', '、', '）'])
        || after.starts_with(' ') && after.trim_start_matches(' ').starts_with(char::is_lowercase);
    goes_on || !line.trim().is_empty() && !ends_a_sentence(line)
}
