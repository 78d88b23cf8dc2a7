//! One exchange with a job: typing into its terminal, and waiting until it has answered.

use std::time::Duration;

use regex::{Regex, RegexBuilder};
use tokio::time::{Instant, sleep, timeout};

use crate::io::terminal::{Activity, Pty};
use crate::tools::ToolError;
use crate::workspace::jobs::{Console, Running, Stage};

/// The longest wait for a program to go quiet, unless the call names one.
pub const USUAL_WAIT: Duration = Duration::from_secs(10);
/// After so long without output, a program that shows no prompt counts as quiet too.
pub const SILENCE: Duration = Duration::from_secs(2);
/// The same for one that shows a prompt, at the end of an input and between its lines.
const PAUSE: Duration = Duration::from_millis(200);
const PAUSE_BETWEEN_LINES: Duration = Duration::from_millis(30);
/// How long a terminal may take no key before the rest of an input is given up.
const STALL: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(10);
/// How often a job that keeps printing is searched.
const SEARCH_EVERY: Duration = Duration::from_millis(50);

/// Returns once the program waits for input or has gone, or has neither printed nor worked for `silence`. A prompt
/// counts only if the job has printed since [`Running::writes`] was `since`.
pub async fn quiet(job: &Running, since: u64, silence: Duration) {
    quiet_for(job, since, PAUSE, silence).await;
}

async fn quiet_for(job: &Running, since: u64, pause: Duration, silence: Duration) {
    let mut writes = job.writes();
    let mut last = Instant::now();
    while timeout(PAUSE_BETWEEN_LINES, job.reached(Stage::Gone)).await.is_err() {
        if std::mem::replace(&mut writes, job.writes()) != writes {
            last = Instant::now();
        }
        let Some(console) = job.console().filter(|_| last.elapsed() >= pause) else { continue };
        let prompts = writes > since && console.shows_prompt();
        let is_quiet = match console.pty.activity() {
            Activity::Reading => true,
            // It may be something in the background that works.
            Activity::Working => prompts && last.elapsed() >= SILENCE,
            Activity::Unknown => prompts || last.elapsed() >= silence,
        };
        if is_quiet {
            return;
        }
    }
}

/// Types line by line, as a prompt may throw away what comes before it is shown. Gives the job's count of writes before
/// the last line, or the words for the model if not all could be typed.
pub async fn type_in(job: &Running, console: &Console, input: &str) -> Result<u64, String> {
    let paced_until = Instant::now() + USUAL_WAIT;
    let mut since = job.writes();
    let mut done = 0;
    let mut is_paced = false;
    for line in input.split_inclusive(['\n', '\x03', '\x04']) {
        if is_paced && Instant::now() < paced_until {
            tokio::time::timeout_at(paced_until, quiet_for(job, since, PAUSE_BETWEEN_LINES, SILENCE)).await.ok();
        }
        // A program that reads plain lines gets them one by one from the system, unless it prompts for each.
        is_paced = console.shows_prompt() || !line.ends_with('\n');
        let stopped = |cause: &str| format!("Only {done} of {} bytes of the input were typed: {cause}.", input.len());
        if line.trim_end_matches('\n').len() > Pty::LONGEST_LINE && !console.pty.takes_keys() {
            return Err(stopped(&format!("a line may have {} bytes here. Use a file", Pty::LONGEST_LINE)));
        }
        since = job.writes();
        // Keys that may have arrived count for the next judgement.
        console.typed.lock().add(line.trim_end_matches('\n'));
        write(&console.pty, console.keys(line).as_bytes()).await.map_err(stopped)?;
        if line.ends_with('\n') {
            console.typed.lock().add("\n");
        }
        done += line.len();
    }
    Ok(since)
}

async fn write(pty: &Pty, mut keys: &[u8]) -> Result<(), &'static str> {
    let mut progressed = Instant::now();
    while !keys.is_empty() {
        match pty.write(keys).map_err(|_| "the program has closed its terminal")? {
            0 if progressed.elapsed() > STALL => return Err("the program is not reading"),
            0 => sleep(RETRY).await,
            taken => {
                keys = &keys[taken..];
                progressed = Instant::now();
            }
        }
    }
    Ok(())
}

/// Prompts such as `(gdb)` are full of special characters, so the pattern also stands for itself.
pub fn pattern(until: &str) -> Result<Regex, ToolError> {
    let compile = |pattern: &str| RegexBuilder::new(pattern).multi_line(true).build();
    let literal = regex::escape(until);
    // One that fits the empty text, as `$` does, would wait for nothing.
    let either = compile(&format!("{literal}|(?:{until})")).ok().filter(|either| !either.is_match(""));
    either.map_or_else(|| compile(&literal), Ok).map_err(|_| ToolError::new("`until` is too long. Give a few words."))
}

/// Returns once the job's new output has the pattern or the job has gone, and says whether it has. The echo of `input`
/// does not count.
pub async fn appears(job: &Running, pattern: &Regex, input: &str) -> bool {
    let mut searched = None;
    loop {
        let has_gone = job.stage() == Stage::Gone;
        let writes = job.writes();
        if searched.replace(writes) != Some(writes) || has_gone {
            let (text, was_passed) = job.unread();
            // A screen does not show the space after a prompt.
            let text = without_echo(&text, input);
            if was_passed || pattern.is_match(&text) || pattern.is_match(&format!("{text} ")) {
                return true;
            }
        }
        if has_gone {
            return false;
        }
        timeout(SEARCH_EVERY, job.reached(Stage::Gone)).await.ok();
    }
}

fn without_echo(text: &str, input: &str) -> String {
    let mut typed = input.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    let mut lines = text.split_inclusive('\n').peekable();
    let mut rest = String::new();
    while let Some(line) = lines.next() {
        // The terminal may have shown only the start of the line so far.
        let is_partial = |typed: &str| typed.char_indices().skip(1).any(|(at, _)| line.ends_with(&typed[..at]));
        let is_last = lines.peek().is_none();
        if typed.next_if(|typed| line.trim_end().ends_with(*typed) || is_last && is_partial(typed)).is_none() {
            rest += line;
        }
    }
    rest
}
