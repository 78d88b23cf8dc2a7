//! Approvals, plans and an MCP server's links as the protocol's permission requests.

use agent_client_protocol::v1::schema::{self as acp, PermissionOption, PermissionOptionKind as Kind};
use harness_api::{AnswerApproval, Approval, Decision, FormField, Mode, Subject};

use super::cards::{self, fenced};
use super::modes;
use crate::questions::dialogue::{confinement, is_of_host, model_reason, registries_covered};
use crate::questions::form;

/// The editor has no card for a worker's call or for a connection, so such a question gets one under the approval's id.
pub fn has_own_card(approval: &Approval) -> bool {
    approval.worker.is_some() || is_of_host(approval)
}

pub fn card(approval: &Approval) -> acp::ToolCall {
    let asked = || if approval.title.is_empty() { approval.tool.clone() } else { approval.title.clone() };
    // A card has no other place for a whole path or address, so those are its title.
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
            (format!("connect to {host}:{port}"), content.map(Into::into).collect())
        }
        Subject::Tool { arguments } => (asked(), vec![fenced(&format!("{arguments:#}")).into()]),
        Subject::Plan { plan, .. } => (asked(), vec![plan.clone().into()]),
        Subject::Form { message, fields, .. } => {
            let line = |field: &FormField| {
                let value = field.default.as_ref().map_or("(empty)".into(), ToString::to_string);
                format!("{}: {value}", field.title.as_ref().unwrap_or(&field.name))
            };
            let lines = [message.clone()].into_iter().chain(fields.iter().map(line)).collect::<Vec<_>>().join("\n");
            let remark = (!fields.is_empty())
                .then_some("This editor shows no forms. Horon's window can fill this one in.".into());
            (asked(), [fenced(&lines).into()].into_iter().chain(remark).collect())
        }
        Subject::Link { message, url, .. } => {
            let address = format!("<{}>", url.replace('>', "%3E").replace('<', "%3C"));
            let content = [fenced(message), address, form::destination(url)];
            (asked(), content.map(Into::into).into())
        }
        _ => (asked(), vec![]),
    };
    // As code, the model's words cannot pass for Horon's or load anything.
    content.extend(model_reason(approval).map(|reason| fenced(&reason).into()));
    content.extend((!approval.reason.is_empty()).then(|| approval.reason.clone().into()));
    let id = if has_own_card(approval) { &approval.id } else { &approval.call };
    let title = if approval.worker.is_some() { format!("Worker: {title}") } else { title };
    acp::ToolCall::new(id.clone(), title).kind(kind(&approval.subject).unwrap_or_default()).content(content)
}

/// None leaves a card the kind of its call.
fn kind(subject: &Subject) -> Option<acp::ToolKind> {
    Some(match subject {
        Subject::Command { .. } => acp::ToolKind::Execute,
        Subject::Read { .. } => acp::ToolKind::Read,
        Subject::Write { .. } => acp::ToolKind::Edit,
        Subject::Fetch { .. } | Subject::Host { .. } => acp::ToolKind::Fetch,
        Subject::Plan { .. } => acp::ToolKind::SwitchMode,
        _ => return None,
    })
}

pub fn request(session: acp::SessionId, approval: &Approval) -> acp::RequestPermissionRequest {
    let acp::ToolCall { tool_call_id, title, content, .. } = card(approval);
    let fields = acp::ToolCallUpdateFields::new().title(title).kind(kind(&approval.subject)).content(content);
    acp::RequestPermissionRequest::new(session, acp::ToolCallUpdate::new(tool_call_id, fields), options(approval))
}

fn options(approval: &Approval) -> Vec<PermissionOption> {
    if let Subject::Plan { mode: usual, .. } = approval.subject {
        // An editor that allows by itself takes the first, so full access is last.
        let others = [Mode::Workspace, Mode::Ask, Mode::Full].into_iter().filter(|mode| *mode != usual);
        let yes = |mode| {
            let name = format!("Yes, in {} mode", crate::output::name(&mode));
            PermissionOption::new(modes::id(mode).0, name, Kind::AllowOnce)
        };
        let no = PermissionOption::new("deny", "No, keep planning", Kind::RejectOnce);
        return [usual].into_iter().chain(others).map(yes).chain([no]).collect();
    }
    let decline = PermissionOption::new("deny", "Decline", Kind::RejectOnce);
    let yes = |name: &str| PermissionOption::new("allow", name, Kind::AllowOnce);
    match &approval.subject {
        Subject::Link { .. } => return vec![yes("I have opened it"), decline],
        Subject::Form { fields, .. } if fields.is_empty() => return vec![yes("Yes"), decline],
        Subject::Form { fields, .. } if fields.iter().any(|it| it.required && it.default.is_none()) => {
            return vec![decline];
        }
        Subject::Form { .. } => return vec![yes("Send as it is"), decline],
        _ => {}
    }
    let always = format!("Always allow {} in this project", approval.rules.join(", "));
    let allow = if is_of_host(approval) { "Allow for this session" } else { "Allow" };
    let options = [
        Some(PermissionOption::new("allow", allow, Kind::AllowOnce)),
        (!approval.rules.is_empty()).then(|| PermissionOption::new("always", always, Kind::AllowAlways)),
        Some(PermissionOption::new("deny", "Deny", Kind::RejectOnce)),
    ];
    options.into_iter().flatten().collect()
}

/// Whatever is not a known yes is a no.
pub fn answer(approval: &Approval, option: &acp::PermissionOptionId) -> AnswerApproval {
    let is_plan = matches!(approval.subject, Subject::Plan { .. });
    let (decision, mode) = match &*option.0 {
        "allow" => (Decision::Allow, None),
        "always" => (Decision::Always, None),
        "ask" if is_plan => (Decision::Allow, Some(Mode::Ask)),
        "workspace" if is_plan => (Decision::Allow, Some(Mode::Workspace)),
        "full" if is_plan => (Decision::Allow, Some(Mode::Full)),
        _ => (Decision::Deny, None),
    };
    AnswerApproval { decision, mode, ..AnswerApproval::default() }
}
