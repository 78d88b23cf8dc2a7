//! Turns a check's log into plain text, and picks the part of it that tells why the check failed.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use harness_api::CheckLog;
use regex::Regex;

const SHOWN_BYTES: usize = 256 << 10;
const LONGEST_LINE: usize = 2000;
const LONGEST_EXCERPT_LINE: usize = 400;
/// The excerpt's room for the failed step's start, for its end, and for the failures in between.
const START_BYTES: usize = 1 << 10;
const END_BYTES: usize = 6 << 10;
const MIDDLE_BYTES: usize = 4 << 10;
const LINES_AFTER_FAILURE: usize = 5;
/// What the note on a gap takes at most.
const GAP_BYTES: usize = 40;

static TIMESTAMP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\x{feff}?[0-9]{4}-[0-9-]{5}T[0-9:.]+Z ?").expect("the pattern is valid"));
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)(FAIL(ED|URE)?(?-u:\b)|panicked at|not ok |Traceback |[Ee]rror(\[[A-Z0-9]+\]| TS[0-9]+)?:)|[a-z]Error:|[✗✕×]")
        .expect("the pattern is valid")
});

/// `dropped` lines came before `log`, whose first line is then not whole. Secrets are masked before anything is cut.
pub fn read(log: &str, dropped: u64, mask: impl FnOnce(&str) -> String) -> CheckLog {
    let is_cut = dropped > 0;
    let before = dropped + u64::from(is_cut);
    let plain: Vec<String> = log.lines().skip(usize::from(is_cut)).map(plain_line).collect();
    let masked = mask(&plain.join("\n"));
    let marked: Vec<&str> = masked.lines().filter(|line| *line != "##[endgroup]").collect();
    let lines: Vec<String> = marked.iter().map(|line| super::shortened(&unmarked(line), LONGEST_LINE)).collect();
    let shown = fitting((0..lines.len()).rev(), &lines, SHOWN_BYTES).len();
    let first = lines.len() - shown;
    CheckLog {
        text: lines[first..].join("\n"),
        omitted_lines: before + first as u64,
        excerpt: excerpt(&lines, failed_step(&marked), before),
    }
}

/// The line as a terminal would leave it: a progress bar draws itself again after each carriage return.
fn plain_line(line: &str) -> String {
    let line = TIMESTAMP.replace(line, "");
    super::plain(line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default())
}

/// GitHub Actions marks some lines for its own viewer.
fn unmarked(line: &str) -> String {
    match line.strip_prefix("##[").and_then(|rest| rest.split_once(']')) {
        Some(("error", text)) => format!("Error: {text}"),
        Some(("warning", text)) => format!("Warning: {text}"),
        Some(("group" | "command" | "notice" | "debug", text)) => text.to_owned(),
        _ => line.to_owned(),
    }
}

/// From the start of the first step with an error to the last error. A log without those marks counts whole.
fn failed_step(lines: &[&str]) -> Range<usize> {
    let is_error = |line: &&str| line.starts_with("##[error]");
    let (Some(first), Some(last)) = (lines.iter().position(is_error), lines.iter().rposition(is_error)) else {
        return 0..lines.len();
    };
    lines[..first].iter().rposition(|line| line.starts_with("##[group]Run ")).unwrap_or(0)..last + 1
}

fn excerpt(lines: &[String], step: Range<usize>, before: u64) -> String {
    let lines: Vec<String> = lines.iter().map(|line| super::shortened(line, LONGEST_EXCERPT_LINE)).collect();
    let mut chosen: BTreeSet<usize> = fitting(step.clone(), &lines, START_BYTES + END_BYTES + MIDDLE_BYTES);
    if chosen.len() < step.len() {
        chosen = fitting(step.clone(), &lines, START_BYTES);
        chosen.extend(fitting(step.clone().rev(), &lines, END_BYTES));
        let mut room = MIDDLE_BYTES;
        for failure in step.clone().filter(|index| FAILURE.is_match(&lines[*index])) {
            let passage = failure..step.end.min(failure + 1 + LINES_AFTER_FAILURE);
            let new = fitting(passage.filter(|index| !chosen.contains(index)), &lines, room.saturating_sub(GAP_BYTES));
            if !new.is_empty() {
                room -= GAP_BYTES + new.iter().map(|index| lines[*index].len() + 1).sum::<usize>();
                chosen.extend(new);
            }
        }
    }
    let gap =
        |count: u64| (count > 0).then(|| format!("[{count} {} left out]", if count == 1 { "line" } else { "lines" }));
    let mut parts = Vec::new();
    let mut next = 0;
    for index in chosen {
        parts.extend(gap((index - next) as u64 + if next == 0 { before } else { 0 }));
        parts.push(lines[index].clone());
        next = index + 1;
    }
    parts.extend(gap((lines.len() - next) as u64));
    parts.join("\n")
}

/// As many of the lines at these places, from the first on, as fit into `room` bytes.
fn fitting(places: impl Iterator<Item = usize>, lines: &[String], mut room: usize) -> BTreeSet<usize> {
    let fits = |index: &usize| room.checked_sub(lines[*index].len() + 1).map(|left| room = left).is_some();
    places.take_while(fits).collect()
}
