//! Turns the boundary's verdicts on a call into leave to go on, by asking the person where that is needed.

use std::collections::HashMap;
use std::sync::Arc;

use harness_api::Failure;
use parking_lot::Mutex;
use session_store::record::{Approval, Subject, ToolStatus};
use tokio::sync::OwnedMutexGuard;

use super::{Context, Output};
use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;
use crate::engine::session::Answer;

/// Whether each host or tool has been approved in a session, by the rules that would allow it.
#[derive(Default)]
pub struct Grants(Mutex<HashMap<Vec<String>, Arc<tokio::sync::Mutex<bool>>>>);

impl Grants {
    /// Calls that run side by side wait here, so that only the first of them asks.
    async fn of(&self, rules: &[String]) -> OwnedMutexGuard<bool> {
        let grant = self.0.lock().entry(rules.to_vec()).or_default().clone();
        grant.lock_owned().await
    }
}

impl Context {
    /// The verdict on each part of an effect. Refusals come first, so that nobody is asked in vain. May block.
    pub fn judge(&self, effect: &Effect) -> Vec<(Effect, Verdict)> {
        let parts = if let Effect::All(parts) = effect { parts } else { std::slice::from_ref(effect) };
        let mut judged: Vec<_> = parts.iter().map(|part| (part.clone(), self.boundary.judge(part))).collect();
        judged.sort_by_key(|(_, verdict)| !matches!(verdict, Verdict::Deny { .. }));
        judged
    }

    /// Gives the refusal, if there is one. Its first line is also what the person sees. The pipeline calls this before
    /// a run; a run calls it for what nobody could know beforehand, such as where a redirect leads.
    pub async fn permit(&self, tool: &str, judged: Vec<(Effect, Verdict)>) -> Result<Option<Output>, Failure> {
        for (effect, verdict) in judged {
            if let Some(refusal) = self.refusal(tool, effect, verdict).await? {
                return Ok(Some(Output { status: ToolStatus::Denied, ..Output::text(refusal) }));
            }
        }
        Ok(None)
    }

    async fn refusal(&self, tool: &str, effect: Effect, verdict: Verdict) -> Result<Option<String>, Failure> {
        // One tool may stand in for another, and the person must see which would really run.
        let tool = if let Effect::Tool { name, .. } = &effect { &name.clone() } else { tool };
        let subject = match effect {
            Effect::None => return Ok(None),
            Effect::All(_) => Subject::Unknown,
            Effect::Read { path } => Subject::Read { path },
            Effect::Write { diff, .. } => Subject::Write { diff },
            Effect::Command { command, access } => {
                Subject::Command { command: self.masker.mask(&command).text, cwd: self.cwd.clone(), access }
            }
            Effect::Fetch { url, .. } => Subject::Fetch { url: self.masker.mask(url.as_str()).text },
            Effect::Tool { arguments, .. } => Subject::Tool { arguments },
        };
        let refused = format!("Refused to {}", describe(&subject, tool));
        let (mut reason, rules) = match verdict {
            Verdict::Allow => return Ok(None),
            Verdict::Deny { reason } => return Ok(Some(format!("{refused}. {reason}"))),
            Verdict::Ask { reason, .. } if !self.brief.options.interactive => {
                return Ok(Some(format!("{refused}: it needs approval, and nobody can be asked. {reason}")));
            }
            Verdict::Ask { reason, rules } => (reason, rules),
        };
        let is_lasting = matches!(subject, Subject::Fetch { .. } | Subject::Tool { .. }) && !rules.is_empty();
        let mut grant = None;
        if is_lasting && self.boundary.asks_once() {
            if **grant.insert(self.workspace.grants.of(&rules).await) {
                return Ok(None);
            }
            reason.push_str(" You are asked once in this session.");
        }
        let id = format!("{:016x}", fastrand::u64(..));
        let (call, tool) = (self.call.clone(), tool.into());
        let approval = Approval { id, call, tool, subject, reason, rules, worker: None };
        let answer = self.session.ask(approval).await?;
        if let Some(mut granted) = grant {
            *granted = matches!(answer, Answer::Allowed);
        }
        Ok(match answer {
            Answer::Allowed => None,
            Answer::Denied { message: None } => Some(format!("{refused}: the user said no.\nDo not work around this.")),
            Answer::Denied { message: Some(words) } => Some(format!("{refused}: the user said no.\nThey add: {words}")),
        })
    }
}

fn describe(subject: &Subject, tool: &str) -> String {
    match subject {
        Subject::Command { command, .. } => {
            let start: String = command.lines().next().unwrap_or_default().chars().take(120).collect();
            format!("run `{start}{}`", if start.len() < command.trim_end().len() { " …" } else { "" })
        }
        Subject::Read { path } => format!("read {}", path.display()),
        Subject::Write { diff } => format!("write {}", diff.path.display()),
        Subject::Fetch { url } => format!("fetch {url}"),
        Subject::Tool { .. } | Subject::Unknown => format!("call {tool}"),
    }
}
