//! The words for what came of a call. They claim no more than has happened.

use harness_api::{FileChange, FileDiff, ResultWords, StepStatus, ToolStatus, ToolView};

use super::{Expected, WordedCall};

pub fn result(call: &WordedCall, status: ToolStatus, output: &str, view: Option<&ToolView>) -> ResultWords {
    let exit_code = match view {
        Some(ToolView::Command { exit_code, .. }) => *exit_code,
        _ => None,
    };
    // A command that has exited has run, whatever came of it.
    let is_carried_out = status == ToolStatus::Ok || exit_code.is_some();
    let verb = match view.and_then(only_diff).map(|diff| diff.change) {
        _ if !is_carried_out => &call.words.asked,
        Some(FileChange::Added) => "Created",
        Some(FileChange::Deleted) => "Deleted",
        _ => &call.words.done,
    };
    let failure = match (exit_code, status) {
        (Some(code), _) if code != 0 => format!("exit {code}"),
        (_, ToolStatus::Error) => "failed".into(),
        _ => String::new(),
    };
    let outcome = view.and_then(|view| shown(view, call.expected)).unwrap_or_else(|| match status {
        ToolStatus::Ok if view.is_none() || matches!(call.expected, Expected::Remark(_)) => {
            remark(call.expected, output).into()
        }
        ToolStatus::Denied => "denied".into(),
        ToolStatus::Interrupted => "interrupted".into(),
        _ => String::new(),
    });
    ResultWords { verb: verb.into(), failure, outcome }
}

fn only_diff(view: &ToolView) -> Option<&FileDiff> {
    match view {
        ToolView::Edit { diff } => Some(diff),
        ToolView::Patch { diffs } if diffs.len() == 1 => diffs.first(),
        _ => None,
    }
}

/// What the view tells, if that can be said in a few words.
fn shown(view: &ToolView, expected: Expected) -> Option<String> {
    Some(match (view, expected) {
        (ToolView::Read { first_line, last_line, .. }, _) if last_line >= first_line => {
            format!("lines {first_line}–{last_line}")
        }
        (ToolView::Matches { count }, Expected::Count(noun)) => noun.count(*count),
        (ToolView::Command { job: Some(job), exit_code, .. }, Expected::Command { has_terminal }) => match exit_code {
            Some(_) => format!("left job {job} running"),
            None if has_terminal => format!("in a terminal as job {job}"),
            None => format!("in the background as job {job}"),
        },
        (ToolView::Plan { steps }, _) => {
            format!("{} of {} done", steps.iter().filter(|step| step.status == StepStatus::Done).count(), steps.len())
        }
        (ToolView::ApprovedPlan { edited: true, .. }, _) => "approved as edited".into(),
        (ToolView::ApprovedPlan { .. }, _) => "approved".into(),
        _ => return None,
    })
}

/// For a call that succeeded. Questions and plans have a view only if they were answered or approved.
fn remark(expected: Expected, output: &str) -> &'static str {
    // The result quotes the person's own words after the first colon.
    let has_reply = || output.lines().next().is_some_and(|line| line.starts_with("The user ") && line.contains(": "));
    match expected {
        Expected::Remark(remark) => remark,
        Expected::Answers if !has_reply() => "skipped",
        Expected::Approval if has_reply() => "sent back",
        Expected::Approval => "declined",
        _ => "",
    }
}
