//! Approvals as the protocol's permission requests.

use agent_client_protocol::v1::schema::{self as acp, PermissionOption, PermissionOptionKind as Kind};
use harness_api::{Approval, Decision, Subject};

use super::cards::{self, fenced};
use crate::approve::{address, confinement, is_of_host, registries_covered};

/// The editor has no card for a worker's call or for a connection, so such a question gets one under the approval's id.
pub fn has_own_card(approval: &Approval) -> bool {
    approval.worker.is_some() || is_of_host(approval)
}

pub fn card(approval: &Approval) -> acp::ToolCall {
    let (title, mut content) = match &approval.subject {
        Subject::Command { command, cwd, access } => {
            let how = confinement(*access);
            (command.clone(), vec![fenced(command).into(), format!("It would run {how}, in {cwd}.").into()])
        }
        Subject::Read { path } => (format!("read {path}"), vec![]),
        Subject::Write { diff } => (format!("{} {}", approval.tool, diff.path), cards::changes(diff)),
        Subject::Fetch { url } => (format!("{} {url}", approval.tool), vec![]),
        Subject::Host { host, port, command, registries } => {
            let content = [Some(fenced(command)), registries_covered(registries)].into_iter().flatten();
            (format!("connect to {}", address(host, *port)), content.map(Into::into).collect())
        }
        Subject::Tool { arguments } => (approval.tool.clone(), vec![fenced(&format!("{arguments:#}")).into()]),
        _ => (approval.tool.clone(), vec![]),
    };
    content.push(approval.reason.clone().into());
    let id = if has_own_card(approval) { &approval.id } else { &approval.call };
    let title = if approval.worker.is_some() { format!("Worker: {title}") } else { title };
    let kind = if is_of_host(approval) { acp::ToolKind::Fetch } else { cards::kind(&approval.tool) };
    acp::ToolCall::new(id.clone(), title).kind(kind).content(content)
}

pub fn request(session: acp::SessionId, approval: &Approval) -> acp::RequestPermissionRequest {
    let acp::ToolCall { tool_call_id, title, kind, content, .. } = card(approval);
    let fields = acp::ToolCallUpdateFields::new().title(title).kind(kind).content(content);
    let always = format!("Always allow {} in this project", approval.rules.join(", "));
    let allow = if is_of_host(approval) { "Allow for this session" } else { "Allow" };
    let options = [
        Some(PermissionOption::new("allow", allow, Kind::AllowOnce)),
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
