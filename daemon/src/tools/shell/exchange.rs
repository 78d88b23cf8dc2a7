//! One exchange with a job: typing into its terminal, and waiting until it has answered.

use std::time::Duration;

use harness_api::Keyboard;
use regex::{Captures, Regex, RegexBuilder};
use tokio::time::{Instant, timeout};

use crate::io::terminal::{Activity, Pty, Stalled};
use crate::tools::ToolError;
use crate::workspace::jobs::{Console, Mark, Recent, Running, Stage};

/// The longest wait for a program to go quiet, unless the call names one.
pub const USUAL_WAIT: Duration = Duration::from_secs(10);
/// After so long without output, a program that shows no prompt counts as quiet too.
pub const SILENCE: Duration = Duration::from_secs(2);
/// The same for one that shows a prompt, at the end of an input and between its lines.
const PAUSE: Duration = Duration::from_millis(200);
const PAUSE_BETWEEN_LINES: Duration = Duration::from_millis(30);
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
        // On a busy computer, a program can print and wait before any of that has been read.
        if is_quiet && !console.pty.has_output() && job.writes() == writes {
            return;
        }
    }
}

/// An input that has been typed.
pub struct Sent<'a> {
    /// The job's count of writes before the last line.
    pub since: u64,
    input: &'a str,
    /// The input from its last line that is not blank, and the moment before that was typed.
    last: &'a str,
    mark: Mark,
    /// The program's prompt, if it was busy at that moment. It will then show the line again when it takes it.
    awaited_prompt: Option<String>,
}

/// Types line by line, as a prompt may throw away what comes before it is shown. With `is_awaited`, the last line also
/// waits for a program without a prompt. The error is the words for the model if not all could be typed.
pub async fn type_in<'a>(
    job: &Running,
    console: &Console,
    input: &'a str,
    is_awaited: bool,
) -> Result<Sent<'a>, String> {
    let paced_until = Instant::now() + USUAL_WAIT;
    let mut since = job.writes();
    let mut done = 0;
    let mut is_paced = false;
    let mut last = input;
    let mut mark = job.mark();
    let mut awaited_prompt = None;
    let prompt = console.shows_prompt().then(|| mark.last_line().to_owned()).filter(|prompt| !prompt.is_empty());
    for line in input.split_inclusive(['\n', '\x03', '\x04']) {
        let is_last = done > 0 && !line.trim().is_empty() && input[done + line.len()..].trim().is_empty();
        if (is_paced || is_last && is_awaited) && Instant::now() < paced_until {
            tokio::time::timeout_at(paced_until, quiet_for(job, since, PAUSE_BETWEEN_LINES, SILENCE)).await.ok();
        }
        if is_last {
            (last, mark) = (&input[done..], job.mark());
            awaited_prompt = prompt.clone().filter(|_| !console.shows_prompt());
        }
        // A program that reads plain lines gets them one by one from the system, unless it prompts for each.
        is_paced = console.shows_prompt() || !line.ends_with('\n');
        let stopped = |cause: &str| format!("Only {done} of {} bytes of the input were typed: {cause}.", input.len());
        if line.trim_end_matches('\n').len() > Pty::LONGEST_LINE && !console.pty.takes_keys() {
            return Err(stopped(&format!("a line may have {} bytes here. Use a file", Pty::LONGEST_LINE)));
        }
        if console.keyboard() == Keyboard::Person {
            return Err(stopped(
                "the user has taken this terminal over. You can read it, and type once they hand it back",
            ));
        }
        since = job.writes();
        // Keys that may have arrived count for the next judgement.
        console.typed.lock().add(line.trim_end_matches('\n'));
        console.pty.type_in(console.keys(line).as_bytes()).await.map_err(|stalled| match stalled {
            Stalled::Closed => stopped("the program has closed its terminal"),
            Stalled::NotReading { .. } => stopped("the program is not reading"),
        })?;
        if line.ends_with('\n') {
            console.typed.lock().add("\n");
        }
        done += line.len();
    }
    Ok(Sent { since, input, last, mark, awaited_prompt })
}

/// Prompts such as `(gdb)` are full of special characters, so the pattern also stands for itself.
pub fn pattern(until: &str) -> Result<Regex, ToolError> {
    let compile = |pattern: &str| RegexBuilder::new(pattern).multi_line(true).build();
    let literal = regex::escape(until);
    // As a class of characters, `[Y/n]` would fit nearly any text.
    let brackets = Regex::new(r"^\[[^\[\]]*\]$|(?-u:\\?\[\w+(/\w+)+\])").expect("a fixed pattern");
    let regex = brackets.replace_all(until, |found: &Captures<'_>| regex::escape(found[0].trim_start_matches('\\')));
    // One that fits the empty text, as `$` does, would wait for nothing.
    let either = compile(&format!("{literal}|(?:{regex})")).ok().filter(|either| !either.is_match(""));
    either.map_or_else(|| compile(&literal), Ok).map_err(|_| ToolError::new("`until` is too long. Give a few words."))
}

/// Returns once the job's new output has the pattern or the job has gone, and says whether it has. After an input, only
/// the answer to its last line counts.
pub async fn appears(job: &Running, pattern: &Regex, sent: Option<&Sent<'_>>) -> bool {
    let is_typed_ahead = sent.is_some_and(|sent| sent.awaited_prompt.is_some());
    let mut searched = None;
    let mut has_fitted = false;
    loop {
        let has_gone = job.stage() == Stage::Gone;
        let writes = job.writes();
        if searched.replace(writes) != Some(writes) || has_gone || has_fitted {
            let Recent { text, has_passed_sought } = sent.map_or_else(|| job.unread(), |sent| sent.answer(job));
            // A screen does not show the space after a prompt.
            let fits = has_passed_sought || pattern.is_match(&text) || pattern.is_match(&format!("{text} "));
            // A prompt stands alone for a moment before it takes what was typed ahead, so that needs a second look.
            if fits && (has_fitted || has_gone || !is_typed_ahead) {
                return true;
            }
            has_fitted = fits;
        }
        if has_gone {
            return false;
        }
        timeout(SEARCH_EVERY, job.reached(Stage::Gone)).await.ok();
    }
}

impl Sent<'_> {
    fn answer(&self, job: &Running) -> Recent {
        let recent = job.since(&self.mark);
        let text = without_echo(&recent.text, self.last);
        let Some(prompt) = &self.awaited_prompt else { return Recent { text, ..recent } };
        let mut answer = String::new();
        for line in text.split_inclusive('\n') {
            match line.strip_prefix(prompt).map(str::trim).filter(|taken| !taken.is_empty()) {
                Some(taken) if self.input.lines().any(|typed| typed.trim() == taken) => answer.clear(),
                _ => answer += line,
            }
        }
        Recent { text: answer, ..recent }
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
