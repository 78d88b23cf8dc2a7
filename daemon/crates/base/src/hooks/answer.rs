//! What a hook that has ended by itself means by its exit code and its output.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Event;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub decision: Option<Decision>,
    /// Why it decided so.
    pub reason: Option<String>,
    /// What the model is to be told besides.
    pub context: Option<String>,
    /// The call's arguments in place of those that the hook was given.
    pub input: Option<Map<String, Value>>,
    /// What the model gets in place of the call's result.
    pub result: Option<String>,
    /// Why the whole turn is to end, if it is.
    pub halt: Option<String>,
    /// A warning for the person.
    pub warning: Option<String>,
    /// What it printed to nobody in particular.
    pub printed: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    #[serde(alias = "approve")]
    Allow,
    #[serde(alias = "defer")]
    Ask,
    #[serde(alias = "deny")]
    Block,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Printed {
    #[serde(rename = "continue")]
    goes_on: Option<bool>,
    stop_reason: Option<String>,
    #[serde(alias = "permissionDecision")]
    decision: Option<Decision>,
    #[serde(alias = "permissionDecisionReason")]
    reason: Option<String>,
    system_message: Option<String>,
    additional_context: Option<String>,
    hook_specific_output: Option<Specific>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Specific {
    permission_decision: Option<Decision>,
    permission_decision_reason: Option<String>,
    updated_input: Option<Map<String, Value>>,
    additional_context: Option<String>,
    updated_tool_output: Option<Value>,
    #[serde(rename = "updatedMCPToolOutput")]
    updated_mcp_output: Option<Value>,
    decision: Option<Permission>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Permission {
    behavior: Option<Decision>,
    message: Option<String>,
    updated_input: Option<Map<String, Value>>,
    interrupt: Option<bool>,
}

impl Answer {
    /// The error says how the hook failed, and goes after "it".
    pub fn read(event: Event, code: i32, stdout: &str, stderr: &str) -> Result<Self, String> {
        let stdout = stdout.trim_start_matches('\u{feff}').trim();
        let stderr = stderr.trim();
        let said = words(stderr).or_else(|| words(stdout));
        let printed = stdout.starts_with('{').then(|| serde_json::from_str::<Printed>(stdout));
        let answer = printed.map(|printed| printed.map(|printed| printed.meaning(event)));
        match (code, answer) {
            (0, Some(Ok(answer))) => Ok(Self { printed: words(stderr), ..answer }),
            (0, Some(Err(error))) => Err(format!("printed JSON that cannot be used ({error}).")),
            (0, None) if matches!(event, Event::UserPromptSubmit | Event::SessionStart) => {
                Ok(Self { context: words(stdout), printed: words(stderr), ..Self::default() })
            }
            (0, None) => Ok(Self { printed: words(&format!("{stdout}\n{stderr}")), ..Self::default() }),
            (2, answer) if event.takes_objections() => {
                let reason = answer.and_then(|answer| answer.ok()?.reason).or(said);
                Ok(Self { decision: Some(Decision::Block), reason, ..Self::default() })
            }
            _ => Err(format!("ended with exit code {code}.\n{}", said.unwrap_or_default()).trim_end().into()),
        }
    }
}

impl Printed {
    /// What does not belong to the event is dropped.
    fn meaning(self, event: Event) -> Answer {
        let specific = self.hook_specific_output.unwrap_or_default();
        let permission = specific.decision.unwrap_or_default();
        let decides_calls = matches!(event, Event::PreToolUse | Event::PermissionRequest);
        let decisions = [self.decision, specific.permission_decision, permission.behavior];
        let strictest =
            [Decision::Block, Decision::Ask, Decision::Allow].into_iter().find(|it| decisions.contains(&Some(*it)));
        let reason = permission.message.or(specific.permission_decision_reason).or(self.reason);
        let halts = self.goes_on == Some(false) || permission.interrupt == Some(true);
        let result = specific.updated_tool_output.or(specific.updated_mcp_output);
        Answer {
            decision: strictest.filter(|it| decides_calls || *it == Decision::Block && event.takes_objections()),
            context: specific.additional_context.or(self.additional_context).as_deref().and_then(words),
            input: permission.updated_input.or(specific.updated_input).filter(|_| decides_calls),
            result: result.filter(|_| event == Event::PostToolUse).as_ref().map(result_text),
            halt: halts.then(|| self.stop_reason.or(reason.clone()).unwrap_or_default()),
            warning: self.system_message.as_deref().and_then(words),
            reason: reason.as_deref().and_then(words),
            printed: None,
        }
    }
}

/// The text of a tool's response, in any of the shapes that hooks are given.
fn result_text(response: &Value) -> String {
    let joined = |parts: Vec<String>| parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
    match response {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => joined(blocks.iter().map(result_text).collect()),
        _ => {
            let names = ["stdout", "stderr", "text", "content", "file", "result"];
            let parts: Vec<String> = names.iter().filter_map(|name| response.get(name)).map(result_text).collect();
            if parts.is_empty() { response.to_string() } else { joined(parts) }
        }
    }
}

fn words(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}
