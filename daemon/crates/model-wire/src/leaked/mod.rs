//! Mends a reply in which the server has passed on the model's own markup as text: calls that it failed to parse, and
//! reasoning that it failed to set apart. Markup in code or in the middle of a sentence is only being written about.

mod calls;
mod preview;
mod reasoning;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use self::preview::{Preview, Shown};
pub use self::reasoning::separate_reasoning;
use crate::{Call, Reply};

/// Each is looked into from its place to the text's end, so their number is bounded.
const MOST_OPENERS: usize = 32;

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
        let is_leak = match (calls.is_empty(), rest.trim().is_empty()) {
            (false, true) => return Some(Leak { at, calls: is_meant.then_some(calls) }),
            // A model goes on writing after a call only because nothing stopped it, and makes the result up.
            (false, false) => is_meant && (starts_line && rest.starts_with(['\n', '\r']) || calls::begins(rest)),
            (true, _) => {
                let is_in_a_sentence =
                    before.ends_with([' ', '(']) && !text[from..].trim_end().ends_with(['>', '}', ']']);
                calls::is_begun(&text[from..], opener, is_offered) && (starts_line || !is_in_a_sentence)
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
    (from == 0 && calls::CLOSERS.contains(&last) && !is_quoted(&text[..at])).then_some(Leak { at, calls: None })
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

fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or_default()
}

/// Whether what follows `before` stands in Markdown's code, in a quotation or in quotation marks.
fn is_quoted(before: &str) -> bool {
    let mut fence: Option<&str> = None;
    for line in before.lines().map(str::trim) {
        let rest = line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' });
        let run = &line[..line.len() - rest.len()];
        fence = match fence {
            None if run.len() >= 3 && !rest.contains('`') => Some(run),
            Some(open) if run.starts_with(open) && rest.is_empty() => None,
            unchanged => unchanged,
        };
    }
    let line = last_line(before);
    let backtick_runs = line.split(|character| character != '`').filter(|run| !run.is_empty()).count();
    let is_indented = (line.starts_with("    ") || line.starts_with('\t')) && !before.trim().is_empty();
    let is_in_marks =
        line.ends_with(['"', '\'', '“', '‘']) && line.split(' ').next_back().is_some_and(is_one_character);
    fence.is_some() || backtick_runs % 2 == 1 || is_indented || is_in_marks || line.trim_start().starts_with('>')
}

fn is_one_character(word: &str) -> bool {
    word.chars().count() == 1
}
