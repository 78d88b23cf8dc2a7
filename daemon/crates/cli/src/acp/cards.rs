//! Tool calls as an editor's cards show them.

use std::path::Path;

use agent_client_protocol::v1::schema::{self as acp, ToolCallContent, ToolKind};
use harness_api::{CallKind, FileChange, FileDiff, ToolCall, ToolStatus, ToolView};

pub fn announced(call: &ToolCall, cwd: &Path) -> acp::ToolCall {
    let kind = kind(call.words.kind);
    let path = call.arguments["path"].as_str().filter(|_| matches!(kind, ToolKind::Read | ToolKind::Edit));
    acp::ToolCall::new(call.id.clone(), crate::progress::describe(call, &call.words.asked))
        .name(call.name.clone())
        .kind(kind)
        .locations(path.map(|path| acp::ToolCallLocation::new(cwd.join(path))).into_iter().collect())
        .raw_input(call.arguments.clone())
}

pub fn finished(status: ToolStatus, output: &str, view: Option<&ToolView>) -> acp::ToolCallUpdateFields {
    let status = if status == ToolStatus::Ok { acp::ToolCallStatus::Completed } else { acp::ToolCallStatus::Failed };
    let fields = acp::ToolCallUpdateFields::new().status(status);
    match view {
        Some(ToolView::Edit { diff }) if diff.patch.is_some() => fields.content(changes(diff)),
        Some(ToolView::Patch { diffs }) => fields
            .locations(diffs.iter().map(|diff| acp::ToolCallLocation::new(&diff.path)).collect::<Vec<_>>())
            .content(diffs.iter().flat_map(changes).collect::<Vec<_>>()),
        Some(ToolView::ApprovedPlan { plan, .. }) => fields.content(vec![plan.clone().into()]),
        Some(ToolView::Read { path, first_line, .. }) => {
            let place = acp::ToolCallLocation::new(path).line(u32::try_from(*first_line).ok());
            fields.locations(vec![place]).content(vec![fenced(output).into()])
        }
        _ => fields.content(vec![fenced(output).into()]),
    }
}

fn kind(kind: CallKind) -> ToolKind {
    match kind {
        CallKind::Read => ToolKind::Read,
        CallKind::Edit | CallKind::Image => ToolKind::Edit,
        CallKind::Command | CallKind::Job => ToolKind::Execute,
        CallKind::Search => ToolKind::Search,
        CallKind::Web => ToolKind::Fetch,
        CallKind::Plan => ToolKind::Think,
        CallKind::Proposal => ToolKind::SwitchMode,
        _ => ToolKind::Other,
    }
}

/// One diff for each hunk, as the daemon sends hunks and not whole files.
pub fn changes(diff: &FileDiff) -> Vec<ToolCallContent> {
    let Some(patch) = &diff.patch else { return vec!["The file is binary, or its change too large to show.".into()] };
    let mut hunks: Vec<[String; 2]> = Vec::new();
    let mut sides = 0..0;
    for line in patch.split_inclusive('\n') {
        if line.starts_with("@@") {
            hunks.push(Default::default());
        } else if let (Some(hunk), Some((mark, text))) = (hunks.last_mut(), line.split_at_checked(1)) {
            sides = match mark {
                "-" => 0..1,
                "+" => 1..2,
                "\\" => sides,
                _ => 0..2,
            };
            for side in &mut hunk[sides.clone()] {
                // "\ No newline at end of file" is about the line before.
                if mark == "\\" {
                    side.pop();
                } else {
                    side.push_str(text);
                }
            }
        }
    }
    let existed = diff.change != FileChange::Added;
    hunks
        .into_iter()
        .map(|[old, new]| acp::Diff::new(&diff.path, new).old_text(existed.then_some(old)).into())
        .collect()
}

/// A Markdown code block that no text can end early.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.strip_suffix('\n').unwrap_or(text))
}
