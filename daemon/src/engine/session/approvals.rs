//! Questions to the person. They and their answers are records, so any client can answer and a reload loses neither.

use std::sync::Arc;

use harness_api::{ErrorCode, Failure};
use session_store::record::{Approval, Body, Decision};

use super::{Session, State};
use crate::io::failure::blocking;

pub enum Answer {
    Allowed,
    Denied { message: Option<String> },
}

impl Session {
    /// Asks, unless the log shows that this very question was already put, and waits for the answer.
    pub async fn ask(&self, approval: Approval) -> Result<Answer, Failure> {
        loop {
            let answered = self.answered.notified();
            if let Some(answer) = self.pose(&mut self.state.lock(), &approval)? {
                return Ok(answer);
            }
            answered.await;
        }
    }

    pub async fn answer(
        self: &Arc<Self>,
        id: &str,
        decision: Decision,
        message: Option<String>,
    ) -> Result<(), Failure> {
        if let Some(worker) = self.worker_asking(id) {
            return Box::pin(self.worker(&worker)?.answer(id, decision, message)).await;
        }
        let _command = self.commands.lock().await;
        let rules = open_question(&self.state.lock(), id)?.rules.clone();
        if decision == Decision::Always {
            let session = self.clone();
            blocking(move || session.daemon.permissions.save(&session.project(), &rules, false)).await?;
        }
        let mut state = self.state.lock();
        open_question(&state, id)?;
        self.append(&mut state, vec![Body::ApprovalAnswered { id: id.into(), decision: Some(decision) }])?;
        if let Some(message) = message.filter(|message| decision == Decision::Deny && !message.trim().is_empty()) {
            state.objections.insert(id.into(), message);
        }
        self.answered.notify_waiters();
        Ok(())
    }

    /// Closes the question of a call that ends while it waits for the answer.
    pub fn withdraw_question(&self, call: &str) -> Result<(), Failure> {
        let mut state = self.state.lock();
        let open = state.memory()?.questions().find(|it| it.approval.call == call && it.decision.is_none());
        let Some(id) = open.map(|open| open.approval.id.clone()) else { return Ok(()) };
        self.append(&mut state, vec![Body::ApprovalAnswered { id, decision: None }])
    }

    fn worker_asking(&self, id: &str) -> Option<String> {
        self.state.lock().memory().ok()?.raised.iter().find(|raised| raised.id == id)?.worker.clone()
    }

    fn pose(&self, state: &mut State, approval: &Approval) -> Result<Option<Answer>, Failure> {
        let memory = state.memory()?;
        let asked = memory.question(&approval.call, &approval.subject);
        let Some(asked) = asked.filter(|asked| asked.approval.reason == approval.reason) else {
            // After a reload the call may have come to mean something else, as when its file has changed.
            let outdated =
                memory.questions().filter(|old| old.approval.call == approval.call && old.decision.is_none());
            let withdrawn = outdated.map(|old| Body::ApprovalAnswered { id: old.approval.id.clone(), decision: None });
            let bodies = withdrawn.chain([Body::ApprovalAsked(approval.clone())]).collect();
            return self.append(state, bodies).map(|()| None);
        };
        let id = asked.approval.id.clone();
        Ok(asked.decision.map(|decision| match decision {
            Decision::Allow | Decision::Always => Answer::Allowed,
            Decision::Deny => Answer::Denied { message: state.objections.remove(&id) },
        }))
    }
}

fn open_question<'a>(state: &'a State, id: &str) -> Result<&'a Approval, Failure> {
    let memory = state.turn.as_ref().and_then(|_| state.memory().ok());
    let question =
        memory.and_then(|memory| memory.questions().find(|it| it.approval.id == id && it.decision.is_none()));
    let closed =
        || Failure::new(ErrorCode::NotFound, "That question is no longer open: it was answered, or its turn ended.");
    question.map(|question| &question.approval).ok_or_else(closed)
}
