//! Puts a session's questions to the person at the terminal, one at a time. Another client may answer first.

use std::collections::VecDeque;
use std::io::IsTerminal;

use agent_sdk::Client;
use harness_api::{Access, AnswerApproval, Approval, Decision, ErrorCode, Event, EventBody, SessionId, Subject};
use tokio::task::JoinHandle;

use super::{Result, output};

pub struct Approver {
    client: Client,
    enabled: bool,
    open: VecDeque<(SessionId, Approval)>,
    reading: Option<JoinHandle<Option<String>>>,
}

impl Approver {
    pub fn is_possible() -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    pub fn new(client: Client, enabled: bool) -> Self {
        Self { client, enabled, open: VecDeque::new(), reading: None }
    }

    pub fn note(&mut self, event: &Event) {
        match &event.body {
            EventBody::ApprovalRequested { approval } => self.add(&event.session, approval),
            EventBody::ApprovalResolved { approval, .. } => {
                let Some(at) = self.open.iter().position(|(_, open)| open.id == *approval) else { return };
                self.open.remove(at);
                if at == 0 {
                    note!("(no longer open)");
                    self.ask();
                }
            }
            _ => {}
        }
    }

    pub fn add(&mut self, session: &SessionId, approval: &Approval) {
        if self.enabled {
            self.open.push_back((session.clone(), approval.clone()));
            if self.open.len() == 1 {
                self.ask();
            }
        }
    }

    /// The next line, or None at the end of input. It never comes while no question has been put.
    pub async fn typed(&mut self) -> Option<String> {
        let Some(reading) = &mut self.reading else { return std::future::pending().await };
        let line = reading.await.ok().flatten();
        self.reading = None;
        line
    }

    pub async fn answer(&mut self, line: Option<String>) -> Result {
        let Some((session, approval)) = self.open.front().cloned() else { return Ok(()) };
        let words = line.as_deref().unwrap_or("n").trim();
        let (decision, message) = match words.to_lowercase().as_str() {
            "y" | "yes" => (Decision::Allow, None),
            "a" | "always" if !approval.rules.is_empty() => (Decision::Always, None),
            "n" | "no" => (Decision::Deny, None),
            "" | "a" | "always" => {
                self.ask();
                return Ok(());
            }
            _ => (Decision::Deny, Some(words.to_owned())),
        };
        match self.client.call(AnswerApproval { session, approval: approval.id, decision, message }).await {
            Err(error) if error.code() != Some(ErrorCode::NotFound) => return Err(error.into()),
            _ => self.open.pop_front(),
        };
        self.ask();
        Ok(())
    }

    fn ask(&mut self) {
        let Some((_, approval)) = self.open.front() else { return };
        // What was typed before the question is no answer to it.
        #[cfg(unix)]
        rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush).ok();
        let always =
            if approval.rules.is_empty() { String::new() } else { format!(", [a]lways {}", approval.rules.join(" ")) };
        let asker = if approval.worker.is_some() { "A worker asks: " } else { "" };
        let question = format!(
            "\n{asker}{}\n{}\n[y]es{always}, [n]o, or say what to do instead: ",
            subject(approval),
            approval.reason
        );
        output::to_stderr(&question, false);
        self.reading.get_or_insert_with(|| tokio::task::spawn_blocking(|| std::io::stdin().lines().next()?.ok()));
    }
}

/// Where nobody can be asked, the answer is no.
pub fn confirm(question: &str) -> Result<bool> {
    if !Approver::is_possible() {
        return Ok(false);
    }
    output::to_stderr(&format!("{question} [y/N] "), false);
    let line = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(line.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn subject(approval: &Approval) -> String {
    match &approval.subject {
        Subject::Command { command, cwd, access } => {
            format!("Run this {}, in {cwd}?\n  {}", confinement(*access), command.replace('\n', "\n  "))
        }
        Subject::Read { path } => format!("Read {path}?"),
        Subject::Write { diff } => {
            format!(
                "Write {}?\n{}",
                diff.path,
                diff.patch.as_deref().unwrap_or("(too large to show, or binary)").trim_end()
            )
        }
        Subject::Fetch { url } => format!("Fetch {url}?"),
        Subject::Tool { arguments } => format!("Call {}?\n{arguments:#}", approval.tool),
        _ => format!("Call {}?", approval.tool),
    }
}

/// How a command with this access runs, as part of a sentence.
pub fn confinement(access: Access) -> &'static str {
    match access {
        Access::Sandbox => "in the sandbox",
        Access::Network => "with network access",
        Access::Full => "without a sandbox",
        _ => "with more access",
    }
}
