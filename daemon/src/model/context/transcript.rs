//! The text that the summariser reads: the entries that are to go, within a given number of tokens.

use session_store::record::Sources;

use super::estimate::{clip, tokens};
use super::history::{Author, Entry, Kind};

const ARGUMENT_TOKENS: u64 = 150;
const RESULT_TOKENS: u64 = 500;

/// The earlier summary and as many of the latest entries as fit, with the sources of just those.
pub fn write(summary: &str, entries: &[Entry], budget: u64) -> (String, Sources) {
    let earlier = clip(summary, budget / 3);
    let mut left = budget.saturating_sub(tokens(&earlier));
    // A long stretch gets less of each result, so that more of it is seen at all.
    let result_limit = (left / entries.len().max(1) as u64).clamp(RESULT_TOKENS / 10, RESULT_TOKENS);
    let mut passages = Vec::new();
    let mut sources = Sources::default();
    for entry in entries.iter().rev() {
        let passage = clip(&passage(entry, result_limit), budget / 4).into_owned();
        let Some(rest) = left.checked_sub(tokens(&passage)) else {
            passages.push("[Earlier steps are left out.]\n".into());
            break;
        };
        left = rest;
        passages.push(passage);
        let message = match &entry.kind {
            Kind::Message(message) if message.author != Author::Summary => Some(&message.sources),
            _ => None,
        };
        let results = entry.results().filter(|result| result.images.is_empty());
        results.map(|result| &result.sources).chain(message).for_each(|more| sources.extend(more));
    }
    if !earlier.is_empty() {
        passages.push(format!("Summary of what came before:\n{earlier}\n\n"));
    }
    sources.files.sort();
    sources.files.dedup();
    sources.secrets.sort();
    sources.secrets.dedup();
    (passages.into_iter().rev().collect(), sources)
}

fn passage(entry: &Entry, result_limit: u64) -> String {
    match &entry.kind {
        Kind::Message(message) => match message.author {
            Author::Person => format!("User: {}\n", message.text),
            Author::Horon => format!("Note: {}\n", message.text),
            Author::Summary => String::new(),
        },
        Kind::Step(step) => {
            let mut text = String::new();
            if !step.reply.text.is_empty() {
                text += &format!("Agent: {}\n", step.reply.text);
            }
            for (call, result) in step.reply.calls.iter().zip(&step.results) {
                let result = result.as_ref().map_or("(interrupted)", |result| &result.text);
                let arguments = clip(&call.arguments, ARGUMENT_TOKENS);
                let result = clip(result, result_limit);
                text += &format!("Agent calls {} {arguments}\nResult: {result}\n", call.name);
            }
            text
        }
    }
}
