//! Puts a session's questions to the person, line by line, one at a time. Another client may answer first.

use std::collections::{HashSet, VecDeque};

use agent_sdk::Client;
use harness_api::{Approval, ErrorCode, Event, EventBody, GetSession, SessionId};
use tokio::task::JoinHandle;

use super::dialogue::{Dialogue, Next, is_of_host};
use super::prompt::prompt;
use crate::{Result, external_editor, keyboard, output};

pub struct Approver {
    client: Client,
    enabled: bool,
    open: VecDeque<Dialogue>,
    /// The ids of all questions so far, as one can arrive both in a state and as an event.
    seen: HashSet<String>,
    reading: Option<JoinHandle<Option<String>>>,
}

impl Approver {
    pub fn is_possible() -> bool {
        keyboard::is_there(false)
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
            self.open.push_back(Dialogue::new(session, approval));
            if self.open.len() == 1 {
                self.ask(None);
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
        let known: Vec<String> = self.open.iter().rev().map(|open| open.approval.id.clone()).collect();
        known.iter().filter(|id| open.iter().all(|approval| approval.id != **id)).for_each(|id| self.close(id));
        open.iter().for_each(|approval| self.add(session, approval));
        while self.is_asking() {
            tokio::select! {
                event = events.next() => self.note(&event?),
                line = self.typed() => self.answer(line, std::future::pending()).await?,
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

    /// The line may open the person's editor, which is ended once `stop` comes.
    pub async fn answer(&mut self, line: Option<String>, stop: impl Future<Output = ()>) -> Result {
        let Some(dialogue) = self.open.front_mut() else { return Ok(()) };
        let next = match line {
            Some(line) => dialogue.take(dialogue.menu().read(&line)),
            None => dialogue.abandon(),
        };
        let mut complaint = None;
        match next {
            Next::Ask => {}
            Next::Again(why) => complaint = Some(why),
            Next::Edit(plan) => {
                let edited = external_editor::edit(&plan, stop).await;
                dialogue.edit_plan(edited).unwrap_or_else(|problem| note!("{problem}"));
            }
            Next::Send(answer) => match self.client.call(*answer).await {
                // An edited plan is kept, so that it can be shortened.
                Err(error) if dialogue.reopen(&error) => {
                    note!("{}{error}", if dialogue.form.is_some() { "\n" } else { "" });
                    dialogue.answers.clear();
                }
                Err(error) if error.code() != Some(ErrorCode::NotFound) => return Err(error.into()),
                _ => drop(self.open.pop_front()),
            },
        }
        self.ask(complaint);
        Ok(())
    }

    fn close(&mut self, id: &str) {
        let Some(at) = self.open.iter().position(|open| open.approval.id == id) else { return };
        self.open.remove(at);
        if at == 0 {
            note!("(no longer open)");
            self.ask(None);
        }
    }

    fn ask(&mut self, complaint: Option<&str>) {
        let Some(dialogue) = self.open.front() else { return };
        keyboard::discard_typed();
        output::to_stderr(&prompt(dialogue, complaint), false);
        self.reading.get_or_insert_with(|| tokio::task::spawn_blocking(keyboard::line));
    }
}

/// Where nobody can be asked, the answer is no.
pub fn confirm(question: &str) -> Result<bool> {
    if !Approver::is_possible() {
        return Ok(false);
    }
    output::to_stderr(&format!("{question} [y/N] "), false);
    let line = keyboard::line().unwrap_or_default();
    Ok(matches!(line.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub fn left_open(session: &SessionId) -> String {
    let program = crate::computer::program();
    format!("A job waits for an answer. Give it in the window, or at a terminal with: {program} observe {session}")
}
