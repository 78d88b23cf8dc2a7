//! Tells the model when the sandbox is why a command failed, and what the least is that would help. What a command prints
//! only raises a suspicion. A hint is given once the sandbox's own plan, or the person's side of it, bears that out.

mod files;
mod network;

use std::collections::BTreeMap;
use std::path::Path;

use base::policy::only_reads;

use super::confinement::Report;

/// A cause stands near the start or the end of the output, so this many lines of each are looked at.
const LINES: usize = 200;
const LONGEST_LINE: usize = 1000;

/// A command as far as it has run.
pub struct Ran<'a> {
    pub line: &'a str,
    pub output: &'a str,
    pub failed: bool,
    /// The session's other running jobs.
    pub has_jobs: bool,
    /// The ports that those listen on in the sandbox, with their ids. It is asked only when needed.
    pub job_ports: &'a dyn Fn() -> BTreeMap<u16, u32>,
}

/// A line of output, and the same in lower case to look for signs in.
struct Line<'a> {
    text: &'a str,
    lower: String,
}

impl Line<'_> {
    fn has(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| self.lower.contains(sign))
    }
}

impl Ran<'_> {
    /// The lines that can be the command's own complaints. What a successful `cat` or `grep` prints is somebody else's.
    fn complaints(&self) -> Vec<Line<'_>> {
        let lines: Vec<&str> = self.output.lines().collect();
        if lines.is_empty() || !self.failed && only_reads(self.line) {
            return Vec::new();
        }
        let (start, rest) = lines.split_at(lines.len().min(LINES));
        let looked_at = start.iter().chain(&rest[rest.len().saturating_sub(LINES)..]);
        let cut = looked_at.map(|text| &text[..text.floor_char_boundary(LONGEST_LINE)]);
        cut.map(|text| Line { text, lower: text.to_lowercase() }).collect()
    }

    /// For a command that ran outside the session's loopback, and looked there for a job's server.
    pub fn missed_job(&self) -> Option<String> {
        network::missed_job(self, &self.complaints())
    }
}

/// `has_notes` says that the proxy has told why connections failed.
pub(super) fn explain(report: &Report, ran: &Ran<'_>, has_notes: bool) -> Vec<String> {
    let lines = ran.complaints();
    // The key or the socket that it missed is no file to lend.
    let of_files = network::withheld(report, ran, &lines).or_else(|| files::explain(report, ran, &lines));
    let of_network = if has_notes { None } else { network::explain(report, ran, &lines) };
    of_files.into_iter().chain(of_network).collect()
}

/// Whether a command's words begin with one of these programs.
fn runs(words: &[String], programs: &[&str]) -> bool {
    words.first().is_some_and(|first| programs.iter().any(|name| Path::new(first).ends_with(name)))
}
