//! The events that are told in a line or a few: hooks, warnings, retries, and changes to the session as a whole.

use harness_api::{EventBody, HookOutcome, HookRun};

use super::format;
use super::output::Output;
use super::printer::{Folded, Printer};
use crate::cost::{self, counted};
use crate::progress::describe_hook;

const NAMED_FILES: usize = 3;
/// The daemon lists no more than these.
const MOST_RESTORED: usize = 1_000;

pub fn print(event: &EventBody, cwd: &str, printer: &mut Printer) {
    match event {
        EventBody::Warning { text } => printer.warn(text),
        EventBody::Retrying { attempt, max_attempts, reason, .. } => {
            printer.warn(&format!("{reason} Attempt {attempt} of {max_attempts} follows."));
        }
        EventBody::HookRan { run } => hook(run, printer),
        EventBody::Compacted { summary, tokens_before, context } => {
            let before = cost::count(*tokens_before);
            let text = format!("Shortened the conversation from {before} to {} tokens", cost::count(context.tokens));
            match summary {
                Some(summary) => printer.remark_folded(&text, Folded::Markdown(summary.clone())),
                None => printer.remark(&text),
            }
        }
        EventBody::FilesRestored { paths, redo } => restored(paths, *redo, cwd, printer),
        _ => {}
    }
}

/// One that passed and had nothing to say is left out.
fn hook(run: &HookRun, printer: &mut Printer) {
    let output = Output::whole(&run.output).lines().join("\n");
    let is_quiet = output.is_empty();
    let text = describe_hook(&HookRun { output: output.clone(), ..run.clone() }).replace("\n  ", "\n");
    match run.outcome {
        HookOutcome::Passed if is_quiet => return,
        HookOutcome::Passed => printer.remark(&text),
        _ => printer.warn(&text),
    }
    if !text.ends_with(output.trim()) {
        printer.remark_folded("All that the hook said", Folded::Text(output));
    }
}

fn restored(paths: &[String], redo: bool, cwd: &str, printer: &mut Printer) {
    let verb = if redo { "Redid the change to" } else { "Restored" };
    let names: Vec<&str> = paths.iter().map(|path| format::relative(path, cwd)).collect();
    match names.len() {
        0 => {}
        1..=NAMED_FILES => printer.remark(&format!("{verb} {}", names.join(", "))),
        count => {
            let least = if count >= MOST_RESTORED { "at least " } else { "" };
            let text = format!("{verb} {least}{}", counted(count, "file"));
            printer.remark_folded(&text, Folded::Text(names.join("\n")));
        }
    }
}
