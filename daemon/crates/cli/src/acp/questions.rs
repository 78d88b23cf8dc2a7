//! Approvals as the protocol's permission requests.

use agent_client_protocol::v1::schema::{self as acp, PermissionOption, PermissionOptionKind as Kind};
use harness_api::{Approval, Decision, Subject};

use super::cards::{self, fenced};

/// A worker's call has no card in the editor, so its question gets one under the approval's id.
pub fn card(approval: &Approval) -> acp::ToolCall {
    let (title, mut content) = match &approval.subject {
        Subject::Command { command, cwd, access } => {
            let how = crate::approve::confinement(*access);
            (command.clone(), vec![fenced(command).into(), format!("It would run {how}, in {cwd}.").into()])
        }
        Subject::Read { path } => (format!("read {path}"), vec![]),
        Subject::Write { diff } => (format!("{} {}", approval.tool, diff.path), cards::changes(diff)),
        Subject::Fetch { url } => (format!("{} {url}", approval.tool), vec![]),
        Subject::Tool { arguments } => (approval.tool.clone(), vec![fenced(&format!("{arguments:#}")).into()]),
        _ => (approval.tool.clone(), vec![]),
    };
    content.push(approval.reason.clone().into());
    let card = match approval.worker {
        Some(_) => acp::ToolCall::new(approval.id.clone(), format!("Worker: {title}")),
        None => acp::ToolCall::new(approval.call.clone(), title),
    };
    card.kind(cards::kind(&approval.tool)).content(content)
}

pub fn request(session: acp::SessionId, approval: &Approval) -> acp::RequestPermissionRequest {
    let acp::ToolCall { tool_call_id, title, kind, content, .. } = card(approval);
    let fields = acp::ToolCallUpdateFields::new().title(title).kind(kind).content(content);
    let always = format!("Always allow {} in this project", approval.rules.join(", "));
    let options = [
        Some(PermissionOption::new("allow", "Allow", Kind::AllowOnce)),
        (!approval.rules.is_empty()).then(|| PermissionOption::new("always", always, Kind::AllowAlways)),
        Some(PermissionOption::new("deny", "Deny", Kind::RejectOnce)),
    ];
    let options = options.into_iter().flatten().collect();
    acp::RequestPermissionRequest::new(session, acp::ToolCallUpdate::new(tool_call_id, fields), options)
}

/// Whatever is not a known yes is a no.
pub fn decision(option: &acp::PermissionOptionId) -> Decision {
    match &*option.0 {
        "allow" => Decision::Allow,
        "always" => Decision::Always,
        _ => Decision::Deny,
    }
}
