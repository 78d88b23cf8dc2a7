//! Mends a reply in which the server has passed on the model's own markup as text: calls that it failed to parse, and
//! reasoning that it failed to set apart. Markup in code or in the middle of a sentence is only being written about.

mod calls;
mod preview;
mod prose;
mod reasoning;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use self::preview::{Preview, Shown};
use self::prose::{ends_a_sentence, is_quoted, last_line};
pub use self::reasoning::separate_reasoning;
use crate::{Call, Reply};

/// Each is looked into from its place to the text's end, so their number is bounded.
const MOST_OPENERS: usize = 32;
/// These change nothing and reach nobody, so it does no harm to run one that was only shown.
const LOOKING_TOOLS: [&str; 3] = ["read", "grep", "glob"];
const INTENTS: [&str; 10] =
    ["let me ", "let's ", "i'll ", "i will ", "i need to ", "i'm going to ", "i am going to ", "让我", "我来", "我将"];
const SHOWING: [&str; 9] = ["example", "show", "quote", "illustrate", "explain", "like", "would", " not ", "例"];

/// The reply holds markup that was meant as a call, and that cannot be run.
#[derive(Debug, PartialEq)]
pub struct Garbled;

/// Makes calls of the markup that ends a reply. Where it is in doubt whether they were meant so, none is made.
pub fn recover(reply: &mut Reply, tools: &[Value]) -> Result<(), Garbled> {
    if !reply.calls.is_empty() || tools.is_empty() {
        return Ok(());
    }
    let is_offered = |name: &str| {
        let mut names = tools.iter().filter_map(|tool| tool["function"]["name"].as_str());
        names.any(|offered| offered.eq_ignore_ascii_case(name))
    };
    let Some(Leak { at, calls }) = find(&reply.text, &is_offered) else { return Ok(()) };
    // What the output limit has cut is never run, and the model is asked to go on in any case.
    if !reply.cut {
        reply.calls = calls.ok_or(Garbled)?;
    }
    reply.items.clear();
    reply.text.truncate(reply.text[..at].trim_end().len());
    Ok(())
}

struct Leak {
    at: usize,
    /// None unless they can be run.
    calls: Option<Vec<Call>>,
}

fn find(text: &str, is_offered: &dyn Fn(&str) -> bool) -> Option<Leak> {
    let all_offered = |calls: &[Call]| calls.iter().all(|call| is_offered(&call.name));
    if let Some(calls) = calls::bare_json(text).filter(|calls| all_offered(calls)) {
        return Some(Leak { at: 0, calls: Some(calls) });
    }
    let mut from = 0;
    for _ in 0..MOST_OPENERS {
        let Some((offset, opener)) = first_of(&text[from..], &calls::OPENERS) else { break };
        let at = from + offset;
        let (before, markup) = text.split_at(at);
        from = at + opener.len();
        if is_quoted(before) {
            continue;
        }
        let is_first = before.trim().is_empty();
        let starts_line = last_line(before).trim().is_empty();
        let (calls, rest) = calls::parse(markup);
        let is_meant = is_first || all_offered(&calls);
        let is_set_off = is_first || has_finished(before);
        // Models announce a real call with a colon, and an example too.
        let is_announced = before.ends_with([':', '：']) || starts_line && before.trim_end().ends_with([':', '：']);
        let is_in_a_sentence = !starts_line && !is_set_off && !is_announced;
        let is_leak = match (calls.is_empty(), rest.trim().is_empty()) {
            (false, true) if is_in_a_sentence && !is_meant => false,
            (false, true) => {
                let only_looks = calls.iter().all(|call| LOOKING_TOOLS.contains(&&*call.name.to_lowercase()));
                let is_certain = is_meant && (is_set_off || (only_looks || states_intent(before)) && !is_in_a_sentence);
                return Some(Leak { at, calls: is_certain.then_some(calls) });
            }
            // A model goes on writing after a call only because nothing stopped it, and makes the result up.
            (false, false) => is_meant && (starts_line && rest.starts_with(['\n', '\r']) || calls::begins(rest)),
            (true, _) => {
                let stands_apart = starts_line || !is_in_a_sentence && !ends_a_sentence(markup);
                stands_apart && calls::is_begun(&text[from..], opener, is_offered)
            }
        };
        if is_leak {
            return Some(Leak { at, calls: None });
        }
        from = from.max(text.len() - rest.len());
    }
    // The server may have taken the start of a call for itself, and left the remainder.
    let last = last_line(text.trim_end());
    let at = text.trim_end().len() - last.len();
    // Other XML has an element of this name too.
    let is_other_xml = last == "</invoke>" && !text[..at].trim_end().ends_with("</parameter>");
    let is_remainder = from == 0 && calls::CLOSERS.contains(&last) && !is_other_xml && !is_quoted(&text[..at]);
    is_remainder.then_some(Leak { at, calls: None })
}

/// Whether a text ends with a whole sentence, a block of code or its reasoning, and so does not lead up to an example.
fn has_finished(text: &str) -> bool {
    let line = last_line(text.trim_end()).trim_start();
    ends_a_sentence(line) || line == "```" || reasoning::closers().iter().any(|closer| line.ends_with(closer))
}

/// Whether a text ends as models lead up to their own next step, as in "Let me run the tests:".
fn states_intent(text: &str) -> bool {
    let line = last_line(text.trim_end()).to_lowercase().replace('’', "'");
    let sentence = line.rsplit(". ").next().unwrap_or_default();
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| sentence.contains(phrase));
    has(&INTENTS) && !has(&SHOWING)
}

/// The earliest of the marks in a text, and where it is.
fn first_of(text: &str, marks: &[&'static str]) -> Option<(usize, &'static str)> {
    let mut earliest = None;
    for mark in marks {
        let end = earliest.map_or(text.len(), |(at, _)| text.ceil_char_boundary(at + mark.len()));
        earliest = earliest.into_iter().chain(text[..end].find(mark).map(|at| (at, *mark))).min();
    }
    earliest
}
