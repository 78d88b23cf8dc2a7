//! Turns the boundary's verdicts on a call into a yes or a no, by asking the person where that is needed.

use std::sync::Arc;

use harness_api::Failure;
use session_store::record::{Answer, Approval, Decision, Sources, Subject, ToolStatus, Topic};

use super::pipeline::ActiveCall;
use super::step::Step;
use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;
use crate::io::secrets::names_in;
use crate::tools::Output;

const REASON_CHARACTERS: usize = 200;

impl ActiveCall {
    /// What the model says that the call is for: its `reason`, or else the last line that it wrote before the call.
    pub fn model_reason(&self) -> Option<String> {
        let Step { turn, toolbox, .. } = &*self.step;
        let said = || turn.stats(|stats| stats.answer.trim_end().lines().next_back().map(String::from)).ok().flatten();
        let masked = turn.masker.mask(&toolbox.reason(&self.call).or_else(said)?).text;
        let line = base::text::printable_line(&masked);
        let start: String = line.chars().take(REASON_CHARACTERS).collect();
        (!line.is_empty()).then(|| if start.len() < line.len() { start + "…" } else { start })
    }

    /// Gives the refusal, if there is one. Its first line is also what the person sees.
    pub async fn check(&self, judged: Vec<(Effect, Verdict)>) -> Result<Option<Output>, Failure> {
        let asks = judged.iter().any(|(_, verdict)| matches!(verdict, Verdict::Ask { .. }));
        let was_working = asks && self.work.lock().take().is_some();
        let mut refusal = None;
        for (effect, verdict) in judged {
            if refusal.is_none() {
                refusal = self.refusal(effect, verdict).await?;
            }
        }
        if was_working {
            let work = self.step.turn.begin_work().await;
            *self.work.lock() = Some(work);
        }
        Ok(refusal.map(refused))
    }

    /// Whether a verdict needs an answer that the session does not have yet.
    pub(super) fn would_ask(&self, (effect, verdict): &(Effect, Verdict)) -> bool {
        let Verdict::Ask { rules, .. } = verdict else { return false };
        self.grant(effect, rules).is_none_or(|grant| !grant.try_lock().is_ok_and(|granted| *granted))
    }

    /// Where the session keeps the answer, if one answer holds for all of it. Calls that run side by side wait for this
    /// lock, so that only the first of them asks.
    fn grant(&self, effect: &Effect, rules: &[String]) -> Option<Arc<tokio::sync::Mutex<bool>>> {
        let Step { turn, boundary, toolbox, .. } = &*self.step;
        let tool = match effect {
            Effect::Tool { name, .. } => name,
            Effect::Fetch { .. } => &self.call.name,
            _ => return None,
        };
        // What one server was granted is not its namesake's.
        let identity = toolbox.remotes().filter(|remote| remote.name == *tool).map(|remote| remote.identity.clone());
        let is_lasting = !rules.is_empty() && boundary.asks_once();
        is_lasting.then(|| turn.session.workspace.grants.get(rules.iter().cloned().chain(identity).collect()))
    }

    async fn refusal(&self, effect: Effect, verdict: Verdict) -> Result<Option<String>, Failure> {
        let turn = &self.step.turn;
        let grant = if let Verdict::Ask { rules, .. } = &verdict { self.grant(&effect, rules) } else { None };
        // One tool may stand in for another, and the person must see which would really run.
        let tool = if let Effect::Tool { name, .. } = &effect { &name.clone() } else { &self.call.name };
        let subject = match effect {
            Effect::None => return Ok(None),
            Effect::All(_) => Subject::Unknown,
            Effect::Read { path } => Subject::Read { path },
            Effect::Write { diff, .. } => Subject::Write { diff },
            Effect::Command { command, access, cwd, typing: None } => {
                Subject::Command { command: turn.masker.mask(&command).text, cwd, access }
            }
            Effect::Command { access, cwd, typing: Some(typing), .. } => {
                Subject::Command { command: base::terminal::inert(&turn.masker.mask(&typing.keys).text), cwd, access }
            }
            Effect::Fetch { url, .. } => Subject::Fetch { url: turn.masker.mask(url.as_str()).text },
            Effect::Tool { arguments, .. } => Subject::Tool { arguments },
        };
        let refused = format!("Refused to {}", describe(&subject, tool));
        let (mut reason, rules) = match verdict {
            Verdict::Allow => return Ok(None),
            Verdict::Deny { reason } => return Ok(Some(format!("{refused}. {reason}"))),
            Verdict::Ask { reason, .. } if !turn.request.options.interactive => {
                return Ok(Some(format!("{refused}: it needs approval, and nobody can be asked. {reason}")));
            }
            Verdict::Ask { reason, rules } => (reason, rules),
        };
        let mut granted = None;
        if let Some(grant) = &grant {
            if **granted.insert(grant.lock().await) {
                return Ok(None);
            }
            reason.push_str(" You are asked once in this session.");
        }
        let approval = Approval { tool: tool.into(), subject, reason, model_reason: self.model_reason(), rules };
        let refusal = match turn.session.ask(&self.call.id, Topic::Approval(approval)).await? {
            Some(Answer::Approval { decision: Decision::Allow | Decision::Always, .. }) => None,
            Some(Answer::Approval { message: Some(words), .. }) => Some(format!("They add: {words}")),
            _ => Some("Do not work around this.".into()),
        };
        if let Some(mut granted) = granted {
            *granted = refusal.is_none();
        }
        Ok(refusal.map(|advice| format!("{refused}: the user said no.\n{advice}")))
    }
}

/// The result of a call that may not run.
pub fn refused(text: String) -> Output {
    let sources = Sources { secrets: names_in(&text), ..Sources::default() };
    Output { status: ToolStatus::Denied, sources, ..Output::text(text) }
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
        Subject::Host { host, port, .. } => format!("connect to {host}:{port}"),
        Subject::Tool { .. } | Subject::Unknown => format!("call {tool}"),
    }
}
