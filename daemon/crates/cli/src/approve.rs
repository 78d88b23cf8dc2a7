//! Puts a session's questions to the person at the terminal, one at a time. Another client may answer first.

use std::collections::{HashSet, VecDeque};
use std::io::IsTerminal;

use agent_sdk::Client;
use harness_api::{
    Access, AnswerApproval, Approval, Decision, ErrorCode, Event, EventBody, GetSession, SessionId, Subject,
};
use tokio::task::JoinHandle;

use super::{Result, output};

pub struct Approver {
    client: Client,
    enabled: bool,
    open: VecDeque<(SessionId, Approval)>,
    /// The ids of all questions so far, as one can arrive both in a state and as an event.
    seen: HashSet<String>,
    reading: Option<JoinHandle<Option<String>>>,
}

impl Approver {
    pub fn is_possible() -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    pub fn new(client: Client, enabled: bool) -> Self {
        Self { client, enabled, open: VecDeque::new(), seen: HashSet::new(), reading: None }
    }

    pub fn note(&mut self, event: &Event) {
        match &event.body {
            EventBody::ApprovalRequested { approval } => self.add(&event.session, approval),
            EventBody::ApprovalResolved { approval, .. } => self.close(approval),
            _ => {}
        }
    }

    pub fn add(&mut self, session: &SessionId, approval: &Approval) {
        if self.enabled && self.seen.insert(approval.id.clone()) {
            self.open.push_back((session.clone(), approval.clone()));
            if self.open.len() == 1 {
                self.ask();
            }
        }
    }

    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    pub fn is_asking(&self) -> bool {
        !self.open.is_empty()
    }

    /// Puts the questions that jobs raised before the events that are being followed.
    pub async fn catch_up(&mut self, session: &SessionId) -> Result {
        if self.enabled {
            let open = self.client.call(GetSession { session: session.clone() }).await?.approvals;
            open.iter().filter(|approval| is_of_host(approval)).for_each(|approval| self.add(session, approval));
        }
        Ok(())
    }

    /// Goes on after a turn, until no question is open.
    pub async fn settle(&mut self, session: &SessionId) -> Result {
        let mut events = self.client.subscribe(session.clone(), None).await?;
        let open = &events.state().approvals;
        let known: Vec<String> = self.open.iter().rev().map(|(_, approval)| approval.id.clone()).collect();
        known.iter().filter(|id| open.iter().all(|approval| approval.id != **id)).for_each(|id| self.close(id));
        open.iter().for_each(|approval| self.add(session, approval));
        while self.is_asking() {
            tokio::select! {
                event = events.next() => self.note(&event?),
                line = self.typed() => self.answer(line).await?,
            }
        }
        Ok(())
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

    fn close(&mut self, id: &str) {
        let Some(at) = self.open.iter().position(|(_, open)| open.id == id) else { return };
        self.open.remove(at);
        if at == 0 {
            note!("(no longer open)");
            self.ask();
        }
    }

    fn ask(&mut self) {
        let Some((_, approval)) = self.open.front() else { return };
        // What was typed before the question is no answer to it.
        #[cfg(unix)]
        rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush).ok();
        let always =
            if approval.rules.is_empty() { String::new() } else { format!(", [a]lways {}", approval.rules.join(" ")) };
        let asker = if approval.worker.is_some() { "A worker asks: " } else { "" };
        let (yes, no) = if is_of_host(approval) { (" for this session", " for now") } else { ("", "") };
        let question = format!(
            "\n{asker}{}\n{}\n[y]es{yes}{always}, [n]o{no}, or say what to do instead: ",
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
        Subject::Host { host, port, command, registries } => {
            let question =
                format!("Let this connect to {}?\n  {}", address(host, *port), command.replace('\n', "\n  "));
            [Some(question), registries_covered(registries)].into_iter().flatten().collect::<Vec<_>>().join("\n")
        }
        Subject::Tool { arguments } => format!("Call {}?\n{arguments:#}", approval.tool),
        _ => format!("Call {}?", approval.tool),
    }
}

/// Such a question belongs to no call, and does not end with a turn.
pub fn is_of_host(approval: &Approval) -> bool {
    matches!(approval.subject, Subject::Host { .. })
}

pub fn address(host: &str, port: u16) -> String {
    if host.contains(':') && !host.starts_with('[') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

pub fn registries_covered(registries: &[String]) -> Option<String> {
    (!registries.is_empty())
        .then(|| format!("The answer is for all these package registries: {}.", registries.join(", ")))
}

pub fn left_open(session: &SessionId) -> String {
    let program = crate::computer::program();
    format!("A job waits for an answer. Give it in the window, or at a terminal with: {program} observe {session}")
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
