//! Shows a session's events as they come. At a terminal the reply streams to standard output; all else goes to
//! standard error, so that a pipe gets the answer alone.

use std::collections::{HashMap, HashSet};
use std::io::IsTerminal;

use harness_api::{Event, EventBody, HookOutcome, HookRun, ToolCall, ToolStatus, ToolView, TurnStatus, Usage};

use super::{Result, cost, output};

pub struct Progress {
    json: bool,
    /// Whether replies are printed.
    replies: bool,
    /// Whether the person's messages, the ends of turns and the cost of each request are, too.
    whole: bool,
    /// What has been printed of the reply in flight.
    streamed: String,
    calls: HashMap<String, String>,
    /// The turn's refusals that have been printed. Those of workers are known only at its end.
    refusals: HashSet<String>,
    /// The router's accounts that have answered in this turn, in order.
    accounts: Vec<String>,
}

impl Progress {
    /// For one turn that this process asked for.
    pub fn live(json: bool) -> Self {
        let replies = std::io::stdout().is_terminal();
        Self {
            json,
            replies,
            whole: false,
            streamed: String::new(),
            calls: HashMap::new(),
            refusals: HashSet::new(),
            accounts: Vec::new(),
        }
    }

    /// Leaves standard output to an answer that is printed once it has been checked.
    pub fn without_replies(self, is_wanted: bool) -> Self {
        Self { replies: self.replies && !is_wanted, ..self }
    }

    pub fn whole(json: bool) -> Self {
        Self { replies: true, whole: true, ..Self::live(json) }
    }

    pub fn show(&mut self, event: &Event) -> Result {
        if self.json {
            return output::json_line(event);
        }
        match &event.body {
            EventBody::TextDelta { text } if self.replies => {
                self.streamed.push_str(text);
                output::text(text)?;
            }
            EventBody::ReplyStarted { .. } => self.end_line()?,
            EventBody::AssistantMessage { text, calls, usage, answered_by, .. } => {
                if self.replies {
                    let rest = text.trim_start().strip_prefix(self.streamed.trim()).unwrap_or_default().trim_end();
                    self.streamed.push_str(rest);
                    output::text(rest)?;
                    self.end_line()?;
                }
                self.calls = calls.iter().map(|call| (call.id.clone(), describe(call, &call.words.doing))).collect();
                let account = answered_by.as_ref().map(cost::name_account);
                if self.whole {
                    self.note_usage("reply", usage, account.as_slice())?;
                }
                self.accounts.extend(account);
                self.accounts.dedup();
            }
            EventBody::UserMessage { text, .. } if self.whole => say!("\n> {}\n", text.trim().replace('\n', "\n> "))?,
            EventBody::Spent { purpose, usage } if self.whole => self.note_usage(purpose, usage, &[])?,
            body => {
                self.note_refusals(body)?;
                if let Some((line, dim)) = self.remark(body) {
                    self.end_line()?;
                    output::to_stderr(&format!("{line}\n"), dim);
                }
                if let EventBody::TurnEnded { usage, .. } = body {
                    let accounts = std::mem::take(&mut self.accounts);
                    // A script that wants the cost of its turn has `--json`.
                    if self.whole || std::io::stderr().is_terminal() {
                        self.note_usage("turn", usage, &accounts)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn note_usage(&mut self, of: &str, usage: &Usage, accounts: &[String]) -> Result {
        if cost::is_used(usage) {
            self.end_line()?;
            let by =
                if accounts.is_empty() { String::new() } else { format!(", answered by {}", accounts.join(", then ")) };
            output::to_stderr(&format!("· {of}: {}{by}\n", cost::summary(usage)), true);
        }
        Ok(())
    }

    fn note_refusals(&mut self, body: &EventBody) -> Result {
        match body {
            EventBody::ToolFinished { status: ToolStatus::Denied, output, .. } => {
                self.refusals.extend(output.lines().next().map(String::from));
            }
            EventBody::TurnEnded { refusals, .. } => {
                let printed = std::mem::take(&mut self.refusals);
                for refusal in refusals.iter().filter(|refusal| !printed.contains(*refusal)) {
                    self.end_line()?;
                    output::to_stderr(&format!("! {refusal}\n"), false);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A line for standard error, and whether it is routine.
    fn remark(&mut self, body: &EventBody) -> Option<(String, bool)> {
        Some(match body {
            EventBody::ToolStarted { call, name } => (format!("· {}", self.calls.get(call).unwrap_or(name)), true),
            EventBody::ToolFinished { status: ToolStatus::Ok, .. } => return None,
            EventBody::ToolFinished { output, view: Some(ToolView::Command { exit_code, .. }), .. } => {
                let last = || output.lines().last().unwrap_or_default().to_owned();
                (format!("  {}", exit_code.map_or_else(last, |code| format!("exit {code}"))), true)
            }
            EventBody::ToolFinished { name, status, output, .. } => {
                (format!("! {name}: {}", output.lines().next().unwrap_or_default()), *status != ToolStatus::Denied)
            }
            EventBody::Retrying { attempt, max_attempts, delay_ms, reason } => {
                (format!("! {reason} Attempt {attempt} of {max_attempts} in {} s.", delay_ms.div_ceil(1000)), false)
            }
            EventBody::Compacting => ("· shortening the conversation".into(), true),
            EventBody::HookRan { run } if run.outcome == HookOutcome::Passed => {
                (format!("· {}", describe_hook(run)), true)
            }
            EventBody::HookRan { run } => (format!("! {}", describe_hook(run)), false),
            EventBody::Warning { text } => (format!("! {text}"), false),
            EventBody::TurnEnded { error: Some(failure), .. } if self.whole => (format!("! {failure}"), false),
            EventBody::TurnEnded { status, .. } if self.whole && *status != TurnStatus::Completed => {
                (format!("! The turn ended: {}.", output::name(status)), false)
            }
            _ => return None,
        })
    }

    fn end_line(&mut self) -> Result {
        let streamed = std::mem::take(&mut self.streamed);
        if streamed.is_empty() || streamed.ends_with('\n') { Ok(()) } else { output::text("\n") }
    }
}

/// A call's line, with this form of its verb. A daemon that is not updated yet sends no words.
pub fn describe(call: &ToolCall, verb: &str) -> String {
    let verb = if verb.is_empty() { &call.name } else { verb };
    let parts = [verb, &call.words.subject, &call.words.place];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Its first line names the hook and its outcome, and the start of what it said follows.
pub fn describe_hook(run: &HookRun) -> String {
    const MOST_LINES: usize = 10;
    let verdict = match run.outcome {
        HookOutcome::Passed => String::new(),
        _ => format!(" {}", run.verdict),
    };
    let command = run.command.lines().next().unwrap_or_default();
    let mut lines = run.output.trim().lines();
    let said: String = lines.by_ref().take(MOST_LINES).map(|line| format!("\n  {line:.300}")).collect();
    let more = if lines.next().is_some() { "\n  …" } else { "" };
    format!("{} hook{verdict}: {command:.100}{said}{more}", run.event)
}
